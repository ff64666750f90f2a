//! What is certain about the bits of a scalar integer, as in LLVM's `computeKnownBits`.

use dagscope_trace::Value;
use dagscope_trace::isd::{Op, Vt, mask, sign_extend};

use super::{Dag, Extension};

/// How many operands deep an analysis looks, as in LLVM.
pub(crate) const MAX_DEPTH: u32 = 6;

/// The bits of a value that are certainly 0 and certainly 1. Neither reaches above its width.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Known {
    pub zero: u128,
    pub one: u128,
}

impl Known {
    /// A value that fits in so many bits.
    fn below(bits: u32) -> Self {
        Self { zero: !mask(bits), one: 0 }
    }

    fn map(self, change: impl Fn(u128) -> u128) -> Self {
        Self { zero: change(self.zero), one: change(self.one) }
    }

    fn common(self, other: Self) -> Self {
        Self { zero: self.zero & other.zero, one: self.one & other.one }
    }

    fn inverted(self) -> Self {
        Self { zero: self.one, one: self.zero }
    }

    fn extended(self, from: u32, extension: Extension) -> Self {
        let low = self.map(|bits| bits & mask(from));
        match extension {
            Extension::Any => low,
            Extension::Zero => Self { zero: low.zero | !mask(from), ..low },
            Extension::Sign => low.map(|bits| sign_extend(bits, from) as u128),
        }
    }

    /// A carry into a bit is known if it is the same in the smallest and the largest sum.
    fn plus(self, other: Self, carry: u128) -> Self {
        let largest = (!self.zero).wrapping_add(!other.zero).wrapping_add(carry);
        let smallest = self.one.wrapping_add(other.one).wrapping_add(carry);
        let carries = !(largest ^ self.zero ^ other.zero) | (smallest ^ self.one ^ other.one);
        let known = (self.zero | self.one) & (other.zero | other.one) & carries;
        Self { zero: !largest & known, one: smallest & known }
    }

    /// The largest value of type `ty` that it may be.
    pub fn largest(self, ty: Vt) -> u128 {
        !self.zero & ty.mask()
    }

    /// How many bits the largest value needs.
    pub fn active_bits(self, ty: Vt) -> u32 {
        128 - self.largest(ty).leading_zeros()
    }
}

impl Dag {
    /// Nothing is known of what is no scalar integer.
    pub fn known_bits(&self, value: Value) -> Known {
        self.known_bits_at(value, 0)
    }

    /// Whether all these bits of `value` are certainly 0.
    pub fn has_zeros(&self, value: Value, bits: u128) -> bool {
        bits & self.known_bits(value).largest(self.ty(value)) == 0 && self.ty(value).is_int()
    }

    /// How many of the highest bits certainly equal the sign bit, itself included.
    pub fn sign_bits(&self, value: Value) -> u32 {
        self.sign_bits_at(value, 0)
    }

    /// The amount of a shift, if it is a constant less than the width.
    pub fn constant_shift(&self, shift: Value) -> Option<u32> {
        let amount = self.as_constant(*self[shift].operands.get(1)?)?;
        (amount < self.ty(shift).bits().into()).then_some(amount as u32)
    }

    /// [`Self::known_bits`] for a caller that is already `depth` operands deep.
    pub fn known_bits_at(&self, value: Value, depth: u32) -> Known {
        let ty = self.ty(value);
        let known = match self.as_constant(value) {
            Some(bits) => Known { zero: !bits, one: bits },
            None if depth >= MAX_DEPTH || !ty.is_int() => Known::default(),
            None if value.result == 0 => self.known_of_operation(value, depth),
            None if self[value].op.reports_overflow() => Known::below(1),
            None => Known::default(),
        };
        known.map(|bits| bits & ty.mask())
    }

    fn known_of_operation(&self, value: Value, depth: u32) -> Known {
        use Op::*;
        let (node, ty) = (&self[value], self.ty(value));
        let of = |at: usize| self.known_bits_at(node.operands[at], depth + 1);
        let width_of = |at: usize| self.ty(node.operands[at]).bits();
        let named_width = || self.as_type(node.operands[1]).unwrap_or(ty).bits();
        match node.op {
            And | Or | Xor | Add | Addc | Uaddo | Sub | Subc | Usubo | Mul | Umin | Urem => {
                known_of_pair(node.op, of(0), of(1), ty)
            }
            Shl | Srl | Sra => match (node.op, self.constant_shift(value), of(0)) {
                (Shl, Some(by), a) => Known { zero: a.zero << by | mask(by), one: a.one << by },
                (Srl, Some(by), a) => {
                    a.map(|bits| bits >> by).extended(ty.bits() - by, Extension::Zero)
                }
                (_, Some(by), a) => {
                    a.map(|bits| bits >> by).extended(ty.bits() - by, Extension::Sign)
                }
                // An amount that is too large may give anything, but is then never used.
                (Shl, None, a) => Known { zero: mask(a.zero.trailing_ones()), one: 0 },
                (Srl, None, a) => Known::below(a.active_bits(ty)),
                _ => Known::default(),
            },
            Udiv => Known::below(of(0).active_bits(ty)),
            Setcc => Known::below(1),
            Select => of(1).common(of(2)),
            SelectCc => of(2).common(of(3)),
            Smin | Smax | Umax => of(0).common(of(1)),
            Truncate => of(0),
            AnyExtend | ZeroExtend | SignExtend => {
                of(0).extended(width_of(0), Extension::of(node.op).unwrap_or_default())
            }
            SignExtendInreg | AssertSext => of(0).extended(named_width(), Extension::Sign),
            AssertZext => of(0).extended(named_width(), Extension::Zero),
            BuildPair => {
                let (low, high) = (of(0), of(1).map(|bits| bits << width_of(0)));
                Known { zero: low.zero | high.zero, one: low.one | high.one }
            }
            Ctpop | Ctlz | Cttz | CtlzZeroUndef | CttzZeroUndef => {
                Known::below(ty.bits().ilog2() + 1)
            }
            Load => node.memory().map_or(Known::default(), |memory| {
                Known::default().extended(memory.ty.bits(), memory.extension)
            }),
            _ => Known::default(),
        }
    }

    fn is_sign_of(&self, sign: Value, value: Value) -> bool {
        self.operands_if(sign, Op::Sra) == Some([value])
            && self.constant_shift(sign) == Some(self.ty(value).bits() - 1)
    }

    fn sign_bits_at(&self, value: Value, depth: u32) -> u32 {
        use Op::*;
        let (node, ty) = (&self[value], self.ty(value));
        if !ty.is_int() {
            return 1;
        }
        let width = ty.bits();
        let of = |at: usize| self.sign_bits_at(node.operands[at], depth + 1);
        let width_of = |at: usize| self.ty(node.operands[at]).bits();
        let above = |from: Vt| width.saturating_sub(from.bits()) + 1;
        let by_operation = match node.op {
            _ if depth >= MAX_DEPTH || value.result != 0 => 1,
            SignExtend => of(0) + width - width_of(0),
            BuildPair if self.is_sign_of(node.operands[1], node.operands[0]) => of(0) + width / 2,
            BuildPair => of(1),
            SignExtendInreg | AssertSext => self.as_type(node.operands[1]).map_or(1, above),
            Truncate => of(0).saturating_sub(width_of(0) - width),
            Sra => of(0) + self.constant_shift(value).unwrap_or(0),
            Shl => self.constant_shift(value).map_or(1, |by| of(0).saturating_sub(by)),
            And | Or | Xor | Smin | Smax => of(0).min(of(1)),
            Add | Sub => of(0).min(of(1)) - 1,
            Select => of(1).min(of(2)),
            SelectCc => of(2).min(of(3)),
            Load => match node.memory() {
                Some(memory) if memory.extension == Extension::Sign => above(memory.ty),
                _ => 1,
            },
            _ => 1,
        };
        let known = self.known_bits_at(value, depth).map(|bits| bits << (128 - width));
        by_operation.max(known.zero.leading_ones()).max(known.one.leading_ones()).clamp(1, width)
    }
}

fn known_of_pair(op: Op, a: Known, b: Known, ty: Vt) -> Known {
    match op {
        Op::And => Known { zero: a.zero | b.zero, one: a.one & b.one },
        Op::Or => Known { zero: a.zero & b.zero, one: a.one | b.one },
        Op::Xor => {
            Known { zero: a.zero & b.zero | a.one & b.one, one: a.zero & b.one | a.one & b.zero }
        }
        Op::Add | Op::Addc | Op::Uaddo => a.plus(b, 0),
        Op::Sub | Op::Subc | Op::Usubo => a.plus(b.inverted(), 1),
        Op::Mul => {
            let low = mask(a.zero.trailing_ones() + b.zero.trailing_ones());
            Known { zero: low | !mask(a.active_bits(ty) + b.active_bits(ty)), one: 0 }
        }
        // Neither a minimum nor a remainder exceeds either operand.
        _ => Known::below(a.active_bits(ty).min(b.active_bits(ty))),
    }
}
