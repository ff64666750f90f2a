//! How much of a trace the check for miscompiles could judge, and why not the rest.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;

use super::Text;

/// What became of each rewrite: a step that changes a DAG after it is built. One that could not be
/// judged is never taken as passed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checks {
    /// How many rewrites were judged, right or wrong.
    pub checked: usize,
    /// How many could not be.
    pub unchecked: usize,
    /// For each recording, in the order of its steps.
    dags: Vec<Vec<JudgedSteps>>,
}

/// Steps of one stage that fared alike.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JudgedSteps {
    pub steps: Range<usize>,
    /// How many of them change the DAG.
    pub rewrites: usize,
    pub judgement: Judgement,
}

/// What the check made of a step.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Judgement {
    /// The block computed the same on every input tried, across a run of steps with this one.
    Passed,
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
    /// It works on vectors.
    Vectors,
    /// It works on floats, or on a type that is wider than 128 bits.
    Type(Text),
    /// It is right or wrong depending on where things lie in memory.
    Addresses,
    /// Its effect goes through a value that cannot be known.
    UnknownValue,
    /// The block was undefined on every input tried.
    NoDefinedInput,
    /// A log gave the step, and its dumps do not bear out a difference.
    Unconfirmed,
    /// The DAG has no root, lacks a node or has a cycle.
    BrokenDag,
    /// The DAG has too many memory accesses.
    TooLarge,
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
            Self::Type(ty) => return write!(f, "arithmetic on {ty}"),
            Self::Selection => "no meaning for instructions",
            Self::Vectors => "no meaning for vectors",
            Self::Addresses => "depends on an address that is not known",
            Self::UnknownValue => "depends on a value that is not known",
            Self::NoDefinedInput => "the block is undefined on every input tried",
            Self::Unconfirmed => "the log's dumps do not confirm the step",
            Self::BrokenDag => "the DAG is partial or has a cycle",
            Self::TooLarge => "the DAG has too many memory accesses",
            Self::Budget => "the DAG's work budget ran out",
            Self::AfterMiscompile => "comes after a miscompile",
            Self::Skipped => "the check was not run",
            Self::Stopped => "the check was stopped",
        })
    }
}

impl Checks {
    pub fn new(dags: Vec<Vec<JudgedSteps>>) -> Self {
        let (checked, unchecked) = count(dags.iter().flatten());
        Self { checked, unchecked, dags }
    }

    /// What the check made of a step; `None` for one that is no rewrite.
    pub fn judgement(&self, dag: usize, step: usize) -> Option<&Judgement> {
        let runs = self.dags.get(dag)?;
        let run = runs.get(runs.partition_point(|run| run.steps.end <= step))?;
        run.steps.contains(&step).then_some(&run.judgement)
    }

    /// Whether the step is [`Judgement::Passed`].
    pub fn has_passed(&self, dag: usize, step: usize) -> bool {
        self.judgement(dag, step) == Some(&Judgement::Passed)
    }

    /// How many rewrites among the steps of one stage were checked, and how many were not.
    pub fn in_stage(&self, dag: usize, stage: &Range<usize>) -> (usize, usize) {
        let runs = self.dags.get(dag).into_iter().flatten();
        count(runs.filter(|run| stage.contains(&run.steps.start)))
    }

    /// How many rewrites went unchecked for each reason, the commonest first.
    pub fn reasons(&self) -> Vec<(&Unchecked, usize)> {
        let mut counts: BTreeMap<&Unchecked, usize> = BTreeMap::new();
        for run in self.dags.iter().flatten() {
            if let Judgement::Unchecked(reason) = &run.judgement {
                *counts.entry(reason).or_default() += run.rewrites;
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

fn count<'a>(runs: impl Iterator<Item = &'a JudgedSteps>) -> (usize, usize) {
    runs.fold((0, 0), |(checked, unchecked), run| match run.judgement {
        Judgement::Unchecked(_) => (checked, unchecked + run.rewrites),
        Judgement::Passed | Judgement::Wrong => (checked + run.rewrites, unchecked),
    })
}
