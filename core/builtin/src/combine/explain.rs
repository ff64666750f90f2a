//! Runs the combiner's folds on one node to hear what each has to say.

use dagscope_trace::{Attempt, NodeId, Text};

use super::miss::Miss;
use super::{RULES, folds_for, try_fold};
use crate::context::Context;

/// What comes of each fold in Rust that is for this kind of node, in the order they are tried.
/// They make nodes as they go, so the DAG should be a copy.
pub(crate) fn attempts(cx: &mut Context<'_>, id: NodeId) -> Vec<Attempt> {
    let mut attempts = Vec::new();
    let mut winner: Option<Text> = None;
    for fold in folds_for(cx.dag, id) {
        let name = fold.0.replace('*', cx.dag.op_name(cx.dag[id].op));
        let tried = try_fold(cx, id, fold);
        cx.dag.remove_dead_nodes();
        let (outcome, location) = match tried {
            Err(Miss::Unrelated | Miss::Refused(None)) => continue,
            Err(Miss::Refused(Some(refusal))) => (refusal.words, Some(refusal.location)),
            Err(Miss::Aborted(abort)) => {
                (format!("it would fail: {}", abort.0.message), Some(abort.1))
            }
            Ok(rewrite) => {
                let cause = rewrite.cause;
                let outcome = match &winner {
                    Some(winner) => format!("it would apply, but `{winner}` comes first"),
                    None if *cause.name == name => "it would apply".to_owned(),
                    None => format!("it would apply, as `{}`", cause.name),
                };
                winner.get_or_insert(cause.name);
                (outcome, cause.location)
            }
        };
        if fold.0 != RULES.0 {
            attempts.push(Attempt {
                name: name.into(),
                outcome: outcome.into(),
                location,
                ..Attempt::default()
            });
        }
    }
    attempts
}
