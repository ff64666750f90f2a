//! Why a difference between two sides proves nothing.

use dagscope_semantics::circuit::{Doubt, Gate, Source};
use dagscope_trace::isd::Op;
use dagscope_trace::{NodeId, Payload, Unchecked};

use super::Scene;
use super::compare::{About, Check, Comparison, Mismatch};
use super::state::{Fate, Side};

/// A reason, and whether no larger window can get round it.
#[derive(Clone, Debug)]
pub(super) struct Obstacle {
    pub reason: Unchecked,
    pub is_final: bool,
}

impl From<Unchecked> for Obstacle {
    fn from(reason: Unchecked) -> Self {
        Self { reason, is_final: false }
    }
}

impl Scene<'_, '_> {
    pub(super) fn behind_mismatch(
        &self,
        comparison: &Comparison<'_, '_>,
        mismatch: Mismatch,
    ) -> Obstacle {
        match mismatch {
            Mismatch::Event(id) if comparison.window.is_open(id) => self.at_node(id),
            _ => self.in_the_change(comparison).unwrap_or_else(|| Unchecked::UnknownValue.into()),
        }
    }

    /// `sources` are the variables and the doubts that the check depends on.
    pub(super) fn behind_check(
        &self,
        comparison: &Comparison<'_, '_>,
        check: &Check,
        sources: &[Gate],
    ) -> Option<Obstacle> {
        let unknowns = sources.iter().filter_map(|gate| match gate {
            Gate::Unknown { key } | Gate::Variable { key, source: Source::Unknown } => {
                comparison.new.shared.unknowns.get(key)
            }
            _ => None,
        });
        let operand_of = if let About::Operand(node) = check.about { Some(node) } else { None };
        let of_nodes = unknowns.copied().chain(operand_of).map(|id| self.at_node(id));
        let of_gates = sources.iter().filter_map(|gate| match gate {
            Gate::Doubt(Doubt::Rounding) => Some(Unchecked::FastMath.into()),
            Gate::Doubt(Doubt::Precision) => Some(Unchecked::Precision.into()),
            Gate::Variable { source: Source::Address { is_opaque: false }, .. } => {
                Some(Unchecked::Addresses.into())
            }
            Gate::Doubt(Doubt::Guess) | Gate::Variable { source: Source::Unknown, .. } => {
                Some(Unchecked::UnknownValue.into())
            }
            _ => None,
        });
        let rank =
            |obstacle: &Obstacle| (!obstacle.is_final, obstacle.reason == Unchecked::UnknownValue);
        let in_memory = sources.iter().any(|gate| matches!(gate, Gate::Variable { .. }));
        let through_memory = self
            .in_the_change(comparison)
            .filter(|_| in_memory)
            .map(|it| Obstacle { is_final: false, ..it });
        of_nodes.chain(through_memory).chain(of_gates).min_by_key(rank)
    }

    /// A node that the change has made or removed, and that is not understood.
    fn in_the_change(&self, comparison: &Comparison<'_, '_>) -> Option<Obstacle> {
        let opaque = comparison.new.opaque.iter().chain(&comparison.old.opaque);
        opaque.map(|id| self.at_node(*id)).find(|obstacle| obstacle.is_final)
    }

    pub(super) fn at_node(&self, id: NodeId) -> Obstacle {
        let Some(node) = self.state.node(id, Side::New) else { return Unchecked::BrokenDag.into() };
        let operands = || {
            node.operands()
                .iter()
                .filter_map(|value| Some((self.state.node(value.node, Side::New)?, value.result)))
        };
        let own_types = node.types().iter().copied().zip(node.type_names());
        let their_types = operands().filter_map(|(it, result)| {
            it.result_type(result).zip(it.type_names().nth(result as usize))
        });
        let is_call = operands().any(|(it, _)| {
            it.is(Op::RegisterMask) || matches!(it.payload(), Payload::Symbol { .. })
        });
        let is_glued_read = node.is(Op::CopyFromReg) && node.operands().len() > 2;
        let reason =
            match own_types.chain(their_types).find(|(ty, _)| self.semantics.layout(*ty).is_none())
            {
                Some((_, name)) => Unchecked::Type(name.into()),
                None if (is_call && !node.opcode().starts_with("inlineasm"))
                    || is_glued_read
                    || node.is(Op::CopyToReg) =>
                {
                    Unchecked::Call
                }
                None if node.op().is_some_and(Op::is_address) => Unchecked::Addresses,
                None if node.is(Op::CopyFromReg)
                    || node.op().is_some() && node.operands().is_empty() =>
                {
                    Unchecked::UnknownValue
                }
                None => Unchecked::NoMeaning(node.opcode().into()),
            };
        Obstacle {
            reason,
            is_final: matches!(self.state.fate(id), Fate::Added | Fate::Removed)
                || id >= NodeId::FIRST_OF_IR,
        }
    }
}
