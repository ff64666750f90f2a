//! The probe for one llc, which is built once and kept until that llc's headers or flags change.

mod compiler;
mod features;
mod headers;

use std::collections::BTreeSet;
use std::fs::{File, TryLockError};
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::time::Duration;

use dagscope_trace::files::write_file;
use dagscope_trace::{Diagnostic, Evidence, Monitor, Severity};
use include_dir::{Dir, include_dir};
use rustc_hash::FxBuildHasher;

use self::compiler::Compiler;
use self::features::Feature;
use super::Llc;
use super::cache::{Cache, Stamp};
use super::process::Scratch;

static SOURCES: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/probe");

/// A probe that is ready to be loaded.
pub struct Probe {
    pub(super) library: PathBuf,
    lacks: BTreeSet<Feature>,
    /// Holds the library when the cache cannot.
    _scratch: Option<Scratch>,
}

impl Probe {
    /// The probe for this llc, from the cache or newly built. The error says what to install.
    pub fn get(llc: &Llc, monitor: &Monitor) -> Result<Self, Box<Diagnostic>> {
        let cached = CacheEntry::of(llc);
        if let Some(probe) = cached.load() {
            return Ok(probe);
        }
        let compiler = Compiler::find(llc, monitor)?;
        monitor.report(format!("Building the probe for {llc}; later runs reuse it"), None);
        let _turn = cached.wait_for_turn(monitor);
        if let Some(probe) = cached.load() {
            return Ok(probe);
        }
        let built = compiler.build(llc, monitor)?;
        let (library, lacks) = (built.scratch.path().join("probe.so"), built.lacks);
        let sources: Vec<Stamp> = built.sources.into_iter().map(Stamp::of).collect();
        Ok(match cached.store(&library, &lacks, &sources) {
            Some(library) => Self { library, lacks, _scratch: None },
            None => Self { library, lacks, _scratch: Some(built.scratch) },
        })
    }

    /// What is missing for a build that is still needed, without trying one.
    pub(super) fn obstacle(llc: &Llc, monitor: &Monitor) -> Option<Box<Diagnostic>> {
        CacheEntry::of(llc).load().map_or_else(|| Compiler::find(llc, monitor).err(), |_| None)
    }

    /// A note for each part that had to be left out.
    pub(super) fn losses(&self) -> impl Iterator<Item = Diagnostic> {
        self.lacks.iter().map(|feature| {
            let message = format!("a part of the probe does not fit this LLVM: {}", feature.loss());
            Diagnostic::new(Severity::Note, message)
        })
    }

    /// How well it knows which step made a change.
    pub(super) fn evidence(&self) -> Evidence {
        if self.lacks.contains(&Feature::Edits) { Evidence::Inferred } else { Evidence::Observed }
    }
}

/// The probe's place in the cache. Each version of dagscope has its own.
struct CacheEntry {
    cache: Cache,
    stem: String,
}

impl CacheEntry {
    fn of(llc: &Llc) -> Self {
        let sources: Vec<&[u8]> = SOURCES.files().map(|file| file.contents()).collect();
        let build = (&llc.version.number, llc.version.assertions);
        let key = FxBuildHasher.hash_one((sources, compiler::FLAGS, build));
        Self { cache: Cache::of(&llc.file), stem: format!("probe-{key:016x}") }
    }

    fn load(&self) -> Option<Probe> {
        let (library, checksum, lacks): (PathBuf, u64, _) =
            self.cache.load(&format!("{}.json", self.stem))?;
        // llc dies of a damaged plugin, which would look like a fault of its own.
        let is_whole = FxBuildHasher.hash_one(std::fs::read(&library).ok()?) == checksum;
        is_whole.then_some(Probe { library, lacks, _scratch: None })
    }

    fn store(&self, built: &Path, lacks: &BTreeSet<Feature>, sources: &[Stamp]) -> Option<PathBuf> {
        let library = self.cache.path(&format!("{}.so", self.stem))?;
        let code = std::fs::read(built).ok()?;
        write_file(&library, |out| out.write_all(&code)).ok()?;
        let entry = (&library, FxBuildHasher.hash_one(&code), lacks);
        self.cache.store(&format!("{}.json", self.stem), sources, &entry);
        Some(library)
    }

    /// Spares a second process the same build. The lock ends with the file, or with its process.
    fn wait_for_turn(&self, monitor: &Monitor) -> Option<File> {
        let lock = File::create(self.cache.path("lock")?).ok()?;
        while matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) && !monitor.is_cancelled() {
            std::thread::sleep(Duration::from_millis(50));
        }
        Some(lock)
    }
}
