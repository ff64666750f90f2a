//! Opening a command's input, and choosing its DAGs.

use dagscope_core::{Error, Input, Options};
use dagscope_trace::Trace;

use super::outcome::CommandError;
use super::{interrupt, messages, progress};
use crate::position::PositionRequest;

/// The trace of an input. Its diagnostics go to standard error.
pub fn load(input: &Input, options: &Options) -> Result<Trace, CommandError> {
    let trace = load_until_interrupted(input, options)?;
    if interrupt::has_come() { Err(CommandError::Interrupted) } else { Ok(trace) }
}

/// As [`load`], but keeps what there is after Ctrl+C.
pub fn load_until_interrupted(input: &Input, options: &Options) -> Result<Trace, CommandError> {
    let trace =
        progress::run_until_interrupted(|monitor| dagscope_core::open(input, options, monitor))?;
    trace.diagnostics.iter().for_each(messages::diagnostic);
    Ok(trace)
}

/// All the DAGs that a request allows, or the one that it means.
pub fn chosen_dags(
    trace: &Trace,
    request: &PositionRequest,
    all: bool,
) -> Result<Vec<usize>, Error> {
    let allowed = request.matching_dags(trace)?;
    if all {
        return Ok(allowed);
    }
    let dag = request.resolve(trace)?.dag;
    if allowed.len() > 1 {
        messages::note(&format!(
            "this is {}, one of {} DAGs; choose with --function, --block or --dag, or take --all",
            trace.recordings[dag].title(),
            allowed.len()
        ));
    }
    Ok(vec![dag])
}
