//! Analysis of a trace, blind to its source. One file per kind of finding.
//!
//! A healthy compile must give no error and no warning, so each kind says nothing when in doubt.

mod cross_class_copy;
mod cycle;
mod failure;
mod ill_formed;
mod illegal_after_legalization;
mod in_passes;
mod legalized;
mod loops;
mod setcc_type;

use std::sync::atomic::{AtomicUsize, Ordering};

use dagscope_trace::{
    Checks, Culprit, Edit, Error, Evidence, Finding, FindingKind, Gap, Monitor, NodeId, Recording,
    Trace,
};
use rayon::prelude::*;

use crate::check::{Checker, Rigour};

/// The analyses of one recording, given by its index. Causes come before their effects.
const ANALYSES: &[fn(&Trace, usize) -> Vec<Finding>] = &[
    ill_formed::find,
    cycle::find,
    loops::find,
    setcc_type::find,
    illegal_after_legalization::find,
    cross_class_copy::find,
];

/// Fills in a trace's findings, on all cores: errors first, then in the order of the recordings.
///
/// Fails if one of the trace's files of meanings has a mistake.
pub fn analyse(trace: &mut Trace, mut rigour: Rigour<'_>, monitor: &Monitor) -> Result<(), Error> {
    if trace.has_gap(Gap::OtherCompile) {
        rigour = Rigour::Skip;
    } else {
        trace.findings = structural_findings(trace);
    }
    let checker = Checker::new(trace, rigour, monitor)?;
    let (count, done) = (trace.recordings.len(), AtomicUsize::new(0));
    // A window can show the rest meanwhile, should this take long.
    monitor.publish(|| trace.clone());
    let doing =
        if matches!(rigour, Rigour::Prove(_)) { "Proving the steps" } else { "Checking the steps" };
    let check = |dag: usize| {
        let outcome = checker.check(dag);
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        monitor.report(doing, Some(done as f32 / count as f32));
        outcome
    };
    let (found, judged): (Vec<_>, Vec<_>) = (0..count).into_par_iter().map(check).unzip();
    trace.checks = Checks::new(judged);
    trace.findings.extend(found.into_iter().flatten());
    in_passes::name_generic_passes(trace);
    // A failure is the effect of whatever else its DAG has.
    let order = |finding: &Finding| {
        (finding.severity, finding.dag.unwrap_or(usize::MAX), failure::is_an_ending(finding.kind))
    };
    trace.findings.sort_by_key(order);
    Ok(())
}

/// All but the miscompiles.
fn structural_findings(trace: &Trace) -> Vec<Finding> {
    let of_dag = |dag: usize| {
        let recording = &trace.recordings[dag];
        let mut found: Vec<Finding> = ANALYSES
            .iter()
            .filter(|_| !recording.is_generic())
            .flat_map(|find| find(trace, dag))
            .collect();
        if let Some(stop) = &recording.failure {
            failure::account_for(stop, Some(recording), &mut found);
        }
        found.into_iter().map(move |finding| placed(finding, dag, recording))
    };
    let dags = (0..trace.recordings.len()).into_par_iter();
    let mut findings: Vec<Finding> = dags.flat_map_iter(of_dag).collect();
    findings.extend(cross_class_copy::find_in_outputs(trace));
    findings.extend(cross_class_copy::find_in_passes(trace, &findings));
    if let Some(stop) = &trace.failure {
        findings.extend(in_passes::objection(trace, &findings));
        let known = findings.len();
        failure::account_for(stop, None, &mut findings);
        findings[known..]
            .iter_mut()
            .for_each(|finding| in_passes::place_failure(finding, stop, trace));
    }
    findings.sort_by_key(|finding| finding.severity);
    findings
}

pub(crate) fn placed(mut finding: Finding, dag: usize, recording: &Recording) -> Finding {
    finding.dag = Some(dag);
    finding.function = Some(recording.function.clone()).filter(|name| !name.is_empty());
    let span = finding.step.and_then(|step| recording.span_of(step));
    finding.stage = finding.stage.or(span.map(|span| span.stage.clone()));
    let is_a_loop = matches!(finding.kind, FindingKind::CombinerLoop | FindingKind::LegalizerLoop);
    if let Some(node) = finding.nodes.first().filter(|_| !is_a_loop) {
        finding.culprit = Culprit::Opcode(node.opcode.clone());
    }
    finding
}

/// The step that gave a node its last opcode and types. Later ones only rewired it.
fn step_that_made(recording: &Recording, id: NodeId) -> Option<usize> {
    recording.edits_of(id).rfind(|(_, edit)| makes_node(edit)).map(|(index, _)| index)
}

fn makes_node(edit: &Edit) -> bool {
    match (edit.before(), edit.after()) {
        (Some(old), Some(new)) => old.opcode() != new.opcode() || old.types() != new.types(),
        (before, _) => before.is_none(),
    }
}

/// Names the step that made what a finding is about, and points at that step's rule or code.
fn name_maker(finding: &mut Finding, recording: &Recording, step: usize) {
    finding.message += &format!(" It was made by {}.", step_phrase(recording, step));
    finding.location = recording.step(step).and_then(|step| step.cause.location.clone());
}

/// `step 17 (post-indexed, in combine-2)`, for a message.
pub(crate) fn step_phrase(recording: &Recording, index: usize) -> String {
    let Some(step) = recording.step(index) else { return format!("step {index}") };
    match (&step.cause.name, recording.stage_of(index).to_string()) {
        (cause, stage) if **cause == stage => format!("step {index} ({stage})"),
        (cause, stage) => format!("step {index} ({cause}, in {stage})"),
    }
}

/// Whether the DAG first appears whole in this step, so that the step itself explains nothing.
fn is_first_dump(recording: &Recording, index: usize) -> bool {
    index == 0 && recording.step(0).is_some_and(|step| step.evidence != Evidence::Observed)
}
