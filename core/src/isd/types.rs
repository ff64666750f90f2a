//! Value types, and the bit arithmetic that goes with integers of any width.

use std::fmt;

/// The type of one result of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Vt {
    /// An integer of 1 to 128 bits.
    Int(u32),
    F32,
    F64,
    /// A fixed vector; `bits` and `float` describe one lane.
    Vector {
        lanes: u16,
        bits: u8,
        float: bool,
    },
    Chain,
    Glue,
    Untyped,
}

impl Vt {
    pub const I1: Self = Self::Int(1);
    pub const I8: Self = Self::Int(8);
    pub const I16: Self = Self::Int(16);
    pub const I32: Self = Self::Int(32);
    pub const I64: Self = Self::Int(64);
    pub const I128: Self = Self::Int(128);

    /// Reads `i32`, `f64`, `v4f32`, `ch`, `glue` or `Untyped`.
    pub fn parse(text: &str) -> Option<Self> {
        let scalar = |text: &str| match text {
            "f32" => Some(Self::F32),
            "f64" => Some(Self::F64),
            _ => {
                let bits = text.strip_prefix('i')?.parse().ok()?;
                (1..=128).contains(&bits).then_some(Self::Int(bits))
            }
        };
        match (text, text.strip_prefix('v')) {
            ("ch", _) => Some(Self::Chain),
            ("glue", _) => Some(Self::Glue),
            ("Untyped", _) => Some(Self::Untyped),
            (_, Some(rest)) => {
                let (lanes, element) = rest.split_at(rest.find(['i', 'f'])?);
                let lanes: u16 = lanes.parse().ok().filter(|lanes| *lanes > 0)?;
                Some(scalar(element)?.vector(lanes.into()))
            }
            _ => scalar(text),
        }
    }

    /// A vector of `lanes` of this type's element. There are at most 65,535 lanes.
    pub fn vector(self, lanes: u32) -> Self {
        let element = self.element();
        Self::Vector { lanes: lanes as u16, bits: element.bits() as u8, float: element.is_float() }
    }

    /// The type of one lane; a scalar is its own element.
    pub fn element(self) -> Self {
        match self {
            Self::Vector { bits: 32, float: true, .. } => Self::F32,
            Self::Vector { float: true, .. } => Self::F64,
            Self::Vector { bits, .. } => Self::Int(bits.into()),
            scalar => scalar,
        }
    }

    /// The same number of lanes of another element; for a scalar, that element.
    pub fn with_element(self, element: Self) -> Self {
        if self.is_vector() { element.vector(self.lanes()) } else { element }
    }

    /// The integer type of the same shape.
    pub fn as_integer(self) -> Self {
        self.with_element(Self::Int(self.element().bits()))
    }

    /// 1 for a scalar.
    pub fn lanes(self) -> u32 {
        match self {
            Self::Vector { lanes, .. } => lanes.into(),
            _ => 1,
        }
    }

    /// The width of the whole value; 0 for chain and glue.
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::F32 => 32,
            Self::F64 => 64,
            Self::Vector { lanes, bits, .. } => u32::from(lanes) * u32::from(bits),
            Self::Chain | Self::Glue | Self::Untyped => 0,
        }
    }

    /// How many bytes a store of it writes.
    pub fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// All of a scalar's bits, set.
    pub fn mask(self) -> u128 {
        mask(self.bits())
    }

    /// A scalar's highest bit.
    pub fn sign_bit(self) -> u128 {
        self.mask() ^ (self.mask() >> 1)
    }

    /// Whether it is a scalar integer.
    pub fn is_int(self) -> bool {
        matches!(self, Self::Int(_))
    }

    /// Whether it is a scalar float.
    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector { .. })
    }

    /// Whether a value of it needs a register, unlike chain and glue.
    pub fn is_data(self) -> bool {
        self.bits() > 0
    }
}

impl fmt::Display for Vt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::F32 => f.write_str("f32"),
            Self::F64 => f.write_str("f64"),
            Self::Vector { lanes, .. } => write!(f, "v{lanes}{}", self.element()),
            Self::Chain => f.write_str("ch"),
            Self::Glue => f.write_str("glue"),
            Self::Untyped => f.write_str("Untyped"),
        }
    }
}

/// The low `bits` bits, set.
pub(crate) fn mask(bits: u32) -> u128 {
    if bits >= 128 { u128::MAX } else { (1 << bits) - 1 }
}

/// The low `bits` bits of `value`, read as a signed number.
pub(crate) fn sign_extend(value: u128, bits: u32) -> i128 {
    let unused = 128 - bits.clamp(1, 128);
    ((value << unused) as i128) >> unused
}
