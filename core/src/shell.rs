//! Commands as a person would type them.

/// A word that a POSIX shell reads back unchanged, but for a home folder. Most flags need no quotes,
/// although they hold `=` or `,`.
pub(crate) fn quoted(word: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./=,+:@%".contains(c);
    match word.strip_prefix("~/") {
        Some(rest) => format!("~/{}", quoted(rest)),
        None if !word.is_empty() && word.chars().all(is_plain) => word.to_owned(),
        None => shlex::try_quote(&word.replace('\0', "")).unwrap_or_default().into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_read_back() {
        for word in ["-mtriple=avr", "a b.ll", "$(reboot)", "it's", ""] {
            assert_eq!(shlex::split(&quoted(word)).unwrap(), [word]);
        }
        assert_eq!(quoted("-mattr=+m,+c"), "-mattr=+m,+c");
    }
}
