//! `dagscope bisect`

use std::io::Write;

use dagscope_llvm::{Bisection, bisect};
use serde_json::json;

use super::arguments::{InputArguments, Words, command};
use super::load::load;
use super::messages::printable;
use super::outcome::{Outcome, Status};
use super::{progress, window};
use crate::bisect::{position, sentence};
use crate::wording::counted;

#[derive(Debug, clap::Args)]
pub struct Bisect {
    /// Gets each assembly file, or object with -filetype=obj, last or in place of {}. It exits with 0 for good, 125 to skip, and else up to 127 for bad
    #[arg(long, value_name = "CMD", value_parser = command)]
    test: Words,
    /// Open the window on the culprit
    #[arg(long)]
    open: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArguments,
}

impl Bisect {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let mut options = self.input.options();
        (options.engine, options.skip_miscompile_check) = (dagscope_core::EngineChoice::Llc, true);
        let trace = load(&self.input.input(), &options)?;
        let found = match progress::run(|monitor| {
            bisect(&trace, &self.test.0, &options.llc, monitor)
        })? {
            Bisection::Found(found) => found,
            Bisection::Inconclusive(reason) => {
                match self.json {
                    true => writeln!(out, "{:#}", json!({ "found": false, "message": reason }))?,
                    false => writeln!(out, "{reason}")?,
                }
                return Ok(Status::Incomplete);
            }
        };
        if self.json {
            let pass = found.pass.as_ref();
            let cause = found
                .step
                .and_then(|(dag, step)| Some(&trace.recordings[dag].step(step)?.cause.name));
            let report = json!({
                "found": true,
                "message": sentence(&trace, &found),
                "function": pass.and_then(|pass| pass.function.as_ref()),
                "pass": pass.map(|pass| &pass.name),
                "dag": found.step.map(|place| place.0),
                "step": found.step.map(|place| place.1),
                "cause": cause,
                "good": found.good,
                "bad": found.bad,
                "notes": found.notes,
                "tests": found.tests,
            });
            writeln!(out, "{report:#}")?;
        } else {
            writeln!(out, "{}", printable(&sentence(&trace, &found)))?;
            writeln!(out, "good: {}\nbad:  {}", found.good.join(" "), found.bad.join(" "))?;
            found.notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))?;
            writeln!(
                out,
                "The test ran {}. The window opens there with {}",
                counted(found.tests, "time"),
                printable(&position(&found).to_string())
            )?;
        }
        if self.open {
            out.flush()?;
            return window::open_on(self.input.input(), self.input.options(), position(&found));
        }
        Ok(Status::Done)
    }
}
