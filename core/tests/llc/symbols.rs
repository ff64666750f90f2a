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
fn a_developers_build_names_the_folds_and_gets_a_new_probe_when_rebuilt() {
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
    assert!(built_at >= driver.metadata().unwrap().modified().unwrap());
    assert_eq!(probe_date(&driver), built_at);
    std::fs::File::open(&driver).unwrap().set_modified(SystemTime::now()).unwrap();
    assert!(probe_date(&driver) > built_at);
}
