//! Gates that compute with integers. Both inputs have one width, the amount of a shift included.

use super::bits::ordered;
use super::{Circuit, Gate, Wire};

impl Circuit {
    pub fn add(&self, a: Wire, b: Wire) -> Wire {
        let (a, b) = ordered(a, b);
        match self.gate_of(a) {
            _ if b.is_zero() => a,
            Some((Gate::Add, [base, offset, _]))
                if offset.as_literal().is_some() && b.as_literal().is_some() =>
            {
                let offset = self.gate(Gate::Add, a.width, &[offset, b]);
                if offset.is_zero() { base } else { self.gate(Gate::Add, a.width, &[base, offset]) }
            }
            _ => self.gate(Gate::Add, a.width, &[a, b]),
        }
    }

    pub fn sub(&self, a: Wire, b: Wire) -> Wire {
        match b.as_literal().and_then(i64::checked_neg) {
            Some(negated) => self.add(a, Wire::literal(negated, a.width)),
            None => self.gate(Gate::Sub, a.width, &[a, b]),
        }
    }

    pub fn neg(&self, a: Wire) -> Wire {
        self.sub(Wire::zero(a.width), a)
    }

    pub fn mul(&self, a: Wire, b: Wire) -> Wire {
        let (a, b) = ordered(a, b);
        match self.as_constant(b) {
            Some(0) => b,
            Some(power) if power.is_power_of_two() => {
                self.shift(Gate::Shl, a, self.constant(power.ilog2().into(), a.width))
            }
            _ => self.gate(Gate::Mul, a.width, &[a, b]),
        }
    }

    /// `Udiv`, `Urem`, `Sdiv` or `Srem`.
    pub fn divide(&self, gate: Gate, a: Wire, b: Wire) -> Wire {
        self.gate(gate, a.width, &[a, b])
    }

    /// `Shl`, `Srl` or `Sra`. An amount that reaches the width shifts every bit out.
    pub fn shift(&self, gate: Gate, value: Wire, amount: Wire) -> Wire {
        if amount.is_zero() {
            return value;
        }
        let largest = self.constant(value.width.into(), amount.width);
        let amount = match amount.width > value.width {
            true => self.select(self.less(amount, largest, false), amount, largest),
            false => amount,
        };
        self.gate(gate, value.width, &[value, self.zero_resize(amount, value.width)])
    }

    pub fn shift_by(&self, gate: Gate, value: Wire, amount: u32) -> Wire {
        self.shift(gate, value, self.constant(amount.into(), 32))
    }

    pub fn equal(&self, a: Wire, b: Wire) -> Wire {
        match ordered(a, b) {
            (a, b) if a == b && !self.is_undefined(a) => Wire::TRUE,
            (a, Wire::TRUE) => a,
            (a, Wire::FALSE) => self.not(a),
            (a, b) => self.gate(Gate::Equal, 1, &[a, b]),
        }
    }

    pub fn is_zero(&self, a: Wire) -> Wire {
        self.equal(a, Wire::zero(a.width))
    }

    pub fn is_set(&self, a: Wire) -> Wire {
        self.not(self.is_zero(a))
    }

    pub fn less(&self, a: Wire, b: Wire, is_signed: bool) -> Wire {
        match (self.as_constant(a), self.as_constant(b)) {
            (Some(a), Some(b)) if !is_signed => Wire::literal((a < b).into(), 1),
            _ if is_signed && b.is_zero() => self.sign(a),
            _ if is_signed => self.gate(Gate::SignedLess, 1, &[a, b]),
            _ => self.gate(Gate::UnsignedLess, 1, &[a, b]),
        }
    }

    /// Whether a value of any width is below this number.
    pub fn is_below(&self, a: Wire, limit: u32) -> Wire {
        if limit.unbounded_shr(a.width) != 0 {
            return Wire::TRUE;
        }
        self.less(a, self.constant(limit.into(), a.width), false)
    }

    /// Whether a value of any width is this number.
    pub fn is_number(&self, a: Wire, number: u32) -> Wire {
        if number.unbounded_shr(a.width) != 0 {
            return Wire::FALSE;
        }
        self.equal(a, self.constant(number.into(), a.width))
    }

    pub fn min(&self, a: Wire, b: Wire, is_signed: bool) -> Wire {
        let (a, b) = ordered(a, b);
        self.select(self.less(a, b, is_signed), a, b)
    }

    pub fn max(&self, a: Wire, b: Wire, is_signed: bool) -> Wire {
        let (a, b) = ordered(a, b);
        self.select(self.less(a, b, is_signed), b, a)
    }

    /// Whether a value is an extension of its low `bits` bits.
    pub fn fits(&self, a: Wire, bits: u32, is_signed: bool) -> Wire {
        match self.gate_of(a) {
            _ if bits >= a.width => Wire::TRUE,
            Some((Gate::SignExtend, [narrow, ..])) if is_signed && narrow.width <= bits => {
                Wire::TRUE
            }
            Some((Gate::Concat, [narrow, zeros, _]))
                if zeros.is_zero() && narrow.width + u32::from(is_signed) <= bits =>
            {
                Wire::TRUE
            }
            _ => self.gate(Gate::Fits { bits, is_signed }, 1, &[a]),
        }
    }

    pub fn popcount(&self, a: Wire) -> Wire {
        self.gate(Gate::Popcount, a.width, &[a])
    }

    pub fn trailing_zeros(&self, a: Wire) -> Wire {
        self.popcount(self.and(self.not(a), self.add(a, Wire::ones(a.width))))
    }

    pub fn leading_zeros(&self, a: Wire) -> Wire {
        let distances = std::iter::successors(Some(1), |it| Some(it * 2));
        let smeared = (distances.take_while(|distance| *distance < a.width))
            .fold(a, |bits, distance| self.or(bits, self.shift_by(Gate::Srl, bits, distance)));
        self.popcount(self.not(smeared))
    }

    /// The lowest signed number of this width.
    pub fn sign_bit(&self, width: u32) -> Wire {
        if width == 1 { Wire::TRUE } else { self.concat(Wire::zero(width - 1), Wire::TRUE) }
    }
}
