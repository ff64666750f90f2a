//! From a line's text to nodes: by label, or for a leaf by its inline form.

use std::sync::Arc;

use dagscope_trace::{
    Evidence, Label, Node, NodeClass, NodeId, NodeText, Provenance, Shape, Value, old_spelling,
};

use super::Graph;
use crate::syntax::node::{self, Head, NodeLine, Operand};

impl Graph {
    /// The newest node with this label.
    pub fn labelled(&self, label: Label) -> Option<NodeId> {
        self.namesakes(label).next()
    }

    pub(super) fn namesakes(&self, label: Label) -> impl Iterator<Item = NodeId> {
        let newest = self.labels.get(&label).copied();
        let all = std::iter::successors(newest, |id| self.history(*id).namesake);
        all.filter(|id| self.is_present(*id))
    }

    /// Every node and every key of a leaf is made here, so nothing else meets an old spelling.
    pub(super) fn shape(&mut self, head: &Head<'_>, class: NodeClass) -> Arc<Shape> {
        let Head { opcode, types, flags, details } = head;
        self.interner.shape(NodeText {
            opcode,
            types: &old_spelling::types(types),
            flags,
            details: &old_spelling::details(details),
            class,
            float_bits: None,
        })
    }

    /// The node that a line describes. Where the line cannot tell two operands apart, those that
    /// `known` has now are kept.
    pub(super) fn node_from(
        &mut self,
        line: &NodeLine<'_>,
        known: Option<NodeId>,
        class: NodeClass,
    ) -> Node {
        let mut operands = Vec::with_capacity(line.operands.len());
        for (index, operand) in line.operands.iter().enumerate() {
            let old = known.and_then(|id| self.node(id).operands().get(index).copied());
            operands.push(match operand {
                Operand::Result(label, result) => {
                    let old = old.map(|old| old.node).filter(|id| self.node(*id).label() == *label);
                    let id = old.or_else(|| self.labelled(*label));
                    Value::new(id.unwrap_or_else(|| self.placeholder(*label)), *result)
                }
                Operand::Leaf(head) => self.leaf(head, old),
            });
        }
        let from = Provenance { ir_line: None, location: self.interner.location(line.location) };
        Node::new(line.label, self.shape(&line.head, class), &operands, from)
    }

    pub(super) fn placeholder(&mut self, label: Label) -> NodeId {
        let node = self.placeholder_node(label);
        self.add(node, Evidence::Inferred)
    }

    pub(super) fn placeholder_node(&mut self, label: Label) -> Node {
        Node::new(
            label,
            self.shape(&Head::default(), NodeClass::Placeholder),
            &[],
            Provenance::default(),
        )
    }

    /// The interner keeps every shape alive, so an address stands for one text.
    pub(super) fn leaf_key(&mut self, head: &Head<'_>) -> usize {
        Arc::as_ptr(&self.shape(head, NodeClass::Ordinary)).addr()
    }

    pub(super) fn leaf_with_key(&self, key: usize) -> Option<NodeId> {
        let id = *self.leaves.get(&key)?;
        (self.history(id).leaf_key == Some(key) && self.is_present(id)).then_some(id)
    }

    fn leaf(&mut self, head: &Head<'_>, old: Option<Value>) -> Value {
        let key = self.leaf_key(head);
        if let Some(old) = old.filter(|old| self.history(old.node).leaf_key == Some(key)) {
            return old;
        }
        let id = self.leaf_with_key(key).unwrap_or_else(|| {
            let shape = self.shape(head, NodeClass::Ordinary);
            let id = self.add(
                Node::new(Label::Unknown, shape, &[], Provenance::default()),
                Evidence::Logged,
            );
            self.history_mut(id).leaf_key = Some(key);
            self.leaves.insert(key, id);
            id
        });
        Value::new(id, 0)
    }

    /// Notes that `line`, read from `text`, describes the node as it is now.
    pub(super) fn described(&mut self, id: NodeId, line: &NodeLine<'_>, text: &str) {
        self.index_leaf(id, &line.head);
        text.clone_into(&mut self.history_mut(id).text);
    }

    pub(super) fn index_leaf(&mut self, id: NodeId, head: &Head<'_>) {
        let key = self.node(id).is_leaf().then(|| self.leaf_key(head));
        self.leaves.extend(key.map(|key| (key, id)));
        self.history_mut(id).leaf_key = key;
    }

    pub(super) fn described_by(&self, text: &str) -> Option<NodeId> {
        self.namesakes(node::label(text)?.0).find(|id| self.history(*id).text == text)
    }
}
