//! Reading a trace file, as far as it is whole.

use std::io::{BufRead, Read};
use std::sync::Arc;

use serde::de::DeserializeOwned;

use super::{
    Header, Record, StoredDag, StoredEdit, StoredLabel, StoredNode, StoredShape, StoredStep,
    StoredValue, VERSION, migrate,
};
use crate::{
    Cause, DagStage, DebugLocation, Diagnostic, Error, Failure, FailureKind, Gap, Interner, Label,
    Monitor, Node, NodeId, NodeText, Provenance, Recorder, Severity, Shape, Stage, StandIn, Trace,
    Value,
};

/// Room for the largest stored text, were it all quotes and line ends.
const MAX_RECORD_BYTES: u64 = 600 << 20;
/// Views size their side tables by ids, so a damaged one must not be huge.
const MAX_NODE_ID: u32 = 1 << 26;

/// What is wrong with a record.
type Damage = String;

pub fn read_trace_file(
    text: &mut dyn BufRead,
    name: &str,
    monitor: &Monitor,
) -> Result<Trace, Error> {
    let mut lines = Lines { text, line: Vec::new(), number: 0 };
    let unreadable = |damage: Damage| Error::new(format!("{name} is a damaged trace: {damage}"));
    let header: Header = lines.next().map_err(unreadable)?;
    if !(1..=VERSION).contains(&header.dagtrace) {
        let message = format!(
            "{name} is in trace format {}, written by {}; this dagscope reads up to format {VERSION}",
            header.dagtrace, header.writer
        );
        return Err(Diagnostic::error(message).with_help("open it with a newer dagscope").into());
    }
    let is_version_1 = header.dagtrace == 1;
    let source = if is_version_1 { lines.next().map(migrate::source) } else { lines.next() };
    let Record::Source(source) = source.map_err(unreadable)? else {
        return Err(unreadable("it does not name its source".to_owned()));
    };
    let mut reader = Reader {
        is_version_1,
        trace: Trace::new(source),
        open: None,
        interner: Interner::default(),
        shapes: Vec::new(),
        causes: Vec::new(),
    };
    let outcome = reader.read_records(&mut lines, monitor);
    if is_version_1 {
        migrate::gaps(&mut reader.trace);
    }
    let stop = if outcome.is_ok() { "reading was cancelled" } else { "the trace ends here" };
    reader.close_dag(Some(Failure::new(FailureKind::Cancelled, stop, None)));
    if let Err(damage) = outcome {
        if reader.trace.recordings.is_empty() && reader.trace.passes.is_empty() {
            return Err(unreadable(damage));
        }
        let message = format!(
            "{name} is cut short or damaged at record {} ({damage}); what came before is shown",
            lines.number
        );
        reader
            .trace
            .diagnostics
            .push(Diagnostic::new(Severity::Warning, message).with_gap(Gap::CutShort));
    }
    Ok(reader.trace)
}

struct Lines<'a> {
    text: &'a mut dyn BufRead,
    line: Vec<u8>,
    number: usize,
}

impl Lines<'_> {
    fn next<T: DeserializeOwned>(&mut self) -> Result<T, Damage> {
        self.line.clear();
        self.number += 1;
        match self.text.take(MAX_RECORD_BYTES).read_until(b'\n', &mut self.line) {
            Ok(0) => Err("it ends too early".to_owned()),
            Ok(_) => serde_json::from_slice(&self.line).map_err(|error| error.to_string()),
            Err(error) => Err(error.to_string()),
        }
    }
}

struct Reader {
    is_version_1: bool,
    trace: Trace,
    open: Option<Recorder>,
    interner: Interner,
    shapes: Vec<(Arc<Shape>, Option<DebugLocation>)>,
    causes: Vec<Arc<Cause>>,
}

impl Reader {
    fn read_records(&mut self, lines: &mut Lines<'_>, monitor: &Monitor) -> Result<(), Damage> {
        while !monitor.is_cancelled() {
            let mut record = lines.next()?;
            if self.is_version_1 {
                migrate::record(&mut record, self.trace.source.engine);
            }
            match record {
                Record::Source(_) => return Err("a second source".to_owned()),
                Record::File(file) => self.trace.files.push(file),
                Record::Passes(passes) if passes.is_sound() => self.trace.passes.push(passes),
                Record::Passes(_) => return Err("passes that contradict themselves".to_owned()),
                Record::Output(output) => self.trace.outputs.push(output),
                Record::Diagnostic(diagnostic) => self.trace.diagnostics.push(diagnostic),
                Record::Failure(failure) => self.trace.failure = Some(failure),
                Record::Shape(shape) => self.add_shape(&shape),
                Record::Cause(cause) => self.causes.push(Arc::new(cause)),
                Record::Dag(dag) => self.open_dag(dag)?,
                Record::Hidden(stored) => {
                    let hidden = node(stored, &self.shapes)?;
                    self.recorder()?.recording_mut().hidden.push(hidden);
                }
                Record::Stage(name) => {
                    let stage = DagStage::from_name(&name).ok_or("an unknown stage")?;
                    self.recorder()?.begin_stage(stage);
                }
                Record::Pass(pass) => self.recorder()?.begin_stage(Stage::Pass(Arc::new(pass))),
                Record::Step(step) => {
                    self.step(step)?;
                    monitor.offer(|| self.snapshot());
                }
                Record::StageEnd => self.recorder()?.end_stage(),
                Record::DagEnd(failure) => self.close_dag(failure),
                // Reading on lets gzip compare its checksum.
                Record::End => return lines.text.fill_buf().map(drop).map_err(|e| e.to_string()),
            }
        }
        Ok(())
    }

    fn add_shape(&mut self, stored: &StoredShape) {
        let bits = stored.float_bits.as_ref();
        let shape = self.interner.shape(NodeText {
            opcode: &stored.opcode,
            types: &stored.types,
            flags: &stored.flags,
            details: &stored.details,
            class: stored.class,
            float_bits: bits.and_then(|hex| u128::from_str_radix(hex, 16).ok()),
        });
        self.shapes.push((shape, self.interner.location(&stored.debug_location)));
    }

    /// The trace so far, with the DAG that is being read: one DAG may be most of the file.
    fn snapshot(&self) -> Trace {
        let mut trace = self.trace.clone();
        trace.recordings.extend(self.open.iter().map(|open| Arc::new(open.recording().clone())));
        trace
    }

    fn recorder(&mut self) -> Result<&mut Recorder, Damage> {
        self.open.as_mut().ok_or_else(|| "a record outside any DAG".to_owned())
    }

    fn open_dag(&mut self, dag: StoredDag) -> Result<(), Damage> {
        let schedule = dag.schedule.as_ref();
        let units = schedule.map_or(&[][..], |schedule| &schedule.units);
        let mut mentioned =
            (units.iter().flat_map(|unit| &unit.predecessors).map(|edge| edge.unit))
                .chain(schedule.iter().flat_map(|schedule| schedule.order.iter().copied()))
                .chain(dag.instructions.iter().filter_map(|instruction| instruction.unit));
        if self.open.is_some() || mentioned.any(|unit| unit >= units.len()) {
            return Err("a DAG that contradicts itself".to_owned());
        }
        let recording = self.open.insert(Recorder::new(dag.function, dag.block)).recording_mut();
        recording.block_number = dag.block_number;
        recording.partial = dag.partial;
        recording.schedule = dag.schedule;
        recording.instructions = dag.instructions;
        recording.facts = dag.facts;
        for (step, old, manner, [low, high]) in dag.stand_ins {
            let (old, parts) = (value(old)?, [value(low)?, value(high)?]);
            recording.stand_ins.push(StandIn { step, old, manner, parts });
        }
        Ok(())
    }

    fn close_dag(&mut self, failure: Option<Failure>) {
        if let Some(recorder) = self.open.take() {
            let mut recording = recorder.finish();
            recording.failure = failure;
            if recording.step_count() > 0 {
                self.trace.recordings.push(Arc::new(recording));
            }
        }
    }

    fn step(&mut self, step: StoredStep) -> Result<(), Damage> {
        let cause = self.causes.get(step.cause).ok_or("an unknown cause")?.clone();
        let recorder = self.open.as_mut().ok_or("a step outside any DAG")?;
        if let Some(detail) = &step.detail {
            let recording = recorder.recording();
            let units = recording.schedule.as_ref().map_or(0, |schedule| schedule.units.len());
            if detail.picked.iter().chain(&detail.ready).any(|unit| *unit >= units)
                || recording.instructions.get(detail.emitted.clone()).is_none()
            {
                return Err("a step about an unknown unit or instruction".to_owned());
            }
        }
        for (edit, evidence) in step.edits {
            recorder.set_evidence(evidence);
            match edit {
                StoredEdit::Put(stored) => {
                    let (id, node) = node(stored, &self.shapes)?;
                    recorder.put(id, node);
                }
                StoredEdit::Remove(id) => recorder.remove(id),
                StoredEdit::Root(root) => recorder.set_root(root.map(value).transpose()?),
            }
        }
        for (old, new) in step.replacements {
            recorder.replaced(value(old)?, value(new)?);
        }
        recorder.set_evidence(step.evidence);
        recorder.commit_shared(
            cause,
            step.subject.map(checked).transpose()?,
            step.detail.map(Arc::new),
        );
        Ok(())
    }
}

fn node(
    stored: StoredNode,
    shapes: &[(Arc<Shape>, Option<DebugLocation>)],
) -> Result<(NodeId, Node), Damage> {
    let (shape, location) = shapes.get(stored.shape).ok_or("an unknown shape")?;
    let operands: Box<[Value]> =
        stored.operands.into_iter().map(value).collect::<Result<_, _>>()?;
    let label = match stored.label {
        Some(StoredLabel::T(number)) => Label::Number(number),
        Some(StoredLabel::Address(address)) => Label::Address(address),
        None => Label::Unknown,
    };
    let from = Provenance { ir_line: stored.ir_line, location: location.clone() };
    Ok((checked(stored.id)?, Node::new(label, Arc::clone(shape), &operands, from)))
}

fn checked(id: NodeId) -> Result<NodeId, Damage> {
    if id.0 < MAX_NODE_ID { Ok(id) } else { Err("a node id beyond the limit".to_owned()) }
}

fn value((node, result): StoredValue) -> Result<Value, Damage> {
    Ok(Value::new(checked(node)?, result))
}
