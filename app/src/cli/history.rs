//! `dagscope history`

use std::io::Write;

use dagscope_analysis::query;
use dagscope_trace::FileRole;

use super::arguments::InputArguments;
use super::load::load;
use super::messages::printable;
use super::outcome::{Outcome, Status};
use crate::position::PositionRequest;

#[derive(Debug, clap::Args)]
pub struct History {
    /// The node, such as t41
    #[arg(long)]
    node: String,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    position: PositionRequest,
}

impl History {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let trace = load(&self.input.input(), &self.input.options())?;
        let position = self.position.resolve(&trace)?;
        let recording = &trace.recordings[position.dag];
        let history = query::history(recording, position.node(&trace, &self.node)?);
        for line in history.ir_lines {
            let Some(file) = trace.file_with_role(FileRole::Ir) else { break };
            let text = file.text.lines().nth(line.saturating_sub(1) as usize).unwrap_or_default();
            writeln!(out, "{}", printable(&format!("{}:{line}: {}", file.name, text.trim())))?;
        }
        for event in history.events {
            let Some(step) = recording.step(event.step) else { continue };
            let stage = recording.stage_of(event.step);
            let line =
                format!("{:>4}  {stage:<16} {}: {}", event.step, step.cause.name, event.text);
            writeln!(out, "{}", printable(&line))?;
        }
        Ok(Status::Done)
    }
}
