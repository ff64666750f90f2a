//! The verdicts on a lit test's `RUN:` lines. Those not on show are tried one by one in the
//! background.

use dagscope_core::internal::LineOutcome;
use dagscope_core::{Error, Input, Monitor, Options};
use dagscope_llvm::RunLine;
use dagscope_trace::{FileRole, SourceFile, Trace};

use super::worker::Worker;

#[derive(Default)]
pub struct RunLines {
    pub lines: Vec<RunLine>,
    /// For each line, once it is known.
    pub outcomes: Vec<Option<LineOutcome>>,
    /// The test's text as it was read, and the options that all lines share.
    test: Option<(Input, Options)>,
    trying: Option<(usize, Worker<LineOutcome>)>,
}

impl RunLines {
    /// Takes in the run on show. What is known of the others stays unless `is_stale`.
    pub fn note_run(&mut self, trace: &Trace, options: &Options, is_stale: bool) {
        let Some(file) = input_ir(trace) else { return };
        let input = Input::text(&*file.name, &file.text);
        let mut shared = options.clone();
        shared.llc.run_line = None;
        shared.llc.ignore_run_lines = false;
        let test = Some((input, shared));
        if is_stale || self.test != test {
            let lines = dagscope_llvm::run_lines(&file.text);
            *self = Self { outcomes: vec![None; lines.len()], lines, test, trying: None };
        }
        if let Some(shown) = shown_line(options).filter(|shown| *shown < self.lines.len()) {
            self.outcomes[shown] =
                Some(LineOutcome::new(shown, self.lines[shown].clone(), Ok(trace)));
        }
    }

    /// Collects a verdict that has come, and starts on the next line.
    pub fn poll(&mut self, ctx: &egui::Context) {
        if let Some((index, worker)) = &self.trying {
            let Some(result) = worker.poll() else { return };
            let failed =
                |error: Error| LineOutcome::new(*index, self.lines[*index].clone(), Err(&error));
            self.outcomes[*index] = Some(result.unwrap_or_else(failed));
            self.trying = None;
        }
        let Some(index) = self.outcomes.iter().position(Option::is_none) else { return };
        let Some((input, mut options)) = self.test.clone() else { return };
        options.llc.run_line = Some(index);
        let run = self.lines[index].clone();
        let work = move |monitor: &Monitor| {
            let trace = dagscope_core::open(&input, &options, monitor)?;
            Ok(LineOutcome::new(index, run, Ok(&trace)))
        };
        self.trying = Some((index, Worker::spawn(ctx, Monitor::default(), work)));
    }
}

/// The line that these options follow, if the file has it.
pub fn shown_line(options: &Options) -> Option<usize> {
    if options.llc.ignore_run_lines { None } else { Some(options.llc.run_line.unwrap_or(0)) }
}

/// The IR as the user wrote it, before any `RUN:` line worked on it.
pub fn input_ir(trace: &Trace) -> Option<&SourceFile> {
    trace.file_with_role(FileRole::Test).or(trace.file_with_role(FileRole::Ir))
}
