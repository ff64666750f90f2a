//! Replays the lines of one DAG, stage by stage.
//!
//! A log names a stage only in the header of the dump that ends it. Until then the stage is
//! told from which pass is speaking and from what came before.

mod guess;
mod schedule;
mod select;
mod visit;

use dagscope_trace::Reason;
use dagscope_trace::loops::{Look, LoopWatch};
use dagscope_trace::{
    DagStage, Evidence, Failure, FailureKind, Interner, Label, NodeId, Recorder, Recording, Text,
    Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::graph::{Dump, DumpKind, Graph};
use super::syntax::node;
use super::syntax::record::{Header, Pass, Remark, Scheduler, Verb};
use schedule::ScheduleReader;
use visit::{Stuck, Visit};

/// Steps are written out after so many visits, which bounds memory and lets a loop be noticed
/// before its labels wrap.
const MAX_DRAFTS: usize = 20_000;
/// A DAG's first node has a label below this.
const FIRST_LABELS: u32 = 16;
/// Labels wrap only once they are above this.
const LAST_LABELS: u32 = 60_000;
/// So many equal actions in a row, with no effect, are a loop.
const STUCK_TIMES: usize = 3;

/// What all the DAGs of a log share.
#[derive(Debug, Default)]
pub(super) struct Shared {
    interner: Interner,
    /// The lines of match traces, which repeat endlessly.
    match_lines: FxHashSet<Text>,
    /// Whether match traces are cut down to their last lines.
    pub abridges: bool,
    /// Whether an access reads `(load 4 …)`, as up to LLVM 12, and not `(load (s32) …)`.
    sizes_in_bytes: bool,
}

#[derive(Debug)]
pub(super) struct Replay {
    graph: Graph,
    recorder: Recorder,
    pub shared: Shared,
    loops: LoopWatch,
    visit: Option<Visit>,
    schedule: Option<ScheduleReader>,
    /// The last stage that a dump ended.
    dumped: Option<DagStage>,
    /// Whether nothing has yet said what the open stage is.
    stage_is_guess: bool,
    highest_label: u32,
    /// The node on which a legalizer said it gives up.
    given_up: Option<NodeId>,
    /// An error after which the compiler went on.
    complaint: Option<Failure>,
    /// Visits since the last one that did anything.
    idle_visits: usize,
    stuck: Option<Stuck>,
    /// The shift amounts that the legalizer has converted, and what to.
    shift_amounts: FxHashMap<Value, Value>,
}

impl Replay {
    pub fn new(function: &str, mut shared: Shared) -> Self {
        Self {
            graph: Graph::with_interner(std::mem::take(&mut shared.interner)),
            recorder: Recorder::new(function, ""),
            shared,
            loops: LoopWatch::default(),
            visit: None,
            schedule: None,
            dumped: None,
            stage_is_guess: false,
            highest_label: 0,
            given_up: None,
            complaint: None,
            idle_visits: 0,
            stuck: None,
            shift_amounts: FxHashMap::default(),
        }
    }

    /// The steps that have been written out.
    pub fn recording(&self) -> &Recording {
        self.recorder.recording()
    }

    pub fn finish(mut self) -> (Recording, Shared) {
        self.end_visit();
        if let Some(schedule) = self.schedule.take() {
            self.recorder.recording_mut().schedule = Some(schedule.finish());
        }
        if self.open_stage().is_some() {
            self.graph.settle_without_dump();
        }
        self.graph.write(&mut self.recorder);
        let recording = self.recorder.recording_mut();
        recording.partial |= !self.graph.is_whole;
        recording.failure = self.complaint.or(recording.failure.take());
        self.shared.interner = self.graph.interner;
        (self.recorder.finish(), self.shared)
    }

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

    fn stage(&self) -> Option<DagStage> {
        self.graph.span().map(|span| span.stage)
    }

    /// Whether a header has said which DAG this is.
    pub fn is_named(&self) -> bool {
        self.dumped.is_some_and(|stage| stage != DagStage::Unknown)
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

    pub fn step(&mut self, verb: Verb<'_>, text: &str, line: u32) {
        match verb {
            Verb::Visit(pass) => {
                self.end_visit();
                self.enter(self.stage_for(pass).unwrap_or(DagStage::Unknown), line);
                if self.graph.draft_count() >= MAX_DRAFTS {
                    self.write_out(line);
                }
                if self.failure().is_some() {
                    return;
                }
                self.begin_visit(pass, text, line);
            }
            _ => {
                if self.open_stage().is_none() {
                    self.enter_unnamed_stage(verb, text, line);
                }
                self.continue_visit(verb, text, line);
            }
        }
    }

    pub fn remark(&mut self, remark: Remark, text: &str, line: u32) {
        if self.visit.is_some() {
            self.graph.draft().lines.end = line.saturating_add(1);
            self.note(remark, text);
        }
    }

    /// The stage in which this pass can be speaking now, if any.
    fn stage_for(&self, pass: Pass) -> Option<DagStage> {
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
    fn enter(&mut self, stage: DagStage, line: u32) {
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
    fn enter_unnamed_stage(&mut self, verb: Verb<'_>, text: &str, line: u32) {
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

    /// Writes out the steps so far, in the middle of a stage.
    fn write_out(&mut self, line: u32) {
        self.graph.settle_without_dump();
        self.graph.write(&mut self.recorder);
        self.graph.resume(line);
        self.notice_spinning();
        if self.failure().is_none() && self.loops.look(self.recorder.recording()) == Look::Loop {
            self.fail(FailureKind::Loop, "The log repeats the same rewrites", None);
        }
    }

    /// Records a failure if the open stage goes round without changing anything.
    pub fn notice_spinning(&mut self) {
        if self.open_stage().is_none() || self.failure().is_some() {
            return;
        }
        if let Some(stuck) = self.stuck.as_ref().filter(|stuck| stuck.times >= STUCK_TIMES) {
            self.given_up = Some(stuck.node);
            self.fail(
                FailureKind::Loop,
                "The type legalizer takes up the same node again and again, and changes nothing",
                None,
            );
        } else if self.graph.is_whole && self.idle_visits > 1000 + 20 * self.graph.node_count() {
            self.fail(
                FailureKind::Loop,
                "The same nodes are visited again and again, and none changes",
                None,
            );
        }
    }

    pub fn begin_selection(&mut self, line: u32) {
        self.end_visit();
        self.enter(DagStage::Select, line);
    }

    /// Targets rewrite the instructions before the dump, in what is one more visit.
    pub fn end_selection(&mut self, line: u32) {
        self.end_visit();
        if self.open_stage() == Some(DagStage::Select) {
            self.graph.open(
                "after-selection",
                "The target tidies up the instructions.",
                None,
                line,
            );
            self.visit = Some(Visit::new(Pass::Selector, None));
        }
    }

    pub fn can_select(&self) -> bool {
        self.stage() < Some(DagStage::Select)
    }

    pub fn can_schedule(&self) -> bool {
        self.stage() < Some(DagStage::Schedule)
    }

    pub fn scheduler(&mut self, record: Scheduler<'_>, line: u32) {
        if record == Scheduler::Begins {
            self.end_visit();
            self.enter(DagStage::Schedule, line);
            self.schedule = Some(ScheduleReader::default());
        }
        if let Some(schedule) = &mut self.schedule {
            schedule.read(record, &mut self.graph, line);
        }
    }

    /// Whether a node with nothing before it belongs to the scheduler's text, and takes it if so.
    pub fn takes_bare_node(&mut self, text: &str) -> bool {
        self.schedule.as_mut().map(|schedule| schedule.glued(text, &mut self.graph)).is_some()
    }

    pub fn has_final_schedule(&self) -> bool {
        self.schedule.as_ref().is_some_and(ScheduleReader::is_final)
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
            self.given_up = dump
                .nodes()
                .next()
                .and_then(|top| node::label(top))
                .and_then(|(label, _)| self.graph.labelled(label));
            return;
        }
        self.end_visit();
        let stage = match header {
            Some(header) => self.name(header),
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

    fn name(&mut self, header: &Header<'_>) -> DagStage {
        if !self.is_named() {
            let recording = self.recorder.recording_mut();
            recording.function = header.function.into();
            recording.block = header.block.into();
            recording.block_number = header.block_number;
        }
        header.stage
    }

    pub fn set_function(&mut self, function: &str) {
        if self.recording().function.is_empty() {
            self.recorder.recording_mut().function = function.into();
        }
    }

    pub fn failure(&self) -> Option<&Failure> {
        self.recording().failure.as_ref()
    }

    /// Whether a combiner, a legalizer or the selector is at work on a node.
    pub fn is_rewriting(&self) -> bool {
        self.visit.is_some() && self.open_stage() > Some(DagStage::Build)
    }

    /// Records an error about the node at hand, after which the compiler goes on.
    pub fn complain(&mut self, kind: FailureKind, message: &str) {
        let at_hand = self.visit.as_ref().and_then(|visit| visit.subject);
        self.complaint.get_or_insert_with(|| Failure::reported(kind, message, at_hand));
    }

    /// Records that the compiler stopped here.
    pub fn fail(&mut self, kind: FailureKind, message: &str, line: Option<u32>) {
        let at_hand = self.visit.as_ref().and_then(|visit| visit.subject);
        // A crash may have nothing to do with the node at hand, which is therefore not blamed.
        let mut failure = Failure::reported(kind, message, None);
        let is_about_node = match kind {
            FailureKind::CannotSelect | FailureKind::LegalizerAbort => true,
            _ => failure.reason == Reason::IllegalType,
        };
        failure.node = self.given_up.or(at_hand.filter(|_| is_about_node));
        if let Some(node) = at_hand
            .filter(|_| kind == FailureKind::Crash && !is_about_node)
            .map(|id| self.graph.node(id))
        {
            failure.message += &format!("\nit was working on {} ({})", node.label(), node.opcode());
        }
        if self.visit.take().is_some() {
            let draft = self.graph.draft();
            draft.keep = true;
            draft.lines.end = line.map_or(draft.lines.end, |line| line.saturating_add(1));
            failure.attempts = draft.detail.iter().flat_map(|d| d.attempts.clone()).rev().collect();
        }
        if kind == FailureKind::CannotSelect && self.can_select() {
            self.enter(DagStage::Select, line.unwrap_or(0));
        } else if kind == FailureKind::LegalizerAbort && self.stage_is_guess {
            self.enter(self.stage_for(Pass::TypeLegalizer).unwrap_or(DagStage::Unknown), 0);
        }
        self.recorder.recording_mut().failure = Some(failure);
    }

    /// No line names the first root, but it is the last chain that building makes.
    fn guess_root(&mut self) {
        if self.open_stage() == Some(DagStage::Build) {
            let root = self.graph.last_chain();
            self.graph.set_root(root, Evidence::Inferred);
        }
    }
}

fn label_number(text: &str) -> Option<u32> {
    match node::label(text)? {
        (Label::Number(number), _) => Some(number),
        _ => None,
    }
}
