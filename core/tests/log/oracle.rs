//! Checks of a trace against the log's own text, made without the reader's parser.

use std::collections::HashMap;
use std::sync::LazyLock;

use dagscope_trace::{Dag, DagStage, Evidence, NodeId, Recording, Trace};
use regex::Regex;

/// A header, and the sorted node lines under it, the root's also first.
type Dump = (String, Vec<String>);

fn dump(header: &str, lines: impl Iterator<Item = String>) -> Dump {
    let mut lines: Vec<String> = lines.collect();
    let root = lines.last().cloned();
    lines.sort();
    lines.splice(0..0, root);
    (header.to_owned(), lines)
}

/// The dumps in a log, less the scratch marks of verbose mode.
pub fn dumps_in(log: &str) -> Vec<Dump> {
    static MARKS: LazyLock<Regex> = LazyLock::new(|| {
        let value = r#" DbgVal\([^"]*"[^"]*"(!DIExpression\([^)]*\)\n)?"#;
        Regex::new(&format!(r" \[(ORD|ID|NoOfDbgValues)=-?[0-9]+\]| # D:0|{value}")).unwrap()
    });
    let log = MARKS.replace_all(log, "");
    let lines: Vec<&str> = log.lines().collect();
    let is_header = |at: &usize| {
        lines[*at].contains(" selection DAG: ")
            && lines.get(at + 1).is_some_and(|next| next.starts_with("SelectionDAG has"))
    };
    let read = |at: usize| {
        let nodes = lines[at + 2..].iter().take_while(|line| line.starts_with("  "));
        dump(lines[at], nodes.map(|line| line.trim().to_owned()))
    };
    (0..lines.len()).filter(is_header).map(read).collect()
}

/// Each stage's end under LLVM's header, as `dagscope dump` prints them.
pub fn print(trace: &Trace) -> String {
    let mut text = String::new();
    for recording in &trace.recordings {
        for span in recording.stages().iter().filter(|span| span.complete) {
            if let Some(header) = recording.dump_header(span) {
                let dag = recording.dag_before(span.steps.end).to_text();
                text.extend([&header, "\n", &dag, "\n"]);
            }
        }
    }
    text
}

#[track_caller]
pub fn assert_stage_ends_match(trace: &Trace, log: &str, name: &str) {
    let (found, expected) = (dumps_in(&print(trace)), dumps_in(log));
    for (found, expected) in found.iter().zip(&expected) {
        assert_eq!(found, expected, "{name}");
    }
    assert_eq!(found.len(), expected.len(), "{name}");
}

/// Between any two steps every operand names a node and none depends on itself, and each step
/// points into the log.
#[track_caller]
pub fn assert_every_state_is_sound(trace: &Trace, name: &str) {
    let line_count = trace.files[0].text.lines().count() as u32;
    for recording in &trace.recordings {
        let mut dag = Dag::default();
        for (index, step) in recording.steps().enumerate() {
            dag.apply(step);
            let place = || format!("{name}, {}, step {index}", recording.title());
            assert!(step.edits().is_empty() || is_ordered(&dag), "{}:\n{}", place(), dag.to_text());
            let lines = step.detail.as_ref().and_then(|detail| detail.log_lines.clone()).unwrap();
            assert!(0 < lines.start && lines.start < lines.end, "{}", place());
            assert!(lines.end <= line_count + 1, "{}", place());
            assert_ne!(step.evidence, Evidence::Observed, "{}", place());
        }
        assert_eq!(&dag, recording.last_dag());
    }
}

/// Whether the nodes can be taken away, each after all its users.
fn is_ordered(dag: &Dag) -> bool {
    let mut uses: HashMap<NodeId, usize> = dag.nodes().map(|(id, _)| (id, 0)).collect();
    for operand in dag.nodes().flat_map(|(_, node)| node.operands()) {
        let Some(count) = uses.get_mut(&operand.node) else { return false };
        *count += 1;
    }
    let mut free: Vec<NodeId> = uses.iter().filter(|(_, n)| **n == 0).map(|(id, _)| *id).collect();
    while let Some(id) = free.pop() {
        uses.remove(&id);
        for operand in dag.node(id).unwrap().operands() {
            let count = uses.get_mut(&operand.node).unwrap();
            *count -= 1;
            free.extend((*count == 0).then_some(operand.node));
        }
    }
    uses.is_empty()
}

/// Stages from the first combine to selection that change the DAG, and how many of them the
/// lines of the log explain.
#[derive(Clone, Copy, Debug, Default)]
pub struct Share {
    pub changing: usize,
    pub explained: usize,
    /// Those in which the dump does not even add an unused leaf.
    pub exact: usize,
}

impl Share {
    pub fn add(&mut self, recording: &Recording, wanted: impl Fn(DagStage) -> bool) {
        let replayed = DagStage::Combine1..=DagStage::Select;
        for span in recording.stages() {
            let steps = || span.steps.clone().filter_map(|index| recording.step(index));
            if span.stage.in_dag().is_some_and(|stage| replayed.contains(&stage) && wanted(stage))
                && steps().any(|step| !step.edits().is_empty())
            {
                self.changing += 1;
                self.explained += usize::from(span.unexplained == 0);
                self.exact += usize::from(steps().all(|step| step.evidence != Evidence::Dump));
            }
        }
    }
}
