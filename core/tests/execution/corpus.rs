//! Every ordinary module of the corpus lowers to machine code with no finding.

use std::path::PathBuf;

use dagscope_core::{Input, Monitor, open};
use dagscope_corpus::corpus;
use dagscope_trace::{DagStage, Trace};

use crate::machine::{TARGETS, complaint, options};

/// The corpus's folder for each of the first five targets.
pub const FOLDERS: [&str; 5] = ["avr", "riscv32", "xcore", "powerpc", "aarch64"];

/// It calls an intrinsic that XCore lacks, to make llc crash.
const FAILS_ON_PURPOSE: &str = "xcore/unreachable.ll";

/// The trace of a module that has to lower whole and clean.
pub fn lower_cleanly(input: &Input, target: &str) -> Trace {
    let what = format!("{} on {target}", input.name());
    let trace = open(input, &options(target), &Monitor::default());
    let trace = trace.unwrap_or_else(|error| panic!("{what}: {error}"));
    assert_eq!(complaint(&trace), None, "{what}");
    for recording in &trace.recordings {
        let emitted = recording.stage(DagStage::Emit).is_some_and(|span| span.complete);
        assert!(emitted, "{what}: {} stops early", recording.title());
    }
    trace
}

fn modules(folder: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(corpus("ir").join(folder)).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    paths.filter(|path| !path.ends_with(FAILS_ON_PURPOSE)).collect()
}

#[test]
#[ignore = "slow unless optimised"]
fn every_module_lowers_on_every_target() {
    let paths: Vec<PathBuf> = FOLDERS.into_iter().flat_map(modules).collect();
    assert!(paths.len() >= 50, "{} modules", paths.len());
    for path in paths {
        let definitions = std::fs::read_to_string(&path).unwrap().matches("\ndefine ").count();
        for target in TARGETS {
            let trace = lower_cleanly(&Input::File(path.clone()), target);
            let entries = trace.recordings.iter().filter(|dag| dag.block_number == Some(0));
            assert_eq!(entries.count(), definitions, "{} on {target}", path.display());
        }
    }
}
