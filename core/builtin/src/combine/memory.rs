//! Folds of loads and stores. Two accesses are compared only when they share a base pointer.

use dagscope_trace::isd::{Op, Vt, mask, sign_extend};
use dagscope_trace::{NodeId, Value};

use super::miss::{Folded, Miss, refuse, require};
use super::{ANY, Fold};
use crate::context::{Context, Rewrite};
use crate::dag::{Access, Extension};
use crate::legalize::is_odd;
use crate::target::Action;
use crate::target::Operation;

/// How many stores to other places a load looks past.
const MAX_STORES_SKIPPED: usize = 8;

pub(super) const FOLDS: &[Fold] = &[
    ("dead-load", &[Op::Load], remove_dead_load),
    ("forward-store", &[Op::Load], forward_store),
    ("store-undef", &[Op::Store], remove_store_of_undef),
    ("store-unchanged", &[Op::Store], remove_unchanged_store),
    ("dead-store", &[Op::Store], remove_dead_store),
    ("merge-stores", &[Op::Store], merge_stores),
    (
        "extending-load",
        &[
            Op::AnyExtend,
            Op::SignExtend,
            Op::ZeroExtend,
            Op::FpExtend,
            Op::And,
            Op::SignExtendInreg,
        ],
        extend_load,
    ),
    ("narrow-load", ANY, narrow_load),
    ("truncating-store", &[Op::Store], truncate_store),
];

/// A load or store that may be narrowed, merged or dropped.
#[track_caller]
fn simple(cx: &Context<'_>, id: NodeId, op: Op) -> Folded<Access> {
    let value = Value::new(id, 0);
    let [] = cx.require_node(value, op)?;
    let Some(access) = cx.dag.access(id) else { refuse!(cx, "{} is indexed", cx.name(value)) };
    require!(cx, !access.memory.volatile, "{} is volatile", cx.name(value));
    Ok(access)
}

/// The store that a chain comes from.
#[track_caller]
fn store_before(cx: &Context<'_>, chain: Value) -> Folded<Access> {
    let is_store = cx.dag[chain].op == Op::Store;
    require!(cx, is_store, "the chain leads to {}, which is no store", cx.name(chain));
    simple(cx, chain.node, Op::Store)
}

fn chain_of(load: Value) -> Value {
    Value::new(load.node, 1)
}

/// How many bytes `b` lies after `a`.
#[track_caller]
fn distance(cx: &Context<'_>, a: Value, b: Value) -> Folded<i128> {
    let [(base_a, offset_a), (base_b, offset_b)] =
        [a, b].map(|pointer| cx.dag.base_and_offset(pointer).unwrap_or((pointer, 0)));
    require!(
        cx,
        base_a == base_b,
        "the pointers {} and {} are no known distance apart",
        cx.name(a),
        cx.name(b)
    );
    Ok(sign_extend((offset_b - offset_a) as u128, cx.dag.ty(a).bits()))
}

/// That `other`, which `named` comes from, touches the same bytes as `store`.
#[track_caller]
fn require_same_place(
    cx: &Context<'_>,
    store: &Access,
    other: &Access,
    named: Value,
) -> Folded<()> {
    require!(cx, other.pointer == store.pointer, "{} has another pointer", cx.name(named));
    require_same_size(cx, store, other, named)
}

#[track_caller]
fn require_same_size(cx: &Context<'_>, store: &Access, other: &Access, named: Value) -> Folded<()> {
    let (size, others) = (store.memory.ty, other.memory.ty);
    require!(cx, size == others, "{} accesses {others}, not {size}", cx.name(named));
    Ok(())
}

#[track_caller]
fn require_usual_size(cx: &Context<'_>, ty: Vt) -> Folded<()> {
    require!(cx, !is_odd(ty), "no access has the size of an {ty}");
    Ok(())
}

#[track_caller]
fn require_load(cx: &Context<'_>, extension: Extension, ty: Vt, memory: Vt) -> Folded<()> {
    require!(
        cx,
        cx.has_load(extension, ty, memory),
        "`{}` is not legal for {ty}",
        Operation::of_access(Op::Load, extension, ty, memory).display(cx.target)
    );
    Ok(())
}

fn remove_dead_load(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let (load, value) = (simple(cx, id, Op::Load)?, Value::new(id, 0));
    require!(cx, cx.dag.use_count(value) == 0, "the loaded value is used");
    let reason = "Nothing uses the loaded value, and the load is not volatile.";
    Ok(Rewrite::new("dead-load", reason, &[]).replacing(chain_of(value), load.chain))
}

/// The last store that writes some of what a load reads, and how many bytes into it the load is.
fn overlapping_store(cx: &Context<'_>, load: &Access) -> Folded<(Access, i128)> {
    let mut chain = load.chain;
    for _ in 0..=MAX_STORES_SKIPPED {
        let store = store_before(cx, chain)?;
        let offset = distance(cx, store.pointer, load.pointer)?;
        if offset < store.memory.ty.bytes().into() && -offset < load.memory.ty.bytes().into() {
            return Ok((store, offset));
        }
        chain = store.chain;
    }
    refuse!(cx, "it looks past at most {MAX_STORES_SKIPPED} stores to other places")
}

fn forward_store(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let load = simple(cx, id, Op::Load)?;
    let (store, before) = overlapping_store(cx, &load)?;
    let (size, written) = (load.memory.ty, store.memory.ty);
    let after = i128::from(written.bytes()) - before - i128::from(size.bytes());
    require!(
        cx,
        before >= 0 && after >= 0,
        "the earlier store writes only a part of what it reads"
    );
    let mut value = store.stored.ok_or(Miss::Unrelated)?;
    if [written, store.ty, load.ty] != [size; 3] {
        let is_whole = |ty: Vt| ty.is_int() && !is_odd(ty);
        require!(
            cx,
            (size.is_int() && size == written) || (is_whole(size) && is_whole(written)),
            "shifts and masks cannot get the loaded {} from the stored {}",
            load.ty,
            store.ty
        );
        let below = 8 * if cx.target.layout.big_endian { after } else { before };
        let lowered = cx.dag.with_constant(Op::Srl, value, below.cast_unsigned());
        let fitted = cx.dag.resize(lowered, load.ty, Extension::Any);
        value = cx.dag.extend_in_register(fitted, size, load.memory.extension);
    }
    let reason = "The load reads what an earlier store has just written.";
    Ok(Rewrite::new("forward-store", reason, &[value, load.chain]))
}

fn remove_store_of_undef(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let [chain, value] = cx.operands(id);
    require!(cx, cx.dag[value].op == Op::Undef, "{} is not undef", cx.name(value));
    simple(cx, id, Op::Store)?;
    let reason = "What is there already will do for an undefined value.";
    Ok(Rewrite::new("store-undef", reason, &[chain]))
}

fn remove_unchanged_store(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let [chain, value] = cx.operands(id);
    let (load, store) = (simple(cx, value.node, Op::Load)?, simple(cx, id, Op::Store)?);
    require_same_place(cx, &store, &load, value)?;
    let follows_it = chain == chain_of(value);
    require!(cx, follows_it, "its chain does not come directly from {}", cx.name(value));
    let reason = "The store writes back what was just loaded from there.";
    Ok(Rewrite::new("store-unchanged", reason, &[chain]))
}

fn remove_dead_store(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let store = simple(cx, id, Op::Store)?;
    let earlier = store_before(cx, store.chain)?;
    require_same_place(cx, &store, &earlier, store.chain)?;
    cx.require_one_use(store.chain)?;
    let reason = "This store overwrites the one before it, and nothing reads in between.";
    Ok(Rewrite::new("dead-store", reason, &[]).replacing(store.chain, earlier.chain))
}

/// Two stores of constants, one right after the other, to neighbouring places.
fn merge_stores(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let later = simple(cx, id, Op::Store)?;
    let earlier = store_before(cx, later.chain)?;
    cx.require_one_use(later.chain)?;
    require_same_size(cx, &later, &earlier, later.chain)?;
    let size = later.memory.ty;
    require_usual_size(cx, size)?;
    let (first, second) = match distance(cx, earlier.pointer, later.pointer)? {
        by if by == size.bytes().into() => (&earlier, &later),
        by if -by == size.bytes().into() => (&later, &earlier),
        by => refuse!(cx, "the two stores are {} bytes apart, not {}", by.abs(), size.bytes()),
    };
    let (low, high) = if cx.target.layout.big_endian { (second, first) } else { (first, second) };
    let constant = |store: &Access| cx.require_constant(store.stored.ok_or(Miss::Unrelated)?);
    let (low, high) = (constant(low)?, constant(high)?);
    let (both, align) = (Vt::Int(2 * size.bits()), first.memory.align);
    require!(cx, both <= cx.target.pointer, "an {both} is wider than a pointer");
    let is_aligned = cx.target.misaligned || align >= both.bytes();
    require!(cx, is_aligned, "the target cannot store an {both} that is aligned to only {align}");
    cx.require_first_combine()?;
    let value = cx.dag.constant(low & size.mask() | high << size.bits(), both);
    let merged = cx.dag.store(earlier.chain, value, first.pointer, first.memory.part(both, 0));
    let reason = format!("Two constants go to neighbouring places, so store them as one {both}.");
    Ok(Rewrite::new("merge-stores", reason, &[merged]))
}

fn extend_load(cx: &mut Context<'_>, id: NodeId) -> Folded {
    use Extension::{Any, Sign, Zero};
    let node = &cx.dag[id];
    let (op, ty, value) = (node.op, node.types[0], node.operands[0]);
    let load = simple(cx, value.node, Op::Load)?;
    let (size, own) = (load.memory.ty, load.memory.extension);
    require!(cx, size != ty, "{} fills the whole {ty} from memory", cx.name(value));
    let extension = match (op, own) {
        (Op::And, _) if cx.dag.as_constant(node.operands[1]) == Some(size.mask()) => Zero,
        (Op::SignExtendInreg, _) if cx.dag.as_type(node.operands[1]) == Some(size) => Sign,
        (Op::FpExtend | Op::AnyExtend, _) | (Op::SignExtend, Zero) => own,
        (Op::ZeroExtend, Any | Zero) => Zero,
        (Op::SignExtend, _) => Sign,
        (Op::ZeroExtend, Sign) => refuse!(cx, "{} extends the sign", cx.name(value)),
        _ => refuse!(cx, "it does not keep just the {size} that {} loads", cx.name(value)),
    };
    // Other users of a load whose upper bits are undefined lose nothing if those become defined.
    let serves_all = own == Any && ty == load.ty;
    if !serves_all {
        cx.require_one_use(value)?;
    }
    require_usual_size(cx, size)?;
    require_load(cx, extension, ty, size)?;
    let (wide, chain) = cx.dag.load(ty, load.chain, load.pointer, load.memory.extended(extension));
    let reason = format!("The target can extend an {size} to an {ty} as it loads it.");
    let rewrite = Rewrite::new("extending-load", reason, &[wide]).replacing(chain_of(value), chain);
    Ok(if serves_all { rewrite.replacing(value, wide) } else { rewrite })
}

/// Loads only the bytes that a truncation, a mask or a shift keeps.
fn narrow_load(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let node = &cx.dag[id];
    let (ty, mut value) = (node.types[0], node.operands[0]);
    let (narrow, extension) = match node.op {
        Op::Truncate => (ty, Extension::Any),
        Op::SignExtendInreg => {
            (cx.dag.as_type(node.operands[1]).ok_or(Miss::Unrelated)?, Extension::Sign)
        }
        Op::And => {
            let kept = cx.require_constant(node.operands[1])?;
            require!(cx, kept == mask(kept.count_ones()), "{kept:#x} is not a mask of low bits");
            (Vt::Int(kept.count_ones()), Extension::Zero)
        }
        _ => return Err(Miss::Unrelated),
    };
    require!(cx, ty.is_int(), "only for scalars");
    require_usual_size(cx, narrow)?;
    let (bits, mut skipped) = (narrow.bits(), 0);
    if let Some([shifted]) = cx.dag.operands_if(value, Op::Srl) {
        cx.require_one_use(value)?;
        skipped = cx.require_constant_shift(value)?;
        require!(cx, skipped.is_multiple_of(bits), "a shift by {skipped} is no multiple of {bits}");
        value = shifted;
    }
    let load = simple(cx, value.node, Op::Load)?;
    let size = load.memory.ty;
    cx.require_one_use(value)?;
    require_usual_size(cx, size)?;
    let is_inside = skipped + bits <= size.bits();
    require!(cx, is_inside, "it keeps bits above the {size} that {} loads", cx.name(value));
    if narrow != ty {
        require_load(cx, extension, ty, narrow)?;
    }
    let offset =
        if cx.target.layout.big_endian { size.bits() - skipped - bits } else { skipped } / 8;
    let pointer = cx.dag.offset_pointer(load.pointer, offset);
    let (part, chain) =
        cx.dag.load(ty, load.chain, pointer, load.memory.part(narrow, offset).extended(extension));
    let reason = format!("Only {bits} of the loaded bits are used, so load just those.");
    Ok(Rewrite::new("narrow-load", reason, &[part]).replacing(chain_of(value), chain))
}

fn truncate_store(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let [_, value] = cx.operands(id);
    let [wide] = cx.require_node(value, Op::Truncate)?;
    let Some(store) = cx.dag.access(id) else { refuse!(cx, "it is indexed") };
    let (ty, size) = (cx.dag.ty(wide), store.memory.ty);
    require_usual_size(cx, size)?;
    require!(
        cx,
        cx.target.is_legal_type(ty) && cx.target.store_action(ty, size).action == Action::Legal,
        "`truncstore{size}` is not legal for {ty}"
    );
    let reason = format!("The target can store the low {} bits of an {ty} directly.", size.bits());
    Ok(Rewrite::new("truncating-store", reason, &cx.with_operand(id, 1, wide)))
}
