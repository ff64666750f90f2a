//! What the routines of the runtime library compute, going by their names.

use dagscope_trace::isd::{Op, Vt};

/// GCC's names for types, which end the names of its routines.
const MODES: [(&str, Vt); 7] = [
    ("qi", Vt::I8),
    ("hi", Vt::I16),
    ("si", Vt::I32),
    ("di", Vt::I64),
    ("ti", Vt::I128),
    ("sf", Vt::F32),
    ("df", Vt::F64),
];

#[rustfmt::skip]
const MATHEMATICS: [(&str, Op); 24] = [
    ("fmod", Op::Frem), ("fma", Op::Fma), ("sqrt", Op::Fsqrt), ("fabs", Op::Fabs),
    ("fmin", Op::Fminnum), ("fmax", Op::Fmaxnum), ("fminimum", Op::Fminimum), ("fmaximum", Op::Fmaximum),
    ("floor", Op::Ffloor), ("ceil", Op::Fceil), ("trunc", Op::Ftrunc), ("round", Op::Fround),
    ("roundeven", Op::Froundeven), ("rint", Op::Frint), ("nearbyint", Op::Fnearbyint),
    ("sin", Op::Fsin), ("cos", Op::Fcos), ("exp", Op::Fexp), ("exp2", Op::Fexp2), ("log", Op::Flog),
    ("log2", Op::Flog2), ("log10", Op::Flog10), ("pow", Op::Fpow), ("copysign", Op::Fcopysign),
];

/// A function of `arity` values of one type, with no side effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Routine {
    pub parameter: Vt,
    pub arity: usize,
    pub model: Model,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    /// A generic node, and the type of its result.
    Node(Op, Vt),
    /// An integer that relates to zero as two floats do to each other.
    Order { for_nan: i8 },
    /// Whether either of two floats is a NaN.
    Unordered,
}

impl Routine {
    pub fn named(name: &str) -> Option<Self> {
        let (parameter, model) = name.strip_prefix("__").map_or_else(|| of_libm(name), of_gcc)?;
        let arity = if let Model::Node(op, _) = model { op.arity()? } else { 2 };
        Some(Self { parameter, arity, model })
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
        ("add" | "sub" | "mul" | "div", true) => node(Op::parse(&format!("f{stem}"))?),
        ("eq" | "ne" | "lt" | "le", true) => Model::Order { for_nan: 1 },
        ("gt" | "ge", true) => Model::Order { for_nan: -1 },
        ("unord", true) => Model::Unordered,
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

fn of_libm(name: &str) -> Option<(Vt, Model)> {
    let find = |name: &str, ty| Some((MATHEMATICS.iter().find(|row| row.0 == name)?.1, ty));
    let (op, ty) = find(name, Vt::F64).or_else(|| find(name.strip_suffix('f')?, Vt::F32))?;
    Some((ty, Model::Node(op, ty)))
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
        let read = |name| Routine::named(name).map(|known| (known.parameter, known.model));
        assert_eq!(read("__umoddi3"), Some((Vt::I64, Model::Node(Op::Urem, Vt::I64))));
        assert_eq!(read("__floatunsidf"), Some((Vt::I32, Model::Node(Op::UintToFp, Vt::F64))));
        assert_eq!(read("__gesf2"), Some((Vt::F32, Model::Order { for_nan: -1 })));
        assert_eq!(read("floorf"), Some((Vt::F32, Model::Node(Op::Ffloor, Vt::F32))));
        for other in ["memcpy", "__divmodhi4", "__aeabi_idiv", "__", ""] {
            assert_eq!(read(other), None, "{other}");
        }
    }
}
