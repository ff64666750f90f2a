//! How a run ended, judged from llc's exit status and its own words.

use std::process::ExitStatus;

use dagscope_trace::fatal::{self, Complaint, Form};
use dagscope_trace::{
    Diagnostic, Error, Failure, FailureKind, Location, Reason, Severity, SourceFile,
};

use super::process::fatal_signal;
use super::{Job, sanitizer};

const MAX_LINES: usize = 40;

/// Why we ended a run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum StopReason {
    Cancelled,
    TimeLimit,
    /// The recording grew past what is kept.
    SizeLimit,
    /// The same rewrites came again and again.
    Repeats,
    /// A stage came back to the same work again and again, and changed nothing.
    Spins,
    /// llc is stuck on a DAG with a cycle.
    Cycle,
}

/// How a run ended.
#[derive(Clone, Copy, Debug)]
pub(super) enum End {
    Exited(ExitStatus),
    Stopped(StopReason),
}

/// Why a run failed.
pub(super) struct Ending {
    pub failure: Failure,
    /// Whether llc went on after saying so, and ended somewhere else.
    pub went_on: bool,
}

impl Ending {
    fn at_once(failure: Failure) -> Self {
        Self { failure, went_on: false }
    }
}

/// Why llc failed, when it ended by itself.
fn after_exit(status: ExitStatus, messages: &str) -> Ending {
    let signal = fatal_signal(status);
    let Some((complaint, words)) = first_complaint(messages) else {
        let mut failure =
            Failure::new(FailureKind::Crash, format!("llc failed with {status}"), None);
        if let Some(signal) = signal {
            failure.message = format!("llc died of {signal}");
            failure.reason = Reason::Signal(signal.into());
        }
        return Ending::at_once(failure);
    };
    // LLVM aborts on a fault of its own, and merely exits on one of the user's.
    let is_refusal =
        complaint.kind == FailureKind::Crash && complaint.form == Form::Fatal && signal.is_none();
    let kind = if is_refusal { FailureKind::Rejected } else { complaint.kind };
    let mut failure = Failure::reported(kind, &words, None);
    failure.function = fatal::named_function(&words).map(Into::into);
    Ending { failure, went_on: complaint.form == Form::Diagnostic }
}

impl End {
    pub fn is_success(self) -> bool {
        matches!(self, Self::Exited(status) if status.success())
    }

    /// What went wrong, if anything.
    pub fn ending(self, job: &Job, messages: &str) -> Option<Ending> {
        let mut ending = match self {
            Self::Exited(status) if status.success() => return None,
            Self::Exited(_) if messages.lines().any(is_out_of_memory) => {
                let message = format!("llc needed more than {} MiB", job.memory_mib);
                Ending::at_once(Failure::new(FailureKind::Limit, message, None))
            }
            Self::Exited(status) => after_exit(status, messages),
            Self::Stopped(stop) => Ending::at_once(stop.failure(job)),
        };
        let failure = &mut ending.failure;
        if let Some(pass) = fatal::running_pass(messages).filter(|_| !ending.went_on) {
            let has_own_words = !matches!(failure.reason, Reason::Unstated | Reason::Signal(_));
            failure.message += if has_own_words { "\nIn pass " } else { ", in pass " };
            failure.message += pass.words;
            failure.pass = Some(pass.title.into());
            failure.function = failure.function.take().or(pass.function.map(Into::into));
        }
        failure.ir_line =
            job.ir.as_ref().and_then(|ir| line_of_inline_asm(&failure.message, &ir.text));
        Some(ending)
    }

    /// llc's objection to its input or its flags, for a run that ended before any pass began.
    pub fn rejection(self, job: &Job, messages: &str) -> Option<Error> {
        let Self::Exited(status) = self else { return None };
        let crashed = fatal_signal(status).is_some() && first_complaint(messages).is_none();
        let was_in_a_pass = messages.contains("Running pass ");
        if status.success() || crashed || was_in_a_pass || messages.trim().is_empty() {
            return None;
        }
        let located = job.ir.as_ref().and_then(|ir| located_error(messages, job.input_name(), ir));
        let mut error = located.unwrap_or_else(|| {
            let lines = messages.lines().take_while(|line| !is_boilerplate(line));
            let lines = lines.map(without_prefix).filter(|line| !line.is_empty());
            let words = lines.take(MAX_LINES).collect::<Vec<_>>().join("\n");
            Diagnostic::error(format!("{} cannot compile {}: {words}", job.llc, job.name))
        });
        if let Some(help) = job.help_on_newer_ir() {
            error.help = Some(help);
        } else if error.location.is_some() {
            error.help = Some(format!("this is what {} ({}) says", job.llc.name, job.llc));
        }
        Some(Error::from_diagnostics(job.remarks.iter().cloned().chain([error]).collect()))
    }
}

impl Job {
    /// A test may be there to see llc refuse its input, which is then a result and no error.
    pub(super) fn expected_refusal(&self, error: Error) -> Result<Ending, Error> {
        let is_expected = self.run_line.as_ref().is_some_and(|run| run.expects_failure);
        let Some(refusal) = error.diagnostics().last().filter(|_| is_expected) else {
            return Err(error);
        };
        let mut failure = Failure::reported(FailureKind::Rejected, &refusal.message, None);
        failure.ir_line = refusal.location.as_ref().map(|location| location.line);
        Ok(Ending::at_once(failure))
    }
}

impl StopReason {
    fn failure(self, job: &Job) -> Failure {
        let (kind, words) = match self {
            Self::Cancelled => (FailureKind::Cancelled, "llc was cancelled"),
            Self::TimeLimit => {
                let seconds = job.timeout.as_secs_f32();
                (FailureKind::Limit, &*format!("llc did not finish within {seconds} s"))
            }
            Self::SizeLimit => {
                (FailureKind::Limit, "llc was stopped at the limit on a DAG's steps")
            }
            Self::Repeats => (FailureKind::Loop, "llc was stopped once the repeat was certain"),
            Self::Spins => (
                FailureKind::Loop,
                "llc was stopped, as it takes up the same work again and again without changing \
                 the DAG",
            ),
            Self::Cycle => (FailureKind::Limit, "llc was stopped, as it is stuck on the cycle"),
        };
        Failure::new(kind, words, None)
    }
}

/// llc's first words on why it fails, with the lines that belong to them.
fn first_complaint(messages: &str) -> Option<(Complaint<'_>, String)> {
    let lines: Vec<&str> = messages.lines().take_while(|line| !is_crash_report(line)).collect();
    let (at, complaint) =
        lines.iter().enumerate().find_map(|(at, line)| Some((at, fatal::complaint(line)?)))?;
    // `llvm_unreachable` prints its reason on the line before.
    let reason = lines[..at].last().filter(|_| complaint.is_unreachable);
    let belongs = |line: &&&str| {
        let is_another = complaint.form == Form::Diagnostic
            && (fatal::complaint(line).is_some() || fatal::warning(line).is_some());
        !is_boilerplate(line) && !is_another
    };
    let rest = lines[at + 1..].iter().take_while(belongs).take(MAX_LINES);
    let words: Vec<&str> =
        reason.into_iter().chain([&complaint.words]).chain(rest).copied().collect();
    Some((complaint, words.join("\n").trim().to_owned()))
}

/// llc's warnings, and its errors after the first, which is the run's failure.
pub(super) fn remarks(messages: &str) -> Vec<Diagnostic> {
    let mut remarks: Vec<Diagnostic> = Vec::new();
    let mut first_error = None;
    for line in messages.lines() {
        let error = fatal::complaint(line).filter(|complaint| complaint.form == Form::Diagnostic);
        let (severity, words) = match (error, fatal::warning(line)) {
            (Some(error), _) if *first_error.get_or_insert(error.words) != error.words => {
                (Severity::Error, error.words)
            }
            (None, Some(words)) => (Severity::Warning, words),
            _ => continue,
        };
        fatal::pass_on(severity, words, &mut remarks);
    }
    remarks
}

/// The one line of IR with the inline assembly that the assembler quotes under its error.
fn line_of_inline_asm(message: &str, ir: &str) -> Option<u32> {
    let mut lines = message.lines().skip(1).map(str::trim);
    let quoted = lines.next().filter(|quoted| !quoted.is_empty())?;
    lines.next().filter(|marks| marks.contains('^'))?;
    let has_it = |(_, line): &(u32, &str)| {
        let code = line.split_once(" asm ").filter(|_| !line.trim_start().starts_with(';'));
        code.is_some_and(|(_, code)| code.contains(quoted))
    };
    let mut candidates = (1..).zip(ir.lines()).filter(has_it);
    candidates.next().filter(|_| candidates.next().is_none()).map(|(number, _)| number)
}

fn is_out_of_memory(line: &str) -> bool {
    fatal::is_out_of_memory(line) || sanitizer::is_out_of_memory(line)
}

/// Whether this begins the report that LLVM prints for any crash.
fn is_crash_report(line: &str) -> bool {
    line.starts_with("PLEASE submit") || line.starts_with("Stack dump")
}

fn is_boilerplate(line: &str) -> bool {
    is_crash_report(line) || line.starts_with("UNREACHABLE executed")
}

/// A line without the program's name, the word "error" and a place that says nothing.
fn without_prefix(line: &str) -> &str {
    let after = |line, marker| str::rsplit_once(line, marker).map_or(line, |(_, rest)| rest);
    let line = after(after(line, "LLVM ERROR: "), "error: ");
    line.trim_start_matches("<unknown>:0:0: ").trim()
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
    use dagscope_trace::FileRole;

    use super::*;

    fn judged(messages: &str) -> Option<(FailureKind, String)> {
        first_complaint(messages).map(|(complaint, words)| (complaint.kind, words))
    }

    #[test]
    fn a_complaint_keeps_its_own_lines_and_no_others() {
        let select =
            "LLVM ERROR: Cannot select: t3: i1 = foo\n  t2: i1 = bar\nPLEASE submit a bug\n";
        let words = "Cannot select: t3: i1 = foo\n  t2: i1 = bar";
        assert_eq!(judged(select), Some((FailureKind::CannotSelect, words.to_owned())));

        let unreachable = "noise\nUnexpected node\nUNREACHABLE executed at a.cpp:3!\nStack dump:\n";
        let words = "Unexpected node\nUNREACHABLE executed at a.cpp:3!";
        assert_eq!(judged(unreachable), Some((FailureKind::Crash, words.to_owned())));

        assert_eq!(judged("error: one\nerror: two\n"), Some((FailureKind::Rejected, "one".into())));
        assert_eq!(judged("PLEASE submit a bug report\nStack dump:\n"), None);
    }

    #[test]
    fn each_warning_and_each_later_error_is_passed_on_once() {
        let messages = "warning: big\nerror: one\nerror: one\nerror: two\nwarning: big\n";
        let said: Vec<String> = remarks(messages).iter().map(Diagnostic::to_string).collect();
        assert_eq!(said, ["warning: llc: big", "error: llc: two"]);
    }

    #[test]
    fn an_error_in_the_ir_points_into_the_users_file() {
        let ir = SourceFile::new("my dir/é.ll", FileRole::Ir, "\n%\"é\" = ad i8\n");
        let messages = "llc: error: llc: input:2:9: error: expected instruction opcode\n";
        let error = located_error(messages, "input", &ir).unwrap();
        assert_eq!(error.to_string(), "my dir/é.ll:2:8: error: expected instruction opcode");
    }
}
