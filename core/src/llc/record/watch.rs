//! Telling from a DAG's events that llc will never finish it. Being slow is no evidence.

use super::dag::DagRecorder;
use crate::llc::outcome::Stop;
use crate::trace::{Dag, Recording, Stage};

/// The most steps, and the most nodes ever made, in one DAG.
const MAX_STEPS: usize = 2_000_000;
const MAX_NODES: usize = 8_000_000;
/// Counts a step that never ends, and so adds no step and may add no node.
const MAX_EVENTS_OF_A_STEP: usize = 16_000_000;
/// A healthy stage seldom takes more steps than this, so no loop is looked for until it has.
const STEPS_BEFORE_DOUBT: usize = 128;
const STEPS_PER_NODE_BEFORE_DOUBT: usize = 2;
/// Likewise for the events of one step.
const EVENTS_BEFORE_DOUBT: usize = 1024;
/// A rewrite may close a cycle and open it again at once, but not after a second of CPU time.
const IDLE_TICKS_ON_A_CYCLE: usize = 10;

/// The analyses that can tell that llc will never finish.
#[derive(Clone, Copy)]
pub(crate) struct Judges {
    pub is_looping: fn(&Recording) -> bool,
    pub has_cycle: fn(&Dag) -> bool,
}

impl Judges {
    /// For a run that need not be watched.
    pub const NEVER: Self = Self { is_looping: |_| false, has_cycle: |_| false };
}

pub(super) struct Watch {
    judges: Judges,
    /// The number of steps, and of events in one step, at which to look next.
    next_doubt: usize,
    next_doubt_in_step: usize,
    /// Whether the last look found a cycle. One that is still there at the next is there for good.
    had_cycle: bool,
    idle_ticks: usize,
}

impl Watch {
    pub fn new(judges: Judges) -> Self {
        Self { judges, next_doubt: 0, next_doubt_in_step: 0, had_cycle: false, idle_ticks: 0 }
    }

    pub fn begin_stage(&mut self, dag: &DagRecorder) {
        let recording = dag.recording();
        let usual = STEPS_PER_NODE_BEFORE_DOUBT * recording.last_dag().nodes().len();
        self.next_doubt = recording.step_count() + usual + STEPS_BEFORE_DOUBT;
        self.had_cycle = false;
    }

    pub fn after_event(&mut self, dag: &DagRecorder) -> Option<Stop> {
        self.idle_ticks = 0;
        let (recording, steps, events) =
            (dag.recording(), dag.recording().step_count(), dag.open_events());
        if steps > MAX_STEPS || dag.node_count() > MAX_NODES || events > MAX_EVENTS_OF_A_STEP {
            return Some(Stop::SizeLimit);
        } else if events < EVENTS_BEFORE_DOUBT {
            self.next_doubt_in_step = EVENTS_BEFORE_DOUBT + recording.last_dag().nodes().len();
        } else if events >= self.next_doubt_in_step {
            self.next_doubt_in_step = 2 * events;
            return self.lasting_cycle(dag);
        }
        if steps < self.next_doubt || !is_rewriting(dag.stage()) {
            return None;
        }
        self.next_doubt = steps + recording.stages().last()?.steps.len();
        if (self.judges.is_looping)(recording) {
            Some(Stop::Repeats)
        } else {
            self.lasting_cycle(dag)
        }
    }

    /// After a tenth of a second of CPU time with no event.
    pub fn after_idle_tick(&mut self, dag: &DagRecorder) -> Option<Stop> {
        self.idle_ticks += 1;
        let is_stuck = if dag.stage() >= Stage::Schedule {
            self.idle_ticks == 1 && (self.judges.has_cycle)(dag.recording().last_dag())
        } else {
            self.idle_ticks == IDLE_TICKS_ON_A_CYCLE && dag.has_cycle()
        };
        is_stuck.then_some(Stop::Cycle)
    }

    fn lasting_cycle(&mut self, dag: &DagRecorder) -> Option<Stop> {
        let had_cycle = std::mem::replace(&mut self.had_cycle, dag.has_cycle());
        (had_cycle && self.had_cycle).then_some(Stop::Cycle)
    }
}

pub(super) fn is_rewriting(stage: Stage) -> bool {
    stage.is_combine() || stage.is_legalize()
}
