//! The `.dagtrace` file: gzipped lines of JSON, one record each. `docs/trace-format.md` defines it.
//!
//! Every later release must read what this one writes. The model's plain types are stored under
//! their field names, so renaming one changes the format; a new field needs a default. Findings
//! are not stored: they are worked out again, so that old traces gain from better analysis.

mod migrate;
mod read;
mod write;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use read::read_trace_file;

use super::{
    Cause, Diagnostic, Evidence, Failure, FunctionFacts, FunctionPasses, Instruction, Manner,
    NodeClass, NodeId, Output, Pass, Schedule, Source, SourceFile, StepDetail, Text,
};

/// The version that is written, and the latest that can be read.
const VERSION: u32 = 2;

/// Whether inflated content that starts with `head` is a trace file.
pub fn is_trace_file(head: &[u8]) -> bool {
    head.starts_with(b"{\"dagtrace\":")
}

/// The first line.
#[derive(Serialize, Deserialize)]
struct Header {
    dagtrace: u32,
    #[serde(default)]
    writer: String,
}

/// Any later line.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Record {
    Source(Source),
    File(SourceFile),
    Passes(Arc<FunctionPasses>),
    Output(Output),
    Diagnostic(Diagnostic),
    Failure(Failure),
    /// Shapes and causes are numbered from 0 as they appear, each before its first use.
    Shape(StoredShape),
    Cause(Cause),
    Dag(StoredDag),
    Hidden(StoredNode),
    Stage(String),
    Pass(Pass),
    Step(StoredStep),
    StageEnd,
    DagEnd(Option<Failure>),
    End,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredShape {
    opcode: String,
    types: String,
    flags: String,
    details: String,
    debug_location: String,
    class: NodeClass,
    /// In hexadecimal, as few readers of JSON keep 128 bits.
    #[serde(skip_serializing_if = "Option::is_none")]
    float_bits: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredDag {
    function: Text,
    block: Text,
    block_number: Option<u32>,
    partial: bool,
    schedule: Option<Schedule>,
    instructions: Vec<Instruction>,
    facts: FunctionFacts,
    /// Each has its step, the old value, the manner and the parts.
    stand_ins: Vec<(u32, StoredValue, Manner, [StoredValue; 2])>,
}

/// A node and a result number.
type StoredValue = (NodeId, u32);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct StoredStep {
    cause: usize,
    subject: Option<NodeId>,
    evidence: Evidence,
    edits: Vec<(StoredEdit, Evidence)>,
    replacements: Vec<(StoredValue, StoredValue)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<StepDetail>,
}

#[derive(Serialize, Deserialize)]
struct StoredNode {
    id: NodeId,
    label: Option<StoredLabel>,
    shape: usize,
    operands: Vec<StoredValue>,
    ir_line: Option<u32>,
}

/// Only the new state is stored: replaying gives the old one.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum StoredEdit {
    Put(StoredNode),
    Remove(NodeId),
    Root(Option<StoredValue>),
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum StoredLabel {
    T(u32),
    Address(u64),
}
