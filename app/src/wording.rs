//! Words that the terminal and the window share.

use dagscope_core::internal::WhyNot;
use dagscope_llvm::LostShape;
use dagscope_trace::{Dag, NodeId, Recording, Severity};

pub const COMMANDS_WITHOUT_A_WINDOW: &str = "These need no display: `dagscope check FILE`, \
    `steps`, `dump`, `export FILE -o OUT.svg` and `record FILE -o OUT.dagtrace`.";

/// A number with its thousands apart, such as `12,345`.
pub fn grouped(number: usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// `1 step` or `12,345 steps`.
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// Such as `+2`, `-1` or `±0`.
pub fn growth(change: isize) -> String {
    if change == 0 { "±0".to_owned() } else { format!("{change:+}") }
}

/// Such as `1 error and 2 warnings`; empty if there is none.
pub fn tally(severities: impl Iterator<Item = Severity> + Clone) -> String {
    let mut counts = Vec::new();
    for severity in [Severity::Error, Severity::Warning, Severity::Note] {
        let count = severities.clone().filter(|other| *other == severity).count();
        if count > 0 {
            counts.push(counted(count, severity.name()));
        }
    }
    counts.join(" and ")
}

/// Such as `t41`.
pub fn node_label(dag: &Dag, id: NodeId) -> Option<String> {
    dag.node(id).map(|node| node.label().to_string())
}

/// The first few constants that a node is or uses, such as `-256 is 0xff00`.
#[cfg(feature = "window")]
pub fn constants_in_hex(dag: &Dag, id: NodeId) -> Option<String> {
    const LISTED: usize = 6;
    let ids = dag.node(id)?.operands().iter().map(|operand| operand.node).chain([id]);
    let mut texts: Vec<String> = Vec::new();
    for node in ids.filter_map(|id| dag.node(id)).take(64 * LISTED) {
        let text = node
            .constant_in_hex()
            .map(|hex| format!("`{}` is `{hex}`", node.details().trim_matches(['<', '>'])));
        texts.extend(text.filter(|text| texts.len() < LISTED && !texts.contains(text)));
    }
    (!texts.is_empty()).then(|| texts.join(", "))
}

#[cfg(feature = "window")]
pub fn capitalized(sentence: &str) -> String {
    let mut characters = sentence.chars();
    characters.next().into_iter().flat_map(char::to_uppercase).chain(characters).collect()
}

/// What became of the node that was asked about, if it is not the one that was selected.
pub fn taken_by(recording: &Recording, asked: NodeId, answer: &WhyNot) -> Option<String> {
    let (step, heir) = (answer.taken_at?, recording.last_form(answer.node)?.label());
    let (asked, name) = (recording.last_form(asked)?.label(), &recording.step(step)?.cause.name);
    Some(if answer.step == Some(step) {
        format!("{asked} is selected as a part of {heir}.")
    } else {
        format!(
            "Step {step} ({name}) replaces {asked}, and {heir} comes to selection in its place."
        )
    })
}

pub fn lost_shape(recording: &Recording, lost: &LostShape) -> String {
    let node =
        recording.last_form(lost.node).map(|node| node.label().to_string()).unwrap_or_default();
    let name = recording.step(lost.step).map_or("", |step| &step.cause.name);
    let (stage, instruction) = (recording.stage_of(lost.step), &lost.pattern.name);
    format!(
        "{node} had the shape that `{instruction}` wants, until step {} ({name}, in {stage}) took it away.",
        lost.step
    )
}
