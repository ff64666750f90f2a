//! The details of an entry of the constant pool, which hold its value as IR writes it:
//! `<<2 x i32> <i32 7, i32 poison>> 0`.

use crate::isd::{Float, Vt};

/// A longer entry is left unread.
const MAX_ELEMENTS: usize = 4096;

/// A number, or a vector or an array of numbers, in the constant pool.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PoolEntry {
    /// A whole number of bytes wide.
    pub element: Vt,
    /// The bits of each element; `None` where it is undefined.
    pub elements: Box<[Option<u128>]>,
    /// Where in the entry the node points.
    pub offset: i64,
    pub target_flags: u32,
}

impl PoolEntry {
    pub(super) fn read(details: &str, target_flags: u32) -> Option<Self> {
        let (constant, offset) = details.strip_prefix('<')?.rsplit_once('>')?;
        let offset = offset.trim_start_matches([' ', '+']).parse().ok()?;
        let (count, element, value) = match constant.strip_prefix(['<', '[']) {
            Some(aggregate) => {
                let (count, rest) = aggregate.split_once(" x ")?;
                let (element, value) = rest.split_once(['>', ']'])?;
                (count.parse().ok().filter(|count| *count <= MAX_ELEMENTS)?, element, value.trim())
            }
            None => constant.split_once(' ').map(|(element, value)| (1, element, value))?,
        };
        let element = scalar_type(element)?;
        let typed = |text: &str| number(text.rsplit(' ').next()?, element);
        let elements: Box<[Option<u128>]> = if let Some(list) = value.strip_prefix(['<', '[']) {
            list.strip_suffix(['>', ']'])?.split(", ").map(typed).collect::<Option<_>>()?
        } else if let Some(string) = value.strip_prefix("c\"") {
            bytes(string.strip_suffix('"')?)?.into_iter().map(|byte| Some(byte.into())).collect()
        } else {
            let one = value.strip_prefix("splat (").and_then(|rest| rest.strip_suffix(')'));
            vec![one.map_or_else(|| number(value, element), typed)?; count].into()
        };
        (elements.len() == count).then_some(Self { element, elements, offset, target_flags })
    }
}

fn scalar_type(name: &str) -> Option<Vt> {
    let ty = match name {
        "half" => Vt::Float(Float::Half),
        "bfloat" => Vt::Float(Float::BFloat),
        "float" => Vt::F32,
        "double" => Vt::F64,
        "x86_fp80" => Vt::Float(Float::X87),
        "fp128" => Vt::Float(Float::Quad),
        _ => Vt::parse(name).filter(|ty| ty.is_int())?,
    };
    (ty.bits() <= 128 && ty.bits().is_multiple_of(8)).then_some(ty)
}

/// The outer `None` is for text that cannot be read.
fn number(text: &str, ty: Vt) -> Option<Option<u128>> {
    let hex = |digits: &str| u128::from_str_radix(digits, 16).ok();
    let bits = match text {
        "undef" | "poison" => return Some(None),
        "zeroinitializer" => 0,
        _ if ty.is_int() => text.parse::<i128>().ok()?.cast_unsigned(),
        _ if let Some(digits) = text.strip_prefix("0xL") => hex(digits)?.rotate_left(64),
        _ if let Some(digits) =
            ["f0x", "0xH", "0xR", "0xK"].iter().find_map(|prefix| text.strip_prefix(prefix)) =>
        {
            hex(digits)?
        }
        _ if let Some(digits) = text.strip_prefix("0x") => from_double(hex(digits)? as u64, ty)?,
        _ => from_double(text.parse::<f64>().ok().filter(|it| !it.is_nan())?.to_bits(), ty)?,
    };
    Some(Some(bits & ty.mask()))
}

/// IR writes a float as the double of the same value. A NaN keeps its payload: it may be a mask.
fn from_double(bits: u64, ty: Vt) -> Option<u128> {
    let value = f64::from_bits(bits);
    match ty {
        Vt::F64 => Some(bits.into()),
        Vt::F32 if value.is_nan() => Some((bits >> 63 << 31 | bits >> 29 & 0x7fff_ffff).into()),
        Vt::F32 => Some((value as f32).to_bits().into()),
        _ => None,
    }
}

/// The bytes of a string in which `\1F` is a byte and `\\` a backslash.
fn bytes(mut text: &str) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some((plain, escaped)) = text.split_once('\\') {
        bytes.extend(plain.bytes());
        let (byte, length) = match escaped.starts_with('\\') {
            true => (b'\\', 1),
            false => (u8::from_str_radix(escaped.get(..2)?, 16).ok()?, 2),
        };
        bytes.push(byte);
        text = &escaped[length..];
    }
    bytes.extend(text.bytes());
    Some(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn elements(details: &str) -> Option<Vec<Option<u128>>> {
        PoolEntry::read(details, 0).map(|entry| entry.elements.into())
    }

    #[test]
    fn every_way_of_writing_a_constant_gives_its_bits() {
        for (details, expected) in [
            ("<<2 x i16> <i16 -1, i16 poison>> 0", vec![Some(0xffff), None]),
            ("<<2 x i8> splat (i8 7)> 0", vec![Some(7); 2]),
            ("<<2 x double> zeroinitializer> + 8", vec![Some(0); 2]),
            (
                "<[2 x float] [float 1.000000e+00, float -0.000000e+00]> 0",
                vec![Some(0x3f80_0000), Some(1 << 31)],
            ),
            ("<float 0x7FFFFFFFE0000000> 0", vec![Some(0x7fff_ffff)]),
            ("<half 0xH3C00> 0", vec![Some(0x3c00)]),
            ("<fp128 0xL00000000000000003FFF000000000000> 0", vec![Some(0x3fff << 112)]),
            (r#"<[3 x i8] c"\1F>\\"> 0"#, vec![Some(0x1f), Some(0x3e), Some(0x5c)]),
        ] {
            assert_eq!(elements(details), Some(expected), "{details}");
        }
        for other in ["<ptr @g> 0", "<<8 x i1> splat (i1 true)> 0", "<<3 x i8> <i8 1>> 0", "<> 0"] {
            assert_eq!(elements(other), None, "{other}");
        }
    }
}
