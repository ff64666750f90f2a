//! `miscompile`: a step after which the block computes something else.
//!
//! The DAG is run on a fixed set of inputs at both ends of a run of steps. Where the two do not
//! provably agree, the run is halved until the guilty step, or the step that cannot be judged,
//! stands alone. Whatever is not understood is doubtful, and doubt never raises an alarm.

mod compare;
mod explain;
mod judge;
mod obstacle;
mod run;
mod tape;
mod test_case;
mod translate;
mod value;

use std::cell::{Cell, OnceCell};
use std::hash::{BuildHasher, Hash};

use dagscope_trace::{Finding, JudgedSteps, Meaning, Monitor, Recording, TargetFacts};
use rustc_hash::{FxBuildHasher, FxHashMap};

use self::judge::DagChecker;
use self::run::Outcome;
use self::tape::Tape;
use self::test_case::{Assumptions, TestCase};

/// Checks the recordings of one trace, each by itself.
pub(super) struct TraceChecker<'a> {
    target: Target<'a>,
    is_skipped: bool,
    monitor: &'a Monitor,
}

impl<'a> TraceChecker<'a> {
    pub fn new(facts: &'a TargetFacts, is_skipped: bool, monitor: &'a Monitor) -> Self {
        let meanings = facts.meanings.iter().map(|meaning| (&*meaning.opcode, meaning)).collect();
        Self { target: Target { facts, meanings }, is_skipped, monitor }
    }

    /// The first miscompile, and what became of every rewrite.
    pub fn check(&self, recording: &Recording) -> (Option<Finding>, Vec<JudgedSteps>) {
        DagChecker::new(recording, self).judge_stages()
    }
}

/// What is known of the target.
struct Target<'a> {
    facts: &'a TargetFacts,
    meanings: FxHashMap<&'a str, &'a Meaning>,
}

/// Names an input or an unknown function by whatever tells it from others.
fn key(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// The DAG after so many steps, and what it does on each set of inputs.
struct State {
    applied: usize,
    tape: Tape,
    assumptions: Assumptions,
    /// Filled in on demand: most comparisons that cannot be decided show it at once.
    outcomes: Vec<OnceCell<Outcome>>,
}

impl State {
    fn outcome(&self, case: &TestCase<'_>, spent: &Cell<usize>) -> &Outcome {
        self.outcomes[case.number as usize].get_or_init(|| {
            spent.set(spent.get() + self.tape.work());
            run::run(&self.tape, case).0
        })
    }

    /// The same DAG, to be run under other assumptions.
    fn assuming(&self, assumptions: Assumptions) -> Self {
        let outcomes = vec![OnceCell::new(); self.outcomes.len()];
        Self { applied: self.applied, tape: self.tape.clone(), assumptions, outcomes }
    }
}
