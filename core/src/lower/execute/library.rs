//! Models of the runtime library: what compiler-rt, libm and a little of libc compute.

use super::Outcome;
use super::meaning::{DIVISION, GARBAGE};
use super::memory::Memory;
use crate::eval::{self, NoValue, Operand, from_f64, to_f64};
use crate::isd::{Op, Vt, sign_extend};
use crate::lower::target::Target;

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

/// The stem of a routine of two operands, and its node for integers and for floats.
const ARITHMETIC: [(&str, Op, Op); 7] = [
    ("add", Op::Add, Op::Fadd),
    ("sub", Op::Sub, Op::Fsub),
    ("mul", Op::Mul, Op::Fmul),
    ("div", Op::Sdiv, Op::Fdiv),
    ("udiv", Op::Udiv, Op::Fdiv),
    ("mod", Op::Srem, Op::Frem),
    ("umod", Op::Urem, Op::Frem),
];

const CONVERSIONS: [(&str, Op); 6] = [
    ("extend", Op::FpExtend),
    ("trunc", Op::FpRound),
    ("fix", Op::FpToSint),
    ("fixuns", Op::FpToUint),
    ("float", Op::SintToFp),
    ("floatun", Op::UintToFp),
];

/// The stem of a compare, and what it gives for a NaN.
const COMPARES: [(&str, i8); 6] =
    [("eq", 1), ("ne", 1), ("lt", 1), ("le", 1), ("gt", -1), ("ge", -1)];

#[rustfmt::skip]
const MATHEMATICS: [(&str, Op); 24] = [
    ("fmod", Op::Frem), ("fma", Op::Fma), ("sqrt", Op::Fsqrt), ("fabs", Op::Fabs),
    ("fmin", Op::Fminnum), ("fmax", Op::Fmaxnum), ("fminimum", Op::Fminimum), ("fmaximum", Op::Fmaximum),
    ("floor", Op::Ffloor), ("ceil", Op::Fceil), ("trunc", Op::Ftrunc), ("round", Op::Fround),
    ("roundeven", Op::Froundeven), ("rint", Op::Frint), ("nearbyint", Op::Fnearbyint),
    ("sin", Op::Fsin), ("cos", Op::Fcos), ("exp", Op::Fexp), ("exp2", Op::Fexp2), ("log", Op::Flog),
    ("log2", Op::Flog2), ("log10", Op::Flog10), ("pow", Op::Fpow), ("copysign", Op::Fcopysign),
];

/// A library function.
pub(super) struct Routine {
    pub parameters: Vec<Vt>,
    pub result: Vt,
    model: Model,
}

#[derive(Clone, Copy)]
enum Model {
    Node(Op),
    Compare { unordered: i8 },
    Unordered,
    PowerOfInteger,
    Move,
    Fill,
    CompareMemory,
    Length,
}

impl Routine {
    /// The routine that is usually called this.
    pub fn named(name: &str, target: &Target) -> Option<Self> {
        let (pointer, c_int) = (target.pointer, target.c_int());
        let (model, parameters, result) = match name {
            "memcpy" | "memmove" => (Model::Move, vec![pointer; 3], pointer),
            "memset" => (Model::Fill, vec![pointer, c_int, pointer], pointer),
            "memcmp" | "bcmp" => (Model::CompareMemory, vec![pointer; 3], c_int),
            "strlen" => (Model::Length, vec![pointer], pointer),
            _ => {
                return name
                    .strip_prefix("__")
                    .map_or_else(|| Self::of_libm(name), |rest| Self::of_gcc(rest, target));
            }
        };
        Some(Self { parameters, result, model })
    }

    fn of_libm(name: &str) -> Option<Self> {
        let find = |name: &str, ty| Some((MATHEMATICS.iter().find(|row| row.0 == name)?.1, ty));
        let (op, ty) = find(name, Vt::F64).or_else(|| find(name.strip_suffix('f')?, Vt::F32))?;
        Some(Self { parameters: vec![ty; op.arity()?], result: ty, model: Model::Node(op) })
    }

    fn of_gcc(name: &str, target: &Target) -> Option<Self> {
        let (stem, ty) = without_mode(name.trim_end_matches(['2', '3']))?;
        let ordering = target.compare_routine_type();
        let (model, parameters, result) =
            if let Some(row) = ARITHMETIC.iter().find(|row| row.0 == stem) {
                (Model::Node(if ty.is_float() { row.2 } else { row.1 }), vec![ty; 2], ty)
            } else if let Some(&(_, unordered)) = COMPARES.iter().find(|row| row.0 == stem) {
                (Model::Compare { unordered }, vec![ty; 2], ordering)
            } else if stem == "unord" {
                (Model::Unordered, vec![ty; 2], ordering)
            } else if stem == "powi" {
                (Model::PowerOfInteger, vec![ty, Vt::I32], ty)
            } else {
                let (stem, from) = without_mode(stem)?;
                (Model::Node(CONVERSIONS.iter().find(|row| row.0 == stem)?.1), vec![from], ty)
            };
        Some(Self { parameters, result, model })
    }

    /// Its result, and how many bytes it went through.
    pub fn call(&self, arguments: &[u128], memory: &mut Memory) -> Outcome<(u128, u64)> {
        let float = |index: usize| to_f64(arguments[index], self.parameters[index]);
        let [first, second, length] =
            [0, 1, 2].map(|index| arguments.get(index).map_or(0, |bits| *bits as u64));
        Ok(match self.model {
            Model::Node(op) => {
                let typed = arguments.iter().zip(&self.parameters);
                let operands: Vec<Operand> =
                    typed.map(|(bits, ty)| Operand::Bits(*bits, *ty)).collect();
                match eval::compute(op, self.result, &operands) {
                    Ok([bits, _]) => (bits, 0),
                    Err(NoValue::Undefined) => return Err(DIVISION.to_owned()),
                    Err(_) => (GARBAGE, 0),
                }
            }
            Model::Compare { unordered } => {
                (float(0).partial_cmp(&float(1)).map_or(unordered, |order| order as i8) as u128, 0)
            }
            Model::Unordered => ((float(0).is_nan() || float(1).is_nan()).into(), 0),
            Model::PowerOfInteger => (self.power(float(0), sign_extend(arguments[1], 32)), 0),
            Model::Move => {
                let bytes = memory.slice(second, length)?.to_vec();
                memory.slice_mut(first, length)?.copy_from_slice(&bytes);
                (first.into(), length)
            }
            Model::Fill => {
                memory.slice_mut(first, length)?.fill(second as u8);
                (first.into(), length)
            }
            Model::CompareMemory => (
                memory.slice(first, length)?.cmp(memory.slice(second, length)?) as i8 as u128,
                length,
            ),
            Model::Length => {
                let mut end = first;
                while memory.load(end, Vt::I8)? != 0 {
                    end += 1;
                }
                ((end - first).into(), end - first)
            }
        })
    }

    /// By repeated squaring, with each product rounded, which is what the runtime libraries do.
    fn power(&self, mut base: f64, exponent: i128) -> u128 {
        let rounded = |number| to_f64(from_f64(number, self.result), self.result);
        let mut product = 1.0;
        for bit in 0..32 {
            if exponent.unsigned_abs() >> bit & 1 == 1 {
                product = rounded(product * base);
            }
            base = rounded(base * base);
        }
        from_f64(if exponent < 0 { 1.0 / product } else { product }, self.result)
    }
}

fn without_mode(name: &str) -> Option<(&str, Vt)> {
    MODES.iter().find_map(|(mode, ty)| Some((name.strip_suffix(mode)?, *ty)))
}
