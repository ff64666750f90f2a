//! No process and no scratch file outlives dagscope, however it ends.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::{options, shared, trace_file};

/// Set in a copy of this test program that is to stand in for dagscope.
const STAND_IN: &str = "DAGSCOPE_TEST_STAND_IN";
const TEST: &str = "clean_up::nothing_is_left_after_an_exit_or_a_kill";

fn start_stand_in(scratch: &Path) -> Child {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--ignored", "--exact", TEST]).env(STAND_IN, "1").env("TMPDIR", scratch);
    command.stdout(Stdio::null()).spawn().unwrap()
}

/// The command lines of the processes that run in this folder or name it.
fn processes_in(scratch: &Path) -> Vec<String> {
    let entries = std::fs::read_dir("/proc").unwrap().flatten();
    let processes = entries.filter_map(|entry| {
        let line = std::fs::read_to_string(entry.path().join("cmdline")).ok()?;
        let folder = entry.path().join("cwd").read_link().ok()?;
        (folder.starts_with(scratch) || line.contains(scratch.to_str()?)).then_some(line)
    });
    processes.collect()
}

fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "never true: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
#[ignore = "needs llc-22 and DAGSCOPE_CORPUS"]
fn nothing_is_left_after_an_exit_or_a_kill() {
    if std::env::var_os(STAND_IN).is_some() {
        let input = shared("reports/ir/loop-wasm-half-compare-legalizer.ll");
        trace_file(&input, &options("llc-22", &[]));
        return;
    }
    let folder = tempfile::tempdir().unwrap();
    let scratch = folder.path();
    let is_clean = || processes_in(scratch).is_empty() && scratch.read_dir().unwrap().count() == 0;

    assert!(start_stand_in(scratch).wait().unwrap().success());
    assert!(is_clean());

    let mut stand_in = start_stand_in(scratch);
    wait_until("llc runs", || processes_in(scratch).iter().any(|line| line.contains("-load")));
    stand_in.kill().unwrap();
    stand_in.wait().unwrap();
    wait_until("all is gone", is_clean);
}
