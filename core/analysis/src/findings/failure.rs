//! Findings for a run that stopped: `cannot-select`, `legalizer-abort`, `rejected`, and, when nothing better
//! explains it, `crash` and `limit`.

use dagscope_trace::{
    Culprit, Failure, FailureKind, Finding, FindingKind, FindingNode, NodeId, Reason, Recording,
    Severity, fatal,
};

use super::loops::kind_of_loop;
use super::{is_first_dump, name_maker, step_that_made};

const LINES_PER_LIST: usize = 6;

/// Adds a finding for `failure`, unless one in `found` already explains it.
pub(super) fn account_for(
    failure: &Failure,
    recording: Option<&Recording>,
    found: &mut Vec<Finding>,
) {
    let running = recording.and_then(|recording| recording.stages().last()).map(|span| &span.stage);
    let kind = match failure.kind {
        FailureKind::Cancelled => return,
        FailureKind::CannotSelect => FindingKind::CannotSelect,
        FailureKind::LegalizerAbort => FindingKind::LegalizerAbort,
        FailureKind::IllegalCopy => FindingKind::CrossClassCopy,
        FailureKind::Loop => running.and_then(kind_of_loop).unwrap_or(FindingKind::Limit),
        FailureKind::Limit => FindingKind::Limit,
        FailureKind::Rejected => FindingKind::Rejected,
        FailureKind::Crash if fatal::objection(&failure.message).is_some() => {
            FindingKind::BadMachineCode
        }
        FailureKind::Crash => FindingKind::Crash,
    };
    let headline = failure.message.lines().next().unwrap_or_default().trim();
    let is_cause = |finding: &&mut Finding| {
        let is_elsewhere = failure.function.is_some()
            && finding.function.is_some()
            && failure.function != finding.function;
        !is_elsewhere && explains(finding, kind, recording.is_some())
    };
    if let Some(cause) = found.iter_mut().find(is_cause) {
        cause.severity = Severity::Error;
        cause.notes.push(format!("the run ended: {headline}"));
        return;
    }

    let mut finding = Finding::new(kind, Severity::Error, sentence(headline));
    let rest = failure.message.lines().skip(1).map(str::trim).filter(|line| !line.is_empty());
    finding.notes.extend(rest.take(LINES_PER_LIST).map(str::to_owned));
    finding.function.clone_from(&failure.function);
    finding.ir_line = failure.ir_line;
    let place = running.map(|stage| stage.name().into()).or(failure.pass.clone());
    finding.culprit = Culprit::Failure { reason: failure.reason.clone(), place };
    if let Some(recording) = recording {
        let last = recording.step_count().checked_sub(1);
        finding.step = failure.step.min(last).or(last);
        finding.stage = running.filter(|_| failure.step.is_none()).cloned();
        if let Some(id) = failure.node.or_else(|| named_node(failure, recording)) {
            blame_node(&mut finding, recording, id, headline);
        }
    }
    let remedies = failure.remedies.iter().map(|remedy| format!("it {}", remedy.sentence()));
    let misses =
        failure.attempts.iter().filter(|attempt| !attempt.name.is_empty()).map(|attempt| {
            let place = attempt.location.as_ref().map(|at| format!(" ({at})")).unwrap_or_default();
            format!("nearest miss {}{place}: {}", attempt.name, attempt.outcome)
        });
    let notes = Vec::from_iter(remedies.take(LINES_PER_LIST).chain(misses.take(LINES_PER_LIST)));
    finding.repeated_notes = notes.len();
    finding.notes.extend(notes);
    found.push(finding);
}

/// Whether a finding of this kind only tells how the run ended.
pub(super) fn is_an_ending(kind: FindingKind) -> bool {
    use FindingKind::{CannotSelect, Crash, LegalizerAbort, Limit, Rejected};
    matches!(kind, CannotSelect | LegalizerAbort | Rejected | Crash | Limit)
}

/// The node that a legalizer calls by its opcode, as in "no libcall available for fexp". Of
/// several, the one that it went on to replace.
fn named_node(failure: &Failure, recording: &Recording) -> Option<NodeId> {
    let Reason::NoLibcall(opcode) = &failure.reason else { return None };
    let edits = recording.steps().skip(failure.step?).flat_map(|step| &step.edits);
    let mut removed = edits.filter(|edit| edit.after().is_none());
    removed.find(|edit| edit.before().is_some_and(|node| *node.opcode() == **opcode))?.node_id()
}

fn explains(finding: &Finding, stop: FindingKind, same_dag: bool) -> bool {
    use FindingKind::{
        CombinerLoop, Crash, CrossClassCopy, Cycle, GlueCycle, IllFormed, IllegalAfterLegalization,
        LegalizerLoop, Limit,
    };
    let never_ends = matches!(finding.kind, GlueCycle | Cycle | CombinerLoop | LegalizerLoop);
    // A copy between widths is a warning only while the compiler may have coped with it.
    (finding.severity == Severity::Error || finding.kind == CrossClassCopy)
        && match stop {
            Limit => never_ends,
            Crash => {
                never_ends
                    || finding.kind == CrossClassCopy
                    || (same_dag && matches!(finding.kind, IllegalAfterLegalization | IllFormed))
            }
            // A group that cannot be scheduled may first show as a copy that cannot be emitted.
            CrossClassCopy => never_ends || finding.kind == stop,
            _ => finding.kind == stop,
        }
}

/// Moves the finding to the step that made the node at which the run stopped.
fn blame_node(finding: &mut Finding, recording: &Recording, id: NodeId, headline: &str) {
    let last = recording.last_dag();
    let made = step_that_made(recording, id);
    let dag = made.map_or_else(|| last.clone(), |step| recording.dag_after(step));
    let Some(node) = dag.node(id) else { return };
    let line = last.line(id).or(dag.line(id)).unwrap_or_default();
    finding.nodes.push(FindingNode::new(id, node));
    finding.message = match finding.kind {
        FindingKind::CannotSelect => format!("No instruction matches `{line}`."),
        _ => format!("{} The node is `{line}`.", sentence(headline)),
    };
    if finding.kind == FindingKind::CannotSelect {
        // The rest of LLVM's message is the operand tree, which the graph shows.
        finding.notes.clear();
    }
    if let Some(step) = made {
        finding.step = Some(step);
        if !is_first_dump(recording, step) {
            finding.stage = None;
            name_maker(finding, recording, step);
        }
    }
    let mut users: Vec<NodeId> = last.users().of(id).iter().map(|used| used.user).collect();
    users.dedup();
    let lines = users.into_iter().filter_map(|user| last.line(user)).take(LINES_PER_LIST);
    finding.notes.extend(lines.map(|line| format!("used by `{line}`")));
}

fn sentence(words: &str) -> String {
    if words.ends_with(['.', '!', '?']) { words.to_owned() } else { format!("{words}.") }
}
