//! One reversible change to a DAG.

use super::{Evidence, Node, NodeId, Value};

/// A node appears, changes or goes, or else the root moves.
///
/// A node that changes keeps its identity, and has other operands, flags, opcode or types.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit(pub(super) Change);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Change {
    Node {
        id: NodeId,
        before: Option<Node>,
        after: Option<Node>,
        evidence: Evidence,
    },
    /// The root before and after. It seldom moves, and inline would make every edit a third larger.
    Root(Box<[Option<Value>; 2]>, Evidence),
}

impl Edit {
    /// The node it edits; `None` if it moves the root.
    pub fn node_id(&self) -> Option<NodeId> {
        match self.0 {
            Change::Node { id, .. } => Some(id),
            Change::Root(..) => None,
        }
    }

    /// The node before the edit, unless the edit adds it.
    pub fn before(&self) -> Option<&Node> {
        match &self.0 {
            Change::Node { before, .. } => before.as_ref(),
            Change::Root(..) => None,
        }
    }

    /// The node after the edit, unless the edit removes it.
    pub fn after(&self) -> Option<&Node> {
        match &self.0 {
            Change::Node { after, .. } => after.as_ref(),
            Change::Root(..) => None,
        }
    }

    /// How it is known.
    pub fn evidence(&self) -> Evidence {
        match self.0 {
            Change::Node { evidence, .. } | Change::Root(_, evidence) => evidence,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::Step;
    use super::*;

    /// The memory that docs/performance.md gives for a step rests on these.
    #[test]
    fn steps_and_edits_stay_small() {
        assert!(size_of::<Edit>() <= 24 && size_of::<Step>() <= 72);
    }
}
