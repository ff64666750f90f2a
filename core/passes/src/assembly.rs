//! Finding the functions and the instructions in llc's assembly, for any target.

use std::ops::Range;

use dagscope_trace::LineRole;

/// What begins a comment on some target, at the start of a line.
const COMMENT_SIGNS: [&str; 6] = ["#", "//", ";", "@", "!", "*"];

pub fn role(line: &str) -> LineRole {
    let code = line.trim_start();
    let is_comment =
        COMMENT_SIGNS.iter().any(|sign| code.starts_with(sign)) && !is_predicated(code);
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
    let code = [" # ", "\t# ", " // ", "\t// ", " ; ", "\t; ", " @ ", "\t@ ", " ! "]
        .iter()
        .fold(line, |code, sign| code.split_once(sign).map_or(code, |(code, _)| code));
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
