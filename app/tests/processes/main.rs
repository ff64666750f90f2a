//! However a run of llc ends, no process and no scratch file is left.

use std::path::Path;
use std::process::{Child, Command, Output, Stdio};
use std::time::{Duration, Instant};

use dagscope_corpus::corpus;
use tempfile::TempDir;

const SPINS: &str = "reports/ir/loop-wasm-half-compare-legalizer.ll";
const SLOW: &str = include_str!("../verdicts/cases/healthy/x86-slow-multiply.ll");
const INTERRUPTED: Option<i32> = Some(130);

/// A folder for dagscope's scratch files, one for its inputs and one for its results.
struct Sandbox {
    scratch: TempDir,
    inputs: TempDir,
    results: TempDir,
}

impl Sandbox {
    fn new() -> Self {
        let [scratch, inputs, results] = [(); 3].map(|()| TempDir::new().unwrap());
        Self { scratch, inputs, results }
    }

    fn start(&self, arguments: &[&str], input: &Path) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_dagscope"));
        command.args(arguments).arg(input).args(["--llc", "llc-22"]);
        command.env("TMPDIR", self.scratch.path()).current_dir(&self.results);
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    /// Starts on an input that keeps llc busy for minutes.
    fn start_slow(&self, arguments: &[&str]) -> Child {
        let input = self.inputs.path().join("slow.ll");
        std::fs::write(&input, SLOW.replace("i1048576", "i8388607")).unwrap();
        self.start(arguments, &input)
    }

    /// The id and the command line of each process that runs in the scratch folder or names it.
    fn processes(&self) -> Vec<(u32, String)> {
        let scratch = self.scratch.path();
        let entries = std::fs::read_dir("/proc").unwrap().flatten();
        let found = entries.filter_map(|entry| {
            let id = entry.file_name().to_str()?.parse().ok()?;
            let line = std::fs::read_to_string(entry.path().join("cmdline")).ok()?;
            let folder = entry.path().join("cwd").read_link().ok()?;
            (folder.starts_with(scratch) || line.contains(scratch.to_str()?)).then_some((id, line))
        });
        found.collect()
    }

    fn wait_for_llc(&self) -> u32 {
        wait_for("llc", || self.processes().into_iter().find(|(_, line)| line.contains("-load"))).0
    }

    /// Waits for dagscope to end, and for all that it started to be gone.
    fn finish(&self, dagscope: Child) -> Output {
        let output = dagscope.wait_with_output().unwrap();
        let has_files = || self.scratch.path().read_dir().unwrap().next().is_some();
        wait_for("a clean folder", || (self.processes().is_empty() && !has_files()).then_some(()));
        output
    }
}

fn wait_for<T>(what: &str, look: impl Fn() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "waited in vain for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn send(signal: &str, id: u32) {
    let mut kill = Command::new("sh");
    kill.args(["-c", r#"kill -s "$0" "$1""#, signal, &id.to_string()]);
    assert!(kill.status().unwrap().success());
}

#[test]
#[ignore = "needs llc-22"]
fn a_loop_that_is_found_leaves_nothing() {
    let sandbox = Sandbox::new();
    let output = sandbox.finish(sandbox.start(&["check"], &corpus(SPINS)));
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("legalizer-loop"));
}

#[test]
#[ignore = "needs llc-22"]
fn a_signal_to_dagscope_leaves_nothing() {
    for (signal, code) in [("INT", INTERRUPTED), ("TERM", INTERRUPTED), ("KILL", None)] {
        let sandbox = Sandbox::new();
        let dagscope = sandbox.start_slow(&["check"]);
        sandbox.wait_for_llc();
        send(signal, dagscope.id());
        assert_eq!(sandbox.finish(dagscope).status.code(), code, "{signal}");
    }
}

#[test]
#[ignore = "needs llc-22"]
fn an_interrupted_recording_is_saved_and_is_incomplete() {
    let sandbox = Sandbox::new();
    let dagscope = sandbox.start_slow(&["record", "-o", "run.dagtrace"]);
    sandbox.wait_for_llc();
    send("INT", dagscope.id());
    assert_eq!(sandbox.finish(dagscope).status.code(), INTERRUPTED);
    assert_eq!(sandbox.results.path().read_dir().unwrap().count(), 1);
    let reopened = sandbox.finish(sandbox.start(&["check"], Path::new("run.dagtrace")));
    assert_eq!(reopened.status.code(), Some(3));
    assert!(String::from_utf8_lossy(&reopened.stdout).contains("missing: the run was stopped"));
}

#[test]
#[ignore = "needs llc-22"]
fn a_killed_llc_is_a_finding() {
    let sandbox = Sandbox::new();
    let dagscope = sandbox.start_slow(&["check"]);
    send("KILL", sandbox.wait_for_llc());
    let output = sandbox.finish(dagscope);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains("llc died of SIGKILL"));
}

#[test]
#[ignore = "needs llc-22 and llvm-reduce-22"]
fn an_interrupted_reduction_leaves_only_ir_that_has_the_finding() {
    let sandbox = Sandbox::new();
    let input = corpus("reports/founding/avr-glue-cycle-postinc-store.ll");
    let dagscope = sandbox.start(&["reduce", "-o", "small.ll"], &input);
    let is_checker = |(_, line): &(u32, String)| line.contains("\0keeps-finding\0");
    wait_for("a check", || sandbox.processes().into_iter().find(is_checker));
    send("INT", dagscope.id());
    assert_eq!(sandbox.finish(dagscope).status.code(), INTERRUPTED);
    let reopened = sandbox.finish(sandbox.start(&["check"], Path::new("small.ll")));
    assert!(String::from_utf8_lossy(&reopened.stdout).contains("glue-cycle"));
}
