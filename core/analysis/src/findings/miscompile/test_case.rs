//! The sets of inputs that a block is run on: registers, addresses and memory, all from a number.

use dagscope_semantics::eval;
use dagscope_trace::isd::{Op, Vt};
use rustc_hash::{FxHashMap, FxHashSet};

use super::tape::{Kind, Slot, Tape};
use super::value::asserted;

/// How many sets of inputs each DAG is run on, and how many more if it rounds floats.
const CASES: u64 = 32;
const ROUNDING_CASES: u64 = 16;

/// What the block itself says about its inputs.
#[derive(Debug, Default)]
pub(super) struct InputHints {
    /// Inputs that addresses start from. Kept apart, they make fewer runs invalid.
    pointers: FxHashSet<u64>,
    /// Inputs that are asserted to be extended from a type, and whether with their sign.
    extended: FxHashMap<u64, (Vt, bool)>,
    /// The block's constants: faults hide next to them.
    constants: Vec<u128>,
    rounds: bool,
}

impl InputHints {
    pub fn new(tape: &Tape) -> Self {
        let mut hints = Self::default();
        let blocks: FxHashSet<u64> = tape.branches.iter().map(|(_, block)| *block).collect();
        let kind = |slot: Slot| &tape.operations[slot].kind;
        for operation in &tape.operations {
            match &operation.kind {
                Kind::Constant(bits) if !blocks.contains(&(*bits as u64)) => {
                    hints.constants.push(asserted(*bits, operation.ty, true))
                }
                Kind::Compute { op: op @ (Op::AssertSext | Op::AssertZext), operands, .. } => {
                    if let &[value, narrow] = operands.as_slice()
                        && let (Kind::Input(key), Kind::Type(narrow)) = (kind(value), kind(narrow))
                    {
                        hints.extended.insert(*key, (*narrow, *op == Op::AssertSext));
                    }
                }
                Kind::Compute {
                    op: Op::Fadd | Op::Fsub | Op::Fmul | Op::Fdiv | Op::Fma, ..
                } => {
                    hints.rounds = true;
                }
                _ => {}
            }
        }
        hints.constants.sort_unstable();
        hints.constants.dedup();
        let mut seen = FxHashSet::default();
        for access in &tape.accesses {
            let mut slot = access.address;
            while let Kind::Compute { op: Op::Add, operands, .. } = kind(slot)
                && let Some(first) = operands.first().filter(|_| seen.insert(slot))
            {
                slot = *first;
            }
            if let Kind::Input(key) = kind(slot) {
                hints.pointers.insert(*key);
            }
        }
        hints
    }

    pub fn cases(&self) -> u64 {
        CASES + if self.rounds { ROUNDING_CASES } else { 0 }
    }
}

/// How the values of one set of inputs are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Style {
    /// Gives counterexamples that are easy to read, and breaks no `nsw`.
    Small,
    Random,
    Edges,
    /// Makes compares between inputs come out equal.
    Alike,
    /// Each input in a style of its own.
    Mixed,
    /// Floats of like size with every digit in use, also in memory, where a last bit shows.
    Rounding,
}

/// Every other set is one of edge values.
const STYLES: [Style; 8] = {
    use Style::{Alike, Edges, Mixed, Random, Small};
    [Small, Edges, Random, Edges, Mixed, Edges, Alike, Edges]
};
/// How many edge values a type has. The first so many sets of that style give each input all of them.
const EDGES_OF_A_TYPE: u64 = 6;

/// What is taken to be so of the target, where the source does not say.
#[derive(Clone, Copy, Debug)]
pub(super) struct Assumptions {
    pub big_endian: bool,
    /// No address is wider, even where a wider register holds it.
    pub pointer_bits: u32,
    /// Whether to doubt the bits of each symbol's address, and to ignore the top byte of a 64-bit
    /// address. A target may know the former, and its hardware may do the latter.
    pub addresses_are_unknown: bool,
}

pub(super) struct TestCase<'a> {
    pub number: u64,
    seed: u64,
    style: Style,
    hints: &'a InputHints,
    pub assumptions: Assumptions,
    /// What stands in bits that are left open.
    pub garbage: u128,
}

/// A hash whose every bit depends on every bit of both arguments.
pub(super) fn mix(a: u64, b: u64) -> u64 {
    fastrand::Rng::with_seed(a.rotate_left(23) ^ b.wrapping_mul(0x9e37_79b9_7f4a_7c15)).u64(..)
}

pub(super) fn widen(seed: u64) -> u128 {
    u128::from(mix(seed, 1)) << 64 | u128::from(mix(seed, 2))
}

impl<'a> TestCase<'a> {
    pub fn new(number: u64, hints: &'a InputHints, assumptions: Assumptions) -> Self {
        let seed = mix(number, 0);
        let garbage = if number.is_multiple_of(2) { u128::MAX } else { widen(seed) };
        let style =
            if number < CASES { STYLES[number as usize % STYLES.len()] } else { Style::Rounding };
        Self { number, seed, style, hints, assumptions, garbage }
    }

    pub fn input(&self, key: u64, ty: Vt) -> u128 {
        let bits = match self.hints.extended.get(&key) {
            Some(&(narrow, signed)) => asserted(self.integer(key, narrow), narrow, signed),
            None if self.hints.pointers.contains(&key) && self.style != Style::Mixed => {
                self.address(key, ty)
            }
            None if ty.is_float() => self.float(mix(self.seed, key), ty),
            None => self.integer(key, ty),
        };
        bits & ty.mask()
    }

    /// Never null, far from wrapping, and aligned as well as the compiler can have assumed.
    pub fn address(&self, key: u64, ty: Vt) -> u128 {
        let ty = Vt::Int(ty.bits().min(self.assumptions.pointer_bits));
        let alignment = ty.bits().min(32) / 2;
        (widen(mix(self.seed, key)) & ty.mask() >> 2 | ty.sign_bit() >> 1) >> alignment << alignment
    }

    /// What memory holds before the block runs.
    pub fn byte(&self, address: u128) -> u8 {
        let draw = |at: u128| mix(self.seed, at as u64);
        match self.style {
            Style::Small if address % 4 == if self.assumptions.big_endian { 3 } else { 0 } => {
                draw(address) as u8 % 16
            }
            Style::Small => 0,
            Style::Alike => [0, 0xff, 0x80][(self.seed % 3) as usize],
            Style::Edges => [0, 0, 0xff, 0xff, 0x80, 0x7f, 1][(draw(address) % 7) as usize],
            // The byte with the sign and the top of the exponent.
            Style::Rounding if address % 4 == if self.assumptions.big_endian { 0 } else { 3 } => {
                [0x40, 0xc0][draw(address) as usize % 2]
            }
            Style::Random | Style::Mixed | Style::Rounding => draw(address) as u8,
        }
    }

    fn integer(&self, key: u64, ty: Vt) -> u128 {
        let draw = mix(self.seed, key);
        match self.style {
            Style::Small => u128::from(draw % 13 + 2),
            Style::Random | Style::Rounding => widen(draw),
            Style::Edges => self.edge(self.number / 2, mix(0, key) >> 8, ty),
            Style::Alike => self.edge(self.seed % (2 * EDGES_OF_A_TYPE), self.seed >> 8, ty),
            Style::Mixed if draw.is_multiple_of(3) => widen(draw),
            Style::Mixed => self.edge(draw % (2 * EDGES_OF_A_TYPE), draw >> 8, ty),
        }
    }

    /// The type's edges in the first rounds, then the block's constants and their neighbours.
    /// Each input starts at a place of its own.
    fn edge(&self, round: u64, start: u64, ty: Vt) -> u128 {
        let constants = &self.hints.constants;
        let power = 1 << (mix(self.seed, start) % u64::from(ty.bits().max(1)));
        if round < EDGES_OF_A_TYPE {
            let edges = [0, 1, u128::MAX, ty.sign_bit(), ty.mask() >> 1, power];
            edges[((round + start) % EDGES_OF_A_TYPE) as usize]
        } else if constants.is_empty() || round.is_multiple_of(5) {
            [power - 1, !power][start as usize % 2]
        } else {
            let at = (round + start) as usize % (3 * constants.len());
            constants[at % constants.len()].wrapping_add([0, 1, u128::MAX][at / constants.len()])
        }
    }

    fn float(&self, draw: u64, ty: Vt) -> u128 {
        let edges = [0.0, -0.0, 1.0, -1.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 0.1];
        let value = match self.style {
            Style::Small => (draw % 13) as f64 + 1.5,
            Style::Alike => edges[self.seed as usize % edges.len()],
            Style::Edges => edges[draw as usize % edges.len()],
            Style::Random | Style::Mixed | Style::Rounding => {
                draw as i64 as f64 / (1u64 << 55) as f64
            }
        };
        eval::from_f64(value, ty)
    }
}
