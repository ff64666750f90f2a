//! Running llc again for the passes of one function. Following all of them would double its time.

use std::sync::Arc;

use dagscope_passes::assembly;
use dagscope_trace::{
    CodeForm, Diagnostic, Error, Failure, FailureKind, FunctionPasses, LineRole, Monitor,
    OutputKind, StageKind, Text, Trace, fatal,
};

use crate::probe_run::run_watched;
use crate::record::{RunningPass, Session};
use crate::{Job, LlcOptions, PassesOf, Probe};

const VERIFY: &str = "-verify-machineinstrs";
/// One faulty pattern can put a copy into every function.
const MAX_ODD_COPIES: usize = 3;

/// The passes of a function of the trace, or with none of all of them.
pub fn gather_passes(
    trace: &Trace,
    function: Option<&str>,
    options: &LlcOptions,
    monitor: &Monitor,
) -> Result<Vec<Arc<FunctionPasses>>, Error> {
    let job = Job::repeating(trace, options, monitor)?;
    let probe = Probe::get(&job.llc, monitor).map_err(|obstacle| *obstacle)?;
    monitor.report("Gathering the passes", None);
    let gathered = match function {
        Some(function) => of_function(&job, &probe, trace, function, monitor)?,
        None => until_the_end_of(trace, &Job { passes: PassesOf::All, ..job }, &probe, monitor)?,
    };
    let code = |trace: &Trace| {
        Some(Vec::from_iter(
            trace
                .output(OutputKind::Assembly)?
                .lines()
                .filter(|line| assembly::role(line) == LineRole::Instruction)
                .map(assembly::comparable),
        ))
    };
    if function.is_none() && code(trace).is_some_and(|own| Some(own) != code(&gathered)) {
        return Err(Error::new("llc no longer compiles the input as it did for this trace"));
    }
    if gathered.passes.is_empty() {
        let lost = probe.losses().next();
        return Err(lost
            .unwrap_or_else(|| {
                Diagnostic::error(format!(
                    "llc ran no pass on {}",
                    function.unwrap_or("any function")
                ))
            })
            .into());
    }
    Ok(gathered.passes)
}

/// Adds the passes of the function that llc failed on outside any DAG, and of those with odd copies.
pub(super) fn what_findings_need(
    job: &Job,
    probe: &Probe,
    trace: &mut Trace,
    odd_copies: &[Text],
    monitor: &Monitor,
) {
    let failure = trace.failure.clone().filter(|failure| failure.kind != FailureKind::Cancelled);
    let failed = failure.as_ref().and_then(|failure| failure.function.as_ref());
    for function in failed.into_iter().chain(odd_copies.iter().take(MAX_ODD_COPIES)) {
        if trace.passes_of(function).is_none() && !monitor.is_cancelled() {
            monitor.report(format!("Gathering the passes of {function}"), None);
            let gathered = of_function(job, probe, trace, function, monitor);
            trace.passes.extend(gathered.into_iter().flat_map(|gathered| gathered.passes));
        }
    }
    let has_crashed = |failure: &Failure| {
        matches!(failure.kind, FailureKind::Crash | FailureKind::IllegalCopy)
            && fatal::objection(&failure.message).is_none()
    };
    if failure.as_ref().is_some_and(has_crashed)
        && let Some(passes) = trace.passes.iter_mut().find(|passes| passes.stop.is_some())
    {
        verify(job, probe, Arc::make_mut(passes), monitor);
    }
}

/// The passes of a function up to one that llc is still in.
pub(super) fn until_stuck(
    job: &Job,
    probe: &Probe,
    pass: &RunningPass,
    monitor: &Monitor,
) -> Option<Arc<FunctionPasses>> {
    let job = Some(job.following(&pass.function, true)).filter(|_| !pass.function.is_empty())?;
    let mut is_stuck =
        |session: &mut Session| session.slow_pass().is_some_and(|(own, _)| own == pass);
    run_watched(&job, probe, &mut is_stuck, monitor)
        .ok()?
        .ok()?
        .passes
        .pop()
        .filter(|passes| passes.stop.is_some())
}

impl Job {
    fn following(&self, function: &str, is_alone: bool) -> Self {
        Self { passes: PassesOf::Functions(vec![function.to_owned()]), is_alone, ..self.clone() }
    }
}

/// The function is first compiled alone, which is quick, and kept if it comes out as in the trace.
fn of_function(
    job: &Job,
    probe: &Probe,
    trace: &Trace,
    function: &str,
    monitor: &Monitor,
) -> Result<Trace, Error> {
    let failed_pass = |trace: &Trace| {
        let own = trace.failure.as_ref().filter(|it| it.function.as_deref() == Some(function));
        own.filter(|it| !matches!(it.kind, FailureKind::Cancelled | FailureKind::Limit))
            // Once passes are followed, the verifier's failure is put down to the pass before it.
            .map(|it| fatal::objection(&it.message).or(it.pass.as_deref()).map(str::to_owned))
    };
    let instructions = |trace: &Trace| {
        Some(assembly::instructions_of(trace.output(OutputKind::Assembly)?, function))
            .filter(|it| !it.is_empty())
    };
    for is_alone in [true, false] {
        let mut again =
            until_the_end_of(trace, &job.following(function, is_alone), probe, monitor)?;
        again.passes.retain(|passes| *passes.function == *function);
        if failed_pass(trace) == failed_pass(&again)
            && instructions(trace).is_none_or(|own| Some(own) == instructions(&again))
        {
            return Ok(again);
        } else if monitor.is_cancelled() {
            break;
        }
    }
    Err(Error::new(format!(
        "the passes of {function} cannot be had, as {} no longer compiles it as it did for this trace",
        job.llc.name
    )))
}

/// Runs the job, and ends it where the trace shows that it would not end by itself.
fn until_the_end_of(
    trace: &Trace,
    job: &Job,
    probe: &Probe,
    monitor: &Monitor,
) -> Result<Trace, Error> {
    let never_ends = |failure: &&Failure| {
        matches!(failure.kind, FailureKind::Limit | FailureKind::Loop | FailureKind::Cancelled)
    };
    let stuck_pass = trace.failure.as_ref().filter(never_ends);
    let stuck_dag = trace
        .recordings
        .last()
        .filter(|last| last.failure.as_ref().is_some_and(|it| never_ends(&it)))
        .map(|last| {
            (
                &last.function,
                trace
                    .recordings
                    .iter()
                    .filter(|it| it.function == last.function && !it.is_generic())
                    .count(),
            )
        });
    let mut is_stuck = |session: &mut Session| {
        let is_in = |failure: &Failure, pass: &RunningPass| {
            failure.pass.as_ref() == Some(&pass.title)
                && failure.function.as_ref() == Some(&pass.function)
        };
        stuck_pass.zip(session.slow_pass()).is_some_and(|(failure, (pass, _))| is_in(failure, pass))
            || stuck_dag.is_some_and(|(function, dags)| {
                session.followed_dags() as usize >= dags
                    && session.progress().is_some_and(|(own, _)| own == &**function)
            })
    };
    Ok(run_watched(job, probe, &mut is_stuck, monitor)??)
}

/// Asks the verifier whether the code was bad before the pass that crashed.
fn verify(job: &Job, probe: &Probe, passes: &mut FunctionPasses, monitor: &Monitor) {
    let Some(stop) = passes.stop else { return };
    let is_machine_code =
        passes.code_before(stop.run).is_some_and(|code| code.form == CodeForm::Machine);
    if !is_machine_code
        || passes.runs[stop.run].kind == StageKind::Select
        || job.flags.iter().any(|flag| flag.contains(VERIFY))
    {
        return;
    }
    monitor.report("Verifying the machine code before the crash", None);
    let mut job = job.following(&passes.function, true);
    job.flags.push(VERIFY.to_owned());
    let Ok(Ok(verified)) = run_watched(&job, probe, &mut |_| false, monitor) else { return };
    let Some((failure, own)) = verified.failure.zip(verified.passes.first()) else { return };
    // The verifier's own runs are not listed, so both compiles number their passes and lines alike.
    let is_alike = |run: usize| {
        own.runs[..=run].iter().zip(&passes.runs).all(|(one, other)| one.code == other.code)
    };
    let Some(place) = own.stop.filter(|place| place.run <= stop.run && is_alike(place.run)) else {
        return;
    };
    let objects = fatal::objection(&failure.message).is_some();
    passes.is_verified = objects || place.run == stop.run;
    passes.objection = objects.then_some((failure, place));
}
