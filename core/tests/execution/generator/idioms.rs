//! Small trees over two values and a few constants. Their leaves repeat, which is what algebraic
//! folds look for and what independent choices almost never give.

use super::Generator;
use super::types::{Ty, Val};

/// The leaves of one tree.
struct Leaves {
    values: [Val; 2],
    constants: Vec<Val>,
    shifts: [u32; 2],
}

impl Generator {
    pub fn idiom(&mut self, ty: Ty) -> Val {
        let mut constants = match ty.float {
            true => [0.0, -0.0, 1.0, -1.0, 2.0].map(|value| ty.real(value)).to_vec(),
            false => [0, 0, 1, u128::MAX, u128::MAX].map(|bits| ty.number(bits)).to_vec(),
        };
        let own = ty.random_constant(&mut self.random);
        constants.extend([own.clone(), own, ty.random_constant(&mut self.random)]);
        let shift = self.random.u32(..ty.bits);
        let shifts = [shift, self.choose(&[shift, ty.bits - 1, (ty.bits - shift) % ty.bits])];
        let values = [self.variable(ty), self.variable(ty)];
        self.tree(&Leaves { values, constants, shifts }, 3)
    }

    fn leaf(&mut self, leaves: &Leaves) -> Val {
        match self.random.usize(..5) {
            at @ 0..=2 => leaves.values[at % 2].clone(),
            _ => leaves.constants[self.random.usize(..leaves.constants.len())].clone(),
        }
    }

    fn tree(&mut self, leaves: &Leaves, levels: u32) -> Val {
        if levels == 0 {
            return leaves.values[self.random.usize(..2)].clone();
        }
        let lower = self.choose(&[levels - 1, levels - 1, 0]);
        let mut a = self.tree(leaves, lower);
        let mut b = match self.random.u32(..4) {
            0 => self.tree(leaves, levels - 1),
            _ => self.leaf(leaves),
        };
        let ty = a.ty;
        match self.random.u32(..12) {
            0 | 1 => {
                let predicate = self.predicate(ty);
                let holds = self.compare(predicate, &a, &b);
                if !ty.float && self.random.u32(..3) == 0 {
                    let extension = self.word("zext sext");
                    return self.resize(extension, &holds, ty.bits);
                }
                let (yes, no) = (self.leaf(leaves), self.leaf(leaves));
                self.either(&holds, &yes, &no)
            }
            2 | 3 if ty.float => self.emit(ty, format!("fneg {a}")),
            4 if ty.float => self.intrinsic("fabs", ty, &[&a]),
            5 if ty.float => {
                let other = self.convert(&a, Ty { bits: 96 - ty.bits, ..ty });
                self.convert(&other, ty)
            }
            2..=4 => {
                let (op, amount) = (self.word("shl lshr ashr"), self.choose(&leaves.shifts));
                self.with_number(op, &a, amount)
            }
            5 => self.narrowed(&a),
            _ => {
                if self.random.u32(..3) == 0 {
                    std::mem::swap(&mut a, &mut b);
                }
                let op = self.word(if ty.float {
                    "fadd fsub fmul fdiv"
                } else {
                    "add sub and or xor mul"
                });
                self.binary(op, &a, &b)
            }
        }
    }
}
