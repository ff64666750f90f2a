//! Calls of intrinsics, which become nodes and not calls.

use dagscope_semantics::eval::from_f64;
use dagscope_trace::Value;
use dagscope_trace::isd::{CondCode, Flags, Op, Vt};
use smallvec::smallvec;

use super::intrinsic_table::Intrinsic;
use super::{Builder, Built};
use crate::calls::libcall;
use crate::dag::{Extension, Memory, Operands, cause};
use crate::ir::{Call, Instruction};

const STEP: &str = "build-intrinsic";

/// The value of an intrinsic that takes several nodes, and why it does.
type Expanded = (Value, &'static str);

impl Builder<'_> {
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        instruction: &Instruction,
        call: &Call,
    ) -> Built {
        match intrinsic {
            Intrinsic::Marker => {
                let leaves = self.shared.leaves.of(instruction.ty);
                let values = leaves.iter().map(|leaf| self.dag.undef(leaf.ty)).collect();
                (
                    values,
                    cause(STEP, "only informs the optimizer or a debugger, and makes no node."),
                )
            }
            Intrinsic::Memory(routine) => self.bulk_memory(instruction, call, routine),
            Intrinsic::Trap => {
                let chain = self.memory_chain();
                let root = self.dag.get(Op::Trap, Vt::Chain, &[chain]);
                self.dag.set_root(root);
                (smallvec![], cause(STEP, "becomes the node trap, on the chain."))
            }
            Intrinsic::WithOverflow(op) => {
                let operands = self.all_values(&instruction.operands);
                let ty = self.dag.ty(operands[0]);
                let id = self.dag.node(op, &[ty, ty.with_element(Vt::I1)], &operands);
                let reason =
                    format!("becomes {}, whose second result tells of overflow.", op.name());
                (self.dag.results(id), cause(STEP, reason))
            }
            _ => self.computing_intrinsic(intrinsic, instruction),
        }
    }

    fn computing_intrinsic(&mut self, intrinsic: Intrinsic, instruction: &Instruction) -> Built {
        let operands = self.all_values(&instruction.operands);
        let (ty, flags, a) = (self.vt(instruction.ty), instruction.flags, operands[0]);
        let b = operands.get(1).copied().unwrap_or(a);
        let b_is_set = self.dag.as_constant(b).is_some_and(|bits| bits != 0);
        let (value, reason) = match intrinsic {
            Intrinsic::Flagged(plain, relaxed) => {
                return self.one_node(
                    STEP,
                    if b_is_set { relaxed } else { plain },
                    instruction,
                    &[a],
                );
            }
            Intrinsic::Funnel(_, rotation) if a == b => {
                return self.one_node(STEP, rotation, instruction, &operands[1..]);
            }
            Intrinsic::SaturatingConversion(op) => {
                let width = self.dag.value_type(ty.element());
                return self.one_node(STEP, op, instruction, &[a, width]);
            }
            Intrinsic::Reduce(op, Some(_)) if flags.contains(Flags::REASSOC) => {
                let lanes = self.dag.get_flagged(op, ty, &[b], flags);
                let value =
                    self.dag.get_flagged(op.reduced_with().unwrap_or(op), ty, &[a, lanes], flags);
                (value, "may reassociate, so the lanes are reduced first and the start joins last.")
            }
            Intrinsic::Number(op, ordering) if !flags.contains(Flags::NSZ) => {
                let equal = self.dag.setcc(ty.with_element(Vt::I1), a, b, CondCode::Oeq);
                let [zeros, others] = [ordering, op].map(|op| self.dag.binary(op, a, b));
                (
                    self.dag.select(equal, zeros, others),
                    "orders zeros and ignores NaNs: a node for each.",
                )
            }
            Intrinsic::Integer(op)
            | Intrinsic::Float(op)
            | Intrinsic::Funnel(op, _)
            | Intrinsic::ThreeWay(op)
            | Intrinsic::Number(op, _)
            | Intrinsic::Reduce(op, None)
            | Intrinsic::Reduce(_, Some(op)) => {
                return self.one_node(STEP, op, instruction, &operands);
            }
            Intrinsic::Library(name) => {
                let suffix = if self.dag.ty(a).element() == Vt::F32 { "f" } else { "" };
                let value = self.call_per_lane(&format!("{name}{suffix}"), &operands, ty);
                (value, "has no node in the built-in pipeline, so it calls the C library at once.")
            }
            Intrinsic::MultiplyAdd => self.multiply_add(&operands, flags),
            Intrinsic::SaturatingShift(back) => self.saturating_shift(a, b, back),
            Intrinsic::IntegerPower => self.integer_power(a, b),
            Intrinsic::FloatClass => self.float_class(a, self.dag.as_constant(b).unwrap_or(0)),
            Intrinsic::PointerMask => {
                let mask = self.dag.resize(b, ty, Extension::Zero);
                (self.dag.binary(Op::And, a, mask), "becomes an and: a pointer is an integer here.")
            }
            Intrinsic::LoadRelative => self.load_relative(a, b),
            Intrinsic::IsConstant => (self.dag.constant(0, ty), "is false, this late."),
            Intrinsic::ObjectSize => {
                let unknown = if b_is_set { 0 } else { u128::MAX };
                (self.dag.constant(unknown, ty), "gives the answer for an unknown size, this late.")
            }
            _ => (a, "only informs the optimizer, so it is its first operand."),
        };
        (smallvec![value], cause(STEP, reason))
    }

    fn multiply_add(&mut self, operands: &[Value], flags: Flags) -> Expanded {
        let ty = self.dag.ty(operands[0]);
        if self.shared.target.is_legal_or_custom(Op::Fma, ty.element()) {
            let fused = self.dag.get_flagged(Op::Fma, ty, operands, flags);
            return (fused, "may be fused, and the target has a fast fma.");
        }
        let product = self.dag.get_flagged(Op::Fmul, ty, &operands[..2], flags);
        let sum = self.dag.get_flagged(Op::Fadd, ty, &[product, operands[2]], flags);
        (sum, "becomes an fmul and an fadd, since the target has no fast fma.")
    }

    fn saturating_shift(&mut self, value: Value, amount: Value, back: Op) -> Expanded {
        let ty = self.dag.ty(value);
        let (boolean, lane) = (ty.with_element(Vt::I1), ty.element());
        let shifted = self.dag.binary(Op::Shl, value, amount);
        let restored = self.dag.binary(back, shifted, amount);
        let limit = if back == Op::Sra {
            let sign = self.dag.with_constant(Op::Sra, value, lane.bits() - 1);
            self.dag.with_constant(Op::Xor, sign, lane.sign_bit() - 1)
        } else {
            self.dag.constant(u128::MAX, ty)
        };
        let lost_bits = self.dag.setcc(boolean, value, restored, CondCode::Ne);
        let result = self.dag.select(lost_bits, limit, shifted);
        (result, "becomes a shift, and a select of the limit if shifting back shows a loss.")
    }

    /// Calls a routine, for each lane if `ty` is a vector.
    fn call_per_lane(&mut self, routine: &str, operands: &[Value], ty: Vt) -> Value {
        let lanes = (0..ty.lanes()).map(|lane| {
            let arguments = operands.iter().map(|&operand| match self.dag.ty(operand) {
                Vt::Vector { .. } => (self.dag.extract_lane(operand, lane), Extension::Any),
                _ => (operand, Extension::Any),
            });
            let arguments: Vec<_> = arguments.collect();
            libcall(self.dag, self.info, self.shared.target, routine, &arguments, ty.element())
        });
        let lanes: Operands = lanes.collect();
        if ty.is_vector() { self.dag.get(Op::BuildVector, ty, &lanes) } else { lanes[0] }
    }

    fn integer_power(&mut self, base: Value, exponent: Value) -> Expanded {
        let ty = self.dag.ty(base);
        let Some(exponent) = self.dag.as_signed(exponent) else {
            let routine = if ty.element() == Vt::F32 { "__powisf2" } else { "__powidf2" };
            let exponent = self.dag.resize(exponent, Vt::I32, Extension::Sign);
            let value = self.call_per_lane(routine, &[base, exponent], ty);
            return (value, "calls the runtime, since its exponent is not known.");
        };
        let (mut product, mut square, mut rest) = (None, base, exponent.unsigned_abs());
        while rest != 0 {
            if rest & 1 == 1 {
                product = Some(
                    product.map_or(square, |so_far| self.dag.binary(Op::Fmul, so_far, square)),
                );
            }
            rest >>= 1;
            if rest != 0 {
                square = self.dag.binary(Op::Fmul, square, square);
            }
        }
        let one = self.dag.constant(from_f64(1.0, ty.element()), ty);
        let power = product.unwrap_or(one);
        let value = if exponent < 0 { self.dag.binary(Op::Fdiv, one, power) } else { power };
        (value, "has a known exponent, so it becomes repeated squaring.")
    }

    /// In the order of their encodings, each class of floats is one range of integers.
    fn float_class(&mut self, value: Value, classes: u128) -> Expanded {
        let ty = self.dag.ty(value);
        let (integer, boolean) = (ty.as_integer(), ty.with_element(Vt::I1));
        let sign = ty.element().sign_bit();
        let normal: u128 = if ty.element() == Vt::F32 { 1 << 23 } else { 1 << 52 };
        let infinity = sign - normal;
        let starts = [0, 1, normal, infinity, infinity + 1, infinity + normal / 2, sign];
        // Zero, subnormal, normal, infinite, signalling and quiet: their bits in `classes`.
        let [positive, negative] = [[6, 7, 8, 9, 0, 1], [5, 4, 3, 2, 0, 1]]
            .map(|bits: [u32; 6]| bits.map(|bit| classes >> bit & 1 == 1));

        let mut bits = self.dag.get(Op::Bitcast, integer, &[value]);
        let mut halves = vec![(0, positive), (sign, negative)];
        if positive == negative {
            bits = self.dag.with_constant(Op::And, bits, sign - 1);
            halves.pop();
        }
        let mut ranges: Vec<(u128, u128)> = Vec::new();
        for (base, wanted) in halves {
            for class in (0..6).filter(|class| wanted[*class]) {
                let (first, last) = (base + starts[class], base + (starts[class + 1] - 1));
                match ranges.last_mut() {
                    Some(range) if range.1 + 1 == first => range.1 = last,
                    _ => ranges.push((first, last)),
                }
            }
        }
        let tests: Operands = ranges
            .into_iter()
            .map(|(first, last)| {
                let distance = self.dag.with_constant(Op::Sub, bits, first);
                let width = self.dag.constant(last - first, integer);
                self.dag.setcc(boolean, distance, width, CondCode::Ule)
            })
            .collect();
        let any = tests.into_iter().reduce(|a, b| self.dag.binary(Op::Or, a, b));
        let value = any.unwrap_or_else(|| self.dag.constant(0, boolean));
        (value, "becomes integer compares: each class of floats is a range of bit patterns.")
    }

    fn load_relative(&mut self, table: Value, offset: Value) -> Expanded {
        let pointer = self.shared.target.pointer;
        let offset = self.dag.resize(offset, pointer, Extension::Sign);
        let entry = self.dag.binary(Op::Add, table, offset);
        let (distance, chain) =
            self.dag.load(Vt::I32, self.dag.root(), entry, Memory::new(Vt::I32, 4, ""));
        self.pending_loads.push(chain);
        let distance = self.dag.resize(distance, pointer, Extension::Sign);
        (self.dag.binary(Op::Add, table, distance), "loads a distance and adds it to the table.")
    }
}
