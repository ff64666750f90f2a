//! Loads, stores and copies, mostly in one array of bytes that every type reads and writes.

use std::fmt::Write;

use super::types::{Ty, Val};
use super::{Generator, SUM};

const ARENA_BYTES: u32 = 48;
const ARENA_ALIGN: u32 = 8;

/// An address in the arena.
pub struct Pointer {
    pub name: String,
    pub align: u32,
}

impl Generator {
    /// The entry fills the arena first, since a reference runs it several times.
    pub fn set_up_and_observe_memory(&mut self) {
        let arena = self.arena();
        let bytes = (0..ARENA_BYTES)
            .fold(String::new(), |text, _| text + &format!("\\{:02X}", self.random.u8(..)));
        let ty = format!("[{ARENA_BYTES} x i8]");
        writeln!(self.module, "{arena} = global {ty} zeroinitializer, align {ARENA_ALIGN}")
            .unwrap();
        writeln!(self.module, "{arena}.start = constant {ty} c\"{bytes}\"").unwrap();
        let fill = format!(
            "@llvm.memcpy.p0.p0.i32(ptr {arena}, ptr {arena}.start, i32 {ARENA_BYTES}, i1 0)"
        );
        writeln!(self.body.allocas, "  call void {fill}").unwrap();
        self.repeat(&SUM.number(ARENA_BYTES), |generator, index| {
            let name = generator.named(format!("getelementptr i8, ptr {arena}, {index}"));
            let byte = generator.load(Ty::int(8), &Pointer { name, align: 1 });
            generator.observe(&byte);
        });
    }

    pub fn arena(&mut self) -> String {
        self.uses_memory = true;
        format!("@{}.arena", self.entry)
    }

    pub fn memory_statement(&mut self) {
        let ty = self.storable_type();
        match self.random.u32(..16) {
            12 | 13 => self.update(ty),
            14 | 15 => self.neighbours(),
            0 => self.bulk_memory(),
            1 => self.local_struct(),
            2 => self.table_lookup(),
            3..=6 => {
                let pointer = self.pointer(ty.total_bits() / 8);
                let value = self.load(ty, &pointer);
                self.keep(value);
            }
            _ => {
                let (pointer, value) = (self.pointer(ty.total_bits() / 8), self.operand(ty));
                self.store(&value, &pointer);
                // Reading back some of it is what store forwarding looks for.
                let other = self.storable_type();
                if self.random.bool() && other.total_bits() <= ty.total_bits() {
                    let value = self.load(other, &pointer);
                    self.keep(value);
                }
            }
        }
    }

    /// Reads a place and writes it again, now and then unchanged or twice.
    fn update(&mut self, ty: Ty) {
        let pointer = self.pointer(ty.total_bits() / 8);
        let mut value = self.load(ty, &pointer);
        for _ in 0..self.random.u32(1..=2) {
            if self.random.u32(..4) > 0 {
                let (op, other) =
                    (self.word(if ty.float { "fadd" } else { "add and or xor" }), self.operand(ty));
                value = self.binary(op, &value, &other);
            }
            self.store(&value, &pointer);
        }
    }

    /// A run of accesses, each next to or overlapping the last, as a struct's fields give.
    fn neighbours(&mut self) {
        let Pointer { mut name, align } = self.pointer(24);
        let (mut offset, mut bytes) = (0, self.choose(&[1, 1, 2, 4]));
        for _ in 0..self.random.u32(2..6) {
            let pointer =
                Pointer { name: name.clone(), align: 1 << (align | offset).trailing_zeros() };
            let ty = Ty::int(8 * bytes);
            match self.random.u32(..4) {
                0 => {
                    let value = self.load(ty, &pointer);
                    self.keep(value);
                }
                kind => {
                    let value = if kind == 1 {
                        self.variable(ty)
                    } else {
                        ty.random_constant(&mut self.random)
                    };
                    self.store(&value, &pointer);
                }
            }
            let step = self.choose(&[bytes, bytes, bytes, 1, 0]);
            name = self.named(format!("getelementptr inbounds i8, ptr {name}, i32 {step}"));
            (offset, bytes) = (offset + step, self.choose(&[bytes, bytes, 1, 2, 4]));
        }
    }

    /// A type of whole bytes that fits the arena.
    fn storable_type(&mut self) -> Ty {
        let ty = self.some_type();
        let fits = ty.bits.is_multiple_of(8) && ty.total_bits() <= 256;
        if fits && self.random.u32(..4) > 0 { ty } else { Ty::int(self.choose(&[8, 16, 32, 64])) }
    }

    /// An address with room for `bytes`.
    fn pointer(&mut self, bytes: u32) -> Pointer {
        let (arena, stride) = (self.arena(), self.choose(&[1, 2, 4, 8]));
        let count = ((ARENA_BYTES - bytes) / stride + 1).min(self.choose(&[3, 64]));
        let index = self.index_below(count);
        let flags = self.choose(&["", "inbounds", "inbounds nuw"]);
        let mut name =
            self.named(format!("getelementptr {flags} i{}, ptr {arena}, {index}", 8 * stride));
        if self.random.u32(..8) == 0 {
            let condition = self.condition(0);
            name = self.named(format!("select {condition}, ptr {name}, ptr {arena}"));
            let is_first = self.emit(Ty::int(1), format!("icmp eq ptr {name}, {arena}"));
            self.keep(is_first);
        }
        Pointer { name, align: stride }
    }

    fn volatility(&mut self) -> &'static str {
        if self.random.u32(..10) == 0 { "volatile " } else { "" }
    }

    pub fn load(&mut self, ty: Ty, pointer: &Pointer) -> Val {
        let (Pointer { name, align }, volatile) = (pointer, self.volatility());
        let value = self.emit(ty, format!("load {volatile}{ty}, ptr {name}, align {align}"));
        self.if_emulating(value, Self::swap_bytes)
    }

    pub fn store(&mut self, value: &Val, pointer: &Pointer) {
        let definite = if value.ty.float { self.without_nan(value, -7.0) } else { value.clone() };
        let value = self.if_emulating(definite, Self::swap_bytes);
        let (Pointer { name, align }, volatile) = (pointer, self.volatility());
        self.line(format!("store {volatile}{value}, ptr {name}, align {align}"));
    }

    fn swap_bytes(&mut self, value: Val) -> Val {
        let (ty, even) = (value.ty, value.ty.bits.next_multiple_of(16));
        let integer = self.cast("bitcast", &value, ty.of_int(ty.bits));
        let wide = self.resize("zext", &integer, even);
        let swapped = self.intrinsic("bswap", wide.ty, &[&wide]);
        let lowered = self.with_number("lshr", &swapped, even - ty.bits);
        let narrow = self.resize("", &lowered, ty.bits);
        self.cast("bitcast", &narrow, ty)
    }

    fn bulk_memory(&mut self) {
        let most = self.choose(&[4, 9, 17, 33]);
        let (length, to) = (self.index_below(most), self.pointer(most));
        let (name, source) = match self.random.u32(..3) {
            0 => ("memset.p0", self.operand(Ty::int(8)).to_string()),
            1 => ("memcpy.p0.p0", format!("ptr {}.start", self.arena())),
            _ => {
                let from = self.pointer(most);
                ("memmove.p0.p0", format!("ptr align {} {}", from.align, from.name))
            }
        };
        let length = self.resize("zext", &length, length.ty.bits.max(32));
        let operands = format!("ptr align {} {}, {source}, {length}, i1 0", to.align, to.name);
        self.line(format!("call void @llvm.{name}{}({operands})", length.ty.suffix()));
    }

    /// The types of the members of a struct.
    pub fn members(&mut self) -> Vec<Ty> {
        (0..self.random.u32(1..5)).map(|_| self.some_type()).collect()
    }

    pub fn alloca(&mut self, ty: &str) -> String {
        let name = self.fresh("%slot");
        writeln!(self.body.allocas, "  {name} = alloca {ty}").unwrap();
        name
    }

    /// A struct value, as its type and its name.
    pub fn pack(&mut self, members: &[Ty]) -> String {
        let ty = struct_of(members);
        let mut whole = "poison".to_owned();
        for (index, member) in members.iter().enumerate() {
            let value = self.operand(*member);
            whole = self.named(format!("insertvalue {ty} {whole}, {value}, {index}"));
        }
        format!("{ty} {whole}")
    }

    pub fn unpack(&mut self, members: &[Ty], name: &str) {
        for (index, member) in members.iter().enumerate() {
            let value =
                self.emit(*member, format!("extractvalue {} {name}, {index}", struct_of(members)));
            self.keep(value);
        }
    }

    pub fn load_struct(&mut self, members: &[Ty], pointer: &str) {
        let whole = self.named(format!("load {}, ptr {pointer}", struct_of(members)));
        self.unpack(members, &whole);
    }

    /// Any type at all goes to the stack and back, but is only ever read as itself.
    fn local_struct(&mut self) {
        let members = self.members();
        let (ty, whole) = (struct_of(&members), self.pack(&members));
        let (slot, index) = (self.alloca(&ty), self.random.usize(..members.len()));
        self.line(format!("store {whole}, ptr {slot}"));
        let field =
            self.named(format!("getelementptr inbounds {ty}, ptr {slot}, i32 0, i32 {index}"));
        let (value, volatile) = (self.operand(members[index]), self.volatility());
        self.line(format!("store {volatile}{value}, ptr {field}"));
        self.load_struct(&members, &slot);
    }

    fn table_lookup(&mut self) {
        let (ty, table) = (self.some_type(), self.fresh(&format!("@{}.table", self.entry)));
        let row = format!("{{ i8, {ty} }}");
        let rows =
            [(); 4].map(|()| format!("{row} {{ i8 1, {} }}", ty.random_constant(&mut self.random)));
        writeln!(self.module, "{table} = constant [4 x {row}] [{}]", rows.join(", ")).unwrap();
        let index = self.index_below(4);
        let entry =
            self.named(format!("getelementptr [4 x {row}], ptr {table}, i32 0, {index}, i32 1"));
        let value = self.emit(ty, format!("load {ty}, ptr {entry}"));
        self.keep(value);
    }
}

pub fn struct_of(members: &[Ty]) -> String {
    let members: Vec<String> = members.iter().map(Ty::to_string).collect();
    format!("{{ {} }}", members.join(", "))
}
