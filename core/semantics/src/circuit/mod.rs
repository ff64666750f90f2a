//! The one language into which every node is translated: gates on vectors of bits.
//!
//! The gates are few, have a value for all inputs, and mean what SMT-LIB's functions of their names
//! mean. Poison is one more wire. Equal gates on equal wires are one wire, so two computations that
//! differ only in how they move bits about come out as the very same wires.

mod arithmetic;
mod bits;

use std::cell::RefCell;
use std::hash::{Hash, Hasher};

use dagscope_trace::isd::{Float, mask, sign_extend};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHasher};

use crate::float::FloatGate;
use crate::word::Known;

/// The output of a gate, or a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Wire {
    /// Of its gate, or `LITERAL`.
    index: u32,
    width: u32,
    /// Most constants are small, and are held here, extended by their sign.
    literal: i64,
}

const LITERAL: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    /// One that is too large for a literal. Its inputs hold its low and its high 64 bits.
    Constant,
    /// Variables with one key and one width are the same.
    Variable {
        key: u64,
        source: Source,
    },
    Add,
    Sub,
    Mul,
    Udiv,
    Urem,
    Sdiv,
    Srem,
    And,
    Or,
    Xor,
    Shl,
    Srl,
    Sra,
    Equal,
    UnsignedLess,
    SignedLess,
    Select,
    /// The low part comes first.
    Concat,
    Extract {
        low: u32,
    },
    SignExtend,
    Popcount,
    /// Whether a value is an extension of its low bits.
    Fits {
        bits: u32,
        is_signed: bool,
    },
    /// Some function of two inputs, which the key names.
    Unknown {
        key: u64,
    },
    /// Its first input, which is in doubt where the second is set.
    Doubt(Doubt),
    /// The format is that of its float inputs, or else that of its result.
    Float(FloatGate, Float),
}

/// Where the value of a variable comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// The program's input: any value can occur.
    Input,
    /// An `undef`, which the compiler may choose anew at each use.
    Undefined,
    /// The compiler may choose it, as it does the upper bits of an `any_extend`.
    Chosen,
    /// The compiler may know something about it that we do not.
    Unknown,
    /// Where a symbol lies. The compiler may know more, unless it is opaque.
    Address { is_opaque: bool },
}

/// Why a value need not be the one that is computed here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Doubt {
    /// LLVM leaves it open and passes it around freely, like the sign of a zero under `nsz`.
    Unspecified,
    /// A rewrite may change it, and yet a machine gives this one, like the sign of `fminnum` of zeros.
    Usual,
    /// Another rounding is allowed.
    Rounding,
    /// It is a float that the type legalizer holds in a wider one, and does not round.
    Precision,
    /// It is a likely value, which nothing promises.
    Guess,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Part {
    pub gate: Gate,
    pub width: u32,
    /// Those that the gate does not take are `Wire::FALSE`.
    pub inputs: [Wire; 3],
}

impl Gate {
    pub(crate) fn arity(self) -> usize {
        match self {
            Self::Constant | Self::Variable { .. } => 0,
            Self::Extract { .. } | Self::SignExtend | Self::Popcount | Self::Fits { .. } => 1,
            Self::Select => 3,
            Self::Float(gate, _) => gate.arity(),
            _ => 2,
        }
    }
}

impl Wire {
    pub const FALSE: Self = Self::literal(0, 1);
    pub const TRUE: Self = Self::literal(-1, 1);

    /// The low bits of `number`, extended by its sign.
    pub const fn literal(number: i64, width: u32) -> Self {
        let unused = 64_u32.saturating_sub(width) % 64;
        Self { index: LITERAL, width, literal: number << unused >> unused }
    }

    pub const fn zero(width: u32) -> Self {
        Self::literal(0, width)
    }

    pub const fn ones(width: u32) -> Self {
        Self::literal(-1, width)
    }

    pub fn width(self) -> u32 {
        self.width
    }

    pub fn is_zero(self) -> bool {
        self == Self::zero(self.width)
    }

    pub fn is_ones(self) -> bool {
        self == Self::ones(self.width)
    }

    pub fn as_literal(self) -> Option<i64> {
        (self.index == LITERAL).then_some(self.literal)
    }

    /// The number of its gate, unless it is a literal.
    pub(crate) fn index(self) -> Option<usize> {
        (self.index != LITERAL).then_some(self.index as usize)
    }
}

/// Names a variable or an unknown function by whatever tells it from others.
pub fn key(value: impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    mix(hasher.finish(), 0)
}

/// A hash whose every bit depends on every bit of both arguments.
pub(crate) fn mix(a: u64, b: u64) -> u64 {
    fastrand::Rng::with_seed(a.rotate_left(23) ^ b.wrapping_mul(0x9e37_79b9_7f4a_7c15)).u64(..)
}

/// The gates made so far. Its methods take `&self`, so that calls can be nested.
#[derive(Debug, Default)]
pub struct Circuit {
    parts: RefCell<IndexSet<Part, FxBuildHasher>>,
}

impl Circuit {
    /// How many gates there are.
    pub fn size(&self) -> usize {
        self.parts.borrow().len()
    }

    /// Forgets all gates.
    pub fn clear(&self) {
        let mut parts = self.parts.borrow_mut();
        parts.clear();
        // Clearing costs as much as there is room.
        parts.shrink_to(256);
    }

    pub(crate) fn part(&self, wire: Wire) -> Option<Part> {
        self.parts.borrow().get_index(wire.index()?).copied()
    }

    /// The gate that gives this wire, and its inputs.
    pub fn gate_of(&self, wire: Wire) -> Option<(Gate, [Wire; 3])> {
        self.part(wire).map(|part| (part.gate, part.inputs))
    }

    /// The low bits of `bits`, extended by zeros.
    pub fn constant(&self, bits: u128, width: u32) -> Wire {
        let bits = bits & mask(width);
        let signed =
            if width > 128 { bits.try_into().ok() } else { Some(sign_extend(bits, width)) };
        match signed.and_then(|signed| i64::try_from(signed).ok()) {
            Some(small) => Wire::literal(small, width),
            None => {
                let [low, high] = [bits, bits >> 64].map(|half| Wire::literal(half as i64, 64));
                self.intern(Part { gate: Gate::Constant, width, inputs: [low, high, Wire::FALSE] })
            }
        }
    }

    /// The low bits of `number`, extended by its sign.
    pub fn signed(&self, number: i128, width: u32) -> Wire {
        match i64::try_from(number) {
            Ok(small) => Wire::literal(small, width),
            Err(_) => self.sign_resize(self.constant(number.cast_unsigned(), 128), width),
        }
    }

    /// The value of a constant, if 128 bits hold it.
    pub fn as_constant(&self, wire: Wire) -> Option<u128> {
        if let Some(literal) = wire.as_literal() {
            let fits = wire.width <= 128 || literal >= 0;
            return fits.then(|| i128::from(literal).cast_unsigned() & mask(wire.width));
        }
        let [low, high, _] = self.part(wire).filter(|part| part.gate == Gate::Constant)?.inputs;
        Some(
            u128::from(high.literal.cast_unsigned()) << 64
                | u128::from(low.literal.cast_unsigned()),
        )
    }

    pub fn variable(&self, key: u64, source: Source, width: u32) -> Wire {
        // A test gives each variable at most 128 bits.
        if width > 128 {
            let low = width.next_power_of_two() / 2;
            let part = |number: u64, width: u32| self.variable(mix(key, number), source, width);
            return self.concat(part(1, low), part(2, width - low));
        }
        self.intern(Part { gate: Gate::Variable { key, source }, width, inputs: [Wire::FALSE; 3] })
    }

    pub fn is_undefined(&self, wire: Wire) -> bool {
        matches!(
            self.gate_of(wire),
            Some((Gate::Variable { source: Source::Undefined | Source::Chosen, .. }, _))
        )
    }

    /// Some function of `a` and `b`, of which nothing is known but that it is one.
    pub fn unknown(&self, key: u64, a: Wire, b: Wire, width: u32) -> Wire {
        self.intern(Part { gate: Gate::Unknown { key }, width, inputs: [a, b, Wire::FALSE] })
    }

    /// `value`, which is in doubt where `when` is set.
    pub fn doubt(&self, why: Doubt, value: Wire, when: Wire) -> Wire {
        if when.is_zero() {
            return value;
        }
        let inputs = [value, when, Wire::FALSE];
        self.intern(Part { gate: Gate::Doubt(why), width: value.width, inputs })
    }

    /// A gate, or its value if its inputs are constants.
    pub(crate) fn gate(&self, gate: Gate, width: u32, given: &[Wire]) -> Wire {
        let mut inputs = [Wire::FALSE; 3];
        inputs[..given.len()].copy_from_slice(given);
        self.folded(gate, width, inputs)
            .unwrap_or_else(|| self.intern(Part { gate, width, inputs }))
    }

    fn folded(&self, gate: Gate, width: u32, [a, b, c]: [Wire; 3]) -> Option<Wire> {
        let known =
            |wire: Wire| self.as_constant(wire).filter(|_| wire.width <= 128).map(Known::exact);
        let values = [&known(a)?, &known(b)?, &known(c)?];
        if width > 128 {
            return None;
        }
        let bits = crate::word::compute(gate, width, a.width, values);
        // Which NaN comes out is open, which a constant cannot say.
        let is_nan = matches!(gate, Gate::Float(gate, format) if gate.gives_nan(format, bits));
        (!is_nan).then(|| self.constant(bits, width))
    }

    fn intern(&self, part: Part) -> Wire {
        let (index, _) = self.parts.borrow_mut().insert_full(part);
        Wire { index: index as u32, width: part.width, literal: 0 }
    }
}
