//! The llc commands in a file's lit `RUN:` lines, and the input that lit would give each.
//!
//! The lines are read, and never given to a shell. [`script`] follows what each command would
//! write, and [`material`] then makes just what one call of llc reads.

mod material;
mod script;
mod sed;
mod shell;

use std::fmt;
use std::sync::Arc;

pub(super) use material::{Material, Tool, Workshop};

/// One call of llc in a `RUN:` line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RunLine {
    /// The line on which it starts, counted from 1.
    pub line: u32,
    /// Its flags as written, less input, output and redirections. They have not been vetted.
    pub flags: Vec<String>,
    /// Whether lit expects it to fail: it follows `not`, or the file says `XFAIL: *`.
    pub expects_failure: bool,
    pub(super) input: Arc<Material>,
    /// The files of earlier commands that its flags name, each by its word.
    pub(super) files: Vec<(String, Arc<Material>)>,
}

impl RunLine {
    /// Whether both ask for the same compile, as lines do that check one output in two ways.
    pub(crate) fn is_same_compile(&self, other: &Self) -> bool {
        (&self.flags, &self.input, &self.files, self.expects_failure)
            == (&other.flags, &other.input, &other.files, other.expects_failure)
    }
}

impl fmt::Display for RunLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.expects_failure { "not llc" } else { "llc" })?;
        self.flags.iter().try_for_each(|flag| write!(f, " {flag}"))
    }
}

/// The calls of llc in the `RUN:` lines of this IR, in the order that
/// [`LlcOptions::run_line`](crate::LlcOptions::run_line) counts.
pub fn run_lines(ir: &str) -> Vec<RunLine> {
    let mut script = script::Script::default();
    let mut is_expected_to_fail = false;
    let mut continued: Option<(u32, String)> = None;
    for (number, line) in (1..).zip(ir.lines()) {
        let Some(comment) = line.trim_start().strip_prefix(';') else { continue };
        let comment = comment.trim_start_matches([';', ' ', '\t']).trim_end();
        if comment == "END." {
            break;
        } else if let Some(conditions) = comment.strip_prefix("XFAIL:") {
            is_expected_to_fail |= conditions.split(',').any(|condition| condition.trim() == "*");
        } else if let Some(text) = comment.strip_prefix("RUN:") {
            let (first, mut commands) = continued.take().unwrap_or((number, String::new()));
            commands.push(' ');
            commands.push_str(text.strip_suffix('\\').unwrap_or(text));
            if text.ends_with('\\') {
                continued = Some((first, commands));
            } else {
                script.read(first, &commands);
            }
        }
    }
    let mut calls = script.into_calls();
    calls.iter_mut().for_each(|call| call.expects_failure |= is_expected_to_fail);
    calls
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
            ; RUN: llc -mattr=+m< %s -O2>%t\n\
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
            "10: llc -mattr=+m -O2",
        ];
        assert_eq!(shown(ir), expected);
    }

    #[test]
    fn only_an_unconditional_xfail_expects_failure() {
        assert_eq!(shown("; RUN: llc %s\n; XFAIL: *\n"), ["1: not llc"]);
        assert_eq!(shown("; RUN: llc %s\n; XFAIL: target=powerpc{{.*}}\n"), ["1: llc"]);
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
                mangled[random.usize(7..characters.len())] = random.choice(line.chars()).unwrap();
            }
            let ir = String::from_iter(mangled) + "\n;--- a.ll\naéb\n";
            made += inputs(&ir).iter().filter(|input| input.is_ok()).count();
        }
        assert!(made > 0);
    }

    #[test]
    fn broken_lines_give_nothing() {
        assert!(shown("; RUN: llc 'open\n; RUN:\n; RUN: | | &\n; RUN: llc \\").is_empty());
    }
}
