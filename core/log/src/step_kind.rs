//! What a log can tell of why a step was taken, and the words for each.

use dagscope_trace::Cause;

use crate::syntax::record::{Pass, Rewrite};

#[derive(Debug, PartialEq)]
pub(crate) enum StepKind {
    /// Changes from before the first line of a stage, in a DAG that was shown whole.
    RemoveDeadNodes,
    /// The same in any other DAG.
    Excerpt,
    CreateEntry,
    CreateFromIr,
    Create,
    /// A pass looks at a node, and has said no more.
    Visit(Pass),
    Combine(Rewrite),
    /// In the type legalizer's words, such as `Expand integer result`.
    TypeAction(Box<str>),
    Custom,
    Expand,
    Promote,
    Libcall,
    Match,
    AfterSelection,
    FormUnits,
    Pick,
    FirstDump,
    /// A dump that follows another, with no step between.
    NextDump,
    /// A dump that follows steps.
    NotInTheLog,
}

impl StepKind {
    pub fn cause(&self) -> Cause {
        use {Pass::*, Rewrite::*, StepKind::*};
        let (name, reason) = match self {
            RemoveDeadNodes => ("remove-dead-nodes", "Nothing uses these nodes."),
            Excerpt => ("excerpt", "These nodes were there before the text begins."),
            CreateEntry => ("create", "Every DAG begins with its entry."),
            CreateFromIr => ("create", "The IR is turned into nodes."),
            Create => ("create", ""),
            Visit(Combiner) | Combine(Plain) => ("combine", "The log does not name the rule."),
            Visit(TypeLegalizer) => ("legalize-types", ""),
            Visit(VectorLegalizer) => ("legalize-vector-op", ""),
            Visit(Legalizer) => ("legalize-op", ""),
            Visit(Selector) => {
                ("select-in-code", "The target's C++ code dealt with it, not a pattern.")
            }
            Combine(DemandedBits) => {
                ("demanded-bits", "A value is simplified, as its users need only part of it.")
            }
            Combine(PreIndexed) => {
                ("pre-indexed", "A memory access takes over the addition that gives its address.")
            }
            Combine(PostIndexed) => {
                ("post-indexed", "A memory access takes over the increment of its address.")
            }
            Combine(DeadLoad | DeadIndexedLoad) => ("dead-load", "Nothing uses the loaded value."),
            Combine(Widened) => {
                ("widen", "The target prefers to do this operation in a wider type.")
            }
            TypeAction(words) => {
                (&*words.to_ascii_lowercase().replace(' ', "-"), reason_for(words))
            }
            Custom => ("custom", "The target lowers this operation itself."),
            Expand => ("expand", "The operation is written in terms of others."),
            Promote => ("promote", "The operation is done in a wider type."),
            Libcall => ("libcall", "The operation becomes a call to the runtime library."),
            Match => ("select", "A pattern of the target matched."),
            AfterSelection => ("after-selection", "The target tidies up the instructions."),
            FormUnits => ("form-units", "Glued nodes are scheduled as one unit."),
            Pick => ("pick", "The scheduler fills the block from its end."),
            FirstDump => ("dump", "The DAG as the text shows it."),
            NextDump => ("dump", "What differs from the dump before."),
            NotInTheLog => {
                ("not-in-the-log", "The dump shows changes that no line of the log tells.")
            }
        };
        Cause::new(name, reason)
    }
}

fn reason_for(action: &str) -> &'static str {
    match action.split(' ').next() {
        Some("Promote") => "The type is not legal, so a wider one holds the value.",
        Some("Expand") => "The type is too wide, so the value is split in halves.",
        Some("Scalarize") => "A vector of one element becomes that element.",
        Some("Widen") => "The vector is padded to a legal length.",
        Some("Split") => "The vector is too long, so it is split in halves.",
        _ => "The floating-point type is not legal, so an integer holds its bits.",
    }
}
