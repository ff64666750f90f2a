//! Grouping changes to nodes into the steps that a person would name.
//!
//! The probe marks where the builder, the combiner, the type and operation legalizers and selection
//! turn to another node, and every change of operands comes within its visit. The vector legalizer
//! shows no such mark; its steps end where new nodes are put to use. Flags and alignments change
//! silently, and such a change that no step accounts for gets a step of its own, with no cause.

use std::mem::take;
use std::sync::Arc;

use dagscope_trace::{Cause, DagStage, Manner, Node, NodeId, Recorder, StepDetail, Value};
use rustc_hash::FxHashSet;

use super::cause::{Causes, Site};
use super::event::Notice;
use super::mirror::{Mirror, Origin};
use super::sentence::Rewrite;
use super::stand_ins::StandIns;

/// What LLVM has turned to, as far as the probe can say.
#[derive(Default)]
pub(super) struct Work {
    pub subject: Option<NodeId>,
    /// The step's name if its stack gives none. By default it is made from the subject's opcode.
    pub name: Option<String>,
    /// By default the reason says what replaced the subject.
    pub reason: Option<String>,
    /// Whether the subject's result is being replaced in the type legalizer's private tables.
    pub is_replaced_privately: bool,
}

#[derive(Default)]
struct OpenStep {
    work: Work,
    made: Vec<NodeId>,
    /// Shown nodes that this step has changed.
    changed: Vec<NodeId>,
    /// Those among them whose operands were replaced, and did not just change.
    rewired: Vec<NodeId>,
    /// The nodes that have lost or gained a user, or have changed.
    involved: FxHashSet<NodeId>,
    /// Silent changes since the last announced one. They may belong to a later visit.
    tail: Vec<NodeId>,
    late: Vec<NodeId>,
    /// A value, and the new one that a later step will put in its place.
    made_ready: Option<(Value, Value)>,
    /// The new nodes of such earlier steps, which this one gives a user.
    put_to_use: Vec<NodeId>,
    first_stack: Option<u32>,
    target_fold: Option<Site>,
    detail: Option<Arc<StepDetail>>,
    events: usize,
}

pub(super) struct Steps {
    pub mirror: Mirror,
    pub stage: DagStage,
    pub stand_ins: StandIns,
    open: OpenStep,
    visit: u32,
    first_visit_of_stage: u32,
    /// Silent changes that wait to see whether the next step turns out to have made them.
    strays: Vec<NodeId>,
    /// The nodes that the vector legalizer has replaced. It moves their users one at a time.
    replaced_vectors: FxHashSet<NodeId>,
}

impl Steps {
    pub fn new(mut recorder: Recorder) -> Self {
        recorder.begin_stage(DagStage::Build);
        Self {
            mirror: Mirror::new(recorder),
            stage: DagStage::Build,
            stand_ins: StandIns::default(),
            open: OpenStep::default(),
            visit: 0,
            first_visit_of_stage: 0,
            strays: Vec::new(),
            replaced_vectors: FxHashSet::default(),
        }
    }

    /// The node that LLVM is working on, if the probe has said.
    pub fn subject(&self) -> Option<NodeId> {
        self.open.work.subject
    }

    /// Of the open step.
    pub fn detail(&mut self) -> &mut Option<Arc<StepDetail>> {
        &mut self.open.detail
    }

    /// How many times the open step has been told of a new or a changed node.
    pub fn open_events(&self) -> usize {
        self.open.events
    }

    pub fn begin_stage(&mut self, stage: DagStage) {
        self.stage = stage;
        self.first_visit_of_stage = self.visit;
        self.mirror.recorder.begin_stage(stage);
        self.remove_dead_nodes();
    }

    /// Commits all that is pending. The builder's dead nodes stay, as they do in LLVM's first dump.
    pub fn settle(&mut self, causes: &mut Causes) {
        self.close(causes);
        self.commit_strays();
        self.mirror.remove_deleted();
        self.remove_dead_nodes();
    }

    /// Commits what is pending in a step that will never end, with all that it has made so far.
    pub fn interrupt(&mut self, causes: &mut Causes) {
        self.commit_strays();
        for id in self.open.made.clone() {
            if !self.mirror.is_deleted(id) {
                self.mirror.pin(id);
            }
        }
        self.close(causes);
        self.commit_strays();
    }

    pub fn turn_to(&mut self, work: Work, causes: &mut Causes) {
        self.close(causes);
        self.open.work = work;
    }

    pub fn note_target_fold(&mut self, function: u64, callers: u32) {
        self.open.target_fold = Some(Site::TargetFold { function, callers });
    }

    pub fn add(&mut self, node: Node, stack: Option<u32>) {
        self.claim_tail();
        self.open.events += 1;
        self.open.made.push(NodeId(self.mirror.len() as u32));
        self.open.involved.extend(node.operands().iter().map(|value| value.node));
        self.mirror.add(node, Origin { stack, visit: self.visit });
    }

    pub fn change(
        &mut self,
        id: NodeId,
        node: Node,
        how: (Notice, Option<u32>),
        causes: &mut Causes,
    ) {
        let moves = self.mirror.node(id).map(|old| moved_operands(old, &node)).unwrap_or_default();
        self.note_change(id, &moves, how, causes);
        self.mirror.set(id, node);
    }

    /// As [`Self::change`], at a cost that does not depend on how many operands stay.
    pub fn move_operands(
        &mut self,
        id: NodeId,
        operands: &[(usize, Value)],
        how: (Notice, Option<u32>),
        causes: &mut Causes,
    ) {
        let Some(node) = self.mirror.node(id) else { return };
        let with_old = |(at, new): &(usize, Value)| Some((*node.operands().get(*at)?, *new));
        let moves: Vec<Move> = operands.iter().filter_map(with_old).collect();
        self.note_change(id, &moves, how, causes);
        operands.iter().for_each(|(at, new)| self.mirror.set_operand(id, *at, *new));
    }

    fn note_change(
        &mut self,
        id: NodeId,
        moves: &[Move],
        (notice, stack): (Notice, Option<u32>),
        causes: &mut Causes,
    ) {
        self.open.events += 1;
        if !self.mirror.is_shown(id) {
            return;
        } else if self.stage == DagStage::LegalizeVectors && !moves.is_empty() {
            return self.follow_vector_legalizer(id, moves, causes);
        }
        let ends = moves.iter().flat_map(|(old, new)| [old.node, new.node]);
        self.open.involved.extend(ends.chain([id]));
        match notice {
            Notice::Made | Notice::Updated | Notice::Edited => {
                self.claim_tail();
                if !self.open.changed.ends_with(&[id]) {
                    self.open.changed.push(id);
                }
                if notice != Notice::Edited && !self.open.rewired.ends_with(&[id]) {
                    self.open.rewired.push(id);
                }
                self.open.first_stack = self.open.first_stack.or(stack);
            }
            Notice::Seen => self.open.tail.push(id),
            Notice::Late => self.open.late.push(id),
        }
    }

    /// It replaces nothing at once, but on reaching a user points that at all the new nodes. Each
    /// replaced node gets a step, and until the last of those steps the new nodes are unused.
    fn follow_vector_legalizer(&mut self, id: NodeId, moves: &[Move], causes: &mut Causes) {
        let mut waiting = Vec::new();
        let mut previous = None;
        for (old, new) in moves {
            if self.replaced_vectors.insert(old.node) {
                self.open.made_ready = previous.replace((*old, *new));
                waiting.extend(self.open.made_ready.map(|(_, new)| new.node));
                self.turn_to(Work { subject: Some(old.node), ..Work::default() }, causes);
            }
        }
        self.open.put_to_use.extend(waiting);
        if self.open.changed.last() != Some(&id) {
            self.open.changed.push(id);
            self.open.rewired.push(id);
        }
    }

    fn has_root_moved(&self) -> bool {
        self.mirror.root != self.mirror.shown().root()
    }

    /// Silent changes between two announced ones of a step are that step's.
    fn claim_tail(&mut self) {
        self.open.changed.append(&mut self.open.tail);
    }

    fn close(&mut self, causes: &mut Causes) {
        if matches!(self.stage, DagStage::Build | DagStage::Select | DagStage::Schedule) {
            self.claim_tail();
        }
        let mut step = take(&mut self.open);
        let (related, strays): (Vec<NodeId>, Vec<NodeId>) =
            step.tail.iter().chain(&step.late).partition(|id| self.is_related(**id, &step));
        step.changed.extend(related);
        let has_new_nodes = !step.made.is_empty() || step.made_ready.is_some();
        if !step.changed.is_empty() || has_new_nodes || self.has_root_moved() {
            // Changes made at the start of this step were seen before it was known to have begun.
            let (own, others): (Vec<NodeId>, Vec<NodeId>) =
                self.strays.iter().partition(|id| step.involved.contains(id));
            step.changed.extend(own);
            self.strays = others;
            self.commit_strays();
            self.commit(step, causes);
        }
        // An instruction that made no node is judged with the step before it.
        if self.stage == DagStage::Build {
            self.stand_ins.commit(&mut self.mirror);
        }
        self.stand_ins.discard();
        self.strays.extend(strays);
        self.visit += 1;
    }

    fn is_related(&self, id: NodeId, step: &OpenStep) -> bool {
        let operands = self.mirror.node(id).map_or(&[][..], Node::operands);
        step.work.subject == Some(id) || operands.iter().any(|value| self.is_new(value.node))
    }

    /// Whether the open step made this node.
    fn is_new(&self, id: NodeId) -> bool {
        let is_vector = self.stage == DagStage::LegalizeVectors;
        let first = if is_vector { self.first_visit_of_stage } else { self.visit };
        self.mirror.origin(id).is_some_and(|origin| origin.visit >= first)
    }

    fn commit(&mut self, step: OpenStep, causes: &mut Causes) {
        let mut replacements = self.observed_replacements(&step);
        replacements.retain(|(_, new)| !step.put_to_use.contains(&new.node));
        let subject = step.work.subject.or_else(|| self.likely_subject(&step, &replacements));
        let before = subject.and_then(|id| self.mirror.shown().node(id)).cloned();
        let is_type_stage =
            matches!(self.stage, DagStage::LegalizeTypes | DagStage::LegalizeTypes2);
        let was_replaced = replacements.iter().any(|(old, _)| Some(old.node) == subject);

        let is_dead_work = subject.is_some() && before.is_none();
        if self.stage == DagStage::Build || (is_type_stage && !is_dead_work) {
            self.pin_new_nodes(&step);
        }
        if let Some((old, new)) = step.made_ready {
            self.mirror.pin(new.node);
            replacements.push((old, new));
        }
        if self.stage == DagStage::LegalizeVectors {
            replacements
                .iter()
                .for_each(|(old, new)| self.stand_ins.add(*old, Manner::Same, [*new; 2]));
        }
        self.mirror.publish(&step.changed, true);
        step.put_to_use.iter().for_each(|id| self.mirror.unpin(*id));
        let merged = step.rewired.iter().copied().filter(|id| self.mirror.is_deleted(*id));
        let is_done = was_replaced && !step.work.is_replaced_privately;
        for id in merged.chain(subject.filter(|_| is_done)).collect::<Vec<_>>() {
            self.mirror.unpin(id);
        }
        if !self.mirror.recorder.has_changes() {
            return;
        }

        for pair in self.stand_ins.parts() {
            if self.mirror.is_shown(pair.1.node) && !replacements.contains(&pair) {
                replacements.push(pair);
            }
        }
        for (old, new) in &replacements {
            self.mirror.recorder.replaced(*old, *new);
        }
        let product = replacements.iter().find(|(old, _)| Some(old.node) == subject);
        let product = product.map(|(_, new)| new.node);
        let site = self.site(&step, before.as_ref(), product, causes);
        let name = step.work.name.clone().unwrap_or_else(|| self.plain_name(before.as_ref()));
        let reason = step.work.reason.clone().or_else(|| {
            let rewrite = Rewrite {
                recorder: &self.mirror.recorder,
                subject: subject.zip(before.as_ref())?,
                product: product.map(|id| (id, self.is_new(id))),
                rewired: &step.rewired,
            };
            Some(rewrite.sentence())
        });
        let cause = causes.of(self.stage, site, &name, &reason.unwrap_or_default());
        let last_made = || step.made.iter().copied().rfind(|id| self.mirror.is_shown(*id));
        let subject = subject.or_else(last_made);
        self.mirror.recorder.commit_shared(cause, subject, step.detail);
        self.stand_ins.commit(&mut self.mirror);
    }

    /// Must be called before the step is published.
    fn observed_replacements(&self, step: &OpenStep) -> Vec<(Value, Value)> {
        let shown = self.mirror.shown();
        let mut users = FxHashSet::default();
        let moves = step.rewired.iter().filter(|id| users.insert(**id)).flat_map(|id| {
            let both = shown.node(*id).zip(self.mirror.node(*id));
            both.map(|(old, new)| moved_operands(old, new)).unwrap_or_default()
        });
        let root = shown.root().zip(self.mirror.root).filter(|_| self.stage != DagStage::Build);
        let mut seen = FxHashSet::default();
        moves.chain(root).filter(|pair| pair.0.node != pair.1.node && seen.insert(*pair)).collect()
    }

    /// The first node to be replaced that is not just a user merged with its twin.
    fn likely_subject(&self, step: &OpenStep, replacements: &[(Value, Value)]) -> Option<NodeId> {
        let rewired: FxHashSet<NodeId> = step.rewired.iter().copied().collect();
        let mut replaced = replacements.iter().map(|(old, _)| old.node);
        let changed = step.changed.first().copied().filter(|_| self.stage != DagStage::Build);
        replaced.find(|id| !rewired.contains(id)).or(changed)
    }

    /// The builder and the type legalizer make nodes well before anything uses them.
    fn pin_new_nodes(&mut self, step: &OpenStep) {
        for id in step.made.iter().copied() {
            let is_leaf = self.mirror.node(id).is_some_and(Node::is_leaf);
            if id.index() == 0 {
                self.mirror.keep(id);
            } else if !is_leaf && !self.mirror.is_deleted(id) {
                self.mirror.pin(id);
            }
        }
    }

    /// Where the step's product was made, else its last new operation, else its first announced
    /// change. A combine that returns a node that exists has left the stack by then, and is known
    /// only by what else its visit shows.
    fn site(
        &self,
        step: &OpenStep,
        subject: Option<&Node>,
        product: Option<NodeId>,
        causes: &mut Causes,
    ) -> Option<Site> {
        let stack_of = |id: NodeId| self.mirror.origin(id)?.stack;
        let is_inner = |id: &NodeId| self.mirror.node(*id).is_some_and(|node| !node.is_leaf());
        let made = step.made.iter().rev().copied().filter(is_inner);
        let made = made.filter(|_| self.stage != DagStage::LegalizeVectors);
        let mut candidates = product.into_iter().chain(made);
        let telling = candidates.find(|id| self.is_new(*id) && self.mirror.is_shown(*id));
        if let Some(stack) = telling.and_then(stack_of) {
            return Some(Site::Stack(stack));
        }
        let first = step.first_stack.map(Site::Stack);
        if !self.stage.is_combine() || first.is_some_and(|site| causes.has_name(self.stage, site)) {
            return first;
        }
        // After all folds have failed, the combiner itself looks for the node with its operands swapped.
        let both = subject.zip(product.and_then(|id| self.mirror.node(id)));
        let is_swap = both.is_some_and(|(old, new)| {
            old.opcode() == new.opcode() && old.operands().iter().rev().eq(new.operands())
        });
        let mut visits = step.made.iter().filter_map(|id| stack_of(*id)).map(Site::VisitOn);
        let visit = || visits.find(|site| !is_swap && causes.has_name(self.stage, *site));
        step.target_fold.or_else(visit).or(first)
    }

    fn plain_name(&self, subject: Option<&Node>) -> String {
        let verb = match self.stage {
            stage if stage.is_combine() => "combine",
            stage if stage.is_legalize() => "legalize",
            DagStage::Build => "build",
            DagStage::Select => "select",
            _ => "adjust",
        };
        subject.map_or_else(|| verb.to_owned(), |node| format!("{verb} {}", node.opcode()))
    }

    fn commit_strays(&mut self) {
        for id in take(&mut self.strays) {
            self.mirror.publish(&[id], false);
            let reason = "LLVM did not announce this change, so the code that made it is unknown.";
            self.commit_if_changed(Cause::new("change in place", reason), Some(id));
        }
    }

    fn remove_dead_nodes(&mut self) {
        if self.stage != DagStage::Build {
            self.mirror.unpin_all();
        }
        self.commit_if_changed(Cause::new("remove dead nodes", "Nothing uses them."), None);
    }

    fn commit_if_changed(&mut self, cause: Cause, subject: Option<NodeId>) {
        if self.mirror.recorder.has_changes() {
            self.mirror.recorder.commit(cause, subject, None);
        }
    }
}

/// What an operand was, and what it is.
type Move = (Value, Value);

/// The operands that differ between two forms of a node, unless it has become another operation.
fn moved_operands(old: &Node, new: &Node) -> Vec<Move> {
    if old.opcode() != new.opcode() || old.operands().len() != new.operands().len() {
        return Vec::new();
    }
    let pairs = old.operands().iter().copied().zip(new.operands().iter().copied());
    pairs.filter(|(old, new)| old != new).collect()
}
