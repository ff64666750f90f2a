//! What the routines of the runtime library compute, going by their names.

use dagscope_trace::isd::{CondCode, Float, Op, Vt};

const HALF: Vt = Vt::Float(Float::Half);
const QUAD: Vt = Vt::Float(Float::Quad);

/// GCC's names for types, which end the names of its routines.
const MODES: [(&str, Vt); 12] = [
    ("qi", Vt::I8),
    ("hi", Vt::I16),
    ("si", Vt::I32),
    ("di", Vt::I64),
    ("ti", Vt::I128),
    ("bf", Vt::Float(Float::BFloat)),
    ("hf", HALF),
    ("sf", Vt::F32),
    ("df", Vt::F64),
    ("xf", Vt::Float(Float::X87)),
    ("tf", QUAD),
    ("kf", QUAD),
];

/// The rest of libm's functions have their node's name, less its `f`.
#[rustfmt::skip]
const RENAMED: [(&str, Op); 7] = [
    ("fmod", Op::Frem), ("fma", Op::Fma), ("fabs", Op::Fabs), ("fmin", Op::Fminnum), ("fmax", Op::Fmaxnum),
    ("fminimum", Op::Fminimum), ("fmaximum", Op::Fmaximum),
];

/// A function with no side effect.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Routine {
    pub parameters: Vec<Vt>,
    pub model: Model,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    /// A generic node, and the type of its result.
    Node(Op, Vt),
    /// An integer that relates to zero as two floats do to each other.
    Order { for_nan: i8 },
    /// 1 if the condition holds of two floats, and else 0.
    Holds(CondCode),
}

impl Routine {
    /// `long_double` is the type of the functions of libm that end in `l`.
    pub fn named(name: &str, long_double: Vt) -> Option<Self> {
        let (parameter, model) = match name {
            "__gnu_h2f_ieee" => (HALF, Model::Node(Op::FpExtend, Vt::F32)),
            "__gnu_f2h_ieee" => (Vt::F32, Model::Node(Op::FpRound, HALF)),
            _ if let Some(rest) = name.strip_prefix("__aeabi_") => of_arm(rest)?,
            _ if let Some(rest) = name.strip_prefix("__") => of_gcc(rest)?,
            _ => of_libm(name, long_double)?,
        };
        let parameters = match model {
            Model::Node(op, _) if op.is_shift() => vec![parameter, Vt::I8],
            Model::Node(op, _) => {
                vec![parameter; op.arity().unwrap_or(1 + usize::from(op == Op::Fatan2))]
            }
            Model::Order { .. } | Model::Holds(_) => vec![parameter; 2],
        };
        Some(Self { parameters, model })
    }
}

fn of_gcc(name: &str) -> Option<(Vt, Model)> {
    let (stem, ty) = without_mode(name.trim_end_matches(['2', '3']))?;
    let node = |op| Model::Node(op, ty);
    let model = match (stem, ty.is_float()) {
        ("add" | "sub" | "mul", false) => node(Op::parse(stem)?),
        ("div", false) => node(Op::Sdiv),
        ("udiv", false) => node(Op::Udiv),
        ("mod", false) => node(Op::Srem),
        ("umod", false) => node(Op::Urem),
        ("ashl", false) => node(Op::Shl),
        ("lshr", false) => node(Op::Srl),
        ("ashr", false) => node(Op::Sra),
        ("add" | "sub" | "mul" | "div", true) => node(Op::parse(&format!("f{stem}"))?),
        ("eq" | "ne" | "lt" | "le", true) => Model::Order { for_nan: 1 },
        ("gt" | "ge", true) => Model::Order { for_nan: -1 },
        ("unord", true) => Model::Holds(CondCode::Uo),
        _ => {
            let (stem, from) = without_mode(stem)?;
            return Some((from, node(conversion(stem)?)));
        }
    };
    Some((ty, model))
}

fn conversion(stem: &str) -> Option<Op> {
    Some(match stem {
        "extend" => Op::FpExtend,
        "trunc" => Op::FpRound,
        "fix" => Op::FpToSint,
        "fixuns" => Op::FpToUint,
        "float" => Op::SintToFp,
        "floatun" => Op::UintToFp,
        _ => return None,
    })
}

/// The names of Arm's run-time ABI, such as `dadd`, `fcmplt` and `ul2d`.
fn of_arm(name: &str) -> Option<(Vt, Model)> {
    let type_of = |letters: &str| match letters.trim_start_matches('u').trim_end_matches('z') {
        "h" => Some(HALF),
        "f" => Some(Vt::F32),
        "d" => Some(Vt::F64),
        "i" => Some(Vt::I32),
        "l" => Some(Vt::I64),
        _ => None,
    };
    if let Some((source, result)) = name.split_once('2') {
        let (from, to) = (type_of(source)?, type_of(result)?);
        let op = match (
            from.is_float(),
            to.is_float(),
            source.starts_with('u') || result.starts_with('u'),
        ) {
            (true, true, _) => {
                if from < to {
                    Op::FpExtend
                } else {
                    Op::FpRound
                }
            }
            (true, false, is_unsigned) => {
                if is_unsigned {
                    Op::FpToUint
                } else {
                    Op::FpToSint
                }
            }
            (false, _, is_unsigned) => {
                if is_unsigned {
                    Op::UintToFp
                } else {
                    Op::SintToFp
                }
            }
        };
        return Some((from, Model::Node(op, to)));
    }
    let (letters, stem) = name.split_at_checked(1 + usize::from(name.starts_with('u')))?;
    let ty = type_of(letters)?;
    let op = match (stem, ty.is_float()) {
        ("cmpun", true) => return Some((ty, Model::Holds(CondCode::Uo))),
        (_, true) if let Some(relation) = stem.strip_prefix("cmp") => {
            return Some((ty, Model::Holds(CondCode::parse(&format!("seto{relation}"))?)));
        }
        ("add" | "sub" | "mul" | "div", true) => Op::parse(&format!("f{stem}"))?,
        ("div", false) => {
            if letters.starts_with('u') {
                Op::Udiv
            } else {
                Op::Sdiv
            }
        }
        ("mul", false) => Op::Mul,
        ("lsl", false) => Op::Shl,
        ("lsr", false) => Op::Srl,
        ("asr", false) => Op::Sra,
        _ => return None,
    };
    Some((ty, Model::Node(op, ty)))
}

fn of_libm(name: &str, long_double: Vt) -> Option<(Vt, Model)> {
    let op_of = |stem: &str| {
        let is_plain = [
            "sqrt",
            "floor",
            "ceil",
            "trunc",
            "round",
            "roundeven",
            "rint",
            "nearbyint",
            "copysign",
        ]
        .contains(&stem)
            || crate::float::LIBRARY.iter().any(|row| row.0 == stem);
        let renamed = RENAMED.iter().find(|row| row.0 == stem).map(|row| row.1);
        renamed.or_else(|| Op::parse(&format!("f{stem}")).filter(|_| is_plain))
    };
    let suffixes = [("", Vt::F64), ("f", Vt::F32), ("l", long_double), ("f128", QUAD)];
    suffixes
        .into_iter()
        .find_map(|(suffix, ty)| Some((ty, Model::Node(op_of(name.strip_suffix(suffix)?)?, ty))))
}

/// GCC's name for a type, such as `si` for `i32`.
pub fn mode(ty: Vt) -> Option<&'static str> {
    MODES.iter().find(|row| row.1 == ty).map(|row| row.0)
}

fn without_mode(name: &str) -> Option<(&str, Vt)> {
    MODES.iter().find_map(|(mode, ty)| Some((name.strip_suffix(mode)?, *ty)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_types_and_operations() {
        let read =
            |name| Routine::named(name, QUAD).map(|known| (known.parameters[0], known.model));
        assert_eq!(read("__umoddi3"), Some((Vt::I64, Model::Node(Op::Urem, Vt::I64))));
        assert_eq!(read("__floatunsidf"), Some((Vt::I32, Model::Node(Op::UintToFp, Vt::F64))));
        assert_eq!(read("__gesf2"), Some((Vt::F32, Model::Order { for_nan: -1 })));
        assert_eq!(read("floorf"), Some((Vt::F32, Model::Node(Op::Ffloor, Vt::F32))));
        assert_eq!(read("ceill"), Some((QUAD, Model::Node(Op::Fceil, QUAD))));
        assert_eq!(read("__aeabi_d2ulz"), Some((Vt::F64, Model::Node(Op::FpToUint, Vt::I64))));
        assert_eq!(read("__aeabi_fcmpge"), Some((Vt::F32, Model::Holds(CondCode::Oge))));
        for other in ["memcpy", "add", "__divmodhi4", "__aeabi_idivmod", "__", ""] {
            assert_eq!(read(other), None, "{other}");
        }
    }
}
