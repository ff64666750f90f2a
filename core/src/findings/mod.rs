//! Analysis of a trace, blind to its source. One file per kind of finding.
//!
//! A healthy compile must give no error and no warning, so each kind says nothing when in doubt.

mod cross_class_copy;
mod cycle;
mod cycle_search;
mod failure;
mod illegal_after_legalization;
mod legalized;
mod loops;
mod miscompile;
mod setcc_type;

pub(crate) use cycle_search::has_cycle;
pub(crate) use loops::is_looping;

use crate::trace::{Edit, Evidence, Finding, NodeId, Recording, Trace};
use crate::{Monitor, Options};

/// The analyses of one recording, given by its index. Causes come before their effects.
const ANALYSES: &[fn(&Trace, usize) -> Vec<Finding>] = &[
    cycle::find,
    loops::find,
    setcc_type::find,
    illegal_after_legalization::find,
    cross_class_copy::find,
];

/// Fills in a trace's findings: errors first, then in the order of the recordings.
pub(crate) fn analyse(trace: &mut Trace, options: &Options, monitor: &Monitor) {
    let (miscompiles, checks) = miscompile::check(trace, options.skip_miscompile_check, monitor);
    let mut findings = Vec::new();
    for ((index, recording), miscompile) in trace.recordings.iter().enumerate().zip(miscompiles) {
        let mut found: Vec<Finding> = ANALYSES.iter().flat_map(|find| find(trace, index)).collect();
        found.extend(miscompile);
        if let Some(stop) = &recording.failure {
            failure::account_for(stop, Some(recording), &mut found);
        }
        for finding in &mut found {
            finding.dag = Some(index);
            let step = finding.step.and_then(|step| recording.step(step));
            finding.stage = finding.stage.or(step.map(|step| step.stage));
        }
        findings.append(&mut found);
    }
    findings.extend(cross_class_copy::find_in_outputs(trace));
    if let Some(stop) = &trace.failure {
        failure::account_for(stop, None, &mut findings);
    }
    findings.sort_by_key(|finding| finding.severity);
    (trace.findings, trace.checks) = (findings, checks);
}

/// The step that gave a node its last opcode and types. Later ones only rewired it.
fn step_that_made(recording: &Recording, id: NodeId) -> Option<usize> {
    recording.edits_of(id).rfind(|(_, edit)| makes_node(edit)).map(|(index, _)| index)
}

fn makes_node(edit: &Edit) -> bool {
    match (edit.before(), edit.after()) {
        (Some(old), Some(new)) => old.opcode() != new.opcode() || old.types().ne(new.types()),
        (before, _) => before.is_none(),
    }
}

/// `step 17 (post-indexed, in combine-2)`, for a message.
fn step_phrase(recording: &Recording, index: usize) -> String {
    match recording.step(index) {
        Some(step) => format!("step {index} ({}, in {})", step.cause.name, step.stage),
        None => format!("step {index}"),
    }
}

/// Whether the DAG first appears whole in this step, so that the step itself explains nothing.
fn is_first_dump(recording: &Recording, index: usize) -> bool {
    index == 0 && recording.step(0).is_some_and(|step| step.evidence != Evidence::Observed)
}
