//! Calls of the routines that stand for operations.
//!
//! A DAG does not say which register holds which argument. They are taken in the order of their
//! copies, and then from the stack. Unless that is known to be right, the result is only a guess: it
//! can show a step right, but not wrong.

use dagscope_semantics::circuit::{Doubt, Wire};
use dagscope_semantics::routine::{Model, Routine};
use dagscope_semantics::{Datum, Lane, Operand};
use dagscope_trace::isd::{CondCode, Flags, Float, Op, Vt};
use dagscope_trace::{Node, NodeId, Payload, Value};

use super::events::Action;
use super::{Block, Parts};

/// The result of a compare. Its sign fills an `int`, and most likely a wider register.
const ORDER_BITS: u32 = 2;

impl<'a> Block<'_, 'a> {
    /// The result of a call of a known routine, which its glue then carries.
    pub(super) fn libcall(&mut self, parts: &Parts<'_>) -> Option<Datum> {
        let name = self.callee(parts.node)?;
        let copies: Vec<(Value, &Node)> =
            self.glued_above(parts.node).take_while(|(_, node)| node.is(Op::CopyToReg)).collect();
        let first = copies.last().map_or(parts.node, |(_, copy)| copy);
        let stores = self.stores_before(first)?;
        let handing: Vec<NodeId> =
            copies.iter().rev().map(|(glue, _)| glue.node).chain(stores.iter().copied()).collect();
        let (mut pieces, mut on_stack) = (Vec::<Datum>::new(), Vec::new());
        for node in &handing {
            match &self.events.iter().rfind(|event| event.node == *node)?.action {
                Action::Copy { value, .. } => pieces.push(value.clone()),
                Action::Write { pieces, .. } => on_stack.extend_from_slice(pieces),
                _ => return None,
            }
        }
        on_stack.sort_by_key(|(offset, _)| *offset);
        pieces.extend(on_stack.iter().map(|(_, lane)| Datum::integer(*lane)));

        let is_x87 = pieces.first()?.width() == 80;
        let routine =
            Routine::named(name, Vt::Float(if is_x87 { Float::X87 } else { Float::Quad }))?;
        let is_plain = stores.is_empty()
            && pieces
                .iter()
                .map(|piece| piece.ty.bits())
                .eq(routine.parameters.iter().map(|ty| ty.bits()));
        let mut pieces = pieces.into_iter();
        let arguments: Vec<Operand> = routine
            .parameters
            .iter()
            .map(|ty| self.argument(&mut pieces, *ty))
            .collect::<Option<_>>()?;
        let result = self
            .returned(routine.model, &arguments)
            .filter(|_| pieces.len() == 0 || routine.parameters.contains(&Vt::I8))?;
        self.events
            .iter_mut()
            .filter(|event| handing.contains(&event.node))
            .for_each(|event| event.action = Action::Nothing);
        let is_certain = is_plain || (self.target.facts.libcalls_are_regular && stores.is_empty());
        // A routine returns some number where its node would be poison.
        let Lane { bits, poison } = result[0];
        Some(Datum::scalar(
            result.ty,
            self.semantics.doubt(Doubt::Guess, bits, if is_certain { poison } else { Wire::TRUE }),
        ))
    }

    /// What a register holds after such a call; `None` if this is no such read.
    pub(super) fn libcall_result(&self, parts: &Parts<'_>, ty: Vt) -> Option<Datum> {
        let (semantics, mut above, mut offset) = (self.semantics, self.glued_above(parts.node), 0);
        // This also takes the end of the call sequence.
        for (_, read) in above.by_ref().take_while(|(_, node)| node.is(Op::CopyFromReg)) {
            offset += read.result_type(0)?.bits();
        }
        let (glue, _) = above.next().filter(|(_, call)| self.callee(call).is_some())?;
        let result = self.values.get(&glue)?.datum().filter(|result| result.ty.is_data())?;
        let (bits, width) = (result[0].bits, Some(ty.bits()).filter(|width| *width > 0)?);
        let part = match bits.width().checked_sub(offset + width) {
            Some(rest) if rest + offset > 0 && self.has_high_part_first() => {
                semantics.extract(bits, rest, width)
            }
            Some(_) => semantics.extract(bits, offset, width),
            None if bits.width() == ORDER_BITS => {
                let int = semantics.sign_resize(bits, 32);
                let beyond =
                    semantics.guess(semantics.sign_resize(semantics.sign(bits), offset + width));
                semantics.extract(semantics.concat(int, beyond), offset, width)
            }
            None if offset > 0 => return None,
            None if ty.is_float() && result.ty.is_float() && ty.bits() > 32 => {
                semantics.guess(semantics.resized(result, ty, Op::FpExtend)?[0].bits)
            }
            None => {
                let extended = semantics.resize(bits, width, result.ty.is_int());
                semantics.concat(
                    bits,
                    semantics.guess(semantics.extract(
                        extended,
                        bits.width(),
                        width - bits.width(),
                    )),
                )
            }
        };
        semantics.bitcast(&Datum::integer(result[0].with(part)), ty)
    }

    fn has_high_part_first(&self) -> bool {
        !self.target.facts.libcalls_are_regular && self.semantics.is_big_endian()
    }

    fn argument(&self, pieces: &mut impl Iterator<Item = Datum>, ty: Vt) -> Option<Operand> {
        let (semantics, mut parts, mut width) = (self.semantics, Vec::<Lane>::new(), 0);
        while width < ty.bits() {
            let piece = pieces.next()?;
            parts.push(semantics.bitcast(&piece, Vt::Int(piece.ty.bits().max(1)))?[0]);
            width += piece.ty.bits();
        }
        if parts.len() > 1 && self.has_high_part_first() {
            parts.reverse();
        }
        let bits = semantics.join(&parts.iter().map(|part| part.bits).collect::<Vec<Wire>>());
        let poison = semantics.any(parts.iter().map(|part| part.poison));
        Some(Datum::scalar(ty, Lane { bits: semantics.extract(bits, 0, ty.bits()), poison }).into())
    }

    fn returned(&self, model: Model, arguments: &[Operand]) -> Option<Datum> {
        let semantics = self.semantics;
        let outcomes: &[(CondCode, i8)] = match model {
            Model::Node(op, ty) => return semantics.node(op, Flags::NONE, &[ty], arguments)?.pop(),
            Model::Order { for_nan } => {
                &[(CondCode::Olt, -1), (CondCode::Ogt, 1), (CondCode::Uo, for_nan)]
            }
            Model::Holds(condition) => &[(condition, 1)],
        };
        let mut result = Lane::from(Wire::zero(ORDER_BITS));
        for &(condition, number) in outcomes {
            let operands = [arguments, &[Operand::Condition(condition)]].concat();
            let holds = semantics.node(Op::Setcc, Flags::NONE, &[Vt::I1], &operands)?[0][0];
            result =
                semantics.choose(holds, Wire::literal(number.into(), ORDER_BITS).into(), result);
        }
        Some(Datum::integer(result))
    }

    /// The routine that a node calls by name.
    fn callee(&self, call: &Node) -> Option<&'a str> {
        let mut operands =
            call.operands().iter().filter_map(|value| self.state.node(value.node, self.side));
        match operands.find(|node| node.is(Op::TargetExternalSymbol))?.payload() {
            Payload::Symbol { name, .. } if call.types() == [Vt::Chain, Vt::Glue] => Some(name),
            _ => None,
        }
    }

    /// The stores between the start of a call sequence and this node of it.
    fn stores_before(&self, first: &Node) -> Option<Vec<NodeId>> {
        let is_chain = |value: &&Value| {
            self.state
                .node(value.node, self.side)
                .is_some_and(|it| it.result_type(value.result) == Some(Vt::Chain))
        };
        let (mut stores, mut pending) =
            (Vec::new(), vec![first.operands().iter().find(is_chain)?.node]);
        for _ in 0..64 {
            let Some(id) = pending.pop() else { return Some(stores) };
            let node = self.state.node(id, self.side)?;
            if node.is(Op::TokenFactor) {
                pending.extend(node.operands().iter().map(|operand| operand.node));
            } else if node.memory().is_some_and(|access| access.writes()) {
                stores.push(id);
            }
        }
        None
    }

    /// The nodes that are glued before this one, nearest first, each with its glue.
    pub(super) fn glued_above(
        &self,
        node: &Node,
    ) -> impl Iterator<Item = (Value, &'a Node)> + use<'a, '_> {
        /// More registers than any call uses.
        const MAX_GLUED: usize = 64;
        let above = |node: &Node| {
            let glue = *node.operands().last()?;
            let above = self.state.node(glue.node, self.side)?;
            (above.result_type(glue.result) == Some(Vt::Glue)).then_some((glue, above))
        };
        std::iter::successors(above(node), move |(_, node)| above(node)).take(MAX_GLUED)
    }
}
