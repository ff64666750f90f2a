//! One value in one run, with what is left open or in doubt about it.

use dagscope_semantics::eval::{self, NoValue, Operand};
use dagscope_trace::isd::{Flags, Op, Vt, mask, sign_extend};
use smallvec::SmallVec;

/// `bits` is one result that the DAG allows. The rest says how far other results are allowed too,
/// erring towards "allowed".
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct PartialValue {
    pub bits: u128,
    /// Bits that may be anything, such as the upper ones of `any_extend`.
    pub open: u128,
    /// Bits that rest on something not understood.
    pub doubt: u128,
    pub poison: bool,
}

impl PartialValue {
    pub fn exact(bits: u128) -> Self {
        Self { bits, ..Self::default() }
    }

    pub fn doubtful(bits: u128, ty: Vt) -> Self {
        Self { bits: bits & ty.mask(), doubt: ty.mask(), ..Self::default() }
    }

    fn unsure(self) -> u128 {
        self.open | self.doubt
    }
}

/// A generic node to compute.
pub(super) struct Computation<'a> {
    pub op: Op,
    /// The type of its first result.
    pub first: Vt,
    pub result: usize,
    /// The type of that result.
    pub ty: Vt,
    pub flags: Flags,
    pub operands: &'a [Operand],
    pub values: &'a [PartialValue],
}

impl Computation<'_> {
    /// `garbage` fills the bits that are left open. An error means that the program may not get
    /// here with these inputs, or that the node is not understood.
    pub fn value(&self, garbage: u128) -> Result<PartialValue, NoValue> {
        let all = self.ty.mask();
        let bits = match eval::compute(self.op, self.first, self.operands) {
            Ok(results) => results[self.result.min(1)] & all,
            // Hardware gives such shifts a meaning, and instructions may rely on it.
            Err(NoValue::Poison) => {
                return Ok(PartialValue {
                    poison: true,
                    ..PartialValue::doubtful(garbage, self.ty)
                });
            }
            Err(error) => return Err(error),
        };
        let mut value =
            PartialValue { poison: self.breaks_a_flag(bits), ..PartialValue::exact(bits) };
        if self.values.iter().any(|value| value.unsure() != 0 || value.poison) {
            value.open = self.spread(|value| value.open) & all;
            value.doubt = self.spread(|value| value.doubt) & all;
            value.poison |= self.inherits_poison();
        }
        match (self.op, self.operands) {
            (Op::AnyExtend, &[Operand::Bits(_, from)]) => {
                value.open |= all & !from.mask();
                value.bits |= garbage & all & !from.mask();
            }
            (Op::Freeze, _) if value.poison => {
                value = PartialValue { open: all, poison: false, ..value }
            }
            (Op::AssertZext | Op::AssertSext, &[_, Operand::Type(narrow)]) => {
                let holds = bits == asserted(bits, narrow, self.op == Op::AssertSext) & all;
                if !holds && value.doubt == 0 {
                    return Err(NoValue::Undefined);
                }
                value.poison |= value.open >> (narrow.bits() - 1) != 0;
            }
            // `setlt` and its kin, unlike `setolt` and `setult`, leave the result for a NaN open.
            (Op::Setcc | Op::SelectCc, &[.., Operand::Condition(cc)])
                if cc == cc.plain() && self.has_nan_operand() =>
            {
                value.open = all;
            }
            _ if self.ty.is_float() && self.leaves_float_open(bits) => value.open = all,
            _ => {}
        }
        Ok(value)
    }

    /// Which NaN comes out is not defined, nor which of two zeros is the smaller.
    fn leaves_float_open(&self, bits: u128) -> bool {
        let result = eval::to_f64(bits, self.ty);
        match self.op {
            Op::Bitcast
            | Op::Fneg
            | Op::Fabs
            | Op::Fcopysign
            | Op::Select
            | Op::SelectCc
            | Op::Freeze => false,
            Op::Fminnum | Op::Fmaxnum => result == 0.0 || self.has_nan_operand(),
            _ => result.is_nan(),
        }
    }

    fn has_nan_operand(&self) -> bool {
        let is_nan = |operand: &Operand| matches!(*operand, Operand::Bits(bits, ty) if ty.is_float() && eval::to_f64(bits, ty).is_nan());
        self.operands.iter().any(is_nan)
    }

    /// For a select, the operands that choose, and the one that is chosen.
    fn choice(&self) -> Option<(&[PartialValue], PartialValue)> {
        let (choosers, holds) = match (self.op, self.operands) {
            (Op::Select, &[Operand::Bits(condition, _), _, _]) => (1, condition & 1 == 1),
            (
                Op::SelectCc,
                &[Operand::Bits(a, ty), Operand::Bits(b, _), _, _, Operand::Condition(cc)],
            ) => (2, eval::compare(cc, ty, a, b)),
            _ => return None,
        };
        Some((&self.values[..choosers], self.values[choosers + usize::from(!holds)]))
    }

    fn inherits_poison(&self) -> bool {
        match self.choice() {
            Some((choosers, chosen)) if choosers.iter().all(|value| value.open == 0) => {
                chosen.poison || choosers.iter().any(|value| value.poison)
            }
            // An open amount may be too large, and an open divisor zero.
            _ if matches!(
                self.op,
                Op::Shl | Op::Srl | Op::Sra | Op::Udiv | Op::Sdiv | Op::Urem | Op::Srem
            ) && self.values[1].open != 0 =>
            {
                true
            }
            _ => self.values.iter().any(|value| value.poison),
        }
    }

    fn breaks_a_flag(&self, result: u128) -> bool {
        if self.flags == Flags::NONE || self.result != 0 {
            return false;
        }
        if self.values.iter().any(|value| value.open != 0) {
            return true;
        }
        let Some(&Operand::Bits(a, from)) = self.operands.first() else { return false };
        let b = self.values.get(1).map_or(0, |value| value.bits);
        let has = |flag: Flags| self.flags.contains(flag);
        let overflows =
            |op: Op| eval::compute(op, from, self.operands).is_ok_and(|results| results[1] != 0);
        let wraps = |unsigned: Op, signed: Op| {
            (has(Flags::NUW) && overflows(unsigned)) || (has(Flags::NSW) && overflows(signed))
        };
        let signed = |bits: u128, ty: Vt| sign_extend(bits, ty.bits());
        match self.op {
            Op::Add => wraps(Op::Uaddo, Op::Saddo),
            Op::Sub => wraps(Op::Usubo, Op::Ssubo),
            Op::Mul => wraps(Op::Umulo, Op::Smulo),
            Op::Shl => {
                (has(Flags::NUW) && result >> b != a)
                    || (has(Flags::NSW) && signed(result, from) >> b != signed(a, from))
            }
            Op::Truncate => {
                (has(Flags::NUW) && result != a)
                    || (has(Flags::NSW) && signed(result, self.ty) != signed(a, from))
            }
            Op::Srl | Op::Sra => has(Flags::EXACT) && a & mask(b as u32) != 0,
            Op::Udiv | Op::Sdiv => has(Flags::EXACT) && result.wrapping_mul(b) & from.mask() != a,
            Op::Or => has(Flags::DISJOINT) && a & b != 0,
            Op::ZeroExtend | Op::UintToFp => has(Flags::NNEG) && a & from.sign_bit() != 0,
            Op::Setcc => has(Flags::SAMESIGN) && (a ^ b) & from.sign_bit() != 0,
            _ => false,
        }
    }

    /// The bits of the result that the operands' marked bits can reach.
    fn spread(&self, marked: impl Fn(&PartialValue) -> u128 + Copy) -> u128 {
        let any = self.values.iter().map(marked).fold(0, |all, mark| all | mark);
        if any == 0 {
            return 0;
        }
        if let Some((choosers, chosen)) = self.choice() {
            let deciding = if self.op == Op::Select { 1 } else { u128::MAX };
            return if choosers.iter().all(|value| marked(value) & deciding == 0) {
                marked(&chosen)
            } else {
                u128::MAX
            };
        }
        // An operation that only moves bits moves their marks alike.
        let moved = |sources: usize| {
            let mut operands: SmallVec<[Operand; 5]> = self.operands.into();
            for (operand, mark) in
                operands.iter_mut().zip(self.values.iter().map(marked)).take(sources)
            {
                if let Operand::Bits(bits, _) = operand {
                    *bits = mark;
                }
            }
            let amount_is_sure = self.values.iter().skip(sources).all(|value| value.unsure() == 0);
            eval::compute(self.op, self.first, &operands)
                .ok()
                .filter(|_| amount_is_sure)
                .map_or(u128::MAX, |results| results[0])
        };
        match (self.op, self.values) {
            _ if self.result != 0 => u128::MAX,
            (Op::And, [a, b]) => any & (a.bits | a.unsure()) & (b.bits | b.unsure()),
            (Op::Or, [a, b]) => any & (!a.bits | a.unsure()) & (!b.bits | b.unsure()),
            (Op::Xor | Op::Freeze | Op::Bitcast | Op::AssertSext | Op::AssertZext, _) => any,
            (Op::Add | Op::Sub | Op::Mul | Op::Addc | Op::Subc | Op::Adde | Op::Sube, _) => {
                u128::MAX << any.trailing_zeros()
            }
            (Op::Shl | Op::Srl | Op::Sra | Op::Rotl | Op::Rotr | Op::Bswap | Op::Bitreverse, _)
            | (Op::ZeroExtend | Op::SignExtend | Op::AnyExtend | Op::Truncate, _)
            | (Op::SignExtendInreg | Op::ExtractElement, _) => moved(1),
            (Op::BuildPair | Op::Fshl | Op::Fshr, _) => moved(2),
            _ => u128::MAX,
        }
    }
}

/// `bits` cut to `narrow` and extended again, as an assertion says that they already are.
pub(super) fn asserted(bits: u128, narrow: Vt, signed: bool) -> u128 {
    if signed { sign_extend(bits, narrow.bits()) as u128 } else { bits & narrow.mask() }
}
