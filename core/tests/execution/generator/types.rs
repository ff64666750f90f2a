//! The types, values and constants of random programs.

use std::fmt;

use fastrand::Rng;

/// A scalar, or a vector if `lanes` is not 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ty {
    pub bits: u32,
    pub float: bool,
    pub lanes: u32,
}

impl Ty {
    pub const fn int(bits: u32) -> Self {
        Self { bits, float: false, lanes: 0 }
    }

    pub fn random(random: &mut Rng) -> Self {
        let scalar = match random.u32(..20) {
            0..=11 => Self::int([8, 16, 32, 32, 64, 64][random.usize(..6)]),
            12 => Self::int([1, 128][random.usize(..2)]),
            13 => Self::int(random.u32(1..=128)),
            14 => Self::int([4, 12, 24, 33, 48, 96][random.usize(..6)]),
            _ => Self { bits: if random.bool() { 32 } else { 64 }, float: true, lanes: 0 },
        };
        let lanes = [1, 2, 2, 3, 4, 4, 5, 8][random.usize(..8)];
        if random.u32(..6) == 0 && scalar.bits * lanes <= 256 {
            scalar.times(lanes)
        } else {
            scalar
        }
    }

    pub fn times(self, lanes: u32) -> Self {
        Self { lanes, ..self }
    }

    pub fn lane(self) -> Self {
        self.times(0)
    }

    /// Integers of `bits`, in the same shape.
    pub fn of_int(self, bits: u32) -> Self {
        Self::int(bits).times(self.lanes)
    }

    pub fn total_bits(self) -> u32 {
        self.bits * self.lanes.max(1)
    }

    /// All the bits of one lane.
    pub fn mask(self) -> u128 {
        u128::MAX >> (128 - self.bits)
    }

    /// What it adds to an intrinsic's name.
    pub fn suffix(self) -> String {
        let lanes = if self.lanes > 0 { format!("v{}", self.lanes) } else { String::new() };
        format!(".{lanes}{}{}", if self.float { 'f' } else { 'i' }, self.bits)
    }

    /// A constant whose lanes are written by `lane`.
    pub fn constant_of(self, mut lane: impl FnMut() -> String) -> Val {
        if self.lanes == 0 {
            return Val { ty: self, name: lane() };
        }
        let lanes: Vec<String> =
            (0..self.lanes).map(|_| format!("{} {}", self.lane(), lane())).collect();
        Val { ty: self, name: format!("<{}>", lanes.join(", ")) }
    }

    /// The integer with these low bits, in every lane.
    pub fn number(self, bits: impl Into<u128>) -> Val {
        let bits = bits.into() & self.mask();
        self.constant_of(|| bits.to_string())
    }

    /// The nearest float, in every lane.
    pub fn real(self, value: f64) -> Val {
        self.constant_of(|| self.real_text(value))
    }

    fn real_text(self, value: f64) -> String {
        let rounded =
            if self.bits == 32 && !value.is_nan() { f64::from(value as f32) } else { value };
        format!("0x{:016X}", rounded.to_bits())
    }

    pub fn random_constant(self, random: &mut Rng) -> Val {
        let mut splat = None;
        let is_splat = random.bool();
        self.constant_of(|| {
            let lane = match self.float {
                true => self.real_text(edgy_float(random)),
                false => edgy_integer(random, self.bits).to_string(),
            };
            if is_splat { splat.get_or_insert(lane).clone() } else { lane }
        })
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self { lanes: 1.., .. } => write!(f, "<{} x {}>", self.lanes, self.lane()),
            Self { float: true, bits, .. } => {
                f.write_str(if bits == 32 { "float" } else { "double" })
            }
            Self { bits, .. } => write!(f, "i{bits}"),
        }
    }
}

/// A local or a constant. It displays with its type.
#[derive(Clone, Debug)]
pub struct Val {
    pub ty: Ty,
    pub name: String,
}

impl fmt::Display for Val {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

/// Mostly the numbers at which folds and expansions change their behaviour.
pub fn edgy_integer(random: &mut Rng, bits: u32) -> u128 {
    let power = 1u128 << random.u32(..bits);
    let sign = 1u128 << (bits - 1);
    let value = match random.u32(..14) {
        0 => 0,
        1 => 1,
        2 => u128::MAX,
        3 => sign,
        4 => sign - 1,
        5 => power,
        6 => power - 1,
        7 => power.wrapping_neg(),
        8 => [0xff, 0xffff, 0xff00, 0xffff_ffff, 2047, 2048, 4096, 0x8000][random.usize(..8)],
        9 | 10 => random.i128(-20..70).cast_unsigned(),
        _ => random.u128(..),
    };
    value & Ty::int(bits).mask()
}

fn edgy_float(random: &mut Rng) -> f64 {
    let magnitude = match random.u32(..12) {
        0 | 1 => 0.0,
        2 | 3 => 1.0,
        4 => [2.0, 0.5, 2.5, 4.0][random.usize(..4)],
        5 => [f64::INFINITY, f64::NAN, 1e-40, 3e38][random.usize(..4)],
        6 => (1u128 << random.u32(..70)) as f64,
        _ => random.f64() * 300.0,
    };
    if random.bool() { magnitude } else { -magnitude }
}
