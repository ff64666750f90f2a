//! Rules written as text: one parser and one tree matcher for combines, expansions, custom
//! lowerings and selection patterns. docs/rules.md describes the language.
//!
//! Loading finds every mistake that does not depend on the types of a match. A rule whose result
//! would have the wrong types does not apply, and [`Rules::attempts`] says so.

#[cfg(test)]
mod every_pattern;
mod expression;
mod functions;
mod item;
mod matcher;
mod pattern;
mod plan;
mod rule;

use std::cmp::Reverse;

use dagscope_trace::isd::Op;
use dagscope_trace::{Attempt, Cause, NodeId};
use rustc_hash::FxHashMap;

pub(crate) use expression::{Expression, NodeExpression, Scope, Setting, TypeName};
#[cfg(test)]
pub(crate) use functions::FUNCTIONS;
pub(crate) use functions::{Body, Function};
pub(crate) use item::{Item, Keyword, Kind};
pub(crate) use rule::{Rule, RuleKind};

use self::matcher::Match;
use self::plan::Plan;
use crate::dag::{Dag, Operands};
use crate::target::Target;

/// A target's rules, found by the opcode at the top of their pattern.
#[derive(Debug, Default)]
pub(crate) struct Rules {
    all: Vec<Rule>,
    by_root: FxHashMap<(RuleKind, Op), Vec<usize>>,
}

impl Rules {
    pub fn new(mut all: Vec<Rule>) -> Self {
        all.sort_by_key(Rule::rank);
        let mut by_root: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        for (index, rule) in all.iter().enumerate() {
            for op in rule.pattern.root_opcodes() {
                by_root.entry((rule.kind, *op)).or_default().push(index);
            }
        }
        Self { all, by_root }
    }

    #[cfg(test)]
    pub fn all(&self) -> &[Rule] {
        &self.all
    }

    fn candidates(&self, kind: RuleKind, op: Op) -> impl Iterator<Item = &Rule> {
        self.by_root.get(&(kind, op)).into_iter().flatten().map(|index| &self.all[*index])
    }

    /// Builds the result of the first rule of this kind that matches a node: a value for each of the
    /// node's. Replacing it and closing the step are left to do.
    pub fn apply(
        &self,
        dag: &mut Dag,
        target: &Target,
        kind: RuleKind,
        id: NodeId,
    ) -> Option<(Operands, Cause)> {
        let (plan, cause) = self.first_match(dag, target, kind, id, None)?;
        Some((plan.build(dag, id), cause))
    }

    /// Turns a node into the instructions of the first pattern that matches. The patterns that came
    /// near before it are added to `rejected`.
    pub fn select(
        &self,
        dag: &mut Dag,
        target: &Target,
        id: NodeId,
        rejected: &mut Vec<Attempt>,
    ) -> Option<Cause> {
        let (plan, cause) = self.first_match(dag, target, RuleKind::Pattern, id, Some(rejected))?;
        plan.select(dag, id);
        Some(cause)
    }

    /// What comes of trying each rule of this kind for a node's opcode, nearest miss first.
    pub fn attempts(&self, dag: &Dag, target: &Target, kind: RuleKind, id: NodeId) -> Vec<Attempt> {
        let miss = |rule| {
            let mut matched = Match::new(dag, target, rule, id, true);
            if matched.passes_from(0) {
                let outcome =
                    plan::plan(&matched, id).err().unwrap_or_else(|| "it matches".to_owned());
                return (usize::MAX, attempt(rule, outcome));
            }
            (matched.progress(), attempt(rule, matched.explain()))
        };
        let mut misses: Vec<(usize, Attempt)> =
            self.candidates(kind, dag[id].op).map(miss).collect();
        misses.sort_by_key(|(progress, _)| Reverse(*progress));
        misses.into_iter().map(|(_, attempt)| attempt).collect()
    }

    fn first_match(
        &self,
        dag: &Dag,
        target: &Target,
        kind: RuleKind,
        id: NodeId,
        mut rejected: Option<&mut Vec<Attempt>>,
    ) -> Option<(Plan, Cause)> {
        for rule in self.candidates(kind, dag[id].op) {
            let mut matched = Match::new(dag, target, rule, id, rejected.is_some());
            let outcome = if matched.passes_from(0) {
                match plan::plan(&matched, id) {
                    Ok(plan) => return Some((plan, matched.cause())),
                    Err(outcome) => outcome,
                }
            } else if rejected.is_some() && !matched.is_far_miss() {
                matched.explain()
            } else {
                continue;
            };
            if let Some(rejected) = &mut rejected {
                rejected.push(attempt(rule, outcome));
            }
        }
        None
    }
}

fn attempt(rule: &Rule, outcome: String) -> Attempt {
    Attempt {
        name: rule.name.clone(),
        outcome: outcome.into(),
        location: Some(rule.location.clone()),
        ..Attempt::default()
    }
}
