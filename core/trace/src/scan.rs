//! What the readers of LLVM's text share.

use regex::Regex;

/// Compiles a pattern of our own, never one from the input.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// The length of `text` up to the bracket that closes its first one. Quoted names do not count.
#[inline]
pub fn balanced(text: &str, open: u8, close: u8) -> Option<usize> {
    let mut depth = 0_usize;
    let mut quoted = false;
    for (index, byte) in text.bytes().enumerate() {
        if byte == b'"' {
            quoted = !quoted;
        } else if byte == open && !quoted {
            depth += 1;
        } else if byte == close && !quoted {
            depth = depth.checked_sub(1)?;
            if depth == 0 {
                return Some(index + 1);
            }
        }
    }
    None
}
