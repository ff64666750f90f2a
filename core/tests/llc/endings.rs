//! However a run ends, its steps are kept, and no process or scratch file is left.
#![cfg(target_os = "linux")]

use std::path::Path;
use std::time::{Duration, Instant};

use dagscope_core::{Input, Monitor, open};
use dagscope_trace::{FailureKind, OutputKind, Trace};
use rustix::process::{Pid, Signal, kill_process};

use crate::{SLOW, finding_kinds, options, output, script, trace_text};

/// Stands in for an llc with assertions and no headers. It logs one dump, starts a child, says
/// where it is, and waits.
const STALLS: &str = r#"
[ "$1" = --version ] && { echo "LLVM version 99.0.0 with assertions"; exit; }
[ "$1" = --help-hidden ] && exit
printf "Initial selection DAG: %%bb.0 'f:'\nSelectionDAG has 2 nodes:\n" >&2
printf "  t0: ch = EntryToken\n  t1: ch = RET t0\n\n\nCombining: t1: ch = RET t0\n" >&2
sleep 100 > /dev/null 2>&1 &
echo "$$ $! $PWD" > "$0.part" && mv "$0.part" "$0.started"
wait"#;

fn wait_for<T>(what: &str, mut found: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(start.elapsed().as_secs() < 120, "still waiting for {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

fn kill(pid: &str) {
    kill_process(Pid::from_raw(pid.parse().unwrap()).unwrap(), Signal::KILL).unwrap();
}

/// A process that has ended has no folder, even before it is waited for.
fn folder_of(pid: &str) -> Option<std::path::PathBuf> {
    std::fs::read_link(format!("/proc/{pid}/cwd")).ok()
}

/// Calls `end` with the stand-in's process id once it has stalled.
fn stalled_run(timeout: Option<Duration>, end: impl FnOnce(&str, &Monitor)) -> Trace {
    let folder = tempfile::tempdir().unwrap();
    let mut options = options(script(folder.path(), STALLS), &[]);
    options.llc.timeout = timeout;
    let (input, monitor) = (Input::text("f.ll", "declare void @f()"), Monitor::default());
    std::thread::scope(|scope| {
        let run = scope.spawn(|| open(&input, &options, &monitor).unwrap());
        let said =
            wait_for("llc", || std::fs::read_to_string(folder.path().join("llc.started")).ok());
        let said: Vec<&str> = said.trim_end().splitn(3, ' ').collect();
        end(said[0], &monitor);
        let trace = run.join().unwrap();
        assert!(!Path::new(said[2]).exists());
        wait_for("the end of llc's child", || folder_of(said[1]).is_none().then_some(()));
        trace
    })
}

fn ending(trace: &Trace) -> (usize, FailureKind) {
    let recording = &trace.recordings[0];
    (recording.last_dag().nodes().len(), recording.failure.as_ref().unwrap().kind)
}

#[test]
fn a_killed_llc_is_a_crash_with_its_steps() {
    let trace = stalled_run(None, |llc, _| kill(llc));
    assert_eq!(ending(&trace), (2, FailureKind::Crash));
    assert!(trace.findings[0].message.contains("SIGKILL"), "{}", trace.findings[0].message);
}

#[test]
fn a_stalled_llc_ends_at_the_time_limit_or_when_cancelled() {
    let timed = stalled_run(Some(Duration::from_secs(2)), |_, _| {});
    assert_eq!((ending(&timed), finding_kinds(&timed)), ((2, FailureKind::Limit), vec!["limit"]));

    let cancelled = stalled_run(None, |_, monitor| monitor.cancel());
    assert_eq!(finding_kinds(&cancelled), [""; 0]);
    let stop = cancelled.recordings.first().map_or(&cancelled.failure, |dag| &dag.failure);
    assert_eq!(stop.as_ref().unwrap().kind, FailureKind::Cancelled);
}

#[test]
#[ignore = "needs llc-22"]
fn the_probes_steps_outlive_a_killed_llc() {
    let name = format!("killed-by-{}.ll", std::process::id());
    let (input, monitor) = (Input::text(&name, SLOW), Monitor::streaming());
    let our_llc = || {
        let pids = std::fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name());
        let mut pids = pids.filter_map(|pid| pid.into_string().ok());
        let command = |pid: &str| std::fs::read_to_string(format!("/proc/{pid}/cmdline"));
        pids.find(|pid| command(pid).is_ok_and(|command| command.contains(&name)))
    };
    std::thread::scope(|scope| {
        let run = scope.spawn(|| open(&input, &options("llc-22", &[]), &monitor).unwrap());
        wait_for("steps", || monitor.take_partial().filter(|so_far| !so_far.recordings.is_empty()));
        let llc = our_llc().unwrap();
        let scratch = folder_of(&llc).unwrap();
        kill(&llc);
        let trace = run.join().unwrap();
        assert_eq!(finding_kinds(&trace), ["crash"]);
        assert!(trace.recordings[0].step_count() > 0 && !scratch.exists());
    });
}

#[test]
#[ignore = "needs llc-22"]
fn splitting_a_long_chain_of_inserts_is_no_loop() {
    // The odd length makes one insert for each lane, and those of the upper half share a lower half.
    let ir = "define void @copy(ptr %p, ptr %q) {\n  %v = load <203 x i64>, ptr %p\n  \
        store <203 x i64> %v, ptr %q\n  ret void\n}\n";
    let mut options = options("llc-22", &["-mtriple=riscv64"]);
    options.skip_miscompile_check = true;
    let trace = trace_text(ir, &options).unwrap();
    assert_eq!(finding_kinds(&trace), [""; 0]);
    assert!(output(&trace, OutputKind::Assembly).contains("copy:"));
}
