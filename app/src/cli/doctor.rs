//! `dagscope doctor`

use std::io::Write;
use std::path::PathBuf;

use dagscope_core::LlcOptions;

use super::{Outcome, Status, Stop, load};

#[derive(Debug, clap::Args)]
pub struct Doctor {
    /// The llc to examine [default: DAGSCOPE_LLC, else the best on PATH]
    #[arg(long, value_name = "PATH")]
    llc: Option<PathBuf>,
}

impl Doctor {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let mut options = LlcOptions::default();
        options.path = self.llc;
        let (report, interrupted) =
            load::with_progress(|monitor| Ok(dagscope_llvm::doctor(&options, monitor)))?;
        if interrupted {
            return Err(Stop::Interrupted);
        }
        writeln!(out, "{}", report.to_string().trim_end())?;
        Ok(Status::Done)
    }
}
