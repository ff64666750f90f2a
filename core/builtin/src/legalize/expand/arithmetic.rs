//! Expansions of integer arithmetic: overflow, saturation, extremes, wide products, remainders.

use dagscope_trace::Value;
use dagscope_trace::isd::CondCode::{Gt, Lt, Ne, Ugt, Ult};
use dagscope_trace::isd::{Op, Vt};

use super::{Expansion, expansion};
use crate::context::{Context, make};
use crate::dag::{Extension, Node};

pub(super) fn expand(cx: &mut Context<'_>, node: &Node) -> Option<Expansion> {
    use Op::*;
    let (op, ty) = (node.op, node.types[0]);
    let (a, b) = (*node.operands.first()?, *node.operands.last()?);
    match op {
        Abs => {
            let sign = make!(cx, (Sra a {ty.bits() - 1}));
            expansion(
                &[make!(cx, (Sub (Xor a sign) sign))],
                "Flip the bits and add one if the sign is set.",
            )
        }
        Smin | Smax | Umin | Umax => {
            let condition = match op {
                Smin => Lt,
                Smax => Gt,
                Umin => Ult,
                _ => Ugt,
            };
            expansion(
                &[make!(cx, (Select (Compare [condition] a b) a b))],
                "Compare, and select one operand.",
            )
        }
        Scmp | Ucmp => {
            let [above, below] = if op == Scmp { [Gt, Lt] } else { [Ugt, Ult] }.map(|condition| {
                let flag = cx.compare(condition, a, b);
                cx.dag.resize(flag, ty, Extension::Zero)
            });
            expansion(&[make!(cx, (Sub above below))], "Subtract \"is less\" from \"is greater\".")
        }
        Uaddo | Usubo | Saddo | Ssubo | Umulo | Smulo => {
            let (value, flag, how) = with_overflow(cx, op, a, b);
            expansion(&[value, cx.dag.resize(flag, node.types[1], Extension::Zero)], how)
        }
        Uaddsat | Usubsat | Saddsat | Ssubsat => {
            let (checked, limit) = match op {
                Uaddsat => (Uaddo, cx.dag.constant(ty.mask(), ty)),
                Usubsat => (Usubo, cx.dag.constant(0, ty)),
                _ => (
                    if op == Saddsat { Saddo } else { Ssubo },
                    make!(cx, (Xor (Sra a {ty.bits() - 1}) {ty.mask() >> 1})),
                ),
            };
            let (value, overflows, _) = with_overflow(cx, checked, a, b);
            expansion(
                &[make!(cx, (Select overflows limit value))],
                "Select the limit if the plain result overflows.",
            )
        }
        Mulhu | Mulhs => {
            let signed = op == Mulhs;
            match by_wider_product(cx, signed, a, b) {
                Some(high) => {
                    expansion(&[high], "Multiply in a type twice as wide, and take the upper half.")
                }
                None => expansion(
                    &[by_long_multiplication(cx, signed, a, b)],
                    "Build the upper half from products of smaller pieces.",
                ),
            }
        }
        UmulLohi | SmulLohi => {
            let high = if op == SmulLohi { Mulhs } else { Mulhu };
            expansion(
                &[make!(cx, (Mul a b)), make!(cx, ([high] a b))],
                "Compute each half on its own.",
            )
        }
        Srem | Urem => {
            let divide = Some(if op == Srem { Sdiv } else { Udiv })
                .filter(|op| cx.target.is_legal_or_custom(*op, ty))?;
            expansion(
                &[make!(cx, (Sub a (Mul ([divide] a b) b)))],
                "Divide, multiply back and subtract.",
            )
        }
        _ => None,
    }
}

/// The wrapped result, whether it overflowed, and how that is told.
fn with_overflow(cx: &mut Context<'_>, op: Op, a: Value, b: Value) -> (Value, Value, &'static str) {
    let plain = match op {
        Op::Uaddo | Op::Saddo => Op::Add,
        Op::Usubo | Op::Ssubo => Op::Sub,
        _ => Op::Mul,
    };
    let value = make!(cx, ([plain] a b));
    let (flag, how) = match op {
        Op::Uaddo => {
            (make!(cx, (Compare [Ult] value a)), "The sum wrapped if it is below an operand.")
        }
        Op::Usubo => (
            make!(cx, (Compare [Ult] a b)),
            "The difference wraps if the first operand is the smaller.",
        ),
        Op::Saddo => (
            make!(cx, (Compare [Lt] (And (Xor value a) (Xor value b)) 0)),
            "The sum overflowed if its sign differs from that of both operands.",
        ),
        Op::Ssubo => (
            make!(cx, (Compare [Lt] (And (Xor a b) (Xor value a)) 0)),
            "The difference overflowed if the first operand differs in sign from it and from the second.",
        ),
        Op::Umulo => (
            make!(cx, (Compare [Ne] (Mulhu a b) 0)),
            "The product overflowed if its upper half is not zero.",
        ),
        _ => {
            let top = cx.dag.ty(a).bits() - 1;
            (
                make!(cx, (Compare [Ne] (Mulhs a b) (Sra value top))),
                "The product overflowed if its upper half is more than a copy of the sign.",
            )
        }
    };
    (value, flag, how)
}

/// The upper half of a product, if the target can compute it with one multiply.
pub(crate) fn multiply_high(
    cx: &mut Context<'_>,
    signed: bool,
    a: Value,
    b: Value,
) -> Option<Value> {
    let op = if signed { Op::Mulhs } else { Op::Mulhu };
    if cx.target.is_legal_or_custom(op, cx.dag.ty(a)) {
        return Some(cx.dag.binary(op, a, b));
    }
    by_wider_product(cx, signed, a, b)
}

fn by_wider_product(cx: &mut Context<'_>, signed: bool, a: Value, b: Value) -> Option<Value> {
    let ty = cx.dag.ty(a);
    let wide = Some(Vt::Int(2 * ty.bits())).filter(|wide| cx.target.is_legal(Op::Mul, *wide))?;
    let extension = if signed { Extension::Sign } else { Extension::Zero };
    let [a, b] = [a, b].map(|value| cx.dag.resize(value, wide, extension));
    let high = make!(cx, (Srl (Mul a b) {ty.bits()}));
    Some(cx.dag.resize(high, ty, extension))
}

fn by_long_multiplication(cx: &mut Context<'_>, signed: bool, a: Value, b: Value) -> Value {
    let ty = cx.dag.ty(a);
    let top = ty.bits() - 1;
    if top == 0 {
        return cx.dag.constant(0, ty);
    }
    if signed {
        // Read as unsigned, a negative factor is too large by 2^width, which adds the other one.
        return make!(cx, (Sub (Sub (Mulhu a b) (And (Sra a top) b)) (And (Sra b top) a)));
    }
    if !ty.bits().is_multiple_of(2) {
        let even = Vt::Int(ty.bits() + 1);
        let [a, b] = [a, b].map(|value| cx.dag.resize(value, even, Extension::Zero));
        let high = make!(cx, (Mulhu (Shl a 1) b));
        return cx.dag.resize(high, ty, Extension::Any);
    }
    let half = ty.bits() / 2;
    let low_bits = ty.mask() >> half;
    let [(a_low, a_high), (b_low, b_high)] =
        [a, b].map(|x| (make!(cx, (And x low_bits)), make!(cx, (Srl x half))));
    let first = make!(cx, (Add (Mul a_high b_low) (Srl (Mul a_low b_low) half)));
    let second = make!(cx, (Add (Mul a_low b_high) (And first low_bits)));
    make!(cx, (Add (Add (Mul a_high b_high) (Srl first half)) (Srl second half)))
}
