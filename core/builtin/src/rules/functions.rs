//! The functions that guards, computed constants and meanings may call.

use std::cmp::Ordering;

use dagscope_semantics::eval;
use dagscope_semantics::term::flag_bits::{self, BELOW, EQUAL, LESS, UNORDERED};
use dagscope_trace::DagStage;
use dagscope_trace::isd::{CondCode, Op, Vt, mask, sign_extend};

use super::item::Kind::{self, Condition, Flag, Number, Opcode, Typed, Value};
use super::item::{Item, Keyword};
use crate::dag::Dag;
use crate::target::Target;

#[derive(Debug)]
pub(crate) struct Function {
    pub name: &'static str,
    pub parameters: &'static [Kind],
    pub result: Kind,
    /// What to say when it fails as a guard, with `{0}` and `{1}` for the arguments.
    pub denial: &'static str,
    pub body: Body,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Body {
    Pure(fn(&[Item]) -> Item),
    /// Only for rules: a running instruction has no DAG.
    OnDag(fn(&Dag, &Target, &[Item]) -> Item),
}

const fn pure(
    name: &'static str,
    parameters: &'static [Kind],
    body: fn(&[Item]) -> Item,
) -> Function {
    Function { name, parameters, result: Number, denial: "", body: Body::Pure(body) }
}

const fn on_dag(
    name: &'static str,
    parameters: &'static [Kind],
    body: fn(&Dag, &Target, &[Item]) -> Item,
) -> Function {
    Function { name, parameters, result: Number, denial: "", body: Body::OnDag(body) }
}

impl Function {
    pub fn named(name: &str) -> Option<&'static Self> {
        FUNCTIONS.iter().find(|function| function.name == name)
    }

    const fn denied(self, denial: &'static str) -> Self {
        Self { denial, ..self }
    }

    const fn giving(self, result: Kind) -> Self {
        Self { result, ..self }
    }
}

const ONE: &[Kind] = &[Number];
const TWO: &[Kind] = &[Number, Number];
const THREE: &[Kind] = &[Number, Number, Number];

pub(crate) static FUNCTIONS: &[Function] = &[
    pure("add", TWO, |a| combine(a, u128::wrapping_add)),
    pure("sub", TWO, |a| combine(a, u128::wrapping_sub)),
    pure("mul", TWO, |a| combine(a, u128::wrapping_mul)),
    pure("and", TWO, |a| combine(a, |x, y| x & y)),
    pure("or", TWO, |a| combine(a, |x, y| x | y)),
    pure("xor", TWO, |a| combine(a, |x, y| x ^ y)),
    pure("shl", TWO, |a| Item::wrapped(a[0].bits.unbounded_shl(a[1].count()), a[0].ty)),
    pure("srl", TWO, |a| Item::wrapped(a[0].bits.unbounded_shr(a[1].count()), a[0].ty)),
    pure("sra", TWO, |a| Item::wrapped(a[0].signed().unbounded_shr(a[1].count()) as u128, a[0].ty)),
    pure("not", ONE, |a| Item::wrapped(!a[0].bits, a[0].ty)),
    pure("neg", ONE, |a| Item::wrapped(a[0].bits.wrapping_neg(), a[0].ty)),
    pure("min", TWO, |a| if a[0].order(a[1]).is_le() { a[0] } else { a[1] }),
    pure("max", TWO, |a| if a[0].order(a[1]).is_ge() { a[0] } else { a[1] }),
    pure("log2", ONE, |a| Item::plain(a[0].bits.checked_ilog2().unwrap_or(0).into())),
    pure("ctz", ONE, |a| Item::plain(a[0].bits.trailing_zeros().min(a[0].width()).into())),
    pure("popcount", ONE, |a| Item::plain(a[0].bits.count_ones().into())),
    pure("mask", ONE, |a| Item::wrapped(mask(a[0].count()), None)),
    pure("signed", ONE, |a| Item::plain(a[0].signed())),
    pure("unsigned", ONE, |a| Item::wrapped(a[0].bits, None)),
    pure("bits", &[Typed], |a| Item::plain(a[0].width().into())),
    pure("sign_bit", &[Typed], |a| Item::wrapped(1 << (a[0].width().max(1) - 1), None)),
    pure("eq", TWO, |a| a[0].equals(a[1]).into()).denied("{0} is not {1}"),
    pure("ne", TWO, |a| (!a[0].equals(a[1])).into())
        .denied("it needs anything but {1}, and has {0}"),
    pure("lt", TWO, |a| a[0].order(a[1]).is_lt().into()).denied("{0} is not below {1}, unsigned"),
    pure("le", TWO, |a| a[0].order(a[1]).is_le().into()).denied("{0} is above {1}, unsigned"),
    pure("pow2", ONE, |a| a[0].bits.is_power_of_two().into()).denied("{0} is not a power of two"),
    pure("fits_signed", TWO, |a| {
        (sign_extend(a[0].signed() as u128, a[1].count()) == a[0].signed()).into()
    })
    .denied("{0} does not fit in {1} signed bits"),
    pure("fits_unsigned", TWO, |a| a[0].fits_unsigned(a[1].count()).into())
        .denied("{0} does not fit in {1} unsigned bits"),
    pure("is_float", &[Typed], |a| element(a[0]).is_float().into()).denied("{0} is not a float"),
    pure("is_integer", &[Typed], |a| element(a[0]).is_int().into()).denied("{0} is not an integer"),
    pure("is_vector", &[Typed], |a| a[0].ty.is_some_and(Vt::is_vector).into())
        .denied("{0} is not a vector"),
    pure("swapped", &[Condition], |a| Keyword::Condition(a[0].condition().swapped()).into())
        .giving(Condition),
    pure("inverse", &[Condition, Typed], |a| {
        Keyword::Condition(a[0].condition().inverse(element(a[1]).is_float())).into()
    })
    .giving(Condition),
    pure("compare", TWO, |a| compare(a[0], a[1])),
    pure("holds", &[Condition, Number], |a| holds(a[0].condition(), a[1].bits).into()),
    pure("carry", THREE, |a| {
        let (x, y, all) = widened(a);
        (x > all - y || x == all - y && a[2].bits & BELOW != 0).into()
    }),
    pure("borrow", THREE, |a| {
        let (x, y, _) = widened(a);
        (x < y || x == y && a[2].bits & BELOW != 0).into()
    }),
    on_dag("one_use", &[Value], |dag, _, a| {
        a[0].value.is_some_and(|value| dag.has_one_use(value)).into()
    })
    .denied("{0} has other users"),
    on_dag("is_const", &[Value], |dag, _, a| {
        a[0].value.is_none_or(|value| matches!(dag[value].op, Op::Constant | Op::ConstantFp)).into()
    })
    .denied("{0} is not a constant"),
    on_dag("has", &[Value, Flag], |dag, _, a| match (a[0].value, a[1].keyword) {
        (Some(value), Some(Keyword::Flag(flag))) => dag[value].flags.contains(flag).into(),
        _ => false.into(),
    })
    .denied("{0} does not have the flag {1}"),
    on_dag("known_zero", &[Value, Number], |dag, _, a| {
        let asked = a[1].bits & mask(a[0].width());
        a[0].value.is_none_or(|value| dag.has_zeros(value, asked)).into()
    })
    .denied("the bits {1} of {0} are not known to be zero"),
    on_dag("sign_bits", &[Value], |dag, _, a| {
        Item::plain(a[0].value.map_or(a[0].width(), |value| dag.sign_bits(value)).into())
    }),
    on_dag("legal", &[Opcode, Typed], |_, target, a| {
        asked(a).is_some_and(|(op, ty)| target.is_legal_or_custom(op, ty)).into()
    })
    .denied("{0} is neither legal nor custom for the type of {1}"),
    on_dag("may_emit", &[Opcode, Typed], |dag, target, a| {
        asked(a).is_some_and(|(op, ty)| target.may_emit(op, ty, dag.stage())).into()
    })
    .denied("{0} is not legal for the type of {1}, and it is too late to legalize it"),
    on_dag("before_legal_types", &[], |dag, _, _| (dag.stage() < DagStage::LegalizeTypes).into())
        .denied("types have been legalized"),
    on_dag("before_legal_ops", &[], |dag, _, _| (dag.stage() < DagStage::LegalizeOps).into())
        .denied("operations have been legalized"),
];

fn combine(arguments: &[Item], operation: fn(u128, u128) -> u128) -> Item {
    let (x, y) = (arguments[0], arguments[1]);
    Item::wrapped(operation(x.bits, y.bits), x.ty.or(y.ty))
}

/// The first two arguments at their common width, and the largest number of that width.
fn widened(arguments: &[Item]) -> (u128, u128, u128) {
    let all = arguments[0].ty.or(arguments[1].ty).map_or(u128::MAX, Vt::mask);
    (arguments[0].bits & all, arguments[1].bits & all, all)
}

fn element(item: Item) -> Vt {
    item.ty.map_or(Vt::I128, Vt::element)
}

fn asked(arguments: &[Item]) -> Option<(Op, Vt)> {
    let Keyword::Opcode(op) = arguments[0].keyword? else { return None };
    Some((op, arguments[1].ty?))
}

fn compare(x: Item, y: Item) -> Item {
    let ty = x.ty.or(y.ty).unwrap_or(Vt::I128);
    let is_set = |(_, test): &(u128, CondCode)| {
        eval::compare(*test, ty, x.bits & ty.mask(), y.bits & ty.mask())
    };
    Item::wrapped(flag_bits::TESTS.into_iter().filter(is_set).map(|(bit, _)| bit).sum(), None)
}

fn holds(condition: CondCode, flags: u128) -> bool {
    let less = if condition.is_signed() { LESS } else { BELOW };
    condition.holds(match flags {
        _ if flags & UNORDERED != 0 => None,
        _ if flags & EQUAL != 0 => Some(Ordering::Equal),
        _ if flags & less != 0 => Some(Ordering::Less),
        _ => Some(Ordering::Greater),
    })
}
