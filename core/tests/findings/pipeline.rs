//! In the built-in pipeline, wrong rules are caught around libcalls and on vectors too.

use dagscope_core::{Input, Monitor, Options, open};
use dagscope_trace::{DagStage, Trace};

use crate::kinds;

/// Lowers `T f(T %x, T %y, ptr %p)`, whose body computes `%r` and has `;` for a new line.
fn lower(target: &str, lines: &str, ty: &str, body: &str) -> Trace {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("test.target");
    std::fs::write(&file, format!("extends {target}\n{}", lines.replace('\'', "\""))).unwrap();
    let mut options = Options::default();
    options.builtin.target = Some(file.display().to_string());
    let body = body.replace("; ", "\n");
    let ir = format!("define T @f(T %x, T %y, ptr %p) {{\n{body}\nret T %r\n}}").replace('T', ty);
    open(&Input::text("test.ll", &ir), &options, &Monitor::default()).unwrap()
}

/// The names of the steps that were not checked, less the selection of calls and returns.
fn unchecked(trace: &Trace) -> Vec<&str> {
    let steps = trace.recordings[0].steps().enumerate();
    let left_out = steps.filter(|(index, step)| {
        *trace.recordings[0].stage_of(*index) != DagStage::Build
            && !step.edits().is_empty()
            && !trace.checks.has_passed(0, *index)
    });
    let names = left_out.map(|(_, step)| &*step.cause.name);
    names.filter(|name| !matches!(*name, "call" | "return")).collect()
}

/// The first of `choices`, put for the `?` in `lines`, is right, and the second is blamed on `step`.
#[track_caller]
fn assert_caught(target: &str, lines: &str, choices: [&str; 2], ty: &str, body: &str, step: &str) {
    let [right, wrong] = choices.map(|choice| lower(target, &lines.replace('?', choice), ty, body));
    assert_eq!(kinds(&right), [""; 0], "{lines}");
    let fired = right.recordings[0].steps().position(|fired| *fired.cause.name == *step);
    assert!(right.checks.has_passed(0, fired.expect(lines)), "{lines}");
    assert_eq!(kinds(&wrong), ["miscompile"], "{lines}");
    let blamed = wrong.recordings[0].step(wrong.findings[0].step.unwrap()).unwrap();
    assert_eq!(&*blamed.cause.name, step);
}

#[test]
fn a_wrong_rule_is_caught_on_either_side_of_a_libcall() {
    let sub = "pattern it 'r' (sub:i16 x y) => (SUBWRdRr ?)";
    let after = "%a = udiv T %x, %y; %r = sub T %a, %y";
    assert_caught("avr", sub, ["x y", "y x"], "i16", after, "it");
    let before = "%a = sub T %x, %y; %r = udiv T %a, %y";
    assert_caught("avr", sub, ["x y", "y x"], "i16", before, "it");

    let sub = "pattern it 'r' (sub:i32 x y) => (SUB ?)";
    let soft_float = "%a = sitofp T %x to double; %b = fmul double %a, 0.75; \
                      %c = fptosi double %b to T; %r = sub T %c, %y";
    assert_caught("riscv32", sub, ["x y", "y x"], "i32", soft_float, "it");
}

#[test]
fn a_call_to_the_wrong_routine_is_caught() {
    let body = "%r = sdiv T %x, %y";
    assert_caught(
        "xcore",
        "libcall __divdi3 ?",
        ["__divdi3", "__udivdi3"],
        "i64",
        body,
        "libcall-sdiv",
    );
    // The two differ only for a NaN.
    let body = "%c = fcmp ogt T %x, %y; %r = select i1 %c, T 1.0, T 2.0";
    assert_caught(
        "riscv32",
        "libcall __gtsf2 ?",
        ["__gesf2", "__ltsf2"],
        "float",
        body,
        "soften-setcc",
    );
}

#[test]
fn a_call_that_is_not_understood_hides_only_its_own_step() {
    let body = "%a = udiv T %x, %y; %r = sub T %a, %y";
    let renamed = "libcall __udivhi3 divide";
    assert_eq!(unchecked(&lower("avr", renamed, "i16", body)), ["libcall-udiv"]);
    let lines = format!("{renamed}\npattern it 'r' (sub:i16 x y) => (SUBWRdRr ?)");
    assert_caught("avr", &lines, ["x y", "y x"], "i16", body, "it");

    // Its eight registers hold as many bits as two arguments, but the first points to the result.
    let wide = lower("riscv32", "", "i128", "%r = udiv T %x, %y");
    assert!(kinds(&wide).is_empty() && unchecked(&wide).contains(&"libcall-udiv"));
}

#[test]
fn a_wrong_rule_is_caught_on_vectors() {
    let rule = "combine it 'r' (sub x (add x y)) if is_vector(x) => (sub ?)";
    let body = "%v = load T, ptr %p; %a = add T %x, %v; %b = sub T %x, %a; \
                %r = shufflevector T %b, T %y, <4 x i32> <i32 3, i32 4, i32 poison, i32 0>";
    assert_caught("riscv32", rule, ["x (add y x)", "(add y x) x"], "<4 x i16>", body, "it");
}

#[test]
fn taking_vectors_apart_is_checked_in_both_byte_orders() {
    let body = "%v = load T, ptr %p; %c = icmp slt T %v, %x; %s = select <4 x i1> %c, T %v, T %y; \
                %w = bitcast T %s to <2 x i32>; %i = extractelement T %y, i32 1; \
                %k = and i16 %i, 1; %e = extractelement <2 x i32> %w, i16 %k; \
                %t = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %w); %u = xor i32 %e, %t; \
                %n = insertelement <2 x i32> %w, i32 %u, i16 %k; %r = bitcast <2 x i32> %n to T; \
                store T %r, ptr %p";
    for target in ["riscv32", "ppc-spe"] {
        let trace = lower(target, "", "<4 x i16>", body);
        assert_eq!((kinds(&trace), unchecked(&trace)), (vec![], vec![]), "{target}");
    }
}

#[test]
fn a_scaled_offset_hides_no_update_in_place() {
    let body = "%q = getelementptr T, ptr %p, i32 2; %v = load T, ptr %q; %r = sub T %v, %x; \
                store T %r, ptr %q";
    let rule = "pattern it 'r' (sub:i32 x y) => (SUBWrr ?)";
    assert_caught("aarch64", rule, ["x y", "y x"], "i32", body, "it");
    assert_eq!(unchecked(&lower("aarch64", "", "i32", body)), [""; 0]);
}
