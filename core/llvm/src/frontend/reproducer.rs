//! The script that clang writes beside the preprocessed source when it crashes. It is never run.

use std::fs::File;
use std::io::{BufRead, Read};
use std::path::{Path, PathBuf};

use dagscope_trace::{Diagnostic, Error, Location, files};

use super::run::major_after;

const FIRST_WORDS: &str = "# Crash reproducer for";

pub(super) struct Reproducer {
    pub source: PathBuf,
    /// The arguments of `clang -cc1`, less the source. They have not been vetted.
    pub arguments: Vec<String>,
    /// The major version of the clang that crashed.
    pub major: Option<u32>,
}

pub(super) fn is_one(path: &Path) -> bool {
    let Some(file) = path.is_file().then(|| File::open(path).ok()).flatten() else { return false };
    // Someone may have put a `#!` line first.
    let lines = files::decoded(file.take(4096)).lines();
    lines.map_while(Result::ok).take(3).any(|line| line.starts_with(FIRST_WORDS))
}

impl Reproducer {
    pub fn read(script: &Path) -> Result<Self, Error> {
        let text = files::read_text(script)?;
        let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim_start().starts_with('#'));
        let command = lines.filter(|(_, line)| line.contains("-cc1")).last();
        let Some((number, line)) = command else {
            return Err(Error::new(format!("{} has no `clang -cc1` command", script.display())));
        };
        let fault = |message: String| -> Error {
            Diagnostic::error(message)
                .at(Location::line(script.display().to_string(), number), &text)
                .into()
        };
        let words = shlex::split(line).ok_or_else(|| fault("a quote is not closed".to_owned()))?;
        let mut arguments: Vec<String> =
            words.into_iter().skip_while(|it| it != "-cc1").skip(1).collect();
        // Only a file beside the script is read, whatever path it gives.
        let named = arguments.pop().unwrap_or_default();
        let named = Path::new(named.rsplit(['/', '\\']).next().unwrap_or_default());
        let renamed = script.with_extension(named.extension().unwrap_or_default());
        let source = [script.with_file_name(named), renamed].into_iter().find(|it| it.is_file());
        let source = source
            .ok_or_else(|| fault(format!("its source, {}, is not beside it", named.display())))?;
        Ok(Self { source, arguments, major: major_after("clang version ", &text) })
    }
}
