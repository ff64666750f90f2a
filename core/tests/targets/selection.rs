//! Patterns: which is chosen, why the others are not, and the founding report on SPE.

use dagscope_builtin::why_not;
use dagscope_core::{Monitor, Options};
use dagscope_trace::{Attempt, DagStage, FailureKind, Trace};

use crate::{kinds, lower, lower_for_text, lower_with, machine_code, read, run, step_named};

const ADD: &str = "define i32 @f(i32 %x) { %y = add i32 %x, 4096\n ret i32 %y }";

fn told(attempts: &[Attempt]) -> Vec<String> {
    attempts.iter().map(|attempt| format!("{}: {}", attempt.name, attempt.outcome)).collect()
}

#[test]
fn a_step_keeps_the_patterns_that_were_rejected() {
    let executable = lower(ADD, "riscv32");
    let step = step_named(executable.trace(), "add").unwrap();
    let attempts = &step.detail.as_ref().unwrap().attempts;
    assert_eq!(told(attempts), ["addi: 4096 does not fit in 12 signed bits"]);
    assert_eq!(&*attempts[0].location.as_ref().unwrap().file, "assets/targets/riscv32.target");
}

#[test]
fn cannot_select_lists_the_nearest_miss_first() {
    let target = "extends riscv32
remove pattern add
pattern fused \"r\" (add (mul x y) z) => (ADD (MUL x y) z)
pattern narrow \"r\" (add:i8 x y) => (ADD x y)";
    let executable = lower_for_text(ADD, target).unwrap();
    let recording = &executable.trace().recordings[0];
    let failure = recording.failure.as_ref().unwrap();
    assert_eq!(failure.kind, FailureKind::CannotSelect);
    assert_eq!(recording.last_form(failure.node.unwrap()).unwrap().opcode(), "add");
    let told = told(&failure.attempts);
    assert_eq!(told[0], "addi: 4096 does not fit in 12 signed bits");
    assert!(told[1].ends_with("is `CopyFromReg`, not `mul`"), "{told:?}");
    assert!(told[2].ends_with("has type i32, not i8"), "{told:?}");
    assert!(run(&executable, "f", "1").contains("could not be lowered"));
}

#[test]
fn a_rule_with_an_ill_typed_result_does_not_apply() {
    let target =
        "extends avr\npattern narrow \"r\" (add x y:const) if eq(y, 4096) => (ADDRdRr x y)";
    let executable = lower_for_text(&ADD.replace("i32", "i16"), target).unwrap();
    let step = step_named(executable.trace(), "add-immediate-i16").unwrap();
    let told = told(&step.detail.as_ref().unwrap().attempts);
    assert_eq!(told[0], "narrow: it matches, but operand 1 of `ADDRdRr` cannot have type i16");
    assert_eq!(run(&executable, "f", "1"), "4097");
}

#[test]
fn no_generic_node_is_made_from_types_that_it_cannot_take() {
    let ir = "define i32 @f(i32 %x) { %y = xor i32 %x, 5\n ret i32 %y }";
    for (result, complaint) in [
        ("(fadd x x)", "`fadd` cannot give i32 from i32, i32"),
        ("(build_pair:i32 x x)", "`build_pair` cannot give i32 from i32, i32"),
        ("(sign_extend_inreg x i64)", "`sign_extend_inreg` cannot give i32 from i32, i64"),
        ("(zero_extend (bswap (truncate:i4 x)))", "`bswap` cannot give i4 from i4"),
        ("(zero_extend (zero_extend:i64 x))", "`zero_extend` cannot give i32 from i64"),
        ("(extract_vector_elt x 1)", "`extract_vector_elt` cannot give i32 from i32, i32"),
        ("(vecreduce_fadd (bitcast:v1i32 x))", "`vecreduce_fadd` cannot give i32 from v1i32"),
        ("(select (bitcast:f32 x) x x)", "operand 1 of `select` cannot have type f32"),
    ] {
        let target = format!("extends riscv32\ncombine it \"r\" (xor x 5) => {result}");
        let executable = lower_for_text(ir, &target).unwrap();
        assert_eq!(run(&executable, "f", "1"), "4", "{result}");
        let told = told(&ask(executable.trace(), "xor"));
        assert!(told.contains(&format!("combine it: it matches, but {complaint}")), "{told:?}");
    }
}

#[test]
fn an_immediate_that_overflows_its_field_is_a_miscompile() {
    let target = "extends riscv32\npattern addi \"r\" (add x c:const) => (ADDI x c)";
    let executable = lower_for_text(ADD, target).unwrap();
    assert_eq!(kinds(executable.trace()), ["miscompile"]);
    assert_eq!(run(&executable, "f", "1"), "1");
}

/// About the `opcode` node of the last DAG, at the end of its first combine.
fn ask(trace: &Trace, opcode: &str) -> Vec<Attempt> {
    let dag = trace.recordings.len() - 1;
    let step = trace.recordings[dag].stage(DagStage::Combine1).unwrap().steps.end - 1;
    let then = trace.recordings[dag].dag_after(step);
    let (node, _) = then.nodes().find(|(_, node)| node.opcode() == opcode).unwrap();
    why_not(trace, dag, step, node, &Monitor::default()).unwrap()
}

#[test]
fn why_not_answers_from_the_trace_alone() {
    let ir = "define i32 @f(i32 %x) { br label %next\nnext: %y = mul i32 %x, 1000\n ret i32 %y }";
    let target = "extends riscv32
action mul i32 libcall \"No multiplier.\"
combine shift \"r\" (mul x c:const) if pow2(c) => (shl x log2(c))";
    let attempts = ask(lower_for_text(ir, target).unwrap().trace(), "mul");
    let told = told(&attempts);
    assert_eq!(told[0], "action: libcall: No multiplier.");
    assert_eq!(attempts[0].location.as_ref().unwrap().line, 2);
    assert!(told.contains(&"combine shift: 1000 is not a power of two".to_owned()), "{told:?}");
    assert_eq!(told.last().unwrap(), "pattern mul: it matches");
}

#[test]
fn the_spe_sample_copies_across_classes_at_the_pattern() {
    let executable =
        lower_with(&read("sample_inputs/spe-extload-copy.ll"), &Options::default()).unwrap();
    let trace = executable.trace();
    assert_eq!(kinds(trace)[0], "cross-class-copy");
    let location = trace.findings[0].location.as_ref().unwrap();
    let line = trace.file(&location.file).unwrap().text.lines().nth(location.line as usize - 1);
    assert!(line.unwrap().starts_with("pattern extloadf32"));
}

#[test]
fn the_spe_remedies_come_out_as_the_sample_says() {
    let ir = read("sample_inputs/spe-extload-copy.ll");
    for (target, instruction, found) in [
        ("ppc-spe-extload-subreg", "SUBREG_TO_REG", &["miscompile"][..]),
        ("ppc-spe", "EFDCFS", &[]),
        ("ppc-spe-extload-expand", "EFDCFS", &[]),
    ] {
        let executable = lower(&ir, target);
        let trace = executable.trace();
        assert_eq!(kinds(trace), found, "{target}");
        assert!(machine_code(trace).contains(instruction), "{target}");
        assert_eq!(step_named(trace, "extloadf32").is_none(), target.ends_with("expand"));
        assert_eq!(
            run(&executable, "length_squared", "3 4"),
            if found.is_empty() { "25.0" } else { "0.0" }
        );
    }
}
