//! Pushes a float negation into an expression that can absorb it, as LLVM's `isNegatibleForFree`
//! and `getNegatedExpression` did.
//!
//! One function estimates the cost and another rewrites. They must agree, though the rewrite
//! changes the use counts that the estimate reads. The `negation` switch chooses how they do.

use crate::isd::{Flags, Op};
use crate::lower::context::{Context, Rewrite};
use crate::lower::dag::{Dag, MAX_DEPTH};
use crate::lower::switches::Negation;
use crate::trace::{Failure, FailureKind, NodeId, Stage, Value};

/// What negating an expression does to its cost, worst first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Cost {
    Dearer,
    Same,
    Cheaper,
}

pub(super) fn simplify(cx: &mut Context<'_>, id: NodeId) -> Result<Option<Rewrite>, Failure> {
    use Op::*;
    let node = &cx.dag[id];
    let (op, ty, flags) = (node.op, node.types[0], node.flags);
    if !ty.is_float() || !matches!(op, Fneg | Fadd | Fsub | Fmul | Fdiv | Fma) {
        return Ok(None);
    }
    let mut operands = node.operands.clone();
    let [first, second] =
        [0, 1].map(|at| operands.get(at).map_or(Cost::Dearer, |value| cost(cx, *value, true, 0)));
    let (new_op, negated, reason): (Op, &[usize], _) = match op {
        Fneg if first > Cost::Dearer => {
            let value = negate(cx, operands[0], 0)?;
            return Ok(Some(Rewrite::new(
                "absorb-fneg",
                "The operand can be negated at no extra cost.",
                &[value],
            )));
        }
        Fadd if first.max(second) == Cost::Cheaper && cx.may_emit(Fsub, ty) => {
            if second != Cost::Cheaper {
                operands.swap(0, 1);
            }
            (Fsub, &[1], "One term is judged cheaper when negated, so subtract its negation.")
        }
        Fsub if second > Cost::Dearer && cx.may_emit(Fadd, ty) => {
            (Fadd, &[1], "The second operand is judged free to negate, so add its negation.")
        }
        Fmul | Fdiv | Fma
            if first.min(second) > Cost::Dearer && first.max(second) == Cost::Cheaper =>
        {
            (op, &[0, 1], "Negating both factors keeps the result, and is judged cheaper.")
        }
        _ => return Ok(None),
    };
    for at in negated {
        operands[*at] = negate(cx, operands[*at], 0)?;
    }
    let name = if new_op == op {
        "negate-factors".to_owned()
    } else {
        format!("{}-to-{}", op.name(), new_op.name())
    };
    Ok(Some(Rewrite::new(&name, reason, &[cx.dag.get_flagged(new_op, ty, &operands, flags)])))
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
        ConstantFp if cx.dag.stage() < Stage::LegalizeOps => Cost::Same,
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

fn negate(cx: &mut Context<'_>, value: Value, depth: u32) -> Result<Value, Failure> {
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
fn give_up(cx: &mut Context<'_>, value: Value) -> Result<Value, Failure> {
    if cx.switches.negation == Negation::RespectUses {
        return Ok(cx.dag.unary(Op::Fneg, value));
    }
    Err(Failure::new(FailureKind::Crash, stranded(cx.dag, value), Some(value.node)))
}

fn stranded(dag: &Dag, value: Value) -> String {
    format!(
        "a cost changed in mid-rewrite: the expression was judged free to negate, but rewriting it \
         added a use to one of its values, and the rewrite then chose {}, a {} that it cannot negate",
        dag.recording().last_dag().operand_text(value),
        dag.op_name(dag[value].op)
    )
}
