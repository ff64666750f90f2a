//! Finding the same place again in another run, where every index and id may have changed.

use std::sync::Arc;

use dagscope_trace::{NodeId, Recording, StageSpan, Step, Trace};

use super::cursor::Cursor;

/// How far from its old offset in the stage a step is looked for.
const SEARCH_RADIUS: usize = 64;

/// A cursor in `trace` on the function, stage, step and nodes that `old` is on, as far as they
/// still exist. `None` if the function does not.
pub fn carry_over(old: &Cursor, trace: &Arc<Trace>) -> Option<Cursor> {
    let dag = same_dag(old, trace)?;
    let step =
        same_finding(old, trace, dag).unwrap_or_else(|| same_step(old, &trace.recordings[dag]));
    let mut new = Cursor::new(Arc::clone(trace), dag, step);
    new.highlight_finding = old.highlight_finding;
    new.view = old.view.clone();
    new.run.is_on = old.run.is_on;
    new.clear_focus();
    new.select(old.selection().and_then(|id| same_node(old, id, &new)));
    for pin in old.pins().flatten() {
        if let Some(id) = same_node(old, pin, &new) {
            new.toggle_pin(id);
        }
    }
    if let Some(focus) = &old.view.focus {
        let nodes = focus.nodes.iter().filter_map(|id| same_node(old, *id, &new)).collect();
        new.set_focus(nodes, focus.reach);
    }
    Some(new)
}

/// The step to show first in a DAG: its first finding, or else the DAG as it was built.
pub fn opening_step(trace: &Trace, dag: usize) -> usize {
    if let Some(finding) = trace.findings.iter().find(|finding| finding.dag == Some(dag)) {
        return finding.step.unwrap_or(usize::MAX);
    }
    let stages = trace.recordings.get(dag).map_or(&[][..], |recording| recording.stages());
    stages.iter().find(|span| !span.steps.is_empty()).map_or(0, |span| span.steps.end - 1)
}

fn same_dag(old: &Cursor, trace: &Trace) -> Option<usize> {
    let wanted = old.recording();
    let in_function = |recording: &Arc<Recording>| recording.function == wanted.function;
    let in_block =
        |recording: &Arc<Recording>| in_function(recording) && recording.block == wanted.block;
    // One block can make several DAGs, and many blocks have no name.
    let earlier =
        old.trace().recordings.iter().take(old.dag_index()).filter(|r| in_block(r)).count();
    let alike = (0..trace.recordings.len()).filter(|dag| in_block(&trace.recordings[*dag]));
    alike.take(earlier + 1).last().or_else(|| trace.recordings.iter().position(in_function))
}

/// A user who was looking at a finding wants to see whether it is still there.
fn same_finding(old: &Cursor, trace: &Trace, dag: usize) -> Option<usize> {
    let was = &old.trace().findings[old.finding_here()?];
    let mut findings = trace.findings.iter().filter(|finding| finding.dag == Some(dag));
    findings.find(|finding| finding.kind == was.kind && finding.stage == was.stage)?.step
}

fn same_step(old: &Cursor, recording: &Recording) -> usize {
    let (Some(was), Some(step)) = (old.span(), old.step()) else { return 0 };
    // A stage that no longer runs leaves the DAG as the one before it did.
    let so_far =
        old.recording().stages().iter().take_while(|span| span.steps.start <= old.step_index());
    let again = |span: &StageSpan| recording.stages().iter().find(|new| new.stage == span.stage);
    let Some(span) = so_far.filter_map(again).last() else {
        return 0;
    };
    let last = span.steps.end.saturating_sub(1);
    if span.stage != was.stage || (was.complete && old.step_index() + 1 == was.steps.end) {
        return last;
    }
    let guess = (span.steps.start + old.step_index() - was.steps.start).min(last);
    let near = guess.saturating_sub(SEARCH_RADIUS).max(span.steps.start)
        ..span.steps.end.min(guess + SEARCH_RADIUS);
    let is_alike = |other: &Step| other.cause.name == step.cause.name;
    near.filter(|index| recording.step(*index).is_some_and(is_alike))
        .min_by_key(|index| index.abs_diff(guess))
        .unwrap_or(guess)
}

/// The node of the same opcode that reads most like the old one.
fn same_node(old: &Cursor, id: NodeId, new: &Cursor) -> Option<NodeId> {
    let was = old.node(id)?;
    let candidates = new.dag().nodes().filter(|(_, node)| node.opcode() == was.opcode());
    let best = candidates.max_by_key(|(other, node)| {
        let same_text = node.details() == was.details() && node.types().eq(was.types());
        let distance = other.index().abs_diff(id.index());
        (same_text, node.label() == was.label(), std::cmp::Reverse(distance))
    });
    best.map(|(id, _)| id)
}
