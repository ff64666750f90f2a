//! Folds of loads and stores. Two accesses are compared only when they share a base pointer.

use crate::isd::{Op, Vt, mask, sign_extend};
use crate::lower::context::{Context, Rewrite};
use crate::lower::dag::{Access, Dag, Extension, Memory};
use crate::lower::legalize::is_odd;
use crate::lower::target::Action;
use crate::trace::{NodeId, Stage, Value};

/// How many stores to other places a load looks past.
const MAX_STORES_SKIPPED: usize = 8;

/// A load or store that may be narrowed, merged or dropped.
fn simple(dag: &Dag, id: NodeId, op: Op) -> Option<Access> {
    dag.access(id).filter(|access| dag[id].op == op && !access.memory.volatile)
}

/// The load that gives this value.
fn load_of(dag: &Dag, value: Value) -> Option<Access> {
    simple(dag, value.node, Op::Load).filter(|_| value.result == 0)
}

fn chain_of(load: Value) -> Value {
    Value::new(load.node, 1)
}

/// How many bytes `b` lies after `a`, if both are one base plus a constant.
fn distance(dag: &Dag, a: Value, b: Value) -> Option<i128> {
    let [(base_a, offset_a), (base_b, offset_b)] =
        [a, b].map(|pointer| dag.base_and_offset(pointer).unwrap_or((pointer, 0)));
    (base_a == base_b).then(|| sign_extend((offset_b - offset_a) as u128, dag.ty(a).bits()))
}

pub(super) fn remove_dead_load(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let load = simple(cx.dag, id, Op::Load).filter(|_| cx.dag.use_count(Value::new(id, 0)) == 0)?;
    let rewrite = Rewrite::new(
        "dead-load",
        "Nothing uses the loaded value, and the load is not volatile.",
        &[],
    );
    Some(rewrite.replacing(Value::new(id, 1), load.chain))
}

pub(super) fn forward_store(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let load = simple(cx.dag, id, Op::Load)?;
    let dag = &*cx.dag;
    let earlier = |chain: Value| simple(dag, chain.node, Op::Store);
    let is_apart = |store: &Access| {
        distance(dag, load.pointer, store.pointer).is_some_and(|by| {
            by >= load.memory.ty.bytes().into() || -by >= store.memory.ty.bytes().into()
        })
    };
    let store = std::iter::successors(earlier(load.chain), |store| earlier(store.chain))
        .take(MAX_STORES_SKIPPED + 1)
        .find(|store| !is_apart(store))?;
    let (size, written, stored) = (load.memory.ty, store.memory.ty, store.stored?);
    let before = u32::try_from(distance(dag, store.pointer, load.pointer)?).ok()?;
    let after = written.bytes().checked_sub(before.checked_add(size.bytes())?)?;
    let is_whole = |ty: Vt| ty.is_int() && !is_odd(ty);
    let value = if [written, store.ty, load.ty] == [size; 3] {
        stored
    } else if (size.is_int() && size == written) || (is_whole(size) && is_whole(written)) {
        let below = 8 * if cx.target.layout.big_endian { after } else { before };
        let lowered = cx.dag.with_constant(Op::Srl, stored, below);
        let fitted = cx.dag.resize(lowered, load.ty, Extension::Any);
        cx.dag.extend_in_register(fitted, size, load.memory.extension)
    } else {
        return None;
    };
    Some(Rewrite::new(
        "forward-store",
        "The load reads what an earlier store has just written.",
        &[value, load.chain],
    ))
}

pub(super) fn remove_dead_store(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let store = simple(cx.dag, id, Op::Store)?;
    let (value, size) = (store.stored?, store.memory.ty);
    if cx.dag[value].op == Op::Undef {
        return Some(Rewrite::new(
            "store-undef",
            "What is there already will do for an undefined value.",
            &[store.chain],
        ));
    }
    let is_same_place = |other: &Access| other.pointer == store.pointer && other.memory.ty == size;
    if store.chain == chain_of(value)
        && load_of(cx.dag, value).is_some_and(|load| is_same_place(&load))
    {
        return Some(Rewrite::new(
            "store-unchanged",
            "The store writes back what was just loaded from there.",
            &[store.chain],
        ));
    }
    let earlier = simple(cx.dag, store.chain.node, Op::Store)
        .filter(|earlier| is_same_place(earlier) && cx.dag.has_one_use(store.chain))?;
    let rewrite = Rewrite::new(
        "dead-store",
        "This store overwrites the one before it, and nothing reads in between.",
        &[],
    );
    Some(rewrite.replacing(store.chain, earlier.chain))
}

/// Two stores of constants, one right after the other, to neighbouring places.
pub(super) fn merge_stores(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let later = simple(cx.dag, id, Op::Store).filter(|store| cx.dag.has_one_use(store.chain))?;
    let earlier = simple(cx.dag, later.chain.node, Op::Store)?;
    let size = Some(later.memory.ty).filter(|size| *size == earlier.memory.ty && !is_odd(*size))?;
    let (first, second) = match distance(cx.dag, earlier.pointer, later.pointer)? {
        by if by == size.bytes().into() => (&earlier, &later),
        by if -by == size.bytes().into() => (&later, &earlier),
        _ => return None,
    };
    let (low, high) = if cx.target.layout.big_endian { (second, first) } else { (first, second) };
    let (low, high) = (cx.dag.as_constant(low.stored?)?, cx.dag.as_constant(high.stored?)?);
    let both = Vt::Int(2 * size.bits());
    let fits =
        both <= cx.target.pointer && (cx.target.misaligned || first.memory.align >= both.bytes());
    if !fits || cx.dag.stage() > Stage::Combine1 {
        return None;
    }
    let value = cx.dag.constant(low & size.mask() | high << size.bits(), both);
    let merged = cx.dag.store(earlier.chain, value, first.pointer, first.memory.part(both, 0));
    let reason = format!("Two constants go to neighbouring places, so store them as one {both}.");
    Some(Rewrite::new("merge-stores", reason, &[merged]))
}

pub(super) fn extend_load(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    use Extension::{Any, Sign, Zero};
    let node = &cx.dag[id];
    let (op, ty, value) = (node.op, node.types[0], node.operands[0]);
    if !(op.is_extension() || matches!(op, Op::FpExtend | Op::And | Op::SignExtendInreg)) {
        return None;
    }
    let load = load_of(cx.dag, value)?;
    let (size, own) = (load.memory.ty, load.memory.extension);
    let extension = match (op, own) {
        (Op::And, _) if cx.dag.as_constant(node.operands[1]) == Some(size.mask()) => Zero,
        (Op::SignExtendInreg, _) if cx.dag.as_type(node.operands[1]) == Some(size) => Sign,
        (Op::FpExtend | Op::AnyExtend, _) | (Op::SignExtend, Zero) => own,
        (Op::ZeroExtend, Any | Zero) => Zero,
        (Op::SignExtend, _) => Sign,
        _ => return None,
    };
    // Other users of a load whose upper bits are undefined lose nothing if those become defined.
    let serves_all = own == Any && ty == load.ty;
    if !(serves_all || cx.dag.has_one_use(value))
        || size == ty
        || is_odd(size)
        || !cx.has_load(extension, ty, size)
    {
        return None;
    }
    let (wide, chain) = cx.dag.load(ty, load.chain, load.pointer, load.memory.extended(extension));
    let reason = format!("The target can extend an {size} to an {ty} as it loads it.");
    let rewrite = Rewrite::new("extending-load", reason, &[wide]).replacing(chain_of(value), chain);
    Some(if serves_all { rewrite.replacing(value, wide) } else { rewrite })
}

/// Loads only the bytes that a truncation, a mask or a shift keeps.
pub(super) fn narrow_load(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let node = &cx.dag[id];
    let (ty, mut value) = (node.types[0], node.operands[0]);
    let (bits, extension) = match node.op {
        Op::Truncate if ty.is_int() => (ty.bits(), Extension::Any),
        Op::SignExtendInreg => (cx.dag.as_type(node.operands[1])?.bits(), Extension::Sign),
        Op::And => {
            let kept = cx.dag.as_constant(node.operands[1])?;
            (Some(kept.count_ones()).filter(|bits| kept == mask(*bits))?, Extension::Zero)
        }
        _ => return None,
    };
    let mut skipped = 0;
    if let Some([shifted]) =
        cx.dag.operands_if(value, Op::Srl).filter(|_| cx.dag.has_one_use(value))
    {
        skipped = cx.dag.constant_shift(value).filter(|by| by.is_multiple_of(bits.max(8)))?;
        value = shifted;
    }
    let load =
        load_of(cx.dag, value).filter(|load| load.ty.is_int() && cx.dag.has_one_use(value))?;
    let (narrow, size) = (Vt::Int(bits), load.memory.ty);
    if is_odd(narrow)
        || is_odd(size)
        || skipped + bits > size.bits()
        || !(narrow == ty || cx.has_load(extension, ty, narrow))
    {
        return None;
    }
    let offset =
        if cx.target.layout.big_endian { size.bits() - skipped - bits } else { skipped } / 8;
    let pointer = cx.dag.offset_pointer(load.pointer, offset);
    let (part, chain) =
        cx.dag.load(ty, load.chain, pointer, load.memory.part(narrow, offset).extended(extension));
    let reason = format!("Only {bits} of the loaded bits are used, so load just those.");
    Some(Rewrite::new("narrow-load", reason, &[part]).replacing(chain_of(value), chain))
}

pub(super) fn truncate_store(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let [_, value] = cx.dag.operands_if(Value::new(id, 0), Op::Store)?;
    let [wide] = cx.dag.operands_if(value, Op::Truncate)?;
    let (ty, &Memory { ty: size, .. }) =
        (cx.dag.ty(wide), cx.dag[id].memory().filter(|memory| memory.indexing.is_none())?);
    if is_odd(size)
        || !cx.target.is_legal_type(ty)
        || cx.target.store_action(ty, size).action != Action::Legal
    {
        return None;
    }
    let reason = format!("The target can store the low {} bits of an {ty} directly.", size.bits());
    Some(Rewrite::new("truncating-store", reason, &cx.with_operand(id, 1, wide)))
}
