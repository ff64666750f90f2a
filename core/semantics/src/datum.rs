//! The value of a node: lanes of wires, each with its poison.

use std::ops::Deref;
use std::rc::Rc;

use dagscope_trace::isd::{CondCode, Vt};

use crate::circuit::Wire;

/// A scalar, or one lane of a vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Lane {
    /// Where it is poison, what a machine would most likely compute.
    pub bits: Wire,
    pub poison: Wire,
}

impl From<Wire> for Lane {
    fn from(bits: Wire) -> Self {
        Self { bits, poison: Wire::FALSE }
    }
}

impl Lane {
    /// Other bits, which are poison if these are.
    pub fn with(self, bits: Wire) -> Self {
        Self { bits, ..self }
    }
}

/// A scalar or a vector. Copies are cheap.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Datum {
    pub ty: Vt,
    lanes: Lanes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Lanes {
    One(Lane),
    Many(Rc<[Lane]>),
}

impl Datum {
    pub fn scalar(ty: Vt, lane: impl Into<Lane>) -> Self {
        Self { ty, lanes: Lanes::One(lane.into()) }
    }

    /// An integer as wide as the lane.
    pub fn integer(lane: impl Into<Lane>) -> Self {
        let lane: Lane = lane.into();
        Self::scalar(Vt::Int(lane.bits.width()), lane)
    }

    /// There must be at least one lane.
    pub fn new(ty: Vt, lanes: impl IntoIterator<Item = Lane>) -> Self {
        let mut lanes = lanes.into_iter();
        match ty.is_vector() {
            false if let Some(lane) = lanes.next() => Self::scalar(ty, lane),
            _ => Self { ty, lanes: Lanes::Many(lanes.collect()) },
        }
    }

    /// The same lanes as another type of their width.
    pub fn retyped(&self, ty: Vt) -> Self {
        Self { ty, lanes: self.lanes.clone() }
    }

    /// Each lane's bits changed, into an element of this type.
    pub fn map(&self, element: Vt, mut change: impl FnMut(Wire) -> Wire) -> Self {
        Self::new(
            self.ty.with_element(element),
            self.iter().map(|lane| lane.with(change(lane.bits))),
        )
    }

    /// The width of a lane.
    pub fn width(&self) -> u32 {
        self[0].bits.width()
    }

    /// A scalar serves for every lane.
    pub fn lane(&self, index: usize) -> Lane {
        self[if self.ty.is_vector() { index } else { 0 }]
    }
}

impl Deref for Datum {
    type Target = [Lane];

    fn deref(&self) -> &[Lane] {
        match &self.lanes {
            Lanes::One(lane) => std::slice::from_ref(lane),
            Lanes::Many(lanes) => lanes,
        }
    }
}

/// What a node can have as an operand, chains aside.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operand {
    Data(Datum),
    Condition(CondCode),
    Type(Vt),
    /// A register by its name, and not the result of reading one.
    Register(Datum),
    /// A symbol with a target flag, which makes `written` some function of `address`.
    Flagged {
        written: Datum,
        address: Datum,
    },
}

impl Operand {
    pub fn datum(&self) -> Option<&Datum> {
        match self {
            Self::Data(datum) | Self::Register(datum) | Self::Flagged { written: datum, .. } => {
                Some(datum)
            }
            Self::Condition(_) | Self::Type(_) => None,
        }
    }
}

impl From<Datum> for Operand {
    fn from(datum: Datum) -> Self {
        Self::Data(datum)
    }
}
