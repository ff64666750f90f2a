//! Debug logs and pasted text.
//!
//! [`lines`] cuts the stream into chunks, [`paste`] undoes what mail and web pages did to them,
//! and [`reader`] sorts the clean lines by DAG. [`replay`] turns those into steps on a [`graph`],
//! which each dump then corrects, so that every stage ends exactly as LLVM says.

mod graph;
mod lines;
mod machine;
mod passes;
mod paste;
mod reader;
mod replay;
mod step_kind;
mod syntax;

use std::borrow::Cow;
use std::io::BufRead;

use dagscope_trace::{
    Diagnostic, Error, FileRole, Gap, Monitor, NodeClass, Recording, Severity, SourceFile, Trace,
    files,
};

use lines::{Chunks, MAX_LINE_BYTES};
use passes::PassReader;
use paste::Repairer;
use reader::Reader;

/// How much of a log's text a trace keeps.
const MAX_KEPT_BYTES: usize = 64 << 20;
/// How much of a text with no DAG is searched for IR.
const MAX_SEARCHED_BYTES: usize = 4 << 20;
/// Only so many DAGs get a note that they are partial.
const MAX_PARTIAL_NOTES: usize = 10;

const HOW_TO_GET_A_LOG: &str = "run an llc built with assertions with -debug-only=isel,isel-dump,\
    dagcombine,legalize-types,legalizevectorops,legalizedag,selectiondag,pre-RA-sched and open what \
    it prints on standard error, or open the IR itself";

/// What a text holds.
pub enum Found {
    Trace(Box<Trace>),
    /// No DAG, but IR, as an issue has between its fences.
    OnlyIr(String),
}

impl Found {
    pub fn trace(self) -> Option<Trace> {
        match self {
            Self::Trace(trace) => Some(*trace),
            Self::OnlyIr(_) => None,
        }
    }
}

/// `text` is as [`files::decoded`] gives it, so it may still hold invalid UTF-8.
/// Reading stops once a DAG is certainly in a loop.
pub fn read(text: &mut dyn BufRead, name: &str, monitor: &Monitor) -> Result<Found, Error> {
    let mut chunks = Chunks::new(text);
    let mut repairer = Repairer::default();
    let mut reader = Reader::default();
    // Repair is for prose and nodes, and would undo the layout of intact dumps of functions.
    let (mut intact_passes, mut passes) = (PassReader::default(), PassReader::for_repaired_lines());
    let mut kept = String::new();
    let mut lines = 0_u32;
    for chunk in chunks.by_ref() {
        let rest = without_passes(&chunk, &mut intact_passes);
        lines = read_chunk(&rest, lines, &mut repairer, &mut reader, &mut passes);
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

    let is_in_loop = reader.is_in_loop();
    let mut trace = reader.finish(monitor.is_cancelled());
    intact_passes.finish(passes, &mut trace);
    if trace.recordings.is_empty() && trace.passes.is_empty() && !monitor.is_cancelled() {
        match &chunks.error {
            Some(error) => return Err(files::cannot_read(name, error)),
            None if kept.is_empty() => return Err(empty_log(name)),
            None => {
                let ir = paste::embedded_ir(&kept[..kept.floor_char_boundary(MAX_SEARCHED_BYTES)]);
                return ir.map(Found::OnlyIr).ok_or_else(|| no_dag(name, &trace));
            }
        }
    }

    let cut = |message| Diagnostic::new(Severity::Warning, message).with_gap(Gap::CutShort);
    if let Some(error) = chunks.error {
        // That is why the log seems to end.
        trace.diagnostics.retain(|diagnostic| diagnostic.gap != Some(Gap::CutShort));
        trace.diagnostics.push(cut(format!("{name} could not be read past line {lines}: {error}")));
    }
    if chunks.long_lines > 0 {
        let limit = MAX_LINE_BYTES >> 20;
        trace.diagnostics.push(cut(format!(
            "{name} has lines longer than the limit of {limit} MiB; their ends are left out"
        )));
    }
    let note = |message| Diagnostic::new(Severity::Note, message);
    if is_in_loop {
        let message = format!("reading stopped at line {lines}, as the log only repeats itself");
        trace.diagnostics.push(note(message));
    }
    if kept.len() >= MAX_KEPT_BYTES {
        let limit = MAX_KEPT_BYTES >> 20;
        trace.diagnostics.push(note(format!(
            "only the first {limit} MiB of the log are kept as text, and later match traces are shortened"
        )));
    }
    let partial = trace.recordings.iter().filter(|recording| recording.partial);
    trace.diagnostics.extend(partial.take(MAX_PARTIAL_NOTES).map(|it| note(what_is_missing(it))));
    trace.files.push(SourceFile::new(name, FileRole::Log, kept));
    Ok(Found::Trace(Box::new(trace)))
}

/// The chunk with an empty line for each that is about passes.
fn without_passes<'a>(chunk: &'a str, passes: &mut PassReader) -> Cow<'a, str> {
    if !passes.may_take_from(chunk) {
        return chunk.into();
    }
    chunk
        .split_inclusive('\n')
        .map(
            |line| {
                if passes.line(paste::in_plain_characters(line).trim_end()) { "\n" } else { line }
            },
        )
        .collect()
}

/// Reads a chunk that follows line `last`, and returns the number of its own last line.
fn read_chunk(
    chunk: &str,
    mut last: u32,
    repairer: &mut Repairer,
    reader: &mut Reader,
    passes: &mut PassReader,
) -> u32 {
    let (whole, rest) = chunk.split_at(chunk.rfind('\n').map_or(0, |end| end + 1));
    // A compiler that was killed leaves half a line, in which `t15` may read `t1`.
    let is_cut = |text: &str, reader: &Reader| !rest.is_empty() && reader.distrusts_half_of(text);
    if let Some(lines) = repairer.repair(chunk, last.saturating_add(1)) {
        for (index, line) in lines.iter().enumerate() {
            if !passes.line(&line.text) && (index + 1 < lines.len() || !is_cut(&line.text, reader))
            {
                reader.line(&line.text, line.number);
            }
        }
        return last.saturating_add(chunk.lines().count() as u32);
    }
    let mut start = 0;
    for end in memchr::memchr_iter(b'\n', whole.as_bytes()) {
        last = last.saturating_add(1);
        reader.line(&whole[start..end], last);
        start = end + 1;
    }
    if !rest.is_empty() && !is_cut(rest, reader) {
        reader.line(rest, last.saturating_add(1));
    }
    last
}

fn what_is_missing(recording: &Recording) -> String {
    const MAX_LABELS: usize = 12;
    let missing =
        recording.last_dag().nodes().filter(|(_, node)| node.class() == NodeClass::Placeholder);
    let mut labels: Vec<String> = missing.map(|(_, node)| node.label().to_string()).collect();
    labels.sort_by_key(|label| (label.len(), label.clone()));
    let more = if labels.len() > MAX_LABELS { " and more" } else { "" };
    labels.truncate(MAX_LABELS);
    let what = match labels.len() {
        0 => "the text shows only some of its nodes".to_owned(),
        1 => format!("{} is used and not defined", labels[0]),
        _ => format!("{}{more} are used and not defined", labels.join(", ")),
    };
    format!("{} is partial: {what}", recording.title())
}

fn empty_log(name: &str) -> Error {
    let message = format!(
        "{name} is an empty log: llc has no assertions, or no block went through SelectionDAG, as \
         happens with GlobalISel"
    );
    Diagnostic::error(message).with_help(HOW_TO_GET_A_LOG).into()
}

fn no_dag(name: &str, trace: &Trace) -> Error {
    let mut message = format!(
        "{name} holds no DAG: looked for a dump (`SelectionDAG has N nodes:`), node lines \
         (`t5: i32 = add t2, t4`), a \"Cannot select\" tree, combiner or legalizer lines, \
         dumps of passes, machine IR and IR"
    );
    if let Some(words) = trace.failure.as_ref().and_then(|failure| failure.message.lines().next()) {
        message += &format!("; it only says how the compiler stopped: {words}");
    }
    Diagnostic::error(message).with_help(HOW_TO_GET_A_LOG).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_dump_matches_its_own_nodes() {
        let log = |register: &str, glue: &str| {
            let nodes = format!(
                "SelectionDAG has 4 nodes:\n  t0: ch = EntryToken\n  \
                 t2: i32,ch,{glue} = CopyFromReg t0, Register:i32 {register}\n  \
                 t3: ch = RET t2:1, t2:2\n\n\n"
            );
            let text = format!(
                "Initial selection DAG: BB#0 'f:'\n{nodes}Combining: t1: i32 = Register {register}\n\
                 Optimized lowered selection DAG: BB#0 'f:'\n{nodes}"
            );
            read(&mut text.as_bytes(), "log", &Monitor::default())
                .unwrap()
                .trace()
                .unwrap()
                .recordings
        };
        let old = log("%vreg0", "flag");
        assert!(old[0].stages()[1].steps.is_empty(), "the second dump changes nothing");
        assert_eq!(old, log("%0", "glue"));
    }
}
