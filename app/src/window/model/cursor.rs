//! Where the user is in a trace: the DAG, the step, and the nodes they are following.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use dagscope_analysis::query::{self, StepText};
use dagscope_picture::{Focus, Reach, Request, View};
use dagscope_trace::{
    Attempt, Dag, Finding, Node, NodeId, Recording, Stage, StageSpan, Step, Text, Trace, Users,
};

use super::block_run::BlockRun;
use super::tracked_node::TrackedNode;

/// Tells one trace from another, and one of its DAGs from the rest. It is a key for caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DagKey {
    pub trace: u64,
    pub dag: usize,
}

/// A pattern that is marked on the graph of one step, on the node that it was tried on.
#[derive(Clone, Debug, PartialEq)]
pub struct MatchMarks {
    pub step: usize,
    pub node: NodeId,
    pub pattern: Attempt,
}

/// A trace with no DAG has a cursor too, on an empty recording.
#[derive(Clone)]
pub struct Cursor {
    trace: Arc<Trace>,
    key: DagKey,
    recording: Arc<Recording>,
    step: usize,
    before: Dag,
    after: Arc<Dag>,
    users: Users,
    text: Option<StepText>,
    selection: Option<TrackedNode>,
    pins: Vec<TrackedNode>,
    focus: Vec<TrackedNode>,
    /// Which of several findings at one step the user asked for.
    chosen_finding: Option<usize>,
    match_marks: Option<(usize, MatchMarks)>,
    /// The other end of the range of steps whose changes are marked.
    pub range_from: Option<usize>,
    /// Whether the step's own changes are marked. Run B of a comparison may rest on a step that is
    /// long past, as it did nothing where run A did.
    pub marks_step: bool,
    pub highlight_finding: bool,
    pub view: View,
    pub run: BlockRun,
}

impl Cursor {
    pub fn new(trace: Arc<Trace>, dag: usize, step: usize) -> Self {
        static TRACES: AtomicU64 = AtomicU64::new(0);
        let mut cursor = Self {
            key: DagKey { trace: TRACES.fetch_add(1, Ordering::Relaxed), dag },
            recording: trace.recordings.get(dag).cloned().unwrap_or_default(),
            trace,
            step: 0,
            before: Dag::default(),
            after: Arc::default(),
            users: Users::default(),
            text: None,
            selection: None,
            pins: Vec::new(),
            focus: Vec::new(),
            chosen_finding: None,
            match_marks: None,
            range_from: None,
            marks_step: true,
            highlight_finding: true,
            view: View::default(),
            run: BlockRun::default(),
        };
        cursor.seek(step);
        cursor
    }

    pub fn trace(&self) -> &Arc<Trace> {
        &self.trace
    }

    pub fn key(&self) -> DagKey {
        self.key
    }

    pub fn dag_index(&self) -> usize {
        self.key.dag
    }

    pub fn recording(&self) -> &Arc<Recording> {
        &self.recording
    }

    pub fn step_index(&self) -> usize {
        self.step
    }

    pub fn last_step(&self) -> usize {
        self.recording.step_count().saturating_sub(1)
    }

    pub fn step(&self) -> Option<&Step> {
        self.recording.step(self.step)
    }

    pub fn step_text(&self) -> Option<&StepText> {
        self.text.as_ref()
    }

    pub fn span(&self) -> Option<&StageSpan> {
        self.recording.span_of(self.step)
    }

    pub fn stage(&self) -> &Stage {
        self.recording.stage_of(self.step)
    }

    /// The DAG as the step left it.
    pub fn dag(&self) -> &Arc<Dag> {
        &self.after
    }

    /// The DAG as LLVM prints it, under LLVM's own header if this is a stage's end.
    pub fn dump(&self) -> String {
        let ended = self.span().filter(|span| span.steps.end == self.step + 1);
        let header = ended.and_then(|span| self.recording.dump_header(span));
        header.map(|header| header + "\n").unwrap_or_default() + &self.after.to_text()
    }

    /// The text that a location's file had for this run, if that is known.
    pub fn text_of(&self, file: &str) -> Option<Text> {
        let stored = self.trace.file(file).map(|file| file.text.clone());
        stored.or_else(|| dagscope_builtin::own_code(&self.trace, file).map(Text::from))
    }

    /// Whether there is a DAG at all. Pasted machine IR has none, nor has a run that failed early.
    pub fn has_graph(&self) -> bool {
        self.recording.last_dag().nodes().len() + self.after.nodes().len() > 0
    }

    pub fn users(&self) -> &Users {
        &self.users
    }

    /// The DAG that holds a node: the present one or, if the step removed it, the one before.
    pub fn dag_with(&self, id: NodeId) -> Option<&Dag> {
        [&*self.after, &self.before].into_iter().find(|dag| dag.node(id).is_some())
    }

    pub fn node(&self, id: NodeId) -> Option<&Node> {
        self.dag_with(id)?.node(id)
    }

    pub fn seek(&mut self, step: usize) {
        self.step = step.min(self.last_step());
        self.marks_step = true;
        self.chosen_finding.take_if(|index| self.trace.findings[*index].dag.is_none());
        self.before = self.recording.dag_before(self.step);
        let mut after = self.before.clone();
        self.text = self.recording.step(self.step).map(|step| {
            after.apply(step);
            query::step_text(step, &self.before, &after)
        });
        self.after = Arc::new(after);
        self.users = self.after.users();
        for tracked in self.selection.iter_mut().chain(&mut self.pins).chain(&mut self.focus) {
            tracked.seek(&self.recording, self.step, &self.after);
        }
        if let Some(focus) = &mut self.view.focus {
            focus.nodes = self.focus.iter().filter_map(|tracked| tracked.now).collect();
        }
    }

    pub fn go_to(&mut self, dag: usize, step: usize) {
        if let Some(recording) = self.trace.recordings.get(dag).filter(|_| dag != self.key.dag) {
            self.recording = Arc::clone(recording);
            self.key.dag = dag;
            self.selection = None;
            self.range_from = None;
            self.pins.clear();
            self.run.forget_inputs();
            self.clear_focus();
        }
        self.seek(step);
    }

    /// The last steps of the stages that have any, rising.
    pub fn stage_ends(&self) -> impl DoubleEndedIterator<Item = usize> {
        let spans = self.recording.stages().iter().filter(|span| !span.steps.is_empty());
        spans.map(|span| span.steps.end - 1)
    }

    pub fn selection(&self) -> Option<NodeId> {
        self.selection?.now
    }

    /// Whether a node is being followed, even if nothing stands for it at this step.
    pub fn has_selection(&self) -> bool {
        self.selection.is_some()
    }

    /// The node that the user chose, which the selection may since have moved on from.
    pub fn selection_origin(&self) -> Option<NodeId> {
        Some(self.selection?.chosen)
    }

    pub fn select(&mut self, id: Option<NodeId>) {
        self.selection = id.and_then(|id| self.track(id));
    }

    /// What stands for each pin now, in the order they were made.
    pub fn match_marks(&self) -> Option<&MatchMarks> {
        let (dag, marks) = self.match_marks.as_ref()?;
        Some(marks).filter(|marks| (*dag, marks.step) == (self.key.dag, self.step))
    }

    pub fn mark_match(&mut self, marks: Option<MatchMarks>) {
        self.match_marks = marks.map(|marks| (self.key.dag, marks));
    }

    pub fn pins(&self) -> impl Iterator<Item = Option<NodeId>> {
        self.pins.iter().map(|pin| pin.now)
    }

    pub fn toggle_pin(&mut self, id: NodeId) {
        let pinned = self.pins().position(|pin| pin == Some(id));
        if let Some(index) = pinned {
            self.pins.remove(index);
        } else {
            self.pins.extend(self.track(id));
        }
    }

    pub fn clear_pins(&mut self) {
        self.pins.clear();
    }

    pub fn set_focus(&mut self, nodes: Vec<NodeId>, reach: Reach) {
        self.focus = nodes.iter().filter_map(|id| self.track(*id)).collect();
        self.view.focus = Some(Focus { reach, ..Focus::new(nodes) });
    }

    pub fn clear_focus(&mut self) {
        self.focus.clear();
        self.view.focus = None;
    }

    fn track(&self, id: NodeId) -> Option<TrackedNode> {
        self.node(id)?;
        let step = if self.after.node(id).is_some() { self.step } else { self.step - 1 };
        Some(TrackedNode::new(id, step))
    }

    /// The step that a finding in this DAG opens on.
    pub fn step_of(&self, finding: &Finding) -> Option<usize> {
        (finding.dag == Some(self.key.dag)).then(|| finding.step.unwrap_or(self.last_step()))
    }

    pub fn is_at(&self, finding: &Finding) -> bool {
        let in_period = finding.period.as_ref().is_some_and(|period| period.contains(&self.step));
        self.step_of(finding).is_some_and(|step| step == self.step || in_period)
    }

    /// The finding at this step, as an index into the trace's findings.
    pub fn finding_here(&self) -> Option<usize> {
        let findings = &self.trace.findings;
        let chosen = self.chosen_finding.filter(|index| self.is_at(&findings[*index]));
        chosen.or_else(|| findings.iter().position(|finding| self.is_at(finding)))
    }

    /// The finding to spell out: the one here, or one that lies outside any DAG and so has no step.
    pub fn finding_on_show(&self) -> Option<usize> {
        let is_placeless = |index: &usize| self.trace.findings[*index].dag.is_none();
        self.current_finding().filter(is_placeless).or(self.finding_here())
    }

    /// The finding that the user is looking into: the one here, the last one they chose, or the first.
    pub fn current_finding(&self) -> Option<usize> {
        let first = if self.trace.findings.is_empty() { None } else { Some(0) };
        let placeless =
            self.chosen_finding.filter(|index| self.trace.findings[*index].dag.is_none());
        placeless.or(self.finding_here()).or(self.chosen_finding).or(first)
    }

    pub fn show_finding(&mut self, index: usize) {
        let Some(finding) = self.trace.findings.get(index) else { return };
        if let Some(dag) = finding.dag {
            self.go_to(dag, finding.step.unwrap_or(usize::MAX));
        }
        self.chosen_finding = Some(index);
        self.highlight_finding = true;
        self.range_from = None;
    }

    /// The steps whose changes are marked. It ends with the present one.
    pub fn marked_steps(&self) -> Range<usize> {
        let end = self.recording.step_count().min(self.step + 1);
        self.range_from.map_or(self.step, |from| from.min(self.step))..end
    }

    /// What the picture shows.
    pub fn request(&self) -> Request {
        let mut request = Request::new(self.key.dag, self.marked_steps());
        if !self.marks_step && self.range_from.is_none() || self.match_marks().is_some() {
            request.steps.start = request.steps.end;
        }
        request.finding = self.finding_here().filter(|_| self.highlight_finding);
        request.annotations = self.annotations();
        request.view = self.view.clone();
        request.view.focus.take_if(|focus| focus.nodes.is_empty());
        request
    }
}
