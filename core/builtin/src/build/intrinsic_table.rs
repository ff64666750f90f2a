//! The intrinsics that the built-in pipeline knows, and the types each one takes.

use dagscope_trace::isd::{Op, Vt};

use crate::ir::{Call, Module, Value};

const LIBRARY: &str =
    "tan asin acos atan atan2 sinh cosh tanh exp10 ldexp lround llround lrint llrint";

/// How an intrinsic is lowered.
#[derive(Clone, Copy, Debug)]
pub(super) enum Intrinsic {
    /// One node on integers, whose operands and result have one type.
    Integer(Op),
    /// Likewise on floats.
    Float(Op),
    /// One node on an integer: the second if a flag says that the edge case is poison.
    Flagged(Op, Op),
    /// A funnel shift, and the rotation that it is when both inputs are the same.
    Funnel(Op, Op),
    WithOverflow(Op),
    ThreeWay(Op),
    /// A saturating left shift, and the right shift that undoes it.
    SaturatingShift(Op),
    SaturatingConversion(Op),
    /// A reduction, and its form that keeps the order of the lanes, for those with a start value.
    Reduce(Op, Option<Op>),
    /// `minimumnum` or `maximumnum`: the node that ignores NaNs, and the one that orders zeros.
    Number(Op, Op),
    /// A function of the C library that has no node here, by its name for `double`.
    Library(&'static str),
    MultiplyAdd,
    IntegerPower,
    FloatClass,
    /// `memcpy`, `memmove` or `memset`.
    Memory(&'static str),
    PointerMask,
    LoadRelative,
    /// Gives its first operand.
    Identity,
    IsConstant,
    ObjectSize,
    Trap,
    /// Only informs the optimizer or the debugger.
    Marker,
}

/// The callee's name, if it is an intrinsic.
pub(super) fn intrinsic_name<'a>(module: &'a Module, call: &Call) -> Option<&'a str> {
    let Value::Global(id) = call.callee.value else { return None };
    Some(module.global(id).name.as_str()).filter(|name| name.starts_with("llvm."))
}

/// `uadd.sat` for `llvm.uadd.sat.v4i32`.
fn stem(name: &str) -> &str {
    let name = name.trim_start_matches("llvm.");
    let starts_type = |at: &usize| {
        matches!(name.as_bytes()[at + 1..], [b'i' | b'f' | b'p' | b'v', b'0'..=b'9', ..])
    };
    &name[..name.match_indices('.').map(|(at, _)| at).find(starts_type).unwrap_or(name.len())]
}

impl Intrinsic {
    pub fn named(name: &str) -> Option<Self> {
        let stem = stem(name);
        Self::on_integers(stem)
            .or_else(|| Self::on_floats(stem))
            .or_else(|| Self::reduction(stem))
            .or_else(|| Self::other(stem))
    }

    fn on_integers(stem: &str) -> Option<Self> {
        Some(match stem {
            "smin" | "smax" | "umin" | "umax" | "ctpop" | "bswap" | "bitreverse" => {
                Self::Integer(Op::parse(stem)?)
            }
            "uadd.sat" => Self::Integer(Op::Uaddsat),
            "sadd.sat" => Self::Integer(Op::Saddsat),
            "usub.sat" => Self::Integer(Op::Usubsat),
            "ssub.sat" => Self::Integer(Op::Ssubsat),
            "ushl.sat" => Self::SaturatingShift(Op::Srl),
            "sshl.sat" => Self::SaturatingShift(Op::Sra),
            "abs" => Self::Flagged(Op::Abs, Op::Abs),
            "ctlz" => Self::Flagged(Op::Ctlz, Op::CtlzZeroUndef),
            "cttz" => Self::Flagged(Op::Cttz, Op::CttzZeroUndef),
            "fshl" => Self::Funnel(Op::Fshl, Op::Rotl),
            "fshr" => Self::Funnel(Op::Fshr, Op::Rotr),
            "uadd.with.overflow" => Self::WithOverflow(Op::Uaddo),
            "sadd.with.overflow" => Self::WithOverflow(Op::Saddo),
            "usub.with.overflow" => Self::WithOverflow(Op::Usubo),
            "ssub.with.overflow" => Self::WithOverflow(Op::Ssubo),
            "umul.with.overflow" => Self::WithOverflow(Op::Umulo),
            "smul.with.overflow" => Self::WithOverflow(Op::Smulo),
            "scmp" => Self::ThreeWay(Op::Scmp),
            "ucmp" => Self::ThreeWay(Op::Ucmp),
            _ => return None,
        })
    }

    fn on_floats(stem: &str) -> Option<Self> {
        Some(match stem {
            "fma" => Self::Float(Op::Fma),
            "fabs" => Self::Float(Op::Fabs),
            "copysign" | "sqrt" | "minnum" | "maxnum" | "minimum" | "maximum" | "floor"
            | "ceil" | "trunc" | "round" | "roundeven" | "rint" | "nearbyint" | "sin" | "cos"
            | "exp" | "exp2" | "log" | "log2" | "log10" | "pow" => {
                Self::Float(Op::parse(&format!("f{stem}"))?)
            }
            "minimumnum" => Self::Number(Op::Fminnum, Op::Fminimum),
            "maximumnum" => Self::Number(Op::Fmaxnum, Op::Fmaximum),
            "fmuladd" => Self::MultiplyAdd,
            "powi" => Self::IntegerPower,
            "is.fpclass" => Self::FloatClass,
            "fptosi.sat" => Self::SaturatingConversion(Op::FpToSintSat),
            "fptoui.sat" => Self::SaturatingConversion(Op::FpToUintSat),
            _ => Self::Library(LIBRARY.split(' ').find(|name| *name == stem)?),
        })
    }

    fn reduction(stem: &str) -> Option<Self> {
        let operation = stem.trim_start_matches("experimental.").strip_prefix("vector.reduce.")?;
        let node =
            |prefix: &str| Op::parse(&format!("{prefix}{}", operation.trim_start_matches("v2.")));
        Some(Self::Reduce(node("vecreduce_")?, node("vecreduce_seq_")))
    }

    fn other(stem: &str) -> Option<Self> {
        Some(match stem {
            "memcpy" | "memcpy.inline" => Self::Memory("memcpy"),
            "memmove" => Self::Memory("memmove"),
            "memset" | "memset.inline" => Self::Memory("memset"),
            "ptrmask" => Self::PointerMask,
            "load.relative" => Self::LoadRelative,
            "expect"
            | "expect.with.probability"
            | "annotation"
            | "ptr.annotation"
            | "ssa.copy"
            | "launder.invariant.group"
            | "strip.invariant.group"
            | "threadlocal.address"
            | "arithmetic.fence" => Self::Identity,
            "is.constant" => Self::IsConstant,
            "objectsize" => Self::ObjectSize,
            "trap" | "debugtrap" | "ubsantrap" => Self::Trap,
            "lifetime.start"
            | "lifetime.end"
            | "invariant.start"
            | "invariant.end"
            | "assume"
            | "dbg.declare"
            | "dbg.value"
            | "dbg.label"
            | "dbg.assign"
            | "dbg.addr"
            | "donothing"
            | "sideeffect"
            | "var.annotation"
            | "prefetch"
            | "fake.use"
            | "pseudoprobe"
            | "experimental.noalias.scope.decl" => Self::Marker,
            _ => return None,
        })
    }

    /// Whether a call with these types is one that it can have.
    pub fn fits(self, results: &[Vt], arguments: &[Vt], pointer: Vt) -> bool {
        let int = |ty: Vt| ty.element().is_int();
        let float = |ty: Vt| ty.element().is_float();
        let alike = |a: Vt, b: Vt| a.with_element(Vt::I1) == b.with_element(Vt::I1);
        let all = |ty: Vt, count: Option<usize>| {
            Some(arguments.len()) == count && arguments.iter().all(|argument| *argument == ty)
        };
        match (self, results, arguments) {
            (Self::Integer(Op::Bswap), &[r], _) => {
                int(r) && all(r, Some(1)) && r.element().bits() % 16 == 0
            }
            (Self::Integer(op) | Self::Funnel(op, _) | Self::SaturatingShift(op), &[r], _) => {
                int(r) && all(r, op.arity())
            }
            (Self::Float(op) | Self::Number(op, _), &[r], _) => float(r) && all(r, op.arity()),
            (Self::MultiplyAdd, &[r], _) => float(r) && all(r, Some(3)),
            (Self::Flagged(..), &[r], &[a, Vt::I1]) => int(r) && r == a,
            (Self::WithOverflow(_), &[r, flag], _) => {
                int(r) && all(r, Some(2)) && flag == r.with_element(Vt::I1)
            }
            (Self::ThreeWay(_), &[r], &[a, b]) => {
                int(r) && r.element() != Vt::I1 && int(a) && a == b && alike(r, a)
            }
            (Self::SaturatingConversion(_), &[r], &[a]) => int(r) && float(a) && alike(r, a),
            (Self::Reduce(op, None), &[r], &[a]) => {
                let on_floats = matches!(op, Op::VecreduceFmin | Op::VecreduceFmax);
                a.is_vector() && a.element() == r && float(r) == on_floats
            }
            (Self::Reduce(_, Some(_)), &[r], &[start, a]) => {
                r.is_float() && start == r && a.is_vector() && a.element() == r
            }
            (Self::IntegerPower, &[r], &[a, Vt::I16 | Vt::I32]) => float(r) && r == a,
            (Self::Library(_), &[r], &[a, ..]) => {
                float(a) && arguments.iter().all(|argument| alike(r, *argument))
            }
            (Self::FloatClass, &[r], &[a, Vt::I32]) => float(a) && r == a.with_element(Vt::I1),
            (Self::Memory(routine), [], &[to, from, Vt::Int(_), Vt::I1]) => {
                to == pointer && from == if routine == "memset" { Vt::I8 } else { pointer }
            }
            (Self::PointerMask | Self::LoadRelative, &[r], &[a, Vt::Int(_)]) => {
                r == pointer && a == r
            }
            (Self::Identity, &[r], &[a, ..]) => r == a,
            (Self::IsConstant, [Vt::I1], [_])
            | (Self::ObjectSize, [Vt::Int(_)], [_, Vt::I1, ..])
            | (Self::Trap, [], _) => true,
            _ => false,
        }
    }
}
