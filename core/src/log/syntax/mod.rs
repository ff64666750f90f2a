//! The grammar of what LLVM prints. Nothing here keeps state between lines.

pub(super) mod node;
pub(super) mod record;
pub(super) mod stop;

/// The decimal number at the start of `text`, and what follows it.
pub(super) fn number(text: &str) -> Option<(u32, &str)> {
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    Some((text[..digits].parse().ok()?, &text[digits..]))
}

/// Compiles one of this module's own patterns.
pub(super) fn pattern(source: &str) -> regex::Regex {
    regex::Regex::new(source).expect("the pattern is valid")
}
