//! The ordinary modules of the shared corpus. The benchmark uses this file too.

use std::path::{Path, PathBuf};

/// Each module that was not rewritten for an older LLVM or written to fail, with its flags.
pub fn modules(shared: &Path) -> Vec<(PathBuf, &'static [&'static str])> {
    let entries = |folder: &Path| {
        let entries = std::fs::read_dir(folder).expect("the corpus has this folder");
        let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths
    };
    let mut modules = Vec::new();
    for target in entries(&shared.join("corpus/ir")) {
        let flags: &[&str] = match target.file_name().and_then(|name| name.to_str()) {
            Some("amdgcn") => &["-mcpu=gfx900"],
            Some("avr") => &["-mcpu=atmega328p"],
            Some("powerpc") => &["-mcpu=e500", "-mattr=+spe"],
            _ => &[],
        };
        for path in entries(&target) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if !name.contains(".llvm") && !matches!(&*name, "cannot-select.ll" | "unreachable.ll") {
                modules.push((path, flags));
            }
        }
    }
    modules
}
