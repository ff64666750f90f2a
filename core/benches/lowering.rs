//! Lowering with recording, beside `llc-22 -stop-after=finalize-isel` on the same IR.
//!
//! Needs llc-22 and clang-22.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use dagscope_core::{Input, Monitor, Options, open};
use dagscope_corpus::corpus;

const ROUNDS: usize = 3;

/// How many times the large module repeats the C functions.
const COPIES: usize = 10;

/// A built-in target, its folder in the corpus, and the flags that make clang compile for it.
const TARGETS: [(&str, &str, &str); 5] = [
    ("avr", "avr", "--target=avr -mmcu=atmega328p"),
    ("riscv32", "riscv32", "--target=riscv32 -march=rv32im"),
    ("xcore", "xcore", "--target=xcore"),
    ("ppc-spe", "powerpc", "--target=powerpc -mcpu=e500 -mspe"),
    ("aarch64", "aarch64", "--target=aarch64"),
];

fn main() {
    let scratch = tempfile::tempdir().unwrap();
    println!(
        "| Target | IR | Steps | dagscope | with the miscompile check | llc | llc, less its start-up |"
    );
    println!("|---|---|--:|--:|--:|--:|--:|");
    for (target, folder, flags) in TARGETS {
        let empty = compile_c("", flags, &scratch.path().join("empty.ll"));
        let start_up = best(|| llc(&empty));
        let large = vec![compile_c(&large_source(), flags, &scratch.path().join("large.ll"))];
        for (name, files) in [("corpus", modules(folder)), ("large module", large)] {
            let mut steps = 0;
            let ours = best(|| steps = files.iter().map(|file| lower(file, target, false)).sum());
            let checked = best(|| steps = files.iter().map(|file| lower(file, target, true)).sum());
            let theirs = best(|| files.iter().for_each(|file| llc(file)));
            let net = theirs.saturating_sub(start_up * files.len() as u32);
            println!(
                "| {target} | {name} | {steps} | {ours:.1?} | {checked:.1?} | {theirs:.1?} | {net:.1?} |"
            );
        }
    }
}

fn best(mut work: impl FnMut()) -> Duration {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    (0..ROUNDS).map(time).min().unwrap_or_default()
}

/// Reads, lowers, records and analyses a file, and counts the steps.
fn lower(file: &Path, target: &str, check_steps: bool) -> usize {
    let mut options = Options::default();
    options.builtin.target = Some(target.to_owned());
    options.skip_miscompile_check = !check_steps;
    let trace = open(&Input::File(file.to_owned()), &options, &Monitor::default()).unwrap();
    assert!(trace.recordings.iter().all(|recording| recording.failure.is_none()));
    trace.recordings.iter().map(|recording| recording.step_count()).sum()
}

fn llc(file: &Path) {
    let limits = ["60", "prlimit", "--as=4294967296"];
    let words = ["llc-22", "-stop-after=finalize-isel", "-o", "/dev/null"];
    assert!(Command::new("timeout").args(limits).args(words).arg(file).status().unwrap().success());
}

/// The modules that clang 22 wrote.
fn modules(folder: &str) -> Vec<PathBuf> {
    let source = |path: &Path| Some(corpus("c").join(path.file_name()?).with_extension("c"));
    let paths = dagscope_corpus::files_in(&corpus("ir").join(folder)).into_iter();
    paths.filter(|path| source(path).is_some_and(|source| source.exists())).collect()
}

/// The execution tests' C, with every public function there many times.
fn large_source() -> String {
    let source = include_str!("../tests/execution/programs/ordinary.c");
    let mut large = source
        .replace("uint64_t name(", "static inline __attribute__((always_inline)) uint64_t name(");
    let names = source.split("\nTEST(").skip(1).filter_map(|rest| rest.split(')').next());
    // llc 22 crashes on this one for AVR.
    for name in names.filter(|name| *name != "vector_types") {
        for copy in 0..COPIES {
            large += &format!(
                "uint64_t {name}{copy}(uint64_t a, uint64_t b) {{ return {name}(a, b); }}\n"
            );
        }
    }
    large
}

fn compile_c(source: &str, flags: &str, output: &Path) -> PathBuf {
    let input = output.with_extension("c");
    std::fs::write(&input, source).unwrap();
    let mut clang = Command::new("clang-22");
    clang.args(flags.split(' ')).args(["-O1", "-w", "-ffreestanding", "-S", "-emit-llvm", "-o"]);
    assert!(clang.args([output, &input]).status().unwrap().success());
    output.to_owned()
}
