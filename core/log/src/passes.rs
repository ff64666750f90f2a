//! What llc prints of its passes: `-print-after-all`, `-print-changed`, the verifier's dump, and the
//! remarks of copy propagation.

use std::sync::{Arc, LazyLock};

use dagscope_passes::{
    INPUT, PassRecorder, Seen, UNNAMED, generic_recordings, name_of, place_of_failure,
};
use dagscope_trace::scan::pattern;
use dagscope_trace::{
    CodeForm, Diagnostic, FailureKind, FunctionFacts, Gap, Interner, OutputKind, Severity, Text,
    Trace, fatal,
};
use regex::Regex;
use rustc_hash::FxHashMap;

use crate::machine;

/// What begins a remark of copy propagation.
pub(super) const COPY_PROPAGATION: &str = "MCP: ";

#[derive(Clone, Debug)]
struct Header {
    /// Empty if only the title is given.
    name: Text,
    title: Text,
    /// Whether the code under it is what the pass is given.
    is_before: bool,
}

#[derive(Debug)]
struct Dump {
    function: Text,
    form: CodeForm,
    /// Each with its sign, in a diff.
    lines: Vec<(u8, String)>,
    is_diff: bool,
    has_blocks: bool,
}

#[derive(Debug, Default)]
pub(super) struct PassReader {
    functions: Vec<PassRecorder>,
    places: FxHashMap<Text, usize>,
    header: Option<Header>,
    dump: Option<Dump>,
    remarks: Vec<Text>,
    /// Whether the text may have been damaged. If not, a remark counts only in a log of passes.
    takes_loose_remarks: bool,
    is_cut: bool,
}

impl PassReader {
    pub fn for_repaired_lines() -> Self {
        Self { takes_loose_remarks: true, ..Self::default() }
    }

    /// Whether any line of this text could be one of its own.
    pub fn may_take_from(&self, text: &str) -> bool {
        self.header.is_some()
            || !self.functions.is_empty()
            || ["IR Dump ", "# After "].iter().any(|words| text.contains(words))
    }

    /// Returns whether the line is one of its own.
    pub fn line(&mut self, text: &str) -> bool {
        if let Some((header, function, has_code)) = header(text) {
            self.end_dump(false);
            self.header = Some(header).filter(|header| {
                let function = function.filter(|_| !has_code && text.contains("no change"));
                function.into_iter().for_each(|function| self.begin_pass(function, header).end());
                has_code
            });
            return true;
        }
        if self.dump.is_some() && (fatal::complaint(text).is_some() || text.starts_with("```")) {
            self.end_dump(false);
        }
        if let Some(dump) = &mut self.dump {
            if dump.push(text) {
                self.end_dump(true);
            }
            return true;
        }
        if text.starts_with(COPY_PROPAGATION)
            && (self.takes_loose_remarks || !self.functions.is_empty())
        {
            let remark = Text::from(Vec::from_iter(text.split_whitespace()).join(" "));
            // A thread quotes its lines again and again.
            if !self.takes_loose_remarks
                || !self.remarks.iter().rev().take(64).any(|known| *known == remark)
            {
                self.remarks.push(remark);
            }
            return true;
        }
        self.dump = self.header.as_ref().and_then(|_| Dump::starting_at(text));
        self.dump.is_some()
    }

    fn recorder(&mut self, function: &str) -> &mut PassRecorder {
        let place = *self.places.entry(function.into()).or_insert(self.functions.len());
        if place == self.functions.len() {
            self.functions.push(PassRecorder::new(function.into()));
            self.functions[place].passes.is_inferred = true;
        }
        &mut self.functions[place]
    }

    /// A pass may have been announced already, by a dump before it or by the verifier after it.
    fn begin_pass(&mut self, function: &str, header: &Header) -> &mut PassRecorder {
        let is_copy_propagation = name_of(&header.title) == "machine-cp";
        let remarks =
            if is_copy_propagation { std::mem::take(&mut self.remarks) } else { Vec::new() };
        let recorder = self.recorder(function);
        if recorder.passes.runs.last().is_none_or(|last| {
            last.title != header.title || !last.is_unfinished && !header.name.is_empty()
        }) {
            recorder.end();
            recorder.begin(header.name.clone(), header.title.clone());
        }
        recorder
            .passes
            .runs
            .last_mut()
            .into_iter()
            .for_each(|run| run.remarks.extend_from_slice(&remarks));
        recorder
    }

    fn end_dump(&mut self, is_whole: bool) {
        let Some((dump, header)) = self.dump.take().zip(self.header.clone()) else { return };
        // A pass over the module prints every function, but machine code comes one at a time.
        self.header.take_if(|_| dump.form == CodeForm::Machine);
        let recorder = self.recorder(&dump.function);
        let is_first = recorder.form().is_none();
        if !is_whole && !is_first {
            // It would look as if the pass had removed the rest.
            self.is_cut = true;
            return;
        }
        let without = |sign: u8| {
            Vec::from_iter(
                dump.lines.iter().filter(|line| line.0 != sign).map(|line| Seen::text(&line.1)),
            )
        };
        if header.is_before || (is_first && dump.is_diff) {
            if recorder.passes.runs.last().is_none_or(|last| !last.is_unfinished) {
                let (name, title) = if is_first {
                    (INPUT, "The first code that is shown")
                } else {
                    (UNNAMED, "Passes that are not shown")
                };
                recorder.begin(name.into(), title.into());
            }
            recorder.set_code(dump.form, &without(b'+'));
            recorder.end();
        }
        if !header.title.is_empty() {
            let recorder = self.begin_pass(&dump.function, &header);
            if !header.is_before && !recorder.has_code() {
                recorder.set_code(dump.form, &without(b'-'));
                recorder.end();
            }
        }
    }

    /// Puts the passes into the trace, and its failure on one of them.
    pub fn finish(mut self, repaired: Self, trace: &mut Trace) {
        for mut reader in [std::mem::take(&mut self), repaired] {
            reader.end_dump(false);
            self.is_cut |= reader.is_cut;
            self.remarks.append(&mut reader.remarks);
            for own in reader.functions.into_iter().filter(|it| !it.passes.runs.is_empty()) {
                let recorder = self.recorder(&own.passes.function);
                if recorder.passes.runs.is_empty() {
                    *recorder = own;
                }
            }
        }
        self.keep_loose_remarks(trace);
        self.place_failure(trace);
        let mut interner = Interner::default();
        for mut recorder in self.functions {
            if recorder.passes.stop.is_none() {
                recorder.end();
            }
            let graphs = generic_recordings(
                &recorder.passes,
                (&trace.source.facts, &FunctionFacts::default()),
                &mut interner,
            );
            trace.recordings.extend(graphs.into_iter().map(Arc::new));
            trace.passes.push(Arc::new(recorder.passes));
        }
        if self.is_cut {
            let message = "the dump of a function ends too early, and is left out";
            trace
                .diagnostics
                .push(Diagnostic::new(Severity::Warning, message).with_gap(Gap::CutShort));
        }
    }

    /// With no dump of the pass, its code is the instructions that it speaks of.
    fn keep_loose_remarks(&mut self, trace: &Trace) {
        let remarks = self.remarks.clone();
        let mut lines = Vec::from_iter(
            remarks
                .iter()
                .filter_map(|remark| machine::instruction(remark.rsplit_once(": ")?.1))
                .map(|it| format!("  {it}")),
        );
        lines.dedup();
        if remarks.is_empty() {
            return;
        }
        let mut named = trace.recordings.iter().map(|recording| &*recording.function);
        let function =
            named.next().filter(|first| named.all(|other| other == *first)).unwrap_or_default();
        let recorder = self.begin_pass(
            function,
            &Header {
                name: "machine-cp".into(),
                title: "Machine Copy Propagation Pass".into(),
                is_before: false,
            },
        );
        if recorder.form().is_none() {
            recorder.set_code(
                CodeForm::Machine,
                &Vec::from_iter(lines.iter().map(|line| Seen::text(line))),
            );
        }
    }

    fn place_failure(&mut self, trace: &mut Trace) {
        let messages = trace.output(OutputKind::Messages).cloned().unwrap_or_default();
        let Some(failure) =
            trace.failure.as_mut().filter(|failure| failure.kind != FailureKind::Cancelled)
        else {
            return;
        };
        let is_objection = fatal::objection(&failure.message).is_some();
        if is_objection {
            failure.message.extend(
                messages
                    .lines()
                    .skip(1)
                    .take_while(|line| line.starts_with("- "))
                    .flat_map(|line| ["\n", line]),
            );
        }
        let instruction =
            fatal::named_instruction(&failure.message).map(|text| format!("  {text}"));
        let function = failure.function.clone().unwrap_or_default();
        let title = match (fatal::running_pass(&messages), failure.kind) {
            _ if is_objection => None,
            (Some(pass), _) => Some(pass.title),
            (None, FailureKind::LegalizerAbort) => Some("Legalizer"),
            (None, FailureKind::CannotSelect) => Some("InstructionSelect"),
            (None, _) => None,
        };
        let is_known = self.places.contains_key(&function);
        if instruction.is_none() && !(is_known && (is_objection || title.is_some())) {
            return;
        }
        let recorder = match title {
            Some(title) => self.begin_pass(
                &function,
                &Header { name: Text::default(), title: title.into(), is_before: true },
            ),
            None if is_known => self.recorder(&function),
            None => self.begin_pass(
                &function,
                &Header {
                    name: UNNAMED.into(),
                    title: "A pass that is not named".into(),
                    is_before: true,
                },
            ),
        };
        if let Some(instruction) = instruction.filter(|_| recorder.form().is_none()) {
            recorder.set_code(CodeForm::Machine, &[Seen::text(&instruction)]);
        }
        let place = place_of_failure(&recorder.passes, recorder.passes.runs.len() - 1, failure);
        failure.pass = Some(recorder.passes.runs[place.run].title.clone());
        recorder.passes.stop = Some(place);
    }
}

/// The header, the function that it names, and whether code follows.
fn header(text: &str) -> Option<(Header, Option<&str>, bool)> {
    static DUMP: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"^(?:[#;] )?\*\*\* IR Dump (?:At Start|(After|Before) (.+?)(?: \(([\w.-]*)\))?(?: on (\S+))?( omitted because no change| filtered out| ignored)?) ?:?\*\*\*:?$",
        )
    });
    let text = text.trim_ascii();
    if let Some(title) = text.strip_prefix("# After ") {
        return Some((
            Header { name: Text::default(), title: title.into(), is_before: false },
            None,
            true,
        ));
    }
    let found =
        Some(text).filter(|text| text.contains("IR Dump ")).and_then(|text| DUMP.captures(text))?;
    let part = |index: usize| found.get(index).map(|part| part.as_str());
    let header = Header {
        name: part(3).unwrap_or_default().into(),
        title: part(2).unwrap_or_default().into(),
        is_before: part(1) != Some("After"),
    };
    Some((header, part(4), part(5).is_none()))
}

impl Dump {
    fn starting_at(text: &str) -> Option<Self> {
        let code = text.strip_prefix([' ', '+', '-']).unwrap_or(text);
        let (function, form) = match machine::function_start(code) {
            Some(function) => (function, CodeForm::Machine),
            None => (
                code.strip_prefix("define ")?
                    .split_once('@')?
                    .1
                    .split('(')
                    .next()?
                    .trim_matches('"'),
                CodeForm::Ir,
            ),
        };
        let mut dump = Self {
            function: function.into(),
            form,
            lines: Vec::new(),
            is_diff: code.len() < text.len(),
            has_blocks: false,
        };
        dump.push(text);
        Some(dump)
    }

    /// Returns whether that was the last line. Machine code is kept as the probe would give it.
    fn push(&mut self, text: &str) -> bool {
        let (sign, text) = match text.strip_prefix([' ', '+', '-']).filter(|_| self.is_diff) {
            Some(rest) => (text.as_bytes()[0], rest),
            None => (b' ', text),
        };
        if self.form == CodeForm::Ir {
            self.lines.push((sign, text.trim_end().to_owned()));
            return text.trim_end() == "}" && sign != b'-';
        }
        let code = machine::without_slot_index(text);
        let is_label = code.starts_with("bb.");
        self.has_blocks |= is_label;
        let kept = match code.strip_prefix("successors:") {
            _ if code.is_empty() || code.starts_with([';', '#']) => None,
            _ if is_label || code == "Frame Objects:" => Some(code.to_owned()),
            _ if !self.has_blocks && !code.starts_with("fi#") => None,
            Some(list) => {
                let blocks =
                    dagscope_passes::syntax::registers(list.split(';').next().unwrap_or_default());
                Some(format!("  successors: {}", Vec::from_iter(blocks).join(", ")))
            }
            None => Some(format!("  {code}")),
        };
        self.lines.extend(kept.map(|line| (sign, line)));
        machine::is_function_end(code)
    }
}
