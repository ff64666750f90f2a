//! Where a trace came from: the engine, the files it read and the text it printed.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{TargetFacts, Text};

/// The kind of source that made a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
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
    #[doc(hidden)]
    pub engine: Engine,
    /// The source and its version in words, such as `llc 22.1.8`.
    pub title: Text,
    /// The target's name or triple; empty when unknown.
    pub target: Text,
    /// The CPU and the features, such as `skylake +avx512f`; empty when they are the target's own.
    #[doc(hidden)]
    #[serde(default)]
    pub subtarget: Text,
    /// How the run was made; `None` for a log.
    #[doc(hidden)]
    pub settings: Option<Settings>,
    #[doc(hidden)]
    pub facts: TargetFacts,
}

impl Source {
    /// A command that repeats the run, one word each; empty when there is none.
    pub fn command(&self) -> Vec<String> {
        match &self.settings {
            None => Vec::new(),
            Some(Settings::Llc { program, flags, input }) => {
                [program].into_iter().chain(flags).chain([input]).cloned().collect()
            }
            Some(Settings::Builtin { input, target, rules, switches }) => {
                let mut command =
                    Vec::from(["dagscope", "check", input, "--target", target].map(String::from));
                for file in rules {
                    command.extend(["--rules".to_owned(), file.clone()]);
                }
                for (name, value) in switches {
                    command.extend(["--option".to_owned(), format!("{name}={value}")]);
                }
                command
            }
        }
    }
}

#[doc(hidden)]
impl Source {
    pub fn new(engine: Engine, title: impl Into<Text>) -> Self {
        Self {
            engine,
            title: title.into(),
            target: Text::default(),
            subtarget: Text::default(),
            settings: None,
            facts: TargetFacts::default(),
        }
    }
}

/// All that a run was given, by the user or by the file. A saved trace may be a stranger's, so
/// nothing here may choose a program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Settings {
    Builtin {
        input: String,
        /// A built-in target's name or a target file's path.
        target: String,
        rules: Vec<String>,
        switches: Vec<(String, String)>,
    },
    Llc {
        program: String,
        flags: Vec<String>,
        input: String,
    },
}

impl Settings {
    /// Each text that may hold a path.
    pub(crate) fn paths_mut(&mut self) -> Vec<&mut String> {
        match self {
            Self::Builtin { input, target, rules, .. } => {
                [input, target].into_iter().chain(rules).collect()
            }
            Self::Llc { program, flags, input } => {
                [program, input].into_iter().chain(flags).collect()
            }
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title)?;
        [&self.target, &self.subtarget]
            .into_iter()
            .filter(|part| !part.is_empty())
            .try_for_each(|part| write!(f, " · {part}"))
    }
}

/// What a stored file is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FileRole {
    /// LLVM IR; [`super::Node::ir_line`] counts in it.
    Ir,
    /// The lit test whose `RUN:` line made the IR, by `sed` or `opt` for example.
    Test,
    /// The C, C++ or Rust that the IR was compiled from.
    Source,
    /// A log or pasted text; [`super::StepDetail::log_lines`] counts in it.
    Log,
    Target,
    Rules,
    /// What a target's nodes compute, as the user gave it.
    Meanings,
}

/// A text that the run read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceFile {
    /// The name that locations use: the path as given, or `assets/…` for a built-in file.
    pub name: Text,
    pub role: FileRole,
    /// Its text. Of a very large log, only the beginning.
    pub text: Text,
}

impl SourceFile {
    pub fn new(name: impl Into<Text>, role: FileRole, text: impl Into<Text>) -> Self {
        Self { name: name.into(), role, text: text.into() }
    }
}

/// What kind of text the compiler printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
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
pub struct Output {
    pub kind: OutputKind,
    /// The function it is about, if only one.
    pub function: Option<Text>,
    pub text: Text,
}
