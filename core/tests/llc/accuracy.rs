//! The probe on ordinary code: it changes nothing, alarms nobody, and sees what an assertions
//! build dumps. `--nocapture` shows the figures.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use std::sync::{Arc, LazyLock};

use dagscope_core::{Input, Monitor, Options, open};
use dagscope_corpus::{corpus, modules};
use dagscope_trace::{Dag, DagStage, NodeClass, OutputKind, Recording, Severity, Trace};
use regex::{Captures, Regex};

use crate::{options, output, trace_file};

/// Checks that the run is whole and unchanged, and returns its first finding.
fn false_alarm(llc: &str, path: &Path, flags: &[&str]) -> Option<String> {
    let trace = trace_file(path, &options(llc, flags));
    let plain = Command::new(llc).args(&trace.source.command()[1..]).args(["-o", "-"]).output();
    let plain = String::from_utf8(plain.unwrap().stdout).unwrap();
    let name = path.display();
    assert!(!plain.is_empty() && output(&trace, OutputKind::Assembly) == plain, "{name}");
    let alarm = trace.findings.first().filter(|finding| finding.severity != Severity::Note);
    let alarm = alarm.map(|finding| format!("{name}: {}", finding.message));
    for recording in &trace.recordings {
        assert!(recording.stages().iter().all(|span| span.complete), "{name}");
        assert_eq!(recording.stages().last().unwrap().stage, DagStage::Emit, "{name}");
    }
    alarm
}

#[test]
#[ignore = "needs llc-22"]
fn the_assembly_is_unchanged_and_nothing_is_found() {
    let modules = modules();
    println!("{} modules", modules.len());
    assert!(modules.len() >= 40);
    let alarms = modules.iter().filter_map(|(path, flags)| false_alarm("llc-22", path, flags));
    assert_eq!(alarms.collect::<Vec<_>>(), [""; 0]);
}

#[test]
#[ignore = "needs llc 23"]
fn so_it_is_on_llvm_23() {
    let (llc, mut runs) = (crate::llc(23).display().to_string(), Vec::new());
    for (path, flags) in modules().iter().filter(|(path, _)| path.to_string_lossy().contains("x86"))
    {
        for flag in ["-O0", "-O2", "-pre-RA-sched=list-ilp"] {
            runs.push(false_alarm(&llc, path, &[flags, &[flag][..]].concat()));
        }
    }
    assert!(runs.len() >= 12);
    assert_eq!(runs.into_iter().flatten().collect::<Vec<_>>(), [""; 0]);
}

#[test]
#[ignore = "needs llc-14, llc-19 and llc-22"]
fn so_it_is_on_older_versions_and_with_other_settings() {
    let mut runs = Vec::new();
    for (path, flags) in modules() {
        for (llc, written_for) in [("llc-14", 14), ("llc-19", 14), ("llc-19", 19)] {
            let path = path.with_extension(format!("llvm{written_for}.ll"));
            runs.extend(path.exists().then(|| false_alarm(llc, &path, flags)));
        }
    }
    println!("{} runs on older versions", runs.len());
    assert!(runs.len() >= 20);
    for flag in ["-O0", "-O3", "-pre-RA-sched=list-ilp", "-pre-RA-sched=linearize"] {
        runs.push(false_alarm("llc-22", &corpus("ir/x86_64/checksum.ll"), &[flag]));
    }
    assert_eq!(runs.into_iter().flatten().collect::<Vec<_>>(), [""; 0]);
}

/// The live part of a DAG: each node's label and its line, in the order of a walk from the root.
/// In the lines, places in that walk stand for labels, and heap addresses are left out.
fn live_nodes(dag: &Dag) -> (Vec<String>, Vec<String>) {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\bt\d+\b|0x[0-9a-f]+>").unwrap());
    let mut seen = BTreeSet::new();
    let mut pending: Vec<_> = dag.root().iter().map(|root| root.node).collect();
    let (mut labels, mut lines) = (Vec::new(), Vec::new());
    while let Some(id) = pending.pop() {
        if let Some(node) = dag.node(id).filter(|node| !node.is_leaf() && seen.insert(id)) {
            pending.extend(node.operands().iter().map(|value| value.node));
            labels.push(node.label().to_string());
            lines.push(dag.line(id).unwrap());
        }
    }
    let place =
        |found: &Captures| format!("{:?}", labels.iter().position(|label| *label == found[0]));
    let lines = lines.iter().map(|line| VARIABLE.replace_all(line, place).into_owned()).collect();
    (labels, lines)
}

#[derive(Default)]
struct Tally {
    /// How many agree, and how many there are.
    counts: BTreeMap<String, (usize, usize)>,
}

impl Tally {
    fn add(&mut self, what: impl Into<String>, agrees: bool) {
        let (right, all) = self.counts.entry(what.into()).or_default();
        *right += usize::from(agrees);
        *all += 1;
    }

    fn share(&self, what: &str) -> f64 {
        self.counts[what].0 as f64 / self.counts[what].1 as f64
    }

    fn compare(&mut self, name: &str, probed: &Trace, logged: &Trace) {
        // Of a function that FastISel took whole, the log has only machine code.
        let has_dag = |recording: &&Arc<Recording>| recording.stage(DagStage::Build).is_some();
        let logged = logged.recordings.iter().filter(has_dag);
        assert_eq!(probed.recordings.len(), logged.clone().count(), "{name}");
        for (probed, logged) in probed.recordings.iter().zip(logged) {
            assert_eq!(probed.title(), logged.title(), "{name}");
            let stages = logged.stages().iter().filter_map(|span| span.stage.in_dag());
            for stage in stages.filter(|stage| stage.dump_title().is_some()) {
                let end = |recording: &Recording| {
                    let span = recording.stage(stage)?;
                    Some(live_nodes(&recording.dag_before(span.steps.end)))
                };
                let (ours, theirs) = (end(probed).unwrap_or_default(), end(logged).unwrap());
                self.add("stage ends", ours.1 == theirs.1);
                self.add("stage ends, labels too", ours == theirs);
                if ours.1 != theirs.1 {
                    let differing = ours.1.iter().zip(&theirs.1).find(|(a, b)| a != b);
                    println!("{name} {} {}: {differing:?}", probed.title(), stage);
                }
                self.compare_subjects(probed, logged, stage);
            }
            for instruction in &probed.instructions {
                self.add("instructions with a node", instruction.node.is_some());
            }
            let emitted: BTreeSet<_> =
                probed.instructions.iter().filter_map(|mi| mi.node).collect();
            for (id, node) in probed.last_dag().nodes() {
                if node.class() == NodeClass::Machine {
                    self.add("selected nodes with an instruction", emitted.contains(&id));
                }
            }
        }
    }

    /// Whether the log, too, has a step about the node that each of the probe's steps is about.
    fn compare_subjects(&mut self, probed: &Recording, logged: &Recording, stage: DagStage) {
        let subjects = |recording: &Recording| -> Vec<String> {
            let steps = recording.stage(stage).map_or(0..0, |span| span.steps.clone());
            let steps = steps.filter_map(|index| recording.step(index));
            let nodes = steps.filter_map(|step| recording.last_form(step.subject?));
            nodes.map(|node| node.label().to_string()).collect()
        };
        if stage.is_legalize() || stage == DagStage::Select {
            let theirs = subjects(logged);
            for subject in subjects(probed) {
                self.add(format!("subjects in {stage}"), theirs.contains(&subject));
            }
        }
    }
}

#[test]
#[ignore = "needs llc-22"]
fn stage_ends_equal_the_dumps_of_an_assertions_build() {
    let mut tally = Tally::default();
    let index = std::fs::read_to_string(corpus("logs/index.tsv")).unwrap();
    for row in index.lines().filter(|row| row.starts_with("logs/llvm22/")) {
        let [log, module, flags] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let Some(flags) = flags.strip_suffix("ALL").filter(|_| !log.contains(".crash")) else {
            continue;
        };
        let flags: Vec<&str> = flags.split_whitespace().collect();
        let probed = trace_file(&corpus(module), &options("llc-22", &flags));
        let logged = trace_file(&corpus(log), &Options::default());
        tally.compare(log, &probed, &logged);
        tally.add("logs", true);
    }
    for (what, (right, all)) in &tally.counts {
        println!("{what}: {right} of {all}");
    }
    assert!(tally.share("stage ends") >= 0.98);
    // Labels follow the order in which the compiler that built LLVM evaluates arguments.
    assert!(tally.share("stage ends, labels too") >= 0.85);
    assert!(tally.share("subjects in legalize-types") >= 0.98);
    assert!(tally.share("instructions with a node") >= 0.95);
}

/// `DAGSCOPE_OWN_TESTS` is a list of folders of lit tests, for that llc's targets.
#[test]
#[ignore = "needs DAGSCOPE_OWN_LLC, a build with assertions and headers"]
fn own_build_stage_ends_equal_its_dumps() {
    let llc = std::env::var_os("DAGSCOPE_OWN_LLC").expect("DAGSCOPE_OWN_LLC");
    let folders = std::env::var_os("DAGSCOPE_OWN_TESTS").expect("DAGSCOPE_OWN_TESTS");
    let files = std::env::split_paths(&folders).flat_map(|folder| folder.read_dir().unwrap());
    let files = files.map(|entry| entry.unwrap().path());
    let is_wanted =
        |name: &str| name.ends_with(".ll") && !name.contains("crash") && !name.contains("fuzz");
    let (scratch, mut tally) = (tempfile::tempdir().unwrap(), Tally::default());
    for path in files.filter(|path| is_wanted(&path.file_name().unwrap().to_string_lossy())) {
        let lines = dagscope_llvm::run_lines(&dagscope_trace::files::read_text(&path).unwrap());
        for (index, line) in lines.iter().enumerate() {
            let mut options = options(&llc, &[]);
            (options.llc.run_line, options.skip_miscompile_check) = (Some(index), true);
            let opened = open(&Input::File(path.clone()), &options, &Monitor::default());
            let is_repeated = lines[..index].iter().any(|earlier| earlier.is_same_compile(line));
            let Some(probed) = opened.ok().filter(|it| !it.recordings.is_empty()) else { continue };
            if line.expects_failure || is_repeated {
                continue;
            }
            let name = format!("{}:{index}", path.display());
            assert_eq!(crate::finding_kinds(&probed), [""; 0], "{name}");
            let (input, command) = (scratch.path().join("input.ll"), probed.source.command());
            std::fs::write(&input, &*probed.files[0].text).unwrap();
            let mut plain = Command::new(&llc);
            plain.args(&command[1..command.len() - 1]).arg(&input).current_dir(&scratch);
            let log =
                plain.args(["-o", "/dev/null", "-debug-only=isel-dump"]).output().unwrap().stderr;
            let log = Input::Memory { name: "dumps.log".to_owned(), bytes: log.into() };
            tally.compare(&name, &probed, &open(&log, &options, &Monitor::default()).unwrap());
            tally.add("RUN lines", true);
        }
    }
    for what in ["RUN lines", "stage ends", "stage ends, labels too"] {
        println!("{what}: {:?}", tally.counts[what]);
    }
    assert!(tally.share("stage ends") >= 0.99);
}
