//! Formal arguments, calls and returns, by the target's convention.
//!
//! This is the work of LLVM's `LowerFormalArguments`, `LowerCall` and `LowerReturn`. Values may
//! have any type: they are split into legal parts here, so the legalizers can make calls too.
//! There are no tail calls, and variable arguments travel like fixed ones.

use dagscope_trace::Value;
use dagscope_trace::isd::{Op, Vt};

use super::call_plan::{CallPlan, Part, Place, Slot, align_at};
use super::dag::{Dag, Extension, Memory, Operands, Payload, Register};
use super::function::{FrameObject, FunctionInfo};
use super::parts::{join, split};
use super::target::Target;

/// The result of a runtime routine without side effects, such as `__divsi3`, by its usual name.
///
/// The call hangs on the entry token. Only the use of its result keeps it alive.
pub(crate) fn libcall(
    dag: &mut Dag,
    info: &mut FunctionInfo,
    target: &Target,
    name: &str,
    arguments: &[(Value, Extension)],
    result: Vt,
) -> Value {
    let mut calls = Calls { dag, info, target };
    let callee = calls.routine(name);
    calls.call(Dag::ENTRY, callee, arguments, &[(result, Extension::Any)]).0[0]
}

/// Makes the nodes that move values into and out of functions.
pub(crate) struct Calls<'a> {
    pub dag: &'a mut Dag,
    pub info: &'a mut FunctionInfo,
    pub target: &'a Target,
}

/// The chain so far, and the glue that holds the next node to the last.
#[derive(Clone, Copy)]
struct Sequence {
    chain: Value,
    glue: Option<Value>,
}

impl Calls<'_> {
    /// The callee for a runtime routine, by its usual name.
    pub fn routine(&mut self, name: &str) -> Value {
        let name = Payload::Symbol(self.target.libcall_name(name).into());
        self.dag.leaf(Op::TargetExternalSymbol, self.target.pointer, name)
    }

    /// One of the current function's own arguments, in its entry block.
    pub fn receive(&mut self, slot: &Slot) -> Value {
        let parts: Operands = slot.parts.iter().map(|part| self.receive_part(*part)).collect();
        join(self.dag, &parts, slot.ty, slot.extension)
    }

    pub fn receive_part(&mut self, Part { ty, place }: Part) -> Value {
        match place {
            Place::Register(physical) => {
                let vreg = self.info.new_vreg(ty);
                self.info.live_ins.push((physical, vreg));
                copy_from(self.dag, Dag::ENTRY, Register::Virtual(vreg), ty)
            }
            Place::Memory(offset) => {
                let align = align_at(self.target, offset);
                let index = self.info.add_frame_object(FrameObject {
                    size: ty.bytes().into(),
                    align: align.into(),
                    incoming_offset: Some(offset),
                });
                let pointer = self.dag.frame_index(index);
                let memory = Memory::new(ty, align, format!("%fixed-stack.{index}"));
                self.dag.load(ty, Dag::ENTRY, pointer, memory).0
            }
        }
    }

    /// Leaves the current function. `room` is the result pointer, if its plan has one.
    pub fn ret(&mut self, chain: Value, values: &[Value], room: Option<Value>) -> Value {
        let slots = self.info.plan.results.clone();
        let parts = self.split_all(values.iter().copied().zip(&slots));
        let chain = room.map_or(chain, |room| self.store_parts(chain, &parts, room, ""));
        let (sequence, registers) = self.copy_to_registers(chain, &parts);
        let operands: Operands =
            [sequence.chain].into_iter().chain(registers).chain(sequence.glue).collect();
        Value::new(self.dag.node(self.target.convention.return_node, &[Vt::Chain], &operands), 0)
    }

    /// A whole call sequence: its results, and the chain after it.
    pub fn call(
        &mut self,
        chain: Value,
        callee: Value,
        arguments: &[(Value, Extension)],
        results: &[(Vt, Extension)],
    ) -> (Operands, Value) {
        let target = self.target;
        let types: Vec<_> =
            arguments.iter().map(|&(value, how)| (self.dag.ty(value), how)).collect();
        let plan = CallPlan::new(target, &types, results);
        let room = plan.result_pointer.map(|_| {
            let index = self.info.stack_temporary(plan.result_size, target.convention.stack_align);
            self.dag.frame_index(index)
        });
        let mut parts: Vec<(Part, Value)> = plan.result_pointer.zip(room).into_iter().collect();
        parts.extend(self.split_all(arguments.iter().map(|pair| pair.0).zip(&plan.arguments)));

        let sizes =
            [plan.stack_size, 0].map(|n| self.dag.target_constant(n.into(), target.pointer));
        let mut chain = self.glued(Sequence { chain, glue: None }, Op::CallseqStart, &sizes).chain;
        if plan.stack_size > 0 {
            let stack_pointer = Register::Physical(target.convention.stack_pointer);
            let base = copy_from(self.dag, chain, stack_pointer, target.pointer);
            chain = self.store_parts(chain, &parts, base, "stack");
        }
        let (sequence, mut operands) = self.copy_to_registers(chain, &parts);
        operands.insert(0, callee);
        let sequence = self.glued(sequence, target.convention.call_node, &operands);
        let sequence = self.glued(sequence, Op::CallseqEnd, &sizes);
        self.take_results(sequence, &plan, room)
    }

    fn take_results(
        &mut self,
        mut sequence: Sequence,
        plan: &CallPlan,
        room: Option<Value>,
    ) -> (Operands, Value) {
        let mut loads = Vec::new();
        let mut values = Operands::new();
        for slot in &plan.results {
            let mut parts = Operands::new();
            for &Part { ty, place } in &slot.parts {
                if let Place::Register(physical) = place {
                    let register = self.dag.register(Register::Physical(physical), ty);
                    let operands: Operands =
                        [sequence.chain, register].into_iter().chain(sequence.glue).collect();
                    let id = self.dag.node(Op::CopyFromReg, &[ty, Vt::Chain, Vt::Glue], &operands);
                    sequence = Sequence { chain: Value::new(id, 1), glue: Some(Value::new(id, 2)) };
                    parts.push(Value::new(id, 0));
                } else if let (Place::Memory(offset), Some(room)) = (place, room) {
                    let (pointer, memory) = self.access(room, offset, ty, "");
                    let (value, chain) = self.dag.load(ty, sequence.chain, pointer, memory);
                    parts.push(value);
                    loads.push(chain);
                }
            }
            values.push(join(self.dag, &parts, slot.ty, slot.extension));
        }
        (values, if loads.is_empty() { sequence.chain } else { self.dag.token_factor(&loads) })
    }

    fn split_all<'s>(
        &mut self,
        values: impl Iterator<Item = (Value, &'s Slot)>,
    ) -> Vec<(Part, Value)> {
        let mut parts = Vec::new();
        for (value, slot) in values {
            let pieces = split(self.dag, self.target, value, slot.extension);
            parts.extend(slot.parts.iter().copied().zip(pieces));
        }
        parts
    }

    /// Stores those of the parts that go in memory, and gives the chain after that.
    fn store_parts(
        &mut self,
        chain: Value,
        parts: &[(Part, Value)],
        base: Value,
        name: &str,
    ) -> Value {
        let mut stores = Vec::new();
        for &(part, value) in parts {
            if let Place::Memory(offset) = part.place {
                let (pointer, memory) = self.access(base, offset, part.ty, name);
                stores.push(self.dag.store(chain, value, pointer, memory));
            }
        }
        self.dag.token_factor(&stores)
    }

    fn access(&mut self, base: Value, offset: u64, ty: Vt, name: &str) -> (Value, Memory) {
        let whole = Memory::new(ty, align_at(self.target, 0), name);
        (self.dag.offset_pointer(base, offset as u32), whole.part(ty, offset as u32))
    }

    /// Copies those of the parts that go in registers, glued so that nothing comes between the
    /// copies and their user. Gives the registers too.
    fn copy_to_registers(&mut self, chain: Value, parts: &[(Part, Value)]) -> (Sequence, Operands) {
        let mut sequence = Sequence { chain, glue: None };
        let mut registers = Operands::new();
        for &(part, value) in parts {
            if let Place::Register(physical) = part.place {
                let register = self.dag.register(Register::Physical(physical), part.ty);
                sequence = self.glued(sequence, Op::CopyToReg, &[register, value]);
                registers.push(register);
            }
        }
        (sequence, registers)
    }

    fn glued(&mut self, after: Sequence, op: Op, operands: &[Value]) -> Sequence {
        let operands: Operands =
            [after.chain].into_iter().chain(operands.iter().copied()).chain(after.glue).collect();
        let id = self.dag.node(op, &[Vt::Chain, Vt::Glue], &operands);
        Sequence { chain: Value::new(id, 0), glue: Some(Value::new(id, 1)) }
    }
}

/// The value of a `CopyFromReg` without glue. The node's second result is a chain.
pub(crate) fn copy_from(dag: &mut Dag, chain: Value, register: Register, ty: Vt) -> Value {
    let register = dag.register(register, ty);
    Value::new(dag.node(Op::CopyFromReg, &[ty, Vt::Chain], &[chain, register]), 0)
}
