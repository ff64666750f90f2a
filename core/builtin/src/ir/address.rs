//! The arithmetic of a `getelementptr`.

use super::{Operand, Type, TypeId, Types, Value};

/// What one index of a `getelementptr` adds to the address: `index * scale + offset`.
pub(crate) struct AddressTerm<'a> {
    pub index: &'a Operand,
    pub scale: u64,
    pub offset: u64,
}

impl Types {
    /// The terms of a `getelementptr` over `source`.
    pub fn address_terms<'a>(
        &self,
        source: TypeId,
        indices: &'a [Operand],
    ) -> impl Iterator<Item = AddressTerm<'a>> {
        let mut outer = None;
        indices.iter().map(move |index| {
            let field = field_number(index).unwrap_or(0);
            let inner = outer.and_then(|outer| self.member(outer, field)).unwrap_or(source);
            match outer.replace(inner) {
                Some(outer) if matches!(self.get(outer), Type::Struct { .. }) => {
                    AddressTerm { index, scale: 0, offset: self.member_offset(outer, field) }
                }
                _ => AddressTerm { index, scale: self.size(inner), offset: 0 },
            }
        })
    }
}

/// The field that a constant index into a struct names. A vector of indices has to be a splat.
pub(super) fn field_number(index: &Operand) -> Option<u64> {
    match &index.value {
        Value::Bits(bits) => u64::try_from(*bits).ok(),
        Value::Zero => Some(0),
        Value::Splat(lane) => field_number(lane),
        Value::Members(lanes) => field_number(lanes.first()?),
        _ => None,
    }
}
