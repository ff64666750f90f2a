//! Running llc with the probe, until it ends or there is a reason to end it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use dagscope_trace::{
    Diagnostic, Error, FileKind, FunctionPasses, Monitor, Output, OutputKind, Severity, Trace,
};

use super::job::Running;
use super::outcome::{self, End, StopReason};
use super::process::{BoundedOutput, Poll};
use super::record::{RunningPass, Session};
use super::{Job, Probe, gather};

/// How long the probe gets to say where llc is, once llc has been told to end.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// A pass that has taken so many seconds is shown while it runs.
const SECONDS_TO_SHOW: u32 = 2;

/// The trace, with every step up to whatever ended the run, or else why llc did not load the probe.
pub fn run(
    job: &Job,
    probe: &Probe,
    monitor: &Monitor,
) -> Result<Result<Trace, Diagnostic>, Error> {
    let (mut stuck, mut odd_copies) =
        (None::<(RunningPass, Option<Arc<FunctionPasses>>)>, Vec::new());
    let mut watch = |session: &mut Session| {
        odd_copies.extend_from_slice(&session.odd_copies()[odd_copies.len()..]);
        let slow = session
            .slow_pass()
            .filter(|(_, seconds)| *seconds >= SECONDS_TO_SHOW && monitor.is_streaming());
        if let Some((pass, _)) =
            slow.filter(|(pass, _)| stuck.as_ref().is_none_or(|(known, _)| known != *pass))
        {
            stuck = Some((pass.clone(), gather::until_stuck(job, probe, pass, monitor)));
        }
        let shown = stuck
            .as_ref()
            .filter(|(known, _)| slow.is_some_and(|(pass, _)| pass == known))
            .and_then(|(_, passes)| passes.clone());
        if let Some(place) = session.busy_place() {
            monitor
                .report(format!("llc is busy {place}"), session.progress().map(|(_, done)| done));
        } else if let Some((function, done)) = session.progress() {
            monitor.report(format!("Running {} on {function}", job.llc), Some(done));
        }
        monitor.offer(|| {
            let mut trace = session.snapshot();
            trace.passes.extend(shown);
            trace
        });
        false
    };
    monitor.report(format!("Running {}", job.llc), None);
    let mut traced = run_watched(job, probe, &mut watch, monitor)?;
    if let Ok(trace) = &mut traced {
        let function = trace.failure.as_ref().and_then(|failure| failure.function.as_ref());
        let is_the_end = |(pass, _): &(RunningPass, _)| {
            Some(&pass.function) == function
                && trace.failure.as_ref().is_some_and(|it| it.pass.as_ref() == Some(&pass.title))
        };
        let passes = stuck.filter(is_the_end).and_then(|(_, passes)| passes);
        trace.passes.extend(passes.filter(|passes| trace.passes_of(&passes.function).is_none()));
        gather::what_findings_need(job, probe, trace, &odd_copies, monitor);
    }
    Ok(traced)
}

/// `watch` is called often, and returns whether enough has been seen.
pub(super) fn run_watched(
    job: &Job,
    probe: &Probe,
    watch: &mut dyn FnMut(&mut Session) -> bool,
    monitor: &Monitor,
) -> Result<Result<Trace, Diagnostic>, Error> {
    let mut running = job.start(&["-load".as_ref(), probe.library.as_os_str()])?;
    let mut session = Session::new(job.empty_trace(), &probe.library);
    session.evidence = probe.evidence();
    let mut messages = BoundedOutput::default();
    let end = follow(job, &mut running, &mut session, &mut messages, watch, monitor)?;
    let messages = messages.text();
    session.objects().for_each(|file| monitor.depend_on(file, FileKind::Program));

    let mut ending = end.ending(job, &messages);
    if !session.has_reached_passes() {
        if messages.contains("-load request ignored") || end.is_success() && !session.has_probe {
            return Ok(Err(not_loaded(job, &messages)));
        } else if let Some(error) = end.rejection(job, &messages) {
            ending = Some(job.expected_refusal(error)?);
        }
    }
    if session.defines_no_function() && ending.is_none() && job.run_line.is_none() {
        return Err(Error::no_function(job.original.as_ref().map_or(&job.name, |it| &it.name)));
    }
    let mut trace = session.finish(ending, job.assembly(&running, end.is_success(), monitor));
    trace.diagnostics.extend(probe.losses().chain(outcome::remarks(&messages)));
    if end.is_success() && job.run_line.as_ref().is_some_and(|run| run.is_negated) {
        let message = "llc succeeds, though the RUN line expects it to fail";
        trace.diagnostics.push(Diagnostic::new(Severity::Warning, message));
    }
    if !messages.is_empty() {
        let text = messages.into();
        trace.outputs.push(Output { kind: OutputKind::Messages, function: None, text });
    }
    Ok(Ok(trace))
}

fn follow(
    job: &Job,
    running: &mut Running,
    session: &mut Session,
    messages: &mut BoundedOutput,
    watch: &mut dyn FnMut(&mut Session) -> bool,
    monitor: &Monitor,
) -> Result<End, Error> {
    let start = Instant::now();
    let mut stopping: Option<(StopReason, Instant)> = None;
    loop {
        let mut stop_reason = None;
        match running.process.poll().map_err(|error| job.cannot_run(&error))? {
            Poll::Stdout(bytes) => stop_reason = session.read(&bytes),
            Poll::Stderr(bytes) => messages.push(&bytes),
            Poll::Quiet => {}
            Poll::Exited(status) => {
                let stop = stopping.filter(|_| !status.success());
                return Ok(stop.map_or(End::Exited(status), |(stop, _)| End::Stopped(stop)));
            }
        }
        if watch(session) || monitor.is_cancelled() {
            return Ok(End::Stopped(StopReason::Cancelled));
        }
        let timed_out = || (start.elapsed() > job.timeout).then_some(StopReason::TimeLimit);
        match (stop_reason.or_else(timed_out), stopping) {
            // Reading on would make the trace depend on how far llc had run ahead.
            (Some(stop @ (StopReason::Repeats | StopReason::SizeLimit | StopReason::Cycle)), _) => {
                return Ok(End::Stopped(stop));
            }
            (_, Some((stop, since))) if since.elapsed() > LAST_WORDS => {
                return Ok(End::Stopped(stop));
            }
            (Some(stop), None) => {
                running.scratch.terminate();
                stopping = Some((stop, Instant::now()));
            }
            _ => {}
        }
    }
}

fn not_loaded(job: &Job, messages: &str) -> Diagnostic {
    let words = messages.lines().next().unwrap_or("it gave no reason");
    Diagnostic::error(format!("{} ({}) did not run the probe: {words}", job.llc.name, job.llc))
        .with_help("the probe needs LLVM_ENABLE_PLUGINS")
}
