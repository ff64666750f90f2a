//! Seeded random IR programs whose result is the same on every correct target.
//!
//! No poison is ever observed, and no NaN's sign or payload. Nothing depends on the size of a
//! pointer or the padding of a struct. Byte order does show, so each program also comes in a form
//! that computes on a little-endian machine what the plain form does on a big-endian one.

mod calls;
mod control;
mod floats;
mod idioms;
mod integers;
mod memory;
mod types;
mod vectors;

use std::fmt::Write;

use fastrand::Rng;

use types::{Ty, Val, edgy_integer};

const SUM: Ty = Ty::int(32);

/// How many times each program is run, with different arguments.
pub const RUNS: usize = 4;

/// A module whose function `entry` takes three `i64` and returns an `i32` checksum.
pub struct Program {
    pub text: String,
    pub entry: String,
    pub arguments: [[u64; 3]; RUNS],
}

impl Program {
    /// All its globals' names start with the entry's, so that many programs can share a module.
    pub fn new(seed: u64, emulate_big_endian: bool) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut argument =
            |run| if run == 0 { random.u64(..) } else { edgy_integer(&mut random, 64) as u64 };
        let arguments = std::array::from_fn(|run| [(); 3].map(|()| argument(run)));
        let palette = (0..random.u32(1..4)).map(|_| Ty::random(&mut random)).collect();
        let entry = format!("p{seed}");
        let mut generator = Generator {
            random,
            emulate_big_endian,
            entry: entry.clone(),
            palette,
            module: String::new(),
            names: 0,
            depth: 0,
            uses_memory: false,
            body: Body::new(),
        };
        generator.entry_function();
        Self { text: generator.module, entry, arguments }
    }
}

struct Generator {
    random: Rng,
    emulate_big_endian: bool,
    entry: String,
    /// The few types that most values have, so that they meet often.
    palette: Vec<Ty>,
    /// The finished functions and globals.
    module: String,
    names: u32,
    /// How many branches, loops and functions enclose the current statement.
    depth: u32,
    uses_memory: bool,
    body: Body,
}

/// The function being written.
struct Body {
    allocas: String,
    text: String,
    block: String,
    /// The values that dominate the current point, and whether each has been used.
    pool: Vec<(Val, bool)>,
    /// The checksum so far.
    sum: Val,
}

impl Body {
    fn new() -> Self {
        let (allocas, text) = (String::new(), String::new());
        Self { allocas, text, block: "entry".into(), pool: Vec::new(), sum: SUM.number(1u8) }
    }
}

impl Generator {
    fn entry_function(&mut self) {
        let parameter = |name: &str| (Val { ty: Ty::int(64), name: name.into() }, true);
        self.body.pool = ["%a", "%b", "%c"].map(parameter).into();
        let longest = [2, 6, 16][self.random.usize(..3)];
        self.statements(longest);
        self.observe_from(0);
        if self.uses_memory {
            self.set_up_and_observe_memory();
        }
        self.line(format!("ret {}", self.body.sum));
        self.finish_function(&format!("i32 @{}(i64 %a, i64 %b, i64 %c)", self.entry));
    }

    fn finish_function(&mut self, header: &str) {
        let Body { allocas, text, .. } = &self.body;
        writeln!(self.module, "define {header} {{\nentry:\n{allocas}{text}}}").unwrap();
    }

    fn statements(&mut self, most: u32) {
        for _ in 0..self.random.u32(1..=most) {
            match self.random.u32(..40) {
                0 | 1 if self.depth < 2 => self.diamond(),
                2 if self.depth < 2 => self.counted_loop(),
                3 if self.depth < 2 => self.switch(),
                4 | 5 if self.depth < 2 => self.call(),
                6..=11 => self.memory_statement(),
                _ => {
                    let value = self.computation();
                    self.keep(value);
                }
            }
        }
    }

    fn computation(&mut self) -> Val {
        let ty = self.some_type();
        match self.random.u32(..16) {
            12.. => self.idiom(ty),
            0 => self.select(ty),
            1 => self.converted(ty),
            2 => self.comparison(ty),
            3..=6 if ty.lanes > 0 => self.vector_operation(ty),
            _ if ty.float => self.float_operation(ty),
            _ => self.integer_operation(ty),
        }
    }

    fn some_type(&mut self) -> Ty {
        match self.random.u32(..12) {
            0 => Ty::random(&mut self.random),
            1 => self.any_value().ty,
            _ => self.palette[self.random.usize(..self.palette.len())],
        }
    }

    fn choose<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.usize(..items.len())]
    }

    /// One of the words of `words`.
    fn word(&mut self, words: &'static str) -> &'static str {
        self.choose(&words.split(' ').collect::<Vec<_>>())
    }

    /// A new name, without a sigil.
    fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    fn line(&mut self, text: String) {
        writeln!(self.body.text, "  {text}").unwrap();
    }

    /// Writes an instruction, and gives the name of its result.
    fn named(&mut self, text: String) -> String {
        let name = self.fresh("%v");
        self.line(format!("{name} = {text}"));
        name
    }

    fn emit(&mut self, ty: Ty, text: String) -> Val {
        Val { ty, name: self.named(text) }
    }

    /// `change` must draw no random number, or the two forms of the program would part ways.
    fn if_emulating(&mut self, value: Val, change: impl FnOnce(&mut Self, Val) -> Val) -> Val {
        if self.emulate_big_endian { change(self, value) } else { value }
    }

    fn binary(&mut self, op: &str, a: &Val, b: &Val) -> Val {
        self.emit(a.ty, format!("{op} {a}, {}", b.name))
    }

    fn with_number(&mut self, op: &str, a: &Val, number: impl Into<u128>) -> Val {
        self.binary(op, a, &a.ty.number(number))
    }

    fn compare(&mut self, predicate: &str, a: &Val, b: &Val) -> Val {
        let op = if a.ty.float { "fcmp" } else { "icmp" };
        self.emit(a.ty.of_int(1), format!("{op} {predicate} {a}, {}", b.name))
    }

    fn either(&mut self, condition: &Val, yes: &Val, no: &Val) -> Val {
        self.emit(yes.ty, format!("select {condition}, {yes}, {no}"))
    }

    fn cast(&mut self, op: &str, value: &Val, ty: Ty) -> Val {
        if value.ty == ty { value.clone() } else { self.emit(ty, format!("{op} {value} to {ty}")) }
    }

    fn resize(&mut self, extension: &str, value: &Val, bits: u32) -> Val {
        let op = if bits < value.ty.bits { "trunc" } else { extension };
        self.cast(op, value, value.ty.of_int(bits))
    }

    /// Calls an intrinsic that is named after its first operand's type.
    fn intrinsic(&mut self, name: &str, ty: Ty, operands: &[&Val]) -> Val {
        let list: Vec<String> = operands.iter().map(ToString::to_string).collect();
        self.emit(
            ty,
            format!("call {ty} @llvm.{name}{}({})", operands[0].ty.suffix(), list.join(", ")),
        )
    }

    fn keep(&mut self, value: Val) {
        self.body.pool.push((value, false));
    }

    /// Takes a value from the pool, most often a recent one, so that chains of single uses form.
    fn take(&mut self, wanted: impl Fn(Ty) -> bool) -> Option<Val> {
        let mut fitting: Vec<_> =
            self.body.pool.iter_mut().filter(|entry| wanted(entry.0.ty)).collect();
        let last = fitting.len().checked_sub(1)?;
        let is_fresh = !fitting[last].1 && self.random.u32(..4) > 0;
        let entry = &mut fitting[if is_fresh { last } else { self.random.usize(..=last) }];
        // A value that is also observed has several uses.
        entry.1 |= self.random.u32(..5) > 0;
        Some(entry.0.clone())
    }

    fn any_value(&mut self) -> Val {
        self.take(|_| true).unwrap_or_else(|| SUM.number(7u8))
    }

    /// A value of the type that is no constant.
    fn variable(&mut self, ty: Ty) -> Val {
        let reuse = self.random.u32(..5) > 0;
        self.take(|other| reuse && other == ty).unwrap_or_else(|| {
            let value = self.converted(ty);
            self.body.pool.push((value.clone(), true));
            value
        })
    }

    fn operand(&mut self, ty: Ty) -> Val {
        if self.random.u32(..3) == 0 {
            ty.random_constant(&mut self.random)
        } else {
            self.variable(ty)
        }
    }

    /// Some value, turned into a `ty`.
    fn converted(&mut self, ty: Ty) -> Val {
        let value = self.any_value();
        self.convert(&value, ty)
    }

    fn convert(&mut self, value: &Val, ty: Ty) -> Val {
        if value.ty.lanes != ty.lanes {
            return self.reshape(value, ty);
        }
        match (value.ty.float, ty.float) {
            (false, false) => {
                let extension = self.word("zext sext");
                self.resize(extension, value, ty.bits)
            }
            (false, true) => self.integer_to_float(value, ty),
            (true, false) => self.float_to_integer(value, ty),
            (true, true) => self.cast(if ty.bits == 64 { "fpext" } else { "fptrunc" }, value, ty),
        }
    }

    fn predicate(&mut self, ty: Ty) -> &'static str {
        match ty.float {
            true => self.word("oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno"),
            false => self.word("eq ne eq ne ugt uge ult ule sgt sge slt sle"),
        }
    }

    fn comparison(&mut self, ty: Ty) -> Val {
        let (predicate, a, b) = (self.predicate(ty), self.variable(ty), self.operand(ty));
        self.compare(predicate, &a, &b)
    }

    /// A mask of `lanes`, or one `i1`.
    fn condition(&mut self, lanes: u32) -> Val {
        let ty = self.some_type().times(lanes);
        let holds = self.comparison(if ty.total_bits() > 256 { ty.of_int(8) } else { ty });
        match self.random.u32(..8) {
            0 => self.with_number("xor", &holds, 1u8),
            1 | 2 => {
                let (op, other) = (self.word("and or xor"), self.variable(holds.ty));
                self.binary(op, &holds, &other)
            }
            _ => holds,
        }
    }

    fn select(&mut self, ty: Ty) -> Val {
        let lanes = self.choose(&[0, ty.lanes, ty.lanes]);
        let condition = self.condition(lanes);
        let (yes, no) = (self.operand(ty), self.operand(ty));
        self.either(&condition, &yes, &no)
    }

    /// Drops the pool's values from `first` on. Those that nothing used go into the checksum.
    fn observe_from(&mut self, first: usize) {
        for (value, used) in self.body.pool.split_off(first) {
            if !used {
                self.observe(&value);
            }
        }
    }

    fn observe(&mut self, value: &Val) {
        if value.ty.lanes > 0 {
            for lane in 0..value.ty.lanes {
                let lane = self.extract(value, &SUM.number(lane));
                self.observe(&lane);
            }
            return;
        }
        let bits = if value.ty.float { self.float_bits(value) } else { value.clone() };
        for shift in (0..bits.ty.bits).step_by(32) {
            let moved =
                if shift == 0 { bits.clone() } else { self.with_number("lshr", &bits, shift) };
            let extension = self.word("zext sext");
            let word = self.resize(extension, &moved, 32);
            let sum = self.body.sum.clone();
            let turned = self.intrinsic("fshl", SUM, &[&sum, &sum, &SUM.number(7u8)]);
            self.body.sum = self.binary("add", &turned, &word);
        }
    }
}
