//! One reversible change to a DAG.

use serde::{Deserialize, Serialize};

use super::{Node, NodeId, Value};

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

    /// The new root, if it moves that.
    pub fn root_after(&self) -> Option<Option<Value>> {
        match &self.0 {
            Change::Node { .. } => None,
            Change::Root(roots, _) => Some(roots[1]),
        }
    }

    pub fn evidence(&self) -> Evidence {
        match self.0 {
            Change::Node { evidence, .. } | Change::Root(_, evidence) => evidence,
        }
    }
}

/// How a change is known, strongest first.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    /// Seen as it happened.
    #[default]
    Observed,
    /// Stated by a line of a log.
    Logged,
    /// Worked out from what a log says elsewhere.
    Inferred,
    /// Revealed only by the dump at the end of the stage.
    Dump,
}

impl Evidence {
    /// `observed`, `logged`, `inferred` or `dump`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Observed => "observed",
            Self::Logged => "logged",
            Self::Inferred => "inferred",
            Self::Dump => "dump",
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
