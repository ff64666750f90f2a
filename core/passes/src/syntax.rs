//! The little that must be known of a line of IR or of machine IR to follow it.

use dagscope_trace::{CodeForm, LineRole};

/// What may stand before the opcode of a machine instruction, or of a call.
const BEFORE_THE_OPCODE: [&str; 23] = [
    "frame-setup",
    "frame-destroy",
    "nnan",
    "ninf",
    "nsz",
    "arcp",
    "contract",
    "afn",
    "reassoc",
    "nuw",
    "nsw",
    "exact",
    "nofpexcept",
    "nomerge",
    "unpredictable",
    "noconvergent",
    "nneg",
    "disjoint",
    "nusw",
    "samesign",
    "inbounds",
    "tail",
    "musttail",
];

/// An instruction in its parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Parts<'a> {
    /// All before the `=`.
    pub results: &'a str,
    pub flags: &'a str,
    pub opcode: &'a str,
    /// All after the opcode.
    pub operands: &'a str,
}

pub fn parts(line: &str) -> Parts<'_> {
    let line = line.trim();
    let defines = |results: &str| {
        let first = results
            .split(' ')
            .find(|word| word.starts_with(['%', '$']) || word.contains(char::is_uppercase));
        first.is_some_and(|word| word.starts_with(['%', '$']))
            && !results.contains(['@', '&'])
            && !results.starts_with("store ")
    };
    let (results, rest) =
        line.split_once(" = ").filter(|(results, _)| defines(results)).unwrap_or(("", line));
    let flags: usize = rest
        .split_inclusive(' ')
        .take_while(|word| BEFORE_THE_OPCODE.contains(&word.trim_end()))
        .map(str::len)
        .sum();
    let (opcode, operands) = rest[flags..].split_once([' ', '\t']).unwrap_or((&rest[flags..], ""));
    Parts { results, flags: rest[..flags].trim_end(), opcode, operands }
}

/// The registers in a text, such as `%3` and `$x10`.
pub fn registers(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(['%', '$']).map(|(at, _)| {
        let name = &text[at + 1..];
        let is_numbered = name.starts_with(|c: char| c.is_ascii_digit());
        let is_part =
            |c: char| c.is_ascii_alphanumeric() || c == '_' || !is_numbered && "-.".contains(c);
        &text[at..=at + name.find(|c| !is_part(c)).unwrap_or(name.len())]
    })
}

pub fn role(line: &str, form: CodeForm) -> LineRole {
    let code = line.trim_start();
    let is_indented = code.len() < line.len();
    let starts = |words: &[&str]| words.iter().any(|word| code.starts_with(word));
    match form {
        _ if code.is_empty() => LineRole::Other,
        CodeForm::Ir if is_indented && !line.starts_with("    ") && !starts(&["]", ";"]) => {
            LineRole::Instruction
        }
        CodeForm::Ir if !is_indented && !starts(&["define ", "}", ";"]) && code.contains(':') => {
            LineRole::Label
        }
        CodeForm::Machine if starts(&["bb."]) => LineRole::Label,
        CodeForm::Machine
            if is_indented && !starts(&["successors:", "liveins:", "fi#", "cp#", ";", "}"]) =>
        {
            LineRole::Instruction
        }
        CodeForm::Assembly => crate::assembly::role(line),
        _ => LineRole::Other,
    }
}

/// A number that LLVM hands out in order, and hands out anew when things come or go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Number {
    /// Which series it is of.
    series: u8,
    value: u32,
}

/// The line without such numbers, and the numbers.
pub(crate) fn without_numbers(line: &str) -> (String, Vec<Number>) {
    const SERIES: [&str; 7] = ["%", "bb.", "!", "#", "%ir.", "%ir-block.", "%fixed-stack."];
    let (mut skeleton, mut numbers, mut rest) =
        (String::with_capacity(line.len()), Vec::new(), line);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (before, digits) = rest.split_at(start);
        let (digits, after) =
            digits.split_at(digits.find(|c: char| !c.is_ascii_digit()).unwrap_or(digits.len()));
        // A block of IR is a value too.
        let is_label = rest.len() == line.len() && before.is_empty() && after.starts_with(':');
        let series =
            SERIES.iter().position(|lead| before.ends_with(lead)).or(is_label.then_some(0));
        skeleton.push_str(before);
        match series.zip(digits.parse().ok()) {
            Some((series, value)) => numbers.push(Number { series: series as u8, value }),
            None => skeleton.push_str(digits),
        }
        // A comment is put in a column of its own, however long the label.
        rest = if is_label {
            after.split_once(';').map_or(after, |(_, comment)| comment)
        } else {
            after
        };
    }
    (skeleton + rest, numbers)
}

/// Splits at the commas that are outside all brackets and strings.
pub(crate) fn split_list(text: &str) -> Vec<&str> {
    let (mut items, mut depth, mut start, mut in_string) = (Vec::new(), 0_i32, 0, false);
    for (at, character) in text.char_indices() {
        match character {
            '"' => in_string = !in_string,
            _ if in_string => {}
            '(' | '<' | '[' => depth += 1,
            ')' | '>' | ']' => depth -= 1,
            ',' if depth == 0 => items.push(text[std::mem::replace(&mut start, at + 1)..at].trim()),
            _ => {}
        }
    }
    items.extend(Some(text[start..].trim()).filter(|last| !last.is_empty()));
    items
}
