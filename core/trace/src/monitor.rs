//! Watching and cancelling a run from another thread.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::Trace;

/// The least time between two partial traces.
const PARTIAL_INTERVAL: Duration = Duration::from_millis(200);

/// What a run is doing.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// In words, such as "Building the probe for llc 22.1.8".
    pub activity: String,
    /// How much of it is done, from 0 to 1, if that is known.
    pub fraction: Option<f32>,
}

/// How a file that a run depends on comes to change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileKind {
    /// An editor saves it.
    Text,
    /// A linker writes it.
    Program,
}

/// A handle on a run. Clones share their state: keep one and pass the other to the run.
#[derive(Clone, Debug, Default)]
pub struct Monitor(Arc<Shared>);

#[derive(Debug, Default)]
struct Shared {
    cancelled: Arc<AtomicBool>,
    progress: Mutex<Progress>,
    stream: Option<Mutex<Stream>>,
    dependencies: Mutex<BTreeSet<(PathBuf, FileKind)>>,
}

#[derive(Debug)]
struct Stream {
    next_due: Instant,
    latest: Option<Trace>,
}

impl Monitor {
    /// A monitor that is also given partial traces; see [`Self::take_partial`].
    pub fn streaming() -> Self {
        let stream = Stream { next_due: Instant::now() + PARTIAL_INTERVAL, latest: None };
        Self(Arc::new(Shared { stream: Some(Mutex::new(stream)), ..Shared::default() }))
    }

    /// Asks the run to stop. It returns soon, with every step so far.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Ordering::Relaxed);
    }

    /// Whether [`Self::cancel`] was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.cancelled.load(Ordering::Relaxed)
    }

    /// What the run last reported.
    pub fn progress(&self) -> Progress {
        self.0.progress.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The trace so far, if it has grown since the last call.
    pub fn take_partial(&self) -> Option<Trace> {
        self.0.stream.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner).latest.take()
    }
}

#[doc(hidden)]
impl Monitor {
    pub fn report(&self, activity: impl Into<String>, fraction: Option<f32>) {
        let progress = Progress { activity: activity.into(), fraction };
        *self.0.progress.lock().unwrap_or_else(PoisonError::into_inner) = progress;
    }

    /// Notes a file whose change may change the result, even if the run fails.
    pub fn depend_on(&self, file: impl Into<PathBuf>, kind: FileKind) {
        let mut known = self.0.dependencies.lock().unwrap_or_else(PoisonError::into_inner);
        known.insert((file.into(), kind));
    }

    pub fn dependencies(&self) -> Vec<(PathBuf, FileKind)> {
        self.0.dependencies.lock().unwrap_or_else(PoisonError::into_inner).iter().cloned().collect()
    }

    /// For a part of the work: it is cancelled with this one, and what it reports goes nowhere.
    pub fn without_progress(&self) -> Self {
        Self(Arc::new(Shared { cancelled: Arc::clone(&self.0.cancelled), ..Shared::default() }))
    }

    pub fn is_streaming(&self) -> bool {
        self.0.stream.is_some()
    }

    /// Publishes the trace so far, due or not.
    pub fn publish(&self, snapshot: impl FnOnce() -> Trace) {
        if let Some(stream) = &self.0.stream {
            stream.lock().unwrap_or_else(PoisonError::into_inner).latest = Some(snapshot());
        }
    }

    /// Publishes the trace so far. `snapshot` is called only when one is wanted and due.
    pub fn offer(&self, snapshot: impl FnOnce() -> Trace) {
        let Some(stream) = &self.0.stream else { return };
        let lock = || stream.lock().unwrap_or_else(PoisonError::into_inner);
        let start = Instant::now();
        if start < lock().next_due {
            return;
        }
        let latest = Some(snapshot());
        // Copying a huge recording must not take over the run.
        let next_due = Instant::now() + PARTIAL_INTERVAL.max(10 * start.elapsed());
        *lock() = Stream { next_due, latest };
    }
}
