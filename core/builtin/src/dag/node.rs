//! One node, and what it carries besides operands.

pub(crate) use dagscope_trace::Extension;
use std::sync::Arc;

use dagscope_trace::isd::{CondCode, Flags, Op, Vt};
use dagscope_trace::{NodeId, Shape, Text, Value};
use smallvec::SmallVec;

pub(crate) type Types = SmallVec<[Vt; 2]>;
pub(crate) type Operands = SmallVec<[Value; 4]>;

/// A node of the DAG being lowered. Only the DAG's methods change it.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub op: Op,
    pub types: Types,
    pub operands: Operands,
    pub flags: Flags,
    pub payload: Payload,
    /// The line of the IR instruction it came from.
    pub line: Option<u32>,
    pub(super) uses: SmallVec<[Use; 2]>,
    /// How often each result is used.
    pub(super) use_counts: SmallVec<[u32; 4]>,
    /// Where each operand stands in the `uses` of its node, so that unlinking costs no search.
    pub(super) use_positions: SmallVec<[u32; 4]>,
    /// Its text, unless that has changed since it was last recorded.
    pub(super) shape: Option<Arc<Shape>>,
    pub(super) removed: bool,
    pub(super) touched: bool,
}

impl Node {
    /// The uses of all its results.
    pub fn uses(&self) -> &[Use] {
        &self.uses
    }

    /// The memory it reads or writes.
    pub fn memory(&self) -> Option<&Memory> {
        match &self.payload {
            Payload::Memory(memory) => Some(memory),
            _ => None,
        }
    }

    /// Whether it is printed inside its users' lines, as constants and registers are.
    pub fn is_leaf(&self) -> bool {
        self.operands.is_empty() && self.op != Op::EntryToken
    }
}

/// One operand slot that holds a result of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Use {
    pub user: NodeId,
    pub operand: u32,
}

/// What tells a node from others with the same opcode, types and operands.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Payload {
    #[default]
    None,
    /// An integer, zero above its width, or the encoding of a float.
    Bits(u128),
    Register(Register),
    /// A variable or function, by its index among the module's globals.
    Global {
        index: u32,
        name: Text,
    },
    Symbol(Text),
    /// An index into the function's frame objects.
    Frame(u32),
    /// The constant that a pool entry holds.
    Pool {
        ty: Vt,
        bits: u128,
    },
    Block {
        number: u32,
        name: Text,
    },
    Condition(CondCode),
    Type(Vt),
    /// Of a load, a store or an instruction selected from one.
    Memory(Memory),
    /// For each lane of a shuffle, the lane of its joined operands, if it is defined.
    Shuffle(Arc<[Option<u32>]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Register {
    Virtual(u32),
    /// An index into the target's registers.
    Physical(u16),
}

/// When a load or store adds its offset operand to its pointer. The sum is an extra result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Indexing {
    /// Before the access. The offset may be negative.
    Pre,
    /// After the access. The offset may be negative.
    Post,
}

/// One access to memory. It extends or truncates when `ty` is not the type of the value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Memory {
    /// The type in memory.
    pub ty: Vt,
    /// How a load widens it; `Any` if it does not.
    pub extension: Extension,
    pub indexing: Option<Indexing>,
    pub is_store: bool,
    pub volatile: bool,
    /// In bytes.
    pub align: u32,
    /// For display only: `%ir.p`, `@g`, `%stack.0` or `constant-pool`; empty when unknown.
    pub place: Text,
    /// For display only: bytes from `place`.
    pub offset: u32,
}

impl Memory {
    pub fn new(ty: Vt, align: u32, place: impl Into<Text>) -> Self {
        Self {
            ty,
            extension: Extension::Any,
            indexing: None,
            is_store: false,
            volatile: false,
            align: align.max(1),
            place: place.into(),
            offset: 0,
        }
    }

    /// The piece of type `ty` that lies `offset` bytes into this access.
    pub fn part(&self, ty: Vt, offset: u32) -> Self {
        let align = 1 << (self.align | offset).trailing_zeros();
        Self { ty, align, offset: self.offset.wrapping_add(offset), ..self.clone() }
    }

    pub fn extended(self, extension: Extension) -> Self {
        Self { extension, ..self }
    }
}

/// The parts of a load or store that is not indexed.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub chain: Value,
    pub pointer: Value,
    pub stored: Option<Value>,
    /// The type in the register.
    pub ty: Vt,
    pub memory: Memory,
}
