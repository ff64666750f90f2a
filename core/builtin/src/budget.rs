//! Ends a stage that loops, runs too long or is cancelled.

use dagscope_trace::loops::{Look, LoopWatch};
use dagscope_trace::{Failure, FailureKind, Monitor, Recording};

use super::dag::Dag;

/// Every stage may take so many steps, whatever the size of its DAG.
const BASE_STEPS: usize = 10_000;
const COMBINES_PER_NODE: usize = 50;
/// A legalizer's work grows with the width of the values, as it takes them apart.
const LEGALIZATIONS_PER_BIT: usize = 8;
/// How often a long stage shows its steps so far.
const STEPS_PER_OFFER: usize = 256;

/// The steps that one stage may still take.
pub(super) struct Budget<'a> {
    pub monitor: &'a Monitor,
    offer: &'a dyn Fn(&Recording),
    spent: usize,
    limit: usize,
    loops: LoopWatch,
}

impl<'a> Budget<'a> {
    /// `offer` is shown the recording now and then.
    pub fn new(monitor: &'a Monitor, offer: &'a dyn Fn(&Recording)) -> Self {
        Self { monitor, offer, spent: 0, limit: 0, loops: LoopWatch::default() }
    }

    /// Starts on the stage that `dag` has just begun.
    pub fn refill(&mut self, dag: &Dag) {
        let nodes = dag.ids().count();
        let bits = || dag.ids().flat_map(|id| &dag[id].types).map(|ty| ty.bits().max(32) as usize);
        let by_size = if dag.stage().is_legalize() {
            LEGALIZATIONS_PER_BIT * bits().sum::<usize>()
        } else {
            COMBINES_PER_NODE * nodes
        };
        self.spent = 0;
        self.limit = BASE_STEPS + by_size;
    }

    /// Counts the step that was just recorded.
    pub fn spend(&mut self, dag: &Dag) -> Result<(), Box<Failure>> {
        check_cancel(self.monitor)?;
        self.spent += 1;
        if self.spent.is_multiple_of(STEPS_PER_OFFER) {
            (self.offer)(dag.recording());
        }
        if self.loops.look(dag.recording()) == Look::Loop {
            let message = format!("{} was stopped, as it repeats itself", dag.stage());
            return Err(Failure::new(FailureKind::Loop, message, None).into());
        }
        if self.spent >= self.limit {
            let message = format!("{} did not end within {} steps", dag.stage(), self.limit);
            return Err(Failure::new(FailureKind::Limit, message, None).into());
        }
        Ok(())
    }
}

pub(super) fn check_cancel(monitor: &Monitor) -> Result<(), Box<Failure>> {
    if monitor.is_cancelled() {
        return Err(Failure::new(FailureKind::Cancelled, "the run was cancelled", None).into());
    }
    Ok(())
}
