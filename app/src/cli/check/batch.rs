//! `check` on many files: each is judged and put into words by itself, and only counts are kept.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use dagscope_core::{Error, Monitor, Options, internal};
use dagscope_trace::{CheckCounts, Engine, Verdict};
use indicatif::{ProgressBar, ProgressStyle};

use super::report::Report;
use super::{json, text};
use crate::cli::interrupt;
use crate::cli::messages::printable;
use crate::cli::outcome::{Outcome, Status};
use crate::position::PositionRequest;
use crate::wording::{counted, grouped};

/// How many files may be done while an earlier one, such as one that hangs, is not.
const FILES_AHEAD: usize = 256;

/// What became of a file. A failure that lit expects is none of the user's concern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum FileVerdict {
    Clean,
    Faults,
    Incomplete,
    Unusable,
    Expected,
}

struct CheckedFile {
    verdict: FileVerdict,
    /// What goes to standard output.
    text: Vec<u8>,
    run_lines: usize,
    checks: CheckCounts,
    is_builtin: bool,
}

#[derive(Default)]
struct Summary {
    /// By [`FileVerdict`].
    files: [usize; 5],
    run_lines: usize,
    checks: CheckCounts,
    builtin_files: usize,
    skipped: usize,
}

pub struct Batch {
    pub options: Options,
    pub position: PositionRequest,
    pub json: bool,
}

impl Batch {
    pub fn run(&self, paths: &[PathBuf], out: &mut dyn Write) -> Outcome {
        let count = internal::under(paths).count();
        if count == 0 {
            let endings = internal::ENDINGS.join(", ");
            let message = format!("there is no file to check: none ends in {endings}");
            return Err(Error::new(message).into());
        }
        let summary = interrupt::cancellable(|monitor| self.check_all(paths, count, out, monitor))?;
        if self.json {
            let _ = summary.print(&mut io::stderr());
        } else {
            summary.print(out)?;
        }
        Ok(if interrupt::has_come() { Status::Interrupted } else { summary.status() })
    }

    fn check_all(
        &self,
        paths: &[PathBuf],
        count: usize,
        out: &mut dyn Write,
        monitor: &Monitor,
    ) -> io::Result<Summary> {
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} files, {eta} left");
        let bar = ProgressBar::new(count as u64).with_style(style.expect("the template is valid"));
        // With few files, their RUN lines share the cores.
        let threads_per_file = (internal::cores() / count).max(1);
        let check = |path: PathBuf| {
            let may_skip = !self.options.llc.ignore_run_lines && !paths.contains(&path);
            if may_skip && dagscope_core::internal::tests_another_tool(&path) {
                return None;
            }
            Some(self.check_file(&path, threads_per_file, monitor))
        };
        let mut summary = Summary::default();
        let mut written = Ok(());
        internal::in_order(internal::under(paths), internal::cores(), FILES_AHEAD, check, |file| {
            if monitor.is_cancelled() {
                return false;
            }
            bar.inc(1);
            let Some(file) = file else {
                summary.skipped += 1;
                return true;
            };
            summary.add(&file);
            if !file.text.is_empty() {
                written = bar.suspend(|| out.write_all(&file.text).and_then(|()| out.flush()));
            }
            written.is_ok()
        });
        bar.finish_and_clear();
        written.map(|()| summary)
    }

    fn check_file(&self, path: &Path, threads: usize, monitor: &Monitor) -> CheckedFile {
        let judged = catch_unwind(AssertUnwindSafe(|| {
            Report::new(path, &self.options, &self.position, threads, monitor)
        }));
        let bug = || Error::new("dagscope has a bug; please report it with this input");
        let name = path.display().to_string();
        let mut text = Vec::new();
        match judged.unwrap_or_else(|_| Err(bug())) {
            Ok(report) => {
                let verdict = verdict_of(&report);
                // Writing to memory cannot fail.
                let _ = if self.json {
                    writeln!(text, "{}", json::of_file(path, json::report(&report)))
                } else {
                    describe(&printable(&name), &report, verdict, &mut text)
                };
                let is_builtin = report.trace.source.engine == Engine::Builtin;
                CheckedFile {
                    verdict,
                    text,
                    run_lines: report.lines.len(),
                    checks: report.checks(),
                    is_builtin,
                }
            }
            Err(error) => {
                let _ = if self.json {
                    writeln!(text, "{}", json::of_file(path, json::unusable(&error)))
                } else {
                    let lines = format!("{name}: unusable\n{}", indented(&error));
                    writeln!(text, "{}", printable(&lines))
                };
                CheckedFile {
                    verdict: FileVerdict::Unusable,
                    text,
                    run_lines: 0,
                    checks: CheckCounts::default(),
                    is_builtin: false,
                }
            }
        }
    }
}

fn indented(error: &Error) -> String {
    let help = error.diagnostics().iter().filter_map(|diagnostic| diagnostic.help.as_ref());
    let lines = error.to_string() + &help.map(|help| format!("\nhelp: {help}")).collect::<String>();
    format!("  {}", lines.replace('\n', "\n  "))
}

fn verdict_of(report: &Report) -> FileVerdict {
    let has_line = |verdict: Verdict, is_expected: bool| {
        let mut lines = report.lines.iter().filter(|line| line.verdict == verdict);
        lines.any(|line| line.run.expects_failure == is_expected)
    };
    match report.verdict() {
        Verdict::Clean => FileVerdict::Clean,
        Verdict::Incomplete => FileVerdict::Incomplete,
        Verdict::Faults if report.lines.is_empty() || has_line(Verdict::Faults, false) => {
            FileVerdict::Faults
        }
        Verdict::Faults if has_line(Verdict::Incomplete, false) => FileVerdict::Incomplete,
        Verdict::Faults => FileVerdict::Expected,
    }
}

/// A clean file with nothing to remark on takes no line.
fn describe(
    name: &str,
    report: &Report,
    verdict: FileVerdict,
    out: &mut dyn Write,
) -> io::Result<()> {
    let remarks = report.diagnostics().into_iter().filter(|remark| remark.gap.is_none());
    let mut details: Vec<String> = report.missing();
    details.extend(remarks.filter(|_| verdict != FileVerdict::Expected).map(ToString::to_string));
    let with_findings = || report.lines.iter().filter(|line| !line.findings.is_empty());
    details.extend(with_findings().map(|line| text::line_summary(report, line)));
    if details.is_empty() && report.trace.findings.is_empty() {
        return Ok(());
    }
    let word = match verdict {
        FileVerdict::Clean => "clean",
        FileVerdict::Faults => "faults",
        FileVerdict::Expected => "fails as lit expects",
        FileVerdict::Incomplete | FileVerdict::Unusable => "incomplete",
    };
    writeln!(out, "{name}: {word}")?;
    for detail in details {
        writeln!(out, "  {}", printable(&detail).replace('\n', "\n  "))?;
    }
    let is_expected = with_findings().next().is_some_and(|line| line.run.expects_failure);
    if is_expected { Ok(()) } else { text::findings(report, out) }
}

impl Summary {
    fn add(&mut self, file: &CheckedFile) {
        self.files[file.verdict as usize] += 1;
        self.run_lines += file.run_lines;
        self.checks = [self.checks, file.checks].into_iter().sum();
        self.builtin_files += usize::from(file.is_builtin);
    }

    fn print(&self, out: &mut dyn Write) -> io::Result<()> {
        let [clean, faults, incomplete, unusable, expected] = self.files.map(grouped);
        let mut what = counted(self.files.iter().sum(), "file");
        if self.run_lines > 0 {
            what += &format!(", {}", counted(self.run_lines, "RUN line"));
        }
        writeln!(
            out,
            "{what}: {clean} clean, {faults} with faults, {incomplete} incomplete, {unusable} \
             unusable; {expected} failing as lit expects"
        )?;
        if self.skipped > 0 {
            let tests = counted(self.skipped, "test");
            writeln!(out, "skipped {tests} whose RUN lines do not call llc")?;
        }
        if self.builtin_files > 0 {
            let files = counted(self.builtin_files, "file");
            writeln!(out, "the built-in pipeline lowered {files}{}", text::NOT_LLVM)?;
        }
        text::checks(self.checks, out)
    }

    fn status(&self) -> Status {
        let has = |verdict: FileVerdict| self.files[verdict as usize] > 0;
        if has(FileVerdict::Faults) {
            Status::Found
        } else if has(FileVerdict::Unusable) {
            Status::Unusable
        } else if has(FileVerdict::Incomplete) || self.files == [0; 5] {
            Status::Incomplete
        } else {
            Status::Done
        }
    }
}
