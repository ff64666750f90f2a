//! A sample of LLVM's own CodeGen tests, with the llc that they were written for.

use std::path::{Path, PathBuf};
use std::process::Command;

use dagscope_core::{Input, Monitor, Options, internal, open};
use dagscope_trace::{FileRole, OutputKind, Trace};
use serde_json::Value;

use crate::{dagscope, from_environment, text};

#[test]
#[ignore = "needs DAGSCOPE_LLC_21 and DAGSCOPE_LLVM_TESTS"]
fn no_line_that_lit_expects_to_pass_has_a_finding() {
    let mut check = dagscope("check", &from_environment("DAGSCOPE_LLVM_TESTS"));
    let output = check.arg("--json").arg("--llc").arg(from_environment("DAGSCOPE_LLC_21")).output();
    let output = output.unwrap();
    println!("{}", text(&output.stderr));
    let (mut lines, mut clean, mut wrong) = (0, 0, Vec::new());
    for report in text(&output.stdout).lines() {
        let report: Value = serde_json::from_str(report).unwrap();
        let has_no_dag = report["dags"].as_array().unwrap().is_empty();
        if report["verdict"].is_null() || report["verdict"] == "clean" && has_no_dag {
            wrong.push(format!("{}: {}", report["file"], report["error"]));
        }
        for line in report["run_lines"].as_array().unwrap() {
            lines += 1;
            clean += usize::from(line["verdict"] == "clean");
            if line["expects_failure"] == false && !line["findings"].as_array().unwrap().is_empty()
            {
                wrong.push(format!("{}: {line}", report["file"]));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(lines > 0 && 100 * clean >= 85 * lines, "only {clean} of {lines} lines are clean");
}

/// What llc writes for the trace's own command and IR, without the probe.
fn unprobed(trace: &Trace) -> Option<String> {
    let folder = tempfile::tempdir().unwrap();
    let [llc, flags @ .., input] = &trace.source.command()[..] else { panic!("no command") };
    let name = Path::new(input).file_name().unwrap();
    std::fs::write(folder.path().join(name), &*trace.file_with_role(FileRole::Ir)?.text).unwrap();
    let mut command = Command::new("timeout");
    command.args(["60", "prlimit", "--data=4000000000", llc]).current_dir(&folder);
    command.args(flags.iter().filter(|flag| !flag.starts_with("-filetype="))).arg(name);
    let output = command.args(["-o", "assembly.out"]).output().unwrap();
    let assembly = || text(&std::fs::read(folder.path().join("assembly.out")).unwrap());
    output.status.success().then(|| assembly().replace("\r\n", "\n").replace('\r', "\n"))
}

/// For each `RUN:` line that compiles, its name and whether its assembly is that of a plain run.
fn comparisons(path: PathBuf) -> Vec<(String, bool)> {
    let mut options = Options::default();
    options.llc.path = Some(from_environment("DAGSCOPE_LLC_21"));
    options.skip_miscompile_check = true;
    let lines = dagscope_llvm::run_lines(&text(&std::fs::read(&path).unwrap()));
    let compare = |index: usize| {
        options.llc.run_line = Some(index);
        let trace = open(&Input::File(path.clone()), &options, &Monitor::default()).ok()?;
        let probed = trace.outputs.iter().find(|output| output.kind == OutputKind::Assembly);
        let probed = probed.map_or("", |output| &output.text);
        // On a few tests llc itself orders labels by their addresses, which differ from run to run.
        let mut again = (0..30).filter_map(|_| unprobed(&trace));
        let is_equal = unprobed(&trace)? == probed || again.any(|plain| plain == probed);
        Some((format!("{} line {index}", path.display()), is_equal))
    };
    (0..lines.len()).filter_map(compare).collect()
}

#[test]
#[ignore = "needs DAGSCOPE_LLC_21 and DAGSCOPE_LLVM_TESTS"]
fn the_probe_changes_no_assembly() {
    let entries = walkdir::WalkDir::new(from_environment("DAGSCOPE_LLVM_TESTS")).into_iter();
    let tests = entries.map(|entry| entry.unwrap().into_path());
    let tests = tests.filter(|path| path.extension().is_some_and(|it| it == "ll"));
    let mut compared = Vec::new();
    internal::in_order(tests, internal::cores(), 64, comparisons, |lines| {
        compared.extend(lines);
        true
    });
    println!("{} lines compared", compared.len());
    let unequal: Vec<_> = compared.iter().filter(|(_, is_equal)| !is_equal).collect();
    assert!(!compared.is_empty() && unequal.is_empty(), "{unequal:#?}");
}
