//! What the user asks of a run.

use std::path::PathBuf;
use std::time::Duration;

use dagscope_builtin::BuiltinOptions;
use dagscope_llvm::LlcOptions;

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
    /// Leaves out the search for what would select a node that cannot be selected.
    #[doc(hidden)]
    pub skip_explanations: bool,
    /// Files that say what a target's own nodes compute. They win over those that dagscope has.
    pub meanings: Vec<PathBuf>,
    /// Also gives each step to an SMT solver.
    pub prove: bool,
    /// The solver to use. By default the first of bitwuzla, cvc5 and z3 that is on `PATH`.
    pub solver: Option<PathBuf>,
    /// How long the solver may take over one step.
    pub solver_timeout: Option<Duration>,
}
