//! The llc commands in a file's lit `RUN:` lines, and the input that lit would give each.
//!
//! The lines are read, and never given to a shell. [`script`] follows what each command would
//! write, and [`material`] then makes just what one call of llc reads.

mod material;
mod script;
mod sed;
mod shell;

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, LazyLock};

use dagscope_trace::scan::pattern;
use regex::{Captures, Regex};

pub(super) use material::{Material, Tool, Workshop};

/// One call of llc in a `RUN:` line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RunLine {
    /// The line on which it starts, counted from 1.
    pub line: u32,
    /// Its flags as written, less input, output and redirections. They have not been vetted.
    pub flags: Vec<String>,
    /// Whether lit expects it to fail: it follows `not`, `||` follows it, or the file says
    /// `XFAIL: *`.
    pub expects_failure: bool,
    /// Whether it follows `not`, so that llc itself is to fail, and not some check of its output.
    pub(super) is_negated: bool,
    pub(super) input: Arc<Material>,
    /// The files of earlier commands that its flags name, each by its word.
    pub(super) files: Vec<(String, Arc<Material>)>,
}

impl RunLine {
    /// Whether llc reads the file as it is.
    pub fn reads_the_file(&self) -> bool {
        self.input.is_the_source()
    }

    /// Whether both ask for the same compile, as lines do that check one output in two ways.
    pub fn is_same_compile(&self, other: &Self) -> bool {
        (&self.flags, &self.input, &self.files, self.expects_failure)
            == (&other.flags, &other.input, &other.files, other.expects_failure)
    }
}

impl fmt::Display for RunLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_negated { "not llc" } else { "llc" })?;
        self.flags.iter().try_for_each(|flag| write!(f, " {flag}"))
    }
}

/// The calls of llc in the `RUN:` lines of this IR, in the order that
/// [`LlcOptions::run_line`](crate::LlcOptions::run_line) counts.
pub fn run_lines(ir: &str) -> Vec<RunLine> {
    let mut script = script::Script::default();
    let mut definitions = Definitions::default();
    let mut is_expected_to_fail = false;
    let mut continued: Option<(u32, String)> = None;
    for (number, line) in (1..).zip(ir.lines()) {
        let Some((keyword, text)) = directive(line) else { continue };
        match keyword {
            "END." => break,
            "XFAIL:" => is_expected_to_fail |= text.split(',').any(|when| when.trim() == "*"),
            _ => {
                let text = with_line_numbers(text, number);
                let (first, mut whole) = continued.take().unwrap_or((number, String::new()));
                whole.push(' ');
                whole.push_str(text.strip_suffix('\\').unwrap_or(&text));
                if text.ends_with('\\') {
                    continued = Some((first, whole));
                } else if keyword != "RUN:" {
                    definitions.define(&whole);
                } else if let Some(commands) = definitions.expand(&whole) {
                    script.read(first, &commands);
                } else {
                    script.give_up(first, "llc", "its definitions make it too long");
                }
            }
        }
    }
    if let Some((first, text)) = continued {
        script.give_up(first, &text, "the line that should continue it is missing");
    }
    script.calls.iter_mut().for_each(|call| call.expects_failure |= is_expected_to_fail);
    script.calls
}

/// A keyword of lit's in a comment, and the text after it.
fn directive(line: &str) -> Option<(&str, &str)> {
    static KEYWORD: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?:^|[;#/* \t])(RUN:|XFAIL:|DEFINE:|REDEFINE:|END\.$)"));
    let comment = line.trim().strip_prefix([';', '#'])?;
    // Most comments are for FileCheck, and a search costs less than a match with groups.
    if !KEYWORD.is_match(comment) {
        return None;
    }
    let keyword = KEYWORD.captures(comment)?.get(1)?;
    Some((keyword.as_str(), &comment[keyword.end()..]))
}

/// What `DEFINE: %{name} = text` has defined, the oldest first.
#[derive(Default)]
struct Definitions(Vec<(String, String)>);

impl Definitions {
    fn define(&mut self, definition: &str) {
        let Some((name, text)) = definition.split_once('=') else { return };
        let (name, text) = (name.trim().to_owned(), text.trim().to_owned());
        match self.0.iter_mut().find(|(known, _)| *known == name) {
            Some((_, old)) => *old = text,
            None if name.starts_with("%{") => self.0.push((name, text)),
            None => {}
        }
    }

    /// A definition may use those before it. `None` if the line grows beyond reason.
    fn expand(&self, line: &str) -> Option<String> {
        const MAX_BYTES: usize = 1 << 16;
        let mut line = line.to_owned();
        for (name, text) in self.0.iter().rev() {
            let uses = line.matches(name.as_str()).count();
            if uses > 0 && line.len() + uses * text.len() > MAX_BYTES {
                return None;
            }
            line = line.replace(name, text);
        }
        Some(line)
    }
}

/// Fills in lit's `%(line)`, `%(line+1)` and `%(line-1)`.
fn with_line_numbers(text: &str, line: u32) -> Cow<'_, str> {
    static MARK: LazyLock<Regex> = LazyLock::new(|| pattern(r"%\(line([+-][0-9]{1,9})?\)"));
    MARK.replace_all(text, |found: &Captures<'_>| {
        let offset: Option<i64> = found.get(1).and_then(|offset| offset.as_str().parse().ok());
        (i64::from(line) + offset.unwrap_or(0)).to_string()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(ir: &str) -> Vec<String> {
        run_lines(ir).iter().map(|run| format!("{}: {run}", run.line)).collect()
    }

    /// What each call reads, where no tool of LLVM's is needed to make it.
    fn inputs(ir: &str) -> Vec<Result<String, String>> {
        let workshop = Workshop { source: ir, run_tool: &|tool, _, _| Err(format!("no {tool}")) };
        let input = |run: &RunLine| workshop.make(&run.input);
        let body = |bytes: Vec<u8>| {
            let text = String::from_utf8(bytes).unwrap();
            let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with(';'));
            lines.collect::<Vec<_>>().join("|")
        };
        run_lines(ir).iter().map(|run| input(run).map(body)).collect()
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
            ;; RUN: llc -mcpu='a|b' %s -o - 2> %t.err && llc -O3 %s > %t\n\
            ; RUN: %if ptxas %{ llc < %s -march=nvptx | %ptxas-verify %}\n\
            ; RUN: llc -mattr=+m< %s -O2 -opt-bisect-limit=%(line-1)>%t\n\
            ; XRUN: llc -O1\n\
            ; END.\n\
            ; RUN: llc -O1\n";
        let expected = [
            "2: llc -mtriple=x86_64-- -mattr=+avx2",
            "3: llc -mtriple riscv32 -verify-machineinstrs -target-abi ilp32d",
            "6: not llc -O0",
            "8: llc -mcpu=a|b",
            "8: llc -O3",
            "9: llc -march=nvptx",
            "10: llc -mattr=+m -O2 -opt-bisect-limit=9",
        ];
        assert_eq!(shown(ir), expected);
    }

    #[test]
    fn failure_is_expected_only_where_lit_is_sure_to_allow_it() {
        let expected = |ir| run_lines(ir).iter().map(|run| run.expects_failure).collect::<Vec<_>>();
        assert_eq!(expected("; RUN: llc %s\n; XFAIL: *\n"), [true]);
        assert_eq!(expected("; RUN: llc %s\n; XFAIL: target=powerpc{{.*}}\n"), [false]);
        assert_eq!(
            expected("; RUN: llc %s; llc %s | cat || true; not llc %s"),
            [false, true, true]
        );
    }

    #[test]
    fn llc_reads_what_earlier_commands_wrote() {
        let ir = "; RUN: sed 's/X/1/g' %s | sed -e s,Y,2, | llc\n\
            ; RUN: sed s/X/3/ < %s > %t.a && echo Z >> %t.a\n\
            ; RUN: cp %t.a %t.b; rm -f %t.a\n\
            ; RUN: llc %t.b -o %t.s\n\
            ; RUN: cat %s %t.b | llc -\n\
            X X Y Y\n";
        let expected = ["1 1 2 Y", "3 X Y Y|Z", "X X Y Y|3 X Y Y|Z"];
        assert_eq!(inputs(ir), expected.map(|text| Ok(text.to_owned())));
    }

    #[test]
    fn split_file_gives_each_part_at_its_own_lines() {
        let ir = "; RUN: rm -rf %t && split-file %s %t\n; RUN: llc < %t/b.ll\n\
            ; RUN: cd %t && llc a.ll\n; RUN: llc %t/../c.ll\n;--- a.ll\nA\n;--- b.ll\nB\n";
        let made = inputs(ir);
        assert_eq!(made[..2], [Ok("B".to_owned()), Ok("A".to_owned())]);
        assert!(made[2].is_err());
        let workshop = Workshop { source: ir, run_tool: &|_, _, _| unreachable!() };
        assert_eq!(workshop.make(&run_lines(ir)[0].input).unwrap(), b"\n\n\n\n\n\n\nB\n");
    }

    #[test]
    fn what_no_known_command_makes_is_not_guessed() {
        for (line, words) in [
            ("python3 gen.py | llc", "`python3`"),
            ("clang -S %s -o %t.ll && llc %t.ll", "`clang`"),
            ("llc < %t.none", "%t.none"),
            ("llc %S/Inputs/other.ll", "%S/Inputs/other.ll"),
            ("llc < /etc/passwd", "/etc/passwd"),
            ("sed 's/a/b/w out' %s | llc", "sed"),
            ("sed '1e reboot' %s | llc", "sed"),
            ("sed -i s/a/b/ %s | llc", "sed"),
            ("sed s/a/b/ %s > %t && strip %t && llc %t", "`strip`"),
            ("cp %s %t; sed -i s/a/b/ %t; llc %t", "sed's option -i"),
            ("llc %s %if asserts %{ -mattr=+aes %}", "%if"),
            ("timeout 10 llc %s", "through `timeout`"),
            ("(llc %s || true) | FileCheck %s", "through `(llc`"),
            ("llc 'open", "quote"),
            ("llc \\", "continue"),
            ("env A=b llc %s", "environment"),
            ("opt -O2 %s | llc", "no opt"),
        ] {
            let made = inputs(&format!("; RUN: {line}\n"));
            assert!(made[0].as_ref().is_err_and(|why| why.contains(words)), "{line}: {made:?}");
        }
    }

    #[test]
    fn input_that_doubles_without_end_is_refused() {
        let ir =
            format!("; RUN: cp %s %t\n{}; RUN: llc %t\n", "; RUN: cat %t %t > %t\n".repeat(99));
        assert!(inputs(&ir)[0].is_err());
    }

    #[test]
    fn mangled_lines_never_panic() {
        let line = r#"; RUN: split-file %s %t; cd %t && sed -E -e '/[[:alpha:]é]/s,(a)*,&\1,g;/b/q' "a.ll" 2>&1 | not llc -o=- - >> %t.s"#;
        let characters: Vec<char> = line.chars().collect();
        let mut random = fastrand::Rng::with_seed(5);
        let mut made = 0;
        for _ in 0..1000 {
            let mut mangled = characters.clone();
            for _ in 0..3 {
                mangled[random.usize(7..characters.len())] = *random.choice(&characters).unwrap();
            }
            let ir = String::from_iter(mangled) + "\n;--- a.ll\naéb\n";
            made += inputs(&ir).iter().filter(|input| input.is_ok()).count();
        }
        assert!(made > 0);
    }

    #[test]
    fn broken_lines_give_nothing() {
        assert!(shown("; RUN: opt 'open\n; RUN:\n; RUN: | | &\n").is_empty());
    }

    #[test]
    fn definitions_are_filled_in() {
        let ir = "; DEFINE: %{flags} = -O1\n; DEFINE: %{run} = llc %{flags} \\\n; DEFINE: < %s\n\
            ;# RUN: %{run}\n; REDEFINE: %{flags} = -O3\n; RUN: %{run}\n";
        assert_eq!(shown(ir), ["4: llc -O1", "6: llc -O3"]);
    }
}
