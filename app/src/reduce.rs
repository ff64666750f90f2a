//! Reducing IR, with this program as the test that llvm-reduce calls back.

use std::path::Path;

use dagscope_core::internal::Reduction;
use dagscope_core::{Error, Input, Monitor, Options};

/// The hidden command that judges one candidate.
pub const CHECKER_COMMAND: &str = "keeps-finding";

/// The IR that is to go to `output`.
pub fn reduce(
    input: &Input,
    options: &Options,
    output: &Path,
    monitor: &Monitor,
) -> Result<String, Error> {
    let program = std::env::current_exe()
        .map_err(|error| Error::new(format!("cannot find dagscope's own program: {error}")))?;
    let reduction = Reduction::new(input, options, monitor)?;
    input.protect_from(output, options, Some(reduction.trace()))?;
    reduction.run(&[program.into(), CHECKER_COMMAND.into()], monitor)
}
