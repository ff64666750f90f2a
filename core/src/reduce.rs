//! Cutting IR down to the least that still has its finding.
//!
//! LLVM's llvm-reduce does the cutting. It tries each candidate on a program of the caller's, which
//! only has to call [`keeps_finding`].

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::llc::{self, Llc, Reducer};
use crate::trace::{Engine, FileRole, Finding, FindingKind, Source, Trace};
use crate::{EngineChoice, Error, Input, Monitor, Options, files, open, shell};

/// A candidate may hang where the input did not. It gets this long, and thrice the input's time.
const LEAST_TIMEOUT: Duration = Duration::from_secs(5);

/// The smallest IR found that has the same first finding as `input`, or the smallest so far if
/// `monitor` is cancelled. A comment in its first line carries the settings that it needs.
///
/// Of a saved trace the IR and the flags are taken as a file's own, but `options` choose the llc.
///
/// `checker` is a program and its arguments. It is run, with no shell, with two more arguments, and
/// must exit with 0 exactly when [`keeps_finding`] holds for those.
pub fn reduce(
    input: &Input,
    options: &Options,
    checker: &[OsString],
    monitor: &Monitor,
) -> Result<String, Error> {
    Reduction::new(input, options, monitor)?.run(checker, monitor)
}

/// [`reduce`] in two parts, for a caller that wants to see the first run.
pub struct Reduction<'a> {
    name: String,
    options: &'a Options,
    trace: Trace,
    first_run: Duration,
}

impl<'a> Reduction<'a> {
    /// Opens the input.
    pub fn new(input: &Input, options: &'a Options, monitor: &Monitor) -> Result<Self, Error> {
        let (name, start) = (input.name(), Instant::now());
        let trace = open(input, options, monitor)?;
        if monitor.is_cancelled() {
            return Err(Error::new(format!("reducing {name} was cancelled before it began")));
        }
        Ok(Self { name, options, trace, first_run: start.elapsed() })
    }

    /// The trace of the whole input.
    pub fn trace(&self) -> &Trace {
        &self.trace
    }

    /// Does the cutting.
    pub fn run(&self, checker: &[OsString], monitor: &Monitor) -> Result<String, Error> {
        let Self { name, options, trace, first_run } = self;
        let ir = trace.file_with_role(FileRole::Ir).filter(|_| trace.source.engine != Engine::Log);
        let ir = ir.ok_or_else(|| Error::new(format!("{name} holds no IR to reduce")))?;
        let finding = trace.findings.first().ok_or_else(|| {
            Error::new(format!(
                "{name} has no finding with {}, so there is nothing to keep",
                trace.source
            ))
        })?;
        let timeout = match finding.kind {
            FindingKind::Limit => options.llc.timeout,
            _ => Some(LEAST_TIMEOUT + 3 * *first_run),
        };
        let mut goal = Goal::new(finding, options, timeout);
        if trace.source.engine == Engine::Llc {
            goal.aim_at_llc(&trace.source, options, monitor)?;
        } else {
            goal.aim_at_pipeline(
                &trace.source,
                Path::new(&*ir.name).parent().unwrap_or("".as_ref()),
            );
        }
        let encoded = serde_json::to_vec(&goal).map_err(|error| Error::new(error.to_string()))?;
        let lost = || {
            let (kind, source) = (finding.kind.name(), &trace.source);
            let message = format!("the {kind} that {source} gave for {name} does not come back");
            Error::new(message)
        };

        let reducer = Reducer::find(&options.llc, &trace.source.command, monitor)?;
        let whole = bare(&ir.text);
        let reduced = reducer.run(&whole, checker, &encoded, monitor);
        let reduced =
            bare(&reduced.map_err(|error| if goal.is_met_by(&whole) { error } else { lost() })?);
        if goal.is_met_by(&reduced) { Ok(goal.header + &reduced) } else { Err(lost()) }
    }
}

/// IR without its file's name and its lines of comment, whose settings the header replaces.
fn bare(ir: &str) -> String {
    let is_kept =
        |line: &&str| !line.trim_start().starts_with(';') && !line.starts_with("source_filename");
    let lines: Vec<&str> = ir.lines().filter(is_kept).collect();
    format!("{}\n", lines.join("\n").trim())
}

/// Whether the IR in `candidate` has the finding that [`reduce`] described in `goal`.
pub fn keeps_finding(goal: &Path, candidate: &Path) -> bool {
    let goal =
        std::fs::read(goal).ok().and_then(|bytes| serde_json::from_slice::<Goal>(&bytes).ok());
    goal.zip(files::read_text(candidate).ok()).is_some_and(|(goal, ir)| goal.is_met_by(&ir))
}

/// The finding to keep, and how to look for it from another folder.
#[derive(Default, Serialize, Deserialize)]
struct Goal {
    signature: String,
    /// A comment with the settings of the first run. Like any file's, they are vetted when read.
    header: String,
    llc: Option<PathBuf>,
    /// The caller's own flags.
    flags: Vec<String>,
    timeout: Option<Duration>,
    memory_mib: Option<u64>,
    target: Option<String>,
    rules: Vec<PathBuf>,
}

impl Goal {
    fn new(finding: &Finding, options: &Options, timeout: Option<Duration>) -> Self {
        let memory_mib = options.llc.memory_mib;
        Self { signature: signature(finding), timeout, memory_mib, ..Self::default() }
    }

    /// The command of a saved trace may be a stranger's, so it gives only the header.
    fn aim_at_llc(
        &mut self,
        source: &Source,
        options: &Options,
        monitor: &Monitor,
    ) -> Result<(), Error> {
        let flags = if let [_, flags @ .., _] = &source.command[..] { flags } else { &[] };
        let llc = Llc::find(&options.llc, monitor)?;
        let flags = llc::merge_flags(llc.harmless_flags(flags, monitor), &options.llc.flags);
        self.header = format!("; RUN: llc{} < %s\n", spelled(flags.iter().map(String::as_str)));
        self.llc = Some(llc.path);
        self.flags = options.llc.flags.iter().map(|flag| llc::anchored(flag)).collect();
        Ok(())
    }

    /// The command holds the file's settings as well as the caller's. `folder` holds the IR.
    fn aim_at_pipeline(&mut self, source: &Source, folder: &Path) {
        let mut carried = vec!["--engine", "builtin"];
        for pair in source.command.windows(2) {
            let (name, value) = (pair[0].as_str(), pair[1].as_str());
            let file = Path::new(value).canonicalize().ok().filter(|path| path.is_file());
            let beside = Path::new(value).strip_prefix(folder).ok().filter(|at| at.is_relative());
            match (name, file) {
                ("--target", Some(file)) => self.target = Some(file.display().to_string()),
                ("--rules", Some(file)) => self.rules.push(file),
                ("--target" | "--option", _) => {
                    carried.extend([name, value]);
                    continue;
                }
                _ => continue,
            }
            carried.extend(beside.and_then(Path::to_str).into_iter().flat_map(|at| [name, at]));
        }
        self.header = format!("; dagscope:{}\n", spelled(carried.into_iter()));
    }

    fn options(&self) -> Options {
        let engine = if self.llc.is_some() { EngineChoice::Llc } else { EngineChoice::Builtin };
        let mut options = Options { engine, ..Options::default() };
        options.skip_miscompile_check = !self.signature.starts_with(FindingKind::Miscompile.name());
        options.llc.path.clone_from(&self.llc);
        options.llc.flags.clone_from(&self.flags);
        (options.llc.timeout, options.llc.memory_mib) = (self.timeout, self.memory_mib);
        options.builtin.target.clone_from(&self.target);
        options.builtin.rules.clone_from(&self.rules);
        options
    }

    fn is_met_by(&self, ir: &str) -> bool {
        let input = Input::text("reduced.ll", &format!("{}{ir}", self.header));
        let trace = open(&input, &self.options(), &Monitor::default());
        trace.is_ok_and(|trace| {
            trace.findings.iter().any(|found| signature(found) == self.signature)
        })
    }
}

/// What makes two findings the same fault: their kind, and the operation at fault or else the words.
fn signature(finding: &Finding) -> String {
    let words = || {
        let words = finding.message.split(" on function").next().unwrap_or_default();
        let words = words.rsplit("): ").next().unwrap_or_default();
        format!("{:?} {}", finding.stage, words.replace(|c: char| c.is_ascii_digit(), ""))
    };
    let detail = match finding.kind {
        // A period may be cut at any of its rewrites.
        FindingKind::CombinerLoop | FindingKind::LegalizerLoop => String::new(),
        _ => finding.nodes.first().map_or_else(words, |node| node.opcode.to_string()),
    };
    format!("{}: {detail}", finding.kind.name())
}

/// Words for one line of comment, each after a space.
fn spelled<'a>(words: impl Iterator<Item = &'a str>) -> String {
    words.map(|word| format!(" {}", shell::quoted(&word.replace(char::is_control, " ")))).collect()
}
