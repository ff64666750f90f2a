//! Expansions of the float operations that need no library.

use dagscope_semantics::eval::{from_f64, to_f64};
use dagscope_trace::Value;
use dagscope_trace::isd::{CondCode, Op, Vt};

use super::{Expansion, expansion};
use crate::context::{Context, make};
use crate::dag::{Dag, Extension, Memory, Node, Payload};
use crate::legalize::memory;

pub(super) fn expand(cx: &mut Context<'_>, node: &Node) -> Option<Expansion> {
    use Op::*;
    let (op, ty) = (node.op, node.types[0]);
    match (op, &node.payload) {
        (ConstantFp | Constant, Payload::Bits(bits)) => from_pool(cx, ty, *bits),
        (Fneg | Fabs | Fcopysign, _) if cx.may_use(ty.as_integer()) => {
            let bits: Vec<Value> =
                node.operands.iter().map(|x| cx.dag.get(Bitcast, ty.as_integer(), &[*x])).collect();
            let (value, how) = on_sign_bit(cx, op, &bits);
            expansion(&[cx.dag.get(Bitcast, ty, &[value])], &format!("{how}."))
        }
        (Fneg, _) => {
            let negative_zero = cx.dag.constant(ty.sign_bit(), ty);
            expansion(
                &[make!(cx, (Fsub negative_zero {node.operands[0]}))],
                "Subtract from negative zero.",
            )
        }
        (Fabs | Fcopysign, _) => {
            let (x, sign) = (node.operands[0], *node.operands.last()?);
            let size = if op == Fabs { x } else { make!(cx, (Fabs x)) };
            let word = cx.target.pointer;
            let offset = if cx.target.layout.big_endian { 0 } else { ty.bytes() - word.bytes() };
            let top = memory::reload(cx, sign, word, offset);
            let value = make!(cx, (Select (Compare [CondCode::Lt] top 0) (Fneg size) size));
            expansion(&[value], "Read the sign bit through the stack, and negate if it is set.")
        }
        (FpToSintSat | FpToUintSat, _) => saturate(cx, node),
        _ => None,
    }
}

/// `fneg`, `fabs` or `fcopysign` on floats that are held in integers, and how it is done.
pub(in crate::legalize) fn on_sign_bit(
    cx: &mut Context<'_>,
    op: Op,
    bits: &[Value],
) -> (Value, &'static str) {
    let (x, sign) = (bits[0], cx.dag.ty(bits[0]).sign_bit());
    match op {
        Op::Fneg => (make!(cx, (Xor x sign)), "Flip the sign bit as an integer"),
        Op::Fabs => (make!(cx, (And x {!sign})), "Clear the sign bit as an integer"),
        _ => (
            make!(cx, (Or (And x {!sign}) (And {bits[1]} sign))),
            "Copy the sign bit as an integer",
        ),
    }
}

fn from_pool(cx: &mut Context<'_>, ty: Vt, bits: u128) -> Option<Expansion> {
    let single = from_f64(to_f64(bits, ty), Vt::F32);
    let shrinks = ty == Vt::F64
        && !to_f64(bits, ty).is_nan()
        && from_f64(to_f64(single, Vt::F32), ty) == bits
        && cx.has_load(Extension::Any, ty, Vt::F32);
    let (kept, bits) = if shrinks { (Vt::F32, single) } else { (ty, bits) };
    let entry = cx.dag.leaf(Op::ConstantPool, cx.target.pointer, Payload::Pool { ty: kept, bits });
    let (value, _) =
        cx.dag.load(ty, Dag::ENTRY, entry, Memory::new(kept, kept.bytes(), "constant-pool"));
    let how = if shrinks {
        "Keep it in the constant pool as an f32, which holds it exactly, and extend it as it is loaded."
    } else {
        "Load it from the constant pool."
    };
    expansion(&[value], how)
}

fn saturate(cx: &mut Context<'_>, node: &Node) -> Option<Expansion> {
    let (ty, x) = (node.types[0], node.operands[0]);
    let (range, float) = (cx.dag.as_type(node.operands[1])?, cx.dag.ty(x));
    let signed = node.op == Op::FpToSintSat;
    let largest = range.mask() >> u32::from(signed);
    let end = 2f64.powi(range.bits() as i32 - i32::from(signed));
    let (start, smallest) = if signed { (-end, !largest) } else { (0.0, 0) };
    let [start, end] = [start, end].map(|bound| cx.dag.constant(from_f64(bound, float), float));
    let [smallest, largest, zero] = [smallest, largest, 0].map(|bits| cx.dag.constant(bits, ty));
    let plain = cx.dag.get(if signed { Op::FpToSint } else { Op::FpToUint }, ty, &[x]);
    let raised = make!(cx, (Select (Compare [CondCode::Oge] x start) plain smallest));
    let clamped = make!(cx, (Select (Compare [CondCode::Oge] x end) largest raised));
    let value = if signed {
        make!(cx, (Select (Compare [CondCode::Uo] x x) zero clamped))
    } else {
        clamped
    };
    expansion(
        &[value],
        "Convert, then select a limit if the float is out of range and 0 if it is a NaN.",
    )
}
