//! Ordinary C and Rust give on every target what they give when compiled natively.

#[path = "programs/ordinary.rs"]
mod ordinary;

use std::fmt::Write;

use dagscope_core::Input;

use crate::corpus::lower_cleanly;
use crate::machine::{Machine, TARGETS};
use crate::tools::{output_of, own};

/// What clang compiles for, for each of the targets.
const CLANG_TARGETS: [&str; 6] =
    ["avr -mdouble=64 -mmcu=atmega328p", "riscv32", "xcore", "powerpc", "aarch64", "riscv32"];

fn inputs() -> Vec<[u64; 2]> {
    let mut random = fastrand::Rng::with_seed(5);
    let edges = [[0, 0], [u64::MAX, 1], [1 << 63, u64::MAX], [0x7fff_ffff, 0x7fff_ffff], [12, 34]];
    edges.into_iter().chain((0..7).map(|_| [random.u64(..), random.u64(..)])).collect()
}

/// Runs each function on each input. `expected` holds their results, in that order.
fn check(input: &Input, target: &str, functions: &[&str], expected: &[u64]) {
    let machine = Machine::new(input, target);
    let machine = machine.unwrap_or_else(|cause| panic!("{} on {target}: {cause}", input.name()));
    let inputs = inputs();
    assert_eq!(expected.len(), functions.len() * inputs.len());
    for (function, results) in functions.iter().zip(expected.chunks(inputs.len())) {
        for (arguments, result) in inputs.iter().zip(results) {
            let call = format!("{} on {target}: {function}{arguments:?}", input.name());
            assert_eq!(machine.run(function, arguments), Ok(*result), "{call}");
        }
    }
}

fn clang(flags: &str, files: &[&std::path::Path]) -> String {
    let words = ["clang-22", "-ffp-contract=off"].into_iter().chain(flags.split(' '));
    output_of(words.map(std::ffi::OsStr::new).chain(files.iter().map(|file| file.as_os_str())))
}

#[test]
#[ignore = "needs clang-22"]
fn c_functions_give_their_native_results() {
    let path = own("programs/ordinary.c");
    let source = std::fs::read_to_string(&path).unwrap();
    let names = source.split("\nTEST(").skip(1);
    let functions: Vec<&str> = names.map(|rest| rest.split_once(')').unwrap().0).collect();

    let mut program = format!("{source}\n#include <stdio.h>\nint main(void) {{\n");
    for function in &functions {
        for [a, b] in inputs() {
            writeln!(program, "printf(\"%llu\\n\", (unsigned long long){function}({a}u, {b}u));")
                .unwrap();
        }
    }
    let folder = tempfile::tempdir().unwrap();
    let (main, binary) = (folder.path().join("main.c"), folder.path().join("main"));
    std::fs::write(&main, program + "}\n").unwrap();
    clang("-O0 -lm -o", &[&binary, &main]);
    let expected: Vec<u64> =
        output_of([binary]).lines().map(|line| line.parse().unwrap()).collect();

    for (target, triple) in TARGETS.into_iter().zip(CLANG_TARGETS) {
        for level in ["-O0", "-O2"] {
            let ir = clang(
                &format!("--target={triple} {level} -g -ffreestanding -S -emit-llvm -o -"),
                &[&path],
            );
            check(&Input::text(format!("ordinary{level}.ll"), &ir), target, &functions, &expected);
        }
    }
}

#[test]
#[ignore = "needs rustc, whose IR changes with its version"]
fn rust_functions_give_their_native_results() {
    let path = own("programs/ordinary.rs");
    let words = "rustc --edition 2024 --crate-type lib -O --emit=llvm-ir -o -".split(' ');
    let ir = output_of(words.map(std::ffi::OsStr::new).chain([path.as_os_str()]));
    let input = Input::text("ordinary.ll", &ir);
    let functions: Vec<&str> = ordinary::FUNCTIONS.iter().map(|(name, _)| *name).collect();
    let results = |(_, function): &(&str, fn(u64, u64) -> u64)| {
        inputs().into_iter().map(|[a, b]| function(a, b)).collect::<Vec<u64>>()
    };
    let expected: Vec<u64> = ordinary::FUNCTIONS.iter().flat_map(results).collect();
    for target in TARGETS {
        // rustc has built the host's byte order into the IR, so it means something else there.
        if target == "ppc-spe" {
            lower_cleanly(&input, target);
        } else {
            check(&input, target, &functions, &expected);
        }
    }
}
