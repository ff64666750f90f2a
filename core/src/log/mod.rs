//! Debug logs and pasted text.

mod syntax;

use std::io::BufRead;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::trace::*;
use crate::{Error, Monitor, files};
use syntax::node::{self, Head, NodeLine, Operand};
use syntax::record::{Record, classify};

/// `text` is already inflated and decoded, but may hold invalid UTF-8 and any line ends.
pub(crate) fn read(text: &mut dyn BufRead, name: &str, _: &Monitor) -> Result<Trace, Error> {
    let text = files::read_all(text, name)?;
    let mut trace = Trace::new(Source::new(Engine::Log, "debug log"));
    let mut interner = Interner::default();
    let mut open: Option<(Recorder, Ids)> = None;
    let mut header = None;
    let mut records = text.lines().map(classify).peekable();
    while let Some(record) = records.next() {
        match record {
            Record::Header(next) => header = Some(next),
            Record::DumpStart(_) => {
                let mut lines = Vec::new();
                while let Some(Record::Node(line)) =
                    records.next_if(|r| matches!(r, Record::Node(_)))
                {
                    lines.extend(node::parse(line));
                }
                let header = header.take();
                let stage = header.as_ref().map_or(Stage::Unknown, |header| header.stage);
                let is_over = |(recorder, _): &mut (Recorder, Ids)| {
                    recorder.recording().stages().last().is_some_and(|span| span.stage >= stage)
                };
                trace.recordings.extend(open.take_if(is_over).map(|(r, _)| Arc::new(r.finish())));
                let (recorder, ids) = open.get_or_insert_default();
                if let Some(header) = header {
                    let recording = recorder.recording_mut();
                    recording.function = header.function.into();
                    recording.block = header.block.into();
                    recording.block_number = header.block_number;
                }
                recorder.begin_stage(stage);
                record_dump(&lines, recorder, ids, &mut interner);
                recorder.end_stage();
            }
            _ => {}
        }
    }
    trace.recordings.extend(open.map(|(recorder, _)| Arc::new(recorder.finish())));
    if trace.recordings.is_empty() {
        return Err(Error::new(format!("{name} holds no SelectionDAG")));
    }
    trace.files.push(SourceFile::new(name, FileRole::Log, text));
    Ok(trace)
}

/// Nodes by label, and leaves by text.
type Ids = FxHashMap<(Label, Option<Arc<Shape>>), NodeId>;

fn record_dump(
    lines: &[NodeLine<'_>],
    recorder: &mut Recorder,
    ids: &mut Ids,
    interner: &mut Interner,
) {
    let mut shape = |head: &Head<'_>, debug_location: &str| {
        let Head { opcode, types, flags, details } = head;
        interner.shape(NodeText {
            opcode,
            types,
            flags,
            details,
            debug_location,
            ..NodeText::default()
        })
    };
    recorder.set_evidence(Evidence::Dump);
    for id in recorder.dag().nodes().map(|(id, _)| id).collect::<Vec<_>>() {
        recorder.remove(id);
    }
    for line in lines {
        let mut operands = Vec::new();
        for operand in &line.operands {
            let (key, result) = match operand {
                Operand::Result(label, result) => ((*label, None), *result),
                Operand::Leaf(head) => ((Label::Unknown, Some(shape(head, ""))), 0),
            };
            let id = *ids.entry(key.clone()).or_insert_with(|| recorder.new_id());
            if let (label, Some(shape)) = key {
                recorder.put(id, Node::new(label, shape, []));
            }
            operands.push(Value::new(id, result));
        }
        let id = *ids.entry((line.label, None)).or_insert_with(|| recorder.new_id());
        recorder.put(id, Node::new(line.label, shape(&line.head, line.location), operands));
        recorder.set_root(Some(Value::new(id, 0)));
    }
    recorder.commit(Cause::new("dump", "The DAG as the dump shows it."), None, None);
}
