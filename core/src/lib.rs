//! Records and analyses the steps of LLVM's SelectionDAG.
//!
//! [`open()`] takes IR, bitcode, a debug log, pasted text or a `.dagtrace`, and gives a
//! [`Trace`](trace::Trace): every step of the compile, and what was found wrong with it.
//!
//! ```
//! use dagscope_core::trace::Verdict;
//! use dagscope_core::{EngineChoice, Input, Monitor, Options, open};
//!
//! let ir = "define i32 @times8(i32 %x) {\n  %r = mul i32 %x, 8\n  ret i32 %r\n}\n";
//! let mut options = Options::default();
//! // Left alone, this would be an llc, if there is one that can be traced.
//! options.engine = EngineChoice::Builtin;
//!
//! let trace = open(&Input::text("times8.ll", ir), &options, &Monitor::default())?;
//! assert_eq!(trace.verdict(), Verdict::Clean);
//! assert!(trace.recordings[0].steps().any(|step| &*step.cause.name == "mul-pow2"));
//! # Ok::<(), dagscope_core::Error>(())
//! ```
//!
//! What these pages show keeps working in later releases. The crates named `dagscope-…` behind this
//! one are internal, and change freely.

#![warn(missing_docs)]

mod analyst;
#[allow(missing_docs, reason = "it is only for the dagscope program")]
mod compare;
mod folders;
mod open;
mod options;
mod parallel;
mod reduce;
mod report;
mod shell;
mod why_not;

pub use dagscope_builtin::BuiltinOptions;
pub use dagscope_llvm::LlcOptions;
pub use dagscope_trace::{Error, Monitor, Progress};
pub use open::{Input, open};
pub use options::{EngineChoice, Options};

/// What a run leaves behind, for reading: one [`Recording`](trace::Recording) per DAG, each a list
/// of [`Step`](trace::Step)s, and the [`Finding`](trace::Finding)s.
///
/// ```
/// use dagscope_core::{Input, Monitor, Options, open};
///
/// let dump = "\
/// SelectionDAG has 4 nodes:
///   t0: ch,glue = EntryToken
///   t2: i32,ch = CopyFromReg t0, Register:i32 %0
///   t3: i32 = add t2, t2
/// ";
/// let trace = open(&Input::text("pasted", dump), &Options::default(), &Monitor::default())?;
/// let dag = trace.recordings[0].dag_after(0);
/// let sum = dag.node(dag.find("t3").unwrap()).unwrap();
/// assert_eq!((sum.opcode(), sum.type_list()), ("add", "i32"));
/// assert_eq!(dag.node(sum.operands()[0].node).unwrap().opcode(), "CopyFromReg");
/// # Ok::<(), dagscope_core::Error>(())
/// ```
pub mod trace {
    pub use dagscope_trace::{
        Cause, Dag, Diagnostic, Finding, FindingKind, FindingNode, Label, Location, Node, NodeId,
        Recording, Severity, Source, StackFrame, Stage, StageSpan, Step, Trace, Value, Verdict,
    };
}

/// What the dagscope program needs besides. It changes freely.
#[doc(hidden)]
pub mod internal {
    pub use crate::analyst::prove_step;
    pub use crate::compare::{
        Change, Compared, Pair, Parting, PartingSide, Sides, baseline_name, changes_between,
        compiles_under, groups,
    };
    pub use crate::folders::{ENDINGS, under};
    pub use crate::open::{
        Checked, LineOutcome, asked_engine, check, compile, engine_that_ran, tests_another_tool,
    };
    pub use crate::parallel::{cores, in_order};
    pub use crate::reduce::{Reduction, keeps_finding};
    pub use crate::report::Report;
    pub use crate::why_not::{Question, WhyNot, node_for, why_not};
}
