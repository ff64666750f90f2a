//! Target and rule files, and the stages that they drive: selection, scheduling and execution.

mod documents;
mod execution;
mod files;
mod scheduling;
mod selection;
mod wrong_rules;

use std::path::{Path, PathBuf};

use dagscope_builtin::{BuiltinTarget, Executable, builtin_targets};
use dagscope_core::internal::compile;
use dagscope_core::{Error, Input, Monitor, Options};
use dagscope_trace::{Step, Trace};

/// A path from the root of the repository.
fn path(from_root: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(from_root)
}

fn read(from_root: &str) -> String {
    std::fs::read_to_string(path(from_root)).unwrap()
}

fn machines() -> impl Iterator<Item = &'static str> {
    let is_machine = |target: &&BuiltinTarget| !target.text().contains("\nextends ");
    builtin_targets().iter().filter(is_machine).map(BuiltinTarget::name)
}

fn options(target: &str) -> Options {
    let mut options = Options::default();
    options.builtin.target = Some(target.to_owned());
    options
}

fn lower_with(ir: &str, options: &Options) -> Result<Executable, Error> {
    compile(&Input::text("test.ll", ir), options, &Monitor::default())
}

fn lower(ir: &str, target: &str) -> Executable {
    lower_with(ir, &options(target)).unwrap()
}

/// Lowers `ir` for a target file with this text, which is gone when this returns.
fn lower_for_text(ir: &str, target: &str) -> Result<Executable, Error> {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("test.target");
    std::fs::write(&file, target).unwrap();
    lower_with(ir, &options(file.to_str().unwrap()))
}

/// The printed result, or the error. The arguments are separated by spaces.
fn run(executable: &Executable, function: &str, arguments: &str) -> String {
    let arguments: Vec<&str> = arguments.split_whitespace().collect();
    let result = executable.run(function, &arguments, &Monitor::default());
    result.unwrap_or_else(|error| error.to_string())
}

fn kinds(trace: &Trace) -> Vec<&'static str> {
    let mut kinds: Vec<&str> = trace.findings.iter().map(|finding| finding.kind.name()).collect();
    kinds.dedup();
    kinds
}

fn step_named<'a>(trace: &'a Trace, name: &str) -> Option<&'a Step> {
    trace.recordings.iter().flat_map(|own| own.steps()).find(|step| &*step.cause.name == name)
}

fn machine_code(trace: &Trace) -> String {
    trace.outputs.iter().map(|output| &*output.text).collect()
}
