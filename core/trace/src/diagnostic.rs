//! Messages about the input, and the places they point to.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Text;

/// How much a finding or a diagnostic matters. Errors sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    /// Certainly wrong.
    Error,
    /// Probably wrong; the message states the evidence.
    Warning,
    /// Worth knowing.
    Note,
}

impl Severity {
    /// `error`, `warning` or `note`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
            Self::Note => "note",
        }
    }
}

/// A place in a file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// The name of one of the trace's files, or a path in the compiler's source.
    pub file: Text,
    /// Counted from 1.
    pub line: u32,
    /// Counted in characters from 1; 0 for the whole line.
    pub column: u32,
    /// How many characters are meant; 0 when unknown.
    pub length: u32,
}

#[doc(hidden)]
impl Location {
    /// A whole line of a file.
    pub fn line(file: impl Into<Text>, line: u32) -> Self {
        Self::span(file, line, 0, 0)
    }

    pub fn span(file: impl Into<Text>, line: u32, column: u32, length: u32) -> Self {
        Self { file: file.into(), line, column, length }
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)?;
        if self.column > 0 {
            write!(f, ":{}", self.column)?;
        }
        Ok(())
    }
}

/// A message about the input or the run, as opposed to a finding about the compiler.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic {
    /// How much it matters.
    pub severity: Severity,
    /// What is the matter.
    pub message: String,
    /// Where.
    pub location: Option<Location>,
    /// The text of that line, so that the message can be shown without the file.
    #[doc(hidden)]
    pub excerpt: Option<String>,
    /// What to do about it.
    pub help: Option<String>,
    /// Arguments that would help if added to the command line, for a window to offer.
    #[doc(hidden)]
    pub suggested_arguments: Vec<String>,
    /// The part of the compile that the trace lacks, if it tells of one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub gap: Option<Gap>,
    /// The function that it is about, if only one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[doc(hidden)]
    pub function: Option<Text>,
}

#[doc(hidden)]
impl Diagnostic {
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self {
            severity,
            message: message.into(),
            location: None,
            excerpt: None,
            help: None,
            suggested_arguments: Vec::new(),
            gap: None,
            function: None,
        }
    }

    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message)
    }

    /// Points at `location`, which lies in `text`.
    pub fn at(mut self, location: Location, text: &str) -> Self {
        let index = location.line.saturating_sub(1) as usize;
        self.excerpt = text.lines().nth(index).map(str::to_owned);
        self.location = Some(location);
        self
    }

    pub fn with_gap(mut self, gap: Gap) -> Self {
        self.gap = Some(gap);
        self
    }

    /// The remark on a run that the user stopped.
    pub fn stopped_early() -> Self {
        Self::new(Severity::Warning, "the run was stopped before its end").with_gap(Gap::CutShort)
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{location}: ")?;
        }
        write!(f, "{}: {}", self.severity.name(), self.message)
    }
}

/// A way in which a trace falls short of the compile that was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Gap {
    /// The run, the log or the trace's file ends early.
    CutShort,
    /// A function was not compiled.
    LeftOut,
    /// Code took a way that leaves no DAG, such as GlobalISel.
    NotFollowed,
    /// The compiler that made the IR did not get a flag, so a fault that needs the flag may not show.
    OtherIr,
    /// llc did not get the input or the flags that the `RUN:` line gives it. Such a trace has no
    /// findings, as they would be about some other compile.
    OtherCompile,
}
