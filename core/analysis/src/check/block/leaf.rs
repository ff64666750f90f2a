//! Nodes that have no operands, and reads of registers.

use dagscope_semantics::circuit::{Doubt, Source, Wire, key};
use dagscope_semantics::{Datum, Lane, Operand};
use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{Node, NodeId, Payload};
use num_bigint::{BigInt, BigUint};

use super::addresses::Object;
use super::{Block, Fate, Parts, Side};

impl<'a> Block<'_, 'a> {
    pub(super) fn leaf(&mut self, id: NodeId, node: &'a Node) -> Option<Operand> {
        let (semantics, ty) = (self.semantics, node.result_type(0)?);
        let scalar = |bits: Wire| Some(Datum::scalar(ty, bits).into());
        match (node.op()?, node.payload()) {
            (_, Payload::Condition(condition)) => Some(Operand::Condition(*condition)),
            (_, Payload::Type(named)) => Some(Operand::Type(*named)),
            (Op::BasicBlock, _) => {
                Some(Datum::integer(semantics.constant(key(node.details()).into(), 64)).into())
            }
            (Op::Undef, _) => semantics.undefined(ty).map(Operand::Data),
            // A fold may take it for poison, or put it where any `undef` would do.
            (Op::Poison, _) => {
                let poison = semantics.doubt(Doubt::Usual, Wire::FALSE, Wire::TRUE);
                semantics
                    .make(ty, |_, width| Lane { bits: semantics.undefined_bits(width), poison })
                    .map(Operand::Data)
            }
            (_, Payload::Register { name, .. }) => {
                let is_zero = self
                    .target
                    .facts
                    .zero_registers
                    .iter()
                    .any(|zero| name.strip_prefix('$') == Some(zero));
                let bits = |width: u32| semantics.variable(key(name), Source::Unknown, width);
                let value = semantics
                    .make(ty, |_, width| if is_zero { Wire::zero(width) } else { bits(width) });
                Some(Operand::Register(
                    value.unwrap_or_else(|| Datum::scalar(Vt::Untyped, bits(64))),
                ))
            }
            _ if !ty.is_data() || semantics.layout(ty)?.0 != 1 => None,
            (_, Payload::Integer(number)) => scalar(self.integer(number, ty.bits())),
            (_, Payload::Float(bits)) => scalar(semantics.constant((*bits)?, ty.bits())),
            (op, _) if op.is_address() && ty.bits() >= 8 && ty.bits() <= 64 => {
                self.symbol(id, node, ty)
            }
            _ => None,
        }
    }

    fn integer(&self, number: &BigInt, width: u32) -> Wire {
        if let Ok(small) = i128::try_from(number) {
            return self.semantics.signed(small, width);
        }
        let bits =
            (number & ((BigInt::from(1) << width) - 1_u8)).to_biguint().unwrap_or(BigUint::ZERO);
        let digits =
            bits.iter_u64_digits().chain(std::iter::repeat(0)).take(width.div_ceil(64) as usize);
        let digits: Vec<Wire> =
            digits.map(|digit| self.semantics.constant(digit.into(), 64)).collect();
        self.semantics.extract(self.semantics.join(&digits), 0, width)
    }

    fn symbol(&mut self, id: NodeId, node: &'a Node, ty: Vt) -> Option<Operand> {
        let is_thread_local =
            matches!(node.op(), Some(Op::GlobalTlsAddress | Op::TargetGlobalTlsAddress));
        let (name, offset, flags, object) = match node.payload() {
            Payload::Global { name, offset, target_flags } if is_thread_local => {
                (key((name, ())), *offset, *target_flags, Object::Vague)
            }
            Payload::Global { name, offset, target_flags } => {
                (key(name), *offset, *target_flags, Object::Global)
            }
            Payload::Symbol { name, target_flags } => (key(name), 0, *target_flags, Object::Global),
            Payload::Pool(entry) => (
                key((entry.element, &entry.elements)),
                entry.offset,
                entry.target_flags,
                Object::Pool(entry),
            ),
            Payload::FrameIndex(index @ 0..) => {
                let is_temporary = self.side == Side::New
                    && self.state.fate(id) == Fate::Added
                    && self.is_late(id);
                (key(index), 0, 0, Object::Stack { is_temporary })
            }
            Payload::FrameIndex(index) => {
                match self.state.recording.facts.fixed_objects.iter().find(|it| it.0 == *index) {
                    Some((_, offset)) => (key("arguments"), *offset, 0, Object::Global),
                    None => (key(index), 0, 0, Object::Vague),
                }
            }
            _ => (
                key((node.opcode().trim_start_matches("Target"), node.payload())),
                0,
                0,
                Object::Vague,
            ),
        };
        let (semantics, width) = (self.semantics, ty.bits());
        // Never null, far from wrapping, and aligned as well as the compiler can have assumed.
        let alignment = width.min(32) / 2;
        let source = Source::Address { is_opaque: self.target.facts.addresses_are_opaque };
        let middle = semantics.variable(name, source, width - alignment - 2);
        let top = if self.target.facts.addresses_are_opaque {
            Wire::literal(1, 2)
        } else {
            semantics.guess(Wire::literal(1, 2))
        };
        let start = semantics.join(&[Wire::zero(alignment), middle, top]);
        self.shared.addresses.objects.entry(start).or_insert(object);
        let at =
            |start: Wire| Datum::scalar(ty, semantics.add(start, Wire::literal(offset, width)));
        if flags == 0 {
            return Some(at(start).into());
        }
        let part = semantics.variable(key((name, flags)), Source::Unknown, width);
        self.shared
            .addresses
            .objects
            .insert(part, if let Object::Pool(_) = object { object } else { Object::Vague });
        Some(Operand::Flagged { written: at(part), address: at(start) })
    }

    pub(super) fn register_read(&mut self, parts: &Parts<'_>) -> Option<Datum> {
        let (ty, Operand::Register(register)) = (*parts.types.first()?, parts.operands.first()?)
        else {
            return None;
        };
        if let Some(result) = self.libcall_result(parts, ty) {
            return Some(result);
        } else if register[0].bits.is_zero() {
            return self.semantics.make(ty, |_, width| Wire::zero(width));
        }
        let leaf = self.state.node(parts.node.operands().get(1)?.node, self.side)?;
        let Payload::Register { name, is_virtual } = leaf.payload() else { return None };
        let glued_to = self.glued_above(parts.node).find(|(_, node)| !node.is(Op::CopyFromReg));
        let is_regular = self.target.facts.libcalls_are_regular;
        // GlobalISel reads its arguments from physical registers too.
        let follows_a_call = self.state.recording.is_generic()
            || glued_to.is_some_and(|(_, node)| is_regular || node.is(Op::CallseqEnd));
        // A rewrite reads a register in the place of some value, such as the result of a libcall.
        let is_replacement =
            self.state.fate(parts.id) == Fate::Added && (glued_to.is_some() || !*is_virtual);
        let is_late = is_replacement || (!is_regular && self.is_late(parts.id));
        let is_free = !is_late && if *is_virtual { glued_to.is_none() } else { follows_a_call };
        let time =
            if *is_virtual && glued_to.is_none() { 0 } else { self.last_barriers(&self.past).0 };
        let source = if is_free { Source::Input } else { Source::Unknown };
        Some(self.variables(parts.id, key((name, time)), ty, source))
    }
}
