//! Replays the lines of one DAG, stage by stage.

mod failure;
mod guess;
mod schedule;
mod select;
mod stage;
mod visit;

use dagscope_trace::loops::{Look, LoopWatch};
use dagscope_trace::{
    DagStage, Failure, FailureKind, Interner, NodeId, Recorder, Recording, Text, Value,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::graph::Graph;
use crate::step_kind::StepKind;
use crate::syntax::record::{Pass, Rewrite, Scheduler, Verb};
use schedule::ScheduleReader;

/// Steps are written out after so many visits, which bounds memory and lets a loop be noticed
/// before its labels wrap.
const MAX_DRAFTS: usize = 20_000;

/// What all the DAGs of a log share.
#[derive(Debug, Default)]
pub(super) struct LogContext {
    interner: Interner,
    /// The lines of match traces, which repeat endlessly.
    match_lines: FxHashSet<Text>,
    /// Whether match traces are cut down to their last lines.
    pub abridges: bool,
    /// Whether an access reads `(load 4 …)`, as up to LLVM 12, and not `(load (s32) …)`.
    sizes_in_bytes: bool,
}

#[derive(Debug, Default)]
pub(super) struct Replay {
    graph: Graph,
    recorder: Recorder,
    pub context: LogContext,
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
    repeated_action: Option<RepeatedAction>,
    /// The shift amounts that the legalizer has converted, and what to.
    shift_amounts: FxHashMap<Value, Value>,
}

/// One pass looking at one node.
#[derive(Debug)]
struct Visit {
    pass: Pass,
    subject: Option<NodeId>,
    /// The nodes made so far, oldest first.
    created: Vec<NodeId>,
    /// The nodes that the log says were replaced.
    replaced: SmallVec<[NodeId; 2]>,
    /// Whether the selector's matcher ran to its end.
    matched: bool,
    pending: Option<PendingReplacement>,
}

impl Visit {
    fn new(pass: Pass, subject: Option<NodeId>) -> Self {
        let replaced = SmallVec::new();
        Self { pass, subject, created: Vec::new(), replaced, matched: false, pending: None }
    }
}

/// A replacement whose lines are still coming.
#[derive(Debug)]
struct PendingReplacement {
    old: NodeId,
    rewrite: Rewrite,
    /// One node per result that is shown.
    new: SmallVec<[NodeId; 2]>,
}

/// A node that the type legalizer acts on again and again, to no effect.
#[derive(Debug)]
struct RepeatedAction {
    node: NodeId,
    line: String,
    times: usize,
}

impl Replay {
    pub fn new(function: &str, mut context: LogContext) -> Self {
        let graph = Graph::with_interner(std::mem::take(&mut context.interner));
        Self { graph, recorder: Recorder::new(function, ""), context, ..Self::default() }
    }

    /// The steps that have been written out.
    pub fn recording(&self) -> &Recording {
        self.recorder.recording()
    }

    pub fn finish(mut self) -> (Recording, LogContext) {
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
        self.context.interner = self.graph.interner;
        (self.recorder.finish(), self.context)
    }

    pub fn step(&mut self, verb: Verb<'_>, text: &str, line: u32) {
        let Verb::Visit(pass) = verb else {
            if self.open_stage().is_none() {
                self.enter_unnamed_stage(verb, text, line);
            }
            return self.continue_visit(verb, text, line);
        };
        self.end_visit();
        self.enter(self.stage_for(pass).unwrap_or(DagStage::Unknown), line);
        if self.graph.draft_count() >= MAX_DRAFTS {
            self.write_out(line);
        }
        if self.failure().is_none() {
            self.begin_visit(pass, text, line);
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

    pub fn begin_selection(&mut self, line: u32) {
        self.end_visit();
        self.enter(DagStage::Select, line);
    }

    /// Targets rewrite the instructions before the dump, in what is one more visit.
    pub fn end_selection(&mut self, line: u32) {
        self.end_visit();
        if self.open_stage() == Some(DagStage::Select) {
            self.graph.open(StepKind::AfterSelection, None, line);
            self.visit = Some(Visit::new(Pass::Selector, None));
        }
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
        let Some(schedule) = &mut self.schedule else { return false };
        schedule.glued(text, &mut self.graph);
        true
    }

    pub fn has_final_schedule(&self) -> bool {
        self.schedule.as_ref().is_some_and(ScheduleReader::is_final)
    }

    pub fn set_function(&mut self, function: &str) {
        if self.recording().function.is_empty() {
            self.recorder.recording_mut().function = function.into();
        }
    }
}
