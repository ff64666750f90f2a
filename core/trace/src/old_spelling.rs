//! What LLVM 5 and earlier spell otherwise. A log is put right as it is read, so nothing else needs
//! to know.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::scan::pattern;

/// `ch,flag` as `ch,glue`.
pub fn types(list: &str) -> Cow<'_, str> {
    if !list.ends_with("flag") {
        return list.into();
    }
    let names = list.split(',').map(|name| if name == "flag" { "glue" } else { name });
    names.collect::<Vec<&str>>().join(",").into()
}

/// ` %vreg4` as ` %4`.
pub fn details(details: &str) -> Cow<'_, str> {
    details.strip_prefix(" %vreg").map_or(details.into(), |number| format!(" %{number}").into())
}

/// `%vreg4<def> = COPY %vreg2<kill>; SPERC:%vreg4 GPRC:%vreg2` as `%4:sperc = COPY killed %2:gprc`.
pub fn instruction(line: &str) -> Cow<'_, str> {
    static CLASSES: LazyLock<Regex> = LazyLock::new(|| pattern(r" (\w+):((?:%vreg[0-9]+,?)+)"));
    static REGISTER: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(%vreg([0-9]+))(?::(\w+))?(?:<([\w,-]*)>)?"));
    if !line.contains("%vreg") {
        return line.into();
    }
    let mut classes = rustc_hash::FxHashMap::default();
    for (_, [class, registers]) in CLASSES.captures_iter(line).map(|found| found.extract()) {
        classes.extend(registers.split(',').map(|register| (register, class)));
    }
    let respell = |found: &Captures<'_>| {
        let is_killed = found.get(4).is_some_and(|marks| marks.as_str().contains("kill"));
        let mut register = format!("{}%{}", if is_killed { "killed " } else { "" }, &found[2]);
        if let Some(subregister) = found.get(3) {
            register += &format!(".{}", subregister.as_str());
        }
        if let Some(class) = classes.get(&found[1]) {
            register += &format!(":{}", class.to_ascii_lowercase());
        }
        register
    };
    let code = CLASSES.replace_all(line, "");
    REGISTER.replace_all(code.trim_end_matches(';'), respell).into_owned().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn old_text_reads_as_new() {
        assert_eq!(types("i32,ch,flag"), "i32,ch,glue");
        assert_eq!(details(" %vreg12"), " %12");
        assert_eq!(
            instruction(
                "%vreg4<def> = ADD %vreg2<kill>, %vreg3:sub_32; GPRC:%vreg4,%vreg2 G8RC:%vreg3"
            ),
            "%4:gprc = ADD killed %2:gprc, %3.sub_32:g8rc"
        );
    }
}
