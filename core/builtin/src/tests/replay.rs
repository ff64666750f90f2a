//! Replaying a recording, forward or back, gives the pipeline's own DAG at every step.

use std::cell::RefCell;
use std::path::Path;

use dagscope_trace::{FileRole, Monitor, NodeId, SourceFile, Value};

use super::TARGETS;
use crate::BuiltinOptions;
use crate::dag::Dag;

/// The root, and each node's opcode, types and flags, its operands and its IR line.
type State = (Option<Value>, Vec<(NodeId, String, Vec<Value>, Option<u32>)>);

thread_local! {
    static STATES: RefCell<Option<Vec<State>>> = const { RefCell::new(None) };
}

/// Notes the pipeline's own nodes at the end of a step, if a test on this thread asks for that.
pub(crate) fn observe(dag: &Dag) {
    let is_shown = |id: &NodeId| !dag[*id].is_leaf() || !dag[*id].uses().is_empty();
    let describe = |id: NodeId| {
        let node = &dag[id];
        let opcode = dag
            .as_condition(Value::new(id, 0))
            .map_or(dag.op_name(node.op), |condition| condition.name());
        let types: Vec<String> = node.types.iter().map(ToString::to_string).collect();
        (
            id,
            format!("{opcode} {} {}", types.join(","), node.flags),
            node.operands.to_vec(),
            node.line,
        )
    };
    STATES.with_borrow_mut(|states| {
        if let Some(states) = states {
            states.push((Some(dag.root()), dag.ids().filter(is_shown).map(describe).collect()));
        }
    });
}

fn state_of(dag: &dagscope_trace::Dag) -> State {
    let describe = |(id, node): (NodeId, &dagscope_trace::Node)| {
        (
            id,
            format!("{} {} {}", node.opcode(), node.type_list(), node.flags()),
            node.operands().to_vec(),
            node.ir_line(),
        )
    };
    (dag.root(), dag.nodes().map(describe).collect())
}

#[test]
fn every_step_of_the_samples_replays_both_ways() {
    let samples =
        std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../sample_inputs"))
            .unwrap();
    let paths = samples
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|end| end == "ll"));
    let mut steps = 0;
    for text in paths.map(|path| std::fs::read_to_string(path).unwrap()) {
        for target in TARGETS {
            steps += replay(&text, target);
        }
    }
    assert!(steps > 2000, "{steps} steps");
}

fn replay(text: &str, target: &str) -> usize {
    STATES.set(Some(Vec::new()));
    let options = BuiltinOptions { target: Some(target.to_owned()), ..BuiltinOptions::default() };
    let trace = crate::compile(
        SourceFile::new("sample.ll", FileRole::Ir, text),
        &options,
        &Monitor::default(),
    )
    .unwrap()
    .trace;
    let states = STATES.take().unwrap();
    let mut rest = &states[..];
    for recording in &trace.recordings {
        let own = rest.split_off(..recording.step_count()).unwrap();
        let mut dag = dagscope_trace::Dag::default();
        for (index, (step, state)) in recording.steps().zip(own).enumerate() {
            dag.apply(step);
            assert_eq!(&state_of(&dag), state, "forward to step {index} on {target}");
            assert_eq!(recording.dag_after(index), dag, "seeking step {index} on {target}");
        }
        for (step, state) in recording.steps().zip(own).rev() {
            assert_eq!(&state_of(&dag), state, "back to {} on {target}", step.cause.name);
            dag.undo(step);
        }
        assert_eq!(dag, dagscope_trace::Dag::default());
    }
    assert!(rest.is_empty());
    states.len()
}
