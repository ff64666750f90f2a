//! The folds made while a node is created, so that it never appears. LLVM has them in `getNode`.

use dagscope_semantics::eval::{self, NoValue, Operand};
use dagscope_trace::Value;
use dagscope_trace::isd::{Op, Vt};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{Dag, Extension, Operands, Payload};

impl Dag {
    /// Whether exchanging the operands would put a constant on the right, where folds expect it.
    pub fn has_constant_on_left(&self, op: Op, operands: &[Value]) -> bool {
        let is_constant = |value: Value| matches!(self[value].op, Op::Constant | Op::ConstantFp);
        op.is_commutative() && matches!(operands, &[a, b] if is_constant(a) && !is_constant(b))
    }

    /// A simpler value for a node of one result, if its operands make it trivial.
    pub fn fold(&mut self, op: Op, ty: Vt, operands: &[Value]) -> Option<Value> {
        match self.evaluate(op, ty, operands) {
            Ok([bits, _]) => Some(self.constant(bits, ty)),
            Err(NoValue::Poison | NoValue::Undefined) => Some(self.undef(ty)),
            Err(NoValue::NotComputable) => self.simplify(op, ty, operands),
        }
    }

    /// The opcodes that [`Self::simplify`] looks at.
    pub fn can_be_trivial(op: Op) -> bool {
        use Op::*;
        op.is_conversion()
            || op.is_shift()
            || matches!(op, Add | Sub | And | Or | Xor | SignExtendInreg | Fneg | Freeze)
            || matches!(op, Select | Vselect | TokenFactor | BuildPair | ExtractElement)
            || matches!(op, BuildVector | ConcatVectors | ExtractVectorElt)
    }

    /// [`Self::fold`], for operands that are not all constants.
    pub fn simplify(&mut self, op: Op, ty: Vt, operands: &[Value]) -> Option<Value> {
        match (op, operands) {
            _ if !Self::can_be_trivial(op) => None,
            (Op::TokenFactor, _) => self.fold_token_factor(operands),
            (Op::Select | Op::Vselect, &[_, yes, no]) if yes == no => Some(yes),
            (Op::Select, &[condition, yes, no]) => {
                self.as_constant(condition).map(|bits| if bits & 1 == 1 { yes } else { no })
            }
            (Op::BuildVector | Op::ConcatVectors | Op::BuildPair, _)
                if operands.iter().all(|part| self[*part].op == Op::Undef) =>
            {
                Some(self.undef(ty))
            }
            (_, &[a]) => self.fold_unary(op, ty, a),
            (_, &[a, b]) => self.fold_binary(op, ty, a, b),
            _ => None,
        }
    }

    /// The results of a node whose operands are all constants.
    pub fn evaluate(&self, op: Op, ty: Vt, operands: &[Value]) -> Result<[u128; 2], NoValue> {
        let operand = |value: &Value| match self[*value].payload {
            Payload::Bits(bits) => Ok(Operand::Bits(bits, self.ty(*value))),
            Payload::Condition(condition) => Ok(Operand::Condition(condition)),
            Payload::Type(ty) => Ok(Operand::Type(ty)),
            _ => Err(NoValue::NotComputable),
        };
        let operands: SmallVec<[Operand; 3]> =
            operands.iter().map(operand).collect::<Result<_, _>>()?;
        eval::compute(op, ty, &operands)
    }

    fn fold_token_factor(&mut self, chains: &[Value]) -> Option<Value> {
        let mut seen = FxHashSet::default();
        let needed: Operands = chains
            .iter()
            .copied()
            .filter(|chain| *chain != Self::ENTRY && seen.insert(*chain))
            .collect();
        match needed[..] {
            [] => Some(Self::ENTRY),
            [only] => Some(only),
            _ => (needed.len() < chains.len()).then(|| self.token_factor(&needed)),
        }
    }

    fn fold_unary(&mut self, op: Op, ty: Vt, a: Value) -> Option<Value> {
        use Op::*;
        let inner = self[a].op;
        let source = self[a].operands.first().copied();
        match (op, inner) {
            _ if op.is_conversion() && self.ty(a) == ty => Some(a),
            (SignExtend | ZeroExtend | Freeze, Undef) => Some(self.constant(0, ty)),
            (AnyExtend | Truncate | Bitcast, Undef) => Some(self.undef(ty)),
            (AnyExtend, AnyExtend | SignExtend | ZeroExtend)
            | (SignExtend, SignExtend | ZeroExtend)
            | (ZeroExtend, ZeroExtend)
            | (Truncate, Truncate)
            | (Bitcast, Bitcast) => Some(self.get(inner, ty, &[source?])),
            (Truncate, AnyExtend | SignExtend | ZeroExtend) => {
                Some(self.resize(source?, ty, Extension::of(inner)?))
            }
            (AnyExtend, Truncate) => source.filter(|source| self.ty(*source) == ty),
            (Fneg, Fneg) => source,
            _ => None,
        }
    }

    fn fold_binary(&mut self, op: Op, ty: Vt, a: Value, b: Value) -> Option<Value> {
        use Op::*;
        if op == SignExtendInreg {
            return (self.as_type(b) == Some(ty)).then_some(a);
        }
        let bits = self.as_constant(b)?;
        match (op, self[a].op) {
            (ExtractElement, BuildPair) | (ExtractVectorElt, BuildVector) => {
                let part = self[a].operands.get(usize::try_from(bits).ok()?).copied();
                part.filter(|part| self.ty(*part) == ty)
            }
            (ExtractElement | ExtractVectorElt, Undef) => Some(self.undef(ty)),
            (Add | Sub | Or | Xor | Shl | Srl | Sra | Rotl | Rotr, _) if bits == 0 => Some(a),
            (And, _) if bits == 0 => Some(b),
            (And, _) if bits == ty.mask() => Some(a),
            (Shl | Srl | Sra, _) if bits >= ty.bits().into() => Some(self.undef(ty)),
            _ => None,
        }
    }
}
