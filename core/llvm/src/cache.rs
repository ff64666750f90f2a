//! What is remembered about one llc between runs, and how to tell that it is stale.
//!
//! Files are replaced whole, so a reader needs no lock. A cache that cannot be written only makes
//! runs slower.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use dagscope_trace::files::write_file;
use rustc_hash::FxBuildHasher;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A file as it was at some time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp {
    path: PathBuf,
    state: Option<(u64, SystemTime)>,
}

impl Stamp {
    pub fn of(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        let state = path.metadata().and_then(|file| Ok((file.len(), file.modified()?))).ok();
        Self { path, state }
    }

    fn is_current(&self) -> bool {
        *self == Self::of(&self.path)
    }
}

/// The folder that holds what is known of one llc.
#[derive(Clone, Debug)]
pub(super) struct Cache {
    folder: Option<PathBuf>,
}

impl Cache {
    pub fn of(llc: &Path) -> Self {
        Self::within(dirs::cache_dir().map(|user| user.join("dagscope")), llc)
    }

    fn within(root: Option<PathBuf>, llc: &Path) -> Self {
        let name = format!("llc-{:016x}", FxBuildHasher.hash_one(llc));
        Self { folder: root.map(|root| root.join(name)) }
    }

    /// The path of an entry, if the folder exists or can be made.
    pub fn path(&self, name: &str) -> Option<PathBuf> {
        let folder = self.folder.as_ref()?;
        std::fs::create_dir_all(folder).ok()?;
        Some(folder.join(name))
    }

    /// An entry's value, unless a file that it was made from has changed since.
    pub fn load<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let bytes = std::fs::read(self.folder.as_ref()?.join(name)).ok()?;
        let (sources, value): (Vec<Stamp>, T) = serde_json::from_slice(&bytes).ok()?;
        sources.iter().all(Stamp::is_current).then_some(value)
    }

    pub fn store(&self, name: &str, sources: &[Stamp], value: &impl Serialize) {
        if let Some(path) = self.path(name) {
            let _ = write_file(&path, |out| Ok(serde_json::to_writer(out, &(sources, value))?));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_lasts_until_one_of_its_sources_changes() {
        let folder = tempfile::tempdir().unwrap();
        let header = folder.path().join("header.h");
        std::fs::write(&header, "old").unwrap();
        let cache = Cache::within(Some(folder.path().to_owned()), Path::new("/bin/llc"));
        cache.store("entry", &[Stamp::of(&header)], &7);
        assert_eq!(cache.load("entry"), Some(7));
        std::fs::write(&header, "newer").unwrap();
        assert_eq!(cache.load::<u32>("entry"), None);
    }

    #[test]
    fn a_damaged_entry_is_a_missing_one() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::within(Some(folder.path().to_owned()), Path::new("/bin/llc"));
        std::fs::write(cache.path("entry").unwrap(), "[[], 7").unwrap();
        assert_eq!(cache.load::<u32>("entry"), None);
    }
}
