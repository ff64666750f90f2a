//! The SelectionDAG that the built-in pipeline works on.
//!
//! A pass edits the DAG and then calls [`Dag::step`], which removes what the edits left dead and
//! records the net change. A value stays usable until that call. Equal nodes are shared, except
//! those that produce glue. As in LLVM, a boolean wider than `i1` is 0 or 1.

mod edit;
mod fold;
mod known;
mod make;
mod node;
mod print;
mod query;

use std::ops::Index;
use std::panic::Location as CallSite;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub(crate) use known::{Known, MAX_DEPTH};
pub(crate) use node::{
    Access, Extension, Indexing, Memory, Node, Operands, Payload, Register, Types, Use,
};
pub(crate) use print::Printer;

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{
    Cause, DagStage, Label, Location, NodeId, Provenance, Recorder, Recording, StepDetail, Text,
    Value,
};

/// The little that a DAG must know of its target.
#[derive(Clone, Debug)]
pub(crate) struct Vocabulary {
    pub pointer: Vt,
    pub shift_amount: Vt,
    /// The names of [`Op::Target`] nodes.
    pub nodes: Vec<Text>,
    /// The names of [`Op::Machine`] nodes.
    pub instructions: Vec<Text>,
    /// The names of physical registers, without `$`.
    pub registers: Vec<Text>,
}

/// The nodes of one block, and the recording of all that happens to them.
#[derive(Debug)]
pub(crate) struct Dag {
    nodes: Vec<Node>,
    root: Value,
    shared: FxHashMap<edit::Key, NodeId>,
    /// The IR line that new nodes get.
    line: Option<u32>,
    /// Nodes that the open step made, changed or removed, or whose uses it changed.
    touched: Vec<NodeId>,
    last_touched: Vec<NodeId>,
    /// Nodes that may have no use.
    suspects: Vec<NodeId>,
    stage: DagStage,
    recorder: Recorder,
    printer: Printer,
    /// The steps after which the nodes are to be copied.
    copied_steps: Vec<usize>,
    copies: Vec<Self>,
}

impl Dag {
    /// A DAG of only its entry token, at the start of the build stage.
    pub fn new(function: Text, block: Text, printer: Printer) -> Self {
        let mut dag = Self {
            nodes: Vec::new(),
            root: Self::ENTRY,
            shared: FxHashMap::default(),
            line: None,
            touched: Vec::new(),
            last_touched: Vec::new(),
            suspects: Vec::new(),
            stage: DagStage::Build,
            recorder: Recorder::new(function, block),
            printer,
            copied_steps: Vec::new(),
            copies: Vec::new(),
        };
        dag.recorder.begin_stage(DagStage::Build);
        dag.node(Op::EntryToken, &[Vt::Chain, Vt::Glue], &[]);
        dag
    }

    /// The chain that everything starts from.
    pub const ENTRY: Value = Value { node: NodeId(0), result: 0 };

    /// The recording, and the printer for the next DAG.
    pub fn finish(self) -> (Recording, Printer) {
        (self.recorder.finish(), self.printer)
    }

    pub fn stage(&self) -> DagStage {
        self.stage
    }

    pub fn begin_stage(&mut self, stage: DagStage) {
        self.stage = stage;
        self.recorder.begin_stage(stage);
    }

    pub fn end_stage(&mut self) {
        self.recorder.end_stage();
    }

    pub fn recording(&self) -> &Recording {
        self.recorder.recording()
    }

    /// For the schedule, the instructions and the failure.
    pub fn recording_mut(&mut self) -> &mut Recording {
        self.recorder.recording_mut()
    }

    /// Gives the nodes made from now on this IR line.
    pub fn set_line(&mut self, line: Option<u32>) {
        self.line = line;
    }

    /// Gives the nodes made from now on the IR line of the node they are to replace.
    pub fn work_on(&mut self, id: NodeId) {
        self.line = self[id].line;
    }

    /// Records the edits since the last step as one step, located at the caller's line.
    #[track_caller]
    pub fn step(&mut self, name: &str, reason: impl Into<Text>, subject: Option<NodeId>) {
        self.step_with(cause(name, reason), subject, None);
    }

    /// Records the edits since the last step as one step, even if there are none.
    ///
    /// Dead nodes go first, except while building, when their users are yet to come.
    pub fn step_with(&mut self, cause: Cause, subject: Option<NodeId>, detail: Option<StepDetail>) {
        if self.stage != DagStage::Build {
            self.remove_dead_nodes();
        }
        self.last_touched.clear();
        std::mem::swap(&mut self.touched, &mut self.last_touched);
        for index in 0..self.last_touched.len() {
            let id = self.last_touched[index];
            self.nodes[id.index()].touched = false;
            match self.recorded_form(id) {
                Some(node) => self.recorder.put(id, node),
                None => self.recorder.remove(id),
            }
        }
        self.recorder.set_root(Some(self.root));
        let step = self.recorder.commit(cause, subject, detail);
        #[cfg(test)]
        super::tests::replay::observe(self);
        for _ in 0..self.copied_steps.iter().filter(|wanted| **wanted == step).count() {
            self.copies.push(self.scratch_copy());
        }
    }

    /// Asks for a [`Self::scratch_copy`] after each of these steps, which are in rising order.
    pub fn keep_copies_after(&mut self, steps: &[usize]) {
        self.copied_steps = steps.to_vec();
    }

    pub fn take_copies(&mut self) -> Vec<Self> {
        std::mem::take(&mut self.copies)
    }

    /// The same nodes with no recording, to try things on between two steps.
    pub fn scratch_copy(&self) -> Self {
        let printer = Printer::new(self.vocabulary().clone());
        let mut empty = Self::new(Text::default(), Text::default(), printer);
        for _ in empty.nodes.len()..self.nodes.len() {
            empty.recorder.new_id();
        }
        let (nodes, shared) = (self.nodes.clone(), self.shared.clone());
        Self { nodes, shared, root: self.root, stage: self.stage, ..empty }
    }

    /// The nodes that the last step made, changed or removed, or whose uses it changed.
    pub fn touched_by_last_step(&self) -> &[NodeId] {
        &self.last_touched
    }

    fn recorded_form(&mut self, id: NodeId) -> Option<dagscope_trace::Node> {
        let stored =
            self.operands_if(Value::new(id, 0), Op::Store).map(|[_, value]| self.ty(value));
        let node = &mut self.nodes[id.index()];
        let is_spare = node.is_leaf() && node.uses.is_empty() && self.root.node != id;
        if node.removed || is_spare {
            return None;
        }
        let shape = node.shape.take().unwrap_or_else(|| self.printer.shape(node, stored));
        node.shape = Some(Arc::clone(&shape));
        let recorded = dagscope_trace::Node::new(
            Label::Number(id.0),
            shape,
            &node.operands,
            Provenance { ir_line: node.line, location: None },
        );
        Some(recorded)
    }
}

/// A cause located at the caller's line of Rust.
#[track_caller]
pub(crate) fn cause(name: &str, reason: impl Into<Text>) -> Cause {
    Cause { location: Some(caller_location()), ..Cause::new(name, reason) }
}

#[track_caller]
pub(crate) fn caller_location() -> Location {
    let site = CallSite::caller();
    super::own_code::location(site.file(), site.line())
}

impl Index<NodeId> for Dag {
    type Output = Node;
    fn index(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }
}

impl Index<Value> for Dag {
    type Output = Node;
    fn index(&self, value: Value) -> &Node {
        &self[value.node]
    }
}
