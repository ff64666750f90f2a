//! Changing what a node or the root was at some time. Uses and liveness are kept in step.

use dagscope_trace::{Evidence, Label, Node, NodeId, Replacement, Value};
use smallvec::SmallVec;

use super::{Graph, History, Time, Version};

impl Graph {
    pub(super) fn add(&mut self, node: Node, evidence: Evidence) -> NodeId {
        let id = NodeId(self.histories.len() as u32);
        for operand in node.operands() {
            self.history_mut(operand.node).users.push(id);
        }
        let label = node.label();
        let namesake = self.labelled(label);
        let versions = SmallVec::from_buf([Version { time: self.now(), node, evidence }]);
        self.histories.push(History { versions, namesake, ..History::default() });
        self.present.push(id);
        if label != Label::Unknown {
            self.labels.insert(label, id);
        }
        id
    }

    /// Makes `node` the version from `time` on, in place of any later ones.
    pub(super) fn put(&mut self, id: NodeId, node: Node, time: Time, evidence: Evidence) {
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

    /// Sets one operand from `time` on.
    pub(super) fn patch(
        &mut self,
        id: NodeId,
        index: usize,
        new: Value,
        time: Time,
        evidence: Evidence,
    ) {
        let old = self.node(id).operands()[index];
        self.exists_by(new.node, time);
        self.edit_versions(id, |versions| {
            let mut first =
                versions.partition_point(|version| version.time <= time).saturating_sub(1);
            if versions[first].time < time {
                let node = versions[first].node.clone();
                first += 1;
                versions.insert(first, Version { time, node, evidence });
            }
            versions[first].evidence = versions[first].evidence.max(evidence);
            for version in &mut versions[first..] {
                version.node.set_operand(index, new);
            }
        });

        let was_replaced = self.history(old.node).acted_on == time && old.node != new.node;
        let replacements = &mut self.drafts[time - self.written].replacements;
        if let Some(guess) = replacements.iter_mut().rfind(|guess| guess.new == old) {
            guess.new = new;
        } else if was_replaced && replacements.iter().all(|known| known.old != old) {
            replacements.push(Replacement { old, new });
        }
    }

    /// Runs `edit`, then brings the lists and counts of uses up to date.
    fn edit_versions(&mut self, id: NodeId, edit: impl FnOnce(&mut SmallVec<[Version; 1]>)) {
        let before: SmallVec<[Value; 8]> = self.node(id).operands().into();
        let history = self.history_mut(id);
        history.text.clear();
        edit(&mut history.versions);
        let after: SmallVec<[Value; 8]> = self.node(id).operands().into();
        let only_in = |one: &[Value], other: &[Value]| -> SmallVec<[NodeId; 8]> {
            let differs = |(index, value): &(usize, &Value)| other.get(*index) != Some(value);
            one.iter().enumerate().filter(differs).map(|(_, value)| value.node).collect()
        };
        let gained = only_in(&after, &before);
        for operand in &gained {
            self.history_mut(*operand).users.push(id);
        }
        if self.is_live(id) {
            self.retain(gained);
            self.release(only_in(&before, &after));
        }
    }

    fn retain(&mut self, mut pending: SmallVec<[NodeId; 8]>) {
        while let Some(id) = pending.pop() {
            self.history_mut(id).live_uses += 1;
            if self.history(id).live_uses == 1 {
                pending.extend(self.node(id).operands().iter().map(|value| value.node));
            }
        }
    }

    fn release(&mut self, mut pending: SmallVec<[NodeId; 8]>) {
        while let Some(id) = pending.pop() {
            let uses = self.history(id).live_uses;
            self.history_mut(id).live_uses = uses.saturating_sub(1);
            if uses == 1 {
                pending.extend(self.node(id).operands().iter().map(|value| value.node));
            }
        }
    }

    /// Moves the creation of a node, and of what it uses, back to `time` if it was later.
    pub(super) fn exists_by(&mut self, id: NodeId, time: Time) {
        let mut pending: SmallVec<[NodeId; 8]> = SmallVec::from_slice(&[id]);
        while let Some(id) = pending.pop() {
            let first = &mut self.history_mut(id).versions[0];
            if first.time > time {
                first.time = time;
                pending.extend(first.node.operands().iter().map(|value| value.node));
            }
        }
    }

    pub(super) fn set_root_at(&mut self, root: Option<Value>, time: Time, evidence: Evidence) {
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
