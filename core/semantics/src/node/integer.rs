//! Nodes on integers of any width.

use dagscope_trace::isd::{CondCode, Flags, Op};

use super::{Scalar, Semantics};
use crate::circuit::{Doubt, Gate, Wire};
use crate::datum::Lane;

/// The bits of a result, and where the node itself makes them poison.
type Computed = (Wire, Wire);

impl Semantics {
    pub(super) fn integer(&self, node: &Scalar<'_>) -> Option<[Option<Lane>; 2]> {
        let inherited = self.any_poison(node.inputs);
        let lane = |(bits, poison): Computed| Lane { bits, poison: self.or(inherited, poison) };
        let bits = |index: usize| node.inputs[index].bits;
        let are_alike = node.inputs.len() > 1 && bits(0).width() == bits(1).width();
        let first = match node.inputs.len() {
            1 => self.unary(node, bits(0))?,
            2 if node.op.is_shift() => self.shifted(node, bits(0), bits(1)),
            2 if are_alike && let Some(computed) = self.binary(node, bits(0), bits(1)) => computed,
            3 if are_alike && matches!(node.op, Op::Fshl | Op::Fshr) => {
                (self.funnel(bits(0), bits(1), bits(2), node.op == Op::Fshl), Wire::FALSE)
            }
            2 | 3 if are_alike => {
                let carry = node.inputs.get(2).map(|carry| self.bit(carry.bits, 0));
                let both = self.with_second_result(node.op, bits(0), bits(1), carry)?;
                return Some(both.map(|bits| Some(lane((bits, Wire::FALSE)))));
            }
            _ => return None,
        };
        Some([Some(lane(first)), None])
    }

    fn unary(&self, node: &Scalar<'_>, a: Wire) -> Option<Computed> {
        let (from, width) = (a.width(), node.ty.bits());
        let named = node.named.map(|ty| ty.bits()).filter(|bits| (1..=from).contains(bits));
        let bits = match node.op {
            Op::Abs => self.select(self.sign(a), self.neg(a), a),
            Op::Bswap if from.is_multiple_of(8) => self.reverse(a, 8),
            Op::Bitreverse => self.reverse(a, 1),
            Op::Ctpop => self.popcount(a),
            Op::Ctlz => self.leading_zeros(a),
            Op::Cttz => self.trailing_zeros(a),
            Op::CtlzZeroUndef => return Some(self.unless(self.is_zero(a), self.leading_zeros(a))),
            Op::CttzZeroUndef => return Some(self.unless(self.is_zero(a), self.trailing_zeros(a))),
            Op::SignExtend if width >= from => self.sign_resize(a, width),
            Op::AnyExtend if width >= from => self.any_resize(a, width),
            Op::ZeroExtend if width >= from => {
                return Some((
                    self.zero_resize(a, width),
                    self.under(node, Flags::NNEG, || self.sign(a)),
                ));
            }
            Op::Truncate if width <= from => {
                let loses = |is_signed: bool| self.not(self.fits(a, width, is_signed));
                return Some((self.extract(a, 0, width), self.wraps(node, loses)));
            }
            Op::SignExtendInreg => self.sign_resize(self.extract(a, 0, named?), from),
            Op::AssertSext | Op::AssertZext => {
                let breaks = self.not(self.fits(a, named?, node.op == Op::AssertSext));
                self.trap(breaks);
                return Some((a, breaks));
            }
            _ => return None,
        };
        Some((bits, Wire::FALSE))
    }

    fn binary(&self, node: &Scalar<'_>, a: Wire, b: Wire) -> Option<Computed> {
        use Op::*;
        let is_signed = matches!(node.op, Smin | Smax | Scmp | Saddsat | Ssubsat | Mulhs);
        let bits = match node.op {
            Add | PtrAdd => {
                return Some((self.add(a, b), self.wraps(node, |it| self.sum_overflows(a, b, it))));
            }
            Sub => {
                return Some((
                    self.sub(a, b),
                    self.wraps(node, |it| self.difference_overflows(a, b, it)),
                ));
            }
            Mul => {
                return Some((
                    self.mul(a, b),
                    self.wraps(node, |it| self.product_overflows(a, b, it)),
                ));
            }
            Udiv | Urem | Sdiv | Srem => return Some(self.divided(node, a, b)),
            Or if node.flags.contains(Flags::DISJOINT) => {
                // Selection takes it for a sum too, and an address is best seen as one.
                let bits = if b.as_literal().is_some() { self.add(a, b) } else { self.or(a, b) };
                let overlap = self.is_set(self.and(a, b));
                return Some((bits, overlap));
            }
            Setcc => {
                let signs_differ = self.under(node, Flags::SAMESIGN, || self.sign(self.xor(a, b)));
                return Some((self.compare(node.condition?, a, b), signs_differ));
            }
            And => self.and(a, b),
            Or => self.or(a, b),
            Xor => self.xor(a, b),
            Mulhu | Mulhs => self.extract(self.full_product(a, b, is_signed), a.width(), a.width()),
            Smin | Umin => self.min(a, b, is_signed),
            Smax | Umax => self.max(a, b, is_signed),
            Uaddsat => {
                self.select(self.sum_overflows(a, b, false), Wire::ones(a.width()), self.add(a, b))
            }
            Usubsat => self.select(self.less(a, b, false), Wire::zero(a.width()), self.sub(a, b)),
            Saddsat => {
                self.select(self.sum_overflows(a, b, true), self.limit_towards(a), self.add(a, b))
            }
            Ssubsat => self.select(
                self.difference_overflows(a, b, true),
                self.limit_towards(a),
                self.sub(a, b),
            ),
            Scmp | Ucmp => {
                let above = self.zero_resize(self.less(b, a, is_signed), node.ty.bits());
                self.select(self.less(a, b, is_signed), Wire::ones(node.ty.bits()), above)
            }
            _ => return None,
        };
        Some((bits, Wire::FALSE))
    }

    fn with_second_result(
        &self,
        op: Op,
        a: Wire,
        b: Wire,
        carry: Option<Wire>,
    ) -> Option<[Wire; 2]> {
        use Op::*;
        let width = a.width();
        let is_signed = matches!(op, Saddo | Ssubo | Smulo | SmulLohi);
        Some(match (op, carry) {
            (Addc | Uaddo | Saddo, None) => [self.add(a, b), self.sum_overflows(a, b, is_signed)],
            (Subc | Usubo | Ssubo, None) => {
                [self.sub(a, b), self.difference_overflows(a, b, is_signed)]
            }
            (Umulo | Smulo, None) => [self.mul(a, b), self.product_overflows(a, b, is_signed)],
            (UmulLohi | SmulLohi, None) => {
                [self.mul(a, b), self.extract(self.full_product(a, b, is_signed), width, width)]
            }
            (Adde, Some(carry)) => {
                let sum = self.add(self.add(a, b), self.zero_resize(carry, width));
                [sum, self.or(self.less(sum, a, false), self.and(carry, self.equal(sum, a)))]
            }
            (Sube, Some(borrow)) => {
                let difference = self.sub(self.sub(a, b), self.zero_resize(borrow, width));
                [difference, self.or(self.less(a, b, false), self.and(borrow, self.equal(a, b)))]
            }
            _ => return None,
        })
    }

    fn shifted(&self, node: &Scalar<'_>, a: Wire, amount: Wire) -> Computed {
        let gate = match node.op {
            Op::Shl => Gate::Shl,
            Op::Srl => Gate::Srl,
            Op::Sra => Gate::Sra,
            op => return (self.funnel(a, a, amount, op == Op::Rotl), Wire::FALSE),
        };
        let shifted = self.shift(gate, a, amount);
        let loses = |back: Gate| self.not(self.equal(self.shift(back, shifted, amount), a));
        let breaks_a_flag = match gate {
            Gate::Shl => {
                self.wraps(node, |is_signed| loses(if is_signed { Gate::Sra } else { Gate::Srl }))
            }
            _ => self.under(node, Flags::EXACT, || loses(Gate::Shl)),
        };
        let (bits, is_too_far) = self.unless(self.not(self.is_below(amount, a.width())), shifted);
        (bits, self.or(is_too_far, breaks_a_flag))
    }

    fn funnel(&self, high: Wire, low: Wire, amount: Wire, is_left: bool) -> Wire {
        let amount = self.zero_resize(amount, amount.width().max(32));
        let width = self.constant(high.width().into(), amount.width());
        let amount = match high.width().is_power_of_two() {
            true => self.and(amount, self.add(width, Wire::ones(amount.width()))),
            false => self.divide(Gate::Urem, amount, width),
        };
        let rest = self.sub(width, amount);
        let (up, down) = if is_left { (amount, rest) } else { (rest, amount) };
        self.or(self.shift(Gate::Shl, high, up), self.shift(Gate::Srl, low, down))
    }

    fn divided(&self, node: &Scalar<'_>, a: Wire, b: Wire) -> Computed {
        let is_signed = matches!(node.op, Op::Sdiv | Op::Srem);
        let [quotient, remainder] =
            if is_signed { [Gate::Sdiv, Gate::Srem] } else { [Gate::Udiv, Gate::Urem] };
        let mut traps = self.is_zero(b);
        if is_signed {
            let overflows = self
                .and(self.equal(a, self.sign_bit(a.width())), self.equal(b, Wire::ones(b.width())));
            traps = self.or(traps, overflows);
        }
        self.trap(self.or(traps, node.inputs[1].poison));
        let gate = if matches!(node.op, Op::Udiv | Op::Sdiv) { quotient } else { remainder };
        let is_inexact =
            self.under(node, Flags::EXACT, || self.is_set(self.divide(remainder, a, b)));
        let (bits, _) = self.unless(traps, self.divide(gate, a, b));
        (bits, self.or(traps, is_inexact))
    }

    /// Whether `a condition b` holds of two integers.
    pub fn compare(&self, condition: CondCode, a: Wire, b: Wire) -> Wire {
        use std::cmp::Ordering::{Equal, Greater, Less};
        let is_signed = condition.is_signed();
        match [Less, Equal, Greater].map(|ordering| condition.holds(Some(ordering))) {
            [false, false, false] => Wire::FALSE,
            [true, false, false] => self.less(a, b, is_signed),
            [false, true, false] => self.equal(a, b),
            [false, false, true] => self.less(b, a, is_signed),
            _ => self.not(self.compare(condition.inverse(false), a, b)),
        }
    }

    /// A value that is poison where `fails` is set. What a machine gives then is not known.
    pub(super) fn unless(&self, fails: Wire, bits: Wire) -> Computed {
        (self.doubt(Doubt::Guess, bits, fails), fails)
    }

    /// Where the node breaks the promise of this flag, if it has it.
    pub(super) fn under(
        &self,
        node: &Scalar<'_>,
        flag: Flags,
        breaks: impl FnOnce() -> Wire,
    ) -> Wire {
        if node.flags.contains(flag) { breaks() } else { Wire::FALSE }
    }

    fn wraps(&self, node: &Scalar<'_>, overflows: impl Fn(bool) -> Wire) -> Wire {
        self.or(
            self.under(node, Flags::NUW, || overflows(false)),
            self.under(node, Flags::NSW, || overflows(true)),
        )
    }

    fn sum_overflows(&self, a: Wire, b: Wire, is_signed: bool) -> Wire {
        let sum = self.add(a, b);
        if is_signed {
            self.sign(self.and(self.xor(sum, a), self.xor(sum, b)))
        } else {
            self.less(sum, a, false)
        }
    }

    fn difference_overflows(&self, a: Wire, b: Wire, is_signed: bool) -> Wire {
        match is_signed {
            true => self.sign(self.and(self.xor(a, b), self.xor(a, self.sub(a, b)))),
            false => self.less(a, b, false),
        }
    }

    fn product_overflows(&self, a: Wire, b: Wire, is_signed: bool) -> Wire {
        self.not(self.fits(self.full_product(a, b, is_signed), a.width(), is_signed))
    }

    fn full_product(&self, a: Wire, b: Wire, is_signed: bool) -> Wire {
        let wide = |it: Wire| self.resize(it, 2 * it.width(), is_signed);
        self.mul(wide(a), wide(b))
    }

    /// The lowest or the highest signed number, by the sign of `a`.
    fn limit_towards(&self, a: Wire) -> Wire {
        let lowest = self.sign_bit(a.width());
        self.select(self.sign(a), lowest, self.not(lowest))
    }
}
