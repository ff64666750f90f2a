//! Tests of the combiner and the legalizers that need the crate's insides: small expressions are
//! compiled, run, and compared with what `eval` says they compute.

mod combines;
mod expression;
mod operations;
pub(super) mod replay;

use dagscope_trace::{FileRole, Monitor, SourceFile};

use super::{Executable, compile};
use crate::BuiltinOptions;

/// The built-in machines, without the variants that samples use.
pub(super) const TARGETS: [&str; 6] = ["avr", "riscv32", "xcore", "ppc-spe", "aarch64", "pred32"];

/// A module that must lower to the end.
fn lower(text: &str, target: &str) -> Executable {
    let options = BuiltinOptions { target: Some(target.to_owned()), ..BuiltinOptions::default() };
    let file = SourceFile::new("test.ll", FileRole::Ir, text);
    let executable = compile(file, &options, &Monitor::default());
    let executable = executable.unwrap_or_else(|error| panic!("{error}\n{text}"));
    assert_eq!(executable.trace.diagnostics, [], "on {target}:\n{text}");
    for recording in &executable.trace.recordings {
        assert_eq!(
            recording.failure.as_ref().map(|failure| &failure.message),
            None,
            "on {target}:\n{text}"
        );
    }
    executable
}
