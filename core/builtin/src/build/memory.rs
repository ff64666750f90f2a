//! Addresses, loads and stores.

use dagscope_trace::Value;
use dagscope_trace::isd::{Flags, Op, Vt, sign_extend};
use smallvec::smallvec;

use super::blocks::Home;
use super::{Builder, Built};
use crate::dag::{Extension, Memory, Operands, cause};
use crate::ir::{self, Instruction, Operand, TypeId};

impl Builder<'_> {
    pub(super) fn alloca(&mut self, instruction: &Instruction) -> Built {
        let index = match instruction.result.map(|id| self.shared.homes[id.index()]) {
            Some(Home::Frame(index)) => index,
            _ => unreachable!("every alloca is given a frame object"),
        };
        let size = self.info.frame[index as usize].size;
        let reason = format!("makes no node: its users get FrameIndex<{index}>, of {size} bytes.");
        (smallvec![], cause("build-alloca", reason))
    }

    pub(super) fn address(&mut self, instruction: &Instruction, source: TypeId) -> Built {
        let ty = self.vt(instruction.ty);
        let base = self.scalar(&instruction.operands[0]);
        let mut address = self.splat(base, ty);
        let never_wraps = instruction.flags.contains(Flags::NUW);
        let stays_inside = instruction.flags.contains(Flags::INBOUNDS);
        for term in self.shared.module.types.address_terms(source, &instruction.operands[1..]) {
            let offset = match term.scale {
                0 => self.dag.constant(term.offset.into(), ty),
                scale => self.scaled_index(term.index, scale, ty),
            };
            let constant = self.dag.as_signed(offset);
            let goes_up = stays_inside && constant.is_some_and(|offset| offset >= 0);
            let flags = if never_wraps || goes_up { Flags::NUW } else { Flags::NONE };
            address = self.dag.get_flagged(Op::Add, ty, &[address, offset], flags);
        }
        let reason = if address == base {
            "makes no node: it adds nothing to the pointer."
        } else {
            "becomes plain arithmetic: each index, times its element's size, is added to the pointer."
        };
        (smallvec![address], cause("build-address", reason))
    }

    fn scaled_index(&mut self, index: &Operand, scale: u64, ty: Vt) -> Value {
        if let Some(bits) = index.bits() {
            let index = sign_extend(bits, self.vt(index.ty).bits());
            return self.dag.constant(index.wrapping_mul(scale.into()).cast_unsigned(), ty);
        }
        let index = self.scalar(index);
        let index = self.splat(index, ty);
        let index = self.dag.resize(index, ty, Extension::Sign);
        match u128::from(scale) & ty.element().mask() {
            scale if scale.is_power_of_two() => {
                self.dag.with_constant(Op::Shl, index, scale.ilog2())
            }
            scale => self.dag.with_constant(Op::Mul, index, scale),
        }
    }

    pub(super) fn load(&mut self, instruction: &Instruction, access: ir::Access) -> Built {
        let base = self.scalar(&instruction.operands[0]);
        let whole = self.accessed(&instruction.operands[0], instruction.ty, access);
        let chain = if whole.volatile { self.memory_chain() } else { self.dag.root() };
        let loads = self.shared.leaves.of(instruction.ty).iter().map(|leaf| {
            let pointer = self.dag.offset_pointer(base, leaf.offset);
            self.dag.load(leaf.ty, chain, pointer, whole.part(leaf.ty, leaf.offset))
        });
        let (values, chains): (Operands, Operands) = loads.unzip();
        self.pending_loads.extend(chains);
        let reason = if whole.volatile {
            self.memory_chain();
            "becomes a load. It is volatile, so the chain orders it with every other access."
        } else {
            "becomes a load, chained after the last write. Loads stay unordered among themselves."
        };
        (values, cause("build-load", reason))
    }

    pub(super) fn store(&mut self, instruction: &Instruction, access: ir::Access) -> Built {
        let (stored, pointer) = (&instruction.operands[0], &instruction.operands[1]);
        let (values, base) = (self.values(stored), self.scalar(pointer));
        let whole = self.accessed(pointer, stored.ty, access);
        let chain = self.memory_chain();
        let stores = self.shared.leaves.of(stored.ty).iter().zip(values).map(|(leaf, value)| {
            let pointer = self.dag.offset_pointer(base, leaf.offset);
            self.dag.store(chain, value, pointer, whole.part(leaf.ty, leaf.offset))
        });
        let stores: Operands = stores.collect();
        self.follow(&stores);
        let reason = "becomes a store, chained after every access so far. Later ones follow it.";
        (smallvec![], cause("build-store", reason))
    }

    /// Makes all later accesses follow these, which follow the root.
    pub(super) fn follow(&mut self, chains: &[Value]) {
        if !chains.is_empty() {
            let root = self.dag.token_factor(chains);
            self.dag.set_root(root);
        }
    }

    fn accessed(&self, pointer: &Operand, ty: TypeId, access: ir::Access) -> Memory {
        let align = access.align.unwrap_or_else(|| self.shared.module.types.align(ty));
        self.memory_at(pointer, align, access.is_volatile)
    }

    /// The memory that `pointer` points to, of which accesses take [`Memory::part`]s.
    pub(super) fn memory_at(&self, pointer: &Operand, align: u64, volatile: bool) -> Memory {
        let place = match pointer.value {
            ir::Value::Local(id) => format!("%ir.{}", self.shared.function.locals[id.index()].name),
            ir::Value::Global(id) => format!("@{}", self.shared.module.global(id).name),
            _ => String::new(),
        };
        Memory { volatile, ..Memory::new(Vt::I8, align.min(1 << 31) as u32, place) }
    }
}
