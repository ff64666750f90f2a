//! Reading what `llvm-tblgen -gen-dag-isel -instrument-coverage` writes.
//!
//! That is C++, with a line for each of the matcher's operations, its offset before it and a comment
//! after it. Only the coverage marks tell where a pattern is written. llc's own table lacks them, so
//! the offsets are worked back to what they are without.

use std::hash::Hash;
use std::io::BufRead;

use rustc_hash::FxHashMap;

use super::operation::{Effect, Operation, number_at_start, type_names};
use super::spelling::as_written;
use super::table::{Check, Entry, IS_PATTERN, Pattern, Place, Table, Test};

/// What TableGen counts for a coverage mark, even in the versions in which it writes five.
const COVERAGE_BYTES: u64 = 3;
/// Far beyond any real pattern.
const MAX_DEPTH: usize = 200;

/// The table of an LLVM of this major version, or what is wrong with the text.
pub fn read_table(text: &mut dyn BufRead, major: u32) -> Result<Table, String> {
    let mut reader = Reader { major, ..Reader::default() };
    let (mut line, mut part) = (String::new(), Part::Before);
    while text.read_line(&mut line).map_err(|error| error.to_string())? > 0 {
        let code = line.trim();
        match part {
            Part::Before if code.ends_with("MatcherTable[] = {") => part = Part::Operations,
            Part::Operations if code.starts_with("};") => {
                reader.end_pattern();
                part = Part::Between;
            }
            Part::Operations => {
                reader.read(code).ok_or_else(|| format!("`{code:.80}` is not understood"))?
            }
            Part::Between if code.ends_with("INCLUDE_PATH_TABLE[] = {") => part = Part::Places(0),
            Part::Places(_) if code.starts_with("};") => return reader.finish(),
            Part::Places(index) => {
                reader.place_pattern(index, code);
                part = Part::Places(index + 1);
            }
            Part::Before | Part::Between => {}
        }
        line.clear();
    }
    Err("it ends before the places of its patterns".to_owned())
}

#[derive(Clone, Copy)]
enum Part {
    Before,
    Operations,
    Between,
    Places(usize),
}

/// What holds at one point of the table.
#[derive(Clone, Default)]
struct Position {
    place: Place,
    made: Vec<String>,
}

/// One alternative of a scope or a switch.
struct Branch {
    start: Position,
    /// The offset and the value of the number that gives its size.
    size: (u32, u64),
    /// How many entries were open, and how many bytes had been left out, when it began.
    open_before: usize,
    left_out_before: u64,
}

struct Numbered<T> {
    items: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Numbered<T> {
    fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }
}

#[derive(Default)]
struct Reader {
    major: u32,
    entries: Vec<Entry>,
    checks: Numbered<Check>,
    texts: Numbered<Box<str>>,
    patterns: Vec<Pattern>,
    /// For each coverage mark, the patterns that have it.
    covered: FxHashMap<usize, Vec<usize>>,
    /// The entries whose end is not known yet.
    open: Vec<usize>,
    branches: Vec<Branch>,
    position: Position,
    /// The place of each value that the matcher has put aside, by its number.
    recorded: FxHashMap<u64, Option<Place>>,
    offset: u32,
    /// The pattern whose last lines are being read.
    pattern: Option<Pattern>,
    /// The case whose body begins with the next operation.
    case: Option<usize>,
    /// Offsets, each with the number of bytes there that llc's table lacks.
    left_out: Vec<(u32, u64)>,
    left_out_so_far: u64,
}

impl Reader {
    fn read(&mut self, line: &str) -> Option<()> {
        let Some((offset, code)) = line.strip_prefix("/*").and_then(with_offset) else {
            return self.read_continuation(line);
        };
        self.end_pattern();
        self.offset = offset;
        if let Some(case) = self.case.take() {
            self.entries[case].offset = offset;
        }
        if code.starts_with("0,") {
            return self.end_branch();
        }
        for (first, later) in [
            ("OPC_Scope", "/*Scope*/"),
            ("OPC_SwitchOpcode", "/*SwitchOpcode*/"),
            ("OPC_SwitchType", "/*SwitchType*/"),
        ] {
            if code.starts_with(first) {
                return self.begin_branch(first, code.split_once(',')?.1);
            } else if let Some(rest) = code.strip_prefix(later) {
                self.end_branch()?;
                return self.begin_branch(first, rest);
            }
        }
        self.apply(Operation::parse(code)?.effect(self.major)?)
    }

    /// The operation that ends a pattern shares the offset of its coverage mark.
    fn read_continuation(&mut self, line: &str) -> Option<()> {
        if line.starts_with("OPC_") {
            return self.apply(Operation::parse(line)?.effect(self.major)?);
        } else if let (Some(source), Some(pattern)) =
            (line.strip_prefix("// Src: "), &mut self.pattern)
        {
            let (source, complexity) = source.rsplit_once(" - Complexity = ")?;
            pattern.source = self.texts.number(as_written(source).into());
            pattern.complexity = complexity.parse().unwrap_or(0);
        }
        Some(())
    }

    fn apply(&mut self, effect: Effect) -> Option<()> {
        match effect {
            Effect::None => {}
            Effect::Up => drop(self.position.place.pop()?),
            Effect::Down(operand) => self.go_down(operand)?,
            Effect::Across(operand) => {
                self.position.place.pop()?;
                self.go_down(operand)?;
            }
            Effect::Record { operand, number } => {
                let place = self.place_of(operand);
                self.require(&place, operand);
                self.recorded.insert(number, Some(place));
            }
            Effect::Check { operand, test } => {
                self.check(Some(self.place_of(operand)), test, false)
            }
            Effect::Same { operand, recorded } => {
                let test = Test::Same(self.recorded.get(&recorded).cloned().flatten());
                self.check(Some(self.place_of(operand)), test, false);
            }
            Effect::ComplexPattern { recorded, test, results } => {
                self.check(self.recorded.get(&recorded).cloned().flatten(), test, false);
                self.recorded.extend(results.into_iter().map(|number| (number, None)));
            }
            Effect::JoinChains(recorded) => {
                let places =
                    recorded.iter().filter_map(|number| self.recorded.get(number)?.clone());
                for place in Vec::from_iter(places.filter(|place| !place.is_empty())) {
                    self.check(Some(place), Test::OneUse, false);
                }
                if recorded.len() > 1 {
                    self.check(Some(Place::new()), Test::ChainsJoin, false);
                }
            }
            Effect::Make(instruction) => self.position.made.push(instruction),
            Effect::Coverage(index) => {
                self.leave_out(self.offset, COVERAGE_BYTES);
                self.covered.entry(index).or_default().push(self.patterns.len());
                self.pattern = Some(Pattern::from([self.texts.number("".into()); 6]));
            }
        }
        Some(())
    }

    fn place_of(&self, operand: Option<u8>) -> Place {
        self.position.place.iter().copied().chain(operand).collect()
    }

    fn go_down(&mut self, operand: u8) -> Option<()> {
        self.position.place.push(operand);
        self.require(&self.position.place.clone(), Some(operand));
        (self.position.place.len() < MAX_DEPTH).then_some(())
    }

    /// Only nodes whose number of operands varies can lack one, and never one of the first two.
    fn require(&mut self, place: &Place, operand: Option<u8>) {
        if operand > Some(1) {
            self.check(Some(place.clone()), Test::Exists, false);
        }
    }

    fn check(&mut self, place: Option<Place>, test: Test, is_case: bool) {
        let subject = self.checks.number(Check { place, test, is_case });
        self.add(subject);
    }

    fn add(&mut self, subject: u32) {
        self.open.push(self.entries.len());
        self.entries.push(Entry { subject, end: 0, offset: self.offset });
    }

    fn end_pattern(&mut self) {
        let Some(mut pattern) = self.pattern.take() else { return };
        let made = &self.position.made;
        let own = made.iter().rfind(|name| !name.starts_with("TargetOpcode::")).or(made.last());
        let unqualified = |name: &String| name.rsplit("::").next().unwrap_or_default().to_owned();
        pattern.instruction = self.texts.number(own.map(unqualified).unwrap_or_default().into());
        pattern.made =
            self.texts.number(Vec::from_iter(made.iter().map(unqualified)).join(" ").into());
        pattern.line = 0;
        self.add(self.patterns.len() as u32 | IS_PATTERN);
        self.patterns.push(pattern);
    }

    fn begin_branch(&mut self, kind: &str, header: &str) -> Option<()> {
        let (size, rest) = number_at_start(header)?;
        self.branches.push(Branch {
            start: self.position.clone(),
            size: (self.offset, size.unsigned()),
            open_before: self.open.len(),
            left_out_before: self.left_out_so_far,
        });
        let test = match kind {
            "OPC_SwitchOpcode" => {
                Test::Opcode(rest.split_once("TARGET_VAL(")?.1.split_once(')')?.0.to_owned())
            }
            "OPC_SwitchType" => Test::Type { result: None, names: type_names(rest)? },
            _ => return Some(()),
        };
        self.case = Some(self.entries.len());
        self.check(Some(self.place_of(None)), test, true);
        Some(())
    }

    fn end_branch(&mut self) -> Option<()> {
        let Branch { start, size: (offset, size), open_before, left_out_before } =
            self.branches.pop()?;
        self.close_entries(open_before);
        self.position = start;
        let own_size = size.checked_sub(self.left_out_so_far - left_out_before)?;
        let length = |number: u64| u64::from(number.max(1).ilog2() / 7 + 1);
        self.leave_out(offset, length(size) - length(own_size));
        Some(())
    }

    fn close_entries(&mut self, from: usize) {
        let end = self.entries.len() as u32;
        self.open.drain(from..).for_each(|entry| self.entries[entry].end = end);
    }

    fn leave_out(&mut self, offset: u32, bytes: u64) {
        self.left_out.push((offset, bytes));
        self.left_out_so_far += bytes;
    }

    /// `line` is a path and a line number, in quotes.
    fn place_pattern(&mut self, index: usize, line: &str) {
        let Some((path, number)) = line.trim_matches(['"', ',']).rsplit_once(':') else { return };
        let file = self.texts.number(path.rsplit('/').next().unwrap_or_default().into());
        for pattern in self.covered.get(&index).into_iter().flatten() {
            if let Some(pattern) = self.patterns.get_mut(*pattern) {
                (pattern.file, pattern.line) = (file, number.parse().unwrap_or(0));
            }
        }
    }

    fn finish(mut self) -> Result<Table, String> {
        if !self.branches.is_empty() {
            return Err("one of its scopes does not end".to_owned());
        }
        self.close_entries(0);
        self.left_out.sort_unstable();
        let (mut left_out, mut total) = (self.left_out.into_iter().peekable(), 0);
        for entry in &mut self.entries {
            while let Some((_, bytes)) = left_out.next_if(|(offset, _)| *offset < entry.offset) {
                total += bytes;
            }
            entry.offset = u64::from(entry.offset).saturating_sub(total) as u32;
        }
        let (entries, patterns) = (self.entries, self.patterns);
        let mut table = Table {
            entries,
            checks: self.checks.items,
            patterns,
            texts: self.texts.items,
            checksum: 0,
        };
        table.checksum =
            table.branches().map(|branch| u64::from(table.entries[branch.start].offset)).sum();
        Ok(table)
    }
}

/// From `  123*/ code`.
fn with_offset(line: &str) -> Option<(u32, &str)> {
    let (offset, code) = line.split_once("*/")?;
    Some((offset.trim().parse().ok()?, code.trim_start()))
}
