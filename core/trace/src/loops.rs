//! Rewrites that repeat, ids aside. Every source stops a loop by [`LoopWatch`], and analysis explains
//! it with the same search.
//!
//! Long regular code also repeats the same few rewrites, so that alone proves nothing. A loop is
//! certain when each round also takes and leaves the very same expressions.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;

use rustc_hash::FxBuildHasher;

use crate::{Dag, Fingerprints, Node, NodeId, Recording, StageSpan, Step};

/// The longest period that is recognised, in rewrites.
pub const MAX_PERIOD: usize = 256;
/// Every multiple of a pattern's length fits it too, and trying one costs a pass over the DAG.
const CANDIDATE_PERIODS: usize = 6;
/// So many equal rounds are worth stopping a live compiler for.
pub const CERTAIN_ROUNDS: usize = 16;
/// A healthy stage seldom takes more steps than this, so no loop is looked for until it has.
const USUAL_STEPS: usize = 128;
const USUAL_STEPS_PER_NODE: usize = 2;

/// Looks for a loop in a recording that is still growing: once its stage has run unusually long,
/// and again whenever that length has doubled. So all looks together cost no more than the steps.
#[derive(Clone, Debug, Default)]
pub struct LoopWatch {
    /// How many stages had begun at the last call.
    stages: usize,
    /// The number of steps at which to look next.
    next_look: usize,
}

/// What a [`LoopWatch`] makes of the steps so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    NotDue,
    NoLoop,
    Loop,
}

impl LoopWatch {
    /// Call it whenever the recording has grown, by one step or by many.
    pub fn look(&mut self, recording: &Recording) -> Look {
        let Some(span) = open_stage(recording) else { return Look::NotDue };
        if span.steps.len() < USUAL_STEPS {
            return Look::NotDue;
        }
        if self.stages != recording.stages().len() {
            self.stages = recording.stages().len();
            let nodes = recording.dag_before(span.steps.start).nodes().len();
            self.next_look = span.steps.start + USUAL_STEPS + USUAL_STEPS_PER_NODE * nodes;
        }
        if span.steps.end < self.next_look {
            return Look::NotDue;
        }
        self.next_look = span.steps.end + span.steps.len();
        match exact_period(recording, &rewrites(recording, span), CERTAIN_ROUNDS) {
            Some(_) => Look::Loop,
            None => Look::NoLoop,
        }
    }
}

/// The stage that is still running, if it is one that could loop.
pub fn open_stage(recording: &Recording) -> Option<&StageSpan> {
    recording.stages().last().filter(|span| !span.complete && span.stage.kind().rewrites())
}

/// A step that changed something.
pub struct Rewrite {
    pub step: usize,
    /// Its name and the opcodes it took and gave, hashed.
    outline: u64,
}

/// The last rewrites of a stage: enough for the longest period.
pub fn rewrites(recording: &Recording, span: &StageSpan) -> Vec<Rewrite> {
    let changes = |index: &usize| recording.step(*index).is_some_and(is_rewrite);
    let first = span.steps.clone().rev().filter(changes).take(MAX_PERIOD * CERTAIN_ROUNDS).last();
    let first = first.unwrap_or(span.steps.end);
    let mut dag = recording.dag_before(first);
    let mut rewrites = Vec::new();
    for (index, step) in recording.steps_in(first..span.steps.end) {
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

pub fn is_rewrite(step: &Step) -> bool {
    !step.edits.is_empty() || !step.replacements.is_empty()
}

fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

/// How many of the last rewrites follow a pattern of this length.
pub fn periodic_tail(rewrites: &[Rewrite], length: usize) -> usize {
    let pairs = rewrites.iter().rev().zip(rewrites.iter().rev().skip(length));
    length + pairs.take_while(|(late, early)| late.outline == early.outline).count()
}

/// The steps of an early round, if the last `rounds` rounds all ended in the same state.
pub fn exact_period(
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

/// A hash of what the root computes and of what the step took and made, ids aside. The root does
/// not show the type legalizer's progress, and many nodes in turn may give it the same value.
pub fn state_after(recording: &Recording, index: usize) -> u64 {
    let Some(step) = recording.step(index) else { return 0 };
    let mut dag = recording.dag_before(index);
    let taken = step.subject.map(|id| Fingerprints::new(&dag).of(id));
    dag.apply(step);
    let mut fingerprints = Fingerprints::new(&dag);
    let made = step.product().map(|id| fingerprints.of(id));
    let root = dag.root().map(|root| fingerprints.of(root.node));
    let size = root.map(|_| dag.live_nodes().len());
    hash((taken, made, root, size))
}
