//! The list scheduler's units, ready lists and picks.

use dagscope_trace::{EdgeKind, Schedule, Unit, UnitEdge};

use crate::graph::Graph;
use crate::step_kind::StepKind;
use crate::syntax::node::starts_node;
use crate::syntax::record::Scheduler;

#[derive(Debug, Default)]
pub(super) struct ScheduleReader {
    units: Vec<Unit>,
    section: Section,
    ready: Vec<usize>,
    /// The line on which the list of ready units began.
    examined: Option<u32>,
    /// The scheduler works from the end of the block.
    picks: Vec<usize>,
    order: Vec<usize>,
}

/// What the lines are about.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Section {
    /// The last unit's nodes and figures.
    #[default]
    Unit,
    Predecessors,
    Successors,
    Picks,
    Final,
}

impl ScheduleReader {
    pub fn read(&mut self, record: Scheduler<'_>, graph: &mut Graph, line: u32) {
        let is_listing = !matches!(self.section, Section::Picks | Section::Final);
        let count = self.units.len();
        let last = self.units.last_mut().filter(|_| is_listing);
        match (record, last) {
            (Scheduler::Begins, _) => {
                graph.open(StepKind::FormUnits, None, line);
                graph.draft().keep = true;
            }
            (Scheduler::Unit(index, _), _) if self.section == Section::Final => {
                let unit = self.known(index);
                self.order.extend(unit);
            }
            (Scheduler::Unit(index, text), last) if !is_unit(text) => {
                if let Some(unit) = last.filter(|_| self.section == Section::Predecessors) {
                    let kind =
                        if text.starts_with("Data") { EdgeKind::Data } else { EdgeKind::Chain };
                    unit.predecessors.push(UnitEdge { unit: index as usize, kind });
                }
            }
            (Scheduler::Unit(index, text), _) if is_listing && index as usize == count => {
                self.section = Section::Unit;
                let nodes = graph.sight_existing(text).into_iter().collect();
                self.units.push(Unit { nodes, ..Unit::default() });
            }
            (Scheduler::Latency(cycles), Some(unit)) => unit.latency = cycles,
            (Scheduler::Depth(cycles), Some(unit)) => unit.depth = cycles,
            (Scheduler::Height(cycles), Some(unit)) => unit.height = cycles,
            (Scheduler::Predecessors, Some(_)) => self.section = Section::Predecessors,
            (Scheduler::Successors, Some(_)) => self.section = Section::Successors,
            (Scheduler::Examining, _) => {
                self.section = Section::Picks;
                self.ready.clear();
                self.examined = Some(line);
            }
            (Scheduler::Ready(index), _) => {
                let unit = self.known(index);
                self.ready.extend(unit);
            }
            (Scheduler::Pick(index), _) => self.pick(index, graph, line),
            (Scheduler::Unpick(index), _) => {
                self.picks.pop_if(|last| *last == index as usize);
            }
            (Scheduler::Final, _) => self.section = Section::Final,
            _ => {}
        }
        if !matches!(self.section, Section::Picks | Section::Final) {
            graph.draft().lines.end = line.saturating_add(1);
        }
    }

    /// Takes a further node of the last unit. The unit's own line shows the last of them.
    pub fn glued(&mut self, text: &str, graph: &mut Graph) {
        if let Some(unit) = self.units.last_mut().filter(|_| self.section == Section::Unit)
            && let Some(id) = graph.sight_existing(text)
        {
            unit.nodes.insert(unit.nodes.len().saturating_sub(1), id);
        }
    }

    pub fn is_final(&self) -> bool {
        self.section == Section::Final
    }

    pub fn finish(mut self) -> Schedule {
        let count = self.units.len();
        for unit in &mut self.units {
            unit.predecessors.retain(|edge| edge.unit < count);
        }
        if self.order.len() < self.picks.len() {
            self.order = self.picks.into_iter().rev().collect();
        }
        Schedule { units: self.units, order: self.order }
    }

    /// The unit with this number. The scheduler adds a few as it goes, and does not list them.
    fn known(&mut self, index: u32) -> Option<usize> {
        const MAX_UNLISTED: usize = 64;
        let index = index as usize;
        if (self.units.len()..self.units.len() + MAX_UNLISTED).contains(&index) {
            self.units.resize_with(index + 1, Unit::default);
        }
        (index < self.units.len()).then_some(index)
    }

    fn pick(&mut self, index: u32, graph: &mut Graph, line: u32) {
        self.section = Section::Picks;
        let Some(unit) = self.known(index) else { return };
        self.picks.push(unit);
        let subject = self.units[unit].nodes.last().copied();
        graph.open(StepKind::Pick, subject, self.examined.take().unwrap_or(line));
        let draft = graph.draft();
        draft.keep = true;
        draft.lines.end = line.saturating_add(1);
        let detail = draft.detail.get_or_insert_default();
        detail.picked = Some(unit);
        detail.ready = std::mem::take(&mut self.ready);
    }
}

/// Whether the text after `SU(n):` describes a unit, and not an edge to it.
fn is_unit(text: &str) -> bool {
    starts_node(text) || text.starts_with("PHYS REG COPY")
}
