//! Sorts clean lines into DAGs, dumps, machine code and the words of a failure.

mod ending;
mod machine_code;

use std::sync::Arc;

use dagscope_trace::{
    Diagnostic, Engine, Failure, FailureKind, Output, OutputKind, Recording, RegisterClass,
    Severity, Source, Text, Trace, fatal,
};

use crate::graph::{Dump, DumpKind};
use crate::machine::{self, MachineCode};
use crate::replay::{LogContext, Replay};
use crate::syntax::is_elision;
use crate::syntax::node::{self, is_back_reference, is_entry_token};
use crate::syntax::record::{Record, Scheduler, Verb, classify};

/// Fewer bare nodes than this, beside a real DAG, are only mentioned.
const MIN_BARE_NODES: usize = 3;
/// People paste fewer lines of steps than this.
const MAX_EXCERPT_STEPS: usize = 500;
/// How much of what follows a failure is kept as the compiler's messages.
const MAX_MESSAGE_BYTES: usize = 64 << 10;

#[derive(Debug, Default)]
pub(super) struct Reader {
    recordings: Vec<Arc<Recording>>,
    outputs: Vec<Output>,
    diagnostics: Vec<Diagnostic>,
    /// One outside any DAG.
    failure: Option<Failure>,
    replay: Option<Replay>,
    /// Lent to the replay while there is one.
    context: LogContext,
    /// From `=== name`.
    function: Text,
    /// How many recordings there were when that function began.
    first_of_function: usize,
    /// The header line that waits for its dump, and its number.
    header: Option<(String, u32)>,
    dump: Option<Dump>,
    blank_lines: usize,
    /// The first nodes that were only mentioned. They are shown if nothing better turns up.
    mention: Option<Dump>,
    /// Whether the line before announced the function that selection made.
    expects_machine_function: bool,
    machine_function: Option<MachineCode>,
    /// Instructions found outside any function.
    loose_instructions: Option<MachineCode>,
    /// The words that come with the tree that is being read.
    cannot_select: Option<String>,
    /// The last line of no known kind, which may be the reason of an `llvm_unreachable`.
    last_remark: String,
    /// The text from the first complaint on.
    messages: String,
    /// Whether the text has shown a pass at work, as only a real log does.
    is_log: bool,
    /// How many lines have told of a step.
    steps: usize,
    /// Whether a function's selection has begun, and its machine code has not yet ended.
    is_selecting: bool,
    used_fast_isel: bool,
    has_failed_dag: bool,
}

impl Reader {
    /// The DAGs that are finished, and as much of the next as is written out.
    pub fn snapshot(&self) -> Trace {
        let mut trace = Trace::new(Source::new(Engine::Log, "debug log"));
        trace.source.facts.register_classes = RegisterClass::assumed();
        trace.recordings.clone_from(&self.recordings);
        trace.outputs.clone_from(&self.outputs);
        trace.diagnostics.clone_from(&self.diagnostics);
        trace.failure.clone_from(&self.failure);
        let open = self.replay.as_ref().map(Replay::recording).filter(|open| open.step_count() > 0);
        trace.recordings.extend(open.cloned().map(Arc::new));
        trace
    }

    /// Whether the compiler is in a loop that reading on would only repeat.
    pub fn is_in_loop(&self) -> bool {
        let failure = self.replay.as_ref().and_then(Replay::failure);
        failure.is_some_and(|failure| failure.kind == FailureKind::Loop)
    }

    /// From now on, keeps only the start and the end of each match trace.
    pub fn abridge(&mut self) {
        self.replay.as_mut().map_or(&mut self.context, |replay| &mut replay.context).abridges =
            true;
    }

    /// Whether this line, if it was cut short, would do more harm than good.
    pub fn distrusts_half_of(&self, text: &str) -> bool {
        self.is_log
            && self.dump.is_none()
            && matches!(classify(text), Record::Step(..) | Record::Scheduler(_) | Record::Node(_))
    }

    pub fn line(&mut self, text: &str, line: u32) {
        let record = classify(text);
        if self.dump.is_some() && self.continues_dump(record, line) {
            return;
        }
        if self.machine_function.is_some() && self.continues_function(text, record, line) {
            return;
        }
        if !self.messages.is_empty() && self.messages.len() < MAX_MESSAGE_BYTES {
            self.messages.extend([text, "\n"]);
        }
        match record {
            Record::Blank => {}
            Record::Step(verb, node) => self.step(verb, node, line),
            Record::Remark(remark, text) => {
                self.replay.iter_mut().for_each(|replay| replay.remark(remark, text, line));
            }
            Record::Scheduler(Scheduler::Begins) => {
                self.is_log = true;
                self.replay_if(Replay::can_schedule).scheduler(Scheduler::Begins, line);
            }
            Record::Scheduler(record) => {
                self.replay.iter_mut().for_each(|replay| replay.scheduler(record, line));
            }
            Record::SelectionBegins => self.replay_if(Replay::can_select).begin_selection(line),
            Record::SelectionEnds => {
                self.replay.iter_mut().for_each(|replay| replay.end_selection(line))
            }
            Record::Header(_) => {
                self.is_log |= !self.function.is_empty();
                self.header = Some((text.to_owned(), line));
            }
            Record::DumpStart(count) => self.begin_dump(DumpKind::Counted(count), line),
            Record::Node(node) => self.bare_node(node, line),
            Record::BlockEnds => {
                self.is_log = true;
                self.leave_dag();
            }
            Record::Function(name) => {
                self.leave_dag();
                self.function = name.into();
                self.is_selecting = true;
                self.first_of_function = self.recordings.len();
            }
            Record::Other(text) => self.other_line(text, line),
        }
    }

    /// `cancelled` says that the user stopped the reading.
    pub fn finish(mut self, cancelled: bool) -> Trace {
        self.end_dump(true);
        self.end_function();
        match &mut self.replay {
            Some(replay) if replay.failure().is_some() => {}
            Some(replay) if cancelled => replay.fail(FailureKind::Cancelled, "cancelled", None),
            Some(replay) if replay.has_final_schedule() => replay.was_left(),
            Some(replay) => replay.notice_spinning(),
            None if cancelled => {
                self.failure = Some(Failure::new(FailureKind::Cancelled, "cancelled", None));
            }
            _ => {}
        }
        self.end_dag();
        if let Some(mention) = self.mention.take().filter(|_| self.recordings.is_empty()) {
            self.replay_if(|_| false).dump(&mention, None, false);
            self.end_dag();
        }
        if let Some(loose) = self.loose_instructions.take() {
            self.keep_machine_code(loose, true);
        }
        let mut trace = self.snapshot();
        trace.diagnostics.extend(self.gaps());
        if let Some(failure) = &mut trace.failure {
            let named = fatal::named_function(&self.messages).map(Text::from);
            failure.function = named.or(failure.function.take());
        }
        if !self.messages.is_empty() {
            let text = self.messages.into();
            trace.outputs.push(Output { kind: OutputKind::Messages, function: None, text });
        }
        if !self.is_log {
            trace.source.title = "pasted text".into();
        }
        trace
    }

    /// The open replay if `continues` accepts it, or else a new one.
    fn replay_if(&mut self, continues: impl FnOnce(&Replay) -> bool) -> &mut Replay {
        if self.replay.as_ref().is_some_and(|replay| !continues(replay)) {
            self.leave_dag();
        }
        let Self { replay, function, context, .. } = self;
        replay.get_or_insert_with(|| Replay::new(function, std::mem::take(context)))
    }

    /// Ends a DAG that the compiler went on from.
    fn leave_dag(&mut self) {
        if let Some(replay) = self.replay.as_mut().filter(|replay| replay.failure().is_none()) {
            replay.was_left();
        }
        self.end_dag();
    }

    fn end_dag(&mut self) {
        let Some(replay) = self.replay.take() else { return };
        let (recording, context) = replay.finish();
        self.context = context;
        self.has_failed_dag |= recording.failure.is_some();
        if recording.steps().any(|step| !step.edits.is_empty()) {
            self.recordings.push(Arc::new(recording));
        } else if let Some(failure) = recording.failure {
            self.failure.get_or_insert(Failure { node: None, ..failure });
        }
    }

    fn step(&mut self, verb: Verb<'_>, node: &str, line: u32) {
        if self.is_in_loop() {
            return;
        }
        self.header = None;
        self.steps += 1;
        self.is_log |=
            self.steps > MAX_EXCERPT_STEPS || self.replay.as_ref().is_some_and(Replay::is_named);
        let continues =
            |replay: &Replay| replay.failure().is_none() && !replay.is_foreign_step(verb, node);
        self.replay_if(continues).step(verb, node, line);
    }

    fn bare_node(&mut self, node: &str, line: u32) {
        if !self.replay.as_mut().is_some_and(|replay| replay.takes_bare_node(node)) {
            self.begin_dump(DumpKind::Bare, line);
            self.continues_dump(Record::Node(node), line);
        }
    }

    fn begin_dump(&mut self, kind: DumpKind, line: u32) {
        let header_line = self.header.as_ref().map(|(_, line)| *line);
        let has_lost_its_count = header_line.is_some() && kind == DumpKind::Bare;
        let kind = if has_lost_its_count { DumpKind::Counted(0) } else { kind };
        self.dump = Some(Dump::new(kind, header_line.unwrap_or(line)));
        self.blank_lines = 0;
    }

    /// Adds the line to the open dump, or else ends that dump.
    fn continues_dump(&mut self, record: Record<'_>, line: u32) -> bool {
        let Some(dump) = &mut self.dump else { return false };
        let is_empty = dump.nodes().len() == 0;
        // A second entry token starts another DAG.
        let is_new_dag = |text| is_entry_token(text) && dump.nodes().any(is_entry_token);
        match record {
            Record::Node(node) if is_back_reference(node) => {}
            Record::Node(node) if dump.kind == DumpKind::Tree || !is_new_dag(node) => {
                dump.push(node, line);
                self.blank_lines = 0;
            }
            // LLVM ends a dump with two; one is what some mail programs put after every line.
            Record::Blank if self.blank_lines == 0 || is_empty => self.blank_lines += 1,
            Record::Other(text) if is_elision(text) => {
                dump.has_gaps = true;
                self.blank_lines = 0;
            }
            _ => {
                self.end_dump(false);
                return false;
            }
        }
        true
    }

    fn end_dump(&mut self, at_end_of_text: bool) {
        let Some(dump) = self.dump.take() else { return };
        let header = self.header.take();
        let header = header.as_ref().and_then(|(text, _)| match classify(text) {
            Record::Header(header) => Some(header),
            _ => None,
        });
        let needed = if dump.kind == DumpKind::Bare { MIN_BARE_NODES } else { 1 };
        let count = dump.nodes().filter_map(node::parse).take(needed).count();
        if dump.kind == DumpKind::Bare && (count < MIN_BARE_NODES || self.is_log) {
            if count > 0 {
                self.mention.get_or_insert(dump);
            }
        } else if count > 0 {
            // The passes of a log end every dump with blank lines.
            let may_be_cut = at_end_of_text || !self.is_log;
            let is_cut = may_be_cut && dump.is_short();
            let owns =
                |replay: &Replay| replay.failure().is_none() && replay.owns(&dump, header.as_ref());
            self.replay_if(owns).dump(&dump, header.as_ref(), is_cut);
        }
        if let Some(message) = self.cannot_select.take() {
            self.fail(FailureKind::CannotSelect, &message, None);
        }
    }

    fn other_line(&mut self, text: &str, line: u32) {
        if text == "*** MachineFunction at end of ISel ***" {
            self.leave_dag();
            self.expects_machine_function = true;
        } else if text == "Enabling fast-isel" {
            self.used_fast_isel = true;
        } else if let Some(name) = machine::function_start(text) {
            if std::mem::take(&mut self.expects_machine_function) || !self.shows_a_compile() {
                self.machine_function.insert(MachineCode::new(name, line)).push(text, line);
            }
        } else if let Some(complaint) = fatal::complaint(text) {
            self.take_complaint(complaint, text, line);
        } else if let Some(words) = fatal::warning(text) {
            fatal::pass_on(Severity::Warning, words, &mut self.diagnostics);
        } else if let Some(name) = text.strip_prefix("In function: ") {
            self.replay.iter_mut().for_each(|replay| replay.set_function(name));
        } else if !self.shows_a_compile() {
            self.loose_instruction(text, line);
        }
        if self.replay.is_some() && text.len() < 200 {
            text.clone_into(&mut self.last_remark);
        }
    }

    /// Whether later passes may follow, whose machine code is no news.
    fn shows_a_compile(&self) -> bool {
        self.is_log || !self.function.is_empty()
    }
}
