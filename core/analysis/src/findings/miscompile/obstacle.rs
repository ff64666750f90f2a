//! Why a step cannot be judged, told from the nodes that it makes and removes.

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{EdgeKind, Node, Step, Unchecked};

use super::State;
use super::tape::Kind;
use super::translate::{has_meaning, scalar};

/// What is sure to leave this step in doubt, where only generic scalar nodes have a meaning: it
/// makes a node that is not understood, or replaces one. Making one anew as it was does not count.
pub(super) fn in_step(step: &Step) -> Option<Unchecked> {
    /// Looking for each new node among the old ones costs their product.
    const MAX_COMPARED: usize = 64;
    let is_alike = |a: &Node, b: &Node| {
        (a.opcode(), a.types(), a.details()) == (b.opcode(), b.types(), b.details())
    };
    let is_among = |node: &Node, side: fn(&dagscope_trace::Edit) -> Option<&Node>| {
        step.edits.iter().take(MAX_COMPARED).filter_map(side).any(|other| is_alike(node, other))
    };
    step.edits.iter().find_map(|edit| match (edit.before(), edit.after()) {
        (None, Some(new)) => not_understood(new).filter(|_| !is_among(new, |edit| edit.before())),
        (Some(old), None) if edit.node_id() == step.subject => {
            not_understood(old).filter(|_| !is_among(old, |edit| edit.after()))
        }
        _ => None,
    })
}

/// The likeliest cause of a comparison that came out in doubt.
pub(super) fn behind_doubt(step: &Step, states: [&State; 2]) -> Unchecked {
    let made_or_removed = || {
        let edits = step.edits.iter().filter(|edit| match (edit.before(), edit.after()) {
            (Some(old), Some(new)) => old.opcode() != new.opcode(),
            _ => true,
        });
        edits.filter_map(|edit| Some((edit.node_id()?, edit.after().or(edit.before())?)))
    };
    let is_opaque = |id| states.iter().any(|state| state.tape.opaque_nodes.contains(&id));
    let mut inner = made_or_removed().filter(|(_, node)| !node.is_leaf());
    if let Some((_, node)) = inner.find(|(id, _)| is_opaque(*id)) {
        return not_understood(node).unwrap_or_else(|| no_meaning(node));
    }
    let mut types = made_or_removed().flat_map(|(_, node)| node.types());
    if let Some(float) = types.find(|ty| scalar(**ty).is_some_and(Vt::is_float)) {
        return Unchecked::Type(float.to_string().into());
    }
    if made_or_removed().any(|(_, node)| node.op().is_some_and(Op::is_address)) {
        return Unchecked::Addresses;
    }
    Unchecked::UnknownValue
}

/// Whether the step puts something else in the place of a symbol, as a target does that knows
/// where the symbol lies.
pub(super) fn places_a_symbol(step: &Step, before: &State) -> bool {
    let mut replaced = step.replacements.iter().filter_map(|it| before.tape.slots.get(&it.old));
    replaced.any(|slot| matches!(before.tape.operations[*slot].kind, Kind::Symbol { .. }))
}

fn not_understood(node: &Node) -> Option<Unchecked> {
    if node.is_leaf() || node.is(Op::CopyFromReg) || node.is(Op::MergeValues) {
        return None;
    }
    let is_unheld = |ty: Vt| EdgeKind::of_type(ty) == EdgeKind::Data && scalar(ty).is_none();
    match node.types().iter().zip(node.type_names()).find(|(ty, _)| is_unheld(**ty)) {
        _ if node.is_target_node() => Some(no_meaning(node)),
        Some((Vt::Vector { .. }, _)) => Some(Unchecked::Vectors),
        Some((_, name)) => Some(Unchecked::Type(name.into())),
        None if node.op().is_some_and(Op::reads_a_vector) => Some(Unchecked::Vectors),
        None if node.op().is_some_and(has_meaning) => None,
        None => Some(no_meaning(node)),
    }
}

fn no_meaning(node: &Node) -> Unchecked {
    Unchecked::NoMeaning(node.opcode().into())
}
