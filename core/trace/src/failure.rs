//! How a run stops early.

use serde::{Deserialize, Serialize};

use crate::{Attempt, NodeId, Text};

/// How a run stopped, as its source saw it. Analysis turns this into a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: FailureKind,
    /// The compiler's own words, or a description such as "llc died of SIGSEGV".
    pub message: String,
    /// What the message comes to.
    #[serde(default)]
    pub reason: Reason,
    /// The title of the pass that was running, if the compiler named it.
    #[serde(default)]
    pub pass: Option<Text>,
    /// The node it stopped at, if that is known.
    pub node: Option<NodeId>,
    /// What was tried on that node, nearest miss first.
    pub attempts: Vec<Attempt>,
    /// The features with which that node is selected.
    #[serde(default)]
    pub remedies: Vec<FeatureChange>,
    /// The step at which it came, if the compiler went on after it.
    #[serde(default)]
    pub step: Option<usize>,
    /// The function that the compiler named, for a failure outside any DAG.
    #[serde(default)]
    pub function: Option<Text>,
    /// The line of IR that it is about, if that is known.
    #[serde(default)]
    pub ir_line: Option<u32>,
}

impl Failure {
    pub fn new(kind: FailureKind, message: impl Into<String>, node: Option<NodeId>) -> Self {
        Self {
            kind,
            message: message.into(),
            reason: Reason::Unstated,
            pass: None,
            node,
            attempts: Vec::new(),
            remedies: Vec::new(),
            step: None,
            function: None,
            ir_line: None,
        }
    }
}

/// What a node becomes when the subtarget's features are changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FeatureChange {
    /// As `-mattr` takes them, such as `+avx512dq,+avx512vl`.
    pub features: String,
    pub instruction: Text,
}

impl FeatureChange {
    pub fn sentence(&self) -> String {
        format!("selects as `{}` with `{}`", self.instruction, self.features)
    }
}

/// Why the compiler failed, without what changes from input to input.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    /// The kind of the failure says all that is known.
    #[default]
    Unstated,
    /// It died of this signal without a word.
    Signal(Text),
    /// It met a type that legalization should have removed.
    IllegalType,
    /// It has neither an instruction nor a routine for this opcode.
    NoLibcall(Text),
    /// Any other message, with `#` for each number.
    Message(Text),
}

/// The ways in which a run stops early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FailureKind {
    /// Selection found no instruction.
    CannotSelect,
    /// A legalizer did not know what to do.
    LegalizerAbort,
    /// The compiler refused a copy between register classes.
    IllegalCopy,
    /// The stage that was running repeated itself, or spun without changing the DAG.
    Loop,
    /// The time, memory or step limit was reached.
    Limit,
    /// The compiler refused the input, with a diagnostic of its own.
    Rejected,
    /// A signal, an assertion, a failed verifier or any other fatal error.
    Crash,
    /// The user stopped it. This is no finding.
    Cancelled,
}
