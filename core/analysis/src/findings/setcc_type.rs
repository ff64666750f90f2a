//! `setcc-type`: a branch's condition is a compare of a type that the target does not use for one.
//!
//! Compares may well differ in type, since an extension can be folded into one. But the compare
//! under a branch has the target's own type, so no other compare should be narrower.

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{DagStage, Finding, FindingKind, Node, NodeId, Severity, Trace};

use super::legalized::{Legalized, is_past, may_hold};

const ADVICE: &str = "new compares get their type from getSetCCResultType; check what it returns";

pub(super) fn find(trace: &Trace, dag: usize) -> Vec<Finding> {
    let recording = &trace.recordings[dag];
    let is_typed = is_past(recording, DagStage::LegalizeTypes);
    let is_unplaced = recording.stages().iter().all(|span| span.stage == DagStage::Unknown);
    if !(is_typed || is_unplaced) || !may_hold(recording, |node| node.is(Op::Brcond)) {
        return Vec::new();
    }
    let state = Legalized::of(recording);
    let accepted = &trace.source.facts.branch_condition_types;
    let judge = |(branch, node): (NodeId, &Node)| {
        let id = node.operands().get(1)?.node;
        let compare = state.dag.node(id).filter(|compare| compare.is(Op::Setcc))?;
        let ty = compare.result_type(0).filter(|ty| !accepted.contains(ty))?;
        let (severity, evidence) = if accepted.is_empty() {
            (Severity::Warning, evidence_against(&state, id, ty, is_typed)?)
        } else {
            let names: Vec<String> = accepted.iter().map(Vt::to_string).collect();
            (Severity::Error, format!("the target's branches take {}", names.join(" or ")))
        };
        let (line, user) = (state.line(id), node.label());
        let message = format!("`{line}` gives {ty} to the brcond {user}, but {evidence}.");
        let mut finding = Finding::new(FindingKind::SetccType, severity, message);
        finding.notes.push(ADVICE.to_owned());
        Some(state.blame(finding, &[id, branch]))
    };
    state.nodes().filter(|(_, node)| node.is(Op::Brcond)).filter_map(judge).collect()
}

/// Why this compare's type looks wrong. Before type legalization every compare from the IR is
/// `i1`, so unless that is over only a compare of `i1` values tells anything.
fn evidence_against(state: &Legalized<'_>, id: NodeId, ty: Vt, is_typed: bool) -> Option<String> {
    let width = integer_width(ty).filter(|width| *width > 1)?;
    let operand = *state.dag.node(id)?.operands().first()?;
    let compares_bits = state.dag.type_of(operand) == Some(Vt::I1);
    let others = state.nodes().filter(|(other, node)| *other != id && node.is(Op::Setcc));
    let others: Vec<(&Node, u32)> =
        others.filter_map(|(_, node)| Some((node, integer_width(node.result_type(0)?)?))).collect();
    let Some(&(_, usual)) = others.first() else {
        return (compares_bits && is_typed)
            .then(|| "it compares i1 values, so i1 is a legal type".to_owned());
    };
    let agree = usual < width && others.iter().all(|(_, other)| *other == usual);
    let names: Vec<String> =
        others.iter().take(6).map(|(node, _)| node.label().to_string()).collect();
    (agree && (is_typed || compares_bits))
        .then(|| format!("every other compare ({}) gives i{usual}", names.join(", ")))
}

fn integer_width(ty: Vt) -> Option<u32> {
    if let Vt::Int(bits) = ty { Some(bits) } else { None }
}
