//! A build with symbols, in a tree with no llvm-config, as a developer has after `ninja llc`.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use dagscope_core::Monitor;
use dagscope_corpus::corpus;
use dagscope_trace::Trace;

use crate::{options, trace_file};

fn llvm_config(arguments: &[&str]) -> Vec<String> {
    let output = Command::new("llvm-config-22").args(arguments).output().expect("llvm-config-22");
    String::from_utf8(output.stdout).unwrap().split_whitespace().map(str::to_owned).collect()
}

fn build_driver() -> PathBuf {
    let tree = Path::new(env!("CARGO_TARGET_TMPDIR")).join("llvm-build");
    std::fs::create_dir_all(tree.join("bin")).unwrap();
    let source = format!("LLVM_SOURCE_DIR:STATIC={}\n", llvm_config(&["--prefix"])[0]);
    std::fs::write(tree.join("CMakeCache.txt"), source).unwrap();
    let driver = tree.join("bin/llc");
    let libraries = ["--link-static", "--ldflags", "--libs", "avr", "irreader", "--system-libs"];
    let status = Command::new("c++")
        .args(llvm_config(&["--cxxflags"]))
        .args(["-w", "-rdynamic", "-Wl,--as-needed", "tests/llc/driver.cpp", "-o"])
        .arg(&driver)
        .args(llvm_config(&libraries))
        .status();
    assert!(status.unwrap().success());
    driver
}

fn name_of_step_that_made(trace: &Trace, label: &str) -> String {
    let recording = &trace.recordings[0];
    let (step, _) = recording.edits_of(recording.last_dag().find(label).unwrap()).next().unwrap();
    recording.step(step).unwrap().cause.name.to_string()
}

/// When the probe that `doctor` names was built.
fn probe_date(driver: &Path) -> SystemTime {
    let report = dagscope_llvm::doctor(&options(driver, &[]).llc, &Monitor::default()).to_string();
    let path = report.lines().find_map(|line| line.strip_prefix("Probe:")).unwrap();
    Path::new(path.trim()).metadata().expect(&report).modified().unwrap()
}

#[test]
#[ignore = "needs llvm-22-dev and libzstd-dev"]
fn a_developers_build_names_the_folds_and_keeps_its_probe_until_it_is_reconfigured() {
    let driver = build_driver();
    let input = corpus("reports/founding/avr-glue-cycle-postinc-store.ll");
    // Two runs start at once, with no probe yet for the new llc.
    let run = || trace_file(&input, &options(&driver, &[]));
    let (trace, twin) = std::thread::scope(|scope| {
        let twin = scope.spawn(run);
        (run(), twin.join().unwrap())
    });
    assert!(trace.recordings == twin.recordings);
    assert_eq!(name_of_step_that_made(&trace, "t41"), "CombineToPostIndexedLoadStore");
    assert_eq!(name_of_step_that_made(&trace, "t34"), "ExpandIntRes_ADDSUB");
    let recording = &trace.recordings[0];
    let fold = recording.step(trace.findings[0].step.unwrap()).unwrap();
    assert!(fold.cause.stack.iter().any(|frame| &*frame.function == "DAGCombiner::visitSTORE"));

    let built_at = probe_date(&driver);
    let touch = |file: &Path| std::fs::File::open(file).unwrap().set_modified(SystemTime::now());
    touch(&driver).unwrap();
    assert_eq!(probe_date(&driver), built_at);
    touch(&driver.parent().unwrap().with_file_name("CMakeCache.txt")).unwrap();
    assert!(probe_date(&driver) > built_at);
}

#[test]
#[ignore = "needs llc 21"]
fn a_fold_that_returns_a_node_that_exists_is_named_and_a_sentence_has_the_point() {
    let ir = "declare <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8>, <16 x i8>)
define <4 x i32> @same(<4 x i32> %v) {
  %a = call <4 x i32> @llvm.x86.sse2.psrai.d(<4 x i32> %v, i32 31)
  %b = call <4 x i32> @llvm.x86.sse2.psrai.d(<4 x i32> %a, i32 31)
  ret <4 x i32> %b
}
define <16 x i8> @shuffles(<16 x i8> %v) {
  %a = call <16 x i8> @llvm.x86.ssse3.pshuf.b.128(<16 x i8> %v, <16 x i8> <i8 3, i8 0, i8 7, i8 9, i8 1, i8 2, i8 15, i8 4, i8 5, i8 6, i8 8, i8 10, i8 11, i8 12, i8 13, i8 14>)
  %w = bitcast <16 x i8> %a to <4 x i32>
  %b = shufflevector <4 x i32> %w, <4 x i32> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  %r = bitcast <4 x i32> %b to <16 x i8>
  ret <16 x i8> %r
}
";
    let flags = ["-mtriple=x86_64", "-mattr=+ssse3"];
    let trace = crate::trace_text(ir, &options(crate::llc(21), &flags)).unwrap();
    let causes = || trace.recordings.iter().flat_map(|dag| dag.steps()).map(|step| &step.cause);
    let told: Vec<String> = causes().map(|it| format!("{}: {}", it.name, it.reason)).collect();
    let has = |words: &[&str]| told.iter().any(|line| words.iter().all(|word| line.contains(word)));
    assert!(has(&["PerformDAGCombine: The X86ISD::VSRAI is replaced by its operand"]), "{told:#?}");
    assert!(has(&["X86ISD::PSHUFD", "become X86ISD::PSHUFB."]), "{told:#?}");
    assert!(!has(&["operator"]), "{told:#?}");
}
