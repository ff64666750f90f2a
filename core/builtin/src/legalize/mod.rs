//! The legalizers: first every value gets a type that fits a register, then every operation one
//! that the target has. Both draw on the same promotions, expansions and library calls.

mod expand;
mod libcall;
mod memory;
mod ops;
mod promote;
mod types;

pub(super) use expand::multiply_high;
pub(super) use memory::is_odd;
pub(super) use ops::{legalize_node, legalize_ops, must_be_rewritten};
pub(super) use types::{has_legal_types, legalize_types};

use dagscope_trace::{Failure, FailureKind, Location, NodeId};

use super::dag::Dag;
use super::rules::RuleKind;
use super::target::{Action, ActionRule, Target};

/// What the legalizers would do next with a node.
pub(super) struct PendingAction {
    pub words: String,
    /// The line of the target that asks for it.
    pub location: Option<Location>,
    /// The kinds of rule that they may try for it.
    pub rules: &'static [RuleKind],
}

impl PendingAction {
    pub fn on(dag: &Dag, target: &Target, id: NodeId) -> Self {
        let Some(ty) = types::illegal_type(dag, target, id) else {
            return ops::pending_action(dag, target, id);
        };
        match target.action(dag[id].op, ty) {
            rule if rule.action == Action::Custom => Self::by(rule, &[RuleKind::Custom]),
            _ => Self::plain(format!("no register holds {ty}, so the type is legalized first")),
        }
    }

    fn by(rule: &ActionRule, rules: &'static [RuleKind]) -> Self {
        let words = format!("{}: {}", rule.action.name(), rule.reason);
        Self { words, location: rule.location.clone(), rules }
    }

    fn plain(words: impl Into<String>) -> Self {
        Self { words: words.into(), location: None, rules: &[] }
    }
}

/// The failure of a legalizer that cannot do `what` to a node, in LLVM's manner of words.
fn abort(dag: &Dag, id: NodeId, what: &str) -> Failure {
    let message = format!("Do not know how to {what} this {}", dag.op_name(dag[id].op));
    Failure::new(FailureKind::LegalizerAbort, message, Some(id))
}
