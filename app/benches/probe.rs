//! Recording with the probe, beside plain llc on the same inputs. Needs llc-22 with its headers,
//! clang-22, GNU time, and a rustc whose LLVM is no newer, which `RUSTC` may name.

use std::ffi::OsStr;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

// For the program's own allocator.
use dagscope as _;
use dagscope_core::{Input, Monitor, Options, open};
use dagscope_llvm::PassesOf;
use dagscope_trace::{Trace, Verdict};

const LLC: &str = "llc-22";
const REPEATS: usize = 3;

/// CPU seconds of all processes, and MB of the largest.
#[derive(Clone, Copy)]
struct Cost(f64, f64);

fn main() {
    // Each run is a process of its own, so that its memory can be told.
    if let [_, mode, file] = &std::env::args().collect::<Vec<_>>()[..] {
        let trace = record(file.as_ref(), mode, &Monitor::default());
        assert_ne!(trace.verdict(), Verdict::Faults, "{file}: {:?}", trace.findings);
        std::process::exit(0);
    }
    let folder = tempfile::tempdir().expect("a temporary folder");
    let written = |name: &str, body: String| {
        let path = folder.path().join(name);
        std::fs::write(&path, format!("target triple = \"x86_64\"\n{body}"))
            .expect("a temporary file");
        path
    };
    let inputs = [
        ("The crate regex-syntax", rust_module(folder.path())),
        ("mimalloc, in C", c_module(folder.path(), "-g0")),
        ("The same with line tables", c_module(folder.path(), "-gline-tables-only")),
        ("500 byte stores", written("500.ll", stores(500))),
        ("5,000 byte stores", written("5000.ll", stores(5000))),
        ("500 rounds of a hash", written("short.ll", rounds(500))),
        ("5,000 rounds of a hash", written("long.ll", rounds(5000))),
    ];
    // The first run builds the probe.
    record(&inputs[3].1, "record", &Monitor::default());
    println!("| Input | Lines | Plain llc | Recording | With all passes | `check` | First graph |");
    println!("|---|--:|--:|--:|--:|--:|--:|");
    inputs.iter().for_each(|(title, path)| row(title, path));
}

fn row(title: &str, path: &Path) {
    let own = std::env::current_exe().expect("the benchmark's own path");
    let plain = cost(&[LLC.as_ref(), path.as_ref(), "-o".as_ref(), "/dev/null".as_ref()]);
    let [recording, passes, check] = ["record", "passes", "check"].map(|mode| {
        let Cost(time, memory) = cost(&[own.as_ref(), mode.as_ref(), path.as_ref()]);
        format!("{:.1}×, {:.1}×", time / plain.0, memory / plain.1)
    });
    let lines = std::fs::read_to_string(path).expect("the input").lines().count();
    let wait = (0..REPEATS).map(|_| first_graph(path)).min().unwrap_or_default().as_secs_f64();
    let Cost(time, memory) = plain;
    println!(
        "| {title} | {lines} | {time:.2} s, {memory:.0} MB | {recording} | {passes} | {check} | {wait:.1} s |"
    );
}

/// The least of a few runs. A short command is run many times in each, as the clock is coarse.
fn cost(command: &[&OsStr]) -> Cost {
    let timed = |times: usize| {
        let again = r#"n=$1; shift; while [ $((n -= 1)) -ge 0 ]; do "$@" || exit; done"#;
        let mut time = Command::new("time");
        time.args(["-f", "%U %S %M", "sh", "-c", again, "sh", &times.to_string()]).args(command);
        let output = time.stdout(Stdio::null()).output().expect("GNU time");
        let words = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{words}");
        let figures: Vec<f64> = words.split_whitespace().filter_map(|it| it.parse().ok()).collect();
        Cost((figures[0] + figures[1]) / times as f64, figures[2] / 1000.0)
    };
    let first = timed(1);
    let times = (0.5 / first.0.max(0.02)).ceil() as usize;
    let others = (1..REPEATS).map(|_| timed(times));
    others.chain((times == 1).then_some(first)).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or(first)
}

fn record(path: &Path, mode: &str, monitor: &Monitor) -> Trace {
    let mut options = Options::default();
    options.llc.path = Some(LLC.into());
    options.skip_miscompile_check = mode != "check";
    options.llc.passes = if mode == "passes" { PassesOf::All } else { PassesOf::Needed };
    open(&Input::File(path.to_owned()), &options, monitor).expect("a trace")
}

fn first_graph(path: &Path) -> Duration {
    let (monitor, start) = (Monitor::streaming(), Instant::now());
    std::thread::scope(|scope| {
        let run = scope.spawn(|| record(path, "check", &monitor));
        let has_graph = || monitor.take_partial().is_some_and(|trace| !trace.recordings.is_empty());
        while !has_graph() && !run.is_finished() {
            std::thread::sleep(Duration::from_millis(5));
        }
        let wait = start.elapsed();
        monitor.cancel();
        wait
    })
}

/// The folder of one of this workspace's dependencies.
fn source_of(package: &str) -> PathBuf {
    let metadata = Command::new(env!("CARGO")).args(["metadata", "--format-version=1"]).output();
    let metadata: serde_json::Value =
        serde_json::from_slice(&metadata.expect("cargo").stdout).expect("cargo's metadata");
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let manifest =
        packages.find(|it| it["name"] == package).and_then(|it| it["manifest_path"].as_str());
    Path::new(manifest.expect(package)).with_file_name("")
}

fn rust_module(folder: &Path) -> PathBuf {
    let module = folder.join("rust.ll");
    let status = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()))
        .args([
            "-O",
            "--crate-type=lib",
            "--edition=2021",
            "--cap-lints=allow",
            "-Ccodegen-units=1",
        ])
        .args(["--cfg", r#"feature="std""#, &format!("--emit=llvm-ir={}", module.display())])
        .arg(source_of("regex-syntax").join("src/lib.rs"))
        .status();
    assert!(status.expect("rustc").success());
    module
}

fn c_module(folder: &Path, debug_info: &str) -> PathBuf {
    let module = folder.join(format!("c{debug_info}.ll"));
    let status = Command::new("clang-22")
        .args(["-O2", debug_info, "-S", "-emit-llvm", "-Iinclude", "src/static.c", "-o"])
        .arg(&module)
        .current_dir(source_of("libmimalloc-sys").join("mimalloc"))
        .status();
    assert!(status.expect("clang-22").success());
    module
}

/// One block that stores constants to adjacent bytes.
fn stores(count: usize) -> String {
    let store = |at: usize| {
        let byte = (at * 37 + 11) % 127;
        format!("  %at{at} = getelementptr i8, ptr %p, i64 {at}\n  store i8 {byte}, ptr %at{at}\n")
    };
    format!(
        "define void @f(ptr %p) {{\n{}  ret void\n}}\n",
        (0..count).map(store).collect::<String>()
    )
}

/// One block of rounds that load, add, rotate and mix, on four words of state.
fn rounds(rounds: usize) -> String {
    let mut ir = "define i32 @f(ptr %p, i32 %v0, i32 %v1, i32 %v2, i32 %v3) {\n".to_owned();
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
