//! Folds of compares, and of the branches and selects that use them.

use crate::eval;
use crate::isd::{CondCode, Op, Vt, sign_extend};
use crate::lower::context::{Context, Rewrite, make};
use crate::lower::dag::{Dag, Extension};
use crate::trace::{NodeId, Stage, Value};

/// A scalar `setcc`.
#[derive(Clone, Copy)]
struct Compare {
    ty: Vt,
    a: Value,
    b: Value,
    condition: CondCode,
}

impl Compare {
    fn of(dag: &Dag, value: Value) -> Option<Self> {
        let [a, b, condition] = dag.operands_if(value, Op::Setcc)?;
        let ty = Some(dag.ty(value)).filter(|ty| ty.is_int())?;
        Some(Self { ty, a, b, condition: dag.as_condition(condition)? })
    }

    /// `None` if the stage does not allow it.
    fn make(self, cx: &mut Context<'_>) -> Option<Value> {
        let allowed = cx.may_compare(self.condition, cx.dag.ty(self.a));
        allowed.then(|| cx.dag.setcc(self.ty, self.a, self.b, self.condition))
    }
}

pub(super) fn simplify_setcc(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let value = Value::new(id, 0);
    if let Some([flag, one]) = cx.dag.operands_if(value, Op::Xor) {
        let compare = Compare::of(cx.dag, flag)
            .filter(|_| cx.dag.as_constant(one) == Some(1) && cx.dag.has_one_use(flag))?;
        let condition = compare.condition.inverse(cx.dag.ty(compare.a).is_float());
        let reason = format!("The opposite of {} is {condition}.", compare.condition);
        return Some(Rewrite::new(
            "invert-setcc",
            reason,
            &[Compare { condition, ..compare }.make(cx)?],
        ));
    }
    let compare = Compare::of(cx.dag, value)?;
    let Compare { a, b, condition, .. } = compare;
    if matches!(cx.dag[a].op, Op::Constant | Op::ConstantFp) {
        let swapped = Compare { a: b, b: a, condition: condition.swapped(), ..compare }.make(cx)?;
        let reason = "Folds look for a constant on the right, so turn the compare round.";
        return Some(Rewrite::new("swap-setcc", reason, &[swapped]));
    }
    if !cx.dag.ty(a).is_int() {
        return None;
    }
    decide(cx, compare)
        .or_else(|| test_of_boolean(cx, compare))
        .or_else(|| simplify_constant(cx, compare))
        .or_else(|| strip_extensions(cx, compare))
        .or_else(|| predicates_to_xor(cx, compare, value))
}

fn decide(cx: &mut Context<'_>, Compare { ty, a, b, condition }: Compare) -> Option<Rewrite> {
    let of = cx.dag.ty(a);
    let holds = |a: u128, b: u128| eval::compare(condition, of, a, b);
    let (known_a, known_b) = (cx.dag.known_bits(a), cx.dag.known_bits(b));
    let (result, reason) = if a == b {
        (holds(0, 0), "Both sides are the same value.")
    } else if condition.is_equality() {
        (known_a.zero & known_b.one | known_a.one & known_b.zero != 0).then_some(())?;
        (condition == CondCode::Ne, "A bit is known to differ between the two sides.")
    } else {
        // An unknown sign bit is set in the least value and clear in the greatest.
        let [(a_least, a_most), (b_least, b_most)] = [known_a, known_b].map(|known| {
            let open_sign =
                if condition.is_signed() { of.sign_bit() & !(known.zero | known.one) } else { 0 };
            (known.one | open_sign, known.largest(of) & !open_sign)
        });
        (holds(a_least, b_most) == holds(a_most, b_least)).then_some(())?;
        (
            holds(a_least, b_most),
            "The result is the same for all values that the two sides can have.",
        )
    };
    Some(Rewrite::new("decide-setcc", reason, &[cx.dag.constant(result.into(), ty)]))
}

fn test_of_boolean(cx: &mut Context<'_>, outer: Compare) -> Option<Rewrite> {
    let constant =
        cx.dag.as_constant(outer.b).filter(|bits| *bits <= 1 && outer.condition.is_equality())?;
    let inner = Compare::of(cx.dag, outer.a).filter(|inner| inner.ty == outer.ty)?;
    if (constant == 1) == (outer.condition == CondCode::Eq) {
        return Some(Rewrite::new(
            "setcc-of-setcc",
            "This only asks whether the inner compare holds.",
            &[outer.a],
        ));
    }
    let condition = inner.condition.inverse(cx.dag.ty(inner.a).is_float());
    let inverted = Compare { condition, ..inner }.make(cx)?;
    Some(Rewrite::new(
        "setcc-of-setcc",
        "This asks whether the inner compare fails, so invert that.",
        &[inverted],
    ))
}

fn simplify_constant(cx: &mut Context<'_>, compare: Compare) -> Option<Rewrite> {
    use CondCode::*;
    let Compare { a, b, condition, .. } = compare;
    let (constant, of) = (cx.dag.as_constant(b)?, cx.dag.ty(a));
    let operands = cx.dag[a]
        .operands
        .first_chunk()
        .copied()
        .filter(|_| a.result == 0 && cx.dag.has_one_use(a));
    let (a, bits, condition, reason) = match (condition, constant, cx.dag[a].op, operands) {
        // The constant is no extreme, or the compare would have been decided.
        (Le | Ule, ..) => (
            a,
            constant.wrapping_add(1),
            condition.toggle_equal(),
            "Folds look for strict compares, so move the bound by one.",
        ),
        (Ge | Uge, ..) => (
            a,
            constant.wrapping_sub(1),
            condition.toggle_equal(),
            "Folds look for strict compares, so move the bound by one.",
        ),
        (Ult, 1, ..) => (a, 0, Eq, "Only zero is below one."),
        (Ugt, 0, ..) => (a, 0, Ne, "Everything but zero is above zero."),
        (Eq | Ne, 0, Op::Xor | Op::Sub, Some([a, b])) => {
            let direct = Compare { a, b, ..compare }.make(cx)?;
            return Some(Rewrite::new(
                "setcc-of-difference",
                "The difference is zero just when its operands are equal.",
                &[direct],
            ));
        }
        (Eq | Ne, _, op @ (Op::Xor | Op::Add), Some([a, other])) => {
            let other = cx.dag.as_constant(other)?;
            let bits = if op == Op::Xor { constant ^ other } else { constant.wrapping_sub(other) };
            (
                a,
                bits,
                condition,
                "Undo the operation on the constant instead of doing it on the value.",
            )
        }
        _ => return None,
    };
    let b = cx.dag.constant(bits, of);
    Some(Rewrite::new(
        "setcc-constant",
        reason,
        &[Compare { a, b, condition, ..compare }.make(cx)?],
    ))
}

fn strip_extensions(cx: &mut Context<'_>, compare: Compare) -> Option<Rewrite> {
    let (op, wide) = (cx.dag[compare.a].op, cx.dag.ty(compare.a));
    if !matches!(op, Op::ZeroExtend | Op::SignExtend) || cx.dag.stage() > Stage::Combine1 {
        return None;
    }
    let a = cx.dag[compare.a].operands[0];
    let narrow = cx.dag.ty(a);
    // A narrow type with no register would only be extended again.
    if !cx.target.is_legal_type(narrow) && cx.target.is_legal_type(wide) {
        return None;
    }
    let fits = match cx.dag.as_constant(compare.b) {
        Some(bits) if op == Op::ZeroExtend => bits <= narrow.mask(),
        Some(bits) => sign_extend(bits, narrow.bits()) == sign_extend(bits, wide.bits()),
        None => cx.dag.operands_if(compare.b, op).is_some_and(|[b]| cx.dag.ty(b) == narrow),
    };
    let b = fits.then(|| cx.dag.resize(compare.b, narrow, Extension::Any))?;
    let condition =
        if op == Op::ZeroExtend { compare.condition.unsigned() } else { compare.condition };
    let reason =
        format!("Both sides fit in an {narrow}, so compare them before they are extended.");
    Some(Rewrite::new("narrow-setcc", reason, &[Compare { a, b, condition, ..compare }.make(cx)?]))
}

/// A branch turns an `xor` back into a compare, so this holds off where that would give the same
/// node again.
fn predicates_to_xor(cx: &mut Context<'_>, compare: Compare, value: Value) -> Option<Rewrite> {
    let Compare { ty, a, b, condition } = compare;
    if ty != Vt::I1
        || cx.dag.ty(a) != Vt::I1
        || !condition.is_equality()
        || !cx.may_emit(Op::Xor, ty)
    {
        return None;
    }
    let feeds_branch = cx.dag.uses_of(value).all(|slot| cx.dag[slot.user].op == Op::Brcond);
    let is_identity = cx.dag.as_constant(b) == Some((condition == CondCode::Eq).into());
    if feeds_branch && cx.boolean_type(ty) == ty && !is_identity {
        return None;
    }
    let differ = make!(cx, (Xor a (Xor b {u32::from(condition == CondCode::Eq)})));
    Some(Rewrite::new("setcc-to-xor", "Two bits differ just when their xor is set.", &[differ]))
}

pub(super) fn simplify_branch(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let [chain, flag, _] = cx.dag.operands_if(Value::new(id, 0), Op::Brcond)?;
    if cx.dag.as_constant(flag) == Some(0) {
        return Some(Rewrite::new("branch-never", "The condition is always false.", &[chain]));
    }
    let [a, b] = cx.dag.operands_if(flag, Op::Xor).filter(|_| cx.dag.has_one_use(flag))?;
    if [a, b].iter().any(|side| cx.dag[*side].op == Op::Setcc) {
        return None;
    }
    let ty = cx.boolean_type(cx.dag.ty(a));
    let compare = Compare { ty, a, b, condition: CondCode::Ne }.make(cx)?;
    let source = if cx.dag.stage() < Stage::LegalizeTypes {
        "as all compares are at first"
    } else {
        "the target's result type for compares"
    };
    let reason = format!(
        "A branch on an xor asks whether its operands differ, so rebuild it as a compare of type {ty}, {source}."
    );
    Some(Rewrite::new("rebuild-setcc", reason, &cx.with_operand(id, 1, compare)))
}

/// Folds a compare into its branch or select, on a target that has the two as one node.
pub(super) fn fuse_compare(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let node = &cx.dag[id];
    let (fused, flag) = match node.op {
        Op::Brcond => (Op::BrCc, node.operands[1]),
        Op::Select if cx.target.is_legal_type(node.types[0]) => (Op::SelectCc, node.operands[0]),
        _ => return None,
    };
    let (ty, first, second, last) =
        (node.types[0], node.operands[0], node.operands[1], node.operands[2]);
    let Compare { a, b, condition, .. } = Compare::of(cx.dag, flag)?;
    let of = cx.dag.ty(a);
    if !cx.target.is_legal_or_custom(fused, of)
        || !cx.may_emit(fused, of)
        || !cx.may_compare(condition, of)
    {
        return None;
    }
    // The folds of compares do not see one that is fused, so they go first.
    if let Some(simpler) = simplify_setcc(cx, flag.node) {
        let rewrite = Rewrite { values: Default::default(), ..simpler.clone() };
        return Some(rewrite.replacing(flag, simpler.values[0]));
    }
    let condition = cx.dag.condition(condition);
    let operands = if fused == Op::BrCc {
        [first, condition, a, b, last]
    } else {
        [a, b, second, last, condition]
    };
    let reason = format!("The target takes a {} that does its own compare.", fused.name());
    Some(Rewrite::new(
        &format!("form-{}", fused.name()),
        reason,
        &[cx.dag.get(fused, ty, &operands)],
    ))
}
