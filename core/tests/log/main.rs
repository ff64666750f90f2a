//! Debug logs and pasted text, opened as a user opens them.

mod corpus;
mod findings;
mod hostile;
mod live;
mod mangling;
mod oracle;
mod pasted;
mod replay;

use std::io::Read;
use std::path::{Path, PathBuf};

use dagscope_core::{Error, Input, Monitor, Options};
use dagscope_trace::{Dag, NodeClass, Trace};

fn inflate(path: &Path) -> String {
    let mut text = String::new();
    let file = std::fs::File::open(path).unwrap();
    flate2::read::GzDecoder::new(file).read_to_string(&mut text).unwrap();
    text
}

fn log(name: &str) -> String {
    inflate(&log_file(name))
}

/// `llvm22-avr-strings` is `logs/llvm22/avr-strings.log.gz`.
fn log_file(name: &str) -> PathBuf {
    dagscope_corpus::corpus(&format!("logs/{}.log.gz", name.replacen('-', "/", 1)))
}

fn open_file(path: &Path) -> Result<Trace, Error> {
    dagscope_core::open(&Input::File(path.to_owned()), &Options::default(), &Monitor::default())
}

fn open_bytes(bytes: &[u8]) -> Result<Trace, Error> {
    let input = Input::Memory { name: "paste".to_owned(), bytes: bytes.into() };
    dagscope_core::open(&input, &Options::default(), &Monitor::default())
}

fn open(text: &str) -> Trace {
    open_bytes(text.as_bytes()).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

/// The nodes that the text defines.
fn node_count(dag: &Dag) -> usize {
    let listed = dag.listed_nodes().into_iter().filter_map(|id| dag.node(id));
    listed.filter(|node| node.class() != NodeClass::Placeholder).count()
}

fn root_label(dag: &Dag) -> Option<String> {
    Some(dag.node(dag.root()?.node)?.label().to_string())
}

/// Each finding as its kind and its first node.
fn verdicts(trace: &Trace) -> Vec<String> {
    let verdicts = trace.findings.iter().map(|finding| match finding.nodes.first() {
        Some(node) => format!("{} {}", finding.kind.name(), node.label),
        None => finding.kind.name().to_owned(),
    });
    verdicts.collect()
}
