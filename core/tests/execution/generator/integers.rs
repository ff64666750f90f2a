//! Integer operations, on scalars and vectors alike.

use super::Generator;
use super::types::{Ty, Val, edgy_integer};

impl Generator {
    pub fn integer_operation(&mut self, ty: Ty) -> Val {
        let a = self.variable(ty);
        match self.random.u32(..24) {
            0..=4 => self.shift(&a),
            5 | 6 if ty.bits > 2 => self.division(&a),
            7..=10 => self.integer_intrinsic(&a),
            11 if ty.bits > 3 => self.flagged(&a),
            12 => self.narrowed(&a),
            13 if ty.bits <= 64 => self.high_product(&a),
            14 => self.emit(ty, format!("freeze {a}")),
            _ => {
                let (op, b) = (self.word("add add sub sub mul and and or xor"), self.operand(ty));
                if self.random.u32(..5) == 0 {
                    self.binary(op, &b, &a)
                } else {
                    self.binary(op, &a, &b)
                }
            }
        }
    }

    /// The low bits of `a`, extended again.
    pub fn narrowed(&mut self, a: &Val) -> Val {
        let ty = a.ty;
        let bits = self.choose(&[1, 8, 16, 32, ty.bits.div_ceil(2)]).min(ty.bits);
        let (narrow, extension) = (self.resize("", a, bits), self.word("zext sext"));
        self.resize(extension, &narrow, ty.bits)
    }

    fn shift(&mut self, a: &Val) -> Val {
        let (op, ty) = (self.word("shl lshr ashr"), a.ty);
        if self.random.u32(..3) > 0 {
            let amount = self.constant_amount(ty);
            return self.binary(op, a, &amount);
        }
        if self.random.u32(..4) > 0 || ty.bits < 3 {
            let amount = self.variable_amount(ty);
            return self.binary(op, a, &amount);
        }
        // The shift may be poison, but then it is not chosen.
        let amount = self.variable(ty);
        let amount = self.with_number("and", &amount, 2 * ty.bits - 1);
        let fits = self.compare("ult", &amount, &ty.number(ty.bits));
        let (shifted, otherwise) = (self.binary(op, a, &amount), self.operand(ty));
        self.either(&fits, &shifted, &otherwise)
    }

    fn constant_amount(&mut self, ty: Ty) -> Val {
        let any = self.random.u32(..ty.bits);
        let amount = self.choose(&[any, any, 1, 8, 16, 32, ty.bits / 2, ty.bits - 1]) % ty.bits;
        if self.random.u32(..3) > 0 {
            return ty.number(amount);
        }
        ty.constant_of(|| self.random.u32(..ty.bits).to_string())
    }

    fn variable_amount(&mut self, ty: Ty) -> Val {
        let amount = self.variable(ty);
        match ty.bits.is_power_of_two() {
            true => self.with_number("and", &amount, ty.bits - 1),
            false => self.with_number("urem", &amount, ty.bits),
        }
    }

    /// The divisor is never 0, nor -1, which could overflow.
    fn division(&mut self, a: &Val) -> Val {
        let (op, ty) = (self.word("udiv sdiv urem srem"), a.ty);
        let divisor = if self.random.u32(..3) > 0 {
            let bits = edgy_integer(&mut self.random, ty.bits);
            ty.number(if bits == 0 || bits == ty.mask() { 3 } else { bits })
        } else {
            let b = self.variable(ty);
            let next = self.with_number("add", &b, 1u8);
            let is_unsafe = self.compare("ult", &next, &ty.number(2u8));
            self.either(&is_unsafe, &ty.number(3u8), &b)
        };
        self.binary(op, a, &divisor)
    }

    fn high_product(&mut self, a: &Val) -> Val {
        let (b, extension, bits) = (self.operand(a.ty), self.word("zext sext"), a.ty.bits);
        let [a, b] = [a, &b].map(|factor| self.resize(extension, factor, 2 * bits));
        let product = self.binary("mul", &a, &b);
        let high = self.with_number("lshr", &product, bits);
        self.resize("", &high, bits)
    }

    /// An operation with a flag whose promise is kept by construction.
    fn flagged(&mut self, a: &Val) -> Val {
        let (ty, b) = (a.ty, self.operand(a.ty));
        let half = ty.bits / 2;
        match self.random.u32(..6) {
            0 => {
                let mask = edgy_integer(&mut self.random, ty.bits);
                let (a, b) = (self.with_number("and", a, mask), self.with_number("and", &b, !mask));
                self.binary("or disjoint", &a, &b)
            }
            1 => {
                let [a, b] = [a, &b].map(|x| self.with_number("lshr", x, ty.bits - half));
                let op = self.word("add mul");
                self.binary(&format!("{op} nuw"), &a, &b)
            }
            2 => {
                let [a, b] = [a, &b].map(|x| self.with_number("ashr", x, ty.bits - half));
                let op = self.word("add sub mul");
                self.binary(&format!("{op} nsw"), &a, &b)
            }
            3 => {
                let (shift, divide) =
                    self.choose(&[("ashr", "sdiv exact"), ("lshr", "udiv exact")]);
                let factor = edgy_integer(&mut self.random, half - 1).max(1);
                let small = self.with_number(shift, a, ty.bits - half);
                let multiple = self.with_number("mul", &small, factor);
                self.with_number(divide, &multiple, factor)
            }
            4 => {
                let (amount, op) = (self.random.u32(..ty.bits), self.word("lshr ashr"));
                let cleared = self.with_number("and", a, u128::MAX << amount);
                self.with_number(&format!("{op} exact"), &cleared, amount)
            }
            _ => {
                let positive = self.with_number("lshr", a, 1u8);
                self.resize("zext nneg", &positive, (2 * ty.bits).min(128))
            }
        }
    }

    fn integer_intrinsic(&mut self, a: &Val) -> Val {
        let ty = a.ty;
        match self.random.u32(..13) {
            0 | 1 => {
                let name = self.word(if ty.bits.is_multiple_of(16) {
                    "ctpop bitreverse bswap bswap"
                } else {
                    "ctpop bitreverse"
                });
                self.intrinsic(name, ty, &[a])
            }
            2 | 3 => {
                let name = self.word("abs ctlz cttz");
                self.intrinsic(name, ty, &[a, &Ty::int(1).number(0u8)])
            }
            4 => {
                let name = self.word("ctlz cttz");
                let count = self.intrinsic(name, ty, &[a, &Ty::int(1).number(1u8)]);
                let is_zero = self.compare("eq", a, &ty.number(0u8));
                self.either(&is_zero, &ty.number(ty.bits), &count)
            }
            5 | 6 => {
                let b = if self.random.bool() { a.clone() } else { self.operand(ty) };
                let (name, amount) = (self.word("fshl fshr"), self.operand(ty));
                self.intrinsic(name, ty, &[a, &b, &amount])
            }
            7 | 8 => self.with_overflow(a),
            9 if self.random.bool() => {
                let (name, amount) = (self.word("ushl.sat sshl.sat"), self.variable_amount(ty));
                self.intrinsic(name, ty, &[a, &amount])
            }
            9 => {
                let (result, b) = (ty.of_int(self.choose(&[2, 8, 32])), self.operand(ty));
                let name = format!("{}{}", self.word("scmp ucmp"), result.suffix());
                self.intrinsic(&name, result, &[a, &b])
            }
            _ => {
                let name = self.word("smin smax umin umax uadd.sat sadd.sat usub.sat ssub.sat");
                let b = self.operand(ty);
                self.intrinsic(name, ty, &[a, &b])
            }
        }
    }

    fn with_overflow(&mut self, a: &Val) -> Val {
        let (name, b) = (self.word("uadd sadd usub ssub umul smul"), self.operand(a.ty));
        let pair = format!("{{ {}, {} }}", a.ty, a.ty.of_int(1));
        let both = self
            .named(format!("call {pair} @llvm.{name}.with.overflow{}({a}, {b})", a.ty.suffix()));
        if self.random.u32(..4) > 0 {
            let result = self.emit(a.ty, format!("extractvalue {pair} {both}, 0"));
            self.keep(result);
        }
        self.emit(a.ty.of_int(1), format!("extractvalue {pair} {both}, 1"))
    }
}
