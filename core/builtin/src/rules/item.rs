//! What a name or a call stands for: its kind as a rule is read, and its value once that matches.

use std::cmp::Ordering;
use std::fmt;

use dagscope_semantics::eval::to_f64;
use dagscope_trace::Value;
use dagscope_trace::isd::{CondCode, Flags, Op, Vt, mask, sign_extend};

use crate::dag::{Dag, Payload};
use crate::target::Role;

/// A number, a value of the DAG or a keyword. Loading has checked which parts are read.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Item {
    /// Zero above the width of `ty`. Without a type, a signed number.
    pub bits: u128,
    pub ty: Option<Vt>,
    pub value: Option<Value>,
    pub keyword: Option<Keyword>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Keyword {
    Condition(CondCode),
    Type(Vt),
    Opcode(Op),
    Flag(Flags),
}

/// What an expression is known to be, or what a place needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Any value of the DAG.
    Value,
    /// A constant of the DAG, and so a number too.
    Constant,
    Number,
    /// The address of a global, a library function or a pool entry.
    Symbol,
    Frame,
    /// The base of an address: a value, or a stack slot.
    Base,
    Condition,
    Type,
    Block,
    Glue,
    Opcode,
    Flag,
    /// Needed only: anything that has or is a type.
    Typed,
}

impl Kind {
    /// What an operand in this role is.
    pub fn of(role: Role) -> Self {
        match role {
            Role::Condition => Self::Condition,
            Role::Type => Self::Type,
            Role::Block => Self::Block,
            Role::Glue => Self::Glue,
            _ => Self::Value,
        }
    }

    pub fn is_value(self) -> bool {
        matches!(self, Self::Value | Self::Constant | Self::Symbol | Self::Frame | Self::Base)
    }

    pub fn serves_as(self, needed: Self) -> bool {
        match needed {
            Self::Value => self.is_value(),
            Self::Number => matches!(self, Self::Number | Self::Constant),
            Self::Typed => self.is_value() || matches!(self, Self::Type | Self::Number),
            _ => self == needed,
        }
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Value | Self::Base => "a value",
            Self::Constant | Self::Number => "a constant",
            Self::Symbol => "a symbol",
            Self::Frame => "a stack slot",
            Self::Condition => "a condition such as `seteq`",
            Self::Type => "a type such as `i8`",
            Self::Block => "a block",
            Self::Glue => "glue",
            Self::Opcode => "an opcode",
            Self::Flag => "a flag such as `nsw`",
            Self::Typed => "a value or a type",
        }
    }
}

impl From<bool> for Item {
    fn from(truth: bool) -> Self {
        Self::plain(truth.into())
    }
}

impl From<Keyword> for Item {
    fn from(keyword: Keyword) -> Self {
        let ty = if let Keyword::Type(ty) = keyword { Some(ty) } else { None };
        Self { ty, keyword: Some(keyword), ..Self::default() }
    }
}

impl Item {
    pub fn plain(number: i128) -> Self {
        Self::wrapped(number as u128, None)
    }

    /// The low bits that fit `ty`.
    pub fn wrapped(bits: u128, ty: Option<Vt>) -> Self {
        Self { bits: bits & ty.map_or(u128::MAX, Vt::mask), ty, ..Self::default() }
    }

    pub fn of(dag: &Dag, value: Value) -> Self {
        let ty = Some(dag.ty(value));
        match dag[value].payload {
            Payload::Condition(condition) => Keyword::Condition(condition).into(),
            Payload::Type(ty) => Keyword::Type(ty).into(),
            Payload::Bits(bits) => Self { value: Some(value), ..Self::wrapped(bits, ty) },
            _ => Self { value: Some(value), ty, ..Self::default() },
        }
    }

    pub fn width(self) -> u32 {
        self.ty.map_or(128, |ty| ty.element().bits())
    }

    pub fn signed(self) -> i128 {
        sign_extend(self.bits, self.width())
    }

    /// As a count of bits, where anything huge or negative is as good as 255.
    pub fn count(self) -> u32 {
        self.bits.min(255) as u32
    }

    pub fn condition(self) -> CondCode {
        match self.keyword {
            Some(Keyword::Condition(condition)) => condition,
            _ => CondCode::False,
        }
    }

    /// The order of two numbers, of which a typed one counts as unsigned.
    pub fn order(self, other: Self) -> Ordering {
        let key = |item: Self| (item.ty.is_some() || item.signed() >= 0, item.bits);
        key(self).cmp(&key(other))
    }

    /// Whether two numbers are equal when read as signed or as unsigned.
    pub fn equals(self, other: Self) -> bool {
        self.signed() == other.signed() && (self.ty.is_none() || other.ty.is_none())
            || self.bits == other.bits
    }

    pub fn fits_unsigned(self, width: u32) -> bool {
        self.bits & !mask(width) == 0
    }

    /// A constant or a keyword as it is written, and any other value by its label.
    pub fn display(self, dag: &Dag) -> impl fmt::Display {
        fmt::from_fn(move |f| match (self.keyword, self.value, self.ty) {
            (Some(Keyword::Condition(condition)), ..) => write!(f, "{condition}"),
            (Some(Keyword::Type(ty)), ..) => write!(f, "{ty}"),
            (Some(Keyword::Opcode(op)), ..) => f.write_str(dag.op_name(op)),
            (Some(Keyword::Flag(flag)), ..) => write!(f, "{flag}"),
            (_, Some(value), _) if !matches!(dag[value].payload, Payload::Bits(_)) => {
                match value.result {
                    _ if dag[value].is_leaf() => write!(f, "the {}", dag.op_name(dag[value].op)),
                    0 => write!(f, "t{}", value.node.index()),
                    result => write!(f, "t{}:{result}", value.node.index()),
                }
            }
            (.., Some(ty)) if ty.is_float() => write!(f, "{:?}", to_f64(self.bits, ty)),
            _ => write!(f, "{}", self.signed()),
        })
    }
}
