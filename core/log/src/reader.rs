//! Sorts clean lines into DAGs, dumps, machine code and the words of a failure.

use dagscope_trace::RegisterClass;
use std::sync::Arc;

use dagscope_trace::fatal::{self, CANNOT_SELECT, Complaint, Form};
use dagscope_trace::{
    DagStage, Diagnostic, Engine, Failure, FailureKind, Gap, Output, OutputKind, Severity, Source,
    Text, Trace,
};

use super::graph::{Dump, DumpKind};
use super::machine::{self, MachineCode};
use super::replay::{Replay, Shared};
use super::syntax::is_elision;
use super::syntax::node::{self, starts_node};
use super::syntax::record::{Record, Scheduler, Verb, classify};

/// Fewer bare nodes than this, beside a real DAG, are only mentioned.
const MIN_BARE_NODES: usize = 3;
/// People paste fewer lines of steps than this.
const MAX_EXCERPT_STEPS: usize = 500;
/// How much of what follows a failure is kept as the compiler's messages.
const MAX_MESSAGE_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub(super) struct Reader {
    trace: Trace,
    replay: Option<Replay>,
    /// Lent to the replay while there is one.
    shared: Shared,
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
    machine: MachineState,
    /// The words that come with the tree that is being read.
    cannot_select: Option<String>,
    last_remark: String,
    messages: String,
    /// Whether the text has shown a pass at work, as only a real log does.
    is_log: bool,
    /// How many lines have told of a step.
    steps: usize,
    /// Whether a function's selection has begun, and its machine code has not been printed to the end.
    is_selecting: bool,
    used_fast_isel: bool,
    has_failed_dag: bool,
}

#[derive(Debug, Default)]
struct MachineState {
    /// Whether the line before announced the function that selection made.
    announced: bool,
    function: Option<MachineCode>,
    /// Instructions found outside any function.
    loose: Option<MachineCode>,
}

impl Reader {
    pub fn new() -> Self {
        let mut source = Source::new(Engine::Log, "debug log");
        source.facts.register_classes = RegisterClass::assumed();
        Self {
            trace: Trace::new(source),
            replay: None,
            shared: Shared::default(),
            function: Text::default(),
            first_of_function: 0,
            header: None,
            dump: None,
            blank_lines: 0,
            mention: None,
            machine: MachineState::default(),
            cannot_select: None,
            last_remark: String::new(),
            messages: String::new(),
            is_log: false,
            steps: 0,
            is_selecting: false,
            used_fast_isel: false,
            has_failed_dag: false,
        }
    }

    /// The DAGs that are finished, and as much of the next as is written out.
    pub fn snapshot(&self) -> Trace {
        let mut trace = self.trace.clone();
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
        self.replay.as_mut().map_or(&mut self.shared, |replay| &mut replay.shared).abridges = true;
    }

    /// Whether this line, if it was cut short, would do more harm than good.
    pub fn distrusts_half_of(&self, text: &str) -> bool {
        self.is_log
            && self.dump.is_none()
            && matches!(classify(text), Record::Step(..) | Record::Scheduler(_) | Record::Node(_))
    }

    fn is_in_stage(&self) -> bool {
        self.is_log && self.replay.as_ref().is_some_and(|replay| replay.open_stage().is_some())
    }

    pub fn line(&mut self, text: &str, line: u32) {
        let record = classify(text);
        if self.dump.is_some() && self.continues_dump(record, line) {
            return;
        }
        if self.machine.function.is_some() && self.continues_function(text, record, line) {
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
                self.first_of_function = self.trace.recordings.len();
            }
            Record::Other(text) => self.other(text, line),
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
                self.trace.failure = Some(Failure::new(FailureKind::Cancelled, "cancelled", None));
            }
            _ => {}
        }
        self.end_dag();
        if let Some(mention) = self.mention.take().filter(|_| self.trace.recordings.is_empty()) {
            self.replay_if(|_| false).dump(&mention, None, false);
            self.end_dag();
        }
        if let Some(loose) = self.machine.loose.take() {
            self.keep_machine_code(loose, true);
        }
        if let Some(failure) = &mut self.trace.failure {
            let named = fatal::named_function(&self.messages).map(Text::from);
            failure.function = named.or(failure.function.take());
        }
        let gaps = self.gaps();
        self.trace.diagnostics.extend(gaps);
        if !self.messages.is_empty() {
            let text = self.messages.into();
            self.trace.outputs.push(Output { kind: OutputKind::Messages, function: None, text });
        }
        if !self.is_log {
            self.trace.source.title = "pasted text".into();
        }
        self.trace
    }

    /// The open replay if `continues` accepts it, or else a new one.
    fn replay_if(&mut self, continues: impl FnOnce(&Replay) -> bool) -> &mut Replay {
        if self.replay.as_ref().is_some_and(|replay| !continues(replay)) {
            self.leave_dag();
        }
        let Self { replay, function, shared, .. } = self;
        replay.get_or_insert_with(|| Replay::new(function, std::mem::take(shared)))
    }

    /// Ends a DAG that the compiler went on from.
    fn leave_dag(&mut self) {
        self.replay
            .iter_mut()
            .filter(|replay| replay.failure().is_none())
            .for_each(Replay::was_left);
        self.end_dag();
    }

    fn end_dag(&mut self) {
        let Some(replay) = self.replay.take() else { return };
        let (recording, shared) = replay.finish();
        self.shared = shared;
        self.has_failed_dag |= recording.failure.is_some();
        if recording.steps().any(|step| !step.edits.is_empty()) {
            self.trace.recordings.push(Arc::new(recording));
        } else if let Some(failure) = recording.failure {
            self.trace.failure.get_or_insert(Failure { node: None, ..failure });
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
        let kind = if header_line.is_some() && kind == DumpKind::Bare {
            DumpKind::Counted(0)
        } else {
            kind
        };
        self.dump = Some(Dump::new(kind, header_line.unwrap_or(line)));
        self.blank_lines = 0;
    }

    /// Adds the line to the open dump, or else ends that dump.
    fn continues_dump(&mut self, record: Record<'_>, line: u32) -> bool {
        let Some(dump) = &mut self.dump else { return false };
        let is_empty = dump.nodes().len() == 0;
        let is_entry = |node: &str| node.ends_with("= EntryToken");
        match record {
            Record::Node(node) if node.ends_with("<multiple use>") => {}
            Record::Node(node)
                if dump.kind == DumpKind::Tree
                    || !is_entry(node)
                    || !dump.nodes().any(is_entry) =>
            {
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
            self.mention = self.mention.take().or((count > 0).then_some(dump));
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

    fn other(&mut self, text: &str, line: u32) {
        if text == "*** MachineFunction at end of ISel ***" {
            self.leave_dag();
            self.machine.announced = true;
        } else if text == "Enabling fast-isel" {
            self.used_fast_isel = true;
        } else if let Some(name) = machine::function_start(text) {
            if std::mem::take(&mut self.machine.announced) || !self.shows_a_compile() {
                self.machine.function.insert(MachineCode::new(name, line)).push(text, line);
            }
        } else if let Some(complaint) = fatal::complaint(text) {
            self.stopped(complaint, text, line);
        } else if let Some(words) = fatal::warning(text) {
            fatal::pass_on(Severity::Warning, words, &mut self.trace.diagnostics);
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

    fn loose_instruction(&mut self, text: &str, line: u32) {
        let follows = self.machine.loose.as_ref().is_some_and(|code| code.is_next(line));
        if machine::defines_register(text) || (follows && machine::instruction(text).is_some()) {
            self.machine.loose.get_or_insert_with(|| MachineCode::new("", line)).push(text, line);
        }
    }

    fn continues_function(&mut self, text: &str, record: Record<'_>, line: u32) -> bool {
        let is_code = match record {
            Record::Other(text) => {
                fatal::complaint(text).is_none() && machine::function_start(text).is_none()
            }
            Record::Blank | Record::Scheduler(_) => true,
            _ => false,
        };
        self.machine.function.iter_mut().filter(|_| is_code).for_each(|code| code.push(text, line));
        if !is_code || machine::is_function_end(text.trim_ascii()) {
            self.is_selecting = false;
            self.end_function();
        }
        is_code
    }

    fn end_function(&mut self) {
        if let Some(code) = self.machine.function.take() {
            self.end_dag();
            let recordings = &self.trace.recordings[self.first_of_function..];
            let is_its = |function: &Text| function.is_empty() || *function == code.function;
            let has_dag = recordings.last().is_some_and(|last| is_its(&last.function));
            self.keep_machine_code(code, !has_dag);
        }
    }

    fn keep_machine_code(&mut self, code: MachineCode, as_recording: bool) {
        self.trace.outputs.push(Output {
            kind: OutputKind::MachineIr,
            function: Some(code.function.clone()).filter(|name| !name.is_empty()),
            text: code.text.as_str().into(),
        });
        if as_recording {
            self.trace.recordings.push(Arc::new(code.into_recording()));
        }
    }

    fn stopped(&mut self, complaint: Complaint<'_>, text: &str, line: u32) {
        let Complaint { kind, words, form } = complaint;
        let names_the_backend = ["<inline asm>", "<unknown>"].iter().any(|at| text.contains(at));
        // Beside a pasted dump, `error:` may as well be the word of a build tool.
        if (kind, form) == (FailureKind::Rejected, Form::Diagnostic)
            && !(self.shows_a_compile() || names_the_backend)
        {
            return;
        }
        if self.messages.is_empty() {
            self.messages.extend([text, "\n"]);
        }
        let node = CANNOT_SELECT.iter().find_map(|prefix| words.strip_prefix(prefix));
        if let Some(node) = node.map(str::trim_ascii_start).filter(|node| starts_node(node)) {
            self.header = None;
            self.begin_dump(DumpKind::Tree, line);
            self.continues_dump(Record::Node(node), line);
            self.cannot_select = Some(words.to_owned());
        } else if form == Form::Diagnostic {
            self.complain(kind, words);
        } else if words.starts_with("UNREACHABLE")
            && self.is_in_stage()
            && !self.last_remark.is_empty()
        {
            // `llvm_unreachable` prints its reason on the line before.
            self.fail(kind, &format!("{words}\n{}", self.last_remark), Some(line));
        } else {
            self.fail(kind, words, Some(line));
        }
    }

    /// Takes an error after which the compiler goes on. Only the first counts.
    fn complain(&mut self, kind: FailureKind, message: &str) {
        if self.has_failed() {
            return;
        }
        match self.replay.as_mut().filter(|replay| replay.is_rewriting()) {
            Some(replay) => replay.complain(kind, message),
            None => {
                let mut failure = Failure::reported(kind, message, None);
                failure.function = self.is_selecting.then(|| self.function.clone());
                self.trace.failure = Some(failure);
            }
        }
    }

    fn has_failed(&self) -> bool {
        self.trace.failure.is_some() || self.has_failed_dag
    }

    /// What a log lacks of its compile. A paste never claimed to be whole.
    fn gaps(&self) -> Vec<Diagnostic> {
        let mut gaps = Vec::new();
        if self.used_fast_isel {
            let message = "FastISel selected instructions, so only what it gave up on has a DAG";
            let help = "to send all code through the DAG, give llc -fast-isel=0";
            let note = Diagnostic::new(Severity::Note, message).with_help(help);
            gaps.push(note.with_gap(Gap::NotFollowed));
        }
        let Some(last) = self.trace.recordings.last() else { return gaps };
        let place = match last.stages().last() {
            _ if self.has_failed() || !self.shows_a_compile() => return gaps,
            Some(span) if !span.complete => format!("during {} of {}", span.stage, last.title()),
            Some(span) if span.stage.in_dag() < Some(DagStage::Select) => {
                format!("after {} of {}", span.stage, last.title())
            }
            _ if self.is_selecting => format!("during the selection of {}", self.function),
            _ => return gaps,
        };
        let message = format!("the log ends {place}, with no word of a failure");
        gaps.push(Diagnostic::new(Severity::Warning, message).with_gap(Gap::CutShort));
        gaps
    }

    /// The first words count: a stack dump and the shell's verdict only follow from them.
    fn fail(&mut self, kind: FailureKind, message: &str, line: Option<u32>) {
        let last = self.trace.recordings.last().filter(|_| self.replay.is_none());
        match &mut self.replay {
            Some(replay) if replay.failure().is_none() => replay.fail(kind, message, line),
            None if last.is_none_or(|last| last.failure.is_none()) => {
                self.trace.failure.get_or_insert_with(|| Failure::reported(kind, message, None));
            }
            _ => {}
        }
    }
}
