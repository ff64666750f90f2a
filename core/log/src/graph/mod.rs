//! The DAG as far as a log has shown it, with a past that can still be corrected.
//!
//! A log often reveals a change long after the step that made it, and never reports a deletion.
//! So each node keeps its versions, dated by step, and nothing reaches the recording until the
//! future is known: see [`Graph::settle`].

mod dump;
mod lookup;
mod rewire;
mod settle;
mod sighting;
mod versions;

use std::ops::Range;

use dagscope_trace::isd::Vt;
use dagscope_trace::{
    DagStage, Evidence, Interner, Label, Node, NodeClass, NodeId, Provenance, Replacement,
    StepDetail, Value,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::step_kind::StepKind;
use crate::syntax::node::{Head, NodeLine};
pub(super) use dump::{Dump, DumpKind};
pub(super) use rewire::Moves;

/// The number of a draft, counted over the whole DAG.
type Time = usize;

/// A step that may yet turn out to have changed something.
#[derive(Debug)]
pub(super) struct Draft {
    pub kind: StepKind,
    pub subject: Option<NodeId>,
    pub lines: Range<u32>,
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

/// All that is known of one node.
#[derive(Debug, Default)]
struct History {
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
    histories: Vec<History>,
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
        self.history(id).live_uses > 0
    }

    pub fn is_present(&self, id: NodeId) -> bool {
        self.history(id).removed.is_none()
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
            let shape = self.shape(&entry, NodeClass::Ordinary);
            self.add(
                Node::new(Label::Number(0), shape, &[], Provenance::default()),
                Evidence::Inferred,
            );
            self.draft().kind = StepKind::CreateEntry;
        }
    }

    /// Opens the step that takes whatever happened before the first line of a stage.
    pub fn resume(&mut self, line: u32) {
        let kind = if self.is_whole { StepKind::RemoveDeadNodes } else { StepKind::Excerpt };
        self.open(kind, None, line);
        self.floor = self.now();
        self.last_active = self.floor;
    }

    pub fn open(&mut self, kind: StepKind, subject: Option<NodeId>, line: u32) {
        self.drafts.push(Draft {
            kind,
            subject,
            lines: line..line.saturating_add(1),
            detail: None,
            keep: false,
            evidence: Evidence::Inferred,
            replacements: Vec::new(),
        });
        if let Some(id) = subject {
            self.history_mut(id).visited = self.now();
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
        self.history_mut(id).acted_on = self.now();
    }

    /// Adds the node that the open step is said to create.
    pub fn create(&mut self, line: &NodeLine<'_>, text: &str, class: NodeClass) -> NodeId {
        let node = self.node_from(line, None, class);
        let id = self.add(node, Evidence::Logged);
        self.described(id, line, text);
        self.history_mut(id).announced = true;
        self.last_active = self.now();
        id
    }

    /// Turns a node into the instruction that a line describes, in the open step.
    pub fn morph(&mut self, id: NodeId, line: &NodeLine<'_>) {
        let node = self.node_from(line, Some(id), NodeClass::Machine);
        self.put(id, node, self.now(), Evidence::Logged);
        self.described(id, line, "");
    }

    /// The same as a guess, which keeps the node's types and operands.
    pub fn make_instruction(&mut self, id: NodeId, opcode: &str, details: &str) {
        let node = self.node(id).clone();
        let types = node.type_list();
        let head = Head { opcode, types, flags: node.flag_list(), details: details.into() };
        let shape = self.shape(&head, NodeClass::Machine);
        self.index_leaf(id, &head);
        self.put(id, node.with_shape(shape), self.now(), Evidence::Inferred);
    }

    /// Whether no step of the open stage has made or replaced a node.
    pub fn is_stage_idle(&self) -> bool {
        self.span().is_some_and(|span| self.last_active <= span.start)
    }

    /// The newest unused node that is there for its side effect alone, or else the entry.
    pub fn last_chain(&self) -> Option<Value> {
        let is_top = |id: &&NodeId| {
            let node = self.node(**id);
            self.history(**id).users.is_empty()
                && !node.is_leaf()
                && node.result_type(0) == Some(Vt::Chain)
        };
        self.present.iter().rev().find(is_top).or(self.present.first()).map(|id| Value::new(*id, 0))
    }

    pub fn set_root(&mut self, root: Option<Value>, evidence: Evidence) {
        self.set_root_at(root, self.now(), evidence);
    }

    fn now(&self) -> Time {
        self.written + self.drafts.len() - 1
    }

    fn history(&self, id: NodeId) -> &History {
        &self.histories[id.index()]
    }

    fn history_mut(&mut self, id: NodeId) -> &mut History {
        &mut self.histories[id.index()]
    }

    fn current(&self, id: NodeId) -> &Version {
        let versions = &self.history(id).versions;
        &versions[versions.len() - 1]
    }

    fn born(&self, id: NodeId) -> Time {
        self.history(id).versions[0].time
    }
}

/// The last result of this type.
pub(super) fn result_of_type(node: &Node, ty: Vt) -> Option<u32> {
    node.types().iter().rposition(|other| *other == ty).map(|index| index as u32)
}
