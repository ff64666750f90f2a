//! `dagscope record`

use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use dagscope_core::internal::baseline_name;
use dagscope_core::{Error, Options};
use dagscope_llvm::PassesOf;
use dagscope_trace::{Trace, files};

use super::arguments::InputArguments;
use super::outcome::{Outcome, Status};
use super::output::save;
use super::{interrupt, load, many, messages};
use crate::wording::counted;

#[derive(Debug, clap::Args)]
pub struct Record {
    /// The .dagtrace file to write; - is standard output; a folder gets one for each RUN line of each test
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// Save only the passes that a finding needs, which is quicker; the same llc can give the rest later
    #[arg(long)]
    no_passes: bool,
    #[command(flatten)]
    input: InputArguments,
}

impl Record {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let name = self.output.display();
        let is_piped = self.output == Path::new("-");
        let mut options = self.input.options();
        // Findings are not stored.
        options.skip_miscompile_check = true;
        options.llc.passes = if self.no_passes { PassesOf::Needed } else { PassesOf::All };
        if self.input.path().is_dir()
            || self.output.is_dir()
            || self.output.to_string_lossy().ends_with('/')
        {
            return self.baseline(&options);
        }
        self.check_output(is_piped)?;
        let trace = load::load_until_interrupted(&self.input.input(), &options)?;
        let interrupted = interrupt::has_come();
        if is_piped {
            trace.write_to(out)?;
        } else {
            self.input.protect_from(&self.output, Some(&trace))?;
            if interrupted && self.output.exists() {
                messages::note(&format!("interrupted; {name} is left as it was"));
                return Ok(Status::Interrupted);
            }
            save(&self.output, |out| trace.write_to(out))?;
            if interrupted {
                messages::note(&format!("interrupted; {name} holds the steps so far"));
            }
        }
        Ok(if interrupted { Status::Interrupted } else { Status::Done })
    }

    fn baseline(&self, options: &Options) -> Outcome {
        if self.output == Path::new("-")
            || self.output.is_file()
            || self.output.extension().is_some_and(|it| it == "dagtrace")
        {
            return Err(Error::new(
                "a folder of tests is saved as a folder of traces, so -o must name a folder",
            )
            .into());
        }
        let write = |test: &Path, line: usize, trace: &Trace| {
            let path = baseline_name(&self.output.join(test), line);
            // Should this fail, writing the file does too, and says why.
            let _ = std::fs::create_dir_all(path.parent().unwrap_or(&self.output));
            files::write_file(&path, |out| trace.write_to(out))
        };
        let count = many::trace_all(self.input.path(), options, write, |_, ()| {})?;
        messages::note(&format!("{} holds {}", self.output.display(), counted(count, "trace")));
        Ok(Status::Done)
    }

    fn check_output(&self, is_piped: bool) -> Result<(), Error> {
        if is_piped && io::stdout().is_terminal() {
            return Err(Error::new(
                "a trace is not text: send standard output to a file or a pipe",
            ));
        }
        if is_piped {
            return Ok(());
        }
        self.input.protect_from(&self.output, None)?;
        if !self.output.extension().is_some_and(|it| it.eq_ignore_ascii_case("dagtrace")) {
            let advice = "end its name in .dagtrace, or use -o - for standard output";
            return Err(Error::new(format!("{} is not written: {advice}", self.output.display())));
        }
        Ok(())
    }
}
