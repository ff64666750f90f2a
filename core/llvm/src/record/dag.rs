//! Recording one DAG: its stages, the text of its nodes, and how it ended.

use std::borrow::Cow;
use std::mem::take;
use std::sync::Arc;

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{
    DagStage, Failure, FailureKind, Interner, Label, Node, NodeClass, NodeId, NodeText, Recorder,
    Recording, Shape, StackFrame, Text, Unit,
};
use rustc_hash::FxHashMap;

use super::cause::cause;
use super::event::{DagEvent, NodeReport, Notice, Printed};
use super::ir_lines::IrLines;
use super::schedule::{record_instructions, record_picks};
use super::steps::{Steps, Work};
use super::symbols::Stacks;

/// LLVM's `LegalizeTypeAction`s, in order.
const TYPE_ACTIONS: [&str; 10] = [
    "keep",
    "promote",
    "expand",
    "soften",
    "expand",
    "scalarize",
    "split",
    "widen",
    "promote",
    "soft-promote",
];

/// What all the DAGs of a run share.
#[derive(Default)]
pub(super) struct Shared {
    pub stacks: Stacks,
    pub ir_lines: IrLines,
    pub interner: Interner,
    /// Small numbers for the addresses that LLVM prints in the current function.
    pub addresses: FxHashMap<String, usize>,
}

pub(super) struct DagRecorder {
    pub steps: Steps,
    /// The line of the instruction that the builder is at, and of each `IROrder` so far.
    line: Option<u32>,
    lines: FxHashMap<u32, Option<u32>>,
    units: Vec<Unit>,
    order: Vec<usize>,
    emitted: Vec<(String, Text)>,
}

impl DagRecorder {
    pub fn new(function: Text) -> Self {
        let (line, lines, units, order, emitted) = Default::default();
        Self { steps: Steps::new(Recorder::new(function, "")), line, lines, units, order, emitted }
    }

    pub fn recording(&self) -> &Recording {
        self.steps.mirror.recorder.recording()
    }

    pub fn stage(&self) -> DagStage {
        self.steps.stage
    }

    /// The node that llc is at, and the line of IR.
    pub fn at_hand(&self) -> (Option<NodeId>, Option<u32>) {
        let node = self.steps.subject().filter(|id| self.steps.mirror.is_shown(*id));
        let line = match node {
            _ if self.stage() == DagStage::Build => self.line,
            Some(id) => self.steps.mirror.node(id).and_then(Node::ir_line),
            None => None,
        };
        (node, line)
    }

    pub fn apply(&mut self, event: DagEvent<'_>, shared: &mut Shared) {
        match event {
            DagEvent::Block { number, name } => {
                let recording = self.recorder().recording_mut();
                recording.block_number = number;
                recording.block = name.into();
            }
            DagEvent::Stage(name) => {
                if let Some(stage) = self.stage_called(name) {
                    self.advance_to(stage, &mut shared.stacks);
                }
            }
            DagEvent::Instruction { ordinal, opcode, name } => {
                let found = ordinal.and_then(|ordinal| shared.ir_lines.find(ordinal, &name));
                let work = building(opcode, found.map(|(_, text)| text));
                self.line = found.map(|(line, _)| line);
                self.steps.turn_to(work, &mut shared.stacks);
            }
            DagEvent::Visit => self.steps.turn_to(Work::default(), &mut shared.stacks),
            DagEvent::Legalize { node, action, ty } => {
                let work = self.legalizing(node, action, ty);
                self.steps.turn_to(work, &mut shared.stacks);
            }
            DagEvent::Select(node) => {
                let work = Work { subject: Some(node), ..Work::default() };
                self.steps.turn_to(work, &mut shared.stacks);
            }
            DagEvent::Node(report) => self.update(report, shared),
            DagEvent::Gone(node) => self.steps.mirror.delete(node),
            DagEvent::Root(root) => self.steps.mirror.root = Some(root),
            DagEvent::Unit(unit) => self.units.push(unit),
            DagEvent::Order(order) => self.order = order,
            DagEvent::Emitted { opcode, text } => self.emitted.push((opcode.into(), text.into())),
        }
    }

    /// The recording of a DAG that LLVM is done with.
    pub fn finish(mut self, stacks: &mut Stacks) -> Recording {
        if self.stage() == DagStage::Schedule {
            self.advance_to(DagStage::Emit, stacks);
        }
        self.steps.settle(stacks);
        self.record_instructions();
        self.recorder().end_stage();
        self.steps.mirror.recorder.finish()
    }

    /// The recording of the DAG that llc was working on when it ended, at `last` if that is known.
    pub fn abandon(
        mut self,
        mut failure: Option<Failure>,
        last: Option<Vec<StackFrame>>,
        stacks: &mut Stacks,
    ) -> Recording {
        self.record_instructions();
        // Without last words the open step may lack half of its changes, so it is left out.
        if let Some(stack) = last {
            let (subject, line) = (self.steps.subject(), self.at_hand().1);
            self.steps.interrupt(stacks);
            let subject = subject.filter(|id| self.steps.mirror.is_shown(*id));
            let mut stop = cause(self.stage(), stack, "", "llc was here when it ended.");
            stop.name = if stop.name.is_empty() {
                "stop".into()
            } else {
                format!("stop in {}", stop.name).into()
            };
            self.recorder().commit(stop, subject, None);
            if let Some(failure) = &mut failure {
                match failure.kind {
                    FailureKind::CannotSelect | FailureKind::LegalizerAbort | FailureKind::Loop => {
                        failure.node = subject;
                    }
                    FailureKind::Rejected => failure.ir_line = line,
                    _ => {}
                }
            }
        }
        self.recorder().recording_mut().failure = failure;
        self.steps.mirror.recorder.finish()
    }

    fn recorder(&mut self) -> &mut Recorder {
        &mut self.steps.mirror.recorder
    }

    fn record_instructions(&mut self) {
        let emitted = take(&mut self.emitted);
        record_instructions(self.recorder(), &emitted);
    }

    /// Which combine or type legalization this is follows from what came before.
    fn stage_called(&self, name: &str) -> Option<DagStage> {
        let has_steps = self.recording().stages().last().is_some_and(|span| !span.steps.is_empty())
            || self.steps.subject().is_some();
        let stage = match (name, self.stage()) {
            ("combine", DagStage::Build) => DagStage::Combine1,
            ("combine", DagStage::LegalizeTypes) => DagStage::CombineTypes,
            ("combine", DagStage::LegalizeVectors) if has_steps => DagStage::CombineVectors,
            ("combine", DagStage::LegalizeTypes2) => DagStage::CombineVectors,
            ("combine", _) => DagStage::Combine2,
            ("types", DagStage::LegalizeVectors) => DagStage::LegalizeTypes2,
            ("types", _) => DagStage::LegalizeTypes,
            ("vectors", _) => DagStage::LegalizeVectors,
            ("ops", _) => DagStage::LegalizeOps,
            (name, _) => DagStage::from_name(name)?,
        };
        (stage > self.stage()).then_some(stage)
    }

    fn advance_to(&mut self, next: DagStage, stacks: &mut Stacks) {
        self.steps.settle(stacks);
        let (now, units, order) = (self.stage(), take(&mut self.units), take(&mut self.order));
        if now != DagStage::Schedule || record_picks(self.recorder(), units, order) {
            self.recorder().end_stage();
        }
        // These run for certain, but raise no event when they have nothing to do.
        let types_again = (next == DagStage::CombineVectors).then_some(DagStage::LegalizeTypes2);
        let certain =
            [DagStage::LegalizeTypes, DagStage::LegalizeOps].into_iter().chain(types_again);
        for silent in certain.filter(|stage| now < *stage && *stage < next) {
            self.recorder().begin_stage(silent);
            self.recorder().end_stage();
        }
        self.steps.begin_stage(next);
    }

    fn legalizing(&self, id: NodeId, action: usize, ty: &str) -> Work {
        let Some(node) = self.steps.mirror.node(id) else { return Work::default() };
        let action = TYPE_ACTIONS.get(action).unwrap_or(&"legalize");
        let is_result = node.types().contains(&Vt::named(ty));
        let (opcode, part) = (node.opcode(), if is_result { "result" } else { "operand" });
        Work {
            subject: Some(id),
            name: Some(format!("{action} {part} of {opcode}")),
            reason: Some(format!(
                "The {part} type {ty} is illegal, and its action is to {action}."
            )),
            is_replaced_privately: node.result_type(0) == Some(Vt::named(ty)),
        }
    }

    fn update(&mut self, report: NodeReport<'_>, shared: &mut Shared) {
        let NodeReport { notice, id, stack, order, operands, text } = report;
        let shape = text.map(|text| shape_of(&text, shared));
        if notice == Notice::Made {
            let Some(shape) = shape.filter(|_| id.index() == self.steps.mirror.len()) else {
                return;
            };
            // An assertions build numbers its nodes in 16 bits.
            let label = Label::Number(id.0 & 0xffff);
            let building = self.line.filter(|_| self.stage() == DagStage::Build && order > 0);
            let node =
                Node::new(label, shape, &operands, *self.lines.entry(order).or_insert(building));
            self.steps.add(node, stack);
        } else if let Some(old) = self.steps.mirror.node(id) {
            let shape = shape.unwrap_or_else(|| Arc::clone(old.shape()));
            let node = Node::new(old.label(), shape, &operands, old.ir_line());
            if node != *old || notice == Notice::Updated {
                self.steps.change(id, node, (notice, stack), &mut shared.stacks);
            }
        }
    }
}

fn building(opcode: &str, text: Option<&str>) -> Work {
    const MAX_CHARACTERS: usize = 200;
    let reason = match text {
        Some(text) => Some(text.chars().take(MAX_CHARACTERS).collect()),
        None if opcode.is_empty() => Some(
            "Arguments, switch cases and the block's root belong to no instruction.".to_owned(),
        ),
        None => Some(format!(
            "This {opcode} is not in the input as such; an earlier pass may have made it."
        )),
    };
    let name = (!opcode.is_empty()).then(|| format!("build {opcode}"));
    Work { name, reason, ..Work::default() }
}

fn shape_of(text: &Printed<'_>, shared: &mut Shared) -> Arc<Shape> {
    let (flags, details) = split_flags(&text.suffix);
    let has_address =
        matches!(Op::parse(&text.opcode), Some(Op::BasicBlock | Op::SrcValue | Op::MdNode));
    let details =
        if has_address { without_address(details, &mut shared.addresses) } else { details.into() };
    shared.interner.shape(NodeText {
        opcode: &text.opcode,
        types: text.types,
        flags,
        details: &details,
        debug_location: &text.debug_location,
        class: if text.is_machine { NodeClass::Machine } else { NodeClass::Ordinary },
        float_bits: text.float_bits,
    })
}

/// Splits ` nuw nsw<…>` after its last flag. Details never begin with a space and a letter.
fn split_flags(suffix: &str) -> (&str, &str) {
    let is_letter = |c: char| c.is_ascii_lowercase();
    let mut details = suffix;
    while let Some(flag) = details.strip_prefix(' ').filter(|rest| rest.starts_with(is_letter)) {
        details = flag.trim_start_matches(is_letter);
    }
    (suffix[..suffix.len() - details.len()].trim_start(), details)
}

/// Puts a small number in place of an address in llc's heap, which differs from run to run.
fn without_address<'a>(details: &'a str, known: &mut FxHashMap<String, usize>) -> Cow<'a, str> {
    let Some((before, address)) = details.strip_suffix('>').and_then(|rest| rest.rsplit_once("0x"))
    else {
        return details.into();
    };
    let next = known.len() + 1;
    format!("{before}{:#x}>", known.entry(address.to_owned()).or_insert(next)).into()
}
