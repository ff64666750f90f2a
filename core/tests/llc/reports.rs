//! Each input in the shape of a public bug gets its kind of finding, on each version.

use std::time::Duration;

use dagscope_corpus::corpus;
use dagscope_trace::{DagStage, Finding, Trace};

use crate::{finding_kinds, options, trace_file};

/// The file, its finding and that one's first node, the versions that have the bug, and the
/// versions that compile it.
type Case = (&'static str, &'static str, &'static str, &'static [u32], &'static [u32]);

const ALL: &[u32] = &[14, 19, 22];

const CASES: &[Case] = &[
    ("founding/avr-glue-cycle-postinc-load", "glue-cycle", "load", ALL, &[]),
    ("founding/avr-glue-cycle-postinc-store", "glue-cycle", "store", ALL, &[]),
    ("founding/avr-add-in-place-no-cycle", "", "", &[], ALL),
    ("founding/nvptx-brcond-xor-setcc", "", "", &[], &[19, 22]),
    ("founding/ppc-spe-extload-copy", "", "", &[], ALL),
    ("founding/xcore-fcmp-uno-libcall", "", "", &[], ALL),
    ("founding/aarch64-fneg-shared-product", "", "", &[], ALL),
    ("ir/loop-riscv-setcc-sext-inreg", "combiner-loop", "and", &[22], &[14, 19]),
    ("ir/loop-x86-mask-or-bitcast", "combiner-loop", "or", &[19], &[22, 23]),
    ("ir/loop-thumb1-carry-select", "", "", &[], ALL),
    ("ir/loop-wasm-half-compare-legalizer", "legalizer-loop", "any_extend", &[22], &[14, 19]),
    ("ir/select-aarch64-udot-no-feature", "cannot-select", "AArch64ISD::UDOT", ALL, &[]),
    ("ir/select-arm-fminimum-i64-setcc", "cannot-select", "setcc", &[19, 22], &[]),
    ("ir/select-mips-gprel-through-select", "cannot-select", "MipsISD::GPRel", ALL, &[]),
    ("ir/select-nvptx-setcc-of-i1", "cannot-select", "setcc", &[14, 19], &[22]),
    ("ir/select-aarch64-extload-bf16", "cannot-select", "load", &[14], &[19, 22]),
    ("ir/select-msp430-atomic-load", "cannot-select", "AtomicLoad", &[14], &[19, 22]),
    (
        "ir/legalize-x86-mask-intrinsic-no-feature",
        "legalizer-abort",
        "llvm.x86.avx512.fpclass.ps.512",
        &[19, 22, 23],
        &[],
    ),
    ("ir/legalize-aarch64-v1f16-setcc", "legalizer-abort", "insert_subvector", &[14, 19], &[22]),
    ("ir/legalize-riscv-soften-fminimum", "legalizer-abort", "fminimum", &[19], &[22]),
    ("ir/copy-amdgpu-vgpr-to-sgpr", "cross-class-copy", "", ALL, &[]),
    ("ir/glue-x86-load-folded-into-call", "glue-cycle", "TokenFactor", &[14, 19], &[22, 23]),
    ("ir/miscompile-avr-postinc-wrong-base", "miscompile", "store", &[14, 19], &[22]),
    ("ir/crash-hexagon-v4i1-phi", "crash", "", ALL, &[]),
];

/// A run that needed longer than the 10 s would be a `limit`.
fn run(file: &str, version: u32) -> Trace {
    let mut options = options(crate::llc(version), &[]);
    options.llc.timeout = Some(Duration::from_secs(10));
    trace_file(&corpus(&format!("reports/{file}.ll")), &options)
}

fn first_opcode(finding: &Finding) -> &str {
    match finding.nodes.first().map_or("", |node| &node.opcode) {
        // The spinning legalizer goes between the `any_extend` and its operand, and the finding has
        // the one that it was stopped at.
        "extract_vector_elt" if finding.kind.name() == "legalizer-loop" => "any_extend",
        opcode => opcode,
    }
}

fn check_version(version: u32) {
    for (file, kind, opcode, broken, healthy) in CASES {
        if broken.contains(&version) {
            let trace = run(file, version);
            // Its illegal operands are what keeps the compare from being selected.
            // The compare that is widened wrongly stops an assertions build a little earlier.
            // The verifier objects to the copy before llc refuses it.
            let is_extra = |kind| {
                file.contains("fminimum-i64") && kind == "illegal-after-legalization"
                    || file.contains("v1f16-setcc") && kind == "ill-formed"
                    || file.contains("vgpr-to-sgpr") && kind == "bad-machine-code"
            };
            let found = trace.findings.iter().filter(|finding| !is_extra(finding.kind.name()));
            let found: Vec<_> = found.map(|it| (it.kind.name(), first_opcode(it))).collect();
            assert_eq!(found, [(*kind, *opcode)], "{file}");
            assert!(!format!("{:?}", trace.findings).contains("did not finish"), "{file}");
        } else if healthy.contains(&version) {
            assert_eq!(finding_kinds(&run(file, version)), [""; 0], "{file}");
        }
    }
}

#[test]
#[ignore = "needs llc-14"]
fn llvm_14() {
    check_version(14);
}

#[test]
#[ignore = "needs llc-19"]
fn llvm_19() {
    check_version(19);
}

#[test]
#[ignore = "needs llc-22"]
fn llvm_22() {
    check_version(22);
}

#[test]
#[ignore = "needs llc 23"]
fn llvm_23() {
    check_version(23);
}

#[test]
#[ignore = "needs llc-22"]
fn the_avr_cycle_opens_on_the_combine_that_made_t41() {
    let trace = run("founding/avr-glue-cycle-postinc-store", 22);
    let finding = &trace.findings[0];
    let mut labels: Vec<String> = finding.nodes.iter().map(|node| node.label.to_string()).collect();
    assert_eq!(labels[0], "t41");
    labels.sort();
    assert_eq!(labels, ["t34", "t35", "t36", "t41"]);

    let recording = &trace.recordings[0];
    let (made, _) = recording.edits_of(finding.nodes[0].id).next().unwrap();
    assert_eq!(
        (finding.step, finding.stage.clone()),
        (Some(made), Some(DagStage::Combine2.into()))
    );
    let line =
        "t41: i16,ch = store<(store (s8) into %ir.out), <post-inc>> t0, t36, t2, Constant:i8<1>";
    let dag = recording.dag_after(made);
    assert_eq!(dag.line(finding.nodes[0].id).unwrap(), line);
    let ir_line = dag.node(finding.nodes[0].id).unwrap().ir_line().unwrap() as usize;
    assert_eq!(trace.files[0].text.lines().nth(ir_line - 1), Some("  store i8 %byte, ptr %out"));
    // The package is stripped, so the fold has no name.
    assert_eq!(&*recording.step(made).unwrap().cause.name, "combine store");
}

#[test]
#[ignore = "needs llc-22"]
fn a_loop_has_its_period_and_the_same_trace_each_time() {
    let trace = run("ir/loop-riscv-setcc-sext-inreg", 22);
    assert_eq!(trace.findings[0].period.as_ref().map(|period| period.len()), Some(2));
    assert!(trace == run("ir/loop-riscv-setcc-sext-inreg", 22));
}
