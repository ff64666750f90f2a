//! Going through the steps of one DAG, so that each ends up passed, wrong, or unchecked for a reason.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use dagscope_trace::{
    Dag, DagStage, Edit, Evidence, Finding, JudgedSteps, Judgement, NodeId, Recording, StageSpan,
    Step, Unchecked,
};

use super::compare::{self, Comparison};
use super::test_case::{Assumptions, InputHints, TestCase};
use super::{State, TraceChecker, explain, obstacle, translate};

/// Work is counted in operations run on one set of inputs, some 50 ns each. Each comparison costs
/// as much as the DAG is large, so without a budget a huge one would take time by the square.
const WORK_PER_DAG: usize = 8_000_000;
const WORK_PER_STEP: usize = 2_000;
/// Making an operation costs about as much as running it so many times.
const TRANSLATION_COST: usize = 6;

pub(super) struct DagChecker<'a> {
    recording: &'a Recording,
    checker: &'a TraceChecker<'a>,
    /// The DAG after `applied` steps. It is moved to wherever a state is needed.
    dag: Dag,
    applied: usize,
    /// The newest node that the builder made, if the trace shows its work.
    last_built: Option<NodeId>,
    /// The state that the last run of steps ended in, with which the next may begin.
    last: Option<Rc<State>>,
    /// Taken from the first state, so that all states get the same inputs.
    hints: OnceCell<InputHints>,
    spent: Cell<usize>,
    judged: Vec<JudgedSteps>,
    finding: Option<Finding>,
}

impl<'a> DagChecker<'a> {
    pub fn new(recording: &'a Recording, checker: &'a TraceChecker<'a>) -> Self {
        let building = recording.stage(DagStage::Build).map_or(0..0, |span| span.steps.clone());
        let built = recording.steps_in(building).flat_map(|(_, step)| &step.edits);
        Self {
            last_built: built.filter_map(Edit::node_id).max(),
            recording,
            checker,
            dag: Dag::default(),
            applied: 0,
            last: None,
            hints: OnceCell::new(),
            spent: Cell::new(0),
            judged: Vec::new(),
            finding: None,
        }
    }

    pub fn judge_stages(mut self) -> (Option<Finding>, Vec<JudgedSteps>) {
        for span in self.recording.stages() {
            if span.steps.start > 0 && span.stage != DagStage::Build {
                self.judge_stage(span);
            }
        }
        self.judged.shrink_to_fit();
        (self.finding, self.judged)
    }

    fn judge_stage(&mut self, span: &StageSpan) {
        let is_rewrite = |index: &usize| !self.step(*index).edits.is_empty();
        let rewrites: Vec<usize> = span.steps.clone().filter(is_rewrite).collect();
        if self.checker.is_skipped {
            return self.record(span, &rewrites, Judgement::Unchecked(Unchecked::Skipped));
        } else if !self.checker.target.meanings.is_empty() {
            return self.judge_run(span, &rewrites);
        } else if span.stage.in_dag() >= Some(DagStage::Select) {
            return self.record(span, &rewrites, Judgement::Unchecked(Unchecked::Selection));
        }
        // Most steps that cannot be judged show it by their nodes, which spares running the DAG.
        let mut start = 0;
        for (at, index) in rewrites.iter().enumerate() {
            if let Some(reason) = obstacle::in_step(self.step(*index)) {
                self.judge_run(span, &rewrites[start..at]);
                self.record(span, &[*index], Judgement::Unchecked(reason));
                start = at + 1;
            }
        }
        self.judge_run(span, &rewrites[start..]);
    }

    /// Judges rewrites that follow one another.
    fn judge_run(&mut self, span: &StageSpan, rewrites: &[usize]) {
        let (Some(first), Some(last)) = (rewrites.first(), rewrites.last()) else { return };
        let ends = self.state(*first).and_then(|before| Ok((before, self.state(last + 1)?)));
        match ends {
            Ok((before, after)) => {
                self.judge_between(span, rewrites, &before, &after);
                self.last = Some(after);
            }
            // The last step of a run that failed may leave a cycle, and those before it be sound.
            Err(Unchecked::BrokenDag) if rewrites.len() > 1 && self.state(*first).is_ok() => {
                let (early, late) = rewrites.split_at(rewrites.len() / 2);
                self.judge_run(span, early);
                self.judge_run(span, late);
            }
            Err(reason) => self.record(span, rewrites, Judgement::Unchecked(reason)),
        }
    }

    fn judge_between(
        &mut self,
        span: &StageSpan,
        rewrites: &[usize],
        before: &State,
        after: &State,
    ) {
        if self.finding.is_some() {
            return self.record(span, rewrites, Judgement::Unchecked(Unchecked::AfterMiscompile));
        }
        let judgement = match (self.compare(before, after), rewrites) {
            (Comparison::Same, _) => Judgement::Passed,
            (Comparison::Differs { case }, &[index]) => {
                self.accuse(span, index, [before, after], case)
            }
            (Comparison::Untested, [_]) => Judgement::Unchecked(Unchecked::NoDefinedInput),
            (Comparison::Unsure, &[index]) => {
                Judgement::Unchecked(obstacle::behind_doubt(self.step(index), [before, after]))
            }
            _ => {
                let (early, late) = rewrites.split_at(rewrites.len() / 2);
                match self.state(late[0]) {
                    Ok(middle) => {
                        self.judge_between(span, early, before, &middle);
                        return self.judge_between(span, late, &middle, after);
                    }
                    Err(reason) => Judgement::Unchecked(reason),
                }
            }
        };
        self.record(span, rewrites, judgement);
    }

    /// Makes a finding of a step that shows a difference, unless something that is not known could
    /// account for it.
    fn accuse(
        &mut self,
        span: &StageSpan,
        index: usize,
        [before, after]: [&State; 2],
        case: u64,
    ) -> Judgement {
        let (step, target) = (self.step(index), &self.checker.target);
        let mut alternatives = Vec::new();
        if target.facts.big_endian.is_none() {
            alternatives.push(Assumptions { big_endian: true, ..before.assumptions });
        }
        for assumptions in alternatives.clone() {
            match self.compare(&before.assuming(assumptions), &after.assuming(assumptions)) {
                Comparison::Differs { .. } => {}
                Comparison::Same => return Judgement::Passed,
                _ => return Judgement::Unchecked(Unchecked::UnknownValue),
            }
        }
        if !target.facts.addresses_are_opaque {
            alternatives.push(before.assumptions);
            let rests_on_addresses = |assumptions: &Assumptions| {
                let blind = Assumptions { addresses_are_unknown: true, ..*assumptions };
                let blindly = self.compare(&before.assuming(blind), &after.assuming(blind));
                !matches!(blindly, Comparison::Differs { .. })
            };
            if obstacle::places_a_symbol(step, before)
                || alternatives.iter().any(rests_on_addresses)
            {
                return Judgement::Unchecked(Unchecked::Addresses);
            }
        }
        if step.evidence != Evidence::Observed && !self.dumps_differ(span) {
            return Judgement::Unchecked(Unchecked::Unconfirmed);
        }
        self.finding = self
            .case(case, before)
            .and_then(|case| explain::explain(self.recording, index, [before, after], &case));
        match self.finding {
            Some(_) => Judgement::Wrong,
            None => Judgement::Unchecked(Unchecked::UnknownValue),
        }
    }

    /// A replayed log is sure only at the dumps on either side of a stage.
    fn dumps_differ(&mut self, span: &StageSpan) -> bool {
        // Half a dump, at the end of a log that was cut, looks like a DAG that lost its end.
        if self.recording.partial && self.recording.stages().last() == Some(span) {
            return false;
        }
        let (Ok(start), Ok(end)) = (self.state(span.steps.start), self.state(span.steps.end))
        else {
            return false;
        };
        span.complete && matches!(self.compare(&start, &end), Comparison::Differs { .. })
    }

    fn record(&mut self, span: &StageSpan, rewrites: &[usize], judgement: Judgement) {
        let (Some(first), Some(last)) = (rewrites.first(), rewrites.last()) else { return };
        match self.judged.last_mut() {
            Some(run) if run.judgement == judgement && run.steps.start >= span.steps.start => {
                run.steps.end = last + 1;
                run.rewrites += rewrites.len();
            }
            _ => self.judged.push(JudgedSteps {
                steps: *first..last + 1,
                rewrites: rewrites.len(),
                judgement,
            }),
        }
    }

    fn step(&self, index: usize) -> &'a Step {
        self.recording.step(index).expect("the steps of a stage exist")
    }

    fn case(&self, number: u64, state: &State) -> Option<TestCase<'_>> {
        Some(TestCase::new(number, self.hints.get()?, state.assumptions))
    }

    fn compare(&self, before: &State, after: &State) -> Comparison {
        let cases = (0..self.hints.get().map_or(0, InputHints::cases))
            .filter_map(|number| self.case(number, before));
        compare::compare(before, after, cases, &self.spent)
    }

    /// The DAG after so many steps, or why no more of it can be judged.
    fn state(&mut self, applied: usize) -> Result<Rc<State>, Unchecked> {
        if self.finding.is_some() {
            return Err(Unchecked::AfterMiscompile);
        } else if self.checker.monitor.is_cancelled() {
            return Err(Unchecked::Stopped);
        } else if self.spent.get() > WORK_PER_DAG + WORK_PER_STEP * self.recording.step_count() {
            return Err(Unchecked::Budget);
        } else if let Some(last) = self.last.as_ref().filter(|last| last.applied == applied) {
            return Ok(Rc::clone(last));
        }
        self.seek(applied);
        self.spent.set(self.spent.get() + TRANSLATION_COST * self.dag.nodes().len());
        let tape = translate::translate(&self.dag, self.last_built, &self.checker.target)?;
        let cases = self.hints.get_or_init(|| InputHints::new(&tape)).cases() as usize;
        // A comparison is never broken off, so one that no budget could pay for is not begun.
        if tape.work() * cases > WORK_PER_DAG {
            return Err(Unchecked::TooLarge);
        }
        let facts = self.checker.target.facts;
        let assumptions = Assumptions {
            big_endian: facts.big_endian.unwrap_or(false),
            pointer_bits: facts.pointer_bits.iter().map(|(_, bits)| *bits).max().unwrap_or(128),
            addresses_are_unknown: false,
        };
        Ok(Rc::new(State { applied, tape, assumptions, outcomes: vec![OnceCell::new(); cases] }))
    }

    fn seek(&mut self, applied: usize) {
        for index in self.applied..applied {
            self.dag.apply(self.step(index));
        }
        for index in (applied..self.applied).rev() {
            self.dag.undo(self.step(index));
        }
        self.applied = applied;
    }
}
