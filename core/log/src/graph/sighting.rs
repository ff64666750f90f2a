//! Every line that prints a node says what that node is at that instant. Where the model differs,
//! a step has changed the node without a word, and the change is dated back to that step.

use dagscope_trace::isd::Op;
use dagscope_trace::{Evidence, Label, Node, NodeClass, NodeId, Value};
use rustc_hash::FxHashSet;

use super::{Graph, Time, Version, result_of_type};
use crate::syntax::node::{self, NodeLine, Operand};

impl Graph {
    /// Takes note of a node's line, and returns the node.
    pub fn sight(&mut self, text: &str) -> Option<NodeId> {
        if let Some(id) = self.described_by(text) {
            return Some(id);
        }
        let line = node::parse(text)?;
        if line.head.opcode == "handlenode" {
            self.sight_root(&line);
            return None;
        }
        let id = match self.identify(&line) {
            Some(id) if line.cut => return Some(id),
            Some(id) => {
                self.correct(id, &line, NodeClass::Ordinary, Evidence::Inferred);
                id
            }
            None => {
                let node = self.node_from(&line, None, NodeClass::Ordinary);
                self.add(node, Evidence::Logged)
            }
        };
        self.described(id, &line, text);
        Some(id)
    }

    /// Like [`Self::sight`], for a node that was there before the step that is about to open.
    pub fn sight_existing(&mut self, text: &str) -> Option<NodeId> {
        let first_new = self.histories.len();
        let id = self.sight(text)?;
        if id.index() >= first_new {
            let origin = if self.is_whole { self.last_active } else { self.floor };
            let operands = self.node(id).operands().iter().map(|value| value.node);
            let made = operands.filter(|id| id.index() < first_new).map(|id| self.born(id)).max();
            self.exists_by(id, origin.max(made.unwrap_or(0)));
        }
        Some(id)
    }

    /// Takes note of a node that the open step has just made, or found ready made.
    pub fn sight_now(&mut self, line: &NodeLine<'_>) -> Option<NodeId> {
        let id = self.labelled(line.label)?;
        self.history_mut(id).visited = self.now();
        self.correct(id, line, NodeClass::Ordinary, Evidence::Logged);
        self.described(id, line, "");
        Some(id)
    }

    /// Whether the line gives a known label to a different operation, or makes it its own operand.
    pub fn is_contradicted_by(&self, text: &str) -> bool {
        if self.described_by(text).is_some() {
            return false;
        }
        let Some(line) = node::parse(text) else { return false };
        self.agrees_with(&line) == Some(false) || self.would_close_cycle(&line)
    }

    fn would_close_cycle(&self, line: &NodeLine<'_>) -> bool {
        const MAX_SEARCHED: usize = 1000;
        let Some(id) = self.labelled(line.label) else { return false };
        let used = line.operands.iter().filter_map(|operand| match operand {
            Operand::Result(label, _) => self.labelled(*label),
            Operand::Leaf(_) => None,
        });
        let mut pending: Vec<NodeId> = used.collect();
        let mut seen = FxHashSet::default();
        while let Some(next) = pending.pop().filter(|_| seen.len() < MAX_SEARCHED) {
            if seen.insert(next) {
                pending.extend(self.node(next).operands().iter().map(|value| value.node));
            }
        }
        seen.contains(&id)
    }

    /// Whether the node with this line's label has its opcode; `None` if there is no such node.
    pub fn agrees_with(&self, line: &NodeLine<'_>) -> Option<bool> {
        let node = self.node(self.labelled(line.label)?);
        (node.class() != NodeClass::Placeholder).then(|| node.opcode() == line.head.opcode)
    }

    /// The known node that a line is about. This is where a leaf gets its label.
    pub(super) fn identify(&mut self, line: &NodeLine<'_>) -> Option<NodeId> {
        let alike =
            self.namesakes(line.label).find(|id| self.node(*id).opcode() == line.head.opcode);
        if let Some(id) = alike.or_else(|| self.labelled(line.label)) {
            return Some(id);
        }
        if !line.operands.is_empty() {
            return None;
        }
        let key = self.leaf_key(&line.head);
        let id = self.leaf_with_key(key)?;
        if self.node(id).label() == Label::Unknown {
            for version in &mut self.history_mut(id).versions {
                version.node = version.node.with_label(line.label);
            }
        } else if !self.is_live(id) {
            // That leaf has died, and this one was made since without a word.
            return None;
        }
        if line.label != Label::Unknown {
            self.labels.insert(line.label, id);
        }
        Some(id)
    }

    /// The type legalizer holds the root in a handle, which it visits last.
    fn sight_root(&mut self, handle: &NodeLine<'_>) {
        if let Some(&held) = self.node_from(handle, None, NodeClass::Ordinary).operands().first() {
            self.move_root_back(held);
        }
    }

    /// Takes note that an earlier step has replaced the root.
    pub fn move_root_back(&mut self, new: Value) {
        if let Some(old) = self.root() {
            let time = self.history(old.node).acted_on.max(self.born(new.node)).max(self.floor);
            self.set_root_at(Some(new), time, Evidence::Inferred);
        }
    }

    /// Makes a node what `line` says. It gets `class` only if its opcode is new.
    pub(super) fn correct(
        &mut self,
        id: NodeId,
        line: &NodeLine<'_>,
        class: NodeClass,
        evidence: Evidence,
    ) {
        let old = self.node(id);
        let class = if old.opcode() == line.head.opcode { old.class() } else { class };
        let mut new = self.node_from(line, Some(id), class);
        let old = self.node(id);
        if old.is_leaf() && new.is_leaf() && evidence != Evidence::Dump {
            new = new.with_label(old.label());
        }
        if *old == new {
            return;
        }
        let unexplained = if evidence == Evidence::Dump { self.now() } else { self.last_active };
        let same_head = (old.shape(), old.label(), old.location())
            == (new.shape(), new.label(), new.location());
        if old.is(Op::EntryToken) && new.is(Op::EntryToken) {
            // Its types differ among versions of LLVM, but never within a run.
            let time = self.born(id).max(self.written);
            self.put(id, new, time, Evidence::Inferred);
        } else if old.class() == NodeClass::Placeholder {
            let time = self.born(id).max(self.floor).max(self.made_by(new.operands()));
            // A line that defines a placeholder states the node outright.
            let evidence = if evidence == Evidence::Dump { evidence } else { Evidence::Logged };
            self.put(id, new, time, evidence);
        } else if same_head && old.operands().len() == new.operands().len() {
            for (index, value) in new.operands().iter().enumerate() {
                if self.node(id).operands()[index] != *value {
                    let time = self.date_operand(id, index, *value, unexplained);
                    self.patch(id, index, *value, time, evidence);
                }
            }
        } else {
            let visited = self.history(id).visited;
            let rewritten = old.opcode() != new.opcode() || old.details() != new.details();
            let is_machine = old.class() == NodeClass::Machine;
            let culprit = if is_machine { self.born(id).max(visited) } else { visited };
            let explained = rewritten && culprit > self.floor;
            self.rewrite(id, new, if explained { culprit } else { unexplained }, evidence);
        }
    }

    /// When the last of these values is known to have been made.
    fn made_by(&self, values: &[Value]) -> Time {
        let announced = values.iter().filter(|value| self.history(value.node).announced);
        announced.map(|value| self.born(value.node)).max().unwrap_or(0)
    }

    /// The step that put `new` in an operand slot: the one that dealt with the old value or its
    /// user, or that made the new one, whichever came last.
    fn date_operand(&self, id: NodeId, index: usize, new: Value, unexplained: Time) -> Time {
        let history = self.history(id);
        let old = self.node(id).operands()[index];
        let holds_old = |version: &&Version| version.node.operands().get(index) == Some(&old);
        let held = history.versions.iter().rev().take_while(holds_old);
        let since = held.last().unwrap_or(self.current(id));
        let was_guess = since.evidence == Evidence::Inferred || old.node == new.node;
        let suspects = [
            if was_guess { since.time } else { 0 },
            self.history(old.node).acted_on,
            history.acted_on,
            self.made_by(&[new]),
        ];
        let suspect = suspects.into_iter().max().unwrap_or(0);
        if suspect > self.floor && suspect >= since.time {
            suspect
        } else {
            unexplained.max(since.time).max(self.floor)
        }
    }

    /// Gives a node a new form at `time`. Operands that took their present form later start out
    /// as what they were then.
    fn rewrite(&mut self, id: NodeId, finished: Node, time: Time, evidence: Evidence) {
        let time = time.max(self.floor).max(self.born(id));
        let mut later: Vec<(Time, usize, Value)> = Vec::new();
        let mut operands = finished.operands().to_vec();
        for (index, operand) in operands.iter_mut().enumerate() {
            let first = later.len();
            while let Some((changed, before)) = self.earlier_form(*operand, time) {
                if later[first..].last().is_some_and(|(last, ..)| *last <= changed) {
                    break;
                }
                later.push((changed, index, *operand));
                *operand = before;
            }
        }
        let made = self.made_by(&operands);
        if made > time {
            let time = self.made_by(finished.operands()).max(made);
            return self.put(id, finished, time, evidence);
        }
        self.put(id, finished.with_operands(&operands), time, evidence);
        later.sort_unstable();
        for (changed, index, value) in later {
            self.patch(id, index, value, changed, Evidence::Inferred);
        }
    }

    /// If a value came to be after `time`: when, and what stood for it before.
    fn earlier_form(&self, value: Value, time: Time) -> Option<(Time, Value)> {
        let history = self.history(value.node);
        let ty = self.node(value.node).result_type(value.result)?;
        let born = self.born(value.node);
        let (changed, id, node) = if born > time {
            let old = history.predecessor.filter(|old| self.history(old.node).acted_on >= born)?;
            (born, old.node, self.node(old.node))
        } else {
            let fits = |version: &&Version| version.node.result_type(value.result) == Some(ty);
            let fitting = history.versions.iter().rev().take_while(fits).count();
            let before = history.versions.len().checked_sub(fitting + 1)?;
            (history.versions[before + 1].time, value.node, &history.versions[before].node)
        };
        (changed > time).then_some((changed, Value::new(id, result_of_type(node, ty)?)))
    }
}
