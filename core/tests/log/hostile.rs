//! No input makes the reader panic or hang.

use std::fmt::Write;

use dagscope_corpus::{corpus, files_in};
use fastrand::Rng;

use crate::{log, node_count, open, open_bytes};

const WORDS: [&str; 24] = [
    "t0",
    "t1",
    "t2:1",
    "t65535",
    "t?",
    "0x1",
    ": ",
    " = ",
    ", ",
    "<",
    ">",
    "'",
    "\"",
    "\n",
    "\n\n",
    "é",
    "…",
    "ch",
    "i32",
    " @[",
    "=3D",
    "&lt;",
    "4294967295",
    "SU(1): ",
];

/// Swaps, drops and repeats lines, changes labels, and splices in pieces of the grammar.
fn damage(text: &str, random: &mut Rng) -> String {
    let mut lines: Vec<String> = text.lines().map(str::to_owned).collect();
    for _ in 0..random.usize(1..40) {
        let (at, other) = (random.usize(..lines.len()), random.usize(..lines.len()));
        let cut = lines[at].floor_char_boundary(random.usize(..=lines[at].len()));
        match random.usize(..6) {
            0 => lines.swap(at, other),
            1 => lines[at].truncate(cut),
            2 => lines.insert(at, lines[other].clone()),
            3 => {
                let [old, new] = [(); 2].map(|()| format!("t{}", random.u8(..10)));
                lines[at] = lines[at].replace(&old, &new);
            }
            4 => drop(lines.drain(at..(at + 30).min(lines.len() - 1))),
            _ => lines[at].insert_str(cut, WORDS[random.usize(..WORDS.len())]),
        }
    }
    lines.join("\n")
}

#[test]
fn damaged_text_gives_a_whole_trace_or_an_error() {
    let pasted = files_in(&corpus("reports/pasted"))
        .into_iter()
        .map(|path| std::fs::read_to_string(path).unwrap());
    let logs = ["llvm22-riscv32-cse-merge", "llvm22-x86_64-wide", "llvm11-xcore-wide"].map(log);
    let texts: Vec<String> =
        pasted.chain(logs.map(|text| text[..text.len().min(25_000)].to_owned())).collect();
    for seed in 0..300 {
        let mut random = Rng::with_seed(seed);
        let text = damage(&texts[random.usize(..texts.len())], &mut random);
        for recording in open_bytes(text.as_bytes()).iter().flat_map(|trace| &trace.recordings) {
            let dag = recording.last_dag();
            let mut operands = dag.nodes().flat_map(|(_, node)| node.operands());
            assert!(operands.all(|value| dag.node(value.node).is_some()), "seed {seed}");
        }
    }
}

#[test]
fn a_very_deep_chain_overflows_no_stack() {
    let depth = 30_000;
    let mut text = format!("SelectionDAG has {depth} nodes:\n0x1: ch = EntryToken\n");
    for address in 2..=depth {
        writeln!(text, "{address:#x}: ch = TokenFactor {:#x}", address - 1).unwrap();
    }
    assert_eq!(node_count(open(&text).recordings[0].last_dag()), depth);
}

#[test]
fn an_endless_line_is_cut_with_a_warning() {
    let dump = "SelectionDAG has 1 nodes:\n  t0: ch = EntryToken\n\n\n";
    let trace = open(&format!("{dump}{}\n", "<".repeat(5 << 20)));
    assert!(trace.diagnostics[0].message.contains("longer than the limit of 4 MiB"));
}
