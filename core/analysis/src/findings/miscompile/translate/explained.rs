//! Target nodes and instructions whose meaning the source has spelled out.

use dagscope_semantics::eval::{self, Operand};
use dagscope_trace::isd::{CondCode, Flags, Op, Vt};
use dagscope_trace::{Meaning, Term};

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
            let value = self.term(parts, term, 0)?;
            results.push(self.resized(value, (*ty)?, Op::AnyExtend));
        }
        let glue = match &meaning.glue {
            Some(term) => Some(self.term(parts, term, 0)?),
            None => None,
        };
        if let Some((address, value)) = &meaning.store {
            let (address, value) = (self.term(parts, address, 0)?, self.term(parts, value, 0)?);
            self.access(address, self.type_of(value), Some(value));
        }
        if let Some((condition, block)) = &meaning.branch {
            let condition = self.term(parts, condition, 0)?;
            self.branch(condition, *parts.operands.get(*block)?)?;
        }
        Some((results, glue))
    }

    fn term(&mut self, parts: &NodeParts<'_>, term: &Term, depth: usize) -> Option<Slot> {
        /// Far beyond any real instruction; it keeps a damaged trace off the end of the stack.
        const MAX_DEPTH: usize = 64;
        if depth > MAX_DEPTH {
            return None;
        }
        Some(match term {
            Term::Operand(position) => *parts.operands.get(*position)?,
            Term::Glue(ty) => self.resized(parts.glue?, scalar(Vt::named(ty))?, Op::ZeroExtend),
            Term::Constant(bits, ty) => self.constant(*bits, scalar(Vt::named(ty))?),
            Term::Undefined(ty) => self.push(Kind::Undefined, scalar(Vt::named(ty))?),
            Term::Word(word) => {
                let kind = CondCode::parse(word)
                    .map(Kind::Condition)
                    .or(scalar(Vt::named(word)).map(Kind::Type));
                self.push(kind?, Vt::Untyped)
            }
            Term::Load(ty, address) => {
                let address = self.term(parts, address, depth + 1)?;
                self.access(address, scalar(Vt::named(ty))?, None)
            }
            Term::Ones(position) => {
                let ty = self.type_of(*parts.operands.get(*position)?).as_integer();
                self.push(Kind::Constant(ty.mask()), ty)
            }
            Term::Resized { ty, extension, term } => {
                let value = self.term(parts, term, depth + 1)?;
                self.resized(value, scalar(Vt::named(ty))?, Op::parse(extension)?)
            }
            Term::Node { opcode, ty, result, operands } => {
                let ty =
                    if ty.is_empty() { (*parts.types.first()?)? } else { scalar(Vt::named(ty))? };
                let operands: Option<Slots> =
                    operands.iter().map(|term| self.term(parts, term, depth + 1)).collect();
                let (op, operands) = (Op::parse(opcode)?, operands?);
                match self.folded(op, ty, &operands).filter(|_| *result == 0) {
                    Some(bits) => self.constant(bits, ty),
                    None => self.operation(op, ty, (*result).min(1), Flags::NONE, operands),
                }
            }
        })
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
