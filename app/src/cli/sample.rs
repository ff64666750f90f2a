//! `dagscope sample`

use std::io::Write;

use dagscope_core::Error;

use super::outcome::{Outcome, Status};
use crate::samples::Sample as Embedded;

#[derive(Debug, clap::Args)]
pub struct Sample {
    /// The sample to print; with none, lists them
    name: Option<String>,
}

impl Sample {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let Some(name) = self.name else {
            for sample in Embedded::all() {
                writeln!(out, "{:32}{}", sample.name, sample.summary())?;
            }
            return Ok(Status::Done);
        };
        let found = Embedded::all()
            .find(|sample| sample.name == name || sample.name.strip_suffix(".ll") == Some(&name));
        let sample = found.ok_or_else(|| {
            Error::new(format!("there is no sample `{name}`; `dagscope sample` lists them"))
        })?;
        out.write_all(sample.text.as_bytes())?;
        Ok(Status::Done)
    }
}
