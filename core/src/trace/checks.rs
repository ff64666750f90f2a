//! How much of a trace the check for miscompiles could judge.

use std::ops::Range;

/// The steps that were seen to keep their block's meaning. Only steps that change a DAG after it
/// is built count; one that could not be judged is never taken as passed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Checks {
    /// How many steps were judged, right or wrong.
    pub checked: usize,
    /// How many could not be.
    pub unchecked: usize,
    /// For each recording, the runs of steps that passed, rising.
    pub(crate) passed: Vec<Vec<Range<usize>>>,
}

impl Checks {
    /// Whether the block computed the same on every input tried, across a run of steps that
    /// includes this one.
    pub fn has_passed(&self, dag: usize, step: usize) -> bool {
        let runs = self.passed.get(dag).map_or(&[][..], Vec::as_slice);
        runs.get(runs.partition_point(|run| run.end <= step)).is_some_and(|run| run.contains(&step))
    }
}
