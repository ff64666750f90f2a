//! The claims that must hold for the new side of a window to do only what the old side allowed.

use std::ops::Range;

use dagscope_semantics::circuit::{Doubt, Wire};
use dagscope_semantics::program::Claim;
use dagscope_semantics::{Conditions, Datum, Lane, Operand};
use dagscope_trace::isd::Vt;
use dagscope_trace::{NodeId, Unchecked};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Scene;
use super::block::{Action, Barrier, BaseId, Block, Event, Past, Shared, bytes_of, overlap};
use super::state::{Fate, Side};
use super::window::{Pair, Window};

/// A claim that is not plain from its wires.
#[derive(Clone, Debug)]
pub(super) struct Check {
    pub claim: Claim,
    /// An index into the window's pairs.
    pub pair: usize,
    pub about: About,
}

#[derive(Clone, Debug)]
pub(super) enum About {
    /// This lane of the pair's values.
    Value(usize),
    /// This lane of what two copies, by their events, give to a register.
    Register([usize; 2], usize),
    /// What these bytes hold after two pasts.
    Memory(BaseId, Range<i64>, Box<[Past; 2]>),
    Branch,
    /// An operand of a node that is not understood.
    Operand(NodeId),
    /// That two addresses are the same.
    Address,
}

/// Why two values cannot be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mismatch {
    /// This node is on one side's chain, and nothing like it is on the other's.
    Event(NodeId),
    /// A later store could now come before a load.
    Order,
    Type,
}

pub(super) struct Comparison<'b, 'a> {
    scene: Scene<'b, 'a>,
    pub window: &'b Window,
    pub old: Block<'b, 'a>,
    /// It has what the sides share.
    pub new: Block<'b, 'a>,
    /// What the old side asks of the inputs.
    pub conditions: Conditions,
    pub checks: Vec<Check>,
    /// Whether any claim was plain, and not just because the old value is poison.
    pub has_plain_claim: bool,
    pub mismatches: Vec<(usize, Mismatch)>,
    seen: FxHashSet<(Claim, usize)>,
    heeds_poison: bool,
    /// The pair at hand.
    pair: usize,
}

impl<'b, 'a> Comparison<'b, 'a> {
    pub fn new(
        scene: Scene<'b, 'a>,
        window: &'b Window,
        heeds_poison: bool,
        forced_order: Option<[NodeId; 2]>,
    ) -> Result<Self, Unchecked> {
        scene.semantics.start_over();
        let mut old = Block::new(&scene, window, Side::Old, Shared::default());
        old.heeds_poison = heeds_poison;
        window.pairs.iter().try_for_each(|pair| old.translate(pair.old))?;
        let conditions = scene.semantics.take_conditions();
        let mut shared = std::mem::take(&mut old.shared);
        shared.addresses.old_bases =
            Some(shared.addresses.bases.len()).filter(|_| !window.is_uncut());
        let mut new = Block::new(&scene, window, Side::New, shared);
        (new.heeds_poison, new.forced_order) = (heeds_poison, forced_order);
        window.pairs.iter().try_for_each(|pair| new.translate(pair.new))?;

        let (checks, mismatches, seen) = Default::default();
        let mut comparison = Self {
            scene,
            window,
            old,
            new,
            conditions,
            checks,
            has_plain_claim: false,
            mismatches,
            seen,
            heeds_poison,
            pair: 0,
        };
        for (index, pair) in window.pairs.iter().enumerate() {
            comparison.pair = index;
            comparison.compare(pair);
        }
        for [old, new] in std::mem::take(&mut comparison.new.shared.addresses.equations) {
            comparison.claim(old.into(), new.into(), Vt::Untyped, || About::Address);
        }
        Ok(comparison)
    }

    fn compare(&mut self, pair: &Pair) {
        let ty = self
            .scene
            .state
            .node(pair.old.node, Side::Old)
            .and_then(|node| node.result_type(pair.old.result));
        match (self.old.value(pair.old), self.new.value(pair.new)) {
            (Some(old), Some(new)) => self.operands(&old, &new, About::Value),
            (None, None) if ty == Some(Vt::Chain) => self.chains(pair),
            // Glue that carries nothing only keeps an order, which the chain keeps too.
            (None, _) if ty == Some(Vt::Glue) => {}
            _ => self.mismatch(Mismatch::Type),
        }
    }

    fn mismatch(&mut self, mismatch: Mismatch) {
        self.mismatches.push((self.pair, mismatch));
    }

    fn operands(&mut self, old: &Operand, new: &Operand, about: impl Fn(usize) -> About) {
        match old.datum().zip(new.datum()) {
            Some((old, new)) => self.data(old, new, about),
            None if old == new => {}
            None => self.mismatch(Mismatch::Type),
        }
    }

    fn data(&mut self, old: &Datum, new: &Datum, about: impl Fn(usize) -> About) {
        if (old.len(), old.width()) != (new.len(), new.width()) {
            return self.mismatch(Mismatch::Type);
        }
        for (lane, (was, is)) in old.iter().zip(new.iter()).enumerate() {
            self.claim(*was, *is, old.ty.element(), || about(lane));
        }
    }

    fn claim(&mut self, old: Lane, mut new: Lane, ty: Vt, about: impl FnOnce() -> About) {
        if !self.heeds_poison {
            new.poison = Wire::FALSE;
        }
        let format = if let Vt::Float(format) = ty { Some(format) } else { None };
        let claim = Claim { old, new, format, is_certain: true };
        if claim.is_trivial(self.scene.semantics) {
            self.has_plain_claim = true;
        } else if self.seen.insert((claim, self.pair)) {
            let about = about();
            let is_certain = !matches!(about, About::Operand(_) | About::Address);
            self.checks.push(Check {
                claim: Claim { is_certain, ..claim },
                pair: self.pair,
                about,
            });
        }
    }

    fn chains(&mut self, pair: &Pair) {
        let pasts = [self.old.past_of(pair.old), self.new.past_of(pair.new)];
        let name_of_barrier = |action: &Action| match action {
            Action::Barrier { signature, .. } => Some(*signature),
            _ => None,
        };
        for [old, new] in self.matched(&pasts, name_of_barrier) {
            let (old, new) = (self.old.events[old].clone(), self.new.events[new].clone());
            let (
                Action::Barrier { kind, operands: were, .. },
                Action::Barrier { operands: are, .. },
            ) = (&old.action, &new.action)
            else {
                continue;
            };
            if *kind == Barrier::Cut {
                continue;
            } else if were.len() != are.len() {
                self.mismatch(Mismatch::Event(new.node));
            } else if !self.window.shares(self.scene.state, new.node) {
                let count = self.mismatches.len();
                were.iter()
                    .zip(are)
                    .for_each(|(was, is)| self.operands(was, is, |_| About::Operand(new.node)));
                self.mismatches[count..]
                    .iter_mut()
                    .for_each(|(_, why)| *why = Mismatch::Event(new.node));
            }
            self.memory(&[old.past, new.past]);
        }

        let name_of_copy = |action: &Action| match action {
            Action::Copy { register, .. } => Some(*register),
            _ => None,
        };
        for events @ [old, new] in self.matched(&pasts, name_of_copy) {
            if let (Action::Copy { value: was, .. }, Action::Copy { value: is, .. }) =
                (&self.old.events[old].action, &self.new.events[new].action)
            {
                self.data(&was.clone(), &is.clone(), |lane| About::Register(events, lane));
            }
        }
        let [was, is] = [(&self.old, &pasts[0]), (&self.new, &pasts[1])]
            .map(|(block, past)| self.destination(block, past));
        self.claim(was, is, Vt::Untyped, || About::Branch);
        self.memory(&pasts);
        if !pair.users.is_empty() && self.drops_a_read(&pasts) {
            self.mismatch(Mismatch::Order);
        }
    }

    /// Pairs the events that have a name: those of one node, and then the others in order.
    fn matched(
        &mut self,
        pasts: &[Past; 2],
        name_of: impl Fn(&Action) -> Option<u64>,
    ) -> Vec<[usize; 2]> {
        let named = |events: &[Event], past: &Past| -> Vec<(usize, NodeId, u64)> {
            past.ordered
                .iter()
                .filter_map(|index| {
                    Some((index, events[index].node, name_of(&events[index].action)?))
                })
                .collect()
        };
        let (mut old, mut new) =
            (named(&self.old.events, &pasts[0]), named(&self.new.events, &pasts[1]));
        let mut pairs = Vec::new();
        if old.iter().map(|it| (it.1, it.2)).eq(new.iter().map(|it| (it.1, it.2))) {
            return old.iter().zip(&new).map(|(old, new)| [old.0, new.0]).collect();
        }
        for by_node in [true, false] {
            let mut waiting: FxHashMap<(Option<NodeId>, u64), Vec<usize>> = FxHashMap::default();
            new.iter().rev().for_each(|(index, node, name)| {
                waiting.entry((by_node.then_some(*node), *name)).or_default().push(*index)
            });
            old.retain(|(index, node, name)| {
                let partner =
                    waiting.get_mut(&(by_node.then_some(*node), *name)).and_then(Vec::pop);
                pairs.extend(partner.map(|partner| [*index, partner]));
                partner.is_none()
            });
            let left: FxHashSet<usize> = waiting.into_values().flatten().collect();
            new.retain(|(index, ..)| left.contains(index));
        }
        // A copy of nothing need not be made.
        let is_empty = |action: &Action| matches!(action, Action::Copy { value, .. } if value.iter().all(|it| self.scene.semantics.is_undefined(it.bits)));
        old.retain(|(index, ..)| !is_empty(&self.old.events[*index].action));
        old.into_iter().chain(new).for_each(|(_, node, _)| self.mismatch(Mismatch::Event(node)));
        pairs
    }

    /// The name of the block that is branched to; 0 if none is.
    fn destination(&self, block: &Block<'_, '_>, past: &Past) -> Lane {
        let branches = past.ordered.iter().filter_map(|index| match block.events[index].action {
            Action::Branch { condition, block } => Some((condition, block)),
            _ => None,
        });
        let choose = |later: Lane, (condition, block): (Lane, Wire)| {
            self.scene.semantics.choose(condition, block.into(), later)
        };
        branches
            .collect::<Vec<(Lane, Wire)>>()
            .into_iter()
            .rev()
            .fold(Wire::zero(64).into(), choose)
    }

    /// Compares the bytes that have been written since the last barrier, and not alike on both sides.
    fn memory(&mut self, pasts: &[Past; 2]) {
        let writes = |block: &'_ Block<'b, 'a>, past: &Past| -> FxHashMap<NodeId, Vec<usize>> {
            let mut by_node: FxHashMap<NodeId, Vec<usize>> = FxHashMap::default();
            let writes = past.recent().filter(|index| block.events[*index].action.writes());
            writes
                .for_each(|index| by_node.entry(block.events[index].node).or_default().push(index));
            by_node
        };
        let sides =
            [(&self.old, writes(&self.old, &pasts[0])), (&self.new, writes(&self.new, &pasts[1]))];
        let actions = |side: usize, node: &NodeId| {
            let (block, by_node) = &sides[side];
            by_node.get(node).into_iter().flatten().map(|index| &block.events[*index].action)
        };
        let mut ranges: Vec<(BaseId, i64, i64, usize)> = Vec::new();
        for (side, (_, by_node)) in sides.iter().enumerate() {
            let is_alike = |node: &NodeId| {
                self.scene.state.fate(*node) == Fate::Kept && actions(0, node).eq(actions(1, node))
            };
            for action in
                by_node.keys().filter(|node| !is_alike(node)).flat_map(|node| actions(side, node))
            {
                if let Action::Write { base, pieces } = action {
                    ranges.extend(
                        pieces
                            .iter()
                            .map(bytes_of)
                            .map(|bytes| (*base, bytes.start, bytes.end, side)),
                    );
                }
            }
        }
        ranges.sort_unstable();
        // A store to an address that is in doubt may be to any of the others.
        let addresses = &self.new.shared.addresses;
        let doubt = match self.window.is_uncut() {
            true => self
                .scene
                .semantics
                .any(ranges.iter().map(|range| addresses.doubt_of(self.scene.semantics, range.0))),
            false => Wire::FALSE,
        };
        for of_base in ranges.chunk_by(|a, b| a.0 == b.0) {
            let base = of_base[0].0;
            let mut edges: Vec<i64> =
                of_base.iter().flat_map(|(_, start, end, _)| [*start, *end]).collect();
            edges.sort_unstable();
            edges.dedup();
            let (mut next, mut ends) = (0, [i64::MIN; 2]);
            for bytes in edges.windows(2).map(|pair| pair[0]..pair[1]) {
                while let Some((_, _, end, side)) =
                    of_base.get(next).filter(|range| range.1 <= bytes.start)
                {
                    (ends[*side], next) = (ends[*side].max(*end), next + 1);
                }
                self.bytes(pasts, base, bytes.clone(), ends.map(|end| end > bytes.start), doubt);
            }
        }
    }

    fn bytes(
        &mut self,
        pasts: &[Past; 2],
        base: BaseId,
        bytes: Range<i64>,
        is_written: [bool; 2],
        doubt: Wire,
    ) {
        let entry = &self.new.shared.addresses.bases[base];
        if is_written == [false; 2] || entry.is_temporary() {
            return;
        }
        // The compiler may know that nothing reads a stack object again, or that it is its own.
        let may_be_dead = entry.is_on_stack() && (is_written != [true; 2] || entry.is_indexed());
        let size = bytes.end - bytes.start;
        let is = self.new.read(&pasts[1], base, bytes.start, 1, size)[0];
        std::mem::swap(&mut self.old.shared, &mut self.new.shared);
        let was = self.old.read(&pasts[0], base, bytes.start, 1, size)[0];
        std::mem::swap(&mut self.old.shared, &mut self.new.shared);
        let was = if was == is {
            was
        } else {
            was.with(self.scene.semantics.doubt(Doubt::Guess, was.bits, doubt))
        };
        let count = self.checks.len();
        self.claim(was, is, Vt::Untyped, || About::Memory(base, bytes, Box::new(pasts.clone())));
        self.checks[count..].iter_mut().for_each(|check| check.claim.is_certain = !may_be_dead);
    }

    /// Whether a load that the old chain waited for, or one in its place, is not waited for now.
    fn drops_a_read(&self, pasts: &[Past; 2]) -> bool {
        let state = self.scene.state;
        let awaited: FxHashSet<NodeId> =
            pasts[1].all.iter().map(|index| self.new.events[index].node).collect();
        let is_loose = |event: &&Event| {
            state.fate(event.node) == Fate::Added
                && !awaited.contains(&event.node)
                && !event.action.writes()
        };
        let loose: Vec<(BaseId, Range<i64>)> = self
            .new
            .events
            .iter()
            .filter(is_loose)
            .filter_map(|it| it.action.footprint())
            .collect();
        pasts[0].ordered.iter().map(|index| &self.old.events[index]).any(|event| {
            match &event.action {
                Action::Read { base, bytes } if state.fate(event.node) == Fate::Removed => {
                    loose.iter().any(|(same, others)| same == base && overlap(bytes, others))
                }
                Action::Read { .. } => !awaited.contains(&event.node),
                _ => false,
            }
        })
    }
}
