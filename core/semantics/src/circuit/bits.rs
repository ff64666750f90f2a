//! Gates that choose bits or move them about.

use super::{Circuit, Gate, Wire};

impl Circuit {
    pub fn and(&self, a: Wire, b: Wire) -> Wire {
        match ordered(a, b) {
            (a, b) if a == b || b.is_ones() => a,
            (_, b) if b.is_zero() => b,
            (a, b) => self.gate(Gate::And, a.width, &[a, b]),
        }
    }

    pub fn or(&self, a: Wire, b: Wire) -> Wire {
        match ordered(a, b) {
            (a, b) if a == b || b.is_zero() => a,
            (_, b) if b.is_ones() => b,
            (a, b) => self.gate(Gate::Or, a.width, &[a, b]),
        }
    }

    pub fn xor(&self, a: Wire, b: Wire) -> Wire {
        match ordered(a, b) {
            (a, b) if b.is_zero() => a,
            (a, b)
                if let Some((Gate::Xor, [x, y, _])) = self.gate_of(a)
                    && y == b =>
            {
                x
            }
            (a, b) => self.gate(Gate::Xor, a.width, &[a, b]),
        }
    }

    pub fn not(&self, a: Wire) -> Wire {
        self.xor(a, Wire::ones(a.width))
    }

    /// Whether any of these single bits is set.
    pub fn any(&self, bits: impl IntoIterator<Item = Wire>) -> Wire {
        bits.into_iter().fold(Wire::FALSE, |all, bit| self.or(all, bit))
    }

    pub fn select(&self, condition: Wire, yes: Wire, no: Wire) -> Wire {
        match self.gate_of(condition) {
            _ if condition.is_ones() || yes == no => yes,
            _ if condition.is_zero() => no,
            _ if yes == Wire::TRUE => self.or(condition, no),
            _ if no == Wire::FALSE => self.and(condition, yes),
            Some((Gate::Xor, [inverse, Wire::TRUE, _])) => self.select(inverse, no, yes),
            _ => self.gate(Gate::Select, yes.width, &[condition, yes, no]),
        }
    }

    /// `width` bits from bit `low` up, which `wire` must have.
    pub fn extract(&self, mut wire: Wire, mut low: u32, width: u32) -> Wire {
        while width < wire.width {
            if let Some(literal) = wire.as_literal() {
                return Wire::literal(literal >> low.min(63), width);
            }
            match self.gate_of(wire) {
                Some((Gate::Extract { low: start }, [whole, ..])) => {
                    (wire, low) = (whole, low + start)
                }
                Some((Gate::Concat | Gate::SignExtend, [part, ..]))
                    if low + width <= part.width =>
                {
                    wire = part
                }
                Some((Gate::Concat, [below, part, _])) if low >= below.width => {
                    (wire, low) = (part, low - below.width);
                }
                Some((Gate::Concat, [below, above, _])) => {
                    let taken = below.width - low;
                    return self.concat(
                        self.extract(below, low, taken),
                        self.extract(above, 0, width - taken),
                    );
                }
                Some((Gate::SignExtend, [part, ..])) => {
                    let low = low.min(part.width - 1);
                    return self.sign_resize(self.extract(part, low, part.width - low), width);
                }
                Some((Gate::Constant, _)) if let Some(bits) = self.as_constant(wire) => {
                    return self.constant(bits.unbounded_shr(low), width);
                }
                _ => return self.gate(Gate::Extract { low }, width, &[wire]),
            }
        }
        wire
    }

    pub fn bit(&self, wire: Wire, index: u32) -> Wire {
        self.extract(wire, index, 1)
    }

    pub fn sign(&self, wire: Wire) -> Wire {
        self.bit(wire, wire.width - 1)
    }

    pub fn concat(&self, low: Wire, high: Wire) -> Wire {
        let width = low.width + high.width;
        match (self.gate_of(low), self.gate_of(high)) {
            _ if high.is_zero()
                && let Some(bits) = self.as_constant(low) =>
            {
                self.constant(bits, width)
            }
            (
                Some((Gate::Extract { low: start }, [whole, ..])),
                Some((Gate::Extract { low: next }, [same, ..])),
            ) if whole == same && start + low.width == next => self.extract(whole, start, width),
            (Some((Gate::Concat, [value, zeros, _])), _) if zeros.is_zero() && high.is_zero() => {
                self.zero_resize(value, width)
            }
            _ => self.gate(Gate::Concat, width, &[low, high]),
        }
    }

    /// At least one part, the lowest first. Halving keeps the nesting shallow.
    pub fn join(&self, parts: &[Wire]) -> Wire {
        match parts {
            [only] => *only,
            _ => {
                let (low, high) = parts.split_at(parts.len() / 2);
                self.concat(self.join(low), self.join(high))
            }
        }
    }

    /// Cuts a value down, or extends it by zeros.
    pub fn zero_resize(&self, wire: Wire, width: u32) -> Wire {
        match width.checked_sub(wire.width) {
            Some(added @ 1..) => self.concat(wire, Wire::zero(added)),
            _ => self.extract(wire, 0, width),
        }
    }

    /// Cuts a value down, or extends it by its sign.
    pub fn sign_resize(&self, wire: Wire, width: u32) -> Wire {
        match self.gate_of(wire) {
            _ if width <= wire.width => self.extract(wire, 0, width),
            _ if let Some(literal) = wire.as_literal() => Wire::literal(literal, width),
            Some((Gate::SignExtend, [narrow, ..])) => self.sign_resize(narrow, width),
            _ => self.gate(Gate::SignExtend, width, &[wire]),
        }
    }

    pub fn resize(&self, wire: Wire, width: u32, is_signed: bool) -> Wire {
        if is_signed { self.sign_resize(wire, width) } else { self.zero_resize(wire, width) }
    }

    /// The value with its groups of `size` bits in the opposite order.
    pub fn reverse(&self, wire: Wire, size: u32) -> Wire {
        let groups = (0..wire.width / size).rev().map(|at| self.extract(wire, at * size, size));
        self.join(&groups.collect::<Vec<Wire>>())
    }

    /// How many of its lowest bits are plain zeros.
    pub fn low_zeros(&self, wire: Wire) -> u32 {
        match self.gate_of(wire) {
            _ if let Some(bits) = self.as_constant(wire) => bits.trailing_zeros().min(wire.width),
            Some((Gate::Concat, [low, ..])) => self.low_zeros(low),
            Some((Gate::Shl, [_, amount, _])) => self.as_constant(amount).map_or(0, |it| it as u32),
            Some((Gate::Add, [base, offset, _])) if offset.as_literal().is_some() => {
                self.low_zeros(base).min(self.low_zeros(offset))
            }
            _ => 0,
        }
    }
}

/// The inputs of a gate that commutes, in one order. A literal comes last.
pub(super) fn ordered(a: Wire, b: Wire) -> (Wire, Wire) {
    if a <= b { (a, b) } else { (b, a) }
}
