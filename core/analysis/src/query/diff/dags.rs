//! Where the DAGs of two runs part. Nodes are matched by structure, never by id.

use std::collections::VecDeque;

use dagscope_trace::{Dag, DagStage, Edit, Node, NodeId, Recording, StageSpan, Step, Trace};
use rustc_hash::{FxHashMap, FxHashSet};

use super::spelling::{self, Reading, virtual_registers};
use super::{Divergence, Side, lasting_or_first};

/// Pairs of nodes that compute the same, or that hold the same place under nodes that match.
pub fn matching_nodes(a: &Dag, b: &Dag) -> Vec<(NodeId, NodeId)> {
    let fingerprints = |dag: &Dag| Reading::default().fingerprints(dag, &virtual_registers(dag));
    let mut in_b: FxHashMap<u64, NodeId> =
        fingerprints(b).into_iter().map(|(id, print)| (print, id)).collect();
    let mut pairs: Vec<(NodeId, NodeId)> = fingerprints(a)
        .into_iter()
        .filter_map(|(id, print)| Some((id, in_b.remove(&print)?)))
        .collect();
    let (mut taken_a, mut taken_b): (FxHashSet<NodeId>, FxHashSet<NodeId>) =
        pairs.iter().copied().unzip();
    let mut pending: Vec<(NodeId, NodeId)> =
        a.root().zip(b.root()).map(|(x, y)| (x.node, y.node)).into_iter().collect();
    while let Some((x, y)) = pending.pop() {
        let (Some(left), Some(right)) = (a.node(x), b.node(y)) else { continue };
        if spelling::opcode(left) == spelling::opcode(right)
            && !taken_b.contains(&y)
            && taken_a.insert(x)
        {
            taken_b.insert(y);
            pairs.push((x, y));
            pending.extend(
                left.operands().iter().zip(right.operands()).map(|(x, y)| (x.node, y.node)),
            );
        }
    }
    pairs
}

/// `function` is `None` for two lone DAGs, which are meant to be compared whatever their names.
pub(super) fn divergence(
    a: &Trace,
    b: &Trace,
    function: Option<&str>,
    reading: Reading,
) -> Option<Divergence> {
    // Blocks are renumbered more often than renamed.
    let name = |recording: &Recording| function.map(|_| recording.block.clone());
    let is_wanted = |(_, it): &(usize, &std::sync::Arc<Recording>)| {
        !it.is_generic() && function.is_none_or(|name| *it.function == *name)
    };
    let mut unpaired: FxHashMap<_, VecDeque<usize>> = FxHashMap::default();
    for (index, recording) in b.recordings.iter().enumerate().filter(is_wanted) {
        unpaired.entry(name(recording)).or_default().push_back(index);
    }
    let own = a.recordings.iter().enumerate().filter(is_wanted);
    let pairs = Vec::from_iter(own.map(|(index, recording)| {
        (index, unpaired.get_mut(&name(recording)).and_then(VecDeque::pop_front))
    }));
    let compared = pairs.into_iter().filter_map(|(index, other)| match other {
        Some(other) => {
            within([(index, &a.recordings[index]), (other, &b.recordings[other])], reading)
        }
        None => Some(only_in(a, index, true)),
    });
    lasting_or_first(
        compared
            .chain(unpaired.into_values().flatten().min().map(|index| only_in(b, index, false))),
    )
}

fn only_in(trace: &Trace, dag: usize, is_a: bool) -> Divergence {
    let side = Some(Side { dag, step: 0, acted: false, nodes: Vec::new() });
    let (run, a, b) = if is_a { ("A", side, None) } else { ("B", None, side) };
    let message = format!("Only {run} has a DAG for {}.", trace.recordings[dag].title());
    Divergence { a, b, stage: None, pass: None, lasts: true, message }
}

/// How many steps had run by the end of `stage`, whether or not it ran itself.
fn applied_by(recording: &Recording, stage: DagStage) -> usize {
    let is_no_later = |span: &&StageSpan| span.stage.in_dag().is_some_and(|own| own <= stage);
    recording.stages().iter().rfind(is_no_later).map_or(0, |span| span.steps.end)
}

fn within(runs: [(usize, &Recording); 2], reading: Reading) -> Option<Divergence> {
    let recordings = runs.map(|(_, recording)| recording);
    // A paste may start late or end early; only what both runs show is compared.
    let first_of = |run: &Recording| run.stages().iter().find_map(|span| span.stage.in_dag());
    let first = recordings.into_iter().filter_map(first_of).max()?;
    let last = recordings.into_iter().filter_map(Recording::last_dag_stage).min()?.max(first);
    let ran = |stage: &DagStage| {
        (first..=last).contains(stage) && recordings.iter().any(|run| run.stage(*stage).is_some())
    };
    let registers =
        recordings.map(|run| virtual_registers(&run.dag_before(applied_by(run, first))));
    let own_nodes = |stage: DagStage| {
        let dags = recordings.map(|run| run.dag_before(applied_by(run, stage)));
        let prints = [0, 1].map(|side| reading.fingerprints(&dags[side], &registers[side]));
        let own =
            [0, 1].map(|side| lowest_unmatched(&dags[side], &prints[side], &prints[1 - side]));
        let has_any = |own: &[Vec<NodeId>; 2]| own.iter().any(|nodes| !nodes.is_empty());
        let in_order = || {
            Some(first_instruction_apart(recordings, &prints))
                .filter(|own| stage == DagStage::Emit && has_any(own))
        };
        Some(own).filter(has_any).or_else(in_order)
    };
    // What matters is the last parting, if the runs never meet after it.
    let stages = Vec::from_iter(DagStage::all().filter(ran));
    let lasting = stages.iter().rev().map_while(|stage| Some((*stage, own_nodes(*stage)?))).last();
    let lasts = lasting.is_some();
    let (stage, own) =
        lasting.or_else(|| stages.iter().find_map(|stage| Some((*stage, own_nodes(*stage)?))))?;
    let [a, b] = [0, 1].map(|side| blame(runs[side], stage, &own[side]));
    let [said_of_a, said_of_b] =
        [(recordings[0], &a), (recordings[1], &b)].map(|(run, side)| describe(run, side));
    let later = if lasts { "" } else { " They meet again later." };
    let message = format!(
        "The runs part in {stage} of {}: A {said_of_a}; B {said_of_b}.{later}",
        recordings[0].title()
    );
    Some(Divergence { a: Some(a), b: Some(b), stage: Some(stage), pass: None, lasts, message })
}

/// Where a difference starts: the nodes that `other` lacks, whose operands it has or are leaves.
fn lowest_unmatched(dag: &Dag, own: &[(NodeId, u64)], other: &[(NodeId, u64)]) -> Vec<NodeId> {
    let known: FxHashSet<u64> = other.iter().map(|(_, print)| *print).collect();
    let is_inner = |id: &NodeId| dag.node(*id).is_some_and(|node| !node.is_leaf());
    let unmatched: Vec<NodeId> = own
        .iter()
        .filter(|(_, print)| !known.contains(print))
        .map(|(id, _)| *id)
        .filter(is_inner)
        .collect();
    let is_lowest = |id: &NodeId| {
        let mut operands = dag.node(*id).map_or(&[][..], Node::operands).iter();
        operands.all(|used| unmatched.binary_search(&used.node).is_err())
    };
    let lowest: Vec<NodeId> = unmatched.iter().copied().filter(is_lowest).collect();
    // On a cycle no node is the lowest.
    if lowest.is_empty() { unmatched } else { lowest }
}

fn first_instruction_apart(
    recordings: [&Recording; 2],
    prints: &[Vec<(NodeId, u64)>; 2],
) -> [Vec<NodeId>; 2] {
    let [a, b] = [0, 1].map(|side| {
        let nodes = recordings[side].instructions.iter().filter_map(|instruction| instruction.node);
        nodes.filter_map(move |id| {
            Some(prints[side][prints[side].binary_search_by_key(&id, |row| row.0).ok()?])
        })
    });
    a.zip(b).find(|(x, y)| x.1 != y.1).map(|(x, y)| [vec![x.0], vec![y.0]]).unwrap_or_default()
}

/// The earliest step of the stage that made one of `nodes`, or else the last that changed one.
fn blame((dag, recording): (usize, &Recording), stage: DagStage, nodes: &[NodeId]) -> Side {
    let steps = recording.stage(stage).map_or(0..0, |span| span.steps.clone());
    let wanted: FxHashSet<NodeId> = nodes.iter().copied().collect();
    let (mut made, mut changed) = (None, None);
    for (index, step) in recording.steps_in(steps) {
        for edit in
            step.edits.iter().filter(|edit| edit.node_id().is_some_and(|id| wanted.contains(&id)))
        {
            let is_new = edit
                .before()
                .zip(edit.after())
                .is_none_or(|(old, new)| old.opcode() != new.opcode());
            if is_new { made = made.or(Some(index)) } else { changed = Some(index) }
        }
        let emitted =
            step.detail.iter().flat_map(|detail| &recording.instructions[detail.emitted.clone()]);
        if emitted.filter_map(|instruction| instruction.node).any(|id| wanted.contains(&id)) {
            made = made.or(Some(index));
        }
    }
    let guilty = made.or(changed);
    let step = guilty.unwrap_or_else(|| applied_by(recording, stage).saturating_sub(1));
    let then = recording.dag_after(step);
    let mut nodes: Vec<NodeId> =
        nodes.iter().copied().filter(|id| then.node(*id).is_some()).collect();
    let edits = recording.step(step).map_or(&[][..], Step::edits);
    let edited: FxHashSet<NodeId> = edits.iter().filter_map(Edit::node_id).collect();
    nodes.sort_by_key(|id| !edited.contains(id));
    Side { dag, step, acted: guilty.is_some(), nodes }
}

fn describe(recording: &Recording, side: &Side) -> String {
    let line = side.nodes.first().and_then(|id| recording.dag_after(side.step).line(*id));
    match (line, recording.step(side.step)) {
        (Some(line), Some(step)) if side.acted => {
            format!("makes `{line}` in step {} ({})", side.step, step.cause.name)
        }
        (Some(line), _) => format!("keeps `{line}`"),
        (None, _) => "has nothing of its own there".to_owned(),
    }
}
