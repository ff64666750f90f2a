//! `dagscope why-not`

use std::io::Write;

use dagscope_analysis::query;
use dagscope_core::internal;
use dagscope_trace::{Attempt, Dag, DagStage, NodeId, Recording};

use super::arguments::InputArguments;
use super::load::load;
use super::messages::printable;
use super::outcome::{Outcome, Status};
use super::progress;
use crate::position::PositionRequest;

#[derive(Debug, clap::Args)]
pub struct WhyNot {
    /// The node, such as t41. Without --at, it is taken as it was last before selection
    #[arg(long)]
    node: String,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    position: PositionRequest,
}

impl WhyNot {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let trace = load(&self.input.input(), &self.input.options())?;
        let position = self.position.resolve(&trace)?;
        let recording = &trace.recordings[position.dag];
        let id = position.node(&trace, &self.node)?;
        let step =
            if self.position.at.is_some() { position.step } else { last_unselected(recording, id) };
        let dag = recording.dag_after(step);
        let line = dag.line(id).ok_or_else(|| {
            dagscope_core::Error::new(format!("{} does not exist after step {step}", self.node))
        })?;

        let mut lines = vec![format!("after step {step}: {line}")];
        lines.extend(surroundings(recording, &dag, id));
        lines.dedup();

        let attempts =
            progress::run(|monitor| internal::attempts(&trace, position.dag, step, id, monitor))?;
        if attempts.is_empty() {
            lines.push(internal::UNTOLD.to_owned());
        }
        lines.extend(attempts.iter().map(attempt_line));
        lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
        Ok(Status::Done)
    }
}

/// The step that made the node, its operands and its users, a line each.
fn surroundings(recording: &Recording, dag: &Dag, id: NodeId) -> Vec<String> {
    let mut lines = Vec::new();
    let history = query::history(recording, id);
    if let Some(made) = history.events.iter().find(|event| event.node == id)
        && let Some(step) = recording.step(made.step)
    {
        lines.push(format!("  made by step {} ({})", made.step, step.cause.name));
    }
    for operand in dag.node(id).into_iter().flat_map(|node| node.operands()) {
        if dag.node(operand.node).is_some_and(|node| !node.is_leaf()) {
            lines.extend(dag.line(operand.node).map(|line| format!("  uses    {line}")));
        }
    }
    for used in dag.users().of(id) {
        lines.extend(dag.line(used.user).map(|line| format!("  used by {line}")));
    }
    lines
}

/// The last step after which the node exists and is no instruction yet.
fn last_unselected(recording: &Recording, id: NodeId) -> usize {
    for (index, edit) in recording.edits_of(id) {
        let Some(new) = edit.after() else { return index.saturating_sub(1) };
        let changes_opcode = edit.before().is_some_and(|old| old.opcode() != new.opcode());
        if changes_opcode && *recording.stage_of(index) == DagStage::Select {
            return index.saturating_sub(1);
        }
    }
    recording.step_count().saturating_sub(1)
}

fn attempt_line(attempt: &Attempt) -> String {
    let place =
        attempt.location.as_ref().map(|location| format!(" ({location})")).unwrap_or_default();
    match &*attempt.name {
        "" => attempt.outcome.to_string(),
        name => format!("{name}{place}: {}", attempt.outcome),
    }
}
