//! The promises a node may carry, such as `nuw` or `nsz`.

use std::fmt;
use std::ops::{BitAnd, BitOr};

/// A set of node flags.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(u32);

/// One name per bit, in the order LLVM prints them.
const NAMES: [&str; 17] = [
    "nuw",
    "nsw",
    "exact",
    "disjoint",
    "samesign",
    "inbounds",
    "nneg",
    "nnan",
    "ninf",
    "nsz",
    "arcp",
    "contract",
    "afn",
    "reassoc",
    "nofpexcept",
    "unpredictable",
    "noconvergent",
];

impl Flags {
    pub const NONE: Self = Self(0);
    pub const NUW: Self = Self(1);
    pub const NSW: Self = Self(1 << 1);
    pub const EXACT: Self = Self(1 << 2);
    pub const DISJOINT: Self = Self(1 << 3);
    pub const SAMESIGN: Self = Self(1 << 4);
    pub const INBOUNDS: Self = Self(1 << 5);
    pub const NNEG: Self = Self(1 << 6);
    pub const NNAN: Self = Self(1 << 7);
    pub const NINF: Self = Self(1 << 8);
    pub const NSZ: Self = Self(1 << 9);
    pub const REASSOC: Self = Self(1 << 13);

    /// Every fast-math flag.
    pub const FAST: Self = Self(0x7f << 7);

    /// Those that allow another rounding: `arcp`, `contract`, `afn` and `reassoc`.
    pub const INEXACT: Self = Self(0xf << 10);

    /// The flag with this name; `fast` stands for every fast-math flag.
    pub fn parse(name: &str) -> Option<Self> {
        let bit = NAMES.iter().position(|known| *known == name);
        bit.map(|bit| Self(1 << bit)).or((name == "fast").then_some(Self::FAST))
    }

    /// The flags that are known among words such as `nuw nsw`.
    pub fn among(words: &str) -> Self {
        words.split(' ').filter_map(Self::parse).fold(Self::NONE, BitOr::bitor)
    }

    pub fn without(self, flags: Self) -> Self {
        Self(self.0 & !flags.0)
    }

    pub fn intersects(self, flags: Self) -> bool {
        self & flags != Self::NONE
    }

    pub fn contains(self, flags: Self) -> bool {
        self & flags == flags
    }
}

impl BitOr for Flags {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Flags {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl fmt::Display for Flags {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for (_, name) in NAMES.iter().enumerate().filter(|(bit, _)| self.0 >> bit & 1 == 1) {
            write!(f, "{separator}{name}")?;
            separator = " ";
        }
        Ok(())
    }
}
