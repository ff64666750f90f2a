//! Physical registers, their classes, subregister indices and the flags.

use dagscope_semantics::syntax::{Parsed, Statement, Token};
use dagscope_trace::Text;
use dagscope_trace::isd::Vt;
use rustc_hash::FxHashMap;

use super::settings::{number, scalar_type};

/// The most registers, and also the most classes and subregister indices.
const MAX_COUNT: usize = 4096;

#[derive(Debug, Default)]
pub(crate) struct Registers {
    pub names: Vec<Text>,
    pub classes: Vec<RegisterClass>,
    /// Each subregister index, and the bit at which that part begins.
    pub subregisters: Vec<(Text, u32)>,
    /// The name of the register that carries and compares leave their result in.
    pub flags: Option<Text>,
    /// Those that always read as zero.
    pub zeros: Vec<u16>,
    numbers: FxHashMap<Text, u16>,
}

#[derive(Debug)]
pub(crate) struct RegisterClass {
    pub name: Text,
    /// At least one, all of one width.
    pub types: Vec<Vt>,
    /// In rising order.
    pub members: Vec<u16>,
}

impl RegisterClass {
    pub fn bits(&self) -> u32 {
        self.types[0].bits()
    }

    pub fn includes(&self, other: &Self) -> bool {
        other.members.iter().all(|member| self.members.binary_search(member).is_ok())
    }
}

impl Registers {
    /// The class that values of a legal type get: the first that holds the type.
    pub fn class_for(&self, ty: Vt) -> Option<u16> {
        (0..).zip(&self.classes).find(|(_, class)| class.types.contains(&ty)).map(|(at, _)| at)
    }

    pub fn find_class(&self, name: &str) -> Option<u16> {
        (0..).zip(&self.classes).find(|(_, class)| &*class.name == name).map(|(at, _)| at)
    }

    pub fn class(&self, word: &Token) -> Parsed<u16> {
        let known = self.classes.iter().map(|class| &*class.name);
        self.find_class(&word.text).ok_or_else(|| word.unknown("register class", known))
    }

    pub fn subregister(&self, word: &Token) -> Parsed<u16> {
        let known = || self.subregisters.iter().map(|(name, _)| &**name);
        let found = (0..).zip(known()).find(|(_, name)| *name == &*word.text);
        found.map(|(at, _)| at).ok_or_else(|| word.unknown("subregister", known()))
    }

    /// The register that a word names, with or without a `$`.
    pub fn register(&self, word: &Token) -> Parsed<u16> {
        self.number(word.text.trim_start_matches('$'), word)
    }

    fn number(&self, name: &str, word: &Token) -> Parsed<u16> {
        let number = self.numbers.get(name).copied();
        number.ok_or_else(|| word.mistake(format!("no class has a register `{name}`")))
    }

    /// Reads registers that a class already has.
    pub(super) fn read_list(&self, statement: &mut Statement) -> Parsed<Vec<u16>> {
        names(statement)?.iter().map(|(name, word)| self.number(name, word)).collect()
    }

    /// `class NAME TYPE, … REGISTER…`; a second class of one name takes the place of the first.
    pub fn read_class(&mut self, statement: &mut Statement) -> Parsed<()> {
        let name = statement.word("the name of a class")?;
        let types = statement.list(scalar_type)?;
        if types.iter().any(|ty| ty.bits() != types[0].bits()) {
            return Err(name.mistake("the types of a class must have one width"));
        }
        if ![1, 8, 16, 32, 64].contains(&types[0].bits()) {
            return Err(name.mistake("a register has 1, 8, 16, 32 or 64 bits"));
        }
        let mut members = Vec::new();
        for (register, word) in names(statement)? {
            let next = self.names.len();
            if next == MAX_COUNT || self.classes.len() == MAX_COUNT {
                return Err(
                    word.mistake(format!("a target has at most {MAX_COUNT} registers or classes"))
                );
            }
            let register = Text::from(register);
            let number = *self.numbers.entry(register.clone()).or_insert(next as u16);
            if usize::from(number) == next {
                self.names.push(register);
            }
            members.push(number);
        }
        members.sort_unstable();
        members.dedup();
        let class = RegisterClass { name: Text::from(&*name.text), types, members };
        match self.find_class(&name.text) {
            Some(known) => self.classes[usize::from(known)] = class,
            None => self.classes.push(class),
        }
        Ok(())
    }

    /// `subregister NAME FIRST-BIT`
    pub fn read_subregister(&mut self, statement: &mut Statement) -> Parsed<()> {
        let name = statement.word("the name of a subregister")?;
        let offset = number(statement, 0..=63)? as u32;
        self.subregisters.retain(|(known, _)| **known != *name.text);
        if self.subregisters.len() == MAX_COUNT {
            return Err(name.mistake(format!("a target has at most {MAX_COUNT} subregisters")));
        }
        self.subregisters.push((Text::from(&*name.text), offset));
        Ok(())
    }
}

/// One or more registers, where `r3..r10` stands for a run of them, rising or falling.
fn names(statement: &mut Statement) -> Parsed<Vec<(String, Token)>> {
    let mut names = Vec::new();
    while names.is_empty() || statement.sees_word() {
        let word = statement.word("a register")?;
        let text = word.text.trim_start_matches('$');
        let run = match text.split_once("..") {
            Some((first, last)) => run(first, last),
            None => Some(vec![text.to_owned()]),
        };
        let run =
            run.ok_or_else(|| word.mistake("a run of registers is written like `r0..r31`"))?;
        if names.len() + run.len() > MAX_COUNT {
            return Err(word.mistake(format!("a list has at most {MAX_COUNT} registers")));
        }
        names.extend(run.into_iter().map(|name| (name, word.clone())));
    }
    Ok(names)
}

fn run(first: &str, last: &str) -> Option<Vec<String>> {
    let stem = first.trim_end_matches(|c: char| c.is_ascii_digit());
    let (from, to): (u16, u16) =
        (first[stem.len()..].parse().ok()?, last.strip_prefix(stem)?.parse().ok()?);
    let mut names: Vec<String> =
        (from.min(to)..=from.max(to)).map(|at| format!("{stem}{at}")).collect();
    if from > to {
        names.reverse();
    }
    Some(names)
}
