//! `dagscope record`

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use dagscope_core::Error;

use super::arguments::{InputArguments, input};
use super::{Outcome, Stop, Verdict, interrupt, load, messages};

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

/// Writes a file whole, even if Ctrl+C comes meanwhile.
pub(super) fn save(
    path: &Path,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    interrupt::uninterrupted(|| dagscope_core::write_file(path, write))
}

pub(super) fn refuse_to_overwrite(input: &Path, output: &Path) -> Result<(), Error> {
    match (input.canonicalize(), output.canonicalize()) {
        (Ok(read), Ok(written)) if read == written => Err(Error::new(format!(
            "{} is the input; choose another file to write",
            output.display()
        ))),
        _ => Ok(()),
    }
}
