//! Folds the step of a pointer into a load or store, as LLVM's `CombineToPreIndexedLoadStore` and
//! `CombineToPostIndexedLoadStore` do, and like them only after legalization.
//!
//! Merging two nodes makes a cycle if one depends on the other. LLVM looks for that along
//! operands only, and so by default does this. It misses that glued nodes will become one.

use std::fmt::{self, Display};

use dagscope_trace::isd::{Flags, Op};
use dagscope_trace::{DagStage, NodeId, Value};

use super::Fold;
use super::miss::{Folded, first_of, refuse, require};
use crate::context::{Context, Rewrite};
use crate::dag::{Access, Dag, Indexing, Memory, Operands, Payload, Types};
use crate::switches::Predecessors;
use crate::target::ActionRule;

/// Each candidate looks at the other uses of its pointer, so there must not be very many.
const MAX_POINTER_USES: usize = 64;

pub(super) const FOLDS: &[Fold] = &[
    ("pre-indexed", &[Op::Load, Op::Store], pre_index),
    ("post-indexed", &[Op::Load, Op::Store], post_index),
];

fn pre_index(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let access = candidate(cx, id)?;
    let (dag, sum) = (&*cx.dag, access.pointer);
    let Some((base, offset)) = dag.base_and_offset(sum) else {
        refuse!(cx, "its pointer, {}, is not a value plus a constant", cx.name(sum))
    };
    let rule = allowed(cx, &access, Indexing::Pre, base, offset)?;
    let others = other_users(dag, sum, id);
    let needs_sum = others.iter().any(|user| !takes_as_address(dag, *user, sum));
    require!(cx, needs_sum, "{} is only used as an address, so it needs no register", cx.name(sum));
    for pointer in [base, sum] {
        require!(cx, access.stored != Some(pointer), "it stores its own pointer");
    }
    for user in others {
        require_independent(cx, id, user, id)?;
    }
    let (values, moved) = make_indexed(cx.dag, &access, Indexing::Pre, base, sum);
    let reason = format!(
        "{} The address is needed again, so the access can compute it for all. {}",
        rule.reason,
        search_outcome(cx)
    );
    Ok(Rewrite::new("pre-indexed", reason.trim_start(), &values).replacing(sum, moved))
}

fn post_index(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let access = candidate(cx, id)?;
    let (dag, base) = (&*cx.dag, access.pointer);
    let users = other_users(dag, base, id);
    // A constant pointer may be the other term of a sum, which then does not step it.
    let sums = users.iter().filter_map(|user| {
        let sum = Value::new(*user, 0);
        dag.base_and_offset(sum).filter(|terms| terms.0 == base).map(|terms| (sum, terms.1))
    });
    let is_stepped = sums.clone().next().is_some();
    require!(cx, is_stepped, "nothing adds a constant to its pointer, {}", cx.name(base));
    let (sum, rule) = first_of(sums.clone().map(|(sum, offset)| {
        let rule = allowed(cx, &access, Indexing::Post, base, offset)?;
        require_independent(cx, sum.node, id, id)?;
        require_independent(cx, id, sum.node, id)?;
        Ok((sum, rule))
    }))?;
    for (sum, _) in sums {
        require!(
            cx,
            !dag.uses_of(sum).any(|slot| takes_as_address(dag, slot.user, sum)),
            "{} is the address of another access, which can add the offset itself",
            cx.name(sum)
        );
    }
    for user in users.iter().filter(|user| takes_as_address(dag, **user, base)) {
        require!(
            cx,
            depends_on(cx, *user, id) == Some(false),
            "{} may come later, and needs the old pointer",
            cx.name(Value::new(*user, 0))
        );
    }
    let (values, moved) = make_indexed(cx.dag, &access, Indexing::Post, base, sum);
    let reason = format!(
        "{} The access can take over the add that steps its pointer. {}",
        rule.reason,
        search_outcome(cx)
    );
    Ok(Rewrite::new("post-indexed", reason.trim_start(), &values).replacing(sum, moved))
}

#[track_caller]
fn candidate(cx: &Context<'_>, id: NodeId) -> Folded<Access> {
    require!(cx, cx.dag.stage() > DagStage::LegalizeOps, "only after legalization");
    let Some(access) = cx.dag.access(id) else { refuse!(cx, "it is indexed already") };
    let has_few_uses = cx.dag[access.pointer].uses().len() <= MAX_POINTER_USES;
    require!(cx, has_few_uses, "its pointer has over {MAX_POINTER_USES} uses");
    Ok(access)
}

/// The nodes but `id` that use a pointer, oldest first.
fn other_users(dag: &Dag, pointer: Value, id: NodeId) -> Vec<NodeId> {
    let mut users: Vec<NodeId> =
        dag.uses_of(pointer).map(|slot| slot.user).filter(|user| *user != id).collect();
    users.sort_unstable();
    users
}

#[track_caller]
fn allowed<'a>(
    cx: &Context<'a>,
    access: &Access,
    indexing: Indexing,
    base: Value,
    offset: i128,
) -> Folded<&'a ActionRule> {
    let is_slot = cx.dag[base].op == Op::FrameIndex;
    require!(cx, !is_slot, "a stack slot's address is in no register that could be stepped");
    let line = |by| cx.target.indexed(indexing, access, by);
    let Some(rule) = i64::try_from(offset).ok().and_then(line) else {
        let when = if indexing == Indexing::Pre { "pre" } else { "post" };
        refuse!(cx, "the target has no {when}-indexed {} with step {offset}", kind(access))
    };
    Ok(rule)
}

/// Such as "i16 load" or "i8 store from an i32".
fn kind(access: &Access) -> impl Display {
    fmt::from_fn(|f| {
        let Memory { is_store, ty, .. } = access.memory;
        let (noun, way) = if is_store { ("store", "from") } else { ("load", "into") };
        write!(f, "{ty} {noun}")?;
        if ty == access.ty { Ok(()) } else { write!(f, " {way} an {}", access.ty) }
    })
}

fn takes_as_address(dag: &Dag, user: NodeId, pointer: Value) -> bool {
    dag.access(user).is_some_and(|access| access.pointer == pointer)
}

fn depends_on(cx: &Context<'_>, later: NodeId, earlier: NodeId) -> Option<bool> {
    cx.dag.depends_on(later, earlier, cx.switches.predecessors == Predecessors::ThroughGlue)
}

/// That `later` does not depend on `earlier`. One of the two is the `access`.
#[track_caller]
fn require_independent(
    cx: &Context<'_>,
    later: NodeId,
    earlier: NodeId,
    access: NodeId,
) -> Folded<()> {
    let name = |id: NodeId| match id == access {
        true => format!("the {}", cx.dag[id].op.name()),
        false => cx.name(Value::new(id, 0)).to_string(),
    };
    let glue = match cx.switches.predecessors {
        Predecessors::Operands => "",
        Predecessors::ThroughGlue => " once glued nodes are one",
    };
    match depends_on(cx, later, earlier) {
        Some(false) => Ok(()),
        Some(true) => refuse!(
            cx,
            "{} depends on {}{glue}, so merging would make a cycle",
            name(later),
            name(earlier)
        ),
        None => refuse!(cx, "the search for a cycle gave up after {} nodes", Dag::MAX_SEARCH),
    }
}

fn search_outcome(cx: &Context<'_>) -> &'static str {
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
