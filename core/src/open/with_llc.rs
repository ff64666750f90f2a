//! Tracing an llc, by its probe or else by its log.

use dagscope_llvm::{Job, Llc, LlcOptions, LogRun, Module, Probe};
use dagscope_log::Found;
use dagscope_trace::{Diagnostic, Error, Failure, FailureKind, Monitor, Severity, Trace, files};

pub(super) fn trace(
    module: Module<'_>,
    options: &LlcOptions,
    monitor: &Monitor,
) -> Result<Trace, Error> {
    let llc = match module {
        Module::Compiled(compiled) => Llc::find_for(compiled.llvm, options, monitor)?,
        _ => Llc::find(options, monitor)?,
    };
    let job = Job::new(llc.clone(), module, options, monitor)?;
    if !job.has_input() {
        return Ok(job.empty_trace());
    } else if options.is_untraced {
        return job.run_untraced(monitor);
    }
    let probed = match Probe::get(&llc, monitor) {
        Ok(probe) => dagscope_llvm::run_with_probe(&job, &probe, monitor)?,
        Err(obstacle) => Err(*obstacle),
    };
    match probed {
        Ok(trace) => Ok(trace),
        Err(_) if monitor.is_cancelled() => {
            let mut trace = job.empty_trace();
            trace.failure = Some(Failure::new(FailureKind::Cancelled, "llc was cancelled", None));
            Ok(trace)
        }
        Err(obstacle) if llc.has_debug_log() => trace_by_log(&job, obstacle, monitor),
        Err(obstacle) => Err(obstacle.into()),
    }
}

fn trace_by_log(job: &Job, obstacle: Diagnostic, monitor: &Monitor) -> Result<Trace, Error> {
    let mut run = LogRun::start(job, monitor)?;
    let from_log = dagscope_log::read(&mut files::decoded(&mut run), "llc's debug log", monitor);
    let mut trace = run.finish(from_log.ok().and_then(Found::trace))?;
    let message = format!("the steps come from llc's debug log, since {}", obstacle.message);
    trace.diagnostics.push(Diagnostic { severity: Severity::Note, message, ..obstacle });
    Ok(trace)
}
