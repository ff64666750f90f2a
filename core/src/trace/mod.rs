//! What a run leaves behind: one [`Recording`] per DAG, each a list of reversible [`Step`]s.
//!
//! Sources write a trace and views read it; neither knows the other. Opcodes, types and flags are
//! therefore text, so that any target's nodes fit. Types that may grow are `#[non_exhaustive]`.

mod checks;
mod dag;
mod diagnostic;
mod edit;
mod file;
mod finding;
mod fingerprint;
mod meaning;
mod node;
mod recorder;
mod recording;
mod schedule;
mod source;
mod stage;
mod step;
mod steps;
mod text;
mod verdict;

use std::sync::Arc;

pub(crate) use checks::JudgedSteps;
pub use checks::{Checks, Judgement, Unchecked};
pub use dag::{Dag, Use, Users};
pub use diagnostic::{Diagnostic, Location, Severity};
pub use edit::Edit;
pub(crate) use file::{is_trace_file, read_trace_file};
pub use finding::{CycleEdge, Finding, FindingKind, FindingNode, RelatedStep};
pub(crate) use fingerprint::Fingerprints;
pub(crate) use meaning::{Meaning, Term};
pub use node::{EdgeKind, Label, Node, NodeClass, NodeId, Value};
pub(crate) use node::{Interner, NodeText, Shape};
pub(crate) use recorder::Recorder;
pub use recording::{Failure, FailureKind, Recording, StageSpan};
pub use schedule::{Instruction, Schedule, Unit, UnitEdge};
pub use source::{Engine, FileRole, Output, OutputKind, Source, SourceFile, TargetFacts};
pub use stage::Stage;
pub use step::{Attempt, Cause, Evidence, Frame, Replacement, Step, StepDetail};
pub use verdict::{Gap, Verdict};

/// Shared, immutable text.
pub type Text = Arc<str>;

/// Everything known about one run. Cloning is cheap: recordings and texts are shared.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trace {
    /// What made the trace.
    pub source: Source,
    /// The texts the run read, as they were then. The input comes first.
    pub files: Vec<SourceFile>,
    /// One recording per DAG, in the order they were lowered.
    pub recordings: Vec<Arc<Recording>>,
    /// Machine code and messages that the compiler printed.
    pub outputs: Vec<Output>,
    /// Remarks on the input or the run, such as a function that could not be read.
    pub diagnostics: Vec<Diagnostic>,
    /// What ended the run outside any DAG.
    pub failure: Option<Failure>,
    /// What analysis found, errors first. A trace that is still streaming lacks some or all.
    pub findings: Vec<Finding>,
    /// Which steps were checked for a miscompile.
    pub checks: Checks,
}

impl Trace {
    pub(crate) fn new(source: Source) -> Self {
        Self {
            source,
            files: Vec::new(),
            recordings: Vec::new(),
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

    /// The first stored file with this role.
    pub fn file_with_role(&self, role: FileRole) -> Option<&SourceFile> {
        self.files.iter().find(|file| file.role == role)
    }
}
