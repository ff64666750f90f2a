//! Folds that follow from which bits are known and which are used, as in LLVM's
//! `SimplifyDemandedBits`.

use crate::isd::{Op, Vt, mask};
use crate::lower::context::{Context, Rewrite};
use crate::lower::dag::{Extension, MAX_DEPTH};
use crate::lower::target::Action;
use crate::trace::{NodeId, Value};

pub(super) fn simplify(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let node = &cx.dag[id];
    if let (Op::Store, Some(access)) = (node.op, node.memory()) {
        let (value, demanded) = (node.operands[1], access.ty.mask());
        if !access.ty.is_int() || cx.dag.ty(value) == access.ty {
            return None;
        }
        let mut rewrite = demand(cx, value, demanded, 1)?;
        rewrite.values = cx.with_operand(id, 1, rewrite.values[0]);
        return Some(rewrite);
    }
    let &[ty] = &node.types[..] else { return None };
    demand(cx, Value::new(id, 0), ty.mask(), 0)
}

/// A rewrite whose one value is simpler than `value` and agrees with it in the `demanded` bits.
fn demand(cx: &mut Context<'_>, value: Value, demanded: u128, depth: u32) -> Option<Rewrite> {
    let (node, ty) = (&cx.dag[value], cx.dag.ty(value));
    if !ty.is_int() || node.is_leaf() || depth >= MAX_DEPTH {
        return None;
    }
    let demanded = demanded & ty.mask();
    let bits = || if demanded == ty.mask() { "bit" } else { "bit that is used" };
    let known = cx.dag.known_bits_at(value, depth);
    if demanded & !(known.zero | known.one) == 0 {
        let reason = format!("Every {} of the {} is known.", bits(), cx.dag.op_name(node.op));
        return Some(Rewrite::new("known-bits", reason, &[cx.dag.constant(known.one, ty)]));
    }
    if node.types.len() > 1 {
        return None;
    }
    if let Some(operand) = bypass(cx, value, demanded, depth) {
        let name = node.op.name();
        return Some(Rewrite::new(
            &format!("redundant-{name}"),
            format!("The {name} changes no {}.", bits()),
            &[operand],
        ));
    }
    // Its other users may need the other bits, and a second copy would be no gain.
    if depth > 0 && !cx.dag.has_one_use(value) {
        return None;
    }
    weaken(cx, value, demanded).or_else(|| {
        (0..cx.dag[value].operands.len().min(3)).find_map(|index| {
            let of_operand = demanded_of_operand(cx, value, index, demanded, depth)?;
            let mut rewrite = demand(cx, cx.dag[value].operands[index], of_operand, depth + 1)?;
            // The node's flags spoke of bits that may now differ, so they are not kept.
            let mut operands = cx.dag[value].operands.clone();
            operands[index] = rewrite.values[0];
            rewrite.values[0] = cx.dag.get(cx.dag[value].op, ty, &operands);
            Some(rewrite)
        })
    })
}

/// All bits up to the highest demanded one, as a carry only moves up.
fn up_to_highest(demanded: u128) -> u128 {
    mask(128 - demanded.leading_zeros())
}

/// An operand that already has the demanded bits of the result.
fn bypass(cx: &Context<'_>, value: Value, demanded: u128, depth: u32) -> Option<Value> {
    let node = &cx.dag[value];
    let &[a, b] = &node.operands[..] else { return None };
    if node.op == Op::SignExtendInreg {
        let from = cx.dag.as_type(b)?;
        let is_extended = || cx.dag.sign_bits(a) > cx.dag.ty(a).bits() - from.bits();
        return (demanded <= from.mask() || is_extended()).then_some(a);
    }
    if !matches!(node.op, Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub) {
        return None;
    }
    let [known_a, known_b] = [a, b].map(|operand| cx.dag.known_bits_at(operand, depth + 1));
    let sides = [(a, known_a, known_b), (b, known_b, known_a)];
    let kept =
        sides.into_iter().take(if node.op == Op::Sub { 1 } else { 2 }).find(|(_, own, other)| {
            match node.op {
                Op::And => demanded & !(own.zero | other.one) == 0,
                Op::Or => demanded & !(own.one | other.zero) == 0,
                Op::Xor => demanded & !other.zero == 0,
                _ => up_to_highest(demanded) & !other.zero == 0,
            }
        });
    kept.map(|side| side.0)
}

/// A cheaper operation that differs only in bits that nothing uses.
fn weaken(cx: &mut Context<'_>, value: Value, demanded: u128) -> Option<Rewrite> {
    let (node, ty) = (&cx.dag[value], cx.dag.ty(value));
    let (cheaper, kept) = match node.op {
        Op::ZeroExtend | Op::SignExtend => (Op::AnyExtend, cx.dag.ty(node.operands[0]).mask()),
        Op::Sra => (Op::Srl, ty.mask() >> cx.dag.constant_shift(value)?),
        _ => return None,
    };
    if demanded > kept || !cx.may_emit(cheaper, ty) {
        return None;
    }
    let (name, operands) = (node.op.name(), node.operands.clone());
    let reason = format!(
        "Nothing uses the upper bits that the {name} fills in, so {} will do.",
        cheaper.name()
    );
    Some(Rewrite::new(&format!("weaken-{name}"), reason, &[cx.dag.get(cheaper, ty, &operands)]))
}

/// The bits of one operand on which the demanded bits of the result depend.
fn demanded_of_operand(
    cx: &Context<'_>,
    value: Value,
    index: usize,
    demanded: u128,
    depth: u32,
) -> Option<u128> {
    use Op::*;
    let (node, ty) = (&cx.dag[value], cx.dag.ty(value));
    let other = || cx.dag.known_bits_at(node.operands[1 - index], depth + 1);
    let with_sign = |from: Vt| {
        demanded & from.mask() | if demanded > from.mask() { from.sign_bit() } else { 0 }
    };
    let of_operand = match (node.op, index) {
        (And, _) => demanded & !other().zero,
        (Or, _) => demanded & !other().one,
        (Xor | Truncate | AnyExtend | ZeroExtend, _) | (Select, 1 | 2) => demanded,
        (Add | Sub | Mul, _) => up_to_highest(demanded),
        (Shl, 0) => {
            cx.dag.constant_shift(value).map_or(up_to_highest(demanded), |by| demanded >> by)
        }
        (Srl, 0) => demanded << cx.dag.constant_shift(value)?,
        (Sra, 0) => demanded << cx.dag.constant_shift(value)? | ty.sign_bit(),
        (SignExtend, _) => with_sign(cx.dag.ty(node.operands[0])),
        (SignExtendInreg, 0) => with_sign(cx.dag.as_type(node.operands[1])?),
        _ => return None,
    };
    // With every bit demanded there is nothing to learn that the operand's own visit does not.
    let all = cx.dag.ty(node.operands[index]).mask();
    (of_operand & all != all).then_some(of_operand)
}

pub(super) fn shifts_to_extension(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let value = Value::new(id, 0);
    let [raised] = cx.dag.operands_if(value, Op::Sra)?;
    let [x] = cx.dag.operands_if(raised, Op::Shl)?;
    let by =
        cx.dag.constant_shift(value).filter(|by| cx.dag.constant_shift(raised) == Some(*by))?;
    if cx.dag.sign_bits(x) > by {
        return Some(Rewrite::new(
            "redundant-shifts",
            "The bits shifted out were all copies of the sign.",
            &[x],
        ));
    }
    let from = Vt::Int(cx.dag.ty(value).bits() - by);
    let is_legal = cx.target.action(Op::SignExtendInreg, from).action == Action::Legal;
    let reason = format!("Shifting up and back by {by} extends the sign of an {from}.");
    is_legal.then(|| {
        Rewrite::new(
            "shifts-to-sign_extend_inreg",
            reason,
            &[cx.dag.extend_in_register(x, from, Extension::Sign)],
        )
    })
}
