//! Running a tape on one set of inputs.

use dagscope_semantics::eval::{NoValue, Operand};
use dagscope_trace::BooleanContent;
use dagscope_trace::isd::Vt;

use super::tape::{Base, Kind, MemoryAccess, Operation, Slot, Tape};
use super::test_case::{TestCase, mix, widen};
use super::value::{Computation, PartialValue};

/// What a block did.
#[derive(Clone, Debug, Default)]
pub(super) struct Outcome {
    /// The program promises not to get here with these inputs, or the compiler may assume so: it
    /// divides by zero, breaks an assertion, or makes unrelated pointers meet.
    pub invalid: bool,
    /// One for each of the tape's outputs.
    pub outputs: Vec<PartialValue>,
    /// The block that is branched to.
    pub branch: PartialValue,
    /// The last write to each byte between two calls, by address and then by time.
    pub writes: Vec<Write>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Write {
    pub address: u128,
    pub epoch: u32,
    pub byte: PartialValue,
    pub on_stack: bool,
    /// An index into the tape's accesses.
    pub access: usize,
}

/// What the block does, and the value of each slot.
pub(super) fn run(tape: &Tape, case: &TestCase<'_>) -> (Outcome, Vec<PartialValue>) {
    let mut machine = Machine {
        tape,
        case,
        values: Vec::with_capacity(tape.operations.len()),
        outcome: Outcome::default(),
        arguments: Vec::new(),
        operands: Vec::new(),
    };
    for operation in &tape.operations {
        let value = machine.value_of(operation);
        machine.values.push(value);
    }
    let Machine { mut outcome, values, .. } = machine;
    outcome.outputs = tape.outputs.iter().map(|output| values[output.value]).collect();
    outcome.branch = destination(tape, &values);
    outcome.writes.reverse();
    outcome.writes.sort_by_key(|write| (write.address, write.epoch));
    outcome.writes.dedup_by_key(|write| (write.address, write.epoch));
    (outcome, values)
}

fn destination(tape: &Tape, values: &[PartialValue]) -> PartialValue {
    let mut destination = PartialValue::default();
    for &(condition, block) in &tape.branches {
        let condition = values[condition];
        destination.poison |= condition.poison || condition.open & 1 == 1;
        // Some targets test the lowest bit, and some all of them.
        if condition.doubt & 1 == 1
            || (condition.bits & 1 == 0 && condition.bits & !condition.open != 0)
        {
            destination.doubt = u128::MAX;
        }
        if condition.bits & 1 == 1 {
            destination.bits = block.into();
            break;
        }
    }
    destination
}

struct Machine<'a> {
    tape: &'a Tape,
    case: &'a TestCase<'a>,
    values: Vec<PartialValue>,
    outcome: Outcome,
    /// Those of the node being computed, kept here to be reused.
    arguments: Vec<PartialValue>,
    operands: Vec<Operand>,
}

impl Machine<'_> {
    fn value_of(&mut self, operation: &Operation) -> PartialValue {
        let (ty, garbage) = (operation.ty, self.case.garbage);
        let all = ty.mask();
        match &operation.kind {
            Kind::Constant(bits) => PartialValue::exact(*bits),
            Kind::Condition(condition) => PartialValue::exact(*condition as u128),
            Kind::Type(named) => PartialValue::exact(named.bits().into()),
            Kind::Input(key) => PartialValue::exact(self.case.input(*key, ty)),
            Kind::Symbol { key, offset, .. } => {
                let doubt = if self.case.assumptions.addresses_are_unknown { all } else { 0 };
                PartialValue {
                    doubt,
                    ..PartialValue::exact(self.case.address(*key, ty).wrapping_add(*offset) & all)
                }
            }
            Kind::Undefined => PartialValue { open: all, ..PartialValue::exact(garbage & all) },
            Kind::Poison => PartialValue { poison: true, ..PartialValue::exact(garbage & all) },
            Kind::Doubtful(slot) => PartialValue { doubt: all, ..self.values[*slot] },
            Kind::Opaque { key, operands } => self.opaque(*key, operands, ty),
            Kind::Boolean { truth, content } => {
                let truth = self.values[*truth];
                let (true_bits, unknown) = match content {
                    BooleanContent::ZeroOrOne => (1, 0),
                    BooleanContent::ZeroOrNegativeOne => (all, 0),
                    BooleanContent::Undefined | BooleanContent::Unknown => (1, all & !1),
                };
                let fill = |bit: u128| (bit & 1) * true_bits;
                PartialValue {
                    bits: fill(truth.bits),
                    open: fill(truth.open),
                    doubt: fill(truth.doubt) | unknown,
                    ..truth
                }
            }
            Kind::Compute { op, first, result, flags, operands: slots } => {
                self.arguments.clear();
                self.operands.clear();
                for &slot in slots {
                    self.arguments.push(self.values[slot]);
                    self.operands.push(self.operand(slot));
                }
                let (op, first, result, flags) = (*op, *first, *result, *flags);
                let computation = Computation {
                    op,
                    first,
                    result,
                    ty,
                    flags,
                    operands: &self.operands,
                    values: &self.arguments,
                };
                computation.value(garbage).unwrap_or_else(|error| {
                    self.outcome.invalid |= error == NoValue::Undefined;
                    self.opaque(super::key((op, result)), slots, ty)
                })
            }
            Kind::Access(index) => self.access(*index, ty),
        }
    }

    fn operand(&self, slot: Slot) -> Operand {
        let operation = &self.tape.operations[slot];
        match operation.kind {
            Kind::Condition(condition) => Operand::Condition(condition),
            Kind::Type(named) => Operand::Type(named),
            _ => Operand::Bits(self.values[slot].bits, operation.ty),
        }
    }

    /// Equal operands give an equal result, which is all that can be said.
    fn opaque(&self, key: u64, operands: &[Slot], ty: Vt) -> PartialValue {
        let values = || operands.iter().map(|slot| self.values[*slot]);
        let seed = values().fold(key, |seed, value| {
            let bits = value.bits & !value.open;
            mix(mix(seed, bits as u64), (bits >> 64) as u64)
        });
        PartialValue {
            poison: values().any(|value| value.poison),
            ..PartialValue::doubtful(widen(seed), ty)
        }
    }

    fn access(&mut self, index: usize, ty: Vt) -> PartialValue {
        let access = &self.tape.accesses[index];
        let address = self.address(access);
        self.outcome.invalid |= address.poison || address.open != 0;
        let mut loaded = PartialValue::default();
        if access.stored.is_none() {
            for offset in 0..access.bytes {
                let byte = self.case.byte(self.byte_address(access, offset));
                loaded.bits |= u128::from(byte) << self.shift(access, offset);
            }
        }
        for (earlier_index, earlier) in self.tape.accesses[..index].iter().enumerate() {
            if (access.stored.is_some() || earlier.stored.is_some())
                && self.overlap(access, earlier)
            {
                let is_ordered = access.earlier.contains(earlier_index);
                self.outcome.invalid |= !is_ordered || earlier.base != access.base;
                if is_ordered && access.stored.is_none() {
                    self.forward(earlier, access, &mut loaded);
                }
            }
        }
        let doubt = if address.doubt == 0 { 0 } else { u128::MAX };
        if let Some(stored) = access.stored {
            let on_stack = matches!(access.base, Base::Symbol { on_stack: true, .. });
            for offset in 0..access.bytes {
                let mut byte = byte_of(self.values[stored], self.shift(access, offset));
                byte.doubt |= doubt & 0xff;
                let address = self.byte_address(access, offset);
                self.outcome.writes.push(Write {
                    address,
                    epoch: access.epoch,
                    byte,
                    on_stack,
                    access: index,
                });
            }
        }
        let all = ty.mask();
        PartialValue {
            bits: loaded.bits & all,
            open: loaded.open & all,
            doubt: (loaded.doubt | doubt) & all,
            ..loaded
        }
    }

    /// Wherever a symbol lies, an offset from it reaches the same bytes of it.
    fn address(&self, access: &MemoryAccess) -> PartialValue {
        let address = self.values[access.address];
        if self.case.assumptions.addresses_are_unknown
            && self.tape.is_offset_from_symbol(access.address)
        {
            return PartialValue { doubt: 0, ..address };
        }
        address
    }

    fn address_mask(&self, access: &MemoryAccess) -> u128 {
        match self.tape.operations[access.address].ty {
            Vt::I64 if self.case.assumptions.addresses_are_unknown => Vt::Int(56).mask(),
            ty => ty.mask(),
        }
    }

    fn byte_address(&self, access: &MemoryAccess, offset: u32) -> u128 {
        self.values[access.address].bits.wrapping_add(offset.into()) & self.address_mask(access)
    }

    /// Which of an access's bytes lies at `address`.
    fn offset_in(&self, access: &MemoryAccess, address: u128) -> Option<u32> {
        let offset =
            address.wrapping_sub(self.values[access.address].bits) & self.address_mask(access);
        (offset < access.bytes.into()).then_some(offset as u32)
    }

    fn overlap(&self, a: &MemoryAccess, b: &MemoryAccess) -> bool {
        let start = |access: &MemoryAccess| self.values[access.address].bits;
        self.offset_in(a, start(b)).is_some() || self.offset_in(b, start(a)).is_some()
    }

    /// Where in the value the byte at this offset belongs.
    fn shift(&self, access: &MemoryAccess, offset: u32) -> u32 {
        8 * if self.case.assumptions.big_endian { access.bytes - 1 - offset } else { offset }
    }

    /// Puts into `loaded` the bytes that `load` reads from `store`.
    fn forward(&self, store: &MemoryAccess, load: &MemoryAccess, loaded: &mut PartialValue) {
        let Some(stored) = store.stored.map(|slot| self.values[slot]) else { return };
        let doubt = if self.address(store).doubt == 0 { 0 } else { 0xff };
        for offset in 0..load.bytes {
            let Some(from) = self.offset_in(store, self.byte_address(load, offset)) else {
                continue;
            };
            let (byte, shift) =
                (byte_of(stored, self.shift(store, from)), self.shift(load, offset));
            let put = |whole: u128, part: u128| whole & !(0xff << shift) | part << shift;
            *loaded = PartialValue {
                bits: put(loaded.bits, byte.bits),
                open: put(loaded.open, byte.open),
                doubt: put(loaded.doubt, byte.doubt | doubt),
                poison: loaded.poison || byte.poison,
            };
        }
    }
}

fn byte_of(value: PartialValue, shift: u32) -> PartialValue {
    let part = |whole: u128| whole >> shift & 0xff;
    PartialValue {
        bits: part(value.bits),
        open: part(value.open),
        doubt: part(value.doubt),
        ..value
    }
}
