//! One DAG on both sides of a change: as it was when the change began, and as it is now.

use dagscope_trace::{DagStage, Manner, Node, NodeId, Recording, StandIn, Value};
use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

/// Splitting a type again and again nests stand-ins, but never this deeply.
const MAX_NESTING: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Old,
    New,
}

/// What the change did to a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fate {
    Kept,
    Added,
    Removed,
    Changed,
}

#[derive(Clone, Default)]
struct Slot<'a> {
    /// Its last form, even if it is gone: a stand-in may still lead to it.
    node: Option<&'a Node>,
    is_shown: bool,
    /// The last change that touched it, and how it was before that.
    change: u32,
    before: (Option<&'a Node>, bool),
    /// Every node that has ever used it, or that it has stood in for.
    users: SmallVec<[NodeId; 4]>,
}

pub(super) struct State<'a> {
    pub recording: &'a Recording,
    slots: Vec<Slot<'a>>,
    ir_nodes: Vec<&'a Node>,
    /// Each with the change that made it.
    stand_ins: FxHashMap<Value, (&'a StandIn, u32)>,
    roots: [Option<Value>; 2],
    /// The number of the change that is open, from 1.
    change: u32,
    /// How many steps have been applied.
    applied: usize,
    pub touched: Vec<NodeId>,
    pub new_stand_ins: Vec<&'a StandIn>,
}

impl<'a> State<'a> {
    pub fn new(recording: &'a Recording) -> Self {
        let (slots, ir_nodes, stand_ins, roots, touched, new_stand_ins) = Default::default();
        let mut state = Self {
            recording,
            slots,
            ir_nodes,
            stand_ins,
            roots,
            change: 1,
            applied: 0,
            touched,
            new_stand_ins,
        };
        for (id, node) in &recording.hidden {
            if *id < NodeId::FIRST_OF_IR {
                state.slot(*id).node = Some(node);
            } else {
                state.ir_nodes.push(node);
            }
        }
        state
    }

    /// The change that these steps make.
    pub fn across(recording: &'a Recording, steps: std::ops::Range<usize>) -> Self {
        let mut state = Self::new(recording);
        state.apply_until(steps.start);
        state.begin();
        state.apply_until(steps.end);
        state
    }

    /// Takes the DAG as it is now for the old side.
    pub fn begin(&mut self) {
        self.change += 1;
        self.roots[0] = self.roots[1];
        self.touched.clear();
        self.new_stand_ins.clear();
    }

    pub fn apply_until(&mut self, end: usize) {
        for (index, step) in self.recording.steps_in(self.applied..end) {
            // They last for their stage.
            if !self.stand_ins.is_empty()
                && self.recording.span_of(index).is_some_and(|span| span.steps.start == index)
            {
                self.stand_ins.clear();
                self.new_stand_ins.clear();
            }
            for edit in step.edits() {
                match edit.node_id() {
                    Some(id) => self.set(id, edit.after()),
                    None => self.roots[1] = edit.root_after().flatten(),
                }
            }
            for stand_in in
                self.stand_ins_of(index).iter().filter(|it| it.old.node < NodeId::FIRST_OF_IR)
            {
                self.stand_ins.entry(stand_in.old).or_insert((stand_in, self.change));
                self.new_stand_ins.push(stand_in);
                for part in stand_in.parts {
                    self.slot(part.node).users.push(stand_in.old.node);
                }
            }
        }
        self.applied = self.applied.max(end);
    }

    /// Whether the change is one of the operation legalizer's, and has added this node.
    pub fn is_made_by_lowering(&self, id: NodeId) -> bool {
        self.fate(id) == Fate::Added
            && *self.recording.stage_of(self.applied - 1) == DagStage::LegalizeOps
    }

    pub fn stand_ins_of(&self, step: usize) -> &'a [StandIn] {
        let all = &self.recording.stand_ins;
        let later = &all[all.partition_point(|it| (it.step as usize) < step)..];
        &later[..later.partition_point(|it| it.step as usize == step)]
    }

    fn slot(&mut self, id: NodeId) -> &mut Slot<'a> {
        if id.index() >= self.slots.len() {
            self.slots.resize_with(id.index() + 1, Slot::default);
        }
        &mut self.slots[id.index()]
    }

    fn set(&mut self, id: NodeId, node: Option<&'a Node>) {
        let change = self.change;
        let slot = self.slot(id);
        let (was, is_first_touch) = ((slot.node, slot.is_shown), slot.change != change);
        (slot.node, slot.is_shown, slot.change) = (node.or(slot.node), node.is_some(), change);
        if is_first_touch {
            slot.before = was;
            self.touched.push(id);
        }
        let old_operands = was.0.filter(|_| was.1).map_or(&[][..], Node::operands);
        for (position, operand) in node.map_or(&[][..], Node::operands).iter().enumerate() {
            if old_operands.get(position) != Some(operand) && operand.node < NodeId::FIRST_OF_IR {
                self.slot(operand.node).users.push(id);
            }
        }
    }

    pub fn root(&self, side: Side) -> Option<Value> {
        self.roots[side as usize]
    }

    pub fn node(&self, id: NodeId, side: Side) -> Option<&'a Node> {
        match self.slots.get(id.index()) {
            Some(slot) if side == Side::Old && slot.change == self.change => {
                slot.before.0.or(slot.node)
            }
            Some(slot) => slot.node,
            None => {
                self.ir_nodes.get(id.index().checked_sub(NodeId::FIRST_OF_IR.index())?).copied()
            }
        }
    }

    pub fn fate(&self, id: NodeId) -> Fate {
        match self.slots.get(id.index()).filter(|slot| slot.change == self.change) {
            Some(slot) => match (slot.before.1, slot.is_shown) {
                (false, true) => Fate::Added,
                (true, false) => Fate::Removed,
                (true, true) => Fate::Changed,
                (false, false) => Fate::Kept,
            },
            None => Fate::Kept,
        }
    }

    /// The node, if the DAG has it now.
    pub fn shown_node(&self, id: NodeId) -> Option<&'a Node> {
        self.slots.get(id.index()).filter(|slot| slot.is_shown)?.node
    }

    /// The nodes of the DAG as it is now.
    pub fn shown(&self) -> impl Iterator<Item = (NodeId, &'a Node)> {
        (0..)
            .zip(&self.slots)
            .filter_map(|(id, slot)| Some((NodeId(id), slot.node.filter(|_| slot.is_shown)?)))
    }

    /// The nodes that the change touched in this way, as they last were.
    pub fn with_fate(&self, fate: Fate) -> impl Iterator<Item = (NodeId, &'a Node)> {
        let ids = self.touched.iter().filter(move |id| self.fate(**id) == fate);
        ids.filter_map(|id| Some((*id, self.node(*id, Side::New)?)))
    }

    pub fn stand_in(&self, value: Value, side: Side) -> Option<&'a StandIn> {
        if self.stand_ins.is_empty() {
            return None;
        }
        let (stand_in, change) = *self.stand_ins.get(&value)?;
        (side == Side::New || change != self.change).then_some(stand_in)
    }

    /// The values that make up this one, once all stand-ins are followed.
    pub fn sources(&self, value: Value, side: Side) -> SmallVec<[Value; 2]> {
        let mut sources: SmallVec<[Value; 2]> = smallvec![value];
        for _ in 0..MAX_NESTING {
            if sources.iter().all(|it| self.stand_in(*it, side).is_none())
                || sources.len() > 1 << 12
            {
                break;
            }
            let parts = |it: &Value| -> SmallVec<[Value; 2]> {
                match self.stand_in(*it, side) {
                    Some(stand_in)
                        if matches!(stand_in.manner, Manner::Expanded | Manner::Split) =>
                    {
                        stand_in.parts.into()
                    }
                    Some(stand_in) => smallvec![stand_in.parts[0]],
                    None => smallvec![*it],
                }
            };
            sources = sources.iter().flat_map(parts).collect();
        }
        sources
    }

    /// Each node that uses a result of this one on both sides, with the operand through which it does.
    pub fn uses(&self, id: NodeId) -> Vec<(Value, NodeId)> {
        let (mut uses, mut pending, mut seen) =
            (Vec::new(), vec![id], SmallVec::<[NodeId; 4]>::new());
        while let Some(id) = pending.pop() {
            for user in self.slots.get(id.index()).into_iter().flat_map(|slot| &slot.users) {
                let Some(node) = self.node(*user, Side::New) else { continue };
                let results =
                    (0..node.types().len() as u32).map(|result| Value::new(*user, result));
                let mut stand_ins = results.filter_map(|value| self.stand_in(value, Side::New));
                if stand_ins.any(|it| it.parts.iter().any(|part| part.node == id))
                    && !seen.contains(user)
                {
                    seen.push(*user);
                    pending.push(*user);
                }
                if self.slots[user.index()].is_shown && self.fate(*user) != Fate::Added {
                    let old = self.node(*user, Side::Old).map_or(&[][..], Node::operands);
                    let kept = node
                        .operands()
                        .iter()
                        .zip(old)
                        .filter(|(new, old)| new == old && new.node == id);
                    uses.extend(kept.map(|(operand, _)| (*operand, *user)));
                }
            }
        }
        uses
    }
}
