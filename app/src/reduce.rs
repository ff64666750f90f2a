//! Reducing IR, with this program as the test that llvm-reduce calls back.

use dagscope_core::{Error, Input, Monitor, Options};

/// The hidden command that judges one candidate.
pub const CHECKER_COMMAND: &str = "keeps-finding";

pub fn reduce(input: &Input, options: &Options, monitor: &Monitor) -> Result<String, Error> {
    let program = std::env::current_exe()
        .map_err(|error| Error::new(format!("cannot find dagscope's own program: {error}")))?;
    dagscope_core::reduce(input, options, &[program.into(), CHECKER_COMMAND.into()], monitor)
}
