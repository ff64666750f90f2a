//! Puts each machine instruction on a line of its own again.

use std::sync::LazyLock;

use dagscope_trace::scan::pattern;
use regex::Regex;

use super::Line;
use crate::machine::DEFINITION;
use crate::passes::COPY_PROPAGATION;

/// Where an instruction starts in running text.
static START: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?-u:\b)[0-9]+B[ \t]+[%$A-Za-z]|{DEFINITION}")));
/// An end that no instruction has.
static UNFINISHED: LazyLock<Regex> = LazyLock::new(|| {
    let result = r"(?:^|[0-9]B)[ \t]*%[0-9]+:[a-z0-9_]+(?: >+)*";
    pattern(&format!(
        r"(?:::|,|=| (?:COPY|killed|undef|renamable|dead|implicit|implicit-def)|[0-9]B|{result})$"
    ))
});
/// A start that no instruction has.
static CONTINUATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:::|= |\((?:load|store|volatile|dereferenceable) |[%$][^ ]+(?:,? *$|, [^=]*$| ::)|-?[0-9]+(?:,|$)|implicit)",
    )
});
/// A result whose `=` a mail archive ate.
static NO_EQUALS: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"((?:^|[0-9]B)[ \t]*%[0-9]+:[a-z0-9_]+)(?: >+)* ([A-Z])"));
static VIRTUAL_REGISTER: LazyLock<Regex> = LazyLock::new(|| pattern(r"%[0-9]+:[a-z]|%vreg[0-9]"));

pub(super) fn restore(lines: Vec<Line>) -> Vec<Line> {
    let mut joined: Vec<(Line, bool)> = Vec::with_capacity(lines.len());
    for line in lines {
        let is_code =
            VIRTUAL_REGISTER.is_match(&line.text) || line.text.starts_with(COPY_PROPAGATION);
        match joined.last_mut() {
            Some((last, true)) if continues(&last.text, &line.text) => {
                last.text.extend([" ", line.text.trim_ascii()])
            }
            _ => joined.push((line, is_code)),
        }
    }
    joined
        .into_iter()
        .flat_map(|(line, is_code)| {
            if is_code && !line.text.starts_with(COPY_PROPAGATION) {
                split(&line)
            } else {
                vec![line]
            }
        })
        .collect()
}

fn continues(line: &str, next: &str) -> bool {
    /// Only the end matters, and a line may have grown long.
    const TAIL: usize = 200;
    let (line, next) = (line.trim_ascii_end(), next.trim_ascii());
    let tail = &line[line.floor_char_boundary(line.len().saturating_sub(TAIL))..];
    let is_open = tail.rfind('(').is_some_and(|open| !tail[open..].contains(')'));
    !next.is_empty() && (is_open || UNFINISHED.is_match(tail) || CONTINUATION.is_match(next))
}

fn split(line: &Line) -> Vec<Line> {
    let text = NO_EQUALS.replace_all(&line.text, "$1 = $2");
    let mut starts = vec![0];
    let mut from = 0;
    while let Some(found) = START.find_at(&text, from) {
        // A slot index and the instruction after it are one.
        let before = text[starts[starts.len() - 1]..found.start()].trim_ascii();
        let is_index = before.strip_suffix('B').is_some_and(|index| index.parse::<u32>().is_ok());
        if !before.is_empty() && !is_index && !before.ends_with(',') {
            starts.push(found.start());
        }
        from = text.floor_char_boundary(found.end() - 1).max(found.start() + 1);
    }
    // One instruction in a sentence is only mentioned.
    if starts.len() == 2
        && START.find_iter(&text).count() == 1
        && !text[starts[1]..].starts_with(|c: char| c.is_ascii_digit())
    {
        starts.pop();
    }
    starts.push(text.len());
    starts.windows(2).map(|pair| line.with(text[pair[0]..pair[1]].trim_ascii_end())).collect()
}
