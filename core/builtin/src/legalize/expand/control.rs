//! Moves between the forms of compare, select and branch, and between conditions.

use dagscope_trace::isd::{CondCode, Op, Vt};
use dagscope_trace::{NodeId, Value};

use super::{Expansion, expansion};
use crate::context::{Context, Rewrite, make};
use crate::dag::{Dag, Extension, Node};
use crate::target::Action;

/// The compare inside a `setcc`, `select_cc` or `br_cc`.
#[derive(Clone, Copy)]
struct Comparison {
    a: Value,
    b: Value,
    condition: CondCode,
}

impl Comparison {
    fn of(dag: &Dag, node: &Node) -> Option<Self> {
        let (&[a, b, condition] | &[a, b, _, _, condition]) = &node.operands[..] else {
            return None;
        };
        let (a, b, condition) = match node.op {
            Op::Setcc | Op::SelectCc => (a, b, condition),
            Op::BrCc => (node.operands[2], node.operands[3], b),
            _ => return None,
        };
        Some(Self { a, b, condition: dag.as_condition(condition)? })
    }

    fn nonzero(dag: &mut Dag, flag: Value) -> Self {
        Self { a: flag, b: dag.constant(0, dag.ty(flag)), condition: CondCode::Ne }
    }

    /// The test that gives a boolean, if `fused` can do it; otherwise that it is not zero.
    fn behind(cx: &mut Context<'_>, flag: Value, fused: Op) -> Option<Self> {
        let can_fuse = |cx: &Context<'_>, test: &Self| {
            cx.target.action(fused, cx.dag.ty(test.a)).action != Action::Expand
        };
        let inner = Self::of(cx.dag, &cx.dag[flag])
            .filter(|test| cx.dag[flag].op == Op::Setcc && can_fuse(cx, test));
        inner.or_else(|| Some(Self::nonzero(cx.dag, flag)).filter(|test| can_fuse(cx, test)))
    }

    fn swapped(self) -> Self {
        Self { a: self.b, b: self.a, condition: self.condition.swapped() }
    }

    fn flag(self, dag: &mut Dag, ty: Vt) -> Value {
        dag.setcc(ty, self.a, self.b, self.condition)
    }

    fn select(self, dag: &mut Dag, yes: Value, no: Value) -> Value {
        let condition = dag.condition(self.condition);
        dag.get(Op::SelectCc, dag.ty(yes), &[self.a, self.b, yes, no, condition])
    }

    fn branch(self, dag: &mut Dag, chain: Value, block: Value) -> Value {
        let condition = dag.condition(self.condition);
        dag.get(Op::BrCc, Vt::Chain, &[chain, condition, self.a, self.b, block])
    }

    /// A node like `node` that makes this test instead of its own.
    fn in_place_of(self, dag: &mut Dag, node: &Node) -> Value {
        match node.op {
            Op::SelectCc => self.select(dag, node.operands[2], node.operands[3]),
            Op::BrCc => self.branch(dag, node.operands[0], node.operands[4]),
            _ => self.flag(dag, node.types[0]),
        }
    }
}

pub(super) fn expand(cx: &mut Context<'_>, node: &Node) -> Option<Expansion> {
    let ty = node.types[0];
    match (node.op, &node.operands[..]) {
        (Op::Brcond, &[chain, flag, block]) => {
            let branch = Comparison::behind(cx, flag, Op::BrCc)?.branch(cx.dag, chain, block);
            expansion(&[branch], "Use a branch that does its own compare.")
        }
        (Op::Select, &[flag, yes, no]) => match Comparison::behind(cx, flag, Op::SelectCc) {
            Some(test) => expansion(
                &[test.select(cx.dag, yes, no)],
                "Use a select that does its own compare.",
            ),
            None => select_by_mask(cx, flag, yes, no),
        },
        (Op::Setcc, &[a, ..]) if cx.target.is_legal_or_custom(Op::SelectCc, cx.dag.ty(a)) => {
            let [one, zero] = [1, 0].map(|bits| cx.dag.constant(bits, ty));
            expansion(
                &[Comparison::of(cx.dag, node)?.select(cx.dag, one, zero)],
                "Select between 1 and 0.",
            )
        }
        (Op::SelectCc | Op::BrCc, &[chain, _, yes, no, block]) => {
            let test = Comparison::of(cx.dag, node)?;
            let flag = cx.compare(test.condition, test.a, test.b);
            if node.op == Op::SelectCc {
                return expansion(&[cx.dag.select(flag, yes, no)], "Compare first, then select.");
            }
            expansion(
                &[cx.dag.get(Op::Brcond, ty, &[chain, flag, block])],
                "Compare first, then branch.",
            )
        }
        _ => None,
    }
}

fn select_by_mask(cx: &mut Context<'_>, flag: Value, yes: Value, no: Value) -> Option<Expansion> {
    let ty = cx.dag.ty(yes);
    let integer = Some(ty.as_integer()).filter(|integer| cx.may_use(*integer))?;
    let [yes, no] = [yes, no].map(|value| cx.dag.get(Op::Bitcast, integer, &[value]));
    let flag = cx.dag.resize(flag, integer, Extension::Zero);
    let bits = make!(cx, (Xor no (And (Xor yes no) (Negate flag))));
    expansion(
        &[cx.dag.get(Op::Bitcast, ty, &[bits])],
        "Turn the condition into a mask that keeps one operand's bits.",
    )
}

/// Rewrites a compare whose condition the target cannot test.
pub(in crate::legalize) fn condition(
    cx: &mut Context<'_>,
    id: NodeId,
    why: &str,
) -> Option<Rewrite> {
    let node = cx.dag[id].clone();
    let test = Comparison::of(cx.dag, &node)?;
    let expansion = if let Some(test) = equivalent(cx, test) {
        expansion(
            &[test.in_place_of(cx.dag, &node)],
            &format!("Use {}, which tells the same.", test.condition),
        )
    } else if node.op == Op::Setcc {
        let flag = from_other_tests(cx, test, node.types[0], true)?;
        expansion(&[flag], "Derive it from the conditions that the target can test.")
    } else {
        let flag = from_other_tests(cx, test, cx.boolean_type(cx.dag.ty(test.a)), true)?;
        let value = Comparison::nonzero(cx.dag, flag).in_place_of(cx.dag, &node);
        expansion(
            &[value],
            "Derive a boolean from the conditions that the target can test, and test that.",
        )
    };
    Some(expansion?.named(test.condition.name(), why))
}

/// A test that the target has and that gives the same result, perhaps with its operands exchanged.
fn equivalent(cx: &Context<'_>, test: Comparison) -> Option<Comparison> {
    let (ty, own) = (cx.dag.ty(test.a), test.condition);
    let leaves_nan_open = ty.is_float() && own == own.plain();
    let conditions =
        if leaves_nan_open { [own, own.ordered(), own.or_unordered()] } else { [own; 3] };
    let tests = conditions.into_iter().map(|condition| Comparison { condition, ..test });
    tests.flat_map(|test| [test, test.swapped()]).find(|test| cx.has_condition(test.condition, ty))
}

fn from_other_tests(
    cx: &mut Context<'_>,
    test: Comparison,
    ty: Vt,
    may_invert: bool,
) -> Option<Value> {
    use CondCode::*;
    let float = cx.dag.ty(test.a).is_float();
    let Comparison { a, b, condition } = test;
    let condition =
        if float && condition == condition.plain() { condition.ordered() } else { condition };
    let with = |condition: CondCode| Comparison { condition, ..test };
    let inverse = with(condition.inverse(float));
    let pair = match condition {
        False | False2 | True | True2 => {
            return Some(cx.dag.constant(matches!(condition, True | True2).into(), ty));
        }
        _ if may_invert && equivalent(cx, inverse).is_some() => None,
        O => Some((
            Op::And,
            Comparison { a, b: a, condition: Oeq },
            Comparison { a: b, b, condition: Oeq },
        )),
        One => Some((Op::Or, with(Olt), with(Ogt))),
        Oge | Ole => Some((Op::Or, with(condition.toggle_equal()), with(Oeq))),
        Oeq => Some((Op::And, with(Ole), with(Oge))),
        Ne => Some((Op::Or, with(Ult), with(Ugt))),
        _ => None,
    };
    if let Some((join, first, second)) = pair
        && let (Some(first), Some(second)) = (equivalent(cx, first), equivalent(cx, second))
    {
        return Some(make!(cx, ([join] {first.flag(cx.dag, ty)} {second.flag(cx.dag, ty)})));
    }
    let opposite = match equivalent(cx, inverse) {
        _ if !may_invert => return None,
        Some(test) => test.flag(cx.dag, ty),
        None => from_other_tests(cx, inverse, ty, false)?,
    };
    Some(make!(cx, (Xor opposite 1)))
}
