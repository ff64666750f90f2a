//! `dagscope why-not`

use std::io::Write;

use dagscope_analysis::query;
use dagscope_core::internal;
use dagscope_trace::{Attempt, DagStage, NodeId, Recording};

use super::arguments::InputArguments;
use super::messages::printable;
use super::{Outcome, Status, Stop, load};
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
        let trace = self.input.load()?;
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
        let made = query::history(recording, id).events.into_iter().find(|event| event.node == id);
        lines.extend(made.and_then(|event| {
            Some(format!(
                "  made by step {} ({})",
                event.step,
                recording.step(event.step)?.cause.name
            ))
        }));
        let operands = dag.node(id).into_iter().flat_map(|node| node.operands());
        let inner = operands.filter(|used| dag.node(used.node).is_some_and(|node| !node.is_leaf()));
        lines.extend(
            inner.filter_map(|used| dag.line(used.node)).map(|line| format!("  uses    {line}")),
        );
        let users = dag.users();
        lines.extend(
            users
                .of(id)
                .iter()
                .filter_map(|used| dag.line(used.user))
                .map(|line| format!("  used by {line}")),
        );
        lines.dedup();

        let (attempts, interrupted) = load::with_progress(|monitor| {
            internal::attempts(&trace, position.dag, step, id, monitor)
        })?;
        if interrupted {
            return Err(Stop::Interrupted);
        }
        if attempts.is_empty() {
            lines.push(internal::UNTOLD.to_owned());
        }
        lines.extend(attempts.iter().map(attempt_line));
        lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
        Ok(Status::Done)
    }
}

/// The last step after which the node exists and is no instruction yet.
fn last_unselected(recording: &Recording, id: NodeId) -> usize {
    let ends_it = recording.edits_of(id).find(|(index, edit)| {
        let is_selected = *recording.stage_of(*index) == DagStage::Select
            && edit
                .before()
                .zip(edit.after())
                .is_some_and(|(old, new)| old.opcode() != new.opcode());
        is_selected || edit.after().is_none()
    });
    ends_it.map_or(recording.step_count(), |(index, _)| index).saturating_sub(1)
}

fn attempt_line(attempt: &Attempt) -> String {
    let place =
        attempt.location.as_ref().map(|location| format!(" ({location})")).unwrap_or_default();
    match &*attempt.name {
        "" => attempt.outcome.to_string(),
        name => format!("{name}{place}: {}", attempt.outcome),
    }
}
