//! Noticing that a file was saved.
//!
//! Folders are watched, not files, since editors save by renaming over a file or by deleting and
//! recreating it. A change is reported once the file has been quiet, so a storm of saves is one.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use dagscope_trace::FileKind;
use notify_debouncer_mini::notify::{self, RecommendedWatcher, RecursiveMode};
use notify_debouncer_mini::{
    Config, DebounceEventResult, DebouncedEventBatch, DebouncedEventKind, Debouncer,
    new_debouncer_opt,
};

/// How long a text file must be left alone before it is read.
const SHORT_QUIET: Duration = Duration::from_millis(30);
/// A linker pauses while it writes a program, and a file that has gone is probably being replaced.
const LONG_QUIET: Duration = Duration::from_secs(1);
const LONGEST_LINK: Duration = Duration::from_secs(600);

#[derive(Default)]
struct Shared {
    files: Vec<(PathBuf, FileKind)>,
    has_changed: bool,
}

impl Shared {
    /// Whether a batch from the debouncer with this quiet time calls for a reload.
    fn is_due(&self, batch: &DebouncedEventBatch, quiet: Duration) -> bool {
        // Any other batch says that events were lost.
        let DebouncedEventBatch::Events(events) = batch else { return true };
        let mut settled = events.iter().filter(|event| event.kind == DebouncedEventKind::Any);
        settled.any(|event| self.quiet_time(&event.path) == Some(quiet)) && !self.is_being_linked()
    }

    /// A build links one library after another, and the end of each brings another event.
    fn is_being_linked(&self) -> bool {
        let mut programs = self.files.iter().filter(|(_, kind)| *kind == FileKind::Program);
        programs.any(|(file, _)| {
            let Ok(state) = file.metadata() else { return false };
            let age = state.modified().ok().and_then(|time| time.elapsed().ok());
            // GNU ld pauses for long, and makes its output executable when it is done.
            let is_unfinished =
                state.mode() & 0o111 == 0 && age.is_some_and(|age| age < LONGEST_LINK);
            is_unfinished || age.is_some_and(|age| age < LONG_QUIET - SHORT_QUIET)
        })
    }

    /// How long to wait after a change to `path`, if it is a watched file or a folder above one.
    fn quiet_time(&self, path: &Path) -> Option<Duration> {
        let (file, kind) = self.files.iter().find(|(file, _)| file.starts_with(path))?;
        let is_saved_text = *kind == FileKind::Text && file == path && file.exists();
        Some(if is_saved_text { SHORT_QUIET } else { LONG_QUIET })
    }
}

/// Watches a set of files.
pub struct Watch {
    /// A debouncer has one quiet time, so there is one for each.
    debouncers: Vec<Debouncer<RecommendedWatcher>>,
    folders: BTreeSet<PathBuf>,
    shared: Arc<Mutex<Shared>>,
}

impl Watch {
    pub fn new(ctx: &egui::Context) -> notify::Result<Self> {
        let shared = Arc::new(Mutex::new(Shared::default()));
        let mut debouncers = Vec::new();
        for quiet in [SHORT_QUIET, LONG_QUIET] {
            let (ctx, shared) = (ctx.clone(), Arc::clone(&shared));
            let on_batch = move |batch: DebounceEventResult| {
                if batch.is_ok_and(|batch| lock(&shared).is_due(&batch, quiet)) {
                    lock(&shared).has_changed = true;
                    ctx.request_repaint();
                }
            };
            let config = Config::default().with_timeout(quiet).with_batch_mode(false);
            debouncers.push(new_debouncer_opt(config, on_batch)?);
        }
        Ok(Self { debouncers, folders: BTreeSet::new(), shared })
    }

    /// Watches these files and no others.
    pub fn set(&mut self, files: &[(PathBuf, FileKind)]) -> notify::Result<()> {
        let files: Vec<(PathBuf, FileKind)> = files
            .iter()
            .flat_map(|(file, kind)| spellings(file).map(|path| (path, *kind)))
            .collect();
        let folders: BTreeSet<PathBuf> = files
            .iter()
            .filter_map(|(file, _)| file.ancestors().skip(1).find(|folder| folder.is_dir()))
            .map(Path::to_owned)
            .collect();
        lock(&self.shared).files = files;
        let old_folders = std::mem::replace(&mut self.folders, folders);
        for watcher in self.debouncers.iter_mut().map(Debouncer::watcher) {
            for folder in old_folders.difference(&self.folders) {
                // A folder that was deleted is no longer watched anyway.
                let _ = watcher.unwatch(folder);
            }
            for folder in &self.folders {
                watcher.watch(folder, RecursiveMode::NonRecursive)?;
            }
        }
        Ok(())
    }

    /// Whether a file has changed and settled since the last call.
    pub fn take_change(&self) -> bool {
        std::mem::take(&mut lock(&self.shared).has_changed)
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

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::time::Instant;

    use super::*;

    #[test]
    fn a_library_is_reported_only_when_its_link_has_finished() {
        let folder = tempfile::tempdir().unwrap();
        let library = folder.path().join("libLLVM.so");
        let mut watch = Watch::new(&egui::Context::default()).unwrap();
        watch.set(&[(library.clone(), FileKind::Program)]).unwrap();
        std::fs::write(&library, "half").unwrap();
        std::thread::sleep(LONG_QUIET * 3 / 2);
        assert!(!watch.take_change());
        let start = Instant::now();
        std::fs::set_permissions(&library, PermissionsExt::from_mode(0o755)).unwrap();
        while !watch.take_change() {
            assert!(start.elapsed() < 60 * LONG_QUIET, "the change was not noticed");
            std::thread::sleep(SHORT_QUIET);
        }
        assert!(start.elapsed() >= LONG_QUIET);
    }
}
