//! The built-in pipeline.

mod build;
mod calls;
mod dag;
mod emit;
mod function;
mod rules;
mod schedule;
mod select;
mod target;

pub use target::{BuiltinTarget, builtin_targets};

use crate::trace::{SourceFile, Trace};
use crate::{BuiltinOptions, Error, Monitor};

pub(crate) fn lower(_: SourceFile, _: &BuiltinOptions, _: &Monitor) -> Result<Trace, Error> {
    Err(Error::new("this build has no built-in pipeline"))
}
