//! From the probe's events to a trace. The probe only reports; all interpretation is here.
//!
//! The stream may end anywhere, as llc may die at any time, and every whole step is kept.

mod cause;
mod dag;
mod debug_files;
mod event;
mod facts;
mod ir_lines;
mod mir_lines;
mod mirror;
mod pass_event;
mod passes;
mod schedule;
mod sentence;
mod stand_ins;
mod steps;
mod symbols;
#[cfg(test)]
mod tests;
mod texts;
mod watch;

use std::path::Path;
use std::sync::Arc;

use dagscope_passes::generic_recordings;
use dagscope_trace::{
    Diagnostic, Evidence, FailureKind, FileRole, FunctionFacts, Gap, NodeId, Output, OutputKind,
    Severity, StepDetail, Text, Trace,
};

use self::dag::{DagRecorder, Shared};
use self::event::{Event, Fact, RawFrame};
use self::ir_lines::IrLines;
pub(super) use self::pass_event::RunningPass;
use self::passes::PassSession;
use self::symbols::Stacks;
use self::watch::Watch;
use super::features::SubtargetFeature;
use super::outcome::{Ending, StopReason};

/// Where llc was when it first reported an error.
struct ErrorPlace {
    /// An index into the recordings.
    dag: usize,
    step: usize,
    node: Option<NodeId>,
    ir_line: Option<u32>,
}

/// The recording of one run of llc.
pub(super) struct Session {
    trace: Trace,
    shared: Shared,
    passes: PassSession,
    watch: Watch,
    pub has_probe: bool,
    pub features: Vec<SubtargetFeature>,
    /// How well the steps that rewrite a DAG are known.
    pub evidence: Evidence,
    /// The start of a line whose end has not come yet.
    partial_line: Vec<u8>,
    /// How many functions the module defines, once its passes have begun.
    functions: Option<u32>,
    functions_begun: u32,
    function: Text,
    function_facts: FunctionFacts,
    dag: Option<DagRecorder>,
    /// The stack at which llc has been busy for a while, with no event.
    busy_stack: Option<Vec<RawFrame>>,
    /// Set at the first error; with no place if that came outside any DAG.
    first_error: Option<Option<ErrorPlace>>,
    last_stack: Option<Vec<RawFrame>>,
    ended_in_probe: bool,
    used_fast_isel: Vec<Text>,
    used_global_isel: bool,
    has_booleans: bool,
}

impl Session {
    pub fn new(trace: Trace, probe: &Path) -> Self {
        let ir =
            trace.file_with_role(FileRole::Ir).map(|file| file.text.clone()).unwrap_or_default();
        let mut shared = Shared { ir_lines: IrLines::new(ir.clone()), ..Shared::default() };
        shared.causes.stacks = Stacks::new(probe);
        Self {
            trace,
            shared,
            passes: PassSession::new(ir),
            watch: Watch::default(),
            has_probe: false,
            features: Vec::new(),
            evidence: Evidence::Observed,
            partial_line: Vec::new(),
            functions: None,
            functions_begun: 0,
            function: Text::default(),
            function_facts: FunctionFacts::default(),
            dag: None,
            busy_stack: None,
            first_error: None,
            last_stack: None,
            ended_in_probe: false,
            used_fast_isel: Vec::new(),
            used_global_isel: false,
            has_booleans: false,
        }
    }

    /// Takes the next bytes of the stream. A reason to stop llc ends the reading of them.
    pub fn read(&mut self, bytes: &[u8]) -> Option<StopReason> {
        let Some(last) = memchr::memrchr(b'\n', bytes) else {
            self.partial_line.extend_from_slice(bytes);
            return None;
        };
        let mut lines = std::mem::replace(&mut self.partial_line, bytes[last + 1..].to_vec());
        lines.extend_from_slice(&bytes[..last]);
        let mut stop_reason = None;
        let text = String::from_utf8(lines)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        for event in text.split('\n').filter_map(Event::parse) {
            match self.apply(event) {
                // llc's last words are still to come.
                Some(StopReason::Spins) => stop_reason = Some(StopReason::Spins),
                Some(StopReason::Cycle) => {
                    // The step that is open may be the one that closed it, and must be kept.
                    self.last_stack = Some(self.busy_stack.take().unwrap_or_default());
                    return Some(StopReason::Cycle);
                }
                Some(stop) => return Some(stop),
                None => {}
            }
        }
        stop_reason
    }

    /// The program and the libraries that llc is made of.
    pub fn objects(&self) -> impl Iterator<Item = &Path> {
        self.shared.causes.stacks.objects()
    }

    pub fn has_reached_passes(&self) -> bool {
        self.functions.is_some()
    }

    /// Where llc is, if it has been there for a while without changing the DAG.
    pub fn busy_place(&mut self) -> Option<String> {
        if let Some((pass, _)) = self.slow_pass() {
            return Some(format!("in {}", pass.in_words()));
        }
        let stack = self.busy_stack.clone()?;
        self.place(&stack)
    }

    /// The pass that llc has been in for a while, outside any DAG, and for how many seconds.
    pub fn slow_pass(&self) -> Option<(&RunningPass, u32)> {
        self.passes.running().zip(Some(self.passes.slow_seconds).filter(|seconds| *seconds > 0))
    }

    /// How many DAGs the followed function that is being selected has begun.
    pub fn followed_dags(&self) -> u32 {
        self.passes.dags()
    }

    /// The functions that are not followed, and may have a copy between classes of different widths.
    pub fn odd_copies(&self) -> &[Text] {
        &self.passes.odd_copies
    }

    /// Such as `in combine-1 of f:entry, in APInt::tcMultiply under DAGCombiner::visitMUL`.
    fn place(&mut self, stack: &[RawFrame]) -> Option<String> {
        let dag = self.dag.as_ref()?;
        let mut place = format!("in {} of {}", dag.stage(), dag.recording().readable_title());
        let frames = self.shared.causes.stacks.resolve(stack);
        let mut named = frames.iter().filter(|frame| !frame.is_unnamed);
        if let Some(innermost) = named.next() {
            place += &format!(", in {}", innermost.function);
        }
        let is_lowering = |name: &str| ["DAG", "Lowering"].iter().any(|part| name.contains(part));
        if let Some(caller) = named.find(|frame| is_lowering(&frame.function)) {
            place += &format!(" under {}", caller.function);
        }
        Some(place)
    }

    pub fn defines_no_function(&self) -> bool {
        self.functions == Some(0)
    }

    /// The function that llc has reached, and the share of the module before it.
    pub fn progress(&self) -> Option<(&str, f32)> {
        let done = self.functions_begun.checked_sub(1)? as f32;
        Some((&self.function, (done / self.functions?.max(1) as f32).min(1.0)))
    }

    /// The trace so far.
    pub fn snapshot(&self) -> Trace {
        let mut trace = self.trace.clone();
        let open = self.dag.iter().map(DagRecorder::recording).filter(|open| open.step_count() > 0);
        trace.recordings.extend(open.cloned().map(Arc::new));
        trace
    }

    /// The whole trace. A failure goes with the DAG that llc was in, if it was in one.
    pub fn finish(mut self, ending: Option<Ending>, assembly: Option<Output>) -> Trace {
        let went_on = ending.as_ref().is_some_and(|ending| ending.went_on);
        let mut failure = ending.map(|ending| ending.failure);
        let has_failed = failure.is_some();
        if let Some(failure) = &mut failure {
            let stack = self.last_stack.clone().unwrap_or_default();
            match failure.kind {
                FailureKind::Crash if self.ended_in_probe => {
                    failure.message += "\nThe probe was reading the DAG at the time. If llc alone \
                        compiles this input, the fault is dagscope's.";
                }
                FailureKind::Limit if let Some(place) = self.place(&stack) => {
                    failure.message = format!("{}; it was {place}", failure.message);
                }
                _ => {}
            }
        }
        if let Some(dag) = self.dag.take() {
            let (last, causes) = (self.last_stack.as_deref(), &mut self.shared.causes);
            let own_failure = failure.take_if(|_| !went_on);
            self.trace.recordings.push(Arc::new(dag.abandon(own_failure, last, causes)));
        }
        match (failure, self.first_error.take().flatten()) {
            (Some(mut failure), Some(place)) if went_on => {
                failure.step = Some(place.step);
                failure.node = place.node;
                failure.ir_line = place.ir_line.or(failure.ir_line);
                Arc::make_mut(&mut self.trace.recordings[place.dag]).failure = Some(failure);
            }
            (Some(mut failure), _) => {
                self.passes.place(&mut failure, went_on);
                self.trace.failure = Some(failure);
            }
            (None, _) => {}
        }
        for (passes, facts) in self.passes.unselected() {
            let graphs = generic_recordings(
                passes,
                (&self.trace.source.facts, facts),
                &mut self.shared.texts.interner,
            );
            self.trace.recordings.extend(graphs.into_iter().map(Arc::new));
        }
        self.trace.diagnostics.extend(self.bypass_notice(has_failed));
        self.trace.passes =
            self.passes.finish(assembly.as_ref().map_or("", |assembly| &assembly.text));
        self.trace.outputs.extend(assembly);
        self.trace
    }

    fn apply(&mut self, event: Event<'_>) -> Option<StopReason> {
        match event {
            Event::Hello => self.has_probe = true,
            Event::Object { path, bias, start, size } => {
                let code = start..start.saturating_add(size);
                self.shared.causes.stacks.add_object(Path::new(&*path), bias, code);
            }
            Event::Module { triple, functions, global_isel } => {
                self.trace.source.target = triple.into();
                self.trace.source.facts.zero_registers = facts::zero_registers(triple);
                self.functions = Some(functions);
                self.used_global_isel = global_isel;
            }
            Event::Function { name, index, size } => {
                self.end_dag();
                self.function = name.into();
                self.functions_begun = self.functions_begun.saturating_add(1);
                self.shared.ir_lines.enter_function(index, size);
                self.shared.texts.enter_function();
            }
            Event::Fact(fact) => {
                let is_first = matches!(fact, Fact::Booleans(_))
                    && !std::mem::replace(&mut self.has_booleans, true);
                facts::learn(&mut self.trace.source.facts, fact, is_first);
            }
            Event::Floats(options) => {
                self.trace.source.facts.floats_are_strict = true;
                self.function_facts.floats = options;
            }
            Event::Vscale(bounds) => {
                self.function_facts.vscale = Some(facts::vscale_range(&bounds))
            }
            Event::FastIsel => self.used_fast_isel.push(self.function.clone()),
            Event::MachineIr(text) => {
                self.end_dag();
                let (kind, function) = (OutputKind::MachineIr, Some(self.function.clone()));
                self.trace.outputs.push(Output { kind, function, text: text.into() });
            }
            Event::Stack(frames) => self.shared.causes.stacks.add(frames),
            Event::Shape(text) => self.shared.texts.add_shape(&text),
            Event::Location(text) => self.shared.texts.add_location(&text),
            Event::Answers(answers) => {
                let detail = StepDetail { answers: Some(answers.into()), ..StepDetail::default() };
                self.shared.answers.push(Arc::new(detail));
            }
            Event::Feature(feature) => self.features.push(feature),
            Event::Idle => return self.watch.after_idle_tick(&self.dag.as_ref()?.steps),
            Event::Busy(stack) => self.busy_stack = Some(stack),
            Event::Spins => {
                return self.dag.as_ref()?.stage().kind().rewrites().then_some(StopReason::Spins);
            }
            Event::Error => self.note_error(),
            Event::Last { stack, in_probe } => {
                self.last_stack = Some(stack);
                self.ended_in_probe = in_probe;
            }
            Event::DagBegins => {
                self.end_dag();
                self.passes.begin_dag();
                self.watch = Watch::default();
                let (function, facts) = (self.function.clone(), self.function_facts.clone());
                self.dag = Some(DagRecorder::new(function, facts, self.evidence));
            }
            Event::DagEnds => self.end_dag(),
            Event::Pass(event) => {
                let (passes, facts) =
                    self.passes.apply(event, &mut self.shared.ir_lines, &self.function_facts)?;
                let graphs = generic_recordings(
                    passes,
                    (&self.trace.source.facts, facts),
                    &mut self.shared.texts.interner,
                );
                if !graphs.is_empty() {
                    (self.function, self.functions_begun) =
                        (passes.function.clone(), self.functions_begun.saturating_add(1));
                }
                self.trace.recordings.extend(graphs.into_iter().map(Arc::new));
            }
            Event::Dag(event) => {
                let dag = self.dag.as_mut()?;
                let before = dag.stage();
                dag.apply(event, &mut self.shared);
                self.busy_stack = None;
                if dag.stage() != before {
                    self.watch.begin_stage();
                }
                if self.last_stack.is_none() {
                    return self.watch.after_event(&dag.steps);
                }
            }
        }
        None
    }

    fn end_dag(&mut self) {
        self.busy_stack = None;
        if let Some(dag) = self.dag.take() {
            self.trace.recordings.push(Arc::new(dag.finish(&mut self.shared.causes)));
        }
    }

    fn note_error(&mut self) {
        let place = self.dag.as_ref().map(|dag| {
            let (node, ir_line) = dag.at_hand();
            let step = dag.recording().step_count();
            ErrorPlace { dag: self.trace.recordings.len(), step, node, ir_line }
        });
        self.first_error.get_or_insert(place);
        self.passes.note_error();
    }

    /// Says so if code went some other way than through a DAG.
    fn bypass_notice(&self, has_failed: bool) -> Option<Diagnostic> {
        let mut with_dags: Vec<&Text> =
            self.trace.recordings.iter().map(|dag| &dag.function).collect();
        with_dags.dedup();
        let all_have_dags = self.functions.is_some_and(|count| with_dags.len() >= count as usize);
        let (message, flags): (String, &[&str]) = match self.used_fast_isel.as_slice() {
            _ if self.used_global_isel && !all_have_dags && !self.passes.follows_any() => (
                "GlobalISel selected instructions, so only what it gave up on has a DAG".to_owned(),
                &["-global-isel=0", "-fast-isel=0"],
            ),
            [] if has_failed || !self.trace.recordings.is_empty() || self.passes.follows_any() => {
                return None;
            }
            [] if self.defines_no_function() => {
                ("the module defines no function, so there is no DAG".to_owned(), &[])
            }
            [] if !self.has_reached_passes() => {
                ("llc used the new pass manager, which the probe cannot follow; -run-pass takes the old one".to_owned(), &[])
            }
            [] => ("llc ran no SelectionDAG instruction selection on this module".to_owned(), &[]),
            [first, others @ ..] => {
                let more = match others.len() {
                    0 => String::new(),
                    1 => " and one other function".to_owned(),
                    count => format!(" and {count} other functions"),
                };
                let message = format!(
                    "FastISel selected instructions in {first}{more}, so only what it gave up on \
                     has a DAG"
                );
                (message, &["-fast-isel=0"])
            }
        };
        let mut notice = Diagnostic::new(Severity::Note, message).with_gap(Gap::NotFollowed);
        if !flags.is_empty() {
            let help = format!("to send all code through the DAG, give llc {}", flags.join(" "));
            notice.help = Some(help);
            notice.suggested_arguments = flags.iter().map(|flag| (*flag).to_owned()).collect();
        }
        Some(notice)
    }
}
