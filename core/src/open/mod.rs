//! From any input to a trace: tells what the input is, runs the right source, then the analysis.

mod with_llc;

use std::io::{BufReader, Cursor};
use std::path::PathBuf;
use std::sync::Arc;

use crate::trace::{FileRole, SourceFile, Trace};
use crate::{EngineChoice, Error, Monitor, Options, files, findings, log, lower};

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
}

/// A module to compile.
enum Program {
    Text(SourceFile),
    Bitcode { name: String, bytes: Vec<u8> },
}

/// Lowers IR, or reads a log, pasted text or a `.dagtrace`, and analyses the result.
///
/// A run that fails or is cancelled still gives a trace, with every step so far.
pub fn open(input: &Input, options: &Options, monitor: &Monitor) -> Result<Trace, Error> {
    let name = input.name();
    let bytes = match input {
        Input::File(path) => std::fs::read(path).map_err(|e| files::cannot_read(&name, &e))?,
        Input::Stdin => files::read_bytes(std::io::stdin(), &name)?,
        Input::Memory { bytes, .. } => bytes.to_vec(),
    };
    let mut trace = if name.ends_with(".bc") {
        with_llc::trace(&Program::Bitcode { name, bytes }, &options.llc, monitor)?
    } else if name.ends_with(".ll") {
        let text = files::read_all(files::decoded(Cursor::new(bytes)), &name)?;
        let file = SourceFile::new(name, FileRole::Ir, text);
        if options.engine == EngineChoice::Llc || options.llc.path.is_some() {
            with_llc::trace(&Program::Text(file), &options.llc, monitor)?
        } else {
            lower::lower(file, &options.builtin, monitor)?
        }
    } else if name.ends_with(".gz") {
        let text = flate2::read::MultiGzDecoder::new(Cursor::new(bytes));
        log::read(&mut BufReader::new(files::decoded(text)), &name, monitor)?
    } else {
        log::read(&mut BufReader::new(files::decoded(Cursor::new(bytes))), &name, monitor)?
    };
    trace.findings = findings::analyse(&trace);
    Ok(trace)
}
