use dagscope_trace::{CodeForm, FunctionPasses, Origin};

use crate::*;

/// A pass for each text, whose lines are told apart by their text alone.
fn recorded(form: CodeForm, texts: &[&str]) -> FunctionPasses {
    let mut recorder = PassRecorder::new("f".into());
    for (index, text) in texts.iter().enumerate() {
        recorder.begin(format!("pass-{index}").into(), "A pass".into());
        recorder.set_code(form, &Vec::from_iter(text.lines().map(Seen::text)));
        recorder.end();
    }
    recorder.passes
}

const SUM: &str = "bb.0:\n  successors: %bb.1\n  %0:gpr = COPY $x0\n  %1:gpr = ADD %0, 1\nbb.1:\n  successors: %bb.1\n  RET %1";

#[test]
fn new_numbers_are_no_change_and_another_register_is_one() {
    let renumbered = SUM.replace("%1", "%7").replace("bb.1", "bb.4");
    let passes =
        recorded(CodeForm::Machine, &[SUM, &renumbered, &renumbered.replace("RET %7", "RET %0")]);
    assert_eq!(Vec::from_iter(passes.runs.iter().map(|run| run.changed)), [false, false, true]);
    assert_eq!(passes.text_of(passes.code_after(1).unwrap()).trim_end(), renumbered);
    assert_eq!(tally(&passes, 2, &difference(&passes, 2)), "+1 -1");
    let graph = blocks(&passes, &difference(&passes, 2), CodeForm::Machine);
    assert_eq!(
        Vec::from_iter(graph.iter().map(|it| (&*it.name, &it.successors[..], it.is_changed))),
        [("bb.0", &[1][..], false), ("bb.4", &[1], true)]
    );
}

#[test]
fn an_instruction_is_followed_both_ways() {
    let expanded = SUM.replace("%1:gpr = ADD %0, 1", "%1:gpr = INC %0");
    let passes = recorded(
        CodeForm::Machine,
        &[SUM, &expanded, &expanded.replace("  %1:gpr = INC %0\n", "")],
    );
    let increment = passes.written_by(1).start;
    assert_eq!(passes.line(increment).origin, Origin::Replaces(3));
    for line in [3, increment] {
        let links = Vec::from_iter(
            lineage(&passes, line).iter().map(|link| (link.run, link.kind, link.is_inferred)),
        );
        assert_eq!(
            links,
            [
                (0, LinkKind::Given, false),
                (1, LinkKind::Replaced, true),
                (2, LinkKind::Removed, false)
            ]
        );
    }
}

#[test]
fn every_pass_keeps_its_text_and_its_difference_leads_there() {
    let mut random = fastrand::Rng::with_seed(16);
    for _ in 0..200 {
        let mut lines = Vec::from_iter(
            (0..12).map(|at| format!("  %{at}:gpr = OP{} %{}", at % 3, random.usize(..12))),
        );
        let texts = Vec::from_iter((0..5).map(|_| {
            let (one, other) = (random.usize(..lines.len()), random.usize(..lines.len()));
            match random.u8(..4) {
                0 => lines.swap(one, other),
                1 => drop(lines.remove(one)),
                2 => lines.insert(one, lines[other].clone()),
                _ => lines[one] += ", 1",
            }
            lines.join("\n") + "\n"
        }));
        let passes = recorded(CodeForm::Machine, &Vec::from_iter(texts.iter().map(String::as_str)));
        for (run, text) in texts.iter().enumerate() {
            let left = difference(&passes, run).into_iter().filter(|row| row.mark != Mark::Removed);
            assert_eq!(
                left.map(|row| format!("{}\n", passes.line(row.line).text)).collect::<String>(),
                *text
            );
        }
    }
}

#[test]
fn assembly_is_split_into_functions_and_read_without_its_numbers() {
    let text = "\t.text\n_f:\n\tleaq\tLCPI0_1(%rip), %rax # x\nLBB0_1:\n\tretq\n_g:\n\tretq\n";
    assert_eq!(
        assembly::functions(text, &|name| ["f", "g"].contains(&name)),
        [("f", 1..5), ("g", 5..7)]
    );
    assert_eq!(instruction_at(text, 4, &|name| name == "f"), Some(("f", 1)));
    assert_eq!(
        assembly::comparable("\tleaq\tLCPI0_1(%rip), %rax # x"),
        assembly::comparable(" leaq LCPI12_1(%rip),  %rax")
    );
    assert_ne!(assembly::comparable("\tjmp .LBB0_1"), assembly::comparable("\tjmp .LBB0_2"));
}
