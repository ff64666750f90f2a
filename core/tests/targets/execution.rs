//! Running machine code: what goes in and comes out, and how a run that goes wrong ends.

use dagscope_core::Monitor;

use crate::{lower, machines, run};

const PROGRAM: &str = r#"
@text = constant [6 x i8] c"hello\00"
@counter = global i16 40
@table = constant [1 x ptr] [ptr @factorial]

declare void @llvm.memcpy.p0.p0.i32(ptr, ptr, i32, i1)
declare void @llvm.trap()
declare double @sqrt(double)
declare void @unknown()

define i64 @factorial(i64 %n) {
  %last = icmp ult i64 %n, 2
  br i1 %last, label %one, label %more
one:
  ret i64 1
more:
  %less = sub i64 %n, 1
  %callee = load volatile ptr, ptr @table
  %rest = call i64 %callee(i64 %less)
  %product = mul i64 %rest, %n
  ret i64 %product
}
define i16 @count() {
  %old = load i16, ptr @counter
  %new = add i16 %old, 2
  store i16 %new, ptr @counter
  ret i16 %new
}
define i8 @letter(ptr %from, i32 %length) {
  %copy = alloca [8 x i8]
  call void @llvm.memcpy.p0.p0.i32(ptr %copy, ptr %from, i32 %length, i1 false)
  %place = getelementptr i8, ptr %copy, i32 1
  %letter = load i8, ptr %place
  ret i8 %letter
}
define i8 @swap(i8 %a, i8 %b, i8 %turns) {
entry:
  br label %loop
loop:
  %x = phi i8 [ %a, %entry ], [ %y, %loop ]
  %y = phi i8 [ %b, %entry ], [ %x, %loop ]
  %n = phi i8 [ %turns, %entry ], [ %m, %loop ]
  %m = sub i8 %n, 1
  %done = icmp eq i8 %n, 0
  br i1 %done, label %exit, label %loop
exit:
  ret i8 %x
}
define { <2 x float>, i128, i1 } @many(<2 x float> %v, i128 %a, i128 %b, i128 %c, i128 %d, i128 %e, i1 %p) {
  %half = fmul <2 x float> %v, <float 0.5, float 0.25>
  %difference = sub i128 %a, %e
  %first = insertvalue { <2 x float>, i128, i1 } undef, <2 x float> %half, 0
  %second = insertvalue { <2 x float>, i128, i1 } %first, i128 %difference, 1
  %third = insertvalue { <2 x float>, i128, i1 } %second, i1 %p, 2
  ret { <2 x float>, i128, i1 } %third
}
define double @root(double %x) {
  %root = call double @sqrt(double %x)
  ret double %root
}
define i32 @divide(i32 %a, i32 %b) {
  %quotient = sdiv i32 %a, %b
  ret i32 %quotient
}
define void @nothing() {
  ret void
}
define void @halt() {
  call void @llvm.trap()
  unreachable
}
define void @outside() {
  call void @unknown()
  ret void
}
define void @bottomless() {
  %room = alloca [4000 x i8]
  call void @bottomless()
  ret void
}
define void @forever() {
entry:
  br label %loop
loop:
  br label %loop
}
"#;

#[test]
fn every_machine_gives_the_same_results() {
    for target in machines() {
        let executable = lower(PROGRAM, target);
        for (function, arguments, result) in [
            ("factorial", "20", "2432902008176640000"),
            ("count", "", "42"),
            ("@count", "", "42"),
            ("letter", "@text 5", "101"),
            ("swap", "-1 2 4", "255"),
            ("swap", "-1 2 5", "2"),
            ("many", "3 -1 100 0 0 0 0x1c true", "1.5,-0.25,72,1"),
            ("root", "2", "1.4142135623730951"),
            ("divide", "-7 2", "4294967293"),
            ("nothing", "", ""),
        ] {
            assert_eq!(run(&executable, function, arguments), result, "{target} {function}");
        }
        for (function, arguments, complaint) in [
            ("letter", "0 5", "no memory for 5 bytes at address 0x0"),
            ("divide", "1 0", "divides by zero"),
            ("halt", "", "in @halt, %bb.0: `"),
            ("outside", "", "@unknown has no code"),
            ("bottomless", "", "the stack overflows"),
            ("absent", "", "defines no function @absent"),
            ("divide", "1", "@divide(i32, i32) takes 2 arguments, not 1"),
            ("swap", "256 0 0", "`256` does not fit in i8"),
            ("root", "two", "`two` is no f64"),
        ] {
            let error = run(&executable, function, arguments);
            assert!(error.contains(complaint), "{target} {function}: {error}");
        }
    }
}

#[test]
fn an_endless_run_can_be_cancelled() {
    let monitor = Monitor::default();
    monitor.cancel();
    let error = lower(PROGRAM, "riscv32").run("forever", &[""; 0], &monitor).unwrap_err();
    assert!(error.to_string().contains("cancelled"));
}

#[test]
#[ignore = "needs an optimised build"]
fn an_endless_run_ends_at_the_step_limit() {
    let error = run(&lower(PROGRAM, "riscv32"), "forever", "");
    assert!(error.contains("still running after 20000000 instructions"), "{error}");
}
