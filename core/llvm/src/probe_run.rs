//! Running llc with the probe, until it ends or there is a reason to end it.

use std::time::{Duration, Instant};

use dagscope_trace::{Diagnostic, Error, FileKind, Monitor, Output, OutputKind, Severity, Trace};

use super::job::Running;
use super::outcome::{self, End, StopReason};
use super::process::{BoundedOutput, Poll};
use super::record::Session;
use super::{Job, Probe};

/// How long the probe gets to say where llc is, once llc has been told to end.
const LAST_WORDS: Duration = Duration::from_secs(2);

/// The trace, with every step up to whatever ended the run, or else why llc did not load the probe.
pub fn run(
    job: &Job,
    probe: &Probe,
    monitor: &Monitor,
) -> Result<Result<Trace, Diagnostic>, Error> {
    monitor.report(format!("Running {}", job.llc), None);
    let mut running = job.start(&["-load".as_ref(), probe.library.as_os_str()])?;
    let mut session = Session::new(job.empty_trace(), &probe.library);
    session.evidence = probe.evidence();
    let mut messages = BoundedOutput::default();
    let end = follow(job, &mut running, &mut session, &mut messages, monitor)?;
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
    let mut trace = session.finish(ending);
    trace.diagnostics.extend(probe.losses().chain(outcome::remarks(&messages)));
    if end.is_success() && job.run_line.as_ref().is_some_and(|run| run.is_negated) {
        let message = "llc succeeds, though the RUN line expects it to fail";
        trace.diagnostics.push(Diagnostic::new(Severity::Warning, message));
    }
    trace.outputs.extend(job.assembly(&running, end.is_success(), monitor));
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
    monitor: &Monitor,
) -> Result<End, Error> {
    let start = Instant::now();
    let mut stopping: Option<(StopReason, Instant)> = None;
    loop {
        let mut stop_reason = None;
        match running.process.poll().map_err(|error| job.cannot_run(&error))? {
            Poll::Stdout(bytes) => {
                stop_reason = session.read(&bytes);
                let busy_place = session.busy_place();
                if let Some((function, done)) = session.progress() {
                    let activity = match busy_place {
                        Some(place) => format!("llc is busy {place}"),
                        None => format!("Running {} on {function}", job.llc),
                    };
                    monitor.report(activity, Some(done));
                }
            }
            Poll::Stderr(bytes) => messages.push(&bytes),
            Poll::Quiet => {}
            Poll::Exited(status) => {
                let stop = stopping.filter(|_| !status.success());
                return Ok(stop.map_or(End::Exited(status), |(stop, _)| End::Stopped(stop)));
            }
        }
        monitor.offer(|| session.snapshot());
        if monitor.is_cancelled() {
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
