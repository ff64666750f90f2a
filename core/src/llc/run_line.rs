//! The llc commands in a file's lit `RUN:` lines. They are only read, never run.

use std::fmt;

/// One call of llc in a `RUN:` line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunLine {
    /// The line on which it starts, counted from 1.
    pub line: u32,
    /// Its flags as written, less input, output and redirections. They have not been vetted.
    pub flags: Vec<String>,
    /// The words that a `sed` before it replaces, as many tests do to share one file among targets.
    pub(super) substitutions: Vec<(String, String)>,
    /// A program before it whose work we do not imitate.
    pub(super) skipped: Option<String>,
}

impl fmt::Display for RunLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("llc")?;
        self.flags.iter().try_for_each(|flag| write!(f, " {flag}"))
    }
}

/// The calls of llc in the `RUN:` lines of this IR, in the order that
/// [`LlcOptions::run_line`](crate::LlcOptions::run_line) counts.
pub fn run_lines(ir: &str) -> Vec<RunLine> {
    let mut found = Vec::new();
    let mut continued: Option<(u32, String)> = None;
    for (number, line) in (1..).zip(ir.lines()) {
        let Some(text) = run_text(line) else { continue };
        let (first, mut script) = continued.take().unwrap_or((number, String::new()));
        script.push_str(text.strip_suffix('\\').unwrap_or(text));
        if text.ends_with('\\') {
            script.push(' ');
            continued = Some((first, script));
        } else {
            read_script(first, &script, &mut found);
        }
    }
    found
}

fn run_text(line: &str) -> Option<&str> {
    let comment = line.trim_start().strip_prefix(';')?;
    Some(comment.trim_start_matches([';', ' ', '\t']).strip_prefix("RUN:")?.trim())
}

fn read_script(line: u32, script: &str, found: &mut Vec<RunLine>) {
    let blank = RunLine { line, flags: Vec::new(), substitutions: Vec::new(), skipped: None };
    let mut call = blank.clone();
    for (command, is_piped) in commands(script) {
        let words = shlex::split(command).unwrap_or_default();
        let Some((program, arguments)) = without_wrappers(&words).split_first() else { continue };
        let name = program.rsplit('/').next().unwrap_or(program);
        if name == "llc" || name.starts_with("llc-") || name.starts_with("%llc") {
            found.push(RunLine { flags: flags_among(arguments), ..call.clone() });
        } else if let Some(pairs) = substitutions(arguments).filter(|_| name == "sed") {
            call.substitutions.extend(pairs);
        } else if !matches!(name, "cat" | "llvm-as" | "llvm-dis") {
            call.skipped = Some(name.to_owned());
        }
        if !is_piped {
            call = blank.clone();
        }
    }
}

/// The commands of a script, each with whether it is piped into the next.
fn commands(script: &str) -> Vec<(&str, bool)> {
    let mut commands = Vec::new();
    let (mut start, mut quote, mut previous) = (0, None, ' ');
    for (at, character) in script.char_indices() {
        match (quote, character) {
            _ if previous == '\\' => {}
            (Some(open), _) if open == character => quote = None,
            (None, '"' | '\'') => quote = Some(character),
            (None, '&') if previous == '>' || script[at..].starts_with("&>") => {}
            (None, '|' | ';' | '&') => {
                let is_piped = character == '|' && !script[at..].starts_with("||");
                commands.push((&script[start..at], is_piped));
                start = at + 1;
            }
            _ => {}
        }
        previous = character;
    }
    commands.push((&script[start..], false));
    commands
}

/// Skips `not`, `not --crash`, `env NAME=VALUE` and lit's `%if … %{`.
fn without_wrappers(words: &[String]) -> &[String] {
    let words = &words[words.iter().position(|word| word == "%{").map_or(0, |at| at + 1)..];
    let is_wrapper =
        |word: &&String| matches!(word.as_str(), "not" | "--crash" | "env") || word.contains('=');
    &words[words.iter().take_while(is_wrapper).count()..]
}

fn flags_among(arguments: &[String]) -> Vec<String> {
    let mut flags = Vec::new();
    let mut words = arguments.iter().map(String::as_str).take_while(|word| *word != "%}");
    while let Some(word) = words.next() {
        let redirection = word.trim_start_matches(['1', '2', '&']);
        if matches!(word, "-o" | "--o") || matches!(redirection, "<" | ">" | ">>") {
            words.next();
        } else if !(redirection.starts_with(['<', '>'])
            || matches!(word, "%s" | "-" | "-o-")
            || word.starts_with("-o=")
            || word.starts_with("%t"))
        {
            flags.push(word.to_owned());
        }
    }
    flags
}

/// What `sed` with these arguments does, if it only replaces plain words throughout.
fn substitutions(arguments: &[String]) -> Option<Vec<(String, String)>> {
    let is_plain =
        |text: &str| text.chars().all(|c| c.is_ascii_alphanumeric() || "_-; ".contains(c));
    let scripts =
        arguments.iter().filter(|word| !matches!(word.as_str(), "-e" | "%s" | "<" | "<%s"));
    scripts
        .map(|script| match script.split('/').collect::<Vec<_>>()[..] {
            ["s", from, to, "g"] if !from.is_empty() && is_plain(from) && is_plain(to) => {
                Some((from.to_owned(), to.to_owned()))
            }
            _ => None,
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(ir: &str) -> Vec<String> {
        run_lines(ir).iter().map(|run| format!("{}: {run}", run.line)).collect()
    }

    #[test]
    fn reads_the_usual_forms_of_llvms_tests() {
        let ir = "; NOTE: generated\n\
            ; RUN: llc < %s -mtriple=x86_64-- -mattr=+avx2 | FileCheck %s --check-prefixes=A,B\n\
            ; RUN: llc -mtriple riscv32 -verify-machineinstrs \\\n\
            ; RUN:   -target-abi ilp32d <%s \\\n\
            ; RUN:   | FileCheck %s\n\
            ;RUN: not --crash llc -O0 %s -o /dev/null 2>&1|FileCheck %s\n\
            ; RUN: opt -S %s | FileCheck %s\n\
            ;; RUN: env A=b llc -mcpu='a|b' %s -o - 2> %t.err && llc -O3 %s > %t\n\
            ; RUN: %if ptxas %{ llc < %s -march=nvptx | %ptxas-verify %}\n\
            ; XRUN: llc -O1\n";
        let expected = [
            "2: llc -mtriple=x86_64-- -mattr=+avx2",
            "3: llc -mtriple riscv32 -verify-machineinstrs -target-abi ilp32d",
            "6: llc -O0",
            "8: llc -mcpu=a|b",
            "8: llc -O3",
            "9: llc -march=nvptx",
        ];
        assert_eq!(shown(ir), expected);
    }

    #[test]
    fn imitates_a_plain_sed_and_no_other_program() {
        let runs = run_lines(
            "; RUN: sed 's/iXLen/i32/g' %s | llc -mtriple=riscv32\n\
             ; RUN: sed -e 's/i.*/x/g' %s | llc\n\
             ; RUN: opt -O2 %s | llc\n\
             ; RUN: rm -f %t; llc %s\n",
        );
        assert_eq!(runs[0].substitutions, [("iXLen".to_owned(), "i32".to_owned())]);
        let skipped: Vec<_> = runs.iter().map(|run| run.skipped.as_deref()).collect();
        assert_eq!(skipped, [None, Some("sed"), Some("opt"), None]);
    }

    #[test]
    fn broken_lines_give_nothing() {
        assert!(shown("; RUN: llc 'open\n; RUN:\n; RUN: | | &\n; RUN: llc \\").is_empty());
    }
}
