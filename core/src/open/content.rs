//! Unwraps an input (gzip, byte order marks, line ends) and tells from its first lines what it holds.

use std::fs::File;
use std::io::{self, BufRead, Cursor, Read};
use std::path::PathBuf;
use std::sync::{Arc, LazyLock};

use dagscope_llvm::SourceKind;
use dagscope_trace::scan::pattern;
use dagscope_trace::{Diagnostic, Error, Monitor, files, is_trace_file};
use flate2::read::MultiGzDecoder;
use regex::Regex;

use super::Input;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";
/// The most that is read from one input, after inflating.
const MAX_STREAM_BYTES: u64 = 8 << 30;
/// How far to look for the first line that is no comment.
const MAX_HEAD_BYTES: u64 = 4 << 20;

/// How the things start that can stand at the top level of a module.
static STARTS_A_MODULE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"^(source_filename\s*=|target\s+(triple|datalayout)|(define|declare)\s.*@|define\s*$|module\s+asm|attributes\s+#|[@$!^]("[^"]*"|[-\w.$]+)\s*=|%("[^"]*"|[-\w.$]+)\s*=\s*type\b)"#,
    )
});

pub(super) enum Content {
    /// IR, or machine IR.
    Ir(String),
    Bitcode(Vec<u8>),
    /// What a compiler must turn into IR.
    Source(PathBuf, SourceKind),
    Trace(Box<dyn BufRead>),
    /// A log, pasted text, or nothing of use.
    Other(Box<dyn BufRead>),
}

pub(super) fn identify(input: &Input, monitor: &Monitor) -> Result<Content, Error> {
    let name = input.name();
    let failed = |error: io::Error| files::cannot_read(&name, &error);
    let (mut magic, mut bytes) = peek(raw(input, monitor).map_err(failed)?).map_err(failed)?;
    let is_gzip = magic.starts_with(GZIP_MAGIC);
    if is_gzip {
        (magic, bytes) = peek(Box::new(MultiGzDecoder::new(bytes))).map_err(failed)?;
    }
    if files::is_bitcode(&magic) {
        return files::read_bytes(bytes, &name).map(Content::Bitcode);
    }

    let mut text = files::decoded(Limited(bytes.take(MAX_STREAM_BYTES)));
    let mut head = Vec::new();
    let first_line = first_line(&mut text, &mut head).map_err(failed)?;
    if head.contains(&0) {
        let help = "dagscope reads source, IR, bitcode, logs and traces; text must be UTF-8, or UTF-16 \
                    with a byte order mark";
        return Err(Diagnostic::error(format!("{name} is not text")).with_help(help).into());
    }
    // An llc that built no DAG leaves an empty log, which the log's reader explains.
    if head.trim_ascii().is_empty() {
        if is_gzip || name.ends_with(".log") {
            return Ok(Content::Other(Box::new(io::empty())));
        }
        return Err(Error::new(format!("{name} is empty")));
    }
    let start = [&head[..], text.fill_buf().map_err(failed)?].concat();
    let is_mir = name.ends_with(".mir") || dagscope_llvm::is_mir(&String::from_utf8_lossy(&start));
    let is_trace = is_trace_file(&head);
    if let Input::File(path) = input
        && let Some(kind) = SourceKind::of(path).filter(|_| !is_trace && !is_gzip)
    {
        return Ok(Content::Source(path.clone(), kind));
    }
    let whole = Cursor::new(head).chain(text);
    if is_trace {
        Ok(Content::Trace(Box::new(whole)))
    } else if is_mir {
        Ok(Content::Ir(escaped(&files::read_bytes(whole, &name)?)))
    } else if first_line.is_empty()
        || STARTS_A_MODULE.is_match(&first_line)
        || name.ends_with(".ll")
    {
        Ok(module_or_report(escaped(&files::read_bytes(whole, &name)?), &first_line))
    } else {
        Ok(Content::Other(Box::new(whole)))
    }
}

/// A string of IR may hold any byte, and means the same with that byte written as `\E9`.
fn escaped(ir: &[u8]) -> String {
    let mut text = String::with_capacity(ir.len());
    for chunk in ir.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:02X}")));
    }
    text
}

/// A bug report may start with its IR and go on with a dump, and a dump may be saved as `.ll`.
fn module_or_report(text: String, first_line: &str) -> Content {
    static NODE_LINE: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(?m)^[^;"\n]*\b(t\d+|0x[0-9a-f]+): [\w,]+ = \w"#));
    if !first_line.is_empty() && NODE_LINE.is_match(&text) {
        Content::Other(Box::new(Cursor::new(text)))
    } else {
        Content::Ir(text)
    }
}

fn raw(input: &Input, monitor: &Monitor) -> io::Result<Box<dyn Read>> {
    let (source, size): (Box<dyn Read>, u64) = match input {
        Input::File(path) => {
            let file = File::open(path)?;
            let size = file.metadata()?.len();
            (Box::new(file), size)
        }
        Input::Stdin => (Box::new(io::stdin()), 0),
        Input::Memory { bytes, .. } => {
            (Box::new(Cursor::new(Arc::clone(bytes))), bytes.len() as u64)
        }
    };
    let activity = format!("Reading {}", input.name());
    Ok(Box::new(Reporting { source, size, done: 0, activity, monitor: monitor.clone() }))
}

/// The first four bytes, and a reader that still starts with them.
fn peek(mut source: Box<dyn Read>) -> io::Result<(Vec<u8>, Box<dyn Read>)> {
    let mut magic = Vec::new();
    source.by_ref().take(4).read_to_end(&mut magic)?;
    Ok((magic.clone(), Box::new(Cursor::new(magic).chain(source))))
}

/// Reads into `head` up to the first line that is neither blank nor an IR comment, and returns it.
fn first_line(text: &mut impl BufRead, head: &mut Vec<u8>) -> io::Result<String> {
    let mut text = text.take(MAX_HEAD_BYTES);
    loop {
        let start = head.len();
        if text.read_until(b'\n', head)? == 0 {
            return Ok(String::new());
        }
        let read = String::from_utf8_lossy(&head[start..]);
        let line = read.trim();
        if !line.is_empty() && !line.starts_with(';') {
            return Ok(line.to_owned());
        }
    }
}

/// Tells the monitor how much of the input has been read.
struct Reporting {
    source: Box<dyn Read>,
    /// 0 for a pipe.
    size: u64,
    done: u64,
    activity: String,
    monitor: Monitor,
}

impl Read for Reporting {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.source.read(buffer)?;
        self.done += count as u64;
        let fraction = (self.size > 0).then(|| (self.done as f32 / self.size as f32).min(1.0));
        self.monitor.report(self.activity.as_str(), fraction);
        Ok(count)
    }
}

/// Fails once a stream has passed [`MAX_STREAM_BYTES`].
struct Limited(io::Take<Box<dyn Read>>);

impl Read for Limited {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.0.limit() == 0 {
            let limit = MAX_STREAM_BYTES >> 30;
            return Err(io::Error::other(format!("it is longer than the limit of {limit} GiB")));
        }
        self.0.read(buffer)
    }
}
