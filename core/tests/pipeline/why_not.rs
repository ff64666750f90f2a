//! Why a node was left alone, in the words of the check that failed.

use dagscope_builtin::why_not;
use dagscope_core::{Input, Monitor};
use dagscope_trace::{Attempt, DagStage, NodeId, Trace};

use crate::{lower, sample, samples};

/// A function of `ptr %p`, `ptr %q`, `i16 %x` and `i16 %y`, with `;` for a new line.
fn function(body: &str, target: &str) -> Trace {
    let body = body.replace("; ", "\n");
    let text = format!("define void @f(ptr %p, ptr %q, i16 %x, i16 %y) {{\n{body}\nret void\n}}");
    lower(&Input::text("test.ll", &text), &[target])
}

fn last_step_of(trace: &Trace, stage: DagStage) -> usize {
    trace.recordings[0].stage(stage).unwrap().steps.end - 1
}

/// The oldest node with this opcode that comes from this line of the body.
fn node(trace: &Trace, step: usize, opcode: &str, line: u32) -> NodeId {
    let dag = trace.recordings[0].dag_after(step);
    let mut nodes = dag.nodes().filter(|(_, node)| node.opcode() == opcode);
    nodes.find(|(_, node)| node.ir_line() == Some(line + 1)).expect(opcode).0
}

fn ask(trace: &Trace, step: usize, node: NodeId) -> Vec<Attempt> {
    why_not(trace, 0, step, node, &Monitor::default()).unwrap()
}

fn outcomes<'a>(attempts: &'a [Attempt], name: &str) -> Vec<&'a str> {
    attempts.iter().filter(|own| &*own.name == name).map(|own| &*own.outcome).collect()
}

/// What a combine says of a node once the combiner is done. `{opcode line}` in `expected` stands
/// for the label of a node.
#[track_caller]
fn check(target: &str, body: &str, (opcode, line): (&str, u32), combine: &str, expected: &str) {
    let trace = function(body, target);
    let step = last_step_of(&trace, DagStage::Combine2);
    let mut parts: Vec<String> = expected.split(['{', '}']).map(String::from).collect();
    for part in parts.iter_mut().skip(1).step_by(2) {
        let (opcode, line) = part.split_once(' ').unwrap();
        *part = format!("t{}", node(&trace, step, opcode, line.parse().unwrap()).index());
    }
    let attempts = ask(&trace, step, node(&trace, step, opcode, line));
    let outcomes = outcomes(&attempts, &format!("combine {combine}"));
    assert_eq!(outcomes.join(" | "), parts.concat());
}

const STEP_OF_3: &str = "%v = load i16, ptr %p; %n = getelementptr i8, ptr %p, i16 3; store i16 %v, ptr %n; \
     store ptr %n, ptr %q";

#[test]
fn each_stage_that_met_the_dag_gives_its_own_answer() {
    let expected = "in combine-1, only after legalization | \
                    in combine-2, the target has no post-indexed i16 load with step 3";
    check("avr", STEP_OF_3, ("load", 1), "post-indexed", expected);
}

#[test]
fn during_selection_the_combines_speak_of_the_dag_that_they_left() {
    let trace = function(STEP_OF_3, "avr");
    let before = last_step_of(&trace, DagStage::Combine2);
    let load = node(&trace, before, "load", 1);
    let selected = trace.recordings[0]
        .stage(DagStage::Select)
        .unwrap()
        .steps
        .clone()
        .rfind(|index| trace.recordings[0].step(*index).unwrap().subject == Some(load));
    let combines = |step| {
        let all = ask(&trace, step, load).into_iter();
        all.filter(|own| own.name.starts_with("combine")).collect::<Vec<Attempt>>()
    };
    assert!(selected.unwrap() > before + 2);
    assert_eq!(combines(selected.unwrap() - 1), combines(before));
    assert_eq!(&*ask(&trace, selected.unwrap(), load)[0].name, "selected");
}

#[test]
fn only_the_folds_for_the_opcode_are_listed_each_at_its_check() {
    let trace = function(STEP_OF_3, "avr");
    let step = last_step_of(&trace, DagStage::Combine2);
    let attempts = ask(&trace, step, node(&trace, step, "load", 1));
    let mut names: Vec<&str> =
        attempts.iter().filter_map(|own| own.name.strip_prefix("combine ")).collect();
    names.dedup();
    assert_eq!(names, ["dead-load", "forward-store", "pre-indexed", "post-indexed"]);

    let unused = attempts.iter().find(|own| &*own.name == "combine dead-load").unwrap();
    let location = unused.location.as_ref().unwrap();
    let source = std::fs::read_to_string(samples().join("..").join(&*location.file)).unwrap();
    let line = source.lines().nth(location.line as usize - 1).unwrap();
    assert_eq!(&*unused.outcome, "the loaded value is used");
    assert!(line.contains(&*unused.outcome), "{line}");
}

#[test]
fn a_cycle_is_named_by_the_node_that_would_close_it() {
    let body = "%n = getelementptr i8, ptr %p, i16 2; store ptr %n, ptr %q; \
                %v = load volatile i16, ptr %p";
    let expected = "in combine-1, only after legalization | \
                    in combine-2, the load depends on {add 1}, so merging would make a cycle";
    check("avr", body, ("load", 3), "post-indexed", expected);
}

#[test]
fn the_switch_decides_whether_the_store_of_the_glue_cycle_is_indexed() {
    let faulty = lower(&sample("avr-glue-cycle.ll"), &[]);
    let guilty = faulty.findings[0].step.unwrap();
    let store = faulty.recordings[0].step(guilty).unwrap().subject.unwrap();
    let answer = |trace| outcomes(&ask(trace, guilty - 1, store), "combine post-indexed").concat();
    assert!(answer(&faulty).ends_with("it would apply"), "{}", answer(&faulty));

    let mended = lower(&sample("avr-glue-cycle.ll"), &["predecessors=through-glue"]);
    let dag = mended.recordings[0].dag_after(guilty - 1);
    let (sum, _) = dag.nodes().find(|(_, node)| node.opcode() == "add").unwrap();
    let expected = format!(
        "the store depends on t{} once glued nodes are one, so merging would make a cycle",
        sum.index()
    );
    assert!(answer(&mended).ends_with(&expected), "{}", answer(&mended));
}

#[test]
fn each_family_of_folds_names_its_check() {
    #[rustfmt::skip]
    let cases = [
        ("avr", "%v = load volatile i16, ptr %p", ("load", 1), "dead-load", "{load 1} is volatile"),
        ("avr", "store i8 1, ptr %p; %v = load i16, ptr %p; store i16 %v, ptr %q", ("load", 2),
            "forward-store", "the earlier store writes only a part of what it reads"),
        ("avr", "store i8 1, ptr %p; %n = getelementptr i8, ptr %p, i16 5; store i8 2, ptr %n", ("store", 3),
            "merge-stores", "the two stores are 5 bytes apart, not 1"),
        ("avr", "%v = load i8, ptr %p; %w = sext i8 %v to i16; store i16 %w, ptr %q", ("sign_extend", 2),
            "extending-load", "`sextloadi8` is not legal for i16"),
        ("avr", "%v = and i16 %x, 240; store i16 %v, ptr %q", ("and", 1),
            "known-bits", "its bits 0xf0 are not known"),
        ("avr", "%s = add i16 %x, %y; %v = and i16 %s, 15; store i16 %v, ptr %q; store i16 %s, ptr %p", ("and", 2),
            "demanded-bits", "{add 1} has other users"),
        ("avr", "%a = shl i16 %x, 3; %v = ashr i16 %a, 3; store i16 %v, ptr %q", ("sra", 2),
            "shifts-to-sign_extend_inreg", "sign_extend_inreg is not legal for i13"),
        ("riscv32", "%a = load i32, ptr %p; %b = load i32, ptr %q; %v = udiv i32 %a, %b; store i32 %v, ptr %q", ("udiv", 3),
            "udiv-by-constant", "{load 2} is not an integer constant"),
        ("riscv32", "%a = load i32, ptr %p; %c = icmp slt i32 %a, 7; %v = zext i1 %c to i32; store i32 %v, ptr %q", ("setcc", 2),
            "setcc-constant", "setlt with 7 has no simpler form"),
        ("aarch64", "%a = load float, ptr %p; %m = fsub nsz float %a, %a; %v = fneg float %m; store float %v, ptr %q; store float %m, ptr %p",
            ("fneg", 3), "absorb-fneg", "{fsub 2} is judged dearer when negated, as it or a part has other users"),
    ];
    for (target, body, node, combine, expected) in cases {
        check(target, body, node, combine, expected);
    }
}

#[test]
fn a_fold_that_would_apply_says_what_comes_before_it() {
    let trace = function("%a = shl i16 %x, 8; %v = and i16 %a, 255; store i16 %v, ptr %q", "avr");
    let step = last_step_of(&trace, DagStage::Build);
    let attempts = ask(&trace, step, node(&trace, step, "and", 2));
    assert_eq!(outcomes(&attempts, "combine known-bits"), ["it would apply"]);
    let later = outcomes(&attempts, "combine demanded-bits");
    assert_eq!(later, ["it would apply, but `known-bits` comes first"]);
}

#[test]
fn a_fold_that_crashes_says_so() {
    let trace = lower(&sample("aarch64-fneg-loop.ll"), &["negation=recount"]);
    let recording = &trace.recordings[1];
    let step = recording.step_count() - 1;
    let said = recording.last_dag().nodes().flat_map(|(id, _)| {
        why_not(&trace, 1, step, id, &Monitor::default())
            .unwrap()
            .into_iter()
            .map(|own| own.outcome)
    });
    let (_, cause) = recording.failure.as_ref().unwrap().message.split_once(": ").unwrap();
    let expected = format!("it would fail: {cause}");
    assert!(said.into_iter().any(|outcome| *outcome == expected));
}

#[test]
fn the_action_is_legal_only_if_the_legalizers_have_nothing_to_do() {
    let action = |body, opcode, line| {
        let trace = function(body, "riscv32");
        let step = last_step_of(&trace, DagStage::Combine1);
        ask(&trace, step, node(&trace, step, opcode, line)).remove(0).outcome
    };
    let wide = action("%v = load i64, ptr %p; store i64 %v, ptr %q", "store", 2);
    assert_eq!(&*wide, "no register holds i64, so the type is legalized first");
    let misaligned = action("store i32 1, ptr %q, align 1", "store", 1);
    assert_eq!(&*misaligned, "the target cannot access memory at its alignment, so it is split");
    assert_eq!(&*action("store i32 1, ptr %q, align 4", "store", 1), "legal");
}
