//! Gives each argument and result its registers or its place on the stack.

use dagscope_trace::isd::Vt;
use smallvec::SmallVec;

use crate::dag::Extension;
use crate::parts::breakdown;
use crate::target::{Bank, Target};

/// Where everything goes in a call. The caller and the callee work out the same plan.
#[derive(Clone, Debug, Default)]
pub(crate) struct CallPlan {
    /// One per scalar or vector; an aggregate counts as its members.
    pub arguments: Vec<Slot>,
    pub results: Vec<Slot>,
    /// When the results do not fit the return registers, the hidden first argument that points to
    /// room for them. Their parts are then all in [`Place::Memory`].
    pub result_pointer: Option<Part>,
    /// The bytes of that room.
    pub result_size: u64,
    /// The bytes that the arguments take on the stack.
    pub stack_size: u64,
}

/// One argument or result.
#[derive(Clone, Debug)]
pub(crate) struct Slot {
    pub ty: Vt,
    /// What fills its last part.
    pub extension: Extension,
    /// From the least significant up; for a vector, lane by lane.
    pub parts: SmallVec<[Part; 2]>,
}

/// A piece of a value that has a legal type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Part {
    pub ty: Vt,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Register(u16),
    /// An offset: for an argument from the stack pointer at the call, and for a result from the
    /// result pointer.
    Memory(u64),
}

impl CallPlan {
    pub fn new(
        target: &Target,
        arguments: &[(Vt, Extension)],
        results: &[(Vt, Extension)],
    ) -> Self {
        let mut returned = Allocator::new(target, &target.convention.returns);
        let mut result_slots = returned.slots(results);
        let mut passed = Allocator::new(target, &target.convention.arguments);
        let mut result_pointer = None;
        if returned.size > 0 {
            returned = Allocator::new(target, &[]);
            result_slots = returned.slots(results);
            result_pointer = Some(passed.parts(target.pointer)[0]);
        }
        Self {
            arguments: passed.slots(arguments),
            results: result_slots,
            result_pointer,
            result_size: returned.size,
            stack_size: passed.size.next_multiple_of(target.convention.stack_align),
        }
    }
}

/// The alignment of a part that lies `offset` bytes into the stack or into room for results.
pub(crate) fn align_at(target: &Target, offset: u64) -> u32 {
    1 << (offset | target.convention.stack_align).trailing_zeros()
}

struct Allocator<'a> {
    target: &'a Target,
    banks: &'a [Bank],
    /// How many positions of each bank are taken.
    taken: SmallVec<[usize; 4]>,
    /// How many bytes of memory are.
    size: u64,
}

impl<'a> Allocator<'a> {
    fn new(target: &'a Target, banks: &'a [Bank]) -> Self {
        Self { target, banks, taken: smallvec::smallvec![0; banks.len()], size: 0 }
    }

    fn slots(&mut self, values: &[(Vt, Extension)]) -> Vec<Slot> {
        values
            .iter()
            .map(|&(ty, extension)| Slot { ty, extension, parts: self.parts(ty) })
            .collect()
    }

    fn parts(&mut self, ty: Vt) -> SmallVec<[Part; 2]> {
        let (part, count) = breakdown(self.target, ty);
        if ty.is_vector() && part != ty {
            return (0..ty.lanes()).flat_map(|_| self.parts(ty.element())).collect();
        }
        let mut places = self.registers(part, count as usize);
        let in_registers = places.len() == count as usize;
        while places.len() < count as usize {
            places.push(self.memory(part));
        }
        if self.target.layout.big_endian || in_registers && self.target.convention.reverse_parts {
            places.reverse();
        }
        places.into_iter().map(|place| Part { ty: part, place }).collect()
    }

    /// Up to `count` registers for the parts of one value.
    fn registers(&mut self, part: Vt, count: usize) -> SmallVec<[Place; 2]> {
        let convention = &self.target.convention;
        let mut banks = self.banks.iter().zip(&mut self.taken);
        let Some((registers, taken)) =
            banks.find_map(|(bank, at)| Some((bank.registers(part)?, at)))
        else {
            return SmallVec::new();
        };
        let first =
            if count > 1 && convention.even_pairs { taken.next_multiple_of(2) } else { *taken };
        *taken = first + count;
        match registers.get(first..).unwrap_or_default() {
            free if free.len() < count && convention.whole_arguments => SmallVec::new(),
            free => free.iter().take(count).copied().map(Place::Register).collect(),
        }
    }

    fn memory(&mut self, part: Vt) -> Place {
        let convention = &self.target.convention;
        let size = u64::from(part.bytes()).next_multiple_of(convention.stack_slot);
        let offset = self.size.next_multiple_of(size.min(convention.stack_align));
        self.size = offset + size;
        Place::Memory(offset)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::BuiltinOptions;

    /// The places of the hidden pointer, of each argument and of the result, low part first.
    fn places(target: &str, arguments: &str, result: &str) -> String {
        let options = BuiltinOptions { target: Some(target.into()), ..BuiltinOptions::default() };
        let target = crate::load::load(&options, None).unwrap().target;
        let types = |list: &str| -> Vec<_> {
            list.split(' ').map(|ty| (Vt::parse(ty).unwrap(), Extension::Any)).collect()
        };
        let plan = CallPlan::new(&target, &types(arguments), &types(result));
        let name = |part: &Part| match part.place {
            Place::Register(index) => target.register_name(index).to_owned(),
            Place::Memory(offset) => format!("+{offset}"),
        };
        let slots = plan.arguments.iter().chain(&plan.results);
        let slots = slots.map(|slot| slot.parts.iter().map(name).collect::<Vec<_>>().join(":"));
        plan.result_pointer.iter().map(name).chain(slots).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn avr_counts_down_and_never_splits_an_argument() {
        assert_eq!(places("avr", "i8 i32", "i32"), "r24 r21r20:r23r22 r23r22:r25r24");
        assert!(places("avr", "i64 i64 i32 i8", "i8").ends_with("+0:+2 +4 r24"));
    }

    #[test]
    fn riscv_splits_between_registers_and_stack() {
        let expected = "x10:x11:x12:x13 x14:x15:x16 x17:+0 +4 x10";
        assert_eq!(places("riscv32", "i128 v3i8 f64 i1", "f32"), expected);
    }

    #[test]
    fn powerpc_puts_the_high_half_first_in_an_aligned_pair() {
        assert_eq!(places("ppc-spe", "i32 i64", "i64"), "r3 r6:r5 r4:r3");
    }

    #[test]
    fn a_large_result_goes_through_a_hidden_pointer() {
        assert_eq!(places("riscv32", "i32", "i128"), "x10 x11 +0:+4:+8:+12");
    }
}
