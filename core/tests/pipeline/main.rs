//! The built-in pipeline as a user meets it: the samples, faulty rules, limits and cancelling.

mod founding;
mod limits;
mod rules;
mod why_not;

use std::path::{Path, PathBuf};

use dagscope_core::{EngineChoice, Input, Monitor, Options, open};
use dagscope_trace::{DagStage, Finding, Recording, Severity, Step, Trace};

fn sample(name: &str) -> Input {
    Input::File(samples().join(name))
}

fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../sample_inputs")
}

/// A setting is `NAME=VALUE` for a switch, or else a target.
fn options(settings: &[&str]) -> Options {
    let mut options = Options::default();
    options.engine = EngineChoice::Builtin;
    for setting in settings {
        match setting.split_once('=') {
            Some((name, value)) => options.builtin.switches.push((name.into(), value.into())),
            None => options.builtin.target = Some((*setting).to_owned()),
        }
    }
    options
}

fn lower(input: &Input, settings: &[&str]) -> Trace {
    open(input, &options(settings), &Monitor::default()).unwrap()
}

/// The kinds of the errors and warnings.
fn faults(trace: &Trace) -> Vec<&'static str> {
    let faults = trace.findings.iter().filter(|finding| finding.severity != Severity::Note);
    faults.map(|finding| finding.kind.name()).collect()
}

fn is_emitted(recording: &Recording) -> bool {
    recording.stage(DagStage::Emit).is_some_and(|span| span.complete)
}

#[track_caller]
fn assert_healthy(trace: &Trace) {
    assert_eq!(faults(trace), [""; 0], "{}", trace.files[0].name);
    assert_eq!(trace.diagnostics, []);
    assert!(trace.recordings.iter().all(|recording| is_emitted(recording)));
}

/// The step that a finding of the first DAG blames.
fn blamed<'a>(trace: &'a Trace, finding: &Finding) -> &'a Step {
    trace.recordings[0].step(finding.step.unwrap()).unwrap()
}

fn step_names(recording: &Recording) -> Vec<&str> {
    recording.steps().map(|step| &*step.cause.name).collect()
}
