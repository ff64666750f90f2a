//! Keeps the bits of a float in an integer, on a target that has no register for it.
//!
//! What only moves bits is redone on the integer here. Arithmetic is left to library calls.

use dagscope_trace::isd::{CondCode, Op};
use dagscope_trace::{NodeId, Value};

use super::wrap;
use crate::context::{Context, Rewrite, make};
use crate::dag::{Extension, Memory};
use crate::legalize::{expand, libcall, memory};

pub(super) fn legalize(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    use Op::*;
    let node = cx.dag[id].clone();
    let (op, ty) = (node.op, node.types[0]);
    let float =
        node.operands.iter().map(|value| cx.dag.ty(*value)).chain([ty]).find(|ty| ty.is_float())?;
    let integer = float.as_integer();
    let why = format!("No register holds an {float}.");
    if node.memory().is_some_and(|access| access.ty != float) {
        return memory::separate_conversion(cx, id, &why);
    }
    let mut operands = node.operands.clone();
    for operand in &mut operands {
        *operand = libcall::softened(cx, *operand);
    }
    let mut chain = None;
    let (value, how) = match op {
        Setcc => return compare(cx, id, &why),
        Bitcast => (operands[0], "Its bits are in an integer already"),
        Freeze | Select => (cx.dag.get(op, integer, &operands), "Do the same to its bits"),
        Fneg | Fabs | Fcopysign => expand::on_sign_bit(cx, op, &operands),
        Load => {
            let access = Memory { ty: integer, ..node.memory()?.clone() };
            let (value, after) = cx.dag.load(integer, operands[0], operands[1], access);
            chain = Some(after);
            (value, "Load its bits as an integer")
        }
        Store => {
            let access = Memory { ty: integer, ..node.memory()?.clone() };
            (
                cx.dag.store(operands[0], operands[1], operands[2], access),
                "Store its bits as an integer",
            )
        }
        _ => return libcall::replace(cx, id, &why),
    };
    let value = if ty.is_float() { wrap(cx, Value::new(id, 0), Bitcast, &[value]) } else { value };
    let mut rewrite =
        Rewrite::new(&format!("soften-{}", op.name()), format!("{why} {how}."), &[value]);
    rewrite.values.extend(chain);
    Some(rewrite)
}

fn compare(cx: &mut Context<'_>, id: NodeId, why: &str) -> Option<Rewrite> {
    use CondCode::*;
    let [a, b, condition] = cx.dag.operands_if(Value::new(id, 0), Op::Setcc)?;
    let condition = cx.dag.as_condition(condition)?;
    // Each routine returns an integer that relates to zero as its operands do to each other, and
    // for a NaN one that makes its own relation false.
    let calls: &[(&str, CondCode)] = match condition {
        Oeq | Eq => &[("eq", Eq)],
        Une | Ne => &[("ne", Ne)],
        Olt | Lt => &[("lt", Lt)],
        Ole | Le => &[("le", Le)],
        Ogt | Gt => &[("gt", Gt)],
        Oge | Ge => &[("ge", Ge)],
        Uge => &[("lt", Ge)],
        Ugt => &[("le", Gt)],
        Ule => &[("gt", Le)],
        Ult => &[("ge", Lt)],
        Uo => &[("unord", Ne)],
        O => &[("unord", Eq)],
        Ueq => &[("unord", Ne), ("eq", Eq)],
        One => &[("unord", Eq), ("eq", Ne)],
        False | False2 | True | True2 => &[],
    };
    let ty = cx.dag[id].types[0];
    let mut flag = cx.dag.constant(matches!(condition, True | True2 | One).into(), ty);
    let mut names = Vec::new();
    for (routine, relation) in calls {
        let (name, result) = libcall::compare(cx, routine, a, b);
        let holds = make!(cx, (Compare [*relation] result 0));
        let holds = cx.dag.resize(holds, ty, Extension::Zero);
        flag = make!(cx, ([if condition == One { Op::And } else { Op::Or }] flag holds));
        names.push(name);
    }
    let how = match &names[..] {
        [] => "This condition does not depend on the operands.".to_owned(),
        _ => format!("Call {} and compare the result with zero.", names.join(" and ")),
    };
    Some(Rewrite::new(
        "soften-setcc",
        format!("{why} {how}{}", libcall::compare_remark(cx)),
        &[flag],
    ))
}
