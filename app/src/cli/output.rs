//! Where a command's results go: a file, or standard output.

use std::io::{self, Write};
use std::path::Path;

use dagscope_core::Error;

use super::interrupt;

/// Writes a file whole, even if Ctrl+C comes meanwhile.
pub(super) fn save(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    interrupt::uninterrupted(|| dagscope_trace::files::write_file(path, write))
}

/// Drops what a reader such as `head` no longer wants, so that the exit status still tells the result.
pub struct Pipe<W>(pub W);

impl<W: Write> Write for Pipe<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).or_else(|error| unless_closed(error).map(|()| bytes.len()))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush().or_else(unless_closed)
    }
}

fn unless_closed(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
}
