//! Ctrl+C: stops the run in good order, so that no llc, scratch folder or half a file is left.

use std::sync::{Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use dagscope_core::Monitor;

use super::outcome::Status;

/// How long a run may take to notice. One that is blocked on a silent pipe never does.
const GRACE: Duration = Duration::from_secs(3);

/// Whether a run is under way that will notice the cancellation by itself.
static RUNNING: Mutex<bool> = Mutex::new(false);
static RUN_ENDED: Condvar = Condvar::new();

static MONITOR: LazyLock<Monitor> = LazyLock::new(|| {
    // Without a handler Ctrl+C still ends the program, only less tidily.
    #[cfg(unix)]
    let _ = listen();
    Monitor::default()
});

#[cfg(unix)]
fn listen() -> std::io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

    let mut signals = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP])?;
    std::thread::Builder::new().spawn(move || signals.forever().for_each(|_| on_signal()))?;
    Ok(())
}

/// With a handler, a write past `ulimit -f` fails like any other and is tidied up after.
pub fn survive_file_size_limit() {
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
}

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
        std::process::exit(Status::Interrupted as i32);
    }
}

/// Runs `work` with a monitor that Ctrl+C cancels.
pub fn cancellable<T>(work: impl FnOnce(&Monitor) -> T) -> T {
    *lock() = true;
    let result = work(&MONITOR);
    *lock() = false;
    RUN_ENDED.notify_all();
    result
}

/// Whether Ctrl+C has been pressed.
pub fn has_come() -> bool {
    MONITOR.is_cancelled()
}

/// Runs `work` to its end even if Ctrl+C comes meanwhile.
pub fn uninterrupted<T>(work: impl FnOnce() -> T) -> T {
    let _held = lock();
    work()
}
