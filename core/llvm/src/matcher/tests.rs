//! The small target of `Toy.td`, through each llvm-tblgen there is.

use std::path::PathBuf;

use dagscope_trace::{Dag, Monitor, TargetFacts};

use super::table::{Check, QuestionKind, Test};
use super::*;
use crate::process::Scratch;

/// Each llvm-tblgen, with its version and the folder that has its `include`.
fn tools() -> Vec<(PathBuf, u32, PathBuf)> {
    let llc_21 = PathBuf::from(std::env::var_os("DAGSCOPE_LLC_21").expect("DAGSCOPE_LLC_21"));
    let debian =
        [14, 16, 19, 22].map(|major| (major, PathBuf::from(format!("/usr/lib/llvm-{major}"))));
    let more = std::env::var_os("DAGSCOPE_TBLGEN_23").map(|prefix| (23, PathBuf::from(prefix)));
    let all =
        debian.into_iter().chain([(21, llc_21.ancestors().nth(2).unwrap().to_owned())]).chain(more);
    all.map(|(major, prefix)| (prefix.join("bin/llvm-tblgen"), major, prefix)).collect()
}

fn toy(root: PathBuf) -> Definitions {
    Definitions { root, file: concat!(env!("CARGO_MANIFEST_DIR"), "/src/matcher/Toy.td").into() }
}

fn line_of(words: &str) -> u32 {
    include_str!("Toy.td").lines().position(|line| line.contains(words)).unwrap() as u32 + 1
}

fn dag(lines: &str) -> Dag {
    let text = format!(
        "SelectionDAG has 9 nodes:\n  t0: ch,glue = EntryToken\n  t1: i32,ch = CopyFromReg t0, Register:i32 %0\n  \
         t2: i32,ch = CopyFromReg t0, Register:i32 %1\n  {}\n",
        lines.replace("; ", "\n  ")
    );
    let found = dagscope_log::read(&mut text.as_bytes(), "dag", &Monitor::default()).unwrap();
    found.trace().unwrap().recordings[0].last_dag().clone()
}

/// The winner on `t9` and the nearest miss, if the matcher got these answers, such as `simm12-`.
fn tried(table: &Table, lines: &str, answers: &[&str]) -> Option<(String, Attempt)> {
    let answer = |word: &&str| {
        let question = table.checks.iter().find_map(|check| match &check.test {
            Test::Ask { question, name }
                if name.trim_matches(['(', ')']).ends_with(&word[..word.len() - 1])
                    && (name != "unindexedload" || word.starts_with('u')) =>
            {
                Some(*question)
            }
            _ => None,
        });
        (
            question.unwrap_or(table::Question { kind: QuestionKind::Fold, number: 0 }),
            word.ends_with('+'),
        )
    };
    let dag = dag(lines);
    let site = Site::new(&dag, dag.find("t9").unwrap(), &TargetFacts::default());
    let replay =
        replay(table, &site, &Witness::Answers(answers.iter().map(answer).collect()), |_| true)?;
    let winner = replay.winner.map(|entry| match table.subject(entry) {
        Subject::Pattern(pattern) => table.text(pattern.instruction).to_owned(),
        Subject::Check(_) => unreachable!(),
    });
    let misses =
        Misses::new(table, &site, Some(&replay), Default::default()).nearest(&|_| true, "", 1).0;
    Some((winner.unwrap_or_default(), misses.into_iter().next().map(|it| it.1).unwrap_or_default()))
}

#[test]
#[ignore = "needs llvm-tblgen 14, 16, 19, 21 and 22"]
fn each_kind_of_check_is_followed_and_put_in_words() {
    let shift = "t3: i32 = shl t1, Constant:i32<2>; t9: i32 = add t3, t2";
    let load = "t3: i32,ch = load<(load (s32))> t0, t1, undef:i32; t9: i32 = add t2, t3; t10: i32 = sub t9, t3";
    let rows: [(&str, &[&str], &str, &str, &str); 14] = [
        (shift, &["hasShiftAdd+"], "SH2ADD", "ADD", "a more complex pattern came first"),
        (shift, &["hasShiftAdd-"], "ADD", "SH2ADD", "`Subtarget->hasShiftAdd()` is false"),
        (
            "t9: i32 = add t1, Constant:i32<5000>",
            &["simm12-"],
            "ADD",
            "ADDI",
            "5000 is not a `simm12`",
        ),
        (
            "t3: i32 = mul t1, t2; t9: i32 = add t3, t3",
            &["once-", "once-"],
            "ADD",
            "MADD",
            "`once` refused t3 (`mul`), which has 2 users",
        ),
        (load, &["fold-"], "ADD", "ADDM", "the load t3 has another user"),
        (
            "t3: i32,ch = load<(load (s32))> t0, t1, undef:i32; t9: i32 = add t2, t3",
            &["fold+", "unindexedload+", "load+", "selectAddress-"],
            "ADD",
            "ADDM",
            "`selectAddress` refused t1 (`CopyFromReg`)",
        ),
        (
            "t9: i32 = xor t1, Constant:i32<-1000>",
            &[],
            "DOUBLE",
            "VNOT",
            "operand 1 is -1000, and the pattern wants all ones",
        ),
        (
            "t9: i32 = mul t1, Constant:i32<1>",
            &[],
            "",
            "SEXTB",
            "operand 1 is 1, and the pattern wants -1",
        ),
        ("t9: i32 = or t1, Constant:i32<127>", &[], "LOWBYTE", "", ""),
        (
            "t9: i32 = setcc t1, t2, setgt:ch",
            &[],
            "",
            "SLT",
            "the condition is `setgt`, and the pattern wants `setlt`",
        ),
        (
            "t9: i32 = sign_extend_inreg t1, ValueType:ch:i16",
            &[],
            "",
            "SEXTB",
            "operand 1 is i16, and the pattern wants i8",
        ),
        ("t9: i32 = ToyISD::TWIST t1", &[], "TWIST", "", ""),
        (
            "t9: v4i32 = bitcast t1",
            &[],
            "",
            "no instruction",
            "operand 0 is i32, and the pattern wants v8i16",
        ),
        (
            "t3: v4i32 = BUILD_VECTOR Constant:i32<-1>, undef:i32, Constant:i32<-1>, Constant:i32<-1>; t9: v4i32 = xor t3, t3",
            &["hasVectors-"],
            "",
            "VNOT",
            "`Subtarget->hasVectors()` is false",
        ),
    ];
    for (tblgen, major, root) in tools() {
        let table = toy(root).table(&tblgen, major, &Monitor::default()).unwrap();
        for (lines, answers, winner, nearest, words) in rows {
            let (won, miss) =
                tried(&table, lines, answers).unwrap_or_else(|| panic!("{major}: {lines}"));
            assert_eq!(
                (&*won, &*miss.name, &*miss.outcome),
                (winner, nearest, words),
                "{major}: {lines}"
            );
        }
        let miss = tried(&table, shift, &["hasShiftAdd-"]).unwrap().1;
        assert_eq!(miss.pattern.as_deref(), Some("(add (shl GPR:$a, 2), GPR:$b)"));
        assert_eq!(
            miss.location.unwrap().to_string(),
            format!("Toy.td:{}", line_of("(SH2ADD GPR"))
        );
        for wrong in [&[][..], &["simm12-"], &["hasShiftAdd-", "hasShiftAdd-"]] {
            assert!(tried(&table, shift, wrong).is_none(), "{major}: {wrong:?}");
        }
    }
}

#[test]
#[ignore = "needs llvm-tblgen 14, 16, 19, 21 and 22"]
fn offsets_are_those_of_the_table_without_coverage_marks() {
    for (tblgen, major, root) in tools() {
        let (toy, monitor) = (toy(root), Monitor::default());
        let table = toy.table(&tblgen, major, &monitor).unwrap();
        let plain = Scratch::new()
            .unwrap()
            .output(&mut toy.command(&tblgen), crate::find::ANSWER_TIMEOUT, None, &monitor)
            .unwrap()
            .stdout;
        let asking = plain.lines().filter(|line| {
            line.contains("OPC_Check") && line.contains("Predicate") && line.starts_with("/*")
        });
        let expected = Vec::from_iter(
            asking.map(|line| line[2..].split('*').next().unwrap().trim().parse::<u32>().unwrap()),
        );
        let is_predicate = |entry: &usize| matches!(table.subject(*entry), Subject::Check(Check { test: Test::Ask { question, .. }, .. }) if question.kind != QuestionKind::ComplexPattern);
        let offsets = Vec::from_iter(
            (0..table.entries.len()).filter(is_predicate).map(|entry| table.entries[entry].offset),
        );
        assert!(expected.len() > 10 && offsets == expected, "{major}: {offsets:?} {expected:?}");
    }
}

#[test]
fn an_operation_that_is_not_known_is_declined_by_name() {
    let text = "static const uint8_t MatcherTable[] = {\n/*  0*/ OPC_CheckMood, 1,\n};\n";
    assert!(read_table(&mut text.as_bytes(), 23).unwrap_err().contains("OPC_CheckMood"));
}
