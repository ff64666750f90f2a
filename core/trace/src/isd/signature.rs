//! The types that each generic node takes and gives.

use super::{Op, Vt};

impl Op {
    /// Whether a node that computes a `ty` may have operands of these types, given that it has the
    /// right number. `named` is the type that its `ValueType` operand names.
    ///
    /// Nothing is said against leaves, nodes on the chain, and the target's own.
    pub fn accepts(self, ty: Vt, operands: &[Vt], named: Option<Vt>) -> bool {
        use Op::*;
        let int = |ty: Vt| ty.element().is_int();
        let float = |ty: Vt| ty.element().is_float();
        let all_alike = || operands.iter().all(|operand| *operand == ty);
        let same_lanes = |other: Vt| other.with_element(Vt::I1) == ty.with_element(Vt::I1);
        let holds_named =
            || named.is_some_and(|named| int(named) && named.element() <= ty.element());
        match (self, operands) {
            (
                Add | Sub | Mul | Sdiv | Udiv | Srem | Urem | Mulhs | Mulhu | SmulLohi | UmulLohi,
                _,
            )
            | (Addc | Subc | Uaddo | Saddo | Usubo | Ssubo | Umulo | Smulo, _)
            | (Uaddsat | Saddsat | Usubsat | Ssubsat | Smin | Smax | Umin | Umax | Abs, _)
            | (And | Or | Xor | Fshl | Fshr | Bitreverse, _)
            | (Ctpop | Ctlz | Cttz | CtlzZeroUndef | CttzZeroUndef, _) => int(ty) && all_alike(),
            (Bswap, _) => int(ty) && all_alike() && ty.element().bits().is_multiple_of(8),
            (Fadd | Fsub | Fmul | Fdiv | Frem | Fma | Fneg | Fabs | Fcopysign | Fsqrt, _)
            | (Fminnum | Fmaxnum | Fminimum | Fmaximum, _)
            | (Ffloor | Fceil | Ftrunc | Fround | Froundeven | Frint | Fnearbyint, _)
            | (Fsin | Fcos | Fexp | Fexp2 | Flog | Flog2 | Flog10 | Fpow, _) => {
                float(ty) && all_alike()
            }
            (TokenFactor | Freeze | VectorShuffle, _) => all_alike(),
            (Adde | Sube, &[a, b, carry]) => ty.is_int() && [a, b, carry] == [ty, ty, Vt::Glue],
            (Shl | Srl | Sra | Rotl | Rotr, &[a, by]) => {
                int(ty) && a == ty && int(by) && (by.is_int() || same_lanes(by))
            }
            (Scmp | Ucmp, &[a, b]) => int(ty) && int(a) && a == b && same_lanes(a),
            (Setcc, &[a, b, _]) => int(ty) && a == b && same_lanes(a),
            (Select, &[test, yes, no]) => test.is_int() && [yes, no] == [ty; 2],
            (Vselect, &[test, yes, no]) => {
                ty.is_vector() && int(test) && same_lanes(test) && [yes, no] == [ty; 2]
            }
            (SelectCc, &[a, b, yes, no, _]) => a == b && !a.is_vector() && [yes, no] == [ty; 2],
            (SignExtendInreg | AssertSext | AssertZext, &[a, _]) => {
                int(ty) && a == ty && holds_named()
            }

            (SignExtend | ZeroExtend | AnyExtend, &[a]) => {
                int(ty) && int(a) && same_lanes(a) && a.bits() < ty.bits()
            }
            (Truncate, &[a]) => int(ty) && int(a) && same_lanes(a) && a.bits() > ty.bits(),
            (FpExtend, &[a]) => float(ty) && float(a) && same_lanes(a) && a.bits() < ty.bits(),
            (FpRound, &[a]) => float(ty) && float(a) && same_lanes(a) && a.bits() > ty.bits(),
            (FpToSint | FpToUint, &[a]) => int(ty) && float(a) && same_lanes(a),
            (FpToSintSat | FpToUintSat, &[a, _]) => {
                int(ty) && float(a) && same_lanes(a) && holds_named()
            }
            (SintToFp | UintToFp, &[a]) => float(ty) && int(a) && same_lanes(a),
            (Bitcast, &[a]) => a.bits() == ty.bits(),
            (BuildPair, &[low, high]) => {
                low.is_int() && low == high && ty == Vt::Int(2 * low.bits())
            }
            (ExtractElement, &[pair, index]) => {
                ty.is_int() && pair == Vt::Int(2 * ty.bits()) && index.is_int()
            }

            (ExtractVectorElt, &[vector, index]) => {
                vector.is_vector() && vector.element() == ty && index.is_int()
            }
            (InsertVectorElt, &[vector, lane, index]) => {
                ty.is_vector() && vector == ty && lane == ty.element() && index.is_int()
            }
            (ExtractSubvector, &[vector, index]) => {
                let is_part = vector.element() == ty.element() && vector.lanes() >= ty.lanes();
                ty.is_vector() && vector.is_vector() && is_part && index.is_int()
            }
            (_, [start @ .., vector]) => self.reduced_with().is_none_or(|step| {
                let has_lanes = vector.is_vector() && vector.element() == ty;
                has_lanes && step.accepts(ty, start, None)
            }),
            (_, []) => true,
        }
    }
}
