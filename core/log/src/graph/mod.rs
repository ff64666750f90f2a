//! The DAG as far as a log has shown it, with a past that can still be corrected.
//!
//! A log often reveals a change long after the step that made it, and never reports a deletion.
//! So each node keeps its versions, dated by step, and nothing reaches the recording until the
//! future is known: see [`Graph::settle`].

mod dump;
mod rewire;
mod settle;
mod sighting;

use dagscope_trace::isd::Vt;
use dagscope_trace::old_spelling;
use std::borrow::Cow;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(super) use dump::{Dump, DumpKind};
pub(super) use rewire::Moves;

use dagscope_trace::{
    DagStage, Evidence, Interner, Label, Node, NodeClass, NodeId, NodeText, Replacement, Shape,
    StepDetail, Value,
};

use super::syntax::node::{Head, NodeLine, Operand};

/// The number of a draft, counted over the whole DAG.
pub(super) type Time = usize;

/// A step that may yet turn out to have changed something.
#[derive(Debug)]
pub(super) struct Draft {
    pub name: Cow<'static, str>,
    pub reason: &'static str,
    pub subject: Option<NodeId>,
    pub lines: std::ops::Range<u32>,
    pub detail: Option<Box<StepDetail>>,
    /// Whether it is a step even if it changes nothing.
    pub keep: bool,
    /// How well the deletions that follow from it are known.
    pub evidence: Evidence,
    replacements: Vec<Replacement>,
}

/// A stage, and the draft it starts with.
#[derive(Debug)]
pub(super) struct Span {
    pub stage: DagStage,
    pub complete: bool,
    start: Time,
}

/// What a node is after a step.
#[derive(Clone, Debug)]
struct Version {
    time: Time,
    node: Node,
    evidence: Evidence,
}

#[derive(Debug, Default)]
struct Slot {
    /// Oldest first; empty only once the node's removal is in the recording.
    versions: SmallVec<[Version; 1]>,
    /// The text that last described it, while that still holds. Most lines repeat it.
    text: String,
    /// For a leaf, the address of its shape in inline form.
    leaf_key: Option<usize>,
    /// Uses by the root and by the nodes that it reaches.
    live_uses: u32,
    /// Every node that uses it, and some that no longer do.
    users: SmallVec<[NodeId; 4]>,
    /// Whether a line told of its creation, so that the time of its first version is certain.
    announced: bool,
    /// Whether a dump gave it a line of its own although it is a leaf in use.
    listed: bool,
    /// The last step that looked at it.
    visited: Time,
    /// The last step that did something to it.
    acted_on: Time,
    removed: Option<Time>,
    /// The value whose place it first took.
    predecessor: Option<Value>,
    /// An older node with the same label, as labels wrap.
    namesake: Option<NodeId>,
}

#[derive(Debug, Default)]
pub(super) struct Graph {
    pub interner: Interner,
    slots: Vec<Slot>,
    /// The nodes that have not been found dead.
    present: Vec<NodeId>,
    /// The nodes found dead since the recording was last written to.
    departed: Vec<NodeId>,
    labels: FxHashMap<Label, NodeId>,
    leaves: FxHashMap<usize, NodeId>,
    roots: Vec<(Time, Option<Value>, Evidence)>,
    spans: Vec<Span>,
    /// The drafts that are not in the recording yet; the first has the time `written`.
    drafts: Vec<Draft>,
    written: Time,
    spans_written: usize,
    /// The earliest time that may still be corrected.
    floor: Time,
    /// The last step that made or replaced a node.
    last_active: Time,
    /// Whether the text has shown the DAG whole, by a dump or by building it.
    pub is_whole: bool,
}

impl Graph {
    pub fn with_interner(interner: Interner) -> Self {
        Self { interner, ..Self::default() }
    }

    pub fn node(&self, id: NodeId) -> &Node {
        &self.current(id).node
    }

    pub fn root(&self) -> Option<Value> {
        self.roots.last().and_then(|(_, root, _)| *root)
    }

    pub fn is_live(&self, id: NodeId) -> bool {
        self.slot(id).live_uses > 0
    }

    pub fn is_present(&self, id: NodeId) -> bool {
        self.slot(id).removed.is_none()
    }

    pub fn node_count(&self) -> usize {
        self.present.len()
    }

    pub fn draft_count(&self) -> usize {
        self.drafts.len()
    }

    pub fn span(&self) -> Option<&Span> {
        self.spans.last()
    }

    pub fn span_mut(&mut self) -> Option<&mut Span> {
        self.spans.last_mut()
    }

    /// Starts a stage. The one before must have been settled.
    pub fn begin_stage(&mut self, stage: DagStage, line: u32) {
        self.spans.push(Span { stage, complete: false, start: self.written + self.drafts.len() });
        self.resume(line);
        if stage == DagStage::Build {
            // No line creates the entry, with which every DAG begins.
            let entry = Head { opcode: "EntryToken", types: "ch", ..Head::default() };
            let node =
                Node::new(Label::Number(0), self.shape(&entry, "", NodeClass::Ordinary), &[], None);
            self.add(node, Evidence::Inferred);
            (self.draft().name, self.draft().reason) =
                ("create".into(), "Every DAG begins with its entry.");
        }
    }

    /// Opens the step that takes whatever happened before the first line of a stage.
    pub fn resume(&mut self, line: u32) {
        if self.is_whole {
            self.open("remove-dead-nodes", "Nothing uses these nodes.", None, line);
        } else {
            self.open("excerpt", "These nodes were there before the text begins.", None, line);
        }
        self.floor = self.now();
        self.last_active = self.floor;
    }

    pub fn open(
        &mut self,
        name: &'static str,
        reason: &'static str,
        subject: Option<NodeId>,
        line: u32,
    ) {
        self.drafts.push(Draft {
            name: name.into(),
            reason,
            subject,
            lines: line..line.saturating_add(1),
            detail: None,
            keep: false,
            evidence: Evidence::Inferred,
            replacements: Vec::new(),
        });
        if let Some(id) = subject {
            self.slot_mut(id).visited = self.now();
        }
    }

    /// The open step. A stage must have begun.
    pub fn draft(&mut self) -> &mut Draft {
        let last = self.drafts.len() - 1;
        &mut self.drafts[last]
    }

    /// Notes that the open step does something to a node, so that changes which come to light
    /// later can be dated to it.
    pub fn act_on(&mut self, id: NodeId) {
        self.last_active = self.now();
        self.slot_mut(id).acted_on = self.now();
    }

    /// Adds the node that the open step is said to create.
    pub fn create(&mut self, line: &NodeLine<'_>, text: &str, class: NodeClass) -> NodeId {
        let node = self.form(line, None, class);
        let id = self.add(node, Evidence::Logged);
        self.described(id, line, text);
        self.slot_mut(id).announced = true;
        self.last_active = self.now();
        id
    }

    /// Changes a node in the open step.
    pub fn change(&mut self, id: NodeId, line: &NodeLine<'_>, class: NodeClass, how: Evidence) {
        let node = self.form(line, Some(id), class);
        self.put(id, node, self.now(), how);
        self.described(id, line, "");
    }

    /// Gives a node another opcode and other details in the open step, as a guess.
    pub fn restate(&mut self, id: NodeId, opcode: &str, details: &str, class: NodeClass) {
        let node = self.node(id).clone();
        let types = node.type_list();
        let head = Head { opcode, types, flags: node.flag_list(), details: details.into() };
        let shape = self.shape(&head, node.debug_location(), class);
        self.index_leaf(id, &head);
        self.put(id, node.with_shape(shape), self.now(), Evidence::Inferred);
    }

    /// Whether no step of the open stage has made or replaced a node.
    pub fn is_stage_idle(&self) -> bool {
        self.span().is_some_and(|span| self.last_active <= span.start)
    }

    /// The newest node that is there for its side effect alone and that nothing uses, or else the entry.
    pub fn last_chain(&self) -> Option<Value> {
        let is_top = |id: &&NodeId| {
            let node = self.node(**id);
            self.slot(**id).users.is_empty()
                && !node.is_leaf()
                && node.result_type(0) == Some(Vt::Chain)
        };
        self.present.iter().rev().find(is_top).or(self.present.first()).map(|id| Value::new(*id, 0))
    }

    pub fn set_root(&mut self, root: Option<Value>, evidence: Evidence) {
        self.set_root_at(root, self.now(), evidence);
    }

    /// The newest node with this label.
    pub fn labelled(&self, label: Label) -> Option<NodeId> {
        self.namesakes(label).next()
    }

    fn namesakes(&self, label: Label) -> impl Iterator<Item = NodeId> {
        let newest = self.labels.get(&label).copied();
        let all = std::iter::successors(newest, |id| self.slot(*id).namesake);
        all.filter(|id| self.slot(*id).removed.is_none())
    }

    fn now(&self) -> Time {
        self.written + self.drafts.len() - 1
    }

    fn slot(&self, id: NodeId) -> &Slot {
        &self.slots[id.index()]
    }

    fn slot_mut(&mut self, id: NodeId) -> &mut Slot {
        &mut self.slots[id.index()]
    }

    fn current(&self, id: NodeId) -> &Version {
        let versions = &self.slot(id).versions;
        &versions[versions.len() - 1]
    }

    fn born(&self, id: NodeId) -> Time {
        self.slot(id).versions[0].time
    }

    fn shape(&mut self, head: &Head<'_>, debug_location: &str, class: NodeClass) -> Arc<Shape> {
        let Head { opcode, types, flags, details } = head;
        self.interner.shape(NodeText {
            opcode,
            types: &old_spelling::types(types),
            flags,
            details: &old_spelling::details(details),
            debug_location,
            class,
            float_bits: None,
        })
    }

    /// The node that a line describes. Where the line cannot tell two operands apart, those that
    /// `known` has now are kept.
    fn form(&mut self, line: &NodeLine<'_>, known: Option<NodeId>, class: NodeClass) -> Node {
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
        Node::new(line.label, self.shape(&line.head, line.location, class), &operands, None)
    }

    fn placeholder(&mut self, label: Label) -> NodeId {
        let node = self.placeholder_node(label);
        self.add(node, Evidence::Inferred)
    }

    fn placeholder_node(&mut self, label: Label) -> Node {
        Node::new(label, self.shape(&Head::default(), "", NodeClass::Placeholder), &[], None)
    }

    /// The interner keeps every shape alive, so an address stands for one text.
    fn leaf_key(&mut self, head: &Head<'_>) -> usize {
        Arc::as_ptr(&self.shape(head, "", NodeClass::Ordinary)).addr()
    }

    fn leaf_with_key(&self, key: usize) -> Option<NodeId> {
        let id = *self.leaves.get(&key)?;
        (self.slot(id).leaf_key == Some(key) && self.slot(id).removed.is_none()).then_some(id)
    }

    fn leaf(&mut self, head: &Head<'_>, old: Option<Value>) -> Value {
        let key = self.leaf_key(head);
        if let Some(old) = old.filter(|old| self.slot(old.node).leaf_key == Some(key)) {
            return old;
        }
        let id = self.leaf_with_key(key).unwrap_or_else(|| {
            let shape = self.shape(head, "", NodeClass::Ordinary);
            let id = self.add(Node::new(Label::Unknown, shape, &[], None), Evidence::Logged);
            self.slot_mut(id).leaf_key = Some(key);
            self.leaves.insert(key, id);
            id
        });
        Value::new(id, 0)
    }

    fn add(&mut self, node: Node, evidence: Evidence) -> NodeId {
        let id = NodeId(self.slots.len() as u32);
        for operand in node.operands() {
            self.slot_mut(operand.node).users.push(id);
        }
        let label = node.label();
        let namesake = self.labelled(label);
        let versions = SmallVec::from_buf([Version { time: self.now(), node, evidence }]);
        self.slots.push(Slot { versions, namesake, ..Slot::default() });
        self.present.push(id);
        if label != Label::Unknown {
            self.labels.insert(label, id);
        }
        id
    }

    /// Notes that `line`, read from `text`, describes the node as it is now.
    fn described(&mut self, id: NodeId, line: &NodeLine<'_>, text: &str) {
        self.index_leaf(id, &line.head);
        text.clone_into(&mut self.slot_mut(id).text);
    }

    fn index_leaf(&mut self, id: NodeId, head: &Head<'_>) {
        let key = self.node(id).is_leaf().then(|| self.leaf_key(head));
        self.leaves.extend(key.map(|key| (key, id)));
        self.slot_mut(id).leaf_key = key;
    }

    /// Makes `node` the version from `time` on, in place of any later ones.
    fn put(&mut self, id: NodeId, node: Node, time: Time, evidence: Evidence) {
        for operand in node.operands() {
            self.exists_by(operand.node, time);
        }
        self.edit_versions(id, |versions| {
            let first_dropped = versions.partition_point(|version| version.time < time);
            let same_step = versions.get(first_dropped).filter(|version| version.time == time);
            let evidence = same_step.map_or(evidence, |version| evidence.max(version.evidence));
            versions.truncate(first_dropped);
            versions.push(Version { time, node, evidence });
        });
    }

    /// Runs `edit`, then brings the lists and counts of uses up to date.
    fn edit_versions(&mut self, id: NodeId, edit: impl FnOnce(&mut SmallVec<[Version; 1]>)) {
        let before: SmallVec<[Value; 8]> = self.node(id).operands().into();
        let slot = self.slot_mut(id);
        slot.text.clear();
        edit(&mut slot.versions);
        let after: SmallVec<[Value; 8]> = self.node(id).operands().into();
        let only_in = |one: &[Value], other: &[Value]| -> SmallVec<[NodeId; 8]> {
            let differs = |(index, value): &(usize, &Value)| other.get(*index) != Some(value);
            one.iter().enumerate().filter(differs).map(|(_, value)| value.node).collect()
        };
        let gained = only_in(&after, &before);
        for operand in &gained {
            self.slot_mut(*operand).users.push(id);
        }
        if self.is_live(id) {
            self.retain(gained);
            self.release(only_in(&before, &after));
        }
    }

    fn retain(&mut self, mut pending: SmallVec<[NodeId; 8]>) {
        while let Some(id) = pending.pop() {
            self.slot_mut(id).live_uses += 1;
            if self.slot(id).live_uses == 1 {
                pending.extend(self.node(id).operands().iter().map(|value| value.node));
            }
        }
    }

    fn release(&mut self, mut pending: SmallVec<[NodeId; 8]>) {
        while let Some(id) = pending.pop() {
            let uses = self.slot(id).live_uses;
            self.slot_mut(id).live_uses = uses.saturating_sub(1);
            if uses == 1 {
                pending.extend(self.node(id).operands().iter().map(|value| value.node));
            }
        }
    }

    /// Moves the creation of a node, and of what it uses, back to `time` if it was later.
    fn exists_by(&mut self, id: NodeId, time: Time) {
        let mut pending: SmallVec<[NodeId; 8]> = SmallVec::from_slice(&[id]);
        while let Some(id) = pending.pop() {
            let first = &mut self.slot_mut(id).versions[0];
            if first.time > time {
                first.time = time;
                pending.extend(first.node.operands().iter().map(|value| value.node));
            }
        }
    }

    fn set_root_at(&mut self, root: Option<Value>, time: Time, evidence: Evidence) {
        let old = self.root();
        if old == root {
            return;
        }
        let time = self.roots.last().map_or(time, |(last, ..)| time.max(*last));
        self.roots.pop_if(|(last, ..)| *last == time);
        self.roots.push((time, root, evidence));
        if let Some(root) = root {
            self.exists_by(root.node, time);
        }
        self.retain(root.map(|root| root.node).into_iter().collect());
        self.release(old.map(|old| old.node).into_iter().collect());
    }
}

/// The last result of this type.
pub(super) fn result_of_type(node: &Node, ty: Vt) -> Option<u32> {
    node.types().iter().rposition(|other| *other == ty).map(|index| index as u32)
}
