//! Finds what the built-in pipeline cannot lower, and gives IR types their value types.

use std::rc::Rc;

use dagscope_trace::isd::{Float, Vt};
use rustc_hash::FxHashMap;

use super::intrinsic_table::{Intrinsic, intrinsic_name};
use crate::ir::{
    Function, Instruction, MAX_LANES, Module, Opcode, Operand, Span, Type, TypeId, Value,
};

/// A scalar or vector inside a value.
#[derive(Clone, Copy, Debug)]
pub(super) struct Leaf {
    pub ty: Vt,
    /// In bytes, when the value is in memory.
    pub offset: u32,
}

/// The leaves of every type that a function's values have, as LLVM's `ComputeValueVTs` finds them.
#[derive(Debug, Default)]
pub(super) struct Leaves(FxHashMap<TypeId, Rc<[Leaf]>>);

impl Leaves {
    pub fn of(&self, ty: TypeId) -> &[Leaf] {
        self.0.get(&ty).map_or(&[], |leaves| leaves)
    }
}

/// The leaves of the function's types, or the first construct in it that is not supported.
pub(super) fn check(
    module: &Module,
    function: &Function,
    pointer: Vt,
) -> Result<Leaves, (Span, String)> {
    let mut checker = Checker { module, pointer, leaves: Leaves::default() };
    let signature = &function.signature;
    for passing in signature.parameters.iter().chain([&signature.result]) {
        checker.ty(passing.ty).map_err(|construct| (function.header, construct))?;
    }
    for (number, block) in function.blocks.iter().enumerate() {
        for instruction in &block.instructions {
            let checked = checker.instruction(instruction, number == 0);
            checked.map_err(|construct| (instruction.span, construct))?;
        }
    }
    Ok(checker.leaves)
}

struct Checker<'a> {
    module: &'a Module,
    pointer: Vt,
    leaves: Leaves,
}

impl Checker<'_> {
    fn instruction(&mut self, instruction: &Instruction, in_entry: bool) -> Result<(), String> {
        self.ty(instruction.ty)?;
        instruction.operands.iter().try_for_each(|operand| self.operand(operand))?;
        match &instruction.opcode {
            Opcode::Alloca { .. }
                if !in_entry || instruction.operands.iter().any(|count| count.bits().is_none()) =>
            {
                Err("an alloca of variable size or outside the entry block".to_owned())
            }
            Opcode::Call(call) => {
                self.operand(&call.callee)?;
                let Some(name) = intrinsic_name(self.module, call) else { return Ok(()) };
                let intrinsic = Intrinsic::named(name).ok_or(format!("the intrinsic @{name}"))?;
                let types = |ty| self.leaves.of(ty).iter().map(|leaf| leaf.ty).collect::<Vec<Vt>>();
                let arguments: Vec<Vec<Vt>> =
                    instruction.operands.iter().map(|operand| types(operand.ty)).collect();
                let fits = arguments.iter().all(|argument| argument.len() == 1)
                    && intrinsic.fits(&types(instruction.ty), &arguments.concat(), self.pointer);
                if fits || matches!(intrinsic, Intrinsic::Marker) {
                    return Ok(());
                }
                Err(format!("@{name} with these types"))
            }
            _ => Ok(()),
        }
    }

    fn operand(&mut self, operand: &Operand) -> Result<(), String> {
        self.ty(operand.ty)?;
        match &operand.value {
            Value::Members(members) => members.iter().try_for_each(|member| self.operand(member)),
            Value::Splat(lane) => self.operand(lane),
            Value::Expression(expression) => self.instruction(expression, false),
            _ => Ok(()),
        }
    }

    fn ty(&mut self, ty: TypeId) -> Result<Rc<[Leaf]>, String> {
        if let Some(leaves) = self.leaves.0.get(&ty) {
            return Ok(Rc::clone(leaves));
        }
        let types = &self.module.types;
        let one = |ty| Rc::from([Leaf { ty, offset: 0 }]);
        let leaves = match *types.get(ty) {
            Type::Void => Rc::default(),
            Type::Int(bits @ ..=128) => one(Vt::Int(bits)),
            Type::Float(format @ (Float::Single | Float::Double)) => one(Vt::Float(format)),
            Type::Pointer => one(self.pointer),
            Type::Vector { element, count: count @ ..=MAX_LANES } => {
                one(self.ty(element)?[0].ty.vector(count))
            }
            Type::Array { element, count } if count == 0 || self.ty(element)?.is_empty() => {
                Rc::default()
            }
            Type::Array { .. } | Type::Struct { .. } => self.members(ty)?.into(),
            _ => return Err(format!("the type {}", types.display(ty))),
        };
        self.leaves.0.insert(ty, Rc::clone(&leaves));
        Ok(leaves)
    }

    fn members(&mut self, ty: TypeId) -> Result<Vec<Leaf>, String> {
        let types = &self.module.types;
        let (mut leaves, mut scalars) = (Vec::new(), 0);
        for index in 0..types.member_count(ty).unwrap_or(0) {
            let start = types.member_offset(ty, index) as u32;
            let member = self.ty(types.member(ty, index).unwrap_or(TypeId::VOID))?;
            leaves.extend(
                member.iter().map(|leaf| Leaf { offset: start.wrapping_add(leaf.offset), ..*leaf }),
            );
            scalars += member.iter().map(|leaf| leaf.ty.lanes()).sum::<u32>();
            if scalars > MAX_LANES {
                return Err(format!("a struct or array value of over {MAX_LANES} scalars"));
            }
        }
        Ok(leaves)
    }
}
