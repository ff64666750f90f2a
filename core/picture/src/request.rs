//! What to draw.

use std::ops::Range;
use std::sync::Arc;

use dagscope_trace::{NodeId, Trace, Value};

/// One DAG at one instant, and how to show it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Request {
    /// An index into [`dagscope_trace::Trace::recordings`].
    pub dag: usize,
    /// The picture shows the DAG after these steps, with their net effect marked. An empty range
    /// shows the DAG before its end, with no marks.
    pub steps: Range<usize>,
    /// An index into [`dagscope_trace::Trace::findings`]. As much of it is drawn as exists by then.
    pub finding: Option<usize>,
    /// Texts to draw beside values, in place of the finding's.
    pub annotations: Option<Arc<[(Value, String)]>>,
    pub view: View,
}

impl Request {
    /// The whole DAG after `steps`, with no finding.
    pub fn new(dag: usize, steps: Range<usize>) -> Self {
        Self { dag, steps, finding: None, annotations: None, view: View::default() }
    }

    /// As many of its steps as exist.
    pub(crate) fn steps_in(&self, trace: &Trace) -> Range<usize> {
        let count = trace.recordings.get(self.dag).map_or(0, |recording| recording.step_count());
        let end = self.steps.end.min(count);
        self.steps.start.min(end)..end
    }
}

/// Which nodes to show, and how to arrange them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct View {
    pub layout: Layout,
    /// Draws long edges in full, rather than as a label in the operand's slot.
    pub all_edges: bool,
    /// Leaves out data edges, and the nodes that have no other.
    pub chain_only: bool,
    /// The scheduler's view: nodes that are glued together are one box.
    pub merge_glue: bool,
    /// Shows only the surroundings of some nodes.
    pub focus: Option<Focus>,
}

/// The algorithms that place boxes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Layout {
    /// Fast at any size, and keeps in place what a step did not touch.
    #[default]
    Stable,
    /// The layout-rs crate's, for small graphs.
    Classic,
}

/// The part of a DAG to show. A faded fringe hints at the rest.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Focus {
    /// Where to start. If none of them exists, the whole DAG is shown.
    pub nodes: Vec<NodeId>,
    pub reach: Reach,
    /// How many edges far. A path has no such limit.
    pub depth: usize,
    /// Nodes of the fringe to show in full, each with a fringe of its own.
    pub expanded: Vec<NodeId>,
}

impl Focus {
    /// The operands and users of some nodes, two edges deep.
    pub fn new(nodes: Vec<NodeId>) -> Self {
        Self { nodes, reach: Reach::Around, depth: 2, expanded: Vec::new() }
    }
}

/// Which way a [`Focus`] goes from its nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    /// To operands and to users.
    #[default]
    Around,
    Operands,
    Users,
    /// Along every path that leads from one of the nodes to another.
    Path,
}
