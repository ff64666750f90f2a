//! The examples in the manual do what it says.

use dagscope_builtin::BuiltinTarget;

use crate::{kinds, lower_for_text, machine_code, machines, read, run, step_named};

/// The code blocks of a page that are marked with `language`, joined.
fn blocks(page: &str, language: &str) -> String {
    let page = read(page);
    let opening = format!("{language}\n");
    let blocks: String =
        page.split("```").filter_map(|block| block.strip_prefix(&opening)).collect();
    assert!(!blocks.is_empty());
    blocks
}

#[test]
fn the_target_from_nothing_works_and_breaks_as_told() {
    let (tiny, gcd) = (blocks("docs/targets.md", "tiny"), blocks("docs/targets.md", "llvm"));
    let executable = lower_for_text(&gcd, &tiny).unwrap();
    assert_eq!(kinds(executable.trace()), [""; 0]);
    assert_eq!(run(&executable, "gcd", "30000000000 42"), "6");

    let unbranching = lower_for_text(&gcd, &tiny.replace("pattern brcond", "# ")).unwrap();
    assert_eq!(kinds(unbranching.trace()), ["cannot-select"]);
    let wrong = tiny.clone() + "pattern wrong \"Wrong.\" (or:i32 x y) if eq(0, 0) => (AND x y)";
    assert_eq!(kinds(lower_for_text(&gcd, &wrong).unwrap().trace()), ["miscompile"]);
}

#[test]
fn the_target_from_nothing_takes_every_width() {
    let ir = "define double @f(i8 %a, i128 %b, float %x) {
        %slot = alloca i16
        %short = sext i8 %a to i16
        store volatile i16 %short, ptr %slot
        %again = load volatile i16, ptr %slot
        %wide = sext i16 %again to i128
        %product = mul i128 %wide, %b
        %high = ashr i128 %product, 70
        %float = sitofp i128 %high to float
        %less = fcmp olt float %float, %x
        %least = select i1 %less, float %float, float %x
        %double = fpext float %least to double
        ret double %double
    }";
    let executable = lower_for_text(ir, &blocks("docs/targets.md", "tiny")).unwrap();
    assert_eq!(kinds(executable.trace()), [""; 0]);
    assert_eq!(run(&executable, "f", &format!("-3 {} 2.5", 5u128 << 70)), "-15.0");
}

#[test]
fn the_extending_target_and_the_rules_take_effect() {
    let ir = "declare i32 @llvm.abs.i32(i32, i1)
    define i32 @f(i32 %x, i32 %y) {
        %not = xor i32 %y, -1
        %and = and i32 %x, %not
        %product = mul i32 %and, %y
        %scaled = mul i32 %product, 8
        %size = call i32 @llvm.abs.i32(i32 %scaled, i1 false)
        ret i32 %size
    }";
    let text = blocks("docs/targets.md", "target") + &blocks("docs/rules.md", "rules");
    let executable = lower_for_text(ir, &text).unwrap();
    let trace = executable.trace();
    assert!(machine_code(trace).contains("ANDN") && machine_code(trace).contains("&__mulsi3"));
    let shift = &step_named(trace, "mul-pow2").unwrap().cause;
    assert_eq!(&*shift.reason, "Multiplying by 8 is a left shift by 3.");
    assert!(shift.location.as_ref().unwrap().file.ends_with("test.target"));
    assert!(step_named(trace, "abs").is_some());
    assert_eq!(run(&executable, "f", "7 -3"), "48");
}

#[test]
fn starting_points_load_also_with_their_advice_taken() {
    let ir = "define i32 @f(i32 %x) { %y = mul i32 %x, 8\n ret i32 %y }";
    for target in machines().map(|name| BuiltinTarget::named(name).unwrap()) {
        for text in [&target.starting_point(), target.text()] {
            assert_eq!(run(&lower_for_text(ir, text).unwrap(), "f", "5"), "40");
        }
    }
    let mut text = BuiltinTarget::named("riscv32").unwrap().starting_point();
    for start in ["action", "combine", "remove", "instruction", "pattern", "  ("] {
        text = text.replace(&format!("\n# {start}"), &format!("\n{start}"));
    }
    let executable = lower_for_text(ir, &text).unwrap();
    assert!(machine_code(executable.trace()).contains("&__mulsi3"));
    assert_eq!(run(&executable, "f", "5"), "40");
}
