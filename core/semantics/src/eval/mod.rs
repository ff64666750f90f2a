//! What each generic node computes on concrete scalars.
//!
//! Constant folding and the executor share this one definition. A value is its bits in a `u128`,
//! zero above its width; a float is its IEEE 754 encoding; a carry in glue is 0 or 1.

mod float;
mod integer;

pub use float::{from_f64, to_f64};

use dagscope_trace::isd::{CondCode, Op, Vt, sign_extend};

/// One operand of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Bits(u128, Vt),
    Condition(CondCode),
    Type(Vt),
}

impl Operand {
    /// 0 for a condition or a type.
    pub fn bits(self) -> u128 {
        if let Self::Bits(bits, _) = self { bits } else { 0 }
    }
}

/// Why a node has no value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoValue {
    /// Any result would do, as for a shift by the width or more.
    Poison,
    /// The program may trap, as on a division by zero.
    Undefined,
    /// It is no function of scalar operands, or the operands do not fit it.
    NotComputable,
}

/// Whether values of this type can be computed with: as scalars here, or else lane by lane.
pub fn supports(ty: Vt) -> bool {
    match ty {
        Vt::Int(bits) => bits <= 128,
        Vt::Float(_) => ty == Vt::F32 || ty == Vt::F64,
        Vt::Vector { lanes, is_scalable, .. } => {
            !is_scalable && lanes <= u16::MAX.into() && supports(ty.element())
        }
        Vt::Chain | Vt::Glue | Vt::Untyped => true,
        Vt::Other(_) => false,
    }
}

/// The results of `op`, whose first result has type `ty`. Most nodes leave the second one 0.
///
/// Bits that LLVM leaves open, as in `any_extend`, are zero.
pub fn compute(op: Op, ty: Vt, operands: &[Operand]) -> Result<[u128; 2], NoValue> {
    use Operand::{Bits, Condition, Type};
    if ty.is_vector() || op.arity() != Some(operands.len()) {
        return Err(NoValue::NotComputable);
    }
    let first = match (op, operands) {
        (Op::Setcc, &[Bits(a, of), Bits(b, _), Condition(cc)]) => compare(cc, of, a, b).into(),
        (Op::Select, &[Bits(condition, _), Bits(yes, _), Bits(no, _)]) => {
            if condition & 1 == 1 {
                yes
            } else {
                no
            }
        }
        (Op::SelectCc, &[Bits(a, of), Bits(b, _), Bits(yes, _), Bits(no, _), Condition(cc)]) => {
            if compare(cc, of, a, b) {
                yes
            } else {
                no
            }
        }
        (Op::SignExtendInreg, &[Bits(a, _), Type(from)]) => sign_extend(a, from.bits()) as u128,
        (Op::AssertSext | Op::AssertZext, &[Bits(a, _), Type(_)])
        | (Op::Freeze | Op::Bitcast, &[Bits(a, _)]) => a,
        (Op::FpToSintSat | Op::FpToUintSat, &[Bits(a, of), Type(range)]) => {
            float::saturate(to_f64(a, of), range, op == Op::FpToSintSat)
        }
        (_, &[Bits(_, from), ..]) if operands.len() <= 3 => {
            let mut bits = [0; 3];
            for (slot, operand) in bits.iter_mut().zip(operands) {
                let Bits(value, _) = operand else { return Err(NoValue::NotComputable) };
                *slot = *value;
            }
            if ty.is_float() || from.is_float() {
                float::compute(op, ty, from, bits)?
            } else {
                return integer::compute(op, ty, from, bits);
            }
        }
        _ => return Err(NoValue::NotComputable),
    };
    Ok([first & ty.mask(), 0])
}

/// Whether `a cc b` holds for two values of type `ty`.
pub fn compare(cc: CondCode, ty: Vt, a: u128, b: u128) -> bool {
    cc.holds(if ty.is_float() {
        to_f64(a, ty).partial_cmp(&to_f64(b, ty))
    } else if cc.is_signed() {
        Some(sign_extend(a, ty.bits()).cmp(&sign_extend(b, ty.bits())))
    } else {
        Some(a.cmp(&b))
    })
}
