//! LLVM's nodes as they are now, and the part of them that the recording shows.
//!
//! A node is shown while a shown node or the root uses it, or while it is pinned. So a node that
//! a fold makes and throws away never appears, and what a fold leaves dead goes in the same step,
//! however late LLVM deletes it.

use dagscope_trace::{Dag, Node, NodeId, Recorder, Value};
use petgraph::algo::toposort;
use petgraph::graphmap::DiGraphMap;

/// Where a node was made.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Origin {
    pub stack: Option<u32>,
    /// The number of the step that was open.
    pub visit: u32,
}

struct Slot {
    node: Node,
    origin: Origin,
    /// Operands of shown nodes, the shown root and a pin each count as one.
    uses: u32,
    is_shown: bool,
    is_pinned: bool,
    is_deleted: bool,
}

pub(super) struct Mirror {
    pub recorder: Recorder,
    /// The root as it is now.
    pub root: Option<Value>,
    slots: Vec<Slot>,
    pinned: Vec<NodeId>,
    /// Nodes that LLVM deleted while they were shown.
    deleted: Vec<NodeId>,
}

impl Mirror {
    pub fn new(recorder: Recorder) -> Self {
        Self { recorder, root: None, slots: Vec::new(), pinned: Vec::new(), deleted: Vec::new() }
    }

    /// How many nodes there have ever been.
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    /// The DAG as the recording shows it.
    pub fn shown(&self) -> &Dag {
        self.recorder.dag()
    }

    /// A node as it is now, or as it last was.
    pub fn node(&self, id: NodeId) -> Option<&Node> {
        self.slots.get(id.index()).map(|slot| &slot.node)
    }

    pub fn origin(&self, id: NodeId) -> Option<Origin> {
        self.slots.get(id.index()).map(|slot| slot.origin)
    }

    pub fn is_shown(&self, id: NodeId) -> bool {
        self.slots.get(id.index()).is_some_and(|slot| slot.is_shown)
    }

    pub fn is_deleted(&self, id: NodeId) -> bool {
        self.slots.get(id.index()).is_none_or(|slot| slot.is_deleted)
    }

    /// Whether the root reaches a cycle, as LLVM's nodes are now.
    pub fn has_cycle(&self) -> bool {
        let mut graph = DiGraphMap::<NodeId, ()>::new();
        let mut pending = Vec::from_iter(self.root.map(|root| root.node));
        while let Some(user) = pending.pop() {
            for operand in self.node(user).into_iter().flat_map(Node::operands) {
                if !graph.contains_node(operand.node) {
                    pending.push(operand.node);
                }
                graph.add_edge(user, operand.node, ());
            }
        }
        toposort(&graph, None).is_err()
    }

    pub fn add(&mut self, node: Node, origin: Origin) {
        self.recorder.new_id();
        let (is_shown, is_pinned, is_deleted) = Default::default();
        self.slots.push(Slot { node, origin, uses: 0, is_shown, is_pinned, is_deleted });
    }

    /// Changes a node. The recording follows when it is next published.
    pub fn set(&mut self, id: NodeId, node: Node) {
        if let Some(slot) = self.slots.get_mut(id.index()) {
            slot.node = node;
        }
    }

    pub fn set_operand(&mut self, id: NodeId, index: usize, value: Value) {
        if let Some(slot) = self.slots.get_mut(id.index()) {
            slot.node.set_operand(index, value);
        }
    }

    pub fn delete(&mut self, id: NodeId) {
        if let Some(slot) = self.slots.get_mut(id.index()) {
            slot.is_deleted = true;
            self.deleted.extend(slot.is_shown.then_some(id));
        }
    }

    /// Brings the recording up to date on these nodes, and on the root if asked.
    pub fn publish(&mut self, changed: &[NodeId], with_root: bool) {
        let mut pending: Vec<NodeId> =
            changed.iter().copied().filter(|id| self.is_shown(*id)).collect();
        // A node with thousands of operands may have changed as many times.
        pending.sort_unstable();
        pending.dedup();
        let mut released = Vec::new();
        if with_root && self.root != self.shown().root() {
            released.extend(self.shown().root().map(|root| root.node));
            self.recorder.set_root(self.root);
            if let Some(root) = self.root {
                self.acquire(root.node, &mut pending);
            }
        }
        self.show(pending, &mut released);
        self.release(released);
    }

    /// Shows a node even if nothing uses it.
    pub fn pin(&mut self, id: NodeId) {
        if let Some(slot) = self.slots.get_mut(id.index()).filter(|slot| !slot.is_pinned) {
            slot.is_pinned = true;
            self.pinned.push(id);
            self.keep(id);
        }
    }

    /// Shows a node for good.
    pub fn keep(&mut self, id: NodeId) {
        let mut pending = Vec::new();
        self.acquire(id, &mut pending);
        self.show(pending, &mut Vec::new());
    }

    pub fn unpin(&mut self, id: NodeId) {
        if let Some(slot) = self.slots.get_mut(id.index()).filter(|slot| slot.is_pinned) {
            slot.is_pinned = false;
            self.release(vec![id]);
        }
    }

    pub fn unpin_all(&mut self) {
        for id in std::mem::take(&mut self.pinned) {
            self.unpin(id);
        }
    }

    /// Removes what LLVM has deleted and is still shown: pinned, on a dead cycle, or, in a faulty
    /// compiler, still in use.
    pub fn remove_deleted(&mut self) {
        for id in std::mem::take(&mut self.deleted) {
            let mut released = Vec::new();
            self.hide(id, &mut released);
            self.release(released);
        }
    }

    fn acquire(&mut self, id: NodeId, pending: &mut Vec<NodeId>) {
        if let Some(slot) = self.slots.get_mut(id.index()) {
            slot.uses += 1;
            if !std::mem::replace(&mut slot.is_shown, true) {
                pending.push(id);
            }
        }
    }

    fn show(&mut self, mut pending: Vec<NodeId>, released: &mut Vec<NodeId>) {
        while let Some(id) = pending.pop() {
            let node = self.slots[id.index()].node.clone();
            released.extend(self.shown_operands(id));
            for operand in node.operands() {
                self.acquire(operand.node, &mut pending);
            }
            self.recorder.put(id, node);
        }
    }

    fn release(&mut self, mut released: Vec<NodeId>) {
        while let Some(id) = released.pop() {
            let Some(slot) = self.slots.get_mut(id.index()) else { continue };
            slot.uses = slot.uses.saturating_sub(1);
            if slot.uses == 0 {
                self.hide(id, &mut released);
            }
        }
    }

    fn hide(&mut self, id: NodeId, released: &mut Vec<NodeId>) {
        released.extend(self.shown_operands(id));
        self.slots[id.index()].is_shown = false;
        self.recorder.remove(id);
    }

    fn shown_operands(&self, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.shown().node(id).into_iter().flat_map(Node::operands).map(|value| value.node)
    }
}
