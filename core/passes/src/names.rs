//! What a pass is called, and what kind of pass it is.

use dagscope_trace::{CodeForm, StageKind};

/// llc's name for the pass with this title. For one that has none, its title in one word.
pub fn name_of(title: &str) -> String {
    let mut known =
        include_str!("../pass-names.txt").lines().filter_map(|line| line.split_once(' '));
    match known.find(|(_, own)| *own == title) {
        Some((name, _)) => name.to_owned(),
        None if !title.contains(' ') && title.contains('-') => title.to_owned(),
        None => Vec::from_iter(
            title.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()),
        )
        .join("-")
        .to_lowercase(),
    }
}

/// `form` is that of the code that it is given.
pub(crate) fn kind_of(name: &str, title: &str, form: Option<CodeForm>) -> StageKind {
    let is_named = |words: &[&str]| words.iter().any(|word| name.ends_with(word));
    match form {
        _ if title.contains("Assembly Printer") => StageKind::Emit,
        _ if is_named(&["irtranslator", "ir-translator"]) => StageKind::Build,
        _ if is_named(&["instruction-select"]) || title.contains("Instruction Selection") => {
            StageKind::Select
        }
        _ if is_named(&[
            "legalizer-combiner",
            "regbank-combiner",
            "legalizer-lowering",
            "loadstore-opt",
        ]) =>
        {
            StageKind::Combine
        }
        _ if is_named(&["legalizer", "regbanklegalize"]) => StageKind::Legalize,
        Some(CodeForm::Ir) => StageKind::Ir,
        _ => StageKind::Machine,
    }
}
