//! Writes an operation in terms of simpler ones on the same type, which may be of any width.

mod arithmetic;
mod bits;
mod control;
mod float;

pub(crate) use arithmetic::multiply_high;
pub(super) use control::condition;
pub(super) use float::on_sign_bit;

use dagscope_trace::{NodeId, Value};

use crate::context::{Context, Rewrite};
use crate::rules::RuleKind;

/// A rewrite whose cause says how it works, but has no name yet.
struct Expansion(Rewrite);

#[track_caller]
fn expansion(values: &[Value], how: &str) -> Option<Expansion> {
    Some(Expansion(Rewrite::new("", how, values)))
}

impl Expansion {
    fn named(self, name: &str, why: &str) -> Rewrite {
        let Self(mut rewrite) = self;
        rewrite.cause.name = format!("expand-{name}").into();
        rewrite.cause.reason = format!("{why} {}", rewrite.cause.reason).trim_start().into();
        rewrite
    }
}

/// The expansion by an `expand` rule, or else the built-in one. `why` opens the step's reason.
pub(super) fn expand(cx: &mut Context<'_>, id: NodeId, why: &str) -> Option<Rewrite> {
    cx.apply_rules(RuleKind::Expand, id).or_else(|| built_in(cx, id, why))
}

pub(super) fn built_in(cx: &mut Context<'_>, id: NodeId, why: &str) -> Option<Rewrite> {
    let node = cx.dag[id].clone();
    let expansion = float::expand(cx, &node)
        .or_else(|| control::expand(cx, &node))
        .or_else(|| arithmetic::expand(cx, &node))
        .or_else(|| bits::expand(cx, &node))?;
    Some(expansion.named(node.op.name(), why))
}
