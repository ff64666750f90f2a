//! Seeded functions of IR on vectors and floats. Each loads from `%in` and stores to `%out`, in slots
//! of 32 bytes, and has no undefined behaviour.

use dagscope_trace::isd::Vt;
use fastrand::Rng;

pub const SLOT_BYTES: usize = 32;
pub const MAX_SLOTS: usize = 48;

const INTEGERS: [&str; 9] =
    ["v4i32", "v8i16", "v16i8", "v2i64", "v8i32", "v4i16", "v4i8", "i32", "i64"];
const FLOATS: [&str; 8] = ["v4f32", "v2f64", "v4f64", "v4f16", "f32", "f64", "f80", "f128"];

/// `T` is the type, `A` and `B` are values of it, `K` is a constant and `S` an amount to shift by.
#[rustfmt::skip]
const ON_INTEGERS: [&str; 30] = [
    "add T A, B", "sub T A, B", "mul T A, B", "and T A, B", "or T A, B", "xor T A, B", "add T A, K", "mul T A, K",
    "and T A, K", "shl T A, S", "lshr T A, S", "ashr T A, S", "udiv T A, K", "sdiv T A, K", "urem T A, K", "srem T A, K",
    "smin(T A, T B)", "umax(T A, T K)", "sadd.sat(T A, T B)", "usub.sat(T A, T B)", "uadd.sat(T A, T K)",
    "ssub.sat(T A, T B)", "fshl(T A, T B, T K)", "fshr(T A, T A, T B)", "ctpop(T A)", "bitreverse(T A)",
    "abs(T A, i1 false)", "ctlz(T A, i1 false)", "cttz(T A, i1 false)", "sub T K, A",
];
#[rustfmt::skip]
const ON_FLOATS: [&str; 16] = [
    "fadd T A, B", "fsub T A, B", "fmul T A, B", "fdiv T A, B", "fneg T A", "fabs(T A)", "copysign(T A, T B)",
    "sqrt(T A)", "floor(T A)", "ceil(T A)", "trunc(T A)", "round(T A)", "rint(T A)", "minnum(T A, T B)",
    "fadd T A, A", "fma(T A, T B, T A)",
];

pub struct Function {
    pub text: String,
    /// The type in each slot that is loaded, and in each that is stored, in the order of their lines.
    pub loads: Vec<Vt>,
    pub stores: Vec<Vt>,
}

struct Writer {
    random: Rng,
    lines: Vec<String>,
    /// Each with whether it has a user.
    values: Vec<(String, Vt, bool)>,
    loads: Vec<Vt>,
    /// Whether it may use x87's and quad floats, which not every target has.
    has_long_floats: bool,
}

pub fn function(seed: u64, has_long_floats: bool) -> Function {
    let mut writer = Writer {
        random: Rng::with_seed(seed),
        lines: Vec::new(),
        values: Vec::new(),
        loads: Vec::new(),
        has_long_floats,
    };
    (0..8).for_each(|_| writer.operation());
    let mut stores = Vec::new();
    for (name, ty, _) in writer.values.clone().into_iter().filter(|value| !value.2) {
        let slot = writer.slot("%out", stores.len());
        writer.lines.push(format!("store {} {name}, ptr {slot}, align 32", ir(ty)));
        stores.push(ty);
    }
    let text = format!(
        "define void @f{seed}(ptr noalias %in, ptr noalias %out) {{\n  {}\n  ret void\n}}\n",
        writer.lines.join("\n  ")
    );
    Function { text, loads: writer.loads, stores }
}

fn ir(ty: Vt) -> String {
    let element = match &*ty.element().to_string() {
        "f16" => "half".to_owned(),
        "f32" => "float".to_owned(),
        "f64" => "double".to_owned(),
        "f80" => "x86_fp80".to_owned(),
        "f128" => "fp128".to_owned(),
        integer => integer.to_owned(),
    };
    if ty.is_vector() { format!("<{} x {element}>", ty.lanes()) } else { element }
}

impl Writer {
    fn line(&mut self, text: String) -> String {
        let name = format!("%v{}", self.lines.len());
        self.lines.push(format!("{name} = {text}"));
        name
    }

    fn slot(&mut self, base: &str, number: usize) -> String {
        self.line(format!("getelementptr i8, ptr {base}, i64 {}", number * SLOT_BYTES))
    }

    fn some_type(&mut self) -> Vt {
        let floats = &FLOATS[..if self.has_long_floats { 8 } else { 6 }];
        match self.values.last() {
            Some(last) if self.random.u8(..5) > 0 => last.1,
            _ => Vt::named(self.random.choice([&INTEGERS[..], floats].concat()).unwrap()),
        }
    }

    fn value(&mut self, ty: Vt) -> String {
        let is_new = self.random.u8(..4) == 0;
        match self.values.iter_mut().rfind(|value| value.1 == ty && (!value.2 || !is_new)) {
            Some(value) if !value.2 || self.random.bool() => {
                value.2 = true;
                value.0.clone()
            }
            _ => {
                let slot = self.slot("%in", self.loads.len());
                self.loads.push(ty);
                self.line(format!("load {}, ptr {slot}, align 32", ir(ty)))
            }
        }
    }

    /// Most often the same in every lane.
    fn constant(&mut self, ty: Vt, numbers: std::ops::Range<u32>) -> String {
        let (first, is_splat) = (self.random.u32(numbers.clone()), self.random.u8(..3) > 0);
        let lanes = (0..ty.lanes()).map(|_| {
            format!(
                "{} {}",
                ir(ty.element()),
                if is_splat { first } else { self.random.u32(numbers.clone()) }
            )
        });
        if ty.is_vector() {
            format!("<{}>", lanes.collect::<Vec<_>>().join(", "))
        } else {
            first.to_string()
        }
    }

    fn operation(&mut self) {
        let ty = self.some_type();
        let (text, result) = match self.random.u8(..10) {
            0 | 1 => self.conversion(ty),
            2 => (self.choice(ty), ty),
            3 | 4 if ty.is_vector() => self.lanes(ty),
            _ => (self.arithmetic(ty), ty),
        };
        let name = self.line(text);
        self.values.push((name, result, false));
    }

    fn arithmetic(&mut self, ty: Vt) -> String {
        // The host's libm rounds these types twice in an fma, or lacks the functions.
        let floats = &ON_FLOATS[..match ty.element().bits() {
            16 => 15,
            128 => 7,
            _ => 16,
        }];
        let form = *self
            .random
            .choice(if ty.element().is_int() { &ON_INTEGERS[..] } else { floats })
            .unwrap();
        let mut text = form.replace('T', &ir(ty)).replace('A', &self.value(ty));
        if form.contains('B') {
            text = text.replace('B', &self.value(ty));
        }
        text = text
            .replace('K', &self.constant(ty, 1..100))
            .replace('S', &self.constant(ty, 0..ty.element().bits()));
        if form.contains('(') { format!("call {} @llvm.{text}", ir(ty)) } else { text }
    }

    fn choice(&mut self, ty: Vt) -> String {
        let (kind, conditions) = match ty.element().is_int() {
            true => ("icmp", ["eq", "ne", "slt", "sge", "ult", "ule", "sgt", "uge"]),
            false => ("fcmp", ["oeq", "une", "one", "ord", "ult", "oge", "ogt", "ueq"]),
        };
        let (condition, [a, b, c]) =
            (self.random.choice(conditions).unwrap(), [0; 3].map(|_| self.value(ty)));
        let truth = self.line(format!("{kind} {condition} {} {a}, {b}", ir(ty)));
        format!("select {} {truth}, {} {c}, {1} {b}", ir(ty.with_element(Vt::I1)), ir(ty))
    }

    fn lanes(&mut self, ty: Vt) -> (String, Vt) {
        let (a, t, count) = (self.value(ty), ir(ty), ty.lanes());
        match self.random.u8(..6) {
            0 => {
                (format!("extractelement {t} {a}, i32 {}", self.random.u32(..count)), ty.element())
            }
            1 => {
                let lane = self.value(ty.element());
                (
                    format!(
                        "insertelement {t} {a}, {} {lane}, i32 {}",
                        ir(ty.element()),
                        self.random.u32(..count)
                    ),
                    ty,
                )
            }
            2 if ty.element().is_int() => {
                let op = self.random.choice(["add", "mul", "xor", "smax", "umin"]).unwrap();
                (
                    format!("call {} @llvm.vector.reduce.{op}({t} {a})", ir(ty.element())),
                    ty.element(),
                )
            }
            _ => {
                let picks: Vec<String> =
                    (0..count).map(|_| format!("i32 {}", self.random.u32(..2 * count))).collect();
                (
                    format!(
                        "shufflevector {t} {a}, {t} {}, <{count} x i32> <{}>",
                        self.value(ty),
                        picks.join(", ")
                    ),
                    ty,
                )
            }
        }
    }

    fn conversion(&mut self, from: Vt) -> (String, Vt) {
        let types = INTEGERS.iter().chain(&FLOATS[..6]).map(|name| Vt::named(name));
        let others: Vec<Vt> = types
            .filter(|to| *to != from && (to.lanes() == from.lanes() || to.bits() == from.bits()))
            .collect();
        let Some(to) = self.random.choice(others) else { return (self.arithmetic(from), from) };
        let (a, is_wider, is_signed) =
            (self.value(from), to.bits() > from.bits(), self.random.bool());
        let name = match (from.element().is_int(), to.element().is_int()) {
            _ if to.lanes() != from.lanes() => "bitcast",
            (true, true) => {
                ["trunc", if is_signed { "sext" } else { "zext" }][usize::from(is_wider)]
            }
            (false, false) => ["fptrunc", "fpext"][usize::from(is_wider)],
            (true, false) => ["uitofp", "sitofp"][usize::from(is_signed)],
            (false, true) => {
                return (
                    format!(
                        "call {} @llvm.fpto{}i.sat({} {a})",
                        ir(to),
                        if is_signed { 's' } else { 'u' },
                        ir(from)
                    ),
                    to,
                );
            }
        };
        (format!("{name} {} {a} to {}", ir(from), ir(to)), to)
    }
}
