//! Division by a constant as a multiplication by its reciprocal, after Granlund and Montgomery,
//! "Division by Invariant Integers using Multiplication" (1994).

use dagscope_trace::isd::{Op, Vt, sign_extend};
use dagscope_trace::{DagStage, NodeId, Value};

use super::Fold;
use super::miss::{Folded, refuse, require};
use crate::context::{Context, Rewrite, make};
use crate::legalize::multiply_high;

pub(super) const FOLDS: &[Fold] =
    &[("*-by-constant", &[Op::Sdiv, Op::Udiv, Op::Srem, Op::Urem], by_constant)];

fn by_constant(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let node = &cx.dag[id];
    let (op, ty) = (node.op, node.types[0]);
    let (x, by) = (node.operands[0], node.operands[1]);
    let bits = cx.require_constant(by)?;
    require!(cx, cx.dag.stage() <= DagStage::LegalizeOps, "only before operations are legalized");
    let signed = matches!(op, Op::Sdiv | Op::Srem);
    let divisor = sign_extend(bits, ty.bits());
    let size = if signed { divisor.unsigned_abs() } else { bits };
    let (mut quotient, how) = match size {
        0 | 1 => refuse!(cx, "dividing by {divisor} needs no reciprocal"),
        _ if signed && size.is_power_of_two() => (
            by_power_of_two(cx, x, size.ilog2()),
            "a shift, once a negative value is raised so that it rounds towards zero",
        ),
        _ if size.is_power_of_two() => {
            refuse!(cx, "{size} is a power of two, which is left to the rules")
        }
        // No register has over 64 bits, so the reciprocal can be worked out in 128.
        _ if !cx.target.is_legal_type(ty) => refuse!(cx, "no register holds an {ty}"),
        _ if signed => (
            signed_quotient(cx, x, size)?,
            "a multiplication by its scaled reciprocal, corrected for the sign",
        ),
        _ => (unsigned_quotient(cx, x, size)?, "a multiplication by its scaled reciprocal"),
    };
    if signed && divisor < 0 {
        quotient = cx.dag.negate(quotient);
    }
    let shown = if signed { divisor.to_string() } else { bits.to_string() };
    let (value, rest) = match op {
        Op::Sdiv | Op::Udiv => (quotient, ""),
        _ => (
            make!(cx, (Sub x (Mul quotient by))),
            " Multiplying back and subtracting leaves the remainder.",
        ),
    };
    Ok(Rewrite::new(
        &format!("{}-by-constant", op.name()),
        format!("Dividing by {shown} is {how}.{rest}"),
        &[value],
    ))
}

fn by_power_of_two(cx: &mut Context<'_>, x: Value, power: u32) -> Value {
    let width = cx.dag.ty(x).bits();
    make!(cx, (Sra (Add x (Srl (Sra x {width - 1}) {width - power})) power))
}

/// 2^(width + shift) / divisor rounded up, and by how much its product with the divisor overshoots.
fn reciprocal(ty: Vt, shift: u32, divisor: u128) -> (u128, u128) {
    let scale = 1u128 << (ty.bits() + shift);
    (scale.div_ceil(divisor), divisor - scale % divisor)
}

#[track_caller]
fn high_product(cx: &mut Context<'_>, signed: bool, x: Value, factor: Value) -> Folded<Value> {
    let Some(high) = multiply_high(cx, signed, x, factor) else {
        refuse!(cx, "no multiply of the target gives the upper half of an {} product", cx.dag.ty(x))
    };
    Ok(high)
}

fn unsigned_quotient(cx: &mut Context<'_>, x: Value, divisor: u128) -> Folded<Value> {
    let ty = cx.dag.ty(x);
    let (largest, last) = (cx.dag.known_bits(x).largest(ty), divisor.ilog2());
    let is_exact =
        |shift: &u32| reciprocal(ty, *shift, divisor).1 * largest < 1 << (ty.bits() + shift);
    if let Some(shift) = (0..=last).find(is_exact) {
        let factor = cx.dag.constant(reciprocal(ty, shift, divisor).0, ty);
        return Ok(make!(cx, (Srl {high_product(cx, false, x, factor)?} shift)));
    }
    // The factor needs one bit more than the type has. That bit stands for adding x, done by halves.
    let factor = cx.dag.constant((((2 << last) - divisor) << ty.bits()) / divisor + 1, ty);
    let high = high_product(cx, false, x, factor)?;
    Ok(make!(cx, (Srl (Add (Srl (Sub x high) 1) high) last)))
}

fn signed_quotient(cx: &mut Context<'_>, x: Value, divisor: u128) -> Folded<Value> {
    let ty = cx.dag.ty(x);
    // The last shift is always exact enough, as the overshoot is below the divisor.
    let is_exact = |shift: &u32| reciprocal(ty, *shift, divisor).1 <= 2 << shift;
    let shift = (0..divisor.ilog2()).find(is_exact).unwrap_or(divisor.ilog2());
    let bits = reciprocal(ty, shift, divisor).0;
    let factor = cx.dag.constant(bits, ty);
    let mut high = high_product(cx, true, x, factor)?;
    if bits >= ty.sign_bit() {
        // The multiply read the factor as negative.
        high = make!(cx, (Add high x));
    }
    Ok(make!(cx, (Add (Sra high shift) (Srl x {ty.bits() - 1}))))
}
