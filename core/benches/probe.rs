//! Recording with the probe, beside plain llc on the same inputs. Needs llc-22 with its headers.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use dagscope_core::{Input, Monitor, Options, open};
use dagscope_trace::{DagStage, Trace};

const LLC: &str = "llc-22";
const REPEATS: usize = 3;

fn main() {
    let modules = dagscope_corpus::modules();
    let folder = tempfile::tempdir().expect("a temporary folder");
    let generated = |name: &str, ir: String| {
        let path = folder.path().join(name);
        std::fs::write(&path, ir).expect("a temporary file");
        [(path, &["-mtriple=riscv32"][..])]
    };
    // The first run builds the probe.
    record(&modules[0].0, modules[0].1, &Monitor::default());

    println!("| Input | Nodes in the largest DAG | Steps | Plain llc | Recorded | Ratio |");
    println!("|---|---|---|---|---|---|");
    row(&format!("The corpus, {} modules", modules.len()), &modules);
    row("One block", &generated("block.ll", function(0, 500)));
    row("One block, four times as long", &generated("long.ll", function(0, 2000)));
    let many = generated("many.ll", (0..2000).map(|index| function(index, 3)).collect());
    row("2,000 functions", &many);
    let wait = (0..REPEATS).map(|_| first_graph(&many[0].0, many[0].1)).min().unwrap_or_default();
    println!("\nThe first graph of the 2,000 functions came after {:.2} s.", wait.as_secs_f64());
}

fn row(title: &str, modules: &[(PathBuf, &[&str])]) {
    let (mut plain, mut recorded) = (Duration::ZERO, Duration::ZERO);
    let (mut nodes, mut steps) = (0, 0);
    for (path, flags) in modules {
        plain += best(|| compile(path, flags)).0;
        let (time, trace) = best(|| record(path, flags, &Monitor::default()));
        assert!(trace.findings.is_empty(), "{}: {:?}", path.display(), trace.findings);
        recorded += time;
        for recording in &trace.recordings {
            let legal = recording.stage(DagStage::LegalizeOps).map_or(0, |span| span.steps.end);
            nodes = nodes.max(recording.dag_before(legal).listed_nodes().len());
            steps += recording.step_count();
        }
    }
    let (plain, recorded) = (plain.as_secs_f64(), recorded.as_secs_f64());
    let ratio = recorded / plain;
    println!("| {title} | {nodes} | {steps} | {plain:.2} s | {recorded:.2} s | {ratio:.1} |");
}

fn best<T>(work: impl Fn() -> T) -> (Duration, T) {
    let timed = |_| {
        let start = Instant::now();
        let result = work();
        (start.elapsed(), result)
    };
    (0..REPEATS).map(timed).min_by_key(|(time, _)| *time).expect("at least one repeat")
}

fn compile(path: &Path, flags: &[&str]) {
    let mut llc = Command::new(LLC);
    let status = llc.args(flags).arg(path).args(["-o", "-"]).stdout(Stdio::null()).status();
    assert!(status.expect(LLC).success());
}

/// All that `dagscope check` does, the search for findings included.
fn record(path: &Path, flags: &[&str], monitor: &Monitor) -> Trace {
    let mut options = Options::default();
    options.llc.path = Some(LLC.into());
    options.llc.flags = flags.iter().map(|flag| (*flag).to_owned()).collect();
    open(&Input::File(path.to_owned()), &options, monitor).expect("a trace")
}

fn first_graph(path: &Path, flags: &[&str]) -> Duration {
    let (monitor, start) = (Monitor::streaming(), Instant::now());
    std::thread::scope(|scope| {
        let run = scope.spawn(|| record(path, flags, &monitor));
        let has_graph = || monitor.take_partial().is_some_and(|trace| !trace.recordings.is_empty());
        while !has_graph() && !run.is_finished() {
            std::thread::sleep(Duration::from_millis(5));
        }
        monitor.cancel();
        start.elapsed()
    })
}

/// One block of rounds that load, add, rotate and mix, on four words of state.
fn function(index: usize, rounds: usize) -> String {
    let mut ir = format!("define i32 @f{index}(ptr %p, i32 %v0, i32 %v1, i32 %v2, i32 %v3) {{\n");
    for round in 0..rounds {
        let (a, b, c, new) = (round, round + 1, round + 3, round + 4);
        let _ = write!(
            ir,
            "  %at{a} = getelementptr i32, ptr %p, i32 {a}\n  %key{a} = load i32, ptr %at{a}\n  \
             %sum{a} = add i32 %v{a}, %key{a}\n  %mix{a} = xor i32 %sum{a}, %v{c}\n  \
             %turn{a} = call i32 @llvm.fshl.i32(i32 %mix{a}, i32 %mix{a}, i32 7)\n  \
             %scaled{a} = mul i32 %v{b}, 9\n  %v{new} = sub i32 %turn{a}, %scaled{a}\n"
        );
    }
    ir + &format!("  ret i32 %v{}\n}}\n", rounds + 3)
}
