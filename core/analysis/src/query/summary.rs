//! What a step did, in LLVM's text.

use dagscope_trace::{Dag, Edit, Node, NodeId, Step};

use super::short;

/// How many nodes a one-line summary names.
const NAMED: usize = 4;

/// The lines that a step took away and the lines that it wrote, leaves left inline.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StepText {
    /// The nodes it removed or changed, as they were.
    pub before: Vec<(NodeId, String)>,
    /// The nodes it added or changed, as they are.
    pub after: Vec<(NodeId, String)>,
}

/// The text of a step, given the DAGs on either side of it.
pub fn step_text(step: &Step, before: &Dag, after: &Dag) -> StepText {
    let lines = |dag: &Dag, side: fn(&Edit) -> Option<&Node>| {
        let has_line = |edit: &&Edit| {
            side(edit).is_some_and(|node| !node.is_leaf() || edit.node_id() == step.subject)
        };
        let ids = step.edits.iter().filter(has_line).filter_map(Edit::node_id);
        ids.filter_map(|id| Some((id, dag.line_without_location(id)?))).collect()
    };
    StepText { before: lines(before, Edit::before), after: lines(after, Edit::after) }
}

/// A few words, such as `t22 store -> t41 store`. Empty for a step that is about no node.
pub fn step_summary(step: &Step, before: &Dag, after: &Dag) -> String {
    let name = |dag: &Dag, id: NodeId| dag.node(id).map(short);
    let taken = step.subject.and_then(|id| name(before, id));
    let successors =
        step.replacements.iter().filter(|replaced| Some(replaced.old.node) == step.subject);
    let mut given: Vec<NodeId> = successors.map(|replaced| replaced.new.node).collect();
    given.dedup();
    if given.is_empty() {
        let is_new = |edit: &&Edit| match (edit.before(), edit.after()) {
            (Some(old), Some(new)) => old.opcode() != new.opcode(),
            (None, Some(new)) => !new.is_leaf(),
            (_, None) => false,
        };
        given.extend(step.edits.iter().filter(is_new).filter_map(Edit::node_id));
    }
    let mut names: Vec<String> =
        given.iter().take(NAMED).filter_map(|id| name(after, *id)).collect();
    if given.len() > NAMED {
        names.push(format!("and {} more", given.len() - NAMED));
    }
    match taken {
        Some(taken) if names.is_empty() => taken,
        Some(taken) => format!("{taken} -> {}", names.join(", ")),
        None => names.join(", "),
    }
}
