//! Where a node came from, and what became of it.

use std::collections::BTreeSet;

use dagscope_trace::isd::Vt;
use dagscope_trace::{Edit, Node, NodeId, Recording, Step};
use rustc_hash::FxHashMap;

use super::short;

/// A node's whole life, with that of the nodes it replaced and the nodes that replaced it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct History {
    /// The lines of the IR instructions that it and its ancestors came from, rising.
    pub ir_lines: Vec<u32>,
    /// In the order of their steps.
    pub events: Vec<Event>,
    /// The scheduler's units that it or its successors ended in.
    pub units: Vec<usize>,
    /// The machine instructions that they became.
    pub instructions: Vec<usize>,
}

/// One thing that happened to one node of a [`History`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub step: usize,
    pub node: NodeId,
    pub kind: EventKind,
    /// In a few words, such as `t22 store replaced by t41 store`.
    pub text: String,
}

/// What can happen to a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EventKind {
    Made,
    /// Its operands, flags, types or opcode changed.
    Changed,
    /// Another node took its place.
    Replaced,
    /// It was removed with nothing in its place.
    Removed,
    /// The scheduler picked its unit.
    Scheduled,
    /// Its instruction was written.
    Emitted,
}

/// The history of a node, in both directions. Costs a few passes over the recording.
pub fn history(recording: &Recording, id: NodeId) -> History {
    let ancestors = ancestors(recording, id);
    let heirs = heirs(recording, id);
    let mut history = History::default();
    let is_heir = |node: &NodeId| heirs.contains_key(node);
    if let Some(schedule) = &recording.schedule {
        let units = schedule.units.iter().enumerate();
        history
            .units
            .extend(units.filter(|(_, unit)| unit.nodes.iter().any(is_heir)).map(|(at, _)| at));
    }
    let instructions = recording.instructions.iter().enumerate();
    let made_from_heir =
        instructions.filter(|(_, instruction)| instruction.node.as_ref().is_some_and(is_heir));
    history.instructions.extend(made_from_heir.map(|(at, _)| at));

    let mut names: FxHashMap<NodeId, &Node> = FxHashMap::default();
    let mut ir_lines = BTreeSet::new();
    for (index, step) in recording.steps().enumerate() {
        names.extend(step.edits.iter().filter_map(|edit| edit.node_id().zip(edit.after())));
        let matters = |node: NodeId| {
            ancestors.get(&node).is_some_and(|until| index <= *until)
                || heirs.get(&node).is_some_and(|since| index >= *since)
        };
        let mut events = edit_events(index, step, &matters, &names);
        events.extend(late_events(index, step, recording, &history, &is_heir));
        let made = events
            .iter()
            .filter(|event| event.kind == EventKind::Made && ancestors.contains_key(&event.node));
        ir_lines.extend(made.filter_map(|event| names.get(&event.node)?.ir_line()));
        history.events.append(&mut events);
    }
    history.ir_lines.extend(ir_lines);
    history
}

/// The node that stands for `id` after step `to`, given that `id` exists after step `from`: the
/// node itself, what replaced it, or, going back, what it replaced.
pub fn follow(recording: &Recording, id: NodeId, from: usize, to: usize) -> Option<NodeId> {
    let mut current = id;
    // The type legalizer names a node's parts some steps before the node goes.
    let mut heir = None;
    for step in (from + 1..=to).map_while(|index| recording.step(index)) {
        heir = successors(step, current).next().or(heir);
        if step.edit_of(current).is_some_and(|edit| edit.after().is_none()) {
            current = heir
                .take()
                .or_else(|| absorbed_by(step))
                .or_else(|| earlier_heir(recording, current, from))?;
        }
    }
    for step in (to + 1..=from).rev().filter_map(|index| recording.step(index)) {
        if step.edit_of(current).is_some_and(|edit| edit.before().is_none()) {
            current = predecessors(step, current).next()?;
        }
    }
    Some(current)
}

fn earlier_heir(recording: &Recording, id: NodeId, until: usize) -> Option<NodeId> {
    recording.steps().take(until + 1).rev().find_map(|step| successors(step, id).next())
}

fn successors(step: &Step, id: NodeId) -> impl Iterator<Item = NodeId> {
    let replaced = step.replacements.iter().filter(move |replaced| replaced.old.node == id);
    replaced.map(|replaced| replaced.new.node).filter(move |new| *new != id)
}

/// What took in the nodes that a fold or a pattern covered: the subject's successor, or the subject.
fn absorbed_by(step: &Step) -> Option<NodeId> {
    let subject = step.subject?;
    let survives = step.edit_of(subject).is_some_and(|edit| edit.after().is_some());
    successors(step, subject).next().or(survives.then_some(subject))
}

/// What a node that `step` made stands in for: what it replaced, or else the step's subject.
fn predecessors(step: &Step, id: NodeId) -> impl Iterator<Item = NodeId> {
    let replaced = step.replacements.iter().filter(|replaced| replaced.new.node == id);
    let mut older: Vec<NodeId> = replaced.map(|replaced| replaced.old.node).collect();
    older.sort_by_key(|old| Some(*old) != step.subject);
    if older.is_empty() {
        older.extend(step.subject);
    }
    older
        .into_iter()
        .filter(move |old| step.edit_of(*old).is_none_or(|edit| edit.before().is_some()))
}

/// The node and those it stands in for, each with the last step at which it is part of the story.
fn ancestors(recording: &Recording, id: NodeId) -> FxHashMap<NodeId, usize> {
    let mut until = FxHashMap::from_iter([(id, usize::MAX)]);
    for (index, step) in recording.steps().enumerate().rev() {
        for made in
            step.edits.iter().filter(|edit| edit.before().is_none()).filter_map(Edit::node_id)
        {
            if until.contains_key(&made) {
                for old in predecessors(step, made) {
                    until.entry(old).or_insert(index);
                }
            }
        }
    }
    until
}

/// The node and those that stand in for it, each with the step from which it does.
fn heirs(recording: &Recording, id: NodeId) -> FxHashMap<NodeId, usize> {
    let mut since = FxHashMap::from_iter([(id, 0)]);
    let mut replaced = BTreeSet::new();
    for (index, step) in recording.steps().enumerate() {
        for replacement in &step.replacements {
            let old = replacement.old.node;
            // A load whose chain users move to its own input chain does not live on in that input.
            let is_bypass = || {
                step.edit_of(old).and_then(Edit::before).is_some_and(|node| {
                    node.result_type(replacement.old.result) == Some(Vt::Chain)
                        && node.operands().contains(&replacement.new)
                })
            };
            if since.contains_key(&old) && !is_bypass() {
                since.entry(replacement.new.node).or_insert(index);
            }
            replaced.insert(old);
        }
        let mut removed =
            step.edits.iter().filter(|edit| edit.after().is_none()).filter_map(Edit::node_id);
        if removed.any(|gone| since.contains_key(&gone) && !replaced.contains(&gone))
            && let Some(heir) = absorbed_by(step)
        {
            since.entry(heir).or_insert(index);
        }
    }
    since
}

fn edit_events(
    index: usize,
    step: &Step,
    matters: &impl Fn(NodeId) -> bool,
    names: &FxHashMap<NodeId, &Node>,
) -> Vec<Event> {
    let name = |id: NodeId| names.get(&id).map_or_else(|| "a node".to_owned(), |node| short(node));
    let mut events = Vec::new();
    let mut push = |node: NodeId, kind: EventKind, text: String| {
        events.push(Event { step: index, node, kind, text })
    };
    let replaced: BTreeSet<NodeId> = step
        .replacements
        .iter()
        .map(|replaced| replaced.old.node)
        .filter(|old| matters(*old))
        .collect();
    for &old in &replaced {
        let mut heirs: Vec<String> = successors(step, old).map(name).collect();
        heirs.dedup();
        if !heirs.is_empty() {
            push(
                old,
                EventKind::Replaced,
                format!("{} replaced by {}", name(old), heirs.join(", ")),
            );
        }
    }
    for edit in &step.edits {
        let Some(id) = edit.node_id().filter(|id| matters(*id)) else { continue };
        match (edit.before(), edit.after()) {
            (None, _) => push(id, EventKind::Made, format!("{} made", name(id))),
            (Some(old), Some(new)) => {
                push(id, EventKind::Changed, format!("{} {}", short(old), change(old, new)))
            }
            (Some(_), None) if replaced.contains(&id) => {}
            (Some(_), None) => push(id, EventKind::Removed, format!("{} removed", name(id))),
        }
    }
    events.sort_by_key(|event| event.kind);
    events
}

fn change(old: &Node, new: &Node) -> String {
    if old.opcode() != new.opcode() {
        format!("becomes {}", new.opcode())
    } else if old.flag_list() != new.flag_list() {
        format!("changes its flags from `{}` to `{}`", old.flag_list(), new.flag_list())
    } else if old.operands() != new.operands() {
        "gets other operands".to_owned()
    } else {
        "changes its types or details".to_owned()
    }
}

/// The picks and emissions, in one step, of the units and instructions in `history`.
fn late_events(
    index: usize,
    step: &Step,
    recording: &Recording,
    history: &History,
    is_heir: &impl Fn(&NodeId) -> bool,
) -> Vec<Event> {
    let Some(detail) = &step.detail else { return Vec::new() };
    let event =
        |node: NodeId, kind: EventKind, text: String| Event { step: index, node, kind, text };
    let picked = detail.picked.filter(|unit| history.units.contains(unit)).and_then(|unit| {
        let node = recording.schedule.as_ref()?.units[unit].nodes.iter().copied().find(is_heir)?;
        Some(event(node, EventKind::Scheduled, format!("scheduled as part of SU({unit})")))
    });
    let emitted =
        history.instructions.iter().filter(|at| detail.emitted.contains(at)).filter_map(|at| {
            let instruction = &recording.instructions[*at];
            Some(event(
                instruction.node?,
                EventKind::Emitted,
                format!("emitted as {}", instruction.text),
            ))
        });
    picked.into_iter().chain(emitted).collect()
}
