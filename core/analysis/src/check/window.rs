//! The part of a DAG that is looked at to judge a change.
//!
//! Its top is the pairs of values that users were given one for the other. Its bottom is the cut:
//! nodes that both sides share, whose results count as free inputs.

use std::collections::BinaryHeap;

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{Node, NodeClass, NodeId, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::state::{Fate, Side, State};
use super::target::Target;

/// `new` has taken the place of `old`.
#[derive(Clone, Debug)]
pub(super) struct Pair {
    pub old: Value,
    pub new: Value,
    /// None for the root.
    pub users: SmallVec<[NodeId; 2]>,
}

impl Pair {
    pub fn alone(old: Value, new: Value) -> Self {
        Self { old, new, users: SmallVec::new() }
    }
}

/// How far below the change the cut lies.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    /// How many nodes that only one side uses are looked into, to find where the sides meet.
    pub strays: usize,
    pub data: u32,
    pub chain: u32,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Window {
    pub pairs: Vec<Pair>,
    /// The users above the change that are part of the window.
    pub lifted: FxHashSet<NodeId>,
    /// The nodes above the cut; `None` if there is no cut.
    open: Option<FxHashSet<NodeId>>,
    /// Whether the results of the cut may be poison.
    pub cut_is_poisonous: bool,
}

impl Window {
    /// All that these pairs depend on.
    pub fn uncut(pairs: Vec<Pair>) -> Self {
        Self { pairs, ..Self::default() }
    }

    pub fn cut(
        state: &State<'_>,
        target: &Target<'_>,
        pairs: Vec<Pair>,
        lifted: FxHashSet<NodeId>,
        reach: Reach,
    ) -> Self {
        let mut cutter = Cutter {
            state,
            target,
            lifted: &lifted,
            open: FxHashSet::default(),
            seen: FxHashMap::default(),
            edge: Vec::new(),
        };
        for pair in &pairs {
            cutter.visit(pair.old, Side::Old);
            cutter.visit(pair.new, Side::New);
        }
        cutter.open_strays(reach.strays);
        for round in 0..reach.data.max(reach.chain) {
            if !cutter.open_edge(round < reach.data, round < reach.chain) {
                break;
            }
        }
        let open = Some(cutter.open);
        Self { pairs, lifted, open, cut_is_poisonous: false }
    }

    /// How many nodes are above the cut.
    pub fn size(&self) -> usize {
        self.open.as_ref().map_or(usize::MAX, FxHashSet::len)
    }

    pub fn is_uncut(&self) -> bool {
        self.open.is_none()
    }

    pub fn is_open(&self, id: NodeId) -> bool {
        self.open.as_ref().is_none_or(|open| open.contains(&id))
    }

    /// Whether it is the same node with the same operands on both sides, as far as the window goes.
    pub fn shares(&self, state: &State<'_>, id: NodeId) -> bool {
        !self.is_uncut() && !is_in_the_change(state, &self.lifted, id)
    }
}

fn is_in_the_change(state: &State<'_>, lifted: &FxHashSet<NodeId>, id: NodeId) -> bool {
    matches!(state.fate(id), Fate::Added | Fate::Removed)
        || lifted.contains(&id)
        || id >= NodeId::FIRST_OF_IR
}

/// The changed nodes that cannot be judged by their operands one by one.
pub(super) fn changed_in_kind(state: &State<'_>) -> FxHashSet<NodeId> {
    let type_of = |value: &Value, side: Side| {
        state
            .node(value.node, side)
            .filter(|node| !is_a_word(node))
            .and_then(|node| node.result_type(value.result))
    };
    let is_alike = |old: &Node, new: &Node| {
        let mut operands =
            old.operands().iter().zip(new.operands()).filter(|(old, new)| old != new);
        old.shape() == new.shape()
            && old.operands().len() == new.operands().len()
            && operands.all(|(old, new)| {
                type_of(old, Side::Old).is_some_and(|ty| Some(ty) == type_of(new, Side::New))
            })
    };
    let changed = state.with_fate(Fate::Changed);
    changed
        .filter(|(id, new)| !state.node(*id, Side::Old).is_some_and(|old| is_alike(old, new)))
        .map(|(id, _)| id)
        .collect()
}

/// The values that leave the change, once these users count as part of it.
pub(super) fn pairs(state: &State<'_>, lifted: &FxHashSet<NodeId>) -> Vec<Pair> {
    let (mut pairs, mut places) = (Vec::<Pair>::new(), FxHashMap::default());
    let mut add = |old: Value, new: Value, user: Option<NodeId>| {
        let place = *places.entry((old, new)).or_insert_with(|| {
            pairs.push(Pair::alone(old, new));
            pairs.len() - 1
        });
        pairs[place].users.extend(user);
    };
    for (id, new) in state.with_fate(Fate::Changed).filter(|(id, _)| !lifted.contains(id)) {
        let old = state.node(id, Side::Old).map_or(&[][..], Node::operands);
        old.iter()
            .zip(new.operands())
            .filter(|(old, new)| old != new)
            .for_each(|(old, new)| add(*old, *new, Some(id)));
    }
    for stand_in in &state.new_stand_ins {
        // It must be right even if nothing uses it, but can do harm only through a user.
        add(stand_in.old, stand_in.old, None);
    }
    let mut sources: Vec<NodeId> =
        lifted.iter().copied().chain(state.new_stand_ins.iter().map(|it| it.old.node)).collect();
    sources.sort_unstable();
    sources.dedup();
    for (value, user) in sources.into_iter().flat_map(|id| state.uses(id)) {
        if !lifted.contains(&user)
            && (lifted.contains(&value.node) || state.stand_in(value, Side::New).is_some())
        {
            add(value, value, Some(user));
        }
    }
    if let Some((old, new)) = state.root(Side::Old).zip(state.root(Side::New))
        && (old != new || lifted.contains(&new.node))
    {
        add(old, new, None);
    }
    pairs
}

/// A condition, a type, a block or the like, which has the type of a chain and is none.
pub(super) fn is_a_word(node: &Node) -> bool {
    node.operands().is_empty()
        && node.types() == [Vt::Chain]
        && !node.is(Op::EntryToken)
        && node.class() != NodeClass::Placeholder
}

/// How a node has been reached.
#[derive(Clone, Copy, Default)]
struct Seen {
    sides: [bool; 2],
    by_data: bool,
    by_chain: bool,
}

struct Cutter<'a> {
    state: &'a State<'a>,
    target: &'a Target<'a>,
    lifted: &'a FxHashSet<NodeId>,
    open: FxHashSet<NodeId>,
    seen: FxHashMap<NodeId, Seen>,
    /// The nodes of the cut that have not been considered for opening.
    edge: Vec<NodeId>,
}

impl Cutter<'_> {
    fn visit(&mut self, value: Value, side: Side) {
        let mut pending: SmallVec<[Value; 16]> =
            self.state.sources(value, side).into_iter().collect();
        while let Some(Value { node: id, result }) = pending.pop() {
            let Some(node) = self.state.node(id, side) else { continue };
            let ty = node.result_type(result);
            let seen = self.seen.entry(id).or_default();
            let is_new = seen.sides == [false; 2];
            let has_seen = std::mem::replace(&mut seen.sides[side as usize], true);
            *(if ty == Some(Vt::Chain) { &mut seen.by_chain } else { &mut seen.by_data }) = true;
            let is_open = self.open.contains(&id);
            if !is_open
                && ty != Some(Vt::Glue)
                && !is_in_the_change(self.state, self.lifted, id)
                && !self.is_constant(node, side, 4)
            {
                self.edge.extend(is_new.then_some(id));
            } else if !is_open && !is_new {
                self.open_node(id);
            } else if !has_seen {
                self.open.insert(id);
                pending.extend(self.followed(node, side));
            }
        }
    }

    fn sides_of(&self, id: NodeId) -> SmallVec<[Side; 2]> {
        [Side::Old, Side::New]
            .into_iter()
            .filter(|side| self.seen[&id].sides[*side as usize])
            .collect()
    }

    /// The operands of an open node that the window goes on to.
    fn followed(&mut self, node: &Node, side: Side) -> SmallVec<[Value; 8]> {
        // The base of an address must be the same on both sides, or their bytes seem unrelated.
        if node.memory().is_some() {
            node.operands().iter().for_each(|operand| self.open_offsets(*operand, side));
        }
        node.operands().iter().flat_map(|operand| self.state.sources(*operand, side)).collect()
    }

    fn open_offsets(&mut self, mut address: Value, side: Side) {
        for _ in 0..4 {
            let Some(node) = self.state.node(address.node, side) else { return };
            let (Some(Op::Add | Op::PtrAdd | Op::Or), &[base, offset]) =
                (node.op(), node.operands())
            else {
                return;
            };
            if !self
                .state
                .node(offset.node, side)
                .is_some_and(|offset| offset.operands().is_empty())
            {
                return;
            }
            self.open_node(address.node);
            address = base;
        }
    }

    /// Whether it is made of leaves alone, like a vector of constants or a load from the pool.
    fn is_constant(&self, node: &Node, side: Side, depth: u32) -> bool {
        if node.operands().is_empty() {
            return node.class() != NodeClass::Placeholder;
        }
        let is_constant = |operand: &Value| {
            self.state
                .node(operand.node, side)
                .is_some_and(|it| self.is_constant(it, side, depth - 1))
        };
        depth > 0
            && !node.is(Op::CopyFromReg)
            && !node.is(Op::TokenFactor)
            && node.operands().iter().all(is_constant)
            && self.target.definition(node).is_some()
    }

    fn open_node(&mut self, id: NodeId) {
        if self.open.insert(id) && self.seen.contains_key(&id) {
            for side in self.sides_of(id) {
                if let Some(node) = self.state.node(id, side) {
                    self.followed(node, side)
                        .into_iter()
                        .for_each(|operand| self.visit(operand, side));
                }
            }
        }
    }

    /// Looking into a node that is not understood shows only what comes before it on the chain.
    fn is_worth_opening(&self, id: NodeId, by_data: bool, by_chain: bool) -> bool {
        let (seen, node) = (self.seen[&id], self.state.node(id, Side::New));
        let Some(node) =
            node.filter(|node| node.class() != NodeClass::Placeholder && !self.open.contains(&id))
        else {
            return false;
        };
        let is_glued = node.operands().len() > 2;
        let has_more =
            self.target.definition(node).is_some() && (!node.is(Op::CopyFromReg) || is_glued);
        (by_chain && seen.by_chain) || (by_data && seen.by_data && has_more)
    }

    /// The newest first, as its operands may be where the sides meet.
    fn open_strays(&mut self, mut count: usize) {
        let (mut strays, mut considered) = (BinaryHeap::new(), 0);
        while count > 0 {
            strays.extend(&self.edge[considered..]);
            considered = self.edge.len();
            let Some(id): Option<NodeId> = strays.pop() else { return };
            if self.seen[&id].sides != [true; 2] && self.is_worth_opening(id, true, true) {
                self.open_node(id);
                count -= 1;
            }
        }
    }

    /// Moves the cut down by one node. Whether it moved.
    fn open_edge(&mut self, by_data: bool, by_chain: bool) -> bool {
        const MAX_OPEN: usize = 4000;
        let before = self.open.len();
        for id in std::mem::take(&mut self.edge) {
            if self.open.len() < MAX_OPEN && self.is_worth_opening(id, by_data, by_chain) {
                self.open_node(id);
            }
        }
        self.open.len() > before
    }
}
