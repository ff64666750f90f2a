//! Inputs at and past the limits, each run as a process of its own under a cap on memory and time.
#![cfg(target_os = "linux")]

use std::io::Write;
use std::process::Command;

use dagscope_analysis::query;
use dagscope_core::{EngineChoice, Error, Input, Monitor, Options, open};
use dagscope_picture::{Format, Request, Theme};
use dagscope_trace::Trace;
use rustix::process::{Resource, Rlimit, setrlimit};

const MEMORY_BYTES: u64 = 3 << 30;
const CPU_SECONDS: u64 = 120;

/// Runs the calling test again in a child process, where `test` runs under the caps.
fn capped(test: impl FnOnce()) {
    if std::env::var_os("DAGSCOPE_TEST_IS_CAPPED").is_some() {
        for (resource, most) in [(Resource::As, MEMORY_BYTES), (Resource::Cpu, CPU_SECONDS)] {
            setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) }).unwrap();
        }
        return test();
    }
    let name = std::thread::current().name().unwrap().to_owned();
    let mut child = Command::new(std::env::current_exe().unwrap());
    let output = child
        .args([&name, "--exact", "--include-ignored"])
        .env("DAGSCOPE_TEST_IS_CAPPED", "1")
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(
        printed.contains("1 passed"),
        "{}\n{printed}{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
}

fn read(bytes: &[u8]) -> Result<Trace, Error> {
    let mut options = Options::default();
    options.engine = EngineChoice::Builtin;
    open(
        &Input::Memory { name: "input".into(), bytes: bytes.into() },
        &options,
        &Monitor::default(),
    )
}

#[track_caller]
fn assert_refused<T>(result: Result<T, Error>, words: &str) {
    let message = result.err().unwrap().to_string();
    assert!(message.contains(words), "{message:.500}");
}

/// `start`, then so many MiB of `filler`, gzipped.
fn bomb(start: &str, filler: u8, mebibytes: usize) -> Vec<u8> {
    let member = |bytes: &[u8]| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
        encoder.write_all(bytes).unwrap();
        encoder.finish().unwrap()
    };
    [member(start.as_bytes()), member(&vec![filler; 1 << 20]).repeat(mebibytes)].concat()
}

fn chain(length: usize) -> String {
    let link = |at: usize| format!("  %v{} = {} i32 %v{at}, %y\n", at + 1, ["mul", "xor"][at % 2]);
    format!(
        "define i32 @f(i32 %v0, i32 %y) {{\n{}  ret i32 %v{length}\n}}\n",
        (0..length).map(link).collect::<String>()
    )
}

fn last_scene(trace: &Trace) -> dagscope_picture::Scene {
    let end = trace.recordings[0].step_count();
    dagscope_picture::scene(trace, &Request::new(0, end..end)).unwrap()
}

#[test]
fn deep_nesting_is_refused() {
    capped(|| {
        let ir = format!(
            "@g = global {}i8{} zeroinitializer\n",
            "[1 x ".repeat(100_000),
            "]".repeat(100_000)
        );
        assert_refused(read(ir.as_bytes()), "100");
    });
}

#[test]
#[ignore = "needs an optimised build"]
fn ir_that_inflates_past_the_limit_is_refused() {
    capped(|| assert_refused(read(&bomb("define void @f() {\n", b' ', 5000)), "256 MiB"));
}

#[test]
#[ignore = "needs an optimised build"]
fn a_line_of_gigabytes_is_not_held() {
    capped(|| assert_refused(read(&bomb("hello\n", b'x', 4000)), "DAG"));
}

#[test]
#[ignore = "needs an optimised build"]
fn a_trace_with_an_endless_record_is_refused() {
    capped(|| assert_refused(read(&bomb("{\"dagtrace\":1}\n", b' ', 5000)), "damaged"));
}

#[test]
#[ignore = "needs an optimised build"]
fn a_png_too_large_to_draw_suggests_what_to_do() {
    capped(|| {
        let scene = last_scene(&read(chain(3000).as_bytes()).unwrap());
        assert_refused(dagscope_picture::export(&scene, Format::Png, Theme::Light), "too large");
        let error = dagscope_picture::export(&scene, Format::Png, Theme::Light).unwrap_err();
        let said = format!("{error} {:?}", error.diagnostics()[0].help);
        assert!(said.contains("SVG") && said.contains("--focus"), "{said}");
    });
}

#[test]
#[ignore = "needs an optimised build"]
fn a_chain_a_hundred_thousand_deep_goes_through_everything() {
    capped(|| {
        let trace = read(chain(100_000).as_bytes()).unwrap();
        let recording = &trace.recordings[0];
        assert_eq!((trace.findings.len(), recording.instructions.len() > 100_000), (0, true));
        assert!(last_scene(&trace).nodes().len() > 100_000);
        let root = recording.last_dag().root().unwrap().node;
        assert_eq!(query::history(recording, root).instructions.len(), 1);

        let pasted = read(recording.last_dag().to_text().as_bytes()).unwrap();
        assert_eq!(
            pasted.recordings[0].last_dag().listed_nodes().len(),
            recording.last_dag().listed_nodes().len()
        );
        let mut saved = Vec::new();
        trace.write_to(&mut saved).unwrap();
        assert_eq!(query::first_divergence(&trace, &read(&saved).unwrap()), None);
    });
}

#[test]
#[ignore = "needs an optimised build"]
fn too_many_boxes_or_steps_for_one_picture_are_refused() {
    capped(|| {
        let line = |at: usize| format!("  t{}: i32 = xor t{at}, t{at}\n", at + 1);
        let dump: String = (0..150_001).map(line).collect();
        let trace = read(format!("SelectionDAG has 150001 nodes:\n{dump}").as_bytes()).unwrap();
        assert_refused(dagscope_picture::scene(&trace, &Request::new(0, 1..1)), "--focus");

        let trace = read(chain(3000).as_bytes()).unwrap();
        assert_refused(
            dagscope_picture::stepper(&trace, &Request::new(0, 0..5001), Theme::Light),
            "fewer",
        );
    });
}
