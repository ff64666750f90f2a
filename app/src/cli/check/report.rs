//! What `check` finds in one file, over all its compiles.

use std::path::Path;

use dagscope_core::internal::{self, Checked, LineOutcome};
use dagscope_core::{Error, Monitor, Options};
use dagscope_trace::{CheckCounts, Diagnostic, Finding, Severity, Trace, Verdict};

use crate::cli::arguments::input;
use crate::position::PositionRequest;

pub struct Report {
    /// Of the line that is reported on.
    pub trace: Trace,
    pub run_line: Option<usize>,
    pub lines: Vec<LineOutcome>,
}

impl Report {
    pub fn new(
        path: &Path,
        options: &Options,
        position: &PositionRequest,
        threads: usize,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        let mut options = options.clone();
        // The number of a DAG, or the name of a block, means something in one compile only.
        if (position.dag.is_some() || position.block.is_some()) && !options.llc.ignore_run_lines {
            options.llc.run_line.get_or_insert(0);
        }
        let Checked { mut trace, run_line, mut lines, .. } =
            internal::check(&input(path), &options, threads, monitor)?;
        if position.names_a_dag() {
            keep_chosen_findings(position, &mut trace, &mut lines)?;
        }
        Ok(Self { trace, run_line, lines })
    }

    /// The worst of all its compiles.
    pub fn verdict(&self) -> Verdict {
        self.lines.iter().map(|line| line.verdict).max().unwrap_or_else(|| self.trace.verdict())
    }

    /// What was not seen, with the lines that it is about if the file has several.
    pub fn missing(&self) -> Vec<String> {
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
    pub fn diagnostics(&self) -> Vec<&Diagnostic> {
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
    pub fn checks(&self) -> CheckCounts {
        if self.lines.is_empty() {
            return self.trace.checks.counts();
        }
        self.lines.iter().map(|line| line.checks).sum()
    }
}

/// A failure that names no function may be any function's, and always counts.
fn keep_chosen_findings(
    position: &PositionRequest,
    trace: &mut Trace,
    lines: &mut [LineOutcome],
) -> Result<(), Error> {
    let wanted = position.function.as_deref().map(|name| name.trim_start_matches('@'));
    let is_in_function = |finding: &Finding| {
        wanted.is_none() || finding.function.is_none() || finding.function.as_deref() == wanted
    };
    let is_named = |finding: &Finding| wanted.is_some() && finding.function.as_deref() == wanted;
    let dags = match position.matching_dags(trace) {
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
