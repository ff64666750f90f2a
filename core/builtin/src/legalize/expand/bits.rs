//! Expansions of operations that move or count bits.

use dagscope_trace::Value;
use dagscope_trace::isd::{CondCode, Op, Vt, mask};

use super::{Expansion, expansion};
use crate::context::{Context, make};
use crate::dag::{Extension, Node};
use crate::legalize::memory;

pub(super) fn expand(cx: &mut Context<'_>, node: &Node) -> Option<Expansion> {
    use Op::*;
    let (op, ty, a) = (node.op, node.types[0], *node.operands.first()?);
    let width = ty.bits();
    let has = |op: Op| cx.target.is_legal_or_custom(op, ty);
    match op {
        Freeze | AssertSext | AssertZext => expansion(&[a], "Use the operand as it is."),
        Bitcast => expansion(
            &[memory::reload(cx, a, ty, 0)],
            "Store the bits on the stack, and load them as the other type.",
        ),
        BuildPair => {
            let (low, high) = (
                cx.dag.resize(a, ty, Extension::Zero),
                cx.dag.resize(node.operands[1], ty, Extension::Any),
            );
            expansion(
                &[make!(cx, (Or low (Shl high {width / 2})))],
                "Shift the high half above the low one.",
            )
        }
        ExtractElement => {
            let part =
                make!(cx, (Srl a {cx.dag.as_constant(node.operands[1])? * u128::from(width)}));
            expansion(
                &[cx.dag.resize(part, ty, Extension::Any)],
                "Shift the part down and truncate.",
            )
        }
        SignExtendInreg => {
            let spare = width - cx.dag.as_type(node.operands[1])?.bits();
            expansion(
                &[make!(cx, (Sra (Shl a spare) spare))],
                "Shift the sign bit to the top and back.",
            )
        }
        Rotl | Rotr if has(if op == Rotl { Rotr } else { Rotl }) && width.is_power_of_two() => {
            let other = if op == Rotl { Rotr } else { Rotl };
            expansion(
                &[make!(cx, ([other] a (And (Negate {node.operands[1]}) {width - 1})))],
                "Rotate the other way by the rest of the width.",
            )
        }
        Rotl | Rotr => funnel_shift(cx, op == Rotl, a, a, node.operands[1]),
        Fshl | Fshr => funnel_shift(cx, op == Fshl, a, node.operands[1], node.operands[2]),
        Bswap => expansion(&[reverse_units(cx, a, 8)], "Shift each byte to its mirrored place."),
        Bitreverse if width.is_power_of_two() && width >= 8 => {
            let bytes = if width > 8 { make!(cx, (Bswap a)) } else { a };
            let reversed = [(4, 0x0f), (2, 0x33), (1, 0x55)].into_iter().fold(bytes, |x, (by, byte)| {
                make!(cx, (Or (And (Srl x by) {in_each_byte(byte)}) (Shl (And x {in_each_byte(byte)}) by)))
            });
            expansion(
                &[reversed],
                "Reverse the bytes, then swap the nibbles, pairs and bits in each.",
            )
        }
        Bitreverse => {
            expansion(&[reverse_units(cx, a, 1)], "Shift each bit to its mirrored place.")
        }
        Ctpop => {
            expansion(&[count_ones(cx, a)], "Add neighbouring bits, then pairs, nibbles and bytes.")
        }
        CtlzZeroUndef | CttzZeroUndef => {
            let defined = if op == CtlzZeroUndef { Ctlz } else { Cttz };
            expansion(
                &[if has(defined) {
                    make!(cx, ([defined] a))
                } else {
                    count_zeros(cx, defined, a)
                }],
                "Count in the way that is defined for zero too.",
            )
        }
        Ctlz | Cttz => {
            let partial = if op == Ctlz { CtlzZeroUndef } else { CttzZeroUndef };
            if has(partial) {
                let all = cx.dag.constant(width.into(), ty);
                return expansion(
                    &[make!(cx, (Select (Compare [CondCode::Eq] a 0) all ([partial] a)))],
                    "Treat zero apart.",
                );
            }
            expansion(
                &[count_zeros(cx, op, a)],
                "Turn the run of zeros into a mask, and count its bits.",
            )
        }
        _ => None,
    }
}

fn in_each_byte(byte: u128) -> u128 {
    u128::MAX / 0xff * byte
}

fn funnel_shift(
    cx: &mut Context<'_>,
    left: bool,
    high: Value,
    low: Value,
    amount: Value,
) -> Option<Expansion> {
    let width = cx.dag.ty(high).bits();
    let how = "Shift the two words opposite ways and join them.";
    let constant = cx.dag.as_constant(amount).or((width == 1).then_some(0));
    match constant.map(|amount| (amount % u128::from(width)) as u32) {
        Some(0) => return expansion(&[if left { high } else { low }], "Nothing moves."),
        Some(by) => {
            let up = if left { by } else { width - by };
            return expansion(&[make!(cx, (Or (Shl high up) (Srl low {width - up})))], how);
        }
        None => {}
    }
    let amount_type = cx.dag.vocabulary().shift_amount;
    let (by, rest) = if width.is_power_of_two() {
        let amount = cx.dag.resize(amount, amount_type, Extension::Zero);
        let by = make!(cx, (And amount {width - 1}));
        (by, make!(cx, (Xor by {width - 1})))
    } else {
        let by = make!(cx, (Urem amount width));
        let by = cx.dag.resize(by, amount_type, Extension::Zero);
        (by, make!(cx, (Sub {cx.dag.constant((width - 1).into(), amount_type)} by)))
    };
    // The extra shift by one keeps each amount below the width, even when `by` is 0.
    let joined = if left {
        make!(cx, (Or (Shl high by) (Srl (Srl low 1) rest)))
    } else {
        make!(cx, (Or (Shl (Shl high 1) rest) (Srl low by)))
    };
    expansion(&[joined], how)
}

fn reverse_units(cx: &mut Context<'_>, value: Value, unit: u32) -> Value {
    let ty = cx.dag.ty(value);
    let last = ty.bits() - unit;
    let zero = cx.dag.constant(0, ty);
    (0..=last).step_by(unit as usize).fold(zero, |joined, from| {
        let to = last - from;
        let moved = if to > from {
            make!(cx, (Shl value {to - from}))
        } else {
            make!(cx, (Srl value {from - to}))
        };
        let alone =
            if from == 0 || to == 0 { moved } else { make!(cx, (And moved {mask(unit) << to})) };
        make!(cx, (Or joined alone))
    })
}

fn count_ones(cx: &mut Context<'_>, x: Value) -> Value {
    let ty = cx.dag.ty(x);
    if ty == Vt::I1 {
        return x;
    }
    let pairs = make!(cx, (Sub x (And (Srl x 1) {in_each_byte(0x55)})));
    let nibbles =
        make!(cx, (Add (And pairs {in_each_byte(0x33)}) (And (Srl pairs 2) {in_each_byte(0x33)})));
    let bytes = make!(cx, (And (Add nibbles (Srl nibbles 4)) {in_each_byte(0x0f)}));
    if ty.bits() > 8 && cx.target.is_legal(Op::Mul, ty) {
        return make!(cx, (Srl (Mul bytes {in_each_byte(1)}) {ty.bits() - 8}));
    }
    let total = doublings(8, ty).fold(bytes, |sum, by| make!(cx, (Add sum (Srl sum by))));
    make!(cx, (And total 0xff))
}

fn count_zeros(cx: &mut Context<'_>, op: Op, x: Value) -> Value {
    let ty = cx.dag.ty(x);
    if op == Op::Ctlz {
        let smeared = doublings(1, ty).fold(x, |x, by| make!(cx, (Or x (Srl x by))));
        return make!(cx, (Ctpop (Xor smeared {ty.mask()})));
    }
    let below = make!(cx, (And (Xor x {ty.mask()}) (Sub x 1)));
    if cx.target.is_legal(Op::Ctlz, ty) && !cx.target.is_legal(Op::Ctpop, ty) {
        return make!(cx, (Sub {cx.dag.constant(ty.bits().into(), ty)} (Ctlz below)));
    }
    make!(cx, (Ctpop below))
}

/// `first`, twice that, and so on below the width of `ty`.
fn doublings(first: u32, ty: Vt) -> impl Iterator<Item = u32> {
    std::iter::successors(Some(first), |by| Some(2 * by)).take_while(move |by| *by < ty.bits())
}
