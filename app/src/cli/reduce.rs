//! `dagscope reduce`, and the hidden command that llvm-reduce calls back.

use std::path::PathBuf;

use super::arguments::InputArguments;
use super::outcome::{Outcome, Status};
use super::output::save;
use super::{interrupt, messages, progress};
use crate::wording::counted;

#[derive(Debug, clap::Args)]
pub struct Reduce {
    /// The .ll file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    input: InputArguments,
}

impl Reduce {
    pub(super) fn run(self) -> Outcome {
        self.input.protect_from(&self.output, None)?;
        let ir = progress::run_until_interrupted(|monitor| {
            crate::reduce::reduce(&self.input.input(), &self.input.options(), &self.output, monitor)
        })?;
        let interrupted = interrupt::has_come();
        let name = self.output.display();
        if interrupted && self.output.exists() {
            messages::note(&format!("interrupted; {name} is left as it was"));
            return Ok(Status::Interrupted);
        }
        save(&self.output, |out| out.write_all(ir.as_bytes()))?;
        let so_far = if interrupted { ", the smallest before the interruption" } else { "" };
        messages::note(&format!("{name} has {}{so_far}", counted(ir.lines().count(), "line")));
        Ok(if interrupted { Status::Interrupted } else { Status::Done })
    }
}

#[derive(Debug, clap::Args)]
pub struct KeepsFinding {
    goal: PathBuf,
    candidate: PathBuf,
}

impl KeepsFinding {
    /// llvm-reduce keeps a candidate when its test exits with 0.
    pub(super) fn run(self) -> Status {
        if dagscope_core::internal::keeps_finding(&self.goal, &self.candidate) {
            Status::Done
        } else {
            Status::Found
        }
    }
}
