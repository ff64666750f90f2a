//! Nodes on floats, and conversions between floats and integers.

use dagscope_trace::isd::{CondCode, Flags, Float, Op, Vt};

use super::{Scalar, Semantics};
use crate::circuit::{Doubt, Gate, Wire};
use crate::datum::Lane;
use crate::float::{FloatGate, LIBRARY, Layout, Rounding, power_of_two};

/// The format of a type that has arithmetic here. A pair of doubles has none.
pub(crate) fn format_of(ty: Vt) -> Option<Float> {
    match ty {
        Vt::Float(format) if format != Float::DoubleDouble => Some(format),
        _ => None,
    }
}

impl Semantics {
    pub(super) fn float(&self, node: &Scalar<'_>) -> Option<Lane> {
        let a = node.inputs[0].bits;
        let mut poison = self.any_poison(node.inputs);
        let bits = match (node.op, format_of(node.from), format_of(node.ty)) {
            (Op::SintToFp | Op::UintToFp, None, Some(to))
                if node.from.is_int() && a.width() <= 128 =>
            {
                poison = self.or(poison, self.under(node, Flags::NNEG, || self.sign(a)));
                self.float_gate(
                    FloatGate::FromInteger { is_signed: node.op == Op::SintToFp },
                    to,
                    &[a],
                )
            }
            (Op::FpToSint | Op::FpToUint, Some(from), None) if node.ty.is_int() => {
                let (bits, is_in_range) =
                    self.to_integer(a, from, node.ty.bits(), node.op == Op::FpToSint)?;
                poison = self.or(poison, self.not(is_in_range));
                self.doubt(Doubt::Guess, bits, self.not(is_in_range))
            }
            (Op::FpToSintSat | Op::FpToUintSat, Some(from), None) if node.ty.is_int() => {
                let is_signed = node.op == Op::FpToSintSat;
                let width = node
                    .named
                    .map(Vt::bits)
                    .filter(|width| (1..=node.ty.bits()).contains(width))?;
                self.resize(
                    self.to_integer(a, from, width, is_signed)?.0,
                    node.ty.bits(),
                    is_signed,
                )
            }
            (Op::Setcc, Some(from), _)
                if node.inputs.len() == 2 && node.inputs[1].bits.width() == a.width() =>
            {
                self.float_compare(node.condition?, from, a, node.inputs[1].bits)
            }
            (Op::FpExtend | Op::FpRound, Some(from), Some(to)) => {
                let converted = self.convert(a, from, to);
                // A second operand of 1 says that nothing is rounded away.
                if node.inputs.get(1).is_some_and(|promise| !promise.bits.is_zero()) {
                    let back = self.convert(converted, to, from);
                    poison = self.or(poison, self.float_compare(CondCode::One, from, a, back));
                }
                converted
            }
            (Op::Fcopysign, Some(_), Some(_)) if node.inputs.len() == 2 => {
                self.concat(self.extract(a, 0, a.width() - 1), self.sign(node.inputs[1].bits))
            }
            (_, Some(from), Some(to)) if from == to => self.arithmetic(node, to)?,
            _ => return None,
        };
        Some(self.relaxed(node, Lane { bits, poison }))
    }

    fn arithmetic(&self, node: &Scalar<'_>, format: Float) -> Option<Wire> {
        use Op::*;
        let inputs: smallvec::SmallVec<[Wire; 3]> =
            node.inputs.iter().map(|lane| lane.bits).collect();
        let (a, width) = (inputs[0], node.ty.bits());
        if inputs.iter().any(|input| input.width() != width) {
            return None;
        }
        let gate = match (node.op, &inputs[..]) {
            (Fneg, [_]) => return Some(self.xor(a, self.sign_bit(width))),
            (Fabs, [_]) => return Some(self.magnitude(a)),
            (Fsub, &[_, b]) => {
                return Some(self.float_gate(
                    FloatGate::Add,
                    format,
                    &[a, self.xor(b, self.sign_bit(width))],
                ));
            }
            (Fminnum | Fmaxnum | Fminimum | Fmaximum, &[_, b]) => {
                return Some(self.extremum(node.op, format, a, b));
            }
            (Fadd, _) => FloatGate::Add,
            (Fmul, _) => FloatGate::Mul,
            (Fdiv, _) => FloatGate::Div,
            (Frem, _) => FloatGate::Rem,
            (Fma, _) => FloatGate::Fma,
            (Fsqrt, _) => FloatGate::Sqrt,
            (Ffloor, _) => FloatGate::ToIntegral(Rounding::Down),
            (Fceil, _) => FloatGate::ToIntegral(Rounding::Up),
            (Ftrunc, _) => FloatGate::ToIntegral(Rounding::TowardsZero),
            (Fround, _) => FloatGate::ToIntegral(Rounding::NearestAway),
            (Froundeven | Frint | Fnearbyint, _) => FloatGate::ToIntegral(Rounding::NearestEven),
            (op, _) => return self.library(op.name().strip_prefix('f')?, format, &inputs),
        };
        (gate.arity() == inputs.len()).then(|| self.float_gate(gate, format, &inputs))
    }

    /// One of libm's functions that IEEE 754 does not pin down, such as `sin`.
    fn library(&self, name: &str, format: Float, inputs: &[Wire]) -> Option<Wire> {
        let index = LIBRARY.iter().position(|row| (row.0, row.1) == (name, inputs.len()))?;
        Some(self.guess(self.float_gate(FloatGate::Library(index as u8), format, inputs)))
    }

    fn float_gate(&self, gate: FloatGate, format: Float, inputs: &[Wire]) -> Wire {
        let width = gate.result_format(format).map_or(1, |format| Layout::of(format).width);
        match (gate, inputs) {
            (FloatGate::Add | FloatGate::Mul, &[a, b]) => {
                self.gate(Gate::Float(gate, format), width, &[a.min(b), a.max(b)])
            }
            _ => self.gate(Gate::Float(gate, format), width, inputs),
        }
    }

    pub fn convert(&self, a: Wire, from: Float, to: Float) -> Wire {
        if from == to { a } else { self.float_gate(FloatGate::Convert(to), from, &[a]) }
    }

    /// `setlt` and its kin, unlike `setolt` and `setult`, leave the result for a NaN open.
    pub fn float_compare(&self, condition: CondCode, format: Float, a: Wire, b: Wire) -> Wire {
        let test =
            |condition: CondCode| self.float_gate(FloatGate::Compare(condition), format, &[a, b]);
        if condition != condition.plain() {
            return test(condition);
        }
        let likely = if condition == CondCode::Ne { CondCode::Une } else { condition.ordered() };
        self.doubt(Doubt::Unspecified, test(likely), test(CondCode::Uo))
    }

    fn magnitude(&self, a: Wire) -> Wire {
        self.and(a, self.not(self.sign_bit(a.width())))
    }

    fn is_nan(&self, a: Wire, format: Float) -> Wire {
        self.float_compare(CondCode::Uo, format, a, a)
    }

    fn is_infinite(&self, a: Wire, format: Float) -> Wire {
        self.equal(self.magnitude(a), self.constant(Layout::of(format).infinity(), a.width()))
    }

    fn extremum(&self, op: Op, format: Float, a: Wire, b: Wire) -> Wire {
        let is_least = matches!(op, Op::Fminnum | Op::Fminimum);
        let a_wins =
            self.float_compare(if is_least { CondCode::Olt } else { CondCode::Ogt }, format, a, b);
        // Equal numbers have equal bits, but for the two zeros.
        let (are_equal, of_equals) = (
            self.float_compare(CondCode::Oeq, format, a, b),
            if is_least { self.or(a, b) } else { self.and(a, b) },
        );
        let nan = self.float_gate(FloatGate::Add, format, &[a, b]);
        let of_unequals = self.select(a_wins, a, b);
        if matches!(op, Op::Fminimum | Op::Fmaximum) {
            let number = self.select(are_equal, of_equals, of_unequals);
            return self.select(self.float_compare(CondCode::Uo, format, a, b), nan, number);
        }
        let sign = self.doubt(Doubt::Usual, self.sign(of_equals), self.sign(self.xor(a, b)));
        let of_equals = self.concat(self.extract(a, 0, a.width() - 1), sign);
        let number = self.select(are_equal, of_equals, of_unequals);
        let (a_is_nan, b_is_nan) = (self.is_nan(a, format), self.is_nan(b, format));
        let bits = self.select(b_is_nan, self.select(a_is_nan, nan, a), number);
        // Versions of LLVM differ on a signalling NaN.
        let signals = |it: Wire, is_nan: Wire| {
            self.and(is_nan, self.not(self.bit(it, Layout::of(format).fraction_bits - 1)))
        };
        self.doubt(Doubt::Unspecified, bits, self.or(signals(a, a_is_nan), signals(b, b_is_nan)))
    }

    /// The nearest integer towards zero, with 0 for a NaN, and whether no limit had to be applied.
    fn to_integer(
        &self,
        a: Wire,
        format: Float,
        width: u32,
        is_signed: bool,
    ) -> Option<(Wire, Wire)> {
        if width > 128 {
            return None;
        }
        let layout = Layout::of(format);
        let end = power_of_two(width - u32::from(is_signed), format);
        let largest = layout.encode(2 * layout.bias(), u128::MAX);
        let start = if is_signed { end.min(largest) | layout.sign() } else { 0 };
        let whole = self.float_gate(FloatGate::ToIntegral(Rounding::TowardsZero), format, &[a]);
        let beyond = |condition: CondCode, limit: u128| {
            self.float_compare(condition, format, whole, self.constant(limit, layout.width))
        };
        let (is_low, is_high, is_nan) =
            (beyond(CondCode::Olt, start), beyond(CondCode::Oge, end), self.is_nan(a, format));
        let lowest = if is_signed { self.sign_bit(width) } else { Wire::zero(width) };
        let bits =
            self.gate(Gate::Float(FloatGate::ToInteger { is_signed }, format), width, &[whole]);
        let bits = self.select(is_low, lowest, self.select(is_high, self.not(lowest), bits));
        Some((
            self.select(is_nan, Wire::zero(width), bits),
            self.not(self.any([is_low, is_high, is_nan])),
        ))
    }

    /// Applies the fast-math flags of a node and the options of its function.
    fn relaxed(&self, node: &Scalar<'_>, mut lane: Lane) -> Lane {
        let options = self.assumptions.get().floats;
        if let Some(format) = format_of(node.from) {
            for input in node.inputs.iter().filter(|input| input.bits.width() == node.from.bits()) {
                lane = self.unless_special(lane, input.bits, format, node.flags);
                if options.flushes_denormals {
                    lane.bits =
                        self.doubt(Doubt::Guess, lane.bits, self.is_denormal(input.bits, format));
                }
            }
        }
        let only_moves = matches!(node.op, Op::Fneg | Op::Fabs | Op::Fcopysign | Op::Setcc);
        // The sign of a zero that goes in may show as more than the sign of a zero.
        let sees_zero_sign = matches!(node.op, Op::Fdiv | Op::Fcopysign | Op::Fpow)
            && (node.flags.contains(Flags::NSZ) || options.no_signed_zeros);
        if sees_zero_sign
            || (!only_moves && (node.flags.intersects(Flags::INEXACT) || options.is_inexact))
        {
            lane.bits = self.doubt(Doubt::Rounding, lane.bits, Wire::TRUE);
        }
        if let Some(format) = format_of(node.ty).filter(|_| options.flushes_denormals) {
            lane.bits = self.doubt(Doubt::Guess, lane.bits, self.is_denormal(lane.bits, format));
        }
        self.with_float_flags(lane, node.ty, node.flags)
    }

    /// What `nnan`, `ninf` and `nsz` say of a result.
    pub(crate) fn with_float_flags(&self, lane: Lane, ty: Vt, flags: Flags) -> Lane {
        let Some(format) = format_of(ty) else { return lane };
        let lane = self.unless_special(lane, lane.bits, format, flags);
        if !flags.contains(Flags::NSZ) && !self.assumptions.get().floats.no_signed_zeros {
            return lane;
        }
        let magnitude = self.extract(lane.bits, 0, ty.bits() - 1);
        let sign = self.doubt(Doubt::Unspecified, self.sign(lane.bits), self.is_zero(magnitude));
        lane.with(self.concat(magnitude, sign))
    }

    /// `lane`, unless `value` is a NaN or an infinity that has been ruled out.
    fn unless_special(&self, mut lane: Lane, value: Wire, format: Float, flags: Flags) -> Lane {
        let options = self.assumptions.get().floats;
        for (flag, by_option) in
            [(Flags::NNAN, options.no_nans), (Flags::NINF, options.no_infinities)]
        {
            if by_option || flags.contains(flag) {
                let breaks = if flag == Flags::NNAN {
                    self.is_nan(value, format)
                } else {
                    self.is_infinite(value, format)
                };
                // An option holds on both sides of every step, so no step can add its poison.
                match by_option {
                    true => lane.bits = self.doubt(Doubt::Unspecified, lane.bits, breaks),
                    false => lane.poison = self.or(lane.poison, breaks),
                }
            }
        }
        lane
    }

    fn is_denormal(&self, a: Wire, format: Float) -> Wire {
        let (magnitude, least) =
            (self.magnitude(a), self.constant(Layout::of(format).encode(1, 0), a.width()));
        self.and(self.is_set(magnitude), self.less(magnitude, least, false))
    }
}
