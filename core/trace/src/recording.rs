//! The history of one DAG, and seeking in it.

use std::ops::Range;
use std::sync::Arc;

use super::steps::Steps;
use super::{
    Dag, DagStage, Edit, Failure, FunctionFacts, Instruction, Node, NodeId, Schedule, Stage,
    StandIn, Step, Text,
};

/// Every step taken on one DAG. Steps are numbered from 0.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Recording {
    /// The function's name, without `@`; empty when unknown.
    pub function: Text,
    /// The IR block's name; empty when it has none. One block can make several DAGs.
    pub block: Text,
    /// The `N` of `%bb.N`.
    pub block_number: Option<u32>,
    /// Whether the source showed only part of the DAG.
    pub partial: bool,
    /// The scheduler's units, once scheduling has begun.
    #[doc(hidden)]
    pub schedule: Option<Schedule>,
    /// The machine instructions, in order.
    #[doc(hidden)]
    pub instructions: Vec<Instruction>,
    /// What stopped the lowering of this DAG.
    #[doc(hidden)]
    pub failure: Option<Failure>,
    #[doc(hidden)]
    pub facts: FunctionFacts,
    /// In the order of their steps.
    #[doc(hidden)]
    pub stand_ins: Vec<StandIn>,
    /// The nodes that stand-ins need and that the DAG does not show then: instructions of the IR,
    /// and nodes that nothing uses.
    #[doc(hidden)]
    pub hidden: Vec<(NodeId, Node)>,
    pub(super) steps: Steps,
    pub(super) stages: Vec<StageSpan>,
    /// The DAG after so many steps, in rising order.
    pub(super) keyframes: Vec<(usize, Arc<Dag>)>,
    pub(super) last: Dag,
}

impl Recording {
    /// The steps, in order.
    pub fn steps(&self) -> impl ExactSizeIterator<Item = &Step> + DoubleEndedIterator + Clone {
        (0..self.steps.len()).map(|index| &self.steps[index])
    }

    /// Step number `index`.
    pub fn step(&self, index: usize) -> Option<&Step> {
        self.steps.get(index)
    }

    /// How many steps there are.
    pub fn step_count(&self) -> usize {
        self.steps.len()
    }

    /// The stages that ran, in order. Some have no steps.
    pub fn stages(&self) -> &[StageSpan] {
        &self.stages
    }

    /// The stage of step `index`; `unknown` if there is no such step.
    pub fn stage_of(&self, index: usize) -> &Stage {
        self.span_of(index).map_or(&Stage::Dag(DagStage::Unknown), |span| &span.stage)
    }

    /// The DAG after the last step.
    pub fn last_dag(&self) -> &Dag {
        &self.last
    }

    /// The DAG just after step `index`; the last one if there is no such step.
    pub fn dag_after(&self, index: usize) -> Dag {
        self.dag_before(index.saturating_add(1))
    }

    /// The DAG just before step `index`. The cost depends on its size, not on `index`.
    pub fn dag_before(&self, index: usize) -> Dag {
        if index >= self.steps.len() {
            return self.last.clone();
        }
        let later = self.keyframes.partition_point(|(applied, _)| *applied <= index);
        let (applied, mut dag) = match self.keyframes[..later].last() {
            Some((applied, dag)) => (*applied, Dag::clone(dag)),
            None => (0, Dag::default()),
        };
        for step in applied..index {
            dag.apply(&self.steps[step]);
        }
        dag
    }
}

#[doc(hidden)]
impl Recording {
    /// The span that step `index` lies in.
    pub fn span_of(&self, index: usize) -> Option<&StageSpan> {
        let later = self.stages.partition_point(|span| span.steps.end <= index);
        self.stages.get(later)
    }

    /// Those of these steps that exist, each with its index.
    pub fn steps_in(&self, range: Range<usize>) -> impl Iterator<Item = (usize, &Step)> {
        range.filter_map(|index| Some((index, self.step(index)?)))
    }

    /// Whether it is a block of GlobalISel's instructions, with a step for each pass.
    pub fn is_generic(&self) -> bool {
        self.stages.first().is_some_and(|span| span.stage.in_dag().is_none())
    }

    /// The latest of SelectionDAG's stages that began.
    pub fn last_dag_stage(&self) -> Option<DagStage> {
        self.stages.iter().rev().find_map(|span| span.stage.in_dag())
    }

    /// The span of one of SelectionDAG's stages, if it ran.
    pub fn stage(&self, stage: DagStage) -> Option<&StageSpan> {
        self.stages.iter().find(|span| span.stage == stage)
    }

    /// The edits of one node, with the index of each one's step.
    pub fn edits_of(&self, id: NodeId) -> impl DoubleEndedIterator<Item = (usize, &Edit)> {
        self.steps().enumerate().filter_map(move |(index, step)| Some((index, step.edit_of(id)?)))
    }

    /// The last form that a node took, even if it is gone by the end.
    pub fn last_form(&self, id: NodeId) -> Option<&Node> {
        self.last.node(id).or_else(|| self.edits_of(id).next_back()?.1.before())
    }
}

/// The steps of one stage.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StageSpan {
    /// The stage.
    pub stage: Stage,
    /// Its steps. The DAG at its end is `dag_before(steps.end)`.
    pub steps: Range<usize>,
    /// Whether it ran to its end.
    pub complete: bool,
    /// How many of its edits only a dump revealed, not counting leaves that nothing uses.
    #[doc(hidden)]
    pub unexplained: usize,
}
