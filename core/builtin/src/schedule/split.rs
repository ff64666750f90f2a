//! A remedy for pseudo-cycles that LLVM does not have: undo the glue that only carries the flags.
//!
//! What lay on the cycle must then run between the instruction that sets the flags and the one
//! that reads them. Nothing else is let in. Whether the flags survive depends on what that is.

use std::collections::BTreeSet;

use dagscope_trace::{EdgeKind, NodeId, Unit, UnitEdge};
use rustc_hash::{FxHashMap, FxHashSet};

use super::units;
use crate::dag::Dag;
use crate::target::{Definition, Target};

/// Units without a cycle, and the runs of them that must stay together, in program order.
pub(super) struct Split {
    pub units: Vec<Unit>,
    pub runs: Vec<Vec<usize>>,
}

/// Splits the groups in these knots of `whole`. `None` if a cycle is left.
pub(super) fn split(
    dag: &Dag,
    target: &Target,
    nodes: &[NodeId],
    whole: &[Unit],
    knots: &[Vec<usize>],
) -> Option<Split> {
    let mut knot_of: FxHashMap<NodeId, usize> = FxHashMap::default();
    for (index, knot) in knots.iter().enumerate() {
        knot_of.extend(knot.iter().flat_map(|unit| &whole[*unit].nodes).map(|id| (*id, index)));
    }
    let reads_flags =
        |id: NodeId| target.definition(dag[id].op).is_some_and(Definition::reads_flags);
    let mut units = units::build(dag, nodes, |id| knot_of.contains_key(&id) && reads_flags(id));
    let knot_of: Vec<Option<usize>> =
        units.iter().map(|unit| knot_of.get(&unit.nodes[0]).copied()).collect();
    let mut members = vec![Vec::new(); knots.len()];
    for (unit, knot) in knot_of.iter().enumerate() {
        knot.iter().for_each(|knot| members[*knot].push(unit));
    }
    // A reader goes as early as it can, and what spoils the flags as late.
    let urgency = |unit: &Unit| match &unit.nodes {
        nodes if reads_flags(nodes[0]) => 0,
        nodes if !nodes.iter().any(|id| spoils_flags(dag, target, *id)) => 1,
        _ => 2,
    };
    let runs = members.iter().map(|members| order(&units, members, urgency));
    let runs: Vec<Vec<usize>> = runs.collect::<Option<_>>()?;

    // Whatever waits for a part of a run waits for all of it.
    for (index, unit) in units.iter_mut().enumerate() {
        let entered = unit.predecessors.iter().filter_map(|edge| knot_of[edge.unit]);
        let ends = entered
            .filter(|knot| Some(*knot) != knot_of[index])
            .filter_map(|knot| runs[knot].last());
        let ends: BTreeSet<usize> = ends.copied().collect();
        ends.into_iter().for_each(|end| follow(unit, end));
    }
    for pair in runs.iter().flat_map(|run| run.windows(2)) {
        follow(&mut units[pair[1]], pair[0]);
    }
    if units::measure(&mut units) { Some(Split { units, runs }) } else { None }
}

fn follow(unit: &mut Unit, earlier: usize) {
    if unit.predecessors.iter().all(|edge| edge.unit != earlier) {
        unit.predecessors.push(UnitEdge { unit: earlier, kind: EdgeKind::Chain });
    }
}

/// `members` in an order that respects the edges among them, if there is one.
fn order(units: &[Unit], members: &[usize], urgency: impl Fn(&Unit) -> u8) -> Option<Vec<usize>> {
    let inside: FxHashSet<usize> = members.iter().copied().collect();
    let mut successors: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
    let mut waiting: FxHashMap<usize, usize> = FxHashMap::default();
    for &unit in members {
        for edge in units[unit].predecessors.iter().filter(|edge| inside.contains(&edge.unit)) {
            successors.entry(edge.unit).or_default().push(unit);
            *waiting.entry(unit).or_default() += 1;
        }
    }
    let ranked = |unit: usize| (urgency(&units[unit]), unit);
    let free = members.iter().filter(|unit| !waiting.contains_key(unit));
    let mut ready: BTreeSet<(u8, usize)> = free.map(|unit| ranked(*unit)).collect();
    let mut order = Vec::new();
    while let Some((_, unit)) = ready.pop_first() {
        order.push(unit);
        for later in successors.remove(&unit).unwrap_or_default() {
            let count = waiting.get_mut(&later)?;
            *count -= 1;
            if *count == 0 {
                ready.insert(ranked(later));
            }
        }
    }
    (order.len() == members.len()).then_some(order)
}

fn spoils_flags(dag: &Dag, target: &Target, id: NodeId) -> bool {
    target.definition(dag[id].op).is_some_and(|own| own.sets_flags() || own.is_call())
}

/// An instruction that came between the one that sets the flags and their reader, and changes them.
pub(crate) struct Clobber {
    pub setter: NodeId,
    pub spoiler: NodeId,
    pub reader: NodeId,
}

impl Clobber {
    /// Those among nodes that run in this order.
    pub fn find(dag: &Dag, target: &Target, order: impl Iterator<Item = NodeId>) -> Vec<Self> {
        let mut last = None;
        let mut found = Vec::new();
        for id in order {
            if target.definition(dag[id].op).is_some_and(Definition::reads_flags)
                && let (Some(setter), Some(spoiler)) = (dag.glued_operand(id), last)
                && setter != spoiler
            {
                found.push(Self { setter, spoiler, reader: id });
            }
            if spoils_flags(dag, target, id) {
                last = Some(id);
            }
        }
        found
    }

    pub fn describe(&self, dag: &Dag) -> String {
        let [setter, spoiler, reader] =
            [self.setter, self.spoiler, self.reader].map(|id| named(dag, id));
        format!(
            "{spoiler} clobbers the carry that {setter} leaves for {reader}, so the code is wrong"
        )
    }
}

/// Such as `t7 (ADDI)`.
pub(super) fn named(dag: &Dag, id: NodeId) -> String {
    format!("t{} ({})", id.index(), dag.op_name(dag[id].op))
}
