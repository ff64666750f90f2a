//! `dagscope diff` on 500 of LLVM's tests, against the plain llc runs of both sides. Needs GNU time,
//! llc-19, llc-22, and a checkout of LLVM in `DAGSCOPE_LLVM_SOURCE`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use dagscope_core::internal::{cores, in_order};

const TESTS_PER_TARGET: usize = 125;
const TARGETS: [&str; 4] = ["X86", "AArch64", "RISCV", "AMDGPU"];

/// The flags of each of a test's `RUN:` lines.
type Compiles = Vec<(PathBuf, Vec<String>)>;

/// Copies tests that are spread evenly over each target's folder.
fn sample(source: &Path, into: &Path) -> Compiles {
    let mut compiles = Vec::new();
    for target in TARGETS {
        let entries = std::fs::read_dir(source.join("llvm/test/CodeGen").join(target));
        let paths = entries.expect("LLVM's tests").flatten().map(|entry| entry.path());
        let mut tests = Vec::from_iter(paths.filter_map(|path| {
            let name = path.file_name()?.to_str()?.to_owned();
            let is_wanted =
                name.ends_with(".ll") && !name.contains("crash") && !name.contains("fuzz");
            let text = std::fs::read_to_string(&path).ok().filter(|_| is_wanted)?;
            let lines = dagscope_llvm::run_lines(&text);
            (!lines.is_empty()).then_some((name, text, lines))
        }));
        tests.sort_by(|one, other| one.0.cmp(&other.0));
        for (name, text, lines) in
            tests.iter().step_by(tests.len() / TESTS_PER_TARGET).take(TESTS_PER_TARGET)
        {
            let copy = into.join(format!("{target}-{name}"));
            std::fs::write(&copy, text).expect("a temporary file");
            compiles.extend(lines.iter().map(|line| (copy.clone(), line.flags.clone())));
        }
    }
    compiles
}

fn plain_seconds(llc: &str, compiles: &Compiles) -> f64 {
    let compile = |(file, flags): (PathBuf, Vec<String>)| {
        let mut command = Command::new("timeout");
        command
            .args(["60", "prlimit", "--as=4000000000", llc])
            .args(flags)
            .arg(&file)
            .args(["-o", "-"]);
        command.current_dir(file.parent().expect("a folder")).output().expect("llc");
    };
    let start = Instant::now();
    in_order(compiles.clone(), cores(), compiles.len(), compile, |()| true);
    start.elapsed().as_secs_f64()
}

fn main() {
    let source = std::env::var("DAGSCOPE_LLVM_SOURCE").expect("DAGSCOPE_LLVM_SOURCE");
    let folder = tempfile::tempdir().expect("a temporary folder");
    let compiles = sample(Path::new(&source), folder.path());
    let [older, newer] = ["llc-19", "llc-22"].map(|llc| plain_seconds(llc, &compiles));
    println!("{} compiles\n", compiles.len());
    println!(
        "| Sides | Result | Plain llc | `diff` | Ratio | Peak memory |\n|---|---|--:|--:|--:|--:|"
    );
    for (name, plain, arguments) in [
        (
            "one fold switched off",
            2.0 * newer,
            ["--llc", "llc-22", "--flag-b=-combiner-store-merging=false"],
        ),
        ("llc 19 and 22", older + newer, ["--llc", "llc-19", "--llc-b=llc-22"]),
    ] {
        let mut command = Command::new("time");
        command.args(["-f", "%e %M", env!("CARGO_BIN_EXE_dagscope"), "diff", "--list"]);
        let output = command
            .arg(folder.path())
            .args(arguments)
            .stdin(Stdio::null())
            .output()
            .expect("GNU time");
        let (printed, words) =
            (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        let figures =
            words.lines().last().unwrap_or_default().split(' ').filter_map(|it| it.parse().ok());
        let [seconds, kilobytes] = Vec::<f64>::from_iter(figures)[..] else { panic!("{words}") };
        let result =
            printed.lines().find_map(|line| line.split_once(" changed, in ")).expect("a summary").0;
        println!(
            "| {name} | {result} | {plain:.0} s | {seconds:.0} s | {:.1} | {:.0} MB |",
            seconds / plain,
            kilobytes / 1000.0
        );
    }
}
