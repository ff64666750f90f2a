//! `dagscope record`

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use dagscope_core::Error;

use super::arguments::{InputArguments, input};
use super::output::save;
use super::{Outcome, Status, Stop, load, messages};

#[derive(Debug, clap::Args)]
pub struct Record {
    /// The .dagtrace file to write; - is standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    #[command(flatten)]
    input: InputArguments,
}

impl Record {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let (name, is_piped) = (self.output.display(), self.output == Path::new("-"));
        if is_piped && io::stdout().is_terminal() {
            return Err(Error::new(
                "a trace is not text: send standard output to a file or a pipe",
            )
            .into());
        } else if !is_piped {
            self.input.protect_from(&self.output, None)?;
            if !self.output.extension().is_some_and(|it| it.eq_ignore_ascii_case("dagtrace")) {
                let advice = "end its name in .dagtrace, or use -o - for standard output";
                return Err(Error::new(format!("{name} is not written: {advice}")).into());
            }
        }
        let mut options = self.input.engine.options();
        // Findings are not stored.
        options.skip_miscompile_check = true;
        let (trace, interrupted) =
            load::load_until_interrupted(&input(&self.input.file), &options)?;
        if is_piped {
            trace.write_to(out)?;
            return if interrupted { Err(Stop::Interrupted) } else { Ok(Status::Done) };
        }
        self.input.protect_from(&self.output, Some(&trace))?;
        if interrupted && self.output.exists() {
            messages::note(&format!("interrupted; {name} is left as it was"));
            return Err(Stop::Interrupted);
        }
        save(&self.output, |out| trace.write_to(out))?;
        if interrupted {
            messages::note(&format!("interrupted; {name} holds the steps so far"));
            return Err(Stop::Interrupted);
        }
        Ok(Status::Done)
    }
}
