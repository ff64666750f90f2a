//! `check` on many files: each is judged and put into words by itself, and only counts are kept.

use std::fs::File;
use std::io::{self, Read, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

use dagscope_core::{Error, Monitor, internal};
use dagscope_trace::{Engine, Verdict};
use indicatif::{ProgressBar, ProgressStyle};
use walkdir::{DirEntry, WalkDir};

use super::{Check, Report, json, text};
use crate::cli::messages::printable;
use crate::cli::{Outcome, Status, Stop, interrupt};
use crate::wording::{counted, grouped};

/// The files that are taken from a folder, by how their names end.
const ENDINGS: [&str; 5] = [".ll", ".bc", ".log", ".log.gz", ".dagtrace"];
/// How many files may be done while an earlier one, such as one that hangs, is not.
const FILES_AHEAD: usize = 256;

/// What became of a file. A failure that lit expects is none of the user's concern.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Class {
    Clean,
    Faults,
    Incomplete,
    Unusable,
    Expected,
}

struct Done {
    class: Class,
    /// What goes to standard output.
    text: Vec<u8>,
    run_lines: usize,
    checks: (usize, usize),
    is_builtin: bool,
}

#[derive(Default)]
struct Summary {
    /// By [`Class`].
    files: [usize; 5],
    run_lines: usize,
    checks: (usize, usize),
    builtin_files: usize,
    skipped: usize,
}

pub(super) fn run(check: &Check, out: &mut dyn Write) -> Outcome {
    let follows_run_lines = !check.engine.options().llc.ignore_run_lines;
    let count = files(&check.paths).count();
    if count == 0 {
        let endings = ENDINGS.join(", ");
        return Err(Error::new(format!("there is no file to check: none ends in {endings}")).into());
    }
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} files, {eta} left");
    let bar = ProgressBar::new(count as u64).with_style(style.expect("the template is valid"));
    let (mut summary, mut written) = (Summary::default(), Ok(()));
    let ((), interrupted) = interrupt::cancellable(|monitor| {
        // With few files, their RUN lines share the cores.
        let (threads, per_file) = (internal::cores(), (internal::cores() / count).max(1));
        let work = |path: PathBuf| {
            let is_skipped =
                follows_run_lines && !check.paths.contains(&path) && tests_another_tool(&path);
            (!is_skipped).then(|| check_file(check, &path, per_file, monitor))
        };
        internal::in_order(files(&check.paths), threads, FILES_AHEAD, work, |done| {
            if monitor.is_cancelled() {
                return false;
            }
            bar.inc(1);
            let Some(done) = done else {
                summary.skipped += 1;
                return true;
            };
            summary.add(&done);
            if !done.text.is_empty() {
                written = bar.suspend(|| out.write_all(&done.text).and_then(|()| out.flush()));
            }
            written.is_ok()
        });
    });
    bar.finish_and_clear();
    written?;
    if check.json {
        let _ = summary.print(&mut io::stderr());
    } else {
        summary.print(out)?;
    }
    if interrupted { Err(Stop::Interrupted) } else { Ok(summary.status()) }
}

/// A path that is no folder, or that cannot be read, is passed on for its error to be reported.
fn files(paths: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    let walks =
        paths.iter().map(|path| (path, WalkDir::new(path).follow_links(true).sort_by_file_name()));
    walks.flat_map(|(path, walk)| {
        // lit's tests keep their data there.
        let is_data = |entry: &DirEntry| entry.depth() > 0 && entry.file_name() == "Inputs";
        walk.into_iter().filter_entry(move |entry| !is_data(entry)).filter_map(move |entry| {
            match entry {
                Ok(entry) if entry.path().is_dir() => None,
                Ok(entry) if entry.depth() == 0 => Some(entry.into_path()),
                Ok(entry) => {
                    let is_special = entry.path().metadata().is_ok_and(|file| !file.is_file());
                    (is_wanted(entry.path()) && !is_special).then(|| entry.into_path())
                }
                // Its files are being visited already.
                Err(error) if error.loop_ancestor().is_some() => None,
                Err(error) if error.depth() > 0 && error.path().is_some_and(is_stray_link) => None,
                Err(error) => Some(error.path().unwrap_or(path).to_owned()),
            }
        })
    })
}

fn is_wanted(path: &Path) -> bool {
    ENDINGS.iter().any(|ending| path.to_string_lossy().ends_with(ending))
}

/// Whether this is a link to nothing, and not named like an input.
fn is_stray_link(path: &Path) -> bool {
    path.is_symlink() && !path.exists() && !is_wanted(path)
}

/// The IR of a test of opt need not be fit for llc.
fn tests_another_tool(path: &Path) -> bool {
    const HEAD_BYTES: u64 = 1 << 20;
    let mut head = Vec::new();
    let is_ir = path.extension().is_some_and(|extension| extension == "ll");
    if !is_ir
        || File::open(path).and_then(|file| file.take(HEAD_BYTES).read_to_end(&mut head)).is_err()
    {
        return false;
    }
    let head = String::from_utf8_lossy(&head);
    let is_run_line = |line: &str| line.trim_start_matches([';', ' ', '\t']).starts_with("RUN:");
    head.lines().any(is_run_line)
        && dagscope_llvm::run_lines(head.trim_start_matches('\u{feff}')).is_empty()
}

fn check_file(check: &Check, path: &Path, threads: usize, monitor: &Monitor) -> Done {
    let judged = catch_unwind(AssertUnwindSafe(|| check.judge(path, threads, monitor)));
    let bug = || Error::new("dagscope has a bug; please report it with this input");
    let name = path.display().to_string();
    let mut text = Vec::new();
    match judged.unwrap_or_else(|_| Err(bug())) {
        Ok(report) => {
            let class = class_of(&report);
            // Writing to memory cannot fail.
            let _ = if check.json {
                writeln!(text, "{}", json::of_file(path, json::report(&report)))
            } else {
                describe(&printable(&name), &report, class, &mut text)
            };
            let is_builtin = report.trace.source.engine == Engine::Builtin;
            Done { class, text, run_lines: report.lines.len(), checks: report.checks(), is_builtin }
        }
        Err(error) => {
            let _ = if check.json {
                writeln!(text, "{}", json::of_file(path, json::unusable(&error)))
            } else {
                writeln!(text, "{}", printable(&format!("{name}: unusable\n{}", indented(&error))))
            };
            Done { class: Class::Unusable, text, run_lines: 0, checks: (0, 0), is_builtin: false }
        }
    }
}

fn indented(error: &Error) -> String {
    let help = error.diagnostics().iter().filter_map(|diagnostic| diagnostic.help.as_ref());
    let lines = error.to_string() + &help.map(|help| format!("\nhelp: {help}")).collect::<String>();
    format!("  {}", lines.replace('\n', "\n  "))
}

fn class_of(report: &Report) -> Class {
    let has_line = |verdict: Verdict, is_expected: bool| {
        let mut lines = report.lines.iter().filter(|line| line.verdict == verdict);
        lines.any(|line| line.run.expects_failure == is_expected)
    };
    match report.verdict() {
        Verdict::Clean => Class::Clean,
        Verdict::Incomplete => Class::Incomplete,
        Verdict::Faults if report.lines.is_empty() || has_line(Verdict::Faults, false) => {
            Class::Faults
        }
        Verdict::Faults if has_line(Verdict::Incomplete, false) => Class::Incomplete,
        Verdict::Faults => Class::Expected,
    }
}

/// A clean file with nothing to remark on takes no line.
fn describe(name: &str, report: &Report, class: Class, out: &mut dyn Write) -> io::Result<()> {
    let remarks = report.diagnostics().into_iter().filter(|remark| remark.gap.is_none());
    let mut details: Vec<String> = report.missing();
    details.extend(remarks.filter(|_| class != Class::Expected).map(ToString::to_string));
    let with_findings = || report.lines.iter().filter(|line| !line.findings.is_empty());
    details.extend(with_findings().map(|line| text::line_summary(report, line)));
    if details.is_empty() && report.trace.findings.is_empty() {
        return Ok(());
    }
    let word = match class {
        Class::Clean => "clean",
        Class::Faults => "faults",
        Class::Expected => "fails as lit expects",
        Class::Incomplete | Class::Unusable => "incomplete",
    };
    writeln!(out, "{name}: {word}")?;
    for detail in details {
        writeln!(out, "  {}", printable(&detail).replace('\n', "\n  "))?;
    }
    let is_expected = with_findings().next().is_some_and(|line| line.run.expects_failure);
    if is_expected { Ok(()) } else { text::findings(report, out) }
}

impl Summary {
    fn add(&mut self, done: &Done) {
        self.files[done.class as usize] += 1;
        self.run_lines += done.run_lines;
        self.checks = (self.checks.0 + done.checks.0, self.checks.1 + done.checks.1);
        self.builtin_files += usize::from(done.is_builtin);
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
            writeln!(
                out,
                "skipped {} whose RUN lines do not call llc",
                counted(self.skipped, "test")
            )?;
        }
        if self.builtin_files > 0 {
            let files = counted(self.builtin_files, "file");
            writeln!(out, "the built-in pipeline lowered {files}{}", text::NOT_LLVM)?;
        }
        text::checks(self.checks, out)
    }

    fn status(&self) -> Status {
        let has = |class: Class| self.files[class as usize] > 0;
        if has(Class::Faults) {
            Status::Found
        } else if has(Class::Unusable) {
            Status::Unusable
        } else if has(Class::Incomplete) || self.files == [0; 5] {
            Status::Incomplete
        } else {
            Status::Done
        }
    }
}
