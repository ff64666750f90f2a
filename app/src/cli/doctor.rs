//! `dagscope doctor`

use std::io::Write;
use std::path::PathBuf;

use dagscope_core::LlcOptions;

use super::outcome::{Outcome, Status};
use super::progress;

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
        let report = progress::run(|monitor| Ok(dagscope_llvm::doctor(&options, monitor)))?;
        writeln!(out, "{}", report.to_string().trim_end())?;
        Ok(Status::Done)
    }
}
