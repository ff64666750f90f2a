//! Keeps `TokenFactor` nodes flat and free of chains that others imply.

use crate::isd::Op;
use crate::lower::context::{Context, Rewrite};
use crate::lower::dag::{Dag, Operands};
use crate::trace::{NodeId, Value};

pub(super) fn merge_token_factors(cx: &mut Context<'_>, id: NodeId) -> Option<Rewrite> {
    let dag = &*cx.dag;
    let own = &dag[id].operands;
    if dag[id].op != Op::TokenFactor {
        return None;
    }
    let mut chains = Operands::new();
    for (index, chain) in own.iter().enumerate() {
        let inner = &dag[*chain].operands;
        let fits = chains.len() + inner.len() + own.len() - index <= Dag::MAX_JOINED_CHAINS;
        if dag[*chain].op == Op::TokenFactor && dag.has_one_use(*chain) && fits {
            chains.extend_from_slice(inner);
        } else {
            chains.push(*chain);
        }
    }
    if chains != *own {
        let reason = "One TokenFactor can wait for the chains of another that only it uses.";
        return Some(Rewrite::new("merge-token-factors", reason, &[cx.dag.token_factor(&chains)]));
    }
    let is_implied =
        |chain: Value| own.iter().any(|other| dag[*other].operands.first() == Some(&chain));
    chains.retain(|chain| !is_implied(*chain));
    let reason = "Another of its chains already waits for this one.";
    (chains.len() < own.len()).then_some(())?;
    Some(Rewrite::new("prune-token-factor", reason, &[cx.dag.token_factor(&chains)]))
}
