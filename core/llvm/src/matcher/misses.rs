//! The patterns that did not win, nearest miss first.
//!
//! The matcher stops at a pattern's first failure, and does not know how near it came. Here all of
//! each pattern's checks are judged, as far as the DAG and the answers that were seen allow.

use dagscope_trace::{Attempt, NodeId, Recording, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::Site;
use super::replay::{Replay, Witness, branches_for};
use super::spelling::is_intrinsic;
use super::table::{Check, Pattern, Question, QuestionKind, Subject, Table, Test};
use super::words::{Wording, pattern_attempt};

/// What a pattern costs that no check stopped, as one before it won.
const CAME_LATER: u32 = 7;
pub(super) const WRONG_CONSTANT: u32 = 8;
/// What a check costs that is not known to hold, or is about a node that is not there.
const UNKNOWN: u32 = 1;
/// The same for a predicate on a node, as most of those refuse most nodes.
const LIKELY_TO_FAIL: u32 = 3;

/// The answers about the subtarget, which hold for a whole function.
pub(super) type SubtargetAnswers = FxHashMap<u32, bool>;

pub(super) fn subtarget_answers<'a>(
    recordings: impl Iterator<Item = &'a Recording>,
) -> SubtargetAnswers {
    let details = recordings.flat_map(Recording::steps).filter_map(|step| step.detail.as_deref());
    let mut seen = FxHashSet::default();
    let distinct =
        details.filter(|detail| detail.answers.as_ref().is_some_and(|it| seen.insert(it)));
    let mut known = SubtargetAnswers::default();
    for witness in distinct.filter_map(Witness::of) {
        let Witness::Answers(answers) = witness else { continue };
        let own =
            answers.into_iter().filter(|(question, _)| question.kind == QuestionKind::Subtarget);
        known.extend(own.map(|(question, holds)| (question.number, holds)));
    }
    known
}

/// How much is wrong with a pattern that fails this test. One that this subtarget has is nearer than
/// one that takes another.
fn cost(test: &Test) -> u32 {
    match test {
        Test::Ask { question: Question { kind: QuestionKind::Subtarget, .. }, .. } => 5,
        Test::Foldable | Test::OneUse | Test::ChainsJoin => 2,
        Test::Ask { .. } => 4,
        Test::Integer(_) | Test::Condition(_) | Test::Mask { .. } | Test::ValueType(_) => {
            WRONG_CONSTANT
        }
        Test::Type { .. } => 9,
        Test::Opcode(_) | Test::Same(_) | Test::Splat { .. } | Test::Exists => 14,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Outcome {
    Holds,
    Fails,
    Unknown,
    /// It is about a node that has the wrong opcode already.
    Moot,
}

/// A check on the way to a pattern.
#[derive(Clone, Copy)]
struct Judged<'a> {
    entry: usize,
    check: &'a Check,
    outcome: Outcome,
}

struct Miss<'a> {
    cost: u32,
    entry: usize,
    pattern: &'a Pattern,
    checks: Vec<Judged<'a>>,
}

pub(super) struct Misses<'a> {
    table: &'a Table,
    site: &'a Site<'a>,
    replay: Option<&'a Replay>,
    subtarget: SubtargetAnswers,
    /// The target's answers about this node's operands. Many patterns ask the same.
    answers: FxHashMap<(Question, Option<Value>), bool>,
}

impl<'a> Misses<'a> {
    pub fn new(
        table: &'a Table,
        site: &'a Site<'a>,
        replay: Option<&'a Replay>,
        subtarget: SubtargetAnswers,
    ) -> Self {
        let mut misses = Self { table, site, replay, subtarget, answers: FxHashMap::default() };
        for (entry, holds) in replay.iter().flat_map(|replay| &replay.tried) {
            match table.subject(*entry) {
                Subject::Check(Check { test: Test::Ask { question, .. }, .. })
                    if question.kind == QuestionKind::Subtarget =>
                {
                    misses.subtarget.insert(question.number, *holds);
                }
                Subject::Check(check) => {
                    misses.answers.extend(misses.key(check).map(|key| (key, *holds)))
                }
                Subject::Pattern(_) => {}
            }
        }
        misses
    }

    /// Those that `is_wanted`, each with its cost, up to `limit`; and how many there are in all.
    /// `untried` is what to say of one that is not known to fail, if no pattern won.
    pub fn nearest(
        &self,
        is_wanted: &dyn Fn(&Pattern) -> bool,
        untried: &str,
        limit: usize,
    ) -> (Vec<(u32, Attempt)>, usize) {
        let winner = self.replay.and_then(|replay| match self.table.subject(replay.winner?) {
            Subject::Pattern(pattern) => Some(pattern),
            Subject::Check(_) => None,
        });
        let identity = |pattern: &Pattern| (pattern.file, pattern.line, pattern.made);
        let mut best: FxHashMap<(u32, u32, u32), Miss<'a>> = FxHashMap::default();
        self.each_pattern(|entry, pattern, checks| {
            let cost = total_cost(checks);
            // Of a pattern's forms, one for each hardware mode, that of this subtarget does not fail.
            let is_better = best
                .get(&identity(pattern))
                .is_none_or(|known| (fails(checks), cost) < (fails(&known.checks), known.cost));
            if is_better && is_wanted(pattern) && winner.map(identity) != Some(identity(pattern)) {
                best.insert(
                    identity(pattern),
                    Miss { cost, entry, pattern, checks: checks.to_vec() },
                );
            }
        });
        let mut misses = Vec::from_iter(best.into_values());
        misses.sort_by_cached_key(|miss| (i64::from(miss.cost) - credit(&miss.checks), miss.entry));
        let wording = Wording::new(self.table, self.site, &self.subtarget);
        let attempts = misses
            .iter()
            .take(limit)
            .map(|miss| (miss.cost, self.attempt(miss, winner, untried, &wording)));
        (attempts.collect(), misses.len())
    }

    fn each_pattern(&self, mut visit: impl FnMut(usize, &'a Pattern, &[Judged<'a>])) {
        let mut checks: Vec<Judged<'a>> = Vec::new();
        for branch in branches_for(self.table, self.site) {
            let mut entry = branch.start;
            while entry < branch.end {
                while checks.pop_if(|last| self.table.end(last.entry) <= entry).is_some() {}
                match self.table.subject(entry) {
                    Subject::Pattern(pattern) => visit(entry, pattern, &checks),
                    Subject::Check(check) => {
                        let outcome = self.judge(entry, check, &checks);
                        if outcome == Outcome::Fails && self.is_another_intrinsic(check) {
                            entry = self.table.end(entry);
                            continue;
                        }
                        checks.push(Judged { entry, check, outcome });
                    }
                }
                entry += 1;
            }
        }
    }

    /// All intrinsics share three opcodes, and differ in an operand.
    fn is_another_intrinsic(&self, check: &Check) -> bool {
        let Some(root) = self.site.node_at(&[]).filter(|root| is_intrinsic(root)) else {
            return false;
        };
        let has_chain = root.types().contains(&dagscope_trace::isd::Vt::Chain);
        matches!(check.test, Test::Integer(_))
            && check.place.as_deref() == Some(&[u8::from(has_chain)])
    }

    fn judge(&self, entry: usize, check: &Check, before: &[Judged<'_>]) -> Outcome {
        let is_under_a_stranger = |other: &Judged<'_>| {
            let is_stranger = other.outcome == Outcome::Fails
                && matches!(other.check.test, Test::Opcode(_) | Test::Exists | Test::Mask { .. });
            is_stranger
                && check
                    .place
                    .as_ref()
                    .zip(other.check.place.as_ref())
                    .is_some_and(|(own, other)| !other.is_empty() && own.starts_with(other))
        };
        let is_about_the_subtarget = |question: &Question| question.kind == QuestionKind::Subtarget;
        let known = match &check.test {
            _ if let Some(holds) = self.replay.and_then(|replay| replay.tried.get(&entry)) => {
                Some(*holds)
            }
            Test::Ask { question, .. } if is_about_the_subtarget(question) => {
                self.subtarget.get(&question.number).copied()
            }
            _ if before.iter().any(is_under_a_stranger) => return Outcome::Moot,
            Test::OneUse
                if before
                    .iter()
                    .any(|it| it.outcome == Outcome::Fails && it.check.test == Test::Foldable) =>
            {
                return Outcome::Moot;
            }
            Test::Ask { .. } => self.key(check).and_then(|key| self.answers.get(&key).copied()),
            _ => self.site.judge(check),
        };
        known.map_or(Outcome::Unknown, |holds| if holds { Outcome::Holds } else { Outcome::Fails })
    }

    /// A predicate with operands may be given other ones by another pattern.
    fn key(&self, check: &Check) -> Option<(Question, Option<Value>)> {
        match check.test {
            Test::Ask { question, .. } if question.kind != QuestionKind::NodeWithOperands => {
                Some((question, self.site.value_at(check.place.as_ref()?)))
            }
            _ => None,
        }
    }

    fn fitting(&self, checks: &[Judged<'_>]) -> Vec<NodeId> {
        let is_of_a_node = |it: &&Judged<'_>| {
            it.outcome == Outcome::Holds
                && !matches!(it.check.test, Test::Exists | Test::Type { .. })
        };
        let values = checks
            .iter()
            .filter(is_of_a_node)
            .filter_map(|it| self.site.value_at(it.check.place.as_ref()?));
        let mut nodes = Vec::from_iter(values.map(|value| value.node));
        nodes.sort_unstable();
        nodes.dedup();
        nodes
    }

    fn attempt(
        &self,
        miss: &Miss<'_>,
        winner: Option<&Pattern>,
        untried: &str,
        wording: &Wording<'_>,
    ) -> Attempt {
        let first = |outcome: Outcome| miss.checks.iter().find(|it| it.outcome == outcome);
        let mut attempt = pattern_attempt(self.table, miss.pattern, self.site);
        attempt.matched = self.fitting(&miss.checks);
        attempt.outcome = match first(Outcome::Fails) {
            Some(failed) => {
                let was_profitable =
                    self.replay.and_then(|replay| replay.refused_folds.get(&failed.entry).copied());
                let (words, node) = wording.failure(failed.check, was_profitable);
                attempt.stopped_at = Some(node);
                attempt.matched.retain(|id| *id != node);
                words
            }
            None => {
                let reason = match winner {
                    Some(winner) if winner.complexity > miss.pattern.complexity => {
                        "a more complex pattern came first"
                    }
                    Some(_) => "a pattern that is as complex came first",
                    None => untried,
                };
                match first(Outcome::Unknown) {
                    Some(open) => format!(
                        "{reason}; {} is unknown, as it was not asked",
                        wording.question(open.check)
                    ),
                    None => reason.to_owned(),
                }
            }
        }
        .into();
        attempt
    }
}

fn total_cost(checks: &[Judged<'_>]) -> u32 {
    let is_about_a_node = |test: &Test| matches!(test, Test::Ask { question, .. } if question.kind != QuestionKind::Subtarget);
    let each = checks.iter().map(|judged| match judged.outcome {
        Outcome::Holds => 0,
        Outcome::Fails => cost(&judged.check.test),
        Outcome::Unknown if is_about_a_node(&judged.check.test) => LIKELY_TO_FAIL,
        Outcome::Unknown | Outcome::Moot => UNKNOWN,
    });
    each.sum::<u32>() + if fails(checks) { 0 } else { CAME_LATER }
}

fn fails(checks: &[Judged<'_>]) -> bool {
    checks.iter().any(|judged| judged.outcome == Outcome::Fails)
}

/// A pattern that fits the operands too is more likely meant for this node than one that takes any.
fn credit(checks: &[Judged<'_>]) -> i64 {
    let fits_an_operand = |it: &&Judged<'_>| {
        let is_of_the_shape =
            matches!(it.check.test, Test::Opcode(_) | Test::Integer(_) | Test::Splat { .. });
        it.outcome == Outcome::Holds
            && is_of_the_shape
            && it.check.place.as_ref().is_some_and(|place| !place.is_empty())
    };
    2 * checks.iter().filter(fits_an_operand).count().min(2) as i64
}
