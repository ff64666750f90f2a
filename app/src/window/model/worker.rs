//! Work off the UI thread. A worker wakes the window when it is done, and its panic is a message.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use dagscope_core::{Error, Monitor};

/// As much as a main thread has, so that what the command line can open the window can too.
const STACK_BYTES: usize = 8 << 20;

/// One piece of work. Dropping it cancels the work.
pub struct Worker<T> {
    result: Receiver<Result<T, Error>>,
    monitor: Monitor,
}

impl<T: Send + 'static> Worker<T> {
    pub fn spawn(
        ctx: &egui::Context,
        monitor: Monitor,
        work: impl FnOnce(&Monitor) -> Result<T, Error> + Send + 'static,
    ) -> Self {
        let (sender, result) = channel();
        let (ctx, shared, done) = (ctx.clone(), monitor.clone(), sender.clone());
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
            // Nobody listens once the worker is dropped, and then nobody needs waking.
            if done.send(guarded(|| work(&shared))).is_ok() {
                ctx.request_repaint();
            }
        });
        if let Err(error) = thread {
            let _ = sender.send(Err(Error::new(format!("cannot start a thread: {error}"))));
        }
        Self { result, monitor }
    }
}

impl<T> Worker<T> {
    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    /// The result, if it is ready. It is given once.
    pub fn poll(&self) -> Option<Result<T, Error>> {
        self.result.try_recv().ok()
    }

    /// The result, if it comes within `timeout`.
    pub fn wait(&self, timeout: Duration) -> Option<Result<T, Error>> {
        self.result.recv_timeout(timeout).ok()
    }
}

impl<T> Drop for Worker<T> {
    fn drop(&mut self) {
        self.monitor.cancel();
    }
}

fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::new(format!("dagscope has a bug; please report it with this input: {text}")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_message() {
        let worker: Worker<()> =
            Worker::spawn(&egui::Context::default(), Monitor::default(), |_| panic!("lost node"));
        let error = worker.wait(Duration::from_secs(60)).unwrap().unwrap_err();
        assert!(error.to_string().contains("lost node"), "{error}");
    }

    #[test]
    fn dropping_cancels() {
        let monitor = Monitor::default();
        drop(Worker::spawn(&egui::Context::default(), monitor.clone(), |_| Ok(())));
        assert!(monitor.is_cancelled());
    }
}
