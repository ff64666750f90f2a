//! Compiling one function with other features, and finding out what became of one node.

use std::time::Instant;

use dagscope_trace::{
    DagStage, Error, Monitor, Node, NodeClass, NodeId, Recording, Step, Text, Trace,
};

use super::changes::SubtargetFeature;
use crate::record::Session;
use crate::{Job, Probe};

/// A feature may make llc loop. A trial gets this many times as long as the first compile took.
const PATIENCE: u32 = 20;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Outcome {
    Same,
    /// The node becomes this instruction now, or a part of it.
    Other(Text),
    /// The compile fails before it comes to the node.
    Broken,
}

/// What tells a node in another compile, where its label differs.
struct Likeness {
    node: Node,
    /// How many such nodes were selected before it.
    rank: usize,
}

/// A node as selection found it, and the instruction that it became or became a part of.
struct Selected<'a> {
    dag: usize,
    id: NodeId,
    node: &'a Node,
    instruction: Text,
}

pub(super) struct Trials<'a> {
    job: Job,
    probe: Probe,
    function: Text,
    monitor: &'a Monitor,
    likeness: Option<Likeness>,
    /// What the node was selected as, and all that its line of IR was.
    usual: Option<Text>,
    usual_of_line: Vec<Text>,
}

impl<'a> Trials<'a> {
    pub fn new(
        job: Job,
        trace: &Trace,
        dag: usize,
        id: NodeId,
        monitor: &'a Monitor,
    ) -> Result<(Self, Vec<SubtargetFeature>), Error> {
        let recording = &trace.recordings[dag];
        let function = recording.function.clone();
        let place =
            trace.recordings[..dag].iter().filter(|other| other.function == function).count();
        let probe = Probe::get(&job.llc, monitor).map_err(|obstacle| Error::from(*obstacle))?;
        let alone = job.with_only(&function, monitor);
        let mut trials = Self {
            job,
            probe,
            function,
            monitor,
            likeness: None,
            usual: None,
            usual_of_line: Vec::new(),
        };
        // The rest of the module may have a say in how the function is compiled.
        let whole = alone.map(|alone| std::mem::replace(&mut trials.job, alone));
        let wanted = before_selection(recording, id).map(Node::opcode);
        let mut features = trials.settle(place, id, wanted);
        if let (None, Some(whole)) = (&features, whole) {
            trials.job = whole;
            features = trials.settle(place, id, wanted);
        }
        let features = features.filter(|features| !features.is_empty());
        Ok((
            trials,
            features.ok_or_else(|| {
                Error::new("the node was not found again when its function was compiled once more")
            })?,
        ))
    }

    /// Compiles with the features as they are, and notes what is usual.
    fn settle(
        &mut self,
        place: usize,
        id: NodeId,
        opcode: Option<&str>,
    ) -> Option<Vec<SubtargetFeature>> {
        let start = Instant::now();
        let (dags, features) = self.compile("")?;
        let node = before_selection(dags.get(place)?, id)
            .filter(|node| Some(node.opcode()) == opcode)?
            .clone();
        self.job.timeout =
            self.job.timeout.min(std::time::Duration::from_secs(2) + PATIENCE * start.elapsed());
        let selected = selected(&dags);
        let alike = Vec::from_iter(selected.iter().filter(|it| is_alike(it.node, &node)));
        let rank = alike.iter().position(|it| (it.dag, it.id) == (place, id));
        self.usual = rank.map(|rank| alike[rank].instruction.clone());
        self.usual_of_line = selected
            .iter()
            .filter(|it| it.node.ir_line() == node.ir_line())
            .map(|it| it.instruction.clone())
            .collect();
        self.likeness = Some(Likeness { rank: rank.unwrap_or(alike.len()), node });
        Some(features)
    }

    pub fn run(&self, features: &str) -> Outcome {
        let (Some((dags, _)), Some(Likeness { node, rank })) =
            (self.compile(features), &self.likeness)
        else {
            return Outcome::Broken;
        };
        let (selected, last) = (selected(&dags), dags.last());
        if let Some(own) = selected.iter().filter(|it| is_alike(it.node, node)).nth(*rank) {
            return if Some(&own.instruction) == self.usual.as_ref() {
                Outcome::Same
            } else {
                Outcome::Other(own.instruction.clone())
            };
        }
        if let Some((dag, failure)) = last.and_then(|dag| Some((dag, dag.failure.as_ref()?))) {
            let is_at_it =
                failure.node.and_then(|id| dag.last_form(id)).is_some_and(|it| is_alike(it, node));
            return if is_at_it && self.usual.is_none() { Outcome::Same } else { Outcome::Broken };
        }
        // The node never came to be. Without a feature that is no news, as it is just expanded.
        let mut of_its_line = selected
            .iter()
            .filter(|it| node.ir_line().is_some() && it.node.ir_line() == node.ir_line());
        match of_its_line.find(|it| !self.usual_of_line.contains(&it.instruction)) {
            Some(new) if features.starts_with('+') => Outcome::Other(new.instruction.clone()),
            _ if last.is_none() || self.usual.is_none() => Outcome::Broken,
            _ => Outcome::Same,
        }
    }

    /// The function's DAGs, and its features.
    fn compile(&self, features: &str) -> Option<(Vec<Recording>, Vec<SubtargetFeature>)> {
        let mut flags = vec!["-load".into(), self.probe.library.clone().into_os_string()];
        flags.extend((!features.is_empty()).then(|| format!("-mattr={features}").into()));
        let listed = [("DAGSCOPE_FEATURES_OF", &*self.function)];
        let environment = if features.is_empty() { &listed[..] } else { &[] };
        let output = self.job.through_selection(&flags, environment, self.monitor).ok()?;
        let mut session = Session::new(self.job.empty_trace(), &self.probe.library);
        // Without the files of llc's code no symbols are read, which would take longer than llc did.
        for line in output.stdout.split_inclusive('\n').filter(|line| !line.starts_with("object\t"))
        {
            session.read(line.as_bytes());
        }
        let features = std::mem::take(&mut session.features);
        let trace = session.finish(output.ending(&self.job), None);
        let own = trace.recordings.into_iter().filter(|dag| dag.function == self.function);
        Some((own.map(std::sync::Arc::unwrap_or_clone).collect(), features))
    }
}

/// Its type may well change with the features.
fn is_alike(one: &Node, other: &Node) -> bool {
    (one.opcode(), one.ir_line()) == (other.opcode(), other.ir_line())
        && (!one.is_leaf() || one.payload() == other.payload())
}

/// The last form of a node that is no instruction.
fn before_selection(recording: &Recording, id: NodeId) -> Option<&Node> {
    recording
        .edits_of(id)
        .filter_map(|(_, edit)| edit.after())
        .rfind(|node| node.class() != NodeClass::Machine)
}

fn selected(dags: &[Recording]) -> Vec<Selected<'_>> {
    let mut all = Vec::new();
    for (dag, recording) in dags.iter().enumerate() {
        for (_, step) in recording
            .steps_in(recording.stage(DagStage::Select).map_or(0..0, |span| span.steps.clone()))
        {
            let Some(instruction) = instruction_of(recording, step) else { continue };
            for edit in step.edits() {
                let is_taken = edit.after().is_none_or(|node| node.class() == NodeClass::Machine);
                if let (Some(id), Some(node)) = (edit.node_id(), edit.before())
                    && is_taken
                    && node.class() != NodeClass::Machine
                {
                    all.push(Selected { dag, id, node, instruction: instruction.into() });
                }
            }
        }
    }
    all
}

/// The instruction that a step of selection made of its node, passing over mere copies if it can.
pub fn instruction_of<'a>(recording: &'a Recording, step: &'a Step) -> Option<&'a str> {
    const COPIES: [&str; 6] = [
        "COPY_TO_REGCLASS",
        "EXTRACT_SUBREG",
        "INSERT_SUBREG",
        "SUBREG_TO_REG",
        "REG_SEQUENCE",
        "IMPLICIT_DEF",
    ];
    let product = step.product()?;
    let own =
        step.edit_of(product).map_or_else(|| recording.last_form(product), |edit| edit.after());
    let made =
        step.edits().iter().filter(|edit| edit.before().is_none()).filter_map(|edit| edit.after());
    let all = own
        .into_iter()
        .chain(made.rev())
        .filter(|node| node.class() == NodeClass::Machine)
        .map(Node::opcode);
    all.min_by_key(|opcode| COPIES.contains(opcode))
}
