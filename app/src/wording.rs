//! Words that the terminal and the window share.

use dagscope_trace::{Dag, NodeId, Severity};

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
