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
mod explain;
mod indexed;
mod memory;
mod miss;
mod negate;
mod trivial;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

pub(super) use explain::attempts;

use dagscope_trace::isd::Op;
use dagscope_trace::{DagStage, Failure, NodeId, Value};

use self::miss::{Folded, Miss, require};
use super::budget::check_cancel;
use super::context::{Context, Rewrite};
use super::dag::Dag;
use super::legalize;
use super::rules::RuleKind;

/// A name, in which `*` stands for the node's opcode; the opcodes it is for; and the code.
type Fold = (&'static str, &'static [Op], fn(&mut Context<'_>, NodeId) -> Folded);

/// For a fold that tells by itself which nodes it is for.
const ANY: &[Op] = &[];

/// The rules written as text, which have their own names and explain their own misses.
const RULES: Fold =
    ("", ANY, |cx, id| cx.apply_rules(RuleKind::Combine, id).ok_or(Miss::Unrelated));

/// Tried in this order on each node.
const FOLDS: &[&[Fold]] = &[
    trivial::FOLDS,
    &[RULES, ("drop-unused-result", ANY, trivial::drop_unused_result)],
    chains::FOLDS,
    compare::FOLDS,
    compare::FOLDS_OF_USERS,
    memory::FOLDS,
    demanded::FOLDS,
    divide::FOLDS,
    indexed::FOLDS,
    negate::FOLDS,
];

pub(super) fn combine(cx: &mut Context<'_>) -> Result<(), Box<Failure>> {
    if cx.dag.remove_dead_nodes() {
        cx.dag.step("remove-dead-nodes", "Nothing uses these nodes.", None);
    }
    let mut worklist = Worklist::default();
    cx.dag.topological_order().into_iter().for_each(|id| worklist.push(id));
    while let Some(id) = worklist.pop() {
        check_cancel(cx.budget.monitor)?;
        if !cx.dag.contains(id) {
            continue;
        }
        // After the legalizer's own stage, a node that a fold made must be legalized here.
        let was_illegal =
            cx.dag.stage() > DagStage::LegalizeOps && legalize::legalize_node(cx, id)?;
        if !was_illegal {
            let Some(rewrite) = visit(cx, id)? else { continue };
            cx.commit(id, rewrite)?;
        }
        worklist.push_touched(cx.dag);
    }
    Ok(())
}

fn visit(cx: &mut Context<'_>, id: NodeId) -> Result<Option<Rewrite>, Box<Failure>> {
    cx.dag.work_on(id);
    for fold in folds_for(cx.dag, id) {
        match try_fold(cx, id, fold) {
            Ok(rewrite) => return Ok(Some(rewrite)),
            Err(Miss::Aborted(abort)) => {
                let (mut failure, node) = (abort.0, cx.name(Value::new(id, 0)));
                failure.message =
                    format!("the combine {} gave up on {node}: {}", fold.0, failure.message);
                return Err(failure.into());
            }
            Err(Miss::Unrelated) => {}
            // What a fold made before it gave up must not count as a use.
            Err(Miss::Refused(_)) => drop(cx.dag.remove_dead_nodes()),
        }
    }
    Ok(None)
}

fn folds_for(dag: &Dag, id: NodeId) -> &'static [Fold] {
    static BY_OPCODE: LazyLock<FxHashMap<Op, Vec<Fold>>> = LazyLock::new(|| {
        let all = || FOLDS.iter().copied().flatten().copied();
        let listed = |op| all().filter(|(_, ops, _)| *ops == ANY || ops.contains(op)).collect();
        Op::BASIC.iter().map(|op| (*op, listed(op))).collect()
    });
    match BY_OPCODE.get(&dag[id].op) {
        Some(folds) if !dag[id].operands.is_empty() => folds,
        // The folds in Rust know nothing of leaves, or of the target's own nodes.
        _ => &[RULES],
    }
}

fn try_fold(cx: &mut Context<'_>, id: NodeId, (.., fold): &Fold) -> Folded {
    let rewrite = fold(cx, id)?;
    require!(cx, rewrite.changes(id), "it would give the same node again");
    Ok(rewrite)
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
