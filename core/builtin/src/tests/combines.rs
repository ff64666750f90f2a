//! Each combine fires on a small expression, and keeps its value.

use dagscope_trace::isd::Vt;
use dagscope_trace::{Attempt, Monitor, Trace};
use rustc_hash::FxHashSet;

use super::expression::check;
use super::lower;
use crate::{BuiltinOptions, load, why_not};

/// A line that ends in a colon gives a type and a target. Each other line gives the name of a
/// step, and an expression that takes it.
const CASES: &str = include_str!("combines.txt");

/// Whether a step has this name. If a fold in Rust made it, `why_not` must have foretold it.
fn has_step(trace: &Trace, name: &str) -> bool {
    let mut steps = trace.recordings[0].steps().enumerate();
    let Some((index, step)) = steps.find(|(_, step)| &*step.cause.name == name) else {
        return false;
    };
    if trace.recordings[0].stage_of(index).kind() == dagscope_trace::StageKind::Combine
        && step.cause.location.as_ref().unwrap().file.ends_with(".rs")
    {
        let attempts = why_not(trace, 0, index - 1, step.subject.unwrap(), &Monitor::default());
        let attempts = attempts.unwrap();
        let foretells = |own: &Attempt| {
            own.outcome.ends_with(&format!("it would apply, as `{name}`"))
                || own.outcome.ends_with("it would apply") && *own.name == format!("combine {name}")
        };
        assert!(attempts.iter().any(foretells), "{name}: {attempts:#?}");
    }
    true
}

fn cases() -> impl Iterator<Item = (&'static str, &'static str)> {
    CASES.lines().filter_map(|line| line.split_once(' '))
}

#[test]
fn each_combine_fires_and_keeps_the_value() {
    let (mut ty, mut target) = (Vt::I32, "");
    let mut silent = Vec::new();
    for (name, rest) in cases() {
        if let Some(on) = rest.strip_suffix(':') {
            ty = Vt::parse(name).unwrap();
            target = on;
        } else if !has_step(&check(rest, ty, target), name) {
            silent.push(name);
        }
    }
    assert!(silent.is_empty(), "these did not fire: {silent:?}");
}

#[test]
fn every_generic_rule_has_a_case() {
    let covered: FxHashSet<&str> = cases().map(|case| case.0).collect();
    let loaded = load::load(&BuiltinOptions::default(), None).unwrap();
    let generic =
        loaded.rules.all().iter().filter(|rule| rule.location.file.ends_with("generic.rules"));
    let names: Vec<&str> = generic.map(|rule| &*rule.name).collect();
    assert!(names.len() > 50);
    assert_eq!(
        names.into_iter().filter(|name| !covered.contains(name)).collect::<Vec<&str>>(),
        [""; 0]
    );
}

#[test]
fn each_memory_combine_fires_and_keeps_the_value() {
    // The global holds the bytes 0x81, 0x82, … in this order on every target.
    let cases = [
        (
            "dead-load",
            "riscv32",
            "%a = load i32, ptr @g; %r = and i32 %a, 0; store i32 1, ptr @g",
            "0",
        ),
        (
            "forward-store",
            "riscv32",
            "store i32 %x, ptr @g; store i32 1, ptr %p4; %r = load i32, ptr @g",
            "16909060",
        ),
        (
            "forward-store",
            "riscv32",
            "store i32 %x, ptr @g; %b = load i8, ptr %p1; %r = zext i8 %b to i32",
            "3",
        ),
        (
            "forward-store",
            "ppc-spe",
            "store i32 %x, ptr @g; %b = load i8, ptr %p1; %r = zext i8 %b to i32",
            "2",
        ),
        (
            "dead-store",
            "riscv32",
            "store i32 1, ptr @g; store i32 %x, ptr @g; %r = load volatile i32, ptr @g",
            "16909060",
        ),
        (
            "merge-stores",
            "riscv32",
            "store i8 1, ptr @g, align 4; store i8 2, ptr %p1; %r = load volatile i32, ptr @g",
            "2223178241",
        ),
        (
            "merge-stores",
            "ppc-spe",
            "store i8 2, ptr %p1; store i8 1, ptr @g, align 4; %r = load volatile i32, ptr @g",
            "16941956",
        ),
        (
            "pack-lanes",
            "riscv32",
            "%v = load <9 x i7>, ptr @g; %e = extractelement <9 x i7> %v, i32 1; %r = zext i7 %e to i32",
            "5",
        ),
        ("store-unchanged", "riscv32", "%r = load i32, ptr @g; store i32 %r, ptr @g", "2223211137"),
        ("store-undef", "riscv32", "store i32 undef, ptr @g; %r = add i32 %x, 1", "16909061"),
        (
            "extending-load",
            "riscv32",
            "%b = load i8, ptr %p1; %r = sext i8 %b to i32",
            "4294967170",
        ),
        (
            "narrow-load",
            "riscv32",
            "%a = load i32, ptr @g; %s = lshr i32 %a, 8; %r = and i32 %s, 255",
            "130",
        ),
        (
            "narrow-load",
            "ppc-spe",
            "%a = load i32, ptr @g; %s = lshr i32 %a, 8; %r = and i32 %s, 255",
            "131",
        ),
        (
            "truncating-store",
            "riscv32",
            "%b = trunc i32 %x to i8; store i8 %b, ptr @g; %r = load i32, ptr @g",
            "2223211012",
        ),
        ("merge-token-factors", "avr", "store i64 1, ptr @g; %r = load volatile i32, ptr @g", "1"),
        (
            "post-indexed",
            "avr",
            "%q = load volatile ptr, ptr @p; %b = load i8, ptr %q; %n = getelementptr i8, ptr %q, i32 1; store ptr %n, ptr @p; %r = zext i8 %b to i32",
            "129",
        ),
        (
            "pre-indexed",
            "avr",
            "%q = load volatile ptr, ptr @e; %n = getelementptr i8, ptr %q, i32 -1; %b = load i8, ptr %n; store ptr %n, ptr @e; %r = zext i8 %b to i32",
            "136",
        ),
    ];
    for (name, target, body, expected) in cases {
        let text = format!(
            "@g = global [8 x i8] c\"\\81\\82\\83\\84\\85\\86\\87\\88\", align 8\n@p = global ptr @g\n\
             @e = global ptr getelementptr (i8, ptr @g, i32 8)\ndefine i32 @f(i32 %x) {{\n\
             %p1 = getelementptr i8, ptr @g, i32 1\n%p4 = getelementptr i8, ptr @g, i32 4\n{}\nret i32 %r\n}}\n",
            body.replace("; ", "\n")
        );
        let executable = lower(&text, target);
        assert!(has_step(&executable.trace, name), "{name} on {target}");
        let result = executable.run("f", &["0x01020304"], &Monitor::default());
        assert_eq!(result.as_deref(), Ok(expected), "{name} on {target}");
    }
}

#[test]
fn a_sum_with_the_same_constant_does_not_step_a_constant_pointer() {
    let text = "define i64 @f(i64 %x) {
        %v = load volatile i64, ptr inttoptr (i64 8 to ptr)
        %r = add i64 %x, 8
        ret i64 %r
    }";
    assert!(!has_step(&lower(text, "aarch64").trace, "post-indexed"));
}
