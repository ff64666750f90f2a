//! The files of the shared folder.

use std::path::{Path, PathBuf};

use dagscope_core::{Input, Monitor, Options, open};
use dagscope_trace::Trace;

pub fn path(relative: &str) -> PathBuf {
    let folder =
        std::env::var_os("DAGSCOPE_CORPUS").expect("DAGSCOPE_CORPUS names the shared folder");
    Path::new(&folder).join(relative)
}

pub fn open_file(path: &Path) -> Trace {
    open(&Input::File(path.to_owned()), &Options::default(), &Monitor::default()).unwrap()
}

/// Every debug log of the corpus, in a fixed order.
pub fn logs() -> Vec<PathBuf> {
    let entries = |folder: PathBuf| folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let versions = entries(path("corpus/logs")).filter(|entry| entry.is_dir());
    let mut logs: Vec<PathBuf> = versions.flat_map(entries).collect();
    logs.sort();
    assert!(!logs.is_empty());
    logs
}
