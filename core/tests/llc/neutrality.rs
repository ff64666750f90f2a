//! The probe does not change what llc does. A second plugin makes certain what would otherwise take
//! an assertions build or bad luck to see.

use std::process::Command;

use dagscope_trace::{OutputKind, Verdict};

use crate::{options, output, script, trace_text};

const SLOT: &str = "define void @f() {\n  %slot = alloca i32\n  store volatile i32 0, ptr %slot\n  \
    ret void\n}\n";

#[test]
#[ignore = "needs llvm-22-dev"]
fn no_handle_is_on_an_alloca_and_no_tick_outlives_the_probe() {
    let folder = tempfile::tempdir().unwrap();
    let plugin = folder.path().join("bystander.so");
    let flags = Command::new("llvm-config-22").arg("--cxxflags").output().unwrap().stdout;
    let status = Command::new("c++")
        .args(String::from_utf8(flags).unwrap().split_whitespace())
        .args(["-w", "-shared", "-fPIC", "-fno-rtti", "tests/llc/bystander.cpp", "-o"])
        .arg(&plugin)
        .status();
    assert!(status.unwrap().success());
    // Loaded before the probe, it is unloaded after it.
    let with_plugin = format!(
        r#"[ "$1" = -load ] && set -- -load '{}' "$@"; exec llc-22 "$@""#,
        plugin.display()
    );
    let options = options(
        script(folder.path(), &with_plugin),
        &["-mtriple=x86_64", "-pre-RA-sched=bystander"],
    );
    let trace = trace_text(SLOT, &options).unwrap();
    assert_eq!(output(&trace, OutputKind::Messages), "no handle on the alloca\nstill running\n");
    assert_eq!(trace.verdict(), Verdict::Clean);
}
