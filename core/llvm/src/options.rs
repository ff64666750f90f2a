//! What the user asks of a run of llc.

use std::path::PathBuf;
use std::time::Duration;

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
    /// How a C, C++ or Rust file is turned into IR: a command such as `clang -O2 --target=avr`, a
    /// word each. A word that ends in `.json` names a `compile_commands.json` to take flags from.
    pub compiler: Vec<String>,
    /// LLVM's source, where the llc's build tree does not lead to it.
    pub llvm_source: Option<PathBuf>,
    /// How long llc may run.
    pub timeout: Option<Duration>,
    /// How much memory llc may take, in MiB.
    pub memory_mib: Option<u64>,
    #[doc(hidden)]
    pub passes: PassesOf,
    /// Runs llc for its assembly alone.
    #[doc(hidden)]
    pub is_untraced: bool,
}

/// The functions whose passes a run records.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum PassesOf {
    /// Those that have no DAG, and those that a finding may be about.
    #[default]
    Needed,
    All,
    /// These too.
    Functions(Vec<String>),
}
