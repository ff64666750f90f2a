//! One rule, and how it is read.

use dagscope_semantics::syntax::{Parsed, Statement, Token, Tree};
use dagscope_trace::{Location, Text};

use super::expression::{Expression, Scope, Setting};
use super::item::Kind;
use super::pattern::Pattern;
use crate::target::{Role, Target};

/// When a rule is tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum RuleKind {
    /// By the combiner.
    Combine,
    /// On a node whose action is `expand`.
    Expand,
    /// On a node whose action is `custom`.
    Custom,
    /// By instruction selection.
    Pattern,
}

impl RuleKind {
    pub const KEYWORDS: [(&str, Self); 4] = [
        ("combine", Self::Combine),
        ("expand", Self::Expand),
        ("custom", Self::Custom),
        ("pattern", Self::Pattern),
    ];

    pub fn keyword(self) -> &'static str {
        Self::KEYWORDS[self as usize].0
    }
}

#[derive(Debug)]
pub(crate) struct Rule {
    pub kind: RuleKind,
    pub name: Text,
    pub location: Location,
    pub(super) reason: Vec<Phrase>,
    pub(super) pattern: Pattern,
    pub(super) guards: Vec<Guard>,
    pub(super) results: Vec<Expression>,
}

/// A part of a reason.
#[derive(Debug)]
pub(super) enum Phrase {
    Words(Text),
    Value(Expression),
}

#[derive(Debug)]
pub(super) struct Guard {
    pub is_negated: bool,
    pub test: Expression,
}

impl Rule {
    /// Reads what follows a rule's keyword and name.
    pub fn parse(
        kind: RuleKind,
        name: &Token,
        statement: &mut Statement,
        target: &Target,
    ) -> Parsed<Self> {
        let reason = statement.quoted("a reason")?;
        let setting = if kind == RuleKind::Pattern { Setting::Selection } else { Setting::Rewrite };
        let mut scope = Scope::new(target, setting);
        let pattern = Pattern::compile(&Tree::parse(statement)?, &mut scope)?;
        let reason = phrases(&reason, &mut scope)?;
        let mut guards = Vec::new();
        if statement.eat("if") {
            guards = statement.list(|statement| {
                let is_negated = statement.eat("!");
                let test = scope.argument(&Tree::parse(statement)?, Some(Kind::Number))?;
                Ok(Guard { is_negated, test })
            })?;
        }
        statement.expect("=>")?;
        let trees = statement.list(Tree::parse)?;
        statement.finish()?;
        let results = trees.iter().map(|tree| scope.operand(tree, Role::Same));
        let results = results.collect::<Parsed<Vec<Expression>>>()?;

        let operations = results.iter().flat_map(Expression::operations);
        let chained = operations.filter(|operation| operation.is_chained(target)).count();
        if chained != usize::from(pattern.is_chained()) {
            return Err(trees[0].head.mistake(if pattern.is_chained() {
                "the matched node accesses memory or branches, so exactly one node of the result must"
            } else {
                "the result accesses memory or branches, but the matched node does not"
            }));
        }
        let (name, location) = (Text::from(&*name.text), name.location.clone());
        Ok(Self { kind, name, location, reason, pattern, guards, results })
    }

    /// Rules are tried by rising rank, and then in the order they were read.
    pub(super) fn rank(&self) -> std::cmp::Reverse<usize> {
        let size = self.pattern.size() + usize::from(!self.guards.is_empty());
        std::cmp::Reverse(if self.kind == RuleKind::Pattern { size } else { 0 })
    }
}

fn phrases(reason: &Token, scope: &mut Scope<'_>) -> Parsed<Vec<Phrase>> {
    if reason.text.trim().is_empty() {
        return Err(reason.mistake("a rule needs a reason: it is what the step will say"));
    }
    let mut phrases = Vec::new();
    let mut rest = &*reason.text;
    while let Some((words, after)) = rest.split_once('{') {
        let (inside, after) =
            after.split_once('}').ok_or_else(|| reason.mistake("a `{` is not closed"))?;
        let mut inside = Statement::inside(inside, reason)?;
        let value = scope.argument(&Tree::parse(&mut inside)?, None)?;
        inside.finish()?;
        phrases.extend([Phrase::Words(words.into()), Phrase::Value(value)]);
        rest = after;
    }
    phrases.push(Phrase::Words(rest.into()));
    Ok(phrases)
}
