//! Where two runs part: in an IR pass, in a DAG, or in a machine pass.

mod changes;
mod dags;
mod passes;
mod spelling;

use dagscope_trace::{DagStage, NodeId, PassPlace, Text, Trace};

pub use self::changes::{AssemblyChange, changed_assembly, functions_of};
pub use self::dags::matching_nodes;
use self::passes::Part;
use self::spelling::Reading;

/// A place at which two runs part.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Divergence {
    /// The place in the first run; `None` if it has no such DAG.
    pub a: Option<Side>,
    /// The place in the second run.
    pub b: Option<Side>,
    /// The stage whose ends differ.
    pub stage: Option<DagStage>,
    /// The pass, if they part outside any DAG.
    pub pass: Option<PassDivergence>,
    /// Whether they never meet again, as far as they were seen.
    pub lasts: bool,
    /// What differs, in a sentence that calls the runs A and B.
    pub message: String,
}

/// One run's part in a [`Divergence`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Side {
    /// An index into the trace's recordings.
    pub dag: usize,
    /// The step that made the difference, or else the last one of the stage.
    pub step: usize,
    /// Whether `step` made the difference.
    pub acted: bool,
    /// The nodes after that step that the other run lacks although it has their operands.
    pub nodes: Vec<NodeId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PassDivergence {
    pub function: Text,
    pub name: Text,
    /// In each run, the pass and the first instruction after it at which they differ.
    pub places: [PassPlace; 2],
}

impl Divergence {
    /// The fold or the pass at which it begins. What B does of its own comes first, as the newer run.
    pub fn culprit(&self, a: &Trace, b: &Trace) -> Option<Text> {
        let fold = |trace: &Trace, side: &Option<Side>| {
            let side =
                side.as_ref().filter(|side| side.acted && self.stage != Some(DagStage::Build))?;
            Some(trace.recordings[side.dag].step(side.step)?.cause.name.clone())
        };
        let pass = self.pass.as_ref().map(|pass| pass.name.clone());
        pass.or_else(|| fold(b, &self.b))
            .or_else(|| fold(a, &self.a))
            .or(self.stage.map(|stage| stage.name().into()))
    }
}

/// The first divergence that lasts, or else the first. `None` if the runs agree at every stage's end.
///
/// Between two versions of a compiler, a difference in flags alone counts only if there is no other.
pub fn first_divergence(a: &Trace, b: &Trace) -> Option<Divergence> {
    let is_lone = |trace: &Trace| trace.recordings.len() == 1 && trace.passes.is_empty();
    let functions = if is_lone(a) && is_lone(b) {
        vec![None]
    } else {
        functions_of(a, b).into_iter().map(Some).collect()
    };
    let by = |reading: Reading| {
        lasting_or_first(functions.iter().filter_map(|function| within(a, b, *function, reading)))
    };
    let usual = reading(a, b);
    by(usual)
        .or_else(|| {
            Some(Reading { with_flags: true, ..usual }).filter(|_| !usual.with_flags).and_then(by)
        })
        .or_else(|| ending(a, b))
}

/// The divergence of one function that matters. Passes are compared if both traces have its own.
pub fn function_divergence(a: &Trace, b: &Trace, function: &str) -> Option<Divergence> {
    within(a, b, Some(function), reading(a, b))
}

fn reading(a: &Trace, b: &Trace) -> Reading {
    let across_versions = a.source.title != b.source.title;
    Reading { across_versions, with_flags: !across_versions }
}

fn within(a: &Trace, b: &Trace, function: Option<&str>, reading: Reading) -> Option<Divergence> {
    let in_dags = dags::divergence(a, b, function, reading);
    let both = function.and_then(|name| a.passes_of(name).zip(b.passes_of(name)));
    let Some((in_passes, part)) =
        both.and_then(|(a, b)| passes::divergence([a, b], reading.across_versions))
    else {
        return in_dags;
    };
    let is_in_dags = |found: &Divergence| match part {
        _ if !in_passes.lasts => true,
        Part::Ir => found.lasts && found.stage > Some(DagStage::Build),
        Part::Selection => found.lasts,
        Part::Machine => false,
    };
    in_dags.filter(is_in_dags).or(Some(in_passes))
}

fn lasting_or_first(all: impl Iterator<Item = Divergence>) -> Option<Divergence> {
    let mut first = None;
    for found in all {
        if found.lasts {
            return Some(found);
        }
        first = first.or(Some(found));
    }
    first
}

/// The runs agree as far as both go; one may still have stopped where the other did not.
pub fn ending(a: &Trace, b: &Trace) -> Option<Divergence> {
    let stop = |trace: &Trace| {
        let in_a_dag = trace.recordings.iter().position(|recording| recording.failure.is_some());
        let failure = in_a_dag.map_or(&trace.failure, |dag| &trace.recordings[dag].failure);
        failure.as_ref().map(|failure| {
            (in_a_dag, failure.kind, failure.message.lines().next().unwrap_or_default().to_owned())
        })
    };
    let stops = [stop(a), stop(b)];
    let [place_a, place_b] =
        stops.each_ref().map(|stop| stop.as_ref().map(|(dag, kind, _)| (*dag, *kind)));
    if place_a == place_b {
        return None;
    }
    let stopped_in = stops.iter().flatten().filter_map(|(dag, ..)| *dag).min();
    let side = |trace: &Trace| {
        let dag = stopped_in.unwrap_or(usize::MAX).min(trace.recordings.len().checked_sub(1)?);
        Some(Side {
            dag,
            step: trace.recordings[dag].step_count().saturating_sub(1),
            acted: false,
            nodes: Vec::new(),
        })
    };
    let [said_of_a, said_of_b] = stops
        .map(|stop| stop.map_or("goes on".to_owned(), |(.., words)| format!("stops ({words})")));
    let message = format!("The runs agree until A {said_of_a} and B {said_of_b}.");
    Some(Divergence { a: side(a), b: side(b), stage: None, pass: None, lasts: true, message })
}
