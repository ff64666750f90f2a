//! Replacing all uses of a value, with the silent merges that LLVM makes on the way.

use dagscope_trace::isd::Vt;
use dagscope_trace::{Evidence, Node, NodeId, Replacement, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Graph;

/// Pairs of an old value and the one that takes its place.
pub(crate) type Moves = SmallVec<[(Value, Value); 4]>;

impl Graph {
    /// The nodes that use any result of `id`, dead ones too.
    pub fn users(&mut self, id: NodeId) -> SmallVec<[NodeId; 4]> {
        let mut users = std::mem::take(&mut self.history_mut(id).users);
        users.sort_unstable();
        users.dedup();
        users.retain(|user| {
            self.is_present(*user)
                && self.node(*user).operands().iter().any(|value| value.node == id)
        });
        self.history_mut(id).users.clone_from(&users);
        users
    }

    /// Whether a live node uses this very result.
    pub fn is_used(&mut self, value: Value) -> bool {
        let users = self.users(value.node);
        users.iter().any(|user| self.is_live(*user) && self.node(*user).operands().contains(&value))
    }

    /// Whether the open step made this node.
    pub fn is_new(&self, id: NodeId) -> bool {
        self.born(id) == self.now()
    }

    /// Changes one operand in the open step, as a guess.
    pub fn set_operand(&mut self, id: NodeId, index: usize, value: Value) {
        let mut node = self.node(id).clone();
        node.set_operand(index, value);
        self.put(id, node, self.now(), Evidence::Inferred);
    }

    /// Makes all the moves at once. They all concern results of one node.
    pub fn replace(&mut self, moves: &[(Value, Value)], evidence: Evidence) {
        let mut changed = self.move_uses(moves, evidence);
        while let Some(id) = changed.pop() {
            if let Some(twin) = self.twin_of(id) {
                let results = 0..self.node(id).types().len() as u32;
                let moves: Moves = results
                    .map(|result| (Value::new(id, result), Value::new(twin, result)))
                    .collect();
                changed.extend(self.move_uses(&moves, Evidence::Inferred));
            }
        }
    }

    /// Returns the users that changed.
    fn move_uses(&mut self, moves: &[(Value, Value)], evidence: Evidence) -> Vec<NodeId> {
        let moves: Moves = moves.iter().copied().filter(|(old, new)| old != new).collect();
        let Some(old_node) = moves.first().map(|(old, _)| old.node) else { return Vec::new() };
        self.act_on(old_node);
        let moved = |value: Value| moves.iter().find(|(old, _)| *old == value).map(|(_, new)| *new);
        for (old, new) in moves.iter().filter(|(old, new)| old.node != new.node) {
            self.draft().replacements.push(Replacement { old: *old, new: *new });
            self.history_mut(new.node).predecessor.get_or_insert(*old);
        }

        let spared = self.new_nodes_under(moves.iter().map(|(_, new)| new.node));
        let mut changed = Vec::new();
        for user in self.users(old_node) {
            let node = self.node(user);
            if spared.binary_search(&user).is_ok()
                || node.operands().iter().all(|value| moved(*value).is_none())
            {
                continue;
            }
            let operands = node.operands().iter().map(|value| moved(*value).unwrap_or(*value));
            let node = node.with_operands(&operands.collect::<Vec<_>>());
            self.put(user, node, self.now(), evidence);
            changed.push(user);
        }
        if let Some(root) = self.root().and_then(moved) {
            self.set_root(Some(root), evidence);
        }
        changed
    }

    /// The given nodes, and those that the open step made for them, in order of identity. A
    /// replacement that is built on the value it replaces must not come to use itself.
    fn new_nodes_under(&self, tops: impl Iterator<Item = NodeId>) -> Vec<NodeId> {
        let mut found: Vec<NodeId> = tops.collect();
        let mut seen: FxHashSet<NodeId> = found.iter().copied().collect();
        let mut next = 0;
        while let Some(&id) = found.get(next) {
            if self.is_new(id) {
                let operands = self.node(id).operands().iter().map(|value| value.node);
                found.extend(operands.filter(|id| self.is_new(*id) && seen.insert(*id)));
            }
            next += 1;
        }
        found.sort_unstable();
        found
    }

    /// Another live node that computes the same.
    fn twin_of(&self, id: NodeId) -> Option<NodeId> {
        let node = self.node(id);
        if !self.is_live(id) || node.types().contains(&Vt::Glue) {
            return None;
        }
        let lists = node.operands().iter().map(|value| &self.history(value.node).users);
        let candidates = lists.min_by_key(|users| users.len())?;
        let is_twin = |other: &NodeId| self.is_live(*other) && are_twins(node, self.node(*other));
        candidates.iter().copied().filter(|other| *other != id).find(is_twin)
    }
}

fn are_twins(one: &Node, other: &Node) -> bool {
    one.operands() == other.operands()
        && one.opcode() == other.opcode()
        && one.details() == other.details()
        && one.types() == other.types()
}
