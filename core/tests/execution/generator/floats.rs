//! Float operations whose result IEEE 754 defines to the last bit.

use super::Generator;
use super::types::{Ty, Val};

impl Generator {
    pub fn float_operation(&mut self, ty: Ty) -> Val {
        let a = self.variable(ty);
        match self.random.u32(..20) {
            0..=2 => self.emit(ty, format!("fneg {a}")),
            3..=5 => {
                let name =
                    self.word("fabs fabs sqrt floor ceil trunc round roundeven rint nearbyint");
                self.intrinsic(name, ty, &[&a])
            }
            6 => {
                let sign = self.operand(ty);
                let sign = self.without_nan(&sign, -1.0);
                self.intrinsic("copysign", ty, &[&a, &sign])
            }
            7 | 8 => {
                let (b, c) = (self.operand(ty), self.operand(ty));
                self.intrinsic("fma", ty, &[&a, &b, &c])
            }
            9 => {
                let b = self.operand(ty);
                let [a, b] = [&a, &b].map(|operand| self.without_nan(operand, f64::NAN));
                let name = self.word("minnum maxnum minimum maximum minimumnum maximumnum");
                let extreme = self.intrinsic(name, ty, &[&a, &b]);
                // These two may give either zero, and adding 0 hides which.
                let is_loose = matches!(name, "minnum" | "maxnum");
                if is_loose { self.binary("fadd", &extreme, &ty.real(0.0)) } else { extreme }
            }
            10 => {
                let classes = self.random.u32(..256) << 2 | self.choose(&[0, 3]);
                self.intrinsic("is.fpclass", ty.of_int(1), &[&a, &Ty::int(32).number(classes)])
            }
            11 | 12 => {
                let exact = self.relaxed(ty, 2);
                self.cast("fptosi", &exact, ty.of_int(32))
            }
            _ => {
                let (op, b) =
                    (self.word("fadd fadd fsub fsub fmul fmul fdiv fdiv frem"), self.operand(ty));
                if self.random.u32(..3) == 0 {
                    self.binary(op, &b, &a)
                } else {
                    self.binary(op, &a, &b)
                }
            }
        }
    }

    /// An expression with fast-math flags over integers so small that no order or fusion rounds.
    fn relaxed(&mut self, ty: Ty, levels: u32) -> Val {
        if levels == 0 {
            if self.random.u32(..4) == 0 {
                return ty.real(self.random.i8(-2..=2).into());
            }
            let small = self.converted(ty.of_int(5));
            return self.cast("sitofp", &small, ty);
        }
        let flags =
            self.choose(&["", "fast", "fast", "fast", "contract", "nsz", "nnan ninf nsz contract"]);
        let a = self.relaxed(ty, levels - 1);
        let b = if self.random.u32(..5) == 0 { a.clone() } else { self.relaxed(ty, levels - 1) };
        let value = match self.word("fadd fsub fmul fmul fma fmuladd powi") {
            "powi" => {
                let exponent = self.random.u32(..3);
                self.emit(
                    ty,
                    format!("call {ty} @llvm.powi{}.i32({a}, i32 {exponent})", ty.suffix()),
                )
            }
            name @ ("fma" | "fmuladd") => {
                let c = self.relaxed(ty, 0);
                self.emit(
                    ty,
                    format!("call {flags} {ty} @llvm.{name}{}({a}, {b}, {c})", ty.suffix()),
                )
            }
            op => self.binary(&format!("{op} {flags}"), &a, &b),
        };
        if self.random.u32(..3) == 0 {
            self.emit(ty, format!("fneg {flags} {value}"))
        } else {
            value
        }
    }

    /// `value`, with `instead` for any NaN.
    pub fn without_nan(&mut self, value: &Val, instead: f64) -> Val {
        let is_nan = self.compare("uno", value, value);
        self.either(&is_nan, &value.ty.real(instead), value)
    }

    pub fn float_bits(&mut self, value: &Val) -> Val {
        let definite = self.without_nan(value, 1234.5);
        self.cast("bitcast", &definite, value.ty.of_int(value.ty.bits))
    }

    pub fn integer_to_float(&mut self, value: &Val, ty: Ty) -> Val {
        let op = self.word(if value.ty.bits == ty.bits {
            "sitofp uitofp bitcast"
        } else {
            "sitofp uitofp"
        });
        // The largest of these would round to a float's infinity, which is poison.
        let op = if value.ty.bits == 128 { "sitofp" } else { op };
        self.cast(op, value, ty)
    }

    pub fn float_to_integer(&mut self, value: &Val, ty: Ty) -> Val {
        let op = self.word("fptosi fptoui");
        match self.random.u32(..4) {
            0 => {
                let bits = self.float_bits(value);
                self.resize("zext", &bits, ty.bits)
            }
            1 => self.intrinsic(&format!("{op}.sat{}", ty.suffix()), ty, &[value]),
            _ => {
                let signed = op == "fptosi";
                let limit = 2.0 * (1u128 << (ty.bits - 1)) as f64 / if signed { 2.0 } else { 1.0 };
                let magnitude = self.intrinsic("fabs", value.ty, &[value]);
                let fits = self.compare("olt", &magnitude, &value.ty.real(limit));
                let safe = self.either(
                    &fits,
                    if signed { value } else { &magnitude },
                    &value.ty.real(0.0),
                );
                self.cast(op, &safe, ty)
            }
        }
    }
}
