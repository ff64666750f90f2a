//! Operation legalization, the counterpart of LLVM's `SelectionDAGLegalize`.
//!
//! Users go before their operands, so that a branch or select still sees the compare under it.

use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{Failure, NodeId, Value};

use super::{PendingAction, abort, expand, has_legal_types, libcall, memory, promote};
use crate::context::{Context, Rewrite};
use crate::dag::{Dag, Extension};
use crate::rules::RuleKind;
use crate::target::{Action, ActionRule, Target};

pub(crate) fn legalize_ops(cx: &mut Context<'_>) -> Result<(), Box<Failure>> {
    let mut pending = cx.dag.topological_order();
    while let Some(id) = pending.pop() {
        let first_new = cx.dag.id_limit();
        if cx.dag.contains(id) && legalize_node(cx, id)? {
            pending.extend(cx.dag.ids_from(first_new));
        }
    }
    Ok(())
}

/// Takes one step towards making a node legal, and tells whether one was needed.
pub(crate) fn legalize_node(cx: &mut Context<'_>, id: NodeId) -> Result<bool, Box<Failure>> {
    let Some(obstacle) = obstacle(cx.dag, cx.target, id) else { return Ok(false) };
    cx.dag.work_on(id);
    let (rewrite, what) = match obstacle {
        Obstacle::ShiftAmount => (Some(resize_shift_amount(cx, id)), "legalize"),
        Obstacle::OddSize => (memory::split_odd_access(cx, id), "split"),
        Obstacle::Misaligned => (memory::split_misaligned(cx, id), "align"),
        Obstacle::Operation(rule, _) | Obstacle::Condition(rule) | Obstacle::Conversion(rule)
            if rule.action == Action::Custom =>
        {
            let Some(rewrite) = cx.apply_rules(RuleKind::Custom, id) else { return Ok(false) };
            (Some(rewrite), "lower")
        }
        Obstacle::Condition(rule) => {
            (located(expand::condition(cx, id, &rule.reason), rule), "test the condition of")
        }
        Obstacle::Conversion(rule) => {
            (located(memory::separate_conversion(cx, id, &rule.reason), rule), "expand")
        }
        Obstacle::Operation(rule, ty) => match rule.action {
            Action::Promote => {
                let promoted = promote_operation(cx, id, ty, &rule.reason);
                (located(promoted.filter(|rewrite| rewrite.changes(id)), rule), "promote")
            }
            Action::LibCall => {
                (located(libcall::replace(cx, id, &rule.reason), rule), "call a library for")
            }
            _ => (expand_operation(cx, id, rule), "expand"),
        },
    };
    let rewrite = rewrite.ok_or_else(|| abort(cx.dag, id, what))?;
    cx.commit(id, rewrite).map(|()| true)
}

/// Whether a node cannot stay as it is. One that is `custom` can, if no rule matches it.
pub(crate) fn must_be_rewritten(dag: &Dag, target: &Target, id: NodeId) -> bool {
    obstacle(dag, target, id).is_some_and(|obstacle| match obstacle {
        Obstacle::Operation(rule, _) | Obstacle::Condition(rule) | Obstacle::Conversion(rule) => {
            rule.action != Action::Custom
        }
        Obstacle::ShiftAmount | Obstacle::OddSize | Obstacle::Misaligned => true,
    })
}

/// For a node whose types are legal.
pub(super) fn pending_action(dag: &Dag, target: &Target, id: NodeId) -> PendingAction {
    match obstacle(dag, target, id) {
        None => PendingAction::plain("legal"),
        Some(Obstacle::ShiftAmount) => PendingAction::plain(format!(
            "its amount has to become an {}, the target's type for shifts",
            dag.vocabulary().shift_amount
        )),
        Some(Obstacle::OddSize) => {
            PendingAction::plain("no access has its size, so it is split or rounded up")
        }
        Some(Obstacle::Misaligned) => {
            PendingAction::plain("the target cannot access memory at its alignment, so it is split")
        }
        Some(Obstacle::Operation(rule, _)) if rule.action == Action::Expand => {
            PendingAction::by(rule, &[RuleKind::Expand])
        }
        Some(
            Obstacle::Operation(rule, _) | Obstacle::Condition(rule) | Obstacle::Conversion(rule),
        ) => PendingAction::by(
            rule,
            if rule.action == Action::Custom { &[RuleKind::Custom] } else { &[] },
        ),
    }
}

/// Why a node is not legal.
#[derive(Clone, Copy)]
enum Obstacle<'a> {
    ShiftAmount,
    OddSize,
    Misaligned,
    /// The target's action for the opcode and this type.
    Operation(&'a ActionRule, Vt),
    Condition(&'a ActionRule),
    /// The extension of a load or the truncation of a store.
    Conversion(&'a ActionRule),
}

/// A node of an illegal type, which only a faulty rule makes by now, is left for selection to refuse.
fn obstacle<'a>(dag: &Dag, target: &'a Target, id: NodeId) -> Option<Obstacle<'a>> {
    use Op::*;
    let node = &dag[id];
    let of = |at: usize| dag.ty(node.operands[at]);
    let not_legal = |rule: &'a ActionRule| (rule.action != Action::Legal).then_some(rule);
    if matches!(node.op, Target(_) | Machine(_)) || !has_legal_types(dag, target, id) {
        return None;
    }
    let ty = match node.op {
        Setcc | SelectCc | SintToFp | UintToFp => of(0),
        Store => of(1),
        BrCc => of(2),
        SignExtendInreg => dag.as_type(node.operands[1])?,
        _ => node.types[0],
    };
    if node.op.is_shift() && of(1) != dag.vocabulary().shift_amount {
        return Some(Obstacle::ShiftAmount);
    }
    if let Some(access) = node.memory() {
        if access.indexing.is_some() {
            return None;
        }
        if memory::is_odd(access.ty) {
            return Some(Obstacle::OddSize);
        }
        if !target.misaligned && access.align < access.ty.bytes().min(target.pointer.bytes()) {
            return Some(Obstacle::Misaligned);
        }
        if access.ty != ty {
            let rule = if access.is_store {
                target.store_action(ty, access.ty)
            } else {
                target.load_action(access.extension, ty, access.ty)
            };
            return not_legal(rule).map(Obstacle::Conversion);
        }
    }
    let condition = node.operands.iter().take(5).find_map(|value| dag.as_condition(*value));
    let of_condition =
        condition.and_then(|condition| not_legal(target.condition_action(condition, ty)));
    of_condition
        .map(Obstacle::Condition)
        .or_else(|| Some(Obstacle::Operation(not_legal(target.action(node.op, ty))?, ty)))
}

/// Points the step at the line of the target that asked for it, which is the one to edit.
fn located(rewrite: Option<Rewrite>, rule: &ActionRule) -> Option<Rewrite> {
    let mut rewrite = rewrite?;
    rewrite.cause.location = rule.location.clone().or(rewrite.cause.location);
    Some(rewrite)
}

fn expand_operation(cx: &mut Context<'_>, id: NodeId, rule: &ActionRule) -> Option<Rewrite> {
    cx.apply_rules(RuleKind::Expand, id).or_else(|| {
        let inline = expand::built_in(cx, id, &rule.reason);
        located(inline.or_else(|| libcall::replace(cx, id, &rule.reason)), rule)
    })
}

pub(super) fn resize_shift_amount(cx: &mut Context<'_>, id: NodeId) -> Rewrite {
    let ty = cx.dag.vocabulary().shift_amount;
    let amount = cx.dag.resize(cx.dag[id].operands[1], ty, Extension::Zero);
    let reason = format!("The target's shifts take their amount as an {ty}.");
    Rewrite::new("resize-shift-amount", reason, &cx.with_operand(id, 1, amount))
}

/// `ty` is the type that the target's action names.
fn promote_operation(cx: &mut Context<'_>, id: NodeId, ty: Vt, why: &str) -> Option<Rewrite> {
    use Op::*;
    let node = cx.dag[id].clone();
    let (op, result) = (node.op, node.types[0]);
    let wide = cx.target.promoted_type(op, ty)?;
    let inputs = match op {
        Setcc | SelectCc => 0..2,
        BrCc => 2..4,
        SintToFp | UintToFp => 0..1,
        Load | Store => return None,
        // Widening a NaN need not keep its sign.
        Fcopysign => return expand::expand(cx, id, why),
        Select if ty.is_float() => 1..3,
        _ if ty.is_float() => {
            let is_arithmetic = node.operands.iter().all(|operand| cx.dag.ty(*operand) == ty);
            if !is_arithmetic || node.is_leaf() {
                return None;
            }
            0..node.operands.len()
        }
        _ => {
            let Some(mut rewrite) = promote::promote(cx, id, wide, why) else {
                return expand::expand(cx, id, why);
            };
            rewrite.values[0] = cx.dag.get(Truncate, result, &rewrite.values[..1]);
            return Some(rewrite);
        }
    };
    let is_signed =
        |value: &Value| cx.dag.as_condition(*value).is_some_and(|condition| condition.is_signed());
    let extension =
        if op == SintToFp || node.operands.iter().any(is_signed) { SignExtend } else { ZeroExtend };
    let mut operands = node.operands.clone();
    for operand in &mut operands[inputs] {
        *operand = cx.dag.get(if ty.is_float() { FpExtend } else { extension }, wide, &[*operand]);
    }
    let value = if matches!(op, Setcc | SelectCc | BrCc | SintToFp | UintToFp) {
        cx.remake(id, &[result], &operands)[0]
    } else {
        let value = cx.remake(id, &[wide], &operands);
        cx.dag.get(FpRound, result, &value)
    };
    let reason = format!("{why} Widen the operands, and do the {} in {wide}.", op.name());
    Some(Rewrite::new(&format!("promote-{}", op.name()), reason, &[value]))
}
