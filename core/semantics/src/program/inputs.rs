//! Drawing values for a program's variables, of the kinds at which faults hide.

use dagscope_trace::isd::{Float, mask, sign_extend};
use fastrand::Rng;
use smallvec::SmallVec;

use super::{Instruction, Place, Program};
use crate::circuit::{Gate, Source};
use crate::float::{Layout, from_f64, power_of_two};

/// How the values of one round are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    /// Easy to read, and breaks no `nsw`.
    Small,
    Random,
    Edges,
    /// Each variable in a style of its own.
    Mixed,
    /// Like the variable before it.
    Alike,
}

const STYLES: [Style; 8] = {
    use Style::{Alike, Edges, Mixed, Random, Small};
    [Small, Random, Edges, Mixed, Edges, Mixed, Alike, Mixed]
};

/// What the gates that read a variable say of it.
#[derive(Clone, Debug, Default)]
struct Uses {
    /// The floats in it, each by its lowest bit.
    floats: SmallVec<[(u32, Float); 1]>,
    /// The fewest bits that it is asked to be an extension of, and whether by its sign.
    fits: Option<(u32, bool)>,
}

pub(super) struct Generator<'a> {
    pub program: &'a Program,
    uses: Vec<Uses>,
    /// The program's constants, extended by their signs, with their widths.
    constants: Vec<(u128, u32)>,
}

impl<'a> Generator<'a> {
    pub fn new(program: &'a Program) -> Self {
        let uses = vec![Uses::default(); program.variables.len()];
        let mut generator = Self { program, uses, constants: Vec::new() };
        for (place, &Instruction { gate, width, inputs }) in (0..).zip(&program.instructions) {
            match (gate, program.constant_at(place)) {
                (_, Some(bits @ 2..)) => {
                    generator.constants.push((sign_extend(bits, width) as u128, width))
                }
                (Gate::Float(gate, format), _) if gate.takes_floats() => {
                    program
                        .inputs_of(place)
                        .iter()
                        .for_each(|it| generator.note_float(*it, 0, format, 5));
                }
                (Gate::Fits { bits, is_signed }, _) => {
                    if let Gate::Variable { key, .. } = program.at(inputs[0]).gate {
                        let fits = &mut generator.uses[key as usize].fits;
                        *fits =
                            Some(fits.map_or((bits, is_signed), |it| it.min((bits, is_signed))));
                    }
                }
                _ => {}
            }
        }
        generator
    }

    fn note_float(&mut self, place: Place, low: u32, format: Float, depth: u32) {
        let Instruction { gate, width, inputs: [a, b, c] } = self.program.at(place);
        let Some(depth) = depth.checked_sub(1) else { return };
        match gate {
            Gate::Variable { key, .. } if low + Layout::of(format).width <= width => {
                let floats = &mut self.uses[key as usize].floats;
                if !floats.contains(&(low, format)) {
                    floats.push((low, format));
                }
            }
            Gate::Extract { low: start } => self.note_float(a, low + start, format, depth),
            Gate::Doubt(_) | Gate::Xor | Gate::And | Gate::Or => {
                self.note_float(a, low, format, depth)
            }
            Gate::Concat if low == 0 => self.note_float(a, low, format, depth),
            Gate::Select => {
                [b, c].into_iter().for_each(|arm| self.note_float(arm, low, format, depth))
            }
            _ => {}
        }
    }

    /// Gives every variable a new value.
    pub fn draw(&self, inputs: &mut [u128], round: usize, is_tame: bool, random: &mut Rng) {
        let style = if is_tame { Style::Small } else { STYLES[round % STYLES.len()] };
        for (index, (place, wire)) in self.program.variables.iter().enumerate() {
            let (uses, width) = (&self.uses[index], wire.width());
            let mut bits = match self.program.at(*place).gate {
                Gate::Variable { source: Source::Address { .. }, .. } => random.u128(..),
                Gate::Variable { source: Source::Undefined | Source::Chosen, .. } => {
                    [u128::MAX, random.u128(..), random.u128(..), 0][round % 4]
                }
                _ if style == Style::Alike && index > 0 && random.u8(..4) > 0 => {
                    let other = inputs[index - 1 - random.usize(..index.min(2))];
                    inputs[index] = other & mask(width);
                    continue;
                }
                _ => self.integer(uses.fits.map_or(width, |(bits, _)| bits), style, random),
            };
            for &(low, format) in &uses.floats {
                let float = if is_tame {
                    tame_float(format, random)
                } else {
                    self.float(format, style, random)
                };
                bits = bits & !(mask(Layout::of(format).width) << low) | float << low;
            }
            inputs[index] = mask(width)
                & match uses.fits {
                    // It may be the new side that asks, and wrongly.
                    Some(_) if round % 4 == 3 && random.bool() => {
                        self.integer(width, style, random)
                    }
                    Some((count, true)) => sign_extend(bits, count) as u128,
                    Some((count, false)) => bits & mask(count),
                    None => bits,
                };
        }
    }

    /// Bits above the width may be set.
    pub fn integer(&self, width: u32, style: Style, random: &mut Rng) -> u128 {
        let width = width.min(128);
        let (power, sign) = (1_u128 << random.u32(..width), 1_u128 << (width - 1));
        let jitter = [0, 0, 1, u128::MAX][random.usize(..4)];
        let kind = match style {
            Style::Small => return random.u128(1..14),
            Style::Random => return random.u128(..),
            Style::Edges => random.u8(..8),
            Style::Mixed | Style::Alike => random.u8(..16),
        };
        match kind {
            0 => 0,
            1 => u128::MAX,
            2 => sign.wrapping_add(jitter),
            3 => [1, sign - 1, sign][random.usize(..3)],
            4 => power.wrapping_add(jitter),
            5 => power.wrapping_neg().wrapping_add(jitter),
            6..=8 if let Some((constant, _)) = random.choice(&self.constants) => {
                [*constant, *constant, constant.wrapping_neg()][random.usize(..3)]
                    .wrapping_add(jitter)
            }
            9 => random.u128(..=u128::from(width)),
            10 => random.u128(..) & (power - 1),
            11 => random.u128(..) | power.wrapping_neg(),
            12 => random.u128(..) & power.wrapping_neg(),
            13 => random.u128(..) & random.u128(..) & random.u128(..),
            _ => random.u128(..),
        }
    }

    pub fn float(&self, format: Float, style: Style, random: &mut Rng) -> u128 {
        let layout = Layout::of(format);
        let (fraction, bias) = (random.u128(..), layout.bias());
        // Few digits make products that lie halfway between two floats.
        let short = fraction
            << (layout.fraction_bits - random.u32(1..=layout.fraction_bits.div_ceil(2) + 1));
        let kind = match style {
            Style::Small => return from_f64(f64::from(random.u8(2..26)) / 2.0, format),
            Style::Random => 10,
            Style::Edges => random.u8(..8),
            Style::Mixed | Style::Alike => random.u8(..16),
        };
        let alike = || self.constants.iter().filter(|(_, width)| *width == layout.width);
        let magnitude = match kind {
            0 | 1 => 0,
            2 => layout.infinity(),
            3 => layout.nan(),
            4 => from_f64([1.0, 0.5, 1.5, 2.5, 2.0][random.usize(..5)], format),
            5 => [1, 1, layout.encode(1, 0), layout.encode(2 * bias, u128::MAX)][random.usize(..4)],
            6 if let Some((constant, _)) = alike().nth(random.usize(..alike().count().max(1))) => {
                constant.wrapping_add([0, 0, 1, u128::MAX][random.usize(..4)])
            }
            6 | 7 => {
                let powers = [0, 7, 8, 15, 16, 31, 32, 63, 64, layout.fraction_bits];
                power_of_two(powers[random.usize(..powers.len())], format) - random.u128(..2)
            }
            8 => fraction,
            9 => layout.encode(bias + random.u128(..66).min(bias), fraction),
            10 | 11 => layout.encode(bias - 3 + random.u128(..10), fraction),
            12 => random.u128(1..8),
            _ => layout.encode(bias - 1 + random.u128(..9), short),
        };
        layout.valid(magnitude ^ if random.bool() { layout.sign() } else { 0 })
    }
}

/// A power of two, by which even a quotient is exact.
fn tame_float(format: Float, random: &mut Rng) -> u128 {
    from_f64([1.0, 2.0, 4.0, -1.0, -2.0, 0.5][random.usize(..6)], format)
}
