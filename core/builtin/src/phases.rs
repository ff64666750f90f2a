//! The stages that follow building, in LLVM's order. One loop runs, records and verifies each.

use dagscope_trace::{DagStage, Failure, Monitor, Recording};

use super::budget::{Budget, check_cancel};
use super::combine::combine;
use super::context::Context;
use super::dag::Dag;
use super::emit::{self, MachineFunction};
use super::function::FunctionInfo;
use super::legalize::{legalize_ops, legalize_types};
use super::rules::Rules;
use super::switches::{GlueGroups, Switches};
use super::target::Target;
use super::verify::{Promise, verify};
use super::{schedule, select};

struct Phase {
    stage: DagStage,
    run: fn(&mut Context<'_>) -> Result<(), Box<Failure>>,
    /// `None` if it leaves the nodes as they are.
    promise: Option<Promise>,
}

/// No vector type is legal, so the stages that legalize vector operations have nothing to do.
const PHASES: &[Phase] = &[
    Phase { stage: DagStage::Combine1, run: combine, promise: Some(Promise::WellFormed) },
    Phase {
        stage: DagStage::LegalizeTypes,
        run: legalize_types,
        promise: Some(Promise::LegalTypes),
    },
    Phase { stage: DagStage::CombineTypes, run: combine, promise: Some(Promise::WellFormed) },
    Phase {
        stage: DagStage::LegalizeOps,
        run: legalize_ops,
        promise: Some(Promise::LegalOperations),
    },
    Phase { stage: DagStage::Combine2, run: combine, promise: Some(Promise::WellFormed) },
    Phase { stage: DagStage::Select, run: select, promise: Some(Promise::WellFormed) },
    Phase { stage: DagStage::Schedule, run: schedule, promise: None },
    Phase { stage: DagStage::Emit, run: emit, promise: None },
];

/// What stays the same for a whole run.
pub(super) struct Pipeline<'a> {
    pub target: &'a Target,
    pub rules: &'a Rules,
    pub switches: &'a Switches,
    pub monitor: &'a Monitor,
}

impl Pipeline<'_> {
    /// Takes a DAG from the end of its build stage to instructions in `code`. A stage that fails
    /// is left incomplete. `offer` is shown the recording now and then.
    pub fn run(
        &self,
        dag: &mut Dag,
        function: &mut FunctionInfo,
        code: &mut MachineFunction,
        offer: &dyn Fn(&Recording),
    ) -> Result<(), Box<Failure>> {
        let Self { target, rules, switches, monitor } = *self;
        let budget = Budget::new(monitor, offer);
        let cx = &mut Context {
            dag,
            target,
            rules,
            function,
            code,
            switches,
            budget,
            explains_misses: false,
        };
        check_cancel(monitor)?;
        verify(cx.dag, target, Promise::WellFormed)?;
        cx.dag.end_stage();
        let mut has_changed = true;
        for phase in PHASES {
            if phase.stage == DagStage::CombineTypes && !has_changed {
                continue;
            }
            let steps_before = cx.dag.recording().step_count();
            cx.dag.begin_stage(phase.stage);
            cx.budget.refill(cx.dag);
            (phase.run)(cx)?;
            has_changed = cx.dag.recording().step_count() > steps_before;
            if let Some(promise) = phase.promise.filter(|_| has_changed) {
                verify(cx.dag, target, promise)?;
            }
            cx.dag.end_stage();
        }
        Ok(())
    }
}

fn select(cx: &mut Context<'_>) -> Result<(), Box<Failure>> {
    select::run(cx.dag, cx.target, cx.rules, cx.budget.monitor)
}

fn schedule(cx: &mut Context<'_>) -> Result<(), Box<Failure>> {
    let splits_glue = cx.switches.glue_groups == GlueGroups::Split;
    schedule::run(cx.dag, cx.target, splits_glue, cx.budget.monitor)
}

fn emit(cx: &mut Context<'_>) -> Result<(), Box<Failure>> {
    emit::run(cx.dag, cx.target, cx.function, cx.code)
}
