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
pub(super) use ops::{legalize_node, legalize_ops, must_be_rewritten, pending_action};
pub(super) use types::{has_legal_types, legalize_types};

use super::dag::Dag;
use crate::trace::{Failure, FailureKind, NodeId};

/// The failure of a legalizer that cannot do `what` to a node, in LLVM's manner of words.
fn abort(dag: &Dag, id: NodeId, what: &str) -> Failure {
    let message = format!("Do not know how to {what} this {}", dag.op_name(dag[id].op));
    Failure::new(FailureKind::LegalizerAbort, message, Some(id))
}
