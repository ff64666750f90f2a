//! Steps of a real llc that are made wrong on purpose are caught.
//!
//! A mutant that testing passes goes to the solver, which may prove that it changes nothing. Any
//! other counts as missed.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use dagscope_analysis::check::{Checker, Rigour};
use dagscope_core::{Monitor, Options, internal};
use dagscope_corpus::modules;
use dagscope_trace::isd::{CondCode, Op, Vt};
use dagscope_trace::{
    Dag, DagStage, Interner, Judgement, Node, NodeId, NodeText, Payload, Recorder, Recording, Text,
    Trace, Unchecked, Value,
};
use fastrand::Rng;

use crate::{options, trace_file, trace_text, vector_ir};

const MUTANTS_PER_KIND: usize = 70;
const KINDS: [Kind; 6] =
    [Kind::Operand, Kind::Lane, Kind::Constant, Kind::Flag, Kind::Condition, Kind::Offset];
const TARGETS: [&[&str]; 4] = [
    &["-mtriple=x86_64"],
    &["-mtriple=x86_64", "-mattr=+avx2"],
    &["-mtriple=aarch64"],
    &["-mtriple=riscv64", "-mattr=+m,+v,+zvfh"],
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Operand,
    Lane,
    Constant,
    Flag,
    Condition,
    Offset,
}

pub fn traces(functions: u64) -> Vec<Trace> {
    let module: String = (0..functions).map(|seed| vector_ir::function(seed, false).text).collect();
    let generated =
        TARGETS.iter().map(|flags| trace_text(&module, &options("llc-22", flags)).unwrap());
    let is_wanted = |path: &std::path::Path| {
        ["x86_64", "aarch64", "riscv32"]
            .iter()
            .any(|target| path.parent().unwrap().ends_with(target))
    };
    let compiled = modules().into_iter().filter(|(path, _)| is_wanted(path));
    generated
        .chain(compiled.map(|(path, flags)| trace_file(&path, &options("llc-22", flags))))
        .collect()
}

/// The steps before selection that have passed, by their trace and their DAG.
pub fn passed_steps(traces: &[Trace]) -> Vec<(&Trace, usize, usize)> {
    let mut steps = Vec::new();
    for trace in traces {
        for (dag, recording) in trace.recordings.iter().enumerate() {
            let is_rewrite = |step: &usize| {
                recording
                    .stage_of(*step)
                    .in_dag()
                    .is_some_and(|it| it > DagStage::Build && it < DagStage::Select)
            };
            let passed = (0..recording.step_count())
                .filter(is_rewrite)
                .filter(|step| trace.checks.has_passed(dag, *step));
            steps.extend(passed.map(|step| (trace, dag, step)));
        }
    }
    steps
}

/// Another form of the node, and the new leaf that it uses, if it does.
fn mutated(
    kind: Kind,
    id: NodeId,
    dag: &Dag,
    leaf_id: NodeId,
    random: &mut Rng,
) -> Option<(Node, Option<Node>)> {
    let mut node = dag.node(id)?.clone();
    let retold = |node: &Node, text: NodeText<'_>| node.with_shape(Interner::default().shape(text));
    let at = random.choice(0..node.operands().len())?;
    let (operand, ty) = (dag.node(node.operands()[at].node)?, dag.type_of(node.operands()[at])?);
    let users = dag.users();
    let is_address = users.of(id).iter().any(|used| {
        dag.node(used.user).is_some_and(|user| {
            user.memory().is_some() && used.operand + 2 == user.operands().len()
        })
    });
    let is_index = matches!(node.op(), Some(Op::ExtractVectorElt | Op::InsertVectorElt))
        && at + 1 == node.operands().len();
    let is_start = matches!(node.op(), Some(Op::ExtractSubvector | Op::InsertSubvector));
    let leaf = match (kind, operand.payload()) {
        (Kind::Operand, _) if ty.is_data() && !operand.is_leaf() => {
            // An older node cannot be one of its users, unless it was changed in place.
            let is_alike = |(other, it): &(NodeId, &Node)| {
                !it.is_leaf()
                    && it.result_type(0) == Some(ty)
                    && *other < id
                    && *other != node.operands()[at].node
            };
            let (other, _) = random.choice(dag.nodes().filter(is_alike).collect::<Vec<_>>())?;
            node.set_operand(at, Value::new(other, 0));
            return Some((node, None));
        }
        (Kind::Lane, _) if let Payload::Shuffle(mask) = node.payload() => {
            let mut picks = mask.to_vec();
            let pick = picks[random.usize(..mask.len())].as_mut()?;
            *pick = (*pick + random.u32(1..mask.len().max(2) as u32)) % (2 * mask.len() as u32);
            let picks: Vec<String> =
                picks.iter().map(|pick| pick.map_or("u".to_owned(), |it| it.to_string())).collect();
            return Some((
                retold(
                    &node,
                    NodeText { details: &format!("<{}>", picks.join(",")), ..node.shape().text() },
                ),
                None,
            ));
        }
        (Kind::Flag, _) => {
            let flags = match node.op()? {
                Op::Add | Op::Sub | Op::Mul | Op::Shl => random.choice(["nuw", "nsw"])?,
                Op::Srl | Op::Sra | Op::Udiv | Op::Sdiv => "exact",
                Op::Or => "disjoint",
                Op::ZeroExtend => "nneg",
                _ => return None,
            };
            return node
                .flag_list()
                .is_empty()
                .then(|| (retold(&node, NodeText { flags, ..node.shape().text() }), None));
        }
        (Kind::Condition, Payload::Condition(condition)) => {
            let is_float = dag.type_of(node.operands()[0])?.element().is_float();
            let other = random.choice([
                condition.swapped(),
                condition.inverse(is_float),
                condition.unsigned(),
                condition.toggle_equal(),
            ])?;
            let is_usual = is_float
                || (other.is_equality()
                    || other.is_signed()
                    || (CondCode::Ugt..=CondCode::Ule).contains(&other));
            (is_usual && other != *condition).then(|| {
                retold(operand, NodeText { opcode: other.name(), ..operand.shape().text() })
            })?
        }
        (Kind::Lane | Kind::Constant | Kind::Offset, Payload::Integer(_))
            if matches!(ty, Vt::Int(2..=64)) && !node.types().contains(&Vt::Chain) =>
        {
            let (number, bit) = (operand.payload().integer()?, 1 << random.u32(..ty.bits() - 1));
            let other = match kind {
                Kind::Lane if is_index => number ^ 1,
                Kind::Offset if is_address => number + random.choice([-4, -1, 1, 2, 8])?,
                Kind::Constant if !is_index && !is_start && !is_address => {
                    random.choice([number + 1, number - 1, number ^ bit])?
                }
                _ => return None,
            };
            retold(operand, NodeText { details: &format!("<{other}>"), ..operand.shape().text() })
        }
        _ => return None,
    };
    node.set_operand(at, Value::new(leaf_id, 0));
    Some((node, Some(leaf)))
}

/// The recording up to a step, which also makes these nodes.
fn cut_short(recording: &Recording, last: usize, nodes: Vec<(NodeId, Node)>) -> Recording {
    let mut recorder = Recorder::new(recording.function.clone(), "");
    for span in recording.stages().iter().filter(|span| span.steps.start <= last) {
        recorder.begin_stage(span.stage.clone());
        for (index, step) in recording.steps_in(span.steps.start..span.steps.end.min(last + 1)) {
            for edit in step.edits() {
                match (edit.node_id(), edit.after()) {
                    (Some(id), Some(node)) => recorder.put(id, node.clone()),
                    (Some(id), None) => recorder.remove(id),
                    (None, _) => recorder.set_root(edit.root_after().flatten()),
                }
            }
            nodes
                .iter()
                .filter(|_| index == last)
                .for_each(|(id, node)| recorder.put(*id, node.clone()));
            recorder.commit_shared(Arc::clone(&step.cause), step.subject, None);
        }
    }
    let mut short = recorder.finish();
    (short.facts, short.stand_ins, short.hidden) =
        (recording.facts.clone(), recording.stand_ins.clone(), recording.hidden.clone());
    short
}

/// A trace of one DAG, whose last step is mutated, and the opcode of the node that is.
fn mutant(
    kind: Kind,
    (trace, dag, step): (&Trace, usize, usize),
    random: &mut Rng,
) -> Option<(Trace, Text)> {
    let recording = &trace.recordings[dag];
    let made =
        recording.step(step)?.edits().iter().filter(|edit| {
            edit.before().is_none() && edit.after().is_some_and(|node| !node.is_leaf())
        });
    let id = random.choice(made.collect::<Vec<_>>())?.node_id()?;
    let leaf_id = NodeId(
        recording.steps().flat_map(|step| step.edits()).filter_map(|edit| edit.node_id()).max()?.0
            + 1000,
    );
    let (node, leaf) = mutated(kind, id, &recording.dag_after(step), leaf_id, random)?;
    let opcode = node.opcode().into();
    let nodes = [(id, node)].into_iter().chain(leaf.map(|leaf| (leaf_id, leaf))).collect();
    let mut mutant = Trace::new(trace.source.clone());
    mutant.recordings.push(Arc::new(cut_short(recording, step, nodes)));
    let has_cycle = dagscope_trace::cycle_search::exists(
        mutant.recordings[0].last_dag(),
        dagscope_trace::cycle_search::Glue::OneWay,
    );
    (!has_cycle).then_some((mutant, opcode))
}

#[test]
#[ignore = "needs llc-22 and a solver"]
fn nineteen_of_twenty_mutants_are_caught() {
    let traces = traces(100);
    let (steps, monitor) = (passed_steps(&traces), Monitor::default());
    let mut random = Rng::with_seed(1);
    let mut options = Options::default();
    options.solver_timeout = Some(Duration::from_secs(3));
    let mut counts: BTreeMap<(Kind, &str), usize> = BTreeMap::new();
    for kind in KINDS {
        let mutants = std::iter::repeat_with(|| {
            let place = steps[random.usize(..steps.len())];
            Some((place.2, mutant(kind, place, &mut random)?))
        });
        for (step, (trace, mutated_opcode)) in mutants.flatten().take(MUTANTS_PER_KIND) {
            let (tested, _) =
                Checker::new(&trace, Rigour::Test, &monitor).unwrap().check_step(0, step).unwrap();
            let fate = match tested {
                Judgement::Wrong | Judgement::AddsPoison => "caught",
                // Such as a condition that the target does not have. The original had a meaning.
                Judgement::Unchecked(Unchecked::NoMeaning(opcode)) if opcode == mutated_opcode => {
                    "meaningless"
                }
                _ => match internal::prove_step(&trace, 0, step, &options, &monitor)
                    .unwrap()
                    .unwrap()
                    .0
                {
                    Judgement::Proved => "harmless",
                    Judgement::Wrong | Judgement::AddsPoison => "caught by the solver only",
                    _ => "undecided",
                },
            };
            *counts.entry((kind, fate)).or_default() += 1;
        }
    }
    counts.iter().for_each(|((kind, fate), count)| println!("{kind:?}: {count} {fate}"));
    let count = |wanted: &str| {
        counts
            .iter()
            .filter(|((_, fate), _)| *fate == wanted)
            .map(|(_, count)| count)
            .sum::<usize>()
    };
    let (caught, harmful) = (
        count("caught"),
        KINDS.len() * MUTANTS_PER_KIND - count("harmless") - count("meaningless"),
    );
    println!("{caught} of {harmful} caught by testing");
    assert!(harmful >= 300 && 100 * caught >= 95 * harmful);
}
