//! `dagscope run`

use std::io::Write;

use dagscope_trace::Severity;

use super::arguments::InputArguments;
use super::outcome::{Outcome, Status};
use super::{messages, progress};

#[derive(Debug, clap::Args)]
pub struct Run {
    /// The function to call
    #[arg(long, value_name = "F")]
    function: String,
    /// Its arguments: integers, floats, or @name for a global's address
    #[arg(long, value_name = "1,-2,0x30", value_delimiter = ',', allow_hyphen_values = true)]
    args: Vec<String>,
    #[command(flatten)]
    input: InputArguments,
}

impl Run {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let options = self.input.options();
        let arguments: Vec<&str> =
            self.args.iter().map(|text| text.trim()).filter(|text| !text.is_empty()).collect();
        let result = progress::run(|monitor| {
            let executable =
                dagscope_core::internal::compile(&self.input.input(), &options, monitor)?;
            let trace = executable.trace();
            trace.diagnostics.iter().for_each(messages::diagnostic);
            for finding in
                trace.findings.iter().filter(|finding| finding.severity == Severity::Error)
            {
                messages::note(&format!("{}: {}", finding.kind.name(), finding.message));
            }
            executable.run(&self.function, &arguments, monitor)
        })?;
        if !result.is_empty() {
            writeln!(out, "{result}")?;
        }
        Ok(Status::Done)
    }
}
