//! A run as LLVM's maintainers expect to read of it: their tag, a plain command, and llc's own output.

use std::sync::LazyLock;

use dagscope_trace::scan::pattern;
use dagscope_trace::{Settings, Trace, fatal};
use regex::Regex;

use crate::shell;

/// How triples begin, and the tag in the titles of that target's issues.
#[rustfmt::skip]
const TAGS: [(&str, &[&str]); 22] = [
    ("X86", &["x86", "i386", "i486", "i586", "i686", "amd64"]), ("AArch64", &["aarch64", "arm64"]), ("ARM", &["arm", "thumb"]),
    ("RISCV", &["riscv"]), ("AMDGPU", &["amdgcn", "r600"]), ("PowerPC", &["powerpc", "ppc"]), ("Mips", &["mips"]),
    ("SystemZ", &["s390", "systemz"]), ("WebAssembly", &["wasm"]), ("LoongArch", &["loongarch"]), ("NVPTX", &["nvptx"]),
    ("Hexagon", &["hexagon"]), ("AVR", &["avr"]), ("BPF", &["bpf"]), ("MSP430", &["msp430"]), ("SPARC", &["sparc"]),
    ("XCore", &["xcore"]), ("SPIR-V", &["spirv"]), ("Lanai", &["lanai"]), ("M68k", &["m68k"]), ("Xtensa", &["xtensa"]), ("VE", &["ve"]),
];

/// Such as `[X86] `; empty if the target is not known.
pub(super) fn tag(target: &str) -> String {
    let known =
        TAGS.iter().find(|(_, starts)| starts.iter().any(|start| target.starts_with(start)));
    match known.map(|(tag, _)| *tag).or(target.split('-').next()) {
        None | Some("") => String::new(),
        Some(tag) => format!("[{tag}] "),
    }
}

/// The command that repeats the run on a file of this name and text.
pub(super) fn command(trace: &Trace, name: &str, ir: &str) -> String {
    let mut words = trace.source.command();
    match &trace.source.settings {
        Some(Settings::Llc { flags, .. }) => {
            // The reader's llc may be for another machine.
            let has_triple = dagscope_llvm::value_of(flags, "mtriple")
                .or(dagscope_llvm::module_triple(ir))
                .is_some();
            let triple = Some(format!("-mtriple={}", trace.source.target))
                .filter(|_| !has_triple && !trace.source.target.is_empty());
            let flags =
                flags.iter().filter(|flag| *flag != "-x=mir").map(|flag| without_folders(flag));
            words = ["llc".to_owned()]
                .into_iter()
                .chain(triple)
                .chain(flags)
                .chain([name.to_owned()])
                .collect();
        }
        Some(Settings::Builtin { input, .. }) => {
            words.iter_mut().filter(|word| *word == input).for_each(|word| name.clone_into(word))
        }
        None => {}
    }
    Vec::from_iter(words.iter().map(|word| shell::quoted(word))).join(" ")
}

/// From the first complaint on, as llc alone would print it.
pub(super) fn compiler_output(messages: &str, command: &str) -> String {
    static PROBE: LazyLock<Regex> = LazyLock::new(|| pattern(r"probe(?:-[0-9a-f]+)?\.so\b"));
    static FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"^ *#?(\d+) +\S"));
    let lines = Vec::from_iter(messages.lines());
    let first =
        lines.iter().position(|line| fatal::complaint(line).is_some_and(|it| !it.is_unreachable));
    // The verifier prints the whole function first.
    let start = first.filter(|at| fatal::objection(lines[*at]).is_some()).unwrap_or(0);
    let (mut text, mut frames) = (String::new(), 0..);
    for line in &lines[start..] {
        let line = match (
            line.split_once("Program arguments: "),
            FRAME.captures(line).and_then(|frame| frame.get(1)),
        ) {
            (Some((lead, _)), _) => format!("{lead}Program arguments: {command}"),
            _ if let Some((lead, _)) = line.split_once(" on module '") => {
                format!("{lead} on module '{}'.", command.rsplit(' ').next().unwrap_or_default())
            }
            _ if PROBE.is_match(line)
                || line.starts_with("Stack dump without symbol names")
                || line.starts_with("PLEASE submit") =>
            {
                continue;
            }
            (_, Some(number)) if line.contains("0x") => {
                format!(
                    "{}{:<2}{}",
                    &line[..number.start()],
                    frames.next().unwrap_or(0),
                    without_folders(line[number.start()..].split_at(number.len().max(2)).1)
                )
            }
            _ => without_folders(line),
        };
        text.extend([&*line, "\n"]);
    }
    text
}

fn without_folders(text: &str) -> String {
    static FOLDERS: LazyLock<Regex> =
        LazyLock::new(|| pattern(r#"(^|[\s=(@'"])(?:~|\.\.?)?/(?:[^\s/]+/)*"#));
    FOLDERS
        .replace_all(text, |found: &regex::Captures<'_>| {
            if found[0].ends_with(" /") { found[0].to_owned() } else { found[1].to_owned() }
        })
        .into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_reads_as_without_the_probe() {
        let messages = "LLVM ERROR: no a / b\nStack dump:\n0.\tProgram arguments: /opt/bin/llc -load /c/probe-1f.so a.ll\n\
            0  libLLVM.so.22 0x7f01 abort + 1\n1  probe-1f.so   0x7f02\n2  llc           0x5503 (/opt/bin/llc+0x3)\n";
        let plain = "LLVM ERROR: no a / b\nStack dump:\n0.\tProgram arguments: llc bug.ll\n\
            0  libLLVM.so.22 0x7f01 abort + 1\n1  llc           0x5503 (llc+0x3)\n";
        assert_eq!(compiler_output(messages, "llc bug.ll"), plain);
        assert_eq!(
            ["x86_64-linux", "arm64-apple", "thumbv7", "toy32-none", ""].map(tag),
            ["[X86] ", "[AArch64] ", "[ARM] ", "[toy32] ", ""]
        );
    }
}
