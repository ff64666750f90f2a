//! Takes vectors apart: one of an even number of lanes above two is split in halves, and any
//! other is scalarized. No vector type is legal, so none is widened as LLVM would.

use dagscope_trace::isd::{CondCode, Op, Vt};
use dagscope_trace::{NodeId, Value};

use crate::context::{Context, Rewrite, make};
use crate::dag::{Extension, Memory, Node, Operands, Payload, Types};

pub(super) fn legalize(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    use Op::*;
    let node = cx.dag[id].clone();
    let (op, ty, first) = (node.op, node.types[0], node.operands[0]);
    let (lanes, how) = match op {
        Load | Store => return access(cx, &node),
        Bitcast => (regroup(cx, first, ty), "gather the same bits into the new shape"),
        ExtractVectorElt => {
            (vec![pick_lane(cx, first, node.operands[1])], "use the scalar that holds the lane")
        }
        InsertVectorElt => (insert_lane(cx, &node), "put the scalar in the place of the lane"),
        ExtractSubvector => {
            let start = usize::try_from(cx.dag.as_constant(node.operands[1])?).ok()?;
            (
                lanes_of(cx, first).get(start..)?.get(..ty.lanes() as usize)?.to_vec(),
                "use the scalars that hold these lanes",
            )
        }
        VectorShuffle => {
            let Payload::Shuffle(picks) = &node.payload else { return None };
            let both = [lanes_of(cx, first), lanes_of(cx, node.operands[1])].concat();
            let undefined = cx.dag.undef(ty.element());
            let pick = |lane: &Option<u32>| {
                lane.and_then(|at| both.get(at as usize).copied()).unwrap_or(undefined)
            };
            (picks.iter().map(pick).collect(), "list the scalars in their new order")
        }
        _ if op.reduced_with().is_some() => {
            let step = op.reduced_with()?;
            let lanes: Vec<Value> =
                node.operands.iter().flat_map(|value| lanes_of(cx, *value)).collect();
            let total = lanes
                .into_iter()
                .reduce(|a, b| cx.dag.get_flagged(step, ty, &[a, b], node.flags))?;
            (vec![total], "combine the lanes one after another")
        }
        _ => return lane_by_lane(cx, &node),
    };
    let value = if ty.is_vector() { cx.dag.get(BuildVector, ty, &lanes) } else { lanes[0] };
    let reason = format!("No register holds a vector, so {how}.");
    Some(Rewrite::new(&format!("scalarize-{}", op.name()), reason, &[value]))
}

/// How a vector is taken apart.
#[derive(Clone, Copy)]
struct VectorSplit {
    whole: Vt,
    in_halves: bool,
}

impl VectorSplit {
    fn of(whole: Vt) -> Self {
        Self { whole, in_halves: whole.lanes() > 2 && whole.lanes().is_multiple_of(2) }
    }

    fn count(self) -> usize {
        if self.in_halves { 2 } else { self.whole.lanes() as usize }
    }

    fn piece_type(self, ty: Vt) -> Vt {
        if self.in_halves && ty.is_vector() { ty.vector(ty.lanes() / 2) } else { ty.element() }
    }

    /// What each piece takes in place of this operand.
    fn pieces(self, cx: &mut Context<'_>, value: Value) -> Vec<Value> {
        let ty = cx.dag.ty(value);
        if let Some(named) = cx.dag.as_type(value) {
            return vec![cx.dag.value_type(self.piece_type(named)); self.count()];
        }
        if !ty.is_vector() {
            return vec![value; self.count()];
        }
        if self.in_halves
            && cx.dag[value].op == Op::ConcatVectors
            && cx.dag[value].operands.len() == 2
        {
            return cx.dag[value].operands.to_vec();
        }
        let lanes = lanes_of(cx, value);
        if !self.in_halves {
            return lanes;
        }
        lanes
            .chunks(lanes.len() / 2)
            .map(|half| cx.dag.get(Op::BuildVector, self.piece_type(ty), half))
            .collect()
    }

    fn join(self, cx: &mut Context<'_>, ty: Vt, pieces: &[Value]) -> Value {
        cx.dag.get(if self.in_halves { Op::ConcatVectors } else { Op::BuildVector }, ty, pieces)
    }

    #[track_caller]
    fn rewrite(self, op: Op, values: &[Value]) -> Rewrite {
        let (verb, piece) = if self.in_halves { ("split", "half") } else { ("scalarize", "lane") };
        let reason = format!(
            "No register holds a {}, so do the {} for each {piece}.",
            self.whole,
            op.name()
        );
        Rewrite::new(&format!("{verb}-{}", op.name()), reason, values)
    }
}

fn lane_by_lane(cx: &mut Context<'_>, node: &Node) -> Option<Rewrite> {
    if !node.types.iter().all(|ty| ty.is_vector()) || node.op.arity().is_none() {
        return None;
    }
    let cut = VectorSplit::of(node.types[0]);
    let op = if node.op == Op::Vselect && !cut.in_halves { Op::Select } else { node.op };
    let types: Types = node.types.iter().map(|ty| cut.piece_type(*ty)).collect();
    let operands: Vec<Vec<Value>> =
        node.operands.iter().map(|value| cut.pieces(cx, *value)).collect();
    let mut results = vec![Vec::new(); types.len()];
    for piece in 0..cut.count() {
        let operands: Operands =
            operands.iter().map(|pieces| pieces.get(piece).copied()).collect::<Option<_>>()?;
        if let [ty] = types[..] {
            results[0].push(cx.dag.get_flagged(op, ty, &operands, node.flags));
        } else {
            let id = cx.dag.node(op, &types, &operands);
            results
                .iter_mut()
                .zip(cx.dag.results(id))
                .for_each(|(pieces, value)| pieces.push(value));
        }
    }
    let values: Operands =
        node.types.iter().zip(&results).map(|(ty, pieces)| cut.join(cx, *ty, pieces)).collect();
    Some(cut.rewrite(node.op, &values))
}

fn access(cx: &mut Context<'_>, node: &Node) -> Option<Rewrite> {
    let whole = node.memory()?;
    if !whole.ty.element().bits().is_multiple_of(8) {
        return packed_access(cx, node);
    }
    let (chain, cut) = (node.operands[0], VectorSplit::of(whole.ty));
    let piece = cut.piece_type(whole.ty);
    let stored = whole.is_store.then(|| cut.pieces(cx, node.operands[1]));
    let (mut loaded, mut chains) = (Vec::new(), Vec::new());
    for index in 0..cut.count() {
        let offset = index as u32 * piece.bytes();
        let pointer = cx.dag.offset_pointer(node.operands[1 + usize::from(whole.is_store)], offset);
        let part = whole.part(piece, offset);
        chains.push(match &stored {
            Some(values) => cx.dag.store(chain, values[index], pointer, part),
            None => {
                let (value, after) = cx.dag.load(piece, chain, pointer, part);
                loaded.push(value);
                after
            }
        });
    }
    let mut values: Operands =
        stored.is_none().then(|| cut.join(cx, whole.ty, &loaded)).into_iter().collect();
    values.push(cx.dag.token_factor(&chains));
    Some(cut.rewrite(node.op, &values))
}

fn packed_access(cx: &mut Context<'_>, node: &Node) -> Option<Rewrite> {
    let vector = node.memory()?.ty;
    let bytes = Vt::I8.vector(u16::try_from(vector.bytes()).ok()?.into());
    let access = Memory { ty: bytes, ..node.memory()?.clone() };
    let convert = |cx: &mut Context<'_>, value: Value, to: Vt| {
        let lanes = regroup(cx, value, to);
        cx.dag.get(Op::BuildVector, to, &lanes)
    };
    let values: Operands = if access.is_store {
        let packed = convert(cx, node.operands[1], bytes);
        [cx.dag.store(node.operands[0], packed, node.operands[2], access)][..].into()
    } else {
        let (packed, chain) = cx.dag.load(bytes, node.operands[0], node.operands[1], access);
        [convert(cx, packed, vector), chain][..].into()
    };
    let reason = format!("The lanes of a {vector} share bytes, so access them as a {bytes}.");
    Some(Rewrite::new("pack-lanes", reason, &values))
}

/// The scalars of a wrapped vector; a scalar is its own only lane.
fn lanes_of(cx: &mut Context<'_>, value: Value) -> Vec<Value> {
    let mut lanes = Vec::new();
    let mut pending = vec![value];
    while let Some(value) = pending.pop() {
        let ty = cx.dag.ty(value);
        match cx.dag[value].op {
            _ if !ty.is_vector() => lanes.push(value),
            Op::ConcatVectors | Op::BuildVector => {
                pending.extend(cx.dag[value].operands.iter().rev())
            }
            _ => lanes.extend((0..ty.lanes()).map(|lane| cx.dag.extract_lane(value, lane))),
        }
    }
    lanes
}

/// `yes` if `index` names this lane, and `no` otherwise.
fn if_lane(cx: &mut Context<'_>, index: Value, lane: usize, yes: Value, no: Value) -> Value {
    let lane = lane as u128;
    match cx.dag.as_constant(index) {
        Some(index) if index == lane => yes,
        None if lane <= cx.dag.ty(index).mask() => {
            make!(cx, (Select (Compare [CondCode::Eq] index lane) yes no))
        }
        _ => no,
    }
}

fn pick_lane(cx: &mut Context<'_>, vector: Value, index: Value) -> Value {
    let lanes = lanes_of(cx, vector);
    (1..lanes.len()).fold(lanes[0], |picked, lane| if_lane(cx, index, lane, lanes[lane], picked))
}

fn insert_lane(cx: &mut Context<'_>, node: &Node) -> Vec<Value> {
    let lanes = lanes_of(cx, node.operands[0]).into_iter().enumerate();
    lanes.map(|(lane, old)| if_lane(cx, node.operands[2], lane, node.operands[1], old)).collect()
}

/// The lanes of type `to` that have the bits of `value`, as if stored and loaded again. Where
/// the sizes differ, the low bits agree and the rest are zero.
fn regroup(cx: &mut Context<'_>, value: Value, to: Vt) -> Vec<Value> {
    let mut sources = lanes_of(cx, value);
    if cx.target.layout.big_endian {
        sources.reverse();
    }
    let (from_bits, to_bits) = (cx.dag.ty(value).element().bits(), to.element().bits());
    let mut lanes = Vec::new();
    for start in (0..to.lanes()).map(|lane| lane * to_bits) {
        let mut lane = cx.dag.constant(0, Vt::Int(to_bits));
        for index in
            start / from_bits..(start + to_bits).div_ceil(from_bits).min(sources.len() as u32)
        {
            let source = cx.dag.get(Op::Bitcast, Vt::Int(from_bits), &[sources[index as usize]]);
            let lowered = make!(cx, (Srl source {start.saturating_sub(index * from_bits)}));
            let fitted = cx.dag.resize(lowered, Vt::Int(to_bits), Extension::Zero);
            lane = make!(cx, (Or lane (Shl fitted {(index * from_bits).saturating_sub(start)})));
        }
        lanes.push(cx.dag.get(Op::Bitcast, to.element(), &[lane]));
    }
    if cx.target.layout.big_endian {
        lanes.reverse();
    }
    lanes
}
