//! Rewrites a node so that it takes the legal form of an integer operand, not its wrapper.

use dagscope_trace::isd::{CondCode, Op, Vt};
use dagscope_trace::{NodeId, Value};

use super::{TypeAction, halves_of, type_action};
use crate::context::{Context, Rewrite, make};
use crate::dag::{Extension, Operands};
use crate::legalize::memory;
use crate::legalize::ops::resize_shift_amount;
use crate::legalize::promote::widen;

pub(super) fn legalize(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let node = &cx.dag[id];
    let op = node.op;
    let action = |ty: Vt| type_action(cx.target, ty);
    let Some(index) =
        node.operands.iter().position(|value| action(cx.dag.ty(*value)) != TypeAction::Legal)
    else {
        return promote_overflow_flag(cx, id);
    };
    let operand = node.operands[index];
    let ty = cx.dag.ty(operand);
    if op.is_shift() && index == 1 {
        return Some(resize_shift_amount(cx, id));
    }
    let name = op.name();
    match action(ty) {
        TypeAction::Promote(wide) => {
            let (values, how) = promote_operand(cx, id, index, wide)?;
            let reason = format!("The {ty} operand is held in an {wide}, so {how}.");
            Some(Rewrite::new(&format!("promote-{name}-operand"), reason, &values))
        }
        TypeAction::Expand(half) => {
            let memory_type = cx.dag[id].memory().map(|access| access.ty);
            if memory_type.is_some_and(|stored| stored != ty && stored.bits() > half.bits()) {
                return memory::split_odd_access(cx, id);
            }
            let (value, how) = expand_operand(cx, id, index, half)?;
            let reason = format!("The {ty} operand is held in two halves, so {how}.");
            Some(Rewrite::new(&format!("expand-{name}-operand"), reason, &[value]))
        }
        _ => None,
    }
}

fn promote_overflow_flag(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let node = cx.dag[id].clone();
    let &[ty, flag] = &node.types[..] else { return None };
    let boolean = cx.boolean_type(ty);
    let mut values = cx.remake(id, &[ty, boolean], &node.operands);
    values[1] = cx.dag.resize(values[1], flag, Extension::Zero);
    let reason =
        format!("{flag} is not a legal type, so report the overflow as 0 or 1 in an {boolean}.");
    Some(Rewrite::new("promote-overflow-flag", reason, &values))
}

fn promote_operand(
    cx: &mut Context<'_>,
    id: NodeId,
    index: usize,
    wide: Vt,
) -> Option<(Operands, &'static str)> {
    use Op::*;
    let node = cx.dag[id].clone();
    let (ty, operand) = (node.types[0], node.operands[index]);
    let extension = match (node.op, index) {
        (Truncate | AnyExtend, _) | (Store, 1) => Extension::Any,
        (SignExtend | SintToFp | Scmp, _) => Extension::Sign,
        (ZeroExtend | UintToFp | Ucmp, _) | (Select, 0) | (Brcond, 1) => Extension::Zero,
        (Setcc, _) => comparison_extension(cx, &node.operands, wide)?,
        _ => return None,
    };
    let mut operands = node.operands.clone();
    let count = if matches!(node.op, Setcc | Scmp | Ucmp) { 2 } else { 1 };
    for operand in &mut operands[index..index + count] {
        *operand = widen(cx, *operand, wide, extension);
    }
    if matches!(node.op, Select | Brcond) {
        let boolean = cx.boolean_type(cx.dag.ty(operand));
        operands[index] = cx.dag.resize(operands[index], boolean, Extension::Zero);
    }
    let values = match node.op {
        Truncate | AnyExtend | SignExtend | ZeroExtend => {
            [cx.dag.resize(operands[0], ty, extension)][..].into()
        }
        _ => cx.remake(id, &node.types, &operands),
    };
    let how = match extension {
        _ if node.op == Store => "store only the low bits of that",
        Extension::Any => "use that as it is",
        Extension::Sign => "use that, with the sign copied into its extra bits",
        Extension::Zero => "use that, with its extra bits zero",
    };
    Some((values, how))
}

/// Sign extension keeps the unsigned order too, so it serves wherever it costs nothing.
fn comparison_extension(cx: &Context<'_>, operands: &[Value], wide: Vt) -> Option<Extension> {
    let is_sign_extended = |value: &Value| match cx.dag.operands_if(*value, Op::Truncate) {
        Some([source]) => cx.dag.sign_bits(source) > wide.bits() - cx.dag.ty(*value).bits(),
        None => true,
    };
    let signed =
        cx.dag.as_condition(operands[2])?.is_signed() || operands[..2].iter().all(is_sign_extended);
    Some(if signed { Extension::Sign } else { Extension::Zero })
}

fn expand_operand(
    cx: &mut Context<'_>,
    id: NodeId,
    index: usize,
    half: Vt,
) -> Option<(Value, &'static str)> {
    let node = cx.dag[id].clone();
    let ty = node.types[0];
    let [low, high] = halves_of(cx, node.operands[index]);
    Some(match (node.op, index) {
        (Op::Truncate, _) => (cx.dag.resize(low, ty, Extension::Any), "use the low one"),
        (Op::ExtractElement, 0) if ty == half => (
            if cx.dag.as_constant(node.operands[1])? == 0 { low } else { high },
            "use the one that is asked for",
        ),
        (Op::Setcc, _) => {
            let other = halves_of(cx, node.operands[1]);
            let condition = cx.dag.as_condition(node.operands[2])?;
            let (flag, how) = compare_halves(cx, condition, [low, high], other);
            (cx.dag.resize(flag, ty, Extension::Zero), how)
        }
        (Op::Store, 1) if node.memory()?.ty.bits() <= half.bits() => {
            (cx.with_operand(id, 1, low)[0], "store from the low one")
        }
        (Op::Store, 1) => {
            let (chain, pointer, access) = (node.operands[0], node.operands[2], node.memory()?);
            let [low_at, high_at] = memory::part_offsets(cx, half, half);
            let stores = [(low, low_at), (high, high_at)].map(|(value, offset)| {
                let pointer = cx.dag.offset_pointer(pointer, offset);
                cx.dag.store(chain, value, pointer, access.part(half, offset))
            });
            (cx.dag.token_factor(&stores), "store each on its own")
        }
        _ => return None,
    })
}

fn compare_halves(
    cx: &mut Context<'_>,
    condition: CondCode,
    a: [Value; 2],
    b: [Value; 2],
) -> (Value, &'static str) {
    use CondCode::*;
    let ([a_low, a_high], [b_low, b_high]) = (a, b);
    if condition.is_equality() {
        let flag = make!(cx, (Compare [condition] (Or (Xor a_low b_low) (Xor a_high b_high)) 0));
        return (flag, "test whether either half differs");
    }
    let of_high = cx.compare(condition, a_high, b_high);
    if let (Lt | Ge | Ult | Uge, Some(0)) | (Gt | Le | Ugt | Ule, Some(-1)) =
        (condition, cx.dag.as_signed(b_low))
    {
        return (
            of_high,
            "compare the high ones; against this constant the low ones cannot matter",
        );
    }
    let flag = make!(cx, (Select (Compare [Eq] a_high b_high) (Compare [condition.unsigned()] a_low b_low) of_high));
    (flag, "compare the high ones, or the low ones as unsigned if the high ones are equal")
}
