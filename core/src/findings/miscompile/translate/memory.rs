//! Loads and stores.

use super::{Results, Site, Translator, scalar};
use crate::findings::miscompile::details::{self, Extension};
use crate::findings::miscompile::tape::{Kind, MemoryAccess, Slot};
use crate::isd::{Op, Vt};

impl Translator<'_> {
    pub(super) fn access(&mut self, address: Slot, ty: Vt, stored: Option<Slot>) -> Slot {
        let index = self.tape.accesses.len();
        self.tape.accesses.push(MemoryAccess {
            address,
            base: self.tape.base(address),
            bytes: ty.bytes(),
            stored,
            epoch: self.past.calls,
            earlier: self.past.accesses.clone(),
        });
        self.past.accesses.insert(index);
        let slot = self.push(Kind::Access(index), ty);
        if self.past.has_opaque_store { self.doubtful(slot) } else { slot }
    }

    pub(super) fn load(&mut self, site: &Site<'_>, base: Slot, offset: Slot) -> Option<Results> {
        let ty = (*site.types.first()?)?;
        let access =
            details::access(site.node.details(), ty).filter(|access| !access.ty.is_vector())?;
        let (address, moved) = self.addresses(access, base, offset);
        let mut value = self.access(address, access.ty, None);
        // The compiler may rely on what a store left in the bits beyond an odd width.
        if access.has_range || access.ty.bits() % 8 != 0 {
            value = self.doubtful(value);
        }
        let extension = match access.extension {
            _ if ty.is_float() => Op::FpExtend,
            Extension::Any => Op::AnyExtend,
            Extension::Sign => Op::SignExtend,
            Extension::Zero => Op::ZeroExtend,
        };
        let value = self.resized(value, ty, extension);
        Some((std::iter::once(value).chain(moved).collect(), None))
    }

    pub(super) fn store(
        &mut self,
        site: &Site<'_>,
        value: Slot,
        base: Slot,
        offset: Slot,
    ) -> Option<Results> {
        let ty = scalar(self.dag.type_of(site.data[0])?)?;
        let access =
            details::access(site.node.details(), ty).filter(|access| !access.ty.is_vector())?;
        let (address, moved) = self.addresses(access, base, offset);
        let mut value = match access.ty {
            narrow if narrow == ty => value,
            narrow => self.compute(
                if ty.is_float() { Op::FpRound } else { Op::Truncate },
                narrow,
                &[value],
            ),
        };
        if access.ty.bits() % 8 != 0 {
            value = self.resized(value, Vt::Int(8 * access.ty.bytes()), Op::AnyExtend);
        }
        self.access(address, access.ty, Some(value));
        Some((moved.into_iter().collect(), None))
    }

    /// The address that is accessed, and the one that an indexed access gives back.
    fn addresses(
        &mut self,
        access: details::Access,
        base: Slot,
        offset: Slot,
    ) -> (Slot, Option<Slot>) {
        let Some(indexing) = access.indexing else { return (base, None) };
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
