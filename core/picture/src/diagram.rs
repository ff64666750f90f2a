//! Decides which boxes and edges a request shows, before anything has a place.

use dagscope_trace::isd::Op;
use dagscope_trace::{CycleEdge, Dag, EdgeKind, Finding, Node, NodeId, Value};
use petgraph::unionfind::UnionFind;
use rustc_hash::{FxHashMap, FxHashSet};

use super::changes::{Change, Changes, Mark};
use super::{View, focus};

/// With more ghosts than this, the DAG that is left would be hard to see.
const MAX_GHOSTS: usize = 60;

/// A node that is drawn in a box.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub id: NodeId,
    pub node: &'a Node,
    pub change: Option<Change<'a>>,
}

impl<'a> Member<'a> {
    /// What it was, if the steps changed it and it is still there.
    pub fn before_change(&self) -> Option<&'a Node> {
        self.change.filter(|change| change.mark == Mark::Changed)?.before
    }
}

/// A box: one node, or in the scheduler's view all that are glued together, top first.
pub(super) struct Unit<'a> {
    pub members: Vec<Member<'a>>,
    pub is_fringe: bool,
    pub is_focus: bool,
}

impl Unit<'_> {
    pub fn id(&self) -> NodeId {
        self.members[0].id
    }

    pub fn is_ghost(&self) -> bool {
        self.members[0].change.is_some_and(|change| change.mark == Mark::Removed)
    }
}

/// An operand whose user and producer both have a box.
#[derive(Clone, Copy, Debug)]
pub(super) struct Wire {
    pub user: NodeId,
    pub operand: usize,
    pub value: Value,
    pub kind: EdgeKind,
    /// The unit that produces the value.
    pub source: usize,
    /// The unit that uses it.
    pub target: usize,
    /// Whether the steps removed it.
    pub is_ghost: bool,
    pub is_from_entry: bool,
    /// On the finding's cycle: whether the walk follows it from operand to user.
    pub cycle: Option<bool>,
}

pub(super) struct Diagram<'a> {
    pub dag: &'a Dag,
    pub changes: &'a Changes<'a>,
    pub units: Vec<Unit<'a>>,
    pub unit_of: FxHashMap<NodeId, usize>,
    pub wires: Vec<Wire>,
    /// Values with a user that is not shown.
    pub used_elsewhere: FxHashSet<Value>,
    /// The finding's cycle, if all of it exists; else empty.
    pub cycle: &'a [CycleEdge],
    /// What the reader should know is left out.
    pub omissions: Vec<String>,
}

impl<'a> Diagram<'a> {
    pub fn new(
        dag: &'a Dag,
        changes: &'a Changes<'a>,
        finding: Option<&'a Finding>,
        view: &View,
    ) -> Self {
        let exists = |edge: &CycleEdge| {
            dag.node(edge.user).and_then(|it| it.operands().get(edge.operand)) == Some(&edge.value)
        };
        let cycle = finding.map(|it| it.cycle.as_slice()).filter(|cycle| cycle.iter().all(exists));
        let mut diagram = Self {
            dag,
            changes,
            units: Vec::new(),
            unit_of: FxHashMap::default(),
            wires: Vec::new(),
            used_elsewhere: FxHashSet::default(),
            cycle: cycle.unwrap_or_default(),
            omissions: Vec::new(),
        };
        diagram.gather_nodes(finding, view);
        if view.chain_only {
            diagram.keep_chain_and_glue();
        }
        diagram.apply_focus(view);
        if view.merge_glue {
            diagram.merge_glued();
        }
        diagram.connect(view);
        diagram
    }

    /// A node of the DAG, or one that the steps removed.
    pub fn node(&self, id: NodeId) -> Option<&'a Node> {
        self.dag.node(id).or_else(|| self.changes.nodes.get(&id)?.before)
    }

    pub fn kind_of(&self, value: Value) -> EdgeKind {
        let ty = self.node(value.node).and_then(|node| node.result_type(value.result));
        ty.map_or(EdgeKind::Data, EdgeKind::of_type)
    }

    fn members(&self) -> impl Iterator<Item = &Member<'a>> {
        self.units.iter().flat_map(|unit| &unit.members)
    }

    fn set_units(&mut self, units: Vec<Unit<'a>>) {
        self.units = units;
        let units = self.units.iter().enumerate();
        self.unit_of =
            units.flat_map(|(at, unit)| unit.members.iter().map(move |it| (it.id, at))).collect();
    }

    /// A leaf gets a box if LLVM gives it a line, or if the picture is about it.
    fn gather_nodes(&mut self, finding: Option<&Finding>, view: &View) {
        let mut ids = self.dag.listed_nodes();
        ids.extend(finding.iter().flat_map(|it| &it.nodes).map(|node| node.id));
        ids.extend(view.focus.iter().flat_map(|focus| &focus.nodes));
        ids.retain(|id| self.dag.node(*id).is_some());
        let ghosts = self.changes.ghosts();
        if ghosts.len() <= MAX_GHOSTS || view.focus.is_some() {
            ids.extend(ghosts);
        } else {
            self.omissions.push(format!("{} removed nodes are not drawn", ghosts.len()));
        }
        ids.sort_unstable();
        ids.dedup();
        let members = ids.into_iter().filter_map(|id| {
            Some(Member { id, node: self.node(id)?, change: self.changes.nodes.get(&id).copied() })
        });
        let alone = |member| Unit { members: vec![member], is_fringe: false, is_focus: false };
        self.set_units(members.map(alone).collect());
    }

    fn keep_chain_and_glue(&mut self) {
        let on_cycle: FxHashSet<NodeId> = self.cycle.iter().map(|edge| edge.user).collect();
        let mut units = std::mem::take(&mut self.units);
        units.retain(|unit| {
            self.imposes_order(unit.members[0].node) || on_cycle.contains(&unit.id())
        });
        self.set_units(units);
        self.omissions.push("Only chain and glue are shown".to_owned());
    }

    fn imposes_order(&self, node: &Node) -> bool {
        // Condition codes and blocks are leaves of type `ch`, but order nothing.
        let is_inner = |value: &&Value| self.node(value.node).is_some_and(|it| !it.is_leaf());
        let operands = node.operands().iter().filter(is_inner).map(|value| self.kind_of(*value));
        let results = node.types().iter().map(|ty| EdgeKind::of_type(*ty));
        !node.is_leaf() && results.chain(operands).any(|kind| kind != EdgeKind::Data)
    }

    fn apply_focus(&mut self, view: &View) {
        let Some(focus) = &view.focus else { return };
        let present = focus.nodes.iter().filter(|id| self.unit_of.contains_key(id));
        let labels: Vec<String> =
            present.filter_map(|id| Some(self.node(*id)?.label().to_string())).collect();
        if labels.is_empty() {
            self.omissions.push("The focus is on no node of this DAG, so all are shown".to_owned());
            return;
        }
        let uses = self.members().flat_map(|member| {
            let before = member.change.and_then(|it| it.before).map_or(&[][..], Node::operands);
            let former = before.iter().filter(|value| self.dag.node(value.node).is_none());
            let operands = member.node.operands().iter().chain(former);
            operands
                .filter(|value| self.unit_of.contains_key(&value.node))
                .filter(|value| !view.chain_only || self.kind_of(**value) != EdgeKind::Data)
                .map(|value| (member.id, value.node))
        });
        let shown = focus::select(focus, uses);
        let all = self.units.iter().filter(|unit| !unit.is_ghost()).count();
        let mut units = std::mem::take(&mut self.units);
        units.retain_mut(|unit| {
            unit.is_fringe = shown.get(&unit.id()) == Some(&true);
            unit.is_focus = focus.nodes.contains(&unit.id());
            shown.contains_key(&unit.id())
        });
        self.set_units(units);
        let kept = self.units.iter().filter(|unit| !unit.is_ghost()).count();
        self.omissions.push(format!("Focus on {}: {kept} of {all} nodes", labels.join(", ")));
    }

    fn merge_glued(&mut self) {
        let mut groups = UnionFind::new(self.units.len());
        let mut next = vec![None; self.units.len()];
        let mut is_top = vec![true; self.units.len()];
        for (index, unit) in self.units.iter().enumerate().filter(|(_, unit)| !unit.is_ghost()) {
            for value in unit.members[0].node.operands() {
                if let Some(&source) = self.unit_of.get(&value.node)
                    && self.kind_of(*value) == EdgeKind::Glue
                    && !self.units[source].is_ghost()
                    && groups.union(source, index)
                {
                    next[source] = Some(index);
                    is_top[index] = false;
                }
            }
        }
        let mut depth = vec![0; self.units.len()];
        for top in (0..self.units.len()).filter(|index| is_top[*index]) {
            for (at, index) in std::iter::successors(Some(top), |it| next[*it]).enumerate() {
                depth[index] = at;
            }
        }
        let mut order: Vec<usize> = (0..self.units.len()).collect();
        order.sort_by_key(|index| (groups.find(*index), depth[*index]));
        let merged = order.chunk_by(|a, b| groups.equiv(*a, *b)).map(|group| Unit {
            members: group.iter().map(|index| self.units[*index].members[0]).collect(),
            is_fringe: group.iter().all(|index| self.units[*index].is_fringe),
            is_focus: group.iter().any(|index| self.units[*index].is_focus),
        });
        self.set_units(merged.collect());
        self.omissions.push("The scheduler's view: glued nodes are one box".to_owned());
    }

    fn connect(&mut self, view: &View) {
        let on_cycle: FxHashMap<(NodeId, usize), bool> =
            self.cycle.iter().map(|edge| ((edge.user, edge.operand), edge.reversed)).collect();
        let mut wires = Vec::new();
        for (target, unit) in self.units.iter().enumerate() {
            for member in &unit.members {
                let now = member.node.operands();
                // A rewired operand also shows where it led, if that node is now a ghost.
                let before = member.before_change().map_or(&[][..], Node::operands);
                let former =
                    before.iter().enumerate().take(now.len()).filter(|(operand, value)| {
                        now[*operand] != **value && self.dag.node(value.node).is_none()
                    });
                for (operand, &value) in now.iter().enumerate().chain(former) {
                    let Some(&source) = self.unit_of.get(&value.node) else { continue };
                    let is_ghost = unit.is_ghost() || self.units[source].is_ghost();
                    let cycle = on_cycle.get(&(member.id, operand)).copied().filter(|_| !is_ghost);
                    let kind = self.kind_of(value);
                    let is_inner = source == target && value.node != member.id;
                    let is_hidden = view.chain_only && kind == EdgeKind::Data && cycle.is_none();
                    if is_hidden || is_inner && (cycle.is_none() || kind == EdgeKind::Glue) {
                        continue;
                    }
                    wires.push(Wire {
                        user: member.id,
                        operand,
                        value,
                        kind,
                        source,
                        target,
                        is_ghost,
                        is_from_entry: self.units[source].members[0].node.is(Op::EntryToken),
                        cycle,
                    });
                }
            }
        }
        self.wires = wires;
        if view.focus.is_some() {
            let hidden = self.dag.nodes().filter(|(id, _)| !self.unit_of.contains_key(id));
            self.used_elsewhere = hidden.flat_map(|(_, node)| node.operands()).copied().collect();
        }
    }
}
