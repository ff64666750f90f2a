//! The IR in a text that has no DAG.

use std::sync::LazyLock;

use dagscope_trace::scan::pattern;
use regex::Regex;
use rustc_hash::FxHashSet;

use super::{Line, markup, prefix};

/// A line that can stand at the top of a module. The first group is what it defines.
static TOP_LEVEL: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#"(?:"[^"]*"|[-\w.$]+)"#;
    let function = format!(r"(?:define|declare) [^@]*(@{name})\(");
    let other = format!(
        r#"(target (?:triple|datalayout)|attributes #[0-9]+|[@!]{name}) = |(%{name}) = type "#
    );
    pattern(&format!("^(?:{function}|{other})"))
});

/// A call of llc, in a `RUN:` line, at a prompt, in a stack dump or as code in a sentence. The group
/// is its arguments.
static COMMAND: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?:^\s*|RUN: |[$%>] |arguments: |`)(?:not (?:--crash )?)?\S*\bllc(?:-\d+)? ([^`|>;&]*)",
    )
});
/// The flags that people part from their value with a space.
const TAKE_A_WORD: [&str; 7] =
    ["mtriple", "march", "mcpu", "mattr", "target-abi", "relocation-model", "code-model"];

/// The module that the text's functions and declarations make, each taken once, under a `RUN:` line
/// with the flags of the text's first call of llc.
pub(crate) fn embedded_ir(text: &str) -> Option<String> {
    let mut lines = prefix::strip(&markup::decode(text, 1));
    // Where a function is also quoted, the least quoted copy is the least damaged.
    lines.sort_by_key(|line| line.depth);
    let mut module = lines.iter().find_map(|line| run_line(&line.text)).unwrap_or_default();
    let mut names = FxHashSet::default();
    let mut has_function = false;
    for (index, line) in lines.iter().enumerate() {
        let text = line.text.trim_ascii();
        let Some(found) = TOP_LEVEL.captures(text) else { continue };
        let is_function = text.starts_with("define ");
        let body = if is_function { body(&lines[index + 1..]) } else { Some(&[][..]) };
        let Some(body) = body else { continue };
        if names.insert(found.iter().skip(1).flatten().next().map(|name| name.as_str())) {
            has_function |= is_function;
            module.extend([text, "\n"]);
            module.extend(body.iter().flat_map(|line| [line.text.as_str(), "\n"]));
        }
    }
    has_function.then_some(module)
}

fn run_line(text: &str) -> Option<String> {
    let mut words = COMMAND.captures(text)?.get(1)?.as_str().split_whitespace();
    let mut flags = String::new();
    while let Some(word) = words.next() {
        let name = word.trim_start_matches('-');
        if name == word
            || name.is_empty()
            || name == "o"
            || name.starts_with("o=")
            || name == "version"
        {
            continue;
        }
        let value = TAKE_A_WORD.contains(&name).then(|| words.next()).flatten();
        flags += &value.map_or_else(|| format!(" {word}"), |value| format!(" {word}={value}"));
    }
    (!flags.is_empty()).then(|| format!("; RUN: llc{flags} < %s\n"))
}

/// The lines up to a function's closing brace, unless they are cut short or part of a patch.
fn body(lines: &[Line]) -> Option<&[Line]> {
    let ends = |line: &Line| {
        let text = line.text.trim_ascii();
        text == "}" || text.starts_with("define ") || text.starts_with(['+', '-', '@'])
    };
    let last = lines.iter().position(ends)?;
    (lines[last].text.trim_ascii() == "}").then(|| &lines[..=last])
}
