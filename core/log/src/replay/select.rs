//! Instruction selection. It runs from the root upwards, so a node's users are never shown
//! again, and only the dump can put a wrong guess right.

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{Attempt, Evidence, Node, NodeClass, NodeId, Text, Value};

use super::guess::{self, chain_result, is_data, results, type_of};
use super::{Replay, Visit};
use crate::graph::{Graph, Moves, result_of_type};
use crate::syntax::node;

/// How many lines are kept of a match trace that is abridged.
const ABRIDGED_LINES: usize = 4;
/// How many are kept of any other.
const MAX_MATCH_LINES: usize = 10_000;

impl Replay {
    pub(super) fn keep_match_line(&mut self, text: &str) {
        let lines = &mut self.context.match_lines;
        let outcome = lines.get(text).cloned().unwrap_or_else(|| {
            let line = Text::from(text);
            lines.insert(line.clone());
            line
        });
        let limit = if self.context.abridges { ABRIDGED_LINES } else { MAX_MATCH_LINES };
        let attempts = &mut self.graph.draft().detail.get_or_insert_default().attempts;
        if attempts.len() >= limit {
            attempts.pop();
        }
        attempts.push(Attempt { outcome, ..Attempt::default() });
    }

    pub(super) fn morph(&mut self, text: &str) {
        let Some(line) = node::parse(text) else { return };
        let Some(visit) = &mut self.visit else { return };
        let Some(subject) = visit.subject else { return };
        let graph = &mut self.graph;
        // The target's code may make nodes of its own and run the matcher on those.
        let own = graph.labelled(line.label).filter(|id| visit.created.contains(id));
        if own.is_none() {
            visit.replaced.push(subject);
        }
        let subject = own.unwrap_or(subject);
        graph.draft().evidence = Evidence::Logged;
        let before = graph.node(subject).clone();
        // Another label means that an equal instruction was there already.
        let twin = graph.labelled(line.label).filter(|id| *id != subject);
        let instruction = twin.unwrap_or(subject);
        graph.morph(instruction, &line);
        let moves = renumbered(subject, &before, instruction, graph.node(instruction));
        graph.replace(&moves, Evidence::Inferred);
        graph.act_on(subject);
        take_over_chains(graph, &before, instruction);
    }

    pub(super) fn end_selection_of(&mut self, visit: &Visit) {
        let graph = &mut self.graph;
        let Some(subject) = visit.subject else { return replace_lookalikes(graph, &visit.created) };
        if !visit.replaced.is_empty() {
            return;
        }
        let before = graph.node(subject).clone();
        if before.class() == NodeClass::Machine {
            return;
        }
        let is_result = |id: &&NodeId| !graph.node(**id).op().is_some_and(Op::is_target_leaf);
        if let Some(&last) = visit.created.iter().rev().find(is_result) {
            attach_memory(graph, &before, &visit.created, self.context.sizes_in_bytes);
            let mut moves = guess::last_made_of_each_type(graph, visit, subject);
            let whole = Value::new(subject, 0);
            if visit.matched && moves.iter().all(|(old, _)| *old != whole) {
                moves.push((whole, Value::new(last, 0)));
            }
            graph.replace(&moves, Evidence::Inferred);
            take_over_chains(graph, &before, last);
        } else if visit.matched || before.op().is_some_and(needs_no_instruction) {
            give_way_to_operand(graph, subject, &before);
        } else if let Some(opcode) = before.op().and_then(fixed_instruction) {
            graph.make_instruction(subject, opcode, "");
        }
    }
}

fn needs_no_instruction(op: Op) -> bool {
    matches!(op, Op::AssertSext | Op::AssertZext | Op::AssertAlign | Op::Bitcast)
}

/// The instruction that every target gives to this operation, without a word.
fn fixed_instruction(op: Op) -> Option<&'static str> {
    match op {
        Op::Undef | Op::Poison => Some("IMPLICIT_DEF"),
        Op::Freeze => Some("COPY"),
        Op::ArithFence => Some("ARITH_FENCE"),
        Op::MemBarrier => Some("MEMBARRIER"),
        _ => None,
    }
}

/// An instruction keeps its values in place, but has its chain and glue after all of them.
fn renumbered(old: NodeId, before: &Node, new: NodeId, after: &Node) -> Moves {
    let moved = |(value, ty): (Value, Vt)| {
        let result = if is_data(ty) { value.result } else { result_of_type(after, ty)? };
        Some((value, Value::new(new, result)))
    };
    results(old, before).filter_map(moved).collect()
}

/// A pattern that yields no instruction yields one of its operands.
fn give_way_to_operand(graph: &mut Graph, subject: NodeId, before: &Node) {
    let mut moves = Moves::new();
    for (value, ty) in results(subject, before) {
        let fits = |other: Vt| other == ty || is_data(ty) && is_data(other);
        let operand = before.operands().iter().find(|operand| fits(type_of(graph, **operand)));
        moves.extend(operand.map(|operand| (value, *operand)));
    }
    graph.replace(&moves, Evidence::Inferred);
}

/// The loads that a pattern covered vanish, and the instruction takes their place in the chain.
fn take_over_chains(graph: &mut Graph, before: &Node, instruction: NodeId) {
    let Some(chain) = chain_result(graph, instruction) else { return };
    let operands = before.operands().iter().filter(|value| is_data(type_of(graph, **value)));
    let operands = operands.map(|value| value.node).collect();
    for load in guess::swallowed_accesses(graph, operands) {
        if let Some(old) = chain_result(graph, load)
            && !graph.node(instruction).operands().contains(&old)
        {
            graph.replace(&[(old, chain)], Evidence::Inferred);
        }
    }
}

/// An instruction is announced before its memory operand is attached.
fn attach_memory(graph: &mut Graph, before: &Node, created: &[NodeId], sizes_in_bytes: bool) {
    let is_bare = |id: &&NodeId| {
        let node = graph.node(**id);
        node.class() == NodeClass::Machine
            && node.memory().is_none()
            && chain_result(graph, **id).is_some()
    };
    let Some(&id) = created.iter().rev().find(is_bare) else { return };
    let node = graph.node(id).clone();
    let reads_pool = node.operands().iter().any(|v| graph.node(v.node).is(Op::TargetConstantPool));
    let bits = node.result_type(0).filter(|ty| ty.is_int() || ty.is_float()).map(Vt::bits);
    let access = match (before.memory(), bits) {
        // An indexed access gets none in old versions, nor where its step is implied.
        (Some(access), _)
            if access.indexing.is_some() && (sizes_in_bytes || node.operands().len() < 3) =>
        {
            return;
        }
        (Some(access), _) => format!("({})", access.operands[0].text),
        (_, Some(bits)) if reads_pool && sizes_in_bytes => {
            format!("(load {} from constant-pool)", bits / 8)
        }
        (_, Some(bits)) if reads_pool => format!("(load (s{bits}) from constant-pool)"),
        _ => return,
    };
    let details = format!("<Mem:{access}>{}", node.details());
    graph.make_instruction(id, node.opcode(), &details);
}

/// A peephole after selection makes a new instruction from the operands of the one it replaces.
fn replace_lookalikes(graph: &mut Graph, created: &[NodeId]) {
    for &new in created.iter().rev() {
        if !graph.users(new).is_empty() {
            continue;
        }
        let node = graph.node(new).clone();
        let operands = node.operands().iter().map(|value| value.node);
        let inner: Vec<NodeId> = operands.filter(|id| !graph.node(*id).is_leaf()).collect();
        let siblings: Vec<NodeId> = inner.iter().flat_map(|id| graph.users(*id)).collect();
        let is_alike = |id: &NodeId| {
            graph.is_live(*id) && !inner.contains(id) && graph.node(*id).types() == node.types()
        };
        let likeness = |id: &NodeId| {
            let other = graph.node(*id);
            let common = other.operands().iter().filter(|value| node.operands().contains(value));
            (common.count(), other.opcode() == node.opcode())
        };
        if let Some(old) = siblings.into_iter().filter(is_alike).max_by_key(likeness) {
            let moves = guess::moves_by_type(graph, old, new);
            graph.replace(&moves, Evidence::Inferred);
        }
    }
}
