//! Models of the runtime library: what compiler-rt, libm and a little of libc compute.

use dagscope_semantics::eval::{self, NoValue, Operand, from_f64, to_f64};
use dagscope_semantics::routine;
use dagscope_semantics::routine::Model::{Holds, Node, Order};
use dagscope_trace::isd::{Vt, sign_extend};

use super::memory::Memory;
use super::{DIVISION, GARBAGE, Outcome};
use crate::target::Target;

/// A library function.
pub(super) struct Routine {
    pub parameters: Vec<Vt>,
    pub result: Vt,
    model: Model,
}

#[derive(Clone, Copy)]
enum Model {
    Pure(routine::Model),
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
            "__powisf2" => (Model::PowerOfInteger, vec![Vt::F32, Vt::I32], Vt::F32),
            "__powidf2" => (Model::PowerOfInteger, vec![Vt::F64, Vt::I32], Vt::F64),
            _ => {
                let pure = routine::Routine::named(name, Vt::F64)?;
                let result = match pure.model {
                    Node(_, ty) => ty,
                    Order { .. } | Holds(_) => target.compare_routine_type(),
                };
                if !pure.parameters.iter().chain([&result]).all(|ty| eval::supports(*ty)) {
                    return None;
                }
                (Model::Pure(pure.model), pure.parameters, result)
            }
        };
        Some(Self { parameters, result, model })
    }

    /// Its result, and how many bytes it went through.
    pub fn call(&self, arguments: &[u128], memory: &mut Memory) -> Outcome<(u128, u64)> {
        let float = |index: usize| to_f64(arguments[index], self.parameters[index]);
        let [first, second, length] =
            [0, 1, 2].map(|index| arguments.get(index).map_or(0, |bits| *bits as u64));
        Ok(match self.model {
            Model::Pure(Node(op, _)) => {
                let typed = arguments.iter().zip(&self.parameters);
                let operands: Vec<Operand> =
                    typed.map(|(bits, ty)| Operand::Bits(*bits, *ty)).collect();
                match eval::compute(op, self.result, &operands) {
                    Ok([bits, _]) => (bits, 0),
                    Err(NoValue::Undefined) => return Err(DIVISION.to_owned()),
                    Err(_) => (GARBAGE, 0),
                }
            }
            Model::Pure(Order { for_nan }) => {
                (float(0).partial_cmp(&float(1)).map_or(for_nan, |order| order as i8) as u128, 0)
            }
            Model::Pure(Holds(condition)) => {
                (condition.holds(float(0).partial_cmp(&float(1))).into(), 0)
            }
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
