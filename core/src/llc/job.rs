//! One compile, settled before it starts: the llc, its input, its flags and its limits.

use std::borrow::Cow;
use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::find::{ANSWER_TIMEOUT, ask};
use super::process::{Process, Scratch};
use super::{Llc, RunLine, flags, run_lines};
use crate::files::{self, MAX_TEXT_BYTES};
use crate::trace::{
    Diagnostic, Engine, FileRole, Location, Output, OutputKind, Severity, Source, SourceFile, Trace,
};
use crate::{Error, LlcOptions, Monitor};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const DEFAULT_MEMORY_MIB: u64 = 4096;
const ASSEMBLY_FILE: &str = "assembly.out";

/// What llc is to compile.
#[derive(Clone, Copy)]
pub(crate) enum Module<'a> {
    Text(&'a SourceFile),
    Bitcode { name: &'a str, bytes: &'a [u8] },
}

pub(crate) struct Job<'a> {
    pub(super) llc: Llc,
    /// What the user calls the input.
    pub(super) name: &'a str,
    /// The IR as text, unless it is bitcode that could not be disassembled.
    pub(super) ir: Option<SourceFile>,
    bitcode: Option<&'a [u8]>,
    pub(super) flags: Vec<String>,
    pub(super) timeout: Duration,
    pub(super) memory_mib: u64,
    pub(super) remarks: Vec<Diagnostic>,
}

impl<'a> Job<'a> {
    pub fn new(
        llc: Llc,
        module: Module<'a>,
        options: &LlcOptions,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        let (name, ir, bitcode) = match module {
            Module::Text(file) => (&*file.name, Some(file.clone()), None),
            Module::Bitcode { name, bytes } => {
                let text = disassemble(&llc, bytes, monitor);
                (name, text.map(|text| SourceFile::new(name, FileRole::Ir, text)), Some(bytes))
            }
        };
        let mut job = Self {
            llc,
            name,
            ir,
            bitcode,
            flags: Vec::new(),
            timeout: options.timeout.unwrap_or(DEFAULT_TIMEOUT),
            memory_mib: options.memory_mib.unwrap_or(DEFAULT_MEMORY_MIB),
            remarks: Vec::new(),
        };
        if let Module::Text(file) = module
            && let Some(run) = pick_run_line(file, options.run_line)?
        {
            job.follow(&run, file, monitor)?;
        }
        job.flags = flags::merge(job.flags, &options.flags);
        let needs_switch = job.llc.version.major == 14
            && job.ir.as_ref().is_some_and(|ir| uses_opaque_pointers(&ir.text));
        if needs_switch && !job.flags.iter().any(|flag| flag.contains("-opaque-pointers")) {
            job.flags.push("-opaque-pointers".to_owned());
        }
        Ok(job)
    }

    /// Takes from a `RUN:` line what is safe to take, and remarks on the rest.
    fn follow(&mut self, run: &RunLine, file: &SourceFile, monitor: &Monitor) -> Result<(), Error> {
        let help = || ask(&self.llc.path, "--help-hidden", monitor).unwrap_or_default();
        let (kept, dropped) = flags::vet(&run.flags, help);
        self.flags = kept;
        let warning = |message: String| {
            Diagnostic::new(Severity::Warning, message)
                .at(Location::line(file.name.clone(), run.line), &file.text)
        };
        self.remarks.extend(dropped.iter().map(|flag| {
            warning(format!("`{}` is not passed to llc: {}", flag.text, flag.reason))
                .with_help("if you trust it, give it yourself after `--`")
        }));
        self.remarks.extend(run.skipped.iter().map(|program| {
            warning(format!("`{program}` is not run, so llc reads this file as it is"))
        }));
        let mut text = Cow::Borrowed(&*file.text);
        for (from, to) in &run.substitutions {
            let growth = text.matches(from.as_str()).count().saturating_mul(to.len());
            if text.len().saturating_add(growth) as u64 > MAX_TEXT_BYTES {
                let name = &file.name;
                return Err(Error::new(format!("the sed in {name} makes it too large to read")));
            }
            text = Cow::Owned(text.replace(from, to));
        }
        if let Cow::Owned(text) = text {
            self.ir = Some(SourceFile::new(file.name.clone(), FileRole::Ir, text));
        }
        Ok(())
    }

    /// The triple that the flags or else the module name.
    pub(super) fn triple(&self) -> Option<&str> {
        let flag = self.flags.iter().rev().find_map(|flag| flag.split_once("-mtriple="));
        flag.map(|(_, triple)| triple).or_else(|| {
            let mut lines = self.ir.as_ref()?.text.lines();
            lines.find(|line| line.starts_with("target triple"))?.split('"').nth(1)
        })
    }

    /// The input's name in the scratch folder. It shows in the assembly, so a plain one is kept.
    pub(super) fn input_name(&self) -> &str {
        let base = Path::new(self.name).file_name().and_then(|base| base.to_str());
        let is_plain = |base: &&str| {
            base.starts_with(|c: char| c.is_alphanumeric())
                && base.chars().all(|c| c.is_alphanumeric() || "._-+".contains(c))
                && *base != ASSEMBLY_FILE
        };
        base.filter(is_plain).unwrap_or("input")
    }

    /// Starts llc, with the flags by which it is traced before the user's.
    pub(super) fn start(&self, tracing: &[&std::ffi::OsStr]) -> Result<Running, Error> {
        let start = || -> io::Result<Running> {
            let scratch = Scratch::new()?;
            let text = self.ir.as_ref().map(|ir| ir.text.as_bytes());
            let input = self.bitcode.or(text).unwrap_or_default();
            std::fs::write(scratch.path().join(self.input_name()), input)?;
            let mut command = Command::new(&self.llc.path);
            command.args(tracing).args(self.flags.iter().map(|flag| anchored(flag)));
            command.args([self.input_name(), "-o", ASSEMBLY_FILE]);
            // Symbolizing its own stack can take a debug build longer than the compile did.
            command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
            let process = scratch.spawn(&mut command, Some(self.memory_mib))?;
            Ok(Running { process, scratch })
        };
        start().map_err(|error| self.cannot_run(&error))
    }

    pub(super) fn cannot_run(&self, error: &io::Error) -> Error {
        Error::new(format!("cannot run {}: {error}", self.llc.name))
    }

    /// A trace that holds the inputs, and no steps yet.
    pub fn empty_trace(&self) -> Trace {
        let mut trace = Trace::new(Source::new(Engine::Llc, self.llc.to_string()));
        let input = if self.name.starts_with('<') { "input.ll" } else { self.name };
        let words = self.flags.iter().map(String::as_str).chain([input]);
        trace.source.command = [&*self.llc.name].into_iter().chain(words).map(Into::into).collect();
        trace.files.extend(self.ir.clone());
        trace.diagnostics.clone_from(&self.remarks);
        trace
    }
}

/// llc at work. The process is dropped first, so that it is dead before its folder goes.
pub(super) struct Running {
    pub process: Process,
    pub scratch: Scratch,
}

impl Running {
    /// The assembly and the messages, as far as there are any.
    pub fn outputs(&self, messages: &str) -> impl Iterator<Item = Output> {
        let assembly = files::read_text(&self.scratch.path().join(ASSEMBLY_FILE));
        let texts = [
            (OutputKind::Assembly, assembly.unwrap_or_default()),
            (OutputKind::Messages, messages.to_owned()),
        ];
        let texts = texts.into_iter().filter(|(_, text)| !text.is_empty());
        texts.map(|(kind, text)| Output { kind, function: None, text: text.into() })
    }
}

fn pick_run_line(file: &SourceFile, index: Option<usize>) -> Result<Option<RunLine>, Error> {
    let runs = run_lines(&file.text);
    match index {
        Some(index) if index >= runs.len().max(1) => Err(Error::new(format!(
            "{} has {} RUN lines that call llc, so the one asked for does not exist",
            file.name,
            runs.len()
        ))),
        _ => Ok(runs.into_iter().nth(index.unwrap_or(0))),
    }
}

fn disassemble(llc: &Llc, bitcode: &[u8], monitor: &Monitor) -> Option<String> {
    let scratch = Scratch::new().ok()?;
    std::fs::write(scratch.path().join("input.bc"), bitcode).ok()?;
    let mut command = Command::new(llc.sibling("llvm-dis")?);
    let output = scratch.output(command.args(["input.bc", "-o", "-"]), ANSWER_TIMEOUT, monitor);
    output.ok().filter(|output| output.succeeded).map(|output| output.stdout)
}

/// Whether the type `ptr` occurs outside comments and strings. LLVM 14 needs a switch for it.
fn uses_opaque_pointers(ir: &str) -> bool {
    ir.lines().any(|line| {
        let code = line.split('"').step_by(2).collect::<String>();
        let code = code.split(';').next().unwrap_or_default();
        code.split(|c: char| c.is_whitespace() || "(),[]<>{}".contains(c)).any(|word| word == "ptr")
    })
}

/// Makes a relative path in one of the user's flags absolute, as llc runs in another folder.
pub(crate) fn anchored(flag: &str) -> String {
    let start = match flag.split_once('=') {
        Some((name, _)) if flag.starts_with('-') => name.len() + 1,
        _ => usize::from(flag.starts_with('@')),
    };
    let (prefix, value) = flag.split_at(start);
    let is_path = value.contains('/') || (prefix == "@" || value.ends_with(".so"));
    match std::path::absolute(value) {
        Ok(path) if is_path && path.exists() => format!("{prefix}{}", path.display()),
        _ => flag.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_type_ptr_counts_as_an_opaque_pointer() {
        assert!(uses_opaque_pointers("define void @f(ptr %p)"));
        assert!(uses_opaque_pointers("%v = load <2 x ptr>, i8* %p"));
        assert!(!uses_opaque_pointers("ptr:\n load i8, i8* %ptr ; a ptr \n@s = c\"a ptr \""));
    }

    #[test]
    fn relative_paths_of_the_user_still_lead_to_their_files() {
        let here = std::env::current_dir().unwrap();
        assert_eq!(anchored("-load=src/lib.rs"), format!("-load={}/src/lib.rs", here.display()));
        assert_eq!(anchored("-mcpu=src"), "-mcpu=src");
    }
}
