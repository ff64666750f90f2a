//! `miscompile`: a step after which the block computes something else.
//!
//! The DAG is run on a fixed set of inputs at each stage's end. Where two ends do not provably
//! agree, the run of steps between them is halved until the guilty step, or the step that cannot be
//! judged, stands alone. Whatever is not understood is doubtful, and doubt never raises an alarm.

mod compare;
mod details;
mod explain;
mod run;
mod tape;
mod translate;
mod value;
mod world;

use std::cell::{Cell, OnceCell};
use std::ops::Range;

use rustc_hash::FxHashMap;

use self::compare::Verdict;
use self::run::Outcome;
use self::tape::Tape;
use self::world::{Hints, World};
use crate::Monitor;
use crate::trace::{
    Checks, Evidence, Finding, Meaning, Recording, Stage, StageSpan, TargetFacts, Trace,
};

/// Work is counted in operations run on one set of inputs, some 50 ns each. Past a budget the
/// remaining steps are not checked, so that the check never dwarfs the run that it checks.
const WORK_PER_TRACE: usize = 6_000_000;
/// Added for each step that was compiled. A step read from a log costs far less, and adds nothing.
const WORK_PER_OBSERVED_STEP: usize = 400;
const WORK_PER_DAG: usize = 8_000_000;
/// Making an operation costs about as much as running it so many times.
const TRANSLATION_COST: usize = 6;
/// A source may split one rewrite over a few steps; a difference must outlast that many.
const SETTLING_STEPS: usize = 6;

/// The first miscompile of each recording, by its index, and how much could be judged.
pub(super) fn check(
    trace: &Trace,
    skip: bool,
    monitor: &Monitor,
) -> (Vec<Option<Finding>>, Checks) {
    let target = Target::new(&trace.source.facts);
    let mut checks = Checks::default();
    let steps = trace.recordings.iter().flat_map(|recording| recording.steps());
    let observed = steps.filter(|step| step.evidence == Evidence::Observed).count();
    let mut budget = WORK_PER_TRACE + WORK_PER_OBSERVED_STEP * observed;
    let mut findings = Vec::new();
    for recording in &trace.recordings {
        let allowed = if skip || monitor.is_cancelled() { 0 } else { budget.min(WORK_PER_DAG) };
        let mut judge = Judge::new(recording, &target, allowed);
        judge.judge_stages();
        budget = budget.saturating_sub(judge.spent.get());

        let rewrites = |steps: Range<usize>| steps.filter(|step| edits(recording, *step)).count();
        let all: usize = judged_stages(recording).map(|span| rewrites(span.steps.clone())).sum();
        let passed: usize = judge.passed.iter().cloned().map(rewrites).sum();
        let checked = passed + usize::from(judge.finding.is_some());
        checks.checked += checked;
        checks.unchecked += all - checked;
        checks.passed.push(judge.passed);
        findings.push(judge.finding);
    }
    (findings, checks)
}

fn judged_stages(recording: &Recording) -> impl Iterator<Item = &StageSpan> {
    let has_a_before = |span: &&StageSpan| span.steps.start > 0 && !span.steps.is_empty();
    recording.stages().iter().filter(has_a_before).filter(|span| span.stage != Stage::Build)
}

fn edits(recording: &Recording, step: usize) -> bool {
    recording.step(step).is_some_and(|step| !step.edits.is_empty())
}

/// What is known of the target.
struct Target<'a> {
    facts: &'a TargetFacts,
    meanings: FxHashMap<&'a str, &'a Meaning>,
}

impl<'a> Target<'a> {
    fn new(facts: &'a TargetFacts) -> Self {
        let meanings = facts.meanings.iter().map(|meaning| (&*meaning.opcode, meaning)).collect();
        Self { facts, meanings }
    }

    /// A source that explains its opcodes also prints floats in full and has no global fast-math.
    fn is_explained(&self) -> bool {
        !self.meanings.is_empty()
    }
}

/// The DAG after so many steps, and what it does on each set of inputs.
struct State {
    applied: usize,
    tape: Tape,
    big_endian: bool,
    /// Filled in on demand: most comparisons that cannot be decided show it at once.
    outcomes: Vec<OnceCell<Outcome>>,
}

impl State {
    fn outcome(&self, world: &World<'_>, spent: &Cell<usize>) -> &Outcome {
        self.outcomes[world.number as usize].get_or_init(|| {
            spent.set(spent.get() + self.tape.work());
            run::run(&self.tape, world, &mut Vec::with_capacity(self.tape.operations.len()))
        })
    }
}

struct Judge<'a> {
    recording: &'a Recording,
    target: &'a Target<'a>,
    /// Taken from the first state, so that all states get the same inputs.
    hints: OnceCell<Hints>,
    budget: usize,
    spent: Cell<usize>,
    passed: Vec<Range<usize>>,
    finding: Option<Finding>,
}

impl<'a> Judge<'a> {
    fn new(recording: &'a Recording, target: &'a Target<'a>, budget: usize) -> Self {
        let (hints, spent) = (OnceCell::new(), Cell::new(0));
        Self { recording, target, hints, budget, spent, passed: Vec::new(), finding: None }
    }

    fn judge_stages(&mut self) -> Option<()> {
        let mut last: Option<State> = None;
        for span in judged_stages(self.recording) {
            // Without their meaning, instructions leave nothing to compare.
            if span.stage >= Stage::Select && !self.target.is_explained() {
                break;
            }
            if !span.steps.clone().any(|step| edits(self.recording, step)) {
                continue;
            }
            let before = match last.take() {
                Some(state) => State { applied: span.steps.start, ..state },
                None => self.state(span.steps.start)?,
            };
            let after = self.state(span.steps.end)?;
            self.judge_run(span, &before, &after)?;
            last = Some(after);
        }
        Some(())
    }

    /// `None` ends the search: the guilty step is found, or the budget is spent.
    fn judge_run(&mut self, span: &StageSpan, before: &State, after: &State) -> Option<()> {
        let steps = before.applied..after.applied;
        let verdict = self.compare(before, after);
        if verdict == Verdict::Same {
            self.passed.push(steps);
            return Some(());
        }
        let rewrites: Vec<usize> =
            steps.clone().filter(|step| edits(self.recording, *step)).collect();
        match (rewrites.as_slice(), verdict) {
            (&[step], Verdict::Differs { .. }) => self.accuse(span, step, before, after),
            ([] | [_], _) => Some(()),
            (several, _) => {
                let middle = self.state(several[several.len() / 2])?;
                self.judge_run(span, before, &middle)?;
                self.judge_run(span, &middle, after)
            }
        }
    }

    fn accuse(
        &mut self,
        span: &StageSpan,
        step: usize,
        before: &State,
        after: &State,
    ) -> Option<()> {
        if self.target.facts.big_endian.is_none() {
            // The step may be right for the other byte order, and then the later ones are too.
            let swapped = |applied| Some(State { big_endian: true, ..self.state(applied)? });
            let (before, after) = (swapped(step)?, swapped(step + 1)?);
            match self.compare(&before, &after) {
                Verdict::Differs { .. } => {}
                Verdict::Unsure => return Some(()),
                Verdict::Same => {
                    self.passed.push(step..step + 1);
                    return Some(());
                }
            }
        }
        let evidence = self.recording.step(step)?.evidence;
        if evidence == Evidence::Observed {
            for applied in (step + 2..=span.steps.end).take(SETTLING_STEPS) {
                let later = self.state(applied)?;
                if self.compare(before, &later) == Verdict::Same {
                    return Some(());
                }
            }
        } else {
            // A replayed log is sure only at the dumps, so those must differ too.
            let (start, end) = (self.state(span.steps.start)?, self.state(span.steps.end)?);
            if !span.complete || !matches!(self.compare(&start, &end), Verdict::Differs { .. }) {
                return Some(());
            }
        }
        let Verdict::Differs { world } = self.compare(before, after) else { return Some(()) };
        self.finding =
            explain::explain(self.recording, step, [before, after], &self.world(world, before)?);
        None
    }

    fn world(&self, number: u64, state: &State) -> Option<World<'_>> {
        Some(World::new(number, self.hints.get()?, state.big_endian))
    }

    fn compare(&self, before: &State, after: &State) -> Verdict {
        let worlds = (0..self.hints.get().map_or(0, Hints::worlds))
            .filter_map(|number| self.world(number, before));
        compare::compare(before, after, worlds, &self.spent)
    }

    fn state(&self, applied: usize) -> Option<State> {
        if self.spent.get() >= self.budget {
            return None;
        }
        let tape = translate::translate(&self.recording.dag_before(applied), self.target)?;
        self.spent.set(self.spent.get() + TRANSLATION_COST * tape.operations.len());
        let worlds = self.hints.get_or_init(|| Hints::new(&tape)).worlds();
        // A comparison is never broken off, so one that no budget could pay for is not begun.
        if tape.work() * worlds as usize > WORK_PER_DAG {
            return None;
        }
        let big_endian = self.target.facts.big_endian.unwrap_or(false);
        Some(State { applied, tape, big_endian, outcomes: vec![OnceCell::new(); worlds as usize] })
    }
}
