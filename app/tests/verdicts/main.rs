//! `check` with a real llc: no false alarm, and no false all-clear.

mod batches;
mod bisect;
mod healthy;
mod llvm_tests;
mod passes;
mod patches;
mod reports;
mod rows;
mod wrong_code;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

fn case(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/verdicts/cases").join(name)
}

/// A path that `.ci/run` sets.
fn from_environment(variable: &str) -> PathBuf {
    std::env::var_os(variable).unwrap_or_else(|| panic!("{variable} must be set")).into()
}

fn dagscope(command: &str, input: &Path) -> Command {
    let mut dagscope = Command::new(env!("CARGO_BIN_EXE_dagscope"));
    dagscope.arg(command).arg(input).env("DAGSCOPE_LLC", "llc-22");
    dagscope
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// What `check --json` says. Its exit status must be that of its verdict.
#[track_caller]
fn check(input: &Path, arguments: &[&str]) -> Value {
    let Output { status, stdout, stderr } =
        dagscope("check", input).arg("--json").args(arguments).output().unwrap();
    let report: Value =
        serde_json::from_slice(&stdout).unwrap_or_else(|_| panic!("{}", text(&stderr)));
    let verdict = ["clean", "faults", "unusable", "incomplete"][status.code().unwrap() as usize];
    assert_eq!(report["verdict"], verdict);
    report
}

#[track_caller]
fn check_text(ir: &str, arguments: &[&str]) -> Value {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("test.ll"), ir).unwrap();
    check(&folder.path().join("test.ll"), arguments)
}

fn kinds(report: &Value) -> Vec<&str> {
    let findings = report["findings"].as_array().unwrap();
    findings.iter().map(|finding| finding["kind"].as_str().unwrap()).collect()
}

#[track_caller]
fn assert_has(text: impl ToString, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}
