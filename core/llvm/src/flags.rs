//! Which of a file's flags llc or opt may be given, and how they combine with the user's own.
//!
//! A file comes from a stranger, so a flag passes only when it is known to be harmless: it is one
//! of a few that take text, or the program itself says that it takes nothing, a number or one of a
//! list of words. Such a flag cannot name a file, a plugin or a program.

use std::cell::OnceCell;
use std::path::Path;

use dagscope_trace::Monitor;
use rustc_hash::FxHashMap;

use super::find::ask;

/// Flags that take free text, and are known to use it as no path.
const TAKE_TEXT: &[&str] = &[
    "mtriple",
    "march",
    "mcpu",
    "mtune",
    "mattr",
    "target-abi",
    "relocation-model",
    "code-model",
    "data-layout",
    "filetype",
    "O",
    "M",
    "x",
    "p",
    "passes",
    "aa-pipeline",
    "run-pass",
    "start-after",
    "start-before",
    "stop-after",
    "stop-before",
    "debug-counter",
    "print-after",
    "print-before",
    "filter-print-funcs",
    "print-bfi-func-name",
    "pass-remarks",
    "pass-remarks-missed",
    "pass-remarks-analysis",
    "pass-remarks-filter",
    "pass-remarks-format",
    "pass-remarks-hotness-threshold",
    "amdgpu-sched-strategy",
    "basic-block-sections",
    "bbsections-cold-text-prefix",
    "binutils-version",
    "break-anti-dependencies",
    "mips32-function-mask",
    "ms-secure-hotpatch-functions-list",
    "reserve-regs-for-regalloc",
    "spirv-ext",
    "split-dwarf-file",
    "trap-func",
    "x86-align-branch",
];

/// Flags whose value is a file that the program writes beside its output.
pub(super) const NAME_A_FILE: &[&str] =
    &["pass-remarks-output", "info-output-file", "split-dwarf-output"];

/// The one flag that may read a file, if an earlier command of the test wrote it.
pub(super) const READS_A_MADE_FILE: &str = "basic-block-sections";

/// Switches that are common enough to spare asking the program about them.
const COMMON_SWITCHES: &[&str] = &["verify-machineinstrs", "fast-isel", "global-isel", "S"];

/// Flags that only make the program say or check more, and that are of no use in a traced run.
const NEEDLESS: &[&str] = &["debug", "debug-only", "compile-twice"];

/// Words in the name of a flag or a pass that starts a viewer or a diff, or writes files of its own.
const SHOW_OR_WRITE: &[&str] = &["view", "viewbfi", "dot", "gcov", "interactive"];

/// Flags with which llc does not compile in a way that can be followed.
const DERAIL: &[&str] = &["version", "enable-new-pm", "print-pipeline-passes"];

/// The most flags of one line that the program is asked about one by one.
const MAX_QUESTIONS: usize = 32;

/// What a flag takes.
#[derive(Clone, Debug, PartialEq, Eq)]
enum Takes {
    Nothing,
    Number,
    /// One of a list of words, and for some flags nothing.
    Choice,
    Text,
    /// Some value. Of a flag that is defined in TableGen, the help does not say which.
    Unstated,
}

/// A word of a `RUN:` line that the program is not given.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Dropped {
    pub text: String,
    pub reason: &'static str,
    /// Whether the program may compile in another way without it.
    pub matters: bool,
}

/// Asks a program what its flags take.
struct Questions<'a> {
    program: &'a Path,
    monitor: &'a Monitor,
    listed: OnceCell<FxHashMap<String, Takes>>,
    asked: usize,
}

impl Questions<'_> {
    /// `None` for a flag that the program does not have.
    fn takes(&mut self, name: &str) -> Option<Takes> {
        let listed = self.listed.get_or_init(|| listed(self.program, self.monitor)).get(name);
        if let Some(takes) = listed.filter(|takes| **takes != Takes::Unstated) {
            return Some(takes.clone());
        }
        // Even the hidden help omits some. The complaint about a wrong value tells their type, and
        // `--version` ends the run before anything is done with one that is accepted.
        self.asked += 1;
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        if !is_plain || self.asked > MAX_QUESTIONS {
            return None;
        }
        let answer = ask(self.program, &[&format!("-{name}=?"), "--version"], self.monitor).ok()?;
        match read_complaint(&answer.stderr) {
            // In whatever words, a flag that refuses `?` takes no free text.
            Some(Takes::Text) if listed.is_some() && answer.stderr.contains(name) => {
                Some(Takes::Number)
            }
            takes => takes,
        }
    }
}

fn listed(program: &Path, monitor: &Monitor) -> FxHashMap<String, Takes> {
    read_help(&ask(program, &["--help-hidden"], monitor).unwrap_or_default().stdout)
}

/// Whether the program's help has this flag.
pub(super) fn is_listed(program: &Path, name: &str, monitor: &Monitor) -> bool {
    listed(program, monitor).contains_key(name)
}

/// The flags that are harmless to `program`, each as one word, and the rest.
pub(super) fn vet_for(
    program: &Path,
    words: &[String],
    monitor: &Monitor,
) -> (Vec<String>, Vec<Dropped>) {
    let mut questions = Questions { program, monitor, listed: OnceCell::new(), asked: 0 };
    vet(words, |name| questions.takes(name))
}

fn vet(
    words: &[String],
    mut ask: impl FnMut(&str) -> Option<Takes>,
) -> (Vec<String>, Vec<Dropped>) {
    let (mut kept, mut dropped) = (Vec::new(), Vec::new());
    let mut words = words.iter().map(String::as_str).peekable();
    while let Some(word) = words.next() {
        let Some((name, joined)) = split(word) else {
            let reason = "it would name a file to read";
            dropped.push(Dropped { text: word.to_owned(), reason, matters: true });
            continue;
        };
        let takes = match name {
            _ if takes_harmless_text(name) || NAME_A_FILE.contains(&name) => Some(Takes::Text),
            "debug-only" => Some(Takes::Text),
            _ if COMMON_SWITCHES.contains(&name) || NEEDLESS.contains(&name) => {
                Some(Takes::Nothing)
            }
            _ => ask(name),
        };
        // As in llc, `-mattr -vsx` is one flag.
        let is_its_value = |next: &&str| match takes {
            Some(Takes::Nothing) => false,
            Some(Takes::Text | Takes::Number | Takes::Unstated) => true,
            Some(Takes::Choice) | None => !next.starts_with('-'),
        };
        let value = joined.or_else(|| words.next_if(is_its_value));
        let text = match value {
            Some(level) if name == "O" => format!("-O{level}"),
            Some(value) => format!("-{name}={value}"),
            None => format!("-{name}"),
        };
        let is_scratch = |file: &str| file.starts_with("%t") || matches!(file, "-" | "/dev/null");
        if NEEDLESS.contains(&name) || NAME_A_FILE.contains(&name) && value.is_some_and(is_scratch)
        {
            continue;
        }
        match objection(name, value, takes.as_ref()) {
            Some((reason, matters)) => dropped.push(Dropped { text, reason, matters }),
            None => kept.push(text),
        }
    }
    (kept, dropped)
}

/// TableGen gives each of GlobalISel's combiners two flags that list its rules.
fn takes_harmless_text(name: &str) -> bool {
    TAKE_TEXT.contains(&name)
        || ["combiner-only-enable-rule", "combiner-disable-rule"]
            .iter()
            .any(|end| name.ends_with(end))
}

/// Why a flag is not passed on, and whether the compile may differ for it.
fn objection(
    name: &str,
    value: Option<&str>,
    takes: Option<&Takes>,
) -> Option<(&'static str, bool)> {
    let shows_or_writes = |text: &str| {
        text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| SHOW_OR_WRITE.contains(&word))
    };
    let runs_passes = matches!(name, "passes" | "p" | "run-pass");
    Some(match (takes, value) {
        _ if NAME_A_FILE.contains(&name) => ("it would write a file", false),
        _ if name == "print-changed" || shows_or_writes(name) => {
            ("it could start another program or write a file", false)
        }
        (_, Some(passes)) if runs_passes && shows_or_writes(passes) => {
            ("it could start another program or write a file", true)
        }
        (_, Some("0" | "false")) if name == "enable-new-pm" && takes.is_some() => return None,
        _ if DERAIL.contains(&name) || name.starts_with("help") => {
            ("llc would not compile in a way that can be followed", true)
        }
        (None, _) => ("this version does not have it", true),
        (Some(Takes::Text | Takes::Unstated), _) if !takes_harmless_text(name) => {
            ("it takes free text, which could name a file or load code", true)
        }
        // The next word, which is ours, would become its value.
        (Some(Takes::Text | Takes::Number), None) => ("it lacks its value", true),
        (_, Some(value)) if value.contains(['/', '\\', '%', '\0']) || value.starts_with('@') => {
            ("its value could name a file", true)
        }
        _ => return None,
    })
}

/// A flag's name, and the value joined to it.
pub(super) fn split(word: &str) -> Option<(&str, Option<&str>)> {
    let flag = word.strip_prefix("--").or_else(|| word.strip_prefix('-'))?;
    Some(match (flag.split_once('='), flag.strip_prefix('O')) {
        (Some((name, value)), _) => (name, Some(value)),
        (None, Some(level)) if level.len() == 1 => ("O", Some(level)),
        (None, _) => (flag, None),
    })
}

/// The value of the last flag with this name, whether it is joined to it or the next word.
pub fn value_of<'a>(flags: &'a [String], name: &str) -> Option<&'a str> {
    let at = flags.iter().rposition(|flag| split(flag).is_some_and(|(own, _)| own == name))?;
    split(&flags[at])?.1.or(flags.get(at + 1).map(String::as_str))
}

fn read_complaint(complaint: &str) -> Option<Takes> {
    let says = |words: &str| complaint.contains(words);
    if says("Unknown command line argument") {
        None
    } else if says("invalid value for boolean") || says("does not allow a value") {
        Some(Takes::Nothing)
    } else if says("value invalid for") {
        Some(Takes::Number)
    } else if says("Cannot find option named") {
        Some(Takes::Choice)
    } else {
        Some(Takes::Text)
    }
}

fn read_help(help: &str) -> FxHashMap<String, Takes> {
    let mut table: FxHashMap<String, Takes> = FxHashMap::default();
    let mut last = String::new();
    // Deeper lines continue a description.
    for line in help.lines().filter(|line| line.starts_with("  ") && !line.starts_with("       ")) {
        // One style of help has a dash before the description, and the other only spaces.
        let mut words = line.split_whitespace();
        let (flag, value) =
            (words.next().unwrap_or_default(), words.next().filter(|it| it.starts_with('<')));
        let usage = &format!("{flag}{}", value.map_or(String::new(), |value| format!("={value}")));
        if usage.starts_with('=') {
            table.insert(last.clone(), Takes::Choice);
        } else if usage.starts_with('-') {
            let usage = usage.trim_start_matches('-');
            let (name, value) = usage.split_at(usage.find(['=', '[']).unwrap_or(usage.len()));
            let takes = match value.trim_start_matches('=') {
                "" => Takes::Nothing,
                "<int>" | "<uint>" | "<long>" | "<ulong>" | "<number>" | "<N>" => Takes::Number,
                "<value>" => Takes::Unstated,
                words if words.starts_with('<') && words.contains('|') => Takes::Choice,
                _ => Takes::Text,
            };
            name.clone_into(&mut last);
            table.insert(last.clone(), takes);
        }
    }
    table
}

/// Whether one of the user's flags takes the place of this one of the file's. `-march` alone
/// keeps the rest of a triple, as it does in llc, but a triple names an architecture too.
pub(super) fn is_replaced(flag: &str, from_user: &[String]) -> bool {
    let Some((name, _)) = split(flag) else { return false };
    let mut own_names = from_user.iter().filter_map(|own| split(own)).map(|(name, _)| name);
    own_names.any(|own| own == name || (own, name) == ("mtriple", "march"))
}

/// The file's flags that the user's do not replace, and then the user's. llc's output is ours to
/// choose, so `-o` is left out.
pub fn merge(mut from_file: Vec<String>, from_user: &[String]) -> Vec<String> {
    from_file.retain(|flag| !is_replaced(flag, from_user));
    let mut words = from_user.iter();
    while let Some(word) = words.next() {
        match split(word) {
            Some(("o", None)) => drop(words.next()),
            Some(("o", Some(_))) => {}
            Some(("filetype", None)) => {
                from_file.extend(words.next().map(|kind| format!("-filetype={kind}")));
            }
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
  --dwarf-version=<int>           - Dwarf version
  --frame-pointer=<value>         - StackFrame pointer policy
    =all                          -   Keep them all
    =none                         -   Keep none
  --load=<pluginfilename>         - Load a plugin
  --mhvx                          - Enable HVX
  --mhvx=<value>                  - Enable HVX
    =v60                          -   Build for v60
  --min-jump-table-entries=<uint> - The least entries
                                    -load is mentioned in this description
  --print-changed                 - Print changed IR
  --prefetch-hints-file[=<string>] - A file
  --view-edge-bundles             - Pop up a window
";

    fn words(text: &str) -> Vec<String> {
        text.split(' ').map(str::to_owned).collect()
    }

    fn vetted(text: &str) -> (Vec<String>, Vec<Dropped>) {
        vet(&words(text), |name| read_help(HELP).get(name).cloned())
    }

    #[test]
    fn ordinary_flags_pass_without_asking_llc() {
        let flags = "--mtriple riscv32 -mattr -c -O=0 -O3 -fast-isel=false -filetype obj \
            -start-after=codegenprepare -debug-only=isel -pass-remarks-output=%t.yaml";
        let (kept, dropped) = vet(&words(flags), |_| unreachable!());
        let expected = "-mtriple=riscv32 -mattr=-c -O0 -O3 -fast-isel=false -filetype=obj \
            -start-after=codegenprepare";
        assert_eq!((kept, dropped), (words(expected), vec![]));
    }

    #[test]
    fn switches_numbers_and_choices_pass_when_llc_lists_them() {
        let flags = "-combiner-store-merging -min-jump-table-entries 2 -frame-pointer all -mhvx \
            -dwarf-version=4";
        let expected = "-combiner-store-merging -min-jump-table-entries=2 -frame-pointer=all -mhvx \
            -dwarf-version=4";
        assert_eq!(vetted(flags), (words(expected), vec![]));
    }

    #[test]
    fn help_from_tablegen_is_read_too() {
        let help = read_help(
            "  --fast               Be quick\n  --limit=<value>      At most so many - or none\n  \
             --mode=<on|off|auto> How\n",
        );
        let takes = ["fast", "limit", "mode"].map(|name| help[name].clone());
        assert_eq!(takes, [Takes::Nothing, Takes::Unstated, Takes::Choice]);
    }

    #[test]
    fn nothing_that_could_name_a_file_or_a_program_passes() {
        for (flags, matters) in [
            ("-load plugin.so", true),
            ("--load=1", true),
            ("-load", true),
            ("@flags.txt", true),
            ("other.ll", true),
            ("--", true),
            ("-I headers", true),
            ("-prefetch-hints-file", true),
            ("-mcpu=../cpu", true),
            ("-basic-block-sections=/etc/passwd", true),
            ("-mtriple @flags.txt", true),
            ("-mtriple", true),
            ("-min-jump-table-entries", true),
            ("-passes=function(view-cfg)", true),
            ("-passes=insert-gcov-profiling", true),
            ("-unheard-of", true),
            ("-pass-remarks-output=notes", false),
            ("-view-edge-bundles", false),
            ("-print-changed", false),
        ] {
            let (kept, dropped) = vetted(flags);
            assert_eq!((kept.len(), dropped.len()), (0, 1), "{flags}");
            assert_eq!(dropped[0].matters, matters, "{flags}");
        }
    }

    #[test]
    fn the_users_flags_replace_the_files() {
        let from_file = words("-march=x86 -O0 -mattr=+sse2");
        let merged = merge(from_file, &words("-mtriple avr -o out.s -O2"));
        assert_eq!(merged, words("-mattr=+sse2 -mtriple avr -O2"));
    }

    #[test]
    fn an_architecture_keeps_the_rest_of_the_files_triple() {
        let merged = merge(words("-mtriple=armv7-linux-gnueabihf"), &words("-march=thumb"));
        assert_eq!(merged, words("-mtriple=armv7-linux-gnueabihf -march=thumb"));
    }
}
