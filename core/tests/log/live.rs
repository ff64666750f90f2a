//! Logs made on the spot by an LLVM with assertions.

use std::io::Read;
use std::process::{Command, Stdio};

use dagscope_corpus::corpus;

use crate::{open, oracle, verdicts};

const ALL: &str = "isel,isel-dump,dagcombine,legalize-types,legalizedag,legalizevectorops,\
                   selectiondag,pre-RA-sched";

/// The start of the log. Some inputs make the compiler loop, or take all memory.
fn log_of(input: &str, flags: &str) -> String {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -v 4000000; ulimit -t 60; exec "$@" -o /dev/null"#, "sh"]);
    command.arg(corpus("assert-llc")).arg(corpus(input)).args(flags.split(' '));
    let mut compiler = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut log = String::new();
    compiler.stderr.take().unwrap().take(4_000_000).read_to_string(&mut log).unwrap();
    compiler.kill().unwrap();
    compiler.wait().unwrap();
    log
}

#[test]
#[ignore = "needs llvmlite"]
fn faults_are_found_in_their_logs() {
    for (input, triple, expected) in [
        ("founding/avr-glue-cycle-postinc-load", "avr", "glue-cycle t45"),
        ("founding/avr-glue-cycle-postinc-store", "avr", "glue-cycle t41"),
        ("founding/nvptx-brcond-xor-setcc", "nvptx64", ""),
        ("ir/loop-riscv-setcc-sext-inreg", "riscv64", "combiner-loop t45"),
        ("ir/loop-wasm-half-compare-legalizer", "wasm32 -mattr=+simd128", "legalizer-loop t147"),
        ("ir/select-aarch64-udot-no-feature", "aarch64", "cannot-select t13"),
        (
            "ir/select-arm-fminimum-i64-setcc",
            "armv7-linux-gnueabihf",
            "illegal-after-legalization t59",
        ),
        ("ir/legalize-x86-mask-intrinsic-no-feature", "x86_64", "legalizer-abort t8"),
        ("ir/copy-amdgpu-vgpr-to-sgpr", "amdgcn -mcpu=gfx900", "cross-class-copy"),
        ("ir/crash-hexagon-v4i1-phi", "hexagon", "crash"),
    ] {
        let log =
            log_of(&format!("reports/{input}.ll"), &format!("-mtriple={triple} -debug-only={ALL}"));
        assert_eq!(verdicts(&open(&log)).join(", "), expected, "{input}");
    }
}

#[test]
#[ignore = "needs llvmlite"]
fn any_subset_of_the_switches_opens_without_alarm() {
    let with_dumps = ALL.split(',').skip(2).map(|kind| format!("isel-dump,{kind}"));
    for kinds in ALL.split(',').map(str::to_owned).chain(with_dumps) {
        let log = log_of("ir/x86_64/vector.ll", &format!("-debug-only={kinds}"));
        let trace = open(&log);
        assert_eq!(verdicts(&trace), [""; 0], "{kinds}");
        if kinds.starts_with("isel") {
            oracle::assert_stage_ends_match(&trace, &log, &kinds);
        }
    }
}
