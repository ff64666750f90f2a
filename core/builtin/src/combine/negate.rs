//! Pushes a float negation into an expression that can absorb it, as LLVM's `isNegatibleForFree`
//! and `getNegatedExpression` did.
//!
//! One function estimates the cost and another rewrites. They must agree, though the rewrite
//! changes the use counts that the estimate reads. The `negation` switch chooses how they do.

use dagscope_trace::isd::{Flags, Op};
use dagscope_trace::{DagStage, Failure, FailureKind, NodeId, Value};

use super::Fold;
use super::miss::{Folded, Miss, require};
use crate::context::{Context, Rewrite};
use crate::dag::{MAX_DEPTH, caller_location};
use crate::switches::Negation;

pub(super) const FOLDS: &[Fold] = &[
    ("absorb-fneg", &[Op::Fneg], absorb),
    ("fadd-to-fsub", &[Op::Fadd], add_to_subtract),
    ("fsub-to-fadd", &[Op::Fsub], subtract_to_add),
    ("negate-factors", &[Op::Fmul, Op::Fdiv, Op::Fma], negate_factors),
];

/// What negating an expression does to its cost, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Cost {
    Dearer,
    Same,
    Cheaper,
}

fn absorb(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let [x] = scalar_operands(cx, id)?;
    require_free(cx, x)?;
    let value = negate(cx, x, 0)?;
    Ok(Rewrite::new("absorb-fneg", "The operand can be negated at no extra cost.", &[value]))
}

fn add_to_subtract(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let [a, b] = scalar_operands(cx, id)?;
    let [kept, cheaper] = cheaper_last(cx, a, b)?;
    let (ty, flags) = (cx.dag.ty(a), cx.dag[id].flags);
    cx.require_emittable(Op::Fsub, ty)?;
    let operands = [kept, negate(cx, cheaper, 0)?];
    let reason = "One term is judged cheaper when negated, so subtract its negation.";
    Ok(Rewrite::new("fadd-to-fsub", reason, &[cx.dag.get_flagged(Op::Fsub, ty, &operands, flags)]))
}

fn subtract_to_add(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let [a, b] = scalar_operands(cx, id)?;
    require_free(cx, b)?;
    let (ty, flags) = (cx.dag.ty(a), cx.dag[id].flags);
    cx.require_emittable(Op::Fadd, ty)?;
    let operands = [a, negate(cx, b, 0)?];
    let reason = "The second operand is judged free to negate, so add its negation.";
    Ok(Rewrite::new("fsub-to-fadd", reason, &[cx.dag.get_flagged(Op::Fadd, ty, &operands, flags)]))
}

fn negate_factors(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let op = cx.dag[id].op;
    let [a, b] = scalar_operands(cx, id)?;
    let [other, _] = cheaper_last(cx, a, b)?;
    require_free(cx, other)?;
    let (ty, flags, mut operands) = (cx.dag.ty(a), cx.dag[id].flags, cx.dag[id].operands.clone());
    for factor in &mut operands[..2] {
        *factor = negate(cx, *factor, 0)?;
    }
    let reason = "Negating both factors keeps the result, and is judged cheaper.";
    Ok(Rewrite::new("negate-factors", reason, &[cx.dag.get_flagged(op, ty, &operands, flags)]))
}

#[track_caller]
fn scalar_operands<const N: usize>(cx: &Context<'_>, id: NodeId) -> Folded<[Value; N]> {
    require!(cx, cx.dag[id].types[0].is_float(), "only for scalars");
    Ok(cx.operands(id))
}

#[track_caller]
fn require_free(cx: &Context<'_>, value: Value) -> Folded<()> {
    require!(
        cx,
        cost(cx, value, true, 0) > Cost::Dearer,
        "{} is judged dearer when negated{}",
        cx.name(value),
        if cost(cx, value, false, 0) > Cost::Dearer {
            ", as it or a part has other users"
        } else {
            ""
        }
    );
    Ok(())
}

/// Two operands, with one that is cheaper when negated at the end.
#[track_caller]
fn cheaper_last(cx: &Context<'_>, a: Value, b: Value) -> Folded<[Value; 2]> {
    let is_cheaper = |value| cost(cx, value, true, 0) == Cost::Cheaper;
    if is_cheaper(b) {
        return Ok([a, b]);
    }
    let (first, second) = (cx.name(a), cx.name(b));
    require!(cx, is_cheaper(a), "neither {first} nor {second} is judged cheaper when negated");
    Ok([b, a])
}

/// A value with several uses would have to be computed twice, if `heeds_uses`.
fn cost(cx: &Context<'_>, value: Value, heeds_uses: bool, depth: u32) -> Cost {
    use Op::*;
    let node = &cx.dag[value];
    let is_free_copy = node.op == ConstantFp && cx.switches.negation == Negation::RespectUses;
    if node.op == Fneg {
        return Cost::Cheaper;
    }
    if depth >= MAX_DEPTH || (heeds_uses && !is_free_copy && cx.dag.use_count(value) > 1) {
        return Cost::Dearer;
    }
    let of = |at: usize| cost(cx, node.operands[at], heeds_uses, depth + 1);
    // The negation of a sum that is zero has the other sign.
    let ignores_sign_of_zero = node.flags.contains(Flags::NSZ);
    match node.op {
        ConstantFp if cx.dag.stage() < DagStage::LegalizeOps => Cost::Same,
        Fsub if ignores_sign_of_zero => Cost::Same,
        Fadd if ignores_sign_of_zero && cx.may_emit(Fsub, cx.dag.ty(value)) => of(0).max(of(1)),
        Fmul | Fdiv => of(0).max(of(1)),
        Fma if ignores_sign_of_zero => match (of(0).max(of(1)), of(2)) {
            (Cost::Dearer, _) | (_, Cost::Dearer) => Cost::Dearer,
            (product, addend) => product.max(addend),
        },
        FpExtend | FpRound => of(0),
        _ => Cost::Dearer,
    }
}

fn negate(cx: &mut Context<'_>, value: Value, depth: u32) -> Folded<Value> {
    use Op::*;
    let (node, ty) = (&cx.dag[value], cx.dag.ty(value));
    let (mut op, flags, mut operands) = (node.op, node.flags, node.operands.clone());
    match op {
        Fneg => return Ok(operands[0]),
        ConstantFp => return Ok(cx.dag.unary(Fneg, value)),
        _ if cost(cx, value, false, depth) == Cost::Dearer => return give_up(cx, value),
        Fsub => operands.swap(0, 1),
        FpExtend | FpRound => operands[0] = negate(cx, operands[0], depth + 1)?,
        _ => {
            if op == Fma {
                operands[2] = negate(cx, operands[2], depth + 1)?;
            }
            let at = choose(cx, op, [operands[0], operands[1]], depth + 1);
            operands[at] = negate(cx, operands[at], depth + 1)?;
            if op == Fadd {
                op = Fsub;
                operands.swap(0, at);
            }
        }
    }
    Ok(cx.dag.get_flagged(op, ty, &operands, flags))
}

/// Which of two operands takes the negation.
fn choose(cx: &Context<'_>, op: Op, operands: [Value; 2], depth: u32) -> usize {
    let mode = cx.switches.negation;
    let [first, second] =
        operands.map(|value| cost(cx, value, mode != Negation::IgnoreUses, depth));
    let takes_first = match mode {
        Negation::RespectUses => first >= second,
        _ if op != Op::Fma => first > Cost::Dearer,
        Negation::TieBreak => {
            first > second || (first == second && cx.dag[operands[0]].op == Op::ConstantFp)
        }
        Negation::IgnoreUses | Negation::Recount => first >= second,
    };
    usize::from(!takes_first)
}

/// The estimate promised a way to negate `value`, and the rewrite finds none.
fn give_up(cx: &mut Context<'_>, value: Value) -> Folded<Value> {
    if cx.switches.negation == Negation::RespectUses {
        return Ok(cx.dag.unary(Op::Fneg, value));
    }
    let message = format!(
        "a cost changed in mid-rewrite: the expression was judged free to negate, but rewriting it \
         added a use to one of its values, and the rewrite then chose {}, a {} that it cannot negate",
        cx.name(value),
        cx.dag.op_name(cx.dag[value].op)
    );
    let failure = Failure::new(FailureKind::Crash, message, Some(value.node));
    Err(Miss::Aborted(Box::new((failure, caller_location()))))
}
