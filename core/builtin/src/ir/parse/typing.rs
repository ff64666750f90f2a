//! The type rules of instructions that do not spell out their result.

use dagscope_trace::isd::Op;

use super::{Parsed, Parser, mistake};
use crate::ir::address::field_number;
use crate::ir::{CastOp, Operand, Span, Type, TypeId, Value};

/// What a scalar, or each lane of a vector, is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Class {
    Integer,
    Float,
    Pointer,
}

impl Parser<'_> {
    pub(super) fn class(&self, ty: TypeId) -> Option<Class> {
        match self.types.get(self.types.scalar(ty)) {
            Type::Int(_) => Some(Class::Integer),
            Type::Float(_) => Some(Class::Float),
            Type::Pointer => Some(Class::Pointer),
            _ => None,
        }
    }

    /// Reads an operand whose class has to be one of `classes`.
    pub(super) fn operand_in(&mut self, classes: &[Class]) -> Parsed<Operand> {
        let wanted = match classes {
            [Class::Integer] => "an integer",
            [Class::Float] => "a float",
            [Class::Pointer] => "a pointer",
            _ => "an integer or a pointer",
        };
        let fits =
            |parser: &Self, ty| parser.class(ty).is_some_and(|class| classes.contains(&class));
        self.operand_that(wanted, fits)
    }

    pub(super) fn vector_operand(&mut self) -> Parsed<Operand> {
        self.operand_that("a vector", |parser, ty| parser.types.lanes(ty).is_some())
    }

    pub(super) fn integer_operand(&mut self) -> Parsed<Operand> {
        self.operand_that("an integer", |parser, ty| matches!(parser.types.get(ty), Type::Int(_)))
    }

    fn operand_that(
        &mut self,
        wanted: &str,
        fits: impl Fn(&Self, TypeId) -> bool,
    ) -> Parsed<Operand> {
        let start = self.token.span;
        let ty = self.value_type()?;
        if !fits(self, ty) {
            let found = self.types.display(ty);
            return mistake(self.since(start), format!("expected {wanted}, found {found}"));
        }
        self.value(ty)
    }

    /// `scalar`, or a vector of it if `shape` is a vector.
    pub(super) fn shaped_like(&mut self, shape: TypeId, scalar: TypeId) -> TypeId {
        match self.types.lanes(shape) {
            Some(count) => self.types.intern(Type::Vector { element: scalar, count }),
            None => scalar,
        }
    }

    pub(super) fn can_cast(&self, op: CastOp, from: TypeId, to: TypeId) -> bool {
        use CastOp::Node;
        use Class::{Float, Integer, Pointer};
        let Some(classes) = self.class(from).zip(self.class(to)) else { return false };
        let (from_bits, to_bits) = (self.types.bits(from), self.types.bits(to));
        let same_lanes = self.types.lanes(from) == self.types.lanes(to);
        match (op, classes) {
            (Node(Op::Bitcast), (Integer | Float, Integer | Float) | (Pointer, Pointer)) => {
                from_bits == to_bits
            }
            (Node(Op::Truncate), (Integer, Integer)) | (Node(Op::FpRound), (Float, Float)) => {
                same_lanes && from_bits > to_bits
            }
            (Node(Op::ZeroExtend | Op::SignExtend), (Integer, Integer))
            | (Node(Op::FpExtend), (Float, Float)) => same_lanes && from_bits < to_bits,
            (Node(Op::FpToUint | Op::FpToSint), (Float, Integer))
            | (Node(Op::UintToFp | Op::SintToFp), (Integer, Float))
            | (CastOp::PtrToInt, (Pointer, Integer))
            | (CastOp::IntToPtr, (Integer, Pointer))
            | (CastOp::AddrSpaceCast, (Pointer, Pointer)) => same_lanes,
            _ => false,
        }
    }

    /// The type of a `getelementptr`, whose operands are a base and indices.
    pub(super) fn address_type(
        &mut self,
        span: Span,
        source: TypeId,
        operands: &[Operand],
    ) -> Parsed<TypeId> {
        let mut outer = source;
        for index in operands.iter().skip(2) {
            let is_struct = matches!(self.types.get(outer), Type::Struct { .. });
            let field = if is_struct { field_number(index) } else { Some(0) };
            match field.and_then(|field| self.types.member(outer, field)) {
                Some(inner) => outer = inner,
                None => return self.no_such_member(span, outer),
            }
        }
        let mut vectors = operands.iter().filter_map(|operand| self.types.lanes(operand.ty));
        let Some(count) = vectors.next() else { return Ok(TypeId::POINTER) };
        if vectors.any(|other| other != count) {
            return mistake(span, "the vectors of a getelementptr differ in length");
        }
        Ok(self.types.intern(Type::Vector { element: TypeId::POINTER, count }))
    }

    /// The type that the indices of an `extractvalue` or `insertvalue` lead to.
    pub(super) fn member_type(&self, span: Span, ty: TypeId, path: &[u64]) -> Parsed<TypeId> {
        path.iter().try_fold(ty, |outer, &index| match self.types.member(outer, index) {
            Some(inner)
                if self.types.lanes(outer).is_none()
                    && Some(index) < self.types.member_count(outer) =>
            {
                Ok(inner)
            }
            _ => self.no_such_member(span, outer),
        })
    }

    fn no_such_member<T>(&self, span: Span, outer: TypeId) -> Parsed<T> {
        mistake(span, format!("an index here names no member of {}", self.types.display(outer)))
    }
}

/// The lanes that a shuffle's mask picks from `sources` lanes, if it is a valid mask.
pub(super) fn shuffle_mask(mask: &Operand, lanes: u32, sources: u64) -> Option<Box<[Option<u32>]>> {
    let pick = |lane: &Operand| match lane.value {
        Value::Bits(index) if index < sources.into() => Some(Some(index as u32)),
        Value::Undef => Some(None),
        _ => None,
    };
    let everywhere = |pick| vec![pick; lanes as usize].into();
    match &mask.value {
        Value::Members(members) => members.iter().map(pick).collect(),
        Value::Splat(lane) => pick(lane).map(everywhere),
        Value::Zero => Some(everywhere(Some(0))),
        Value::Undef => Some(everywhere(None)),
        _ => None,
    }
}
