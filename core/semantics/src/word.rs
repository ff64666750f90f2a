//! What each gate computes, and which bits of that are open if some of its inputs' are.

use num_bigint::BigUint;

use crate::circuit::{Gate, mix};

/// An unsigned number. `u128` serves almost every circuit, and is far faster.
pub(crate) trait Word: Clone + Ord + Default + From<u128> {
    /// The low `width` bits, set.
    fn ones(width: u32) -> Self;
    /// The low 128 bits.
    fn low(&self) -> u128;
    fn and(&self, other: &Self) -> Self;
    fn or(&self, other: &Self) -> Self;
    fn xor(&self, other: &Self) -> Self;
    /// These three may lose the bits above 128 bits only if no width is greater.
    fn plus(&self, other: &Self) -> Self;
    fn times(&self, other: &Self) -> Self;
    fn shl(&self, amount: u32) -> Self;
    fn shr(&self, amount: u32) -> Self;
    /// The quotient and the remainder, by a divisor that is not zero.
    fn divided(&self, divisor: &Self) -> (Self, Self);
    fn count_ones(&self) -> u32;
    /// The number of bits up to the highest that is set.
    fn length(&self) -> u32;
    /// Huge for zero.
    fn trailing_zeros(&self) -> u32;

    fn is_zero(&self) -> bool {
        self.length() == 0
    }

    fn bit(&self, index: u32) -> bool {
        self.shr(index).low() & 1 == 1
    }

    fn without(&self, other: &Self) -> Self {
        self.xor(&self.and(other))
    }

    fn minus(&self, other: &Self, all: &Self) -> Self {
        self.plus(&other.xor(all)).plus(&1.into()).and(all)
    }

    fn sign_extended(&self, from: u32, all: &Self) -> Self {
        if self.bit(from - 1) { self.or(&all.without(&Self::ones(from))) } else { self.clone() }
    }
}

macro_rules! operators {
    ($($name:ident $operator:tt)*) => {
        $(fn $name(&self, other: &Self) -> Self {
            self $operator other
        })*
    };
}

impl Word for u128 {
    operators!(and & or | xor ^);

    fn ones(width: u32) -> Self {
        dagscope_trace::isd::mask(width)
    }
    fn low(&self) -> u128 {
        *self
    }
    fn plus(&self, other: &Self) -> Self {
        self.wrapping_add(*other)
    }
    fn times(&self, other: &Self) -> Self {
        self.wrapping_mul(*other)
    }
    fn shl(&self, amount: u32) -> Self {
        self.unbounded_shl(amount)
    }
    fn shr(&self, amount: u32) -> Self {
        self.unbounded_shr(amount)
    }
    fn divided(&self, divisor: &Self) -> (Self, Self) {
        (self / divisor, self % divisor)
    }
    fn count_ones(&self) -> u32 {
        Self::count_ones(*self)
    }
    fn length(&self) -> u32 {
        128 - self.leading_zeros()
    }
    fn trailing_zeros(&self) -> u32 {
        Self::trailing_zeros(*self)
    }
    fn is_zero(&self) -> bool {
        *self == 0
    }
}

impl Word for BigUint {
    operators!(and & or | xor ^ plus + times *);

    fn ones(width: u32) -> Self {
        (Self::from(1_u8) << width) - 1_u8
    }
    fn low(&self) -> u128 {
        let mut digits = self.iter_u64_digits().map(u128::from);
        digits.next().unwrap_or(0) | digits.next().unwrap_or(0) << 64
    }
    fn shl(&self, amount: u32) -> Self {
        self << amount
    }
    fn shr(&self, amount: u32) -> Self {
        self >> amount
    }
    fn divided(&self, divisor: &Self) -> (Self, Self) {
        (self / divisor, self % divisor)
    }
    fn count_ones(&self) -> u32 {
        Self::count_ones(self) as u32
    }
    fn length(&self) -> u32 {
        self.bits() as u32
    }
    fn trailing_zeros(&self) -> u32 {
        Self::trailing_zeros(self).map_or(1 << 24, |count| count as u32)
    }
}

/// One value that a wire can have, and the bits in which its other values may differ from that.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Known<W> {
    pub bits: W,
    pub open: W,
}

#[allow(private_bounds, reason = "only the fields are of use outside")]
impl<W: Word> Known<W> {
    pub(crate) fn exact(bits: W) -> Self {
        Self { bits, open: W::default() }
    }

    pub(crate) fn least(&self) -> W {
        self.bits.without(&self.open)
    }

    pub(crate) fn greatest(&self) -> W {
        self.bits.or(&self.open)
    }

    /// Whether it can be anything but zero.
    pub(crate) fn may_be_set(&self) -> bool {
        !self.bits.is_zero() || !self.open.is_zero()
    }
}

/// The value of a gate that has inputs. `from` is the width of the first.
#[inline]
pub(crate) fn compute<W: Word>(gate: Gate, width: u32, from: u32, inputs: [&Known<W>; 3]) -> W {
    apply(gate, width, from, inputs.map(|input| &input.bits))
}

#[inline]
fn apply<W: Word>(gate: Gate, width: u32, from: u32, [a, b, c]: [&W; 3]) -> W {
    let all = || W::ones(width);
    let truth = |holds: bool| W::from(holds.into());
    let amount = || if b.length() > 31 { width } else { width.min(b.low() as u32) };
    match gate {
        Gate::Constant | Gate::Variable { .. } | Gate::Doubt(_) => a.clone(),
        Gate::Add => a.plus(b).and(&all()),
        Gate::Sub => a.minus(b, &all()),
        Gate::Mul => a.times(b).and(&all()),
        Gate::Udiv => divided(a, b, width).0,
        Gate::Urem => divided(a, b, width).1,
        Gate::Sdiv | Gate::Srem => {
            let negated =
                |it: W, does: bool| if does { W::default().minus(&it, &all()) } else { it };
            let (a_is_negative, b_is_negative) = (a.bit(width - 1), b.bit(width - 1));
            let (a, b) = (negated(a.clone(), a_is_negative), negated(b.clone(), b_is_negative));
            match (gate, divided(&a, &b, width)) {
                (Gate::Sdiv, (quotient, _)) => negated(quotient, a_is_negative != b_is_negative),
                (_, (_, remainder)) => negated(remainder, a_is_negative),
            }
        }
        Gate::And => a.and(b),
        Gate::Or => a.or(b),
        Gate::Xor => a.xor(b),
        Gate::Shl => a.shl(amount()).and(&all()),
        Gate::Srl => a.shr(amount()),
        Gate::Sra => {
            let amount = amount().min(width - 1);
            a.shr(amount).sign_extended(width - amount, &all())
        }
        Gate::Equal => truth(a == b),
        Gate::UnsignedLess => truth(a < b),
        Gate::SignedLess => truth((a < b) ^ a.bit(from - 1) ^ b.bit(from - 1)),
        Gate::Select => if a.is_zero() { c } else { b }.clone(),
        Gate::Concat => a.or(&b.shl(from)),
        Gate::Extract { low } => a.shr(low).and(&all()),
        Gate::SignExtend => a.sign_extended(from, &all()),
        Gate::Popcount => u128::from(a.count_ones()).into(),
        Gate::Fits { bits, is_signed } => {
            let kept = bits - u32::from(is_signed);
            let upper = a.shr(kept);
            truth(upper.is_zero() || (is_signed && upper == W::ones(from - kept)))
        }
        Gate::Unknown { key } => {
            let seed = hashed(b, hashed(a, key));
            W::from(u128::from(mix(seed, 1)) << 64 | u128::from(seed)).and(&all())
        }
        Gate::Float(gate, format) => {
            gate.compute(format, width, from, [a, b, c].map(W::low)).into()
        }
    }
}

/// As in SMT-LIB, a division by zero gives all ones and leaves the dividend.
fn divided<W: Word>(a: &W, b: &W, width: u32) -> (W, W) {
    if b.is_zero() { (W::ones(width), a.clone()) } else { a.divided(b) }
}

fn hashed<W: Word>(word: &W, seed: u64) -> u64 {
    let digits = (0..word.length().max(1)).step_by(64).map(|low| word.shr(low).low() as u64);
    digits.fold(seed, mix)
}

/// The bits of a gate's value that its inputs' open bits can change. It errs towards too many.
pub(crate) fn spread<W: Word>(gate: Gate, width: u32, from: u32, inputs: [&Known<W>; 3]) -> W {
    let [a, b, c] = inputs;
    let all = W::ones(width);
    let either = || a.open.or(&b.open);
    let unless = |is_settled: bool| if is_settled { W::default() } else { all.clone() };
    let up_to = |largest: &W| W::ones(largest.length().min(width));
    match gate {
        Gate::Constant | Gate::Variable { .. } | Gate::Unknown { .. } => W::default(),
        Gate::Doubt(_) => a.open.clone(),
        Gate::And => either().and(&a.greatest()).and(&b.greatest()),
        Gate::Or => either().without(&a.least()).without(&b.least()),
        Gate::Xor => either(),
        // A carry is open where it differs between the least sum and the greatest.
        Gate::Add => either()
            .or(&a.least().plus(&b.least()).xor(&a.greatest().plus(&b.greatest())))
            .and(&all),
        Gate::Sub => either()
            .or(&a.least().minus(&b.greatest(), &all).xor(&a.greatest().minus(&b.least(), &all))),
        Gate::Mul => {
            let reach = |x: &Known<W>, y: &Known<W>| {
                x.open.trailing_zeros() + y.greatest().trailing_zeros()
            };
            let length = a.greatest().length() + b.greatest().length();
            W::ones(length.min(width)).without(&W::ones(reach(a, b).min(reach(b, a)).min(width)))
        }
        Gate::Udiv if !b.least().is_zero() => up_to(&a.greatest().divided(&b.least()).0),
        Gate::Urem if !b.least().is_zero() => {
            up_to(&b.greatest().minus(&1.into(), &all).min(a.greatest()))
        }
        Gate::Shl | Gate::Srl | Gate::Sra if b.open.is_zero() => {
            apply(gate, width, from, [&a.open, &b.bits, &c.bits])
        }
        Gate::Srl => up_to(&a.greatest()),
        Gate::Shl => all.without(&W::ones(a.greatest().trailing_zeros().min(width))),
        Gate::Equal => unless(!a.bits.xor(&b.bits).without(&either()).is_zero()),
        Gate::UnsignedLess | Gate::SignedLess => {
            let sign = W::from((gate == Gate::SignedLess).into()).shl(from - 1);
            let [a, b] = [a, b].map(|it| Known { bits: it.bits.xor(&sign), open: it.open.clone() });
            unless(a.greatest() < b.least() || a.least() >= b.greatest())
        }
        Gate::Select if a.open.is_zero() => if a.bits.is_zero() { c } else { b }.open.clone(),
        Gate::Select => b.open.or(&c.open).or(&b.bits.xor(&c.bits)),
        Gate::Concat | Gate::Extract { .. } | Gate::SignExtend => {
            apply(gate, width, from, [&a.open, &b.open, &c.open])
        }
        Gate::Popcount => up_to(&u128::from(a.greatest().count_ones()).into()),
        Gate::Fits { bits, is_signed } => unless(a.open.shr(bits - u32::from(is_signed)).is_zero()),
        Gate::Float(gate, format) => {
            let inputs = inputs.map(|it| Known { bits: it.bits.low(), open: it.open.low() });
            gate.spread(format, width, &inputs).into()
        }
        Gate::Udiv | Gate::Urem | Gate::Sdiv | Gate::Srem | Gate::Sra => all,
    }
}
