//! Reading text as people save it, and writing files whole.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use tempfile::NamedTempFile;

use crate::Error;

/// The most IR, target or rule text that is read. Logs are streamed and have no such limit.
pub const MAX_TEXT_BYTES: u64 = 256 << 20;
const BUFFER_BYTES: usize = 256 << 10;
/// Each terminal or tool that a text goes through may put one more `\r` before every `\n`.
const MAX_RETURNS: usize = 3;

/// Whether these bytes begin bare bitcode, or bitcode in Apple's wrapper.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
}

/// Turns UTF-8, or UTF-16 with a byte order mark, into plain UTF-8 with `\n` for line ends. Invalid
/// UTF-8 passes unchanged.
pub fn decoded(reader: impl Read) -> impl BufRead {
    let utf8 = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(reader);
    let source = BufReader::with_capacity(BUFFER_BYTES, utf8);
    BufReader::with_capacity(BUFFER_BYTES, LineFeeds { source, returns: 0 })
}

/// Drops each `\r` that leads up to a `\n`, and turns any other into one.
struct LineFeeds<R> {
    source: BufReader<R>,
    /// How many have been read whose meaning depends on what follows.
    returns: usize,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut filled = 0;
        // Waiting for more, with something to hand out, would hold up the reader of a pipe.
        while filled < buffer.len() && (filled == 0 || !self.source.buffer().is_empty()) {
            let room = &mut buffer[filled..];
            let ahead = self.source.fill_buf()?;
            match (ahead.first(), self.returns) {
                (None, 0) => break,
                (Some(b'\r'), ..MAX_RETURNS) => {
                    self.source.consume(1);
                    self.returns += 1;
                }
                (Some(b'\n'), _) | (_, 0) => {
                    let line = &ahead[..ahead.take(room.len() as u64).skip_until(b'\r')?];
                    let length = line.strip_suffix(b"\r").unwrap_or(line).read(room)?;
                    self.source.consume(length);
                    self.returns = 0;
                    filled += length;
                }
                _ => {
                    room[0] = b'\n';
                    self.returns -= 1;
                    filled += 1;
                }
            }
        }
        Ok(filled)
    }
}

/// The text of a file, with `\n` for line ends.
pub fn read_text(path: &Path) -> Result<String, Error> {
    let name = path.display().to_string();
    let file = File::open(path).map_err(|error| cannot_read(&name, &error))?;
    Ok(String::from_utf8_lossy(&read_bytes(decoded(file), &name)?).into_owned())
}

pub fn read_bytes(reader: impl Read, name: &str) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    let read = reader.take(MAX_TEXT_BYTES + 1).read_to_end(&mut bytes);
    if read.map_err(|error| cannot_read(name, &error))? as u64 > MAX_TEXT_BYTES {
        let limit = MAX_TEXT_BYTES >> 20;
        return Err(Error::new(format!("{name} is larger than the limit of {limit} MiB")));
    }
    Ok(bytes)
}

/// Whether a file is in this folder or below, once all links are followed.
pub fn lies_within(file: &Path, folder: &Path) -> bool {
    let real = |path: &Path| Path::new(".").join(path).canonicalize();
    real(file).is_ok_and(|file| real(folder).is_ok_and(|folder| file.starts_with(folder)))
}

pub fn cannot_read(name: &str, error: &io::Error) -> Error {
    Error::new(format!("cannot read {name}: {error}"))
}

/// Writes a file whole or not at all: `write` fills a temporary file, which then takes its place.
pub fn write_file(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    StagedFile::new(path, write)?.commit()
}

/// A file that is written whole, and not yet in its place. Dropped, it leaves nothing behind.
pub struct StagedFile {
    path: PathBuf,
    /// With the path that it is to take; `None` for a pipe or a device, which is written at once.
    temporary: Option<(NamedTempFile, PathBuf)>,
}

impl StagedFile {
    pub fn new(
        path: &Path,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self, Error> {
        let temporary = stage(path, write).map_err(|error| cannot_write(path, &error))?;
        Ok(Self { path: path.to_owned(), temporary })
    }

    pub fn commit(self) -> Result<(), Error> {
        let Some((temporary, place)) = self.temporary else { return Ok(()) };
        temporary.persist(place).map(drop).map_err(|failed| cannot_write(&self.path, &failed.error))
    }
}

fn cannot_write(path: &Path, error: &io::Error) -> Error {
    Error::new(format!("cannot write {}: {error}", path.display()))
}

fn stage(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<Option<(NamedTempFile, PathBuf)>> {
    // A link keeps pointing at the file, and a pipe or a device is not replaced by a file.
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let existing = path.metadata().ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return write_buffered(&File::options().write(true).open(&path)?, write).map(|()| None);
    }
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    // Made by `File`, unlike tempfile's own, it gets the permissions of any new file.
    let create = |path: &Path| File::create_new(path);
    let temporary = tempfile::Builder::new().prefix(".dagscope-").make_in(folder, create)?;
    write_buffered(temporary.as_file(), write)?;
    if let Some(metadata) = existing {
        temporary.as_file().set_permissions(metadata.permissions())?;
    }
    temporary.as_file().sync_all()?;
    Ok(Some((temporary, path)))
}

fn write_buffered(
    file: &File,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut writer = BufWriter::new(file);
    write(&mut writer)?;
    writer.flush()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_ends_are_the_same_wherever_a_read_ends() {
        let text = b"unix\n\ndos\r\n\r\ntwice\r\r\nmac\r\r\r\r\rlast\r";
        for split in 0..=text.len() {
            let read = io::read_to_string(decoded(text[..split].chain(&text[split..]))).unwrap();
            assert_eq!(read, "unix\n\ndos\n\ntwice\nmac\n\n\n\n\nlast\n", "{split}");
        }
    }
}
