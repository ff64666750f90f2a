//! Hashes that tell nodes apart by what they compute, and not by their ids.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Dag, Node, NodeClass, NodeId, Value};
use crate::isd::Op;

/// Writes what a node is by itself, and tells which of its operands do not count.
type Describe<'a> = dyn Fn(&Node, &mut DefaultHasher) -> fn(usize) -> bool + 'a;

/// Hashes each node of one DAG together with everything that it uses.
pub struct Fingerprints<'a> {
    dag: &'a Dag,
    describe: &'a Describe<'a>,
    /// `None` while a node's operands are being hashed, which is how a cycle is cut.
    known: FxHashMap<NodeId, Option<u64>>,
}

impl<'a> Fingerprints<'a> {
    /// Nodes are alike when their text is, labels aside.
    pub fn new(dag: &'a Dag) -> Self {
        Self::describing(dag, &|node, hasher| {
            (node.opcode(), node.types(), node.flag_list(), node.details()).hash(hasher);
            if node.class() == NodeClass::Placeholder {
                node.label().hash(hasher);
            }
            |_| false
        })
    }

    /// Nodes are alike when `describe` writes the same for them.
    pub fn describing(dag: &'a Dag, describe: &'a Describe<'a>) -> Self {
        Self { dag, describe, known: FxHashMap::default() }
    }

    pub fn of(&mut self, top: NodeId) -> u64 {
        let mut pending = vec![(top, false)];
        while let Some((id, operands_done)) = pending.pop() {
            let Some(node) = self.dag.node(id) else { continue };
            if operands_done {
                let mut hasher = DefaultHasher::new();
                let is_ignored = (self.describe)(node, &mut hasher);
                let known = |used: &Value| (self.known.get(&used.node).copied(), used.result);
                let counted = node.operands().iter().enumerate().filter(|(at, _)| !is_ignored(*at));
                let mut operands: SmallVec<[_; 4]> = counted.map(|(_, used)| known(used)).collect();
                if node.is(Op::TokenFactor) {
                    operands.sort_unstable();
                }
                operands.hash(&mut hasher);
                self.known.insert(id, Some(hasher.finish()));
            } else if let std::collections::hash_map::Entry::Vacant(entry) = self.known.entry(id) {
                entry.insert(None);
                pending.push((id, true));
                pending.extend(node.operands().iter().map(|operand| (operand.node, false)));
            }
        }
        self.known.get(&top).copied().flatten().unwrap_or_default()
    }
}
