//! Folds the step of a pointer into a load or store, as LLVM's `CombineToPreIndexedLoadStore` and
//! `CombineToPostIndexedLoadStore` do, and like them only after legalization.
//!
//! Merging two nodes makes a cycle if one depends on the other. LLVM looks for that along
//! operands only, and so by default does this. It misses that glued nodes will become one.

use crate::isd::{Flags, Op};
use crate::lower::context::{Context, Rewrite};
use crate::lower::dag::{Access, Dag, Indexing, Memory, Operands, Payload, Types};
use crate::lower::switches::Predecessors;
use crate::lower::target::ActionRule;
use crate::trace::{NodeId, Stage, Value};

/// Each candidate looks at the other uses of its pointer, so there must not be very many.
const MAX_POINTER_USES: usize = 64;

pub(super) fn pre_index(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let access = candidate(cx, id)?;
    let (dag, sum) = (&*cx.dag, access.pointer);
    let (base, offset) = dag.base_and_offset(sum)?;
    let rule = allowed(cx, &access, Indexing::Pre, base, offset)?;
    let others: Vec<NodeId> =
        dag.uses_of(sum).map(|slot| slot.user).filter(|user| *user != id).collect();
    let needs_sum = others.iter().any(|user| !takes_as_address(dag, *user, sum));
    if !needs_sum
        || [Some(base), Some(sum)].contains(&access.stored)
        || others.iter().any(|user| precedes(cx, *user, id))
    {
        return None;
    }
    let (values, moved) = make_indexed(cx.dag, &access, Indexing::Pre, base, sum);
    let reason = format!(
        "{} The address is needed again, so the access can compute it for all. {}",
        rule.reason,
        check(cx)
    );
    Some(Rewrite::new("pre-indexed", reason.trim_start(), &values).replacing(sum, moved))
}

pub(super) fn post_index(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let access = candidate(cx, id)?;
    let (dag, base) = (&*cx.dag, access.pointer);
    let mut users: Vec<NodeId> =
        dag.uses_of(base).map(|slot| slot.user).filter(|user| *user != id).collect();
    users.sort_unstable();
    let sums = users.iter().filter_map(|user| {
        let sum = Value::new(*user, 0);
        Some((sum, dag.base_and_offset(sum)?.1))
    });
    let (sum, rule) = sums.clone().find_map(|(sum, offset)| {
        let rule = allowed(cx, &access, Indexing::Post, base, offset)?;
        (!precedes(cx, id, sum.node) && !precedes(cx, sum.node, id)).then_some((sum, rule))
    })?;
    // The old pointer would have to be kept for a displacement, or for a later access.
    let is_displacement = |(sum, _): (Value, i128)| {
        dag.uses_of(sum).any(|slot| takes_as_address(dag, slot.user, sum))
    };
    let is_later_access =
        |user: &NodeId| takes_as_address(dag, *user, base) && precedes(cx, id, *user);
    if sums.clone().any(is_displacement) || users.iter().any(is_later_access) {
        return None;
    }
    let (values, moved) = make_indexed(cx.dag, &access, Indexing::Post, base, sum);
    let reason = format!(
        "{} The access can take over the add that steps its pointer. {}",
        rule.reason,
        check(cx)
    );
    Some(Rewrite::new("post-indexed", reason.trim_start(), &values).replacing(sum, moved))
}

fn candidate(cx: &Context<'_>, id: NodeId) -> Option<Access> {
    let access = (cx.dag.stage() > Stage::LegalizeOps).then(|| cx.dag.access(id))??;
    (2..=MAX_POINTER_USES).contains(&cx.dag[access.pointer].uses().len()).then_some(access)
}

fn allowed<'a>(
    cx: &Context<'a>,
    access: &Access,
    indexing: Indexing,
    base: Value,
    offset: i128,
) -> Option<&'a ActionRule> {
    // A frame index is in no register that could be stepped.
    let offset = i64::try_from(offset).ok().filter(|_| cx.dag[base].op != Op::FrameIndex)?;
    let Memory { is_store, extension, ty, .. } = access.memory;
    cx.target.indexed(indexing, is_store, extension, access.ty, ty, offset)
}

fn takes_as_address(dag: &Dag, user: NodeId, pointer: Value) -> bool {
    dag.access(user).is_some_and(|access| access.pointer == pointer)
}

fn precedes(cx: &Context<'_>, earlier: NodeId, later: NodeId) -> bool {
    cx.dag.precedes(earlier, &[later], cx.switches.predecessors == Predecessors::ThroughGlue)
}

fn check(cx: &Context<'_>) -> &'static str {
    match cx.switches.predecessors {
        Predecessors::Operands => "A search along operands found no cycle.",
        Predecessors::ThroughGlue => "A search along operands and glue found no cycle.",
    }
}

/// The values that replace those of the access, and the moved pointer that replaces `sum`.
fn make_indexed(
    dag: &mut Dag,
    access: &Access,
    indexing: Indexing,
    base: Value,
    sum: Value,
) -> (Operands, Value) {
    let operands: Operands = [access.chain]
        .into_iter()
        .chain(access.stored)
        .chain([base, dag[sum].operands[1]])
        .collect();
    let loaded = access.stored.is_none().then_some(access.ty);
    let types: Types = loaded.into_iter().chain([dag.ty(base), dag.ty(access.chain)]).collect();
    let payload = Payload::Memory(Memory { indexing: Some(indexing), ..access.memory.clone() });
    let op = if loaded.is_some() { Op::Load } else { Op::Store };
    let id = dag.node_with(op, &types, &operands, payload, Flags::NONE);
    let mut values = dag.results(id);
    let moved = values.remove(values.len() - 2);
    (values, moved)
}
