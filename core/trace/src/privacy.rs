//! Keeping the names of people's home folders out of files that get passed on.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::scan::pattern;
use crate::{Settings, Trace};

/// Anybody's home folder, as a trace may come from another machine, and this user's wherever it is.
static FOLDER: LazyLock<String> = LazyLock::new(|| {
    let own = dirs::home_dir().map(|home| home.display().to_string()).filter(|home| home.len() > 1);
    let own = own
        .map(|home| format!(r"{}(?-u:\b)|", regex::escape(home.trim_end_matches('/'))))
        .unwrap_or_default();
    let name = r#"[^/\\\s"'`:<>&,;()]+"#;
    // IR writes a backslash as `\5C`.
    let backslash = r"(?:\\5[Cc]|\\)+";
    format!(
        r"(?:{own}/(?:home|Users)/{name}|/root(?-u:\b)|[A-Za-z]:{backslash}Users{backslash}{name})"
    )
});

static ANYWHERE: LazyLock<Regex> = LazyLock::new(|| pattern(&FOLDER));

/// A quick test, for text in any quoting, of whether [`scrubbed`] could have work to do.
pub(crate) fn may_name_a_home(text: &str) -> bool {
    ANYWHERE.is_match(text)
}

/// The text with `~` for each home folder. In a string constant of IR, whose type states its
/// length, slashes make up the rest.
pub fn scrubbed(text: &str) -> Cow<'_, str> {
    static IN_TEXT: LazyLock<Regex> = LazyLock::new(|| {
        // A path starts after a separator, a flag such as `-isystem`, `..` or an escaped character.
        let before = r"^|[^\w./~-]|(?:^|[^\w./])-[A-Za-z]+|file://|\.\.|\\(?:[nt]|[0-9A-F]{2,3})";
        pattern(&format!(r#"(\] c"[^"]*")|({before}){}"#, *FOLDER))
    });
    IN_TEXT.replace_all(text, |found: &Captures<'_>| match found.get(1) {
        Some(constant) => ANYWHERE
            .replace_all(constant.as_str(), |folder: &Captures<'_>| {
                format!("{:/<1$}", "~", folder[0].replace(r"\\", "/").replace(r"\5C", "/").len())
            })
            .into_owned(),
        None => format!("{}~", &found[2]),
    })
}

/// Scrubs what pictures show and what gets quoted, which scrubbing the finished text would miss.
pub fn without_home_folders(trace: &Trace) -> Trace {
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
    for text in messages.chain(trace.source.settings.iter_mut().flat_map(Settings::paths_mut)) {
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
        assert_eq!(scrubbed(r"C:\5CUsers\5Ckim\5Ca -isystem/home/kim/i"), r"~\5Ca -isystem~/i");
        assert_eq!(scrubbed(r"x\n/home/kim/a ../home/kim/a"), r"x\n~/a ..~/a");
        assert_eq!(scrubbed("<b>/home/kim</b> my-app/home/page"), "<b>~</b> my-app/home/page");
        assert_eq!(scrubbed("/srv/home/shared /rootfs/a"), "/srv/home/shared /rootfs/a");
    }

    #[test]
    fn a_string_constant_keeps_its_length() {
        let ir = r#"@at = constant [18 x i8] c"in/home/kim/lib.rs" ; /home/kim/a"#;
        assert_eq!(scrubbed(ir), r#"@at = constant [18 x i8] c"in~/////////lib.rs" ; ~/a"#);
    }
}
