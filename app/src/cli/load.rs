//! Opening a command's input, and choosing its DAGs.

use dagscope_core::internal::engine_that_ran;
use dagscope_core::{Error, Input, Options};
use dagscope_llvm::{PassesOf, gather_passes};
use dagscope_trace::{Engine, Trace};

use super::arguments::InputArguments;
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

/// The trace, with the passes of one function or of all.
pub fn load_with_passes(
    arguments: &InputArguments,
    function: Option<&str>,
) -> Result<Trace, CommandError> {
    let function = function.map(|name| name.strip_prefix('@').unwrap_or(name));
    let mut options = arguments.options();
    options.llc.passes =
        function.map_or(PassesOf::All, |name| PassesOf::Functions(vec![name.to_owned()]));
    options.skip_miscompile_check = true;
    let mut trace = load(&arguments.input(), &options)?;
    let is_wanted = |own: &str| function.is_none_or(|name| name == own);
    let is_fresh = engine_that_ran(&arguments.input(), &trace).is_some();
    let lacks_some = trace
        .recordings
        .iter()
        .any(|it| is_wanted(&it.function) && trace.passes_of(&it.function).is_none());
    if lacks_some && !is_fresh && trace.source.engine == Engine::Llc {
        trace.passes =
            progress::run(|monitor| gather_passes(&trace, function, &options.llc, monitor))?;
    }
    trace.passes.retain(|passes| is_wanted(&passes.function));
    if trace.passes.is_empty() {
        return Err(Error::new(match (trace.source.engine, function) {
            (Engine::Builtin, _) => {
                "the built-in pipeline has no passes outside the DAG; use --engine llc".to_owned()
            }
            (Engine::Log, _) => {
                "the log shows no such passes; give llc -print-after-all or -print-changed"
                    .to_owned()
            }
            (Engine::Llc, Some(name)) => format!("llc ran no pass on a function `{name}`"),
            (Engine::Llc, None) => "llc ran no pass on any function".to_owned(),
        })
        .into());
    }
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
