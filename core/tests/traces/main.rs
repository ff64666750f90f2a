//! Seeking in a trace, following nodes through it, and the `.dagtrace` file.
//!
//! The files beside this one were written by the release that introduced their format. They are
//! never regenerated: every later release must open them whole.

use std::io::Read;

use dagscope_analysis::query;
use dagscope_core::{EngineChoice, Error, Input, Monitor, Options, open};
use dagscope_trace::{
    Cause, Dag, DagStage, Engine, Pass, Recorder, Severity, Source, Stage, StageKind, Trace,
    Verdict,
};

const VERSION_1: [&[u8]; 3] = [
    include_bytes!("v1-builtin.dagtrace"),
    include_bytes!("v1-llc.dagtrace"),
    include_bytes!("v1-log.dagtrace"),
];

const VERSION_2: [&[u8]; 4] = [
    include_bytes!("v2-builtin.dagtrace"),
    include_bytes!("v2-llc.dagtrace"),
    include_bytes!("v2-log.dagtrace"),
    include_bytes!("v2-passes.dagtrace"),
];

fn read(bytes: &[u8]) -> Result<Trace, Error> {
    let mut options = Options::default();
    options.engine = EngineChoice::Builtin;
    open(
        &Input::Memory { name: "input".into(), bytes: bytes.into() },
        &options,
        &Monitor::default(),
    )
}

fn written(trace: &Trace) -> Vec<u8> {
    let mut bytes = Vec::new();
    trace.write_to(&mut bytes).unwrap();
    bytes
}

fn inflated(bytes: &[u8]) -> String {
    let mut text = String::new();
    flate2::read::GzDecoder::new(bytes).read_to_string(&mut text).unwrap();
    text
}

/// Long enough for several keyframes.
fn long_trace() -> Trace {
    let lines = (0..150)
        .map(|at| format!("  %m{at} = mul i64 %v{at}, 4\n  %v{} = xor i64 %m{at}, %y\n", at + 1));
    let ir = format!(
        "define i64 @f(i64 %v0, i64 %y) {{\n{}  ret i64 %v150\n}}\n",
        lines.collect::<String>()
    );
    read(ir.as_bytes()).unwrap()
}

#[test]
fn seeking_agrees_with_replaying_in_both_directions() {
    let trace = long_trace();
    let recording = &trace.recordings[0];
    let mut dag = Dag::default();
    for (index, step) in recording.steps().enumerate() {
        dag.apply(step);
        assert!(index % 37 != 0 || dag == recording.dag_after(index), "after step {index}");
    }
    assert!(dag == *recording.last_dag());
    recording.steps().rev().for_each(|step| dag.undo(step));
    assert!(dag == Dag::default());
}

#[test]
fn a_selection_follows_replacements_there_and_back() {
    let trace = read(b"define i32 @f(i32 %x) {\n  %r = mul i32 %x, 8\n  ret i32 %r\n}\n").unwrap();
    let recording = &trace.recordings[0];
    let (built, last) =
        (recording.stage(DagStage::Build).unwrap().steps.end - 1, recording.step_count() - 1);
    let product =
        recording.dag_after(built).nodes().find(|(_, node)| node.opcode() == "mul").unwrap().0;
    let shift = query::follow(recording, product, built, last).unwrap();
    assert_eq!(recording.last_dag().node(shift).unwrap().opcode(), "SLLI");
    assert_eq!(query::follow(recording, shift, last, built), Some(product));
}

#[test]
fn a_trace_reads_back_equal() {
    for trace in VERSION_1.map(|bytes| read(bytes).unwrap()).into_iter().chain([long_trace()]) {
        assert!(read(&written(&trace)).unwrap() == trace, "{}", trace.source);
    }
}

/// Whether `new` says all that `old` does; it may have more keys.
fn includes(new: &serde_json::Value, old: &serde_json::Value) -> bool {
    use serde_json::Value::{Array, Object};
    match (new, old) {
        (Object(new), Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| includes(new, old)))
        }
        (Array(new), Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| includes(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn files_of_version_1_open_whole() {
    let findings = ["glue-cycle", "glue-cycle", "glue-cycle"];
    for (bytes, finding) in VERSION_1.into_iter().zip(findings) {
        let trace = read(bytes).unwrap();
        assert_eq!(trace.findings[0].kind.name(), finding);
        let source: serde_json::Value =
            serde_json::from_str(inflated(bytes).lines().nth(1).unwrap()).unwrap();
        assert_eq!(source["source"]["command"], serde_json::json!(trace.source.command()));
        assert_eq!(source["source"]["title"], *trace.source.title);
        assert!(includes(&records(&written(&trace), 2), &records(bytes, 2)), "{}", trace.source);
    }
}

/// The lines of a file, less the first so many.
fn records(bytes: &[u8], skipped: usize) -> serde_json::Value {
    let parse = |line| serde_json::from_str::<serde_json::Value>(line).unwrap();
    inflated(bytes).lines().skip(skipped).map(parse).collect()
}

#[test]
fn version_1_gains_what_its_engine_implied() {
    let [builtin, llc, _] = VERSION_1.map(|bytes| read(bytes).unwrap());
    assert!(builtin.source.facts.floats_are_strict && !llc.source.facts.floats_are_strict);
    assert!(builtin.checks.checked > 4 * builtin.checks.unchecked, "{:?}", builtin.checks);
    assert!(llc.source.facts.register_classes.iter().any(|class| &*class.name == "dregs"));
}

#[test]
fn version_1_is_incomplete_where_its_remarks_said_so() {
    let source =
        r#"{"source":{"engine":"log","title":"debug log","target":"","command":[],"facts":{}}}"#;
    let remark = r#"{"diagnostic":{"severity":"warning","message":"a.log could not be read past line 3: x","suggested_arguments":[]}}"#;
    let dag = r#"{"dag":{"function":"f"}}
{"stage":"build"}
{"cause":{"name":"dump"}}
{"shape":{"opcode":"EntryToken","types":"ch,flag"}}
{"step":{"cause":0,"edits":[[{"put":{"id":0,"label":{"t":0},"shape":0,"operands":[]}},"dump"]]}}
"stage-end"
{"dag-end":null}
"end""#;
    let opened =
        |records: &[&str]| read(format!("{{\"dagtrace\":1}}\n{}\n", records.join("\n")).as_bytes());
    let whole = opened(&[source, dag]).unwrap();
    assert_eq!(whole.verdict(), Verdict::Clean);
    assert_eq!(whole.recordings[0].last_dag().nodes().next().unwrap().1.type_list(), "ch,glue");
    assert_eq!(opened(&[source, remark, dag]).unwrap().verdict(), Verdict::Incomplete);
}

#[test]
fn files_of_version_2_open_whole() {
    let verdicts = [Verdict::Clean, Verdict::Faults, Verdict::Incomplete, Verdict::Clean];
    for (bytes, verdict) in VERSION_2.into_iter().zip(verdicts) {
        let trace = read(bytes).unwrap();
        assert_eq!(trace.verdict(), verdict, "{}", trace.source);
        assert!(includes(&records(&written(&trace), 1), &records(bytes, 1)), "{}", trace.source);
    }
}

#[test]
fn a_file_that_is_cut_opens_as_far_as_it_is_whole() {
    let whole = long_trace();
    let bytes = written(&whole);
    let cut = read(&bytes[..bytes.len() * 3 / 4]).unwrap();
    assert!(
        cut.diagnostics
            .iter()
            .any(|said| said.severity == Severity::Warning && said.message.contains("cut short"))
    );
    let kept = cut.recordings[0].step_count();
    assert!(kept > 0 && kept < whole.recordings[0].step_count());
    assert!(cut.recordings[0].steps().eq(whole.recordings[0].steps().take(kept)));
    assert_eq!(cut.findings, []);
}

#[test]
fn damage_never_panics_and_never_goes_unsaid() {
    let (original, mut random) = (read(VERSION_1[0]).unwrap(), fastrand::Rng::with_seed(7));
    for _ in 0..40 {
        let mut bytes = VERSION_1[0].to_vec();
        let at = random.usize(10..bytes.len());
        bytes[at] ^= 1 << random.u8(..8);
        if let Ok(trace) = read(&bytes) {
            assert!(
                trace == original || trace.diagnostics.len() > original.diagnostics.len(),
                "byte {at}"
            );
        }
    }
}

#[test]
fn a_later_version_is_refused_by_name() {
    let message =
        read(b"{\"dagtrace\":99,\"writer\":\"dagscope 7.0.0\"}\n").unwrap_err().to_string();
    assert!(message.contains("format 99") && message.contains("dagscope 7.0.0"), "{message}");
}

#[test]
fn passes_join_a_recording_in_any_order_and_may_repeat() {
    let pass =
        |name: &str| Stage::Pass(Pass { kind: StageKind::Machine, name: name.into() }.into());
    let stages = [pass("machine-cp"), DagStage::Emit.into(), pass("greedy"), pass("machine-cp")];
    let mut recorder = Recorder::new("f", "");
    for stage in &stages {
        recorder.begin_stage(stage.clone());
        recorder.commit(Cause::new(stage.name(), ""), None, None);
        recorder.end_stage();
    }
    let mut trace = Trace::new(Source::new(Engine::Llc, "llc"));
    trace.recordings.push(recorder.finish().into());

    let recording = &read(&written(&trace)).unwrap().recordings[0];
    assert!((0..4).map(|step| recording.stage_of(step)).eq(&stages));
    assert_eq!(recording.span_of(3).unwrap().steps, 3..4);
    let counts = query::count([(&**recording, &[0, 1, 2, 3][..])], query::Grouping::Stage);
    assert_eq!(counts[0], ("machine-cp".to_owned(), 2));
}
