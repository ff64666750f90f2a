//! What `check` concludes with no llc at hand, of one file and of many.

use serde_json::{Value, json};

use crate::{CYCLE, Folder, HEALTHY, assert_has};

const LEFT_OUT: &str = include_str!("../verdicts/cases/verdicts/function-left-out.ll");

#[test]
fn ir_for_a_target_that_nothing_has_is_refused() {
    let folder = Folder::new();
    for head in ["target triple = \"x86_64-linux\"", "; RUN: llc -mtriple x86_64-linux < %s"] {
        folder.write("x86.ll", format!("{head}\n{HEALTHY}"));
        let refusal = folder.refusal("check x86.ll");
        for part in ["is for x86_64-linux", "no llc is on PATH", "apt install"] {
            assert_has(&refusal, part);
        }
        assert_has(&folder.expect(0, "check x86.ll --target riscv32"), "not LLVM's result");
    }
}

#[test]
fn a_stand_in_takes_the_run_lines_target_and_says_what_it_is() {
    let folder = Folder::new();
    folder.write("avr.ll", format!("; RUN: llc -mtriple=avr < %s\n{HEALTHY}"));
    assert_eq!(folder.json(0, "check avr.ll --json")["target"], "avr");
    let said = folder.expect(0, "check avr.ll");
    assert_has(said.lines().find(|line| line.starts_with("clean: ")).unwrap(), "not LLVM's result");
}

#[test]
fn what_cannot_be_run_is_refused() {
    let folder = Folder::new();
    folder.write("empty.log", "");
    assert_has(&folder.refusal("check empty.log"), "empty log");
    assert_has(&folder.refusal("check healthy.ll --engine builtin -- -O0"), "are for llc");
    for name in ["copy.mir", "copy.txt"] {
        folder.write(name, "# RUN: llc %s\n---\nname: f\nbody: |\n  bb.0:\n    %1:gpr = COPY %0\n");
        assert_has(&folder.refusal(&format!("check {name} --engine builtin")), "machine IR");
    }
}

#[test]
fn a_function_that_is_left_out_stays_missing_from_a_saved_trace() {
    let folder = Folder::new();
    folder.write("half.ll", LEFT_OUT);
    folder.expect(0, "record half.ll --engine builtin -o half.dagtrace");
    for input in ["half.ll --engine builtin", "half.dagtrace"] {
        let report = folder.json(3, &format!("check {input} --json"));
        assert_eq!(report["verdict"], "incomplete");
        assert_has(report["missing"][0].as_str().unwrap(), "@h is left out");
    }
}

#[test]
fn each_stage_counts_its_own_checks() {
    let report = Folder::new().json(0, "check healthy.ll --json");
    let dags = report["dags"].as_array().unwrap();
    let stages = || dags.iter().flat_map(|dag| dag["stages"].as_array().unwrap());
    for key in ["checked", "unchecked"] {
        let sum: u64 = stages().map(|stage| stage[key].as_u64().unwrap()).sum();
        assert!(sum > 0 && report["checks"][key] == sum, "{key}");
    }
}

#[test]
fn a_folder_is_checked_to_its_end_whatever_its_files_hold() {
    let folder = Folder::new();
    std::fs::create_dir_all(folder.path("tests/deep")).unwrap();
    folder.write("tests/a-broken.ll", "define i32 @f( {");
    folder.write("tests/deep/cycle.ll", CYCLE);
    folder.write("tests/half.ll", LEFT_OUT);
    folder.write("tests/notes.md", "not an input");
    folder.write("tests/of-opt.ll", format!("; RUN: opt -S %s | FileCheck %s\n{CYCLE}"));
    std::fs::create_dir(folder.path("tests/Inputs")).unwrap();
    folder.write("tests/Inputs/data.ll", CYCLE);
    assert_has(&folder.expect(1, "check tests"), "skipped 1 test whose RUN lines");
    let summary = "4 files: 1 clean, 1 with faults, 1 incomplete, 1 unusable";
    assert_has(&folder.expect(1, "check tests healthy.ll"), summary);

    let lines = folder.expect(1, "check --json tests healthy.ll missing.ll");
    let reports = lines.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    let verdicts: Value =
        reports.map(|report| json!([report["file"], report["verdict"]])).collect();
    let expected = json!([
        ["tests/a-broken.ll", null],
        ["tests/deep/cycle.ll", "faults"],
        ["tests/half.ll", "incomplete"],
        ["healthy.ll", "clean"],
        ["missing.ll", null],
    ]);
    assert_eq!(verdicts, expected);

    folder.expect(2, "check healthy.ll tests/half.ll tests/a-broken.ll");
    folder.expect(3, "check healthy.ll tests/half.ll");
    std::fs::create_dir(folder.path("nothing")).unwrap();
    assert_has(&folder.refusal("check nothing"), "no file to check");
}

#[test]
fn a_stand_in_does_not_vouch_for_lines_that_it_cannot_follow() {
    let folder = Folder::new();
    for lines in [
        "llc -mtriple=riscv32 < %s\n; RUN: llc -mtriple=x86_64 < %s",
        "opt -mtriple=x86_64 %s | llc",
        "sed s/mul/sdiv/ %s | llc -mtriple=riscv32",
    ] {
        folder.write("test.ll", format!("; RUN: {lines}\n{HEALTHY}"));
        assert_has(&folder.expect(3, "check test.ll"), "this RUN line takes llc");
        assert_has(&folder.refusal("check test.ll --run-line 7"), "does not exist");
    }
}

#[cfg(unix)]
#[test]
fn a_linked_folder_is_checked_and_a_circle_of_links_ends() {
    let folder = Folder::new();
    for name in ["tests", "elsewhere"] {
        std::fs::create_dir(folder.path(name)).unwrap();
    }
    folder.write("elsewhere/cycle.ll", CYCLE);
    std::os::unix::fs::symlink("../elsewhere", folder.path("tests/linked")).unwrap();
    std::os::unix::fs::symlink(".", folder.path("tests/again")).unwrap();
    assert_has(
        &folder.expect(1, "check tests"),
        "1 file: 0 clean, 1 with faults, 0 incomplete, 0 un",
    );
}
