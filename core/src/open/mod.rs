//! From any input to a trace: tells what the input is, runs the right source, then the analysis.

mod check;
mod content;
mod directive;
mod engine;
mod ir;
mod with_llc;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dagscope_builtin::Executable;
use dagscope_llvm::Module;
use dagscope_log::Found;
use dagscope_trace::{Diagnostic, Error, FileRole, Monitor, Severity, Trace, read_trace_file};
use same_file::{Handle, is_same_file};

pub use self::check::{Checked, LineOutcome, check, tests_another_tool};
use self::content::Content;
pub use self::engine::{asked_engine, engine_that_ran};
use self::ir::IrInput;
use crate::analyst::Analyst;
use crate::{EngineChoice, Options};

/// Something to open. What it holds is told by its content; C, C++ and Rust by a file's extension.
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

    /// Fails if writing `output` would replace this input, or a file of data that `options`
    /// name or that `trace` was made from.
    #[doc(hidden)]
    pub fn protect_from(
        &self,
        output: &Path,
        options: &Options,
        trace: Option<&Trace>,
    ) -> Result<(), Error> {
        if !output.is_file() {
            return Ok(());
        }
        let is_output = |path: &Path| path.is_file() && is_same_file(path, output).unwrap_or(false);
        let is_the_input = match self {
            Self::File(path) => is_output(path),
            Self::Stdin => Handle::stdin()
                .is_ok_and(|stdin| Handle::from_path(output).is_ok_and(|output| output == stdin)),
            Self::Memory { .. } => false,
        };
        let is_data = |role: FileRole| {
            matches!(
                role,
                FileRole::Target | FileRole::Rules | FileRole::Source | FileRole::Meanings
            )
        };
        let stored = trace.iter().flat_map(|trace| &trace.files).filter(|file| is_data(file.role));
        let mut others = (stored.map(|file| Path::new(&*file.name)))
            .chain(options.builtin.target.iter().map(Path::new))
            .chain(options.builtin.rules.iter().chain(&options.meanings).map(PathBuf::as_path));
        if is_the_input || others.any(is_output) {
            let what = if is_the_input { "the input" } else { "one of the inputs" };
            let name = output.display();
            return Err(Error::new(format!("{name} is {what}; choose another file to write")));
        }
        Ok(())
    }

    fn folder(&self) -> Option<&Path> {
        match self {
            Self::File(path) => path.parent(),
            Self::Stdin | Self::Memory { .. } => None,
        }
    }
}

/// Lowers IR or source, or reads a log, pasted text or a `.dagtrace`, and analyses the result.
///
/// A run that fails or is cancelled still gives a trace, with every step so far.
pub fn open(input: &Input, options: &Options, monitor: &Monitor) -> Result<Trace, Error> {
    asked_engine(options)?;
    let analyst = Analyst::new(options, monitor)?;
    open_content(input, content::identify(input, monitor)?, options, &analyst, monitor)
}

fn open_content(
    input: &Input,
    content: Content,
    options: &Options,
    analyst: &Analyst<'_>,
    monitor: &Monitor,
) -> Result<Trace, Error> {
    let is_saved = matches!(content, Content::Trace(_));
    let trace = trace_content(input, content, options, monitor)?;
    let is_fresh = !is_saved && trace.source.settings.is_some();
    analyst.analysed(trace, is_fresh)
}

fn trace_content(
    input: &Input,
    content: Content,
    options: &Options,
    monitor: &Monitor,
) -> Result<Trace, Error> {
    let name = input.name();
    let trace = match content {
        Content::Trace(mut text) => read_trace_file(&mut text, &name, monitor)?,
        Content::Other(mut text) => match dagscope_log::read(&mut text, &name, monitor)? {
            Found::Trace(trace) => *trace,
            Found::OnlyIr(ir) => embedded(&name, ir, options, monitor)?,
        },
        Content::Source(path, kind) => {
            let compiled = dagscope_llvm::compile(&path, kind, &options.llc, monitor)?;
            IrInput::trace_compiled(&compiled, options, monitor)?
        }
        Content::Bitcode(_) if asked_engine(options)? == EngineChoice::Builtin => {
            let message =
                format!("{name} is bitcode, and the built-in pipeline reads only IR text");
            let help = "turn it into text with llvm-dis, or use --engine llc";
            return Err(Diagnostic::error(message).with_help(help).into());
        }
        Content::Bitcode(bytes) => {
            with_llc::trace(Module::Bitcode { name: &name, bytes: &bytes }, &options.llc, monitor)?
        }
        Content::Ir(text) => {
            IrInput::new(input, text, options, monitor)?.trace(options, monitor)?
        }
    };
    Ok(trace)
}

/// The IR in an issue or a mail that holds no DAG.
fn embedded(name: &str, ir: String, options: &Options, monitor: &Monitor) -> Result<Trace, Error> {
    let ir = IrInput::new(&Input::text(format!("{name}.ll"), ""), ir, options, monitor)?;
    let mut trace = ir.trace(options, monitor)?;
    let message = format!("{name} holds no DAG, so the IR in it is compiled");
    trace.diagnostics.insert(0, Diagnostic::new(Severity::Note, message));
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
    let options = &Options { engine: EngineChoice::Builtin, ..options.clone() };
    let mut executable = IrInput::new(input, text, options, monitor)?.compile(options, monitor)?;
    executable.trace = Analyst::new(options, monitor)?.analysed(executable.trace, true)?;
    Ok(executable)
}
