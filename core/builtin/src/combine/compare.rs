//! Folds of compares, and of the branches and selects that use them.

use dagscope_semantics::eval;
use dagscope_trace::isd::{CondCode, Op, Vt, sign_extend};
use dagscope_trace::{DagStage, NodeId, Value};

use super::Fold;
use super::miss::{Folded, Miss, refuse, require};
use crate::context::{Context, Rewrite, make};
use crate::dag::Extension;

/// The folds of a `setcc`. A later one may count on the earlier ones having been tried.
pub(super) const FOLDS: &[Fold] = &[
    ("swap-setcc", &[Op::Setcc], swap),
    ("decide-setcc", &[Op::Setcc], decide),
    ("setcc-of-setcc", &[Op::Setcc], test_of_boolean),
    ("setcc-of-difference", &[Op::Setcc], test_of_difference),
    ("setcc-constant", &[Op::Setcc], simplify_constant),
    ("narrow-setcc", &[Op::Setcc], strip_extensions),
    ("setcc-to-xor", &[Op::Setcc], predicates_to_xor),
];

pub(super) const FOLDS_OF_USERS: &[Fold] = &[
    ("invert-setcc", &[Op::Xor], invert),
    ("branch-never", &[Op::Brcond], drop_branch),
    ("rebuild-setcc", &[Op::Brcond], rebuild),
    ("form-br_cc", &[Op::Brcond], fuse_branch),
    ("form-select_cc", &[Op::Select], fuse_select),
];

/// A scalar `setcc`.
#[derive(Clone, Copy)]
struct Compare {
    ty: Vt,
    a: Value,
    b: Value,
    condition: CondCode,
}

impl Compare {
    #[track_caller]
    fn of(cx: &Context<'_>, value: Value) -> Folded<Self> {
        let [a, b, condition] = cx.require_node(value, Op::Setcc)?;
        let ty = cx.dag.ty(value);
        require!(cx, ty.is_int(), "{} compares vectors", cx.name(value));
        Ok(Self { ty, a, b, condition: cx.dag.as_condition(condition).ok_or(Miss::Unrelated)? })
    }

    #[track_caller]
    fn of_integers_at(cx: &Context<'_>, id: NodeId) -> Folded<Self> {
        let compare = Self::of(cx, Value::new(id, 0))?;
        require!(cx, cx.dag.ty(compare.a).is_int(), "it compares floats");
        Ok(compare)
    }

    fn inverted(self, cx: &Context<'_>) -> Self {
        Self { condition: self.condition.inverse(cx.dag.ty(self.a).is_float()), ..self }
    }

    #[track_caller]
    fn require_equality(self, cx: &Context<'_>) -> Folded<()> {
        let condition = self.condition;
        require!(cx, condition.is_equality(), "{condition} is neither seteq nor setne");
        Ok(())
    }

    #[track_caller]
    fn require_emittable(self, cx: &Context<'_>) -> Folded<()> {
        let (condition, of) = (self.condition, cx.dag.ty(self.a));
        cx.require_emittable(Op::Setcc, of)?;
        require!(
            cx,
            cx.dag.stage() < DagStage::LegalizeOps || cx.has_condition(condition, of),
            "{condition} is not legal for {of}, and it is too late to legalize it"
        );
        Ok(())
    }

    #[track_caller]
    fn make(self, cx: &mut Context<'_>) -> Folded<Value> {
        self.require_emittable(cx)?;
        Ok(cx.dag.setcc(self.ty, self.a, self.b, self.condition))
    }
}

fn swap(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let compare @ Compare { a, b, condition, .. } = Compare::of(cx, Value::new(id, 0))?;
    let is_constant = matches!(cx.dag[a].op, Op::Constant | Op::ConstantFp);
    require!(cx, is_constant, "its left side, {}, is not a constant", cx.name(a));
    let swapped = Compare { a: b, b: a, condition: condition.swapped(), ..compare }.make(cx)?;
    let reason = "Folds look for a constant on the right, so turn the compare round.";
    Ok(Rewrite::new("swap-setcc", reason, &[swapped]))
}

fn decide(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let Compare { ty, a, b, condition } = Compare::of_integers_at(cx, id)?;
    let of = cx.dag.ty(a);
    let holds = |a: u128, b: u128| eval::compare(condition, of, a, b);
    let (known_a, known_b) = (cx.dag.known_bits(a), cx.dag.known_bits(b));
    let (result, reason) = if a == b {
        (holds(0, 0), "Both sides are the same value.")
    } else if condition.is_equality() {
        let differing = known_a.zero & known_b.one | known_a.one & known_b.zero;
        require!(cx, differing != 0, "no bit is known to differ between the two sides");
        (condition == CondCode::Ne, "A bit is known to differ between the two sides.")
    } else {
        // An unknown sign bit is set in the least value and clear in the greatest.
        let [(a_least, a_most), (b_least, b_most)] = [known_a, known_b].map(|known| {
            let open_sign =
                if condition.is_signed() { of.sign_bit() & !(known.zero | known.one) } else { 0 };
            (known.one | open_sign, known.largest(of) & !open_sign)
        });
        let result = holds(a_least, b_most);
        let is_decided = result == holds(a_most, b_least);
        require!(cx, is_decided, "what is known of the two sides allows either result");
        (result, "The result is the same for all values that the two sides can have.")
    };
    Ok(Rewrite::new("decide-setcc", reason, &[cx.dag.constant(result.into(), ty)]))
}

fn test_of_boolean(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let outer = Compare::of_integers_at(cx, id)?;
    let inner = Compare::of(cx, outer.a)?;
    outer.require_equality(cx)?;
    let constant = cx.require_constant(outer.b)?;
    require!(cx, constant <= 1, "{} is neither 0 nor 1", cx.name(outer.b));
    require!(
        cx,
        inner.ty == outer.ty,
        "it gives {}, but {} gives {}",
        outer.ty,
        cx.name(outer.a),
        inner.ty
    );
    let (value, reason) = if (constant == 1) == (outer.condition == CondCode::Eq) {
        (outer.a, "This only asks whether the inner compare holds.")
    } else {
        (inner.inverted(cx).make(cx)?, "This asks whether the inner compare fails, so invert that.")
    };
    Ok(Rewrite::new("setcc-of-setcc", reason, &[value]))
}

fn test_of_difference(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let compare = Compare::of_integers_at(cx, id)?;
    compare.require_equality(cx)?;
    require!(cx, cx.dag.as_constant(compare.b) == Some(0), "{} is not 0", cx.name(compare.b));
    let [a, b] = operands_of_either(cx, compare.a, [Op::Sub, Op::Xor])?;
    let direct = Compare { a, b, ..compare }.make(cx)?;
    let reason = "The difference is zero just when its operands are equal.";
    Ok(Rewrite::new("setcc-of-difference", reason, &[direct]))
}

/// The operands of a value that has one of two opcodes, and only one use.
#[track_caller]
fn operands_of_either(cx: &Context<'_>, value: Value, ops: [Op; 2]) -> Folded<[Value; 2]> {
    let Some(operands) = ops.into_iter().find_map(|op| cx.dag.operands_if(value, op)) else {
        refuse!(cx, "{} is neither `{}` nor `{}`", cx.name(value), ops[0].name(), ops[1].name())
    };
    cx.require_one_use(value)?;
    Ok(operands)
}

fn simplify_constant(cx: &mut Context<'_>, id: NodeId) -> Folded {
    use CondCode::*;
    let compare @ Compare { a, b, condition, .. } = Compare::of_integers_at(cx, id)?;
    let constant = cx.require_constant(b)?;
    let moved = "Folds look for strict compares, so move the bound by one.";
    let (a, bits, condition, reason) = match (condition, constant) {
        // The constant is no extreme, or the compare would have been decided.
        (Le | Ule, _) => (a, constant.wrapping_add(1), condition.toggle_equal(), moved),
        (Ge | Uge, _) => (a, constant.wrapping_sub(1), condition.toggle_equal(), moved),
        (Ult, 1) => (a, 0, Eq, "Only zero is below one."),
        (Ugt, 0) => (a, 0, Ne, "Everything but zero is above zero."),
        (Eq | Ne, _) => {
            let [inner, other] = operands_of_either(cx, a, [Op::Add, Op::Xor])?;
            let other = cx.require_constant(other)?;
            let is_xor = cx.dag[a].op == Op::Xor;
            let bits = if is_xor { constant ^ other } else { constant.wrapping_sub(other) };
            let reason = "Undo the operation on the constant instead of doing it on the value.";
            (inner, bits, condition, reason)
        }
        _ => refuse!(cx, "{condition} with {} has no simpler form", cx.name(b)),
    };
    let b = cx.dag.constant(bits, cx.dag.ty(a));
    Ok(Rewrite::new("setcc-constant", reason, &[Compare { a, b, condition, ..compare }.make(cx)?]))
}

fn strip_extensions(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let compare = Compare::of_integers_at(cx, id)?;
    let (op, wide) = (cx.dag[compare.a].op, cx.dag.ty(compare.a));
    let is_extended = matches!(op, Op::ZeroExtend | Op::SignExtend);
    require!(cx, is_extended, "{} is neither `zero_extend` nor `sign_extend`", cx.name(compare.a));
    cx.require_first_combine()?;
    let a = cx.dag[compare.a].operands[0];
    let narrow = cx.dag.ty(a);
    require!(
        cx,
        cx.target.is_legal_type(narrow) || !cx.target.is_legal_type(wide),
        "no register holds an {narrow}, so it would only be extended again"
    );
    let fits = match cx.dag.as_constant(compare.b) {
        Some(bits) if op == Op::ZeroExtend => bits <= narrow.mask(),
        Some(bits) => sign_extend(bits, narrow.bits()) == sign_extend(bits, wide.bits()),
        None => cx.dag.operands_if(compare.b, op).is_some_and(|[b]| cx.dag.ty(b) == narrow),
    };
    require!(cx, fits, "{} is not the {} of an {narrow}", cx.name(compare.b), op.name());
    let b = cx.dag.resize(compare.b, narrow, Extension::Any);
    let condition =
        if op == Op::ZeroExtend { compare.condition.unsigned() } else { compare.condition };
    let reason =
        format!("Both sides fit in an {narrow}, so compare them before they are extended.");
    Ok(Rewrite::new("narrow-setcc", reason, &[Compare { a, b, condition, ..compare }.make(cx)?]))
}

fn predicates_to_xor(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let compare @ Compare { ty, a, b, condition } = Compare::of_integers_at(cx, id)?;
    require!(cx, cx.dag.ty(a) == Vt::I1, "it compares {}, not i1", cx.dag.ty(a));
    require!(cx, ty == Vt::I1, "it gives {ty}, not i1");
    compare.require_equality(cx)?;
    cx.require_emittable(Op::Xor, ty)?;
    let feeds_branch = cx.dag[id].uses().iter().all(|slot| cx.dag[slot.user].op == Op::Brcond);
    let is_identity = cx.dag.as_constant(b) == Some((condition == CondCode::Eq).into());
    require!(
        cx,
        !feeds_branch || cx.boolean_type(ty) != ty || is_identity,
        "only a branch uses it, which would turn the xor back into this compare"
    );
    let differ = make!(cx, (Xor a (Xor b {u32::from(condition == CondCode::Eq)})));
    Ok(Rewrite::new("setcc-to-xor", "Two bits differ just when their xor is set.", &[differ]))
}

fn invert(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let [flag, one] = cx.operands(id);
    let compare = Compare::of(cx, flag)?;
    require!(cx, cx.dag.as_constant(one) == Some(1), "{} is not 1", cx.name(one));
    cx.require_one_use(flag)?;
    let inverted = compare.inverted(cx);
    let value = inverted.make(cx)?;
    let reason = format!("The opposite of {} is {}.", compare.condition, inverted.condition);
    Ok(Rewrite::new("invert-setcc", reason, &[value]))
}

fn drop_branch(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let [chain, flag] = cx.operands(id);
    require!(cx, cx.dag.as_constant(flag) == Some(0), "{} is not 0", cx.name(flag));
    Ok(Rewrite::new("branch-never", "The condition is always false.", &[chain]))
}

fn rebuild(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let [_, flag] = cx.operands(id);
    let [a, b] = cx.require_node(flag, Op::Xor)?;
    cx.require_one_use(flag)?;
    for side in [a, b] {
        require!(cx, cx.dag[side].op != Op::Setcc, "{} is a compare itself", cx.name(side));
    }
    let ty = cx.boolean_type(cx.dag.ty(a));
    let compare = Compare { ty, a, b, condition: CondCode::Ne }.make(cx)?;
    let source = if cx.dag.stage() < DagStage::LegalizeTypes {
        "as all compares are at first"
    } else {
        "the target's result type for compares"
    };
    let reason = format!(
        "A branch on an xor asks whether its operands differ, so rebuild it as a compare of type {ty}, {source}."
    );
    Ok(Rewrite::new("rebuild-setcc", reason, &cx.with_operand(id, 1, compare)))
}

fn fuse_branch(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let [chain, flag, block] = cx.operands(id);
    fuse(cx, Op::BrCc, Vt::Chain, flag, |a, b, condition| [chain, condition, a, b, block])
}

fn fuse_select(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let [flag, yes, no] = cx.operands(id);
    let ty = cx.dag.ty(yes);
    require!(cx, cx.target.is_legal_type(ty), "no register holds its type, {ty}");
    fuse(cx, Op::SelectCc, ty, flag, |a, b, condition| [a, b, yes, no, condition])
}

/// Folds the compare `flag` into its user, on a target that has the two as the node `fused`.
fn fuse(
    cx: &mut Context<'_>,
    fused: Op,
    ty: Vt,
    flag: Value,
    arrange: impl Fn(Value, Value, Value) -> [Value; 5],
) -> Folded {
    let compare @ Compare { a, b, condition, .. } = Compare::of(cx, flag)?;
    let (name, of) = (fused.name(), cx.dag.ty(a));
    let has_it = cx.target.is_legal_or_custom(fused, of);
    require!(cx, has_it, "{name} is neither legal nor custom for {of}");
    cx.require_emittable(fused, of)?;
    compare.require_emittable(cx)?;
    // The folds of compares do not see one that is fused, so they go first.
    if let Some(mut simpler) = FOLDS.iter().find_map(|(.., fold)| fold(cx, flag.node).ok()) {
        let value = simpler.values.remove(0);
        return Ok(simpler.replacing(flag, value));
    }
    let operands = arrange(a, b, cx.dag.condition(condition));
    let reason = format!("The target takes a {name} that does its own compare.");
    Ok(Rewrite::new(&format!("form-{name}"), reason, &[cx.dag.get(fused, ty, &operands)]))
}
