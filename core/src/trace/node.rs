//! A node at one instant, and the names for nodes and their results.

use std::fmt;
use std::num::NonZeroU32;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use triomphe::ThinArc;

/// A node's identity. It lasts for the whole recording and is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(pub(crate) u32);

impl NodeId {
    /// A small number, dense within one recording, for side tables.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// One result of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value {
    /// The node that produces it.
    pub node: NodeId,
    /// Which of its results, from 0.
    pub result: u32,
}

impl Value {
    /// Result number `result` of `node`.
    pub fn new(node: NodeId, result: u32) -> Self {
        Self { node, result }
    }
}

/// What LLVM calls a node in print. Labels wrap and addresses are reused, so this is no identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Label {
    /// `t41`
    Number(u32),
    /// `0x563685692960`, as release builds print.
    Address(u64),
    /// A leaf that was only ever seen inline.
    Unknown,
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => write!(f, "t{number}"),
            Self::Address(address) => write!(f, "{address:#x}"),
            Self::Unknown => f.write_str("t?"),
        }
    }
}

/// What an operand carries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum EdgeKind {
    /// A value.
    Data,
    /// The order of side effects.
    Chain,
    /// Two nodes that must be scheduled as one.
    Glue,
}

impl EdgeKind {
    /// The kind of edge that a result of this type makes. LLVM 2 called glue `flag`.
    pub(crate) fn of_type(ty: &str) -> Self {
        match ty {
            "ch" => Self::Chain,
            "glue" | "flag" => Self::Glue,
            _ => Self::Data,
        }
    }

    /// `data`, `chain` or `glue`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Data => "data",
            Self::Chain => "chain",
            Self::Glue => "glue",
        }
    }
}

/// How far along a node is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum NodeClass {
    /// A generic or target node, or one whose class the source cannot tell.
    #[default]
    Ordinary,
    /// A selected instruction.
    Machine,
    /// Used in a partial dump, but never defined there.
    Placeholder,
    /// A node with no operands that the source printed on a line of its own, as old dumps do.
    Listed,
}

/// One node, as it is between two steps. Copies share their storage.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Node(ThinArc<Head, Value>);

/// All of a node but its operands. Versions of nodes are most of a long trace, so it is packed.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Head {
    shape: Arc<Shape>,
    label: u64,
    label_kind: LabelKind,
    ir_line: Option<NonZeroU32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LabelKind {
    Number,
    Address,
    Unknown,
}

impl Node {
    pub(crate) fn new(
        label: Label,
        shape: Arc<Shape>,
        operands: &[Value],
        ir_line: Option<u32>,
    ) -> Self {
        let (label_kind, label) = match label {
            Label::Number(number) => (LabelKind::Number, number.into()),
            Label::Address(address) => (LabelKind::Address, address),
            Label::Unknown => (LabelKind::Unknown, 0),
        };
        let head = Head { shape, label, label_kind, ir_line: ir_line.and_then(NonZeroU32::new) };
        Self(ThinArc::from_header_and_slice(head, operands))
    }

    pub(crate) fn with_label(&self, label: Label) -> Self {
        Self::new(label, Arc::clone(self.shape()), self.operands(), self.ir_line())
    }

    pub(crate) fn with_shape(&self, shape: Arc<Shape>) -> Self {
        Self::new(self.label(), shape, self.operands(), self.ir_line())
    }

    pub(crate) fn with_operands(&self, operands: &[Value]) -> Self {
        Self(ThinArc::from_header_and_slice(self.head().clone(), operands))
    }

    /// Does nothing if there is no such operand. Only the first change to a shared node copies it.
    pub(crate) fn set_operand(&mut self, index: usize, value: Value) {
        if self.operands().get(index).is_none_or(|old| *old == value) {
            return;
        }
        if ThinArc::strong_count(&self.0) > 1 {
            *self = self.with_operands(self.operands());
        }
        self.0.with_arc_mut(|node| {
            if let Some(node) = triomphe::Arc::get_mut(node) {
                node.slice_mut()[index] = value;
            }
        });
    }

    pub(crate) fn shape(&self) -> &Arc<Shape> {
        &self.head().shape
    }

    fn head(&self) -> &Head {
        &self.0.header.header
    }

    /// Its name in print.
    pub fn label(&self) -> Label {
        let head = self.head();
        match head.label_kind {
            LabelKind::Number => Label::Number(head.label as u32),
            LabelKind::Address => Label::Address(head.label),
            LabelKind::Unknown => Label::Unknown,
        }
    }

    /// `add`, `AVRISD::RET_GLUE`, `ADDWRdRr` …
    pub fn opcode(&self) -> &str {
        &self.shape().opcode
    }

    /// The type of each result.
    pub fn types(&self) -> impl ExactSizeIterator<Item = &str> + DoubleEndedIterator + Clone {
        self.shape().types.iter().map(|ty| &**ty)
    }

    /// The type of one result.
    pub fn result_type(&self, result: u32) -> Option<&str> {
        self.shape().types.get(result as usize).map(|ty| &**ty)
    }

    /// Flags such as `nuw nsw`, separated by spaces.
    pub fn flags(&self) -> &str {
        &self.shape().flags
    }

    /// What LLVM prints right after the opcode and flags: `<-1>`, ` %0`, `<(load (s8) from …)>`.
    pub fn details(&self) -> &str {
        &self.shape().details
    }

    /// The place in the program's source, such as `strings.c:6:3`; empty when unknown.
    pub fn debug_location(&self) -> &str {
        &self.shape().debug_location
    }

    /// Whether it is a selected instruction, a placeholder or neither.
    pub fn class(&self) -> NodeClass {
        self.shape().class
    }

    /// The values it uses, in order.
    pub fn operands(&self) -> &[Value] {
        &self.0.slice
    }

    /// The line of the IR instruction it came from, counted from 1.
    pub fn ir_line(&self) -> Option<u32> {
        self.head().ir_line.map(NonZeroU32::get)
    }

    /// Whether LLVM prints it inside its users' lines, as it does constants and registers.
    pub fn is_leaf(&self) -> bool {
        self.operands().is_empty()
            && self.opcode() != "EntryToken"
            && !matches!(self.class(), NodeClass::Placeholder | NodeClass::Listed)
    }
}

/// The text of a node, shared among all nodes that read alike.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    opcode: Box<str>,
    types: Box<[Box<str>]>,
    flags: Box<str>,
    details: Box<str>,
    debug_location: Box<str>,
    class: NodeClass,
}

/// The parts of a [`Shape`], borrowed. See [`Node`]'s methods for what each holds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct NodeText<'a> {
    pub opcode: &'a str,
    /// Separated by commas, as in `i32,ch`.
    pub types: &'a str,
    pub flags: &'a str,
    pub details: &'a str,
    pub debug_location: &'a str,
    pub class: NodeClass,
}

/// Hands out one [`Shape`] per distinct text. A source keeps one for its whole run.
#[derive(Debug, Default)]
pub(crate) struct Interner {
    shapes: FxHashMap<Box<[u8]>, Arc<Shape>>,
    key: Vec<u8>,
}

impl Interner {
    pub fn shape(&mut self, text: NodeText<'_>) -> Arc<Shape> {
        self.key.clear();
        for part in [text.opcode, text.types, text.flags, text.details, text.debug_location] {
            self.key.extend_from_slice(part.as_bytes());
            // No UTF-8 text holds this byte, so parts cannot run into each other.
            self.key.push(0xff);
        }
        self.key.push(text.class as u8);
        if let Some(shape) = self.shapes.get(self.key.as_slice()) {
            return Arc::clone(shape);
        }
        let shape = Arc::new(Shape {
            opcode: text.opcode.into(),
            types: text.types.split(',').filter(|ty| !ty.is_empty()).map(Box::from).collect(),
            flags: text.flags.into(),
            details: text.details.into(),
            debug_location: text.debug_location.into(),
            class: text.class,
        });
        self.shapes.insert(self.key.as_slice().into(), Arc::clone(&shape));
        shape
    }
}
