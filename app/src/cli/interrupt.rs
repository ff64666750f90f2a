//! Ctrl+C: stops the run in good order, so that no llc, scratch folder or half a file is left.

use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use dagscope_core::Monitor;

use super::EXIT_INTERRUPTED;

/// How long a run may take to notice. One that is blocked on a silent pipe never does.
const GRACE: Duration = Duration::from_secs(3);

/// Whether a run is under way that will notice the cancellation by itself.
static RUNNING: Mutex<bool> = Mutex::new(false);
static RUN_ENDED: Condvar = Condvar::new();

static MONITOR: LazyLock<Monitor> = LazyLock::new(|| {
    // Without a handler Ctrl+C still ends the program, only less tidily.
    let _ = ctrlc::set_handler(on_signal);
    Monitor::default()
});

fn lock() -> MutexGuard<'static, bool> {
    RUNNING.lock().unwrap_or_else(PoisonError::into_inner)
}

fn on_signal() {
    MONITOR.cancel();
    let running = lock();
    let was_running = *running;
    let waited = RUN_ENDED.wait_timeout_while(running, GRACE, |running| *running);
    let (running, _) = waited.unwrap_or_else(PoisonError::into_inner);
    if *running || !was_running {
        std::process::exit(EXIT_INTERRUPTED.into());
    }
}

/// Runs `work` with a monitor that Ctrl+C cancels; also tells whether it did.
pub fn cancellable<T>(work: impl FnOnce(&Monitor) -> T) -> (T, bool) {
    *lock() = true;
    let result = work(&MONITOR);
    *lock() = false;
    RUN_ENDED.notify_all();
    (result, MONITOR.is_cancelled())
}

/// Runs `work` to its end even if Ctrl+C comes meanwhile.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _held = lock();
    work()
}
