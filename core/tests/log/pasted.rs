//! Text as people send it.

use dagscope_corpus::{corpus, files_in};
use dagscope_trace::{DagStage, NodeClass, Trace};

use crate::{node_count, open, open_bytes, open_file, root_label, verdicts};

/// A file, its nodes, its root and its findings.
const EXPECTED: [(&str, usize, &str, &[&str]); 12] = [
    ("ci-timestamps-ansi-rustc", 9, "0x55789cdc65c0", &["cannot-select 0x55789cdc65c0"]),
    ("clang-addresses-debug-locs", 5, "0x563685692960", &["cannot-select 0x563685692960"]),
    ("combiner-trace", 16, "", &["combiner-loop t303"]),
    ("crlf-no-indent", 13, "t14", &[]),
    ("flowed-paragraph", 14, "t26", &["setcc-type t28"]),
    ("html-entities", 4, "t13", &["cannot-select t13"]),
    ("legalizer-one-node", 1, "", &["legalizer-abort t8"]),
    ("machine-ir-wrapped", 0, "", &["cross-class-copy", "cross-class-copy"]),
    ("mail-quoted-wrapped", 13, "t32", &["glue-cycle t45"]),
    ("markdown-fence", 11, "t28", &["glue-cycle t41"]),
    (
        "old-multiple-use",
        30,
        "0x8a42208",
        &["cannot-select 0x8a42278", "illegal-after-legalization 0x8a42278"],
    ),
    ("truncated", 11, "t20", &[]),
];

const SUM: &str = "SelectionDAG has 6 nodes:
  t0: ch = EntryToken
  t2: i32,ch = CopyFromReg t0, Register:i32 %0
  t3: i32 = add t2, t2
  t5: ch = CopyToReg t0, Register:i32 %1, t3
";

fn sample(name: &str) -> Trace {
    open_file(&corpus(&format!("reports/pasted/{name}.txt"))).unwrap()
}

fn line_of(trace: &Trace, dag: usize, label: &str) -> String {
    let dag = trace.recordings[dag].last_dag();
    dag.line(dag.find(label).unwrap()).unwrap()
}

#[test]
fn each_sample_gives_its_nodes_root_and_findings() {
    assert_eq!(files_in(&corpus("reports/pasted")).len(), EXPECTED.len());
    for (name, nodes, root, findings) in EXPECTED {
        let trace = sample(name);
        assert_eq!(trace.recordings.len(), 1, "{name}");
        let dag = trace.recordings[0].last_dag();
        assert_eq!(
            (node_count(dag), root_label(dag).unwrap_or_default()),
            (nodes, root.into()),
            "{name}"
        );
        assert_eq!(verdicts(&trace), findings, "{name}");
    }
}

#[test]
fn undefined_operands_are_placeholders() {
    let trace = sample("truncated");
    let nodes = trace.recordings[0].last_dag().nodes();
    assert_eq!(nodes.filter(|(_, node)| node.class() == NodeClass::Placeholder).count(), 4);
    assert!(trace.recordings[0].partial);
    assert!(trace.diagnostics[0].message.ends_with("t4, t6, t8, t34 are used and not defined"));
    assert!(!sample("crlf-no-indent").recordings[0].partial);
}

#[test]
fn locations_are_not_operands() {
    let trace = sample("clang-addresses-debug-locs");
    let dag = trace.recordings[0].last_dag();
    let root = dag.node(dag.root().unwrap().node).unwrap();
    assert_eq!(
        (root.operands().len(), root.debug_location()),
        (3, "level.c:1:57 @[ level.c:3:10 ]")
    );
    assert_eq!(&*trace.recordings[0].function, "floor_of");
}

#[test]
fn machine_ir_is_one_emit_step() {
    let trace = sample("machine-ir-wrapped");
    let recording = &trace.recordings[0];
    assert_eq!((recording.step_count(), recording.stage_of(0)), (1, &DagStage::Emit.into()));
    assert_eq!(recording.instructions.len(), 6);
    assert!(recording.instructions[2].text.ends_with(":: (load 4 from %ir.pair)"));
    assert!(
        trace.findings[0].message.starts_with("%3 ")
            && trace.findings[1].message.starts_with("%5 ")
    );
}

#[test]
fn several_dumps_are_several_dags_or_stages_of_one() {
    let product = SUM.replace("add", "mul");
    let unnamed = open(&format!("Before:\n{SUM}and after:\n{product}"));
    assert_eq!(line_of(&unnamed, 0, "t3"), "t3: i32 = add t2, t2");
    assert_eq!(line_of(&unnamed, 1, "t3"), "t3: i32 = mul t2, t2");

    let named =
        |stage, function, dump| format!("{stage} selection DAG: %bb.0 '{function}:'\n{dump}\n");
    let text = named("Initial", "f", SUM)
        + &named("Legalized", "f", &product)
        + &named("Selected", "g", SUM);
    let stages: Vec<usize> = open(&text).recordings.iter().map(|dag| dag.stages().len()).collect();
    assert_eq!(stages, [2, 1]);
}

#[test]
fn an_earlier_dump_does_not_fill_the_gaps_of_a_later_one() {
    let later = SUM.replace("  t3: i32 = add t2, t2\n", "  ...\n");
    let text = format!(
        "Initial selection DAG: %bb.0 'f:'\n{SUM}\nLegalized selection DAG: %bb.0 'f:'\n{later}"
    );
    assert_eq!(line_of(&open(&text), 0, "t3"), "t3: used, but not defined in the input");
}

#[test]
fn a_quoted_repeat_is_no_new_dag() {
    let quoted: String = SUM.lines().map(|line| format!("> {line}\n")).collect();
    let part: String = quoted.lines().skip(1).flat_map(|line| ["> ", line, "\n"]).collect();
    let mention = "I mean t3: i32 = add t2, t2 here.";
    assert_eq!(
        open(&format!("{SUM}\nShe wrote:\n{quoted}\n{mention}\n{part}\nAgain:\n{SUM}"))
            .recordings
            .len(),
        1
    );
    assert_eq!(
        open(&format!("{SUM}\nMine is:\n{}", quoted.replace("add", "sub"))).recordings.len(),
        2
    );
}

#[test]
fn a_diff_of_two_dumps_is_two_dags() {
    let line = |line: &str| match line.contains("add") {
        true => format!("-{line}\n+{}\n", line.replace("add", "sub")),
        false => format!(" {line}\n"),
    };
    let trace = open(&format!(
        "--- a\n+++ b\n@@ -1,5 +1,5 @@\n{}",
        SUM.lines().map(line).collect::<String>()
    ));
    assert_eq!(line_of(&trace, 0, "t3"), "t3: i32 = add t2, t2");
    assert_eq!(line_of(&trace, 1, "t3"), "t3: i32 = sub t2, t2");
}

#[test]
fn node_lines_need_no_header() {
    let trace = open(SUM.split_once('\n').unwrap().1);
    assert_eq!(root_label(trace.recordings[0].last_dag()).as_deref(), Some("t5"));
}

#[test]
fn text_with_no_dag_says_what_to_do() {
    let error = open_bytes(b"It hangs. I suspect t35.").unwrap_err();
    assert!(error.to_string().contains("looked for a dump"));
    assert!(error.diagnostics()[0].help.as_ref().unwrap().contains("-debug-only=isel"));
}

#[test]
fn the_ir_of_a_mail_or_an_issue_is_compiled_with_its_flags() {
    let ir = "define void @f() {\n  call void @g()\n  ret void\n}\ndeclare void @g()\n";
    let mail = format!("Try:\n> {}Thanks", ir.replace('\n', "\n> "));
    let issue =
        format!("llc fails here.\n```llvm\n{ir}```\nRun `llc -mtriple avr a.ll -O1 -o -`.\n");
    for (text, command) in [(mail, ""), (issue, "; RUN: llc -mtriple=avr -O1 < %s\n")] {
        let mut options = dagscope_core::Options::default();
        options.engine = dagscope_core::EngineChoice::Builtin;
        let input = dagscope_core::Input::text("bug.md", &text);
        let trace = dagscope_core::open(&input, &options, &Default::default()).unwrap();
        assert_eq!(*trace.files[0].text, format!("{command}{ir}"));
        assert_eq!(trace.source.target.contains("avr"), !command.is_empty());
    }
}
