//! What a change to llc did to a folder of tests.

use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{assert_has, case, dagscope, text};

/// Only the first line lets `+bmi` matter, as the second has it already.
const MASKS: &str = "\
; RUN: llc -mtriple=x86_64 < %s
; RUN: llc -mtriple=x86_64 -mattr=+bmi < %s
; RUN: llc -mtriple=i686 < %s
define i32 @same(i32 %a, i32 %b) {
  %r = add i32 %a, %b
  ret i32 %r
}
define i32 @clear(i32 %a, i32 %b) {
  %n = xor i32 %b, -1
  %r = and i32 %a, %n
  ret i32 %r
}
";

const SHIFT: &str = "\
; RUN: llc -mtriple=x86_64 < %s
define i32 @scale(i32 %a) {
  %r = mul i32 %a, 64
  ret i32 %r
}
";

fn tests() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(folder.path().join("tests/deeper")).unwrap();
    std::fs::write(folder.path().join("tests/masks.ll"), MASKS).unwrap();
    std::fs::write(folder.path().join("tests/deeper/shift.ll"), SHIFT).unwrap();
    folder
}

#[track_caller]
fn run(folder: &TempDir, status: i32, line: &str) -> String {
    let words = Vec::from_iter(line.split(' '));
    let mut command = dagscope(words[0], Path::new(words[1]));
    let output = command.args(&words[2..]).current_dir(folder).output().unwrap();
    assert_eq!(
        output.status.code(),
        Some(status),
        "{}{}",
        text(&output.stdout),
        text(&output.stderr)
    );
    text(&output.stdout)
}

fn rows(printed: &str) -> Value {
    let report: Value = serde_json::from_str(printed).unwrap();
    let functions = report["functions"].as_array().unwrap().iter();
    functions.map(|it| json!([it["file"], it["run_line"], it["function"]])).collect()
}

#[test]
#[ignore = "needs llc-22"]
fn exactly_the_changed_functions_are_listed_over_all_run_lines() {
    let folder = tests();
    let changed = json!([["tests/masks.ll", 0, "clear"], ["tests/masks.ll", 2, "clear"]]);
    let printed = run(&folder, 1, "diff tests --flag-b=-mattr=+bmi --json");
    assert_eq!(rows(&printed), changed);
    let report: Value = serde_json::from_str(&printed).unwrap();
    assert_eq!(report["functions"][0]["instructions"], json!({ "a": 4, "b": 2 }));
    assert_eq!(report["functions"][0]["divergence"]["stage"], "select");
    assert_eq!(report["groups"][0]["functions"], 2);

    let whole = run(&folder, 1, "diff tests --flag-b=-mattr=+bmi");
    assert_has(&whole, "+\tandnl\t%edi, %esi, %eax");
    assert_has(&whole, "2 of 2 begin at select");
    assert!(!run(&folder, 1, "diff tests --flag-b=-mattr=+bmi --list").contains("andnl"));
    assert_has(run(&folder, 0, "diff tests --flag-b=-mattr=+bmi --function same"), "in 4 compiles");
}

#[test]
#[ignore = "needs llc-22"]
fn a_baseline_stands_for_the_llc_that_made_it() {
    let folder = tests();
    run(&folder, 0, "record tests -o base/");
    assert!(folder.path().join("base/deeper/shift.ll.0.dagtrace").is_file());
    assert_eq!(run(&folder, 0, "diff base tests"), "No function's code differs, in 4 compiles.\n");
    assert_eq!(
        rows(&run(&folder, 1, "diff base tests --flag-b=-mattr=+bmi --json")),
        rows(&run(&folder, 1, "diff tests --flag-b=-mattr=+bmi --json"))
    );
}

#[test]
#[ignore = "needs llc-19 and llc-22"]
fn a_failure_on_one_side_is_a_row_and_spelling_is_no_difference() {
    let folder = tests();
    let crash = case("passes/machine-aarch64-zero-copy-noreg.ll");
    std::fs::copy(crash, folder.path().join("tests/a-crash.ll")).unwrap();
    let splat = "; RUN: llc -mtriple=aarch64 < %s\ndefine <4 x i32> @f(<4 x i32> %a) {\n  \
        %r = add <4 x i32> %a, <i32 1, i32 1, i32 1, i32 1>\n  ret <4 x i32> %r\n}\n";
    std::fs::write(folder.path().join("splat.ll"), splat).unwrap();
    let printed = run(&folder, 1, "diff tests --llc llc-19 --llc-b llc-22 --list");
    assert_has(&printed, "a-crash.ll, RUN line 0: clear: A fails: llc died of SIGSEGV");
    assert_has(&printed, "1 function changed, in 5 compiles");
    run(&folder, 0, "diff splat.ll --llc llc-19 --llc-b llc-22");
}

#[test]
#[ignore = "needs llc-22"]
fn steps_are_counted_by_test() {
    let printed = run(&tests(), 0, "steps tests --count stage --where opcode:mul --json");
    let report: Value = serde_json::from_str(&printed).unwrap();
    let counts = report["counts"].as_array().unwrap();
    let combined = counts.iter().find(|it| it["name"] == "combine-1").unwrap();
    assert_eq!(
        combined["tests"],
        json!([{ "file": "tests/deeper/shift.ll", "steps": combined["steps"] }])
    );
}

#[test]
fn a_mistyped_baseline_is_an_error_and_no_agreement() {
    let folder = tests();
    for line in ["diff bsae tests", "diff tests bsae", "diff bsae tests --json"] {
        assert_eq!(run(&folder, 2, line), "", "{line}");
    }
}
