//! Values on their way into and out of calls that no emitted code makes or answers: the first
//! call of a run, and calls of the library.

use dagscope_trace::Monitor;
use dagscope_trace::isd::{Vt, sign_extend};

use super::library::Routine;
use super::processor::Processor;
use super::{GARBAGE, Outcome};
use crate::call_plan::{CallPlan, Part, Place, Slot};
use crate::dag::{Extension, Payload};

/// So many bytes that a library function goes through count as one instruction.
const BYTES_PER_STEP: u64 = 64;

impl Processor<'_> {
    /// Calls a function of the module. A vector is as many values as it has lanes.
    pub fn call_from_outside(
        &mut self,
        function: usize,
        arguments: &[u128],
        monitor: &Monitor,
    ) -> Outcome<Vec<u128>> {
        let plan = &self.code.functions[function].0.plan;
        let align = self.code.target.convention.stack_align;
        let room = self.push(plan.result_size, align)?;
        let stack = self.push(plan.stack_size, align)?;
        if let Some(part) = plan.result_pointer {
            self.put_part(part, room.into(), stack)?;
        }
        self.put(&plan.arguments, arguments, stack)?;
        self.run(function, monitor)?;
        self.take(&plan.results, room)
    }

    /// Carries out a call instruction, whose callee operand has this value.
    pub fn call(&mut self, callee: &Payload, address: u128) -> Outcome<()> {
        let (module, target) = (&self.code.module, &self.code.target);
        let name = match callee {
            Payload::Symbol(name) => name,
            _ => {
                let id = self.memory.function_at(address as u64);
                let id =
                    id.ok_or_else(|| format!("there is no function at address {address:#x}"))?;
                if let Some(function) = self.function_of[id.index()] {
                    return self.enter(function);
                }
                module.global(id).name.as_str()
            }
        };
        let routine = Routine::named(target.usual_libcall_name(name), target).ok_or_else(|| {
            format!("@{name} has no code here, and is not one of the library functions that are modelled")
        })?;
        let passed = |ty: &Vt| (*ty, Extension::Any);
        let parameters: Vec<_> = routine.parameters.iter().map(passed).collect();
        let plan = CallPlan::new(target, &parameters, &[passed(&routine.result)]);
        let stack = self.stack_pointer();
        let room = plan.result_pointer.map_or(Ok(0), |part| self.take_part(part, stack))?;
        let arguments = self.take(&plan.arguments, stack)?;
        let (result, bytes) = routine.call(&arguments, &mut self.memory)?;
        self.steps += bytes / BYTES_PER_STEP;
        self.put(&plan.results, &[result], room as u64)
    }

    /// `base` is the address from which places in memory count.
    fn put(&mut self, slots: &[Slot], values: &[u128], base: u64) -> Outcome<()> {
        for ((slot, parts), value) in lanes(slots).zip(values) {
            let ty = slot.ty.element();
            let mut bits = match slot.extension {
                Extension::Sign => sign_extend(*value, ty.bits()) as u128,
                Extension::Zero => value & ty.mask(),
                Extension::Any => value & ty.mask() | GARBAGE & !ty.mask(),
            };
            for part in parts {
                self.put_part(*part, bits, base)?;
                bits >>= part.ty.bits();
            }
        }
        Ok(())
    }

    fn take(&self, slots: &[Slot], base: u64) -> Outcome<Vec<u128>> {
        let join = |bits: u128, part: &Part| -> Outcome<u128> {
            Ok(bits << part.ty.bits() | self.take_part(*part, base)?)
        };
        let value = |(slot, parts): (&Slot, &[Part])| {
            Ok(parts.iter().rev().try_fold(0, join)? & slot.ty.element().mask())
        };
        lanes(slots).map(value).collect()
    }

    fn put_part(&mut self, part: Part, bits: u128, base: u64) -> Outcome<()> {
        match part.place {
            Place::Register(number) => self.physical[usize::from(number)] = bits as u64,
            Place::Memory(offset) => self.memory.store(base.wrapping_add(offset), part.ty, bits)?,
        }
        Ok(())
    }

    fn take_part(&self, part: Part, base: u64) -> Outcome<u128> {
        match part.place {
            Place::Register(number) => {
                Ok(u128::from(self.physical[usize::from(number)]) & part.ty.mask())
            }
            Place::Memory(offset) => self.memory.load(base.wrapping_add(offset), part.ty),
        }
    }
}

/// Each scalar and each lane of a vector, with its parts.
pub(super) fn lanes(slots: &[Slot]) -> impl Iterator<Item = (&Slot, &[Part])> {
    slots.iter().flat_map(|slot| {
        let each = (slot.parts.len() / slot.ty.lanes() as usize).max(1);
        slot.parts.chunks(each).map(move |parts| (slot, parts))
    })
}
