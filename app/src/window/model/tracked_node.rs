//! A node that is followed through the steps that replace it.

use dagscope_analysis::query;
use dagscope_trace::{Dag, NodeId, Recording};

/// Following costs time for each step from the anchor, so the anchor is never left further behind.
/// Within this, going there and back is sure to give the same node.
const MAX_ANCHOR_DISTANCE: usize = 4_096;

#[derive(Clone, Copy, Debug)]
pub struct TrackedNode {
    /// The node that the user chose.
    pub chosen: NodeId,
    /// What stands for it at the cursor's step.
    pub now: Option<NodeId>,
    /// A node that stands for it, and a step after which that node exists.
    anchor: (NodeId, usize),
}

impl TrackedNode {
    /// `id` exists after `step`.
    pub fn new(id: NodeId, step: usize) -> Self {
        Self { chosen: id, now: Some(id), anchor: (id, step) }
    }

    /// `dag` is the DAG after `step`.
    pub fn seek(&mut self, recording: &Recording, step: usize, dag: &Dag) {
        let (id, from) = self.anchor;
        let lasts = [self.chosen, id].into_iter().find(|id| dag.node(*id).is_some());
        self.now = lasts.or_else(|| query::follow(recording, id, from, step));
        if let Some(now) = self.now.filter(|_| step.abs_diff(from) > MAX_ANCHOR_DISTANCE) {
            self.anchor = (now, step);
        }
    }
}
