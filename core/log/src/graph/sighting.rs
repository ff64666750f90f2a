//! Every line that prints a node says what that node is at that instant. Where the model differs,
//! a step has changed the node without a word, and the change is dated back to that step.

use dagscope_trace::isd::Op;
use dagscope_trace::{Evidence, Label, Node, NodeClass, NodeId, Replacement, Value};
use rustc_hash::FxHashSet;

use super::{Graph, Time, result_of_type};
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
                let node = self.form(&line, None, NodeClass::Ordinary);
                self.add(node, Evidence::Logged)
            }
        };
        self.described(id, &line, text);
        Some(id)
    }

    /// Like [`Self::sight`], for a node that was there before the step that is about to open.
    pub fn sight_existing(&mut self, text: &str) -> Option<NodeId> {
        let first_new = self.slots.len();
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
        self.slot_mut(id).visited = self.now();
        self.correct(id, line, NodeClass::Ordinary, Evidence::Logged);
        self.described(id, line, "");
        Some(id)
    }

    /// Whether the line gives a known label to a different operation, or makes it its own operand.
    pub fn is_contradicted_by(&self, text: &str) -> bool {
        let Some(line) = self.described_by(text).is_none().then(|| node::parse(text)).flatten()
        else {
            return false;
        };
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

    pub(super) fn described_by(&self, text: &str) -> Option<NodeId> {
        self.namesakes(node::label(text)?.0).find(|id| self.slot(*id).text == text)
    }

    /// The known node that a line is about. This is where a leaf gets its label.
    pub fn identify(&mut self, line: &NodeLine<'_>) -> Option<NodeId> {
        let alike =
            self.namesakes(line.label).find(|id| self.node(*id).opcode() == line.head.opcode);
        if let Some(id) = alike.or_else(|| self.labelled(line.label)) {
            return Some(id);
        }
        let key = line.operands.is_empty().then(|| self.leaf_key(&line.head))?;
        let id = self.leaf_with_key(key)?;
        if self.node(id).label() == Label::Unknown {
            for version in &mut self.slot_mut(id).versions {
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
        if let Some(&held) = self.form(handle, None, NodeClass::Ordinary).operands().first() {
            self.move_root_back(held);
        }
    }

    /// Takes note that an earlier step has replaced the root.
    pub fn move_root_back(&mut self, new: Value) {
        if let Some(old) = self.root() {
            let time = self.slot(old.node).acted_on.max(self.born(new.node)).max(self.floor);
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
        let mut new = self.form(line, Some(id), class);
        let old = self.node(id);
        if old.is_leaf() && new.is_leaf() && evidence != Evidence::Dump {
            new = new.with_label(old.label());
        }
        if *old == new {
            return;
        }
        let unexplained = if evidence == Evidence::Dump { self.now() } else { self.last_active };
        if old.is(Op::EntryToken) && new.is(Op::EntryToken) {
            // Its types differ among versions of LLVM, but never within a run.
            let time = self.born(id).max(self.written);
            self.put(id, new, time, Evidence::Inferred);
        } else if old.class() == NodeClass::Placeholder {
            let time = self.born(id).max(self.floor).max(self.made_by(new.operands()));
            self.put(id, new, time, known_from(evidence));
        } else if old.shape() == new.shape() && old.label() == new.label() && same_arity(old, &new)
        {
            for (index, value) in new.operands().iter().enumerate() {
                if self.node(id).operands()[index] != *value {
                    let time = self.date_operand(id, index, *value, unexplained);
                    self.patch(id, index, *value, time, evidence);
                }
            }
        } else {
            let slot = self.slot(id);
            let rewritten = old.opcode() != new.opcode() || old.details() != new.details();
            let is_machine = old.class() == NodeClass::Machine;
            let culprit = if is_machine { self.born(id).max(slot.visited) } else { slot.visited };
            let explained = rewritten && culprit > self.floor;
            self.rewrite(id, new, if explained { culprit } else { unexplained }, evidence);
        }
    }

    /// When the last of these values is known to have been made.
    fn made_by(&self, values: &[Value]) -> Time {
        let announced = values.iter().filter(|value| self.slot(value.node).announced);
        announced.map(|value| self.born(value.node)).max().unwrap_or(0)
    }

    /// The step that put `new` in an operand slot: the one that dealt with the old value or its
    /// user, or that made the new one, whichever came last.
    fn date_operand(&self, id: NodeId, index: usize, new: Value, unexplained: Time) -> Time {
        let slot = self.slot(id);
        let old = self.node(id).operands()[index];
        let held =
            slot.versions.iter().rev().take_while(|v| v.node.operands().get(index) == Some(&old));
        let since = held.last().unwrap_or(self.current(id));
        let was_guess = since.evidence == Evidence::Inferred || old.node == new.node;
        let suspects = [
            if was_guess { since.time } else { 0 },
            self.slot(old.node).acted_on,
            slot.acted_on,
            self.made_by(&[new]),
        ];
        let suspect = suspects.into_iter().max().unwrap_or(0);
        if suspect > self.floor && suspect >= since.time {
            suspect
        } else {
            unexplained.max(since.time).max(self.floor)
        }
    }

    /// Sets one operand from `time` on.
    fn patch(&mut self, id: NodeId, index: usize, new: Value, time: Time, evidence: Evidence) {
        let old = self.node(id).operands()[index];
        self.exists_by(new.node, time);
        self.edit_versions(id, |versions| {
            let mut first =
                versions.partition_point(|version| version.time <= time).saturating_sub(1);
            if versions[first].time < time {
                let node = versions[first].node.clone();
                first += 1;
                versions.insert(first, super::Version { time, node, evidence });
            }
            versions[first].evidence = versions[first].evidence.max(evidence);
            for version in &mut versions[first..] {
                version.node.set_operand(index, new);
            }
        });

        let was_replaced = self.slot(old.node).acted_on == time && old.node != new.node;
        let replacements = &mut self.drafts[time - self.written].replacements;
        if let Some(guess) = replacements.iter_mut().rfind(|guess| guess.new == old) {
            guess.new = new;
        } else if was_replaced && replacements.iter().all(|known| known.old != old) {
            replacements.push(Replacement { old, new });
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
            return self.put(
                id,
                finished.clone(),
                self.made_by(finished.operands()).max(made),
                evidence,
            );
        }
        self.put(id, finished.with_operands(&operands), time, evidence);
        later.sort_unstable();
        for (changed, index, value) in later {
            self.patch(id, index, value, changed, Evidence::Inferred);
        }
    }

    /// If a value came to be after `time`: when, and what stood for it before.
    fn earlier_form(&self, value: Value, time: Time) -> Option<(Time, Value)> {
        let slot = self.slot(value.node);
        let ty = self.node(value.node).result_type(value.result)?;
        let born = self.born(value.node);
        let (changed, id, node) = if born > time {
            let old = slot.predecessor.filter(|old| self.slot(old.node).acted_on >= born)?;
            (born, old.node, self.node(old.node))
        } else {
            let fits =
                |version: &&super::Version| version.node.result_type(value.result) == Some(ty);
            let fitting = slot.versions.iter().rev().take_while(fits).count();
            let before = slot.versions.len().checked_sub(fitting + 1)?;
            (slot.versions[before + 1].time, value.node, &slot.versions[before].node)
        };
        (changed > time).then_some((changed, Value::new(id, result_of_type(node, ty)?)))
    }
}

/// A line that defines a placeholder states the node outright.
fn known_from(evidence: Evidence) -> Evidence {
    if evidence == Evidence::Dump { Evidence::Dump } else { Evidence::Logged }
}

fn same_arity(one: &Node, other: &Node) -> bool {
    one.operands().len() == other.operands().len()
}
