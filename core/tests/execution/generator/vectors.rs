//! Operations across the lanes of vectors.

use super::types::{Ty, Val};
use super::{Generator, SUM};

impl Generator {
    pub fn vector_operation(&mut self, ty: Ty) -> Val {
        let a = self.variable(ty);
        match self.random.u32(..6) {
            0 => {
                let index = self.index_below(ty.lanes);
                self.extract(&a, &index)
            }
            1 => {
                let (lane, index) = (self.operand(ty.lane()), self.index_below(ty.lanes));
                self.emit(ty, format!("insertelement {a}, {lane}, {index}"))
            }
            2 => self.reduction(&a),
            3 => self.reinterpret(&a),
            _ => {
                let (b, lanes) = (self.operand(ty), self.choose(&[ty.lanes, ty.lanes, 2, 3, 4]));
                let mask =
                    SUM.times(lanes).constant_of(|| self.random.u32(..2 * ty.lanes).to_string());
                self.emit(ty.times(lanes), format!("shufflevector {a}, {b}, {mask}"))
            }
        }
    }

    /// An index below `count`, constant or not.
    pub fn index_below(&mut self, count: u32) -> Val {
        let ty = Ty::int(self.choose(&[8, 16, 32, 64]));
        if self.random.u32(..3) > 0 {
            return ty.number(self.random.u32(..count));
        }
        let index = self.variable(ty);
        self.with_number("and", &index, (1u32 << count.ilog2()) - 1)
    }

    pub fn extract(&mut self, vector: &Val, index: &Val) -> Val {
        self.emit(vector.ty.lane(), format!("extractelement {vector}, {index}"))
    }

    /// Turns a value into a `ty` that has another number of lanes.
    pub fn reshape(&mut self, value: &Val, ty: Ty) -> Val {
        let mut scalar = value.clone();
        if value.ty.lanes > 0 {
            let index = SUM.number(self.random.u32(..value.ty.lanes));
            scalar = self.extract(value, &index);
        }
        let mut lane = self.convert(&scalar, ty.lane());
        if ty.lanes == 0 {
            return lane;
        }
        let mut vector = Val { ty, name: "poison".into() };
        for index in 0..ty.lanes {
            vector = self.emit(ty, format!("insertelement {vector}, {lane}, i32 {index}"));
            let other = ty.lane().random_constant(&mut self.random);
            lane = self.binary(if ty.float { "fsub" } else { "sub" }, &other, &lane);
        }
        vector
    }

    fn reduction(&mut self, a: &Val) -> Val {
        let ty = a.ty.lane();
        if !ty.float {
            let name = self.word("add mul and or xor smin smax umin umax");
            return self.intrinsic(&format!("vector.reduce.{name}"), ty, &[a]);
        }
        let name = self.word("fadd fmul fmin fmax");
        if matches!(name, "fadd" | "fmul") {
            let start = self.operand(ty);
            return self.emit(
                ty,
                format!("call {ty} @llvm.vector.reduce.{name}{}({start}, {a})", a.ty.suffix()),
            );
        }
        let definite = self.without_nan(a, 3.0);
        let extreme = self.intrinsic(&format!("vector.reduce.{name}"), ty, &[&definite]);
        self.binary("fadd", &extreme, &ty.real(0.0))
    }

    /// The same bits in lanes of another width, or in one integer.
    fn reinterpret(&mut self, a: &Val) -> Val {
        let mut value = if a.ty.float { self.float_bits(a) } else { a.clone() };
        for _ in 0..self.random.u32(1..=2) {
            let total = value.ty.total_bits();
            let shapes = [0, 1, 2, 3, 4, 8].map(|lanes| Ty::int(total / lanes.max(1)).times(lanes));
            let fits = |ty: &Ty| ty.total_bits() == total && ty.bits <= 128;
            let mut shapes: Vec<Ty> = shapes.into_iter().filter(fits).collect();
            shapes.push(value.ty);
            let ty = self.choose(&shapes);
            let source = self.if_emulating(value, Self::reverse_lanes);
            let result = self.cast("bitcast", &source, ty);
            value = self.if_emulating(result, Self::reverse_lanes);
        }
        value
    }

    /// On a big-endian machine, lane 0 holds the most significant bits.
    fn reverse_lanes(&mut self, value: Val) -> Val {
        if value.ty.lanes == 0 {
            return value;
        }
        let mut lanes = (0..value.ty.lanes).rev();
        let mask = SUM.times(value.ty.lanes).constant_of(|| lanes.next().unwrap().to_string());
        self.emit(value.ty, format!("shufflevector {value}, {value}, {mask}"))
    }
}
