//! Cutting IR down to the least that still has its finding.
//!
//! LLVM's llvm-reduce does the cutting. It tries each candidate on a program of the caller's, which
//! only has to call [`keeps_finding`].

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use dagscope_llvm::{Llc, Reducer};
use dagscope_trace::{
    Culprit, Error, FileRole, Finding, FindingKind, Monitor, Settings, Trace, files,
};
use serde::{Deserialize, Serialize};

use crate::{EngineChoice, Input, Options, open, shell};

/// A candidate may hang where the input did not. It gets this long, and thrice the input's time.
const LEAST_TIMEOUT: Duration = Duration::from_secs(5);

/// An input with a finding, to be cut down.
///
/// Of a saved trace the IR and the flags are taken as a file's own, but the options choose the llc.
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

    /// The smallest IR found that has the same first finding, or the smallest so far if `monitor`
    /// is cancelled. A comment in its first line carries the settings that it needs.
    ///
    /// `checker` is a program and its arguments. It is run, with no shell, with two more arguments,
    /// and must exit with 0 exactly when [`keeps_finding`] holds for those.
    pub fn run(&self, checker: &[OsString], monitor: &Monitor) -> Result<String, Error> {
        let Self { name, options, trace, first_run } = self;
        let (Some(ir), Some(settings)) =
            (trace.file_with_role(FileRole::Ir), &trace.source.settings)
        else {
            return Err(Error::new(format!("{name} holds no IR to reduce")));
        };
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
        let mut llc_flags: &[String] = &[];
        match settings {
            Settings::Llc { flags, .. } => {
                goal.aim_at_llc(flags, options, monitor)?;
                llc_flags = flags;
            }
            Settings::Builtin { target, rules, switches, .. } => {
                let folder = Path::new(&*ir.name).parent().unwrap_or("".as_ref());
                goal.aim_at_pipeline(target, rules, switches, folder);
            }
        }
        let encoded = serde_json::to_vec(&goal).map_err(|error| Error::new(error.to_string()))?;
        let lost = || {
            let (kind, source) = (finding.kind.name(), &trace.source);
            let message = format!("the {kind} that {source} gave for {name} does not come back");
            Error::new(message)
        };

        let reducer = Reducer::find(&options.llc, llc_flags, monitor)?;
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

/// Whether the IR in `candidate` has the finding that a [`Reduction`] described in `goal`.
pub fn keeps_finding(goal: &Path, candidate: &Path) -> bool {
    let goal =
        std::fs::read(goal).ok().and_then(|bytes| serde_json::from_slice::<Goal>(&bytes).ok());
    goal.zip(files::read_text(candidate).ok()).is_some_and(|(goal, ir)| goal.is_met_by(&ir))
}

/// The finding to keep, and how to look for it from another folder.
#[derive(Serialize, Deserialize)]
struct Goal {
    kind: FindingKind,
    culprit: Culprit,
    /// A comment with the settings of the first run. Like any file's, they are vetted when read.
    header: String,
    llc: Option<PathBuf>,
    /// The caller's own flags.
    flags: Vec<String>,
    timeout: Option<Duration>,
    memory_mib: Option<u64>,
    target: Option<String>,
    rules: Vec<PathBuf>,
    meanings: Vec<PathBuf>,
    prove: bool,
    solver: Option<PathBuf>,
    solver_timeout: Option<Duration>,
}

impl Goal {
    fn new(finding: &Finding, options: &Options, timeout: Option<Duration>) -> Self {
        Self {
            kind: finding.kind,
            culprit: finding.culprit.clone(),
            header: String::new(),
            llc: None,
            flags: Vec::new(),
            timeout,
            memory_mib: options.llc.memory_mib,
            target: None,
            rules: Vec::new(),
            meanings: options.meanings.iter().filter_map(|path| path.canonicalize().ok()).collect(),
            prove: options.prove,
            solver: options
                .solver
                .as_ref()
                .map(|name| name.canonicalize().unwrap_or_else(|_| name.clone())),
            solver_timeout: options.solver_timeout,
        }
    }

    /// The flags of a saved trace may be a stranger's, so they give only the header.
    fn aim_at_llc(
        &mut self,
        flags: &[String],
        options: &Options,
        monitor: &Monitor,
    ) -> Result<(), Error> {
        let llc = Llc::find(&options.llc, monitor)?;
        let flags =
            dagscope_llvm::merge_flags(llc.harmless_flags(flags, monitor), &options.llc.flags);
        self.header = format!("; RUN: llc{} < %s\n", spelled(flags.iter().map(String::as_str)));
        self.llc = Some(llc.path);
        self.flags = options.llc.flags.iter().map(|flag| dagscope_llvm::anchored(flag)).collect();
        Ok(())
    }

    /// `folder` holds the IR. The header can name only the files that lie in it or below.
    fn aim_at_pipeline(
        &mut self,
        target: &str,
        rules: &[String],
        switches: &[(String, String)],
        folder: &Path,
    ) {
        let existing = |path: &str| Path::new(path).canonicalize().ok().filter(|it| it.is_file());
        let beside = |path: &str| {
            let relative = Path::new(path).strip_prefix(folder).ok().filter(|it| it.is_relative());
            relative.map(|path| path.display().to_string())
        };
        let mut carried = vec![("--engine", "builtin".to_owned())];
        self.target = existing(target).map(|file| file.display().to_string());
        match self.target {
            Some(_) => carried.extend(beside(target).map(|path| ("--target", path))),
            None => carried.push(("--target", target.to_owned())),
        }
        for path in rules {
            if let Some(file) = existing(path) {
                self.rules.push(file);
                carried.extend(beside(path).map(|path| ("--rules", path)));
            }
        }
        carried
            .extend(switches.iter().map(|(name, value)| ("--option", format!("{name}={value}"))));
        let carried = carried.iter().flat_map(|(name, value)| [*name, value]);
        self.header = format!("; dagscope:{}\n", spelled(carried));
    }

    fn options(&self) -> Options {
        let engine = if self.llc.is_some() { EngineChoice::Llc } else { EngineChoice::Builtin };
        let mut options = Options { engine, skip_explanations: true, ..Options::default() };
        options.skip_miscompile_check =
            !matches!(self.kind, FindingKind::Miscompile | FindingKind::MorePoison);
        options.meanings.clone_from(&self.meanings);
        (options.prove, options.solver_timeout) = (self.prove, self.solver_timeout);
        options.solver.clone_from(&self.solver);
        options.llc.path.clone_from(&self.llc);
        options.llc.flags.clone_from(&self.flags);
        options.llc.timeout = self.timeout;
        options.llc.memory_mib = self.memory_mib;
        options.builtin.target.clone_from(&self.target);
        options.builtin.rules.clone_from(&self.rules);
        options
    }

    fn is_met_by(&self, ir: &str) -> bool {
        let input = Input::text("reduced.ll", &format!("{}{ir}", self.header));
        let trace = open(&input, &self.options(), &Monitor::default());
        trace.is_ok_and(|trace| {
            trace
                .findings
                .iter()
                .any(|found| found.kind == self.kind && found.culprit == self.culprit)
        })
    }
}

/// Words for one line of comment, each after a space.
fn spelled<'a>(words: impl Iterator<Item = &'a str>) -> String {
    words.map(|word| format!(" {}", shell::quoted(&word.replace(char::is_control, " ")))).collect()
}
