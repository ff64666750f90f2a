//! Telling which lines of the code after a pass are which of those before.

use std::hash::Hash;
use std::ops::Range;

use dagscope_trace::{CodeForm, LineRole};
use imara_diff::{Algorithm, Diff, InternedInput};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::syntax::{Number, parts, registers, without_numbers};

/// A stretch of one list that has another in its place in the second.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    pub before: Range<usize>,
    pub after: Range<usize>,
}

pub fn hunks<T: Eq + Hash>(
    before: impl Iterator<Item = T>,
    after: impl Iterator<Item = T>,
) -> Vec<Hunk> {
    let mut input = InternedInput::<T> {
        before: Vec::new(),
        after: Vec::new(),
        interner: imara_diff::Interner::new(0),
    };
    input.update_before(before);
    input.update_after(after);
    let wide = |range: Range<u32>| range.start as usize..range.end as usize;
    let diff = Diff::compute(Algorithm::Histogram, &input);
    diff.hunks().map(|hunk| Hunk { before: wide(hunk.before), after: wide(hunk.after) }).collect()
}

/// The places on both sides of what two lists have in common.
pub fn common<T: Eq + Hash>(
    before: impl ExactSizeIterator<Item = T>,
    after: impl ExactSizeIterator<Item = T>,
) -> Vec<(usize, usize)> {
    let end = Hunk { before: before.len()..before.len(), after: after.len()..after.len() };
    let (mut pairs, mut next) = (Vec::new(), (0, 0));
    for hunk in hunks(before, after).into_iter().chain([end]) {
        pairs.extend((next.0..hunk.before.start).zip(next.1..));
        next = (hunk.before.end, hunk.after.end);
    }
    pairs
}

#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    pub text: &'a str,
    pub role: LineRole,
    pub identity: Option<u32>,
}

/// What a line after the pass is to the one at this place before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relation {
    Same(usize),
    Renumbered(usize),
    Changed(usize),
    Replaces(usize),
    New,
}

pub(crate) fn align(old: &[Line<'_>], new: &[Line<'_>], form: CodeForm) -> Vec<Relation> {
    let mut pairs =
        Pairs { old, new, twins: vec![None; new.len()], is_taken: vec![false; old.len()] };
    let known: FxHashMap<u32, usize> =
        old.iter().enumerate().filter_map(|(at, line)| Some((line.identity?, at))).collect();
    for (at, line) in new.iter().enumerate() {
        if let Some(twin) = line.identity.and_then(|identity| known.get(&identity)) {
            pairs.join(*twin, at);
        }
    }
    pairs.join_in_order(|line| without_numbers(line.text).0);
    pairs.join_moved();
    pairs.join_in_order(|line| match line.role {
        LineRole::Instruction if form == CodeForm::Ir => {
            format!("{} {}", without_numbers(parts(line.text).results).0, parts(line.text).opcode)
        }
        LineRole::Instruction => parts(line.text).opcode.to_owned(),
        _ => without_numbers(line.text.trim_start().split([':', ' ']).next().unwrap_or_default()).0,
    });
    let renumbered = pairs.renumbered();
    let mut relations =
        Vec::from_iter(pairs.twins.iter().enumerate().map(|(at, twin)| match *twin {
            Some(twin) if old[twin].text == new[at].text => Relation::Same(twin),
            Some(twin) if renumbered.contains(&at) => Relation::Renumbered(twin),
            Some(twin) => Relation::Changed(twin),
            None => Relation::New,
        }));
    pairs.find_replaced(&mut relations);
    relations
}

struct Pairs<'a> {
    old: &'a [Line<'a>],
    new: &'a [Line<'a>],
    /// For each new line, the place of the old one that it is.
    twins: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Pairs<'_> {
    fn join(&mut self, old: usize, new: usize) {
        if !std::mem::replace(&mut self.is_taken[old], true) {
            self.twins[new] = Some(old);
        }
    }

    /// The lines on either side that only their text can pair.
    fn open(&self) -> (Vec<usize>, Vec<usize>) {
        let old = (0..self.old.len())
            .filter(|at| !self.is_taken[*at] && self.old[*at].identity.is_none());
        let new = (0..self.new.len())
            .filter(|at| self.twins[*at].is_none() && self.new[*at].identity.is_none());
        (old.collect(), new.collect())
    }

    fn join_in_order(&mut self, key: impl Fn(&Line<'_>) -> String) {
        let (old, new) = self.open();
        for (one, other) in common(
            old.iter().map(|at| key(&self.old[*at])),
            new.iter().map(|at| key(&self.new[*at])),
        ) {
            self.join(old[one], new[other]);
        }
    }

    fn join_moved(&mut self) {
        let (old, new) = self.open();
        let mut by_text: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
        old.iter().rev().for_each(|at| by_text.entry(self.old[*at].text).or_default().push(*at));
        for at in new {
            if let Some(twin) = by_text.get_mut(self.new[at].text).and_then(Vec::pop) {
                self.join(twin, at);
            }
        }
    }

    /// The new lines that differ only in numbers, each of which has taken the place of one other
    /// throughout the function.
    fn renumbered(&self) -> FxHashSet<usize> {
        let pairs = || {
            self.twins
                .iter()
                .enumerate()
                .filter_map(|(at, twin)| Some((at, self.old[(*twin)?].text, self.new[at].text)))
        };
        let numbers = |(at, old, new): (usize, &str, &str)| {
            let (old, new) = (without_numbers(old), without_numbers(new));
            (old.0 == new.0).then(|| (at, Vec::from_iter(old.1.into_iter().zip(new.1))))
        };
        let candidates =
            Vec::from_iter(pairs().filter(|(_, old, new)| old != new).filter_map(numbers));
        if candidates.is_empty() {
            return FxHashSet::default();
        }
        let kept = Vec::from_iter(pairs().filter(|(_, old, new)| old == new).filter_map(numbers));
        // `None` for a number that goes with several.
        let (mut forwards, mut backwards) =
            (FxHashMap::<Number, Option<Number>>::default(), FxHashMap::default());
        for (old, new) in candidates.iter().chain(&kept).flat_map(|(_, numbers)| numbers) {
            for (table, from, to) in [(&mut forwards, old, new), (&mut backwards, new, old)] {
                table.entry(*from).or_insert(Some(*to)).take_if(|known| known != to);
            }
        }
        let is_one_to_one = |(old, new): &(Number, Number)| {
            old == new || forwards[old].is_some() && backwards[new].is_some()
        };
        candidates
            .iter()
            .filter(|(_, numbers)| numbers.iter().all(is_one_to_one))
            .map(|(at, _)| *at)
            .collect()
    }

    /// A new instruction stands for one that is gone and defined the same virtual register; else for
    /// one that is gone from the same gap; else, if it reads just like one, for that.
    fn find_replaced(&self, relations: &mut [Relation]) {
        let is_new = |relations: &[Relation], at: usize| {
            relations[at] == Relation::New && self.new[at].role == LineRole::Instruction
        };
        if !(0..relations.len()).any(|at| is_new(relations, at)) {
            return;
        }
        let is_gone =
            |at: &usize| !self.is_taken[*at] && self.old[*at].role == LineRole::Instruction;
        let results = |line: &Line<'_>| {
            Vec::from_iter(registers(parts(line.text).results).map(str::to_owned))
        };
        let gone = (0..self.old.len()).filter(is_gone);
        let defining = gone
            .flat_map(|at| results(&self.old[at]).into_iter().map(move |register| (register, at)));
        let defining: FxHashMap<String, usize> =
            defining.filter(|(register, _)| register.starts_with('%')).collect();
        let mut by_text: FxHashMap<&str, Option<usize>> = FxHashMap::default();
        for (at, line) in self.old.iter().enumerate() {
            by_text.entry(line.text).and_modify(|only| *only = None).or_insert(Some(at));
        }

        let mut start = 0;
        while start < relations.len() {
            let end = (start..relations.len())
                .find(|at| !is_new(relations, *at))
                .unwrap_or(relations.len());
            let after = start
                .checked_sub(1)
                .and_then(|at| self.twins[at])
                .map(|twin| (twin + 1..self.old.len()).take_while(is_gone));
            let mut gap = Vec::from_iter(after.into_iter().flatten().take(if end > start {
                usize::MAX
            } else {
                0
            }));
            if gap.is_empty()
                && end > start
                && let Some(twin) = self.twins.get(end).copied().flatten()
            {
                gap.extend((0..twin).rev().take_while(is_gone));
                gap.reverse();
            }
            // What comes before the last instruction of an expansion is a part of it.
            let mut later = None;
            for at in (start..end).rev() {
                let own = results(&self.new[at]);
                let in_proportion =
                    (gap.len() * (at - start + 1)).div_ceil(end - start).saturating_sub(1);
                let mut nearby = gap.iter().skip(in_proportion.saturating_sub(8)).take(16);
                let by_result = own.iter().find_map(|register| defining.get(register));
                let by_result = by_result.or_else(|| {
                    nearby.find(|old| {
                        results(&self.old[**old]).first().is_some_and(|it| own.first() == Some(it))
                    })
                });
                let twin = || by_text.get(self.new[at].text).copied().flatten();
                later = by_result.copied().or(later);
                let replaced = later.or(gap.get(in_proportion).copied()).or_else(twin);
                relations[at] = replaced.map_or(Relation::New, Relation::Replaces);
            }
            start = end + 1;
        }
    }
}
