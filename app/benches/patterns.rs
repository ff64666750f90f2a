//! `dagscope why-not` on a small function, once the table is cached. Needs GNU time, llc 21 in
//! `DAGSCOPE_LLC_21`, and a checkout of that LLVM in `DAGSCOPE_LLVM_SOURCE`.

use std::process::{Command, Stdio};

const REPEATS: usize = 3;
const FUNCTION: &str = "define i64 @f(i64 %a, i64 %b) {\n  %n = xor i64 %b, -1\n  %r = and i64 %a, %n\n  ret i64 %r\n}\n";

fn main() {
    let variable = |name: &str| std::env::var(name).expect(name);
    let folder = tempfile::tempdir().expect("a temporary folder");
    let file = folder.path().join("f.ll");
    println!(
        "| Target | The answer | Its memory | With the search for features |\n|---|--:|--:|--:|"
    );
    for (triple, instruction) in
        [("x86_64", "ANDN"), ("aarch64", "BIC"), ("riscv64", "ANDN"), ("amdgcn", "V_AND")]
    {
        std::fs::write(&file, format!("target triple = \"{triple}\"\n{FUNCTION}"))
            .expect("a temporary file");
        let timed = |more: &[&str]| {
            let mut command = Command::new("time");
            command
                .args(["-f", "%e %M", env!("CARGO_BIN_EXE_dagscope"), "why-not"])
                .arg(&file)
                .args(more);
            command.args(["--instruction", instruction, "--llc", &variable("DAGSCOPE_LLC_21")]);
            command.args(["--llvm-source", &variable("DAGSCOPE_LLVM_SOURCE")]);
            let output = command.stdout(Stdio::null()).output().expect("GNU time");
            let words = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.success(), "{words}");
            let figures: Vec<f64> =
                words.split_whitespace().filter_map(|it| it.parse().ok()).collect();
            (figures[0], figures[1] / 1000.0)
        };
        // The first of them may have to make the table.
        let least = |more: &[&str]| {
            (0..REPEATS).map(|_| timed(more)).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
        };
        let ((seconds, memory), (with_search, _)) = (least(&["--no-features"]), least(&[]));
        println!("| {triple} | {:.0} ms | {memory:.0} MB | {with_search:.1} s |", 1000.0 * seconds);
    }
}
