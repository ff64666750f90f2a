//! Finding the shortest cycle of one DAG, with or without merging glued nodes.

use std::collections::VecDeque;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};
use petgraph::unionfind::UnionFind;
use petgraph::visit::EdgeRef;
use rustc_hash::FxHashMap;

use crate::{CycleEdge, Dag, EdgeKind, NodeId};

/// After visiting this many edges the shortest cycle so far is good enough. Only a cycle of
/// thousands of nodes gets there.
const SEARCH_BUDGET: usize = 1_000_000;

/// How glue edges are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Glue {
    /// As any other edge, which is how the combiner sees them.
    OneWay,
    /// As making one node of two, which is how the scheduler sees them.
    Merged,
}

/// Whether the scheduler would meet a cycle, real or pseudo.
pub fn has_cycle(dag: &Dag) -> bool {
    exists(dag, Glue::OneWay) || exists(dag, Glue::Merged)
}

pub fn exists(dag: &Dag, glue: Glue) -> bool {
    !Walks::new(dag, glue).edges_on_cycles().is_empty()
}

/// The edges of a shortest cycle among the live nodes, in the order of a walk from user to operand.
pub fn shortest(dag: &Dag, glue: Glue) -> Option<Vec<CycleEdge>> {
    let walks = Walks::new(dag, glue);
    let mut best: Option<Vec<EdgeIndex>> = None;
    let mut budget = SEARCH_BUDGET;
    for edge in walks.edges_on_cycles() {
        let limit = best.as_ref().map_or(usize::MAX, Vec::len);
        best = walks.cycle_through(edge, limit, &mut budget).or(best);
        if budget == 0 {
            break;
        }
    }
    Some(best?.into_iter().map(|edge| walks.graph[edge]).collect())
}

/// The live nodes, and every way to walk between them.
struct Walks {
    graph: DiGraph<(), CycleEdge>,
    groups: UnionFind<usize>,
}

impl Walks {
    fn new(dag: &Dag, glue: Glue) -> Self {
        let live = dag.live_nodes();
        let mut graph = DiGraph::new();
        // The scheduler gives the entry token and the leaves no unit, so they glue nothing.
        let inner =
            || dag.nodes().filter(|(id, node)| live.contains(id) && !node.operands().is_empty());
        let index: FxHashMap<NodeId, NodeIndex> =
            inner().map(|(id, _)| (id, graph.add_node(()))).collect();
        let mut groups = UnionFind::new(index.len());
        for (user, node) in inner() {
            for (operand, &value) in node.operands().iter().enumerate() {
                let (from, Some(&to)) = (index[&user], index.get(&value.node)) else { continue };
                let kind = dag.edge_kind(value);
                let edge = CycleEdge { user, operand, value, kind, reversed: false };
                graph.add_edge(from, to, edge);
                if kind == EdgeKind::Glue && glue == Glue::Merged {
                    graph.add_edge(to, from, CycleEdge { reversed: true, ..edge });
                    groups.union(from.index(), to.index());
                }
            }
        }
        Self { graph, groups }
    }

    /// Edges within a glued group do not count: going there and back along glue is no cycle.
    fn edges_on_cycles(&self) -> Vec<EdgeIndex> {
        let mut component = vec![0; self.graph.node_count()];
        for (number, members) in kosaraju_scc(&self.graph).into_iter().enumerate() {
            for member in members {
                component[member.index()] = number;
            }
        }
        let on_cycle = |from: usize, to: usize| {
            from == to || (component[from] == component[to] && !self.groups.equiv(from, to))
        };
        self.graph
            .edge_references()
            .filter(|edge| on_cycle(edge.source().index(), edge.target().index()))
            .map(|edge| edge.id())
            .collect()
    }

    /// The shortest cycle that starts with `first`, if it has fewer than `limit` edges.
    fn cycle_through(
        &self,
        first: EdgeIndex,
        limit: usize,
        budget: &mut usize,
    ) -> Option<Vec<EdgeIndex>> {
        let (goal, start) = self.graph.edge_endpoints(first)?;
        let mut reached_by = FxHashMap::from_iter([(start, first)]);
        let mut queue = VecDeque::from([(start, 1)]);
        loop {
            let (node, length) = queue.pop_front().filter(|(_, length)| *length < limit)?;
            if node == goal {
                break;
            }
            for edge in self.graph.edges(node) {
                *budget = budget.saturating_sub(1);
                reached_by.entry(edge.target()).or_insert_with(|| {
                    queue.push_back((edge.target(), length + 1));
                    edge.id()
                });
            }
        }
        let mut cycle = vec![reached_by[&goal]];
        while let Some(&edge) = cycle.last().filter(|edge| **edge != first) {
            cycle.push(reached_by[&self.graph.edge_endpoints(edge)?.0]);
        }
        cycle.reverse();
        Some(cycle)
    }
}
