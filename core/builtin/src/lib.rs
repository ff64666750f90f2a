//! The built-in pipeline: LLVM's SelectionDAG algorithms, on targets and rules read from text.
//!
//! Each block of each function becomes one DAG and goes through the stages of `phases`. A stage
//! that fails ends its function, keeps every step so far, and lets the other functions go on.

mod budget;
mod build;
mod call_plan;
mod calls;
mod combine;
mod context;
mod dag;
mod emit;
mod execute;
mod function;
mod ir;
mod legalize;
mod load;
mod names;
mod options;
mod own_code;
mod parts;
mod phases;
mod rules;
mod schedule;
mod select;
mod switches;
mod target;
#[cfg(test)]
mod tests;
mod verify;
mod why_not;

use std::sync::Arc;

pub use execute::Executable;
pub use load::{BuiltinTarget, builtin_targets};
pub use options::BuiltinOptions;
pub use own_code::own_code;
pub use switches::{Switch, SwitchValue, switches};
pub use why_not::why_not;

use dagscope_trace::{
    Engine, Error, Monitor, Output, OutputKind, Recording, Settings, Source, SourceFile, Trace,
};

use self::build::FunctionBuilder;
use self::dag::{Dag, Printer};
use self::emit::MachineFunction;
use self::function::FunctionInfo;
use self::load::LoadedTarget;
use self::phases::Pipeline;
use self::switches::Switches;
use self::target::Target;

/// Lowers every function of a module that it can.
pub fn compile(
    file: SourceFile,
    options: &BuiltinOptions,
    monitor: &Monitor,
) -> Result<Executable, Error> {
    let switches = Switches::new(&options.switches)?;
    let mut module = ir::parse(&file)?;
    let LoadedTarget { target, rules } = load::load(options, module.triple.as_deref())?;
    module.lay_out(&target.layout);

    let mut trace = Trace::new(source(&file, &target, options));
    trace.files.push(file);
    trace.files.extend(target.files.iter().cloned());
    trace.diagnostics.extend(module.left_out.iter().cloned());

    let pipeline = Pipeline { target: &target, rules: &rules, switches: &switches, monitor };
    let mut printer = Printer::new(target.vocabulary());
    let mut functions = Vec::new();
    for (index, function) in
        module.functions.iter().enumerate().take_while(|_| !monitor.is_cancelled())
    {
        monitor.report(
            format!("Lowering {}", function.name),
            Some(index as f32 / module.functions.len() as f32),
        );
        match FunctionBuilder::new(&module, function, &target) {
            Ok((builder, info)) => {
                let (lowered, used) = lower_function(&pipeline, builder, info, printer, &mut trace);
                printer = used;
                functions.extend(lowered);
            }
            Err(left_out) => {
                trace.diagnostics.push((*left_out).clone());
                module.left_out.push(*left_out);
            }
        }
    }
    Ok(Executable { trace, module, target, functions })
}

/// Adds the function's recordings to `trace`, and gives its code unless a stage failed.
fn lower_function(
    pipeline: &Pipeline<'_>,
    mut builder: FunctionBuilder<'_>,
    mut info: FunctionInfo,
    mut printer: Printer,
    trace: &mut Trace,
) -> (Option<(FunctionInfo, MachineFunction)>, Printer) {
    let mut code = MachineFunction::default();
    while let Some(number) = builder.next_block() {
        let mut dag =
            Dag::new(info.name.clone(), info.blocks[number as usize].name.clone(), printer);
        dag.recording_mut().block_number = Some(number);
        builder.build_block(&mut dag, &mut info, pipeline.monitor);
        let offer = |recording: &Recording| {
            pipeline.monitor.offer(|| {
                let mut partial = trace.clone();
                partial.recordings.push(Arc::new(recording.clone()));
                partial
            });
        };
        let failure = pipeline.run(&mut dag, &mut info, &mut code, &offer).err();
        let has_failed = failure.is_some();
        dag.recording_mut().failure = failure.map(|failure| *failure);
        let (recording, used) = dag.finish();
        printer = used;
        trace.recordings.push(Arc::new(recording));
        trace.diagnostics.append(&mut code.warnings);
        pipeline.monitor.offer(|| trace.clone());
        if has_failed {
            return (None, printer);
        }
    }
    let text = code.text(pipeline.target, &info).into();
    trace.outputs.push(Output {
        kind: OutputKind::MachineIr,
        function: Some(info.name.clone()),
        text,
    });
    (Some((info, code)), printer)
}

fn source(file: &SourceFile, target: &Target, options: &BuiltinOptions) -> Source {
    let mut source = Source::new(Engine::Builtin, own_code::TITLE);
    source.settings = Some(Settings::Builtin {
        input: file.name.to_string(),
        target: options.target.clone().unwrap_or_else(|| target.name.to_string()),
        rules: options.rules.iter().map(|path| path.display().to_string()).collect(),
        switches: options.switches.clone(),
    });
    source.target = target.name.clone();
    source.facts = target.facts();
    source
}
