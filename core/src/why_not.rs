//! What was tried on a node, as far as the trace's source can tell.

use dagscope_trace::{Attempt, Engine, Error, Monitor, NodeId, Trace};

/// What to say when [`attempts`] finds none.
pub const UNTOLD: &str = "This source does not tell what was tried on the node. The log of an llc \
                          with assertions has a match trace.";

/// The built-in pipeline tries its rules on the node as it is after `step`. Any other source has
/// only what it recorded, at whichever step.
pub fn attempts(
    trace: &Trace,
    dag: usize,
    step: usize,
    id: NodeId,
    monitor: &Monitor,
) -> Result<Vec<Attempt>, Error> {
    if trace.source.engine == Engine::Builtin {
        return dagscope_builtin::why_not(trace, dag, step, id, monitor);
    }
    let recording = &trace.recordings[dag];
    let about_it = recording.steps().filter(|step| step.subject == Some(id));
    let in_steps =
        about_it.filter_map(|step| step.detail.as_ref()).flat_map(|detail| &detail.attempts);
    let failure = recording.failure.iter().filter(|failure| failure.node == Some(id));
    Ok(in_steps.chain(failure.flat_map(|failure| &failure.attempts)).cloned().collect())
}
