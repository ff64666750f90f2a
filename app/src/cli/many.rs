//! Tracing every `RUN:` line of a folder of tests, on all cores.

use std::path::{Path, PathBuf};

use dagscope_core::internal::{self, compiles_under};
use dagscope_core::{Error, Input, Options};
use dagscope_trace::Trace;

use super::outcome::CommandError;
use super::{messages, progress};

/// How many compiles may be done while an earlier one, such as one that hangs, is not.
const AHEAD: usize = 256;

/// `digest` makes something small of each trace, given its test's name under `root` and its line;
/// `deliver` gets those in order. A compile that cannot be opened is told, and passed over.
pub fn trace_all<T: Send>(
    root: &Path,
    options: &Options,
    digest: impl Fn(&Path, usize, &Trace) -> Result<T, Error> + Sync,
    mut deliver: impl FnMut(PathBuf, T),
) -> Result<usize, CommandError> {
    let compiles = compiles_under(root, options);
    let (count, mut done, mut opened, mut error) = (compiles.len(), 0, 0, None);
    if count == 0 {
        return Err(Error::new(format!(
            "{} holds no test: no file ends in {}",
            root.display(),
            internal::ENDINGS.join(", ")
        ))
        .into());
    }
    progress::run(|monitor| {
        let quiet = monitor.without_progress();
        let work = |(name, line): (PathBuf, Option<usize>)| {
            let test = if root.is_dir() { root.join(&name) } else { root.to_owned() };
            let saved =
                line.map(|line| internal::baseline_name(&test, line)).filter(|_| !test.exists());
            let mut options = options.clone();
            (options.llc.run_line, options.skip_miscompile_check, options.skip_explanations) =
                (line, true, true);
            let trace = dagscope_core::open(
                &Input::File(saved.unwrap_or_else(|| test.clone())),
                &options,
                &quiet,
            );
            // A trace that was cut short must not take a whole one's place.
            let trace = trace.and_then(|trace| {
                if quiet.is_cancelled() { Err(Error::new("stopped")) } else { Ok(trace) }
            });
            (test, trace.map(|trace| digest(&name, line.unwrap_or(0), &trace)))
        };
        internal::in_order(compiles, internal::cores(), AHEAD, work, |(test, outcome)| {
            done += 1;
            monitor.report(
                format!("Traced {done} of {count} compiles"),
                Some(done as f32 / count as f32),
            );
            match outcome {
                _ if monitor.is_cancelled() => return false,
                Ok(Ok(value)) => {
                    opened += 1;
                    deliver(test, value);
                }
                Ok(Err(fatal)) => error = Some(fatal),
                Err(why) => progress::suspended(|| {
                    messages::note(&format!("{} is left out: {why}", test.display()))
                }),
            }
            error.is_none()
        });
        error.map_or(Ok(opened), Err)
    })
}
