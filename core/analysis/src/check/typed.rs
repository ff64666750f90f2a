//! The values that a person types for a block's inputs.

use dagscope_semantics::circuit::{Gate, Source, Wire};
use dagscope_semantics::float::{from_f64, parse};
use dagscope_semantics::{Datum, Semantics};
use dagscope_trace::isd::{Float, Vt};
use num_bigint::{BigInt, BigUint};
use rustc_hash::FxHashMap;

use super::text::LaneValue;

/// A value for each variable of a circuit; 0 for one that is left out.
#[derive(Default)]
pub(super) struct Assignment(FxHashMap<Wire, u128>);

impl Assignment {
    pub fn get(&self, variable: Wire) -> Option<u128> {
        self.0.get(&variable).copied()
    }

    /// Whether any of its bits come straight from a variable that has no value yet.
    pub fn is_free(&self, semantics: &Semantics, datum: &Datum) -> bool {
        let mut fields = datum.iter().flat_map(|lane| fields(semantics, lane.bits));
        fields.any(|field| !self.0.contains_key(&field.variable))
    }

    /// Gives it these lanes, as far as its bits come straight from variables. They repeat.
    pub fn set(&mut self, semantics: &Semantics, datum: &Datum, lanes: &[BigUint]) {
        for (lane, bits) in datum.iter().zip(lanes.iter().cycle()) {
            for Field { variable, from, to, width } in fields(semantics, lane.bits) {
                let ones = dagscope_trace::isd::mask(width);
                let part = u128::try_from((bits >> to) & BigUint::from(ones)).unwrap_or(0);
                let value = self.0.entry(variable).or_default();
                *value = *value & !(ones << from) | part << from;
            }
        }
    }
}

/// So many bits of a variable, which lie `from` its lowest bit and go `to` a wire's.
struct Field {
    variable: Wire,
    from: u32,
    to: u32,
    width: u32,
}

fn fields(semantics: &Semantics, wire: Wire) -> Vec<Field> {
    let (mut fields, mut pending) = (Vec::new(), vec![(wire, 0)]);
    let is_input = |wire: Wire| {
        matches!(
            semantics.gate_of(wire),
            Some((Gate::Variable { source: Source::Input | Source::Unknown, .. }, _))
        )
    };
    while let Some((wire, to)) = pending.pop() {
        let width = wire.width();
        match semantics.gate_of(wire) {
            _ if is_input(wire) => fields.push(Field { variable: wire, from: 0, to, width }),
            Some((Gate::Extract { low }, [variable, ..])) if is_input(variable) => {
                fields.push(Field { variable, from: low, to, width })
            }
            Some((Gate::Concat, [low, high, _])) => {
                pending.extend([(low, to), (high, to + low.width())])
            }
            Some((Gate::SignExtend | Gate::Doubt(_), [inner, ..])) => pending.push((inner, to)),
            _ => {}
        }
    }
    fields
}

/// Reads `-3`, `0xff`, `1.5`, `nan` or a list such as `<1, 2>`, for a value of this type and size.
pub(super) fn read(text: &str, ty: Vt, count: usize) -> Result<Vec<BigUint>, String> {
    let words = text.split(['<', '>', ',', ' ']).filter(|word| !word.is_empty());
    let lanes =
        words.map(|word| lane(word, ty.element())).collect::<Result<Vec<BigUint>, String>>()?;
    match lanes.len() {
        0 => Err("there is no number".to_owned()),
        given if given > count => Err(format!("{given} lanes are given, and it has {count}")),
        _ => Ok(lanes),
    }
}

/// Hexadecimal digits give the bits of a float.
fn lane(word: &str, ty: Vt) -> Result<BigUint, String> {
    let (sign, digits) = word.strip_prefix('-').map_or((1, word), |digits| (-1, digits));
    let (radix, digits) = match (digits.split_at_checked(2), ty) {
        (Some(("0x", rest)), _) => (16, rest),
        (Some(("0b", rest)), _) => (2, rest),
        (_, Vt::Float(format)) => {
            return parse(word, format).map(BigUint::from).ok_or(format!("`{word}` is no number"));
        }
        _ => (10, digits),
    };
    let size =
        BigUint::parse_bytes(digits.as_bytes(), radix).ok_or(format!("`{word}` is no integer"))?;
    let (number, end): (BigInt, BigInt) = (BigInt::from(size) * sign, BigInt::from(1) << ty.bits());
    if number >= end || number < -(&end >> 1_u8) {
        return Err(format!("{word} does not fit in {ty}"));
    }
    Ok(((number + &end) % &end).into_parts().1)
}

/// Small numbers that differ from one another, from `first` on, and have at most `width` bits.
pub(super) fn counting(datum: &Datum, first: usize, width: u32) -> Vec<BigUint> {
    let lane = |number: usize| match datum.ty.element() {
        Vt::Float(format) if format != Float::DoubleDouble => from_f64(number as f64, format),
        _ => number as u128 & dagscope_trace::isd::mask(width),
    };
    (first..first + datum.len()).map(|number| lane(number).into()).collect()
}

/// The text that [`read`] takes for these lanes.
pub(super) fn written(lanes: &[LaneValue]) -> String {
    let word = |lane: &LaneValue| {
        let (number, bits) = (lane.number(), &lane.value.bits);
        let short = number.split(' ').next().unwrap_or_default();
        if self::lane(short, lane.ty).as_ref() == Ok(bits) {
            short.to_owned()
        } else {
            format!("{bits:#x}")
        }
    };
    lanes.iter().map(word).collect::<Vec<String>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_as_their_type_has_them() {
        let bits =
            |text, ty| read(text, Vt::parse(ty).unwrap(), 2).map(|lanes| format!("{lanes:?}"));
        assert_eq!(bits("<-1, 0x7f>", "v2i8").unwrap(), "[255, 127]");
        assert_eq!(bits("1.5 -inf", "v2f16").unwrap(), format!("{:?}", [0x3e00, 0xfc00]));
        assert_eq!(bits("0.1", "f80").unwrap(), format!("{:?}", [0x3ffb_cccc_cccc_cccc_cccd_u128]));
        assert_eq!(bits("256", "i8").unwrap_err(), "256 does not fit in i8");
        assert_eq!(bits("1 2 3", "v2i8").unwrap_err(), "3 lanes are given, and it has 2");
        assert!(
            bits("1.5", "i8").is_err() && bits("", "i8").is_err() && bits("1x", "f32").is_err()
        );
    }
}
