//! The function's own parameters, and its calls.

use dagscope_trace::Value;
use dagscope_trace::isd::{Op, Vt};

use super::intrinsic_table::{Intrinsic, intrinsic_name};
use super::{Builder, Built};
use crate::call_plan::{Part, Place};
use crate::dag::{Extension, Memory, Operands, cause};
use crate::ir::{self, Call, GlobalKind, Instruction, LocalId, Operand, Passing, Signature};

impl Builder<'_> {
    /// One step for each parameter.
    pub(super) fn formal_arguments(&mut self) {
        let function = self.shared.function;
        self.dag.set_line(Some(function.header.line));
        let plan = self.info.plan.clone();
        if let Some((part, vreg)) = plan.result_pointer.zip(self.shared.result_pointer) {
            let pointer = self.calls().receive_part(part);
            self.export(&[pointer], vreg);
            let reason = format!(
                "The result is too large for the return registers, so a hidden pointer to room for \
                 it arrives in {}.",
                self.places(&[part])
            );
            self.dag.step("build-argument", reason, Some(pointer.node));
        }
        let mut slots = &plan.arguments[..];
        for (index, parameter) in function.signature.parameters.iter().enumerate() {
            let (own, rest) = slots.split_at(self.shared.leaves.of(parameter.ty).len());
            slots = rest;
            let values: Operands = own.iter().map(|slot| self.calls().receive(slot)).collect();
            let parts: Vec<Part> = own.iter().flat_map(|slot| slot.parts.iter().copied()).collect();
            let name = &function.locals[index].name;
            let mut reason = format!("The argument %{name} arrives in {}.", self.places(&parts));
            let subject = values.first().map(|value| value.node);
            self.define(LocalId(index as u32), values, &mut reason);
            self.dag.step("build-argument", reason, subject);
        }
    }

    /// Such as "$x16, $x17 and the stack".
    fn places(&self, parts: &[Part]) -> String {
        let names = parts.iter().map(|part| match part.place {
            Place::Register(index) => format!("${}", self.shared.target.register_name(index)),
            Place::Memory(_) => "the stack".to_owned(),
        });
        let mut names: Vec<String> = names.collect();
        names.dedup();
        match &names[..] {
            [] => "no register".to_owned(),
            [only] => only.clone(),
            [rest @ .., last] => format!("{} and {last}", rest.join(", ")),
        }
    }

    pub(super) fn call(&mut self, instruction: &Instruction, call: &Call) -> Built {
        if let Some(intrinsic) = intrinsic_name(self.shared.module, call).and_then(Intrinsic::named)
        {
            return self.intrinsic(intrinsic, instruction, call);
        }
        let declared = self.declaration(&call.callee);
        let mut arguments = Vec::new();
        let mut note = "";
        for (index, operand) in instruction.operands.iter().enumerate() {
            let declared = declared.and_then(|signature| signature.parameters.get(index));
            let passing = merged(&call.signature.parameters[index], declared);
            let mut values = self.values(operand);
            if let (Some(ty), ir::TypeId::POINTER) = (passing.by_value, passing.ty) {
                values[0] = self.private_copy(operand, values[0], ty, passing.align);
                note = " A byval argument is first copied to the frame, and the copy is passed.";
            }
            arguments
                .extend(values.into_iter().zip(self.shared.passed(&passing).map(|leaf| leaf.1)));
        }
        let result = merged(&call.signature.result, declared.map(|signature| &signature.result));
        let results: Vec<_> = self.shared.passed(&result).collect();
        let callee = match call.callee.value {
            ir::Value::Global(id) => self.global(Op::TargetGlobalAddress, id),
            _ => self.scalar(&call.callee),
        };
        let chain = self.memory_chain();
        let (values, chain) = self.calls().call(chain, callee, &arguments, &results);
        self.dag.set_root(chain);
        let reason = format!(
            "becomes a call sequence. Glue holds the copies to and from the convention's \
             registers next to the call, so that nothing overwrites them.{note}"
        );
        (values, cause("build-call", reason))
    }

    fn declaration<'s>(&self, callee: &Operand) -> Option<&'s Signature>
    where
        Self: 's,
    {
        let module = self.shared.module;
        let ir::Value::Global(id) = callee.value else { return None };
        match &module.global(module.resolve(id)).kind {
            GlobalKind::Function(signature) => Some(signature),
            _ => None,
        }
    }

    /// The address of a copy, in this function's frame, of the `ty` at `pointer`.
    fn private_copy(
        &mut self,
        operand: &Operand,
        pointer: Value,
        ty: ir::TypeId,
        align: Option<u64>,
    ) -> Value {
        let types = &self.shared.module.types;
        let from = self.memory_at(operand, align.unwrap_or(types.align(ty)), false);
        let index = self.info.stack_temporary(types.size(ty).max(1), from.align.into());
        let to = Memory::new(Vt::I8, from.align, format!("%stack.{index}"));
        let copy = self.dag.frame_index(index);
        let length = self.dag.constant(types.size(ty).into(), self.shared.target.pointer);
        self.copy("memcpy", &(copy, to), &(pointer, from), length);
        copy
    }
}

/// As in LLVM, an attribute counts whether the call or the callee's declaration has it.
fn merged(at_call: &Passing, declared: Option<&Passing>) -> Passing {
    let Some(declared) = declared.filter(|declared| declared.ty == at_call.ty) else {
        return *at_call;
    };
    let is_open = at_call.extension == Extension::Any;
    Passing {
        ty: at_call.ty,
        extension: if is_open { declared.extension } else { at_call.extension },
        by_value: at_call.by_value.or(declared.by_value),
        align: at_call.align.or(declared.align),
    }
}
