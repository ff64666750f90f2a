//! Folds of a node that has less to do than when it was made, as its operands or users have changed.

use dagscope_semantics::eval::NoValue;
use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{NodeId, Value};

use super::miss::{Folded, Miss, refuse, require};
use super::{ANY, Fold};
use crate::context::{Context, Rewrite};
use crate::dag::{Dag, Operands};

pub(super) const FOLDS: &[Fold] = &[
    ("constant-to-right", ANY, move_constant),
    ("fold-constants", ANY, fold_constants),
    ("simplify-*", ANY, simplify),
];

fn move_constant(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let node = &cx.dag[id];
    if !node.op.is_commutative() || node.types.contains(&Vt::Glue) {
        return Err(Miss::Unrelated);
    }
    let is_misplaced = cx.dag.has_constant_on_left(node.op, &node.operands);
    require!(cx, is_misplaced, "it has no lone constant on the left");
    let (types, swapped) = (node.types.clone(), [node.operands[1], node.operands[0]]);
    let reason = "Folds look for a constant on the right.";
    Ok(Rewrite::new("constant-to-right", reason, &cx.remake(id, &types, &swapped)))
}

fn fold_constants(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let node = &cx.dag[id];
    if node.op.arity().is_none() || !node.types.iter().all(|ty| ty.is_data()) {
        return Err(Miss::Unrelated);
    }
    let (values, reason): (Operands, _) =
        match cx.dag.evaluate(node.op, node.types[0], &node.operands) {
            Ok(results) => (
                results
                    .into_iter()
                    .zip(node.types.clone())
                    .map(|(bits, ty)| cx.dag.constant(bits, ty))
                    .collect(),
                "Every operand is a constant, so the result is one too.",
            ),
            Err(NoValue::Poison | NoValue::Undefined) => (
                node.types.clone().into_iter().map(|ty| cx.dag.undef(ty)).collect(),
                "Every operand is a constant, and for these the result is undefined.",
            ),
            Err(NoValue::NotComputable) => refuse!(cx, "not every operand is a scalar constant"),
        };
    Ok(Rewrite::new("fold-constants", reason, &values))
}

fn simplify(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let node = &cx.dag[id];
    if !Dag::can_be_trivial(node.op) {
        return Err(Miss::Unrelated);
    }
    let (op, ty, operands) = (node.op, node.types[0], node.operands.clone());
    let name = op.name();
    let Some(value) = cx.dag.simplify(op, ty, &operands) else {
        refuse!(cx, "with these operands the {name} still has work to do")
    };
    let reason = format!("With these operands the {name} has nothing left to do.");
    Ok(Rewrite::new(&format!("simplify-{name}"), reason, &[value]))
}

pub(super) fn drop_unused_result(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let node = &cx.dag[id];
    let plain = match node.op {
        Op::Addc | Op::Uaddo | Op::Saddo => Op::Add,
        Op::Subc | Op::Usubo | Op::Ssubo => Op::Sub,
        Op::Umulo | Op::Smulo | Op::UmulLohi | Op::SmulLohi => Op::Mul,
        _ => return Err(Miss::Unrelated),
    };
    let (a, b, second) = (node.operands[0], node.operands[1], Value::new(id, 1));
    require!(cx, cx.dag.use_count(second) == 0, "its second result is used");
    cx.require_emittable(plain, node.types[0])?;
    let reason = format!("Nothing uses the second result, so a plain {} will do.", plain.name());
    Ok(Rewrite::new("drop-unused-result", reason, &[cx.dag.binary(plain, a, b)]))
}
