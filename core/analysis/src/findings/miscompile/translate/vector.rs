//! Vector nodes, lane by lane, where each lane is known to have the type of its scalar.

use dagscope_semantics::eval;
use dagscope_trace::isd::{CondCode, Op, Vt};
use dagscope_trace::{Payload, Value};
use smallvec::smallvec;

use super::{NodeParts, Results, Slots, Translator, UNKNOWN_TYPE};
use crate::findings::miscompile::tape::{Kind, Slot};

/// A longer vector would use up the budget of its whole DAG.
const MAX_LANES: u32 = 64;

impl Translator<'_> {
    /// `None` for a node that has no vector, or one that is not understood.
    pub(super) fn vector(&mut self, parts: &NodeParts<'_>) -> Option<Results> {
        if !self.target.facts.lanes_are_exact {
            return None;
        }
        let type_of = |value: &Value| self.dag.type_of(*value);
        let types = || parts.node.types().iter().copied().filter(|ty| ty.is_data());
        let all = || types().chain(parts.data.iter().filter_map(type_of));
        if !all().any(Vt::is_vector)
            || all().any(|ty| !eval::supports(ty) || ty.lanes() > MAX_LANES)
        {
            return None;
        }
        let lanes_of = |(value, slot): (&Value, &Slot)| match type_of(value)? {
            Vt::Vector { .. } => self.lanes.get(slot).cloned(),
            _ => Some(smallvec![*slot]),
        };
        let operands: Vec<Slots> =
            parts.data.iter().zip(&parts.operands).map(lanes_of).collect::<Option<_>>()?;
        let types: Vec<Vt> = types().collect();

        let results = match (parts.node.op()?, &types[..], &operands[..]) {
            (Op::Store, [], [lanes, base, _]) => {
                let ty = type_of(&parts.data[0])?;
                self.lane_accesses(parts, ty, base[0], Some(lanes)).map(|_| Vec::new())?
            }
            (Op::Load, &[ty], [base, _]) => vec![self.lane_accesses(parts, ty, base[0], None)?],
            (op, &[ty], _) if moves_lanes(op) => vec![self.moved(parts, op, ty, &operands)?],
            (op, &[ty], _) if op.reduced_with().is_some() => {
                vec![smallvec![self.reduced(parts, op, ty, &operands)?]]
            }
            (op, ..) => self.lane_by_lane(parts, op, &types, &operands)?,
        };
        let values = results.into_iter().zip(types).map(|(lanes, ty)| self.gathered(lanes, ty));
        Some((values.collect::<Option<_>>()?, None))
    }

    /// One slot for a whole value. A vector's is what a node that is not understood gets to see.
    fn gathered(&mut self, lanes: Slots, ty: Vt) -> Option<Slot> {
        let fits = lanes.iter().all(|lane| self.type_of(*lane) == ty.element());
        if !fits || lanes.len() != ty.lanes() as usize {
            return None;
        }
        if !ty.is_vector() {
            return Some(lanes[0]);
        }
        let whole = self.push(Kind::Opaque { key: 0, operands: lanes.clone() }, UNKNOWN_TYPE);
        self.lanes.insert(whole, lanes);
        Some(whole)
    }

    /// Lanes that share bytes are not understood.
    fn lane_accesses(
        &mut self,
        parts: &NodeParts<'_>,
        ty: Vt,
        base: Slot,
        stored: Option<&Slots>,
    ) -> Option<Slots> {
        let access = parts.node.memory()?;
        let lane = ty.element();
        if access.narrow_type.is_some()
            || access.indexing.is_some()
            || !lane.bits().is_multiple_of(8)
        {
            return None;
        }
        let pointer = self.type_of(base);
        let accesses = (0..ty.lanes()).map(|index| {
            let offset = self.constant((index * lane.bytes()).into(), pointer);
            let address = self.compute(Op::Add, pointer, &[base, offset]);
            self.access(address, lane, stored.map(|lanes| lanes[index as usize]))
        });
        Some(accesses.collect())
    }

    fn moved(
        &mut self,
        parts: &NodeParts<'_>,
        op: Op,
        ty: Vt,
        operands: &[Slots],
    ) -> Option<Slots> {
        let (lane, count) = (ty.element(), ty.lanes() as usize);
        Some(match (op, operands) {
            (Op::Undef, []) => smallvec![self.push(Kind::Undefined, lane); count],
            (Op::BuildVector | Op::ConcatVectors, _) => {
                operands.iter().flatten().copied().collect()
            }
            (Op::Bitcast, [lanes]) => self.regrouped(lanes, lane)?,
            (Op::ExtractSubvector, [lanes, start]) => {
                lanes.get(self.known_index(start[0])?..)?.get(..count)?.into()
            }
            (Op::ExtractVectorElt, [lanes, index]) => {
                let mut picked = self.push(Kind::Poison, lane);
                for (number, lane) in lanes.iter().enumerate() {
                    picked = self.choose(index[0], CondCode::Eq, number, [*lane, picked]);
                }
                smallvec![picked]
            }
            (Op::InsertVectorElt, [lanes, new, index]) => {
                let poison = self.push(Kind::Poison, lane);
                let inserted = lanes.iter().enumerate().map(|(number, old)| {
                    let lane = self.choose(index[0], CondCode::Eq, number, [new[0], *old]);
                    self.choose(index[0], CondCode::Ult, count, [lane, poison])
                });
                inserted.collect()
            }
            (Op::VectorShuffle, [first, second]) => {
                let undefined = self.push(Kind::Undefined, lane);
                let Payload::Shuffle(mask) = parts.node.payload() else { return None };
                let pick = |lane: &Option<u32>| match lane {
                    Some(lane) => first.iter().chain(second).nth(*lane as usize).copied(),
                    None => Some(undefined),
                };
                mask.iter().map(pick).collect::<Option<_>>()?
            }
            _ => return None,
        })
    }

    fn known_index(&self, index: Slot) -> Option<usize> {
        let Kind::Constant(index) = self.tape.operations[index].kind else { return None };
        index.try_into().ok()
    }

    /// `yes` if `index` is equal to or below `number`, as `condition` says, and else `no`.
    fn choose(
        &mut self,
        index: Slot,
        condition: CondCode,
        number: usize,
        [yes, no]: [Slot; 2],
    ) -> Slot {
        if let Some(index) = self.known_index(index) {
            return if condition.holds(Some(index.cmp(&number))) { yes } else { no };
        }
        let index = self.resized(index, Vt::I128, Op::ZeroExtend);
        let number = self.constant(number as u128, Vt::I128);
        let holds = self.test(index, condition, number);
        self.compute(Op::Select, self.type_of(yes), &[holds, yes, no])
    }

    /// The same bits in lanes of type `to`, as if stored and loaded again.
    fn regrouped(&mut self, lanes: &[Slot], to: Vt) -> Option<Slots> {
        let from = self.type_of(*lanes.first()?).bits();
        let group = from.max(to.bits());
        if from == 0 || !group.is_multiple_of(from) || !group.is_multiple_of(to.bits()) {
            return None;
        }
        let is_big_endian = self.target.facts.big_endian?;
        let by_weight = |mut lanes: Slots| {
            if is_big_endian {
                lanes.reverse();
            }
            lanes
        };
        let mut regrouped = Slots::new();
        for sources in lanes.chunks((group / from) as usize) {
            let whole = self.joined(&by_weight(sources.into()))?;
            let offsets = (0..group).step_by(to.bits() as usize);
            regrouped.extend(by_weight(offsets.map(|at| self.part(whole, at, to)).collect()));
        }
        Some(regrouped)
    }

    fn reduced(
        &mut self,
        parts: &NodeParts<'_>,
        op: Op,
        ty: Vt,
        operands: &[Slots],
    ) -> Option<Slot> {
        let mut lanes = operands.iter().flatten().copied();
        let mut total = lanes.next()?;
        for lane in lanes {
            let pair = smallvec![total, lane];
            total = self.computed(parts.node, op.reduced_with()?, &[Some(ty)], pair)?.0[0];
        }
        // These may round in any order.
        let is_loose = matches!(op, Op::VecreduceFadd | Op::VecreduceFmul);
        Some(if is_loose { self.doubtful(total) } else { total })
    }

    /// The lanes of each result. A scalar operand serves every lane.
    fn lane_by_lane(
        &mut self,
        parts: &NodeParts<'_>,
        op: Op,
        types: &[Vt],
        operands: &[Slots],
    ) -> Option<Vec<Slots>> {
        let is_pure = parts.node.types().len() == types.len() && parts.glue.is_none();
        if !is_pure || operands.is_empty() || op.arity() != Some(operands.len()) {
            return None;
        }
        let op = if op == Op::Vselect { Op::Select } else { op };
        let elements: Vec<Option<Vt>> = types.iter().map(|ty| Some(ty.element())).collect();
        let mut results = vec![Slots::new(); types.len()];
        for lane in 0..types.first()?.lanes() as usize {
            let scalar =
                |lanes: &Slots| lanes.get(if lanes.len() == 1 { 0 } else { lane }).copied();
            let scalars = operands.iter().map(scalar).collect::<Option<_>>()?;
            let (values, _) = self.computed(parts.node, op, &elements, scalars)?;
            results.iter_mut().zip(values).for_each(|(lanes, value)| lanes.push(value));
        }
        Some(results)
    }
}

fn moves_lanes(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Undef
            | BuildVector
            | ConcatVectors
            | Bitcast
            | ExtractSubvector
            | ExtractVectorElt
            | InsertVectorElt
            | VectorShuffle
    )
}
