//! Why an input could not be used.

use std::fmt;

use crate::Diagnostic;

/// An input or option that cannot be used, so that there is no result at all.
///
/// A compiler that fails is not an error: it gives a trace with findings.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    diagnostics: Vec<Diagnostic>,
    lacks_target: bool,
}

impl Error {
    /// An error with no place in a file.
    pub fn new(message: impl Into<String>) -> Self {
        Diagnostic::error(message).into()
    }

    /// Each thing that is wrong, with its place.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }
}

#[doc(hidden)]
impl Error {
    pub fn from_diagnostics(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics, lacks_target: false }
    }

    pub fn no_function(name: &str) -> Self {
        Self::new(format!("{name} defines no function, so there is no DAG"))
    }

    pub fn for_lack_of_target(diagnostic: Diagnostic) -> Self {
        Self { lacks_target: true, ..diagnostic.into() }
    }

    /// Whether the IR is for a target that nothing here has. It could still be lowered as one of
    /// the built-in targets.
    pub fn lacks_target(&self) -> bool {
        self.lacks_target
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::from_diagnostics(vec![diagnostic])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines: Vec<String> = self.diagnostics.iter().map(Diagnostic::to_string).collect();
        f.write_str(&lines.join("\n"))
    }
}

impl std::error::Error for Error {}
