//! The build stage, as a user sees it.

use dagscope_core::Input;
use dagscope_trace::{DagStage, Recording};

use crate::corpus::lower_cleanly;
use crate::machine::{Machine, TARGETS, options};

fn first_dag(recording: &Recording) -> String {
    recording.dag_before(recording.stage(DagStage::Build).unwrap().steps.end).to_text()
}

#[test]
fn each_instruction_is_a_step_and_its_nodes_know_its_line() {
    let text = "declare signext i8 @g(i64)
        define i8 @f(ptr %p) {
          %x = load i64, ptr %p
          %y = call i8 @g(i64 %x)
          ret i8 %y
        }";
    let trace = lower_cleanly(&Input::text("t.ll", text), "riscv32");
    let recording = &trace.recordings[0];
    let steps: Vec<_> =
        recording.steps().take(recording.stage(DagStage::Build).unwrap().steps.end).collect();
    let names: Vec<&str> = steps.iter().map(|step| &*step.cause.name).collect();
    assert_eq!(names, ["build-argument", "build-load", "build-call", "build-ret"]);
    assert!(steps[1].cause.reason.starts_with("`%x = load i64, ptr %p` becomes a load"));
    for (line, step) in (2..).zip(steps) {
        let subject = step.edits().iter().find(|edit| edit.node_id() == step.subject).unwrap();
        assert_eq!(subject.after().unwrap().ir_line(), Some(line));
    }
    let dag = first_dag(recording);
    for node in ["callseq_start", "extract_element", "RISCVISD::CALL", "callseq_end", "AssertSext"]
    {
        assert!(dag.contains(node), "no {node} in\n{dag}");
    }
}

#[test]
fn what_cannot_be_lowered_is_named_with_its_line() {
    let cases = [
        ("%x = fadd half 1.0, 1.0", "the type half"),
        ("%x = zext i32 %n to i256", "the type i256"),
        ("%x = alloca i8, i32 %n", "an alloca of variable size"),
        ("%x = load [99999999999 x i8], ptr null", "over 1024 scalars"),
        ("%x = call i32 @llvm.arm.qadd(i32 %n, i32 %n)", "the intrinsic @llvm.arm.qadd"),
        ("%x = call i32 @llvm.ctpop.i32()", "@llvm.ctpop.i32 with these types"),
    ];
    for (instruction, cause) in cases {
        let text = format!(
            "define void @bad(i32 %n) {{\n{instruction}\nret void }}\ndefine void @good() {{ ret void }}"
        );
        let input = Input::text("t.ll", &text);
        let trace = dagscope_core::open(&input, &options("avr"), &Default::default()).unwrap();
        let message = trace.diagnostics[0].to_string();
        assert!(message.starts_with("t.ll:2:1: ") && message.contains(cause), "{message}");
        assert_eq!(&*trace.recordings[0].function, "good");
    }
}

/// What the random programs leave out.
#[test]
fn rarer_constructs_compute_what_they_should() {
    let text = r#"
        @table = constant [2 x i32] [i32 0, i32 trunc (i64 sub (i64 ptrtoint (ptr @word to i64), i64 ptrtoint (ptr @table to i64)) to i32)]
        @word = global [3 x i16] [i16 5, i16 6, i16 7], align 8
        @same = alias [3 x i16], ptr @word
        define i16 @relative() {
          %p = call ptr @llvm.load.relative.i32(ptr @table, i32 4)
          %x = load i16, ptr %p
          %y = load i16, ptr getelementptr (i16, ptr @same, i32 2)
          %r = mul i16 %x, %y
          ret i16 %r
        }
        define i16 @gather() {
          %all = getelementptr i16, ptr @word, <2 x i8> <i8 2, i8 1>
          %p = extractelement <2 x ptr> %all, i32 1
          %start = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -8)
          %x = load i16, ptr %p
          %y = load i16, ptr %start
          %r = mul i16 %x, %y
          ret i16 %r
        }
        define i8 @nested() {
          %flag = call i1 @llvm.is.constant.i32(i32 1)
          %a = insertvalue { i8, [2 x { i1, i8 }] } zeroinitializer, i8 9, 1, 1, 1
          %b = select i1 %flag, { i8, [2 x { i1, i8 }] } undef, { i8, [2 x { i1, i8 }] } %a
          %row = extractvalue { i8, [2 x { i1, i8 }] } %b, 1
          %x = extractvalue [2 x { i1, i8 }] %row, 1, 1
          %r = call i8 @llvm.expect.i8(i8 %x, i8 0)
          ret i8 %r
        }
        define i32 @unwinding() personality ptr @nested {
          %x = invoke i8 @nested() to label %ok unwind label %pad
        pad:
          %e = landingpad i32 cleanup
          resume i32 %e
        ok:
          %n = zext i8 %x to i32
          %power = call float @llvm.powi.f32.i32(float 2.0, i32 %n)
          %inverse = call float @llvm.powi.f32.i32(float %power, i32 -1)
          %three = fmul float %inverse, 1536.0
          %r = fptosi float %three to i32
          ret i32 %r
        }"#;
    for target in TARGETS {
        let machine = Machine::new(&Input::text("t.ll", text), target).unwrap();
        for (function, result) in
            [("relative", 35), ("gather", 30), ("nested", 9), ("unwinding", 3)]
        {
            assert_eq!(machine.run(function, &[]), Ok(result), "{function} on {target}");
        }
    }
}
