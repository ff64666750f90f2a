//! Does an integer operation in a wider type, for want of a register or of an instruction.

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{NodeId, Value};

use crate::context::{Context, Rewrite, make};
use crate::dag::{Extension, Operands};

/// `value` in the wider type `wide`. A value that was just truncated from there is not extended
/// again, but has its upper bits set in place.
pub(super) fn widen(cx: &mut Context<'_>, value: Value, wide: Vt, extension: Extension) -> Value {
    let narrow = cx.dag.ty(value);
    match cx.dag.operands_if(value, Op::Truncate) {
        Some([source]) if cx.dag.ty(source) == wide => {
            let spare = wide.bits() - narrow.bits();
            let is_extended = extension == Extension::Sign && cx.dag.sign_bits(source) > spare;
            if is_extended { source } else { cx.dag.extend_in_register(source, narrow, extension) }
        }
        // Small negative numbers fit more immediate fields than their unsigned readings do.
        _ if extension == Extension::Any
            && narrow != Vt::I1
            && cx.dag.as_constant(value).is_some() =>
        {
            cx.dag.resize(value, wide, Extension::Sign)
        }
        _ => cx.dag.resize(value, wide, extension),
    }
}

/// The rewrite's first value has type `wide`, and the node's result in its low bits.
pub(super) fn promote(cx: &mut Context<'_>, id: NodeId, wide: Vt, why: &str) -> Option<Rewrite> {
    use Op::*;
    let node = cx.dag[id].clone();
    let (op, narrow) = (node.op, node.types[0]);
    if !narrow.is_int() || !wide.is_int() || wide <= narrow {
        return None;
    }
    let spare = wide.bits() - narrow.bits();
    let first = *node.operands.first()?;
    let (extension, widened) = match op {
        Add | Sub | Mul | And | Or | Xor => (Extension::Any, 0..2),
        Sdiv | Srem | Smin | Smax => (Extension::Sign, 0..2),
        Udiv | Urem | Umin | Umax | Usubsat => (Extension::Zero, 0..2),
        Mulhs if spare >= narrow.bits() => (Extension::Sign, 0..2),
        Mulhu if spare >= narrow.bits() => (Extension::Zero, 0..2),
        Shl | Freeze | SignExtendInreg | Bswap | Bitreverse | Cttz | CttzZeroUndef => {
            (Extension::Any, 0..1)
        }
        Sra | Abs | AssertSext => (Extension::Sign, 0..1),
        Srl | Ctpop | Ctlz | CtlzZeroUndef | AssertZext => (Extension::Zero, 0..1),
        Select => (Extension::Any, 1..3),
        SelectCc => (Extension::Any, 2..4),
        Load | Setcc | Truncate | AnyExtend | SignExtend | ZeroExtend | FpToSint | FpToUint
        | FpToSintSat | FpToUintSat | Scmp | Ucmp => (Extension::Any, 0..0),
        _ => return None,
    };
    let mut operands = node.operands.clone();
    for operand in &mut operands[widened] {
        *operand = widen(cx, *operand, wide, extension);
    }
    let a = operands[0];
    let mut how = match extension {
        Extension::Any => "the extra bits do not matter",
        Extension::Sign => "the extra bits matter, and must copy the sign",
        Extension::Zero => "the extra bits matter, and must be zero",
    };
    let mut values = Operands::new();
    let value = match op {
        Load => {
            let (value, chain) = cx.dag.load(wide, first, operands[1], node.memory()?.clone());
            values.push(chain);
            how = "the load reads the same bytes and extends them";
            value
        }
        Setcc => {
            let flag = cx.compare(cx.dag.as_condition(operands[2])?, a, operands[1]);
            how = "the result is 0 or 1, in the target's type for compares";
            cx.dag.resize(flag, wide, Extension::Zero)
        }
        Truncate | AnyExtend | SignExtend | ZeroExtend => {
            cx.dag.resize(a, wide, Extension::of(op).unwrap_or_default())
        }
        Mulhs | Mulhu => make!(cx, (Srl (Mul a {operands[1]}) {narrow.bits()})),
        Bswap | Bitreverse => {
            how = "the result lands in the top bits, and is shifted down";
            make!(cx, (Srl ([op] a) spare))
        }
        Ctlz | CtlzZeroUndef => {
            how = "the extra zeros are counted too, and then subtracted";
            make!(cx, (Sub ([op] a) spare))
        }
        Cttz => {
            how = "a bit set just above the value ends the count there";
            make!(cx, (CttzZeroUndef (Or a {narrow.mask() + 1})))
        }
        // Every value of the narrow unsigned type is a positive one of the wide type.
        FpToUint => cx.dag.get(FpToSint, wide, &operands),
        _ => cx.dag.get(op, wide, &operands),
    };
    values.insert(0, value);
    let name = op.name();
    let reason = format!("{why} Do the {name} in {wide}; {how}.");
    Some(Rewrite::new(&format!("promote-{name}"), reason, &values))
}
