//! Which llc is used.

use std::path::PathBuf;

use dagscope_trace::{Diagnostic, Error, FileKind, Monitor};

use crate::find::{HOW_TO_INSTALL, installed, locate};
use crate::{Llc, LlcOptions, Probe};

impl Llc {
    /// The llc that the options or the environment name, else the first on `PATH` that can be
    /// traced, else the first that answers.
    pub fn find(options: &LlcOptions, monitor: &Monitor) -> Result<Self, Error> {
        if let Some((name, _)) = named(options) {
            // One that is being linked is worth another try when that is done.
            monitor.depend_on(locate(&name).unwrap_or(name.clone()), FileKind::Program);
            return Self::identify(&name, monitor);
        }
        let mut untraceable = None;
        for llc in installed().iter().filter_map(|path| Self::identify(path, monitor).ok()) {
            if llc.can_be_traced(monitor) {
                return Ok(llc);
            }
            untraceable.get_or_insert(llc);
        }
        untraceable
            .ok_or_else(|| Diagnostic::error("no llc is on PATH").with_help(HOW_TO_INSTALL).into())
    }

    /// As [`Self::find`], for IR that this major version of LLVM wrote. That version's llc compiles
    /// it as the compiler would, a later one reads it, and an earlier one may.
    pub fn find_for(major: u32, options: &LlcOptions, monitor: &Monitor) -> Result<Self, Error> {
        if named(options).is_some() {
            return Self::find(options, monitor);
        }
        let mut all: Vec<Self> =
            installed().iter().filter_map(|path| Self::identify(path, monitor).ok()).collect();
        all.sort_by_key(|llc| (llc.version.major < major, llc.version.major.abs_diff(major)));
        let nearest = all.into_iter().find(|llc| llc.can_be_traced(monitor));
        nearest.map_or_else(|| Self::find(options, monitor), Ok)
    }

    /// Whether the probe has been built or looks buildable, or else there is a debug log.
    fn can_be_traced(&self, monitor: &Monitor) -> bool {
        self.has_debug_log() || Probe::obstacle(self, monitor).is_none()
    }
}

/// What keeps IR that asks for no engine from going to llc. It goes there if the environment names
/// one, or one can be traced.
pub fn obstacle_to_default(options: &LlcOptions, monitor: &Monitor) -> Option<Diagnostic> {
    if from_environment().is_some() {
        return None;
    }
    match Llc::find(options, monitor) {
        Ok(llc) if llc.has_debug_log() => None,
        Ok(llc) => Probe::obstacle(&llc, monitor).map(|obstacle| *obstacle),
        Err(error) => error.diagnostics().first().cloned(),
    }
}

/// The llc that was asked for, and what asked for it. A preferred one that is gone is passed over.
pub(super) fn named(options: &LlcOptions) -> Option<(PathBuf, &'static str)> {
    let preferred = || options.preferred.clone().filter(|name| locate(name).is_some());
    (options.path.clone().map(|name| (name, "--llc")))
        .or_else(|| from_environment().map(|name| (name, "DAGSCOPE_LLC")))
        .or_else(|| preferred().map(|name| (name, "the settings")))
}

fn from_environment() -> Option<PathBuf> {
    std::env::var_os("DAGSCOPE_LLC").filter(|name| !name.is_empty()).map(PathBuf::from)
}
