//! What holds of a value whatever the inputs.

use num_bigint::BigUint;

use super::{Instruction, Open, Place, Program};
use crate::circuit::{Circuit, Gate, Wire};
use crate::word::{Known, Word};

/// What all lanes of a value have in common.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KnownBits {
    pub width: u32,
    pub bits: Known<BigUint>,
    /// How many of the highest bits are known to be equal.
    pub sign_bits: u32,
}

impl KnownBits {
    /// `None` for no lanes.
    pub fn of(circuit: &Circuit, lanes: &[Wire]) -> Option<Self> {
        let (program, places) = Program::of(circuit, lanes);
        let mut values = program.values::<BigUint>();
        program.run(&vec![0; program.variables.len()], Open::ALL, &mut values);
        let mut sign_bits: Vec<u32> = Vec::new();
        for (place, value) in (0..).zip(&values) {
            let width = program.at(place).width;
            let least_inverted = value.least().xor(&BigUint::ones(width));
            let known = width - value.greatest().length().min(least_inverted.length());
            sign_bits.push(program.sign_bits(place, &sign_bits).max(known).clamp(1, width));
        }
        let common = |a: Known<BigUint>, b: Known<BigUint>| Known {
            open: a.open.or(&b.open).or(&a.bits.xor(&b.bits)),
            bits: a.bits,
        };
        Some(Self {
            width: lanes.first()?.width(),
            bits: places.iter().map(|place| values[*place as usize].clone()).reduce(common)?,
            sign_bits: places.iter().map(|place| sign_bits[*place as usize]).min()?,
        })
    }

    /// Such as `0000???? ??????00`, the highest bit first.
    pub fn pattern(&self) -> String {
        let bit = |index: u32| {
            let digit = match (Word::bit(&self.bits.open, index), Word::bit(&self.bits.bits, index))
            {
                (true, _) => "?",
                (false, true) => "1",
                (false, false) => "0",
            };
            [digit, if index.is_multiple_of(8) && index > 0 { " " } else { "" }]
        };
        (0..self.width).rev().flat_map(bit).collect()
    }
}

impl Program {
    /// What the sign bits of a gate's inputs say of its own.
    fn sign_bits(&self, place: Place, known: &[u32]) -> u32 {
        let Instruction { gate, width, inputs } = self.at(place);
        if gate.arity() == 0 {
            return 1;
        }
        let [a, b, c] = inputs.map(|input| known[input as usize]);
        let from = self.at(inputs[0]).width;
        let amount = self.constant_at(inputs[1]).map(|amount| amount.min(width.into()) as u32);
        match gate {
            Gate::SignExtend => a + width - from,
            Gate::Sra => a + amount.unwrap_or(0),
            Gate::Shl => a.saturating_sub(amount.unwrap_or(width)),
            Gate::Extract { low } => a.saturating_sub(from - low - width),
            Gate::And | Gate::Or | Gate::Xor => a.min(b),
            Gate::Add | Gate::Sub => a.min(b) - 1,
            Gate::Mul => (a + b).saturating_sub(width + 1),
            Gate::Select => b.min(c),
            _ => 1,
        }
    }
}
