//! The grammar of what LLVM prints. Nothing here keeps state between lines.

pub(super) mod node;
pub(super) mod record;

/// The decimal number at the start of `text`, and what follows it.
pub(super) fn number(text: &str) -> Option<(u32, &str)> {
    let mut value = 0_u32;
    let mut digits = 0;
    for byte in text.bytes().take_while(u8::is_ascii_digit) {
        value = value.checked_mul(10)?.checked_add(u32::from(byte - b'0'))?;
        digits += 1;
    }
    (digits > 0).then(|| (value, &text[digits..]))
}

/// Whether a line stands for lines that were left out.
pub(super) fn is_elision(line: &str) -> bool {
    let words = line.to_ascii_lowercase();
    let is_bracketed = line.starts_with(['[', '<', '(']) && line.ends_with([']', '>', ')']);
    let says_so = ["snip", "omit", "trunc", "cut", "more"].iter().any(|word| words.contains(word));
    let has_dots = line.contains("..") || line.contains(['…', '⋮']) || line.contains(". . .");
    line.len() < 60
        && ((has_dots && (says_so || !line.contains(char::is_alphanumeric)))
            || (is_bracketed && says_so))
}
