//! What a run leaves behind: one [`Recording`] per DAG, each a list of reversible [`Step`]s.
//!
//! Sources write a trace and views read it; neither knows the other. A node keeps LLVM's text, so
//! that any target's nodes fit, and beside it what that text means.

mod checks;
pub mod cycle_search;
mod dag;
mod debug_location;
mod diagnostic;
mod edit;
mod error;
mod facts;
mod failure;
pub mod fatal;
mod file;
pub mod files;
mod finding;
mod fingerprint;
pub mod isd;
pub mod loops;
mod meaning;
mod monitor;
mod names;
mod node;
pub mod old_spelling;
mod passes;
mod payload;
pub mod privacy;
mod recorder;
mod recording;
pub mod scan;
mod schedule;
mod shape;
mod source;
mod stage;
mod stand_in;
mod step;
mod steps;
mod text;
mod verdict;

use std::sync::Arc;

pub use checks::{CheckCounts, Checks, JudgedSteps, Judgement, Unchecked};
pub use dag::{Dag, Use, Users};
pub use debug_location::DebugLocation;
pub use diagnostic::{Diagnostic, Gap, Location, Severity};
pub use edit::{Edit, Evidence};
pub use error::Error;
pub use facts::{
    BooleanContent, Booleans, FloatOptions, FunctionFacts, RegisterClass, TargetFacts,
};
pub use failure::{Failure, FailureKind, FeatureChange, Reason};
pub use file::{is_trace_file, read_trace_file};
pub use finding::{
    Culprit, CycleEdge, Finding, FindingKind, FindingNode, FindingPass, RelatedStep,
};
pub use fingerprint::Fingerprints;
pub use meaning::{Meaning, Term, Word};
pub use monitor::{FileKind, Monitor, Progress};
pub use names::{demangled, demangled_label};
pub use node::{EdgeKind, Label, Node, NodeId, Provenance, Value};
pub use passes::{Code, CodeForm, CodeLine, FunctionPasses, LineRole, Origin, PassPlace, PassRun};
pub use payload::{BlockId, Extension, Indexing, MemoryAccess, MemoryOperand, Payload, PoolEntry};
pub use recorder::Recorder;
pub use recording::{Recording, StageSpan};
pub use schedule::{Instruction, Schedule, Unit, UnitEdge};
pub use shape::{Interner, NodeClass, NodeText, Shape};
pub use source::{Engine, FileRole, Output, OutputKind, Settings, Source, SourceFile};
pub use stage::{DagStage, Pass, Stage, StageKind};
pub use stand_in::{Manner, StandIn};
pub use step::{Attempt, Cause, Replacement, StackFrame, Step, StepDetail};
pub use verdict::Verdict;

/// Shared, immutable text.
pub type Text = Arc<str>;

/// Everything known about one run. Cloning is cheap: recordings and texts are shared.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// What made the trace.
    pub source: Source,
    /// The texts the run read, as they were then. The input comes first.
    #[doc(hidden)]
    pub files: Vec<SourceFile>,
    /// One recording per DAG, in the order they were lowered.
    pub recordings: Vec<Arc<Recording>>,
    /// The passes of those functions for which they were gathered.
    #[doc(hidden)]
    pub passes: Vec<Arc<FunctionPasses>>,
    /// Machine code and messages that the compiler printed.
    #[doc(hidden)]
    pub outputs: Vec<Output>,
    /// Remarks on the input or the run, such as a function that could not be read.
    pub diagnostics: Vec<Diagnostic>,
    /// What ended the run outside any DAG.
    #[doc(hidden)]
    pub failure: Option<Failure>,
    /// What analysis found, errors first. A trace that is still streaming lacks some or all.
    pub findings: Vec<Finding>,
    /// Which steps were checked for a miscompile.
    #[doc(hidden)]
    pub checks: Checks,
}

#[doc(hidden)]
impl Trace {
    pub fn new(source: Source) -> Self {
        Self {
            source,
            files: Vec::new(),
            recordings: Vec::new(),
            passes: Vec::new(),
            outputs: Vec::new(),
            diagnostics: Vec::new(),
            failure: None,
            findings: Vec::new(),
            checks: Checks::default(),
        }
    }

    /// The stored file that a [`Location`] with this name points into.
    pub fn file(&self, name: &str) -> Option<&SourceFile> {
        self.files.iter().find(|file| &*file.name == name)
    }

    pub fn passes_of(&self, function: &str) -> Option<&Arc<FunctionPasses>> {
        self.passes.iter().find(|passes| &*passes.function == function)
    }

    /// Whether it has a DAG or the passes of this function.
    pub fn has_function(&self, name: &str) -> bool {
        self.recordings.iter().any(|recording| &*recording.function == name)
            || self.passes_of(name).is_some()
    }

    pub fn output(&self, kind: OutputKind) -> Option<&Text> {
        self.outputs.iter().find(|output| output.kind == kind).map(|output| &output.text)
    }

    /// The first stored file with this role.
    pub fn file_with_role(&self, role: FileRole) -> Option<&SourceFile> {
        self.files.iter().find(|file| file.role == role)
    }
}
