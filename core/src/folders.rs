//! Which files are taken from a folder of tests.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// The files that are taken from a folder, by how their names end.
pub const ENDINGS: [&str; 6] = [".ll", ".mir", ".bc", ".log", ".log.gz", ".dagtrace"];

/// A path that is no folder, or that cannot be read, is passed on for its error to be reported.
pub fn under(paths: &[PathBuf]) -> impl Iterator<Item = PathBuf> {
    paths.iter().flat_map(|root| {
        let walk = WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter();
        walk.filter_entry(|entry| !is_lit_data(entry)).filter_map(|entry| to_check(root, entry))
    })
}

fn to_check(root: &Path, entry: walkdir::Result<DirEntry>) -> Option<PathBuf> {
    match entry {
        Ok(entry) if entry.path().is_dir() => None,
        Ok(entry) if entry.depth() == 0 => Some(entry.into_path()),
        Ok(entry) if !is_wanted(entry.path()) || is_pipe_or_device(entry.path()) => None,
        Ok(entry) => Some(entry.into_path()),
        // Its files are being visited already.
        Err(error) if error.loop_ancestor().is_some() => None,
        Err(error) if error.depth() > 0 && error.path().is_some_and(is_stray_link) => None,
        Err(error) => Some(error.path().unwrap_or(root).to_owned()),
    }
}

fn is_lit_data(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name() == "Inputs"
}

fn is_pipe_or_device(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| !file.is_file())
}

fn is_wanted(path: &Path) -> bool {
    ENDINGS.iter().any(|ending| path.to_string_lossy().ends_with(ending))
}

/// Whether this is a link to nothing, and not named like an input.
fn is_stray_link(path: &Path) -> bool {
    path.is_symlink() && !path.exists() && !is_wanted(path)
}
