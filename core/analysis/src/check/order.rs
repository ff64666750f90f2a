//! Accesses to memory that a change has left in no order.

use std::ops::Range;

use dagscope_trace::NodeId;
use rustc_hash::FxHashSet;

use super::block::{BaseId, Block, overlap};
use super::compare::Comparison;
use super::state::{Fate, State};

/// Among more accesses than this, only pairs with one that the change has touched are looked at.
const MAX_COMPARED: usize = 64;

struct Access {
    event: usize,
    node: NodeId,
    base: BaseId,
    bytes: Range<i64>,
    writes: bool,
}

/// What a change has given up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LostOrder {
    /// The two touch the same bytes, and the second may now come before the first.
    Conflict([NodeId; 2]),
    /// Two accesses that touch the same bytes only if their pointers meet.
    Aliasing,
}

pub(super) fn lost_order(comparison: &Comparison<'_, '_>, state: &State<'_>) -> Option<LostOrder> {
    let (old, new) = (accesses(&comparison.old), accesses(&comparison.new));
    if old.len() < 2 && new.len() < 2 {
        return None;
    }
    let addresses = &comparison.new.shared.addresses;
    let (were, are) = (races(&comparison.old, &old, state), races(&comparison.new, &new, state));
    let conflicts = |[a, b]: &&[&Access; 2]| a.base == b.base && overlap(&a.bytes, &b.bytes);
    let old_conflicts: Vec<&[&Access; 2]> = were.iter().filter(conflicts).collect();
    let is_new = |[a, _]: &&[&Access; 2]| {
        !old_conflicts.iter().any(|[was, _]| was.base == a.base && overlap(&was.bytes, &a.bytes))
    };
    if let Some([first, second]) = are.iter().filter(conflicts).find(is_new) {
        // A load that is not ordered after a store has been taken to come before it.
        return Some(LostOrder::Conflict(if second.writes {
            [first.node, second.node]
        } else {
            [second.node, first.node]
        }));
    }

    let bases = |[a, b]: &[&Access; 2]| (a.base.min(b.base), a.base.max(b.base));
    let may_meet = |(a, b): &(BaseId, BaseId)| a != b && addresses.may_meet(*a, *b);
    let known: FxHashSet<(BaseId, BaseId)> = were.iter().map(bases).collect();
    // A store that a load has been moved above may be out of the new side's sight.
    let seen: FxHashSet<NodeId> = new.iter().map(|access| access.node).collect();
    let unseen = old
        .iter()
        .filter(|it| it.writes && state.fate(it.node) == Fate::Kept && !seen.contains(&it.node));
    let moved = || new.iter().filter(|it| state.fate(it.node) != Fate::Kept);
    let passed = unseen.flat_map(|store| moved().map(move |access| bases(&[store, access])));
    are.iter()
        .map(bases)
        .chain(passed)
        .any(|pair| may_meet(&pair) && !known.contains(&pair))
        .then_some(LostOrder::Aliasing)
}

fn accesses(block: &Block<'_, '_>) -> Vec<Access> {
    let access = |(event, it): (usize, &super::block::Event)| {
        let (base, bytes) = it.action.footprint()?;
        Some(Access { event, node: it.node, base, bytes, writes: it.action.writes() })
    };
    block.events.iter().enumerate().filter_map(access).collect()
}

/// The pairs of which one writes and neither comes after the other, each in the order of its events.
fn races<'r>(
    block: &Block<'_, '_>,
    accesses: &'r [Access],
    state: &State<'_>,
) -> Vec<[&'r Access; 2]> {
    let is_looked_at =
        |access: &Access| accesses.len() <= MAX_COMPARED || state.fate(access.node) != Fate::Kept;
    let mut races = Vec::new();
    for (index, one) in accesses.iter().enumerate().filter(|(_, it)| is_looked_at(it)) {
        let others = accesses[..index]
            .iter()
            .chain(accesses[index + 1..].iter().filter(|it| !is_looked_at(it)));
        for other in others.filter(|other| (one.writes || other.writes) && one.node != other.node) {
            let pair @ [first, second] =
                if other.event < one.event { [other, one] } else { [one, other] };
            let may_clash = first.base != second.base || overlap(&first.bytes, &second.bytes);
            if may_clash && !block.events[second.event].past.all.contains(first.event) {
                races.push(pair);
            }
        }
    }
    races
}
