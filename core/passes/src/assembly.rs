//! Finding the functions and the instructions in llc's assembly, for any target.

use std::ops::Range;

use dagscope_trace::{CodeForm, LineRole};

/// What begins a comment on some target, at the start of a line.
const COMMENT_SIGNS: [&str; 6] = ["#", "//", ";", "@", "!", "*"];

fn is_comment(code: &str) -> bool {
    COMMENT_SIGNS.iter().any(|sign| code.starts_with(sign)) && !is_predicated(code)
}

pub fn role(line: &str) -> LineRole {
    let code = line.trim_start();
    let is_comment = is_comment(code);
    let first = code.split([' ', '\t']).next().unwrap_or_default();
    match () {
        () if is_comment
            && first.len() <= 2
            && code.contains(" %bb.")
            && code.len() == line.len() =>
        {
            LineRole::Label
        }
        () if is_comment || code.is_empty() => LineRole::Other,
        () if first.ends_with(':') && code.len() == line.len() && first.contains("BB") => {
            LineRole::Label
        }
        () if code.len() == line.len()
            || code.starts_with(['.', '{', '}', '(', ')'])
            || first.ends_with(':') =>
        {
            LineRole::Other
        }
        () => LineRole::Instruction,
    }
}

/// PTX writes `@%p1 bra …`.
fn is_predicated(code: &str) -> bool {
    code.starts_with("@%") || code.starts_with("@!")
}

/// Each function's name in the IR, with its lines from 0. llc brackets a function with comments,
/// unless it was told to write none; then it runs from its label to the next function's.
pub fn functions<'a>(
    assembly: &'a str,
    defined: &dyn Fn(&str) -> bool,
) -> Vec<(&'a str, Range<usize>)> {
    let mut found: Vec<(&str, Range<usize>)> = Vec::new();
    let (has_comments, mut is_open) = (assembly.contains("-- Begin function "), false);
    for (index, line) in assembly.lines().enumerate() {
        let name = match line.split_once("-- Begin function ") {
            Some((_, name)) => Some(name.trim_end()),
            None if has_comments => None,
            None => label(line).and_then(|label| {
                [label, label.strip_prefix(['_', '.']).unwrap_or(label)]
                    .into_iter()
                    .find(|it| defined(it))
            }),
        };
        if let Some(name) = name.filter(|name| found.last().is_none_or(|(last, _)| last != name)) {
            found.push((name, index..index));
            is_open = true;
        }
        if let Some((_, lines)) = found.last_mut().filter(|_| is_open) {
            lines.end = index + 1;
        }
        is_open &= !line.ends_with("-- End function")
            && (has_comments || !line.trim_start().starts_with(".size"));
    }
    found
}

/// What there is to compare of one function: no comments, and none of the directives before it.
#[derive(Clone, Debug, Default)]
pub struct Listing<'a> {
    pub lines: Vec<&'a str>,
    pub instructions: usize,
}

/// Each function of what llc writes: assembly, or machine IR if it is stopped before that.
pub fn listings<'a>(
    output: &'a str,
    defined: &dyn Fn(&str) -> bool,
) -> Vec<(&'a str, Listing<'a>)> {
    const PREAMBLE: [&str; 11] = [
        ".text",
        ".section",
        ".globl",
        ".type",
        ".p2align",
        ".align",
        ".prefalign",
        ".weak",
        ".hidden",
        ".protected",
        ".functype",
    ];
    if output.starts_with("---") {
        return output.split("\n---").filter_map(machine_listing).collect();
    }
    let lines = Vec::from_iter(output.lines());
    let listing = |own: &[&'a str]| {
        let is_code = |line: &&str| !line.trim().is_empty() && !is_comment(line.trim_start());
        let start =
            own.iter().position(|line| role(line) == LineRole::Instruction).unwrap_or(own.len());
        let (before, body) = own.split_at(
            own[..start]
                .iter()
                .rposition(|line| line.trim_start().starts_with(".type"))
                .map_or(start, |at| at + 1),
        );
        let data = before
            .iter()
            .filter(|line| !PREAMBLE.contains(&line.split_whitespace().next().unwrap_or_default()));
        let instructions = body.iter().filter(|line| role(line) == LineRole::Instruction).count();
        Listing { lines: data.chain(body).copied().filter(is_code).collect(), instructions }
    };
    functions(output, defined).into_iter().map(|(name, own)| (name, listing(&lines[own]))).collect()
}

fn machine_listing(document: &str) -> Option<(&str, Listing<'_>)> {
    let name = document
        .lines()
        .find_map(|line| line.strip_prefix("name:"))?
        .trim()
        .trim_matches(['\'', '"']);
    let body = document
        .split_once("\nbody:")?
        .1
        .lines()
        .skip(1)
        .filter(|line| line.starts_with(' ') && !line.trim().is_empty());
    let lines = Vec::from_iter(body);
    let instructions = lines
        .iter()
        .filter(|line| crate::syntax::role(line, CodeForm::Machine) == LineRole::Instruction)
        .count();
    Some((name, Listing { lines, instructions }))
}

/// A function's instructions, as [`comparable`] gives them.
pub fn instructions_of(assembly: &str, function: &str) -> Vec<String> {
    let own = functions(assembly, &|name| name == function)
        .into_iter()
        .find(|(name, _)| *name == function);
    let lines =
        own.into_iter().flat_map(|(_, lines)| assembly.lines().take(lines.end).skip(lines.start));
    lines.filter(|line| role(line) == LineRole::Instruction).map(comparable).collect()
}

fn label(line: &str) -> Option<&str> {
    Some(line.strip_suffix(':')?.trim_matches('"')).filter(|_| !line.starts_with([' ', '\t']))
}

/// A line as it would read in any place in the module and with any comments: the labels that are
/// numbered through the module lose that number, and spaces are all alike.
pub fn comparable(line: &str) -> String {
    const NUMBERED: [&str; 10] =
        ["BB", "CPI", "JTI", "tmp", "func_begin", "func_end", "pcrel_hi", "PC", "exception", "loh"];
    let code =
        [" ## ", "\t## ", " # ", "\t# ", " // ", "\t// ", " ; ", "\t; ", " @ ", "\t@ ", " ! "]
            .iter()
            .fold(line, |code, sign| code.split_once(sign).map_or(code, |(code, _)| code));
    // Newer versions leave out the byte that X86 is padded with.
    let code = code
        .strip_suffix(", 0x90")
        .filter(|code| code.trim_start().starts_with(".p2align"))
        .unwrap_or(code);
    let mut plain = String::with_capacity(code.len());
    for character in code.split_whitespace().flat_map(|word| word.chars().chain([' '])) {
        let is_a_labels = || {
            NUMBERED.iter().any(|name| {
                plain.strip_suffix(name).is_some_and(|it| it.ends_with(['L', '$', '_', '.']))
            })
        };
        if !character.is_ascii_digit() || !is_a_labels() {
            plain.push(character);
        }
    }
    plain.pop();
    plain
}
