//! Whether each step keeps what its block computes. docs/wrong-code.md tells how, for users.
//!
//! `dag` goes through the steps. For each, `judge` cuts a `window` around the change, `block` turns
//! its two sides into circuits, `compare` says what must hold of them, and `decide` tests or proves it.

mod alive;
mod block;
mod compare;
mod dag;
mod decide;
mod explain;
mod judge;
mod obstacle;
mod order;
mod report;
mod state;
mod target;
mod text;
mod typed;
mod values;
mod variants;
mod window;

use dagscope_semantics::Semantics;
use dagscope_semantics::meanings::Meanings;
pub use dagscope_semantics::program::KnownBits;
use dagscope_trace::{Error, Finding, JudgedSteps, Judgement, Monitor, NodeId, SourceFile, Trace};

use self::dag::DagChecker;
use self::decide::Decider;
pub use self::decide::Solver;
use self::state::State;
use self::target::Target;
pub use self::text::LaneValue;
pub use self::values::{Input, NodeFacts, Values};

/// How thoroughly steps are checked.
#[derive(Clone, Copy, Default)]
pub enum Rigour<'a> {
    Skip,
    #[default]
    Test,
    Prove(&'a dyn Solver),
}

/// Checks the recordings of one trace, each by itself.
pub struct Checker<'a> {
    trace: &'a Trace,
    target: Target<'a>,
    decider: Decider<'a>,
    is_skipped: bool,
    monitor: &'a Monitor,
}

/// What it takes to turn nodes into a circuit.
#[derive(Clone, Copy)]
struct Scene<'b, 'a> {
    semantics: &'b Semantics,
    state: &'b State<'a>,
    target: &'b Target<'a>,
    /// The newest node that the builder made, if the trace shows its work.
    last_built: Option<NodeId>,
}

impl<'a> Checker<'a> {
    /// Fails if one of the trace's files of meanings has a mistake.
    pub fn new(trace: &'a Trace, rigour: Rigour<'a>, monitor: &'a Monitor) -> Result<Self, Error> {
        let solver = if let Rigour::Prove(solver) = rigour { Some(solver) } else { None };
        let is_skipped = matches!(rigour, Rigour::Skip);
        Ok(Self {
            trace,
            target: Target::of(trace)?,
            decider: Decider::new(solver),
            is_skipped,
            monitor,
        })
    }

    /// The findings of one recording, and what became of every rewrite.
    pub fn check(&self, dag: usize) -> (Vec<Finding>, Vec<JudgedSteps>) {
        let mut checker = DagChecker::new(self, &self.trace.recordings[dag]);
        checker.check_all();
        (checker.findings.into_iter().map(|it| self.placed(it, dag)).collect(), checker.judged)
    }

    /// `None` for a step that is no rewrite.
    pub fn check_step(&self, dag: usize, step: usize) -> Option<(Judgement, Option<Finding>)> {
        let mut checker = DagChecker::new(self, &self.trace.recordings[dag]);
        Some((checker.check_one(step)?, checker.findings.pop().map(|it| self.placed(it, dag))))
    }

    fn placed(&self, finding: Finding, dag: usize) -> Finding {
        crate::findings::placed(finding, dag, &self.trace.recordings[dag])
    }
}

/// Fails if one of these files of meanings has a mistake.
pub fn read_meanings(files: &[SourceFile]) -> Result<(), Error> {
    Meanings::new("", files).map(drop)
}
