//! `combiner-loop` and `legalizer-loop`: rewrites that repeat, ids aside.
//!
//! Long regular code also repeats the same few rewrites, so that alone proves nothing. A loop is
//! certain when each round also leaves the very same expressions behind.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rustc_hash::FxBuildHasher;

use crate::trace::{
    Dag, FailureKind, Finding, FindingKind, FindingNode, Fingerprints, Node, NodeId, Recording,
    Severity, Stage, StageSpan, Step, Trace,
};

/// The longest period that is recognised, in rewrites.
const MAX_PERIOD: usize = 256;
/// Every multiple of a pattern's length fits it too, and trying one costs a pass over the DAG.
const CANDIDATE_PERIODS: usize = 6;
/// So many equal rounds are worth stopping a live compiler for.
const CERTAIN_ROUNDS: usize = 16;
/// So many suffice when the text just ends. Two would be a single round trip, which is harmless.
const EXCERPT_ROUNDS: usize = 3;
/// Rounds that differ still are a loop if a limit ended them after so many rewrites per node.
const REWRITES_PER_NODE: usize = 20;
const REWRITES_IN_NOTES: usize = 12;

/// Whether the stage that is running has certainly fallen into a loop.
pub(crate) fn is_looping(recording: &Recording) -> bool {
    open_stage(recording).is_some_and(|span| {
        exact_period(recording, &rewrites(recording, span), CERTAIN_ROUNDS).is_some()
    })
}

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
pub(super) fn kind_of_loop(stage: Stage) -> Option<FindingKind> {
    if stage.is_legalize() {
        Some(FindingKind::LegalizerLoop)
    } else {
        (stage.is_combine() || stage == Stage::Unknown).then_some(FindingKind::CombinerLoop)
    }
}

fn open_stage(recording: &Recording) -> Option<&StageSpan> {
    recording.stages().last().filter(|span| !span.complete && kind_of_loop(span.stage).is_some())
}

/// A step that changed something.
struct Rewrite {
    step: usize,
    /// Its name and the opcodes it took and gave, hashed.
    outline: u64,
}

/// The last rewrites of a stage: enough for the longest period.
fn rewrites(recording: &Recording, span: &StageSpan) -> Vec<Rewrite> {
    let changes = |index: &usize| recording.step(*index).is_some_and(is_rewrite);
    let first = span.steps.clone().rev().filter(changes).take(MAX_PERIOD * CERTAIN_ROUNDS).last();
    let first = first.unwrap_or(span.steps.end);
    let mut dag = recording.dag_before(first);
    let mut rewrites = Vec::new();
    for (index, step) in (first..span.steps.end).filter_map(|i| Some((i, recording.step(i)?))) {
        let opcode =
            |dag: &Dag, id: Option<NodeId>| hash(id.and_then(|id| dag.node(id)).map(Node::opcode));
        let taken = opcode(&dag, step.subject);
        dag.apply(step);
        if is_rewrite(step) {
            let outline = hash((&step.cause.name, taken, opcode(&dag, step.product())));
            rewrites.push(Rewrite { step: index, outline });
        }
    }
    rewrites
}

fn is_rewrite(step: &Step) -> bool {
    !step.edits.is_empty() || !step.replacements.is_empty()
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// How many of the last rewrites follow a pattern of this length.
fn periodic_tail(rewrites: &[Rewrite], length: usize) -> usize {
    let pairs = rewrites.iter().rev().zip(rewrites.iter().rev().skip(length));
    length + pairs.take_while(|(late, early)| late.outline == early.outline).count()
}

/// The steps of an early round, if the last `rounds` rounds all ended in the same state.
fn exact_period(
    recording: &Recording,
    rewrites: &[Rewrite],
    rounds: usize,
) -> Option<Range<usize>> {
    let last = rewrites.len().checked_sub(1)?;
    let mut final_state = None;
    let lengths = 1..=MAX_PERIOD.min(rewrites.len() / (rounds - 1));
    let tails = lengths.map(|length| (length, periodic_tail(rewrites, length).min(rewrites.len())));
    let candidates = tails.filter(|(length, tail)| tail.div_ceil(*length) >= rounds);
    candidates.take(CANDIDATE_PERIODS).find_map(|(length, tail)| {
        let state = |round: usize| state_after(recording, rewrites[last - round * length].step);
        let expected = *final_state.get_or_insert_with(|| state(0));
        if (1..rounds).any(|round| state(round) != expected) {
            return None;
        }
        // The first rounds may still tidy up on the side; later ones are all alike.
        let whole = (tail / length).max(1);
        let round =
            (rounds.min(whole)..whole).rev().take(8).find(|round| state(*round) == expected);
        let end = last - round.unwrap_or(rounds.min(whole) - 1) * length;
        Some(rewrites[end + 1 - length].step..rewrites[end].step + 1)
    })
}

/// The first round that is like `period`, which may be a million steps before the ones looked at.
fn earliest(recording: &Recording, span: &StageSpan, period: Range<usize>) -> Range<usize> {
    let mut later = period.end..span.steps.end;
    let Some(next) = later.find(|index| recording.step(*index).is_some_and(is_rewrite)) else {
        return period;
    };
    let stride = next - period.start;
    let back = |rounds: usize| period.start - rounds * stride..period.end - rounds * stride;
    let look = |round: Range<usize>| {
        let names: Vec<_> =
            round.clone().filter_map(|index| Some(&recording.step(index)?.cause.name)).collect();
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

/// A hash of what the root computes and of what the step made, ids aside. The latter matters as
/// the type legalizer's new nodes are out of the root's reach for a while.
fn state_after(recording: &Recording, index: usize) -> u64 {
    let dag = recording.dag_after(index);
    let mut fingerprints = Fingerprints::new(&dag);
    let made = recording.step(index).and_then(Step::product).map(|id| fingerprints.of(id));
    let root = dag.root().map(|root| fingerprints.of(root.node));
    let size = root.map(|_| dag.live_nodes().len());
    hash((made, root, size))
}

/// The last round of a pattern that went on far longer than the DAG can account for.
fn endless_period(
    recording: &Recording,
    span: &StageSpan,
    rewrites: &[Rewrite],
) -> Option<Range<usize>> {
    let nodes = recording.dag_before(span.steps.start).nodes().len();
    let count = span
        .steps
        .clone()
        .filter_map(|index| recording.step(index))
        .filter(|step| is_rewrite(step));
    if count.count() < REWRITES_PER_NODE * nodes.max(CERTAIN_ROUNDS) {
        return None;
    }
    let length = (1..=MAX_PERIOD.min(rewrites.len() / CERTAIN_ROUNDS))
        .find(|length| periodic_tail(rewrites, *length) >= rewrites.len() / 2)?;
    let first = rewrites.len() - periodic_tail(rewrites, length);
    Some(rewrites[first].step..rewrites[first + length - 1].step + 1)
}

fn explain(recording: &Recording, span: &StageSpan, period: Range<usize>, effect: &str) -> Finding {
    let kind = kind_of_loop(span.stage).unwrap_or(FindingKind::CombinerLoop);
    let mut finding = Finding::new(kind, Severity::Error, "");
    let mut names: Vec<String> = Vec::new();
    let mut dag = recording.dag_before(period.start);
    for (index, step) in period.clone().filter_map(|i| Some((i, recording.step(i)?))) {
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
