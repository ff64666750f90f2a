//! Bringing the records of format 1 up to date as they are read.

use std::sync::Arc;

use serde::Deserialize;

use super::{Record, StoredShape};
use crate::isd::Vt;
use crate::{
    BooleanContent, Booleans, Diagnostic, Engine, Failure, FailureKind, Gap, Meaning, OutputKind,
    Reason, RegisterClass, Settings, Source, TargetFacts, Text, Trace, fatal, old_spelling,
};

/// The second line of the file.
#[derive(Deserialize)]
pub(super) struct SourceRecord {
    source: OldSource,
}

#[derive(Deserialize)]
struct OldSource {
    engine: Engine,
    title: Text,
    target: Text,
    command: Vec<String>,
    facts: OldFacts,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct OldFacts {
    legal_types: Vec<Vt>,
    branch_condition_types: Vec<Vt>,
    class_widths: Vec<(Text, u32)>,
    big_endian: Option<bool>,
    true_is_all_ones: Option<bool>,
    zero_registers: Vec<Text>,
    meanings: Arc<[Meaning]>,
}

pub(super) fn source(SourceRecord { source: old }: SourceRecord) -> Record {
    let mut source = Source::new(old.engine, old.title);
    source.target = old.target;
    source.settings = settings(old.engine, &old.command);
    source.facts = facts(old.engine, old.facts);
    Record::Source(source)
}

/// Version 1 kept only the command that repeats the run.
fn settings(engine: Engine, command: &[String]) -> Option<Settings> {
    match (engine, command) {
        (Engine::Llc, [program, flags @ .., input]) => Some(Settings::Llc {
            program: program.clone(),
            flags: flags.to_vec(),
            input: input.clone(),
        }),
        (Engine::Builtin, [_, _, input, _, target, options @ ..]) => {
            let values = |name: &'static str| {
                let pairs = options.chunks_exact(2).filter(move |pair| pair[0] == name);
                pairs.map(|pair| &pair[1])
            };
            let switches = values("--option").filter_map(|switch| switch.split_once('='));
            Some(Settings::Builtin {
                input: input.clone(),
                target: target.clone(),
                rules: values("--rules").cloned().collect(),
                switches: switches.map(|(name, value)| (name.into(), value.into())).collect(),
            })
        }
        _ => None,
    }
}

/// Version 1 left it to the engine's name what can be relied on.
fn facts(engine: Engine, old: OldFacts) -> TargetFacts {
    let is_builtin = engine == Engine::Builtin;
    let class = |(name, bits)| RegisterClass { name, bits, bank: "".into(), is_assumed: false };
    TargetFacts {
        matcher_checksum: None,
        legal_types: old.legal_types,
        branch_condition_types: old.branch_condition_types,
        register_classes: match is_builtin {
            true => old.class_widths.into_iter().map(class).collect(),
            false => RegisterClass::assumed(),
        },
        zero_registers: old.zero_registers,
        big_endian: old.big_endian,
        pointer_bits: Vec::new(),
        booleans: Booleans::all(match old.true_is_all_ones {
            Some(true) => BooleanContent::ZeroOrNegativeOne,
            Some(false) => BooleanContent::ZeroOrOne,
            None => BooleanContent::Unknown,
        }),
        meanings: old.meanings,
        llvm_version: None,
        floats_are_strict: is_builtin,
        libcalls_are_regular: is_builtin,
        addresses_are_opaque: is_builtin,
        copies_keep_width: is_builtin,
    }
}

/// Any later record.
pub(super) fn record(record: &mut Record, engine: Engine) {
    match record {
        Record::Shape(shape) if engine == Engine::Builtin => {
            shape.float_bits = float_bits(shape).map(|bits| format!("{bits:x}"));
        }
        _ if engine == Engine::Builtin => {}
        Record::Shape(shape) => {
            shape.types = old_spelling::types(&shape.types).into_owned();
            shape.details = old_spelling::details(&shape.details).into_owned();
        }
        Record::Dag(dag) => {
            for instruction in &mut dag.instructions {
                instruction.text = old_spelling::instruction(&instruction.text).into();
            }
        }
        Record::Output(output) if output.kind == OutputKind::MachineIr => {
            let lines: Vec<_> = output.text.split('\n').map(old_spelling::instruction).collect();
            output.text = lines.join("\n").into();
        }
        Record::Failure(failure) | Record::DagEnd(Some(failure)) => read_message(failure),
        Record::Cause(cause) => {
            for frame in std::sync::Arc::make_mut(&mut cause.stack) {
                frame.is_unnamed = frame.function.contains("+0x");
            }
        }
        _ => {}
    }
}

/// Version 1 told the reason and the pass only in the message. Its own began with "llc".
fn read_message(failure: &mut Failure) {
    let with_pass =
        [", in pass ", "\nIn pass "].iter().find_map(|mark| failure.message.rsplit_once(mark));
    let (words, pass) = with_pass.unwrap_or((&failure.message, ""));
    failure.pass = fatal::RunningPass::read(pass).map(|pass| pass.title.into());
    failure.reason = match words.strip_prefix("llc died of ") {
        Some(signal) => Reason::Signal(signal.lines().next().unwrap_or_default().into()),
        None if words.starts_with("llc ") => Reason::Unstated,
        None => fatal::reason(words),
    };
}

/// The built-in pipeline printed as many digits as a float needs to read back.
fn float_bits(shape: &StoredShape) -> Option<u64> {
    let digits = shape.details.strip_prefix('<')?.strip_suffix('>').filter(|it| *it != "nan")?;
    match (shape.opcode.trim_start_matches("Target"), shape.types.as_str()) {
        ("ConstantFP", "f32") => Some(digits.parse::<f32>().ok()?.to_bits().into()),
        ("ConstantFP", "f64") => Some(digits.parse::<f64>().ok()?.to_bits()),
        _ => None,
    }
}

/// The words by which version 1 told of what a trace lacks.
const GAPS_OF_VERSION_1: [(&str, Gap); 9] = [
    (" is left out: the built-in pipeline", Gap::LeftOut),
    ("ISel selected instructions", Gap::NotFollowed),
    ("llc ran no SelectionDAG instruction selection", Gap::NotFollowed),
    (" is an empty log: ", Gap::NotFollowed),
    (" could not be read past line ", Gap::CutShort),
    (" is cut short or damaged at record ", Gap::CutShort),
    ("` is not passed to llc: ", Gap::NotFollowed),
    ("` is not run, so llc reads this file as it is", Gap::NotFollowed),
    (" has lines longer than the limit ", Gap::CutShort),
];

/// Version 1 did not mark gaps. A `RUN:` line that it did not honour is not marked as another
/// compile, which would take away the findings that the trace was saved for.
pub(super) fn gaps(trace: &mut Trace) {
    for diagnostic in &mut trace.diagnostics {
        let known = GAPS_OF_VERSION_1.iter().find(|(words, _)| diagnostic.message.contains(words));
        diagnostic.gap = known.map(|(_, gap)| *gap);
    }
    let in_dags = trace.recordings.iter().map(|recording| &recording.failure);
    let failures: Vec<&Failure> = in_dags.chain([&trace.failure]).flatten().collect();
    let ends_in_a_stage = &*trace.source.title != "pasted text"
        && (trace.recordings.last().and_then(|last| last.stages().last()))
            .is_some_and(|span| !span.complete);
    if failures.iter().any(|failure| failure.kind == FailureKind::Cancelled)
        || (failures.is_empty() && ends_in_a_stage)
    {
        trace.diagnostics.push(Diagnostic::stopped_early());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failure_gets_the_reason_that_a_new_run_would_give() {
        let read = |message: &str| {
            let mut failure = Failure::new(FailureKind::Crash, message, None);
            read_message(&mut failure);
            (failure.reason, failure.pass)
        };
        assert_eq!(
            read("llc died of SIGSEGV, in pass 'Greedy' on function '@f'"),
            (Reason::Signal("SIGSEGV".into()), Some("Greedy".into()))
        );
        assert_eq!(read("llc did not finish within 60 s"), (Reason::Unstated, None));
        assert_eq!(read("bad size 4"), (Reason::Message("bad size #".into()), None));
    }
}
