//! Loads and stores.

use dagscope_trace::Indexing;
use dagscope_trace::isd::{Op, Vt};

use super::{NodeParts, Results, Translator, scalar};
use crate::findings::miscompile::tape::{Kind, MemoryAccess, Slot};

impl Translator<'_> {
    pub(super) fn access(&mut self, address: Slot, ty: Vt, stored: Option<Slot>) -> Slot {
        let index = self.tape.accesses.len();
        self.tape.accesses.push(MemoryAccess {
            address,
            base: self.tape.base(address),
            bytes: ty.bytes(),
            stored,
            epoch: self.predecessors.calls,
            earlier: self.predecessors.accesses.clone(),
        });
        self.predecessors.accesses.insert(index);
        let slot = self.push(Kind::Access(index), ty);
        if self.predecessors.has_opaque_store { self.doubtful(slot) } else { slot }
    }

    pub(super) fn load(
        &mut self,
        parts: &NodeParts<'_>,
        base: Slot,
        offset: Slot,
    ) -> Option<Results> {
        let ty = (*parts.types.first()?)?;
        let access = parts.node.memory()?;
        let in_memory = scalar(access.narrow_type.unwrap_or(ty))?;
        let (address, moved) = self.addresses(access.indexing, base, offset);
        let mut value = self.access(address, in_memory, None);
        // The compiler may rely on what a store left in the bits beyond an odd width.
        if access.operands[0].has_range || in_memory.bits() % 8 != 0 {
            value = self.doubtful(value);
        }
        let extension = if ty.is_float() { Op::FpExtend } else { access.extension.op() };
        let value = self.resized(value, ty, extension);
        Some((std::iter::once(value).chain(moved).collect(), None))
    }

    pub(super) fn store(
        &mut self,
        parts: &NodeParts<'_>,
        value: Slot,
        base: Slot,
        offset: Slot,
    ) -> Option<Results> {
        let ty = scalar(self.dag.type_of(parts.data[0])?)?;
        let access = parts.node.memory()?;
        let in_memory = scalar(access.narrow_type.unwrap_or(ty))?;
        let (address, moved) = self.addresses(access.indexing, base, offset);
        let mut value = match in_memory {
            narrow if narrow == ty => value,
            narrow => self.compute(
                if ty.is_float() { Op::FpRound } else { Op::Truncate },
                narrow,
                &[value],
            ),
        };
        if in_memory.bits() % 8 != 0 {
            value = self.resized(value, Vt::Int(8 * in_memory.bytes()), Op::AnyExtend);
        }
        self.access(address, in_memory, Some(value));
        Some((moved.into_iter().collect(), None))
    }

    /// The address that is accessed, and the one that an indexed access gives back.
    fn addresses(
        &mut self,
        indexing: Option<Indexing>,
        base: Slot,
        offset: Slot,
    ) -> (Slot, Option<Slot>) {
        let Some(indexing) = indexing else { return (base, None) };
        let ty = self.type_of(base);
        let offset = self.resized(offset, ty, Op::SignExtend);
        let mut moved =
            self.compute(if indexing.downwards { Op::Sub } else { Op::Add }, ty, &[base, offset]);
        if indexing.downwards {
            // Targets disagree on the sign of the offset here.
            moved = self.doubtful(moved);
        }
        (if indexing.before_access { moved } else { base }, Some(moved))
    }
}
