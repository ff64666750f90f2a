//! Judging one change, in a window that grows until the change is seen to be right or wrong.
//!
//! A small window tests best, as its inputs are free, and its problems recur. But a fold may rely on
//! what is known of its operands, or on what its users ignore. So a difference in a window is no
//! more than a reason to look further. An alarm needs inputs of the whole block.

use std::time::Instant;

use dagscope_semantics::circuit::Wire;
use dagscope_semantics::program::{Claim, Outcome, Problem, Standard};
use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{Node, NodeId, Unchecked, Value};
use rustc_hash::FxHashSet;

use super::Scene;
use super::compare::Comparison;
use super::decide::{Decider, Proof};
use super::explain::Witness;
use super::obstacle::Obstacle;
use super::order::{LostOrder, lost_order};
use super::state::{Fate, Side};
use super::window::{Pair, Reach, Window, changed_in_kind, pairs};

const fn reach(strays: usize, data: u32, chain: u32) -> Reach {
    Reach { strays, data, chain }
}

/// From the third on, each also takes in the users of the values that differed in the one before.
/// LLVM itself looks six nodes up or down.
const REACHES: [Reach; 10] = [
    reach(3, 0, 0),
    reach(8, 1, 2),
    reach(8, 2, 6),
    reach(8, 2, 24),
    reach(16, 4, 24),
    reach(16, 4, 128),
    reach(32, 7, 128),
    reach(32, 7, 1100),
    reach(32, 10, 1100),
    reach(32, 10, 1100),
];

/// How many sets of inputs a window is run on, and the least for one of many lanes.
const RUNS: usize = 128;
const LEAST_RUNS: usize = 24;
/// The gates that are run in the search for a counterexample of the whole block.
const SEARCH_WORK: usize = 8_000_000;
/// Making a gate takes about as long as running so many.
const GATE_COST: usize = 16;

#[derive(Clone, Debug)]
pub(super) enum Verdict {
    Holds {
        is_proved: bool,
    },
    /// The values are right, but on these inputs one is poison that was not.
    AddsPoison(Witness),
    Wrong(Witness),
    Unchecked(Unchecked),
}

/// What one window has shown.
enum Seen {
    Holds {
        is_proved: bool,
    },
    AddsPoison,
    /// The values of these pairs differ, or cannot be compared.
    Differs {
        pairs: Vec<usize>,
        obstacle: Option<Obstacle>,
        by_value: bool,
    },
    Unchecked(Unchecked),
}

pub(super) struct Judge<'b, 'a> {
    pub scene: Scene<'b, 'a>,
    pub decider: &'b Decider<'b>,
    /// The work that may still be done, in gates run.
    pub budget: isize,
    /// For the solver.
    pub deadline: Instant,
    /// For a counterexample of the whole block.
    pub standard: Standard,
    /// If it is wanted, the window in which a rewrite holds, or else the smallest.
    pub kept_window: Option<Window>,
}

impl<'b, 'a> Judge<'b, 'a> {
    /// Judges the state's change.
    pub fn rewrite(&mut self) -> Verdict {
        let state = self.scene.state;
        let touched = || {
            state
                .touched
                .iter()
                .filter(|id| state.fate(**id) != Fate::Changed)
                .filter_map(|id| state.node(*id, Side::New))
        };
        // LLVM regroups lanes and bytes with no regard for the poison of their neighbours.
        let heeds_poison = !touched().any(|node| {
            matches!(node.op(), Some(Op::Bitcast | Op::Store | Op::ExtractVectorElt))
                || matches!(node.opcode(), "G_BITCAST" | "G_STORE" | "G_EXTRACT_VECTOR_ELT")
        });
        let stops_poison = |node: &Node| {
            matches!(node.op(), Some(Op::Freeze | Op::Select | Op::Vselect | Op::SelectCc))
        };
        let is_poisonous =
            heeds_poison && state.with_fate(Fate::Removed).any(|(_, node)| stops_poison(node));
        let is_chained = touched().any(|node| node.types().contains(&Vt::Chain));

        let mut lifted = changed_in_kind(state);
        let (mut size, mut obstacle, mut was_by_value, mut to_lift) =
            (None, None::<Obstacle>, false, Vec::new());
        for (level, mut reach) in REACHES.into_iter().enumerate() {
            if level >= 2 {
                lifted.extend(to_lift.drain(..));
            }
            let pairs = pairs(state, &lifted);
            if !is_chained && pairs.iter().all(|pair| !self.is_chain(pair)) {
                reach.chain = 0;
            }
            let mut window = Window::cut(state, self.scene.target, pairs, lifted.clone(), reach);
            window.cut_is_poisonous = is_poisonous;
            if size.replace((window.size(), lifted.len())) == size {
                continue;
            }
            let seen = self.look(&window, heeds_poison, if level == 0 { RUNS } else { 2 * RUNS });
            if let Some(kept) = self
                .kept_window
                .as_mut()
                .filter(|_| level == 0 || matches!(seen, Seen::Holds { .. }))
            {
                kept.clone_from(&window);
            }
            match seen {
                Seen::Holds { is_proved } => return Verdict::Holds { is_proved },
                Seen::AddsPoison => return self.look_for_poison(window),
                Seen::Unchecked(reason) => {
                    return Verdict::Unchecked(obstacle.map_or(reason, |it| it.reason));
                }
                Seen::Differs { pairs, obstacle: found, by_value } => {
                    let users = pairs.iter().flat_map(|index| &window.pairs[*index].users).copied();
                    let (known, unknown): (Vec<NodeId>, Vec<NodeId>) =
                        users.partition(|id| self.is_understood(*id));
                    if level == 0 && self.places_a_symbol() {
                        return Verdict::Unchecked(Unchecked::Addresses);
                    }
                    let is_dead_end = !unknown.is_empty()
                        && by_value
                        && level >= 4
                        && !self.is_chain(&window.pairs[pairs[0]]);
                    match found {
                        Some(found) if found.is_final && level >= 1 => {
                            return Verdict::Unchecked(found.reason);
                        }
                        _ if is_dead_end => obstacle = Some(self.scene.at_node(unknown[0])),
                        found => obstacle = found,
                    }
                    (was_by_value, to_lift) = (by_value, known);
                    if is_dead_end || to_lift.len() > 256 {
                        break;
                    }
                }
            }
        }
        if let Some(obstacle) = obstacle.take_if(|it| it.is_final) {
            return Verdict::Unchecked(obstacle.reason);
        }
        match self.whole_block(heeds_poison) {
            (Verdict::Holds { is_proved: false }, false) if was_by_value => {
                Verdict::Unchecked(obstacle.map_or(Unchecked::Unreached, |it| it.reason))
            }
            (
                Verdict::Unchecked(
                    Unchecked::UnknownValue | Unchecked::BrokenDag | Unchecked::Budget,
                ),
                _,
            ) if let Some(obstacle) = obstacle => Verdict::Unchecked(obstacle.reason),
            (verdict, _) => verdict,
        }
    }

    /// Judges the value that the builder made of an instruction. What its users ignore excuses nothing.
    pub fn instruction(&mut self, pair: &Pair, heeds_poison: bool) -> Verdict {
        let mut obstacle = None;
        for reach in [reach(3, 0, 0), reach(8, 2, 0), reach(16, 7, 0)] {
            let window = Window::cut(
                self.scene.state,
                self.scene.target,
                vec![pair.clone()],
                FxHashSet::default(),
                reach,
            );
            match self.look(&window, heeds_poison, RUNS) {
                Seen::Holds { is_proved } => return Verdict::Holds { is_proved },
                Seen::Unchecked(reason) => return Verdict::Unchecked(reason),
                Seen::Differs { obstacle: Some(found), .. } if found.is_final => {
                    return Verdict::Unchecked(found.reason);
                }
                Seen::Differs { obstacle: found, .. } => {
                    obstacle = Some(found.map_or(Unchecked::Unreached, |it| it.reason))
                }
                Seen::AddsPoison => obstacle = None,
            }
        }
        match (self.search(&Window::uncut(vec![pair.clone()]), heeds_poison, None), obstacle) {
            ((Verdict::Holds { is_proved: false }, false), Some(reason)) => {
                Verdict::Unchecked(reason)
            }
            ((verdict, _), _) => verdict,
        }
    }

    /// Compares all that the block does on the two sides. Also tells whether the wires alone show it.
    pub fn whole_block(&mut self, heeds_poison: bool) -> (Verdict, bool) {
        match self.scene.state.root(Side::Old).zip(self.scene.state.root(Side::New)) {
            Some((old, new)) => {
                self.search(&Window::uncut(vec![Pair::alone(old, new)]), heeds_poison, None)
            }
            None => (Verdict::Unchecked(Unchecked::BrokenDag), false),
        }
    }

    fn is_chain(&self, pair: &Pair) -> bool {
        self.scene
            .state
            .node(pair.old.node, Side::Old)
            .and_then(|node| node.result_type(pair.old.result))
            == Some(Vt::Chain)
    }

    fn is_understood(&self, id: NodeId) -> bool {
        self.scene
            .state
            .node(id, Side::New)
            .is_some_and(|node| self.scene.target.definition(node).is_some())
    }

    /// A target that knows where a symbol lies may put anything in its place.
    fn places_a_symbol(&self) -> bool {
        let state = self.scene.state;
        let is_symbol = |value: &Value| {
            state.node(value.node, Side::Old).and_then(Node::op).is_some_and(Op::is_address)
        };
        let loses_one = |(id, new): (NodeId, &Node)| {
            let old = state.node(id, Side::Old).map_or(&[][..], Node::operands);
            old.iter().zip(new.operands()).any(|(old, new)| old != new && is_symbol(old))
        };
        !self.scene.target.facts.addresses_are_opaque
            && state.with_fate(Fate::Changed).any(loses_one)
    }

    /// For a change whose values are right in this window, and which adds poison there.
    fn look_for_poison(&mut self, window: Window) -> Verdict {
        let mut deep = Window::cut(
            self.scene.state,
            self.scene.target,
            window.pairs,
            window.lifted,
            reach(16, 7, 0),
        );
        deep.cut_is_poisonous = window.cut_is_poisonous;
        if let Seen::Holds { is_proved } = self.look(&deep, true, RUNS) {
            return Verdict::Holds { is_proved };
        }
        // This is for a note, so it must leave enough for the steps to come.
        match (self.budget > 2 * SEARCH_WORK as isize).then(|| self.whole_block(true).0) {
            Some(found @ (Verdict::AddsPoison(_) | Verdict::Wrong(_) | Verdict::Holds { .. })) => {
                found
            }
            _ => Verdict::Holds { is_proved: false },
        }
    }

    fn compare<'w>(
        &mut self,
        window: &'w Window,
        heeds_poison: bool,
        order: Option<[NodeId; 2]>,
    ) -> Result<Comparison<'w, 'a>, Unchecked>
    where
        'b: 'w,
    {
        if self.budget < 0 {
            return Err(Unchecked::Budget);
        }
        let comparison = Comparison::new(self.scene, window, heeds_poison, order);
        let work = comparison.as_ref().map_or(0, |it| it.old.work + it.new.work);
        self.spend(GATE_COST * (self.scene.semantics.size() + work));
        comparison
    }

    fn spend(&mut self, work: usize) {
        self.budget -= work as isize;
    }

    fn look(&mut self, window: &Window, heeds_poison: bool, runs: usize) -> Seen {
        let comparison = match self.compare(window, heeds_poison, None) {
            Ok(comparison) => comparison,
            Err(reason) => return Seen::Unchecked(reason),
        };
        let mut failed: Vec<usize> = comparison.mismatches.iter().map(|(pair, _)| *pair).collect();
        let obstacles = comparison
            .mismatches
            .iter()
            .map(|(_, mismatch)| self.scene.behind_mismatch(&comparison, *mismatch));
        let mut obstacle = obstacles.min_by_key(|obstacle| !obstacle.is_final);
        let problems = self.problems(&comparison);
        let runs = (4 * runs / problems.len().max(1)).clamp(LEAST_RUNS, runs).next_power_of_two();
        let (mut best, mut by_value) = (
            if comparison.has_plain_claim || problems.is_empty() {
                Outcome::Agrees
            } else {
                Outcome::Untested
            },
            false,
        );
        let mut is_proved = self.decider.solver.is_some();
        for is_proving in [false, true] {
            for (first, problem) in &problems {
                let check = &comparison.checks[*first];
                let outcome = match is_proving {
                    _ if failed.contains(&check.pair) => continue,
                    false => {
                        // The result may be cached, which must not change what the budget allows.
                        self.spend(problem.cost() * runs / 8);
                        self.decider.test(problem, runs)
                    }
                    true => match self.decider.prove(problem, self.deadline) {
                        Proof::Proved => Outcome::Agrees,
                        Proof::Refuted(example) if !problem.is_inexact() => example.outcome,
                        _ => {
                            is_proved = false;
                            continue;
                        }
                    },
                };
                if outcome == Outcome::Differs {
                    let found = self.scene.behind_check(
                        &comparison,
                        check,
                        &problem.sources(self.scene.semantics),
                    );
                    obstacle =
                        obstacle.into_iter().chain(found).min_by_key(|obstacle| !obstacle.is_final);
                    failed.push(check.pair);
                    by_value = true;
                }
                best = best.max(outcome);
            }
            if !failed.is_empty() || !is_proved {
                break;
            }
        }
        failed.dedup();
        match (best, failed.is_empty().then(|| lost_order(&comparison, self.scene.state))) {
            (_, None) => Seen::Differs { pairs: failed, obstacle, by_value },
            (_, Some(Some(LostOrder::Conflict(_)))) => {
                Seen::Differs { pairs: (0..window.pairs.len()).collect(), obstacle, by_value: true }
            }
            (_, Some(Some(LostOrder::Aliasing))) => Seen::Unchecked(Unchecked::Aliasing),
            (Outcome::Untested, _) => Seen::Unchecked(Unchecked::NoDefinedInput),
            (Outcome::AddsPoison, _) => Seen::AddsPoison,
            _ => Seen::Holds { is_proved },
        }
    }

    /// Each with the index of its first check. A lane by itself is a small problem, which other lanes
    /// and other steps repeat. But lanes that share most of their gates are run together.
    fn problems(&mut self, comparison: &Comparison<'_, '_>) -> Vec<(usize, Problem)> {
        let semantics = self.scene.semantics;
        let invalid = semantics.any(comparison.conditions.impossible.iter().copied());
        let (mut problems, mut room, mut first) = (Vec::new(), 4 * semantics.size() + 400, 0);
        while let Some(check) = comparison.checks.get(first) {
            let together =
                comparison.checks[first..].iter().take_while(|other| other.pair == check.pair);
            let claims: Vec<Claim> =
                together.take(if room > 0 { 1 } else { usize::MAX }).map(|it| it.claim).collect();
            let problem = Problem::new(semantics, &claims, invalid, Standard::Likely);
            room = room.saturating_sub(problem.size() / 2);
            self.spend(GATE_COST / 2 * problem.size());
            problems.push((first, problem));
            first += claims.len();
        }
        problems
    }

    /// Looks for inputs on which a window with no cut differs for certain.
    fn search(
        &mut self,
        window: &Window,
        heeds_poison: bool,
        order: Option<[NodeId; 2]>,
    ) -> (Verdict, bool) {
        let unchecked = |reason: Unchecked| (Verdict::Unchecked(reason), false);
        let comparison = match self.compare(window, heeds_poison, order) {
            Ok(comparison) => comparison,
            Err(reason) => return unchecked(reason),
        };
        if let Some((_, mismatch)) = comparison.mismatches.first() {
            return unchecked(self.scene.behind_mismatch(&comparison, *mismatch).reason);
        }
        let lost = lost_order(&comparison, self.scene.state);
        let mut is_proved = self.decider.solver.is_some();
        if !comparison.checks.is_empty() {
            let semantics = self.scene.semantics;
            let Some(meeting) = comparison.new.shared.addresses.meeting(semantics) else {
                return unchecked(Unchecked::Addresses);
            };
            let conditions =
                comparison.conditions.traps.iter().chain(&comparison.conditions.impossible);
            let invalid: Wire = semantics.any(conditions.copied().chain([meeting]));
            let claims: Vec<Claim> = comparison.checks.iter().map(|check| check.claim).collect();
            let problem = Problem::new(semantics, &claims, invalid, self.standard);
            let runs = (SEARCH_WORK / problem.cost()).clamp(LEAST_RUNS, 32 * RUNS);
            self.spend(runs * problem.cost());
            let mut example = problem.test(runs);
            if example.outcome < Outcome::Differs {
                match self.decider.prove(&problem, self.deadline) {
                    Proof::Proved => example.outcome = example.outcome.max(Outcome::Agrees),
                    Proof::Refuted(found) if found.outcome > example.outcome => example = found,
                    _ => is_proved = false,
                }
            }
            match example.outcome {
                Outcome::Untested if meeting != Wire::FALSE => {
                    return unchecked(Unchecked::Addresses);
                }
                Outcome::Untested => return unchecked(Unchecked::NoDefinedInput),
                Outcome::Agrees => {}
                Outcome::Doubtful => {
                    let check = &comparison.checks[example.claim];
                    let sources =
                        Problem::new(semantics, &[check.claim], Wire::FALSE, self.standard)
                            .sources(semantics);
                    return unchecked(
                        self.scene
                            .behind_check(&comparison, check, &sources)
                            .map_or(Unchecked::UnknownValue, |it| it.reason),
                    );
                }
                outcome => {
                    let witness = Witness::of(
                        &self.scene,
                        comparison,
                        &problem,
                        problem.simplified(example),
                        order,
                    );
                    return (
                        if outcome == Outcome::Differs {
                            Verdict::Wrong(witness)
                        } else {
                            Verdict::AddsPoison(witness)
                        },
                        false,
                    );
                }
            }
        }
        let is_plain = comparison.checks.is_empty();
        drop(comparison);
        match (lost, order) {
            (None, _) | (_, Some(_)) => (Verdict::Holds { is_proved }, is_plain),
            (Some(LostOrder::Aliasing), None) => unchecked(Unchecked::Aliasing),
            (Some(LostOrder::Conflict(order)), None) => {
                self.search(window, heeds_poison, Some(order))
            }
        }
    }
}
