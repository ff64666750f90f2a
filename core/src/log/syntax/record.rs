//! What one line of a log says.

use super::node::starts_node;
use super::number;
use crate::trace::Stage;

#[derive(Debug, PartialEq)]
pub(in crate::log) enum Record<'a> {
    Blank,
    Header(Header<'a>),
    /// `SelectionDAG has 18 nodes:`
    DumpStart(u32),
    /// A node with nothing before it.
    Node(&'a str),
    Other(&'a str),
}

/// `Legalized selection DAG: %bb.0 'f:entry'`
#[derive(Debug, PartialEq)]
pub(in crate::log) struct Header<'a> {
    pub stage: Stage,
    pub block_number: Option<u32>,
    pub function: &'a str,
    pub block: &'a str,
}

pub(in crate::log) fn classify(line: &str) -> Record<'_> {
    let line = line.trim_ascii();
    if line.is_empty() {
        Record::Blank
    } else if starts_node(line) {
        Record::Node(line)
    } else if let Some((count, " nodes:")) = line.strip_prefix("SelectionDAG has ").and_then(number)
    {
        Record::DumpStart(count)
    } else {
        header(line).map_or(Record::Other(line), Record::Header)
    }
}

fn header(line: &str) -> Option<Header<'_>> {
    let (stage, rest) = Stage::all().find_map(|stage| {
        Some((stage, line.strip_prefix(stage.dump_title()?)?.strip_prefix(" selection DAG:")?))
    })?;
    let rest = rest.trim_start();
    let block_number = rest.strip_prefix("%bb.").or(rest.strip_prefix("BB#")).and_then(number);
    let name =
        rest.split_once('\'').map_or("", |(_, name)| name.strip_suffix('\'').unwrap_or(name));
    let (function, block) = name.rsplit_once(':').unwrap_or((name, ""));
    Some(Header { stage, block_number: block_number.map(|(number, _)| number), function, block })
}
