//! `illegal-after-legalization`: an operation or a type outlives the stage that should remove it.

use rustc_hash::FxHashSet;

use super::legalized::{Legalized, is_past, may_hold};
use crate::trace::{
    Dag, FailureKind, Finding, FindingKind, Node, NodeClass, NodeId, Recording, Severity, Stage,
    Trace, Value,
};

pub(super) fn find(trace: &Trace, dag: usize) -> Vec<Finding> {
    let recording = &trace.recordings[dag];
    let legal = &trace.source.facts.legal_types;
    let mut findings = Vec::new();
    if may_hold(recording, is_call) {
        let severity = if legal.is_empty() { Severity::Warning } else { Severity::Error };
        findings.extend(surviving_calls(&Legalized::of(recording), severity));
    }
    // Vector legalization may bring illegal types back, for a second round to remove. And a DAG
    // that was selected had none that mattered.
    let is_typed = recording.stages().last().is_some_and(|span| span.stage >= Stage::LegalizeOps);
    let was_cancelled =
        recording.failure.as_ref().is_some_and(|f| f.kind == FailureKind::Cancelled);
    if is_typed && !is_past(recording, Stage::Select) && !was_cancelled {
        let state = Legalized::of(recording);
        findings.extend(if legal.is_empty() {
            let removed = removed_types(recording);
            let severity =
                if is_called_illegal(recording) { Severity::Error } else { Severity::Warning };
            illegal_type(&state, severity, |value| evidence_against(&state, &removed, value))
        } else {
            illegal_type(&state, Severity::Error, |value| {
                let ty = state.dag.type_of(value)?;
                legal
                    .iter()
                    .all(|legal| **legal != *ty)
                    .then(|| "the target has no register for it".to_owned())
            })
        });
    }
    findings
}

/// Whether the compiler itself stopped at an illegal type.
fn is_called_illegal(recording: &Recording) -> bool {
    recording.failure.as_ref().is_some_and(|failure| failure.message.contains("illegal type"))
}

fn is_call(node: &Node) -> bool {
    node.opcode() == "call"
}

/// No target selects the generic `call`: lowering turns it into a call sequence.
fn surviving_calls(state: &Legalized<'_>, severity: Severity) -> Vec<Finding> {
    let symbol =
        |id: NodeId| state.dag.node(id).filter(|node| node.opcode().ends_with("ExternalSymbol"));
    let judge = |(id, call): (NodeId, &Node)| {
        let callee = call.operands().iter().find_map(|value| symbol(value.node)).map(Node::details);
        let calls_too = |(_, node): &(NodeId, &Node)| {
            let mut symbols = node.operands().iter().filter_map(|value| symbol(value.node));
            !is_call(node)
                && symbols.any(|symbol| {
                    symbol.opcode().starts_with("Target") && Some(symbol.details()) == callee
                })
        };
        let lowered = state.nodes().find(calls_too);
        // A dump of no known stage may be from the middle of legalization.
        (is_past(state.recording, Stage::LegalizeOps)
            || lowered.is_some() && is_unplaced(state.recording))
        .then_some(())?;
        let to = callee.map(|name| format!(" to {}", name.trim())).unwrap_or_default();
        let mut message =
            format!("The generic call {}{to} is left after legalization", call.label());
        if let Some((_, node)) = lowered {
            message += &format!(", beside its lowered form {} ({})", node.label(), node.opcode());
        }
        let uses_it =
            |(_, node): &(NodeId, &Node)| node.operands().iter().any(|value| value.node == id);
        let user = state.nodes().find(uses_it);
        if let Some((_, node)) = user {
            message += &format!(", because {} ({}) still uses it", node.label(), node.opcode());
        }
        let finding = Finding::new(FindingKind::IllegalAfterLegalization, severity, message + ".");
        let nodes: Vec<NodeId> =
            [id].into_iter().chain(user.into_iter().chain(lowered).map(|(id, _)| id)).collect();
        Some(state.blame(finding, &nodes))
    };
    /// Each costs a pass over the DAG, and all have the same cause.
    const MAX_CALLS: usize = 8;
    state.nodes().filter(|(_, node)| is_call(node)).take(MAX_CALLS).filter_map(judge).collect()
}

fn is_unplaced(recording: &Recording) -> bool {
    recording.stages().last().is_some_and(|span| span.stage == Stage::Unknown)
}

/// The node at which the run stopped if it has or uses an illegal value, or else the oldest such.
fn illegal_type(
    state: &Legalized<'_>,
    severity: Severity,
    why_illegal: impl Fn(Value) -> Option<String>,
) -> Option<Finding> {
    let stopped_at = state.recording.failure.as_ref().and_then(|failure| failure.node);
    let suspects = stopped_at.into_iter().chain(state.nodes().map(|(id, _)| id));
    let mut suspects = suspects.filter_map(|id| Some((id, state.dag.node(id)?)));
    suspects.find_map(|(id, node)| {
        let results = (0..node.types().len() as u32).map(|result| Value::new(id, result));
        let values = results.chain(node.operands().iter().copied());
        let mut values = values.filter(|value| needs_register(&state.dag, *value));
        let (value, evidence) = values.find_map(|value| Some((value, why_illegal(value)?)))?;
        let (line, ty) = (state.line(id), state.dag.type_of(value)?);
        let verb = if value.node == id { "gives" } else { "takes" };
        let message = format!("`{line}` {verb} {ty} after type legalization, but {evidence}.");
        let mut finding = Finding::new(FindingKind::IllegalAfterLegalization, severity, message);
        let mut nodes = vec![id];
        if value.node != id {
            finding.notes.push(format!("the {ty} comes from `{}`", state.line(value.node)));
            nodes.push(value.node);
        }
        Some(state.blame(finding, &nodes))
    })
}

/// Leaves such as immediates may have any type, and so may instructions.
fn needs_register(dag: &Dag, value: Value) -> bool {
    let is_computed =
        |node: &Node| !node.operands().is_empty() && node.class() != NodeClass::Machine;
    let is_plain = |ty: &str| {
        let element = ty.trim_start_matches(|c: char| "nxv".contains(c) || c.is_ascii_digit());
        element.strip_prefix(['i', 'f']).is_some_and(|bits| bits.parse::<u32>().is_ok())
    };
    dag.node(value.node).is_some_and(is_computed) && dag.type_of(value).is_some_and(is_plain)
}

/// The types of the values that the root reaches after so many steps.
fn types_at(recording: &Recording, steps: usize) -> FxHashSet<String> {
    let dag = recording.dag_before(steps);
    let nodes = dag.live_nodes().into_iter().filter_map(|id| dag.node(id));
    nodes
        .filter(|node| !node.operands().is_empty())
        .flat_map(Node::types)
        .map(str::to_owned)
        .collect()
}

/// What type legalization did to the types of a DAG.
#[derive(Default)]
struct RemovedTypes {
    before: FxHashSet<String>,
    /// `None` when the trace does not show the end of that stage.
    after: Option<FxHashSet<String>>,
}

fn removed_types(recording: &Recording) -> RemovedTypes {
    let span = recording.stage(Stage::LegalizeTypes).filter(|span| span.complete);
    span.map_or_else(RemovedTypes::default, |span| RemovedTypes {
        before: types_at(recording, span.steps.start),
        after: Some(types_at(recording, span.steps.end)),
    })
}

/// With no list of legal types, a type is suspect only if the run stopped at a node that has it,
/// and type legalization left none of it.
fn evidence_against(state: &Legalized<'_>, types: &RemovedTypes, value: Value) -> Option<String> {
    let failure = state.recording.failure.as_ref()?;
    let stopped_at = failure.node?;
    let is_involved =
        value.node == stopped_at || state.dag.node(stopped_at)?.operands().contains(&value);
    let ty = state.dag.type_of(value)?;
    if !is_involved || types.after.as_ref()?.contains(ty) {
        None
    } else if is_called_illegal(state.recording) {
        Some("that stage left none, and the compiler calls a type of this node illegal".to_owned())
    } else if failure.kind != FailureKind::CannotSelect {
        None
    } else if types.before.contains(ty) {
        Some(format!("that stage had removed every {ty}"))
    } else {
        let is_pair = state.dag.node(value.node)?.opcode() == "build_pair";
        is_pair.then(|| "that stage left none, and this one exists only as two halves".to_owned())
    }
}
