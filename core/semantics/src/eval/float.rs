//! Floating-point operations and conversions, rounding to nearest.

use dagscope_trace::isd::{Op, Vt, sign_extend};

use super::NoValue;

/// The number that these bits of an `f32` or `f64` encode.
pub fn to_f64(bits: u128, ty: Vt) -> f64 {
    if ty == Vt::F32 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits as u64) }
}

/// The bits of the `f32` or `f64` nearest to `value`.
pub fn from_f64(value: f64, ty: Vt) -> u128 {
    if ty == Vt::F32 { (value as f32).to_bits().into() } else { value.to_bits().into() }
}

/// `from` is the type of the first operand. Both operands of `fcopysign` have one type.
///
/// An `f32` is computed as an `f64` where rounding twice is known to be harmless.
pub(super) fn compute(op: Op, ty: Vt, from: Vt, bits: [u128; 3]) -> Result<u128, NoValue> {
    use Op::*;
    let [a, b, c] = bits.map(|bits| to_f64(bits, from));
    let single = ty == Vt::F32;
    let integer = sign_extend(bits[0], from.bits());
    let value = match op {
        Fneg => return Ok(bits[0] ^ ty.sign_bit()),
        Fabs => return Ok(bits[0] & !ty.sign_bit()),
        Fcopysign => return Ok(bits[0] & !ty.sign_bit() | bits[1] & ty.sign_bit()),
        FpToSint | FpToUint => return truncate(a, ty, op == FpToSint),
        SintToFp if single => (integer as f32).into(),
        SintToFp => integer as f64,
        UintToFp if single => (bits[0] as f32).into(),
        UintToFp => bits[0] as f64,
        FpExtend | FpRound => a,
        Fadd => a + b,
        Fsub => a - b,
        Fmul => a * b,
        Fdiv => a / b,
        Frem => a % b,
        Fma if single => (a as f32).mul_add(b as f32, c as f32).into(),
        Fma => a.mul_add(b, c),
        Fsqrt => a.sqrt(),
        Fminimum | Fmaximum if a.is_nan() || b.is_nan() => f64::NAN,
        Fminnum | Fmaxnum if a.is_nan() => b,
        Fminnum | Fmaxnum if b.is_nan() => a,
        Fminnum | Fminimum => std::cmp::min_by(a, b, f64::total_cmp),
        Fmaxnum | Fmaximum => std::cmp::max_by(a, b, f64::total_cmp),
        Ffloor => a.floor(),
        Fceil => a.ceil(),
        Ftrunc => a.trunc(),
        Fround => a.round(),
        Froundeven | Frint | Fnearbyint => a.round_ties_even(),
        Fsin => a.sin(),
        Fcos => a.cos(),
        Fexp => a.exp(),
        Fexp2 => a.exp2(),
        Flog => a.ln(),
        Flog2 => a.log2(),
        Flog10 => a.log10(),
        Fpow => a.powf(b),
        _ => return Err(NoValue::NotComputable),
    };
    // Hosts differ in the NaN they make, and a trace must not.
    Ok(from_f64(if value.is_nan() { f64::NAN } else { value }, ty))
}

fn truncate(value: f64, ty: Vt, signed: bool) -> Result<u128, NoValue> {
    let end = 2f64.powi(ty.bits() as i32 - i32::from(signed));
    let range = if signed { -end..end } else { 0.0..end };
    range.contains(&value.trunc()).then(|| saturate(value, ty, signed)).ok_or(NoValue::Poison)
}

/// The integer of type `range` nearest to `value` towards zero, extended; 0 for a NaN.
pub(super) fn saturate(value: f64, range: Vt, signed: bool) -> u128 {
    let largest = (range.mask() >> 1) as i128;
    if signed {
        (value as i128).clamp(-largest - 1, largest) as u128
    } else {
        (value as u128).min(range.mask())
    }
}
