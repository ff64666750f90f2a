//! The IR in a text that has no DAG.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashSet;

use super::{markup, prefix};
use crate::log::syntax::pattern;

/// A line that can stand at the top of a module. The first group is what it defines.
static TOP_LEVEL: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#"(?:"[^"]*"|[-\w.$]+)"#;
    let function = format!(r"(?:define|declare) [^@]*(@{name})\(");
    let other = format!(
        r#"(target (?:triple|datalayout)|attributes #[0-9]+|[@!]{name}) = |(%{name}) = type "#
    );
    pattern(&format!("^(?:{function}|{other})"))
});

/// The module that the text's functions and declarations make, each taken once.
pub(in crate::log) fn embedded_ir(text: &str) -> Option<String> {
    let mut lines = prefix::strip(&markup::decode(text, 1));
    // Where a function is also quoted, the least quoted copy is the least damaged.
    lines.sort_by_key(|line| line.depth);
    let mut module = String::new();
    let mut names = FxHashSet::default();
    let mut has_function = false;
    let mut next = 0;
    while let Some(line) = lines.get(next) {
        let text = line.text.trim_ascii();
        let mut end = next + 1;
        if let Some(found) = TOP_LEVEL.captures(text) {
            let is_function = text.starts_with("define ");
            if is_function {
                let ends = |text: &str| text == "}" || text.starts_with("define ");
                let length = lines[end..].iter().position(|line| ends(line.text.trim_ascii()));
                match length.filter(|length| lines[end + length].text.trim_ascii() == "}") {
                    Some(length) => end += length + 1,
                    None => {
                        next = end;
                        continue;
                    }
                }
            }
            let name = found.iter().skip(1).flatten().next().map(|name| name.as_str());
            if names.insert(name) {
                has_function |= is_function;
                module.extend([text, "\n"]);
                module.extend(
                    lines[next + 1..end].iter().flat_map(|line| [line.text.as_str(), "\n"]),
                );
            }
        }
        next = end;
    }
    has_function.then_some(module)
}
