//! `dagscope record`

use std::path::PathBuf;

use super::arguments::{InputArguments, input};
use super::output::{refuse_to_overwrite, save};
use super::{Outcome, Stop, Verdict, load, messages};

#[derive(Debug, clap::Args)]
pub struct Record {
    /// The .dagtrace file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    input: InputArguments,
}

impl Record {
    pub(super) fn run(self) -> Outcome {
        refuse_to_overwrite(&self.input.file, &self.output)?;
        let mut options = self.input.engine.options();
        // Findings are not stored.
        options.skip_miscompile_check = true;
        let (trace, interrupted) =
            load::load_until_interrupted(&input(&self.input.file), &options)?;
        let name = self.output.display();
        if interrupted && self.output.exists() {
            messages::note(&format!("interrupted; {name} is left as it was"));
            return Err(Stop::Interrupted);
        }
        save(&self.output, |out| trace.write_to(out))?;
        if interrupted {
            messages::note(&format!("interrupted; {name} holds the steps so far"));
            return Err(Stop::Interrupted);
        }
        Ok(Verdict::Done)
    }
}
