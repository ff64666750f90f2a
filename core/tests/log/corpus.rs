//! The whole corpus of logs, and the threads that the project started from.

use dagscope_trace::{DagStage, Trace, Verdict};

use crate::oracle::{self, Share};
use crate::{inflate, node_count, open, open_file, verdicts};

fn logs() -> Vec<(String, std::path::PathBuf)> {
    let logs = dagscope_corpus::logs().into_iter();
    let logs: Vec<_> = logs.map(|path| (path.display().to_string(), path)).collect();
    assert_eq!(logs.len(), 125);
    logs
}

#[test]
#[ignore = "slow unless optimised"]
fn every_log_opens_and_ends_each_stage_as_its_dump() {
    for (name, path) in logs() {
        let trace = open_file(&path).unwrap_or_else(|error| panic!("{name}: {error}"));
        oracle::assert_stage_ends_match(&trace, &inflate(&path), &name);
        oracle::assert_every_state_is_sound(&trace, &name);
        // LLVM 14 does add poison: it keeps `nuw` on a shift that it promotes.
        let faults = trace
            .findings
            .iter()
            .filter(|finding| finding.kind != dagscope_trace::FindingKind::MorePoison);
        assert_eq!(faults.count(), usize::from(name.contains(".crash.")), "{name}");
        assert!(trace.recordings.iter().all(|recording| !recording.partial), "{name}");
        let verdict = match () {
            () if name.contains(".crash.") => Verdict::Faults,
            () if name.contains(".O0.") => Verdict::Incomplete,
            () => Verdict::Clean,
        };
        assert_eq!(trace.verdict(), verdict, "{name}: {:?}", trace.missing());
        let printed = oracle::print(&trace);
        if !printed.is_empty() {
            oracle::assert_stage_ends_match(&open(&printed), &printed, &name);
        }
    }
}

/// Prints the table in docs/logs.md.
#[test]
#[ignore = "slow unless optimised"]
fn the_lines_of_a_log_explain_nearly_every_stage() {
    // A log of dumps alone has no lines to replay.
    let has_steps = |name: &str| !name.contains("-only.") && !name.contains(".filtered.");
    let traces: Vec<(String, Trace)> =
        logs().into_iter().map(|(name, path)| (name, open_file(&path).unwrap())).collect();
    let row = |title: &str, all_logs: bool, wanted: fn(DagStage) -> bool| {
        let mut share = Share::default();
        let traces = traces.iter().filter(|(name, _)| all_logs || has_steps(name));
        traces.flat_map(|(_, trace)| &trace.recordings).for_each(|dag| share.add(dag, wanted));
        let percent = |count: usize| 100.0 * count as f64 / share.changing as f64;
        let (explained, exact) = (percent(share.explained), percent(share.exact));
        println!("| {title} | {} | {explained:.1}% | {exact:.1}% |", share.changing);
        explained
    };
    row("Combines", false, DagStage::is_combine);
    row("Legalization", false, DagStage::is_legalize);
    row("Selection", false, |stage| stage == DagStage::Select);
    assert!(row("All", false, |_| true) >= 95.0);
    row("All, with the logs that have no step lines", true, |_| true);
}

/// Public threads belong to their authors, and so are not in the repository.
fn thread(name: &str) -> Result<Trace, dagscope_core::Error> {
    let folder = std::env::var_os("DAGSCOPE_THREADS").expect("DAGSCOPE_THREADS must be set");
    open_file(&std::path::Path::new(&folder).join(format!("{name}.txt")))
}

fn sizes(trace: &Trace) -> Vec<usize> {
    trace.recordings.iter().map(|recording| node_count(recording.last_dag())).collect()
}

#[test]
#[ignore = "needs DAGSCOPE_THREADS"]
fn threads_with_dumps_show_their_faults() {
    let brcond = thread("brcond-setcc-type").unwrap();
    assert_eq!(sizes(&brcond), [18, 18]);
    assert_eq!(verdicts(&brcond), ["setcc-type t40"]);

    let xcore = thread("xcore-fcmp-libcall").unwrap();
    assert_eq!(sizes(&xcore), [1, 23, 32]);
    let expected = [
        "cannot-select 0x13b7cc0",
        "illegal-after-legalization 0x13b7cc0",
        "illegal-after-legalization 0x9c06fa0",
    ];
    assert_eq!(verdicts(&xcore), expected);

    let spe = thread("spe-extload-copy").unwrap();
    assert_eq!(verdicts(&spe), ["cross-class-copy", "cross-class-copy"]);
    assert!(spe.findings[0].message.starts_with("%4 (sperc"));
    assert!(spe.findings[1].message.starts_with("%6 (sperc"));
}

#[test]
#[ignore = "needs DAGSCOPE_THREADS"]
fn threads_without_dumps_say_so_or_give_their_ir() {
    assert!(thread("avr-glue-cycle").unwrap_err().to_string().contains("holds no DAG"));
    let mut options = dagscope_core::Options::default();
    options.builtin.target = Some("aarch64".to_owned());
    let folder = std::path::PathBuf::from(std::env::var_os("DAGSCOPE_THREADS").unwrap());
    let input = dagscope_core::Input::File(folder.join("fneg-combiner-loop.txt"));
    let trace = dagscope_core::open(&input, &options, &dagscope_core::Monitor::default()).unwrap();
    assert_eq!(trace.files[0].text.matches("@quux").count(), 1);
    assert_eq!(&*trace.recordings[0].function, "quux");
}
