//! Judging an input as a whole: a lit test has a compile for each of its `RUN:` lines.

use std::path::Path;

use dagscope_llvm::{RunLine, run_lines};
use dagscope_trace::{
    CheckCounts, Diagnostic, Error, Finding, Monitor, Severity, Trace, Verdict, files,
};

use super::content::{self, Content};
use super::ir::IrInput;
use super::{Input, asked_engine, open_content};
use crate::analyst::Analyst;
use crate::{Options, parallel};

/// What [`check`] found.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Checked {
    /// The trace of the first `RUN:` line with a finding, or else of the first that opens.
    pub trace: Trace,
    /// Which line that is, from 0; `None` if the input has none that was followed.
    pub run_line: Option<usize>,
    /// Each line that was tried.
    pub lines: Vec<LineOutcome>,
}

/// How one `RUN:` line turned out. It is small: the trace is not kept.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LineOutcome {
    /// Its number among the file's calls of llc, from 0.
    pub index: usize,
    /// The line.
    pub run: RunLine,
    /// A line that cannot be opened is incomplete.
    pub verdict: Verdict,
    /// Its findings.
    pub findings: Vec<Finding>,
    /// What was not seen of its compile.
    pub missing: Vec<String>,
    /// Its remarks, or why it cannot be opened.
    pub diagnostics: Vec<Diagnostic>,
    /// How many of its rewrites were checked for a miscompile, and how many were not.
    pub checks: CheckCounts,
}

impl LineOutcome {
    /// Sums up what opening the file with line number `index` gave.
    pub fn new(index: usize, run: RunLine, opened: Result<&Trace, &Error>) -> Self {
        match opened {
            Ok(trace) => Self {
                index,
                run,
                verdict: trace.verdict(),
                findings: trace.findings.clone(),
                missing: trace.missing(),
                diagnostics: trace.diagnostics.clone(),
                checks: trace.checks.counts(),
            },
            Err(error) => Self {
                index,
                run,
                verdict: Verdict::Incomplete,
                findings: Vec::new(),
                missing: error
                    .diagnostics()
                    .last()
                    .map(|why| why.message.clone())
                    .into_iter()
                    .collect(),
                diagnostics: error.diagnostics().to_vec(),
                checks: CheckCounts::default(),
            },
        }
    }
}

/// As [`open`](super::open), but tries every `RUN:` line unless the options choose one, up to
/// `threads` of them at a time. It fails only if none can be opened.
pub fn check(
    input: &Input,
    options: &Options,
    threads: usize,
    monitor: &Monitor,
) -> Result<Checked, Error> {
    let without_lines = |trace| Checked { trace, run_line: None, lines: Vec::new() };
    asked_engine(options)?;
    let analyst = Analyst::new(options, monitor)?;
    let ir = match content::identify(input, monitor)? {
        Content::Ir(text) => IrInput::new(input, text, options, monitor)?,
        other => return open_content(input, other, options, &analyst, monitor).map(without_lines),
    };
    let open = |run_line: Option<usize>| {
        let mut options = options.clone();
        options.llc.run_line = run_line;
        analyst.analysed(ir.trace(&options, monitor)?, true)
    };
    let mut runs: Vec<(usize, RunLine)> = ir.run_lines(options).into_iter().enumerate().collect();
    runs.retain(|(index, _)| options.llc.run_line.is_none_or(|chosen| chosen == *index));
    if runs.is_empty() {
        return open(options.llc.run_line).map(without_lines);
    }

    let twin_of = |at: usize| runs[..at].iter().position(|run| run.1.is_same_compile(&runs[at].1));
    let mut lines: Vec<LineOutcome> = Vec::new();
    let (mut reported, mut first_error): (Option<(usize, Trace)>, _) = (None, None);
    let try_line = |at: usize| match twin_of(at) {
        Some(twin) => (at, Err(twin)),
        None => (at, Ok(open(Some(runs[at].0)))),
    };
    parallel::in_order(0..runs.len(), threads, threads, try_line, |(at, tried)| {
        let (index, run) = runs[at].clone();
        match tried {
            Err(twin) => lines.push(LineOutcome { index, run, ..lines[twin].clone() }),
            Ok(opened) => {
                lines.push(LineOutcome::new(index, run, opened.as_ref()));
                match opened {
                    Ok(trace) if is_more_telling(&trace, reported.as_ref()) => {
                        reported = Some((index, trace));
                    }
                    Ok(_) => {}
                    Err(error) => drop(first_error.get_or_insert(error)),
                }
            }
        }
        !monitor.is_cancelled()
    });
    match reported {
        Some((index, trace)) => Ok(Checked { trace, run_line: Some(index), lines }),
        None => Err(first_error.unwrap_or_else(|| Error::new("the check was stopped"))),
    }
}

fn is_more_telling(trace: &Trace, reported: Option<&(usize, Trace)>) -> bool {
    // A note does not hide another line's error.
    let weight =
        |trace: &Trace| trace.findings.first().map(|first| first.severity != Severity::Note);
    reported.is_none_or(|(_, known)| weight(trace) > weight(known))
}

/// Whether this is a lit test that never calls llc. The IR of a test of opt need not be fit for it.
pub fn tests_another_tool(path: &Path) -> bool {
    let is_run_line =
        |line: &str| line.trim_start_matches([';', '#', ' ', '\t']).starts_with("RUN:");
    path.extension().is_some_and(|extension| extension == "ll" || extension == "mir")
        && files::read_text(path)
            .is_ok_and(|text| text.lines().any(is_run_line) && run_lines(&text).is_empty())
}
