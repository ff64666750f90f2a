//! Running an llc with assertions for its debug log, when it cannot have the probe.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::time::Instant;

use dagscope_trace::{Error, FailureKind, Gap, Monitor, Trace};

use super::Job;
use super::job::Running;
use super::outcome::{self, End, Ending, StopReason};
use super::process::{BoundedOutput, Poll};

const DEBUG_TYPES: &str = "-debug-only=isel,isel-dump,dagcombine,legalize-types,legalizedag,\
    legalizevectorops,selectiondag,pre-RA-sched";

/// One stage may log this much, and so much more for each byte of IR, before llc is stopped.
const STAGE_BYTES: usize = 4 << 20;
const STAGE_BYTES_PER_IR_BYTE: usize = 2000;

/// A running llc. Reading it gives its log, which ends when llc does or when a limit is reached.
pub struct LogRun<'a> {
    job: &'a Job,
    monitor: &'a Monitor,
    running: Running,
    start: Instant,
    chunk: Cursor<Vec<u8>>,
    bytes_in_stage: usize,
    log: BoundedOutput,
    end: Option<End>,
}

impl<'a> LogRun<'a> {
    pub fn start(job: &'a Job, monitor: &'a Monitor) -> Result<Self, Error> {
        monitor.report(format!("Running {}", job.llc), None);
        Ok(Self {
            job,
            monitor,
            running: job.start(&[DEBUG_TYPES.as_ref()])?,
            start: Instant::now(),
            chunk: Cursor::default(),
            bytes_in_stage: 0,
            log: BoundedOutput::default(),
            end: None,
        })
    }

    /// Joins what was made of the log with what is known of the run.
    pub fn finish(mut self, from_log: Option<Trace>) -> Result<Trace, Error> {
        let drained = io::copy(&mut self, &mut io::sink());
        drained.map_err(|error| self.job.cannot_run(&error))?;
        let end = self.end.unwrap_or(End::Stopped(StopReason::Cancelled));
        let log = self.log.text();
        let mut trace = self.job.empty_trace();
        trace.source.title = format!("{}, through its debug log", self.job.llc).into();
        trace.source.target = self.job.triple().unwrap_or_default().into();
        if let Some(from_log) = from_log {
            trace.source.facts = from_log.source.facts;
            trace.files.extend(from_log.files);
            trace.diagnostics.extend(from_log.diagnostics);
            trace.recordings = from_log.recordings;
            trace.outputs = from_log.outputs;
            trace.failure = from_log.failure;
        } else if let Some(error) = end.rejection(self.job, &log) {
            trace.failure = Some(self.job.expected_refusal(error)?.failure);
        }
        self.keep_failure(end, &log, &mut trace);
        let mut remarks = outcome::remarks(&log);
        remarks.retain(|remark| !trace.diagnostics.contains(remark));
        trace.diagnostics.extend(remarks);
        trace.outputs.extend(self.job.assembly(&self.running, end.is_success(), self.monitor));
        Ok(trace)
    }

    /// The log itself tells of a fatal error, but not of a signal or a limit.
    fn keep_failure(&self, end: End, log: &str, trace: &mut Trace) {
        // Whether the run is whole is known here, and need not be told from how its log ends.
        trace.diagnostics.retain(|diagnostic| diagnostic.gap != Some(Gap::CutShort));
        let Some(Ending { failure, went_on }) = end.ending(self.job, log) else { return };
        if went_on && trace.recordings.iter().any(|recording| recording.failure.is_some()) {
            return;
        }
        let last = trace.recordings.last_mut();
        let span = last.as_ref().and_then(|last| last.stages().last());
        let is_in_a_stage = span.is_some_and(|span| !span.complete);
        let slot = match last {
            Some(last) if is_in_a_stage || last.failure.is_some() => {
                &mut Arc::make_mut(last).failure
            }
            _ => &mut trace.failure,
        };
        // A loop that the log shows is why the limit was reached.
        let is_loop = slot.as_ref().is_some_and(|known| known.kind == FailureKind::Loop);
        let is_a_stop = matches!(failure.kind, FailureKind::Limit | FailureKind::Cancelled);
        if slot.is_none() || is_a_stop && !is_loop {
            *slot = Some(failure);
        }
    }

    fn limit_reached(&self) -> Option<StopReason> {
        let ir_bytes = self.job.ir.as_ref().map_or(usize::MAX, |ir| ir.text.len());
        let allowance =
            STAGE_BYTES.saturating_add(ir_bytes.saturating_mul(STAGE_BYTES_PER_IR_BYTE));
        if self.monitor.is_cancelled() {
            Some(StopReason::Cancelled)
        } else if self.start.elapsed() > self.job.timeout {
            Some(StopReason::TimeLimit)
        } else {
            (self.bytes_in_stage > allowance).then_some(StopReason::SizeLimit)
        }
    }
}

impl Read for LogRun<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let length = self.chunk.read(buffer)?;
            if length > 0 || buffer.is_empty() || self.end.is_some() {
                return Ok(length);
            }
            match self.running.process.poll()? {
                Poll::Stderr(bytes) => {
                    if memchr::memmem::find(&bytes, b"selection DAG").is_some() {
                        self.bytes_in_stage = 0;
                    }
                    self.bytes_in_stage += bytes.len();
                    self.log.push(&bytes);
                    self.chunk = Cursor::new(bytes);
                }
                Poll::Exited(status) => self.end = Some(End::Exited(status)),
                Poll::Stdout(_) | Poll::Quiet => {}
            }
            self.end = self.end.or_else(|| self.limit_reached().map(End::Stopped));
        }
    }
}
