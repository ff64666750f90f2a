//! What the combiner and the legalizers do without saying so. A wrong guess is put right by the
//! next line that shows a user, or else by the dump.

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{EdgeKind, Evidence, Indexing, Node, NodeClass, NodeId, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use super::{PendingReplacement, Visit};
use crate::graph::{Graph, Moves, result_of_type};
use crate::syntax::record::{Pass, Rewrite};

pub(super) fn is_data(ty: Vt) -> bool {
    EdgeKind::of_type(ty) == EdgeKind::Data
}

pub(super) fn type_of(graph: &Graph, value: Value) -> Vt {
    graph.node(value.node).result_type(value.result).unwrap_or(Vt::Untyped)
}

pub(super) fn chain_result(graph: &Graph, id: NodeId) -> Option<Value> {
    result_of_type(graph.node(id), Vt::Chain).map(|result| Value::new(id, result))
}

pub(super) fn chain_operand(graph: &Graph, id: NodeId) -> Option<Value> {
    let is_chain =
        |value: &Value| type_of(graph, *value) == Vt::Chain && !graph.node(value.node).is_leaf();
    graph.node(id).operands().iter().copied().find(is_chain)
}

/// Each result of a node, with its type.
pub(super) fn results(id: NodeId, node: &Node) -> impl Iterator<Item = (Value, Vt)> {
    (0..).zip(node.types()).map(move |(result, ty)| (Value::new(id, result), *ty))
}

fn results_of_type(graph: &Graph, id: NodeId, ty: Vt) -> impl Iterator<Item = Value> {
    results(id, graph.node(id)).filter(move |(_, other)| *other == ty).map(|(value, _)| value)
}

/// Pairs each result of `old` with the result of `new` that has its type and its rank among such.
pub(super) fn moves_by_type(graph: &Graph, old: NodeId, new: NodeId) -> Moves {
    let pair = |(value, ty): (Value, Vt)| {
        let rank = results_of_type(graph, old, ty).position(|other| other == value)?;
        Some((value, results_of_type(graph, new, ty).nth(rank)?))
    };
    results(old, graph.node(old)).filter_map(pair).collect()
}

/// Makes a replacement that the log reports. It leaves out result numbers and further results.
pub(super) fn apply(graph: &mut Graph, visit: &Visit, logged: &PendingReplacement) {
    let (old, first) = (logged.old, logged.new[0]);
    if old == first && logged.new.len() == 1 {
        return graph.act_on(old);
    }
    let moves = match logged.rewrite {
        Rewrite::PreIndexed | Rewrite::PostIndexed => return fold_increment(graph, old, first),
        Rewrite::DeadLoad => {
            Moves::from_iter(chain_result(graph, old).zip(chain_result(graph, first)))
        }
        _ if logged.new.len() > 1 => listed_results(graph, old, &logged.new),
        Rewrite::DemandedBits => Moves::from_iter(first_result(graph, old, first)),
        _ => all_results(graph, visit, old, first),
    };
    graph.replace(&moves, Evidence::Logged);
}

fn first_result(graph: &Graph, old: NodeId, new: NodeId) -> Option<(Value, Value)> {
    let (from, to) = (graph.node(old), graph.node(new));
    let fitting = |(value, ty)| Some((value, results_of_type(graph, new, ty).next()?));
    let mut pair = results(old, from).find_map(fitting)?;
    // These become the second result of a node that computes both halves.
    let is_second = matches!(from.op(), Some(Op::Mulhu | Op::Mulhs | Op::Urem | Op::Srem));
    if is_second && to.result_type(1) == from.result_type(0) {
        pair.1 = Value::new(new, 1);
    }
    Some(pair)
}

/// The legalizer prints one node for each result.
fn listed_results(graph: &Graph, old: NodeId, listed: &[NodeId]) -> Moves {
    let mut moves = Moves::new();
    for ((value, ty), new) in results(old, graph.node(old)).zip(listed) {
        let fitting = || results_of_type(graph, *new, ty);
        let unused = fitting().find(|value| moves.iter().all(|(_, taken)| taken != value));
        moves.extend(unused.or(fitting().next()).map(|new| (value, new)));
    }
    moves
}

fn all_results(graph: &Graph, visit: &Visit, old: NodeId, new: NodeId) -> Moves {
    let from = graph.node(old);
    if from.types().len() == 1 || graph.node(new).types().is_empty() {
        let unknown = (Value::new(old, 0), Value::new(new, 0));
        return smallvec![first_result(graph, old, new).unwrap_or(unknown)];
    }
    if from.is(Op::MergeValues) {
        let results = (0..).map(|result| Value::new(old, result));
        return results.zip(from.operands().iter().copied()).collect();
    }
    let mut moves = moves_by_type(graph, old, new);
    if let Some(chain) = chain_result(graph, old).filter(|chain| chain.result > 0) {
        let made = visit.created.iter().rev().find_map(|id| chain_result(graph, *id));
        let same_access = chain_result(graph, new)
            .filter(|_| chain_operand(graph, new) == chain_operand(graph, old));
        if let Some(target) = made.or(same_access).or(chain_operand(graph, old)) {
            moves.retain(|(value, _)| *value != chain);
            moves.push((chain, target));
        }
    }
    moves
}

/// An indexed access replaces the plain one, and silently also the addition that it now does.
fn fold_increment(graph: &mut Graph, old: NodeId, new: NodeId) {
    let (from, to) = (graph.node(old), graph.node(new));
    let address = Value::new(new, to.types().len().saturating_sub(2) as u32);
    let &[.., base, offset] = to.operands() else { return };
    let &[.., old_address, _] = from.operands() else { return };
    let is_pre = pre_indexing(to).is_some();
    let moves = moves_by_type(graph, old, new);
    graph.replace(&moves, Evidence::Logged);

    let mut additions = graph.users(base.node);
    additions.retain(|id| {
        graph.is_live(*id) && matches!(graph.node(*id).op(), Some(Op::Add | Op::Sub | Op::PtrAdd))
    });
    let amount = |value: Value| constant(graph, value).map(i128::abs);
    let adds_offset = |id: &&NodeId| {
        let is_offset = |value: &Value| {
            *value == offset || amount(*value).is_some_and(|own| Some(own) == amount(offset))
        };
        graph.node(**id).operands().iter().any(is_offset)
    };
    let addition = additions.iter().find(adds_offset).or(additions.first()).copied();
    if let Some(addition) = if is_pre { Some(old_address.node) } else { addition } {
        graph.replace(&[(Value::new(addition, 0), address)], Evidence::Inferred);
    }
}

/// The legalizer deletes unused nodes unseen, so one that it visits has become the root.
pub(super) fn new_root(graph: &mut Graph, visited: NodeId) {
    let Some(root) = graph.root().filter(|_| !graph.is_live(visited)) else { return };
    if graph.node(root.node).opcode() == graph.node(visited).opcode()
        && graph.users(visited).is_empty()
    {
        graph.move_root_back(Value::new(visited, root.result));
    }
}

/// Makes the replacements that a visit ends with and does not report.
pub(super) fn unreported(graph: &mut Graph, visit: &Visit) {
    let Some(subject) = visit.subject.filter(|_| !visit.created.is_empty()) else { return };
    let is_silent = match visit.pass {
        Pass::VectorLegalizer => true,
        Pass::Legalizer => graph.node(subject).is(Op::Load),
        _ => false,
    };
    if is_silent && visit.replaced.is_empty() {
        let moves = last_made_of_each_type(graph, visit, subject);
        graph.replace(&moves, Evidence::Inferred);
    } else if visit.pass == Pass::Combiner {
        rebase_offsets(graph, &visit.created);
        for load in swallowed_accesses(graph, visit.replaced.to_vec()) {
            let successor = visit.created.iter().rev().find(|id| takes_over(graph, **id, load));
            let new = successor.and_then(|id| chain_result(graph, *id));
            if let Some(moved) = chain_result(graph, load).zip(new) {
                graph.replace(&[moved], Evidence::Inferred);
            }
        }
    }
}

/// Whether a node yields a value, at the place in the chain that `load` has.
fn takes_over(graph: &Graph, id: NodeId, load: NodeId) -> bool {
    graph.is_live(id)
        && id != load
        && chain_operand(graph, id) == chain_operand(graph, load)
        && graph.node(id).types().iter().any(|ty| is_data(*ty))
}

/// For each result in use, the last node of the visit that can stand for it. Results of one type
/// that no single node yields are read from registers, one after the other.
pub(super) fn last_made_of_each_type(graph: &mut Graph, visit: &Visit, old: NodeId) -> Moves {
    let mut moves = Moves::new();
    let mut made = visit.created.clone();
    made.dedup();
    let Some(&last) = made.last() else { return moves };
    if graph.node(last).is(Op::CopyFromReg) {
        let data = results(old, graph.node(old)).filter(|(_, ty)| is_data(*ty));
        let mut used: Vec<Value> = data.map(|(value, _)| value).collect();
        used.retain(|value| graph.is_used(*value));
        let reads = made.iter().rev().filter(|id| graph.node(**id).is(Op::CopyFromReg));
        let pairs = used.into_iter().rev().zip(reads.map(|id| Value::new(*id, 0)));
        moves.extend(pairs.filter(|(from, to)| type_of(graph, *from) == type_of(graph, *to)));
    }
    for id in made.into_iter().rev().filter(|id| *id != old) {
        for (from, to) in moves_by_type(graph, old, id) {
            if moves.iter().all(|(taken, _)| *taken != from) {
                moves.push((from, to));
            }
        }
    }
    moves
}

/// The legalizer gives a shift's amount the target's type in place, and says nothing.
pub(super) fn retype_shift_amount(
    graph: &mut Graph,
    visit: &Visit,
    known: &mut FxHashMap<Value, Value>,
) {
    let Some(shift) = visit.subject.filter(|_| visit.replaced.is_empty()) else { return };
    let node = graph.node(shift);
    let &[_, amount] = node.operands() else { return };
    if !node.op().is_some_and(Op::is_shift) {
        return;
    }
    let is_conversion = |id: &&NodeId| {
        let (new, old) = (graph.node(**id), graph.node(amount.node));
        new.operands() == [amount]
            || (new.is_leaf() && old.is_leaf() && new.payload() == old.payload())
    };
    known.extend(visit.created.iter().find(is_conversion).map(|id| (amount, Value::new(*id, 0))));
    if let Some(new) = known.get(&amount).filter(|new| graph.is_present(new.node)) {
        graph.set_operand(shift, 1, *new);
    }
}

/// After a pre-indexed fold, the other offsets from the base are counted from the new address.
fn rebase_offsets(graph: &mut Graph, created: &[NodeId]) -> Option<()> {
    let (access, indexing) =
        created.iter().find_map(|id| Some((*id, pre_indexing(graph.node(*id))?)))?;
    let &[.., base, step] = graph.node(access).operands() else { return None };
    let step = constant(graph, step)? * if indexing.downwards { -1 } else { 1 };
    for &new in created {
        let Some(offset) = offset_from(graph, new, access) else { continue };
        let mut users = graph.users(base.node).into_iter();
        if let Some(old) =
            users.find(|id| offset_from(graph, *id, base.node) == Some(offset + step))
        {
            graph.replace(&[(Value::new(old, 0), Value::new(new, 0))], Evidence::Inferred);
        }
    }
    Some(())
}

/// The constant that a node adds to `base`.
fn offset_from(graph: &Graph, id: NodeId, base: NodeId) -> Option<i128> {
    let amount = match *graph.node(id).operands() {
        [from, amount] | [amount, from] if from.node == base => constant(graph, amount)?,
        _ => return None,
    };
    Some(if graph.node(id).is(Op::Sub) { -amount } else { amount })
}

/// One of up to 64 bits, so that sums of them cannot overflow.
fn constant(graph: &Graph, value: Value) -> Option<i128> {
    let number = graph.node(value.node).payload().integer()?;
    i64::try_from(number).ok().map(i128::from)
}

fn pre_indexing(node: &Node) -> Option<Indexing> {
    node.memory()?.indexing.filter(|indexing| indexing.before_access)
}

/// The memory accesses whose values only the `pending` nodes and other dead nodes used, but whose
/// chains are still in use.
pub(super) fn swallowed_accesses(graph: &mut Graph, mut pending: Vec<NodeId>) -> Vec<NodeId> {
    /// No pattern or combine reaches further down.
    const MAX_NODES: usize = 64;
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    while let Some(id) = pending.pop().filter(|_| seen.len() < MAX_NODES) {
        if !seen.insert(id) {
            continue;
        }
        let node = graph.node(id);
        if !graph.is_live(id) {
            let operands = node.operands().iter().filter(|value| is_data(type_of(graph, **value)));
            pending.extend(operands.map(|value| value.node));
        } else if node.memory().is_some()
            && node.class() != NodeClass::Machine
            && chain_result(graph, id).is_some_and(|chain| chain.result > 0)
            && !graph.is_used(Value::new(id, 0))
        {
            found.push(id);
        }
    }
    found
}
