//! The steps of scheduling and emission.
//!
//! The probe sees the scheduler's units and their order, and each instruction. The ready lists and
//! the node behind each instruction are worked out from those, so these steps count as inferred.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use dagscope_trace::isd::Op;
use dagscope_trace::{
    Cause, Dag, Evidence, Instruction, Node, NodeClass, NodeId, Recorder, Schedule, StepDetail,
    Text, Unit,
};

use super::cause::Causes;

/// A wide block would otherwise cost memory by the square of its size.
const MAX_READY: usize = 64;
/// How many nodes in a row may leave no instruction of their own name.
const MAX_SKIPPED: usize = 256;
/// Selected nodes that are written as a `COPY`, or not at all.
const COPY_LIKE: &[&str] = &["COPY", "EXTRACT_SUBREG", "COPY_TO_REGCLASS"];

static PICK: LazyLock<Arc<Cause>> = LazyLock::new(|| {
    let reason = "The order is LLVM's, shown from the end of the block upwards. \
        The ready list is inferred from the dependencies.";
    Arc::new(Cause::new("pick", reason))
});
static EMIT: LazyLock<Arc<Cause>> = LazyLock::new(|| {
    let reason =
        "The instructions are LLVM's. Which node they come from is inferred from their order.";
    Arc::new(Cause::new("emit", reason))
});

/// Records the schedule and a step for each pick. Returns whether every unit found a place.
pub(super) fn record_picks(
    recorder: &mut Recorder,
    mut units: Vec<Unit>,
    mut order: Vec<usize>,
    causes: &mut Causes,
) -> bool {
    let count = units.len();
    order.retain(|unit| *unit < count);
    let mut waiting_for = vec![0_usize; count];
    for unit in &mut units {
        unit.predecessors.retain(|edge| edge.unit < count);
        unit.predecessors.iter().for_each(|edge| waiting_for[edge.unit] += 1);
    }
    // Unfolding a load leaves behind a unit with no edges, which is never picked.
    let mut left: BTreeSet<usize> = (0..count)
        .filter(|at| waiting_for[*at] > 0 || !units[*at].predecessors.is_empty())
        .collect();
    let mut ready: BTreeSet<usize> =
        left.iter().copied().filter(|at| waiting_for[*at] == 0).collect();

    recorder.set_evidence(Evidence::Inferred);
    for picked in order.iter().rev().copied() {
        ready.remove(&picked);
        left.remove(&picked);
        let mut candidates: Vec<usize> = ready.iter().rev().copied().take(MAX_READY - 1).collect();
        candidates.push(picked);
        candidates.sort_unstable();
        candidates.shrink_to_fit();
        let detail =
            StepDetail { picked: Some(picked), ready: candidates, ..StepDetail::default() };
        recorder.commit_shared(
            Arc::clone(&PICK),
            units[picked].nodes.last().copied(),
            Some(causes.shared_detail(detail)),
        );
        for edge in &units[picked].predecessors {
            waiting_for[edge.unit] = waiting_for[edge.unit].saturating_sub(1);
            if waiting_for[edge.unit] == 0 && left.contains(&edge.unit) {
                ready.insert(edge.unit);
            }
        }
    }
    recorder.set_evidence(Evidence::Observed);
    units.shrink_to_fit();
    recorder.recording_mut().schedule = Some(Schedule { units, order });
    left.is_empty()
}

/// Records the instructions, given as opcode and text, and a step for those of each node.
pub(super) fn record_instructions(
    recorder: &mut Recorder,
    emitted: &[(String, Text)],
    causes: &mut Causes,
) {
    let schedule = recorder.recording().schedule.iter();
    let units =
        schedule.flat_map(|schedule| schedule.order.iter().map(|at| (*at, &schedule.units[*at])));
    let nodes: Vec<(NodeId, usize)> =
        units.flat_map(|(at, unit)| unit.nodes.iter().map(move |id| (*id, at))).collect();
    let mut matcher = Matcher { dag: recorder.dag(), nodes: &nodes, next: 0 };
    let instructions: Vec<Instruction> = (emitted.iter())
        .map(|(opcode, text)| {
            let (node, unit) = matcher.source_of(opcode, text).map(|at| nodes[at]).unzip();
            Instruction { text: text.clone(), node, unit }
        })
        .collect();

    recorder.set_evidence(Evidence::Inferred);
    let mut start = 0;
    for group in instructions.chunk_by(|a, b| a.node == b.node) {
        let detail = StepDetail { emitted: start..start + group.len(), ..StepDetail::default() };
        recorder.commit_shared(
            Arc::clone(&EMIT),
            group[0].node,
            Some(causes.shared_detail(detail)),
        );
        start += group.len();
    }
    recorder.set_evidence(Evidence::Observed);
    recorder.recording_mut().instructions = instructions;
}

/// Walks the scheduled nodes beside the instructions that were written for them.
struct Matcher<'a> {
    dag: &'a Dag,
    nodes: &'a [(NodeId, usize)],
    next: usize,
}

impl<'a> Matcher<'a> {
    /// The position of the node that the next instruction was written for.
    fn source_of(&mut self, opcode: &str, text: &str) -> Option<usize> {
        if opcode == "COPY" {
            return self.source_of_copy(text);
        }
        let plain = |name: &str| name.replace('.', "_").to_ascii_uppercase();
        let is_source = |node: &Node| {
            node.opcode() == opcode
                || (node.class() != NodeClass::Machine
                    && opcode.starts_with(|c: char| c.is_ascii_uppercase())
                    && ["INLINEASM", "EH_LABEL", "LIFETIME"]
                        .iter()
                        .any(|kind| opcode.starts_with(kind))
                    && plain(node.opcode()) == opcode)
        };
        let (at, _) = self.ahead().find(|(_, node)| is_source(node))?;
        // An undefined value is written anew for each use, so it says nothing of where we are.
        if opcode != "IMPLICIT_DEF" {
            self.next = at + 1;
        }
        Some(at)
    }

    fn source_of_copy(&mut self, text: &str) -> Option<usize> {
        let (to, from) = text.split_once(" = COPY ")?;
        let (to, from) = (register_in(to)?, register_in(from)?);
        for (at, node) in self.ahead() {
            let register = node.operands().get(1).and_then(|value| self.dag.node(value.node));
            let register = register.and_then(Node::register);
            let is_source = match node.op() {
                Some(Op::CopyToReg) => register == Some(to),
                Some(Op::CopyFromReg) => register == Some(from) && from.starts_with('$'),
                _ if COPY_LIKE.contains(&node.opcode()) => from.starts_with('%'),
                _ if node.opcode() == "IMPLICIT_DEF" => false,
                // A copy to fit an operand's class, unless it fetches the last instruction's result.
                _ if node.class() == NodeClass::Machine && from.starts_with('%') => {
                    return Some(at);
                }
                _ if node.class() == NodeClass::Machine => break,
                _ => false,
            };
            if is_source {
                self.next = at + 1;
                return Some(at);
            }
        }
        self.next.checked_sub(1).filter(|_| from.starts_with('$'))
    }

    fn ahead(&self) -> impl Iterator<Item = (usize, &'a Node)> + use<'a> {
        let (dag, nodes) = (self.dag, self.nodes);
        let ahead = (self.next..nodes.len()).take(MAX_SKIPPED);
        ahead.filter_map(move |at| Some((at, dag.node(nodes[at].0)?)))
    }
}

/// The `%3` of `killed %3.sub_lo:dregs`.
fn register_in(operand: &str) -> Option<&str> {
    let register = &operand[operand.find(['%', '$'])?..];
    register.split([':', '.', ',', ' ']).next()
}
