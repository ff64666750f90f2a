//! Tracing a real llc: finding it, giving it the probe, running it, and recording what it does.

mod bisect;
mod cache;
mod choice;
mod compile_commands;
mod doctor;
mod features;
mod find;
mod flags;
mod follow;
mod frontend;
mod gather;
mod job;
mod lit;
mod llvm_source;
mod log_run;
mod make_rule;
mod matcher;
mod options;
mod outcome;
mod probe;
mod probe_run;
mod process;
mod record;
mod reducer;
mod repeat;
mod sanitizer;
mod solver;
mod tree;

pub use bisect::{Bisected, BisectedPass, Bisection, bisect};
pub use choice::obstacle_to_default;
pub use doctor::{Report, doctor};
pub use features::{flag_with, instruction_of, search_features};
pub use find::{Llc, installed};
pub use flags::{merge as merge_flags, value_of};
pub use frontend::{Compiled, SourceKind, compile};
pub use gather::gather_passes;
pub use job::{Job, Module, anchored, is_mir, module_triple, pick_run_line};
pub use lit::{RunLine, run_lines};
pub use llvm_source::LlvmSource;
pub use log_run::LogRun;
pub use matcher::{Choice, LostShape, Patterns, Selection, read_table};
pub use options::{LlcOptions, PassesOf};
pub use probe::Probe;
pub use probe_run::run as run_with_probe;
pub use reducer::Reducer;
pub use repeat::{extracted, options_repeating};
pub use solver::SmtSolver;

/// The trace of a stream of the probe's events. The fuzz targets start here.
pub fn replay_events(events: &[u8]) -> dagscope_trace::Trace {
    use dagscope_trace::{Engine, Source, Trace};
    let trace = Trace::new(Source::new(Engine::Llc, "llc"));
    let mut session = record::Session::new(trace, "probe".as_ref());
    session.read(events);
    session.finish(None, None)
}
