//! Which of a file's flags llc may be given, and how they combine with the user's own.
//!
//! A file comes from a stranger, so a flag passes only when it is known to be harmless: it picks
//! the target, or llc's own help says that it takes nothing, a number or one of a list of words.
//! Such a flag cannot name a file, a plugin or a program.

use rustc_hash::FxHashMap;

/// Flags that take a word of free text, and are known to use it as no path.
const TAKE_A_WORD: &[&str] = &[
    "mtriple",
    "march",
    "mcpu",
    "mtune",
    "mattr",
    "target-abi",
    "relocation-model",
    "code-model",
    "stop-after",
    "stop-before",
    "debug-counter",
    "O",
];

/// Switches that are common enough to spare asking llc about them.
const COMMON_SWITCHES: &[&str] = &["verify-machineinstrs", "fast-isel", "global-isel"];

/// Parts of the names of switches that start a viewer or another program, or keep llc from
/// compiling in the usual way.
const UNWANTED: &[&str] = &[
    "view",
    "dot",
    "print-changed",
    "interactive",
    "help",
    "version",
    "new-pm",
    "compile-twice",
    "print-pipeline",
];

/// What a flag takes, by llc's help.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Takes {
    Nothing,
    Number,
    OneOf(Vec<String>),
    Text,
}

/// A word of a `RUN:` line that llc is not given.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Dropped {
    pub text: String,
    pub reason: &'static str,
}

/// The harmless flags, each as one word, and the rest. `help` gives the text of
/// `llc --help-hidden`, and is called only if that is needed.
pub(super) fn vet(words: &[String], help: impl Fn() -> String) -> (Vec<String>, Vec<Dropped>) {
    let mut table = None;
    let (mut kept, mut dropped) = (Vec::new(), Vec::new());
    let mut words = words.iter().map(String::as_str).peekable();
    while let Some(word) = words.next() {
        let Some((name, joined)) = split(word) else {
            let reason = "it would name a file to read";
            dropped.push(Dropped { text: word.to_owned(), reason });
            continue;
        };
        let takes = if TAKE_A_WORD.contains(&name) || name == "filetype" {
            Some(&Takes::Text)
        } else if COMMON_SWITCHES.contains(&name) {
            Some(&Takes::Nothing)
        } else {
            table.get_or_insert_with(|| read_help(&help())).get(name)
        };
        let wants_next = joined.is_none() && takes != Some(&Takes::Nothing);
        let value = joined.or_else(|| words.next_if(|next| wants_next && !next.starts_with('-')));
        let text = match value {
            Some(level) if name == "O" => format!("-O{level}"),
            Some(value) => format!("-{name}={value}"),
            None => format!("-{name}"),
        };
        match objection(name, value, takes) {
            // The assembly is always wanted as text.
            _ if name == "filetype" => {}
            Some(reason) => dropped.push(Dropped { text, reason }),
            None => kept.push(text),
        }
    }
    (kept, dropped)
}

fn objection(name: &str, value: Option<&str>, takes: Option<&Takes>) -> Option<&'static str> {
    let is_word =
        |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "_+-.,=:".contains(c));
    let fits = match (takes, value) {
        (None, _) => return Some("this llc does not list it"),
        (Some(Takes::Text), _) if !TAKE_A_WORD.contains(&name) => {
            return Some("it takes free text, which could name a file or load code");
        }
        _ if UNWANTED.iter().any(|part| name.contains(part)) => {
            return Some("it could start another program, or keep llc from compiling");
        }
        (Some(Takes::Nothing), None) => true,
        (Some(Takes::Nothing), Some(value)) => {
            matches!(&*value.to_ascii_lowercase(), "" | "0" | "1" | "true" | "false")
        }
        (Some(Takes::Number), Some(value)) => is_word(value),
        (Some(Takes::OneOf(choices)), _) => choices.iter().any(|c| c == value.unwrap_or_default()),
        (Some(Takes::Text), Some(value)) => is_word(value),
        (Some(_), None) => false,
    };
    (!fits).then_some("its value is not one that it takes")
}

/// A flag's name, and the value joined to it.
fn split(word: &str) -> Option<(&str, Option<&str>)> {
    let flag = word.strip_prefix("--").or_else(|| word.strip_prefix('-'))?;
    Some(match (flag.split_once('='), flag.strip_prefix('O')) {
        (Some((name, value)), _) => (name, Some(value)),
        (None, Some(level)) if level.len() == 1 => ("O", Some(level)),
        (None, _) => (flag, None),
    })
}

fn read_help(help: &str) -> FxHashMap<String, Takes> {
    let mut table: FxHashMap<String, Takes> = FxHashMap::default();
    let mut last = String::new();
    // Deeper lines continue a description.
    for line in help.lines().filter(|line| line.starts_with("  ") && !line.starts_with("       ")) {
        let usage = line.split(" - ").next().unwrap_or_default().trim();
        if let Some(choice) = usage.strip_prefix('=') {
            let choice = if choice == "<empty>" { "" } else { choice }.to_owned();
            match table.get_mut(&last) {
                Some(Takes::OneOf(choices)) => choices.push(choice),
                Some(takes) => *takes = Takes::OneOf(vec![choice]),
                None => {}
            }
        } else if usage.starts_with('-') {
            let usage = usage.trim_start_matches('-');
            let (name, value) = usage.split_at(usage.find(['=', ' ', '[']).unwrap_or(usage.len()));
            let takes = match value.trim_start_matches(['=', ' ']) {
                "" => Takes::Nothing,
                "<int>" | "<uint>" | "<long>" | "<ulong>" | "<number>" | "<N>" => Takes::Number,
                _ => Takes::Text,
            };
            name.clone_into(&mut last);
            table.insert(last.clone(), takes);
        }
    }
    table
}

/// The file's flags that the user's do not replace, and then the user's. llc's output is ours to
/// choose, so `-o` is left out.
pub(super) fn merge(mut from_file: Vec<String>, from_user: &[String]) -> Vec<String> {
    fn subject(word: &str) -> Option<&str> {
        split(word).map(|(name, _)| if name == "march" { "mtriple" } else { name })
    }
    from_file.retain(|flag| from_user.iter().all(|own| subject(own) != subject(flag)));
    let mut words = from_user.iter();
    while let Some(word) = words.next() {
        match split(word) {
            Some(("o" | "filetype", None)) => drop(words.next()),
            Some(("o" | "filetype", Some(_))) => {}
            _ => from_file.push(word.clone()),
        }
    }
    from_file
}

#[cfg(test)]
mod tests {
    use super::*;

    const HELP: &str = "OPTIONS:
  -I <string>                     - include search path
  --combiner-store-merging        - Merge stores
  --frame-pointer=<value>         - Frame pointer policy
    =all                          -   Keep them all
    =none                         -   Keep none
  --load=<pluginfilename>         - Load a plugin
  --min-jump-table-entries=<uint> - The least entries
                                    -load is mentioned in this description
  --pass-remarks-output=<filename> - Where remarks go
  --print-changed                 - Print changed IR
  --trap-func[=<string>]          - A name
  --view-edge-bundles             - Pop up a window
";

    fn words(text: &str) -> Vec<String> {
        text.split(' ').map(str::to_owned).collect()
    }

    #[test]
    fn ordinary_flags_pass_without_asking_llc() {
        let flags = words("--mtriple riscv32 -mattr=+m,-c -O=0 -O3 -fast-isel=false -filetype obj");
        let (kept, dropped) = vet(&flags, || unreachable!());
        assert_eq!(kept, words("-mtriple=riscv32 -mattr=+m,-c -O0 -O3 -fast-isel=false"));
        assert_eq!(dropped, []);
    }

    #[test]
    fn switches_numbers_and_choices_pass_when_llc_lists_them() {
        let flags = words("-combiner-store-merging -min-jump-table-entries 2 -frame-pointer=all");
        let (kept, dropped) = vet(&flags, || HELP.to_owned());
        assert_eq!(
            kept,
            words("-combiner-store-merging -min-jump-table-entries=2 -frame-pointer=all")
        );
        assert_eq!(dropped, []);
    }

    #[test]
    fn nothing_that_could_name_a_file_or_a_program_passes() {
        for flags in [
            "-load plugin.so",
            "--load=1",
            "-load",
            "@flags.txt",
            "other.ll",
            "--",
            "-I headers",
            "-pass-remarks-output=notes",
            "-trap-func",
            "-mcpu=../cpu",
            "-mtriple @flags.txt",
            "-mtriple",
            "-min-jump-table-entries",
            "-frame-pointer=some",
            "-combiner-store-merging=maybe",
            "-view-edge-bundles",
            "-print-changed",
            "-unheard-of",
        ] {
            let (kept, dropped) = vet(&words(flags), || HELP.to_owned());
            assert_eq!((kept.len(), dropped.len()), (0, 1), "{flags}");
        }
    }

    #[test]
    fn the_users_flags_replace_the_files() {
        let from_file = words("-march=x86 -O0 -mattr=+sse2");
        let merged = merge(from_file, &words("-mtriple avr -o out.s -O2"));
        assert_eq!(merged, words("-mattr=+sse2 -mtriple avr -O2"));
    }
}
