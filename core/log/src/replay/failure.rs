//! How the lowering of a DAG fails, and which node is to blame.

use dagscope_trace::{DagStage, Failure, FailureKind, Reason};

use super::Replay;
use crate::syntax::record::Pass;

/// So many equal actions in a row, with no effect, are a loop.
const MAX_REPEATS: usize = 3;

impl Replay {
    pub fn failure(&self) -> Option<&Failure> {
        self.recording().failure.as_ref()
    }

    /// Whether a combiner, a legalizer or the selector is at work on a node.
    pub fn is_rewriting(&self) -> bool {
        self.visit.is_some() && self.open_stage() > Some(DagStage::Build)
    }

    /// Records an error about the node at hand, after which the compiler goes on.
    pub fn complain(&mut self, kind: FailureKind, message: &str) {
        let at_hand = self.visit.as_ref().and_then(|visit| visit.subject);
        self.complaint.get_or_insert_with(|| Failure::reported(kind, message, at_hand));
    }

    /// Records that the compiler stopped here.
    pub fn fail(&mut self, kind: FailureKind, message: &str, line: Option<u32>) {
        let at_hand = self.visit.as_ref().and_then(|visit| visit.subject);
        // A crash may have nothing to do with the node at hand, which is therefore not blamed.
        let mut failure = Failure::reported(kind, message, None);
        let is_about_node = match kind {
            FailureKind::CannotSelect | FailureKind::LegalizerAbort => true,
            _ => failure.reason == Reason::IllegalType,
        };
        failure.node = self.given_up.or(at_hand.filter(|_| is_about_node));
        if let Some(id) = at_hand.filter(|_| kind == FailureKind::Crash && !is_about_node) {
            let node = self.graph.node(id);
            failure.message += &format!("\nit was working on {} ({})", node.label(), node.opcode());
        }
        if self.visit.take().is_some() {
            let draft = self.graph.draft();
            draft.keep = true;
            draft.lines.end = line.map_or(draft.lines.end, |line| line.saturating_add(1));
            failure.attempts = draft.detail.iter().flat_map(|d| d.attempts.clone()).rev().collect();
        }
        if kind == FailureKind::CannotSelect && self.can_select() {
            self.enter(DagStage::Select, line.unwrap_or(0));
        } else if kind == FailureKind::LegalizerAbort && self.stage_is_guess {
            self.enter(self.stage_for(Pass::TypeLegalizer).unwrap_or(DagStage::Unknown), 0);
        }
        self.recorder.recording_mut().failure = Some(failure);
    }

    /// Records a failure if the open stage goes round without changing anything.
    pub fn notice_spinning(&mut self) {
        if self.open_stage().is_none() || self.failure().is_some() {
            return;
        }
        let message = if let Some(action) = &self.repeated_action
            && action.times >= MAX_REPEATS
        {
            self.given_up = Some(action.node);
            "The type legalizer takes up the same node again and again, and changes nothing"
        } else if self.graph.is_whole && self.idle_visits > 1000 + 20 * self.graph.node_count() {
            "The same nodes are visited again and again, and none changes"
        } else {
            return;
        };
        self.fail(FailureKind::Loop, message, None);
    }
}
