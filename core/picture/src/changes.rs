//! The net effect of a range of steps, node by node.

use std::collections::BTreeMap;
use std::ops::Range;

use dagscope_trace::{Dag, Evidence, Node, NodeId, Recording};
use rustc_hash::{FxHashMap, FxHashSet};

/// What the steps of a picture did to a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Mark {
    Added,
    /// In its operands, flags, opcode or types.
    Changed,
    /// It is drawn as a ghost.
    Removed,
}

impl Mark {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Added => "new",
            Self::Changed => "changed",
            Self::Removed => "removed",
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Change<'a> {
    pub mark: Mark,
    pub before: Option<&'a Node>,
    /// The weakest among the node's edits.
    pub evidence: Evidence,
}

#[derive(Default)]
pub(super) struct Changes<'a> {
    pub nodes: BTreeMap<NodeId, Change<'a>>,
    /// For a node that took over another's users, that other node.
    pub replaced: FxHashMap<NodeId, NodeId>,
    /// The nodes that a single step was about but did not change, such as a scheduler's pick.
    pub subjects: Vec<NodeId>,
}

impl<'a> Changes<'a> {
    /// `after` is the DAG after `steps`. If they made all of it, nothing is marked.
    pub fn new(recording: &'a Recording, steps: Range<usize>, after: &Dag) -> Self {
        let mut touched: BTreeMap<NodeId, (Option<&Node>, Evidence)> = BTreeMap::new();
        let mut replaced = FxHashMap::default();
        for step in steps.clone().map_while(|index| recording.step(index)) {
            for edit in &step.edits {
                if let Some(id) = edit.node_id() {
                    let (_, evidence) =
                        touched.entry(id).or_insert((edit.before(), edit.evidence()));
                    *evidence = edit.evidence().max(*evidence);
                }
            }
            for replacement in &step.replacements {
                let old = replacement.old.node;
                let first = replaced.get(&old).copied().unwrap_or(old);
                replaced.entry(replacement.new.node).or_insert(first);
            }
        }
        let marked = touched.into_iter().filter_map(|(id, (before, evidence))| {
            let mark = match (before, after.node(id)) {
                (None, Some(_)) => Mark::Added,
                (Some(_), None) => Mark::Removed,
                (old, new) if old != new => Mark::Changed,
                _ => return None,
            };
            Some((id, Change { mark, before, evidence }))
        });
        let nodes: BTreeMap<NodeId, Change> = marked.collect();
        if nodes.len() == after.nodes().len() && nodes.values().all(|it| it.mark == Mark::Added) {
            return Self::default();
        }
        let only_step = recording.step(steps.start).filter(|_| steps.len() == 1);
        let picked = only_step
            .and_then(|step| recording.schedule.as_ref()?.units.get(step.detail.as_ref()?.picked?));
        let picked = picked.into_iter().flat_map(|unit| unit.nodes.iter().copied());
        let subjects = picked.chain(only_step.and_then(|step| step.subject));
        let subjects = subjects.filter(|id| !nodes.contains_key(id)).collect();
        Self { nodes, replaced, subjects }
    }

    /// The nodes that are gone, but for leaves that stood in an operand slot.
    pub fn ghosts(&self) -> Vec<NodeId> {
        let before = self.nodes.values().filter_map(|change| change.before);
        let used: FxHashSet<NodeId> = before.flat_map(Node::operands).map(|it| it.node).collect();
        let removed = self.nodes.iter().filter(|(id, change)| {
            change.mark == Mark::Removed
                && !(used.contains(id) && change.before.is_some_and(Node::is_leaf))
        });
        removed.map(|(id, _)| *id).collect()
    }
}
