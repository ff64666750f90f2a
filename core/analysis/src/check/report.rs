//! The findings of the check.

use dagscope_trace::{Evidence, Finding, FindingKind, FindingNode, RelatedStep, Severity, StandIn};

use super::explain::Witness;
use super::state::{Side, State};
use crate::findings::step_phrase;

/// `instruction` is the one of the IR that the step has built wrongly, if that is the fault.
pub(super) fn miscompile(
    state: &State<'_>,
    index: usize,
    instruction: Option<&StandIn>,
    witness: Witness,
) -> Finding {
    let step = step_phrase(state.recording, index);
    let message = match instruction {
        Some(instruction) => format!(
            "{} is built wrongly by {step}: {}.",
            subject(state, instruction),
            in_building(&witness)
        ),
        None => format!("What the block computes is changed by {step}: {}.", witness.change),
    };
    at_step(
        Finding::new(FindingKind::Miscompile, Severity::Error, message),
        state,
        index,
        instruction,
        witness,
    )
}

pub(super) fn more_poison(
    state: &State<'_>,
    index: usize,
    instruction: Option<&StandIn>,
    witness: Witness,
) -> Finding {
    let step = step_phrase(state.recording, index);
    let change = if instruction.is_some() { in_building(&witness) } else { witness.change.clone() };
    let message =
        format!("A result is made poison by {step}: {change}. No wrong value was seen to follow.");
    at_step(
        Finding::new(FindingKind::MorePoison, Severity::Note, message),
        state,
        index,
        instruction,
        witness,
    )
}

/// Step `index` has left a value open, and step `later` has made a wrong one of it.
pub(super) fn exploited(
    state: &State<'_>,
    index: usize,
    later: usize,
    witness: Witness,
) -> Finding {
    let [first, second] = [index, later].map(|step| step_phrase(state.recording, step));
    let change =
        witness.change.replace("the step", "these steps").replace("after it", "after them");
    let message = format!(
        "A result is made poison or undefined by {first}, and {second} relies on that: {change}."
    );
    let mut finding = at_step(
        Finding::new(FindingKind::Miscompile, Severity::Error, message),
        state,
        index,
        None,
        witness,
    );
    finding.related.push(RelatedStep { step: later, role: "gave the wrong value".to_owned() });
    // They are of the DAG after the later step.
    finding.annotations.clear();
    finding
}

fn subject(state: &State<'_>, instruction: &StandIn) -> String {
    let node = state.node(instruction.old.node, Side::Old);
    let name = match node.map_or("", |node| node.opcode().trim_start_matches("ir.")) {
        "index" => "getelementptr",
        "vector_shuffle" | "splat" => "shufflevector",
        name if name.starts_with("llvm.") => name,
        name => name.split('.').next().unwrap_or(name),
    };
    let line = node.and_then(|node| node.ir_line()).map(|line| format!(" at line {line}"));
    format!("The `{name}`{}", line.unwrap_or_default())
}

fn in_building(witness: &Witness) -> String {
    witness.change.replace("before the step", "in the IR").replace("after it", "in the DAG")
}

fn at_step(
    mut finding: Finding,
    state: &State<'_>,
    index: usize,
    instruction: Option<&StandIn>,
    witness: Witness,
) -> Finding {
    let Some(step) = state.recording.step(index) else { return finding };
    if step.evidence > Evidence::Logged {
        finding.message +=
            " The dumps around the stage differ; which step did it is inferred from the log.";
    }
    let culprit = instruction.map(|it| it.parts[0].node).or(step.product());
    finding.nodes.extend(culprit.and_then(|id| Some(FindingNode::new(id, state.shown_node(id)?))));
    finding.step = Some(index);
    finding.location.clone_from(&step.cause.location);
    (finding.notes, finding.annotations, finding.inputs) =
        (witness.notes, witness.annotations, witness.inputs);
    finding
}
