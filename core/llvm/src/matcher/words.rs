//! A pattern, and the check that stopped it, in words.

use dagscope_trace::isd::Op;
use dagscope_trace::{Attempt, Node, NodeId, Payload, Value};
use rustc_hash::FxHashSet;

use super::facts::Site;
use super::misses::SubtargetAnswers;
use super::spelling::{is_intrinsic, printed_opcode, printed_type};
use super::table::{Check, Pattern, Question, QuestionKind, Table, Test};

/// The pattern's name, text and place, with no outcome yet.
pub(super) fn pattern_attempt(table: &Table, pattern: &Pattern, site: &Site<'_>) -> Attempt {
    let name = match table.text(pattern.instruction) {
        "" => "no instruction",
        name => name,
    };
    let text = with_intrinsic_named(table.text(pattern.source), site);
    Attempt {
        name: name.into(),
        location: table.location(pattern),
        pattern: Some(text.into()),
        ..Attempt::default()
    }
}

/// The table has an intrinsic's number, where the .td file has its name.
fn with_intrinsic_named(source: &str, site: &Site<'_>) -> String {
    let named = site.node_at(&[]).filter(|root| is_intrinsic(root)).and_then(|root| {
        let numbered = source.strip_prefix("(intrinsic_")?.split_once(' ')?.1;
        let operands =
            numbered.trim_start_matches(|c: char| c.is_ascii_digit()).trim_start_matches(',');
        Some(format!("(int_{}{operands}", root.opcode().strip_prefix("llvm.")?.replace('.', "_")))
    });
    named.unwrap_or_else(|| source.to_owned())
}

pub(super) struct Wording<'a> {
    site: &'a Site<'a>,
    /// The parts of the subtarget's predicates that were seen to hold.
    true_terms: FxHashSet<&'a str>,
}

impl<'a> Wording<'a> {
    pub fn new(table: &'a Table, site: &'a Site<'a>, subtarget: &SubtargetAnswers) -> Self {
        let holding = table.checks.iter().filter_map(|check| match &check.test {
            Test::Ask { question: Question { kind: QuestionKind::Subtarget, number }, name } => {
                subtarget.get(number).filter(|holds| **holds).map(|_| name)
            }
            _ => None,
        });
        Self { site, true_terms: holding.flat_map(|name| terms(name)).collect() }
    }

    /// Why a check fails, and at which node. For a fold that the target was asked about, whether it
    /// found that profitable.
    pub fn failure(&self, check: &Check, was_profitable: Option<bool>) -> (String, NodeId) {
        let place = check.place.as_deref().unwrap_or_default();
        let Some((value, node)) = self.site.value_at(place).zip(self.site.node_at(place)) else {
            return (format!("there is no {}", self.place(place)), self.site.root);
        };
        let (at, it) = (self.place(place), self.described(value));
        let wants = |actual: &str, wanted: &str| {
            format!("{at} is {actual}, and the pattern wants {wanted}")
        };
        let words = match &check.test {
            _ if check.place.is_none() => {
                format!("{} fails on what a complex pattern made", self.question(check))
            }
            Test::Exists => format!("there is no {at}"),
            Test::Opcode(name) => {
                wants(&format!("`{}`", node.opcode()), &format!("`{}`", printed_opcode(name)))
            }
            Test::Type { result, names } => {
                let actual =
                    self.site.dag.type_name(Value::new(value.node, result.unwrap_or(value.result)));
                let wanted = names.iter().map(|name| {
                    if name == "iPTR" { "a pointer's type" } else { printed_type(name) }
                });
                let at = match result {
                    Some(result) => format!("result {result} of {}", node.label()),
                    None if place.is_empty() => "the result".to_owned(),
                    None => at.clone(),
                };
                format!(
                    "{at} is {}, and the pattern wants {}",
                    actual.unwrap_or("missing"),
                    Vec::from_iter(wanted).join(" or ")
                )
            }
            Test::Integer(_) if let Some(user) = self.intrinsic_numbered_at(place) => {
                format!(
                    "{} is `{}`, and the pattern wants another intrinsic",
                    user.label(),
                    user.opcode()
                )
            }
            Test::Integer(wanted) => wants(&it, &wanted.to_string()),
            Test::Condition(name) => {
                format!("the condition is `{}`, and the pattern wants `{name}`", node.opcode())
            }
            Test::ValueType(name) => wants(node.details().trim_start_matches(':'), name),
            Test::Same(Some(other)) => {
                format!("{at} and {} are not the same value", self.place(other))
            }
            Test::Same(None) => format!("{at} is not the value that a complex pattern gave"),
            Test::Mask { is_and, bits } => {
                wants(&it, &format!("an `{}` with {bits:#x}", if *is_and { "and" } else { "or" }))
            }
            Test::Splat { of_ones } => wants(&it, if *of_ones { "all ones" } else { "all zeros" }),
            Test::Ask { question, name } => return self.refusal(question.kind, name, value, node),
            Test::Foldable if let Some(shared) = self.site.shared_on_the_way(place) => {
                let between = self.described(Value::new(shared, 0));
                return (
                    format!(
                        "{between} has another user, so the {} under it cannot be folded",
                        node.opcode()
                    ),
                    shared,
                );
            }
            Test::Foldable | Test::OneUse if self.site.uses(value) > 1 => {
                format!("the {} {} has another user", node.opcode(), node.label())
            }
            Test::Foldable | Test::OneUse => match was_profitable {
                Some(false) => format!("`IsProfitableToFold` refused {it}"),
                Some(true) => format!(
                    "`IsLegalToFold` refused {it}, as it does at -O0 or where that would make a cycle"
                ),
                None => format!("{it} cannot be folded into its user"),
            },
            Test::ChainsJoin => "joining the chains of its nodes would make a cycle".to_owned(),
        };
        (words, value.node)
    }

    /// What a check would have told.
    pub fn question(&self, check: &Check) -> String {
        match &check.test {
            Test::Ask { question, name } if question.kind == QuestionKind::Subtarget => {
                format!("`{}`", self.open_terms(name))
            }
            Test::Ask { name, .. } if name.starts_with("anonymous") => {
                "one of its predicates".to_owned()
            }
            Test::Ask { name, .. } => format!("`{name}`"),
            Test::Foldable | Test::ChainsJoin => "whether the fold is allowed".to_owned(),
            _ => format!("whether {} fits", self.place(check.place.as_deref().unwrap_or_default())),
        }
    }

    fn refusal(
        &self,
        kind: QuestionKind,
        name: &str,
        value: Value,
        node: &Node,
    ) -> (String, NodeId) {
        let it = self.described(value);
        let words = match kind {
            QuestionKind::Subtarget => {
                return (format!("`{}` is false", self.open_terms(name)), self.site.root);
            }
            QuestionKind::ComplexPattern => format!("`{name}` refused {it}"),
            _ if name.starts_with("anonymous") => {
                format!("a predicate of the pattern refused {it}")
            }
            _ if node.is_leaf() => format!("{it} is not a `{name}`"),
            _ => match self.site.uses(value) {
                uses @ 2.. => format!("`{name}` refused {it}, which has {uses} users"),
                _ => format!("`{name}` refused {it}"),
            },
        };
        (words, value.node)
    }

    /// A predicate without the parts that are known to hold.
    fn open_terms(&self, predicate: &str) -> String {
        let all = terms(predicate);
        let open =
            Vec::from_iter(all.iter().copied().filter(|term| !self.true_terms.contains(term)));
        let bracketed = |term: &&str| {
            if term.contains("||") { format!("({term})") } else { (*term).to_owned() }
        };
        match if open.is_empty() { &all[..] } else { &open[..] } {
            [only] => (*only).to_owned(),
            several => Vec::from_iter(several.iter().map(bracketed)).join(" && "),
        }
    }

    fn intrinsic_numbered_at(&self, place: &[u8]) -> Option<&Node> {
        let (operand, user) = place.split_last()?;
        let user = self.site.node_at(user).filter(|user| is_intrinsic(user))?;
        (*operand == u8::from(user.types().contains(&dagscope_trace::isd::Vt::Chain)))
            .then_some(user)
    }

    /// Operands count from 0, as they do in LLVM.
    fn place(&self, place: &[u8]) -> String {
        match place {
            [] => "the node".to_owned(),
            [operand] => format!("operand {operand}"),
            [user @ .., operand] => match self.site.node_at(user) {
                Some(user) => format!("operand {operand} of {}", user.label()),
                None => self.place(user),
            },
        }
    }

    /// A constant by its value. Any other node by its label and opcode, and its constants if it has
    /// nothing else, as a splat does.
    fn described(&self, value: Value) -> String {
        let Some(node) = self.site.dag.node(value.node) else { return "a missing node".to_owned() };
        let operands =
            Vec::from_iter(node.operands().iter().filter_map(|it| self.site.dag.node(it.node)));
        let constants = operands
            .iter()
            .filter(|it| it.is(Op::Constant))
            .filter_map(|it| it.payload().integer());
        match (node.payload(), &Vec::from_iter(constants)[..]) {
            (Payload::Integer(number), _) => number.to_string(),
            _ if node.is_leaf() => format!("`{}`", node.inline_text()),
            (_, [constant]) if operands.iter().all(|it| it.is_leaf()) => {
                format!("{} (`{}` of {constant})", node.label(), node.opcode())
            }
            _ => format!("{} (`{}`)", node.label(), node.opcode()),
        }
    }
}

/// The parts that a predicate joins with `&&`, without their brackets.
fn terms(predicate: &str) -> Vec<&str> {
    let predicate = unbracketed(predicate.trim());
    let outside = |operator: &str| {
        let mut places = predicate.match_indices(operator).map(|(at, _)| at);
        places.find(|at| depth(&predicate[..*at]) == 0)
    };
    match (outside("||").or(outside("?")), outside("&&")) {
        (None, Some(at)) => {
            let mut all = terms(&predicate[..at]);
            all.extend(
                terms(&predicate[at + 2..])
                    .into_iter()
                    .filter(|it| !all.contains(it))
                    .collect::<Vec<_>>(),
            );
            all
        }
        _ => vec![predicate],
    }
}

fn unbracketed(text: &str) -> &str {
    match text.strip_prefix('(').and_then(|it| it.strip_suffix(')')) {
        Some(inner) if inner.match_indices(')').all(|(at, _)| depth(&inner[..=at]) >= 0) => {
            unbracketed(inner)
        }
        _ => text,
    }
}

fn depth(text: &str) -> isize {
    text.matches('(').count() as isize - text.matches(')').count() as isize
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_predicate_is_split_only_where_all_parts_must_hold() {
        assert_eq!(
            super::terms("(a() || b()) && (c() && (d())) && !((e())) && (c())"),
            ["a() || b()", "c()", "d()", "!((e()))"]
        );
        assert_eq!(super::terms("(a() && b() || c())"), ["a() && b() || c()"]);
    }
}
