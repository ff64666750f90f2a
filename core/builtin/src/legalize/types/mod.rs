//! Type legalization, the counterpart of LLVM's `DAGTypeLegalizer`.
//!
//! LLVM keeps the legal form of each value in side tables, and its DAG means nothing until the
//! stage ends. Here a value is replaced by a *wrapper* around its legal form: a `truncate` of the
//! promoted value, a `build_pair` of the halves, a `bitcast` of the softened bits, a
//! `concat_vectors` or `BUILD_VECTOR` of the pieces. Users look through the wrapper, which dies
//! with the last of them. So the DAG computes the same after every step.

mod halves;
mod operands;
mod soften;
mod vectors;

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{Failure, NodeId, Value};

use super::{abort, expand, libcall, promote};
use crate::context::{Context, Rewrite};
use crate::dag::Dag;
use crate::rules::RuleKind;
use crate::target::{Action, Target};

/// What becomes of the values of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum TypeAction {
    Legal,
    Promote(Vt),
    /// Into two halves of this type.
    Expand(Vt),
    Soften,
    /// Split or scalarize.
    Vector,
}

fn type_action(target: &Target, ty: Vt) -> TypeAction {
    match ty {
        _ if !ty.is_data() || target.is_legal_type(ty) => TypeAction::Legal,
        Vt::Int(bits) => match target.integer_holding(bits) {
            Some(wider) => TypeAction::Promote(wider),
            None if bits.is_power_of_two() => TypeAction::Expand(Vt::Int(bits / 2)),
            None => TypeAction::Promote(Vt::Int(bits.next_power_of_two())),
        },
        Vt::F32 | Vt::F64 => TypeAction::Soften,
        _ => TypeAction::Vector,
    }
}

/// Legalizes each node after its operands, so that all it uses is legal or wrapped.
pub(crate) fn legalize_types(cx: &mut Context<'_>) -> Result<(), Box<Failure>> {
    let mut pending = cx.dag.topological_order();
    pending.reverse();
    let mut is_done = Vec::new();
    while let Some(id) = pending.pop() {
        is_done.resize(cx.dag.id_limit(), false);
        if is_done[id.index()] || !cx.dag.contains(id) {
            continue;
        }
        let operands = cx.dag[id].operands.iter().rev().map(|value| value.node);
        let mut waiting = operands.filter(|operand| !is_done[operand.index()]).peekable();
        if waiting.peek().is_some() {
            pending.push(id);
            pending.extend(waiting);
            continue;
        }
        cx.dag.work_on(id);
        match rewrite(cx, id)? {
            None => is_done[id.index()] = true,
            Some(rewrite) => {
                pending.extend(rewrite.values.iter().rev().map(|value| value.node));
                cx.commit(id, rewrite)?;
            }
        }
    }
    Ok(())
}

/// Whether all results of a node fit a register. An immediate needs none.
pub(crate) fn has_legal_types(dag: &Dag, target: &Target, id: NodeId) -> bool {
    let is_legal = |ty: &Vt| type_action(target, *ty) == TypeAction::Legal;
    dag[id].op == Op::TargetConstant || dag[id].types.iter().all(is_legal)
}

/// The first type among a node's results and operands that fits no register.
pub(super) fn illegal_type(dag: &Dag, target: &Target, id: NodeId) -> Option<Vt> {
    value_types(dag, id).find(|ty| type_action(target, *ty) != TypeAction::Legal)
}

/// The types of a node's results and operands, less its immediates.
fn value_types(dag: &Dag, id: NodeId) -> impl Iterator<Item = Vt> {
    let results = (0..dag[id].types.len() as u32).map(move |result| Value::new(id, result));
    let values = results.chain(dag[id].operands.iter().copied());
    values.filter(|value| dag[*value].op != Op::TargetConstant).map(|value| dag.ty(value))
}

fn rewrite(cx: &mut Context<'_>, id: NodeId) -> Result<Option<Rewrite>, Box<Failure>> {
    let Some(illegal) = illegal_type(cx.dag, cx.target, id) else { return Ok(None) };
    let node = &cx.dag[id];
    if node.is_leaf() || is_wrapper(cx, id) {
        return Ok(None);
    }
    let op = node.op;
    let types = || value_types(cx.dag, id);
    let action = |ty: Vt| type_action(cx.target, ty);
    let has_vector = types().any(Vt::is_vector);
    let has_soft_float = types().any(|ty| action(ty) == TypeAction::Soften);
    let result = action(node.types[0]);
    let narrows_or_widens_wrapper =
        match node.operands.first().map(|value| action(cx.dag.ty(*value))) {
            Some(TypeAction::Promote(_)) => op.is_extension() || op == Op::Truncate,
            Some(TypeAction::Expand(_)) => matches!(op, Op::Truncate | Op::ExtractElement),
            _ => false,
        };

    if cx.target.action(op, illegal).action == Action::Custom
        && let Some(rewrite) = cx.apply_rules(RuleKind::Custom, id)
    {
        return Ok(Some(rewrite));
    }
    let (direct, what) = match result {
        _ if has_vector => (vectors::legalize(cx, id), "split or scalarize"),
        _ if has_soft_float => (soften::legalize(cx, id), "soften"),
        _ if narrows_or_widens_wrapper => (operands::legalize(cx, id), "legalize an operand of"),
        TypeAction::Promote(wide) => (promote_result(cx, id, wide), "promote the result of"),
        TypeAction::Expand(half) => (halves::expand_result(cx, id, half), "expand the result of"),
        _ => (operands::legalize(cx, id), "legalize an operand of"),
    };
    let reason = || format!("{illegal} is not a legal type.");
    let rewrite = direct
        .or_else(|| if has_vector { None } else { expand::expand(cx, id, &reason()) })
        .or_else(|| if has_vector { None } else { libcall::replace(cx, id, &reason()) });
    rewrite.map(Some).ok_or_else(|| abort(cx.dag, id, what).into())
}

fn is_wrapper(cx: &Context<'_>, id: NodeId) -> bool {
    let node = &cx.dag[id];
    let inner = cx.dag.ty(node.operands[0]);
    match (node.op, type_action(cx.target, node.types[0])) {
        (Op::Truncate, TypeAction::Promote(wide)) => inner == wide,
        (Op::Bitcast, TypeAction::Soften) => inner.is_int(),
        (Op::BuildPair, TypeAction::Expand(_)) | (Op::BuildVector | Op::ConcatVectors, _) => true,
        _ => false,
    }
}

/// A wrapper for `old`. It is not folded into what it wraps, unless that is constant.
fn wrap(cx: &mut Context<'_>, old: Value, op: Op, parts: &[Value]) -> Value {
    let ty = cx.dag.ty(old);
    if parts.iter().all(|part| matches!(cx.dag[*part].op, Op::Constant | Op::Undef)) {
        return cx.dag.get(op, ty, parts);
    }
    Value::new(cx.dag.node(op, &[ty], parts), 0)
}

fn promote_result(cx: &mut Context<'_>, id: NodeId, wide: Vt) -> Option<Rewrite> {
    let ty = cx.dag[id].types[0];
    let mut rewrite = promote::promote(cx, id, wide, &format!("{ty} is not a legal type."))?;
    rewrite.values[0] = wrap(cx, Value::new(id, 0), Op::Truncate, &rewrite.values[..1]);
    Some(rewrite)
}

/// The low and the high half of a value whose type is expanded.
fn halves_of(cx: &mut Context<'_>, value: Value) -> [Value; 2] {
    [0, 1].map(|half| cx.dag.extract_half(value, half))
}
