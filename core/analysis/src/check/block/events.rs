//! What a block does besides computing, and in what order.

use std::ops::Range;

use dagscope_semantics::circuit::Wire;
use dagscope_semantics::{Datum, Lane, Operand};
use dagscope_trace::NodeId;
use smallvec::SmallVec;

use super::addresses::BaseId;

#[derive(Clone, Debug)]
pub struct Event {
    pub node: NodeId,
    pub past: Past,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Read {
        base: BaseId,
        bytes: Range<i64>,
    },
    /// Whole bytes, each run of them at its offset.
    Write {
        base: BaseId,
        pieces: Vec<(i64, Lane)>,
    },
    /// The life of the stack object at this address begins or ends.
    Forget(Wire),
    Copy {
        register: u64,
        value: Datum,
    },
    Branch {
        condition: Lane,
        block: Wire,
    },
    /// It may read and write any memory.
    Barrier {
        kind: Barrier,
        signature: u64,
        operands: Vec<Operand>,
    },
    /// It only hands an argument to a routine whose result is computed.
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Barrier {
    /// All that lies below the window.
    Cut,
    Call,
    /// The compiler may know that it does less.
    Unknown,
}

/// The events that come before a node.
#[derive(Clone, Debug, Default)]
pub struct Past {
    /// Through chains and glue.
    pub ordered: EventSet,
    /// Those of them that a barrier has come after.
    pub hidden: EventSet,
    /// Through any operand.
    pub all: EventSet,
}

impl Past {
    pub fn join(&mut self, other: &Self, is_ordering: bool) {
        self.all.extend(&other.all);
        if is_ordering {
            self.ordered.extend(&other.ordered);
            self.hidden.extend(&other.hidden);
        }
    }

    /// The last barriers, and all that has come since.
    pub fn recent(&self) -> impl Iterator<Item = usize> {
        self.ordered.iter().filter(|index| !self.hidden.contains(*index))
    }
}

/// Indices into a block's events.
#[derive(Clone, Debug, Default)]
pub struct EventSet(SmallVec<[u64; 2]>);

impl EventSet {
    pub fn contains(&self, index: usize) -> bool {
        self.0.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 == 1)
    }

    pub fn insert(&mut self, index: usize) {
        self.0.resize(self.0.len().max(index / 64 + 1), 0);
        self.0[index / 64] |= 1 << (index % 64);
    }

    pub fn extend(&mut self, other: &Self) {
        if self.0.len() < other.0.len() {
            self.0.resize(other.0.len(), 0);
        }
        self.0.iter_mut().zip(&other.0).for_each(|(mine, theirs)| *mine |= theirs);
    }

    /// In rising order, which is one that the block may run in.
    pub fn iter(&self) -> impl Iterator<Item = usize> {
        self.0.iter().enumerate().flat_map(|(index, word)| {
            let remainders =
                std::iter::successors(Some(*word), |rest| Some(rest & rest.wrapping_sub(1)));
            remainders
                .take_while(|rest| *rest != 0)
                .map(move |rest| 64 * index + rest.trailing_zeros() as usize)
        })
    }
}

impl Action {
    /// The memory that it reads or writes.
    pub fn footprint(&self) -> Option<(BaseId, Range<i64>)> {
        match self {
            Self::Read { base, bytes } => Some((*base, bytes.clone())),
            Self::Write { base, pieces } => {
                let start = pieces.iter().map(|(offset, _)| *offset).min()?;
                Some((*base, start..pieces.iter().map(|piece| bytes_of(piece).end).max()?))
            }
            _ => None,
        }
    }

    pub fn writes(&self) -> bool {
        matches!(self, Self::Write { .. })
    }
}

pub fn bytes_of((offset, lane): &(i64, Lane)) -> Range<i64> {
    *offset..offset + i64::from(lane.bits.width() / 8)
}

pub fn overlap(a: &Range<i64>, b: &Range<i64>) -> bool {
    a.start < b.end && b.start < a.end
}
