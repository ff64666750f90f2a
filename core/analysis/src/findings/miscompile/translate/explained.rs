//! Target nodes and instructions whose meaning the source has spelled out.

use dagscope_semantics::eval::{self, Operand};
use dagscope_semantics::term::{Domain, Evaluated, evaluate};
use dagscope_trace::isd::{Flags, Op, Vt};
use dagscope_trace::{Meaning, Term, Word};

use super::{NodeParts, Results, Slots, Translator, scalar};
use crate::findings::miscompile::tape::{Kind, Slot};

impl Translator<'_> {
    pub(super) fn explained(
        &mut self,
        parts: &NodeParts<'_>,
        meaning: &Meaning,
    ) -> Option<Results> {
        let mut results = Slots::new();
        for (term, ty) in meaning.results.iter().zip(&parts.types) {
            let value = self.term(parts, term)?;
            results.push(self.resized(value, (*ty)?, Op::AnyExtend));
        }
        let glue = match &meaning.glue {
            Some(term) => Some(self.term(parts, term)?),
            None => None,
        };
        if let Some((address, value)) = &meaning.store {
            let (address, value) = (self.term(parts, address)?, self.term(parts, value)?);
            self.access(address, self.type_of(value), Some(value));
        }
        if let Some((condition, block)) = &meaning.branch {
            let condition = self.term(parts, condition)?;
            self.branch(condition, *parts.operands.get(*block)?)?;
        }
        Some((results, glue))
    }

    fn term(&mut self, parts: &NodeParts<'_>, term: &Term) -> Option<Slot> {
        evaluate(&mut OnTape { translator: self, parts }, term).ok()
    }

    /// A scaled offset must be a constant, or two accesses through one pointer seem unrelated.
    fn folded(&self, op: Op, ty: Vt, operands: &[Slot]) -> Option<u128> {
        let known = |slot: Slot| match self.tape.operations[slot].kind {
            Kind::Constant(bits) => Some(Operand::Bits(bits, self.type_of(slot))),
            _ => None,
        };
        let (Op::Add | Op::Sub | Op::Mul | Op::Shl, &[a, b]) = (op, operands) else { return None };
        Some(eval::compute(op, ty, &[known(a)?, known(b)?]).ok()?[0])
    }
}

/// Computes the terms of one node by adding operations to the tape.
struct OnTape<'a, 'dag> {
    translator: &'a mut Translator<'dag>,
    parts: &'a NodeParts<'a>,
}

struct NotUnderstood;

fn understood(ty: Vt) -> Result<Vt, NotUnderstood> {
    scalar(ty).ok_or(NotUnderstood)
}

impl Domain for OnTape<'_, '_> {
    type Value = Slot;
    type Values = Slots;
    type Error = NotUnderstood;

    fn operand(&mut self, position: usize) -> Evaluated<Self> {
        self.parts.operands.get(position).copied().ok_or(NotUnderstood)
    }

    fn glue(&mut self) -> Evaluated<Self> {
        self.parts.glue.ok_or(NotUnderstood)
    }

    fn result_type(&self) -> Result<Vt, NotUnderstood> {
        self.parts.types.first().copied().flatten().ok_or(NotUnderstood)
    }

    fn type_of(&self, value: Slot) -> Vt {
        self.translator.type_of(value)
    }

    fn constant(&mut self, bits: u128, ty: Vt) -> Evaluated<Self> {
        Ok(self.translator.constant(bits, understood(ty)?))
    }

    fn undefined(&mut self, ty: Vt) -> Evaluated<Self> {
        Ok(self.translator.push(Kind::Undefined, understood(ty)?))
    }

    fn word(&mut self, word: Word) -> Evaluated<Self> {
        let kind = match word {
            Word::Condition(condition) => Kind::Condition(condition),
            Word::Type(ty) => Kind::Type(understood(ty)?),
        };
        Ok(self.translator.push(kind, Vt::Untyped))
    }

    fn load(&mut self, address: Slot, ty: Vt) -> Evaluated<Self> {
        Ok(self.translator.access(address, understood(ty)?, None))
    }

    fn resize(&mut self, value: Slot, ty: Vt, extension: Op) -> Evaluated<Self> {
        Ok(self.translator.resized(value, understood(ty)?, extension))
    }

    fn node(&mut self, op: Op, ty: Vt, result: usize, operands: &[Slot]) -> Evaluated<Self> {
        let ty = understood(ty)?;
        match self.translator.folded(op, ty, operands) {
            Some(bits) if result == 0 => self.constant(bits, ty),
            _ => Ok(self.translator.operation(op, ty, result.min(1), Flags::NONE, operands.into())),
        }
    }

    fn call(&mut self, _: &str, _: Vt, _: &[Slot]) -> Evaluated<Self> {
        Err(NotUnderstood)
    }
}
