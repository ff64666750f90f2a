//! Inputs whose verdict is easy to get wrong.

use std::process::Command;

use dagscope_corpus::corpus;
use serde_json::json;

use crate::{assert_has, case, check, check_text, dagscope, kinds, text};

const ADD: &str = "define i32 @add(i32 %a, i32 %b) {\n  %sum = add i32 %a, %b\n  ret i32 %sum\n}\n";
const NEEDS_AES: &str = "define <2 x i64> @mix(<2 x i64> %a) {\n  \
    %r = call <2 x i64> @llvm.x86.aesni.aesimc(<2 x i64> %a)\n  ret <2 x i64> %r\n}\n";

fn row(name: &str) -> serde_json::Value {
    check(&case(&format!("verdicts/{name}")), &[])
}

fn dump(name: &str) -> String {
    text(&dagscope("dump", &case(&format!("verdicts/{name}"))).output().unwrap().stdout)
}

#[test]
#[ignore = "needs llc-22"]
fn every_run_line_is_tried() {
    let report = row("run-second-line-fails.ll");
    assert_eq!((kinds(&report), &report["run_line"]), (vec!["cannot-select"], &json!(1)));
    assert_eq!(report["run_lines"][0]["verdict"], "clean");
    assert_eq!(report["run_lines"][1]["flags"], json!(["-mtriple=aarch64"]));
    let first = check(&case("verdicts/run-second-line-fails.ll"), &["--run-line", "0"]);
    assert_eq!(first["verdict"], "clean");
}

#[test]
#[ignore = "needs llc-22 and opt-22"]
fn llc_gets_the_input_and_the_flags_that_lit_would_give_it() {
    assert_eq!(row("run-through-opt.ll")["target"], "bpf-pc-linux");
    assert_has(dump("run-sed-once.ll"), "AtomicFence t0, TargetConstant:i32<4>");
    assert_has(dump("run-glued-redirect.ll"), " = MUL ");

    let parts = format!(
        "; RUN: split-file %s %t\n; RUN: llvm-as < %t/a.ll | llc -mtriple=x86_64 -start-before=\
         codegenprepare\n; RUN: llc -mtriple=x86_64 %t/b.ll\n;--- a.ll\n{ADD};--- b.ll\n{NEEDS_AES}"
    );
    let report = check_text(&parts, &[]);
    assert_eq!(report["run_lines"][0]["verdict"], "clean");
    assert_eq!(
        (kinds(&report), &report["findings"][0]["ir_line"]),
        (vec!["cannot-select"], &json!(11))
    );
}

#[test]
#[ignore = "needs llc-22"]
fn flags_that_the_help_omits_or_that_need_no_value_are_passed_on() {
    for flags in [
        "-mtriple=thumbv8 -arm-restrict-it",
        "-mtriple=amdgcn -amdgpu-s-branch-bits=5 -amdgpu-codegenprepare-disable-idiv-expansion",
        "-mtriple=hexagon -mhvx",
        "-mtriple=aarch64 -enable-machine-outliner -dwarf-version=4",
    ] {
        let report = check_text(&format!("; RUN: llc {flags} < %s\n{ADD}"), &[]);
        assert_eq!(
            (&report["verdict"], &report["diagnostics"]),
            (&json!("clean"), &json!([])),
            "{flags}"
        );
    }
}

#[test]
#[ignore = "needs llc-22"]
fn a_line_that_cannot_be_honoured_gets_no_findings() {
    for line in
        ["llc -mtriple=x86_64 -load aes.so < %s", "%python add-aes.py %s | llc -mtriple=x86_64"]
    {
        let test = format!("; RUN: {line}\n{NEEDS_AES}");
        let report = check_text(&test, &[]);
        assert_eq!((kinds(&report), &report["verdict"]), (vec![], &json!("incomplete")), "{line}");
        let as_it_is = check_text(&test, &["--no-run-line", "--", "-mtriple=x86_64"]);
        assert_eq!(kinds(&as_it_is), ["cannot-select"]);
    }
}

#[test]
#[ignore = "needs llc-22"]
fn a_refusal_is_rejected_at_its_line() {
    let report = row("bad-inline-asm.ll");
    assert_eq!((kinds(&report), &report["findings"][0]["ir_line"]), (vec!["rejected"], &json!(3)));
    assert_eq!(kinds(&row("run-filetype-obj.ll")), ["rejected"]);

    let late =
        format!("{ADD}define void @g() {{\n  call void asm \"bogus\", \"\"()\n  ret void\n}}\n");
    let finding = &check_text(&late, &["--", "-mtriple=x86_64"])["findings"][0];
    assert_eq!((&finding["kind"], &finding["ir_line"]), (&json!("rejected"), &json!(6)));
}

#[test]
fn a_log_is_faulty_or_incomplete_if_its_compile_was() {
    assert_eq!(kinds(&row("failed-compile.log")), ["rejected"]);
    let cut = row("cut-mid-stage.log");
    assert_eq!(cut["verdict"], "incomplete");
    assert_has(&cut["missing"], "the log ends during legalize-types");
}

#[test]
#[ignore = "needs llc-22 and llvmlite"]
fn a_missing_libcall_is_the_legalizers_failure_in_llc_and_in_its_log() {
    let folder = tempfile::tempdir().unwrap();
    let (input, log) = (case("verdicts/no-libcall.ll"), folder.path().join("run.log"));
    let mut llc = Command::new(corpus("assert-llc"));
    llc.args(["-mtriple=amdgcn", "-mcpu=gfx900", "-debug", "-o", "-"]).arg(&input);
    std::fs::write(&log, llc.output().unwrap().stderr).unwrap();
    for report in [check(&input, &[]), check(&log, &[])] {
        assert_eq!(kinds(&report), ["legalizer-abort"]);
        assert_eq!(report["findings"][0]["nodes"][0]["opcode"], "fexp");
        assert_eq!(report["dags"].as_array().unwrap().len(), 1);
    }
}

#[test]
#[ignore = "needs llc-22"]
fn a_functions_name_is_no_message() {
    assert_eq!(kinds(&row("named-bad-alloc.ll")), ["cannot-select"]);
}

#[test]
#[ignore = "needs llc-22"]
fn a_cycle_ends_the_run_before_the_timeout_does() {
    let report = row("cycle-found-late.ll");
    assert_eq!(kinds(&report), ["cycle"]);
    assert_has(&report["findings"][0]["notes"], "stuck on the cycle");
}

#[test]
#[ignore = "needs llc-22"]
fn a_failure_after_selection_belongs_to_the_function_that_llc_names() {
    let folder = tempfile::tempdir().unwrap();
    let (input, markdown) = (folder.path().join("late.ll"), folder.path().join("report.md"));
    let unsupported = "define amdgpu_kernel void @copied(ptr addrspace(1) %p) {\n  \
        %v = call i32 asm \"\", \"={v1}\"()\n  call void asm sideeffect \"\", \"{s9}\"(i32 %v)\n  \
        ret void\n}\n";
    std::fs::write(&input, format!("; RUN: llc -mtriple=amdgcn -mcpu=gfx900\n{ADD}{unsupported}"))
        .unwrap();
    let finding = &check(&input, &[])["findings"][0];
    assert_eq!((&finding["function"], &finding["dag"]), (&json!("copied"), &json!(null)));
    assert_eq!(check(&input, &["--function", "add"])["verdict"], "clean");
    assert!(dagscope("export", &input).arg("-o").arg(&markdown).status().unwrap().success());
    let title = std::fs::read_to_string(markdown).unwrap().lines().next().unwrap().to_owned();
    assert_has(title, "in `copied`");
}

#[test]
#[ignore = "needs llc-22"]
fn llcs_warnings_are_shown() {
    let input = case("verdicts/function-left-out.ll");
    let flags = ["--", "-mtriple=aarch64", "-mcpu=cortex-a5x", "-mattr=+dotprd"];
    let checked = dagscope("check", &input).args(flags).output().unwrap();
    let compared = dagscope("diff", &input).arg(&input).args(flags).output().unwrap();
    for said in [text(&checked.stderr), text(&compared.stderr)] {
        assert_has(&said, "'cortex-a5x' is not a recognized processor");
        assert_has(&said, "'+dotprd' is not a recognized feature");
    }
}

#[test]
#[ignore = "needs llc-22"]
fn an_architecture_keeps_the_os_and_the_abi_of_the_files_triple() {
    let test = format!("; RUN: llc -mtriple=armv7-linux-gnueabihf < %s\n{ADD}");
    let report = check_text(&test, &["--", "-march=thumb"]);
    let target = report["target"].as_str().unwrap();
    assert!(target.starts_with("thumb") && target.ends_with("linux-gnueabihf"), "{target}");
}

#[test]
#[ignore = "needs llc-22"]
fn code_that_takes_another_way_is_incomplete() {
    let with = |flags: &str| check_text(&format!("; RUN: llc {flags} < %s\n{ADD}"), &[]);
    // It also has no last line end, which llc alone would refuse.
    let machine_code = "---\nname: f\nbody: |\n  bb.0:\n    RET64\n...";
    let new_manager = check_text(machine_code, &["--", "-mtriple=x86_64", "-passes=verify"]);
    for (report, words) in
        [(with("-mtriple=x86_64 -O0"), "FastISel"), (new_manager, "new pass manager")]
    {
        assert_eq!(report["verdict"], "incomplete", "{words}");
        assert_has(&report["missing"], words);
    }
    for followed in ["-mtriple=aarch64 -O0", "-mtriple=x86_64 -stop-after=codegenprepare"] {
        assert_eq!(with(followed)["verdict"], "clean", "{followed}");
    }
}

#[test]
#[ignore = "needs llc-19"]
fn a_miscompile_is_found_after_ten_large_functions() {
    let large = |number: usize| {
        let step = |at: usize| {
            format!(
                "  %p{at} = getelementptr i8, ptr %p, i16 {at}\n  %l{at} = load i32, ptr %p{at}, \
                 align 1\n  %v{} = add i32 %v{at}, %l{at}\n  store i32 %v{at}, ptr %p{at}, align 1\n",
                at + 1
            )
        };
        let body: String = (0..40).map(step).collect();
        format!("define i32 @large{number}(ptr %p, i32 %v0) {{\n{body}  ret i32 %v40\n}}\n")
    };
    let wrong = std::fs::read_to_string(corpus("reports/ir/miscompile-avr-postinc-wrong-base.ll"));
    let wrong = wrong.unwrap();
    let (head, function) = wrong.split_at(wrong.find("define").unwrap());
    let module = format!("{head}{}{function}", (0..10).map(large).collect::<String>());
    let report = check_text(&module, &["--llc", "llc-19"]);
    assert_eq!((kinds(&report), &report["findings"][0]["dag"]), (vec!["miscompile"], &json!(10)));
    let reasons = report["checks"]["reasons"].as_object().unwrap();
    let explained: u64 = reasons.values().map(|count| count.as_u64().unwrap()).sum();
    assert_eq!(report["checks"]["unchecked"], explained);
}

#[test]
#[ignore = "needs llc-22"]
fn a_damaged_probe_is_built_again() {
    let cache = tempfile::tempdir().unwrap();
    let input = case("healthy/msp430-status-register.ll");
    let check = || dagscope("check", &input).env("XDG_CACHE_HOME", cache.path()).output().unwrap();
    assert_eq!(check().status.code(), Some(0));
    let mut files =
        walkdir::WalkDir::new(cache.path()).into_iter().map(|it| it.unwrap().into_path());
    let probe = files.find(|path| path.extension().is_some_and(|it| it == "so")).unwrap();
    let (mut code, modified) =
        (std::fs::read(&probe).unwrap(), probe.metadata().unwrap().modified());
    code[4096..].fill(0xcc);
    std::fs::write(&probe, code).unwrap();
    std::fs::File::open(&probe).unwrap().set_modified(modified.unwrap()).unwrap();
    assert_eq!(check().status.code(), Some(0));
}
