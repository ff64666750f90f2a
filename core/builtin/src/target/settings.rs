//! The `set` and `libcall` statements, and the checks that need a whole target.

use std::ops::RangeInclusive;

use dagscope_semantics::syntax::{Mistake, Parsed, Statement, integer};
use dagscope_trace::Location;
use dagscope_trace::isd::{Op, Vt};

use super::{Effect, Target};
use crate::ir::DataLayout;
use crate::names::data_type;

type Setter = fn(&mut Target, &mut Statement) -> Parsed<()>;

const SETTINGS: [(&str, Setter); 13] = [
    ("layout", read_layout),
    ("setcc-type", |target, s| legal_integer(target, s, 1).map(|ty| target.setcc_type = ty)),
    ("shift-type", |target, s| legal_integer(target, s, 8).map(|ty| target.shift_type = ty)),
    ("branch-types", |target, s| s.list(scalar_type).map(|types| target.branch_types = types)),
    ("zero-register", |target, s| {
        target.registers.read_list(s).map(|all| target.registers.zeros = all)
    }),
    ("misaligned", |target, s| yes_or_no(s).map(|is| target.misaligned = is)),
    ("inline-stores", |target, s| number(s, 0..=64).map(|n| target.inline_stores = n as u32)),
    ("stack-pointer", |target, s| {
        target.convention.stack_pointer = target.registers.register(&s.word("a register")?)?;
        Ok(())
    }),
    ("stack-slot", |target, s| alignment(s).map(|bytes| target.convention.stack_slot = bytes)),
    ("stack-alignment", |target, s| {
        alignment(s).map(|bytes| target.convention.stack_align = bytes)
    }),
    ("whole-arguments", |target, s| yes_or_no(s).map(|is| target.convention.whole_arguments = is)),
    ("reverse-parts", |target, s| yes_or_no(s).map(|is| target.convention.reverse_parts = is)),
    ("even-pairs", |target, s| yes_or_no(s).map(|is| target.convention.even_pairs = is)),
];

/// The settings that have no default.
const REQUIRED: [&str; 2] = ["layout", "stack-pointer"];

impl Target {
    /// `set NAME VALUE`. Returns the name.
    pub fn read_setting(&mut self, statement: &mut Statement) -> Parsed<&'static str> {
        let word = statement.word("the name of a setting")?;
        let setting = SETTINGS.iter().find(|setting| setting.0 == &*word.text);
        let (name, set) = setting.ok_or_else(|| word.unknown("setting", SETTINGS.map(|s| s.0)))?;
        set(self, statement)?;
        Ok(name)
    }

    /// `libcall USUAL-NAME NAME`
    pub fn read_libcall(&mut self, statement: &mut Statement) -> Parsed<()> {
        let usual = statement.word("the usual name of a library function")?;
        let own = statement.word("this target's name for it")?;
        self.libcalls.insert((*usual.text).into(), (*own.text).into());
        Ok(())
    }

    /// Fills in the defaults that follow from the rest, and lists what is missing.
    pub fn complete(&mut self, stated: &[&str], at: &Location) -> Parsed<()> {
        let unset = REQUIRED.iter().filter(|name| !stated.contains(name));
        let mut missing: Vec<String> = unset.map(|name| format!("a `set {name}` line")).collect();
        let pointer = self.pointer;
        if stated.contains(&"layout") && !self.is_legal_type(pointer) {
            missing.push(format!("a `class` for {pointer}, the type of its pointers"));
        }
        let convention = &mut self.convention;
        for bytes in [&mut convention.stack_slot, &mut convention.stack_align] {
            if *bytes == 0 {
                *bytes = self.layout.pointer_size;
            }
        }
        for (keyword, banks) in
            [("arguments", &convention.arguments), ("returns", &convention.returns)]
        {
            let is_left_out = |ty: &&Vt| banks.iter().all(|bank| bank.registers(**ty).is_none());
            let left_out = self.legal_types.iter().filter(is_left_out);
            missing.extend(left_out.map(|ty| format!("a line `{keyword} {ty} REGISTERS`")));
        }
        let last = |effect| {
            let index = self.nodes.iter().rposition(|node| node.effect == Some(effect))?;
            Some(Op::Target(index as u16))
        };
        match last(Effect::Call) {
            Some(node) => convention.call_node = node,
            None => missing.push("a line `node (NAME callee) => call`".to_owned()),
        }
        match last(Effect::Return) {
            Some(node) => convention.return_node = node,
            None => missing.push("a line `node (NAME) => return`".to_owned()),
        }
        if missing.is_empty() {
            return Ok(());
        }
        let message = format!("the target needs an `extends` line, or {}", missing.join("; "));
        Err(Mistake { location: at.clone(), message })
    }
}

fn read_layout(target: &mut Target, statement: &mut Statement) -> Parsed<()> {
    let text = statement.quoted("LLVM's data layout")?;
    target.layout = DataLayout::parse(&text.text).map_err(|message| text.mistake(message))?;
    target.pointer = Vt::Int(target.layout.pointer_size as u32 * 8);
    if target.pointer.bits() < 16 {
        return Err(text.mistake("a pointer has at least 16 bits"));
    }
    Ok(())
}

/// A legal integer type, or `pointer`, which gives `None`.
fn legal_integer(
    target: &Target,
    statement: &mut Statement,
    least_bits: u32,
) -> Parsed<Option<Vt>> {
    if statement.eat("pointer") {
        return Ok(None);
    }
    let word = statement.word("an integer type or `pointer`")?;
    match data_type(&word.text).filter(|ty| ty.is_int() && target.is_legal_type(*ty)) {
        None => Err(word.mistake("expected `pointer`, or an integer type that has a class")),
        Some(ty) if ty.bits() < least_bits => {
            Err(word.mistake(format!("this needs at least {least_bits} bits")))
        }
        ty => Ok(ty),
    }
}

fn yes_or_no(statement: &mut Statement) -> Parsed<bool> {
    statement.word("`yes` or `no`")?.one_of("answer", &[("yes", true), ("no", false)])
}

fn alignment(statement: &mut Statement) -> Parsed<u64> {
    let sizes = [("1", 1), ("2", 2), ("4", 4), ("8", 8), ("16", 16), ("32", 32), ("64", 64)];
    statement.word("a number of bytes")?.one_of("size", &sizes)
}

pub(super) fn number(statement: &mut Statement, range: RangeInclusive<i64>) -> Parsed<i64> {
    let word = statement.word("a number")?;
    let number = integer(&word.text).ok_or_else(|| word.mistake("expected a number"))?;
    let within = i64::try_from(number).ok().filter(|number| range.contains(number));
    within.ok_or_else(|| word.mistake(format!("expected {} to {}", range.start(), range.end())))
}

pub(super) fn scalar_type(statement: &mut Statement) -> Parsed<Vt> {
    let word = statement.word("a type")?;
    match data_type(&word.text) {
        Some(ty) if ty.is_vector() => Err(word.mistake("vectors are always split into scalars")),
        Some(ty) => Ok(ty),
        None => Err(word.mistake(format!("expected a type such as `i32`, found `{}`", word.text))),
    }
}
