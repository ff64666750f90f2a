//! Cutting IR down to the least that still has its finding.
//!
//! LLVM's llvm-reduce does the cutting. It tries each candidate on a program of the caller's, which
//! only has to call [`keeps_finding`].

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::llc::{self, Reducer};
use crate::trace::{Engine, FileRole, Finding, FindingKind, Trace};
use crate::{EngineChoice, Error, Input, Monitor, Options, files, open};

/// A candidate may hang where the input did not. It gets this long, and thrice the input's time.
const LEAST_TIMEOUT: Duration = Duration::from_secs(5);

/// The smallest IR found that has the same first finding as `input`, or the smallest so far if
/// `monitor` is cancelled. A comment in its first line carries the settings that it needs.
///
/// `checker` is a program and its arguments. It is run, with no shell, with two more arguments, and
/// must exit with 0 exactly when [`keeps_finding`] holds for those.
pub fn reduce(
    input: &Input,
    options: &Options,
    checker: &[OsString],
    monitor: &Monitor,
) -> Result<String, Error> {
    let (name, start) = (input.name(), Instant::now());
    let trace = open(input, options, monitor)?;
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
        _ => Some(LEAST_TIMEOUT + 3 * start.elapsed()),
    };
    let goal = Goal::new(&trace, finding, options, timeout);
    let encoded = serde_json::to_vec(&goal).map_err(|error| Error::new(error.to_string()))?;

    let reducer = Reducer::find(&goal.options().llc, monitor)?;
    let reduced = reducer.run(&ir.text, checker, &encoded, monitor)?;
    let is_kept = |line: &&str| {
        !line.starts_with("; ModuleID") && !line.starts_with("source_filename") && !is_setting(line)
    };
    let lines: Vec<&str> = reduced.lines().filter(is_kept).collect();
    let reduced = format!("{}{}\n", goal.header, lines.join("\n").trim());
    if !goal.is_met_by(&reduced) {
        let kind = finding.kind.name();
        return Err(Error::new(format!("the {kind} in {name} does not come back on every run")));
    }
    Ok(reduced)
}

/// Whether the IR in `candidate` has the finding that [`reduce`] described in `goal`.
pub fn keeps_finding(goal: &Path, candidate: &Path) -> bool {
    let goal =
        std::fs::read(goal).ok().and_then(|bytes| serde_json::from_slice::<Goal>(&bytes).ok());
    goal.zip(files::read_text(candidate).ok())
        .is_some_and(|(goal, ir)| goal.is_met_by(&format!("{}{ir}", goal.header)))
}

/// The finding to keep, and how to look for it from another folder.
#[derive(Serialize, Deserialize)]
struct Goal {
    signature: String,
    /// The comments that carry settings, which llvm-reduce drops.
    header: String,
    llc: Option<PathBuf>,
    flags: Vec<String>,
    timeout: Option<Duration>,
    memory_mib: Option<u64>,
    target: Option<String>,
    rules: Vec<PathBuf>,
    switches: Vec<(String, String)>,
}

impl Goal {
    fn new(trace: &Trace, finding: &Finding, options: &Options, timeout: Option<Duration>) -> Self {
        let absolute = |name: &str| {
            let file = Path::new(name).canonicalize().ok().filter(|path| path.is_file());
            file.unwrap_or_else(|| name.into())
        };
        let (llc, flags) = match &trace.source.command[..] {
            [llc, flags @ .., _] if trace.source.engine == Engine::Llc => (Some(llc.into()), flags),
            _ => (None, &[][..]),
        };
        let header = if llc.is_some() {
            let words = flags.iter().map(|flag| format!(" {}", quoted(flag)));
            format!("; RUN: llc{} < %s\n", words.collect::<String>())
        } else {
            let lines = trace.files.iter().take(1).flat_map(|file| file.text.lines());
            lines.filter(|line| is_directive(line)).flat_map(|line| [line, "\n"]).collect()
        };
        // The command holds the file's settings as well as the caller's.
        let values = |name: &'static str| {
            let pairs = trace.source.command.windows(2).filter(move |pair| pair[0] == name);
            pairs.map(|pair| pair[1].as_str())
        };
        let switches = values("--option").filter_map(|switch| switch.split_once('='));
        Self {
            signature: signature(finding),
            header,
            llc,
            flags: flags.iter().map(|flag| llc::anchored(flag)).collect(),
            timeout,
            memory_mib: options.llc.memory_mib,
            target: values("--target").next().map(|name| absolute(name).display().to_string()),
            rules: values("--rules").map(absolute).collect(),
            switches: switches.map(|(name, value)| (name.to_owned(), value.to_owned())).collect(),
        }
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
        options.builtin.switches.clone_from(&self.switches);
        options
    }

    fn is_met_by(&self, ir: &str) -> bool {
        let trace = open(&Input::text("reduced.ll", ir), &self.options(), &Monitor::default());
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

fn is_directive(line: &str) -> bool {
    line.trim_start().trim_start_matches([';', ' ', '\t']).starts_with("dagscope:")
}

fn is_setting(line: &str) -> bool {
    is_directive(line) || (line.trim_start().starts_with(';') && line.contains("RUN:"))
}

/// A flag as a `RUN:` line takes it. Most need no quotes, although they hold `=` or `,`.
fn quoted(flag: &str) -> String {
    let is_plain = flag.chars().all(|c| c.is_ascii_alphanumeric() || "-_=+,.:/".contains(c));
    if is_plain { flag.to_owned() } else { format!("'{}'", flag.replace(['\'', '\n'], "")) }
}
