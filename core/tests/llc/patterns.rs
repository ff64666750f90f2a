//! Why a pattern does not match, on real llc. The tests named `llvm_source_…` take a checkout of
//! LLVM 21 from `DAGSCOPE_LLVM_SOURCE`, and one of LLVM 14 from `DAGSCOPE_LLVM_SOURCE_14`.

use std::path::{Path, PathBuf};

use dagscope_core::internal::{Question, WhyNot, cores, in_order, node_for, why_not};
use dagscope_core::{Input, Monitor, Options, open};
use dagscope_llvm::{Choice, Patterns, flag_with, search_features};
use dagscope_trace::{DagStage, NodeId, Trace};

use crate::{finding_kinds, llc, options, trace_text};

const NEAR_MISSES: &str = "target triple = \"riscv64\"
define i64 @sh2(i64 %a, i64 %b) {\n  %s = shl i64 %a, 2\n  %r = add i64 %s, %b\n  ret i64 %r\n}
define i64 @andn(i64 %a, i64 %b) {\n  %n = xor i64 %b, -1\n  %r = and i64 %a, %n\n  ret i64 %r\n}
define i64 @bigimm(i64 %a) {\n  %r = xor i64 %a, 5000\n  ret i64 %r\n}
define <vscale x 4 x i32> @vimm(<vscale x 4 x i32> %a) {
  %r = add <vscale x 4 x i32> %a, splat (i32 17)\n  ret <vscale x 4 x i32> %r\n}
define i64 @lost(i64 %a) {\n  %s = shl i64 %a, 3\n  %n = sub i64 0, %s\n  %r = add i64 %a, %n\n  ret i64 %r\n}\n";

const UDOT: &str = "target triple = \"aarch64\"
declare <4 x i32> @llvm.aarch64.neon.udot.v4i32.v16i8(<4 x i32>, <16 x i8>, <16 x i8>)
define <4 x i32> @energy(<4 x i32> %sum, <16 x i8> %v) {
  %r = call <4 x i32> @llvm.aarch64.neon.udot.v4i32.v16i8(<4 x i32> %sum, <16 x i8> %v, <16 x i8> %v)
  ret <4 x i32> %r\n}\n";

fn source(variable: &str) -> PathBuf {
    std::env::var_os(variable).expect(variable).into()
}

fn with_source(version: u32, flags: &[&str]) -> Options {
    let mut options = options(llc(version), flags);
    options.llc.llvm_source = Some(source(if version == 14 {
        "DAGSCOPE_LLVM_SOURCE_14"
    } else {
        "DAGSCOPE_LLVM_SOURCE"
    }));
    options
}

/// The node with this opcode that comes to selection in a function's first DAG.
fn node(trace: &Trace, function: &str, opcode: &str) -> (usize, NodeId) {
    let dag = trace.recordings.iter().position(|dag| *dag.function == *function).unwrap();
    let recording = &trace.recordings[dag];
    let before = recording.dag_before(recording.stage(DagStage::Select).unwrap().steps.start);
    (dag, before.nodes().find(|(_, node)| node.opcode() == opcode).unwrap().0)
}

fn asked(
    trace: &Trace,
    patterns: Option<&Patterns>,
    (dag, node): (usize, NodeId),
    instruction: Option<&str>,
) -> WhyNot {
    let question = Question { dag, node, step: 0, instruction: instruction.map(str::to_owned) };
    why_not(trace, patterns, &question, &Monitor::default()).unwrap()
}

#[test]
#[ignore = "needs llc-22"]
fn the_least_features_that_select_a_node_otherwise_are_found() {
    let options = options(llc(22), &["-mattr=+v"]);
    let trace = trace_text(NEAR_MISSES, &options).unwrap();
    let found = |function, opcode, instruction: &str| {
        let (dag, node) = node(&trace, function, opcode);
        let all = search_features(&trace, dag, node, &options.llc, &Monitor::default()).unwrap();
        Vec::from_iter(
            all.into_iter().filter(|it| *it.instruction == *instruction).map(|it| it.features),
        )
    };
    assert_eq!(found("sh2", "add", "SH2ADD"), ["+zba"]);
    assert_eq!(found("andn", "and", "ANDN"), ["+zbb", "+zbkb"]);
    assert_eq!(flag_with(&trace, "+zba"), "-mattr=+v,+zba");
}

#[test]
#[ignore = "needs llc 14, 19, 21 and 22"]
fn a_node_that_cannot_be_selected_comes_with_the_feature_that_it_needs() {
    for version in [14, 19, 21, 22] {
        let trace = trace_text(UDOT, &options(llc(version), &[])).unwrap();
        assert_eq!(finding_kinds(&trace), ["cannot-select"]);
        let notes = trace.findings[0].notes.join("\n");
        assert!(notes.contains("selects as `UDOTv16i8` with `+dotprod`"), "{version}: {notes}");
        assert_eq!(notes.matches("selects as").count(), 1, "{version}: {notes}");
    }
}

#[test]
#[ignore = "needs llc 14, 19, 21, 22 and 23"]
fn the_table_is_told_from_the_targets_code_without_any_source() {
    let ir = "target triple = \"x86_64\"\ndefine i64 @f(i64 %a, i64 %b) {\n  %q = udiv i64 %a, %b\n  \
        %r = call i64 @llvm.bswap.i64(i64 %q)\n  ret i64 %r\n}\ndeclare i64 @llvm.bswap.i64(i64)\n";
    for version in [14, 19, 21, 22, 23] {
        let trace = trace_text(ir, &options(llc(version), &["-mattr=-idivq-to-divl"])).unwrap();
        let choice = |opcode| asked(&trace, None, node(&trace, "f", opcode), None).choice;
        assert_eq!(
            [choice("udivrem"), choice("bswap")],
            [Choice::TargetCode, Choice::Table],
            "{version}"
        );
    }
}

#[test]
#[ignore = "needs LLVM's source"]
fn llvm_source_gives_each_near_miss_its_check() {
    let (options, monitor) = (with_source(21, &["-mattr=+v"]), Monitor::default());
    let trace = trace_text(NEAR_MISSES, &options).unwrap();
    let patterns = Patterns::load(&trace, &options.llc, &monitor).unwrap();
    for (function, opcode, instruction, words) in [
        ("sh2", "add", "SH2ADD", "`Subtarget->hasStdExtZba()` is false"),
        (
            "andn",
            "and",
            "ANDN",
            "`Subtarget->hasStdExtZbb() || Subtarget->hasStdExtZbkb()` is false",
        ),
        ("bigimm", "xor", "XORI", "5000 is not a `simm12`"),
        ("vimm", "add", "PseudoVADD_VI_M2", "`selectVSplatSimm5` refused"),
    ] {
        let answer = asked(&trace, Some(&patterns), node(&trace, function, opcode), None);
        let nearest = &answer.misses[0];
        assert!(matches!(answer.choice, Choice::Pattern(_)));
        assert!(*nearest.name == *instruction && nearest.outcome.starts_with(words), "{nearest:?}");
    }

    let lost = node(&trace, "lost", "sub").0;
    let found = node_for(&trace, &patterns, &[lost], "add", &monitor).unwrap();
    let shape = asked(&trace, Some(&patterns), found, Some("add")).lost_shape.unwrap();
    assert_eq!(*trace.recordings[lost].stage_of(shape.step), DagStage::Combine1);
}

#[test]
#[ignore = "needs LLVM's source"]
fn llvm_source_names_the_operand_of_a_node_that_cannot_be_selected() {
    let ir = "define <2 x double> @f(<2 x double> %v, double %f) {\n  \
        %r = insertelement <2 x double> %v, double %f, i32 1\n  ret <2 x double> %r\n}\n";
    let trace = trace_text(ir, &with_source(14, &["-mtriple=wasm64", "-mattr=+simd128"])).unwrap();
    let notes = trace.findings[0].notes.join("\n");
    assert!(notes.contains("operand 2 is i64, and the pattern wants i32"), "{notes}");
}

#[test]
#[ignore = "needs LLVM's source"]
fn llvm_source_of_another_llc_is_refused() {
    let mut options = with_source(21, &["-mattr=+v"]);
    let mut trace = trace_text(NEAR_MISSES, &options).unwrap();
    *trace.source.facts.matcher_checksum.as_mut().unwrap() += 1;
    let refusal = |options: &Options| {
        Patterns::load(&trace, &options.llc, &Monitor::default()).unwrap_err().to_string()
    };
    assert!(refusal(&options).contains("its patterns differ"));
    options.llc.llvm_source = Some(source("DAGSCOPE_LLVM_SOURCE_14"));
    assert!(refusal(&options).contains("it is LLVM 14, and not 21"));
}

fn tests_in(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_name().unwrap().to_string_lossy().into_owned();
        if path.is_dir() {
            tests_in(&path, found);
        } else if name.ends_with(".ll")
            && !name.contains("crash")
            && !name.contains("fuzz")
            && path.metadata().unwrap().len() < 150_000
        {
            found.push(path);
        }
    }
}

/// The first `RUN:` line of each test, or of every `DAGSCOPE_EVERY`th.
#[test]
#[ignore = "needs LLVM's source"]
fn llvm_source_names_the_pattern_of_nearly_every_node_in_its_tests() {
    let every = std::env::var("DAGSCOPE_EVERY").map_or(1, |number| number.parse().unwrap());
    let mut options = with_source(21, &[]);
    (options.skip_miscompile_check, options.skip_explanations) = (true, true);
    let mut shares = Vec::new();
    for (target, triple) in
        [("X86", "x86_64"), ("AArch64", "aarch64"), ("RISCV", "riscv64"), ("AMDGPU", "amdgcn")]
    {
        let small = trace_text(
            &format!("target triple = \"{triple}\"\ndefine void @f() {{\n  ret void\n}}\n"),
            &options,
        )
        .unwrap();
        let patterns = Patterns::load(&small, &options.llc, &Monitor::default()).unwrap();
        let mut files = Vec::new();
        tests_in(
            &source("DAGSCOPE_LLVM_SOURCE").join("llvm/test/CodeGen").join(target),
            &mut files,
        );
        files.sort();
        let count = |file: &PathBuf| {
            let trace = open(&Input::File(file.clone()), &options, &Monitor::default()).ok();
            let trace = trace.filter(|it| {
                it.source.facts.matcher_checksum == small.source.facts.matcher_checksum
            });
            let mut counts = [0_usize; 3];
            for (trace, recording) in
                trace.iter().flat_map(|trace| trace.recordings.iter().map(move |it| (trace, it)))
            {
                let Some(steps) = recording.stage(DagStage::Select).map(|span| span.steps.clone())
                else {
                    continue;
                };
                let mut dag = recording.dag_before(steps.start);
                for (index, step) in recording.steps_in(steps) {
                    match patterns.choice(trace, recording, index, &dag) {
                        Some(Choice::Pattern(_)) => counts[0] += 1,
                        Some(Choice::Table) => {
                            counts[1] += 1;
                            println!(
                                "{} {} {index} {}",
                                file.display(),
                                recording.title(),
                                step.cause.reason
                            );
                        }
                        Some(Choice::TargetCode) => counts[2] += 1,
                        _ => {}
                    }
                    dag.apply(step);
                }
            }
            counts
        };
        let mut total = [0; 3];
        in_order(files.iter().step_by(every), cores(), 16, count, |counts| {
            total = [0, 1, 2].map(|at| total[at] + counts[at]);
            true
        });
        let [named, unknown, by_code] = total;
        shares.push(100.0 * named as f64 / (named + unknown) as f64);
        println!(
            "{target}: {} files, {named} named, {unknown} unknown, {by_code} by C++: {:.2}%",
            files.len().div_ceil(every),
            shares.last().unwrap()
        );
    }
    assert!(shares.iter().all(|share| *share >= 99.0), "{shares:?}");
}
