//! Answers "why was this node not rewritten?" by lowering its block again, from the texts that the
//! trace holds, and trying every rule and fold on the node as it was after one step.

use std::path::Path;

use dagscope_trace::{
    Attempt, DagStage, Engine, Error, FileRole, Monitor, NodeId, Recording, Settings, StageSpan,
    Text, Trace,
};
use rustc_hash::FxHashMap;

use super::budget::Budget;
use super::build::FunctionBuilder;
use super::combine;
use super::context::Context;
use super::dag::{Dag, Printer};
use super::emit::MachineFunction;
use super::function::FunctionInfo;
use super::legalize::PendingAction;
use super::load::{self, LoadedTarget};
use super::phases::Pipeline;
use super::rules::RuleKind;
use super::switches::Switches;
use crate::ir;

/// What stands between a node and each rewrite for its opcode, just after step `step` of DAG `dag`.
///
/// First comes the legalize action, named `action`. Then come the combines, the expansions or
/// custom lowerings, and the patterns, named like `pattern addi`. A combine is listed once for each
/// answer that the combine stages which met this DAG give. The wording is for people, and may change.
///
/// Only a trace that this version of the built-in pipeline made can be asked. The node's function
/// is lowered again, but no file is read.
pub fn why_not(
    trace: &Trace,
    dag: usize,
    step: usize,
    node: NodeId,
    monitor: &Monitor,
) -> Result<Vec<Attempt>, Error> {
    if trace.source.engine != Engine::Builtin {
        return Err(Error::new("only the built-in pipeline can try its rules on a node"));
    }
    let recording = trace.recordings.get(dag).filter(|recording| step < recording.step_count());
    let recording = recording.ok_or_else(|| Error::new(format!("DAG {dag} has no step {step}")))?;
    if recording.dag_after(step).node(node).is_none() {
        return Err(Error::new(format!("the node does not exist after step {step}")));
    }
    let LoadedTarget { target, rules } = stored_target(trace)?;
    let switches = stored_switches(trace)?;
    let pipeline = Pipeline { target: &target, rules: &rules, switches: &switches, monitor };
    // The combiner never sees selected nodes, so it is asked about the DAG that it left.
    let selection = recording.stage(DagStage::Select).map_or(usize::MAX, |span| span.steps.start);
    let combined_step = step.min(selection.saturating_sub(1));
    let [combined, then] = replay(trace, &pipeline, recording, [combined_step, step])?;
    if then[node].op.is_machine() {
        let outcome = "it is an instruction, to which no rule applies".into();
        return Ok(vec![Attempt { name: "selected".into(), outcome, ..Attempt::default() }]);
    }

    let PendingAction { words, location, rules: lowerings } =
        PendingAction::on(&then, &target, node);
    let mut attempts = vec![Attempt {
        name: "action".into(),
        outcome: words.into(),
        location,
        ..Attempt::default()
    }];
    if node.index() < combined.id_limit() && combined.contains(node) {
        let mut stages = combine_stages(recording, combined_step);
        if stages.is_empty() {
            stages.push(combined.stage());
        }
        attempts.extend(named(RuleKind::Combine, combines(&pipeline, &combined, &stages, node)));
    }
    for kind in lowerings.iter().copied().chain([RuleKind::Pattern]) {
        attempts.extend(named(kind, rules.attempts(&then, &target, kind, node)));
    }
    Ok(attempts)
}

fn named(kind: RuleKind, attempts: Vec<Attempt>) -> impl Iterator<Item = Attempt> {
    let name = move |own: &Text| format!("{} {own}", kind.keyword()).into();
    attempts.into_iter().map(move |own| Attempt { name: name(&own.name), ..own })
}

/// The combine stages that met the DAG as `step` left it. A stage that changes nothing has no step
/// of its own to be asked about.
fn combine_stages(recording: &Recording, step: usize) -> Vec<DagStage> {
    let meets = |span: &&StageSpan| (span.steps.start..=span.steps.end).contains(&(step + 1));
    let met = recording.stages().iter().filter(meets).filter_map(|span| span.stage.in_dag());
    met.filter(|stage| stage.is_combine()).collect()
}

/// What the rules, and then the folds in Rust, say of a node in these stages.
fn combines(pipeline: &Pipeline<'_>, dag: &Dag, stages: &[DagStage], node: NodeId) -> Vec<Attempt> {
    let Pipeline { target, rules, switches, monitor } = *pipeline;
    let (mut of_rules, mut of_folds) = (Vec::new(), Vec::new());
    for &stage in stages {
        let dag = &mut dag.scratch_copy();
        dag.begin_stage(stage);
        of_rules.push((stage, rules.attempts(dag, target, RuleKind::Combine, node)));
        let mut cx = Context {
            dag,
            target,
            rules,
            function: &mut FunctionInfo::default(),
            code: &mut MachineFunction::default(),
            switches,
            budget: Budget::new(monitor, &|_| {}),
            explains_misses: true,
        };
        of_folds.push((stage, combine::attempts(&mut cx, node)));
    }
    [merged(&of_rules), merged(&of_folds)].concat()
}

/// One list, in which an outcome names its stages unless all stages agree on it.
fn merged(lists: &[(DagStage, Vec<Attempt>)]) -> Vec<Attempt> {
    let mut answers: Vec<Vec<(DagStage, &Attempt)>> = Vec::new();
    let mut index_of: FxHashMap<&str, usize> = FxHashMap::default();
    for (stage, attempts) in lists {
        for attempt in attempts {
            let index = *index_of.entry(&attempt.name).or_insert(answers.len());
            answers.resize(answers.len().max(index + 1), Vec::new());
            answers[index].push((*stage, attempt));
        }
    }
    let alike = answers.iter().flat_map(|own| own.chunk_by(|a, b| a.1 == b.1));
    let join = |alike: &[(DagStage, &Attempt)]| {
        let mut attempt = alike[0].1.clone();
        if alike.len() < lists.len() {
            let stages: Vec<&str> = alike.iter().map(|(stage, _)| stage.name()).collect();
            attempt.outcome = format!("in {}, {}", stages.join(" and "), attempt.outcome).into();
        }
        attempt
    };
    alike.map(join).collect()
}

fn differs() -> Error {
    Error::new("the trace cannot be made again from its files; another version may have made it")
}

fn stored_target(trace: &Trace) -> Result<LoadedTarget, Error> {
    let before_target = trace.files.iter().take_while(|file| file.role != FileRole::Target);
    let rules = before_target.filter(|file| file.role == FileRole::Rules).cloned().collect();
    let top = trace.file_with_role(FileRole::Target).ok_or_else(differs)?;
    let stored = |path: &Path| trace.file(&path.to_string_lossy()).cloned().ok_or_else(differs);
    load::from_files(top.clone(), rules, &stored)
}

fn stored_switches(trace: &Trace) -> Result<Switches, Error> {
    match &trace.source.settings {
        Some(Settings::Builtin { switches, .. }) => Switches::new(switches),
        _ => Err(differs()),
    }
}

/// The pipeline's own DAG just after each of these steps, which are in rising order.
fn replay<const N: usize>(
    trace: &Trace,
    pipeline: &Pipeline<'_>,
    recording: &Recording,
    steps: [usize; N],
) -> Result<[Dag; N], Error> {
    let Pipeline { target, monitor, .. } = *pipeline;
    let mut module = ir::parse(trace.file_with_role(FileRole::Ir).ok_or_else(differs)?)?;
    module.lay_out(&target.layout);
    let function = module.functions.iter().find(|function| function.name == *recording.function);
    let (mut builder, mut info) =
        FunctionBuilder::new(&module, function.ok_or_else(differs)?, target)
            .map_err(|_| differs())?;
    let mut code = MachineFunction::default();
    let mut printer = Printer::new(target.vocabulary());
    while let Some(number) = builder.next_block() {
        let mut dag = Dag::new(info.name.clone(), recording.block.clone(), printer);
        dag.recording_mut().block_number = Some(number);
        if recording.block_number == Some(number) {
            dag.keep_copies_after(&steps);
        }
        builder.build_block(&mut dag, &mut info, monitor);
        let outcome = pipeline.run(&mut dag, &mut info, &mut code, &|_| {});
        if let Ok(copies) = dag.take_copies().try_into() {
            let is_same = |step| dag.recording().dag_after(step) == recording.dag_after(step);
            return if steps.into_iter().all(is_same) { Ok(copies) } else { Err(differs()) };
        }
        if outcome.is_err() {
            break;
        }
        printer = dag.finish().1;
    }
    Err(if monitor.is_cancelled() { Error::new("cancelled") } else { differs() })
}
