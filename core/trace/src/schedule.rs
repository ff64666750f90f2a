//! The scheduler's units and the instructions that come of them.

use serde::{Deserialize, Serialize};

use super::{EdgeKind, NodeId, Text};

/// The graph that the scheduler worked on, and its result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Schedule {
    /// Unit `n` is LLVM's `SU(n)`.
    pub units: Vec<Unit>,
    /// Units in program order; only the tail of the block if scheduling stopped early.
    pub order: Vec<usize>,
}

/// Nodes that are glued together and so are scheduled as one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Unit {
    /// In program order. Empty for a copy that the scheduler added.
    pub nodes: Vec<NodeId>,
    /// The units that must come before it.
    pub predecessors: Vec<UnitEdge>,
    /// Cycles until its result is ready.
    pub latency: u32,
    /// The longest path to it from the start of the block.
    pub depth: u32,
    /// The longest path from it to the end of the block.
    pub height: u32,
}

/// A dependency on an earlier unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnitEdge {
    pub unit: usize,
    /// Data, or chain for any dependency of order alone.
    pub kind: EdgeKind,
}

/// One machine instruction.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Instruction {
    /// As machine IR prints it, such as `%3:gpr = ADDI %0, 4`.
    pub text: Text,
    /// The node it was made from.
    pub node: Option<NodeId>,
    /// That node's unit.
    pub unit: Option<usize>,
}
