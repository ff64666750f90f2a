//! Telling from a DAG's events that llc will never finish it. Being slow is no evidence.

use dagscope_trace::DagStage;
use dagscope_trace::cycle_search::has_cycle;
use dagscope_trace::loops::{Look, LoopWatch};

use super::steps::Steps;
use crate::outcome::StopReason;

/// The most steps, and the most nodes ever made, in one DAG.
const MAX_STEPS: usize = 2_000_000;
const MAX_NODES: usize = 8_000_000;
/// Counts a step that never ends, and so adds no step and may add no node.
const MAX_EVENTS_OF_A_STEP: usize = 16_000_000;
/// A healthy step seldom has more events than this, so no cycle is looked for until it has.
const EVENTS_BEFORE_DOUBT: usize = 1024;
/// A rewrite may close a cycle and open it again at once, but not after a second of CPU time.
const IDLE_TICKS_ON_A_CYCLE: usize = 10;

#[derive(Default)]
pub(super) struct Watch {
    loops: LoopWatch,
    /// The number of events in one step at which to look for a cycle next.
    next_look_in_step: usize,
    /// Whether the last look found a cycle. One that is still there at the next is there for good.
    had_cycle: bool,
    idle_ticks: usize,
}

impl Watch {
    pub fn begin_stage(&mut self) {
        self.had_cycle = false;
    }

    pub fn after_event(&mut self, steps: &Steps) -> Option<StopReason> {
        self.idle_ticks = 0;
        let recording = steps.mirror.recorder.recording();
        let (nodes, events) = (steps.mirror.len(), steps.open_events());
        if recording.step_count() > MAX_STEPS || nodes > MAX_NODES || events > MAX_EVENTS_OF_A_STEP
        {
            return Some(StopReason::SizeLimit);
        } else if events < EVENTS_BEFORE_DOUBT {
            self.next_look_in_step = EVENTS_BEFORE_DOUBT + recording.last_dag().nodes().len();
        } else if events >= self.next_look_in_step {
            self.next_look_in_step = 2 * events;
            return self.lasting_cycle(steps);
        }
        match self.loops.look(recording) {
            Look::NotDue => None,
            Look::NoLoop => self.lasting_cycle(steps),
            Look::Loop => Some(StopReason::Repeats),
        }
    }

    /// After a tenth of a second of CPU time with no event.
    pub fn after_idle_tick(&mut self, steps: &Steps) -> Option<StopReason> {
        self.idle_ticks += 1;
        let is_stuck = if steps.stage >= DagStage::Schedule {
            self.idle_ticks == 1 && has_cycle(steps.mirror.shown())
        } else {
            self.idle_ticks == IDLE_TICKS_ON_A_CYCLE && steps.mirror.has_cycle()
        };
        is_stuck.then_some(StopReason::Cycle)
    }

    fn lasting_cycle(&mut self, steps: &Steps) -> Option<StopReason> {
        let had_cycle = std::mem::replace(&mut self.had_cycle, steps.mirror.has_cycle());
        (had_cycle && self.had_cycle).then_some(StopReason::Cycle)
    }
}
