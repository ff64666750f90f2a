//! The rule for make in which a compiler lists the files that it read.

use std::path::PathBuf;

/// What the first rule's target depends on.
pub(super) fn prerequisites(rules: &str) -> Vec<PathBuf> {
    let joined = rules.replace("\\\n", " ");
    let first = joined.lines().next().and_then(|rule| rule.split_once(": "));
    // No path holds a NUL, so it can stand for the spaces that are part of one.
    let list = first.map_or("", |(_, list)| list).replace("\\ ", "\0").replace("\\#", "#");
    list.split_ascii_whitespace()
        .map(|it| it.replace('\0', " ").replace("$$", "$").into())
        .collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn odd_names_are_read_back() {
        let rule = "a.ll: it's.c /usr/include/stdio.h \\\n /my\\ tree/\\#$$.h\n\nit's.c:\n";
        let expected = ["it's.c", "/usr/include/stdio.h", "/my tree/#$.h"];
        assert_eq!(super::prerequisites(rule), expected.map(std::path::PathBuf::from));
    }
}
