//! Searching steps, a node's history, why not, and comparing runs.

use crate::{Folder, assert_has};

#[test]
fn one_query_finds_where_a_type_first_appears() {
    let steps = Folder::new().json(0, "steps healthy.ll --all --json --where type:i64");
    let first = &steps["steps"][0];
    assert_eq!((&first["dag"], &first["stage"]), (&1.into(), &"build".into()));
    assert_has(&first["edits"].to_string(), "i64 = zero_extend");
}

#[test]
fn steps_are_filtered_and_counted() {
    let folder = Folder::new();
    let listed = folder.expect(0, "steps healthy.ll --all --where 'stage:combine opcode:mul'");
    assert_eq!(listed.lines().count(), 1, "{listed}");
    assert_has(&listed, "mul-pow2");
    assert_eq!(
        folder.expect(0, "steps healthy.ll --all --where 'rule:mul-pow2' --count function").trim(),
        "1  times8"
    );
    assert_eq!(folder.expect(0, "steps healthy.ll --all --where 'rule:mul-pow2 -opcode:mul'"), "");
    assert_has(&folder.refusal("steps healthy.ll --where colour:red"), "opcode:");
}

/// The label of the first node with this opcode in `times8`, at the end of a stage.
fn label_of(folder: &Folder, opcode: &str, stage: &str) -> String {
    let dump = folder.expect(0, &format!("dump healthy.ll --at {stage}"));
    let line = dump.lines().find(|line| line.contains(&format!("= {opcode} "))).unwrap();
    line.trim().split(':').next().unwrap().to_owned()
}

#[test]
fn history_runs_from_the_ir_to_the_instruction_from_either_end() {
    let folder = Folder::new();
    for label in [label_of(&folder, "mul", "build"), label_of(&folder, "SLLI", "select")] {
        let history = folder.expect(0, &format!("history healthy.ll --node {label}"));
        for part in [
            "healthy.ll:3: %r = mul i32 %x, 8",
            "mul replaced by",
            "scheduled as part of SU(",
            "emitted as",
        ] {
            assert_has(&history, part);
        }
    }
}

#[test]
fn why_not_gives_the_check_that_failed() {
    let folder = Folder::new();
    folder.write("far.ll", "define i32 @f(i32 %x) {\n  %r = add i32 %x, 100000\n  ret i32 %r\n}\n");
    let dump = folder.expect(0, "dump far.ll --at build");
    let label =
        dump.lines().find(|line| line.contains("= add")).unwrap().trim().split(':').next().unwrap();
    let answer = folder.expect(0, &format!("why-not far.ll --node {label}"));
    assert_has(&answer, "used by");
    assert_has(&answer, "100000 does not fit");
}

#[test]
fn diff_lands_on_the_fold_that_a_remedy_prevents() {
    let folder = Folder::new();
    folder.expect(0, "record cycle.ll -o a.dagtrace");
    assert_has(&folder.expect(0, "diff a.dagtrace cycle.ll"), "agree");
    let found = &folder
        .json(1, "diff cycle.ll cycle.ll --option-b predecessors=through-glue --json")["divergence"];
    assert_eq!([&found["stage"], &found["a"]["cause"]], ["combine-2", "post-indexed"]);
    assert!(found["b"]["cause"].is_null());
}
