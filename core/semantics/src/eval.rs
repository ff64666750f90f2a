//! Generic nodes on constant scalars, for constant folding and for running instructions.
//!
//! A value is its bits in a `u128`, zero above its width; a float is its IEEE 754 encoding; a carry
//! in glue is 0 or 1. The nodes are translated as any others, and the circuit folds to a constant.

use dagscope_trace::isd::{CondCode, Flags, Float, Op, Vt};
use smallvec::SmallVec;

use crate::circuit::Wire;
use crate::datum::{self, Datum};
use crate::program::{Open, evaluate};
use crate::word::Word;
use crate::{Semantics, float};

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

/// Whether the built-in pipeline can hold values of this type: as scalars, or else lane by lane.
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
/// Bits that LLVM leaves open, as in `any_extend`, are zero, and a true compare gives 1.
pub fn compute(op: Op, ty: Vt, operands: &[Operand]) -> Result<[u128; 2], NoValue> {
    thread_local!(static SEMANTICS: Semantics = Semantics::default());
    if ty.is_vector() || op.arity().is_some_and(|arity| arity != operands.len()) {
        return Err(NoValue::NotComputable);
    }
    if let (Op::AssertSext | Op::AssertZext, [Operand::Bits(bits, _), _]) = (op, operands) {
        return Ok([*bits, 0]);
    }
    SEMANTICS.with(|semantics| {
        semantics.start_over();
        let operands = operands.iter().map(|operand| match *operand {
            Operand::Bits(bits, ty) => {
                Datum::scalar(ty, semantics.constant(bits, ty.bits().max(1))).into()
            }
            Operand::Condition(condition) => datum::Operand::Condition(condition),
            Operand::Type(ty) => datum::Operand::Type(ty),
        });
        let operands: SmallVec<[datum::Operand; 3]> = operands.collect();
        let types: &[Vt] = match op {
            Op::SmulLohi | Op::UmulLohi => &[ty, ty],
            Op::Addc | Op::Adde | Op::Subc | Op::Sube => &[ty, Vt::I1],
            _ if op.reports_overflow() => &[ty, Vt::I1],
            _ => &[ty],
        };
        let results =
            semantics.node(op, Flags::NONE, types, &operands).ok_or(NoValue::NotComputable)?;
        let value = |wire: Wire| {
            semantics
                .as_constant(wire)
                .unwrap_or_else(|| evaluate(semantics, &[wire], Open::LEAST, |_| 0)[0].bits.low())
        };
        if semantics.take_conditions().traps.into_iter().any(|trap| value(trap) == 1) {
            Err(NoValue::Undefined)
        } else if value(results[0][0].poison) == 1 {
            Err(NoValue::Poison)
        } else {
            Ok([0, 1].map(|number| results.get(number).map_or(0, |it| value(it[0].bits))))
        }
    })
}

/// Whether `a cc b` holds for two values of type `ty`.
pub fn compare(cc: CondCode, ty: Vt, a: u128, b: u128) -> bool {
    let operands = [Operand::Bits(a, ty), Operand::Bits(b, ty), Operand::Condition(cc)];
    compute(Op::Setcc, Vt::I1, &operands) == Ok([1, 0])
}

/// The number that these bits of an `f32` or `f64` encode.
pub fn to_f64(bits: u128, ty: Vt) -> f64 {
    float::to_f64(bits, if ty == Vt::F32 { Float::Single } else { Float::Double })
}

/// The bits of the `f32` or `f64` nearest to `value`.
pub fn from_f64(value: f64, ty: Vt) -> u128 {
    float::from_f64(value, if ty == Vt::F32 { Float::Single } else { Float::Double })
}
