//! What the user asks of a run.

use std::path::PathBuf;
use std::time::Duration;

/// Which engine lowers IR.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum EngineChoice {
    /// The one that other options imply; else an llc that can be traced; else the built-in one.
    #[default]
    Auto,
    /// The built-in pipeline.
    Builtin,
    /// A real llc.
    Llc,
}

/// Settings for [`crate::open`]. Start from the default and set what is needed. They win over the
/// settings that an IR file carries.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Options {
    /// Which engine lowers IR.
    pub engine: EngineChoice,
    /// Settings of the built-in pipeline.
    pub builtin: BuiltinOptions,
    /// Settings of the llc engine.
    pub llc: LlcOptions,
    /// Leaves out the costliest analysis. Every step then counts as not checked.
    pub skip_miscompile_check: bool,
}

/// Settings of the built-in pipeline. Setting any of them implies that engine.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct BuiltinOptions {
    /// A built-in target's name or a target file's path. By default the module's triple decides.
    pub target: Option<String>,
    /// Rule files, tried before the built-in rules.
    pub rules: Vec<PathBuf>,
    /// `NAME=VALUE` switches; of two with one name the later wins.
    pub switches: Vec<(String, String)>,
    /// The folder that the target's files must lie in, if an IR file chose the target.
    pub(crate) confined_to: Option<PathBuf>,
}

/// Settings of the llc engine.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct LlcOptions {
    /// The llc to run. Setting it implies that engine.
    pub path: Option<PathBuf>,
    /// The llc to prefer to those on `PATH`, should that engine be chosen.
    pub preferred: Option<PathBuf>,
    /// Flags for llc. Setting them implies that engine.
    pub flags: Vec<String>,
    /// Which of the file's `RUN:` lines gives the flags, from 0. By default the first.
    pub run_line: Option<usize>,
    /// Compiles the file as it is, with `flags` alone.
    pub ignore_run_lines: bool,
    /// How long llc may run.
    pub timeout: Option<Duration>,
    /// How much memory llc may take, in MiB.
    pub memory_mib: Option<u64>,
}
