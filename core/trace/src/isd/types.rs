//! Value types, and the bit arithmetic that goes with integers of any width.

use std::fmt;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

/// The type of one result of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Vt {
    /// An integer of so many bits.
    Int(u32),
    Float(Float),
    /// A scalable vector has `lanes` times vscale lanes.
    Vector {
        lanes: u32,
        is_scalable: bool,
        element: Scalar,
    },
    Chain,
    Glue,
    Untyped,
    /// A type of one target's own, such as `x86mmx`, known by a hash of its name.
    Other(u32),
}

/// What a lane of a vector holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    Int(u32),
    Float(Float),
}

/// LLVM's formats of floats, the narrowest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Float {
    BFloat,
    Half,
    Single,
    Double,
    X87,
    Quad,
    DoubleDouble,
}

/// Each format with its name and its width, in the order of the enum.
const FLOATS: [(Float, &str, u32); 7] = [
    (Float::BFloat, "bf16", 16),
    (Float::Half, "f16", 16),
    (Float::Single, "f32", 32),
    (Float::Double, "f64", 64),
    (Float::X87, "f80", 80),
    (Float::Quad, "f128", 128),
    (Float::DoubleDouble, "ppcf128", 128),
];

impl Vt {
    pub const I1: Self = Self::Int(1);
    pub const I8: Self = Self::Int(8);
    pub const I16: Self = Self::Int(16);
    pub const I32: Self = Self::Int(32);
    pub const I64: Self = Self::Int(64);
    pub const I128: Self = Self::Int(128);
    pub const F32: Self = Self::Float(Float::Single);
    pub const F64: Self = Self::Float(Float::Double);

    /// Reads `i32`, `bf16`, `v4f32`, `nxv2i64`, `ch`, `glue` or `Untyped`.
    pub fn parse(text: &str) -> Option<Self> {
        match text {
            "ch" => return Some(Self::Chain),
            "glue" => return Some(Self::Glue),
            "Untyped" => return Some(Self::Untyped),
            _ => {}
        }
        let Some((prefix @ ("" | "nx"), rest)) = text.split_once('v') else {
            return Scalar::parse(text).map(Self::from);
        };
        let (lanes, element) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        Some(Self::Vector {
            lanes: lanes.parse().ok().filter(|lanes| *lanes > 0)?,
            is_scalable: prefix == "nx",
            element: Scalar::parse(element)?,
        })
    }

    /// The type that a dump calls so, whatever the name.
    pub fn named(text: &str) -> Self {
        Self::parse(text).unwrap_or_else(|| Self::Other(FxBuildHasher.hash_one(text) as u32))
    }

    /// A fixed vector of `lanes` of this type's element.
    pub fn vector(self, lanes: u32) -> Self {
        Self::Vector { lanes, is_scalable: false, element: self.as_scalar() }
    }

    /// The type of one lane; a scalar is its own element.
    pub fn element(self) -> Self {
        match self {
            Self::Vector { element, .. } => element.into(),
            scalar => scalar,
        }
    }

    fn as_scalar(self) -> Scalar {
        match self.element() {
            Self::Float(format) => Scalar::Float(format),
            other => Scalar::Int(other.bits()),
        }
    }

    /// The same number of lanes of another element; for a scalar, that element.
    pub fn with_element(self, element: Self) -> Self {
        match self {
            Self::Vector { lanes, is_scalable, .. } => {
                Self::Vector { lanes, is_scalable, element: element.as_scalar() }
            }
            _ => element,
        }
    }

    /// The integer type of the same shape.
    pub fn as_integer(self) -> Self {
        self.with_element(Self::Int(self.element().bits()))
    }

    /// 1 for a scalar.
    pub fn lanes(self) -> u32 {
        match self {
            Self::Vector { lanes, .. } => lanes,
            _ => 1,
        }
    }

    /// The width of the whole value, at a vscale of 1; 0 for a type that is no number or vector.
    pub fn bits(self) -> u32 {
        match self {
            Self::Int(bits) => bits,
            Self::Float(format) => FLOATS[format as usize].2,
            Self::Vector { lanes, .. } => lanes.saturating_mul(self.element().bits()),
            Self::Chain | Self::Glue | Self::Untyped | Self::Other(_) => 0,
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
        matches!(self, Self::Float(_))
    }

    pub fn is_vector(self) -> bool {
        matches!(self, Self::Vector { .. })
    }

    /// Whether it is a number or a vector of numbers.
    pub fn is_data(self) -> bool {
        self.bits() > 0
    }
}

impl Scalar {
    fn parse(text: &str) -> Option<Self> {
        if let Some((format, ..)) = FLOATS.iter().find(|(_, name, _)| *name == text) {
            return Some(Self::Float(*format));
        }
        text.strip_prefix('i')?.parse().ok().filter(|bits| *bits > 0).map(Self::Int)
    }
}

impl From<Scalar> for Vt {
    fn from(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Int(bits) => Self::Int(bits),
            Scalar::Float(format) => Self::Float(format),
        }
    }
}

impl fmt::Display for Vt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Float(format) => f.write_str(FLOATS[*format as usize].1),
            Self::Vector { lanes, is_scalable, .. } => {
                write!(f, "{}v{lanes}{}", if *is_scalable { "nx" } else { "" }, self.element())
            }
            Self::Chain => f.write_str("ch"),
            Self::Glue => f.write_str("glue"),
            Self::Untyped => f.write_str("Untyped"),
            Self::Other(_) => f.write_str("other"),
        }
    }
}

/// The low `bits` bits, set.
pub fn mask(bits: u32) -> u128 {
    if bits >= 128 { u128::MAX } else { (1 << bits) - 1 }
}

/// The low `bits` bits of `value`, read as a signed number.
pub fn sign_extend(value: u128, bits: u32) -> i128 {
    let unused = 128 - bits.clamp(1, 128);
    ((value << unused) as i128) >> unused
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_type_of_llvm_reads_back_with_its_width() {
        for (name, bits) in [
            ("i1", 1),
            ("i8388608", 1 << 23),
            ("bf16", 16),
            ("f80", 80),
            ("ppcf128", 128),
            ("v3i7", 21),
            ("v8bf16", 128),
            ("nxv2f64", 128),
            ("v2048i256", 1 << 19),
            ("glue", 0),
        ] {
            let ty = Vt::named(name);
            assert_eq!((ty.to_string().as_str(), ty.bits()), (name, bits));
        }
        assert_ne!(Vt::named("v2f64"), Vt::named("nxv2f64"));
        assert_eq!(Vt::named("nxv2f64").as_integer(), Vt::named("nxv2i64"));
    }

    #[test]
    fn the_types_of_a_target_are_told_apart() {
        let names = ["x86mmx", "i64x8", "riscv_nxv8i8x2", "riscv_nxv8i8x3", "isVoid", "v0i8", "i0"];
        let types = std::collections::BTreeSet::from(names.map(Vt::named));
        assert_eq!(types.len(), names.len());
        assert!(types.iter().all(|ty| matches!(ty, Vt::Other(_))));
    }
}
