//! Running an llc with assertions for its debug log, when it cannot have the probe.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::time::Instant;

use super::Job;
use super::job::Running;
use super::outcome::{End, Stop};
use super::process::{Kept, Poll};
use crate::trace::{FailureKind, Trace};
use crate::{Error, Monitor};

const DEBUG_TYPES: &str = "-debug-only=isel,isel-dump,dagcombine,legalize-types,legalizedag,\
    legalizevectorops,selectiondag,pre-RA-sched";

/// One stage may log this much, and so much more for each byte of IR, before llc is stopped.
const STAGE_BYTES: usize = 4 << 20;
const STAGE_BYTES_PER_IR_BYTE: usize = 2000;

/// A running llc. Reading it gives its log, which ends when llc does or when a limit is reached.
pub(crate) struct LogRun<'a> {
    job: &'a Job<'a>,
    monitor: &'a Monitor,
    running: Running,
    start: Instant,
    chunk: Cursor<Vec<u8>>,
    bytes_in_stage: usize,
    bytes_since_new_node: usize,
    log: Kept,
    end: Option<End>,
}

impl<'a> LogRun<'a> {
    pub fn start(job: &'a Job<'a>, monitor: &'a Monitor) -> Result<Self, Error> {
        monitor.report(format!("Running {}", job.llc), None);
        Ok(Self {
            job,
            monitor,
            running: job.start(&[DEBUG_TYPES.as_ref()])?,
            start: Instant::now(),
            chunk: Cursor::default(),
            bytes_in_stage: 0,
            bytes_since_new_node: 0,
            log: Kept::default(),
            end: None,
        })
    }

    /// Joins what was made of the log with what is known of the run.
    pub fn finish(mut self, from_log: Result<Trace, Error>) -> Result<Trace, Error> {
        let drained = io::copy(&mut self, &mut io::sink());
        drained.map_err(|error| self.job.cannot_run(&error))?;
        let end = self.end.unwrap_or(End::Stopped(Stop::Cancelled));
        let log = self.log.text();
        let mut trace = self.job.empty_trace();
        trace.source.title = format!("{}, through its debug log", self.job.llc).into();
        trace.source.target = self.job.triple().unwrap_or_default().into();
        if let Ok(from_log) = from_log {
            trace.files.extend(from_log.files);
            trace.diagnostics.extend(from_log.diagnostics);
            trace.recordings = from_log.recordings;
            trace.outputs = from_log.outputs;
            trace.failure = from_log.failure;
        } else if let Some(error) = end.rejection(self.job, &log) {
            return Err(error);
        }
        self.keep_failure(end, &log, &mut trace);
        trace.outputs.extend(self.running.outputs(""));
        Ok(trace)
    }

    /// The log itself tells of a fatal error, but not of a signal or a limit.
    fn keep_failure(&self, end: End, log: &str, trace: &mut Trace) {
        let last = trace.recordings.last_mut();
        let open =
            last.as_ref().and_then(|last| last.stages().last()).filter(|span| !span.complete);
        let stage = open.map(|span| span.stage);
        let Some(failure) = end.failure(self.job, log, stage) else { return };
        let slot = match last {
            Some(last) if stage.is_some() || last.failure.is_some() => {
                &mut Arc::make_mut(last).failure
            }
            _ => &mut trace.failure,
        };
        if slot.is_none() || matches!(failure.kind, FailureKind::Limit | FailureKind::Cancelled) {
            *slot = Some(failure);
        }
    }

    fn limit_reached(&self) -> Option<Stop> {
        let ir_bytes = self.job.ir.as_ref().map_or(usize::MAX, |ir| ir.text.len());
        let allowance =
            STAGE_BYTES.saturating_add(ir_bytes.saturating_mul(STAGE_BYTES_PER_IR_BYTE));
        if self.monitor.is_cancelled() {
            Some(Stop::Cancelled)
        } else if self.start.elapsed() > self.job.timeout {
            Some(Stop::TimeLimit)
        } else if self.bytes_in_stage <= allowance {
            None
        } else if self.bytes_since_new_node > allowance / 2 {
            Some(Stop::Spins)
        } else {
            Some(Stop::SizeLimit)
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
                    let count_since = |count: &mut usize, mark: &str| {
                        let is_marked = memchr::memmem::find(&bytes, mark.as_bytes()).is_some();
                        *count = bytes.len() + if is_marked { 0 } else { *count };
                    };
                    count_since(&mut self.bytes_in_stage, "selection DAG");
                    count_since(&mut self.bytes_since_new_node, "Creating ");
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
