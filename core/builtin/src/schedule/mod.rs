//! Puts a selected DAG in order, from the bottom up, like LLVM's `source` list scheduler.
//!
//! Whatever reads the flags is glued to what sets them, so nothing comes between the two. Call
//! sequences do not overlap unless one depends on another's inside, and then they nest.

mod split;
mod units;

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

pub(crate) use split::Clobber;
pub(crate) use units::is_passive;

use dagscope_trace::{Cause, Failure, FailureKind, Monitor, NodeId, Schedule, StepDetail, Unit};

use self::split::named;
use super::budget::check_cancel;
use super::dag::{Dag, cause};
use super::target::{Standard, Target};

/// A step lists the best so many of the ready units, or a wide DAG would take quadratic space.
const MAX_READY_LISTED: usize = 32;

/// With `split_glue`, a pseudo-cycle is broken up if it can be; otherwise it is a failure.
pub(crate) fn run(
    dag: &mut Dag,
    target: &Target,
    split_glue: bool,
    monitor: &Monitor,
) -> Result<(), Box<Failure>> {
    let mut nodes = dag.topological_order();
    nodes.retain(|id| !is_passive(dag, *id));
    let mut units = units::build(dag, &nodes, |_| false);
    let mut runs = Vec::new();
    if !units::measure(&mut units) {
        let knots = units::knots(&units);
        let split =
            if split_glue { split::split(dag, target, &nodes, &units, &knots) } else { None };
        let Some(split) = split else {
            let failure = stuck(&units, &knots[0], split_glue);
            dag.recording_mut().schedule = Some(Schedule { units, order: Vec::new() });
            return Err(failure.into());
        };
        units = split.units;
        runs = split.runs;
        runs.iter().for_each(|run| record_split(dag, target, &units, run));
    }
    let mut queue = ReadyQueue::new(dag, &units, &runs);
    let mut order = Vec::with_capacity(units.len());
    while !monitor.is_cancelled()
        && let Some((unit, ready, cause)) = queue.pick()
    {
        let detail = StepDetail { picked: Some(unit), ready, ..StepDetail::default() };
        dag.step_with(cause, units[unit].nodes.last().copied(), Some(detail));
        order.push(unit);
    }
    order.reverse();
    dag.recording_mut().schedule = Some(Schedule { units, order });
    check_cancel(monitor)
}

fn stuck(units: &[Unit], knot: &[usize], tried_splitting: bool) -> Failure {
    let mut names: Vec<String> = knot.iter().take(8).map(|unit| format!("SU({unit})")).collect();
    if knot.len() > names.len() {
        names.push(format!("{} more", knot.len() - names.len()));
    }
    let why = if tried_splitting { ", even with the glue for the flags undone" } else { "" };
    let message = format!("No order exists: {} wait for each other{why}", names.join(", "));
    Failure::new(FailureKind::Crash, message, units[knot[0]].nodes.first().copied())
}

fn record_split(dag: &mut Dag, target: &Target, units: &[Unit], run: &[usize]) {
    let nodes = || run.iter().flat_map(|unit| &units[*unit].nodes).copied();
    let is_parted = |id: &NodeId| dag.glued_operand(*id).is_some();
    let reader = run.iter().map(|unit| units[*unit].nodes[0]).find(is_parted);
    let Some((reader, setter)) = reader.and_then(|id| Some((id, dag.glued_operand(id)?))) else {
        return;
    };
    let consequence = match Clobber::find(dag, target, nodes()).first() {
        Some(clobber) => format!("{}.", clobber.describe(dag)),
        None => "Nothing that now runs between them changes the flags, so the carry survives."
            .to_owned(),
    };
    let (first, second) = (named(dag, setter), named(dag, reader));
    let reason = format!(
        "As one unit, {first} and {second} would lie on a cycle, so they are split. {consequence}"
    );
    dag.step("split-glue-group", reason, Some(reader));
}

/// The later its IR line, the sooner a unit is picked, since picking goes from the bottom up.
type Rank = (u32, usize);

struct ReadyQueue<'a> {
    units: &'a [Unit],
    /// The IR line of each unit. One that has none, such as a constant, goes next to its first user.
    lines: Vec<u32>,
    /// By how much each unit deepens the nesting of call sequences, seen from the bottom.
    nesting: Vec<i32>,
    unscheduled_successors: Vec<usize>,
    ready: BTreeSet<Rank>,
    /// The ready units that end a call sequence.
    ready_calls: BTreeSet<Rank>,
    open_calls: i32,
    /// The unit before each one in a split group.
    earlier_in_run: FxHashMap<usize, usize>,
    forced: Option<usize>,
    reasons: Reasons,
}

struct Reasons {
    only: Cause,
    latest: Cause,
    in_call: Cause,
    nested_call: Cause,
    in_run: Cause,
}

impl<'a> ReadyQueue<'a> {
    fn new(dag: &Dag, units: &'a [Unit], runs: &[Vec<usize>]) -> Self {
        let line = |unit: &Unit| unit.nodes.iter().filter_map(|id| dag[*id].line).max();
        let deepens = |id: &NodeId| match Standard::of(dag[*id].op) {
            Some(Standard::CallStackUp) => 1,
            Some(Standard::CallStackDown) => -1,
            _ => 0,
        };
        let mut queue = Self {
            units,
            lines: units.iter().map(|unit| line(unit).unwrap_or(u32::MAX)).collect(),
            nesting: units.iter().map(|unit| unit.nodes.iter().map(deepens).sum()).collect(),
            unscheduled_successors: units::successor_counts(units),
            ready: BTreeSet::new(),
            ready_calls: BTreeSet::new(),
            open_calls: 0,
            earlier_in_run: runs
                .iter()
                .flat_map(|run| run.windows(2))
                .map(|pair| (pair[1], pair[0]))
                .collect(),
            forced: None,
            reasons: Reasons {
                only: cause("pick", "It is the only unit whose users all have their place."),
                latest: cause(
                    "pick",
                    "Of the ready units it comes last in the IR, and the order is built from the end.",
                ),
                in_call: cause(
                    "pick",
                    "A call sequence is open, so other calls wait; of the rest it comes last in the IR.",
                ),
                nested_call: cause(
                    "pick",
                    "The open call sequence cannot be closed before this call, so the two nest.",
                ),
                in_run: cause("pick", "It belongs to a split group, which lets nothing else in."),
            },
        };
        (0..units.len()).for_each(|unit| queue.release(unit));
        queue
    }

    fn release(&mut self, unit: usize) {
        if self.unscheduled_successors[unit] == 0 {
            let queue =
                if self.nesting[unit] > 0 { &mut self.ready_calls } else { &mut self.ready };
            queue.insert((self.lines[unit], unit));
        }
    }

    /// The next unit up, the units that were ready with the best first, and why it was this one.
    fn pick(&mut self) -> Option<(usize, Vec<usize>, Cause)> {
        let best =
            [&self.ready, &self.ready_calls].map(|queue| queue.iter().rev().take(MAX_READY_LISTED));
        let mut ready: Vec<usize> = best.into_iter().flatten().map(|rank| rank.1).collect();
        ready.sort_unstable_by_key(|unit| std::cmp::Reverse((self.lines[*unit], *unit)));
        let (first, reasons) = (*ready.first()?, &self.reasons);
        let (unit, cause) = match (self.forced, self.ready.last()) {
            (Some(unit), _) => (unit, &reasons.in_run),
            (_, None) if self.open_calls > 0 => (first, &reasons.nested_call),
            (_, Some(&(_, unit))) if self.open_calls > 0 && unit != first => {
                (unit, &reasons.in_call)
            }
            _ => (first, if ready.len() == 1 { &reasons.only } else { &reasons.latest }),
        };
        let cause = cause.clone();
        if let Some(at) = ready.iter().position(|other| *other == unit) {
            ready.remove(at);
        }
        ready.insert(0, unit);
        ready.truncate(MAX_READY_LISTED);

        let rank = (self.lines[unit], unit);
        self.ready.remove(&rank);
        self.ready_calls.remove(&rank);
        self.open_calls += self.nesting[unit];
        self.forced = self.earlier_in_run.get(&unit).copied();
        for edge in &self.units[unit].predecessors {
            self.unscheduled_successors[edge.unit] -= 1;
            self.release(edge.unit);
        }
        Some((unit, ready, cause))
    }
}
