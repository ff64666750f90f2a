//! `dagscope check`

mod batch;
mod json;
mod report;
mod text;

use std::io::Write;
use std::path::PathBuf;

use dagscope_core::internal;
use dagscope_trace::Verdict;

use self::batch::Batch;
use self::report::Report;
use super::arguments::EngineArguments;
use super::outcome::{Outcome, Status};
use super::{messages, progress};
use crate::position::PositionRequest;

#[derive(Debug, clap::Args)]
pub struct Check {
    /// Print JSON, with every DAG and its stages; for several files, an object a line
    #[arg(long)]
    json: bool,
    /// IR, bitcode, logs, pasted text or traces, or folders of them; - is standard input
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    #[command(flatten)]
    engine: EngineArguments,
    #[command(flatten)]
    position: PositionRequest,
}

impl Check {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let options = self.engine.options();
        let path = match &self.paths[..] {
            [path] if !path.is_dir() => path,
            paths => {
                return Batch { options, position: self.position, json: self.json }.run(paths, out);
            }
        };
        let report = progress::run(|monitor| {
            Report::new(path, &options, &self.position, internal::cores(), monitor)
        })?;
        report.diagnostics().into_iter().for_each(messages::diagnostic);
        if self.json {
            writeln!(out, "{:#}", json::report(&report))?;
        } else {
            text::report(&report, out)?;
        }
        Ok(match report.verdict() {
            Verdict::Clean => Status::Done,
            Verdict::Faults => Status::Found,
            Verdict::Incomplete => Status::Incomplete,
        })
    }
}
