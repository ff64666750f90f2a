//! Deciding when each node was deleted, and writing the settled steps to the recording.
//!
//! No line reports a deletion, and a node that nothing uses may be used by the next step. So a
//! node is removed by the step after which nothing ever needs it again.

use std::collections::BinaryHeap;

use dagscope_trace::{
    DagStage, Evidence, Label, NodeClass, NodeId, NodeText, Recorder, StepDetail,
};

use super::{Graph, History, Time, Version};

/// The time of death of a node that stays.
const NEVER: Time = Time::MAX;

/// An excerpt keeps every node that it shows, unless it shows more than this many.
const MAX_EXCERPT_NODES: usize = 500;

impl Graph {
    /// Settles a stage that no dump ends.
    pub fn settle_without_dump(&mut self) {
        let stage = self.span().map_or(DagStage::Unknown, |span| span.stage);
        let keeps_all = matches!(stage, DagStage::Build | DagStage::Schedule)
            || (!self.is_whole && self.present.len() <= MAX_EXCERPT_NODES);
        // What the type legalizer makes is out of the root's reach until its users' turn comes.
        let keeps_unused = self.root().is_none()
            || matches!(stage, DagStage::LegalizeTypes | DagStage::LegalizeTypes2)
                && self.span().is_some_and(|span| !span.complete);
        let now = self.now();
        let stays = |id: &NodeId| {
            let History { acted_on, visited, .. } = *self.history(*id);
            let is_untouched = acted_on <= self.floor;
            keeps_all || (is_untouched && (keeps_unused || visited == now || self.is_new(*id)))
        };
        self.settle(self.present.iter().copied().filter(stays).collect());
    }

    /// Removes all but the root, `survivors` and what they use, each when it was last needed.
    pub(super) fn settle(&mut self, mut survivors: Vec<NodeId>) {
        for id in &self.present {
            let history = &mut self.histories[id.index()];
            history.removed = Some(history.versions[0].time.max(history.acted_on).max(self.floor));
        }
        for index in 1..self.roots.len() {
            if let ((_, Some(root), _), (until, ..)) = (self.roots[index - 1], self.roots[index])
                && until >= self.floor
            {
                self.needed_until(root.node, until);
            }
        }
        survivors.extend(self.root().map(|root| root.node));
        survivors.retain(|id| self.needed_until(*id, NEVER));
        while let Some(id) = survivors.pop() {
            self.hold_operands(id, NEVER, |operand, until| {
                if until == NEVER {
                    survivors.push(operand);
                }
            });
        }

        // Latest first: a node can only prolong the life of those that die no later.
        let death = |graph: &Self, id: NodeId| graph.history(id).removed.unwrap_or(NEVER);
        let deaths = self.present.iter().map(|id| (death(self, *id), *id));
        let mut dying: BinaryHeap<_> = deaths.filter(|(time, _)| *time != NEVER).collect();
        while let Some((time, id)) = dying.pop() {
            if time == death(self, id) {
                self.hold_operands(id, time, |operand, until| dying.push((until, operand)));
            }
        }

        let Self { present, departed, histories, .. } = self;
        present.retain(|id| {
            let history = &mut histories[id.index()];
            history.removed.take_if(|time| *time == NEVER);
            if history.removed.is_some() {
                history.live_uses = 0;
                departed.push(*id);
            }
            history.removed.is_none()
        });
    }

    /// Says whether that is longer than was known.
    fn needed_until(&mut self, id: NodeId, time: Time) -> bool {
        let removed = &mut self.history_mut(id).removed;
        let is_longer = removed.is_some_and(|known| known < time);
        if is_longer {
            *removed = Some(time);
        }
        is_longer
    }

    /// Keeps the operands of each version of a node for as long as that version lasts.
    fn hold_operands(&mut self, id: NodeId, death: Time, mut prolonged: impl FnMut(NodeId, Time)) {
        let versions = std::mem::take(&mut self.history_mut(id).versions);
        let mut until = death;
        for version in versions.iter().rev().filter(|version| version.time < death) {
            if until <= self.floor {
                break;
            }
            for operand in version.node.operands() {
                if self.needed_until(operand.node, until) {
                    prolonged(operand.node, until);
                }
            }
            until = version.time;
        }
        self.history_mut(id).versions = versions;
    }

    /// Writes every step so far. They must all have been settled.
    pub fn write(&mut self, recorder: &mut Recorder) {
        let mut events = self.take_events();
        events.sort_by_key(|(time, ..)| *time);
        let mut events = events.into_iter().peekable();
        let written = self.written;
        let roots = self.roots.iter().copied().filter(|(time, ..)| *time >= written);
        let mut roots = roots.collect::<Vec<_>>().into_iter().peekable();

        for (time, draft) in (written..).zip(self.drafts.drain(..)) {
            if let Some(span) = self.spans.get(self.spans_written).filter(|span| span.start == time)
            {
                if self.spans_written > 0 && self.spans[self.spans_written - 1].complete {
                    recorder.end_stage();
                }
                recorder.begin_stage(span.stage);
                self.spans_written += 1;
            }
            while let Some((_, id, version)) = events.next_if(|(at, ..)| *at == time) {
                recorder.set_evidence(version.as_ref().map_or(draft.evidence, |v| v.evidence));
                match version {
                    Some(version) => recorder.put(id, version.node),
                    None => recorder.remove(id),
                }
            }
            while let Some((_, root, evidence)) = roots.next_if(|(at, ..)| *at == time) {
                recorder.set_evidence(evidence);
                recorder.set_root(root);
            }
            if draft.keep || recorder.has_changes() {
                for replacement in &draft.replacements {
                    if recorder.dag().node(replacement.new.node).is_some() {
                        recorder.replaced(replacement.old, replacement.new);
                    }
                }
                let detail = draft.detail.map_or_else(StepDetail::default, |detail| *detail);
                let detail = StepDetail { log_lines: Some(draft.lines), ..detail };
                recorder.set_evidence(Evidence::Logged);
                recorder.commit(draft.kind.cause(), draft.subject, Some(detail));
            }
            self.written += 1;
        }
        if self.span().is_some_and(|span| span.complete) {
            recorder.end_stage();
        }
        self.roots.drain(..self.roots.len().saturating_sub(1));
    }

    /// The versions that are not written yet, and each removal as no version.
    fn take_events(&mut self) -> Vec<(Time, NodeId, Option<Version>)> {
        let mut events = Vec::new();
        for id in std::mem::take(&mut self.departed).into_iter().chain(self.present.clone()) {
            let history = self.history_mut(id);
            let versions = std::mem::take(&mut history.versions);
            let History { removed, listed, .. } = *history;
            match removed {
                Some(_) => {
                    *history = History { removed, namesake: history.namesake, ..History::default() }
                }
                None => history.versions.extend(versions.last().cloned()),
            }
            for mut version in versions {
                if (self.written..removed.unwrap_or(NEVER)).contains(&version.time) {
                    let node = &mut version.node;
                    // Without a dump to go by, a leaf is shown as the text shows it.
                    if node.is_leaf()
                        && (listed || !self.is_whole && node.label() != Label::Unknown)
                    {
                        let text = NodeText { class: NodeClass::Listed, ..node.shape().text() };
                        *node = node.with_shape(self.interner.shape(text));
                    }
                    events.push((version.time, id, Some(version)));
                }
            }
            events.extend(removed.map(|time| (time, id, None)));
        }
        events
    }
}
