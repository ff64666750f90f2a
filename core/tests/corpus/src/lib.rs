//! Finds the files of the corpus. `README.md` says what they are.

use std::path::{Path, PathBuf};

/// A file or folder of the corpus, such as `ir/avr/wide.ll`.
pub fn corpus(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The entries of a folder, in order of name.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().expect("the corpus has this folder");
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

/// Every debug log.
pub fn logs() -> Vec<PathBuf> {
    let versions = files_in(&corpus("logs")).into_iter().filter(|path| path.is_dir());
    versions.flat_map(|folder| files_in(&folder)).collect()
}

/// Each module that was not rewritten for an older LLVM or written to fail, with its flags for llc.
pub fn modules() -> Vec<(PathBuf, &'static [&'static str])> {
    let mut modules = Vec::new();
    for target in files_in(&corpus("ir")) {
        let flags: &[&str] = match target.file_name().and_then(|name| name.to_str()) {
            Some("amdgcn") => &["-mcpu=gfx900"],
            Some("avr") => &["-mcpu=atmega328p"],
            Some("powerpc") => &["-mcpu=e500", "-mattr=+spe"],
            _ => &[],
        };
        for path in files_in(&target) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if !name.contains(".llvm") && !matches!(&*name, "cannot-select.ll" | "unreachable.ll") {
                modules.push((path, flags));
            }
        }
    }
    modules
}
