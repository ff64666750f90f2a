//! `combiner-loop` and `legalizer-loop`: rewrites that repeat, ids aside.

use std::ops::Range;

use dagscope_trace::loops::{
    CERTAIN_ROUNDS, MAX_PERIOD, Rewrite, exact_period, is_rewrite, open_stage, periodic_tail,
    rewrites, state_after,
};
use dagscope_trace::{
    FailureKind, Finding, FindingKind, FindingNode, Recording, Severity, Stage, StageKind,
    StageSpan, Trace,
};

/// So many suffice when the text just ends. Two would be a single round trip, which is harmless.
const EXCERPT_ROUNDS: usize = 3;
/// Rounds that differ still are a loop if a limit ended them after so many rewrites per node.
const REWRITES_PER_NODE: usize = 20;
const REWRITES_IN_NOTES: usize = 12;

pub(super) fn find(trace: &Trace, dag: usize) -> Vec<Finding> {
    let recording = &trace.recordings[dag];
    let Some(span) = open_stage(recording) else { return Vec::new() };
    let failure = recording.failure.as_ref().map(|failure| failure.kind);
    let was_stopped = matches!(failure, Some(FailureKind::Loop | FailureKind::Limit));
    let rounds = if failure.is_none() || was_stopped { EXCERPT_ROUNDS } else { CERTAIN_ROUNDS };
    let rewrites = rewrites(recording, span);
    // A log that was cut may end in half a step.
    let exact = (0..=2.min(rewrites.len()))
        .find_map(|cut| exact_period(recording, &rewrites[..rewrites.len() - cut], rounds));
    let finding = match exact {
        Some(period) => Some(explain(
            recording,
            span,
            earliest(recording, span, period),
            "leaves the DAG as it was",
        )),
        None if was_stopped => endless_period(recording, span, &rewrites)
            .map(|period| explain(recording, span, period, "makes more work of the same kind")),
        None => None,
    };
    finding.into_iter().collect()
}

/// The kind of a loop in this stage, if it is one that rewrites.
pub(super) fn kind_of_loop(stage: &Stage) -> Option<FindingKind> {
    match stage.kind() {
        StageKind::Legalize => Some(FindingKind::LegalizerLoop),
        StageKind::Combine | StageKind::Unknown => Some(FindingKind::CombinerLoop),
        _ => None,
    }
}

/// The first round that is like `period`, which may be a million steps before the ones looked at.
fn earliest(recording: &Recording, span: &StageSpan, period: Range<usize>) -> Range<usize> {
    let mut later = recording.steps_in(period.end..span.steps.end);
    let Some((next, _)) = later.find(|(_, step)| is_rewrite(step)) else {
        return period;
    };
    let stride = next - period.start;
    let back = |rounds: usize| period.start - rounds * stride..period.end - rounds * stride;
    let look = |round: Range<usize>| {
        let names: Vec<_> =
            recording.steps_in(round.clone()).map(|(_, step)| &step.cause.name).collect();
        (names, state_after(recording, round.start), state_after(recording, round.end - 1))
    };
    let expected = look(back(0));
    let (mut alike, mut unlike) = (0, (period.start - span.steps.start) / stride + 1);
    while unlike - alike > 1 {
        let middle = alike.midpoint(unlike);
        if look(back(middle)) == expected { alike = middle } else { unlike = middle }
    }
    back(alike)
}

/// The last round of a pattern that went on far longer than the DAG can account for.
fn endless_period(
    recording: &Recording,
    span: &StageSpan,
    rewrites: &[Rewrite],
) -> Option<Range<usize>> {
    let nodes = recording.dag_before(span.steps.start).nodes().len();
    let count = recording.steps_in(span.steps.clone()).filter(|(_, step)| is_rewrite(step)).count();
    if count < REWRITES_PER_NODE * nodes.max(CERTAIN_ROUNDS) {
        return None;
    }
    let length = (1..=MAX_PERIOD.min(rewrites.len() / CERTAIN_ROUNDS))
        .find(|length| periodic_tail(rewrites, *length) >= rewrites.len() / 2)?;
    let first = rewrites.len() - periodic_tail(rewrites, length);
    Some(rewrites[first].step..rewrites[first + length - 1].step + 1)
}

fn explain(recording: &Recording, span: &StageSpan, period: Range<usize>, effect: &str) -> Finding {
    let kind = kind_of_loop(&span.stage).unwrap_or(FindingKind::CombinerLoop);
    let mut finding = Finding::new(kind, Severity::Error, "");
    let mut names: Vec<String> = Vec::new();
    let mut dag = recording.dag_before(period.start);
    for (index, step) in recording.steps_in(period.clone()) {
        let taken =
            step.subject.and_then(|id| Some((dag.line(id)?, dag.node(id)?.opcode().to_owned())));
        dag.apply(step);
        if !is_rewrite(step) {
            continue;
        }
        let added = step.edits.iter().filter(|edit| edit.before().is_none());
        let inner =
            added.filter(|edit| edit.after().is_some_and(|node| !node.operands().is_empty()));
        for id in step.product().into_iter().chain(inner.filter_map(|edit| edit.node_id())) {
            if let Some(node) =
                dag.node(id).filter(|_| finding.nodes.iter().all(|seen| seen.id != id))
            {
                finding.nodes.push(FindingNode::new(id, node));
            }
        }
        let name = &step.cause.name;
        let given = step.product().and_then(|id| Some((dag.line(id)?, dag.node(id)?.opcode())));
        match (taken, given) {
            (Some((before, from)), Some((after, to))) => {
                names.push(format!("{name} ({from} to {to})"));
                finding.notes.push(format!("step {index}: `{before}` becomes `{after}`"));
            }
            _ => names.push(name.to_string()),
        }
    }
    let who = if kind == FindingKind::CombinerLoop { "combiner" } else { "legalizer" };
    let count = match names.len() {
        1 => "one rewrite".to_owned(),
        count => format!("{count} rewrites"),
    };
    let more = if names.len() > REWRITES_IN_NOTES { ", and so on" } else { "" };
    names.truncate(REWRITES_IN_NOTES);
    finding.notes.truncate(REWRITES_IN_NOTES);
    finding.message = format!(
        "The {who} never ends. It repeats a round of {count} that {effect}: {}{more}.",
        names.join(", then ")
    );
    finding.step = Some(period.start);
    finding.location = recording.step(period.start).and_then(|step| step.cause.location.clone());
    finding.period = Some(period);
    finding
}
