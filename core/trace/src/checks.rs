//! How much of a trace the check for miscompiles could judge, and why not the rest.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use super::Text;

/// What became of each rewrite: a step that changes a DAG after it is built, or that builds an
/// instruction of the IR that the source describes. One that could not be judged is never taken as
/// passed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checks {
    /// How many rewrites were judged, right or wrong.
    pub checked: usize,
    /// How many could not be.
    pub unchecked: usize,
    /// How many of those that were judged a solver has proved right.
    pub proved: usize,
    /// For each recording, in the order of its steps.
    dags: Vec<Vec<JudgedSteps>>,
}

/// The numbers of [`Checks`], which add up over many traces.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CheckCounts {
    pub checked: usize,
    pub unchecked: usize,
    pub proved: usize,
}

impl std::iter::Sum for CheckCounts {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            checked: a.checked + b.checked,
            unchecked: a.unchecked + b.unchecked,
            proved: a.proved + b.proved,
        })
    }
}

/// Rewrites of one stage that fared alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JudgedSteps {
    pub steps: Range<usize>,
    pub judgement: Judgement,
}

/// What the check made of a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judgement {
    /// A solver has shown it right for all inputs.
    Proved,
    /// It was right on every input tried.
    Tested,
    /// It gave the right values on every input tried, but makes some of them poison.
    AddsPoison,
    /// It changes what the block computes.
    Wrong,
    /// It could not be judged.
    Unchecked(Unchecked),
}

/// Why a step could not be judged. It displays as a few words.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Unchecked {
    /// It selects instructions, whose meaning the source does not give.
    Selection,
    /// It makes or replaces a node with this opcode.
    NoMeaning(Text),
    /// It works on a type that has no arithmetic here, or that is too large.
    Type(Text),
    /// It is right or wrong depending on a fact that the source does not give, such as "byte order".
    Fact(&'static str),
    /// It is right or wrong depending on where things lie in memory.
    Addresses,
    /// It is right only if two pointers never meet.
    Aliasing,
    /// It changes a float result in a way that fast-math may allow.
    FastMath,
    /// It leaves out a rounding, as the type legalizer means to when it promotes a float.
    Precision,
    /// It makes a call whose arguments or result cannot be told.
    Call,
    /// It makes nodes that nothing uses yet, and the source does not say what they stand for.
    UnusedNodes,
    /// Its effect goes through a value that cannot be known.
    UnknownValue,
    /// It changes a value, but no input of the block was found that shows it.
    Unreached,
    /// The block was undefined on every input tried.
    NoDefinedInput,
    /// A log gave the step, and its dumps do not bear out a difference.
    Unconfirmed,
    /// The DAG has no root, lacks a node or has a cycle.
    BrokenDag,
    /// The DAG's work budget was spent.
    Budget,
    /// An earlier step of the DAG is a miscompile.
    AfterMiscompile,
    /// The check was not asked for, or is not about the compile that was.
    Skipped,
    /// The user stopped the check.
    Stopped,
}

impl fmt::Display for Unchecked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NoMeaning(opcode) => return write!(f, "no meaning for {opcode}"),
            Self::Type(ty) => return write!(f, "no meaning for the type {ty}"),
            Self::Fact(fact) => {
                return write!(f, "depends on the target's {fact}, which is not given");
            }
            Self::Selection => "no meaning for instructions",
            Self::Aliasing => "rests on alias analysis",
            Self::FastMath => "rests on fast-math",
            Self::Precision => "keeps the extra precision of a promoted float",
            Self::Call => "makes a call that is not understood",
            Self::UnusedNodes => "what its new nodes stand for is not known",
            Self::Unreached => "differs only for values that no input was found to give",
            Self::Addresses => "depends on an address that is not known",
            Self::UnknownValue => "depends on a value that is not known",
            Self::NoDefinedInput => "the block is undefined on every input tried",
            Self::Unconfirmed => "the log's dumps do not confirm the step",
            Self::BrokenDag => "the DAG is partial or has a cycle",
            Self::Budget => "the DAG's work budget ran out",
            Self::AfterMiscompile => "comes after a miscompile",
            Self::Skipped => "the check was not run",
            Self::Stopped => "the check was stopped",
        })
    }
}

impl Checks {
    pub fn new(dags: Vec<Vec<JudgedSteps>>) -> Self {
        let CheckCounts { checked, unchecked, proved } =
            dags.iter().flatten().map(JudgedSteps::counts).sum();
        Self { checked, unchecked, proved, dags }
    }

    pub fn counts(&self) -> CheckCounts {
        CheckCounts { checked: self.checked, unchecked: self.unchecked, proved: self.proved }
    }

    /// What the check made of a step; `None` for one that is no rewrite.
    pub fn judgement(&self, dag: usize, step: usize) -> Option<&Judgement> {
        let runs = self.dags.get(dag)?;
        let run = runs.get(runs.partition_point(|run| run.steps.end <= step))?;
        run.steps.contains(&step).then_some(&run.judgement)
    }

    /// Whether the step is proved or tested.
    pub fn has_passed(&self, dag: usize, step: usize) -> bool {
        matches!(self.judgement(dag, step), Some(Judgement::Proved | Judgement::Tested))
    }

    /// The rewrites among the steps of one stage.
    pub fn in_stage(&self, dag: usize, stage: &Range<usize>) -> CheckCounts {
        self.of_dag(dag)
            .iter()
            .filter(|run| stage.contains(&run.steps.start))
            .map(JudgedSteps::counts)
            .sum()
    }

    /// The rewrites of one recording.
    pub fn of_dag(&self, dag: usize) -> &[JudgedSteps] {
        self.dags.get(dag).map_or(&[], Vec::as_slice)
    }

    /// How many rewrites went unchecked for each reason, the commonest first.
    pub fn reasons(&self) -> Vec<(&Unchecked, usize)> {
        let mut counts: BTreeMap<&Unchecked, usize> = BTreeMap::new();
        for run in self.dags.iter().flatten() {
            if let Judgement::Unchecked(reason) = &run.judgement {
                *counts.entry(reason).or_default() += run.steps.len();
            }
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_by_key(|(_, count)| Reverse(*count));
        counts
    }

    pub(super) fn has_reason(&self, reason: &Unchecked) -> bool {
        let mut runs = self.dags.iter().flatten();
        runs.any(|run| matches!(&run.judgement, Judgement::Unchecked(own) if own == reason))
    }
}

impl JudgedSteps {
    fn counts(&self) -> CheckCounts {
        let (count, none) = (self.steps.len(), CheckCounts::default());
        match self.judgement {
            Judgement::Unchecked(_) => CheckCounts { unchecked: count, ..none },
            Judgement::Proved => CheckCounts { checked: count, proved: count, ..none },
            _ => CheckCounts { checked: count, ..none },
        }
    }
}
