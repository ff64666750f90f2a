//! Tracing an llc, by its probe or else by its log.

use super::Program;
use crate::trace::Trace;
use crate::{Error, LlcOptions, Monitor};

/// Whether `--engine auto` should take llc.
pub(super) fn is_available(_: &LlcOptions) -> bool {
    false
}

pub(super) fn trace(_: &Program, _: &LlcOptions, _: &Monitor) -> Result<Trace, Error> {
    Err(Error::new("this build cannot trace llc"))
}
