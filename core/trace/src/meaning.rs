//! What a target's own nodes and instructions compute, told in generic opcodes, so that analysis
//! can judge them without knowing the target.

use serde::{Deserialize, Serialize};

use super::Text;

/// The meaning of one opcode.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Meaning {
    pub opcode: Text,
    /// One term per result that is neither chain nor glue, in order.
    pub results: Vec<Term>,
    /// What it leaves in its glue result, such as a carry.
    pub glue: Option<Term>,
    /// An address, and the value written there at its full width.
    pub store: Option<(Term, Term)>,
    /// A condition, and the operand that is the block to go to if its lowest bit is set.
    pub branch: Option<(Term, usize)>,
}

/// An expression over a node's operands. Types are named as in a dump.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Term {
    /// By position among the operands that are neither chain nor glue.
    Operand(usize),
    /// What the glue operand carries, read as this type.
    Glue(Text),
    Constant(u128, Text),
    /// Any bits of this type.
    Undefined(Text),
    /// A condition such as `seteq`, or a type such as `i8`, where a generic node takes one.
    Word(Text),
    /// A value of this type, read from an address.
    Load(Text, Box<Term>),
    /// Every bit set, in the width of this operand.
    Ones(usize),
    /// The bits of `term` in another type, widened if need be by the generic node `extension`.
    Resized {
        ty: Text,
        extension: Text,
        term: Box<Term>,
    },
    /// Result number `result` of a generic node whose first result has type `ty`. An empty `ty` is
    /// the type of the node that is being explained.
    Node {
        opcode: Text,
        ty: Text,
        result: usize,
        operands: Vec<Term>,
    },
}
