//! A dump is the truth: the model is made equal to it, and what that takes is marked as such.

use std::ops::Range;

use dagscope_trace::isd::Vt;
use dagscope_trace::{DagStage, Evidence, Label, NodeClass, NodeId, Value};
use rustc_hash::FxHashSet;

use super::{Graph, result_of_type};
use crate::step_kind::StepKind;
use crate::syntax::node::{self, NodeLine, Operand};

/// Opcodes that selection leaves as they are, besides leaves.
const NOT_INSTRUCTIONS: [&str; 10] = [
    "EntryToken",
    "TokenFactor",
    "CopyToReg",
    "CopyFromReg",
    "inlineasm",
    "inlineasm_br",
    "eh_label",
    "annotation_label",
    "lifetime.start",
    "lifetime.end",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum DumpKind {
    /// Under `SelectionDAG has N nodes:`.
    Counted(u32),
    /// A node and then its operands, as after "Cannot select".
    Tree,
    /// Node lines with nothing above them to say what they are.
    #[default]
    Bare,
}

/// The lines of a dump.
#[derive(Debug, Default)]
pub(crate) struct Dump {
    pub kind: DumpKind,
    pub lines: Range<u32>,
    /// Whether lines were left out or cut short.
    pub has_gaps: bool,
    text: String,
    ends: Vec<usize>,
}

impl Dump {
    pub fn new(kind: DumpKind, line: u32) -> Self {
        Self { kind, lines: line..line.saturating_add(1), ..Self::default() }
    }

    pub fn push(&mut self, node: &str, line: u32) {
        self.text.push_str(node);
        self.ends.push(self.text.len());
        self.lines.end = line.saturating_add(1);
    }

    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = &str> + ExactSizeIterator {
        let start = |index: usize| index.checked_sub(1).map_or(0, |before| self.ends[before]);
        (0..self.ends.len()).map(move |index| &self.text[start(index)..self.ends[index]])
    }

    /// Whether far more nodes are announced than are shown, inline leaves included.
    pub fn is_short(&self) -> bool {
        let DumpKind::Counted(count) = self.kind else { return false };
        let mut leaves = FxHashSet::default();
        let mut masks = 0;
        for operand in self.nodes().filter_map(node::parse).flat_map(|line| line.operands) {
            match operand {
                // These read alike even when they differ.
                Operand::Leaf(leaf) if leaf.details.is_empty() && leaf.types == "Untyped" => {
                    masks += 1
                }
                Operand::Leaf(leaf) => drop(leaves.insert((leaf.opcode, leaf.types, leaf.details))),
                Operand::Result(..) => {}
            }
        }
        self.ends.len() + leaves.len() + masks + 1 < count as usize
    }
}

impl Graph {
    /// Whether most of the dump's nodes are known, so that it shows this DAG.
    pub fn resembles(&self, dump: &Dump) -> bool {
        let lines = dump.nodes().filter_map(node::parse);
        2 * lines.filter(|line| self.agrees_with(line) == Some(true)).count() > dump.ends.len()
    }

    /// Makes the model equal to the dump, in a step of its own, and settles it. Says whether the
    /// dump leaves anything out.
    pub fn reconcile(&mut self, dump: &Dump, stage: DagStage) -> bool {
        let kind = match (self.present.is_empty(), self.last_active > self.floor) {
            (true, _) => StepKind::FirstDump,
            (false, true) => StepKind::NotInTheLog,
            (false, false) => StepKind::NextDump,
        };
        self.open(kind, None, dump.lines.start);
        self.draft().lines = dump.lines.clone();
        self.draft().evidence = Evidence::Dump;
        self.is_whole |= matches!(dump.kind, DumpKind::Counted(_));
        let first_new = self.histories.len();

        // All get their identity first, as a node may be used above its definition.
        let mut defined = Vec::with_capacity(dump.ends.len());
        let mut differing = Vec::new();
        for text in dump.nodes() {
            if let Some(id) = self.described_by(text) {
                defined.push(id);
            } else if let Some(line) = node::parse(text) {
                let known = self.identify_in_dump(&line, first_new);
                let id = known.unwrap_or_else(|| self.placeholder(line.label));
                defined.push(id);
                differing.push((id, line, text));
            }
        }
        // Leaves go first, so that their inline forms find them.
        differing.sort_by_key(|(_, line, _)| !line.operands.is_empty());
        let mut partial = dump.has_gaps;
        for (id, line, text) in &differing {
            let is_instruction = stage == DagStage::Select
                && !line.operands.is_empty()
                && !NOT_INSTRUCTIONS.contains(&line.head.opcode);
            let class = if is_instruction { NodeClass::Machine } else { NodeClass::Ordinary };
            self.correct(*id, line, class, Evidence::Dump);
            self.described(*id, line, text);
            partial |= line.cut;
        }
        for (id, line, _) in &differing {
            self.list_leaves_used_by_label(*id, line);
        }
        partial |= self.forget_undefined(&defined);
        for history in &mut self.histories[first_new..] {
            history.versions[0].evidence = Evidence::Dump;
        }

        let root = self.root_among(&defined, dump.kind);
        if root != self.root().map(|root| root.node) {
            let chain = |id| Value::new(id, result_of_type(self.node(id), Vt::Chain).unwrap_or(0));
            self.set_root(root.map(chain), Evidence::Dump);
        }
        self.settle(defined);
        partial
    }

    /// An unused leaf is known by its label alone: another of the same text is another node.
    fn identify_in_dump(&mut self, line: &NodeLine<'_>, first_new: usize) -> Option<NodeId> {
        let id = self.identify(line)?;
        let is_other = self.node(id).label() != line.label && line.operands.is_empty();
        (!is_other || id.index() >= first_new).then_some(id)
    }

    fn list_leaves_used_by_label(&mut self, id: NodeId, line: &NodeLine<'_>) {
        for (index, operand) in line.operands.iter().enumerate() {
            let Some(value) = self.node(id).operands().get(index).copied() else { continue };
            if matches!(operand, Operand::Result(..)) && self.node(value.node).is_leaf() {
                self.history_mut(value.node).listed = true;
            }
        }
    }

    /// Turns what the dump uses and does not define into placeholders, so that no earlier dump
    /// fills its gaps. Says whether there are any.
    fn forget_undefined(&mut self, defined: &[NodeId]) -> bool {
        let is_defined: FxHashSet<NodeId> = defined.iter().copied().collect();
        let used = defined.iter().flat_map(|id| self.node(*id).operands()).map(|value| value.node);
        let undefined: Vec<NodeId> =
            used.filter(|id| !is_defined.contains(id) && !self.node(*id).is_leaf()).collect();
        for id in &undefined {
            let placeholder = self.placeholder_node(self.node(*id).label());
            self.put(*id, placeholder, self.now(), Evidence::Dump);
        }
        !undefined.is_empty()
    }

    fn root_among(&mut self, defined: &[NodeId], kind: DumpKind) -> Option<NodeId> {
        let (first, last) = (*defined.first()?, *defined.last()?);
        match kind {
            DumpKind::Counted(_) => {
                Some(last).filter(|id| self.node(*id).label() != Label::Unknown)
            }
            DumpKind::Tree => Some(first),
            DumpKind::Bare if first == last => None,
            DumpKind::Bare => [last, first]
                .into_iter()
                .find(|id| self.users(*id).is_empty() && !self.node(*id).is_leaf()),
        }
    }
}
