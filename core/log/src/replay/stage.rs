//! Which DAG and which stage a line belongs to, and the dumps that end stages.
//!
//! A log names a stage only in the header of the dump that ends it. Until then the stage is
//! told from which pass is speaking and from what came before.

use dagscope_trace::{DagStage, Evidence};

use super::{MAX_DRAFTS, Replay};
use crate::graph::{Dump, DumpKind};
use crate::syntax::node::{self, label_number};
use crate::syntax::record::{Header, Pass, Verb};

/// A DAG's first node has a label below this.
const FIRST_LABELS: u32 = 16;
/// Labels wrap only once they are above this.
const LAST_LABELS: u32 = 60_000;

impl Replay {
    /// Says that the compiler went on to something else, so that the open stage must have ended.
    pub fn was_left(&mut self) {
        if self.graph.is_whole || self.stage() >= Some(DagStage::Select) {
            self.close_stage();
        }
    }

    /// The stage that is still running.
    pub fn open_stage(&self) -> Option<DagStage> {
        self.graph.span().filter(|span| !span.complete).map(|span| span.stage)
    }

    pub(super) fn stage(&self) -> Option<DagStage> {
        self.graph.span().map(|span| span.stage)
    }

    /// Whether a header has said which DAG this is.
    pub fn is_named(&self) -> bool {
        self.dumped.is_some_and(|stage| stage != DagStage::Unknown)
    }

    pub fn can_select(&self) -> bool {
        self.stage() < Some(DagStage::Select)
    }

    pub fn can_schedule(&self) -> bool {
        self.stage() < Some(DagStage::Schedule)
    }

    /// Whether this line cannot be about this DAG, and so starts another.
    pub fn is_foreign_step(&self, verb: Verb<'_>, text: &str) -> bool {
        match verb {
            Verb::Visit(pass) => {
                self.stage_for(pass).is_none()
                    || (!self.is_named() && self.graph.is_contradicted_by(text))
            }
            Verb::Create | Verb::CreateMachine | Verb::Fold => {
                let number = label_number(text);
                let is_old = number.is_some_and(|number| number <= self.highest_label);
                let restarts = is_old && number < Some(FIRST_LABELS) && verb != Verb::Fold;
                match (self.stage(), self.open_stage()) {
                    (Some(DagStage::Select | DagStage::Schedule), None) => true,
                    (Some(DagStage::Schedule), _) => is_old,
                    _ => restarts && self.highest_label < LAST_LABELS,
                }
            }
            _ => false,
        }
    }

    /// The stage in which this pass can be speaking now, if any.
    pub(super) fn stage_for(&self, pass: Pass) -> Option<DagStage> {
        let runs_in = |stage: &DagStage| match pass {
            Pass::Combiner => stage.is_combine() || *stage == DagStage::Unknown,
            Pass::TypeLegalizer => {
                matches!(stage, DagStage::LegalizeTypes | DagStage::LegalizeTypes2)
            }
            Pass::VectorLegalizer => *stage == DagStage::LegalizeVectors,
            Pass::Legalizer => matches!(stage, DagStage::LegalizeOps | DagStage::Combine2),
            Pass::Selector => *stage == DagStage::Select,
        };
        if let Some(open) = self.open_stage().filter(runs_in) {
            return Some(open);
        }
        let last = if self.stage_is_guess { self.dumped } else { self.stage() };
        let last = last.filter(|stage| *stage != DagStage::Unknown);
        DagStage::all().filter(|stage| Some(*stage) > last).find(runs_in)
    }

    /// Makes `stage` the open one.
    pub(super) fn enter(&mut self, stage: DagStage, line: u32) {
        let is_guess = std::mem::take(&mut self.stage_is_guess);
        match self.open_stage() {
            Some(open) if open == stage => {}
            // Like LLVM's dumps, the recording leaves out a stage that had nothing to do.
            Some(_) if is_guess || self.graph.is_stage_idle() => self.rename_stage(stage),
            _ => {
                self.close_stage();
                self.graph.begin_stage(stage, line);
                self.idle_visits = 0;
            }
        }
    }

    fn rename_stage(&mut self, stage: DagStage) {
        if let Some(span) = self.graph.span_mut() {
            span.stage = stage;
        }
    }

    /// Opens a stage for a line that any pass could have printed.
    pub(super) fn enter_unnamed_stage(&mut self, verb: Verb<'_>, text: &str, line: u32) {
        let creates = matches!(verb, Verb::Create | Verb::CreateMachine | Verb::Fold);
        if self.stage().is_none() && creates && label_number(text) < Some(FIRST_LABELS) {
            self.graph.is_whole = true;
            return self.enter(DagStage::Build, line);
        }
        let last = self.stage().filter(|stage| *stage != DagStage::Unknown);
        let next = last.and_then(|last| DagStage::all().find(|stage| *stage > last));
        self.enter(next.unwrap_or(DagStage::Unknown), line);
        self.stage_is_guess = true;
    }

    /// Ends the open stage, for which no dump came.
    fn close_stage(&mut self) {
        self.end_visit();
        if self.open_stage().is_some() {
            self.guess_root();
            self.graph.settle_without_dump();
            self.mark_complete();
        }
    }

    fn mark_complete(&mut self) {
        if let Some(span) = self.graph.span_mut() {
            span.complete = true;
        }
    }

    /// Whether a dump shows this DAG, and not another.
    pub fn owns(&self, dump: &Dump, header: Option<&Header<'_>>) -> bool {
        let recording = self.recording();
        match (header, dump.kind) {
            (Some(header), _) if self.is_named() => {
                self.dumped < Some(header.stage)
                    && self.can_schedule()
                    && (header.function, header.block) == (&recording.function, &recording.block)
                    && header.block_number == recording.block_number
            }
            (Some(_), _) => self.dumped.is_none() && self.can_schedule(),
            (None, DumpKind::Tree) => {
                let top = dump.nodes().next().and_then(node::parse);
                top.is_some_and(|top| self.graph.agrees_with(&top) == Some(true))
            }
            (None, _) => self.open_stage().is_some() && self.graph.resembles(dump),
        }
    }

    /// Takes a dump that this DAG owns. `is_cut` says that the text ends inside it.
    pub fn dump(&mut self, dump: &Dump, header: Option<&Header<'_>>, is_cut: bool) {
        let line = dump.lines.start;
        let is_first = self.stage().is_none();
        if dump.kind == DumpKind::Tree && !is_first {
            let top = dump.nodes().next().and_then(node::label);
            self.given_up = top.and_then(|(label, _)| self.graph.labelled(label));
            return;
        }
        self.end_visit();
        let stage = match header {
            Some(header) => self.take_name_from(header),
            None if dump.kind == DumpKind::Tree => DagStage::Select,
            None => self.open_stage().unwrap_or(DagStage::Unknown),
        };
        let is_same_pass =
            |open: DagStage| open > stage || (open.is_combine() && stage.is_combine());
        self.stage_is_guess |=
            self.open_stage().is_some_and(|open| is_same_pass(open) || open == DagStage::Unknown);
        self.enter(stage, line);
        self.guess_root();
        if is_cut && self.graph.root().is_some() && !self.graph.is_stage_idle() {
            // The replay knows more than half a dump does.
            return;
        }
        let partial = self.graph.reconcile(dump, stage) || is_cut;
        self.recorder.recording_mut().partial |= partial;
        let numbers = dump.nodes().filter_map(label_number);
        self.highest_label = numbers.fold(self.highest_label, u32::max);
        if dump.kind == DumpKind::Tree {
            self.given_up = self.graph.root().map(|root| root.node);
        }
        if dump.kind == DumpKind::Tree || (header.is_none() && !is_first) {
            return self.graph.resume(line);
        }
        self.mark_complete();
        self.dumped = Some(stage);
        if self.graph.draft_count() >= MAX_DRAFTS / 2 {
            self.graph.write(&mut self.recorder);
        }
    }

    fn take_name_from(&mut self, header: &Header<'_>) -> DagStage {
        if !self.is_named() {
            let recording = self.recorder.recording_mut();
            recording.function = header.function.into();
            recording.block = header.block.into();
            recording.block_number = header.block_number;
        }
        header.stage
    }

    /// No line names the first root, but it is the last chain that building makes.
    fn guess_root(&mut self) {
        if self.open_stage() == Some(DagStage::Build) {
            let root = self.graph.last_chain();
            self.graph.set_root(root, Evidence::Inferred);
        }
    }
}
