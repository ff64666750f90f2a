//! Tracing a real llc: finding it, giving it the probe, running it, and recording what it does.
//!
//! Runs start from [`crate::open`]. What is public here only helps to choose an llc and its flags.

mod cache;
mod doctor;
mod find;
mod flags;
mod follow;
mod headers;
mod job;
mod lit;
mod log_run;
mod outcome;
mod probe;
mod probe_run;
mod process;
mod record;
mod reducer;

pub use doctor::{Report, doctor};
pub use find::installed;
pub(crate) use find::{Llc, obstacle_to_default};
pub(crate) use flags::{merge as merge_flags, value_of};
pub(crate) use job::{Job, Module, anchored, module_triple, pick_run_line};
pub use lit::{RunLine, run_lines};
pub(crate) use log_run::LogRun;
pub(crate) use probe::Probe;
pub(crate) use probe_run::run as run_with_probe;
pub(crate) use record::Judges;
pub(crate) use reducer::Reducer;

/// The trace of a stream of the probe's events. For the fuzz targets only, and no part of the API.
#[cfg(feature = "fuzzing")]
#[doc(hidden)]
pub fn replay_events(events: &[u8]) -> crate::trace::Trace {
    use crate::trace::{Engine, Source, Trace};
    let trace = Trace::new(Source::new(Engine::Llc, "llc"));
    let mut session = record::Session::new(trace, "probe".as_ref(), Judges::NEVER);
    session.read(events);
    session.finish(None)
}
