//! `illegal-after-legalization`: an operation or a type outlives the stage that should remove it.

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{
    Dag, DagStage, FailureKind, Finding, FindingKind, Node, NodeClass, NodeId, Payload, Reason,
    Recording, Severity, Trace, Value,
};
use rustc_hash::FxHashSet;

use super::legalized::{Legalized, is_past, may_hold};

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
    let is_typed = recording.last_dag_stage() >= Some(DagStage::LegalizeOps);
    let was_cancelled =
        recording.failure.as_ref().is_some_and(|f| f.kind == FailureKind::Cancelled);
    if is_typed && !is_past(recording, DagStage::Select) && !was_cancelled {
        let state = Legalized::of(recording);
        findings.extend(if legal.is_empty() {
            let removed = removed_types(recording);
            let severity =
                if is_called_illegal(recording) { Severity::Error } else { Severity::Warning };
            illegal_type(&state, severity, |value| {
                evidence_against(&state, removed.as_ref()?, value)
            })
        } else {
            illegal_type(&state, Severity::Error, |value| {
                let is_legal = legal.contains(&state.dag.type_of(value)?);
                (!is_legal).then(|| "the target has no register for it".to_owned())
            })
        });
    }
    findings
}

/// Whether the compiler itself stopped at an illegal type.
fn is_called_illegal(recording: &Recording) -> bool {
    recording.failure.as_ref().is_some_and(|failure| failure.reason == Reason::IllegalType)
}

fn is_call(node: &Node) -> bool {
    node.is(Op::Call)
}

/// No target selects the generic `call`: lowering turns it into a call sequence.
fn surviving_calls(state: &Legalized<'_>, severity: Severity) -> Vec<Finding> {
    /// Each costs a pass over the DAG, and all have the same cause.
    const MAX_CALLS: usize = 8;
    let calls = state.nodes().filter(|(_, node)| is_call(node)).take(MAX_CALLS);
    calls.filter_map(|(id, call)| surviving_call(state, id, call, severity)).collect()
}

fn surviving_call(
    state: &Legalized<'_>,
    id: NodeId,
    call: &Node,
    severity: Severity,
) -> Option<Finding> {
    let callee = symbols(&state.dag, call).next().map(|(_, name)| name);
    let lowered = callee.and_then(|callee| lowered_call(state, callee));
    // A dump of no known stage may be from the middle of legalization.
    let is_late = is_past(state.recording, DagStage::LegalizeOps)
        || (lowered.is_some() && state.recording.last_dag_stage() == Some(DagStage::Unknown));
    if !is_late {
        return None;
    }
    let user = state.nodes().find(|(_, node)| node.operands().iter().any(|used| used.node == id));

    let to = callee.map(|name| format!(" to '{name}'")).unwrap_or_default();
    let mut message = format!("The generic call {}{to} is left after legalization", call.label());
    if let Some((_, node)) = lowered {
        message += &format!(", beside its lowered form {} ({})", node.label(), node.opcode());
    }
    if let Some((_, node)) = user {
        message += &format!(", because {} ({}) still uses it", node.label(), node.opcode());
    }
    let finding = Finding::new(FindingKind::IllegalAfterLegalization, severity, message + ".");
    let mut nodes = vec![id];
    nodes.extend(user.into_iter().chain(lowered).map(|(id, _)| id));
    Some(state.blame(finding, &nodes))
}

/// The target's own node that calls this routine.
fn lowered_call<'a>(state: &'a Legalized<'_>, callee: &str) -> Option<(NodeId, &'a Node)> {
    let names_it =
        |(leaf, name): (&Node, &str)| leaf.is(Op::TargetExternalSymbol) && name == callee;
    state.nodes().find(|(_, node)| !is_call(node) && symbols(&state.dag, node).any(names_it))
}

/// The operands that are external symbols, with their names.
fn symbols<'a>(dag: &'a Dag, node: &'a Node) -> impl Iterator<Item = (&'a Node, &'a str)> {
    let operands = node.operands().iter().filter_map(|value| dag.node(value.node));
    operands.filter_map(|leaf| match leaf.payload() {
        Payload::Symbol { name, .. } => Some((leaf, &**name)),
        _ => None,
    })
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
    dag.node(value.node).is_some_and(is_computed) && dag.type_of(value).is_some_and(Vt::is_data)
}

/// The types of the values that the root reaches after so many steps.
fn types_at(recording: &Recording, steps: usize) -> FxHashSet<Vt> {
    let dag = recording.dag_before(steps);
    let nodes = dag.live_nodes().into_iter().filter_map(|id| dag.node(id));
    nodes.filter(|node| !node.operands().is_empty()).flat_map(Node::types).copied().collect()
}

/// What type legalization did to the types of a DAG.
struct RemovedTypes {
    before: FxHashSet<Vt>,
    after: FxHashSet<Vt>,
}

/// `None` when the trace does not show the end of that stage.
fn removed_types(recording: &Recording) -> Option<RemovedTypes> {
    let span = recording.stage(DagStage::LegalizeTypes).filter(|span| span.complete)?;
    Some(RemovedTypes {
        before: types_at(recording, span.steps.start),
        after: types_at(recording, span.steps.end),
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
    if !is_involved || types.after.contains(&ty) {
        None
    } else if is_called_illegal(state.recording) {
        Some("that stage left none, and the compiler calls a type of this node illegal".to_owned())
    } else if failure.kind != FailureKind::CannotSelect {
        None
    } else if types.before.contains(&ty) {
        Some(format!("that stage had removed every {ty}"))
    } else {
        let is_pair = state.dag.node(value.node)?.is(Op::BuildPair);
        is_pair.then(|| "that stage left none, and this one exists only as two halves".to_owned())
    }
}
