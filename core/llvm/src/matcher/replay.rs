//! Following llc through the table for one node.
//!
//! The DAG decides most checks, and a witness the rest. A replay counts only if it asks exactly what
//! llc asked and ends as llc did. The few checks that neither decides are tried both ways, and then
//! all the replays that count must agree.

use std::collections::BTreeSet;
use std::ops::Range;

use dagscope_trace::{NodeId, StepDetail};
use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::Site;
use super::table::{Check, Pattern, Question, QuestionKind, Subject, Table, Test};

const MAX_REPLAYS: usize = 64;

/// What was seen of the matcher's work on one node.
pub(super) enum Witness {
    /// The probe's: each question in order, with its answer.
    Answers(Vec<(Question, bool)>),
    /// A log's: the offset at which it began, if it says, and those at which it failed.
    Trace { start: Option<u32>, failed: FxHashSet<u32> },
}

impl Witness {
    pub fn of(detail: &StepDetail) -> Option<Self> {
        if let Some(answers) = &detail.answers {
            return answers
                .split_whitespace()
                .map(answer)
                .collect::<Option<_>>()
                .map(Self::Answers);
        }
        let after = |words: &'static str| {
            detail.attempts.iter().filter_map(move |line| {
                line.outcome.split_once(words)?.1.split(',').next()?.trim().parse::<u32>().ok()
            })
        };
        let (start, failed) = (after("index to ").next(), FxHashSet::from_iter(after("at index ")));
        (!detail.attempts.is_empty()).then_some(Self::Trace { start, failed })
    }
}

/// Such as `p12+`.
fn answer(word: &str) -> Option<(Question, bool)> {
    use QuestionKind::*;
    let kinds = [
        ('p', Subtarget),
        ('n', Node),
        ('o', NodeWithOperands),
        ('c', ComplexPattern),
        ('f', Fold),
    ];
    let (kind, rest) =
        kinds.into_iter().find_map(|(letter, kind)| Some((kind, word.strip_prefix(letter)?)))?;
    Some((
        Question { kind, number: rest.strip_suffix(['+', '-'])?.parse().ok()? },
        rest.ends_with('+'),
    ))
}

#[derive(Default)]
pub(super) struct Replay {
    /// The entry of the pattern that won.
    pub winner: Option<usize>,
    /// The entries that were tried, and whether each held.
    pub tried: FxHashMap<usize, bool>,
    /// The entries of folds that were refused, and whether the target had found each profitable.
    pub refused_folds: FxHashMap<usize, bool>,
}

impl Replay {
    /// The nodes whose opcodes the winner names.
    pub fn covered(&self, table: &Table, site: &Site<'_>) -> Vec<NodeId> {
        let on_the_way = self
            .tried
            .iter()
            .filter(|(entry, holds)| **holds && Some(table.end(**entry)) > self.winner);
        let nodes = on_the_way.filter_map(|(entry, _)| match table.subject(*entry) {
            Subject::Check(Check { test: Test::Opcode(_), place: Some(place), .. }) => {
                Some(site.value_at(place)?.node)
            }
            _ => None,
        });
        Vec::from_iter(BTreeSet::from_iter(nodes))
    }
}

/// `is_outcome` says whether llc ended as this pattern would, or with none in failure.
pub(super) fn replay(
    table: &Table,
    site: &Site<'_>,
    witness: &Witness,
    is_outcome: impl Fn(Option<&Pattern>) -> bool,
) -> Option<Replay> {
    let (mut pending, mut found) = (vec![Vec::new()], None::<Replay>);
    for _ in 0..MAX_REPLAYS {
        let Some(given) = pending.pop() else { return found };
        let (assumed, idle, replay) = Default::default();
        let mut walk =
            Walk { table, site, witness, given: &given, assumed, idle, asked: 0, replay };
        let is_faithful = walk.run().is_some();
        let Walk { assumed, idle, replay, .. } = walk;
        let open = (given.len()..assumed.len()).filter(|at| !idle.contains(at));
        pending.extend(open.map(|at| [&assumed[..at], &[false]].concat()));
        let pattern = replay.winner.and_then(|entry| match table.subject(entry) {
            Subject::Pattern(pattern) => Some(pattern),
            Subject::Check(_) => None,
        });
        if is_faithful && is_outcome(pattern) {
            match &found {
                Some(first) if !is_same_pattern(table, first.winner, replay.winner) => return None,
                Some(_) => {}
                None => found = Some(replay),
            }
        }
    }
    None
}

/// A pattern is in the table once for each order of its commutative operands.
fn is_same_pattern(table: &Table, one: Option<usize>, other: Option<usize>) -> bool {
    match [one, other].map(|entry| Some(table.subject(entry?))) {
        [Some(Subject::Pattern(a)), Some(Subject::Pattern(b))] => {
            (a.file, a.line, a.made) == (b.file, b.line, b.made)
        }
        _ => one == other,
    }
}

/// The part of the table for the site's opcode.
pub(super) fn branches_for(table: &Table, site: &Site<'_>) -> Vec<Range<usize>> {
    let is_for_it = |branch: &Range<usize>| match table.subject(branch.start) {
        Subject::Check(check @ Check { test: Test::Opcode(_), .. }) => {
            site.judge(check) == Some(true)
        }
        _ => true,
    };
    table.branches().filter(is_for_it).collect()
}

struct Walk<'a> {
    table: &'a Table,
    site: &'a Site<'a>,
    witness: &'a Witness,
    /// The first assumptions. Later ones are that the check holds.
    given: &'a [bool],
    /// What has been assumed of the checks that nothing decides.
    assumed: Vec<bool>,
    /// Those among them that made no difference, as all under them failed without a question.
    idle: Vec<usize>,
    /// How much of the witness has been accounted for.
    asked: usize,
    replay: Replay,
}

impl Walk<'_> {
    /// `None` as soon as it parts from the witness.
    fn run(&mut self) -> Option<()> {
        for branch in branches_for(self.table, self.site) {
            if let Witness::Trace { start: Some(start), .. } = self.witness
                && *start != self.table.entries[branch.start].offset
            {
                return None;
            }
            let mut entry = branch.start;
            // Each assumption that is in force: its entry, its number, and how much had been asked.
            let mut in_force: Vec<(usize, usize, usize)> = Vec::new();
            while entry < branch.end && self.replay.winner.is_none() {
                while let Some((own, number, asked)) =
                    in_force.pop_if(|it| self.table.end(it.0) <= entry)
                {
                    if asked == self.asked && self.assumed[number] {
                        self.idle.push(number);
                        self.replay.tried.remove(&own);
                    }
                }
                match self.table.subject(entry) {
                    Subject::Pattern(_) => self.replay.winner = Some(entry),
                    Subject::Check(check) => {
                        let number = self.assumed.len();
                        let holds = self.decide(entry, check)?;
                        in_force.extend(
                            (self.assumed.len() > number).then_some((entry, number, self.asked)),
                        );
                        self.replay.tried.insert(entry, holds);
                        entry = if holds { entry + 1 } else { self.table.end(entry) };
                    }
                }
            }
        }
        match self.witness {
            Witness::Answers(answers) if self.asked < answers.len() => None,
            _ => Some(()),
        }
    }

    fn decide(&mut self, entry: usize, check: &Check) -> Option<bool> {
        let by_the_dag = self.site.judge(check);
        let answers = match self.witness {
            Witness::Answers(answers) => answers,
            Witness::Trace { .. } if check.is_case => {
                return Some(by_the_dag.unwrap_or_else(|| self.assume()));
            }
            Witness::Trace { failed, .. } => {
                let holds = !failed.contains(&self.table.entries[entry].offset);
                // A log's DAG may have users that are dead, and several checks share this offset.
                let is_certain = !matches!(check.test, Test::OneUse | Test::Foldable);
                return (by_the_dag != Some(!holds) || !is_certain).then_some(holds);
            }
        };
        let next = answers.get(self.asked).copied();
        match (&check.test, by_the_dag, next) {
            (Test::Ask { question, .. }, _, Some((asked, holds))) if asked == *question => {
                self.asked += 1;
                Some(holds)
            }
            (Test::Ask { .. }, ..) => None,
            (
                Test::Foldable,
                None,
                Some((Question { kind: QuestionKind::Fold, number }, holds)),
            ) => {
                self.asked += 1;
                self.replay.refused_folds.extend((!holds).then_some((entry, number == 1)));
                Some(holds)
            }
            // It was not asked, so a node on the way has a user that is dead, and is not shown.
            (Test::Foldable, ..) => Some(false),
            (_, Some(holds), _) => Some(holds),
            (_, None, _) => Some(self.assume()),
        }
    }

    fn assume(&mut self) -> bool {
        let holds = self.given.get(self.assumed.len()).copied().unwrap_or(true);
        self.assumed.push(holds);
        holds
    }
}
