//! Changing inputs so that a gate gets a wanted value, by undoing the gates below it one by one.
//!
//! It is a guess: other paths from the same inputs may spoil it, and the next run will tell.

use dagscope_trace::isd::{Float, mask, sign_extend};
use fastrand::Rng;

use super::inputs::{Generator, Style};
use super::{Instruction, Place};
use crate::circuit::{Gate, Source};
use crate::float::{FloatGate, Layout, from_f64};
use crate::word::{Known, Word};

/// The most gates that one change looks at.
const FUEL: u32 = 400;

pub(super) struct Steering<'a, W> {
    generator: &'a Generator<'a>,
    /// What the inputs gave before the change.
    values: &'a [Known<W>],
    inputs: &'a mut [u128],
    random: &'a mut Rng,
    fuel: u32,
}

impl<'a, W: Word> Steering<'a, W> {
    pub fn new(
        generator: &'a Generator<'a>,
        values: &'a [Known<W>],
        inputs: &'a mut [u128],
        random: &'a mut Rng,
    ) -> Self {
        Self { generator, values, inputs, random, fuel: FUEL }
    }

    /// Brings one of these gates to a point at which its behaviour turns.
    pub fn provoke(&mut self, targets: &[Place]) {
        let place = targets[self.random.usize(..targets.len())];
        let Instruction { gate, width, inputs: [a, b, _] } = self.generator.program.at(place);
        let jitter = [0, 0, 1, u128::MAX][self.random.usize(..4)];
        match gate {
            Gate::Equal if self.value(place) == 0 => self.make(place, 1),
            Gate::Equal
            | Gate::UnsignedLess
            | Gate::SignedLess
            | Gate::Float(FloatGate::Compare(_), _) => {
                let (free, other) = self.either(a, b);
                self.make(free, self.value(other).wrapping_add(jitter));
            }
            Gate::Shl | Gate::Srl | Gate::Sra if !self.is_constant(b) => {
                let amount = [0, width - 1, self.random.u32(..width)][self.random.usize(..3)];
                self.make(b, amount.into());
            }
            Gate::Select => self.make(a, !self.value(a)),
            Gate::Float(FloatGate::Fma, format) if self.random.bool() => {
                self.make_a_tie(place, format)
            }
            Gate::Float(..) => self.redraw_an_input(place),
            _ if width == 1 => self.make(place, !self.value(place)),
            _ => {
                let edge = self.generator.integer(width, Style::Edges, self.random);
                self.make(place, edge);
            }
        }
    }

    pub fn make(&mut self, place: Place, wanted: u128) {
        self.make_bits(place, wanted, u128::MAX);
    }

    /// Tries to give the bits in `care` the values that they have in `wanted`.
    fn make_bits(&mut self, place: Place, wanted: u128, care: u128) {
        let Instruction { gate, width, inputs: [a, b, c] } = self.generator.program.at(place);
        let (now, care) = (self.value(place), care & mask(width));
        let wrong = (now ^ wanted) & care;
        if wrong == 0 || self.fuel == 0 || gate == Gate::Constant {
            return;
        }
        self.fuel -= 1;
        let (wanted, from) = (now ^ wrong, self.generator.program.at(a).width);
        let below = mask(care.length());
        match gate {
            Gate::Variable { source: Source::Address { .. }, .. } => {}
            Gate::Variable { key, .. } => {
                let input = &mut self.inputs[key as usize];
                *input = *input & !care | wanted & care;
            }
            Gate::Doubt(_) => self.make_bits(a, wanted, care),
            Gate::Xor => {
                let (free, other) = self.either(a, b);
                self.make_bits(free, wanted ^ self.value(other), care);
            }
            Gate::Add => {
                let (free, other) = self.either(a, b);
                self.make_bits(free, wanted.wrapping_sub(self.value(other)), below);
            }
            Gate::Sub if self.either(a, b).0 == a => {
                self.make_bits(a, wanted.wrapping_add(self.value(b)), below)
            }
            Gate::Sub => self.make_bits(b, self.value(a).wrapping_sub(wanted), below),
            Gate::And | Gate::Or => {
                let needs_both = care & if gate == Gate::And { wanted } else { !wanted };
                let (free, other) = self.either(a, b);
                self.make_bits(other, wanted, needs_both);
                self.make_bits(free, wanted, needs_both | wrong);
            }
            Gate::Mul => {
                let (free, other) = self.either(a, b);
                let zeros = self.value(other).trailing_zeros().min(127);
                let quotient = (wanted >> zeros).wrapping_mul(inverse(self.value(other) >> zeros));
                self.make_bits(free, quotient, below);
            }
            Gate::Udiv | Gate::Sdiv => self.make(a, wanted.wrapping_mul(self.value(b))),
            Gate::Urem | Gate::Srem => {
                let multiple = self.value(b).wrapping_mul(self.random.u128(..4));
                self.make(a, wanted.wrapping_add(multiple));
            }
            Gate::Shl | Gate::Srl | Gate::Sra => self.make_shifted(place, wanted, care),
            Gate::Select
                if self.is_constant(if self.value(a) == 1 { b } else { c })
                    || self.random.u8(..4) == 0 =>
            {
                self.make_bits(if self.value(a) == 1 { c } else { b }, wanted, care);
                self.make(a, !self.value(a));
            }
            Gate::Select => self.make_bits(if self.value(a) == 1 { b } else { c }, wanted, care),
            Gate::Concat => {
                self.make_bits(a, wanted, care);
                self.make_bits(b, wanted.unbounded_shr(from), care.unbounded_shr(from));
            }
            Gate::Extract { low } => {
                self.make_bits(a, wanted.unbounded_shl(low), care.unbounded_shl(low))
            }
            Gate::SignExtend if wrong.unbounded_shr(from) != 0 => {
                let sign = 1 << (from - 1);
                self.make_bits(a, wanted & !sign | !now & sign, care | sign);
            }
            Gate::SignExtend => self.make_bits(a, wanted, care),
            Gate::Popcount => self.make(a, mask(wanted.min(128) as u32)),
            Gate::Equal => {
                let (free, other) = self.either(a, b);
                let change = if wanted == 1 { 0 } else { 1 << self.random.u32(..from.min(128)) };
                self.make(free, self.value(other) ^ change);
            }
            Gate::UnsignedLess | Gate::SignedLess => self.make_ordered(place, wanted == 1),
            Gate::Fits { bits, is_signed } => {
                let value = self.value(a);
                let fitting =
                    if is_signed { sign_extend(value, bits) as u128 } else { value & mask(bits) };
                self.make(
                    a,
                    if wanted == 1 { fitting } else { value ^ 1_u128.unbounded_shl(bits) },
                );
            }
            Gate::Float(FloatGate::Convert(to), format) => {
                self.make(a, crate::float::convert(wanted, to, format))
            }
            Gate::Float(FloatGate::ToIntegral(_), _) => self.make(a, wanted),
            Gate::Float(FloatGate::FromInteger { is_signed }, format) => {
                let number =
                    FloatGate::ToInteger { is_signed }.compute(format, from, width, [wanted, 0, 0]);
                let jitter = self.random.i128(-2..=2);
                self.make(a, number.wrapping_add_signed(jitter));
            }
            Gate::Float(FloatGate::ToInteger { is_signed }, format) => {
                self.make(
                    a,
                    FloatGate::FromInteger { is_signed }.compute(
                        format,
                        from,
                        width,
                        [wanted, 0, 0],
                    ),
                );
            }
            Gate::Float(..) | Gate::Unknown { .. } | Gate::Constant => self.redraw_an_input(place),
        }
    }

    fn make_shifted(&mut self, place: Place, wanted: u128, care: u128) {
        let Instruction { gate, width, inputs: [value, amount, _] } =
            self.generator.program.at(place);
        let by = self.value(amount).min(width.into()) as u32;
        if by == width || self.is_constant(value) {
            let other = self.random.u32(..width);
            self.make(amount, other.into());
        } else if gate == Gate::Shl {
            self.make_bits(value, wanted.unbounded_shr(by), care.unbounded_shr(by));
        } else {
            let kept = width - by;
            let sign = if gate == Gate::Sra && care.unbounded_shr(kept) != 0 {
                1_u128.unbounded_shl(width - 1)
            } else {
                0
            };
            let is_negative = (wanted & care).unbounded_shr(kept) != 0;
            let wanted = wanted.unbounded_shl(by) & !sign | if is_negative { sign } else { 0 };
            self.make_bits(value, wanted, care.unbounded_shl(by) | sign);
        }
    }

    fn make_ordered(&mut self, place: Place, is_less: bool) {
        let Instruction { gate, inputs: [a, b, _], .. } = self.generator.program.at(place);
        let all = mask(self.generator.program.at(a).width);
        let sign = if gate == Gate::SignedLess { all ^ all >> 1 } else { 0 };
        let (free, other) = self.either(a, b);
        let (bound, gap) = (self.value(other) ^ sign, u128::from(is_less));
        let range = match (free == a) == is_less {
            true => 0..=bound.saturating_sub(gap),
            false => bound.saturating_add(gap).min(all)..=all,
        };
        let choices = [
            *range.start(),
            *range.end(),
            self.random.u128(range.clone()),
            self.random.u128(range),
        ];
        let value = choices[self.random.usize(..choices.len())];
        self.make(free, value ^ sign);
    }

    /// A product that lies halfway between two floats, and an addend so small that only an exact sum
    /// shows it. Rounding twice then goes the wrong way.
    fn make_a_tie(&mut self, fma: Place, format: Float) {
        let layout = Layout::of(format);
        let odd = self.random.u128(..) & mask(layout.fraction_bits - 2) | 1;
        let large = layout.encode(layout.bias() + layout.bias() / 2, odd);
        let tiny = if self.random.bool() { layout.sign() | 1 } else { 1 };
        let inputs = self.generator.program.at(fma).inputs;
        inputs
            .into_iter()
            .zip([from_f64(1.5, format), large, tiny])
            .for_each(|(input, value)| self.make(input, value));
    }

    fn redraw_an_input(&mut self, place: Place) {
        let program = self.generator.program;
        let Some(&input) = self.random.choice(program.inputs_of(place)) else { return };
        let value = match program.at(place).gate {
            Gate::Float(gate, format) if gate.takes_floats() => {
                self.generator.float(format, Style::Mixed, self.random)
            }
            // An integer that lies just beside halfway between two floats.
            Gate::Float(_, format) if self.random.bool() => {
                let kept = Layout::of(format).fraction_bits + 1;
                let room = program.at(input).width.saturating_sub(kept + 1).min(127);
                let halfway = (self.random.u128(..) & mask(kept) | 1 << (kept - 1)) << 1 | 1;
                (halfway << self.random.u32(..=room)).wrapping_add_signed(self.random.i128(-1..=1))
            }
            _ => self.generator.integer(program.at(input).width, Style::Mixed, self.random),
        };
        self.make(input, value);
    }

    /// One of two inputs to change, and the other.
    fn either(&mut self, a: Place, b: Place) -> (Place, Place) {
        if self.is_constant(b) || (!self.is_constant(a) && self.random.bool()) {
            (a, b)
        } else {
            (b, a)
        }
    }

    fn is_constant(&self, place: Place) -> bool {
        self.generator.program.at(place).gate == Gate::Constant
    }

    fn value(&self, place: Place) -> u128 {
        self.values[place as usize].bits.low()
    }
}

/// The inverse of an odd number modulo 2¹²⁸. Each of Newton's steps doubles the bits that are right.
fn inverse(odd: u128) -> u128 {
    (0..6).fold(odd, |guess, _| guess.wrapping_mul(2_u128.wrapping_sub(odd.wrapping_mul(guess))))
}
