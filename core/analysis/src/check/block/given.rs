//! Target nodes and instructions whose meaning the source has spelled out.

use dagscope_semantics::meanings::Effects;
use dagscope_semantics::term::{Domain, Evaluated, evaluate};
use dagscope_semantics::{Datum, Operand, Results};
use dagscope_trace::isd::{Flags, Op, Vt};
use dagscope_trace::{Meaning, Term, Word};
use smallvec::SmallVec;

use super::{Block, Parts};

impl Block<'_, '_> {
    pub(super) fn given(&mut self, parts: &Parts<'_>, meaning: &Meaning) -> Option<Results> {
        let semantics = self.semantics;
        let mut terms = Terms { block: self, parts, values: Vec::new() };
        let mut results = Results::new();
        for (term, ty) in meaning.results.iter().zip(&parts.types) {
            results.push(semantics.resized(&terms.datum(term)?, *ty, Op::AnyExtend)?);
        }
        if let Some(term) = meaning.glue.as_ref().filter(|_| parts.types.len() > results.len()) {
            results.push(terms.datum(term)?);
        }
        if let Some((address, value)) = &meaning.store {
            let (address, value) = (terms.datum(address)?, terms.datum(value)?);
            terms.block.store(address[0], &value, None)?;
        }
        if let Some((condition, block)) = &meaning.branch {
            let condition = terms.datum(condition).filter(|it| it.width() == 1)?;
            terms.block.branch(condition[0], parts.operands.get(*block)?.datum()?[0]);
        }
        Some(results)
    }
}

/// Computes the terms of one node. A value is an index into `values`.
struct Terms<'b, 'c, 'a> {
    block: &'b mut Block<'c, 'a>,
    parts: &'b Parts<'b>,
    values: Vec<Operand>,
}

struct NotUnderstood;

impl Terms<'_, '_, '_> {
    fn datum(&mut self, term: &Term) -> Option<Datum> {
        let value = evaluate(self, term).ok()?;
        self.values[value].datum().cloned()
    }

    fn push(&mut self, value: Option<impl Into<Operand>>) -> Evaluated<Self> {
        self.values.push(value.ok_or(NotUnderstood)?.into());
        Ok(self.values.len() - 1)
    }
}

impl Domain for Terms<'_, '_, '_> {
    type Value = usize;
    type Values = SmallVec<[usize; 4]>;
    type Error = NotUnderstood;

    fn operand(&mut self, position: usize) -> Evaluated<Self> {
        self.push(self.parts.operands.get(position).cloned())
    }

    fn glue(&mut self) -> Evaluated<Self> {
        self.push(self.parts.glue.clone())
    }

    fn result_type(&self) -> Result<Vt, NotUnderstood> {
        self.parts.types.first().copied().ok_or(NotUnderstood)
    }

    fn type_of(&self, value: usize) -> Vt {
        self.values[value].datum().map_or(Vt::Untyped, |datum| datum.ty)
    }

    fn constant(&mut self, bits: u128, ty: Vt) -> Evaluated<Self> {
        let semantics = self.block.semantics;
        self.push(semantics.make(ty, |_, width| semantics.constant(bits, width)))
    }

    fn undefined(&mut self, ty: Vt) -> Evaluated<Self> {
        self.push(self.block.semantics.undefined(ty))
    }

    fn word(&mut self, word: Word) -> Evaluated<Self> {
        self.push(Some(match word {
            Word::Condition(condition) => Operand::Condition(condition),
            Word::Type(ty) => Operand::Type(ty),
        }))
    }

    fn load(&mut self, address: usize, ty: Vt) -> Evaluated<Self> {
        let value =
            self.values[address].datum().and_then(|address| self.block.load(address[0], ty));
        self.push(value)
    }

    fn resize(&mut self, value: usize, ty: Vt, extension: Op) -> Evaluated<Self> {
        self.push(
            self.values[value]
                .datum()
                .and_then(|it| self.block.semantics.resized(it, ty, extension)),
        )
    }

    fn node(&mut self, op: Op, ty: Vt, result: usize, operands: &[usize]) -> Evaluated<Self> {
        let operands: SmallVec<[Operand; 4]> =
            operands.iter().map(|it| self.values[*it].clone()).collect();
        // A declaration reaches no second result but a carry.
        let types = &[ty, Vt::I1][..=result.min(1)];
        self.push(
            self.block
                .semantics
                .node(op, Flags::NONE, types, &operands)
                .and_then(|mut all| all.pop()),
        )
    }

    fn call(&mut self, _: &str, _: Vt, _: &[usize]) -> Evaluated<Self> {
        Err(NotUnderstood)
    }
}
