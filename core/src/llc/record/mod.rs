//! From the probe's events to a trace. The probe only reports; all interpretation is here.
//!
//! The stream may end anywhere, as llc may die at any time, and every whole step is kept.

mod cause;
mod dag;
mod event;
mod ir_lines;
mod mirror;
mod schedule;
mod steps;
mod symbols;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use self::dag::{DagRecorder, Shared};
use self::event::{Event, RawFrame};
use self::ir_lines::IrLines;
use self::symbols::Stacks;
use super::outcome::Stop;
use crate::trace::{
    Dag, Diagnostic, Failure, FailureKind, FileRole, Output, OutputKind, Recording, Severity,
    Stage, Text, Trace,
};

/// The most steps, and the most nodes ever made, in one DAG.
const MAX_STEPS: usize = 2_000_000;
const MAX_NODES: usize = 8_000_000;
/// A rewriting stage spins once it has been idle for so many tenths of a second of CPU time, and
/// more by the square of the DAG's size: searching a large DAG is slow, but it ends.
const IDLE_TICKS: usize = 10;
const NODES_FOR_ONE_MORE_TICK: usize = 100;
/// A healthy stage seldom takes more steps than this, so no loop is looked for until it has.
const STEPS_BEFORE_DOUBT: usize = 128;
const STEPS_PER_NODE_BEFORE_DOUBT: usize = 2;

/// The analyses that can tell that llc will never finish.
#[derive(Clone, Copy)]
pub(crate) struct Judges {
    pub is_looping: fn(&Recording) -> bool,
    pub has_cycle: fn(&Dag) -> bool,
}

impl Judges {
    /// For a run that need not be watched.
    pub const NEVER: Self = Self { is_looping: |_| false, has_cycle: |_| false };
}

/// The recording of one run of llc.
pub(super) struct Session {
    trace: Trace,
    shared: Shared,
    judges: Judges,
    /// The start of a line whose end has not come yet.
    partial_line: Vec<u8>,
    /// How many functions the module defines, once its passes have begun.
    functions: Option<u32>,
    functions_begun: u32,
    function: Text,
    dag: Option<DagRecorder>,
    /// The number of steps at which to look for a loop next.
    next_doubt: usize,
    idle_ticks: usize,
    last_stack: Option<Vec<RawFrame>>,
    ended_in_probe: bool,
    used_fast_isel: Vec<Text>,
    used_global_isel: bool,
}

impl Session {
    pub fn new(trace: Trace, probe: &Path, judges: Judges) -> Self {
        let ir = trace.file_with_role(FileRole::Ir).map(|file| file.text.clone());
        let shared = Shared {
            stacks: Stacks::new(probe),
            ir_lines: IrLines::new(ir.unwrap_or_default()),
            interner: Default::default(),
            addresses: Default::default(),
        };
        Self {
            trace,
            shared,
            judges,
            partial_line: Vec::new(),
            functions: None,
            functions_begun: 0,
            function: Text::default(),
            dag: None,
            next_doubt: 0,
            idle_ticks: 0,
            last_stack: None,
            ended_in_probe: false,
            used_fast_isel: Vec::new(),
            used_global_isel: false,
        }
    }

    /// Takes the next bytes of the stream. A reason to stop llc ends the reading of them.
    pub fn read(&mut self, bytes: &[u8]) -> Option<Stop> {
        let Some(last) = memchr::memrchr(b'\n', bytes) else {
            self.partial_line.extend_from_slice(bytes);
            return None;
        };
        let mut lines = std::mem::replace(&mut self.partial_line, bytes[last + 1..].to_vec());
        lines.extend_from_slice(&bytes[..last]);
        let mut verdict = None;
        for event in String::from_utf8_lossy(&lines).split('\n').filter_map(Event::parse) {
            match self.apply(event) {
                // llc's last words follow this verdict.
                Some(Stop::Spins) => verdict = Some(Stop::Spins),
                Some(stop) => return Some(stop),
                None => {}
            }
        }
        verdict
    }

    pub fn has_reached_passes(&self) -> bool {
        self.functions.is_some()
    }

    /// The stage that is running, if llc is in a DAG.
    pub fn stage(&self) -> Option<Stage> {
        self.dag.as_ref().map(DagRecorder::stage)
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
    pub fn finish(mut self, mut failure: Option<Failure>) -> Trace {
        let crash = failure.as_mut().filter(|failure| failure.kind == FailureKind::Crash);
        if let Some(crash) = crash.filter(|_| self.ended_in_probe) {
            crash.message += "\nThe probe was reading the DAG at the time. If llc alone compiles \
                this input, the fault is dagscope's.";
        }
        let stacks = &mut self.shared.stacks;
        match self.dag.take() {
            Some(dag) => {
                let last = self.last_stack.as_ref().map(|stack| stacks.resolve(stack));
                self.trace.recordings.push(Arc::new(dag.abandon(failure, last, stacks)));
            }
            None => self.trace.failure = failure,
        }
        self.trace.diagnostics.extend(self.bypass_notice());
        self.trace
    }

    fn apply(&mut self, event: Event<'_>) -> Option<Stop> {
        if !matches!(event, Event::Idle) {
            self.idle_ticks = 0;
        }
        match event {
            Event::Object { path, bias, start, size } => {
                let code = start..start.saturating_add(size);
                self.shared.stacks.add_object(Path::new(&*path), bias, code);
            }
            Event::Module { triple, functions, global_isel } => {
                self.trace.source.target = triple.into();
                (self.functions, self.used_global_isel) = (Some(functions), global_isel);
            }
            Event::Function { name, index, size } => {
                self.end_dag();
                self.function = name.into();
                self.functions_begun = self.functions_begun.saturating_add(1);
                self.shared.ir_lines.enter_function(index, size);
                self.shared.addresses.clear();
            }
            Event::Legal(types) => {
                let known = &mut self.trace.source.facts.legal_types;
                for ty in types {
                    if known.iter().all(|known| **known != *ty) {
                        known.push(ty.into());
                    }
                }
            }
            Event::FastIsel => self.used_fast_isel.push(self.function.clone()),
            Event::MachineIr(text) => {
                self.end_dag();
                let (kind, function) = (OutputKind::MachineIr, Some(self.function.clone()));
                self.trace.outputs.push(Output { kind, function, text: text.into() });
            }
            Event::Stack(frames) => self.shared.stacks.add(frames),
            Event::Idle => return self.judge_silence(),
            Event::Last { stack, in_probe } => {
                (self.last_stack, self.ended_in_probe) = (Some(stack), in_probe);
            }
            Event::DagBegins => {
                self.end_dag();
                self.dag = Some(DagRecorder::new(self.function.clone()));
            }
            Event::DagEnds => self.end_dag(),
            Event::Dag(event) => {
                let dag = self.dag.as_mut()?;
                let before = dag.stage();
                dag.apply(event, &mut self.shared);
                if dag.stage() != before {
                    let recording = dag.recording();
                    let usual = STEPS_PER_NODE_BEFORE_DOUBT * recording.last_dag().nodes().len();
                    self.next_doubt = recording.step_count() + usual + STEPS_BEFORE_DOUBT;
                }
                return self.judge_steps();
            }
        }
        None
    }

    fn end_dag(&mut self) {
        if let Some(dag) = self.dag.take() {
            self.trace.recordings.push(Arc::new(dag.finish(&mut self.shared.stacks)));
        }
    }

    fn judge_steps(&mut self) -> Option<Stop> {
        let dag = self.dag.as_ref().filter(|_| self.last_stack.is_none())?;
        let (recording, steps) = (dag.recording(), dag.recording().step_count());
        if steps > MAX_STEPS || dag.node_count() > MAX_NODES {
            return Some(Stop::SizeLimit);
        } else if steps < self.next_doubt || !is_rewriting(dag.stage()) {
            return None;
        }
        self.next_doubt = steps + recording.stages().last()?.steps.len();
        (self.judges.is_looping)(recording).then_some(Stop::Repeats)
    }

    fn judge_silence(&mut self) -> Option<Stop> {
        self.idle_ticks += 1;
        let dag = self.dag.as_ref()?;
        let now = dag.recording().last_dag();
        if dag.stage() >= Stage::Schedule {
            let is_stuck = self.idle_ticks == 1 && (self.judges.has_cycle)(now);
            return is_stuck.then_some(Stop::Unschedulable);
        }
        let patience = IDLE_TICKS + (now.nodes().len() / NODES_FOR_ONE_MORE_TICK).saturating_pow(2);
        (is_rewriting(dag.stage()) && self.idle_ticks == patience).then_some(Stop::Spins)
    }

    fn bypass_notice(&self) -> Option<Diagnostic> {
        let (message, flags): (String, &[&str]) = match self.used_fast_isel.as_slice() {
            _ if self.used_global_isel => (
                "GlobalISel selected instructions, so only what it gave up on has a DAG".to_owned(),
                &["-global-isel=0", "-fast-isel=0"],
            ),
            [] if self.functions_begun == 0 && self.functions > Some(0) => {
                let message = "llc ran no SelectionDAG instruction selection on this module";
                let is_whole = self.trace.failure.is_none();
                return is_whole.then(|| Diagnostic::new(Severity::Note, message));
            }
            [] => return None,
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
        let help = format!("to send all code through the DAG, give llc {}", flags.join(" "));
        let mut notice = Diagnostic::new(Severity::Note, message).with_help(help);
        notice.suggested_arguments = flags.iter().map(|flag| (*flag).to_owned()).collect();
        Some(notice)
    }
}

fn is_rewriting(stage: Stage) -> bool {
    stage.is_combine() || stage.is_legalize()
}
