//! Ordinary C, compiled by clang and llc 22, has no finding.

use std::process::Command;

use dagscope_trace::Verdict;

use crate::{c_source, options, trace_file};

const TRIPLES: [&str; 5] = [
    "x86_64-linux-gnu",
    "aarch64-linux-gnu",
    "riscv64-linux-gnu",
    "armv7-linux-gnueabihf",
    "powerpc-linux-gnu",
];
const FUNCTIONS_PER_MODULE: u64 = 100;

/// `DAGSCOPE_C_FUNCTIONS` asks for more than the 300 that are tried on each target.
#[test]
#[ignore = "needs clang-22 and llc-22"]
fn generated_c_functions_have_no_finding() {
    let count = std::env::var("DAGSCOPE_C_FUNCTIONS").map_or(300, |count| count.parse().unwrap());
    let folder = tempfile::tempdir().unwrap();
    let (source, module) = (folder.path().join("seeded.c"), folder.path().join("seeded.ll"));
    let (mut checked, mut unchecked, mut wrong) = (0, 0, Vec::new());
    for first in (0..count).step_by(FUNCTIONS_PER_MODULE as usize) {
        std::fs::write(&source, c_source::module(first..first + FUNCTIONS_PER_MODULE)).unwrap();
        for triple in TRIPLES {
            let mut clang = Command::new("clang-22");
            clang.args(["-O2", "-w", "-S", "-emit-llvm", "-target", triple]);
            assert!(clang.arg(&source).arg("-o").arg(&module).status().unwrap().success());
            let trace = trace_file(&module, &options("llc-22", &[]));
            assert_ne!(trace.verdict(), Verdict::Incomplete, "{:?}", trace.missing());
            (checked, unchecked) =
                (checked + trace.checks.checked, unchecked + trace.checks.unchecked);
            for finding in &trace.findings {
                println!("{triple} {:?}: {}", finding.function, finding.message);
                wrong.push((triple, finding.function.clone()));
            }
        }
    }
    println!("{count} functions on each target: {checked} rewrites checked, {unchecked} not");
    assert!(wrong.is_empty() && 3 * checked > unchecked, "{wrong:?}");
}
