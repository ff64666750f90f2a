//! Which engine is asked for, and which one ran.

use dagscope_llvm::SourceKind;
use dagscope_trace::{Diagnostic, Engine, Error, Settings, Trace};

use super::Input;
use crate::{BuiltinOptions, EngineChoice, Options};

/// The engine that the options name or imply.
pub fn asked_engine(options: &Options) -> Result<EngineChoice, Error> {
    let builtin =
        options.engine == EngineChoice::Builtin || options.builtin != BuiltinOptions::default();
    let llc = options.llc.path.is_some() || !options.llc.flags.is_empty();
    match (options.engine, builtin, llc) {
        (EngineChoice::Auto, true, true) => Err(Diagnostic::error(
            "--target, --rules and --option are for the built-in pipeline, but --llc and flags \
             after -- are for llc",
        )
        .with_help("drop one kind, or choose with --engine")
        .into()),
        (EngineChoice::Builtin, ..) if !options.llc.flags.is_empty() => {
            Err(Diagnostic::error("flags after -- are for llc, but the engine is the built-in one")
                .with_help("drop them, or use --engine llc; --target chooses a built-in target")
                .into())
        }
        (EngineChoice::Auto, true, false) => Ok(EngineChoice::Builtin),
        (EngineChoice::Auto, false, true) => Ok(EngineChoice::Llc),
        (engine, ..) => Ok(engine),
    }
}

/// The engine that has just made `trace` from `input`; `None` if that is a log or a saved trace.
pub fn engine_that_ran(input: &Input, trace: &Trace) -> Option<Engine> {
    let (Settings::Builtin { input: compiled, .. } | Settings::Llc { input: compiled, .. }) =
        trace.source.settings.as_ref()?;
    let name = input.name();
    // A crash reproducer's script leads to the source beside it.
    let is_source = matches!(input, Input::File(path) if SourceKind::of(path).is_some());
    let is_its_ir = *compiled == name || *compiled == format!("{name}.ll");
    (is_its_ir || is_source || trace.file(&name).is_some()).then_some(trace.source.engine)
}
