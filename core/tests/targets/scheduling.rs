//! Schedules, checked against the DAG without the scheduler's help, and the remedy that splits glue.

use std::collections::HashMap;

use dagscope_builtin::Executable;
use dagscope_trace::{DagStage, EdgeKind, NodeId, Recording};

use crate::{kinds, lower, lower_with, machines, options, run, step_named};

/// The store must run between the halves of the sum, and with it whatever `BETWEEN` is.
const KNOT: &str = "@byte = global i8 0
define i16 @f(ptr %out, i16 %low, i32 %bias) {
  %next = getelementptr i8, ptr %out, i16 1
  %address = ptrtoint ptr %next to i16
  %mixed = BETWEEN
  %high = zext i16 %mixed to i32
  %top = shl i32 %high, 16
  %bottom = zext i16 %low to i32
  %word = or i32 %top, %bottom
  %sum = add i32 %word, %bias
  %byte = trunc i32 %sum to i8
  store i8 %byte, ptr %out
  %up = lshr i32 %sum, 16
  %result = trunc i32 %up to i16
  ret i16 %result
}";

fn knot(between: &str, switch: &str, value: &str) -> Executable {
    let mut options = options("avr");
    options.builtin.switches.push((switch.to_owned(), value.to_owned()));
    lower_with(&KNOT.replace("BETWEEN", between), &options).unwrap()
}

fn check_order(recording: &Recording, keeps_glue: bool) {
    let (dag, schedule) = (recording.last_dag(), recording.schedule.as_ref().unwrap());
    let order: Vec<NodeId> =
        schedule.order.iter().flat_map(|unit| schedule.units[*unit].nodes.clone()).collect();
    let place: HashMap<NodeId, usize> = order.iter().copied().zip(0..).collect();
    assert_eq!(place.len(), order.len());
    for (id, node) in dag.nodes().filter(|(_, node)| !node.operands().is_empty()) {
        for operand in node.operands().iter().filter(|operand| place.contains_key(&operand.node)) {
            assert!(place[&operand.node] < place[&id]);
            if keeps_glue && dag.edge_kind(*operand) == EdgeKind::Glue {
                assert_eq!(place[&operand.node] + 1, place[&id]);
            }
        }
    }
    let opcodes = order.iter().map(|id| dag.node(*id).unwrap().opcode());
    let brackets: Vec<&str> = opcodes.filter(|opcode| opcode.starts_with("ADJCALLSTACK")).collect();
    assert!(brackets.chunks(2).all(|pair| pair == ["ADJCALLSTACKDOWN", "ADJCALLSTACKUP"]));

    let details = || recording.steps().filter_map(|step| step.detail.as_deref());
    let picks: Vec<usize> = details().rev().filter_map(|detail| detail.picked).collect();
    assert_eq!(picks, schedule.order);
    assert!(details().all(|detail| detail.picked.is_none_or(|unit| detail.ready.contains(&unit))));
    assert!(
        details().flat_map(|detail| detail.emitted.clone()).eq(0..recording.instructions.len())
    );
}

#[test]
fn independent_libcalls_do_not_overlap() {
    let ir = "define i128 @f(i128 %a, i128 %b, i128 %c) {
        %x = udiv i128 %a, %b
        %y = srem i128 %c, %a
        %z = udiv i128 %c, %x
        %sum = add i128 %z, %y
        ret i128 %sum
    }";
    for target in machines() {
        let executable = lower(ir, target);
        check_order(&executable.trace().recordings[0], true);
        assert_eq!(run(&executable, "f", "1000 10 123456"), (1234 + 456).to_string(), "{target}");
    }
}

#[test]
fn a_pseudo_cycle_leaves_its_units_and_no_order() {
    let executable = knot("add i16 %address, 0", "glue-groups", "keep");
    let recording = &executable.trace().recordings[0];
    let schedule = recording.schedule.as_ref().unwrap();
    assert!(schedule.order.is_empty() && schedule.units.iter().any(|unit| unit.nodes.len() == 2));
    assert!(!recording.stage(DagStage::Schedule).unwrap().complete);
    assert_eq!(kinds(executable.trace()), ["glue-cycle"]);
}

#[test]
fn a_split_group_is_right_unless_the_carry_is_said_to_be_clobbered() {
    for (between, is_clobbered) in
        [("add i16 %address, 0", false), ("xor i16 %address, %low", true)]
    {
        let (split, reference) =
            (knot(between, "glue-groups", "split"), knot(between, "carry", "compare"));
        let trace = split.trace();
        check_order(&trace.recordings[0], false);
        let reason = &step_named(trace, "split-glue-group").unwrap().cause.reason;
        assert!(
            reason.contains(if is_clobbered { "(EORWRdRr) clobbers" } else { "survives" }),
            "{reason}"
        );
        assert_eq!(
            trace.diagnostics.iter().any(|own| own.message.contains("clobbers the carry")),
            is_clobbered
        );
        let agrees = |arguments| run(&split, "f", arguments) == run(&reference, "f", arguments);
        assert_eq!(["@byte 1 1", "@byte 0xffff 1"].into_iter().all(agrees), !is_clobbered);
    }
}

#[test]
fn a_wide_block_records_short_ready_lists() {
    let stores: String = (0..100).map(|n| format!("store i32 {n}, ptr @g{n}\n")).collect();
    let globals: String = (0..100).map(|n| format!("@g{n} = global i32 0\n")).collect();
    let loads: String = (0..100).map(|n| format!("%v{n} = load i32, ptr @g{n}\n")).collect();
    let sums: String = (0..100).map(|n| format!("%s{} = xor i32 %s{n}, %v{n}\n", n + 1)).collect();
    let ir = format!(
        "{globals}define i32 @f(i32 %s0) {{\n{loads}br label %next\nnext:\n{stores}{sums}ret i32 %s100 }}"
    );
    let executable = lower(&ir, "pred32");
    let recordings = &executable.trace().recordings;
    recordings.iter().for_each(|recording| check_order(recording, true));
    let lengths = recordings[0].steps().filter_map(|step| Some(step.detail.as_ref()?.ready.len()));
    assert_eq!(lengths.max(), Some(32));
}
