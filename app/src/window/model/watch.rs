//! Noticing that a file was saved.
//!
//! Folders are watched, not files, since editors save by renaming over a file or by deleting and
//! recreating it. A change is reported once the file has been quiet, so a storm of saves is one.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use notify::{Event, EventKind, RecommendedWatcher, RecursiveMode, Watcher};

/// How long a text file must be left alone before it is read.
pub const TEXT_QUIET: Duration = Duration::from_millis(30);
/// A linker pauses while it writes a program.
pub const PROGRAM_QUIET: Duration = Duration::from_secs(1);
/// A file that has gone is probably being replaced.
const MISSING_QUIET: Duration = Duration::from_millis(600);

#[derive(Default)]
struct Shared {
    files: Vec<(PathBuf, Duration)>,
    due: Option<Instant>,
}

impl Shared {
    /// How long to wait after `event`, if it concerns a watched file or a folder above one.
    fn quiet_after(&self, event: &Event) -> Option<Duration> {
        if matches!(event.kind, EventKind::Access(_)) {
            return None;
        }
        let concerns = |file: &Path| event.paths.iter().any(|path| file.starts_with(path));
        let touched = self.files.iter().filter(|(file, _)| event.need_rescan() || concerns(file));
        touched
            .map(|(file, quiet)| if file.exists() { *quiet } else { MISSING_QUIET.max(*quiet) })
            .max()
    }
}

/// Watches a set of files.
pub struct Watch {
    watcher: RecommendedWatcher,
    folders: BTreeSet<PathBuf>,
    shared: Arc<Mutex<Shared>>,
}

impl Watch {
    pub fn new(ctx: &egui::Context) -> notify::Result<Self> {
        let shared = Arc::new(Mutex::new(Shared::default()));
        let (ctx, noticed) = (ctx.clone(), Arc::clone(&shared));
        let watcher = notify::recommended_watcher(move |event: notify::Result<Event>| {
            let mut shared = lock(&noticed);
            if let Some(quiet) = event.ok().and_then(|event| shared.quiet_after(&event)) {
                shared.due = Some(Instant::now() + quiet);
                drop(shared);
                ctx.request_repaint_after(quiet);
            }
        })?;
        Ok(Self { watcher, folders: BTreeSet::new(), shared })
    }

    /// Watches these files and no others, each with the time it must be quiet.
    pub fn set(&mut self, files: &[(PathBuf, Duration)]) -> notify::Result<()> {
        let files: Vec<(PathBuf, Duration)> = files
            .iter()
            .flat_map(|(file, quiet)| spellings(file).map(|path| (path, *quiet)))
            .collect();
        let folders: BTreeSet<PathBuf> = files
            .iter()
            .filter_map(|(file, _)| file.ancestors().skip(1).find(|folder| folder.is_dir()))
            .map(Path::to_owned)
            .collect();
        lock(&self.shared).files = files;
        for folder in self.folders.difference(&folders) {
            // A folder that was deleted is no longer watched anyway.
            let _ = self.watcher.unwatch(folder);
        }
        self.folders = folders;
        let mut folders = self.folders.iter();
        folders.try_for_each(|folder| self.watcher.watch(folder, RecursiveMode::NonRecursive))
    }

    /// Whether a file has changed and settled since the last call.
    pub fn take_change(&self, ctx: &egui::Context) -> bool {
        let Some(due) = lock(&self.shared).due else { return false };
        let left = due.saturating_duration_since(Instant::now());
        if left.is_zero() {
            lock(&self.shared).due = None;
        } else {
            ctx.request_repaint_after(left);
        }
        left.is_zero()
    }
}

/// The file's entry in its folder and, if that is a link, the file it leads to.
fn spellings(file: &Path) -> impl Iterator<Item = PathBuf> {
    let absolute = std::path::absolute(file).unwrap_or_else(|_| file.to_owned());
    let entry = || Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?));
    [entry().unwrap_or(absolute)].into_iter().chain(file.canonicalize().ok())
}

fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
