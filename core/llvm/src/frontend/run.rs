//! Running a compiler, and reading its complaints.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use dagscope_trace::scan::pattern;
use dagscope_trace::{Diagnostic, Error, FileKind, Location, Monitor, files};
use regex::Regex;

use crate::job::{DEFAULT_MEMORY_MIB, DEFAULT_TIMEOUT};
use crate::process::{Captured, Scratch};
use crate::{LlcOptions, make_rule};

const MAX_ERRORS: usize = 20;
const MAX_OTHER_LINES: usize = 10;

/// One compiler, at work on one file.
pub(super) struct Run<'a> {
    program: PathBuf,
    scratch: Scratch,
    /// Where it runs. Only a command that is all the user's own runs in the user's folder.
    folder: PathBuf,
    options: &'a LlcOptions,
    monitor: &'a Monitor,
}

impl<'a> Run<'a> {
    pub fn new(
        program: PathBuf,
        is_the_users_own: bool,
        options: &'a LlcOptions,
        monitor: &'a Monitor,
    ) -> Result<Self, Error> {
        let start = || -> std::io::Result<_> {
            let scratch = Scratch::new()?;
            let folder =
                if is_the_users_own { std::env::current_dir()? } else { scratch.path().into() };
            Ok((scratch, folder))
        };
        let (scratch, folder) = start().map_err(|error| cannot_run(&program, &error))?;
        monitor.depend_on(&program, FileKind::Program);
        Ok(Self { program, scratch, folder, options, monitor })
    }

    pub fn name(&self) -> String {
        self.program.file_name().unwrap_or_default().display().to_string()
    }

    /// Where it is to write the IR.
    pub fn ir_file(&self) -> String {
        self.scratch.path().join("out.ll").display().to_string()
    }

    /// Where it is to list the files that it read.
    pub fn rule_file(&self) -> String {
        self.scratch.path().join("out.d").display().to_string()
    }

    /// The argument that names a file of the user's to the compiler.
    pub fn argument_for(&self, path: &Path) -> String {
        let absolute = std::path::absolute(path).unwrap_or_default();
        let is_plain = !path.to_string_lossy().starts_with(['-', '@']);
        let is_here = is_plain && self.folder.join(path) == absolute;
        if is_here { path } else { &absolute }.display().to_string()
    }

    pub fn output(&self, arguments: &[String]) -> Result<Captured, Error> {
        let mut command = Command::new(&self.program);
        command.args(arguments).current_dir(&self.folder).env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let timeout = self.options.timeout.unwrap_or(DEFAULT_TIMEOUT);
        let memory = self.options.memory_mib.unwrap_or(DEFAULT_MEMORY_MIB);
        let output = self.scratch.output(&mut command, timeout, Some(memory), self.monitor);
        output.map_err(|error| cannot_run(&self.program, &error))
    }

    /// The IR that these arguments make of `source`, or the compiler's errors.
    pub fn ir(&self, source: &Path, arguments: &[String]) -> Result<String, Error> {
        self.monitor.report(format!("Running {}", self.name()), None);
        let output = self.output(arguments)?;
        let rule = files::read_text(self.rule_file().as_ref()).unwrap_or_default();
        for file in make_rule::prerequisites(&rule) {
            self.monitor.depend_on(self.folder.join(file), FileKind::Text);
        }
        if output.succeeded() {
            files::read_text(self.ir_file().as_ref())
                .map_err(|_| self.refusal(source, "it wrote no IR"))
        } else {
            Err(self.refusal(source, &output.stderr))
        }
    }

    /// The errors in what the compiler printed: those that have a place, or else its first words.
    pub fn refusal(&self, source: &Path, messages: &str) -> Error {
        let located = messages.lines().filter_map(|line| self.located(source, line));
        let mut errors: Vec<Diagnostic> = located.take(MAX_ERRORS).collect();
        if errors.is_empty() {
            let is_error = |line: &&str| line.contains("error") || line.starts_with("Stack dump");
            let from = messages.lines().position(|line| is_error(&line)).unwrap_or(0);
            let words: Vec<&str> = messages.lines().skip(from).take(MAX_OTHER_LINES).collect();
            let message = format!(
                "{} makes no IR of {}: {}",
                self.name(),
                source.display(),
                words.join("\n")
            );
            errors.push(Diagnostic::error(message.trim_end()));
        }
        Error::from_diagnostics(errors)
    }

    /// clang and rustc both write `file:line:column: error: words`.
    fn located(&self, source: &Path, line: &str) -> Option<Diagnostic> {
        static ERROR: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"^(.+?):(\d+):(\d+): (?:fatal )?error(?:\[\w+\])?: (.*)"));
        let (_, [file, line, column, words]) = ERROR.captures(line)?.extract();
        let (line, column): (u32, usize) = (line.parse().ok()?, column.parse().ok()?);
        let path = self.folder.join(file);
        let name = if file == self.argument_for(source) { source } else { Path::new(file) };
        // A `#line` can name anything, a pipe or a device too.
        let text =
            path.is_file().then(|| files::read_text(&path).ok()).flatten().unwrap_or_default();
        let code = text.lines().nth((line as usize).saturating_sub(1)).unwrap_or_default();
        // clang counts bytes.
        let is_rust = path.extension().is_some_and(|extension| extension == "rs");
        let before = code.char_indices().take_while(|(at, _)| at + 1 < column).count();
        let column = if is_rust { column } else { before + 1 };
        let place = Location::span(name.display().to_string(), line, column as u32, 0);
        Some(Diagnostic::error(words).at(place, &text))
    }
}

fn cannot_run(program: &Path, error: &std::io::Error) -> Error {
    Error::new(format!("running {}: {error}", program.display()))
}

/// The number at the start of what follows `marker`.
pub(super) fn major_after(marker: &str, text: &str) -> Option<u32> {
    text.split_once(marker)?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// The user's `--compiler`, taken apart.
pub(super) struct Asked<'a> {
    /// `None` if it begins with a flag, or is empty.
    pub program: Option<PathBuf>,
    pub flags: Vec<String>,
    pub database: Option<&'a Path>,
}

impl<'a> Asked<'a> {
    pub fn new(words: &'a [String]) -> Result<Self, Error> {
        let mut asked = Self { program: None, flags: Vec::new(), database: None };
        for (at, word) in words.iter().enumerate() {
            // rustc's `--target` may be a file of JSON too.
            let is_a_value = word.starts_with('-') || at > 0 && words[at - 1] == "--target";
            if !is_a_value && word.ends_with(".json") {
                asked.database = Some(Path::new(word));
            } else if !is_a_value && at == 0 {
                let missing = || Error::new(format!("cannot run {word}: there is no such program"));
                asked.program = Some(crate::find::locate(Path::new(word)).ok_or_else(missing)?);
            } else {
                asked.flags.push(word.clone());
            }
        }
        Ok(asked)
    }
}
