//! Answers "why was this node not rewritten?" by lowering its block again, from the texts that the
//! trace holds, and trying every rule on the node as it was after one step.

use std::path::Path;

use super::build::FunctionBuilder;
use super::dag::{Dag, Printer};
use super::emit::MachineFunction;
use super::legalize::{has_legal_types, pending_action};
use super::phases::Pipeline;
use super::rules::{self, RuleKind};
use super::switches::Switches;
use super::target::{self, Action, Target};
use crate::trace::{Attempt, Engine, FileRole, NodeId, Recording, Trace};
use crate::{Error, Monitor, ir};

/// What stands between a node and each rule for its opcode, just after step `step` of DAG `dag`.
///
/// First comes the legalize action, named `action`; then the rules written as text, named like
/// `pattern addi`, with the nearest miss of each kind first. Combines written in Rust are not
/// listed. Only a trace of the built-in pipeline can be asked. No file is read.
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
    let target = stored_target(trace)?;
    let then = replay(trace, &target, recording, step, monitor)?;
    if then[node].op.is_machine() {
        return Ok(vec![remark(
            "selected",
            "it is an instruction, to which no rule applies".into(),
        )]);
    }
    let action = pending_action(&then, &target, node);
    let mut attempts = vec![match action {
        Some(rule) => Attempt {
            location: rule.location.clone(),
            ..remark("action", format!("{}: {}", rule.action.name(), rule.reason))
        },
        None if has_legal_types(&then, &target, node) => remark("action", "legal".into()),
        None => remark("action", "no register holds one of its types, so that comes first".into()),
    }];
    for (keyword, kind) in RuleKind::KEYWORDS {
        let is_tried = match kind {
            RuleKind::Expand => action.is_some_and(|rule| rule.action == Action::Expand),
            RuleKind::Custom => action.is_some_and(|rule| rule.action == Action::Custom),
            RuleKind::Combine | RuleKind::Pattern => true,
        };
        let tried = rules::attempts(&then, &target, kind, node).into_iter().filter(|_| is_tried);
        attempts.extend(
            tried.map(|own| Attempt { name: format!("{keyword} {}", own.name).into(), ..own }),
        );
    }
    Ok(attempts)
}

fn remark(name: &str, outcome: String) -> Attempt {
    Attempt { name: name.into(), outcome: outcome.into(), location: None }
}

fn differs() -> Error {
    Error::new("the trace cannot be made again from its files; another version may have made it")
}

fn stored_target(trace: &Trace) -> Result<Target, Error> {
    let before_target = trace.files.iter().take_while(|file| file.role != FileRole::Target);
    let rules = before_target.filter(|file| file.role == FileRole::Rules).cloned().collect();
    let top = trace.file_with_role(FileRole::Target).ok_or_else(differs)?;
    let stored = |path: &Path| trace.file(&path.to_string_lossy()).cloned().ok_or_else(differs);
    target::from_files(top.clone(), rules, &stored)
}

/// The pipeline's own DAG just after `step`.
fn replay(
    trace: &Trace,
    target: &Target,
    recording: &Recording,
    step: usize,
    monitor: &Monitor,
) -> Result<Dag, Error> {
    let options = trace.source.command.windows(2).filter(|pair| pair[0] == "--option");
    let settings = options.filter_map(|pair| pair[1].split_once('='));
    let settings: Vec<_> =
        settings.map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    let pipeline = Pipeline { target, switches: &Switches::new(&settings)?, monitor };
    let mut module = ir::parse(trace.file_with_role(FileRole::Ir).ok_or_else(differs)?)?;
    module.lay_out(&target.layout);
    let function = module.functions.iter().find(|function| function.name == *recording.function);
    let (mut builder, mut info) =
        FunctionBuilder::new(&module, function.ok_or_else(differs)?, target)?;
    let mut code = MachineFunction::default();
    let mut printer = Printer::new(target.vocabulary());
    while let Some(number) = builder.next_block() {
        let mut dag = Dag::new(info.name.clone(), recording.block.clone(), printer);
        dag.recording_mut().block_number = Some(number);
        if recording.block_number == Some(number) {
            dag.keep_copy_after(step);
        }
        builder.build_block(&mut dag, &mut info, monitor);
        let outcome = pipeline.run(&mut dag, &mut info, &mut code, &|_| {});
        if let Some(copy) = dag.take_copy() {
            let is_same = dag.recording().dag_after(step) == recording.dag_after(step);
            return is_same.then_some(copy).ok_or_else(differs);
        }
        if outcome.is_err() {
            break;
        }
        printer = dag.finish().1;
    }
    Err(if monitor.is_cancelled() { Error::new("cancelled") } else { differs() })
}
