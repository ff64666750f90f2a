//! Cuts a stream into chunks of whole lines, with no invalid UTF-8.

use std::io::{self, BufRead, Read};

/// Chunks end with the first blank line after this many bytes.
const CHUNK_BYTES: usize = 128 << 10;
/// They end with any line after this many.
const MAX_CHUNK_BYTES: usize = 8 << 20;
/// The rest of a longer line is left out.
pub(super) const MAX_LINE_BYTES: usize = 4 << 20;

pub(super) struct Chunks<'a> {
    source: &'a mut dyn BufRead,
    /// How many lines were cut to the limit.
    pub long_lines: usize,
    /// What ended the stream early, such as a gzip file that was cut.
    pub error: Option<io::Error>,
}

impl<'a> Chunks<'a> {
    pub fn new(source: &'a mut dyn BufRead) -> Self {
        Self { source, long_lines: 0, error: None }
    }

    fn fill(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        self.source.take(CHUNK_BYTES as u64).read_to_end(bytes)?;
        loop {
            let start = bytes.len();
            let read = self.source.take(MAX_LINE_BYTES as u64).read_until(b'\n', bytes)?;
            if read == MAX_LINE_BYTES && !bytes.ends_with(b"\n") {
                self.long_lines += 1;
                self.source.skip_until(b'\n')?;
                bytes.push(b'\n');
            }
            let is_blank = start > CHUNK_BYTES && bytes[start..].trim_ascii().is_empty();
            if read == 0 || is_blank || bytes.len() > MAX_CHUNK_BYTES {
                return Ok(());
            }
        }
    }
}

impl Iterator for Chunks<'_> {
    type Item = String;

    fn next(&mut self) -> Option<String> {
        let mut bytes = Vec::with_capacity(CHUNK_BYTES + (CHUNK_BYTES >> 3));
        if self.error.is_none() {
            self.error = self.fill(&mut bytes).err();
        }
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned());
        (!text.is_empty()).then_some(text)
    }
}
