//! The file that a command writes.

use std::io::{self, Write};
use std::path::Path;

use dagscope_core::Error;

use super::interrupt;

/// Writes a file whole, even if Ctrl+C comes meanwhile.
pub(super) fn save(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    interrupt::uninterrupted(|| dagscope_core::write_file(path, write))
}

pub(super) fn refuse_to_overwrite(input: &Path, output: &Path) -> Result<(), Error> {
    match (input.canonicalize(), output.canonicalize()) {
        (Ok(read), Ok(written)) if read == written => Err(Error::new(format!(
            "{} is the input; choose another file to write",
            output.display()
        ))),
        _ => Ok(()),
    }
}
