//! Writing a trace file.

use std::io::{self, BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{
    Header, Record, StoredDag, StoredEdit, StoredLabel, StoredNode, StoredShape, StoredStep,
    StoredValue, VERSION,
};
use crate::edit::Change;
use crate::{
    Cause, Label, Node, NodeId, Pass, Recording, Shape, Stage, StandIn, Step, Trace, Value, privacy,
};

impl Trace {
    /// Writes the trace as a `.dagtrace`, which opens with no other file at hand.
    /// Home folders are taken out of all paths.
    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut writer = Writer {
            out: BufWriter::new(GzEncoder::new(out, Compression::fast())),
            shapes: FxHashMap::default(),
            causes: FxHashMap::default(),
        };
        let release = concat!("dagscope ", env!("CARGO_PKG_VERSION")).to_owned();
        writer.line(&Header { dagtrace: VERSION, writer: release })?;
        writer.line(&Record::Source(self.source.clone()))?;
        let files = self.files.iter().cloned().map(Record::File);
        let diagnostics = self.diagnostics.iter().cloned().map(Record::Diagnostic);
        files.chain(diagnostics).try_for_each(|record| writer.line(&record))?;
        self.recordings.iter().try_for_each(|recording| writer.recording(recording))?;
        self.passes.iter().try_for_each(|passes| writer.line(&Record::Passes(passes.clone())))?;
        let outputs = self.outputs.iter().cloned().map(Record::Output);
        let ending = self.failure.iter().cloned().map(Record::Failure).chain([Record::End]);
        outputs.chain(ending).try_for_each(|record| writer.line(&record))?;
        writer.out.into_inner().map_err(io::IntoInnerError::into_error)?.finish().map(drop)
    }
}

struct Writer<'trace, W: Write> {
    out: W,
    shapes: FxHashMap<(&'trace Shape, &'trace str), usize>,
    causes: FxHashMap<&'trace Cause, usize>,
}

impl<'trace, W: Write> Writer<'trace, W> {
    fn line(&mut self, record: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_string(record)?;
        if privacy::may_name_a_home(&line) {
            let mut value = serde_json::to_value(record)?;
            scrub(&mut value);
            line = value.to_string();
        }
        writeln!(self.out, "{line}")
    }

    fn recording(&mut self, recording: &'trace Recording) -> io::Result<()> {
        let stored =
            |it: &StandIn| (it.step, stored_value(it.old), it.manner, it.parts.map(stored_value));
        self.line(&Record::Dag(StoredDag {
            function: recording.function.clone(),
            block: recording.block.clone(),
            block_number: recording.block_number,
            partial: recording.partial,
            schedule: recording.schedule.clone(),
            instructions: recording.instructions.clone(),
            facts: recording.facts.clone(),
            stand_ins: recording.stand_ins.iter().map(stored).collect(),
        }))?;
        for (id, node) in &recording.hidden {
            let node = self.stored_node(*id, node)?;
            self.line(&Record::Hidden(node))?;
        }
        for span in recording.stages() {
            self.line(&match &span.stage {
                Stage::Dag(stage) => Record::Stage(stage.name().to_owned()),
                Stage::Pass(pass) => Record::Pass(Pass::clone(pass)),
            })?;
            for step in span.steps.clone().map(|index| &recording.steps[index]) {
                self.step(step)?;
            }
            if span.complete {
                self.line(&Record::StageEnd)?;
            }
        }
        self.line(&Record::DagEnd(recording.failure.clone()))
    }

    fn step(&mut self, step: &'trace Step) -> io::Result<()> {
        let unseen = self.causes.len();
        let cause = *self.causes.entry(&step.cause).or_insert(unseen);
        if cause == unseen {
            self.line(&Record::Cause(Cause::clone(&step.cause)))?;
        }
        let mut edits = Vec::with_capacity(step.edits.len());
        for edit in &step.edits {
            let stored = match &edit.0 {
                Change::Node { id, after: Some(node), .. } => {
                    StoredEdit::Put(self.stored_node(*id, node)?)
                }
                Change::Node { id, after: None, .. } => StoredEdit::Remove(*id),
                Change::Root(roots, _) => StoredEdit::Root(roots[1].map(stored_value)),
            };
            edits.push((stored, edit.evidence()));
        }
        let replacements = step.replacements.iter();
        self.line(&Record::Step(StoredStep {
            cause,
            subject: step.subject,
            evidence: step.evidence,
            edits,
            replacements: replacements
                .map(|r| (stored_value(r.old), stored_value(r.new)))
                .collect(),
            detail: step.detail.as_deref().cloned(),
        }))
    }

    fn stored_node(&mut self, id: NodeId, node: &'trace Node) -> io::Result<StoredNode> {
        Ok(StoredNode {
            id,
            label: stored_label(node.label()),
            shape: self.shape_number(node)?,
            operands: node.operands().iter().copied().map(stored_value).collect(),
            ir_line: node.ir_line(),
        })
    }

    fn shape_number(&mut self, node: &'trace Node) -> io::Result<usize> {
        let unseen = self.shapes.len();
        let number = *self.shapes.entry((node.shape(), node.debug_location())).or_insert(unseen);
        if number == unseen {
            let text = node.shape().text();
            self.line(&Record::Shape(StoredShape {
                opcode: text.opcode.to_owned(),
                types: text.types.to_owned(),
                flags: text.flags.to_owned(),
                details: text.details.to_owned(),
                debug_location: node.debug_location().to_owned(),
                class: text.class,
                float_bits: text.float_bits.map(|bits| format!("{bits:x}")),
            }))?;
        }
        Ok(number)
    }
}

fn scrub(value: &mut serde_json::Value) {
    match value {
        serde_json::Value::String(text) => *text = privacy::scrubbed(text).into_owned(),
        serde_json::Value::Array(items) => items.iter_mut().for_each(scrub),
        serde_json::Value::Object(fields) => fields.values_mut().for_each(scrub),
        _ => {}
    }
}

fn stored_value(value: Value) -> StoredValue {
    (value.node, value.result)
}

fn stored_label(label: Label) -> Option<StoredLabel> {
    match label {
        Label::Number(number) => Some(StoredLabel::T(number)),
        Label::Address(address) => Some(StoredLabel::Address(address)),
        Label::Unknown => None,
    }
}
