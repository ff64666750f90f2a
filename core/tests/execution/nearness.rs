//! How near the built-in pipeline comes to LLVM 22, by the opcodes after type legalization.

use dagscope_core::{Input, Monitor, Options, open};
use dagscope_corpus::corpus;
use dagscope_trace::{DagStage, Recording, Trace};

use crate::corpus::{FOLDERS, lower_cleanly};
use crate::machine::TARGETS;

const MODULES: [&str; 9] = [
    "checksum",
    "complex",
    "floatcmp",
    "fma",
    "statemachine",
    "strings",
    "structcopy",
    "vector",
    "wide",
];

/// Nodes that compute nothing.
const PLUMBING: [&str; 5] =
    ["TokenFactor", "CopyFromReg", "CopyToReg", "lifetime.start", "lifetime.end"];

/// How many functions were compared, and in how many the opcodes agree.
#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    functions: usize,
    /// Each opcode occurs equally often.
    same_counts: usize,
    /// So it is for all but the plumbing.
    same_work: usize,
}

/// The only DAG of a function, if it has just one.
fn straight_line<'a>(trace: &'a Trace, function: &str) -> Option<&'a Recording> {
    let mut dags = trace.recordings.iter().filter(|dag| &*dag.function == function);
    dags.next().filter(|_| dags.next().is_none()).map(|dag| &**dag)
}

/// The opcodes of the nodes that the root reaches, less the leaves, sorted.
fn opcodes(recording: &Recording) -> Vec<String> {
    let stage = recording
        .stages()
        .iter()
        .rfind(|span| span.stage.in_dag() <= Some(DagStage::LegalizeTypes))
        .unwrap();
    let dag = recording.dag_before(stage.steps.end);
    let mut seen = std::collections::HashSet::new();
    let mut pending = vec![dag.root().unwrap().node];
    let mut opcodes = Vec::new();
    while let Some(id) = pending.pop() {
        let node = dag.node(id).unwrap();
        if seen.insert(id) && !node.is_leaf() {
            opcodes.push(node.opcode().to_owned());
            pending.extend(node.operands().iter().map(|operand| operand.node));
        }
    }
    opcodes.sort();
    opcodes
}

/// What `these` has more of than `those`.
fn surplus(these: &[String], those: &[String]) -> String {
    let more = these.chunk_by(PartialEq::eq).filter_map(|run| {
        let count =
            run.len().checked_sub(those.iter().filter(|other| **other == run[0]).count())?;
        (count > 0).then(|| format!("{count} {}", run[0]))
    });
    more.collect::<Vec<String>>().join(", ")
}

fn compare(folder: &str, target: &str) -> Tally {
    let mut tally = Tally::default();
    for module in MODULES {
        let log = corpus(&format!("logs/llvm22/{folder}-{module}.log.gz"));
        if !log.exists() {
            continue;
        }
        let llvm = open(&Input::File(log), &Options::default(), &Monitor::default()).unwrap();
        let ours = lower_cleanly(&Input::File(corpus(&format!("ir/{folder}/{module}.ll"))), target);
        for dag in &ours.recordings {
            let pair = straight_line(&ours, &dag.function).zip(straight_line(&llvm, &dag.function));
            let Some((ours, llvm)) = pair else { continue };
            let (mut ours, mut llvm) = (opcodes(ours), opcodes(llvm));
            tally.functions += 1;
            tally.same_counts += usize::from(ours == llvm);
            if ours != llvm {
                let (more, fewer) = (surplus(&ours, &llvm), surplus(&llvm, &ours));
                println!("{target} @{}: more [{more}], fewer [{fewer}]", dag.function);
            }
            for opcodes in [&mut ours, &mut llvm] {
                opcodes.retain(|opcode| !PLUMBING.contains(&opcode.as_str()));
            }
            tally.same_work += usize::from(ours == llvm);
        }
    }
    tally
}

/// Prints the figures of docs/correctness.md, with `--nocapture`.
#[test]
#[ignore = "slow unless optimised"]
fn straight_line_functions_resemble_llvm() {
    let tallies: Vec<Tally> =
        FOLDERS.into_iter().zip(TARGETS).map(|(folder, target)| compare(folder, target)).collect();
    for (target, Tally { functions, same_counts, same_work }) in TARGETS.into_iter().zip(&tallies) {
        println!("| {target} | {functions} | {same_counts} | {same_work} |");
    }
    let total = |field: fn(&Tally) -> usize| tallies.iter().map(field).sum::<usize>();
    assert_eq!(total(|tally| tally.functions), 51);
    assert!(total(|tally| tally.same_counts) >= 22 && total(|tally| tally.same_work) >= 30);
}
