//! `dagscope check`

mod batch;
mod json;
mod text;

use std::io::Write;
use std::path::{Path, PathBuf};

use dagscope_core::internal::{self, Checked, LineOutcome};
use dagscope_core::{Error, Monitor};
use dagscope_trace::{Diagnostic, Finding, Severity, Trace, Verdict};

pub(super) use self::json::label;
use super::arguments::{EngineArguments, input};
use super::{Outcome, Status, Stop, load, messages};
use crate::position::PositionRequest;

#[derive(Debug, clap::Args)]
pub struct Check {
    /// Print JSON, with every DAG and its stages; for several files, an object a line
    #[arg(long)]
    json: bool,
    /// IR, bitcode, logs, pasted text or traces, or folders of them; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    engine: EngineArguments,
    #[command(flatten)]
    position: PositionRequest,
}

impl Check {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let path = match &self.paths[..] {
            [path] if !path.is_dir() => path,
            _ => return batch::run(&self, out),
        };
        let (report, interrupted) =
            load::with_progress(|monitor| self.judge(path, internal::cores(), monitor))?;
        if interrupted {
            return Err(Stop::Interrupted);
        }
        report.diagnostics().into_iter().for_each(messages::diagnostic);
        if self.json {
            writeln!(out, "{:#}", json::report(&report))?;
        } else {
            text::report(&report, out)?;
        }
        Ok(match report.verdict() {
            Verdict::Clean => Status::Done,
            Verdict::Faults => Status::Found,
            Verdict::Incomplete => Status::Incomplete,
        })
    }

    fn judge(&self, path: &Path, threads: usize, monitor: &Monitor) -> Result<Report, Error> {
        let mut options = self.engine.options();
        // The number of a DAG, or the name of a block, means something in one compile only.
        if (self.position.dag.is_some() || self.position.block.is_some())
            && !options.llc.ignore_run_lines
        {
            options.llc.run_line.get_or_insert(0);
        }
        let Checked { mut trace, run_line, mut lines, .. } =
            dagscope_core::internal::check(&input(path), &options, threads, monitor)?;
        if self.position.names_a_dag() {
            self.keep_chosen_findings(&mut trace, &mut lines)?;
        }
        Ok(Report { trace, run_line, lines })
    }

    /// A failure that names no function may be any function's, and always counts.
    fn keep_chosen_findings(
        &self,
        trace: &mut Trace,
        lines: &mut [LineOutcome],
    ) -> Result<(), Error> {
        let wanted = self.position.function.as_deref().map(|name| name.trim_start_matches('@'));
        let is_in_function = |finding: &Finding| {
            wanted.is_none() || finding.function.is_none() || finding.function.as_deref() == wanted
        };
        let is_named =
            |finding: &Finding| wanted.is_some() && finding.function.as_deref() == wanted;
        let dags = match self.position.matching_dags(trace) {
            Err(_) if trace.findings.iter().any(is_named) => Vec::new(),
            dags => dags?,
        };
        let is_one_compile = lines.len() == 1;
        let counts = |finding: &Finding| match finding.dag {
            Some(dag) => dags.contains(&dag),
            None => is_in_function(finding),
        };
        trace.findings.retain(counts);
        for line in lines {
            line.findings.retain(|it| if is_one_compile { counts(it) } else { is_in_function(it) });
            let has_error = line.findings.iter().any(|it| it.severity == Severity::Error);
            line.verdict = Verdict::of(has_error, &line.missing);
        }
        Ok(())
    }
}

/// What is said of one file.
struct Report {
    /// Of the line that is reported on.
    trace: Trace,
    run_line: Option<usize>,
    lines: Vec<LineOutcome>,
}

impl Report {
    /// The worst of all its compiles.
    fn verdict(&self) -> Verdict {
        self.lines.iter().map(|line| line.verdict).max().unwrap_or_else(|| self.trace.verdict())
    }

    /// What was not seen, with the lines that it is about if the file has several.
    fn missing(&self) -> Vec<String> {
        if self.lines.len() <= 1 {
            return self.trace.missing();
        }
        let mut missing: Vec<(&String, Vec<String>)> = Vec::new();
        for line in &self.lines {
            for what in &line.missing {
                match missing.iter_mut().find(|(known, _)| *known == what) {
                    Some((_, lines)) => lines.push(line.index.to_string()),
                    None => missing.push((what, vec![line.index.to_string()])),
                }
            }
        }
        let sentence = |(what, lines): (&String, Vec<String>)| {
            let plural = if lines.len() == 1 { "" } else { "s" };
            format!("{what} (RUN line{plural} {})", lines.join(", "))
        };
        missing.into_iter().map(sentence).collect()
    }

    /// The remarks on all its compiles, each once.
    fn diagnostics(&self) -> Vec<&Diagnostic> {
        let mut all: Vec<&Diagnostic> = self.trace.diagnostics.iter().collect();
        let others = self.lines.iter().filter(|line| Some(line.index) != self.run_line);
        for diagnostic in others.flat_map(|line| &line.diagnostics) {
            if !all.contains(&diagnostic) {
                all.push(diagnostic);
            }
        }
        all
    }

    /// How many rewrites of all its compiles were checked, and how many were not.
    fn checks(&self) -> (usize, usize) {
        if self.lines.is_empty() {
            return (self.trace.checks.checked, self.trace.checks.unchecked);
        }
        let each = || self.lines.iter().map(|line| line.checks);
        (each().map(|(checked, _)| checked).sum(), each().map(|(_, unchecked)| unchecked).sum())
    }
}
