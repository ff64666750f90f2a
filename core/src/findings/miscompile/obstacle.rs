//! Why a step cannot be judged, told from the nodes that it makes and removes.

use super::State;
use super::tape::Kind;
use super::translate::{is_generic, scalar};
use crate::isd::Vt;
use crate::trace::{EdgeKind, Node, Step, Unchecked};

/// What is sure to leave this step in doubt, where only generic scalar nodes have a meaning: it
/// makes a node that is not understood, or replaces one. Making one anew as it was does not count.
pub(super) fn in_step(step: &Step) -> Option<Unchecked> {
    /// Looking for each new node among the old ones costs their product.
    const MAX_COMPARED: usize = 64;
    let is_alike = |a: &Node, b: &Node| {
        (a.opcode(), a.details()) == (b.opcode(), b.details()) && a.types().eq(b.types())
    };
    let is_among = |node: &Node, side: fn(&crate::trace::Edit) -> Option<&Node>| {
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
    let inner = made_or_removed().filter(|(_, node)| !node.is_leaf());
    if let Some((_, node)) = inner.into_iter().find(|(id, _)| is_opaque(*id)) {
        return not_understood(node).unwrap_or_else(|| no_meaning(node));
    }
    let mut types = made_or_removed().flat_map(|(_, node)| node.types());
    if let Some(float) = types.find(|ty| scalar(ty).is_some_and(Vt::is_float)) {
        return Unchecked::Type(float.into());
    }
    let is_address = |opcode: &str| {
        ["Address", "FrameIndex", "Symbol", "ConstantPool", "JumpTable"]
            .iter()
            .any(|end| opcode.ends_with(end))
    };
    if made_or_removed().any(|(_, node)| is_address(node.opcode())) {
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
    if node.is_leaf() || matches!(node.opcode(), "CopyFromReg" | "merge_values") {
        return None;
    }
    let mut data = node.types().filter(|ty| EdgeKind::of_type(ty) == EdgeKind::Data);
    match data.find(|ty| scalar(ty).is_none()) {
        _ if node.opcode().contains("ISD::") => Some(no_meaning(node)),
        Some(ty) if ty.starts_with('v') || ty.starts_with("nxv") => Some(Unchecked::Vectors),
        Some(ty) => Some(Unchecked::Type(ty.into())),
        None if node.opcode().contains("vec") => Some(Unchecked::Vectors),
        None if is_generic(node.opcode()) => None,
        None => Some(no_meaning(node)),
    }
}

fn no_meaning(node: &Node) -> Unchecked {
    Unchecked::NoMeaning(node.opcode().into())
}
