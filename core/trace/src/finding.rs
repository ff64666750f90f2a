//! What analysis says about a trace.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{EdgeKind, Label, Location, NodeId, PassPlace, Reason, Severity, Stage, Text, Value};

/// The kinds of fault that dagscope finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum FindingKind {
    /// A cycle once glued nodes are merged: a pseudo-cycle.
    GlueCycle,
    /// A real cycle.
    Cycle,
    /// Combines that repeat for ever.
    CombinerLoop,
    /// A legalizer that never ends.
    LegalizerLoop,
    /// No instruction for a node.
    CannotSelect,
    /// A legalizer gave up on a node.
    LegalizerAbort,
    /// A type or operation outlives the stage that should remove it.
    IllegalAfterLegalization,
    /// A compare's result type disagrees with its user or with the other compares.
    SetccType,
    /// A copy between register classes that cannot be copied.
    CrossClassCopy,
    /// A step changes what the block computes.
    Miscompile,
    /// The compiler refused the input, with a diagnostic of its own.
    Rejected,
    /// The compiler died, and nothing else explains it.
    Crash,
    /// The compiler ran out of time, memory or steps, and nothing else explains it.
    Limit,
    /// A node breaks its opcode's type rules.
    IllFormed,
    /// A step makes a result poison where it was not, and no wrong value was seen to follow.
    MorePoison,
    /// The machine verifier fails.
    BadMachineCode,
}

impl FindingKind {
    /// Its name in JSON and in the terminal, such as `glue-cycle`.
    pub fn name(self) -> &'static str {
        match self {
            Self::GlueCycle => "glue-cycle",
            Self::Cycle => "cycle",
            Self::CombinerLoop => "combiner-loop",
            Self::LegalizerLoop => "legalizer-loop",
            Self::CannotSelect => "cannot-select",
            Self::LegalizerAbort => "legalizer-abort",
            Self::IllegalAfterLegalization => "illegal-after-legalization",
            Self::SetccType => "setcc-type",
            Self::CrossClassCopy => "cross-class-copy",
            Self::Miscompile => "miscompile",
            Self::Rejected => "rejected",
            Self::Crash => "crash",
            Self::Limit => "limit",
            Self::IllFormed => "ill-formed",
            Self::MorePoison => "more-poison",
            Self::BadMachineCode => "bad-machine-code",
        }
    }
}

/// A fault of the compiler, and the step to look at.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Finding {
    /// What kind of fault.
    pub kind: FindingKind,
    /// How certain and how bad.
    pub severity: Severity,
    /// One or more sentences for a person.
    pub message: String,
    /// The function it is in, if that is known. A failure outside any DAG may have one too.
    pub function: Option<Text>,
    /// The line of IR that the compiler was at, for a finding that names no node.
    pub ir_line: Option<u32>,
    /// The recording it is in, as an index into [`super::Trace::recordings`].
    pub dag: Option<usize>,
    /// The stage of `step`, or the stage that failed.
    pub stage: Option<Stage>,
    /// The pass, if it is in none of SelectionDAG's stages.
    #[doc(hidden)]
    pub pass: Option<FindingPass>,
    /// The step to open on. `nodes` and `cycle` describe the DAG after it.
    pub step: Option<usize>,
    /// The nodes involved, the culprit first.
    pub nodes: Vec<FindingNode>,
    /// For a cycle, its edges in the order of a walk around it.
    #[doc(hidden)]
    pub cycle: Vec<CycleEdge>,
    /// For a loop, the steps of one period.
    pub period: Option<Range<usize>>,
    /// Other steps that played a part.
    #[doc(hidden)]
    pub related: Vec<RelatedStep>,
    /// Facts to list under the message, a line each.
    pub notes: Vec<String>,
    /// How many of the last notes only repeat a failure's remedies and nearest misses, or an instruction's history.
    #[doc(hidden)]
    pub repeated_notes: usize,
    /// Text to draw beside values, such as what each holds in a counterexample.
    #[doc(hidden)]
    pub annotations: Vec<(Value, String)>,
    /// The registers and loads of a counterexample, as a person would type them.
    #[doc(hidden)]
    pub inputs: Vec<(Value, String)>,
    /// The rule, pattern or line of input to blame.
    pub location: Option<Location>,
    /// With the kind, what makes it the same fault as one found in another input.
    #[doc(hidden)]
    pub culprit: Culprit,
}

/// What a finding is about, in terms that survive when the input is cut down.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Culprit {
    /// The kind says all. A loop has no one culprit, as its period may be cut at any rewrite.
    #[default]
    Unnamed,
    /// A node with this opcode.
    Opcode(Text),
    /// A copy between these register classes.
    Copy { to: Text, from: Text },
    /// A failure at no known node, in this stage or pass.
    Failure { reason: Reason, place: Option<Text> },
}

#[doc(hidden)]
impl Finding {
    pub fn new(kind: FindingKind, severity: Severity, message: impl Into<String>) -> Self {
        Self {
            kind,
            severity,
            message: message.into(),
            function: None,
            ir_line: None,
            dag: None,
            stage: None,
            pass: None,
            step: None,
            nodes: Vec::new(),
            cycle: Vec::new(),
            period: None,
            related: Vec::new(),
            notes: Vec::new(),
            repeated_notes: 0,
            annotations: Vec::new(),
            inputs: Vec::new(),
            location: None,
            culprit: Culprit::Unnamed,
        }
    }
}

/// The pass that a finding is in.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FindingPass {
    pub name: Text,
    /// Among the passes of the finding's function, if the trace has them.
    pub place: Option<PassPlace>,
}

/// A node that a finding names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FindingNode {
    /// Its identity.
    pub id: NodeId,
    /// Its label at the finding's step.
    pub label: Label,
    /// Its opcode at the finding's step.
    pub opcode: Text,
}

#[doc(hidden)]
impl FindingNode {
    pub fn new(id: NodeId, node: &super::Node) -> Self {
        Self { id, label: node.label(), opcode: node.opcode().into() }
    }
}

/// An edge of the DAG that lies on a cycle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CycleEdge {
    /// The node that has the operand.
    pub user: NodeId,
    /// Which of its operands.
    pub operand: usize,
    /// The value in that slot.
    pub value: Value,
    /// What the edge carries.
    pub kind: EdgeKind,
    /// Whether the walk goes from the operand to its user, as only glue allows.
    pub reversed: bool,
}

/// A step that a finding refers to, in the same recording.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RelatedStep {
    pub step: usize,
    /// Its part, such as "made the glue".
    pub role: String,
}
