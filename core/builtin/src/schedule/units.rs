//! The scheduler's graph: nodes that are glued together form one unit.

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{EdgeKind, NodeId, Unit, UnitEdge};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use crate::dag::Dag;

/// Whether a node needs no place in the order: it is part of its user, or the start of the block.
pub(crate) fn is_passive(dag: &Dag, id: NodeId) -> bool {
    dag[id].operands.is_empty() && !dag[id].op.is_machine()
}

/// The units of `nodes`, which are in topological order. A node for which `is_cut` holds does not
/// join the unit whose glue it takes.
pub(super) fn build(dag: &Dag, nodes: &[NodeId], is_cut: impl Fn(NodeId) -> bool) -> Vec<Unit> {
    let mut unit_of = vec![usize::MAX; dag.id_limit()];
    let mut units: Vec<Unit> = Vec::new();
    for &id in nodes {
        let glued = dag.glued_operand(id).filter(|_| !is_cut(id)).map(|glue| unit_of[glue.index()]);
        let index = glued.filter(|index| *index < units.len()).unwrap_or_else(|| {
            units.push(Unit::default());
            units.len() - 1
        });
        unit_of[id.index()] = index;
        units[index].nodes.push(id);
        units[index].latency += u32::from(dag[id].op != Op::TokenFactor);
    }
    for (index, unit) in units.iter_mut().enumerate() {
        let operands = unit.nodes.iter().flat_map(|id| &dag[*id].operands);
        let mut edges: Vec<UnitEdge> = operands
            .map(|value| UnitEdge {
                unit: unit_of[value.node.index()],
                kind: if dag.ty(*value) == Vt::Chain { EdgeKind::Chain } else { EdgeKind::Data },
            })
            .filter(|edge| edge.unit != index && edge.unit != usize::MAX)
            .collect();
        edges.sort_unstable_by_key(|edge| (edge.unit, edge.kind));
        edges.dedup();
        unit.predecessors = edges;
    }
    units
}

/// How many edges lead from each unit to later ones.
pub(super) fn successor_counts(units: &[Unit]) -> Vec<usize> {
    let mut counts = vec![0; units.len()];
    for edge in units.iter().flat_map(|unit| &unit.predecessors) {
        counts[edge.unit] += 1;
    }
    counts
}

/// Fills in depths and heights. False if the units form a cycle, and so have neither.
pub(super) fn measure(units: &mut [Unit]) -> bool {
    let mut waiting = successor_counts(units);
    let mut upwards: Vec<usize> = (0..units.len()).filter(|unit| waiting[*unit] == 0).collect();
    let mut next = 0;
    while let Some(&unit) = upwards.get(next) {
        next += 1;
        for edge in &units[unit].predecessors {
            waiting[edge.unit] -= 1;
            if waiting[edge.unit] == 0 {
                upwards.push(edge.unit);
            }
        }
    }
    if upwards.len() < units.len() {
        return false;
    }
    for &unit in &upwards {
        for at in 0..units[unit].predecessors.len() {
            let (height, earlier) = (units[unit].height, units[unit].predecessors[at].unit);
            units[earlier].height = units[earlier].height.max(height + units[earlier].latency);
        }
    }
    for &unit in upwards.iter().rev() {
        let earlier = units[unit].predecessors.iter().map(|edge| &units[edge.unit]);
        units[unit].depth = earlier.map(|unit| unit.depth + unit.latency).max().unwrap_or(0);
    }
    true
}

/// The sets of units that all wait for each other, each in rising order.
pub(super) fn knots(units: &[Unit]) -> Vec<Vec<usize>> {
    let edges = units.iter().enumerate().flat_map(|(index, unit)| {
        unit.predecessors.iter().map(move |edge| (edge.unit as u32, index as u32))
    });
    let components = kosaraju_scc(&DiGraph::<(), ()>::from_edges(edges));
    let cyclic = components.into_iter().filter(|component| component.len() > 1);
    let mut knots: Vec<Vec<usize>> =
        cyclic.map(|component| component.into_iter().map(|unit| unit.index()).collect()).collect();
    knots.iter_mut().for_each(|knot| knot.sort_unstable());
    knots.sort_unstable();
    knots
}
