//! The findings about types and copies, and when they keep quiet.

use dagscope_trace::Severity;

use crate::{open, verdicts};

const NONE: [&str; 0] = [];

fn branch(stage: &str, other: &str, compare: &str) -> Vec<String> {
    verdicts(&open(&format!(
        "{stage} selection DAG: %bb.0 'f:'\nSelectionDAG has 9 nodes:\nt0: ch = EntryToken\n\
         t2: i32,ch = CopyFromReg t0, Register:i32 %0\nt3: {other} = setcc t2, t2, setlt:ch\n\
         t4: ch = CopyToReg t0, Register:{other} %1, t3\nt5: {compare} = setcc t2, t2, seteq:ch\n\
         t6: ch = brcond t4, t5, BasicBlock:ch<b 0x10>\n"
    )))
}

#[test]
fn a_branch_s_compare_may_not_be_wider_than_the_others() {
    assert_eq!(branch("Legalized", "i1", "i32"), ["setcc-type t5"]);
    assert_eq!(branch("Legalized", "i32", "i32"), NONE);
    // An extension was folded into the other compare.
    assert_eq!(branch("Legalized", "i32", "i1"), NONE);
    // Switch lowering uses the target's type while compares from the IR are still i1.
    assert_eq!(branch("Initial", "i1", "i8"), NONE);
}

#[test]
fn a_generic_call_is_a_fault_only_after_legalization() {
    let dump = |header: &str| {
        open(&format!(
            "{header}\nSelectionDAG has 4 nodes:\nt0: ch = EntryToken\n\
             t2: i32,ch = call t0, ExternalSymbol:i32'f'\nt3: ch = RET t2:1, t2\n"
        ))
    };
    let late = dump("Legalized selection DAG: %bb.0 'f:'");
    assert_eq!(verdicts(&late), ["illegal-after-legalization t2"]);
    assert_eq!(late.findings[0].severity, Severity::Warning);
    assert_eq!(verdicts(&dump("Initial selection DAG: %bb.0 'f:'")), NONE);
    assert_eq!(verdicts(&dump("")), NONE);
}

#[test]
fn a_type_that_comes_back_explains_a_failed_selection() {
    let dump = |stage: &str, ty: &str| {
        format!(
            "{stage} selection DAG: %bb.0 'f:'\nSelectionDAG has 4 nodes:\nt0: ch = EntryToken\n\
             t2: {ty},ch = load t0, undef:i32\nt3: ch = RET t2:1, t2\n\n"
        )
    };
    let run = |first: &str| {
        let dumps =
            dump("Initial", first) + &dump("Type-legalized", "i32") + &dump("Legalized", "i64");
        verdicts(&open(&format!("{dumps}LLVM ERROR: Cannot select: t3: ch = RET t2:1, t2\n")))
    };
    assert_eq!(run("i64"), ["cannot-select t3", "illegal-after-legalization t3"]);
    assert_eq!(run("i32"), ["cannot-select t3"]);
}

#[test]
fn only_whole_copies_between_known_widths_are_reported() {
    let copies = |code: &str| verdicts(&open(&format!("%1:gprc = LI 0\n{code}\n"))).len();
    assert_eq!(copies("%2:sperc = COPY killed %1:gprc"), 1);
    assert_eq!(copies("%2:sperc = COPY %1"), 1);
    assert_eq!(copies("%vreg4<def> = COPY %vreg2<kill>; SPERC:%vreg4 GPRC:%vreg2"), 1);
    for healthy in [
        "%2:gprc_nor0 = COPY %1:gprc",
        "%2:gprc = COPY %0.sub_32:g8rc",
        "undef %2.sub_32:g8rc = COPY %1:gprc",
        "%2:vr128 = COPY %0:fr32",
        "%2:gr64 = COPY %1:gprc",
        "%2:sperc = COPY $r4",
    ] {
        assert_eq!(copies(healthy), 0, "{healthy}");
    }
}

#[test]
fn a_copy_is_found_in_the_machine_code_of_a_log() {
    let log =
        crate::log("llvm22-x86_64-wide").replacen(":gr32 = COPY $esi", ":gr32 = COPY %0:gr64", 1);
    let trace = open(&log);
    assert_eq!(verdicts(&trace), ["cross-class-copy"]);
    assert_eq!(trace.findings[0].dag, Some(0));
}
