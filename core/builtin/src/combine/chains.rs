//! Keeps `TokenFactor` nodes flat and free of chains that others imply.

use dagscope_trace::isd::Op;
use dagscope_trace::{NodeId, Value};

use super::Fold;
use super::miss::{Folded, Miss, refuse, require};
use crate::context::{Context, Rewrite};
use crate::dag::{Dag, Operands};

pub(super) const FOLDS: &[Fold] = &[
    ("merge-token-factors", &[Op::TokenFactor], merge),
    ("prune-token-factor", &[Op::TokenFactor], prune),
];

fn merge(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let own = &cx.dag[id].operands;
    let (mut chains, mut misses) = (Operands::new(), Miss::Unrelated);
    for (index, chain) in own.iter().enumerate() {
        match inner_chains(cx, *chain, chains.len() + own.len() - index) {
            Ok(inner) => chains.extend_from_slice(inner),
            Err(miss) => {
                chains.push(*chain);
                misses = misses.and(miss);
            }
        }
    }
    match misses {
        _ if chains != *own => {}
        Miss::Unrelated => refuse!(cx, "none of its chains is a TokenFactor"),
        misses => return Err(misses),
    }
    let reason = "One TokenFactor can wait for the chains of another that only it uses.";
    Ok(Rewrite::new("merge-token-factors", reason, &[cx.dag.token_factor(&chains)]))
}

/// The chains that can stand in for `chain` in a `TokenFactor` of `count` operands.
fn inner_chains<'a>(cx: &'a Context<'_>, chain: Value, count: usize) -> Folded<&'a [Value]> {
    if cx.dag[chain].op != Op::TokenFactor {
        return Err(Miss::Unrelated);
    }
    cx.require_one_use(chain)?;
    let (inner, most) = (&cx.dag[chain].operands, Dag::MAX_JOINED_CHAINS);
    let fits = count + inner.len() <= most;
    require!(cx, fits, "with those of {} it would have over {most} chains", cx.name(chain));
    Ok(inner)
}

fn prune(cx: &mut Context<'_>, id: NodeId) -> Folded {
    let own = &cx.dag[id].operands;
    let is_implied =
        |chain: &Value| own.iter().any(|other| cx.dag[*other].operands.first() == Some(chain));
    let chains: Operands = own.iter().copied().filter(|chain| !is_implied(chain)).collect();
    require!(cx, chains.len() < own.len(), "none of its chains comes directly after another");
    let reason = "Another of its chains already waits for this one.";
    Ok(Rewrite::new("prune-token-factor", reason, &[cx.dag.token_factor(&chains)]))
}
