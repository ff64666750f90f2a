//! Which nodes a [`Focus`] shows.

use dagscope_trace::NodeId;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Focus, Reach};

/// A node that the user did not ask for adds at most this many neighbours each way to the fringe.
const MAX_FRINGE_PER_NODE: usize = 4;

type Neighbours = FxHashMap<NodeId, Vec<NodeId>>;

/// The nodes to show, each with whether it is only on the fringe. `uses` pairs users with operands.
pub(super) fn select(
    focus: &Focus,
    uses: impl Iterator<Item = (NodeId, NodeId)>,
) -> FxHashMap<NodeId, bool> {
    let (mut operands, mut users) = (Neighbours::default(), Neighbours::default());
    for (user, operand) in uses {
        operands.entry(user).or_default().push(operand);
        users.entry(operand).or_default().push(user);
    }
    let directions: &[&Neighbours] = match focus.reach {
        Reach::Around | Reach::Path => &[&operands, &users],
        Reach::Operands => &[&operands],
        Reach::Users => &[&users],
    };
    let mut core: FxHashSet<NodeId> = if focus.reach == Reach::Path {
        &within(&focus.nodes, &operands, usize::MAX) & &within(&focus.nodes, &users, usize::MAX)
    } else {
        directions.iter().flat_map(|next| within(&focus.nodes, next, focus.depth)).collect()
    };
    core.extend(&focus.expanded);

    let mut shown: FxHashMap<NodeId, bool> = core.iter().map(|id| (*id, false)).collect();
    for id in &core {
        let is_asked_for = focus.expanded.contains(id);
        for next in directions.iter().filter_map(|next| next.get(id)) {
            let outside = next.iter().filter(|other| !core.contains(other));
            if is_asked_for || outside.clone().count() <= MAX_FRINGE_PER_NODE {
                shown.extend(outside.map(|other| (*other, true)));
            }
        }
    }
    shown
}

fn within(start: &[NodeId], next: &Neighbours, depth: usize) -> FxHashSet<NodeId> {
    let mut seen: FxHashSet<NodeId> = start.iter().copied().collect();
    let mut frontier = start.to_vec();
    for _ in 0..depth {
        let reached = frontier.iter().filter_map(|id| next.get(id)).flatten();
        frontier = reached.copied().filter(|id| seen.insert(*id)).collect();
        if frontier.is_empty() {
            break;
        }
    }
    seen
}
