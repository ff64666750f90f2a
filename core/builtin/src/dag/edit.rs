//! The edits: adding, sharing, replacing, morphing and removing nodes.

use std::collections::hash_map::Entry;

use dagscope_trace::isd::{Flags, Op, Vt};
use dagscope_trace::{NodeId, Text, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Dag, Memory, Node, Operands, Payload, Types, Use};

/// What makes two nodes the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key(Op, Types, Operands, Payload);

impl Key {
    fn new(op: Op, types: &[Vt], operands: &[Value], payload: &Payload) -> Option<Self> {
        let payload = match payload {
            Payload::Memory(memory) => Payload::Memory(Memory {
                place: Text::default(),
                offset: 0,
                align: 1,
                ..memory.clone()
            }),
            other => other.clone(),
        };
        // Glue has one user, so a node that makes it cannot serve two.
        (!types.contains(&Vt::Glue)).then(|| Self(op, types.into(), operands.into(), payload))
    }

    fn of(node: &Node) -> Option<Self> {
        Self::new(node.op, &node.types, &node.operands, &node.payload)
    }
}

impl Dag {
    /// The node with exactly these parts, made if need be. Nothing is folded.
    pub fn node_with(
        &mut self,
        op: Op,
        types: &[Vt],
        operands: &[Value],
        payload: Payload,
        flags: Flags,
    ) -> NodeId {
        let next = NodeId(self.nodes.len() as u32);
        if let Some(key) = Key::new(op, types, operands, &payload) {
            let id = *self.shared.entry(key).or_insert(next);
            if id != next {
                self.keep_flags(id, flags);
                return id;
            }
        }
        let id = self.recorder.new_id();
        self.nodes.push(Node {
            op,
            types: types.into(),
            operands: operands.into(),
            flags,
            payload,
            line: self.line.filter(|_| !operands.is_empty() || op.is_machine()),
            uses: SmallVec::new(),
            use_counts: smallvec![0; types.len()],
            use_positions: smallvec![0; operands.len()],
            shape: None,
            removed: false,
            touched: false,
        });
        (0..operands.len()).for_each(|operand| self.link(id, operand));
        self.touch(id);
        self.suspects.push(id);
        id
    }

    pub fn set_root(&mut self, root: Value) {
        self.suspects.push(self.root.node);
        self.root = root;
    }

    /// Replaces the first results of `old`, one for each of `new`. The node of a new value may
    /// itself use the old one, and keeps it.
    pub fn replace_node(&mut self, old: NodeId, new: &[Value]) {
        self.replace_node_and(old, new, &[]);
    }

    /// [`Self::replace_node`], together with pairs of an old and a new value of other nodes.
    pub fn replace_node_and(&mut self, old: NodeId, new: &[Value], others: &[(Value, Value)]) {
        if !new.is_empty() && new.iter().all(|value| value.node != old) {
            self.unshare(old);
        }
        let results = (0..new.len()).rev().map(|at| (Value::new(old, at as u32), new[at]));
        self.replace_all(others.iter().copied().chain(results).collect());
    }

    /// Changes a node in place; its results keep their numbers and their users.
    ///
    /// If an equal node exists, that one takes its place and is returned.
    pub fn morph(
        &mut self,
        id: NodeId,
        op: Op,
        types: &[Vt],
        operands: &[Value],
        payload: Payload,
    ) -> NodeId {
        self.unshare(id);
        (0..self[id].operands.len()).for_each(|operand| self.unlink(id, operand));
        let node = &mut self.nodes[id.index()];
        node.op = op;
        node.types = types.into();
        node.operands = operands.into();
        node.payload = payload;
        node.shape = None;
        node.use_counts.resize(types.len().max(node.use_counts.len()), 0);
        node.use_positions.resize(operands.len(), 0);
        (0..operands.len()).for_each(|operand| self.link(id, operand));
        self.touch(id);
        let Some(twin) = self.share(id) else { return id };
        self.replace_node(id, &self.results(twin));
        twin
    }

    /// Removes every node that nothing uses, and tells whether there was any but a leaf.
    pub fn remove_dead_nodes(&mut self) -> bool {
        let mut any = false;
        while let Some(id) = self.suspects.pop() {
            let node = &self[id];
            if node.removed
                || !node.uses.is_empty()
                || [self.root.node, Self::ENTRY.node].contains(&id)
            {
                continue;
            }
            any |= !node.is_leaf();
            self.unshare(id);
            (0..self[id].operands.len()).for_each(|operand| self.unlink(id, operand));
            self.nodes[id.index()].removed = true;
            self.touch(id);
        }
        any
    }

    /// A user that comes to equal another node is replaced by it in turn.
    fn replace_all(&mut self, mut pending: Vec<(Value, Value)>) {
        let mut merged: FxHashMap<NodeId, NodeId> = FxHashMap::default();
        while let Some((old, mut new)) = pending.pop() {
            while let Some(twin) = merged.get(&new.node) {
                new.node = *twin;
            }
            if old == new {
                continue;
            }
            self.recorder.replaced(old, new);
            if self.root == old {
                self.set_root(new);
            }
            let mut uses: SmallVec<[Use; 8]> = self.uses_of(old).collect();
            uses.retain(|slot| slot.user != new.node);
            uses.sort_unstable();
            for slots in uses.chunk_by(|a, b| a.user == b.user) {
                let user = slots[0].user;
                let was_shared = self.unshare(user);
                for slot in slots {
                    self.unlink(user, slot.operand as usize);
                    self.nodes[user.index()].operands[slot.operand as usize] = new;
                    self.link(user, slot.operand as usize);
                }
                self.touch(user);
                if was_shared && let Some(twin) = self.share(user) {
                    merged.insert(user, twin);
                    pending.extend(self.results(user).into_iter().zip(self.results(twin)));
                }
            }
        }
    }

    /// Offers a node for sharing, unless it has a twin, which is returned.
    fn share(&mut self, id: NodeId) -> Option<NodeId> {
        let twin = *self.shared.entry(Key::of(&self.nodes[id.index()])?).or_insert(id);
        self.keep_flags(twin, self[id].flags);
        (twin != id).then_some(twin)
    }

    fn unshare(&mut self, id: NodeId) -> bool {
        match Key::of(&self[id]).map(|key| self.shared.entry(key)) {
            Some(Entry::Occupied(entry)) if *entry.get() == id => entry.remove() == id,
            _ => false,
        }
    }

    /// A shared node promises only what all who asked for it promised.
    fn keep_flags(&mut self, id: NodeId, flags: Flags) {
        let node = &mut self.nodes[id.index()];
        let kept = node.flags & flags;
        if node.flags != kept {
            node.flags = kept;
            node.shape = None;
            self.touch(id);
        }
    }

    fn link(&mut self, user: NodeId, operand: usize) {
        let value = self[user].operands[operand];
        let used = &mut self.nodes[value.node.index()];
        let position = used.uses.len() as u32;
        used.uses.push(Use { user, operand: operand as u32 });
        used.use_counts[value.result as usize] += 1;
        self.nodes[user.index()].use_positions[operand] = position;
        self.touch(value.node);
    }

    fn unlink(&mut self, user: NodeId, operand: usize) {
        let (value, position) = (self[user].operands[operand], self[user].use_positions[operand]);
        let used = &mut self.nodes[value.node.index()];
        used.uses.swap_remove(position as usize);
        used.use_counts[value.result as usize] -= 1;
        if used.uses.is_empty() {
            self.suspects.push(value.node);
        } else if let Some(&moved) = used.uses.get(position as usize) {
            self.nodes[moved.user.index()].use_positions[moved.operand as usize] = position;
        }
        self.touch(value.node);
    }

    fn touch(&mut self, id: NodeId) {
        if !std::mem::replace(&mut self.nodes[id.index()].touched, true) {
            self.touched.push(id);
        }
    }
}
