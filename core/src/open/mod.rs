//! From any input to a trace: tells what the input is, runs the right source, then the analysis.

mod content;
mod directive;
mod with_llc;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::content::Content;
use crate::llc::{self, Module};
use crate::lower::Executable;
use crate::trace::{Diagnostic, FileRole, Severity, SourceFile, Trace, read_trace_file};
use crate::{BuiltinOptions, EngineChoice, Error, Monitor, Options, findings, log, lower};

/// Something to open. What it holds is told by its content.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Input {
    /// A file.
    File(PathBuf),
    /// Standard input.
    Stdin,
    /// Bytes in memory, such as pasted text.
    Memory {
        /// What messages call it.
        name: String,
        /// The content.
        bytes: Arc<[u8]>,
    },
}

impl Input {
    /// Text in memory.
    pub fn text(name: impl Into<String>, text: &str) -> Self {
        Self::Memory { name: name.into(), bytes: text.as_bytes().into() }
    }

    /// What messages call it.
    pub fn name(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Stdin => "<stdin>".to_owned(),
            Self::Memory { name, .. } => name.clone(),
        }
    }

    fn folder(&self) -> Option<&Path> {
        match self {
            Self::File(path) => path.parent(),
            Self::Stdin | Self::Memory { .. } => None,
        }
    }
}

/// Lowers IR, or reads a log, pasted text or a `.dagtrace`, and analyses the result.
///
/// A run that fails or is cancelled still gives a trace, with every step so far.
pub fn open(input: &Input, options: &Options, monitor: &Monitor) -> Result<Trace, Error> {
    let name = input.name();
    let asked = asked_engine(options)?;
    let mut trace = match content::identify(input, monitor)? {
        Content::Trace(mut text) => read_trace_file(&mut text, &name, monitor)?,
        Content::Other(mut text) => log::read(&mut text, &name, findings::is_looping, monitor)?,
        Content::Bitcode(_) if asked == EngineChoice::Builtin => {
            let message =
                format!("{name} is bitcode, and the built-in pipeline reads only IR text");
            let help = "turn it into text with llvm-dis, or use --engine llc";
            return Err(Diagnostic::error(message).with_help(help).into());
        }
        Content::Bitcode(bytes) => {
            with_llc::trace(Module::Bitcode { name: &name, bytes: &bytes }, &options.llc, monitor)?
        }
        Content::Ir(text) => {
            let file = SourceFile::new(name, FileRole::Ir, text);
            trace_ir(file, input.folder(), asked, options, monitor)?
        }
    };
    monitor.report("Looking for faults", None);
    findings::analyse(&mut trace, options, monitor);
    Ok(trace)
}

/// Lowers IR text with the built-in pipeline, for running its functions.
pub fn compile(input: &Input, options: &Options, monitor: &Monitor) -> Result<Executable, Error> {
    let name = input.name();
    if asked_engine(options)? == EngineChoice::Llc {
        return Err(Error::new("only the built-in pipeline's code can be run, not llc's"));
    }
    let Content::Ir(text) = content::identify(input, monitor)? else {
        return Err(Error::new(format!("{name} is not IR text, so it cannot be run")));
    };
    let file = SourceFile::new(name, FileRole::Ir, text);
    let (carried, remarks) = directive::read(&file, input.folder());
    let mut executable = lower::compile(file, &merged(carried.builtin, &options.builtin), monitor)?;
    executable.trace.diagnostics.splice(0..0, remarks);
    findings::analyse(&mut executable.trace, options, monitor);
    Ok(executable)
}

/// The engine that the options name or imply.
fn asked_engine(options: &Options) -> Result<EngineChoice, Error> {
    let builtin =
        options.engine == EngineChoice::Builtin || options.builtin != BuiltinOptions::default();
    let llc = options.llc.path.is_some() || !options.llc.flags.is_empty();
    match (options.engine, builtin, llc) {
        (EngineChoice::Auto, true, true) => Err(Diagnostic::error(
            "--target, --rules and --option are for the built-in pipeline, but --llc and flags \
             after -- are for llc",
        )
        .with_help("drop one kind, or choose with --engine")
        .into()),
        (EngineChoice::Auto, true, false) => Ok(EngineChoice::Builtin),
        (EngineChoice::Auto, false, true) => Ok(EngineChoice::Llc),
        (engine, ..) => Ok(engine),
    }
}

fn trace_ir(
    file: SourceFile,
    folder: Option<&Path>,
    asked: EngineChoice,
    options: &Options,
    monitor: &Monitor,
) -> Result<Trace, Error> {
    let (carried, mut remarks) = directive::read(&file, folder);
    let engine = if asked == EngineChoice::Auto { asked_engine(&carried)? } else { asked };
    let use_llc = match engine {
        EngineChoice::Builtin => false,
        EngineChoice::Llc => true,
        EngineChoice::Auto => llc::is_the_default(&options.llc, monitor),
    };
    let name = file.name.clone();
    let mut trace = if use_llc {
        if options.builtin != BuiltinOptions::default() {
            let message = "--target, --rules and --option have no effect on llc";
            remarks.push(Diagnostic::new(Severity::Warning, message));
        }
        with_llc::trace(Module::Text(&file), &options.llc, monitor)?
    } else {
        lower::compile(file, &merged(carried.builtin, &options.builtin), monitor)?.trace
    };
    if trace.recordings.is_empty() && trace.failure.is_none() && !monitor.is_cancelled() {
        if trace.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error) {
            return Err(Error::from_diagnostics(trace.diagnostics));
        } else if trace.diagnostics.is_empty() {
            return Err(Error::new(format!("{name} defines no function, so there is no DAG")));
        }
    }
    trace.diagnostics.splice(0..0, remarks);
    Ok(trace)
}

/// The settings that a file carries, overridden by the user's own.
fn merged(mut carried: BuiltinOptions, own: &BuiltinOptions) -> BuiltinOptions {
    carried.target = own.target.clone().or(carried.target);
    carried.rules.splice(0..0, own.rules.iter().cloned());
    carried.switches.extend(own.switches.iter().cloned());
    carried
}
