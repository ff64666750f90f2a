//! The build stage: one DAG per block, and one step per IR instruction.
//!
//! This is LLVM's `SelectionDAGBuilder`. It takes the IR as written, where llc first runs passes
//! such as CodeGenPrepare. Whatever could go wrong is found before the first block, so building a
//! block cannot fail.

mod arithmetic;
mod blocks;
mod call;
mod control;
mod copies;
mod intrinsic_table;
mod intrinsics;
mod memory;
mod support;
mod switch;
mod values;

use dagscope_trace::isd::Op;
use dagscope_trace::{Cause, Diagnostic, Monitor, Value};
use rustc_hash::FxHashMap;

use super::calls::Calls;
use super::dag::{Dag, Operands};
use super::function::FunctionInfo;
use super::target::Target;
use crate::ir::{self, Instruction, LocalId, Module, Opcode};
use blocks::{Home, PendingBlock};
use support::Leaves;

/// How much of an instruction a step's reason quotes.
const MAX_QUOTED_CHARS: usize = 100;

/// Builds the DAGs of one function, in the order in which LLVM would.
pub(crate) struct FunctionBuilder<'a> {
    module: &'a Module,
    function: &'a ir::Function,
    target: &'a Target,
    leaves: Leaves,
    /// Where each local lives between blocks.
    homes: Vec<Home>,
    /// The virtual register that keeps the hidden result pointer.
    result_pointer: Option<u32>,
    /// The blocks to come, the next one last.
    jobs: Vec<PendingBlock<'a>>,
}

impl<'a> FunctionBuilder<'a> {
    /// Plans the function's blocks, registers and frame; or says what in it is not supported.
    pub fn new(
        module: &'a Module,
        function: &'a ir::Function,
        target: &'a Target,
    ) -> Result<(Self, FunctionInfo), Box<Diagnostic>> {
        let leaves =
            support::check(module, function, target.pointer).map_err(|(span, construct)| {
                ir::left_out(&module.file, &function.name, span, &construct)
            })?;
        let (homes, jobs) = (Vec::new(), Vec::new());
        let mut builder =
            Self { module, function, target, leaves, homes, result_pointer: None, jobs };
        let info = builder.plan();
        Ok((builder, info))
    }

    /// The number of the block that [`Self::build_block`] builds next.
    pub fn next_block(&self) -> Option<u32> {
        self.jobs.last().map(|job| job.number)
    }

    /// Fills a new DAG. If the run is cancelled, it stops after a whole step.
    pub fn build_block(&mut self, dag: &mut Dag, info: &mut FunctionInfo, monitor: &Monitor) {
        let Some(job) = self.jobs.pop() else { return };
        let mut builder = Builder {
            shared: self,
            job: &job,
            dag,
            info,
            values: FxHashMap::default(),
            pending_loads: Vec::new(),
            pending_exports: Vec::new(),
        };
        let mut instructions = &self.function.blocks[job.block.index()].instructions[..];
        if job.number != job.block.0 {
            instructions = &instructions[instructions.len() - 1..];
        } else if job.number == 0 {
            builder.formal_arguments();
        }
        for instruction in instructions.iter().take_while(|_| !monitor.is_cancelled()) {
            builder.visit(instruction);
        }
        dag.set_line(None);
    }
}

/// Builds the DAG of one block.
struct Builder<'a> {
    shared: &'a FunctionBuilder<'a>,
    job: &'a PendingBlock<'a>,
    dag: &'a mut Dag,
    info: &'a mut FunctionInfo,
    /// The locals that this block has computed or read so far.
    values: FxHashMap<LocalId, Operands>,
    /// The chains of loads that no store or call follows yet. They stay unordered among themselves.
    pending_loads: Vec<Value>,
    /// The chains of copies to virtual registers, which only the terminator has to follow.
    pending_exports: Vec<Value>,
}

/// An instruction's result, one value per scalar or vector in it, and its step's cause. The reason
/// goes on from the instruction's text: "becomes the node add."
type Built = (Operands, Cause);

impl Builder<'_> {
    fn visit(&mut self, instruction: &Instruction) {
        self.dag.set_line(Some(instruction.span.line));
        let root_before = self.dag.root();
        let (values, mut cause) = self.lower(instruction);
        let text = quotable(self.shared.module.text(instruction.span));
        let mut reason = format!("`{text}` {}", cause.reason);
        let root = Some(self.dag.root()).filter(|root| *root != root_before);
        let subject = values.first().copied().filter(|value| !self.dag[*value].is_leaf()).or(root);
        if let Some(result) = instruction.result
            && !matches!(instruction.opcode, Opcode::Phi | Opcode::Alloca { .. })
        {
            self.define(result, values, &mut reason);
        }
        cause.reason = reason.into();
        self.dag.step_with(cause, subject.map(|value| value.node), None);
    }

    fn lower(&mut self, instruction: &Instruction) -> Built {
        match &instruction.opcode {
            Opcode::Binary(op) => self.binary(instruction, *op),
            Opcode::FNeg => self.direct("build-fneg", Op::Fneg, instruction),
            Opcode::Compare(condition) => self.compare(instruction, *condition),
            Opcode::Cast(op) => self.cast(instruction, *op),
            Opcode::Select => self.select(instruction),
            Opcode::Freeze => self.freeze(instruction),
            Opcode::ExtractElement | Opcode::InsertElement => self.lane_access(instruction),
            Opcode::ShuffleVector(mask) => self.shuffle_vector(instruction, mask),
            Opcode::ExtractValue(path) | Opcode::InsertValue(path) => {
                self.member(instruction, path)
            }
            Opcode::Alloca { .. } => self.alloca(instruction),
            Opcode::GetElementPtr { source } => self.address(instruction, *source),
            Opcode::Load(access) => self.load(instruction, *access),
            Opcode::Store(access) => self.store(instruction, *access),
            Opcode::Call(call) => self.call(instruction, call),
            Opcode::Phi => self.phi(instruction),
            Opcode::Ret => self.ret(instruction),
            Opcode::Br => self.branch(instruction),
            Opcode::Switch => self.switch(instruction),
            Opcode::Unreachable => self.unreachable(),
        }
    }

    fn calls(&mut self) -> Calls<'_> {
        Calls { dag: self.dag, info: self.info, target: self.shared.target }
    }

    /// The chain for a node that writes memory: after everything so far that touches it.
    fn memory_chain(&mut self) -> Value {
        if !self.pending_loads.is_empty() {
            let chain = self.dag.token_factor(&std::mem::take(&mut self.pending_loads));
            self.dag.set_root(chain);
        }
        self.dag.root()
    }

    /// The chain for a node that leaves the block.
    fn control_chain(&mut self) -> Value {
        self.pending_exports.push(self.dag.root());
        self.dag.token_factor(&std::mem::take(&mut self.pending_exports))
    }
}

/// The beginning of an instruction's first line.
fn quotable(text: &str) -> std::borrow::Cow<'_, str> {
    let mut characters = text.char_indices().enumerate();
    match characters.find(|&(count, (_, next))| count == MAX_QUOTED_CHARS || next == '\n') {
        Some((_, (end, _))) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}
