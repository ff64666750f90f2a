//! Opening a command's input, with progress on a terminal.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use dagscope_core::{Error, Input, Monitor, Options};
use dagscope_trace::Trace;

use super::arguments::{InputArguments, input};
use super::{Stop, interrupt, messages};

/// A run that is quicker than this shows no progress.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(300);

impl InputArguments {
    pub(super) fn load(&self) -> Result<Trace, Stop> {
        load(&input(&self.file), &self.engine.options())
    }
}

/// The trace of an input. Its diagnostics go to standard error.
pub(super) fn load(input: &Input, options: &Options) -> Result<Trace, Stop> {
    match load_until_interrupted(input, options)? {
        (trace, false) => Ok(trace),
        (_, true) => Err(Stop::Interrupted),
    }
}

/// As [`load`], but keeps what there is after Ctrl+C, and tells whether that came.
pub(super) fn load_until_interrupted(
    input: &Input,
    options: &Options,
) -> Result<(Trace, bool), Stop> {
    let (trace, interrupted) =
        with_progress(|monitor| dagscope_core::open(input, options, monitor))?;
    trace.diagnostics.iter().for_each(messages::diagnostic);
    Ok((trace, interrupted))
}

/// Runs `work` so that Ctrl+C cancels it, and tells whether it did.
pub(super) fn with_progress<T>(
    work: impl FnOnce(&Monitor) -> Result<T, Error>,
) -> Result<(T, bool), Stop> {
    let (result, interrupted) = interrupt::cancellable(|monitor| {
        std::thread::scope(|scope| {
            let (working, ended) = mpsc::channel::<()>();
            if io::stderr().is_terminal() {
                scope.spawn(move || show_progress(monitor, &ended));
            }
            let result = work(monitor);
            drop(working);
            result
        })
    });
    match result {
        Ok(value) => Ok((value, interrupted)),
        Err(_) if interrupted => Err(Stop::Interrupted),
        Err(error) => Err(error.into()),
    }
}

fn show_progress(monitor: &Monitor, ended: &mpsc::Receiver<()>) {
    let mut width = 0;
    while ended.recv_timeout(PROGRESS_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        let progress = monitor.progress();
        let share =
            progress.fraction.map(|done| format!(" {:.0}%", 100.0 * done)).unwrap_or_default();
        // A line that wraps could not be overwritten.
        let line = format!("{:.70}{share}", messages::printable(&progress.activity));
        width = line.chars().count().max(width);
        let _ = write!(io::stderr(), "\r{line:width$}");
    }
    if width > 0 {
        let _ = write!(io::stderr(), "\r{:width$}\r", "");
    }
}
