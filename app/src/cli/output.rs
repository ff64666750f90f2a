//! The file that a command writes.

use std::io::{self, Write};
use std::path::Path;

use dagscope_core::Error;
use dagscope_trace::Trace;

use super::arguments::{InputArguments, input};
use super::interrupt;

/// Writes a file whole, even if Ctrl+C comes meanwhile.
pub(super) fn save(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    interrupt::uninterrupted(|| dagscope_trace::files::write_file(path, write))
}

impl InputArguments {
    /// Fails if writing `output` would replace an input. A trace tells of more inputs than the
    /// arguments do.
    pub(super) fn protect_from(&self, output: &Path, trace: Option<&Trace>) -> Result<(), Error> {
        input(&self.file).protect_from(output, &self.engine.options(), trace)
    }
}
