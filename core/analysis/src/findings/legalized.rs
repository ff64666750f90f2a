//! The DAG as legalization left it, which the findings about types and operations judge.

use dagscope_trace::{Dag, DagStage, Finding, FindingNode, Node, NodeId, Recording};

use super::{is_first_dump, name_maker};

/// The last state of a DAG before selection, or else the first that is known.
pub(super) struct Legalized<'a> {
    pub recording: &'a Recording,
    pub dag: Dag,
    /// The nodes that the root reaches, oldest first.
    live: Vec<NodeId>,
    /// How many steps lead to it.
    steps: usize,
}

impl<'a> Legalized<'a> {
    pub fn of(recording: &'a Recording) -> Self {
        let steps = selection_start(recording);
        let dag = recording.dag_before(steps);
        let mut live: Vec<NodeId> = dag.live_nodes().into_iter().collect();
        live.sort_unstable();
        Self { recording, dag, live, steps }
    }

    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = (NodeId, &Node)> {
        self.live.iter().filter_map(|id| Some((*id, self.dag.node(*id)?)))
    }

    pub fn line(&self, id: NodeId) -> String {
        self.dag.line(id).unwrap_or_default()
    }

    /// Points a finding at the step that made the first of these nodes.
    pub fn blame(&self, mut finding: Finding, nodes: &[NodeId]) -> Finding {
        let edits = nodes.first().into_iter().flat_map(|id| self.recording.edits_of(*id));
        let made = edits.rev().find(|(step, edit)| *step < self.steps && super::makes_node(edit));
        let Some((step, _)) = made else { return finding };
        let dag = self.recording.dag_after(step);
        finding.nodes =
            nodes.iter().filter_map(|id| Some(FindingNode::new(*id, dag.node(*id)?))).collect();
        finding.step = Some(step);
        if !is_first_dump(self.recording, step) {
            name_maker(&mut finding, self.recording, step);
        }
        finding
    }
}

fn selection_start(recording: &Recording) -> usize {
    let selection =
        recording.stages().iter().find(|span| span.stage.in_dag() >= Some(DagStage::Select));
    selection.map_or(recording.step_count(), |span| span.steps.start.max(1))
}

/// Whether such a node may be in the legalized DAG. This is far cheaper than making that DAG.
pub(super) fn may_hold(recording: &Recording, wanted: impl Fn(&Node) -> bool) -> bool {
    let later = recording.steps().skip(selection_start(recording));
    let edited = later.flat_map(|step| &step.edits).filter_map(|edit| edit.before());
    recording.last_dag().nodes().map(|(_, node)| node).chain(edited).any(wanted)
}

/// Whether this stage is known to be over.
pub(super) fn is_past(recording: &Recording, stage: DagStage) -> bool {
    recording.last_dag_stage() > Some(stage)
        || recording.stage(stage).is_some_and(|span| span.complete)
}
