//! Where a trace came from: the engine, the files it read and the text it printed.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Meaning, Text};

/// The kind of source that made a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Engine {
    /// dagscope's own pipeline.
    Builtin,
    /// A real llc.
    Llc,
    /// A debug log or pasted text.
    Log,
}

impl Engine {
    /// `builtin`, `llc` or `log`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Builtin => "builtin",
            Self::Llc => "llc",
            Self::Log => "log",
        }
    }
}

/// What made a trace. It displays as the badge that the window and every export carry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Source {
    /// The kind of source.
    pub engine: Engine,
    /// The source and its version in words, such as `llc 22.1.8`.
    pub title: Text,
    /// The target's name or triple; empty when unknown.
    pub target: Text,
    /// A command that repeats the run, one word each; empty when there is none.
    pub command: Vec<String>,
    /// What the source knows about the target.
    pub facts: TargetFacts,
}

impl Source {
    pub(crate) fn new(engine: Engine, title: impl Into<Text>) -> Self {
        Self {
            engine,
            title: title.into(),
            target: Text::default(),
            command: Vec::new(),
            facts: TargetFacts::default(),
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title)?;
        if !self.target.is_empty() {
            write!(f, " · {}", self.target)?;
        }
        Ok(())
    }
}

/// Facts about the target that let a finding be certain. An empty list means unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct TargetFacts {
    /// The types that have a register class.
    pub legal_types: Vec<Text>,
    /// The types that a conditional branch accepts as its condition.
    pub branch_condition_types: Vec<Text>,
    /// Register classes and their widths in bits.
    pub class_widths: Vec<(Text, u32)>,
    /// Whether the most significant byte comes first in memory.
    pub big_endian: Option<bool>,
    /// Whether a true compare sets every bit of its result, and not just the lowest.
    pub true_is_all_ones: Option<bool>,
    /// The registers that always hold zero, without `$`.
    pub(crate) zero_registers: Vec<Text>,
    pub(crate) meanings: Arc<[Meaning]>,
}

/// What a stored file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum FileRole {
    /// LLVM IR; [`super::Node::ir_line`] counts in it.
    Ir,
    /// The lit test whose `RUN:` line made the IR, by `sed` or `opt` for example.
    Test,
    /// A log or pasted text; [`super::StepDetail::log_lines`] counts in it.
    Log,
    /// A target description.
    Target,
    /// Rewrite rules.
    Rules,
}

/// A text that the run read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SourceFile {
    /// The name that locations use: the path as given, or `assets/…` for a built-in file.
    pub name: Text,
    /// What it is.
    pub role: FileRole,
    /// Its text. Of a very large log, only the beginning.
    pub text: Text,
}

impl SourceFile {
    pub(crate) fn new(name: impl Into<Text>, role: FileRole, text: impl Into<Text>) -> Self {
        Self { name: name.into(), role, text: text.into() }
    }
}

/// What kind of text the compiler printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum OutputKind {
    /// Machine IR after instruction selection.
    MachineIr,
    /// The final assembly.
    Assembly,
    /// Errors, warnings and stack dumps.
    Messages,
}

/// Text that the compiler printed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Output {
    /// What it is.
    pub kind: OutputKind,
    /// The function it is about, if only one.
    pub function: Option<Text>,
    /// The text.
    pub text: Text,
}
