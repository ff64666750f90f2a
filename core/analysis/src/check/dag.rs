//! Going through the steps of one DAG, so that each ends up right, wrong, or unchecked for a reason.

use std::ops::Range;
use std::time::Instant;

use dagscope_semantics::program::Standard;
use dagscope_semantics::{Assumptions, Semantics};
use dagscope_trace::isd::{Op, Vt};
use dagscope_trace::{
    DagStage, Edit, Evidence, Finding, JudgedSteps, Judgement, Node, NodeId, Recording, StageKind,
    StageSpan, StandIn, Unchecked,
};

use super::judge::{Judge, Verdict};
use super::state::{Fate, Side, State};
use super::window::{Pair, Window, changed_in_kind, pairs};
use super::{Checker, Scene, report};

/// Work is counted in gates run, some 5 ns each. A step that must be judged on the whole block costs
/// as much as the DAG is large, so without a budget a huge one would take time by the square.
const WORK_PER_DAG: isize = 60_000_000;
const WORK_PER_STEP: isize = 100_000;
/// The most steps of one DAG that get a note, or that are watched for a wrong value to follow.
const MAX_SUSPECTS: usize = 4;

pub(super) struct DagChecker<'a> {
    checker: &'a Checker<'a>,
    recording: &'a Recording,
    semantics: Semantics,
    variants: Vec<Assumptions>,
    /// The newest node that the builder made, if the trace shows its work.
    last_built: Option<NodeId>,
    budget: isize,
    /// The steps that have made a value poison or less defined, with no wrong value so far.
    suspects: Vec<usize>,
    /// Those of them that have used an undefined value twice.
    spreaders: Vec<usize>,
    is_miscompiled: bool,
    pub judged: Vec<JudgedSteps>,
    pub findings: Vec<Finding>,
}

impl<'a> DagChecker<'a> {
    pub fn new(checker: &'a Checker<'a>, recording: &'a Recording) -> Self {
        Self {
            checker,
            recording,
            semantics: Semantics::default(),
            variants: checker.target.variants(&recording.facts),
            last_built: last_built(recording),
            budget: WORK_PER_DAG,
            suspects: Vec::new(),
            spreaders: Vec::new(),
            is_miscompiled: false,
            judged: Vec::new(),
            findings: Vec::new(),
        }
    }

    pub fn check_all(&mut self) {
        let mut state = State::new(self.recording);
        let spans = self.recording.stages();
        for (number, span) in spans.iter().enumerate() {
            let suspects = self.suspects.len();
            for index in span.steps.clone() {
                if let Some(judgement) = self.check(&mut state, span, index) {
                    self.record(span, index, judgement);
                }
            }
            let is_last = spans.get(number + 1).is_none_or(|next| self.is_out_of_reach(next));
            if !self.is_out_of_reach(span) && (is_last || self.suspects.len() > suspects) {
                self.follow_suspects(span.steps.end);
            }
        }
        self.judged.shrink_to_fit();
    }

    /// Judges one step by itself.
    pub fn check_one(&mut self, index: usize) -> Option<Judgement> {
        let mut state = State::new(self.recording);
        state.apply_until(index);
        self.check(&mut state, self.recording.span_of(index)?, index)
    }

    /// The part of the DAG in which the state's change is best seen.
    pub fn window_of(&self, state: &State<'a>) -> Window {
        let mut judge = self.new_judge(state);
        judge.kept_window = Some(Window::default());
        self.semantics.assume(self.variants[0]);
        judge.rewrite();
        judge.kept_window.unwrap_or_default()
    }

    fn is_out_of_reach(&self, span: &StageSpan) -> bool {
        matches!(span.stage.kind(), StageKind::Select | StageKind::Schedule | StageKind::Emit)
            && !self.checker.target.explains_instructions()
    }

    /// `None` for a step that is no rewrite.
    fn check(
        &mut self,
        state: &mut State<'a>,
        span: &StageSpan,
        index: usize,
    ) -> Option<Judgement> {
        let step = self.recording.step(index)?;
        let is_building = span.steps.start == 0 || span.stage == DagStage::Build;
        let instructions = if is_building { state.stand_ins_of(index) } else { &[] };
        let excuse = match () {
            () if self.checker.is_skipped => Some(Unchecked::Skipped),
            () if self.is_out_of_reach(span) => Some(Unchecked::Selection),
            () if self.is_miscompiled => Some(Unchecked::AfterMiscompile),
            () if self.checker.monitor.is_cancelled() => Some(Unchecked::Stopped),
            () => None,
        };
        if excuse.is_none() {
            state.begin();
            state.apply_until(index + 1);
            self.budget += WORK_PER_STEP;
        }
        if (is_building && instructions.is_empty()) || step.edits().is_empty() {
            return None;
        } else if let Some(excuse) = excuse {
            return Some(Judgement::Unchecked(excuse));
        } else if is_building {
            return instructions
                .iter()
                .map(|it| self.instruction(state, index, it))
                .max_by_key(badness);
        }
        let verdict = match self.makes_only_unused_nodes(state) {
            true => Verdict::Unchecked(Unchecked::UnusedNodes),
            false => self.judge(state, &|judge| judge.rewrite()),
        };
        if self.spreads_undefined(state) && self.suspects.len() < MAX_SUSPECTS {
            self.suspects.push(index);
            self.spreaders.push(index);
        }
        Some(match verdict {
            Verdict::Wrong(_) | Verdict::AddsPoison(_)
                if step.evidence != Evidence::Observed && !self.dumps_confirm(span, &verdict) =>
            {
                Judgement::Unchecked(Unchecked::Unconfirmed)
            }
            verdict => self.conclude(state, index, verdict, None),
        })
    }

    fn instruction(&mut self, state: &State<'a>, index: usize, stand_in: &StandIn) -> Judgement {
        let instruction = state.node(stand_in.old.node, Side::Old);
        // What the flags of a getelementptr promise is not modelled, a bitcast regroups poison, and
        // LLVM takes the flags of a select to hold of its compare too.
        let heeds_poison = instruction.is_some_and(|node| {
            !["ir.index", "ir.store", "ir.bitcast", "ir.select"].contains(&node.opcode())
        });
        let pair = Pair::alone(stand_in.old, stand_in.parts[0]);
        let verdict = self.judge(state, &|judge| judge.instruction(&pair, heeds_poison));
        self.conclude(state, index, verdict, Some(stand_in))
    }

    fn judge(
        &mut self,
        state: &State<'a>,
        decide: &impl Fn(&mut Judge<'_, 'a>) -> Verdict,
    ) -> Verdict {
        let mut judge = self.new_judge(state);
        let verdict = judge.under_all(&self.variants, decide);
        self.budget = judge.budget;
        verdict
    }

    fn new_judge<'j>(&'j self, state: &'j State<'a>) -> Judge<'j, 'a> {
        let Checker { target, decider, .. } = self.checker;
        let scene =
            Scene { semantics: &self.semantics, state, target, last_built: self.last_built };
        let deadline =
            Instant::now() + decider.solver.map(|solver| solver.time_limit()).unwrap_or_default();
        Judge {
            scene,
            decider,
            budget: self.budget,
            deadline,
            standard: Standard::Certain,
            kept_window: None,
        }
    }

    fn conclude(
        &mut self,
        state: &State<'a>,
        index: usize,
        verdict: Verdict,
        instruction: Option<&StandIn>,
    ) -> Judgement {
        match verdict {
            Verdict::Holds { is_proved: true } => Judgement::Proved,
            Verdict::Holds { is_proved: false } => Judgement::Tested,
            Verdict::Unchecked(reason) => Judgement::Unchecked(reason),
            Verdict::Wrong(witness) => {
                if !std::mem::replace(&mut self.is_miscompiled, true) {
                    self.findings.push(report::miscompile(state, index, instruction, witness));
                }
                Judgement::Wrong
            }
            Verdict::AddsPoison(witness) => {
                if self.findings.len() < MAX_SUSPECTS {
                    self.findings.push(report::more_poison(state, index, instruction, witness));
                    self.suspects.extend(
                        Some(index)
                            .filter(|_| instruction.is_none() && !self.suspects.contains(&index)),
                    );
                }
                Judgement::AddsPoison
            }
        }
    }

    fn makes_only_unused_nodes(&self, state: &State<'a>) -> bool {
        state.with_fate(Fate::Added).any(|(_, node)| !node.is_leaf())
            && pairs(state, &changed_in_kind(state)).is_empty()
    }

    /// Whether the step uses a value twice that is computed from `undef`, and so may differ at each use.
    fn spreads_undefined(&self, state: &State<'a>) -> bool {
        let computes = |node: &Node| {
            node.op().is_some_and(|op| {
                op.is_basic() && op.arity().is_some_and(|it| it > 0) && op != Op::Freeze
            }) && matches!(node.types(), [Vt::Int(_) | Vt::Float(_)])
        };
        let is_undefined = |id: NodeId| {
            let operands = state
                .node(id, Side::New)
                .filter(|node| computes(node))
                .map_or(&[][..], Node::operands);
            operands.iter().any(|operand| {
                state
                    .node(operand.node, Side::New)
                    .is_some_and(|it| it.is(Op::Undef) || it.is(Op::Poison))
            })
        };
        let used = state
            .with_fate(Fate::Added)
            .flat_map(|(_, node)| node.operands())
            .map(|operand| operand.node);
        let mut undefined: Vec<NodeId> = used.filter(|id| is_undefined(*id)).collect();
        undefined.sort_unstable();
        undefined.windows(2).any(|pair| pair[0] == pair[1])
    }

    /// What the whole block is made of by these steps together.
    fn across(&mut self, steps: Range<usize>, heeds_poison: bool) -> Verdict {
        let standard = if self.spreaders.contains(&steps.start) {
            Standard::Strict
        } else {
            Standard::Certain
        };
        let state = State::across(self.recording, steps);
        self.budget -= 16 * state.touched.len() as isize;
        self.judge(&state, &|judge| {
            judge.standard = standard;
            judge.whole_block(heeds_poison).0
        })
    }

    /// A replayed log is sure only at the dumps on either side of a stage.
    fn dumps_confirm(&mut self, span: &StageSpan, verdict: &Verdict) -> bool {
        let root_before = |step: usize| self.recording.dag_before(step).root();
        // Half a dump, at the end of a log that was cut, looks like a DAG that lost its end.
        let is_cut = self.recording.partial
            && self.recording.stages().last() == Some(span)
            && root_before(span.steps.start) != root_before(span.steps.end);
        let kind = std::mem::discriminant;
        span.complete && !is_cut && kind(&self.across(span.steps.clone(), true)) == kind(verdict)
    }

    /// Each later step may be right by itself, and yet turn what a suspect left open into a wrong value.
    fn follow_suspects(&mut self, end: usize) {
        for suspect in self.suspects.clone().into_iter().rev().filter(|suspect| suspect + 1 < end) {
            let Verdict::Wrong(mut witness) =
                (if self.is_miscompiled { continue } else { self.across(suspect..end, false) })
            else {
                continue;
            };
            let mut doubtful = suspect + 1..end;
            while doubtful.len() > 1 {
                let middle = doubtful.start.midpoint(doubtful.end);
                match self.across(suspect..middle, false) {
                    Verdict::Wrong(found) => (witness, doubtful.end) = (found, middle),
                    _ => doubtful.start = middle,
                }
            }
            if self
                .recording
                .steps_in(suspect..doubtful.end)
                .all(|(_, step)| step.evidence == Evidence::Observed)
                || doubtful.end == end
            {
                let state = State::across(self.recording, suspect..suspect + 1);
                self.findings.retain(|note| note.step != Some(suspect));
                self.findings.push(report::exploited(&state, suspect, doubtful.start, witness));
                self.is_miscompiled = true;
                self.judge_again(suspect, Judgement::Wrong);
            }
        }
    }

    fn record(&mut self, span: &StageSpan, index: usize, judgement: Judgement) {
        // A suspect stands alone, as its judgement may change.
        let is_alone = |step: usize| self.suspects.contains(&step);
        match self.judged.last_mut() {
            Some(run)
                if run.judgement == judgement
                    && run.steps.end == index
                    && run.steps.start >= span.steps.start
                    && !is_alone(index)
                    && !is_alone(run.steps.start) =>
            {
                run.steps.end += 1;
            }
            _ => self.judged.push(JudgedSteps { steps: index..index + 1, judgement }),
        }
    }

    fn judge_again(&mut self, index: usize, judgement: Judgement) {
        if let Some(run) = self.judged.iter_mut().find(|run| run.steps.start == index) {
            run.judgement = judgement;
        }
    }
}

pub(super) fn last_built(recording: &Recording) -> Option<NodeId> {
    let building = recording.stage(DagStage::Build).map_or(0..0, |span| span.steps.clone());
    recording.steps_in(building).flat_map(|(_, step)| step.edits()).filter_map(Edit::node_id).max()
}

fn badness(judgement: &Judgement) -> u8 {
    match judgement {
        Judgement::Proved => 0,
        Judgement::Tested => 1,
        Judgement::AddsPoison => 2,
        Judgement::Unchecked(_) => 3,
        Judgement::Wrong => 4,
    }
}
