//! One compile, settled before it starts: the llc, its input, its flags and its limits.

use std::io;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use dagscope_trace::{
    Diagnostic, Engine, Error, FileKind, FileRole, Monitor, Output, OutputKind, Settings, Source,
    SourceFile, Trace, files,
};

use super::find::ANSWER_TIMEOUT;
use super::process::{Process, Scratch};
use super::{Compiled, Llc, RunLine, flags, run_lines, sanitizer};
use crate::{LlcOptions, PassesOf};

pub(super) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
pub(super) const DEFAULT_MEMORY_MIB: u64 = 4096;
const NEW_PASS_MANAGER: &str = "enable-new-pm";
/// What the probe reads from its environment.
const PASSES_OF: &str = "DAGSCOPE_PASSES_OF";
const ALONE: &str = "DAGSCOPE_ALONE";
const ASSEMBLY_FILE: &str = "assembly.out";
pub(super) const OPAQUE_POINTERS: &str = "-opaque-pointers";

/// What llc is to compile.
#[derive(Clone, Copy)]
pub enum Module<'a> {
    Text(&'a SourceFile),
    Bitcode {
        name: &'a str,
        bytes: &'a [u8],
    },
    /// What a compiler made of a source file.
    Compiled(&'a Compiled),
}

#[derive(Clone)]
pub struct Job {
    pub(super) llc: Llc,
    /// What the user calls the input.
    pub(super) name: String,
    /// The IR as text, unless it is bitcode that could not be disassembled.
    pub(super) ir: Option<SourceFile>,
    pub(super) bitcode: Option<Vec<u8>>,
    /// The file that the IR was made from, by its `RUN:` line or by a compiler.
    pub(super) original: Option<SourceFile>,
    /// The major version of that compiler's LLVM.
    pub(super) made_by_llvm: Option<u32>,
    /// What the flags read, by its name in the scratch folder.
    pub(super) files: Vec<(String, Vec<u8>)>,
    pub(super) flags: Vec<String>,
    /// Those that the user gave, which alone may name a file outside the scratch folder.
    pub(super) own_flags: Vec<String>,
    pub(super) timeout: Duration,
    pub(super) memory_mib: u64,
    pub(super) passes: PassesOf,
    /// Whether the other functions are emptied out, to get to the one of `passes` sooner.
    pub(super) is_alone: bool,
    pub(super) remarks: Vec<Diagnostic>,
    /// The `RUN:` line that it follows.
    pub(super) run_line: Option<RunLine>,
}

impl Job {
    pub fn new(
        llc: Llc,
        module: Module<'_>,
        options: &LlcOptions,
        monitor: &Monitor,
    ) -> Result<Self, Error> {
        monitor.depend_on(&llc.path, FileKind::Program);
        let mut job = Self {
            llc,
            name: String::new(),
            ir: None,
            bitcode: None,
            original: None,
            made_by_llvm: None,
            files: Vec::new(),
            flags: Vec::new(),
            own_flags: options.flags.clone(),
            timeout: options.timeout.unwrap_or(DEFAULT_TIMEOUT),
            memory_mib: options.memory_mib.unwrap_or(DEFAULT_MEMORY_MIB),
            passes: options.passes.clone(),
            is_alone: false,
            remarks: Vec::new(),
            run_line: None,
        };
        match module {
            Module::Bitcode { name, bytes } => job.take_bitcode(name, bytes.to_vec(), monitor),
            Module::Compiled(compiled) => job.take_compiled(compiled, monitor),
            Module::Text(file) => {
                job.take_text(file.clone());
                if let Some(run) = pick_run_line(file, options)? {
                    job.follow(&run, file, &options.flags, monitor);
                    job.run_line = Some(run);
                }
            }
        }
        job.flags = flags::merge(job.flags, &options.flags);
        // llc goes by the name alone.
        let is_mir = job.ir.as_ref().is_some_and(|ir| is_mir(&ir.text));
        if is_mir
            && !job.input_name().ends_with(".mir")
            && flags::value_of(&job.flags, "x").is_none()
        {
            job.flags.push("-x=mir".to_owned());
        }
        if job.needs_opaque_pointers()
            && !job.flags.iter().any(|flag| flag.contains(OPAQUE_POINTERS))
        {
            job.flags.push(OPAQUE_POINTERS.to_owned());
        }
        if job.may_take_the_new_pass_manager(monitor) {
            job.flags.push(format!("-{NEW_PASS_MANAGER}=0"));
        }
        Ok(job)
    }

    /// After the branch of LLVM 23, targets began to default to it. The probe cannot follow it.
    fn may_take_the_new_pass_manager(&self, monitor: &Monitor) -> bool {
        let mut given = self.flags.iter().filter_map(|flag| flags::split(flag));
        self.llc.version.major >= 23
            && given.all(|(name, _)| name != NEW_PASS_MANAGER)
            && flags::is_listed(&self.llc.path, NEW_PASS_MANAGER, monitor)
    }

    /// Sets a program of llc's LLVM up to run within the job's memory, and returns the limit that
    /// is still to be put on it.
    pub(super) fn confine(&self, command: &mut Command) -> Option<u64> {
        // Symbolizing its own stack can take a debug build longer than the compile did.
        command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
        if self.llc.is_sanitized {
            sanitizer::configure(command, self.memory_mib);
            return Some(u64::MAX);
        }
        Some(self.memory_mib)
    }

    /// LLVM 14 reads the type `ptr` only with a switch.
    pub(super) fn needs_opaque_pointers(&self) -> bool {
        self.llc.version.major == 14
            && self.ir.as_ref().is_some_and(|ir| uses_opaque_pointers(&ir.text))
    }

    pub(super) fn take_text(&mut self, file: SourceFile) {
        self.name = file.name.to_string();
        self.ir = Some(file);
    }

    pub(super) fn take_bitcode(&mut self, name: &str, bytes: Vec<u8>, monitor: &Monitor) {
        let text = disassemble(&self.llc, &bytes, monitor);
        self.name = name.to_owned();
        self.ir = text.map(|text| SourceFile::new(name, FileRole::Ir, text));
        self.bitcode = Some(bytes);
    }

    /// Whether there is something to compile. What a `RUN:` line reads cannot always be made.
    pub fn has_input(&self) -> bool {
        self.ir.is_some() || self.bitcode.is_some()
    }

    /// The triple that the flags or else the module name.
    pub(super) fn triple(&self) -> Option<&str> {
        flags::value_of(&self.flags, "mtriple").or_else(|| module_triple(&self.ir.as_ref()?.text))
    }

    /// The CPU and the features that the flags give, or else all functions' attributes alike.
    fn subtarget(&self) -> String {
        /// A compiler lists every feature that its CPU has.
        const LISTED: usize = 4;
        let attribute = |name: &str| {
            let groups = self
                .ir
                .as_ref()?
                .text
                .lines()
                .filter(|line| line.starts_with("attributes #") || line.starts_with("define "));
            let mut values = groups.filter_map(|line| line.split_once(name)?.1.split('"').next());
            values.next().filter(|first| values.all(|other| other == *first))
        };
        let cpu = flags::value_of(&self.flags, "mcpu").or_else(|| attribute(r#""target-cpu"=""#));
        let next = self.flags.iter().skip(1).map(|word| Some(&**word)).chain([None]);
        let given =
            self.flags.iter().zip(next).filter_map(|(flag, next)| {
                flags::split(flag).filter(|it| it.0 == "mattr")?.1.or(next)
            });
        let given = Vec::from_iter(given);
        let lists = if given.is_empty() {
            Vec::from_iter(attribute(r#""target-features"=""#))
        } else {
            given
        };
        let mut features = Vec::from_iter(
            lists.iter().flat_map(|list| list.split(',')).filter(|it| !it.is_empty()),
        );
        features.dedup();
        let more = features.len().saturating_sub(LISTED);
        let more = (more > 0).then(|| format!("and {more} more"));
        let listed = features[..features.len().min(LISTED)].join(",");
        Vec::from_iter(
            cpu.into_iter()
                .chain([&*listed])
                .chain(more.as_deref())
                .filter(|part| !part.is_empty()),
        )
        .join(" ")
    }

    /// The input's name in the scratch folder. It shows in the assembly, so a plain one is kept.
    pub(super) fn input_name(&self) -> &str {
        let base = Path::new(&self.name).file_name().and_then(|base| base.to_str());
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
            let scratch = self.scratch()?;
            let mut command = Command::new(&self.llc.path);
            // Nothing reads an object, which may be far larger than its assembly.
            let output = if self.writes_assembly() { ASSEMBLY_FILE } else { "/dev/null" };
            self.add_arguments(command.args(tracing), self.flags.iter(), output);
            command
                .env_remove(PASSES_OF)
                .env_remove(ALONE)
                .envs(self.is_alone.then_some((ALONE, "1")));
            match &self.passes {
                PassesOf::Needed => &mut command,
                PassesOf::All => command.env(PASSES_OF, ""),
                // The environment has no room for very many names.
                PassesOf::Functions(names) => command.env(
                    PASSES_OF,
                    Some(names.join("\n")).filter(|it| it.len() < 1 << 16).unwrap_or_default(),
                ),
            };
            let memory = self.confine(&mut command);
            let process = scratch.spawn(&mut command, memory)?;
            Ok(Running { process, scratch })
        };
        start().map_err(|error| self.cannot_run(&error))
    }

    /// A folder with all that llc reads.
    pub(super) fn scratch(&self) -> io::Result<Scratch> {
        let scratch = Scratch::new()?;
        let text = self.ir.as_ref().map(|ir| ir.text.as_bytes());
        let input = self.bitcode.as_deref().or(text).unwrap_or_default();
        // llc's reader of YAML fails on a last `...` that no line end follows.
        let end: &[u8] =
            if self.bitcode.is_none() && !input.ends_with(b"\n") { b"\n" } else { b"" };
        std::fs::write(scratch.path().join(self.input_name()), [input, end].concat())?;
        for (name, content) in &self.files {
            std::fs::write(scratch.path().join(name), content)?;
        }
        Ok(scratch)
    }

    pub(super) fn writes_assembly(&self) -> bool {
        flags::value_of(&self.flags, "filetype").is_none_or(|kind| kind == "asm")
    }

    pub(super) fn add_arguments<'a>(
        &self,
        command: &mut Command,
        flags: impl Iterator<Item = &'a String>,
        output: &str,
    ) {
        let is_own = |flag: &String| self.own_flags.contains(flag);
        command.args(flags.map(|flag| if is_own(flag) { anchored(flag) } else { flag.clone() }));
        command.args([self.input_name(), "-o", output]);
    }

    /// The assembly of a run that has ended. If that wrote an object or nothing, and succeeded,
    /// llc is run once more for it.
    pub(super) fn assembly(
        &self,
        running: &Running,
        has_succeeded: bool,
        monitor: &Monitor,
    ) -> Option<Output> {
        if !self.writes_assembly() {
            if !has_succeeded {
                return None;
            }
            let is_kept = |flag: &&String| flags::split(flag).is_none_or(|it| it.0 != "filetype");
            let mut command = Command::new(&self.llc.path);
            self.add_arguments(&mut command, self.flags.iter().filter(is_kept), ASSEMBLY_FILE);
            let memory = self.confine(&mut command);
            let output = running.scratch.output(&mut command, self.timeout, memory, monitor);
            output.ok().filter(|output| output.succeeded())?;
        }
        let text = files::read_text(&running.scratch.path().join(ASSEMBLY_FILE)).ok();
        let text = text.filter(|text| !text.is_empty())?.into();
        Some(Output { kind: OutputKind::Assembly, function: None, text })
    }

    pub(super) fn cannot_run(&self, error: &io::Error) -> Error {
        Error::new(format!("cannot run {}: {error}", self.llc.name))
    }

    /// A trace that holds the inputs, and no steps yet.
    pub fn empty_trace(&self) -> Trace {
        let mut trace = Trace::new(Source::new(Engine::Llc, self.llc.to_string()));
        let input = if self.name.starts_with('<') { "input.ll" } else { &self.name };
        trace.source.settings = Some(Settings::Llc {
            program: self.llc.name.clone(),
            flags: self.flags.clone(),
            input: input.to_owned(),
        });
        trace.source.subtarget = self.subtarget().into();
        trace.files.extend(self.ir.iter().chain(&self.original).cloned());
        trace.diagnostics.clone_from(&self.remarks);
        trace
    }
}

/// llc at work. The process is dropped first, so that it is dead before its folder goes.
pub(super) struct Running {
    pub process: Process,
    pub scratch: Scratch,
}

pub fn pick_run_line(file: &SourceFile, options: &LlcOptions) -> Result<Option<RunLine>, Error> {
    if options.ignore_run_lines {
        return Ok(None);
    }
    let index = options.run_line;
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

/// After its comments, a .mir file has a YAML document of IR, or of a function.
pub fn is_mir(text: &str) -> bool {
    let mut lines =
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    let start = lines.next().and_then(|line| line.strip_prefix("---")).map(str::trim);
    start.is_some_and(|rest| {
        rest.starts_with('|')
            || lines
                .find(|line| !["---", "..."].contains(line))
                .is_some_and(|line| line.starts_with("name:"))
    })
}

/// The triple that IR names for itself.
pub fn module_triple(ir: &str) -> Option<&str> {
    let is_triple = |line: &&str| {
        let mut words =
            line.split(|c: char| c.is_whitespace() || c == '=').filter(|it| !it.is_empty());
        (words.next(), words.next()) == (Some("target"), Some("triple"))
    };
    ir.lines().find(is_triple)?.split('"').nth(1)
}

fn disassemble(llc: &Llc, bitcode: &[u8], monitor: &Monitor) -> Option<String> {
    let scratch = Scratch::new().ok()?;
    std::fs::write(scratch.path().join("input.bc"), bitcode).ok()?;
    let mut command = Command::new(llc.sibling("llvm-dis")?);
    let output =
        scratch.output(command.args(["input.bc", "-o", "-"]), ANSWER_TIMEOUT, None, monitor);
    output.ok().filter(|output| output.succeeded()).map(|output| output.stdout)
}

/// Whether the type `ptr` occurs outside comments and strings.
fn uses_opaque_pointers(ir: &str) -> bool {
    ir.lines().filter(|line| !line.starts_with('#')).any(|line| {
        let code = line.split('"').step_by(2).collect::<String>();
        let code = code.split(';').next().unwrap_or_default();
        code.split(|c: char| c.is_whitespace() || "(),[]<>{}".contains(c)).any(|word| word == "ptr")
    })
}

/// Makes a relative path in one of the user's flags absolute, as llc runs in another folder.
pub fn anchored(flag: &str) -> String {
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
