//! Debug logs and pasted text.
//!
//! [`lines`] cuts the stream into chunks, [`paste`] undoes what mail and web pages did to them,
//! and [`reader`] sorts the clean lines by DAG. [`replay`] turns those into steps on a [`graph`],
//! which each dump then corrects, so that every stage ends exactly as LLVM says.

mod graph;
mod lines;
mod machine;
mod reader;
mod replay;
mod syntax;

use std::io::BufRead;

use crate::trace::{Diagnostic, FileRole, Severity, SourceFile, Trace};
use crate::{Error, Monitor, files};
use lines::{Chunks, MAX_LINE_BYTES};
use reader::Reader;

/// How much of a log's text a trace keeps.
const MAX_KEPT_BYTES: usize = 64 << 20;

/// `text` is already inflated and decoded, but may hold invalid UTF-8 and any line ends.
pub(crate) fn read(text: &mut dyn BufRead, name: &str, monitor: &Monitor) -> Result<Trace, Error> {
    let mut chunks = Chunks::new(text);
    let mut reader = Reader::new();
    let mut kept = String::new();
    let mut line = 0_u32;
    for chunk in chunks.by_ref() {
        for text in chunk.split_inclusive('\n') {
            line = line.saturating_add(1);
            reader.line(text.trim_ascii_end(), line);
        }
        if kept.len() < MAX_KEPT_BYTES {
            kept.push_str(&chunk);
        } else {
            reader.abridge();
        }
        if monitor.is_cancelled() || reader.is_in_loop() {
            break;
        }
        monitor.offer(|| reader.snapshot());
    }

    let mut trace = reader.finish(monitor.is_cancelled());
    if trace.recordings.is_empty() && !monitor.is_cancelled() {
        return Err(match &chunks.error {
            Some(error) => files::cannot_read(name, error),
            None => Error::new(format!("{name} holds no SelectionDAG")),
        });
    }
    if chunks.long_lines > 0 {
        trace.diagnostics.push(Diagnostic::new(Severity::Warning, format!("{MAX_LINE_BYTES}")));
    }
    trace.files.push(SourceFile::new(name, FileRole::Log, kept));
    Ok(trace)
}
