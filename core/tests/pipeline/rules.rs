//! A user's faulty rule or action ends in a finding, with every step so far.

use dagscope_core::{Input, Monitor, open};
use dagscope_trace::{DagStage, Trace};

use crate::{faults, is_emitted, lower, options, sample};

const MODULE: &str = "define i32 @f(i32 %x, i32 %y) {\n  %r = mul i32 %x, %y\n  ret i32 %r\n}\n\
                      define i32 @g(i32 %x) {\n  ret i32 %x\n}\n";

/// The trace on riscv32 with these lines added. Only the first function is to fail.
fn with_lines(lines: &str) -> Trace {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("faulty.target");
    std::fs::write(&path, format!("target faulty \"Faulty\"\nextends riscv32\n{lines}\n")).unwrap();
    let trace = lower(&Input::text("test.ll", MODULE), &[path.to_str().unwrap()]);
    assert!(!is_emitted(&trace.recordings[0]) && is_emitted(&trace.recordings[1]));
    trace
}

#[test]
fn a_combine_that_undoes_itself_is_stopped_early() {
    let trace = with_lines("combine turn \"Turn it round.\" (mul x y) => (mul y x)");
    assert_eq!(faults(&trace), ["combiner-loop"]);
    assert!(trace.recordings[0].step_count() < 200);
}

#[test]
fn a_combine_that_grows_the_dag_meets_the_step_budget() {
    let trace = with_lines("combine grow \"Grow.\" (mul x y) => (mul (smin x (smax x y)) y)");
    assert_eq!(faults(&trace), ["combiner-loop"]);
}

#[test]
fn a_lowering_that_undoes_itself_is_a_legalizer_loop() {
    let trace = with_lines(
        "action mul i32 custom \"Turn.\"\ncustom turn \"Turn it round.\" (mul x y) => (mul y x)",
    );
    assert_eq!(faults(&trace), ["legalizer-loop"]);
}

#[test]
fn an_action_that_cannot_be_done_aborts_the_legalizer() {
    let trace = with_lines("action mul i32 promote \"There is nothing wider.\"");
    assert_eq!(faults(&trace), ["legalizer-abort"]);
    assert_eq!(trace.recordings[0].stages().last().unwrap().stage, DagStage::LegalizeOps);
}

#[test]
fn only_what_a_wider_type_can_do_is_promoted() {
    let outcome = |action: &str, body: &str| {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("promoting.target");
        std::fs::write(&path, format!("extends aarch64\naction {action} promote \"r\"")).unwrap();
        let text = format!("define void @f(i64 %x, i32 %y, ptr %p) {{\n{body}\nret void }}");
        faults(&lower(&Input::text("test.ll", &text), &[path.to_str().unwrap()]))
    };
    let extend = "%n = trunc i64 %x to i8\n%r = sext i8 %n to i64\nstore i64 %r, ptr %p";
    assert_eq!(outcome("sign_extend_inreg i8", extend), [""; 0]);
    assert_eq!(outcome("ConstantFP f32", "store float 1.5, ptr %p"), ["legalizer-abort"]);
    let cast = "%r = bitcast i32 %y to float\nstore float %r, ptr %p";
    assert_eq!(outcome("bitcast f32", cast), ["legalizer-abort"]);
    let narrow = "%n = trunc i64 %x to i32\n%r = mul i32 %n, %y\nstore i32 %r, ptr %p";
    assert_eq!(outcome("truncate i32", narrow), ["legalizer-abort"]);
    let sign = "%s = bitcast i32 %y to float\n%r = call float @llvm.copysign.f32(float 2.0, float %s)\n\
                store float %r, ptr %p";
    assert_eq!(outcome("fcopysign f32", sign), [""; 0]);
}

#[test]
fn an_illegal_type_made_too_late_is_reported() {
    let trace = with_lines(
        "combine widen \"Too late.\" (mul:i32 x y) if !before_legal_ops()\n  \
         => (truncate (mul (zero_extend:i64 x) (zero_extend:i64 y)))",
    );
    assert_eq!(faults(&trace)[0], "illegal-after-legalization");
}

#[test]
fn an_unknown_switch_or_value_is_refused_with_the_choices() {
    for (setting, choice) in [("cary=glue", "carry"), ("carry=flag", "compare")] {
        let error = open(&sample("avr-copy-loop.ll"), &options(&[setting]), &Monitor::default())
            .unwrap_err();
        assert!(error.diagnostics()[0].help.as_ref().unwrap().contains(choice), "{error}");
    }
}

#[test]
fn every_listed_switch_value_is_accepted_and_documented() {
    let manual = std::fs::read_to_string(crate::samples().join("../docs/pipeline.md")).unwrap();
    for switch in dagscope_builtin::switches() {
        for value in switch.values {
            let setting = format!("{}={}", switch.name, value.name);
            crate::assert_healthy(&lower(&sample("riscv32-wide-add.ll"), &[&setting]));
            assert!(manual.contains(&setting), "{setting}");
        }
    }
}
