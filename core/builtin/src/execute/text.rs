//! Arguments and results as text.

use dagscope_semantics::eval::{from_f64, to_f64};
use dagscope_trace::isd::Vt;

/// The bits of a number of this type, or what is wrong with the text.
pub(super) fn parse(text: &str, ty: Vt) -> Result<u128, String> {
    let (is_negative, digits) = match text.strip_prefix('-') {
        Some(digits) => (true, digits),
        None => (false, text),
    };
    let magnitude = match (digits.strip_prefix("0x").or(digits.strip_prefix("0X")), ty) {
        (Some(hex), Vt::F32 | Vt::F64) if is_negative => {
            return Err(format!("is no {ty}: drop the sign of 0x{hex}"));
        }
        (Some(hex), _) => u128::from_str_radix(hex, 16).ok(),
        (None, Vt::F32) => text.parse().ok().map(|number: f32| number.to_bits().into()),
        (None, Vt::F64) => text.parse().ok().map(|number| from_f64(number, ty)),
        (None, Vt::I1) if matches!(text, "true" | "false") => Some((text == "true").into()),
        (None, _) => digits.parse().ok(),
    };
    match magnitude.ok_or_else(|| format!("is no {ty}"))? {
        bits if (!is_negative || ty.is_float()) && bits <= ty.mask() => Ok(bits),
        bits if is_negative && bits <= ty.sign_bit() => Ok(bits.wrapping_neg() & ty.mask()),
        _ => Err(format!("does not fit in {ty}")),
    }
}

/// An integer as unsigned decimal; a float in the fewest digits that read back exactly.
pub(super) fn print(bits: u128, ty: Vt) -> String {
    match ty {
        Vt::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Vt::F64 => format!("{:?}", to_f64(bits, ty)),
        _ => bits.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_may_be_signed_or_unsigned_but_must_fit() {
        for (text, bits) in [("255", 255), ("-128", 128), ("0x30", 48), ("-0x1", 255)] {
            assert_eq!(parse(text, Vt::I8), Ok(bits));
        }
        for text in ["256", "-129", "", "1.0", "--1"] {
            assert!(parse(text, Vt::I8).is_err(), "{text}");
        }
    }

    #[test]
    fn floats_read_back_exactly() {
        let mut random = fastrand::Rng::with_seed(1);
        for ty in [Vt::F32, Vt::F64] {
            let edges = [0, 1, ty.sign_bit(), from_f64(f64::NEG_INFINITY, ty)];
            for bits in edges.into_iter().chain((0..200).map(|_| random.u128(..) & ty.mask())) {
                if !to_f64(bits, ty).is_nan() {
                    assert_eq!(parse(&print(bits, ty), ty), Ok(bits));
                }
            }
        }
        assert_eq!(parse("0x3f800000", Vt::F32), parse("1", Vt::F32));
    }
}
