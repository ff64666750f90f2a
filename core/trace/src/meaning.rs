//! What a target's own nodes and instructions compute, told in generic opcodes, so that analysis
//! can judge them without knowing the target.

use serde::{Deserialize, Deserializer, Serialize};

use crate::Text;
use crate::isd::{CondCode, Op, Vt};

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

/// An expression over a node's operands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Term {
    /// By position among the operands that are neither chain nor glue.
    Operand(usize),
    /// What the glue operand carries, read as this type.
    Glue(Vt),
    Constant(u128, Vt),
    /// Any bits of this type.
    Undefined(Vt),
    Word(Word),
    /// A value of this type, read from an address.
    Load(Vt, Box<Term>),
    /// Every bit set, in the width of this operand.
    Ones(usize),
    /// The bits of `term` in another type, widened if need be by the generic node `extension`.
    Resized {
        ty: Vt,
        extension: Op,
        term: Box<Term>,
    },
    /// Result number `result` of a generic node whose first result has type `ty`. `None` is the
    /// type of the node that is being explained.
    Node {
        opcode: Op,
        #[serde(deserialize_with = "type_or_empty")]
        ty: Option<Vt>,
        result: usize,
        operands: Vec<Term>,
    },
    /// `shl`, `srl` or `sra` of a value by any amount. One beyond the width shifts every bit out.
    Shift(Op, Box<[Term; 2]>),
    /// The flags that a compare of two values leaves.
    Compare(Box<[Term; 2]>),
    /// Whether a condition holds for such flags.
    Holds(Box<[Term; 2]>),
    /// A function of the rule language, which only the built-in pipeline can compute.
    Call {
        function: Text,
        ty: Vt,
        arguments: Vec<Term>,
    },
}

/// A condition such as `seteq`, or a type such as `i8`, where a generic node takes one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Word {
    Condition(CondCode),
    Type(Vt),
}

/// Format 1 wrote an empty name for `None`.
fn type_or_empty<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Vt>, D::Error> {
    let name = Option::<String>::deserialize(from)?;
    Ok(name.filter(|name| !name.is_empty()).map(|name| Vt::named(&name)))
}
