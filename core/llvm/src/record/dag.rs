//! Recording one DAG: its stages, its nodes, and how it ended.

use std::mem::take;
use std::sync::Arc;

use dagscope_trace::isd::Vt;
use dagscope_trace::{
    Cause, DagStage, Evidence, Failure, FailureKind, FunctionFacts, Label, Node, NodeId,
    Provenance, Recorder, Recording, StepDetail, Text, Unit,
};
use rustc_hash::FxHashMap;

use super::cause::Causes;
use super::event::{DagEvent, NodeReport, Notice, RawFrame};
use super::ir_lines::IrLines;
use super::schedule::{record_instructions, record_picks};
use super::steps::{Steps, Work};
use super::texts::Texts;

/// What all the DAGs of a run share.
#[derive(Default)]
pub(super) struct Shared {
    pub causes: Causes,
    pub ir_lines: IrLines,
    pub texts: Texts,
    /// For each list of the matcher's answers, a detail that holds it.
    pub answers: Vec<Arc<StepDetail>>,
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
    /// `evidence` is how well the steps that rewrite it are known.
    pub fn new(function: Text, facts: FunctionFacts, evidence: Evidence) -> Self {
        let mut recorder = Recorder::new(function, "");
        recorder.set_evidence(evidence);
        recorder.recording_mut().facts = facts;
        let (line, lines, units, order, emitted) = Default::default();
        Self { steps: Steps::new(recorder), line, lines, units, order, emitted }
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
                    self.advance_to(stage, &mut shared.causes);
                }
            }
            DagEvent::Instruction { ordinal, opcode, name } => {
                let found = ordinal.and_then(|ordinal| shared.ir_lines.find(ordinal, &name));
                let work = building(opcode, found.map(|(_, text)| text));
                self.line = found.map(|(line, _)| line);
                self.steps.turn_to(work, &mut shared.causes);
            }
            DagEvent::Visit => self.steps.turn_to(Work::default(), &mut shared.causes),
            DagEvent::Legalize { node, action, ty } => {
                let work = self.legalizing(node, action, ty);
                self.steps.turn_to(work, &mut shared.causes);
            }
            DagEvent::IrNode { shape, ordinal, operands } => {
                if let Some((shape, _)) = shared.texts.get((shape, usize::MAX)) {
                    let ir_line =
                        ordinal.and_then(|ordinal| Some(shared.ir_lines.find(ordinal, "")?.0));
                    let from = Provenance { ir_line, location: None };
                    self.steps.stand_ins.add_ir_node(Node::new(
                        Label::Unknown,
                        shape,
                        &operands,
                        from,
                    ));
                }
            }
            DagEvent::Stands { manner, old, parts } => self.steps.stand_ins.add(old, manner, parts),
            DagEvent::FixedObject(index, offset) => {
                self.recorder().recording_mut().facts.fixed_objects.push((index, offset));
            }
            DagEvent::Select(node) => {
                let work = Work { subject: Some(node), ..Work::default() };
                self.steps.turn_to(work, &mut shared.causes);
            }
            DagEvent::Table(answers) => *self.steps.detail() = shared.answers.get(answers).cloned(),
            DagEvent::TargetFold { function, callers } => {
                self.steps.note_target_fold(function, callers)
            }
            DagEvent::Node(report) => self.update(report, shared),
            DagEvent::Moved { id, notice, stack, operands } => {
                self.steps.move_operands(id, &operands, (notice, stack), &mut shared.causes);
            }
            DagEvent::Gone(node) => self.steps.mirror.delete(node),
            DagEvent::Root(root) => self.steps.mirror.root = Some(root),
            DagEvent::Unit(unit) => self.units.push(unit),
            DagEvent::Order(order) => self.order = order,
            DagEvent::Emitted { opcode, text } => self.emitted.push((opcode.into(), text.into())),
        }
    }

    /// The recording of a DAG that LLVM is done with.
    pub fn finish(mut self, causes: &mut Causes) -> Recording {
        if self.stage() == DagStage::Schedule {
            self.advance_to(DagStage::Emit, causes);
        }
        self.steps.settle(causes);
        self.record_instructions(causes);
        self.recorder().end_stage();
        self.steps.mirror.recorder.finish()
    }

    /// The recording of the DAG that llc was working on when it ended, at `last` if that is known.
    pub fn abandon(
        mut self,
        mut failure: Option<Failure>,
        last: Option<&[RawFrame]>,
        causes: &mut Causes,
    ) -> Recording {
        self.record_instructions(causes);
        // Without last words the open step may lack half of its changes, so it is left out.
        if let Some(stack) = last {
            let (subject, line) = (self.steps.subject(), self.at_hand().1);
            let detail = self.steps.detail().take();
            self.steps.interrupt(causes);
            let subject = subject.filter(|id| self.steps.mirror.is_shown(*id));
            let place = causes.at(self.stage(), stack);
            let name = match &*place.name {
                "" => "stop".into(),
                name => format!("stop in {name}").into(),
            };
            let stop = Cause { name, reason: "llc was here when it ended.".into(), ..place };
            self.recorder().commit_shared(Arc::new(stop), subject, detail);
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

    fn record_instructions(&mut self, causes: &mut Causes) {
        let emitted = take(&mut self.emitted);
        record_instructions(self.recorder(), &emitted, causes);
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

    fn advance_to(&mut self, next: DagStage, causes: &mut Causes) {
        self.steps.settle(causes);
        let (now, units, order) = (self.stage(), take(&mut self.units), take(&mut self.order));
        if now != DagStage::Schedule || record_picks(self.recorder(), units, order, causes) {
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

    fn legalizing(&self, id: NodeId, action: &str, ty: &str) -> Work {
        let Some(node) = self.steps.mirror.node(id) else { return Work::default() };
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

    fn update(&mut self, report: NodeReport, shared: &mut Shared) {
        let NodeReport { notice, id, stack, order, operands, text } = report;
        let text = text.and_then(|numbers| shared.texts.get(numbers));
        if notice == Notice::Made {
            let Some((shape, location)) = text.filter(|_| id.index() == self.steps.mirror.len())
            else {
                return;
            };
            // An assertions build numbers its nodes in 16 bits.
            let label = Label::Number(id.0 & 0xffff);
            let building = self.line.filter(|_| self.stage() == DagStage::Build && order > 0);
            let ir_line = *self.lines.entry(order).or_insert(building);
            self.steps
                .add(Node::new(label, shape, &operands, Provenance { ir_line, location }), stack);
        } else if let Some(old) = self.steps.mirror.node(id) {
            let (shape, location) =
                text.unwrap_or_else(|| (Arc::clone(old.shape()), old.location().cloned()));
            let from = Provenance { ir_line: old.ir_line(), location };
            let node = Node::new(old.label(), shape, &operands, from);
            if node != *old || notice == Notice::Updated {
                self.steps.change(id, node, (notice, stack), &mut shared.causes);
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
