//! One step: its cause and its edits.

use std::ops::Range;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Edit, Evidence, Location, NodeId, Text, Value};

/// One thing a person would name: a fold, a legalized node, a selected node, a scheduler's pick.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// What did it, and why.
    pub cause: Arc<Cause>,
    /// The node it was about. It may exist only before the step, or only after.
    pub subject: Option<NodeId>,
    #[doc(hidden)]
    pub edits: Box<[Edit]>,
    #[doc(hidden)]
    pub replacements: SmallVec<[Replacement; 1]>,
    /// How the step is known: the weakest evidence among its edits.
    #[doc(hidden)]
    pub evidence: Evidence,
    /// What only some steps have.
    #[doc(hidden)]
    pub detail: Option<Arc<StepDetail>>,
}

#[doc(hidden)]
impl Step {
    /// Its net effect: at most one edit per node.
    pub fn edits(&self) -> &[Edit] {
        &self.edits
    }

    pub fn edit_of(&self, id: NodeId) -> Option<&Edit> {
        self.edits.iter().find(|edit| edit.node_id() == Some(id))
    }

    /// Which values took the place of which.
    pub fn replacements(&self) -> &[Replacement] {
        &self.replacements
    }

    /// The node that it put in place of its subject, or else the subject.
    pub fn product(&self) -> Option<NodeId> {
        let replacements = || self.replacements.iter();
        let of_subject = replacements().find(|replaced| Some(replaced.old.node) == self.subject);
        of_subject.or(replacements().next()).map(|replaced| replaced.new.node).or(self.subject)
    }
}

/// The rule, algorithm or C++ function behind a step, as far as the source knows it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Cause {
    /// A short name, such as `mul-pow2` or `CombineToPostIndexedLoadStore`.
    pub name: Text,
    /// A sentence; empty when unknown.
    pub reason: Text,
    /// Where the rule or code is written.
    pub location: Option<Location>,
    /// The compiler's stack, innermost frame first.
    pub stack: Arc<[StackFrame]>,
}

#[doc(hidden)]
impl Cause {
    pub fn new(name: impl Into<Text>, reason: impl Into<Text>) -> Self {
        Self { name: name.into(), reason: reason.into(), ..Self::default() }
    }
}

/// One frame of the compiler's stack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct StackFrame {
    /// The function, demangled.
    pub function: Text,
    /// Its file and line, when the build has debug info.
    pub location: Option<Location>,
    /// Whether it has no symbol, so that `function` is only a file and an offset.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unnamed: bool,
}

#[doc(hidden)]
impl StackFrame {
    /// The function's classes and its own name, without parameters or template arguments. A lambda
    /// stands for the function that it is in, and has no part at all if that is not known.
    pub fn name_parts(&self) -> Vec<String> {
        let (mut plain, mut depth) = (String::new(), 0_usize);
        for character in self.function.replace("(anonymous namespace)::", "").chars() {
            match character {
                '(' | '<' | '{' | '[' => depth += 1,
                ')' | '>' | '}' | ']' => depth = depth.saturating_sub(1),
                _ if depth == 0 => plain.push(character),
                _ => {}
            }
        }
        let parts = plain.split("::").map(|part| part.trim_end_matches(" const").trim());
        let is_named =
            |part: &&str| !part.is_empty() && !part.starts_with(['$', '\'']) && *part != "operator";
        parts.take_while(is_named).filter(|part| *part != "llvm").map(str::to_owned).collect()
    }

    /// The last of [`Self::name_parts`].
    pub fn method(&self) -> String {
        self.name_parts().pop().unwrap_or_default()
    }
}

/// The users of one value now use another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Replacement {
    /// The value they used.
    pub old: Value,
    /// The value they use now. A value that was split has one replacement per part.
    pub new: Value,
}

/// The parts of a step that most steps lack.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct StepDetail {
    /// The step's lines in the log, counted from 1.
    pub log_lines: Option<Range<u32>>,
    /// What was tried on the way: rejected patterns, or the lines of a match trace.
    pub attempts: Vec<Attempt>,
    /// If the node went to the table of LLVM's matcher, what that asked the target and was told, as
    /// in `p3+ n12-`. `docs/trace-format.md` has the letters.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<Text>,
    /// The unit that the scheduler picked, as an index into [`super::Schedule::units`].
    pub picked: Option<usize>,
    /// The units it could have picked.
    pub ready: Vec<usize>,
    /// The instructions written, as indices into [`super::Recording::instructions`].
    pub emitted: Range<usize>,
}

/// A rule or pattern that was considered for a node.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    /// Its name; empty for a line of a match trace.
    pub name: Text,
    /// What came of it, such as the check that failed.
    pub outcome: Text,
    pub location: Option<Location>,
    /// What one of LLVM's patterns matches, such as `(add GPR:$a, GPR:$b)`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pattern: Option<Text>,
    /// The nodes that fit it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub matched: Vec<NodeId>,
    /// The node at which it failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped_at: Option<NodeId>,
}
