//! The one way to write a [`Recording`].

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::edit::Change;
use super::{
    Cause, Dag, DagStage, Edit, Evidence, Node, NodeId, Recording, Replacement, Stage, StageSpan,
    Step, StepDetail, Text, Value,
};

/// A keyframe follows this many edits for each node of the DAG, so that keyframes cost a small and
/// bounded share of what the edits do.
const EDITS_PER_KEYFRAME_NODE: usize = 8;
const MIN_EDITS_PER_KEYFRAME: usize = 512;

/// Gathers edits into steps. Only a step's net effect is kept: a node made and thrown away within
/// one step leaves no trace.
#[derive(Debug, Default)]
pub struct Recorder {
    recording: Recording,
    /// What each node touched since the last step was before it, and the weakest evidence seen.
    touched: BTreeMap<NodeId, (Option<Node>, Evidence)>,
    root_before: Option<(Option<Value>, Evidence)>,
    replacements: Vec<Replacement>,
    evidence: Evidence,
    causes: FxHashSet<Arc<Cause>>,
    next_id: u32,
    edits_since_keyframe: usize,
}

impl Recorder {
    pub fn new(function: impl Into<Text>, block: impl Into<Text>) -> Self {
        let mut recorder = Self::default();
        recorder.recording.function = function.into();
        recorder.recording.block = block.into();
        recorder
    }

    /// The DAG now, with the edits of the open step.
    pub fn dag(&self) -> &Dag {
        &self.recording.last
    }

    /// The recording so far. It is whole only between steps.
    pub fn recording(&self) -> &Recording {
        &self.recording
    }

    /// For the public fields: names, schedule, instructions, failure.
    pub fn recording_mut(&mut self) -> &mut Recording {
        &mut self.recording
    }

    /// The recording, less any edits that no step has claimed.
    pub fn finish(mut self) -> Recording {
        let unclaimed = self.take_step(Arc::default(), None, None);
        self.recording.last.undo(&unclaimed);
        self.recording.steps.shrink_to_fit();
        self.recording.stages.shrink_to_fit();
        self.recording.stand_ins.shrink_to_fit();
        self.recording.hidden.shrink_to_fit();
        self.recording
    }

    /// Starts a stage. The one before stays incomplete unless [`Self::end_stage`] was called.
    pub fn begin_stage(&mut self, stage: impl Into<Stage>) {
        let stage = stage.into();
        let at = self.recording.steps.len();
        let span = StageSpan { stage, steps: at..at, complete: false, unexplained: 0 };
        self.recording.stages.push(span);
    }

    pub fn end_stage(&mut self) {
        if let Some(span) = self.recording.stages.last_mut() {
            span.complete = true;
        }
    }

    /// An identity that no node of this recording has had.
    pub fn new_id(&mut self) -> NodeId {
        self.next_id += 1;
        NodeId(self.next_id - 1)
    }

    /// Sets how the edits from now on are known.
    pub fn set_evidence(&mut self, evidence: Evidence) {
        self.evidence = evidence;
    }

    /// Adds a node or changes it. Stating what is already so does nothing.
    pub fn put(&mut self, id: NodeId, node: Node) {
        if self.dag().node(id) != Some(&node) {
            let before = self.recording.last.nodes.insert(id, node);
            self.touch(id, before);
        }
    }

    pub fn remove(&mut self, id: NodeId) {
        if let Some(before) = self.recording.last.nodes.remove(&id) {
            self.touch(id, Some(before));
        }
    }

    pub fn set_root(&mut self, root: Option<Value>) {
        let before = std::mem::replace(&mut self.recording.last.root, root);
        if before != root {
            let (_, evidence) = self.root_before.get_or_insert((before, self.evidence));
            *evidence = self.evidence.max(*evidence);
        }
    }

    /// Notes that `new` takes the place of `old`. Rewiring the users is the caller's business.
    pub fn replaced(&mut self, old: Value, new: Value) {
        if old != new {
            self.replacements.push(Replacement { old, new });
        }
    }

    /// Whether the open step has changed the DAG.
    pub fn has_changes(&self) -> bool {
        self.root_before.is_some_and(|(before, _)| before != self.dag().root())
            || self.touched.iter().any(|(id, (before, _))| before.as_ref() != self.dag().node(*id))
    }

    /// Each node that the open step has touched, as it was and as it is.
    pub fn open_edits(&self) -> impl Iterator<Item = (NodeId, Option<&Node>, Option<&Node>)> {
        self.touched.iter().map(|(id, (before, _))| (*id, before.as_ref(), self.dag().node(*id)))
    }

    /// Closes the open step, even an empty one, and returns its index.
    pub fn commit(
        &mut self,
        cause: Cause,
        subject: Option<NodeId>,
        detail: Option<StepDetail>,
    ) -> usize {
        let cause = self.shared(cause);
        self.commit_shared(cause, subject, detail.map(Arc::new))
    }

    /// As [`Self::commit`], for a source that shares causes and details among its recordings.
    pub fn commit_shared(
        &mut self,
        cause: Arc<Cause>,
        subject: Option<NodeId>,
        detail: Option<Arc<StepDetail>>,
    ) -> usize {
        if self.recording.stages.is_empty() {
            self.begin_stage(DagStage::Unknown);
        }
        let step = self.take_step(cause, subject, detail);
        let recording = &mut self.recording;
        if let Some(span) = recording.stages.last_mut() {
            span.steps.end += 1;
            span.unexplained += unexplained_edits(&step, recording.last.root);
        }
        self.edits_since_keyframe += step.edits.len().max(1);
        recording.steps.push(step);
        let due = EDITS_PER_KEYFRAME_NODE * recording.last.nodes.len();
        if self.edits_since_keyframe >= due.max(MIN_EDITS_PER_KEYFRAME) {
            recording.keyframes.push((recording.steps.len(), Arc::new(recording.last.clone())));
            self.edits_since_keyframe = 0;
        }
        recording.steps.len() - 1
    }

    fn touch(&mut self, id: NodeId, before: Option<Node>) {
        let (_, evidence) = self.touched.entry(id).or_insert((before, self.evidence));
        *evidence = self.evidence.max(*evidence);
    }

    fn shared(&mut self, cause: Cause) -> Arc<Cause> {
        if let Some(shared) = self.causes.get(&cause) {
            return Arc::clone(shared);
        }
        let shared = Arc::new(cause);
        self.causes.insert(Arc::clone(&shared));
        shared
    }

    fn take_step(
        &mut self,
        cause: Arc<Cause>,
        subject: Option<NodeId>,
        detail: Option<Arc<StepDetail>>,
    ) -> Step {
        let dag = &self.recording.last;
        let mut edits = Vec::with_capacity(self.touched.len());
        for (id, (before, evidence)) in std::mem::take(&mut self.touched) {
            let after = dag.node(id);
            if before.as_ref() != after {
                edits.push(Edit(Change::Node { id, before, after: after.cloned(), evidence }));
            }
        }
        if let Some((before, evidence)) = self.root_before.take()
            && before != dag.root
        {
            edits.push(Edit(Change::Root(Box::new([before, dag.root]), evidence)));
        }
        Step {
            cause,
            subject,
            evidence: edits.iter().map(Edit::evidence).max().unwrap_or(self.evidence),
            edits: edits.into(),
            replacements: self.replacements.drain(..).collect(),
            detail,
        }
    }
}

/// A leaf that nothing uses is no part of the computation, so finding one in a dump changes nothing.
fn unexplained_edits(step: &Step, root: Option<Value>) -> usize {
    if step.evidence != Evidence::Dump {
        return 0;
    }
    let operands = step.edits.iter().filter_map(Edit::after).flat_map(Node::operands);
    let used: FxHashSet<NodeId> = operands.chain(&root).map(|value| value.node).collect();
    let is_stray_leaf = |edit: &Edit| match &edit.0 {
        Change::Node { id, before: None, after: Some(node), .. } => {
            node.is_leaf() && !used.contains(id)
        }
        _ => false,
    };
    step.edits
        .iter()
        .filter(|edit| edit.evidence() == Evidence::Dump && !is_stray_leaf(edit))
        .count()
}
