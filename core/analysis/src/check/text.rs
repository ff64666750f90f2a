//! Values as people read them.

use dagscope_semantics::circuit::Wire;
use dagscope_semantics::float::{Layout, to_f64};
use dagscope_semantics::program::{Open, evaluate};
use dagscope_semantics::{Datum, Known, Semantics};
use dagscope_trace::Value;
use dagscope_trace::isd::{Float, Vt};
use num_bigint::BigUint;

/// One lane on one set of inputs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LaneValue {
    pub ty: Vt,
    pub width: u32,
    /// Its open bits are undefined.
    pub value: Known<BigUint>,
    pub is_poison: bool,
    /// Whether any bit rests on something that is not understood.
    pub is_unknown: bool,
}

/// The lanes of each of these values, when each variable is what `input` gives.
pub(super) fn lanes_of(
    semantics: &Semantics,
    data: &[&Datum],
    input: impl Fn(Wire) -> u128,
) -> Vec<Vec<LaneValue>> {
    let wires: Vec<Wire> = data
        .iter()
        .flat_map(|datum| datum.iter().flat_map(|lane| [lane.bits, lane.poison]))
        .collect();
    let [values, doubts] =
        [Open::UNDEFINED, Open::UNKNOWN].map(|open| evaluate(semantics, &wires, open, &input));
    let mut results = values.chunks(2).zip(doubts.chunks(2));
    let mut lanes = |datum: &&Datum| {
        let lane = |(value, doubt): (&[Known<BigUint>], &[Known<BigUint>])| LaneValue {
            ty: datum.ty.element(),
            width: datum.width(),
            value: value[0].clone(),
            is_poison: value[1].bits != BigUint::ZERO,
            is_unknown: doubt[0].open.clone() | &value[0].open != value[0].open,
        };
        results.by_ref().take(datum.len()).map(lane).collect()
    };
    data.iter().map(&mut lanes).collect()
}

impl LaneValue {
    /// As if it were no poison.
    pub fn number(&self) -> String {
        let Known { bits, open } = &self.value;
        match (self.ty, u128::try_from(bits)) {
            _ if open.count_ones() == u64::from(self.width) => "undef".to_owned(),
            (Vt::Float(format), Ok(bits)) if Layout::of(format).is_nan(bits) => "NaN".to_owned(),
            _ if *open != BigUint::ZERO => {
                format!("{:#x} (bits {open:#x} undefined)", bits ^ (bits & open))
            }
            (Vt::Float(Float::Single), Ok(bits)) => format!("{:?}", f32::from_bits(bits as u32)),
            (Vt::Float(format @ Float::Double), Ok(bits)) => format!("{:?}", to_f64(bits, format)),
            (Vt::Float(format), Ok(bits)) => {
                format!("{:?} ({bits:#x})", to_f64(bits, format) as f32)
            }
            (_, Ok(small @ ..10)) => small.to_string(),
            _ => format!("{bits:#x}"),
        }
    }

    /// An integer in decimal too.
    pub fn in_full(&self) -> String {
        let (text, bits) = (self.text(), &self.value.bits);
        let is_plain =
            self.ty.is_int() && text.starts_with("0x") && self.value.open == BigUint::ZERO;
        match bits.bit(u64::from(self.width) - 1) {
            true if is_plain => format!("{text} = -{}", (BigUint::from(1_u8) << self.width) - bits),
            false if is_plain => format!("{text} = {bits}"),
            _ => text,
        }
    }

    /// A card has little room, and most lanes of a mask are all ones.
    fn brief(&self) -> String {
        let text = self.text();
        let is_all_ones = self.value.bits.count_ones() == u64::from(self.width)
            && self.value.open == BigUint::ZERO;
        if is_all_ones && text.starts_with("0x") { "-1".to_owned() } else { text }
    }

    pub fn text(&self) -> String {
        match self {
            Self { is_poison: true, .. } => "poison".to_owned(),
            Self { is_unknown: true, .. } => "?".to_owned(),
            _ => self.number(),
        }
    }
}

/// A scalar, or at most so many lanes in angle brackets.
pub(super) fn listed(lanes: &[LaneValue], most: usize, text: fn(&LaneValue) -> String) -> String {
    let shown: Vec<String> = lanes.iter().take(most).map(text).collect();
    match &shown[..] {
        [only] => only.clone(),
        _ => format!("<{}{}>", shown.join(", "), if lanes.len() > most { ", …" } else { "" }),
    }
}

/// What a picture shows beside each value of which anything is known.
pub(super) fn annotations(values: &[(Value, Vec<LaneValue>)]) -> Vec<(Value, String)> {
    const LANES_ON_A_CARD: usize = 8;
    let known = values.iter().filter(|(_, lanes)| !lanes.iter().all(|lane| lane.is_unknown));
    let on_a_card = |lanes: &[LaneValue]| match lanes {
        [scalar] => scalar.text(),
        _ => listed(lanes, LANES_ON_A_CARD, LaneValue::brief),
    };
    known.map(|(value, lanes)| (*value, on_a_card(lanes))).collect()
}
