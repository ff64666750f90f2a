//! Float arithmetic in software, on the encodings, rounding to nearest.

use std::cmp::Ordering;

use dagscope_trace::isd::{CondCode, Float, Vt, mask, sign_extend};
use num_bigint::BigUint;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float as _, FloatConvert, Round};

use crate::word::{Known, Word};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatGate {
    Add,
    Mul,
    Div,
    /// As C's `fmod`.
    Rem,
    Fma,
    Sqrt,
    ToIntegral(Rounding),
    /// An ordered or an unordered condition.
    Compare(CondCode),
    Convert(Float),
    FromInteger {
        is_signed: bool,
    },
    /// Towards zero. A value that is out of range gives any result.
    ToInteger {
        is_signed: bool,
    },
    /// By its index in [`LIBRARY`]. The host computes it, so it is only about right.
    Library(u8),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounding {
    Down,
    Up,
    TowardsZero,
    NearestEven,
    NearestAway,
}

type HostFunction = fn(f64, f64) -> f64;

/// The functions of libm that IEEE 754 does not pin down, each with its number of arguments.
#[rustfmt::skip]
pub const LIBRARY: [(&str, usize, HostFunction); 18] = [
    ("sin", 1, |x, _| x.sin()), ("cos", 1, |x, _| x.cos()), ("tan", 1, |x, _| x.tan()),
    ("asin", 1, |x, _| x.asin()), ("acos", 1, |x, _| x.acos()), ("atan", 1, |x, _| x.atan()),
    ("sinh", 1, |x, _| x.sinh()), ("cosh", 1, |x, _| x.cosh()), ("tanh", 1, |x, _| x.tanh()),
    ("exp", 1, |x, _| x.exp()), ("exp2", 1, |x, _| x.exp2()), ("exp10", 1, |x, _| 10_f64.powf(x)),
    ("log", 1, |x, _| x.ln()), ("log2", 1, |x, _| x.log2()), ("log10", 1, |x, _| x.log10()),
    ("cbrt", 1, |x, _| x.cbrt()), ("pow", 2, f64::powf), ("atan2", 2, f64::atan2),
];

/// Runs `$body` with `$F` as the type that computes in a format.
macro_rules! in_format {
    ($format:expr, $F:ident => $body:expr) => {
        match $format {
            Float::BFloat => {
                type $F = BFloat;
                $body
            }
            Float::Half => {
                type $F = Half;
                $body
            }
            Float::Single => {
                type $F = Single;
                $body
            }
            Float::Double => {
                type $F = Double;
                $body
            }
            Float::X87 => {
                type $F = X87DoubleExtended;
                $body
            }
            // No gate has the format of two doubles.
            Float::Quad | Float::DoubleDouble => {
                type $F = Quad;
                $body
            }
        }
    };
}

/// Where the fields of a format lie.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub width: u32,
    pub exponent_bits: u32,
    /// The bits below the exponent, less the leading 1 that x87 stores.
    pub fraction_bits: u32,
}

impl Layout {
    pub fn of(format: Float) -> Self {
        let (exponent_bits, fraction_bits) = match format {
            Float::BFloat => (8, 7),
            Float::Half => (5, 10),
            Float::Single => (8, 23),
            Float::Double => (11, 52),
            Float::X87 => (15, 63),
            Float::Quad | Float::DoubleDouble => (15, 112),
        };
        Self { width: Vt::Float(format).bits(), exponent_bits, fraction_bits }
    }

    pub fn sign(self) -> u128 {
        1 << (self.width - 1)
    }

    pub fn infinity(self) -> u128 {
        mask(self.width - 1) & !mask(self.fraction_bits)
    }

    pub fn quiet_bit(self) -> u128 {
        1 << (self.fraction_bits - 1)
    }

    pub fn nan(self) -> u128 {
        self.infinity() | self.quiet_bit()
    }

    pub fn is_nan(self, bits: u128) -> bool {
        bits & !self.sign() > self.infinity()
    }

    /// A positive number with this biased exponent.
    pub fn encode(self, exponent: u128, fraction: u128) -> u128 {
        let low = self.width - 1 - self.exponent_bits;
        let exponent = exponent & mask(self.exponent_bits);
        let stored_one =
            u128::from(low > self.fraction_bits && exponent != 0) << self.fraction_bits;
        exponent << low | stored_one | fraction & mask(self.fraction_bits)
    }

    /// These bits, with the leading 1 of x87 as the exponent needs it.
    pub fn valid(self, bits: u128) -> u128 {
        bits & self.sign() | self.encode(bits >> (self.width - 1 - self.exponent_bits), bits)
    }

    pub fn bias(self) -> u128 {
        mask(self.exponent_bits - 1)
    }
}

/// The number nearest to that which these bits encode.
pub fn to_f64(bits: u128, format: Float) -> f64 {
    match format {
        Float::Single => f32::from_bits(bits as u32).into(),
        Float::Double => f64::from_bits(bits as u64),
        _ => f64::from_bits(convert(bits, format, Float::Double) as u64),
    }
}

/// The encoding nearest to `value`.
pub fn from_f64(value: f64, format: Float) -> u128 {
    match format {
        Float::Single => (value as f32).to_bits().into(),
        Float::Double => value.to_bits().into(),
        _ => convert(value.to_bits().into(), Float::Double, format),
    }
}

/// The encoding nearest to a decimal number, `inf` or `nan`.
pub fn parse(text: &str, format: Float) -> Option<u128> {
    in_format!(format, F => text.parse::<F>().ok().map(|number| number.to_bits()))
}

/// Two to this power, or infinity.
pub(crate) fn power_of_two(power: u32, format: Float) -> u128 {
    let layout = Layout::of(format);
    layout.encode((layout.bias() + u128::from(power)).min(mask(layout.exponent_bits)), 0)
}

/// A quad holds every number of every format.
fn widened(bits: u128, format: Float) -> Quad {
    in_format!(format, F => F::from_bits(bits).convert(&mut false).value)
}

fn narrowed(value: Quad, format: Float) -> u128 {
    in_format!(format, F => FloatConvert::<F>::convert(value, &mut false).value.to_bits())
}

pub(crate) fn convert(bits: u128, from: Float, to: Float) -> u128 {
    narrowed(widened(bits, from), to)
}

impl FloatGate {
    pub(crate) fn arity(self) -> usize {
        match self {
            Self::Add | Self::Mul | Self::Div | Self::Rem | Self::Compare(_) => 2,
            Self::Fma => 3,
            Self::Library(index) => LIBRARY[usize::from(index)].1,
            _ => 1,
        }
    }

    /// `None` if the result is no float.
    pub(crate) fn result_format(self, format: Float) -> Option<Float> {
        match self {
            Self::Compare(_) | Self::ToInteger { .. } => None,
            Self::Convert(to) => Some(to),
            _ => Some(format),
        }
    }

    pub(crate) fn takes_floats(self) -> bool {
        !matches!(self, Self::FromInteger { .. })
    }

    pub(crate) fn gives_nan(self, format: Float, result: u128) -> bool {
        self.result_format(format).is_some_and(|format| Layout::of(format).is_nan(result))
    }

    /// `width` is that of the result, and `from` that of the first input. There is only one NaN.
    pub(crate) fn compute(self, format: Float, width: u32, from: u32, inputs: [u128; 3]) -> u128 {
        let bits = match self {
            Self::Convert(to) => convert(inputs[0], format, to),
            Self::Sqrt => square_root(widened(inputs[0], format), format),
            Self::Library(index) => {
                let [x, y, _] = inputs.map(|bits| to_f64(bits, format));
                from_f64(LIBRARY[usize::from(index)].2(x, y), format)
            }
            _ => in_format!(format, F => self.compute_in::<F>(width, from, inputs)),
        };
        match self.result_format(format).map(Layout::of) {
            Some(layout) if layout.is_nan(bits) => layout.nan(),
            _ => bits,
        }
    }

    fn compute_in<F: rustc_apfloat::Float>(self, width: u32, from: u32, inputs: [u128; 3]) -> u128 {
        let [a, b, c] = inputs.map(|bits| move || F::from_bits(bits));
        let result = match self {
            Self::Add => a() + b(),
            Self::Mul => a() * b(),
            Self::Div => a() / b(),
            Self::Rem => a().c_fmod(b()),
            Self::Fma => a().mul_add(b(), c()),
            Self::ToIntegral(rounding) => a().round_to_integral(match rounding {
                Rounding::Down => Round::TowardNegative,
                Rounding::Up => Round::TowardPositive,
                Rounding::TowardsZero => Round::TowardZero,
                Rounding::NearestEven => Round::NearestTiesToEven,
                Rounding::NearestAway => Round::NearestTiesToAway,
            }),
            Self::FromInteger { is_signed: true } => F::from_i128(sign_extend(inputs[0], from)),
            Self::FromInteger { is_signed: false } => F::from_u128(inputs[0]),
            Self::Compare(condition) => return condition.holds(a().partial_cmp(&b())).into(),
            Self::ToInteger { is_signed: true } => {
                return a().to_i128(128).value as u128 & mask(width);
            }
            _ => return a().to_u128(128).value & mask(width),
        };
        result.value.to_bits()
    }

    /// The bits of a NaN that the gate gives which are left open. A signalling one may pass through.
    pub(crate) fn open_in_nan(self, format: Float, inputs: [u128; 3]) -> u128 {
        let (from, to) =
            (Layout::of(format), Layout::of(self.result_format(format).unwrap_or(format)));
        let is_signalling = |bits: &u128| from.is_nan(*bits) && bits & from.quiet_bit() == 0;
        let may_signal = inputs[..self.arity()].iter().any(is_signalling);
        to.sign() | mask(to.fraction_bits - u32::from(!may_signal))
    }

    /// What its inputs' open bits leave open. The payload of a NaN changes nothing else.
    pub(crate) fn spread(self, format: Float, width: u32, inputs: &[Known<u128>; 3]) -> u128 {
        let layout = Layout::of(format);
        let is_nan = |input: &Known<u128>| self.takes_floats() && layout.is_nan(input.least());
        let is_sign_of_zero =
            |input: &Known<u128>| input.greatest() == layout.sign() || input.open == 0;
        let ignores_zeros = matches!(self, Self::Compare(_) | Self::ToInteger { .. });
        match &inputs[..self.arity()] {
            inputs if inputs.iter().any(is_nan) && !matches!(self, Self::Library(_)) => 0,
            inputs if ignores_zeros && inputs.iter().all(is_sign_of_zero) => 0,
            _ => mask(width),
        }
    }
}

fn square_root(value: Quad, format: Float) -> u128 {
    match value.partial_cmp(&Quad::ZERO) {
        None | Some(Ordering::Less) => return Layout::of(format).nan(),
        _ if value.is_zero() || value.is_infinite() => return narrowed(value, format),
        _ => {}
    }
    // The root gets a few bits more than the format has, the last of which says if it is inexact.
    let root_bits = if format == Float::Quad { 120 } else { 110 };
    let exponent = value.ilogb() - 112;
    let significand = value.scalbn(-exponent).to_u128(128).value;
    let scale = 2 * root_bits - 114 + (exponent & 1);
    let square = BigUint::from(significand) << scale;
    let root = square.sqrt();
    let is_inexact = &root * &root != square;
    let root = Quad::from_u128(root.low() | u128::from(is_inexact)).value;
    narrowed(root.scalbn((exponent - scale) / 2), format)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn square_roots_are_those_of_the_hardware() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let bits = random.u64(..0x7ff0 << 48) >> random.choice([0, 0, 0, 20]).unwrap();
            let root = |bits: u128, format| FloatGate::Sqrt.compute(format, 0, 0, [bits, 0, 0]);
            let (double, single) =
                (f64::from_bits(bits), f32::from_bits(bits as u32 % 0x7f80_0000));
            assert_eq!(root(bits.into(), Float::Double), double.sqrt().to_bits().into());
            assert_eq!(
                root(single.to_bits().into(), Float::Single),
                single.sqrt().to_bits().into()
            );
        }
        let root_of_two = 0x3fff_6a09_e667_f3bc_c908_b2fb_1366_ea95;
        assert_eq!(FloatGate::Sqrt.compute(Float::Quad, 0, 0, [0x4000 << 112, 0, 0]), root_of_two);
    }
}
