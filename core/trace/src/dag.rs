//! A whole DAG at one instant.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::edit::Change;
use super::{EdgeKind, Node, NodeId, Step, Value};
use crate::isd::Vt;

/// The nodes and the root between two steps.
///
/// Like LLVM's own, it may hold dead nodes. A faulty compiler may also leave it with a cycle or
/// with an operand that names no node, so readers assume neither away.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Dag {
    pub(super) nodes: BTreeMap<NodeId, Node>,
    pub(super) root: Option<Value>,
}

impl Dag {
    /// The node with this identity, if it exists now.
    pub fn node(&self, id: NodeId) -> Option<&Node> {
        self.nodes.get(&id)
    }

    /// Every node, leaves included, oldest first.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = (NodeId, &Node)> + DoubleEndedIterator {
        self.nodes.iter().map(|(id, node)| (*id, node))
    }

    /// The value that keeps the rest alive. An excerpt of a log may have none.
    pub fn root(&self) -> Option<Value> {
        self.root
    }

    /// The newest node whose label reads like this, such as `t41`.
    pub fn find(&self, label: &str) -> Option<NodeId> {
        self.nodes().rev().find(|(_, node)| node.label().to_string() == label).map(|(id, _)| id)
    }

    fn set(&mut self, id: NodeId, node: Option<&Node>) {
        match node {
            Some(node) => self.nodes.insert(id, node.clone()),
            None => self.nodes.remove(&id),
        };
    }
}

#[doc(hidden)]
impl Dag {
    pub fn type_of(&self, value: Value) -> Option<Vt> {
        self.node(value.node)?.result_type(value.result)
    }

    /// The name of a value's type.
    pub fn type_name(&self, value: Value) -> Option<&str> {
        self.node(value.node)?.type_names().nth(value.result as usize)
    }

    /// The kind of edge made by using this value.
    pub fn edge_kind(&self, value: Value) -> EdgeKind {
        self.type_of(value).map_or(EdgeKind::Data, EdgeKind::of_type)
    }

    /// Who uses whom. Costs one pass over the DAG.
    pub fn users(&self) -> Users {
        let mut uses: FxHashMap<NodeId, Vec<Use>> = FxHashMap::default();
        for (user, node) in self.nodes() {
            for (operand, value) in node.operands().iter().enumerate() {
                uses.entry(value.node).or_default().push(Use { user, operand, value: *value });
            }
        }
        Users { uses }
    }

    /// The nodes that have a line of their own in LLVM's dump: all but the leaves that are in use.
    /// Placeholders are among them, although they have no text to print.
    pub fn listed_nodes(&self) -> Vec<NodeId> {
        let used: FxHashSet<NodeId> =
            self.nodes.values().flat_map(|node| node.operands()).map(|value| value.node).collect();
        let root = self.root.map(|root| root.node);
        self.nodes()
            .filter(|(id, node)| !node.is_leaf() || !used.contains(id) || Some(*id) == root)
            .map(|(id, _)| id)
            .collect()
    }

    /// The nodes that the root reaches; all of them when there is no root.
    pub fn live_nodes(&self) -> FxHashSet<NodeId> {
        let Some(root) = self.root else {
            return self.nodes.keys().copied().collect();
        };
        let mut live = FxHashSet::default();
        let mut pending = vec![root.node];
        while let Some(id) = pending.pop() {
            if let Some(node) = self.node(id)
                && live.insert(id)
            {
                pending.extend(node.operands().iter().map(|value| value.node));
            }
        }
        live
    }

    /// Moves from the state before `step` to the state after it.
    pub fn apply(&mut self, step: &Step) {
        for edit in &step.edits {
            match &edit.0 {
                Change::Node { id, after, .. } => self.set(*id, after.as_ref()),
                Change::Root(roots, _) => self.root = roots[1],
            }
        }
    }

    /// Moves from the state after `step` to the state before it.
    pub fn undo(&mut self, step: &Step) {
        for edit in &step.edits {
            match &edit.0 {
                Change::Node { id, before, .. } => self.set(*id, before.as_ref()),
                Change::Root(roots, _) => self.root = roots[0],
            }
        }
    }
}

/// One operand slot that holds a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The node that has the operand.
    pub user: NodeId,
    /// Which of its operands, from 0.
    pub operand: usize,
    /// The value in that slot.
    pub value: Value,
}

/// The uses of every node of one [`Dag`].
#[derive(Clone, Debug, Default)]
pub struct Users {
    uses: FxHashMap<NodeId, Vec<Use>>,
}

impl Users {
    /// The uses of all of a node's results, oldest user first.
    pub fn of(&self, id: NodeId) -> &[Use] {
        self.uses.get(&id).map_or(&[], Vec::as_slice)
    }
}
