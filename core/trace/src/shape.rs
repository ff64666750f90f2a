//! What nodes that read alike share: LLVM's text, and what that text means.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::isd::{CondCode, Flags, Op, Vt};
use crate::{DebugLocation, Payload, payload};

/// All of a node but its label, its operands and where it came from. `Node`'s methods say what each part holds.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub(crate) opcode: Box<str>,
    pub(crate) type_list: Box<str>,
    pub(crate) flag_list: Box<str>,
    pub(crate) details: Box<str>,
    pub(crate) class: NodeClass,

    pub(crate) op: Option<Op>,
    pub(crate) is_target_node: bool,
    pub(crate) types: Box<[Vt]>,
    pub(crate) flags: Flags,
    pub(crate) payload: Payload,
    pub(crate) is_divergent: bool,
}

/// How far along a node is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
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

/// A node as a source prints it.
#[derive(Clone, Copy, Debug, Default)]
pub struct NodeText<'a> {
    pub opcode: &'a str,
    /// Separated by commas, as in `i32,ch`.
    pub types: &'a str,
    pub flags: &'a str,
    pub details: &'a str,
    pub class: NodeClass,
    /// The encoding of a float constant, which the details give to seven digits only.
    pub float_bits: Option<u128>,
}

impl Shape {
    fn new(text: NodeText<'_>) -> Self {
        let condition = CondCode::parse(text.opcode);
        let op = if condition.is_some() { Some(Op::Condition) } else { Op::parse(text.opcode) };
        let (details, is_divergent) = payload::without_marks(text.details);
        let payload = match (condition, Payload::read(op, details.trim())) {
            (Some(condition), _) => Payload::Condition(condition),
            (_, Payload::Float(printed)) => Payload::Float(text.float_bits.or(printed)),
            (_, payload) => payload,
        };
        Self {
            opcode: text.opcode.into(),
            type_list: text.types.into(),
            flag_list: text.flags.into(),
            details: text.details.into(),
            class: text.class,
            op,
            is_target_node: text.opcode.contains("ISD::"),
            types: text.types.split(',').filter(|name| !name.is_empty()).map(Vt::named).collect(),
            flags: Flags::among(text.flags),
            payload,
            is_divergent,
        }
    }

    /// The text that gives this shape.
    pub fn text(&self) -> NodeText<'_> {
        NodeText {
            opcode: &self.opcode,
            types: &self.type_list,
            flags: &self.flag_list,
            details: &self.details,
            class: self.class,
            float_bits: if let Payload::Float(bits) = self.payload { bits } else { None },
        }
    }
}

/// Hands out one [`Shape`] per distinct text, so that each text is read once. A source keeps one
/// for its whole run.
#[derive(Debug, Default)]
pub struct Interner {
    shapes: FxHashMap<Box<[u8]>, Arc<Shape>>,
    key: Vec<u8>,
    locations: FxHashSet<DebugLocation>,
}

impl Interner {
    /// `None` for no text.
    pub fn location(&mut self, text: &str) -> Option<DebugLocation> {
        let new = DebugLocation::new(text)?;
        self.locations.get(&new).cloned().or_else(|| {
            self.locations.insert(new.clone());
            Some(new)
        })
    }

    pub fn shape(&mut self, text: NodeText<'_>) -> Arc<Shape> {
        self.key.clear();
        for part in [text.opcode, text.types, text.flags, text.details] {
            self.key.extend_from_slice(part.as_bytes());
            // No UTF-8 text holds this byte, so parts cannot run into each other.
            self.key.push(0xff);
        }
        self.key.push(text.class as u8);
        if let Some(bits) = text.float_bits {
            self.key.extend_from_slice(&bits.to_le_bytes());
        }
        if let Some(shape) = self.shapes.get(self.key.as_slice()) {
            return Arc::clone(shape);
        }
        let shape = Arc::new(Shape::new(text));
        self.shapes.insert(self.key.as_slice().into(), Arc::clone(&shape));
        shape
    }
}
