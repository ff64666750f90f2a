//! What rustc makes of real crates has no finding.

use std::path::{Path, PathBuf};
use std::process::Command;

use dagscope_trace::Verdict;

use crate::{options, trace_file};

const TRIPLES: [&str; 2] = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"];

/// The optimised IR of one of this workspace's dependencies.
fn emit_ir(name: &str, triple: &str, folder: &Path) -> PathBuf {
    let rustc = std::env::var_os("DAGSCOPE_CROSS_RUSTC").expect("DAGSCOPE_CROSS_RUSTC must be set");
    let module = folder.join(format!("{name}-{triple}.ll"));
    let status = Command::new(env!("CARGO"))
        .args(["rustc", "--quiet", "--locked", "--release", "--lib", "--ignore-rust-version"])
        .args(["--package", name, "--target", triple, "--target-dir"])
        .arg(folder.join("target"))
        .args(["--", "-Ccodegen-units=1", &format!("--emit=llvm-ir={}", module.display())])
        .env("RUSTC", rustc)
        .env("CARGO_INCREMENTAL", "0")
        .status();
    assert!(status.unwrap().success(), "{name}");
    module
}

/// `DAGSCOPE_CRATES` names others, separated by commas.
#[test]
#[ignore = "needs llc-22 and DAGSCOPE_CROSS_RUSTC"]
fn optimised_crates_have_no_finding() {
    let crates = std::env::var("DAGSCOPE_CRATES").unwrap_or("rustc-demangle,memchr".to_owned());
    let folder = tempfile::tempdir().unwrap();
    let mut wrong = Vec::new();
    for (name, triple) in crates.split(',').flat_map(|name| TRIPLES.map(|triple| (name, triple))) {
        let trace = trace_file(&emit_ir(name, triple, folder.path()), &options("llc-22", &[]));
        let (dags, checks) = (trace.recordings.len(), &trace.checks);
        println!(
            "{name} {triple}: {dags} DAGs, {} rewrites checked, {} not",
            checks.checked, checks.unchecked
        );
        assert_ne!(trace.verdict(), Verdict::Incomplete, "{name}: {:?}", trace.missing());
        wrong.extend(
            trace
                .findings
                .iter()
                .map(|it| format!("{name} {triple} {:?}: {}", it.function, it.message)),
        );
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
