//! Replaces an operation by a call to libgcc or libm.

use dagscope_semantics::routine::mode;
use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{NodeId, Value};

use crate::calls;
use crate::context::{Context, Rewrite};
use crate::dag::{Dag, Extension, Payload};
use crate::switches::CompareLibcall;

/// The type in which a value is held once floats without a register are softened.
fn softened_type(cx: &Context<'_>, ty: Vt) -> Vt {
    if ty.is_float() && !cx.target.is_legal_type(ty) { ty.as_integer() } else { ty }
}

/// The bits of a float that has no register; any other value as it is.
pub(super) fn softened(cx: &mut Context<'_>, value: Value) -> Value {
    let (own, soft) = (cx.dag.ty(value), softened_type(cx, cx.dag.ty(value)));
    if own == soft { value } else { cx.dag.get(Op::Bitcast, soft, &[value]) }
}

/// `None` if no library has the operation.
pub(super) fn replace(cx: &mut Context<'_>, id: NodeId, why: &str) -> Option<Rewrite> {
    use Op::*;
    let node = cx.dag[id].clone();
    let (op, ty) = (node.op, node.types[0]);
    // Routines exist for whole powers of two, and conversions from 32 bits up.
    let least = if matches!(op, FpToSint | FpToUint | SintToFp | UintToFp) { 32 } else { 8 };
    let rounded =
        |ty: Vt| if ty.is_int() { Vt::Int(ty.bits().next_power_of_two().max(least)) } else { ty };
    let (from, to) = (rounded(cx.dag.ty(*node.operands.first()?)), rounded(ty));
    let name = routine(op, from, to).filter(|_| [from, to].iter().all(|ty| cx.may_use(*ty)))?;
    let extension =
        if matches!(op, Sdiv | Srem | SintToFp) { Extension::Sign } else { Extension::Zero };
    let mut arguments = Vec::new();
    for operand in &node.operands {
        let operand = if from.is_int() {
            cx.dag.resize(*operand, from, extension)
        } else {
            softened(cx, *operand)
        };
        arguments.push((operand, if from.is_int() { extension } else { Extension::Any }));
    }
    let returned = softened_type(cx, to);
    let result = calls::libcall(cx.dag, cx.function, cx.target, &name, &arguments, returned);
    let result = cx.dag.get(if ty.is_int() { Truncate } else { Bitcast }, ty, &[result]);
    let reason = format!("{why} Call {} to do the {}.", cx.target.libcall_name(&name), op.name());
    Some(Rewrite::new(&format!("libcall-{}", op.name()), reason, &[result]))
}

/// Calls a compare routine such as `unord` or `lt`, and returns its name and its result.
pub(super) fn compare(cx: &mut Context<'_>, routine: &str, a: Value, b: Value) -> (String, Value) {
    let name = format!("__{routine}{}2", mode(cx.dag.ty(a)).unwrap_or_default());
    let (widest, ty) = (cx.target.widest_integer(), cx.target.compare_routine_type());
    let arguments = [a, b].map(|value| (softened(cx, value), Extension::Any));
    let shown = cx.target.libcall_name(&name).to_owned();
    if cx.switches.compare_libcall == CompareLibcall::Legalized {
        return (shown, calls::libcall(cx.dag, cx.function, cx.target, &name, &arguments, ty));
    }
    let callee =
        cx.dag.leaf(Op::ExternalSymbol, cx.target.pointer, Payload::Symbol(shown.as_str().into()));
    let mut operands = vec![Dag::ENTRY, callee];
    for (value, _) in arguments {
        for offset in (0..cx.dag.ty(value).bits()).step_by(widest.bits() as usize) {
            let part = cx.dag.with_constant(Op::Srl, value, offset);
            operands.push(cx.dag.resize(part, widest, Extension::Any));
        }
    }
    (shown, Value::new(cx.dag.node(Op::Call, &[ty, Vt::Chain], &operands), 0))
}

/// What a step's reason must add about the calls of [`compare`].
pub(super) fn compare_remark(cx: &Context<'_>) -> &'static str {
    match cx.switches.compare_libcall {
        CompareLibcall::Legalized => "",
        CompareLibcall::Unlegalized => {
            " That result is taken to be legal already, so nothing will lower the generic call."
        }
    }
}

fn routine(op: Op, from: Vt, to: Vt) -> Option<String> {
    use Op::*;
    let (source, result) = (mode(from)?, mode(to)?);
    let arithmetic = |name: &str| format!("__{name}{result}3");
    let libm = |name: &str| format!("{name}{}", if to == Vt::F32 { "f" } else { "" });
    Some(match op {
        Mul | Fmul => arithmetic("mul"),
        Sdiv | Fdiv => arithmetic("div"),
        Udiv => arithmetic("udiv"),
        Srem => arithmetic("mod"),
        Urem => arithmetic("umod"),
        Fadd => arithmetic("add"),
        Fsub => arithmetic("sub"),
        FpExtend => format!("__extend{source}{result}2"),
        FpRound => format!("__trunc{source}{result}2"),
        FpToSint => format!("__fix{source}{result}"),
        FpToUint => format!("__fixuns{source}{result}"),
        SintToFp => format!("__float{source}{result}"),
        UintToFp => format!("__floatun{source}{result}"),
        Frem => libm("fmod"),
        Fminnum => libm("fmin"),
        Fmaxnum => libm("fmax"),
        Fma | Fminimum | Fmaximum => libm(op.name()),
        Fsqrt | Ffloor | Fceil | Ftrunc | Fround | Froundeven | Frint | Fnearbyint | Fsin
        | Fcos | Fexp | Fexp2 | Flog | Flog2 | Flog10 | Fpow => libm(&op.name()[1..]),
        _ => return None,
    })
}
