//! Bringing a trace that was read from an earlier format up to date.

use crate::trace::{Diagnostic, Failure, FailureKind, Gap, Trace};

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
pub(super) fn from_version_1(trace: &mut Trace) {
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
