//! Giving a job the input and the flags of a `RUN:` line, and saying what of it cannot be honoured.

use std::process::Command;

use dagscope_trace::{Diagnostic, FileRole, Gap, Location, Monitor, Severity, SourceFile, files};

use super::flags::{self, READS_A_MADE_FILE};
use super::job::OPAQUE_POINTERS;
use super::lit::{Tool, Workshop};
use super::process::Scratch;
use super::{Job, Llc, RunLine};

const WAY_OUT: &str = "--no-run-line compiles the file as it is, with your flags after `--`";

impl Llc {
    /// Those of a stranger's flags that a `RUN:` line could give it.
    pub fn harmless_flags(&self, flags: &[String], monitor: &Monitor) -> Vec<String> {
        flags::vet_for(&self.path, flags, monitor).0
    }
}

impl Job {
    pub(super) fn follow(
        &mut self,
        run: &RunLine,
        file: &SourceFile,
        own_flags: &[String],
        monitor: &Monitor,
    ) {
        let warning = |message: String| {
            Diagnostic::new(Severity::Warning, message)
                .at(Location::line(file.name.clone(), run.line), &file.text)
        };
        let run_tool =
            |tool, flags: &[String], input: &[u8]| self.run_tool(tool, flags, input, monitor);
        let workshop = Workshop { source: &file.text, run_tool: &run_tool };
        let input = (!run.input.is_the_source()).then(|| workshop.make(&run.input));
        let (words, files) = with_made_files(run, &workshop);

        let (kept, mut dropped) = flags::vet_for(&self.llc.path, &words, monitor);
        dropped.retain(|flag| {
            !own_flags.contains(&flag.text) && !flags::is_replaced(&flag.text, own_flags)
        });
        self.flags = kept;
        self.files = files;
        for flag in dropped {
            let message = format!("`{}` is not passed to llc: {}", flag.text, flag.reason);
            self.remarks.push(if flag.matters {
                warning(format!("{message}, so this is not the line's compile, and is not judged"))
                    .with_help(format!("if you trust the flag, give it after `--`; {WAY_OUT}"))
                    .with_gap(Gap::OtherCompile)
            } else {
                warning(message).with_help("if you trust it, give it yourself after `--`")
            });
        }

        let Some(input) = input else { return };
        self.original = Some(SourceFile { role: FileRole::Test, ..file.clone() });
        // Lines of other text must not be taken for the file's own.
        let name = match file.name.strip_suffix(".ll").or(file.name.strip_suffix(".mir")) {
            _ if run.input.keeps_the_lines() => file.name.to_string(),
            stem => {
                let is_mir = input
                    .as_ref()
                    .is_ok_and(|bytes| crate::is_mir(&String::from_utf8_lossy(bytes)));
                format!(
                    "{}.input.{}",
                    stem.unwrap_or(&file.name),
                    if is_mir { "mir" } else { "ll" }
                )
            }
        };
        match input {
            Ok(bytes) if files::is_bitcode(&bytes) => self.take_bitcode(&name, bytes, monitor),
            Ok(bytes) => {
                let text = String::from_utf8_lossy(&bytes);
                self.take_text(SourceFile::new(name, FileRole::Ir, text));
            }
            Err(reason) => {
                self.ir = None;
                let message = format!("llc is not run, as its input cannot be made: {reason}");
                let help = format!("make the input yourself and open that; {WAY_OUT}");
                self.remarks.push(warning(message).with_help(help).with_gap(Gap::OtherCompile));
            }
        }
    }

    /// Runs a tool of llc's own LLVM, under llc's limits.
    fn run_tool(
        &self,
        tool: Tool,
        words: &[String],
        input: &[u8],
        monitor: &Monitor,
    ) -> Result<Vec<u8>, String> {
        let program = self.llc.sibling(tool.name());
        let program =
            program.ok_or_else(|| format!("there is no {tool} beside {}", self.llc.name))?;
        let (mut kept, dropped) = flags::vet_for(&program, words, monitor);
        if let Some(flag) = dropped.iter().find(|flag| flag.matters) {
            return Err(format!("`{}` is not passed to {tool}: {}", flag.text, flag.reason));
        }
        if self.needs_opaque_pointers() && !words.concat().contains(OPAQUE_POINTERS) {
            kept.push(OPAQUE_POINTERS.to_owned());
        }
        monitor.report(format!("Running {tool}"), None);
        let run = || -> std::io::Result<_> {
            let scratch = Scratch::new()?;
            std::fs::write(scratch.path().join("input"), input)?;
            let mut command = Command::new(&program);
            command.args(kept).args(["input", "-o", "output"]);
            let memory = self.confine(&mut command);
            let printed = scratch.output(&mut command, self.timeout, memory, monitor)?;
            Ok((printed, std::fs::read(scratch.path().join("output"))))
        };
        match run() {
            Ok((printed, Ok(output))) if printed.succeeded() => Ok(output),
            Ok((printed, _)) => Err(format!(
                "{tool} failed: {}",
                printed.stderr.lines().next().unwrap_or("no message")
            )),
            Err(error) => Err(format!("running {tool}: {error}")),
        }
    }
}

/// The line's flags with a name in the scratch folder for each file that the test wrote for one,
/// and those files. A word that is left as it was does not pass the vetting.
fn with_made_files(
    run: &RunLine,
    workshop: &Workshop<'_>,
) -> (Vec<String>, Vec<(String, Vec<u8>)>) {
    let (mut words, mut files) = (run.flags.clone(), Vec::new());
    for word in &mut words {
        match flags::split(word) {
            Some((READS_A_MADE_FILE, Some(value))) => {
                let material = run.files.iter().find(|(name, _)| name == value);
                if let Some(Ok(content)) = material.map(|(_, material)| workshop.make(material)) {
                    let name = format!("_sections{}.txt", files.len());
                    *word = format!("-{READS_A_MADE_FILE}={name}");
                    files.push((name, content));
                }
            }
            // This name only goes into the debug info.
            Some(("split-dwarf-file", Some(_))) => *word = word.replace("%t", "output"),
            _ => {}
        }
    }
    (words, files)
}
