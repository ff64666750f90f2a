//! `dagscope target`

use std::io::{self, Write};
use std::path::PathBuf;

use dagscope_builtin::{BuiltinTarget, builtin_targets};
use dagscope_core::Error;

use super::outcome::{Outcome, Status};
use super::output::save;

#[derive(Debug, clap::Args)]
pub struct Target {
    /// The built-in target to start from; with none, lists the targets and the switches
    name: Option<String>,
    /// The new file to write [default: standard output]
    #[arg(short, long, value_name = "OUT", requires = "name")]
    output: Option<PathBuf>,
    /// Give the target's whole text, and not a short file that extends it
    #[arg(long, requires = "name")]
    full: bool,
}

impl Target {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let Some(name) = self.name else {
            list(out)?;
            return Ok(Status::Done);
        };
        let Some(target) = BuiltinTarget::named(&name) else {
            let names: Vec<&str> = builtin_targets().iter().map(BuiltinTarget::name).collect();
            let names = names.join(", ");
            let message = format!("there is no built-in target `{name}`; choose from: {names}");
            return Err(Error::new(message).into());
        };
        let text = if self.full { target.text().to_owned() } else { target.starting_point() };
        match self.output {
            Some(path) if path.is_file() => {
                let message = format!("{} exists, and is left as it is", path.display());
                return Err(Error::new(message).into());
            }
            Some(path) => save(&path, |file| file.write_all(text.as_bytes()))?,
            None => out.write_all(text.as_bytes())?,
        }
        Ok(Status::Done)
    }
}

fn list(out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "Targets, for --target NAME:")?;
    let width = builtin_targets().iter().map(|target| target.name().len()).max().unwrap_or(0);
    for target in builtin_targets() {
        writeln!(out, "  {:width$}  {}", target.name(), target.description())?;
    }
    writeln!(out, "\nSwitches, for --option NAME=VALUE; the first value is the default:")?;
    for switch in dagscope_builtin::switches() {
        writeln!(out, "  {}: {}", switch.name, switch.description)?;
        for value in switch.values {
            writeln!(out, "    {}: {}", value.name, value.description)?;
        }
    }
    Ok(())
}
