//! Whole logs, step by step.

use dagscope_core::{Input, Monitor, Options};
use dagscope_trace::{
    DagStage, Evidence, FailureKind, NodeClass, OutputKind, Recording, Step, Trace,
};

use crate::{inflate, log, log_file, open, open_file, oracle, verdicts};

/// A log of each kind, few enough to read unoptimised.
const SAMPLE: [&str; 11] = [
    "llvm11-xcore-wide",
    "llvm14-riscv32-wide.verbose",
    "llvm22-aarch64-strings.g",
    "llvm22-amdgcn-fma",
    "llvm22-avr-strings",
    "llvm22-avr-wide.dumps-only",
    "llvm22-riscv32-cse-merge",
    "llvm22-x86_64-cannot-select.crash",
    "llvm22-x86_64-structcopy.O0",
    "llvm22-x86_64-wide",
    "llvm22-xcore-unreachable.crash",
];

fn step_named<'a>(recording: &'a Recording, name: &str) -> (usize, &'a Step) {
    recording.steps().enumerate().find(|(_, step)| &*step.cause.name == name).unwrap()
}

fn line_after(recording: &Recording, step: usize, label: &str) -> Option<String> {
    let dag = recording.dag_after(step);
    dag.line(dag.find(label)?)
}

fn first_log_line<'a>(trace: &'a Trace, step: &Step) -> &'a str {
    let lines = step.detail.as_ref().unwrap().log_lines.clone().unwrap();
    trace.files[0].text.lines().nth(lines.start as usize - 1).unwrap()
}

#[test]
fn every_stage_ends_as_its_dump_and_prints_back() {
    for path in SAMPLE.map(log_file) {
        let (name, trace) = (path.display().to_string(), open_file(&path).unwrap());
        oracle::assert_stage_ends_match(&trace, &inflate(&path), &name);
        oracle::assert_every_state_is_sound(&trace, &name);
        assert_eq!(trace.findings.len(), usize::from(name.contains(".crash.")), "{name}");
        let printed = oracle::print(&trace);
        if !printed.is_empty() {
            oracle::assert_stage_ends_match(&open(&printed), &printed, &name);
        }
    }
}

#[test]
fn dumps_of_the_built_in_pipeline_open_again() {
    let ir = "define i64 @\"a <b>: 'c'\"(i64 %a, ptr %p, i1 %c) {\n  %x = load i64, ptr %p\n  \
              %s = add i64 %a, %x\n  br i1 %c, label %t, label %\"x, y>\"\nt:\n  ret i64 %s\n\
              \"x, y>\":\n  ret i64 7\n}\n";
    for target in ["riscv32", "avr", "aarch64"] {
        let mut options = Options::default();
        options.builtin.target = Some(target.to_owned());
        let trace = dagscope_core::open(&Input::text("f.ll", ir), &options, &Monitor::default());
        let printed = oracle::print(&trace.unwrap());
        assert_eq!(
            oracle::dumps_in(&printed)
                .iter()
                .filter(|(header, _)| header.starts_with("Selected"))
                .count(),
            3
        );
        oracle::assert_stage_ends_match(&open(&printed), &printed, target);
    }
}

#[test]
fn a_silent_merge_belongs_to_the_fold_that_caused_it() {
    let trace = open(&log("llvm22-riscv32-cse-merge"));
    let recording = &trace.recordings[0];
    let (index, step) = step_named(recording, "combine");
    assert_eq!(first_log_line(&trace, step), "Combining: t10: i32 = mul t2, Constant:i32<1>");
    assert_eq!(line_after(recording, index, "t11"), None);
    assert!(line_after(recording, index, "t15").unwrap().contains("t0, t12, t6"));
    assert_eq!((step.evidence, step.replacements().len()), (Evidence::Inferred, 2));
}

#[test]
fn an_indexed_load_also_replaces_its_increment() {
    let trace = open(&log("llvm22-avr-strings"));
    let recording = &trace.recordings[1];
    let (index, _) = step_named(recording, "post-indexed");
    assert_eq!(
        line_after(recording, index, "t9").unwrap(),
        "t9: ch = CopyToReg t0, Register:i16 %3, t33:1"
    );
    assert!(recording.stages().iter().all(|span| span.complete && span.unexplained == 0));
}

#[test]
fn the_type_legalizer_s_rewiring_is_dated_to_its_step() {
    let trace = open(&log("llvm14-riscv32-wide.verbose"));
    let (_, step) = step_named(&trace.recordings[0], "expand-integer-operand");
    assert_eq!(step.replacements()[0].old.node, step.subject.unwrap());
    assert_eq!(step.evidence, Evidence::Inferred);
}

#[test]
fn a_log_of_dumps_alone_takes_everything_from_them() {
    let trace = open(&log("llvm22-avr-wide.dumps-only"));
    let span = trace.recordings[0].stage(DagStage::Select).unwrap();
    assert!(span.unexplained > 0);
    assert_eq!(trace.recordings[0].step(span.steps.end - 1).unwrap().evidence, Evidence::Dump);
}

#[test]
fn selection_and_scheduling_are_kept() {
    let trace = open(&log("llvm22-x86_64-wide"));
    let recording = &trace.recordings[0];
    let (index, step) = step_named(recording, "select");
    assert_eq!(
        recording.dag_after(index).node(step.subject.unwrap()).unwrap().class(),
        NodeClass::Machine
    );
    let mut attempts = recording.steps().flat_map(|step| &step.detail).flat_map(|d| &d.attempts);
    assert!(attempts.any(|attempt| attempt.outcome.starts_with("Match failed at index")));

    let schedule = recording.schedule.as_ref().unwrap();
    let opcode = |id| recording.last_dag().node(id).unwrap().opcode();
    assert_eq!(
        schedule.units[0].nodes.iter().copied().map(opcode).collect::<Vec<_>>(),
        ["CopyToReg", "RET"]
    );
    assert_eq!(schedule.units[0].predecessors[0].unit, 1);
    let picks =
        recording.steps().filter_map(|step| step.detail.as_ref()).filter(|d| d.picked.is_some());
    assert!(picks.clone().all(|detail| detail.ready.contains(&detail.picked.unwrap())));
    assert_eq!(picks.rev().filter_map(|detail| detail.picked).collect::<Vec<_>>(), schedule.order);
    assert_eq!(schedule.order.len(), schedule.units.len());

    assert_eq!(trace.outputs[0].kind, OutputKind::MachineIr);
    assert_eq!(trace.outputs[0].function.as_deref(), Some("ticks_add"));
    assert!(trace.outputs[0].text.contains("ADD64rm"));
}

#[test]
fn a_crash_keeps_the_steps_that_led_to_it() {
    let trace = open(&log("llvm22-x86_64-cannot-select.crash"));
    assert_eq!(verdicts(&trace), ["cannot-select t9"]);

    let trace = open(&log("llvm22-xcore-unreachable.crash"));
    let recording = &trace.recordings[0];
    let failure = recording.failure.as_ref().unwrap();
    assert_eq!((failure.kind, failure.node), (FailureKind::Crash, None));
    assert!(
        failure.message.contains("unimplemented operand")
            && failure.message.contains("t3 (ADDROFRETURNADDR)")
    );
    assert_eq!(
        recording.stages().last().map(|span| (span.stage.clone(), span.complete)),
        Some((DagStage::LegalizeOps.into(), false))
    );
}

#[test]
fn a_log_cut_anywhere_raises_no_alarm() {
    let text = log("llvm11-xcore-wide");
    let mut random = fastrand::Rng::with_seed(4);
    for _ in 0..30 {
        let cut = random.usize(1500..text.len().min(60_000));
        let trace = open(&text[..cut]);
        assert_eq!(verdicts(&trace), [""; 0], "cut at {cut}");
        oracle::assert_every_state_is_sound(&trace, &format!("cut at {cut}"));
    }
}

#[test]
fn a_gzip_file_that_was_cut_gives_what_it_has() {
    let bytes = std::fs::read(log_file("llvm22-avr-strings")).unwrap();
    let trace = crate::open_bytes(&bytes[..bytes.len() / 2]).unwrap();
    assert!(!trace.recordings.is_empty());
    assert!(trace.diagnostics[0].message.contains("could not be read past line"));
}

#[test]
fn a_prefix_on_every_line_changes_no_step() {
    let text = log("llvm22-avr-strings");
    let clean = open(&text);
    for prefix in ["2025-03-04T09:15:27.4810233Z ", "> > ", "llc-1  | ", "build\tcompile\t[7/9] "] {
        let stamped =
            open(&text.lines().flat_map(|line| [prefix, line, "\r\n"]).collect::<String>());
        assert!(stamped.recordings == clean.recordings, "{prefix}");
    }
}

#[test]
fn a_cancelled_read_keeps_its_first_dags() {
    let text = log("llvm22-avr-strings").repeat(8);
    let monitor = Monitor::default();
    monitor.cancel();
    let trace =
        dagscope_core::open(&Input::text("big.log", &text), &Options::default(), &monitor).unwrap();
    assert!((1..open(&text).recordings.len()).contains(&trace.recordings.len()));
    assert_eq!(verdicts(&trace), [""; 0]);
}

#[test]
fn the_first_dags_are_offered_while_the_rest_loads() {
    let text = log("llvm22-avr-strings").repeat(4);
    let monitor = Monitor::streaming();
    // Nothing is offered in a run's first moments.
    std::thread::sleep(std::time::Duration::from_millis(250));
    let trace =
        dagscope_core::open(&Input::text("big.log", &text), &Options::default(), &monitor).unwrap();
    assert_eq!(monitor.take_partial().unwrap().recordings[0], trace.recordings[0]);
}

#[test]
fn reading_stops_in_an_endless_loop() {
    let round = |n: usize| {
        let [a, b, c] = [n, n + 1, n + 2].map(|n| 10 + n % 65_000);
        format!(
            "Combining: t{a}: i32 = add t1, t1\n ... into: t{b}: i32 = shl t1, t2\n\n\
             Combining: t{b}: i32 = shl t1, t2\n ... into: t{c}: i32 = add t1, t1\n\n"
        )
    };
    let trace = open(&(0..15_000).map(|n| round(2 * n)).collect::<String>());
    assert_eq!(
        trace.findings.iter().map(|finding| finding.kind.name()).collect::<Vec<_>>(),
        ["combiner-loop"]
    );
    assert!(trace.recordings[0].step_count() < 30_000);
    assert!(trace.diagnostics[0].message.starts_with("reading stopped"));
}

#[test]
fn a_healthy_log_that_is_cut_has_no_finding_and_is_clean_only_between_functions() {
    let text = log("llvm22-avr-strings");
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let in_a_dump = |at: &usize| lines[at - 3].starts_with("SelectionDAG has");
    let dumps = (3..lines.len()).filter(in_a_dump).flat_map(|at| [at, at + 8, at + 16]).take(60);
    for end in
        dumps.chain((12..lines.len()).step_by(lines.len() / 40)).filter(|end| *end < lines.len())
    {
        let trace = open(&lines[..end].concat());
        assert_eq!(trace.findings, [], "cut after line {end}");
        let since_function = lines[..end].iter().rev().take_while(|line| !line.starts_with("=== "));
        let is_between =
            since_function.into_iter().any(|line| line.starts_with("# End machine code"));
        assert_eq!(trace.missing().is_empty(), is_between, "cut after line {end}");
    }
}
