//! Values that stand for others before any user is rewired.
//!
//! The type legalizer keeps its new values in tables of its own until it reaches their users, and
//! the builder does the same for each instruction of the IR. The step that makes such a value is
//! the one that can be wrong.

use serde::{Deserialize, Serialize};

use crate::{NodeId, Value};

/// From a step on, `parts` stand for `old`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StandIn {
    pub step: u32,
    /// A value of the DAG, or of a hidden node that is an instruction of the IR.
    pub old: Value,
    pub manner: Manner,
    /// The low part and the high part. Where there is only one, it is there twice.
    pub parts: [Value; 2],
}

/// How the parts make up the old value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Manner {
    /// It has the same bits, perhaps as another type.
    Same,
    /// Its integers are wider, and their upper bits may be anything.
    Promoted,
    /// It is a wider float of the same value.
    PromotedFloat,
    /// The two halves of a number.
    Expanded,
    /// The first lanes of a vector, and the others.
    Split,
    /// It has more lanes, which may hold anything.
    Widened,
}

#[doc(hidden)]
impl NodeId {
    /// The id of the first node that stands for an instruction of the IR, or for a part of one. No
    /// DAG has such a node.
    pub const FIRST_OF_IR: Self = Self(1 << 25);
}
