//! Which llc would be used, how it can be traced, and what to install if it cannot.

use std::fmt;

use dagscope_trace::{Diagnostic, Error, FileRole, Monitor, SourceFile};

use super::choice::named;
use super::find::{HOW_TO_INSTALL, installed, is_same_file};
use super::{Job, Llc, Module, Probe, run_with_probe};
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
    report
}

fn examine(llc: &Llc, report: &mut Report, monitor: &Monitor) {
    let probe = Probe::get(llc, monitor).map_err(|obstacle| Error::from(*obstacle));
    match probe.and_then(|probe| try_out(llc, &probe, monitor).map(|()| probe)) {
        Ok(probe) => {
            report.can_trace = true;
            report.add("Tracing:", "with the probe, which sees every step");
            report.add("Probe:", probe.library.display());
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

/// Fails only if llc does not load the probe: a build may well have no default target to try it on.
fn try_out(llc: &Llc, probe: &Probe, monitor: &Monitor) -> Result<(), Error> {
    let file = SourceFile::new("empty.ll", FileRole::Ir, "");
    let job = Job::new(llc.clone(), Module::Text(&file), &LlcOptions::default(), monitor)?;
    match run_with_probe(&job, probe, monitor) {
        Ok(Err(obstacle)) => Err(obstacle.into()),
        Ok(Ok(_)) | Err(_) => Ok(()),
    }
}
