//! Long work, with its progress on a terminal, that Ctrl+C cancels.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use dagscope_core::{Error, Monitor};

use super::outcome::CommandError;
use super::{interrupt, messages};

/// A run that is quicker than this shows no progress.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(300);

pub fn run<T>(work: impl FnOnce(&Monitor) -> Result<T, Error>) -> Result<T, CommandError> {
    let value = run_until_interrupted(work)?;
    if interrupt::has_come() { Err(CommandError::Interrupted) } else { Ok(value) }
}

/// As [`run`], but keeps what `work` has to show after Ctrl+C.
pub fn run_until_interrupted<T>(
    work: impl FnOnce(&Monitor) -> Result<T, Error>,
) -> Result<T, CommandError> {
    let result = interrupt::cancellable(|monitor| {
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
        Ok(value) => Ok(value),
        Err(_) if interrupt::has_come() => Err(CommandError::Interrupted),
        Err(error) => Err(error.into()),
    }
}

/// How wide the line of progress on the terminal is.
static SHOWN: Mutex<usize> = Mutex::new(0);

/// Takes the line of progress away while `print` writes results.
pub fn suspended<T>(print: impl FnOnce() -> T) -> T {
    let mut shown = SHOWN.lock().unwrap_or_else(PoisonError::into_inner);
    if let width @ 1.. = std::mem::take(&mut *shown) {
        let _ = write!(io::stderr(), "\r{:width$}\r", "");
    }
    print()
}

fn show_progress(monitor: &Monitor, ended: &mpsc::Receiver<()>) {
    while ended.recv_timeout(PROGRESS_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        let progress = monitor.progress();
        let share =
            progress.fraction.map(|done| format!(" {:.0}%", 100.0 * done)).unwrap_or_default();
        // A line that wraps could not be overwritten.
        let line = format!("{:.70}{share}", messages::printable(&progress.activity));
        let mut shown = SHOWN.lock().unwrap_or_else(PoisonError::into_inner);
        *shown = line.chars().count().max(*shown);
        let _ = write!(io::stderr(), "\r{line:0$}", *shown);
    }
    suspended(|| ());
}
