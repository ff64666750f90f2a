//! The worklist combiner, the counterpart of LLVM's `DAGCombiner`.
//!
//! Users are visited before their operands, and whatever a step touches is visited again. The
//! simple folds are rules in `assets/rules/generic.rules`; those that search or compute are here.
//! Every fold keeps to what the stage allows: legal types once they are legalized, and then legal
//! operations. No fold relies on `nuw`, `nsw` or `exact`.

mod chains;
mod compare;
mod demanded;
mod divide;
mod indexed;
mod memory;
mod negate;

use super::context::{Context, Rewrite};
use super::dag::{Dag, Operands};
use super::legalize;
use super::rules::RuleKind;
use crate::isd::{Op, Vt};
use crate::trace::{Failure, NodeId, Stage};

type Fold = fn(&mut Context<'_>, NodeId) -> Option<Rewrite>;

/// Tried in this order on each node. Each returns at once if the node is not its kind.
const FOLDS: &[Fold] = &[
    fold_trivial,
    |cx, id| cx.apply_rules(RuleKind::Combine, id),
    drop_unused_result,
    chains::merge_token_factors,
    compare::simplify_setcc,
    compare::simplify_branch,
    compare::fuse_compare,
    memory::remove_dead_load,
    memory::forward_store,
    memory::remove_dead_store,
    memory::merge_stores,
    memory::extend_load,
    memory::narrow_load,
    memory::truncate_store,
    demanded::simplify,
    demanded::shifts_to_extension,
    divide::by_constant,
    indexed::pre_index,
    indexed::post_index,
];

pub(super) fn combine(cx: &mut Context<'_>) -> Result<(), Failure> {
    if cx.dag.remove_dead_nodes() {
        cx.dag.step("remove-dead-nodes", "Nothing uses these nodes.", None);
    }
    let mut worklist = Worklist::default();
    cx.dag.topological_order().into_iter().for_each(|id| worklist.push(id));
    while let Some(id) = worklist.pop() {
        cx.budget.check_cancel()?;
        if !cx.dag.contains(id) {
            continue;
        }
        // After the legalizer's own stage, a node that a fold made must be legalized here.
        let was_illegal = cx.dag.stage() > Stage::LegalizeOps && legalize::legalize_node(cx, id)?;
        if !was_illegal {
            let Some(rewrite) = visit(cx, id)? else { continue };
            cx.commit(id, rewrite)?;
        }
        worklist.push_touched(cx.dag);
    }
    Ok(())
}

fn visit(cx: &mut Context<'_>, id: NodeId) -> Result<Option<Rewrite>, Failure> {
    if cx.dag[id].operands.is_empty() {
        return Ok(cx.apply_rules(RuleKind::Combine, id).filter(|rewrite| rewrite.changes(id)));
    }
    cx.dag.work_on(id);
    for fold in FOLDS {
        if let Some(rewrite) = fold(cx, id).filter(|rewrite| rewrite.changes(id)) {
            return Ok(Some(rewrite));
        }
        // What a fold made before it gave up must not count as a use.
        cx.dag.remove_dead_nodes();
    }
    negate::simplify(cx, id)
}

/// The folds made when a node is created, for a node whose operands have changed since.
fn fold_trivial(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let node = &cx.dag[id];
    let (op, types, operands) = (node.op, node.types.clone(), node.operands.clone());
    if cx.dag.has_constant_on_left(op, &operands) && !types.contains(&Vt::Glue) {
        let swapped = cx.remake(id, &types, &[operands[1], operands[0]]);
        return Some(Rewrite::new(
            "constant-to-right",
            "Folds look for a constant on the right.",
            &swapped,
        ));
    }
    let evaluated = cx.dag.evaluate(op, types[0], &operands);
    let values: Operands = match types[..] {
        [ty] => [cx.dag.fold(op, ty, &operands)?][..].into(),
        [_, second] if second.is_data() => {
            types.iter().zip(evaluated.ok()?).map(|(ty, bits)| cx.dag.constant(bits, *ty)).collect()
        }
        _ => return None,
    };
    if evaluated.is_ok() {
        return Some(Rewrite::new(
            "fold-constants",
            "Every operand is a constant, so the result is one too.",
            &values,
        ));
    }
    let reason = format!("With these operands the {} has nothing left to do.", op.name());
    Some(Rewrite::new(&format!("simplify-{}", op.name()), reason, &values))
}

fn drop_unused_result(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let plain = match cx.dag[id].op {
        Op::Addc | Op::Uaddo | Op::Saddo => Op::Add,
        Op::Subc | Op::Usubo | Op::Ssubo => Op::Sub,
        Op::Umulo | Op::Smulo | Op::UmulLohi | Op::SmulLohi => Op::Mul,
        _ => return None,
    };
    let (&[first, second], &[a, b]) = (&cx.dag.results(id)[..], &cx.dag[id].operands[..]) else {
        return None;
    };
    if cx.dag.use_count(second) > 0 || !cx.may_emit(plain, cx.dag.ty(first)) {
        return None;
    }
    let reason = format!("Nothing uses the second result, so a plain {} will do.", plain.name());
    Some(Rewrite::new("drop-unused-result", reason, &[cx.dag.binary(plain, a, b)]))
}

/// A stack that holds each node at most once.
#[derive(Default)]
struct Worklist {
    stack: Vec<NodeId>,
    is_listed: Vec<bool>,
}

impl Worklist {
    fn push(&mut self, id: NodeId) {
        if self.is_listed.len() <= id.index() {
            self.is_listed.resize(id.index() + 1, false);
        }
        if !std::mem::replace(&mut self.is_listed[id.index()], true) {
            self.stack.push(id);
        }
    }

    fn pop(&mut self) -> Option<NodeId> {
        self.stack.pop().inspect(|id| self.is_listed[id.index()] = false)
    }

    /// The newest node ends on top. Many folds need an operand with one use, so the last user of a
    /// node is looked at again too.
    fn push_touched(&mut self, dag: &Dag) {
        let mut touched = dag.touched_by_last_step().to_vec();
        touched.retain(|id| dag.contains(*id));
        touched.sort_unstable();
        for id in &touched {
            if !dag[*id].is_leaf() && dag[*id].uses().len() <= dag[*id].types.len() {
                let users = dag[*id].uses().iter().map(|slot| slot.user);
                users
                    .filter(|user| touched.binary_search(user).is_err())
                    .for_each(|user| self.push(user));
            }
        }
        touched.into_iter().for_each(|id| self.push(id));
    }
}
