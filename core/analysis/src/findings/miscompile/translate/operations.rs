//! Adding single operations to the tape.

use dagscope_trace::isd::{CondCode, Flags, Op, Vt, sign_extend};

use super::{Slots, Translator};
use crate::findings::miscompile::tape::{Kind, Operation, Slot};

impl Translator<'_> {
    pub(super) fn push(&mut self, kind: Kind, ty: Vt) -> Slot {
        self.tape.operations.push(Operation { kind, ty });
        self.tape.operations.len() - 1
    }

    pub(super) fn type_of(&self, slot: Slot) -> Vt {
        self.tape.operations[slot].ty
    }

    pub(super) fn compute(&mut self, op: Op, ty: Vt, operands: &[Slot]) -> Slot {
        let operands = Slots::from_slice(operands);
        self.push(Kind::Compute { op, first: ty, result: 0, flags: Flags::NONE, operands }, ty)
    }

    pub(super) fn operation(
        &mut self,
        op: Op,
        first: Vt,
        result: usize,
        flags: Flags,
        operands: Slots,
    ) -> Slot {
        let is_wide = result == 0 || matches!(op, Op::SmulLohi | Op::UmulLohi);
        let on_floats =
            first.is_float() || operands.iter().any(|slot| self.type_of(*slot).is_float());
        let kind = Kind::Compute { op, first, result, flags, operands };
        let slot = self.push(kind, if is_wide { first } else { Vt::I1 });
        // Fast-math allows another result, and a compiler may have it on for the whole function.
        let is_loose = flags & Flags::FAST != Flags::NONE || !self.target.facts.floats_are_strict;
        if on_floats && is_loose && op != Op::Bitcast { self.doubtful(slot) } else { slot }
    }

    pub(super) fn doubtful(&mut self, slot: Slot) -> Slot {
        self.push(Kind::Doubtful(slot), self.type_of(slot))
    }

    pub(super) fn resized(&mut self, slot: Slot, ty: Vt, extension: Op) -> Slot {
        let from = self.type_of(slot);
        let op = if from.bits() < ty.bits() { extension } else { Op::Truncate };
        match self.tape.operations[slot].kind {
            _ if from == ty => slot,
            _ if from.bits() == ty.bits() => self.compute(Op::Bitcast, ty, &[slot]),
            Kind::Constant(bits) if op == Op::SignExtend => {
                self.constant(sign_extend(bits, from.bits()) as u128, ty)
            }
            Kind::Constant(bits) if matches!(op, Op::ZeroExtend | Op::Truncate) => {
                self.constant(bits, ty)
            }
            _ if op != Op::FpExtend && (from.is_float() || ty.is_float()) => {
                let integer = self.resized(slot, from.as_integer(), extension);
                let integer = self.resized(integer, ty.as_integer(), extension);
                self.resized(integer, ty, extension)
            }
            _ => self.compute(op, ty, &[slot]),
        }
    }

    pub(super) fn constant(&mut self, bits: u128, ty: Vt) -> Slot {
        self.push(Kind::Constant(bits & ty.mask()), ty)
    }

    pub(super) fn test(&mut self, left: Slot, condition: CondCode, right: Slot) -> Slot {
        let condition = self.push(Kind::Condition(condition), Vt::Untyped);
        self.compute(Op::Setcc, Vt::I1, &[left, right, condition])
    }

    /// The integer that these parts make, least significant first, if a type is that wide.
    pub(super) fn joined(&mut self, parts: &[Slot]) -> Option<Slot> {
        let bits = parts.iter().map(|part| self.type_of(*part).bits()).sum();
        let ty = (1..=128).contains(&bits).then_some(Vt::Int(bits))?;
        let mut whole = self.resized(parts[0], ty, Op::ZeroExtend);
        let mut offset = self.type_of(parts[0]).bits();
        for &part in &parts[1..] {
            let wide = self.resized(part, ty, Op::ZeroExtend);
            let amount = self.constant(offset.into(), Vt::I32);
            let placed = self.compute(Op::Shl, ty, &[wide, amount]);
            whole = self.compute(Op::Or, ty, &[whole, placed]);
            offset += self.type_of(part).bits();
        }
        Some(whole)
    }

    /// The bits of `whole` from `offset` up, as a `ty`. Those that it lacks are left open.
    pub(super) fn part(&mut self, mut whole: Slot, offset: u32, ty: Vt) -> Slot {
        if offset > 0 {
            let wide = self.resized(whole, Vt::I128, Op::AnyExtend);
            let amount = self.constant(offset.into(), Vt::I32);
            whole = self.compute(Op::Srl, Vt::I128, &[wide, amount]);
        }
        self.resized(whole, ty, Op::AnyExtend)
    }
}
