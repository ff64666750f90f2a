//! Which llc would be used, how it can be traced, and what to install if it cannot.

use std::fmt;

use dagscope_trace::{DagStage, Diagnostic, Error, FileRole, Monitor, SourceFile, Trace};

use super::choice::named;
use super::find::{HOW_TO_INSTALL, installed, is_same_file};
use super::{Job, Llc, Module, Probe, SmtSolver, run_with_probe};
use crate::LlcOptions;

/// What [`doctor`] found. It displays as a few lines for a person.
#[derive(Clone, Debug)]
pub struct Report {
    lines: Vec<String>,
    can_trace: bool,
}

impl Report {
    /// Whether the llc that would be used can be traced.
    pub fn can_trace(&self) -> bool {
        self.can_trace
    }

    fn add(&mut self, heading: &str, text: impl fmt::Display) {
        self.lines.push(format!("{heading:<9}{text}"));
    }

    fn add_advice(&mut self, heading: &str, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            self.add(heading, &diagnostic.message);
            if let Some(help) = &diagnostic.help {
                self.add("To fix:", help);
            }
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.lines.join("\n"))
    }
}

/// Examines the llc that these options choose, building and trying its probe, and lists the others.
pub fn doctor(options: &LlcOptions, monitor: &Monitor) -> Report {
    let mut report = Report { lines: Vec::new(), can_trace: false };
    let found = Llc::find(options, monitor);
    match &found {
        Ok(llc) => {
            let origin = named(options).map_or("PATH", |(_, origin)| origin);
            report.add("llc:", format!("{} (from {origin})", llc.path.display()));
            let assertions = if llc.version.assertions { "with" } else { "without" };
            report.add("Version:", format!("{}, {assertions} assertions", llc.version.number));
            if let Some(folder) = llc.source_folder() {
                report.add("Source:", folder.display());
            }
            examine(llc, &mut report, monitor);
        }
        Err(error) => report.add_advice("llc:", error.diagnostics()),
    }
    let is_chosen = |path: &_| found.as_ref().is_ok_and(|llc| is_same_file(&llc.path, path));
    let others = installed().into_iter().filter(|path| !is_chosen(path.as_path()));
    for (index, llc) in others.filter_map(|path| Llc::identify(&path, monitor).ok()).enumerate() {
        let how = match Probe::obstacle(&llc, monitor) {
            None => "can be traced with the probe".to_owned(),
            Some(_) if llc.has_debug_log() => "can be traced through its debug log".to_owned(),
            Some(obstacle) => obstacle.help.unwrap_or_else(|| HOW_TO_INSTALL.to_owned()),
        };
        let heading = if index == 0 { "Others:" } else { "" };
        report.add(heading, format!("{} ({}): {how}", llc.name, llc.version.number));
    }
    match SmtSolver::find(None, monitor) {
        Ok(solver) => report.add("Solver:", solver),
        Err(error) => report.add_advice("Solver:", error.diagnostics()),
    }
    report
}

fn examine(llc: &Llc, report: &mut Report, monitor: &Monitor) {
    let probe = Probe::get(llc, monitor).map_err(|obstacle| Error::from(*obstacle));
    match probe.and_then(|probe| Ok((try_out(llc, &probe, monitor)?, probe))) {
        Ok((trace, probe)) => {
            report.can_trace = true;
            report.add("Tracing:", "with the probe, which sees every step");
            report.add("Probe:", probe.library.display());
            let steps: usize = trace.recordings.iter().map(|dag| dag.step_count()).sum();
            report.add(
                "Tried:",
                format!("a small function for {}, in {steps} steps", trace.source.target),
            );
            report.add_advice("Lacks:", &probe.losses().collect::<Vec<_>>());
        }
        Err(error) => {
            report.can_trace = llc.has_debug_log();
            let how = if report.can_trace {
                "through its debug log, which leaves some changes to be inferred"
            } else {
                "not possible; only IR for a built-in target is lowered, and not by LLVM"
            };
            report.add("Tracing:", how);
            report.add_advice("Probe:", error.diagnostics());
        }
    }
}

/// Traces a function for the default target or, as a build may have none, for one of the others.
fn try_out(llc: &Llc, probe: &Probe, monitor: &Monitor) -> Result<Trace, Error> {
    const MAX_OTHER_TARGETS: usize = 3;
    let ir = "define i32 @f(i32 %x) {\n  %y = mul i32 %x, 8\n  ret i32 %y\n}\n";
    let file = SourceFile::new("doctor.ll", FileRole::Ir, ir);
    let attempt = |flags: Vec<String>| -> Result<Trace, Error> {
        let options = LlcOptions { flags, ..LlcOptions::default() };
        let job = Job::new(llc.clone(), Module::Text(&file), &options, monitor)?;
        let trace = run_with_probe(&job, probe, monitor)??;
        let dag = trace.recordings.first();
        let failure = dag.and_then(|dag| dag.failure.as_ref()).or(trace.failure.as_ref());
        let fault = match failure {
            Some(failure) => &failure.message,
            None if dag.is_some_and(|dag| dag.stage(DagStage::Select).is_some()) => {
                return Ok(trace);
            }
            None => "it saw no instruction selection",
        };
        Err(Error::new(format!("the probe fails to trace a small function: {fault}")))
    };
    let targets = llc.version.targets.iter().take(MAX_OTHER_TARGETS);
    let mut others = targets.map(|target| attempt(vec![format!("-march={target}")]));
    attempt(Vec::new()).or_else(|error| others.find(Result::is_ok).unwrap_or(Err(error)))
}
