//! Builds of LLVM other than a package's: later ones, sanitized ones, and ones that the probe does
//! not quite fit. Each is stood in for by a script around llc-22.

use std::path::{Path, PathBuf};
use std::process::Command;

use dagscope_core::Monitor;
use dagscope_corpus::corpus;
use dagscope_trace::{DagStage, Evidence, FileKind, Verdict};

use crate::{finding_kinds, options, script, trace_file, trace_text};

const TIMES_8: &str = "define i32 @f(i32 %x) {\n  %y = mul i32 %x, 8\n  ret i32 %y\n}\n";

/// An llc in a build tree that compiles with these flags. The tree stays, and so does its probe.
fn in_tree(name: &str, flags: &str) -> PathBuf {
    let tree = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    std::fs::create_dir_all(tree.join("bin")).unwrap();
    let entry = serde_json::json!([{
        "directory": "/usr/lib/llvm-22",
        "file": "lib/CodeGen/SelectionDAG/SelectionDAGISel.cpp",
        "command": format!("clang++-22 -Iinclude -Werror -flto {flags} -o a.o -c a.cpp"),
    }]);
    std::fs::write(tree.join("CMakeCache.txt"), "").unwrap();
    std::fs::write(tree.join("compile_commands.json"), entry.to_string()).unwrap();
    script(&tree.join("bin"), r#"exec llc-22 "$@""#)
}

#[test]
#[ignore = "needs llvm-22-dev and clang-22"]
fn a_part_that_does_not_compile_is_lost_with_a_note_and_the_rest_is_traced() {
    let names = "isInTheDag onDiagnostic reportLowering instructionAtHand reportMachineIr \
        printMemoryDetails sequenceOf TypeLegalizerView";
    let broken: String = names.split(' ').map(|name| format!(" -D{name}=+")).collect();
    let options = options(in_tree("lacking", &broken), &[]);
    let trace = trace_file(&corpus("ir/riscv32/wide.ll"), &options);
    assert_eq!((trace.diagnostics.len(), trace.verdict()), (8, Verdict::Clean));
    let whole = trace_file(&corpus("ir/riscv32/wide.ll"), &crate::options("llc-22", &[]));
    for (ours, theirs) in trace.recordings.iter().zip(&whole.recordings) {
        assert_eq!(ours.last_dag().to_text(), theirs.last_dag().to_text());
        assert!(ours.schedule.is_none() && ours.stage(DagStage::Select).unwrap().complete);
        assert!(ours.steps().all(|step| step.evidence == Evidence::Inferred));
    }
    let report = dagscope_llvm::doctor(&options.llc, &Monitor::default());
    assert!(report.can_trace() && report.to_string().contains("there is no schedule"), "{report}");
}

#[test]
#[ignore = "needs llvm-22-dev"]
fn only_one_header_touches_private_members() {
    let mut compiler = Command::new("c++");
    compiler.args(["-std=c++17", "-fsyntax-only", "-w", "-I/usr/lib/llvm-22/include", "probe.cpp"]);
    let output = compiler.current_dir("llvm/probe").env("LC_ALL", "C").output().unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    let errors: Vec<&str> = messages.lines().filter(|line| line.contains(": error: ")).collect();
    assert!(!errors.is_empty());
    assert!(errors.iter().all(|line| line.starts_with("internals.h:")), "{errors:#?}");
}

#[test]
#[ignore = "needs llvm-22-dev"]
fn doctor_does_not_vouch_for_a_probe_that_loads_and_then_fails() {
    let folder = tempfile::tempdir().unwrap();
    let llc = script(folder.path(), r#"exec llc-22 "$@" -stop-before=codegenprepare"#);
    let report = dagscope_llvm::doctor(&options(llc, &[]).llc, &Monitor::default());
    assert!(!report.can_trace() && report.to_string().contains("fails to trace"), "{report}");
}

#[test]
#[ignore = "needs llvm-22-dev"]
fn a_sanitizers_shadow_is_not_counted_as_memory_but_the_heap_is() {
    let folder = tempfile::tempdir().unwrap();
    let with_asan = r#"LD_PRELOAD=$(c++ -print-file-name=libasan.so) exec llc-22 "$@""#;
    let mut options = options(script(folder.path(), with_asan), &["-mtriple=avr"]);
    assert_eq!(trace_text(TIMES_8, &options).unwrap().verdict(), Verdict::Clean);
    options.llc.memory_mib = Some(20);
    let trace = trace_text(crate::SLOW, &options).unwrap();
    assert_eq!(finding_kinds(&trace), ["limit"]);
    assert!(trace.findings[0].message.contains("20 MiB"), "{}", trace.findings[0].message);
}

#[test]
#[ignore = "needs llc 23"]
fn a_later_llc_is_kept_on_the_pass_manager_that_the_probe_follows() {
    let trace = trace_text(TIMES_8, &options(crate::llc(23), &[])).unwrap();
    assert!(trace.source.command().contains(&"-enable-new-pm=0".to_owned()));
    assert_eq!(trace.verdict(), Verdict::Clean);
}

#[test]
#[ignore = "needs llc-22"]
fn a_run_depends_on_the_libraries_that_llc_loaded() {
    let monitor = Monitor::default();
    let input = dagscope_core::Input::text("f.ll", TIMES_8);
    dagscope_core::open(&input, &options("llc-22", &[]), &monitor).unwrap();
    let is_libllvm = |(file, kind): &(PathBuf, FileKind)| {
        *kind == FileKind::Program && file.to_string_lossy().contains("libLLVM")
    };
    assert!(monitor.dependencies().iter().any(is_libllvm));
}
