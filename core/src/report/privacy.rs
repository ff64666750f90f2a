//! Keeping the names of people's home folders out of a public report.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use crate::trace::Trace;

/// Anybody's home folder, as a trace may come from another machine, and this user's wherever it is.
static HOME: LazyLock<Regex> = LazyLock::new(|| {
    let own = dirs::home_dir().map(|home| home.display().to_string()).filter(|home| home.len() > 1);
    let own = own
        .map(|home| format!(r"{}\b|", regex::escape(home.trim_end_matches('/'))))
        .unwrap_or_default();
    let name = r#"[^/\\\s"'`:]+"#;
    let pattern = format!(
        r"(^|[^\w./~-]|-[A-Z])(?:{own}/(?:home|Users)/{name}|/root\b|[A-Za-z]:\\+Users\\+{name})"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

pub(super) fn scrubbed(text: &str) -> Cow<'_, str> {
    HOME.replace_all(text, "$1~")
}

/// Scrubs what pictures show and what gets quoted, which scrubbing the finished text would miss.
pub(super) fn without_home_folders(trace: &Trace) -> Trace {
    let mut trace = trace.clone();
    trace.source.title = scrubbed(&trace.source.title).into();
    trace.source.target = scrubbed(&trace.source.target).into();
    for file in &mut trace.files {
        file.name = scrubbed(&file.name).into();
    }
    let messages = trace
        .findings
        .iter_mut()
        .flat_map(|finding| finding.notes.iter_mut().chain([&mut finding.message]));
    for text in messages.chain(&mut trace.source.command) {
        *text = scrubbed(text).into_owned();
    }
    trace
}

#[cfg(test)]
mod tests {
    use super::scrubbed;

    #[test]
    fn home_folders_become_a_tilde() {
        assert_eq!(scrubbed("/home/kim/llvm/bin/llc -I/Users/kim/x"), "~/llvm/bin/llc -I~/x");
        assert_eq!(scrubbed(r#"file: "C:\Users\kim\a.c""#), r#"file: "~\a.c""#);
        assert_eq!(scrubbed("/srv/home/shared /rootfs/a"), "/srv/home/shared /rootfs/a");
    }
}
