//! A sample of LLVM's own CodeGen tests, with the llc that they were written for.

use std::path::{Path, PathBuf};
use std::process::Command;

use dagscope_core::{Input, Monitor, Options, internal, open};
use dagscope_passes::assembly;
use dagscope_trace::{FileRole, LineRole, Origin, OutputKind, Trace};
use serde_json::Value;

use crate::{dagscope, from_environment, text};

/// The faults of LLVM's own that these tests show, by file and function. Running the code shows
/// each too; docs/wrong-code.md lists them.
const REAL_FAULTS: [(&str, &str); 1] = [("X86/fp-strict-scalar-fp16.ll", "fma_f16")];

/// The percentage of combines and legalizations that must be checked, in all and in the median file.
const LEAST_SHARES: [(&str, usize); 6] =
    [("X86", 85), ("AArch64", 85), ("RISCV", 85), ("ARM", 70), ("PowerPC", 70), ("AMDGPU", 70)];

#[test]
#[ignore = "needs DAGSCOPE_LLC_21 and DAGSCOPE_LLVM_TESTS"]
fn most_steps_are_checked_and_none_is_accused_falsely() {
    let mut check = dagscope("check", &from_environment("DAGSCOPE_LLVM_TESTS"));
    let output = check.arg("--json").arg("--llc").arg(from_environment("DAGSCOPE_LLC_21")).output();
    let output = output.unwrap();
    println!("{}", text(&output.stderr));
    let reports: Vec<Value> =
        text(&output.stdout).lines().map(|report| serde_json::from_str(report).unwrap()).collect();
    let wrong: Vec<String> = reports.iter().flat_map(false_answers).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));

    let lines: Vec<&Value> = reports.iter().flat_map(|it| items(&it["run_lines"])).collect();
    let clean = lines.iter().filter(|line| line["verdict"] == "clean").count();
    assert!(clean > 0 && 100 * clean >= 85 * lines.len(), "{clean} of {} are clean", lines.len());

    for (target, least) in LEAST_SHARES {
        let is_of_target = |it: &&Value| file_of(it).contains(&format!("/{target}/"));
        let counts = reports.iter().filter(is_of_target).map(rewrites).filter(|(_, all)| *all > 0);
        let mut shares: Vec<usize> = counts.clone().map(|(done, all)| 100 * done / all).collect();
        shares.sort_unstable();
        let (done, all) = counts.fold((0, 0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
        let median = shares[shares.len() / 2];
        println!("{target}: {done} of {all} checked; {median}% in the median file");
        assert!(100 * done >= least * all && median >= least, "{target}");
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> + Clone {
    list.as_array().unwrap().iter()
}

fn file_of(report: &Value) -> &str {
    report["file"].as_str().unwrap()
}

fn false_answers(report: &Value) -> Vec<String> {
    let file = file_of(report);
    if report["verdict"].is_null() {
        return vec![format!("{file}: {}", report["error"])];
    }
    let is_real = |finding: &Value| {
        REAL_FAULTS
            .iter()
            .any(|(test, function)| file.ends_with(test) && finding["function"] == *function)
    };
    let passing = items(&report["run_lines"]).filter(|line| line["expects_failure"] == false);
    let findings = passing.flat_map(|line| items(&line["findings"]));
    findings.filter(|it| !is_real(it)).map(|finding| format!("{file}: {finding}")).collect()
}

/// How many combines and legalizations were checked, and how many there were.
fn rewrites(report: &Value) -> (usize, usize) {
    let stages = items(&report["dags"]).flat_map(|dag| items(&dag["stages"]));
    let counted = stages.filter(|stage| {
        let name = stage["name"].as_str().unwrap();
        name.starts_with("combine") || name.starts_with("legalize")
    });
    counted.fold((0, 0), |(done, all), stage| {
        let [checked, unchecked] =
            ["checked", "unchecked"].map(|key| stage[key].as_u64().unwrap() as usize);
        (done + checked, all + checked + unchecked)
    })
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

/// How many instructions of the assembly lead back to a machine instruction, and how many there are.
/// A machine instruction always has its node, its generic instruction or the pass that made it.
fn traced_instructions(trace: &Trace) -> (usize, usize) {
    let assembly = trace.output(OutputKind::Assembly).map_or("", |text| text);
    let lines = Vec::from_iter(assembly.lines());
    let functions = assembly::functions(assembly, &|name| trace.has_function(name));
    let own = functions.into_iter().flat_map(|(_, range)| &lines[range]);
    let all = own.filter(|line| assembly::role(line) == LineRole::Instruction).count();
    let printed = trace.passes.iter().flat_map(|passes| &passes.lines);
    (
        printed
            .filter(|line| {
                line.role == LineRole::Instruction && matches!(line.origin, Origin::Printed(_))
            })
            .count()
            .min(all),
        all,
    )
}

/// For each `RUN:` line that compiles: its name, whether its assembly is that of a plain run, and
/// its traced instructions.
fn comparisons(path: PathBuf) -> Vec<(String, bool, (usize, usize))> {
    let mut options = Options::default();
    options.llc.path = Some(from_environment("DAGSCOPE_LLC_21"));
    options.llc.passes = dagscope_llvm::PassesOf::All;
    options.skip_miscompile_check = true;
    let lines = dagscope_llvm::run_lines(&text(&std::fs::read(&path).unwrap()));
    let compare = |index: usize| {
        options.llc.run_line = Some(index);
        let trace = open(&Input::File(path.clone()), &options, &Monitor::default()).ok()?;
        let probed = trace.output(OutputKind::Assembly).map_or("", |text| text);
        // On a few tests llc itself orders labels by their addresses, which differ from run to run.
        let mut again = (0..30).filter_map(|_| unprobed(&trace));
        let is_equal = unprobed(&trace)? == probed || again.any(|plain| plain == probed);
        Some((format!("{} line {index}", path.display()), is_equal, traced_instructions(&trace)))
    };
    (0..lines.len()).filter_map(compare).collect()
}

#[test]
#[ignore = "needs DAGSCOPE_LLC_21 and DAGSCOPE_LLVM_TESTS"]
fn the_probe_changes_no_assembly_and_traces_it_back() {
    let entries = walkdir::WalkDir::new(from_environment("DAGSCOPE_LLVM_TESTS")).into_iter();
    let tests = entries.map(|entry| entry.unwrap().into_path());
    let tests = tests.filter(|path| path.extension().is_some_and(|it| it == "ll"));
    let mut compared = Vec::new();
    internal::in_order(tests, internal::cores(), 64, comparisons, |lines| {
        compared.extend(lines);
        true
    });
    let (traced, all) =
        compared.iter().fold((0, 0), |sum, (.., own)| (sum.0 + own.0, sum.1 + own.1));
    println!("{} lines compared; {traced} of {all} instructions lead back", compared.len());
    let unequal: Vec<_> = compared.iter().filter(|(_, is_equal, _)| !is_equal).collect();
    assert!(!compared.is_empty() && unequal.is_empty(), "{unequal:#?}");
    assert!(100 * traced >= 95 * all);
}
