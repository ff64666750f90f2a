//! Branches, switches and loops.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::memory::Pointer;
use super::types::{Ty, Val, edgy_integer};
use super::{Generator, SUM};

/// The most times that a loop runs.
const MAX_TRIPS: u32 = 4;

impl Generator {
    fn start_block(&mut self, label: &str) {
        writeln!(self.body.text, "{label}:").unwrap();
        self.body.block = label.to_owned();
    }

    pub fn diamond(&mut self) {
        let condition = self.condition(0);
        let mut arms = [self.fresh("then"), self.fresh("else")];
        self.line(format!("br {condition}, label %{}, label %{}", arms[0], arms[1]));
        self.random.shuffle(&mut arms);
        self.arms(&arms);
    }

    pub fn switch(&mut self) {
        let ty = self.some_type();
        let ty = Ty::int(ty.bits.max(4));
        let value = self.variable(ty);
        let is_dense = self.random.u32(..3) > 0;
        let value = if is_dense { self.with_number("srem", &value, 6u8) } else { value };
        let arms: Vec<String> = (0..self.random.u32(2..5)).map(|_| self.fresh("case")).collect();
        let mut cases = BTreeSet::new();
        while cases.len() < arms.len() || cases.len() < 10 && self.random.u32(..4) > 0 {
            let near = self.random.i128(-5..6).cast_unsigned() & ty.mask();
            cases.insert(if is_dense { near } else { edgy_integer(&mut self.random, ty.bits) });
        }
        let mut list = String::new();
        for (index, case) in cases.into_iter().enumerate() {
            let arm = if index < arms.len() { index } else { self.random.usize(..arms.len()) };
            write!(list, " {}, label %{}", ty.number(case), arms[arm]).unwrap();
        }
        self.line(format!("switch {value}, label %{} [{list} ]", arms[0]));
        self.arms(&arms);
    }

    /// Fills blocks of which one runs, and joins them with phis.
    fn arms(&mut self, labels: &[String]) {
        let (join, ty) = (self.fresh("join"), self.some_type());
        let (outer, sum) = (self.body.pool.len(), self.body.sum.clone());
        let (mut values, mut sums) = (Vec::new(), Vec::new());
        self.depth += 1;
        for label in labels {
            self.start_block(label);
            self.body.sum = sum.clone();
            if self.random.bool() {
                self.statements(2);
            }
            let value = self.operand(ty);
            self.observe_from(outer);
            values.push(format!("[ {}, %{} ]", value.name, self.body.block));
            sums.push(format!("[ {}, %{} ]", self.body.sum.name, self.body.block));
            self.line(format!("br label %{join}"));
        }
        self.depth -= 1;
        self.start_block(&join);
        self.body.sum = self.emit(SUM, format!("phi {SUM} {}", sums.join(", ")));
        let value = self.emit(ty, format!("phi {ty} {}", values.join(", ")));
        self.keep(value);
    }

    /// A loop that carries two values, which it may swap, and may walk a pointer through the arena.
    pub fn counted_loop(&mut self) {
        let (ty, trips) = (self.some_type(), self.index_below(MAX_TRIPS));
        let trips = self.with_number("add", &trips, 1u8);
        let starts = [self.operand(ty), self.operand(ty)];
        let carried = [(); 2].map(|()| Val { ty, name: self.fresh("%carried") });
        let walk = self.random.bool().then(|| {
            let stride = self.choose(&[1, 2, 4, -1, -2, -4]);
            let arena = self.arena();
            (self.named(format!("getelementptr i8, ptr {arena}, i32 20")), stride)
        });
        let before = self.body.block.clone();
        self.repeat(&trips, |generator, _| {
            let (phis_at, outer) = (generator.body.text.len(), generator.body.pool.len());
            let mut phis = Vec::new();
            generator.body.pool.extend(carried.clone().map(|value| (value, false)));
            if let Some((start, stride)) = walk {
                let pointer = generator.fresh("%walk");
                let next = generator.step_pointer(&pointer, stride);
                phis.push((format!("{pointer} = phi ptr"), start, next));
            }
            generator.depth += 1;
            generator.statements(3);
            generator.depth -= 1;
            let nexts = [generator.variable(ty), carried[0].clone()];
            generator.observe_from(outer);
            for ((value, start), next) in carried.iter().zip(starts).zip(nexts) {
                phis.push((format!("{} = phi {ty}", value.name), start.name, next.name));
            }
            for (phi, start, next) in phis {
                let latch = &generator.body.block;
                let line = format!("  {phi} [ {start}, %{before} ], [ {next}, %{latch} ]\n");
                generator.body.text.insert_str(phis_at, &line);
            }
        });
        self.keep(carried[1].clone());
    }

    /// Accesses memory before or after moving the pointer, as indexed loads and stores do.
    fn step_pointer(&mut self, pointer: &str, stride: i32) -> String {
        let next = self.named(format!("getelementptr inbounds i8, ptr {pointer}, i32 {stride}"));
        let name = if self.random.bool() { pointer.to_owned() } else { next.clone() };
        let (at, ty) =
            (Pointer { name, align: stride.unsigned_abs() }, Ty::int(8 * stride.unsigned_abs()));
        if self.random.bool() {
            let value = self.load(ty, &at);
            self.keep(value);
        } else {
            let value = self.operand(ty);
            self.store(&value, &at);
        }
        next
    }

    /// Runs `body` with each index below `trips`, which is not 0.
    pub fn repeat(&mut self, trips: &Val, body: impl FnOnce(&mut Self, &Val)) {
        let (head, exit, before) =
            (self.fresh("loop"), self.fresh("exit"), self.body.block.clone());
        self.line(format!("br label %{head}"));
        self.start_block(&head);
        let phis_at = self.body.text.len();
        let index = Val { ty: trips.ty, name: self.fresh("%index") };
        let sum = Val { ty: SUM, name: self.fresh("%sum") };
        let sum_before = std::mem::replace(&mut self.body.sum, sum.clone());
        body(self, &index);
        let next = self.with_number("add", &index, 1u8);
        let predicate = self.word("ne ult slt");
        let again = self.compare(predicate, &next, trips);
        self.line(format!("br {again}, label %{head}, label %{exit}"));
        for (phi, start, next) in [(&index, "0", &next), (&sum, &sum_before.name, &self.body.sum)] {
            let (latch, Val { ty, name }) = (&self.body.block, phi);
            let line = format!(
                "  {name} = phi {ty} [ {start}, %{before} ], [ {}, %{latch} ]\n",
                next.name
            );
            self.body.text.insert_str(phis_at, &line);
        }
        self.start_block(&exit);
    }
}
