//! A debugger's questions about a trace, whatever its source.

mod count;
mod diff;
mod history;
mod search;
mod source_text;
mod summary;

pub use count::{Grouping, count};
pub use diff::{
    AssemblyChange, Divergence, PassDivergence, Side, changed_assembly, ending, first_divergence,
    function_divergence, functions_of, matching_nodes,
};
pub use history::{Event, EventKind, History, follow, history};
pub use search::StepQuery;
pub use source_text::{SourceText, source_of};
pub use summary::{StepText, step_summary, step_text};

use dagscope_trace::{Node, NodeId, Recording, Step};
use rustc_hash::FxHashMap;

/// Each step with its subject as the step found it, or as it left it if it made it.
fn with_subjects(recording: &Recording) -> impl Iterator<Item = (usize, &Step, Option<&Node>)> {
    let mut latest: FxHashMap<NodeId, &Node> = FxHashMap::default();
    recording.steps().enumerate().map(move |(index, step)| {
        let found = step.subject.and_then(|id| latest.get(&id).copied());
        latest.extend(step.edits.iter().filter_map(|edit| edit.node_id().zip(edit.after())));
        (index, step, found.or_else(|| latest.get(&step.subject?).copied()))
    })
}

/// A node in a sentence, such as `t22 store`.
fn short(node: &Node) -> String {
    if node.is_leaf() { node.inline_text() } else { format!("{} {}", node.label(), node.opcode()) }
}
