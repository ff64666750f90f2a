//! The conditions that `setcc` tests.

use std::cmp::Ordering;
use std::fmt;

/// A condition, numbered as in LLVM: one bit each for equal, greater, less and unordered.
///
/// On integers `Ugt` and its kin are unsigned and `Gt` and its kin signed. On floats `U` means
/// "or unordered", and the plain ones leave the result for a NaN open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum CondCode {
    False,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    O,
    Uo,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    True,
    False2,
    Eq,
    Gt,
    Ge,
    Lt,
    Le,
    Ne,
    True2,
}

const EQUAL: usize = 1;
const GREATER: usize = 2;
const LESS: usize = 4;
const UNORDERED: usize = 8;
const PLAIN: usize = 16;

#[rustfmt::skip]
const TABLE: [(CondCode, &str); 24] = {
    use CondCode::*;
    [
        (False, "setfalse"), (Oeq, "setoeq"), (Ogt, "setogt"), (Oge, "setoge"),
        (Olt, "setolt"), (Ole, "setole"), (One, "setone"), (O, "seto"),
        (Uo, "setuo"), (Ueq, "setueq"), (Ugt, "setugt"), (Uge, "setuge"),
        (Ult, "setult"), (Ule, "setule"), (Une, "setune"), (True, "settrue"),
        (False2, "setfalse2"), (Eq, "seteq"), (Gt, "setgt"), (Ge, "setge"),
        (Lt, "setlt"), (Le, "setle"), (Ne, "setne"), (True2, "settrue2"),
    ]
};

impl CondCode {
    /// Reads `seteq`, `setult` and so on.
    pub fn parse(name: &str) -> Option<Self> {
        TABLE.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    pub fn name(self) -> &'static str {
        TABLE[self as usize].1
    }

    /// The condition that gives the same result with the operands exchanged.
    pub fn swapped(self) -> Self {
        let bits = self as usize;
        TABLE[bits & !(GREATER | LESS) | (bits & GREATER) << 1 | (bits & LESS) >> 1].0
    }

    /// The condition that gives the opposite result, on floats or on integers.
    pub fn inverse(self, float: bool) -> Self {
        let bits = self as usize;
        let unordered = if float && bits & PLAIN == 0 { UNORDERED } else { 0 };
        TABLE[bits ^ (EQUAL | GREATER | LESS | unordered)].0
    }

    /// Whether it holds for operands that compare like this; `None` is unordered.
    pub fn holds(self, ordering: Option<Ordering>) -> bool {
        let bit = match ordering {
            Some(Ordering::Equal) => EQUAL,
            Some(Ordering::Greater) => GREATER,
            Some(Ordering::Less) => LESS,
            None if self == Self::Ne => return true,
            None => UNORDERED,
        };
        self as usize & bit != 0
    }

    /// Whether it orders integers as signed numbers.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Gt | Self::Ge | Self::Lt | Self::Le)
    }

    pub fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }

    /// The same order on unsigned integers.
    pub fn unsigned(self) -> Self {
        if self.is_signed() { self.or_unordered() } else { self }
    }

    /// The same relation, signed for integers and with NaNs left open for floats.
    pub fn plain(self) -> Self {
        TABLE[self as usize & 7 | PLAIN].0
    }

    /// The same relation on floats, false for a NaN.
    pub fn ordered(self) -> Self {
        TABLE[self as usize & 7].0
    }

    /// The same relation on floats, true for a NaN.
    pub fn or_unordered(self) -> Self {
        TABLE[self as usize & 7 | UNORDERED].0
    }

    /// `<` for `<=`, `>=` for `>`, and so on.
    pub fn toggle_equal(self) -> Self {
        TABLE[self as usize ^ EQUAL].0
    }
}

impl fmt::Display for CondCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
