//! `dagscope sample`

use std::io::Write;

use dagscope_core::Error;

use super::{Outcome, Status};
use crate::samples::Sample as Embedded;

#[derive(Debug, clap::Args)]
pub struct Sample {
    /// The sample to print; with none, lists them
    name: Option<String>,
}

impl Sample {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        match self.name {
            None => Embedded::all()
                .try_for_each(|sample| writeln!(out, "{:32}{}", sample.name, sample.summary()))?,
            Some(name) => {
                let is_meant = |sample: &Embedded| {
                    sample.name == name || sample.name.strip_suffix(".ll") == Some(&name)
                };
                let unknown = || {
                    Error::new(format!("there is no sample `{name}`; `dagscope sample` lists them"))
                };
                out.write_all(Embedded::all().find(is_meant).ok_or_else(unknown)?.text.as_bytes())?;
            }
        }
        Ok(Status::Done)
    }
}
