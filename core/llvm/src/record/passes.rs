//! From the probe's events to each followed function's passes.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::ops::Range;
use std::sync::Arc;

use dagscope_passes::syntax::{parts, role};
use dagscope_passes::{INPUT, PassRecorder, Seen, place_of_failure};
use dagscope_trace::{
    CodeForm, Failure, FunctionFacts, FunctionPasses, LineRole, Origin, StageKind, Text,
};
use rustc_hash::FxHashMap;

use super::ir_lines::IrLines;
use super::mir_lines::MirLines;
use super::pass_event::{PassEvent, RunningPass};

struct Followed {
    recorder: PassRecorder,
    /// Its number among the definitions, and how many instructions of IR it has.
    definition: (usize, usize),
    facts: FunctionFacts,
    /// Of the instructions that selection has made.
    origins: FxHashMap<u32, Origin>,
    dags: u32,
    /// How many instructions the last of those has emitted.
    emitted: u32,
    printed: Vec<(u32, Range<usize>)>,
    assembly: Option<Range<usize>>,
    has_graphs: bool,
}

/// Where llc was at some moment.
#[derive(Clone)]
struct Whereabouts {
    pass: RunningPass,
    /// That pass among the function's, if it is followed.
    run: Option<usize>,
    /// The line of the instruction that was being printed.
    line: Option<u32>,
}

#[derive(Default)]
pub(super) struct PassSession {
    input: Text,
    mir_lines: OnceCell<MirLines>,
    followed: Vec<Followed>,
    places: FxHashMap<Text, usize>,
    /// The function that a pass is open on.
    open: Option<usize>,
    latest: Option<Whereabouts>,
    at_first_error: Option<Whereabouts>,
    /// For how long the latest pass has run, if it still does.
    pub slow_seconds: u32,
    pub odd_copies: Vec<Text>,
}

impl PassSession {
    pub fn new(input: Text) -> Self {
        Self { input, ..Self::default() }
    }

    pub fn follows_any(&self) -> bool {
        !self.followed.is_empty()
    }

    /// The pass that llc was last said to be in.
    pub fn running(&self) -> Option<&RunningPass> {
        self.latest.as_ref().map(|latest| &latest.pass)
    }

    pub fn note_error(&mut self) {
        self.at_first_error = self.at_first_error.take().or_else(|| self.latest.take());
    }

    pub fn begin_dag(&mut self) {
        (self.latest, self.slow_seconds) = (None, 0);
        if let Some(function) = self.open.map(|open| &mut self.followed[open]) {
            (function.dags, function.emitted) = (function.dags + 1, 0);
        }
    }

    /// How many DAGs have begun in the pass that is open.
    pub fn dags(&self) -> u32 {
        self.open.map_or(0, |open| self.followed[open].dags)
    }

    /// `facts` are the last that the probe told. Returns a function that GlobalISel is done with.
    pub fn apply(
        &mut self,
        event: PassEvent<'_>,
        ir_lines: &mut IrLines,
        facts: &FunctionFacts,
    ) -> Option<(&FunctionPasses, &FunctionFacts)> {
        match event {
            PassEvent::Followed { function, index, size } => {
                self.places.insert(function.clone(), self.followed.len());
                self.followed.push(Followed::new(function.clone(), (index, size)));
                self.begin(
                    RunningPass {
                        function,
                        number: 0,
                        name: INPUT.into(),
                        title: "As it was given".into(),
                    },
                    ir_lines,
                );
            }
            PassEvent::Begins(pass) => self.begin(pass, ir_lines),
            PassEvent::Running(pass) => {
                if self.running() != Some(&pass) {
                    self.slow_seconds = 0;
                }
                let open = self
                    .open
                    .map(|open| &self.followed[open].recorder.passes)
                    .filter(|it| it.function == pass.function);
                self.latest = Some(Whereabouts {
                    pass,
                    run: open.and_then(|it| it.runs.len().checked_sub(1)),
                    line: None,
                });
            }
            PassEvent::AtInstruction(instruction) => {
                self.latest.as_mut()?.line =
                    self.followed[self.open?].recorder.line_of(instruction);
            }
            PassEvent::Slow => self.slow_seconds += 1,
            PassEvent::OddCopy(function) if self.odd_copies.last() != Some(&function) => {
                self.odd_copies.push(function)
            }
            PassEvent::OddCopy(_) => {}
            PassEvent::IrCode(text) => self.followed[self.open?].take_ir(&text, ir_lines),
            PassEvent::MachineCode(fields) => {
                let mir_lines = || self.mir_lines.get_or_init(|| MirLines::new(&self.input));
                self.followed[self.open?].take_machine_code(&fields, facts, mir_lines);
            }
            PassEvent::Built { instruction, ordinal } => {
                let (line, _) = ir_lines.find(ordinal?, "")?;
                self.followed[self.open?].origins.insert(instruction, Origin::Input(line));
            }
            PassEvent::Is(instruction) => {
                let function = &mut self.followed[self.open?];
                function.origins.insert(
                    instruction,
                    Origin::Emitted(function.dags.checked_sub(1)?, function.emitted),
                );
                function.emitted += 1;
            }
            PassEvent::Printed { instruction, lines } => {
                self.followed[self.open?].printed.push((instruction, lines))
            }
            PassEvent::Assembly(lines) => self.followed[self.open?].assembly = Some(lines),
            PassEvent::Ends => {
                let function = &mut self.followed[self.open.take()?];
                function.recorder.end();
                let is_selected = function.recorder.passes.runs.last()?.kind == StageKind::Select;
                if is_selected && !std::mem::replace(&mut function.has_graphs, true) {
                    return Some((&function.recorder.passes, &function.facts));
                }
            }
        }
        None
    }

    fn begin(&mut self, pass: RunningPass, ir_lines: &mut IrLines) {
        (self.latest, self.slow_seconds) = (None, 0);
        // What follows the printer only frees the function.
        self.open = self
            .places
            .get(&pass.function)
            .copied()
            .filter(|at| self.followed[*at].assembly.is_none());
        if let Some(function) = self.open.map(|open| &mut self.followed[open]) {
            ir_lines.enter_function(function.definition.0, function.definition.1);
            function.recorder.begin(pass.name, pass.title);
        }
    }

    /// The functions that did not get through selection.
    pub fn unselected(&self) -> impl Iterator<Item = (&FunctionPasses, &FunctionFacts)> {
        self.followed.iter().filter(|it| !it.has_graphs).map(|it| (&it.recorder.passes, &it.facts))
    }

    /// Puts a failure outside any DAG down to its pass. `went_on` says that it is the first error.
    pub fn place(&mut self, failure: &mut Failure, went_on: bool) {
        let Some(Whereabouts { pass, run, line }) =
            (if went_on { self.at_first_error.take() } else { self.latest.take() })
        else {
            return;
        };
        failure.pass = Some(pass.title);
        failure.function =
            failure.function.take().or(Some(pass.function.clone()).filter(|name| !name.is_empty()));
        // A pass over the module may name a function, and has no place among its passes until it ends.
        let Some(passes) = failure
            .function
            .as_ref()
            .and_then(|name| self.places.get(name))
            .map(|at| &mut self.followed[*at].recorder.passes)
        else {
            return;
        };
        let is_the_verifier = dagscope_trace::fatal::objection(&failure.message).is_some();
        let Some(run) = run.or(passes.runs.len().checked_sub(1).filter(|_| is_the_verifier)) else {
            return;
        };
        let mut place = place_of_failure(passes, run, failure);
        place.line = line.or(place.line);
        failure.pass = Some(passes.runs[place.run].title.clone());
        passes.stop = Some(place);
    }

    pub fn finish(self, assembly: &str) -> Vec<Arc<FunctionPasses>> {
        let assembly =
            Vec::from_iter(assembly.lines().take(if self.follows_any() { usize::MAX } else { 0 }));
        self.followed.into_iter().map(|function| Arc::new(function.finish(&assembly))).collect()
    }
}

impl Followed {
    fn new(function: Text, definition: (usize, usize)) -> Self {
        let (facts, origins, dags, emitted, printed, assembly, has_graphs) = Default::default();
        Self {
            recorder: PassRecorder::new(function),
            definition,
            facts,
            origins,
            dags,
            emitted,
            printed,
            assembly,
            has_graphs,
        }
    }

    fn is_at_input(&self) -> bool {
        self.recorder.passes.lines.is_empty()
    }

    fn take_ir(&mut self, text: &str, ir_lines: &IrLines) {
        let mut seen = Vec::from_iter(text.trim_matches('\n').lines().map(Seen::text));
        if self.is_at_input() {
            let is_counted = |text: &str| {
                role(text, CodeForm::Ir) == LineRole::Instruction && !text.contains("@llvm.dbg.")
            };
            for (ordinal, line) in
                (0..).zip(seen.iter_mut().filter(|line| line.text.is_some_and(is_counted)))
            {
                let name = parts(line.text.unwrap_or_default()).results.trim_matches(['%', '"']);
                line.origin = ir_lines.find(ordinal, name).map(|(number, _)| Origin::Input(number));
            }
        }
        self.recorder.set_code(CodeForm::Ir, &seen);
    }

    fn take_machine_code<'a>(
        &mut self,
        fields: &[Cow<'_, str>],
        facts: &FunctionFacts,
        mir_lines: impl FnOnce() -> &'a MirLines,
    ) {
        let mut seen = Vec::with_capacity(fields.len());
        for field in fields {
            if let Some(lines) = field.strip_prefix('-') {
                seen.extend(lines.lines().map(Seen::text));
                continue;
            }
            let (number, text) = field
                .split_once(' ')
                .map_or((&**field, None), |(number, text)| (number, Some(text)));
            let identity = number.parse().ok();
            seen.push(Seen {
                text,
                identity,
                origin: identity.and_then(|it| self.origins.get(&it)).copied(),
            });
        }
        if self.is_at_input() {
            let mut instructions =
                Vec::from_iter(seen.iter_mut().filter(|line| line.identity.is_some()));
            let texts =
                Vec::from_iter(instructions.iter().map(|line| line.text.unwrap_or_default()));
            let numbers = mir_lines().find(&self.recorder.passes.function, &texts);
            instructions
                .iter_mut()
                .zip(numbers)
                .for_each(|(line, number)| line.origin = number.map(Origin::Input));
        }
        if self.recorder.form() != Some(CodeForm::Machine) {
            self.facts.clone_from(facts);
        }
        self.recorder.set_code(CodeForm::Machine, &seen);
    }

    fn finish(mut self, assembly: &[&str]) -> FunctionPasses {
        let Some((first, text)) =
            self.assembly.and_then(|lines| Some((lines.start, assembly.get(lines)?)))
        else {
            return self.recorder.passes;
        };
        let mut seen = Vec::from_iter(text.iter().map(|text| Seen::text(text)));
        for (instruction, lines) in self.printed {
            let own =
                seen.get_mut(lines.start.saturating_sub(first)..lines.end.saturating_sub(first));
            own.into_iter().flatten().for_each(|line| {
                line.origin = self.recorder.line_of(instruction).map(Origin::Printed)
            });
        }
        // The printer writes inline assembly by itself, between two comments.
        let passes = &self.recorder.passes;
        let code = passes.code_before(passes.runs.len()).into_iter().flat_map(|code| code.lines());
        let mut inline = Vec::from_iter(
            code.filter(|line| parts(&passes.line(*line).text).opcode.starts_with("INLINEASM")),
        )
        .into_iter();
        let mut open = None;
        for (line, text) in seen.iter_mut().zip(text).filter(|(line, _)| line.origin.is_none()) {
            match text.trim().trim_start_matches(['#', '/', '@', ';', '!', '*']) {
                "APP" | "ASMSTART" | " InlineAsm Start" | " begin inline asm" => {
                    open = inline.next()
                }
                "NO_APP" | "ASMEND" | " InlineAsm End" | " end inline asm" => open = None,
                _ => line.origin = open.map(Origin::Printed),
            }
        }
        self.recorder.set_code(CodeForm::Assembly, &seen);
        self.recorder.passes
    }
}
