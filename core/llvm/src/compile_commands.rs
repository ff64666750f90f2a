//! Reading a `compile_commands.json`.

use std::path::{Path, PathBuf};

use dagscope_trace::{Diagnostic, Error, Location, files};
use serde::Deserialize;

/// Flags whose value is a file or a folder to read, joined to them or in the next word. The longer
/// of two that begin alike comes first.
const NAME_A_PATH: [&str; 13] = [
    "-I",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-isysroot",
    "-imacros",
    "-include",
    "-cxx-isystem",
    "-stdlib++-isystem",
    "--sysroot=",
    "--sysroot",
    "--gcc-toolchain=",
    "--gcc-install-dir=",
];
/// Programs that only start the compiler that follows them.
const LAUNCHERS: [&str; 4] = ["ccache", "sccache", "distcc", "icecc"];

/// How one file is compiled.
pub(super) struct Entry {
    pub directory: PathBuf,
    /// The program, then its arguments.
    pub words: Vec<String>,
}

#[derive(Deserialize)]
struct StoredEntry {
    directory: PathBuf,
    file: PathBuf,
    #[serde(default)]
    command: String,
    arguments: Option<Vec<String>>,
}

/// The first entry for a file that is wanted.
pub(super) fn find(
    database: &Path,
    is_wanted: impl Fn(&Path) -> bool,
) -> Result<Option<Entry>, Error> {
    let text = files::read_text(database)?;
    let entries: Vec<StoredEntry> = serde_json::from_str(&text).map_err(|error| {
        let place = Location::line(database.display().to_string(), error.line() as u32);
        Diagnostic::error(format!("this is no list of compile commands: {error}")).at(place, &text)
    })?;
    let base = std::path::absolute(database).unwrap_or_default().with_file_name("");
    Ok(entries.into_iter().find_map(|entry| {
        let directory = base.join(entry.directory);
        if !is_wanted(&directory.join(entry.file)) {
            return None;
        }
        let mut words = entry.arguments.or_else(|| shlex::split(&entry.command))?;
        let is_launcher = |word: &String| LAUNCHERS.iter().any(|it| Path::new(word).ends_with(it));
        words.drain(..words.iter().take_while(|word| is_launcher(word)).count());
        Some(Entry { directory, words })
    }))
}

/// If `word` is a flag that names something to read, the flag with an absolute path, so that the
/// compiler can run in another folder.
pub(super) fn with_absolute_path<'a>(
    word: &str,
    following: &mut impl Iterator<Item = &'a String>,
    directory: &Path,
) -> Option<Vec<String>> {
    // A precompiled header fits only the compile that it was made for.
    let flag =
        NAME_A_PATH.iter().find(|flag| word.starts_with(**flag) && word != "-include-pch")?;
    let path = Some(&word[flag.len()..]).filter(|joined| !joined.is_empty());
    let given = path.or_else(|| following.next().map(String::as_str))?;
    let path = directory.join(given);
    // A header that is not in this folder is looked for among the others.
    let is_searched = matches!(*flag, "-include" | "-imacros") && !path.exists();
    let path = if is_searched && !given.starts_with('@') { given.into() } else { path };
    Some(match *flag {
        "-I" => vec![format!("-I{}", path.display())],
        _ if flag.ends_with('=') => vec![format!("{flag}{}", path.display())],
        _ => vec![(*flag).to_owned(), path.display().to_string()],
    })
}
