//! Inputs, flags, limits and messages.

use std::process::Command;
use std::time::Duration;

use dagscope_core::{Input, Monitor, Options, open};
use dagscope_corpus::corpus;
use dagscope_trace::{DagStage, Engine, FailureKind, FileRole, OutputKind, Severity};

use crate::{SLOW, finding_kinds, options, output, trace_file, trace_text};

const ADD: &str = "define i32 @add(i32 %a, i32 %b) {\n  %sum = add i32 %a, %b\n  ret i32 %sum\n}\n";

#[test]
fn an_llc_that_is_missing_or_is_no_llc_is_a_clear_error() {
    let error = |llc| trace_text(ADD, &options(llc, &[])).unwrap_err().to_string();
    assert!(error("/no/such/llc").contains("cannot run /no/such/llc"));
    assert!(error("true").contains("true is not an llc"));
    assert!(
        !dagscope_llvm::doctor(&options("/no/such/llc", &[]).llc, &Monitor::default()).can_trace()
    );
}

#[test]
#[ignore = "needs llc-22"]
fn a_lit_test_opens_with_the_run_line_asked_for() {
    let ir = "; RUN: sed 's/iXLen/i32/g' %s | llc -mtriple=riscv32 -frame-pointer=all \\\n\
        ; RUN:   -min-jump-table-entries 3 -verify-machineinstrs | FileCheck %s\n\
        ; RUN: sed 's/iXLen/i64/g' %s | not llc -mtriple=riscv64 -o /dev/null\n";
    let ir = ir.to_owned() + &ADD.replace("i32", "iXLen");
    let mut options = options("llc-22", &[]);
    let first = trace_text(&ir, &options).unwrap();
    let command = "llc-22 -mtriple=riscv32 -frame-pointer=all -min-jump-table-entries=3 \
        -verify-machineinstrs test.ll";
    assert_eq!(first.source.command().join(" "), command);
    assert_eq!(first.diagnostics, []);
    assert!(output(&first, OutputKind::MachineIr).contains("= ADD %"));
    assert!(output(&first, OutputKind::Assembly).contains("add\ta0, a0, a1"));

    options.llc.run_line = Some(1);
    assert_eq!(&*trace_text(&ir, &options).unwrap().source.target, "riscv64");
    options.llc.flags = vec!["-mtriple=aarch64".to_owned()];
    assert_eq!(&*trace_text(&ir, &options).unwrap().source.target, "aarch64");
    options.llc.run_line = Some(2);
    assert!(trace_text(&ir, &options).is_err());
}

#[test]
#[ignore = "needs llc-22"]
fn a_file_cannot_make_llc_load_read_or_write_anything() {
    let folder = tempfile::tempdir().unwrap();
    let at = folder.path().display();
    let flags = format!("-load {at}/a.so @{at}/flags -pass-remarks-output={at}/out -o {at}/out.s");
    let trace = trace_text(&format!("; RUN: llc {flags}\n{ADD}"), &options("llc-22", &[])).unwrap();
    assert_eq!(trace.source.command(), ["llc-22", "test.ll"]);
    let severities: Vec<Severity> = trace.diagnostics.iter().map(|it| it.severity).collect();
    assert_eq!(severities, [Severity::Warning; 3]);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}

#[test]
#[ignore = "needs llc-22"]
fn llcs_objections_are_errors_at_the_users_lines() {
    let error = trace_text(&ADD.replace("add i32", "ad i32"), &options("llc-22", &[])).unwrap_err();
    assert_eq!(error.to_string(), "test.ll:2:10: error: expected instruction opcode");
    for (flag, words) in [("-mtriple=nothing", "nothing"), ("-no-such-flag", "-no-such-flag")] {
        let error = trace_text(ADD, &options("llc-22", &[flag])).unwrap_err().to_string();
        assert!(error.contains("cannot compile test.ll") && error.contains(words), "{error}");
    }
    let undominated = ADD.replace("%a, %b", "%sum, %b");
    let error = trace_text(&undominated, &options("llc-22", &[])).unwrap_err();
    assert!(error.to_string().contains("reference their own value"), "{error}");
}

#[test]
#[ignore = "needs llc-22"]
fn bitcode_is_traced_and_shown_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let (text, bitcode) = (folder.path().join("a.ll"), folder.path().join("-odd name.bc"));
    std::fs::write(&text, ADD).unwrap();
    assert!(
        Command::new("llvm-as-22").arg(text).arg("-o").arg(&bitcode).status().unwrap().success()
    );
    let trace = trace_file(&bitcode, &options("llc-22", &["-mtriple=riscv32"]));
    let dag = trace.recordings[0].last_dag();
    let (_, add) = dag.nodes().find(|(_, node)| node.opcode() == "ADD").unwrap();
    let line = trace.files[0].text.lines().nth(add.ir_line().unwrap() as usize - 1);
    assert_eq!(line, Some("  %sum = add i32 %a, %b"));
}

#[test]
#[ignore = "needs llc-14, llc-19 and llc-22"]
fn the_suggested_flags_bring_the_dag_back() {
    for llc in ["llc-14", "llc-19", "llc-22"] {
        let mut fast = options(llc, &["-mtriple=x86_64", "-O0"]);
        let bypassed = trace_text(ADD, &fast).unwrap();
        assert!(bypassed.recordings.is_empty(), "{llc}");
        assert!(bypassed.diagnostics[0].message.starts_with("FastISel"), "{llc}");
        fast.llc.flags.extend(bypassed.diagnostics[0].suggested_arguments.clone());
        let traced = trace_text(ADD, &fast).unwrap();
        assert_eq!((traced.recordings.len(), traced.diagnostics.len()), (1, 0), "{llc}");
        // This target has no FastISel to enable.
        let trace = trace_text(ADD, &options(llc, &["-mtriple=avr", "-O0"])).unwrap();
        assert_eq!(trace.diagnostics, []);
    }
}

#[test]
#[ignore = "needs llc-22"]
fn auto_takes_an_llc_that_can_be_traced() {
    assert_eq!(trace_text(ADD, &Options::default()).unwrap().source.engine, Engine::Llc);
}

#[test]
#[ignore = "needs llc-22"]
fn a_limit_keeps_the_steps_so_far() {
    let mut timed = options("llc-22", &[]);
    timed.llc.timeout = Some(Duration::from_secs(3));
    let trace = trace_text(SLOW, &timed).unwrap();
    assert_eq!(finding_kinds(&trace), ["limit"]);
    assert_eq!(trace.findings[0].stage, Some(DagStage::Combine1.into()));

    let huge = "define void @f(ptr %p, ptr %q) {\n  %v = load <32768 x i256>, ptr %p\n  \
        %w = mul <32768 x i256> %v, %v\n  store <32768 x i256> %w, ptr %q\n  ret void\n}\n";
    let mut cramped = options("llc-22", &["-mtriple=avr"]);
    cramped.llc.memory_mib = Some(32);
    let trace = trace_text(huge, &cramped).unwrap();
    assert_eq!(finding_kinds(&trace), ["limit"]);
    assert!(trace.findings[0].message.contains("32 MiB"), "{}", trace.findings[0].message);
    assert!(trace.recordings[0].step_count() > 0);
}

#[test]
#[ignore = "needs llc-22"]
fn steps_stream_in_and_a_cancelled_run_keeps_them() {
    let input = Input::text("slow.ll", SLOW);
    let monitor = Monitor::streaming();
    let trace = std::thread::scope(|scope| {
        let run = scope.spawn(|| open(&input, &options("llc-22", &[]), &monitor).unwrap());
        while monitor.take_partial().is_none_or(|partial| partial.recordings.is_empty()) {
            assert!(!run.is_finished(), "no step came while llc ran");
            std::thread::sleep(Duration::from_millis(10));
        }
        while !monitor.progress().activity.starts_with("llc is busy in combine-1 of f") {
            assert!(!run.is_finished(), "it was never said where llc is");
            std::thread::sleep(Duration::from_millis(10));
        }
        monitor.cancel();
        run.join().unwrap()
    });
    assert_eq!(trace.recordings[0].failure.as_ref().unwrap().kind, FailureKind::Cancelled);
    assert_eq!(finding_kinds(&trace), [""; 0]);
}

#[test]
#[ignore = "needs llvmlite"]
fn an_assertions_llc_without_headers_is_traced_through_its_log() {
    let run = |file: &str| trace_file(&corpus(file), &options(corpus("assert-llc"), &[]));
    let healthy = run("ir/riscv32/wide.ll");
    assert_eq!(&*healthy.source.title, "llc 22.1.0, through its debug log");
    assert_eq!((healthy.files[0].role, healthy.source.engine), (FileRole::Ir, Engine::Llc));
    assert!(!output(&healthy, OutputKind::Assembly).is_empty());
    assert_eq!(finding_kinds(&healthy), [""; 0]);
    for (file, kind) in [
        ("founding/avr-glue-cycle-postinc-store", "glue-cycle"),
        ("ir/select-aarch64-udot-no-feature", "cannot-select"),
        ("ir/legalize-x86-mask-intrinsic-no-feature", "legalizer-abort"),
        ("ir/loop-riscv-setcc-sext-inreg", "combiner-loop"),
        ("ir/loop-wasm-half-compare-legalizer", "legalizer-loop"),
        ("ir/crash-hexagon-v4i1-phi", "crash"),
    ] {
        assert_eq!(finding_kinds(&run(&format!("reports/{file}.ll"))), [kind], "{file}");
    }
    let broken = trace_text(&ADD.replace("add i32", "ad i32"), &options(corpus("assert-llc"), &[]));
    assert_eq!(broken.unwrap_err().to_string(), "test.ll:2:10: error: expected instruction opcode");
}
