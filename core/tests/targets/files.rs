//! Reading target and rule files: what users have written, and what they get wrong.

use dagscope_core::Options;

use crate::{
    kinds, lower_for_text, lower_with, machine_code, options, path, read, run, step_named,
};

const FROZEN: &str = "core/tests/targets/frozen";
const IR: &str = "define i32 @f(i32 %x) { ret i32 %x }";

#[test]
fn frozen_files_keep_their_meaning() {
    let mut options = options(path(&format!("{FROZEN}/user.target")).to_str().unwrap());
    options.builtin.rules.push(path(&format!("{FROZEN}/user.rules")));
    let executable = lower_with(&read(&format!("{FROZEN}/program.ll")), &options).unwrap();
    let trace = executable.trace();
    assert_eq!((&*trace.source.target, kinds(trace)), ("frozen", vec![]));
    assert_eq!(run(&executable, "total", "5 0xffffffff"), (0xffff_ffff_u64 + 280).to_string());
    assert_eq!(run(&executable, "larger_and_a_half", "1 2 1.25"), "1.75");
    for name in ["times-seven", "abs", "adde", "load-post", "pick", "float"] {
        assert!(step_named(trace, name).is_some(), "{name}");
    }
    assert!(step_named(trace, "zero").is_none());
    assert!(step_named(trace, "mul").unwrap().cause.reason.contains("other way round"));
    assert!(machine_code(trace).contains("&__frozen_udiv"));
}

#[test]
fn the_triple_chooses_the_target() {
    let mut builtin = Options::default();
    builtin.engine = dagscope_core::EngineChoice::Builtin;
    for (triple, name) in [
        ("avr-unknown-unknown", "avr"),
        ("powerpc-unknown-linux-gnu", "ppc-spe"),
        ("arm64-apple-macosx", "aarch64"),
        ("riscv32imac-unknown-none-elf", "riscv32"),
        ("xcore", "xcore"),
        ("powerpc64le-unknown-linux-gnu", "riscv32"),
    ] {
        let executable = lower_with(&format!("target triple = \"{triple}\"\n{IR}"), &builtin);
        assert_eq!(&*executable.unwrap().trace().source.target, name);
    }
}

/// A line to put under `extends riscv32`, the part that is marked, and a part of the message.
#[rustfmt::skip]
const MISTAKES: &[(&str, &str, &str)] = &[
    ("patern a \"r\" (add x y) => x", "patern", "did you mean `pattern`?"),
    ("combine a (add x y) => x", "(", "expected a reason in quotes"),
    ("combine a \"\" (add x y) => x", "\"\"", "needs a reason"),
    ("combine a \"{z}\" (add x y) => x", "\"{z}\"", "unknown name `z`"),
    ("combine a \"r (add x y) => x", "\"r (add x y) => x", "not closed"),
    ("combine a \"r\" (addd x y) => x", "addd", "did you mean `add`?"),
    ("combine a \"r\" (add x) => x", "add", "takes 2 operands, not 1"),
    ("combine a \"r\" (add x y => x", "add", "not closed"),
    ("combine a \"r\" (add x y) => z", "z", "unknown name `z`"),
    ("combine a \"r\" (add x y) => root", "root", "cannot use the node that it replaces"),
    ("combine a \"r\" (add x y) => (ADD x y)", "ADD", "only a pattern gives one"),
    ("combine a \"r\" (add x y) if pow3(y) => x", "pow3", "did you mean `pow2`?"),
    ("combine a \"r\" (add x y) if pow2(y) => x", "y", "write `y:const`"),
    ("combine a \"r\" (add x y:cnst) => x", "cnst", "did you mean `const`?"),
    ("combine a \"r\" (add x y) if one_use(x, y) => x", "one_use", "takes 1 argument, not 2"),
    ("combine a \"r\" (setcc x y cc) => (setcc x cc y)", "cc", "expected a value, found a condition"),
    ("combine a \"r\" (add x (load p)) => x", "load", "only be the top"),
    ("combine a \"r\" x => 0", "x", "starts with a node"),
    ("combine a \"r\" (add x y) => x y", "y", "expected the end"),
    ("pattern a \"r\" (add x y) => (sub x y)", "sub", "is no instruction"),
    ("pattern a \"r\" (add x y) => (ADDI x y)", "y", "write `y:const`"),
    ("pattern a \"r\" (add x y) => (ADD x 1)", "1", "a register is needed"),
    ("pattern a \"r\" (add x y) => (ADD x $x99)", "$x99", "no class has a register"),
    ("pattern a \"r\" (load p) => (ADDI p 0)", "ADDI", "accesses memory"),
    ("pattern a \"r\" (add x y) => (COPY_TO_REGCLASS x gpx)", "gpx", "did you mean `gpr`?"),
    ("remove pattern adi", "adi", "did you mean `add`?"),
    ("action add i32 expnd \"r\"", "expnd", "expected legal, promote"),
    ("action add v4i32 legal \"r\"", "v4i32", "vectors"),
    ("action post_inc_load i32 legal \"r\"", "legal", "by which offsets"),
    ("instruction (add x:gpr) => gpr x", "add", "is taken"),
    ("instruction (A x:gpx) => gpr x", "gpx", "did you mean `gpr`?"),
    ("instruction (A x:gpr) => (add x x)", "add", "needs its class first"),
    ("instruction (A x:gpr) => gpr one_use(x)", "one_use", "only a rule can"),
    ("class a i32 r0..x3", "r0..x3", "written like"),
    ("class a i64 d0", "", "`arguments i64 REGISTERS`"),
    ("set setcc-type i8", "i8", "has a class"),
    ("class p i1 p0\nset shift-type i1", "i1", "at least 8 bits"),
    ("set layout \"e-q\"", "\"e-q\"", "not valid in a data layout"),
    ("extends avr", "extends", "one other at most"),
    ("for a b in 1 2, 3\n  flags f", "3", "a value for `b`"),
];

#[test]
fn each_mistake_is_reported_once_at_its_place() {
    for (line, marked, message) in MISTAKES {
        let error = lower_for_text(IR, &format!("extends riscv32\n{line}")).expect_err(line);
        let [diagnostic] = error.diagnostics() else { panic!("{line}: {error}") };
        assert!(diagnostic.message.contains(message), "{line}: {error}");
        let location = diagnostic.location.as_ref().unwrap();
        let rest = &diagnostic.excerpt.as_ref().unwrap()[location.column.max(1) as usize - 1..];
        assert_eq!(&rest[..location.length as usize], *marked, "{line}");
    }
}

#[test]
fn all_mistakes_are_listed_in_order() {
    let rule = "combine a \"r\" (add x y) => x";
    let text = format!(
        "extends avr\r\nfor n in 1, 2\r\n\tcombine b<n> \"r\" (no x) => x\r\n{rule}\r\n{rule}\r\nset no 1"
    );
    let error = lower_for_text(IR, &format!("\u{feff}{text}")).unwrap_err();
    let lines = error.diagnostics().iter().map(|own| own.location.as_ref().unwrap().line);
    assert_eq!(lines.collect::<Vec<u32>>(), [3, 5, 6], "{error}");
    assert!(error.to_string().contains("already used on line 4"));
}

#[test]
fn a_missing_or_circular_base_is_the_only_complaint() {
    for (base, message) in [
        ("avx", "did you mean `avr`?"),
        ("\"./test.target\"", "in a circle"),
        ("\"no.target\"", "no.target"),
    ] {
        let error =
            lower_for_text(IR, &format!("extends {base}\npattern a \"r\" (br to) => (B to)"))
                .unwrap_err();
        assert!(error.diagnostics().len() == 1 && error.to_string().contains(message), "{error}");
    }
    assert!(lower_for_text(IR, "").unwrap_err().to_string().contains("`set layout`"));
    assert!(lower_with(IR, &options("z80")).unwrap_err().to_string().contains("no target `z80`"));
}

#[test]
fn deep_and_swelling_rules_are_refused() {
    let deep = format!("{}x{}", "(abs ".repeat(100_000), ")".repeat(100_000));
    let swelling =
        (0..20).fold("x".to_owned(), |inner, n| format!("(add n{n}@(abs {inner}) n{n})"));
    let swelling = swelling.replace("(abs ", "(abs\n ");
    for result in [deep, swelling] {
        assert!(
            lower_for_text(IR, &format!("extends riscv32\ncombine a \"r\" (abs x) => {result}"))
                .is_err()
        );
    }
}

/// Most slips are refused; the rest make a strange machine, which must be lowered and run calmly.
#[test]
fn no_slip_in_a_target_file_panics() {
    let (target, ir) =
        (read(&format!("{FROZEN}/base.target")), read(&format!("{FROZEN}/program.ll")));
    let words: Vec<&str> = target.split_inclusive([' ', '\n', '(', ')', ':', ',']).collect();
    let mut random = fastrand::Rng::with_seed(3);
    let mut loaded = 0;
    for _ in 0..100 {
        let mut slipped = words.clone();
        let at = random.usize(..words.len());
        let ends_alike =
            |word: &&&str| word.len() > 1 && word.bytes().last() == words[at].bytes().last();
        let near = &words[at.saturating_sub(150)..words.len().min(at + 150)];
        slipped[at] =
            random.choice(near.iter().filter(ends_alike).collect::<Vec<_>>()).unwrap_or(&"");
        if let Ok(executable) = lower_for_text(&ir, &slipped.concat()) {
            loaded += 1;
            run(&executable, "larger_and_a_half", "1 2 1.25");
        }
    }
    assert!(loaded > 10, "{loaded}");
}
