//! A node at one instant, and the names for nodes and their results.

use std::fmt;
use std::num::NonZeroU32;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use triomphe::ThinArc;

use crate::isd::{Flags, Op, Vt};
use crate::{DebugLocation, MemoryAccess, NodeClass, Payload, Shape};

/// A node's identity. It lasts for the whole recording and is never reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct NodeId(#[doc(hidden)] pub u32);

#[doc(hidden)]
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

#[doc(hidden)]
impl Value {
    pub fn new(node: NodeId, result: u32) -> Self {
        Self { node, result }
    }
}

/// What LLVM calls a node in print. Labels wrap and addresses are reused, so this is no identity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
pub enum EdgeKind {
    /// A value.
    Data,
    /// The order of side effects.
    Chain,
    /// Two nodes that must be scheduled as one.
    Glue,
}

impl EdgeKind {
    /// The kind of edge that a result of this type makes.
    pub fn of_type(ty: Vt) -> Self {
        match ty {
            Vt::Chain => Self::Chain,
            Vt::Glue => Self::Glue,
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
    location: Option<DebugLocation>,
}

/// What a node was made from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Provenance {
    /// Counted from 1.
    pub ir_line: Option<u32>,
    pub location: Option<DebugLocation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum LabelKind {
    Number,
    Address,
    Unknown,
}

impl Node {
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

    /// Its opcode as LLVM prints it: `add`, `AVRISD::RET_GLUE`, `ADDWRdRr` …
    pub fn opcode(&self) -> &str {
        &self.shape().opcode
    }

    /// Its types as LLVM prints them, such as `i32,ch`.
    pub fn type_list(&self) -> &str {
        &self.shape().type_list
    }

    /// Its flags as LLVM prints them, such as `nuw nsw`.
    pub fn flag_list(&self) -> &str {
        &self.shape().flag_list
    }

    /// What LLVM prints right after the opcode and flags: `<-1>`, ` %0`, `<(load (s8) from …)>`.
    pub fn details(&self) -> &str {
        &self.shape().details
    }

    /// The place in the program's source, such as `strings.c:6:3`, and after ` @[ ` each call that
    /// it was inlined into; empty when unknown.
    pub fn debug_location(&self) -> &str {
        self.location().map_or("", DebugLocation::text)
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
            && !self.is(Op::EntryToken)
            && !matches!(self.class(), NodeClass::Placeholder | NodeClass::Listed)
    }
}

#[doc(hidden)]
impl Node {
    pub fn new(label: Label, shape: Arc<Shape>, operands: &[Value], from: Provenance) -> Self {
        let (label_kind, label) = match label {
            Label::Number(number) => (LabelKind::Number, number.into()),
            Label::Address(address) => (LabelKind::Address, address),
            Label::Unknown => (LabelKind::Unknown, 0),
        };
        let (ir_line, location) = (from.ir_line.and_then(NonZeroU32::new), from.location);
        let head = Head { shape, label, label_kind, ir_line, location };
        Self(ThinArc::from_header_and_slice(head, operands))
    }

    pub fn location(&self) -> Option<&DebugLocation> {
        self.head().location.as_ref()
    }

    pub fn provenance(&self) -> Provenance {
        Provenance { ir_line: self.ir_line(), location: self.location().cloned() }
    }

    pub fn with_label(&self, label: Label) -> Self {
        Self::new(label, Arc::clone(self.shape()), self.operands(), self.provenance())
    }

    pub fn with_shape(&self, shape: Arc<Shape>) -> Self {
        Self::new(self.label(), shape, self.operands(), self.provenance())
    }

    pub fn with_operands(&self, operands: &[Value]) -> Self {
        Self(ThinArc::from_header_and_slice(self.head().clone(), operands))
    }

    /// Does nothing if there is no such operand. Only the first change to a shared node copies it.
    pub fn set_operand(&mut self, index: usize, value: Value) {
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

    pub fn shape(&self) -> &Arc<Shape> {
        &self.head().shape
    }

    /// Its opcode without the target's prefix, such as `RET_GLUE`.
    pub fn unqualified_opcode(&self) -> &str {
        self.opcode().rsplit("::").next().unwrap_or_default()
    }

    /// Its opcode, if that is a generic one that dagscope knows.
    pub fn op(&self) -> Option<Op> {
        self.shape().op
    }

    /// Whether it has this generic opcode.
    pub fn is(&self, op: Op) -> bool {
        self.op() == Some(op)
    }

    /// Whether it is one of a target's own nodes, and not yet an instruction.
    pub fn is_target_node(&self) -> bool {
        self.shape().is_target_node
    }

    /// The type of each result.
    pub fn types(&self) -> &[Vt] {
        &self.shape().types
    }

    pub fn result_type(&self, result: u32) -> Option<Vt> {
        self.types().get(result as usize).copied()
    }

    /// The name of each result's type.
    pub fn type_names(&self) -> impl Iterator<Item = &str> {
        self.type_list().split(',').filter(|name| !name.is_empty())
    }

    /// Those of its flags that dagscope knows.
    pub fn flags(&self) -> Flags {
        self.shape().flags
    }

    /// What its details mean.
    pub fn payload(&self) -> &Payload {
        &self.shape().payload
    }

    /// The memory that it reads or writes, if its details say.
    pub fn memory(&self) -> Option<&MemoryAccess> {
        match self.payload() {
            Payload::Memory(access) => Some(access),
            _ => None,
        }
    }

    /// The name of the register that it is, such as `%0` or `$x10`.
    pub fn register(&self) -> Option<&str> {
        match self.payload() {
            Payload::Register { name, .. } => Some(name),
            _ => None,
        }
    }

    /// The bits of a constant, unless it is a single digit.
    pub fn constant_in_hex(&self) -> Option<String> {
        match self.payload() {
            Payload::Integer(_) if matches!(self.payload().integer(), Some(0..10)) => None,
            Payload::Integer(number) => {
                let width = Some(self.result_type(0)?.bits()).filter(|width| *width <= 1024)?;
                Some(format!("{:#x}", number & ((num_bigint::BigInt::from(1) << width) - 1)))
            }
            Payload::Float(bits) => bits.map(|bits| format!("{bits:#x}")),
            _ => None,
        }
    }

    /// Whether it is marked as differing between the threads of a GPU.
    pub fn is_divergent(&self) -> bool {
        self.shape().is_divergent
    }

    /// Whether it is a selected instruction, a placeholder or neither.
    pub fn class(&self) -> NodeClass {
        self.shape().class
    }
}
