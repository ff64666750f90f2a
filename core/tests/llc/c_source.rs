//! Seeded C functions of the kind that real programs are full of: they fill, copy and update
//! structs, bit fields and bytes, at offsets that overlap and are not aligned.

use fastrand::Rng;

const INTEGERS: [(&str, usize); 8] =
    [("u8", 1), ("i8", 1), ("u16", 2), ("i16", 2), ("u32", 4), ("i32", 4), ("u64", 8), ("i64", 8)];

const PRELUDE: &str = "\
typedef __UINT8_TYPE__ u8; typedef __INT8_TYPE__ i8;
typedef __UINT16_TYPE__ u16; typedef __INT16_TYPE__ i16;
typedef __UINT32_TYPE__ u32; typedef __INT32_TYPE__ i32;
typedef __UINT64_TYPE__ u64; typedef __INT64_TYPE__ i64;
#define AT(T, p, n) (((struct __attribute__((packed, may_alias)) { T v; } *)((u8 *)(p) + (n)))->v)
void escape(void *);
extern u8 table[64];
";

/// A file with the functions of these seeds, each named after its seed.
pub fn module(seeds: std::ops::Range<u64>) -> String {
    seeds.fold(PRELUDE.to_owned(), |text, seed| text + &function(seed))
}

struct Writer {
    random: Rng,
    fields: usize,
    in_loop: bool,
}

fn function(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let fields = random.usize(2..8);
    let mut writer = Writer { random, fields, in_loop: false };
    let members: String = (0..fields).map(|number| writer.member(number)).collect();
    let packed = if writer.random.u8(..3) == 0 { "__attribute__((packed))" } else { "" };
    let [a, b, c, result] = [(); 4].map(|()| writer.integer().0);
    let body: String = (0..writer.random.usize(2..10)).map(|_| writer.statement()).collect();
    let returned = writer.expression(2);
    format!(
        "struct {packed} s{seed} {{{members} u8 bytes[40]; }};\nstruct s{seed} g{seed};\n\
         {result} f{seed}(struct s{seed} *s, struct s{seed} *t, u8 *p, {a} a, {b} b, {c} c) {{\n  \
         struct s{seed} local = {{0}}, *g = &g{seed}, *l = &local;\n{body}  return {returned};\n}}\n"
    )
}

impl Writer {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn integer(&mut self) -> (&'static str, usize) {
        self.pick(&INTEGERS)
    }

    fn member(&mut self, number: usize) -> String {
        let (ty, bytes) = self.integer();
        match self.random.u8(..3) {
            0 => format!(" {ty} m{number} : {};", self.random.usize(2..=8 * bytes)),
            _ => format!(" {ty} m{number};"),
        }
    }

    fn object(&mut self) -> &'static str {
        self.pick(&["s", "s", "s", "t", "g", "l"])
    }

    /// The start of at least 16 bytes.
    fn bytes(&mut self) -> String {
        let base = match self.random.u8(..6) {
            0 => "table".to_owned(),
            1..4 => "p".to_owned(),
            _ => format!("(u8 *){}", self.object()),
        };
        let index = if self.in_loop && self.random.bool() { " + i" } else { "" };
        format!("{base} + {}{index}", self.random.usize(..14))
    }

    fn place(&mut self) -> String {
        match self.random.u8(..2) {
            0 => format!("{}->m{}", self.object(), self.random.usize(..self.fields)),
            _ => format!("AT({}, {}, 0)", self.integer().0, self.bytes()),
        }
    }

    fn expression(&mut self, depth: u32) -> String {
        let last = if depth == 0 { 4 } else { 10 };
        match self.random.u8(..last) {
            0 => self.pick(&["0", "0", "1", "255", "0x1234", "-1", "0x80000000u"]).to_owned(),
            1 | 2 => self.pick(&["a", "b", "c"]).to_owned(),
            3 => self.place(),
            4 => format!("({}){}", self.integer().0, self.expression(depth - 1)),
            5 => {
                let (operand, shift) = (self.expression(depth - 1), self.pick(&["<<", ">>"]));
                format!("((u32){operand} {shift} {})", self.random.u8(1..32))
            }
            6 => {
                let [x, y, z] = [(); 3].map(|()| self.expression(depth - 1));
                format!("({x} {} {y} ? {y} : {z})", self.pick(&["<", "==", ">="]))
            }
            7 => {
                let [x, y] = [(); 2].map(|()| self.expression(depth - 1));
                format!("({x} {} ({y} | 1))", self.pick(&["/", "%", "*", "*"]))
            }
            _ => {
                let [x, y] = [(); 2].map(|()| self.expression(depth - 1));
                format!("({x} {} {y})", self.pick(&["+", "-", "&", "|", "^"]))
            }
        }
    }

    fn statement(&mut self) -> String {
        let size = self.random.usize(1..=16);
        let statement = match self.random.u8(..16) {
            0 | 1 => {
                let byte = self.pick(&["0", "0", "0xff", "a"]);
                format!("__builtin_memset({}, {byte}, {size});", self.bytes())
            }
            2 => format!("__builtin_memmove({}, {}, {size});", self.bytes(), self.bytes()),
            3 => format!("*{} = *{};", self.object(), self.object()),
            4 => format!("escape({});", self.object()),
            5 if !self.in_loop => {
                self.in_loop = true;
                let body = self.statement() + &self.statement();
                self.in_loop = false;
                format!(
                    "for (int i = 0; i < {}; i++) {{\n{body}  }}",
                    self.pick(&["3", "4", "(a & 7)"])
                )
            }
            6 => format!("if ({}) {{\n{}  }}", self.expression(1), self.statement()),
            7..10 => {
                let operator = self.pick(&["+=", "|=", "&=", "^="]);
                format!("{} {operator} {};", self.place(), self.expression(1))
            }
            10..13 => format!("{} = {};", self.place(), self.expression(0)),
            _ => format!("{} = {};", self.place(), self.expression(2)),
        };
        format!("  {statement}\n")
    }
}
