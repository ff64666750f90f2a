//! Expands an integer result that is wider than any register into a low and a high half.

use dagscope_trace::isd::{CondCode, Op, Vt};
use dagscope_trace::{NodeId, Value};

use super::{TypeAction, halves_of, type_action, wrap};
use crate::context::{Context, Rewrite, make};
use crate::dag::{Extension, Node};
use crate::legalize::memory;
use crate::switches::Carry;

/// The halves of a result, the node's second result if it has one, and how they were made.
struct Halves {
    halves: [Value; 2],
    second: Option<Value>,
    how: &'static str,
}

fn halves(low: Value, high: Value, how: &'static str) -> Halves {
    Halves { halves: [low, high], second: None, how }
}

pub(super) fn expand_result(cx: &mut Context<'_>, id: NodeId, half: Vt) -> Option<Rewrite> {
    use Op::*;
    let node = cx.dag[id].clone();
    let (op, ty, first) = (node.op, node.types[0], node.operands[0]);
    let expanded = match op {
        Add | Sub if !uses_carry_flag(cx, half) => sum_by_compare(cx, &node),
        Add | Sub | Addc | Subc | Adde | Sube => sum_with_carry(cx, &node, half),
        Mul => product(cx, &node, half)?,
        Shl | Srl | Sra => match cx.dag.constant_shift(Value::new(id, 0)) {
            Some(amount) => constant_shift(cx, op, first, amount),
            None => variable_shift(cx, op, first, node.operands[1]),
        },
        And | Or | Xor => each_half(cx, &node, half, 0..2),
        Freeze => each_half(cx, &node, half, 0..1),
        Select => each_half(cx, &node, half, 1..3),
        SelectCc => each_half(cx, &node, half, 2..4),
        AnyExtend | SignExtend | ZeroExtend => {
            let extension = Extension::of(op)?;
            let low = cx.dag.resize(first, half, extension);
            extended(cx, low, extension)
        }
        SignExtendInreg | AssertSext | AssertZext => in_register(cx, &node, half)?,
        Bswap | Bitreverse => {
            let [low, high] = halves_of(cx, first);
            halves(
                make!(cx, ([op] high)),
                make!(cx, ([op] low)),
                "reverse each half and exchange them",
            )
        }
        Ctpop | Ctlz | CtlzZeroUndef | Cttz | CttzZeroUndef => count(cx, op, first, half),
        Load if node.memory()?.ty == ty || node.memory()?.ty.bits() <= half.bits() => {
            load(cx, &node, half)?
        }
        Load => return memory::split_odd_access(cx, id),
        _ => return None,
    };
    let whole = wrap(cx, Value::new(id, 0), BuildPair, &expanded.halves);
    let reason = format!("{ty} is wider than any register, so {}.", expanded.how);
    let mut rewrite = Rewrite::new(&format!("expand-{}", op.name()), reason, &[whole]);
    rewrite.values.extend(expanded.second.filter(|_| node.types.len() > 1));
    Some(rewrite)
}

fn each_half(cx: &mut Context<'_>, node: &Node, half: Vt, wide: std::ops::Range<usize>) -> Halves {
    let [low, high] = [0, 1].map(|which| {
        let mut operands = node.operands.clone();
        for operand in &mut operands[wide.clone()] {
            *operand = halves_of(cx, *operand)[which];
        }
        cx.dag.get(node.op, half, &operands)
    });
    halves(low, high, "do the same to each half")
}

fn extended(cx: &mut Context<'_>, low: Value, extension: Extension) -> Halves {
    let half = cx.dag.ty(low);
    match extension {
        Extension::Any => halves(
            low,
            cx.dag.undef(half),
            "the low half holds the value and the high half is undefined",
        ),
        Extension::Zero => halves(
            low,
            cx.dag.constant(0, half),
            "the low half holds the value and the high half is zero",
        ),
        Extension::Sign => {
            let sign = make!(cx, (Sra low {half.bits() - 1}));
            halves(low, sign, "the low half holds the value and the high half copies its sign")
        }
    }
}

fn in_register(cx: &mut Context<'_>, node: &Node, half: Vt) -> Option<Halves> {
    let [low, high] = halves_of(cx, node.operands[0]);
    let from = cx.dag.as_type(node.operands[1])?.bits();
    let mut apply = |value: Value, bits: u32| {
        let from = cx.dag.value_type(Vt::Int(bits));
        if bits == half.bits() { value } else { cx.dag.binary(node.op, value, from) }
    };
    if from > half.bits() {
        return Some(halves(
            low,
            apply(high, from - half.bits()),
            "apply it to the high half alone",
        ));
    }
    let low = apply(low, from);
    Some(extended(
        cx,
        low,
        if node.op == Op::AssertZext { Extension::Zero } else { Extension::Sign },
    ))
}

fn uses_carry_flag(cx: &Context<'_>, mut ty: Vt) -> bool {
    while let TypeAction::Expand(half) = type_action(cx.target, ty) {
        ty = half;
    }
    cx.switches.carry == Carry::Glue && cx.target.is_legal_or_custom(Op::Addc, ty)
}

fn sum_with_carry(cx: &mut Context<'_>, node: &Node, half: Vt) -> Halves {
    let ([a_low, a_high], [b_low, b_high]) =
        (halves_of(cx, node.operands[0]), halves_of(cx, node.operands[1]));
    let (start, next, how) = match node.op {
        Op::Add | Op::Addc | Op::Adde => (
            Op::Addc,
            Op::Adde,
            "add the halves, glued together so that nothing overwrites the carry flag between them",
        ),
        _ => (
            Op::Subc,
            Op::Sube,
            "subtract the halves, glued together so that nothing overwrites the borrow flag between them",
        ),
    };
    let types = [half, Vt::Glue];
    let low = match node.operands.get(2) {
        Some(carry) => cx.dag.node(next, &types, &[a_low, b_low, *carry]),
        None => cx.dag.node(start, &types, &[a_low, b_low]),
    };
    let high = cx.dag.node(next, &types, &[a_high, b_high, Value::new(low, 1)]);
    Halves {
        halves: [Value::new(low, 0), Value::new(high, 0)],
        second: Some(Value::new(high, 1)),
        how,
    }
}

fn sum_by_compare(cx: &mut Context<'_>, node: &Node) -> Halves {
    let ([a_low, a_high], [b_low, b_high]) =
        (halves_of(cx, node.operands[0]), halves_of(cx, node.operands[1]));
    let op = node.op;
    let low = make!(cx, ([op] a_low b_low));
    let (carry, how) = if op == Op::Add {
        (
            cx.compare(CondCode::Ult, low, a_low),
            "add the halves; there is a carry if the low sum is below its operand",
        )
    } else {
        (
            cx.compare(CondCode::Ult, a_low, b_low),
            "subtract the halves; a compare of the low ones gives the borrow",
        )
    };
    let carry = cx.dag.resize(carry, cx.dag.ty(low), Extension::Zero);
    halves(low, make!(cx, ([op] ([op] a_high b_high) carry)), how)
}

/// `None` if the target cannot make the high half of a product, so that a library must.
fn product(cx: &mut Context<'_>, node: &Node, half: Vt) -> Option<Halves> {
    let (a, b) = (node.operands[0], node.operands[1]);
    let ([a_low, a_high], [b_low, b_high]) = (halves_of(cx, a), halves_of(cx, b));
    let has = |op: Op| cx.target.is_legal_or_custom(op, half);
    let (high, how) = if has(Op::Mulhs)
        && cx.dag.sign_bits(a).min(cx.dag.sign_bits(b)) > half.bits()
    {
        (
            make!(cx, (Mulhs a_low b_low)),
            "take both halves of the signed product of the low halves, which hold the whole factors",
        )
    } else if has(Op::Mulhu) {
        let high = make!(cx, (Add (Add (Mulhu a_low b_low) (Mul a_low b_high)) (Mul a_high b_low)));
        (high, "multiply the low halves in full and add the two cross products to the high half")
    } else {
        return None;
    };
    Some(halves(make!(cx, (Mul a_low b_low)), high, how))
}

/// A shift moves bits out of the `source` half and into the `sink` half.
struct Shift {
    source: Value,
    sink: Value,
    /// How the sink's own bits move, and the opposite way.
    along: Op,
    back: Op,
    /// What the source becomes once all its bits have left.
    emptied: Value,
}

impl Shift {
    fn new(cx: &mut Context<'_>, op: Op, value: Value) -> Self {
        let [low, high] = halves_of(cx, value);
        let half = cx.dag.ty(low);
        let emptied = match op {
            Op::Sra => make!(cx, (Sra high {half.bits() - 1})),
            _ => cx.dag.constant(0, half),
        };
        match op {
            Op::Shl => Self { source: low, sink: high, along: Op::Shl, back: Op::Srl, emptied },
            _ => Self { source: high, sink: low, along: Op::Srl, back: Op::Shl, emptied },
        }
    }

    fn result(&self, source: Value, sink: Value, how: &'static str) -> Halves {
        if self.along == Op::Shl { halves(source, sink, how) } else { halves(sink, source, how) }
    }
}

fn constant_shift(cx: &mut Context<'_>, op: Op, value: Value, amount: u32) -> Halves {
    let shift = Shift::new(cx, op, value);
    let Shift { source, sink, along, back, emptied } = shift;
    let width = cx.dag.ty(source).bits();
    if amount >= width {
        let sink = make!(cx, ([op] source {amount - width}));
        return shift.result(
            emptied,
            sink,
            "move one half into the other, as the shift spans a whole half",
        );
    }
    let crossing = if amount == 0 {
        cx.dag.constant(0, Vt::Int(width))
    } else {
        make!(cx, ([back] source {width - amount}))
    };
    let sink = make!(cx, (Or ([along] sink amount) crossing));
    shift.result(
        make!(cx, ([op] source amount)),
        sink,
        "shift each half and carry over the bits that cross between them",
    )
}

fn variable_shift(cx: &mut Context<'_>, op: Op, value: Value, amount: Value) -> Halves {
    let shift = Shift::new(cx, op, value);
    let Shift { source, sink, along, back, emptied } = shift;
    let width = cx.dag.ty(source).bits();
    let amount = cx.dag.resize(amount, cx.dag.vocabulary().shift_amount, Extension::Zero);
    let within = make!(cx, (And amount {width - 1}));
    let is_long = make!(cx, (Compare [CondCode::Ne] (And amount width) 0));
    let moved = make!(cx, ([op] source within));
    // Shifting in two goes keeps each amount below the width, even when `within` is 0.
    let joined =
        make!(cx, (Or ([along] sink within) ([back] ([back] source 1) (Xor within {width - 1}))));
    let (source, sink) =
        (make!(cx, (Select is_long emptied moved)), make!(cx, (Select is_long moved joined)));
    shift.result(
        source,
        sink,
        "shift the halves, and select by whether the amount spans a whole half",
    )
}

fn count(cx: &mut Context<'_>, op: Op, value: Value, half: Vt) -> Halves {
    let [low, high] = halves_of(cx, value);
    let zero = cx.dag.constant(0, half);
    let (near, far, of_nonzero) = match op {
        Op::Ctpop => {
            return halves(
                make!(cx, (Add (Ctpop low) (Ctpop high))),
                zero,
                "add the counts of the halves",
            );
        }
        Op::Ctlz | Op::CtlzZeroUndef => (high, low, Op::CtlzZeroUndef),
        _ => (low, high, Op::CttzZeroUndef),
    };
    let count = make!(cx, (Select (Compare [CondCode::Ne] near 0) ([of_nonzero] near) (Add ([op] far) {half.bits()})));
    halves(count, zero, "count in the nearer half, and go on in the other if that one is zero")
}

fn load(cx: &mut Context<'_>, node: &Node, half: Vt) -> Option<Halves> {
    let (chain, pointer, access) = (node.operands[0], node.operands[1], node.memory()?);
    if access.ty.bits() <= half.bits() {
        let (low, chain) = cx.dag.load(half, chain, pointer, access.clone());
        return Some(Halves { second: Some(chain), ..extended(cx, low, access.extension) });
    }
    let [(low, low_chain), (high, high_chain)] =
        memory::part_offsets(cx, half, half).map(|offset| {
            let pointer = cx.dag.offset_pointer(pointer, offset);
            cx.dag.load(half, chain, pointer, access.part(half, offset))
        });
    let second = Some(cx.dag.token_factor(&[low_chain, high_chain]));
    Some(Halves { second, ..halves(low, high, "load each half on its own") })
}
