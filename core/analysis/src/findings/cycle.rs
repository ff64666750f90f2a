//! `cycle` and `glue-cycle`: a DAG that has no schedule, and the step that made it so.
//!
//! Only a cycle that is still there at the end counts: one that a later step undoes harms nobody.

use dagscope_trace::cycle_search::{self, Glue};
use dagscope_trace::isd::Vt;
use dagscope_trace::{
    CycleEdge, Dag, DagStage, EdgeKind, Evidence, Finding, FindingKind, FindingNode, Label, Node,
    NodeId, Recording, RelatedStep, Severity, Step, Trace, Value,
};

use super::{is_first_dump, step_phrase};

/// A longer cycle is shortened in the message; the notes list more of it.
const EDGES_IN_MESSAGE: usize = 8;
const EDGES_IN_NOTES: usize = 40;

pub(super) fn find(trace: &Trace, dag: usize) -> Vec<Finding> {
    let recording = &trace.recordings[dag];
    let scheduled = recording.stage(DagStage::Schedule).is_some_and(|span| span.complete);
    if scheduled && recording.failure.is_none() {
        return Vec::new();
    }
    let glue = [Glue::OneWay, Glue::Merged]
        .into_iter()
        .find(|glue| cycle_search::exists(recording.last_dag(), *glue));
    glue.and_then(|glue| explain(recording, glue)).into_iter().collect()
}

fn explain(recording: &Recording, glue: Glue) -> Option<Finding> {
    let index = closing_step(recording, glue);
    let (step, dag) = (recording.step(index)?, recording.dag_after(index));
    let mut cycle = cycle_search::shortest(&dag, glue)?;
    let culprit = culprit_position(&cycle, step, &dag);
    cycle.rotate_left(culprit);

    let (kind, what, consequence) = match glue {
        Glue::OneWay => (FindingKind::Cycle, "cycle", "No node can come before itself."),
        Glue::Merged => (
            FindingKind::GlueCycle,
            "pseudo-cycle",
            "Glued nodes are scheduled as one, so no order of instructions exists.",
        ),
    };
    let mut message = format!("{}. {consequence}", walk_in_words(&cycle, &dag));
    if !is_first_dump(recording, index) {
        message += &format!(" The {what} was closed by {}.", step_phrase(recording, index));
    }
    let mut finding = Finding::new(kind, Severity::Error, message);
    finding.step = Some(index);
    finding.location = step.cause.location.clone();
    finding.nodes = cycle
        .iter()
        .filter_map(|edge| Some(FindingNode::new(start(edge), dag.node(start(edge))?)))
        .collect();
    finding.notes = cycle.iter().take(EDGES_IN_NOTES).map(|edge| edge_note(edge, &dag)).collect();

    let glue_step = cycle
        .iter()
        .find(|edge| edge.reversed)
        .and_then(|edge| step_that_glued(recording, edge.value))
        .filter(|made| !is_first_dump(recording, *made));
    if let Some(made) = glue_step {
        finding.message += &format!(" The glue was made by {}.", step_phrase(recording, made));
        finding.related.push(RelatedStep { step: made, role: "made the glue".to_owned() });
    }
    let confirmed = recording.span_of(index).is_some_and(|span| span.complete);
    if step.evidence == Evidence::Inferred && !confirmed {
        finding.severity = Severity::Warning;
        finding.message += " That step is inferred from the log, and no dump confirms it.";
    }
    finding.cycle = cycle;
    Some(finding)
}

/// The step after which the cycle of the last DAG is there for good.
fn closing_step(recording: &Recording, glue: Glue) -> usize {
    let is_cyclic = |applied: usize| cycle_search::exists(&recording.dag_before(applied), glue);
    let (mut clean, mut cyclic) = (0, recording.step_count());
    for start in recording.stages().iter().rev().map(|span| span.steps.start) {
        if !is_cyclic(start) {
            clean = start;
            break;
        }
        cyclic = start;
    }
    while clean + 1 < cyclic {
        let middle = clean.midpoint(cyclic);
        if is_cyclic(middle) { cyclic = middle } else { clean = middle }
    }
    clean
}

/// Where on the cycle the node lies that `step` made, or else changed. Of several, the newest.
fn culprit_position(cycle: &[CycleEdge], step: &Step, dag: &Dag) -> usize {
    let involvement: rustc_hash::FxHashMap<NodeId, u8> = step
        .edits
        .iter()
        .filter_map(|edit| Some((edit.node_id()?, if edit.before().is_none() { 2 } else { 1 })))
        .collect();
    let rank = |position: &usize| {
        let id = start(&cycle[*position]);
        let number = match dag.node(id).map(Node::label) {
            Some(Label::Number(number)) => number,
            _ => 0,
        };
        (involvement.get(&id).copied(), number, id)
    };
    (0..cycle.len()).max_by_key(rank).unwrap_or(0)
}

/// The step that first made this glue, looking through steps that only rebuilt its producer.
fn step_that_glued(recording: &Recording, mut glue: Value) -> Option<usize> {
    let has_glue = |node: &Node| node.types().contains(&Vt::Glue);
    let mut earliest = None;
    while let Some((index, _)) = recording
        .edits_of(glue.node)
        .find(|(_, edit)| edit.after().is_some_and(has_glue))
        .filter(|(index, _)| earliest.is_none_or(|earliest| *index < earliest))
    {
        earliest = Some(index);
        let before = recording.dag_before(index);
        let older = recording.step(index)?.replacements.iter().find(|replacement| {
            replacement.new.node == glue.node && before.edge_kind(replacement.old) == EdgeKind::Glue
        });
        match older {
            Some(replacement) => glue = replacement.old,
            None => break,
        }
    }
    earliest
}

fn start(edge: &CycleEdge) -> NodeId {
    if edge.reversed { edge.value.node } else { edge.user }
}

fn end(edge: &CycleEdge) -> NodeId {
    if edge.reversed { edge.user } else { edge.value.node }
}

fn label(dag: &Dag, id: NodeId) -> Label {
    dag.node(id).map_or(Label::Unknown, Node::label)
}

fn walk_in_words(cycle: &[CycleEdge], dag: &Dag) -> String {
    let named =
        |id: NodeId| format!("{} ({})", label(dag, id), dag.node(id).map_or("", Node::opcode));
    let origin = start(&cycle[0]);
    let mut links: Vec<String> = Vec::new();
    for edge in cycle.iter().take(EDGES_IN_MESSAGE) {
        let verb = match edge.kind {
            EdgeKind::Data => "uses",
            EdgeKind::Chain => "is chained after",
            EdgeKind::Glue => "is glued to",
        };
        let next = end(edge);
        let object = if next == origin { label(dag, next).to_string() } else { named(next) };
        links.push(format!("{verb} {object}"));
    }
    if cycle.len() > EDGES_IN_MESSAGE {
        let rest = cycle.len() - EDGES_IN_MESSAGE;
        links.push(format!("leads back to {} (edges left: {rest})", label(dag, origin)));
    }
    format!("{} {}", named(origin), links.join(", which "))
}

fn edge_note(edge: &CycleEdge, dag: &Dag) -> String {
    format!(
        "{} -> {}: {}{}, operand {} of {}",
        label(dag, start(edge)),
        label(dag, end(edge)),
        edge.kind.name(),
        if edge.reversed { " followed backwards" } else { "" },
        edge.operand,
        label(dag, edge.user),
    )
}
