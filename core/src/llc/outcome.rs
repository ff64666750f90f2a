//! How a run ended, judged from llc's exit status and its own words.

use std::process::ExitStatus;

use super::Job;
use super::process::fatal_signal;
use crate::Error;
use crate::trace::{Diagnostic, Failure, FailureKind, Location, SourceFile, Stage};

/// Lines that state why llc gave up, the most telling kind first.
const MARKERS: &[&str] =
    &["*** Bad machine code", "LLVM ERROR: ", "Assertion `", "UNREACHABLE executed", "error: "];
/// Lines that begin the report that LLVM prints for any crash.
const BOILERPLATE: &[&str] = &["PLEASE submit", "Stack dump", "UNREACHABLE executed"];
const OUT_OF_MEMORY: &[&str] = &[
    "out of memory",
    "bad_alloc",
    "Cannot allocate memory",
    "failed to map segment",
    "MemoryError",
];
const ILLEGAL_COPY: &[&str] = &[
    "illegal VGPR to SGPR copy",
    "illegal SGPR to VGPR copy",
    "Cannot emit physreg copy",
    "Impossible reg-to-reg copy",
    "unimplemented reg-to-reg copy",
];
const MAX_LINES: usize = 40;

/// Why we ended a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    Cancelled,
    TimeLimit,
    /// The recording grew past what is kept.
    SizeLimit,
    /// The same rewrites came again and again.
    Repeats,
    /// A stage that rewrites kept the CPU busy, and changed nothing.
    Spins,
    /// The scheduler is stuck on a DAG with a cycle.
    Unschedulable,
}

/// How a run ended.
#[derive(Clone, Copy, Debug)]
pub(super) enum End {
    Exited(ExitStatus),
    Stopped(Stop),
}

impl End {
    /// What went wrong, if anything. `stage` is the one that was running.
    pub fn failure(self, job: &Job, messages: &str, stage: Option<Stage>) -> Option<Failure> {
        let (kind, mut message) = match self {
            Self::Exited(status) if status.success() => return None,
            Self::Exited(_) if OUT_OF_MEMORY.iter().any(|words| messages.contains(words)) => {
                (FailureKind::Limit, format!("llc needed more than {} MiB", job.memory_mib))
            }
            Self::Exited(status) => match (complaint(messages), fatal_signal(status)) {
                (Some(words), _) => (kind_of(&words, stage), words),
                (None, Some(signal)) => (FailureKind::Crash, format!("llc died of {signal}")),
                (None, None) => (FailureKind::Crash, format!("llc failed with {status}")),
            },
            Self::Stopped(stop) => stop.explain(job),
        };
        if let Some(pass) = running_pass(messages) {
            let separator = if message.starts_with("llc ") { ", in pass" } else { "\nIn pass" };
            message = format!("{message}{separator} {pass}");
        }
        Some(Failure::new(kind, message, None))
    }

    /// llc's objection to its input or its flags, for a run that ended before any pass began.
    pub fn rejection(self, job: &Job, messages: &str) -> Option<Error> {
        let Self::Exited(status) = self else { return None };
        let crashed = fatal_signal(status).is_some() && complaint(messages).is_none();
        if status.success() || crashed || messages.trim().is_empty() {
            return None;
        }
        let located = job.ir.as_ref().and_then(|ir| located_error(messages, job.input_name(), ir));
        let mut error = located.unwrap_or_else(|| {
            let lines = messages.lines().take_while(|line| !is_boilerplate(line));
            let lines = lines.map(without_prefix).filter(|line| !line.is_empty());
            let words = lines.take(MAX_LINES).collect::<Vec<_>>().join("\n");
            Diagnostic::error(format!("{} cannot compile {}: {words}", job.llc, job.name))
        });
        if error.location.is_some() {
            error.help = Some(format!("this is what {} ({}) says", job.llc.name, job.llc));
        }
        Some(Error::from_diagnostics(job.remarks.iter().cloned().chain([error]).collect()))
    }
}

impl Stop {
    fn explain(self, job: &Job) -> (FailureKind, String) {
        let (kind, words) = match self {
            Self::Cancelled => (FailureKind::Cancelled, "llc was cancelled"),
            Self::TimeLimit => {
                let seconds = job.timeout.as_secs_f32();
                return (FailureKind::Limit, format!("llc did not finish within {seconds} s"));
            }
            Self::SizeLimit => {
                (FailureKind::Limit, "llc was stopped at the limit on a DAG's steps")
            }
            Self::Repeats => (FailureKind::Loop, "llc was stopped once the repeat was certain"),
            Self::Spins => {
                (FailureKind::Loop, "llc was stopped, as it spins without changing the DAG")
            }
            Self::Unschedulable => {
                (FailureKind::Limit, "llc was stopped, as its scheduler is stuck on the cycle")
            }
        };
        (kind, words.to_owned())
    }
}

/// llc's own words for why it gave up.
fn complaint(messages: &str) -> Option<String> {
    let lines: Vec<&str> = messages.lines().collect();
    let find = |marker: &&str| lines.iter().position(|line| line.contains(marker));
    let at = MARKERS.iter().find_map(find)?;
    // `llvm_unreachable` prints its reason on the line before.
    let at = if lines[at].contains("UNREACHABLE") { at.saturating_sub(1) } else { at };
    let rest = lines[at + 1..].iter().take_while(|line| !is_boilerplate(line)).take(MAX_LINES);
    let words: Vec<&str> = [without_prefix(lines[at])].into_iter().chain(rest.copied()).collect();
    Some(words.join("\n").trim().to_owned())
}

fn is_boilerplate(line: &str) -> bool {
    BOILERPLATE.iter().any(|start| line.starts_with(start))
}

/// A line without the program's name, the word "error" and a place that says nothing.
fn without_prefix(line: &str) -> &str {
    let after = |line, marker| str::rsplit_once(line, marker).map_or(line, |(_, rest)| rest);
    let line = after(after(line, "LLVM ERROR: "), "error: ");
    line.trim_start_matches("<unknown>:0:0: ").trim()
}

fn kind_of(words: &str, stage: Option<Stage>) -> FailureKind {
    let headline = words.lines().next().unwrap_or_default();
    if headline.starts_with("Cannot select") {
        FailureKind::CannotSelect
    } else if ILLEGAL_COPY.iter().any(|words| headline.contains(words)) {
        FailureKind::IllegalCopy
    } else if headline.starts_with("Do not know how to")
        || (stage.is_some_and(Stage::is_legalize) && !headline.contains("Assertion `"))
    {
        FailureKind::LegalizerAbort
    } else {
        FailureKind::Crash
    }
}

/// Such as `'X86 DAG->DAG Instruction Selection' on function '@f'`.
fn running_pass(messages: &str) -> Option<&str> {
    let mut passes = messages.lines().filter_map(|line| line.split_once("Running pass "));
    passes.rfind(|(_, pass)| pass.contains("on function")).map(|(_, pass)| pass.trim())
}

/// An error of the form `input:line:column: error: words`, moved to the user's file.
fn located_error(messages: &str, input: &str, ir: &SourceFile) -> Option<Diagnostic> {
    messages.lines().find_map(|line| {
        let (place, words) = line.split_once(&format!("{input}:"))?.1.split_once(": error: ")?;
        let (line, column) = place.split_once(':')?;
        let (line, byte): (u32, usize) = (line.parse().ok()?, column.parse().ok()?);
        let text = ir.text.lines().nth((line as usize).checked_sub(1)?).unwrap_or_default();
        let column = text.char_indices().take_while(|(at, _)| at + 1 < byte).count() as u32 + 1;
        let location = Location::span(ir.name.clone(), line, column, 0);
        Some(Diagnostic::error(words).at(location, &ir.text))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::FileRole;

    fn judged(messages: &str, stage: Stage) -> (FailureKind, String) {
        let words = complaint(messages).unwrap();
        (kind_of(&words, Some(stage)), words)
    }

    #[test]
    fn tells_failures_apart_by_llcs_words() {
        let select =
            "LLVM ERROR: Cannot select: t3: i1 = foo\n  t2: i1 = bar\nPLEASE submit a bug\n";
        let words = "Cannot select: t3: i1 = foo\n  t2: i1 = bar";
        assert_eq!(judged(select, Stage::Select), (FailureKind::CannotSelect, words.to_owned()));

        let unreachable = "noise\nUnexpected node\nUNREACHABLE executed at a.cpp:3!\nStack dump:\n";
        let expected = (FailureKind::LegalizerAbort, "Unexpected node".to_owned());
        assert_eq!(judged(unreachable, Stage::LegalizeOps), expected);
        assert_eq!(judged(unreachable, Stage::Combine1).0, FailureKind::Crash);

        let assertion = "llc: a.cpp:3: void f(): Assertion `x && \"no\"' failed.\n";
        assert_eq!(judged(assertion, Stage::LegalizeOps).0, FailureKind::Crash);
        let copy = "error: <unknown>:0:0: in function f void (): illegal VGPR to SGPR copy\n";
        assert_eq!(judged(copy, Stage::Emit).0, FailureKind::IllegalCopy);
        assert_eq!(complaint("PLEASE submit a bug report\nStack dump:\n"), None);
    }

    #[test]
    fn an_error_in_the_ir_points_into_the_users_file() {
        let ir = SourceFile::new("my dir/é.ll", FileRole::Ir, "\n%\"é\" = ad i8\n");
        let messages = "llc: error: llc: input:2:9: error: expected instruction opcode\n";
        let error = located_error(messages, "input", &ir).unwrap();
        assert_eq!(error.to_string(), "my dir/é.ll:2:8: error: expected instruction opcode");
    }
}
