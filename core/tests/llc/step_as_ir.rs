//! Steps that are written for Alive2 are valid IR, whose two functions agree as the step's sides do.

use std::process::Command;

use dagscope_analysis::check::{Checker, Rigour};
use dagscope_core::Monitor;

use crate::mutations::{passed_steps, traces};
use crate::{options, trace_text};

#[test]
#[ignore = "needs llc-22 and opt-22"]
fn most_steps_over_generic_nodes_are_valid_ir() {
    let (traces, monitor) = (traces(40), Monitor::default());
    let (mut functions, mut declarations, mut generic) =
        (Vec::new(), std::collections::BTreeSet::new(), 0);
    for (trace, dag, step) in passed_steps(&traces).into_iter().step_by(3) {
        let edits = trace.recordings[dag].step(step).unwrap().edits();
        let made =
            || edits.iter().filter(|edit| edit.before().is_none()).filter_map(|edit| edit.after());
        if made().next().is_none() || made().any(|node| node.op().is_none()) {
            continue;
        }
        generic += 1;
        let Ok(text) = Checker::new(trace, Rigour::Test, &monitor).unwrap().step_as_ir(dag, step)
        else {
            continue;
        };
        let (declared, defined): (Vec<&str>, Vec<&str>) = text
            .lines()
            .partition(|line| line.starts_with("declare") || line.starts_with("target"));
        declarations.extend(
            declared.into_iter().filter(|line| line.starts_with("declare")).map(str::to_owned),
        );
        functions.push(
            defined
                .join("\n")
                .replace("@src(", &format!("@src{generic}("))
                .replace("@tgt(", &format!("@tgt{generic}(")),
        );
    }
    println!("{} of {generic} steps are written", functions.len());
    assert!(4 * functions.len() > 3 * generic);
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, functions.into_iter().chain(declarations).collect::<Vec<_>>().join("\n"))
        .unwrap();
    let output = Command::new("opt-22")
        .args(["-passes=verify", "-disable-output"])
        .arg(file.path())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs llc-22"]
fn a_fold_reads_as_reviewers_write_it() {
    let ir = "define i32 @f(i32 %x, i32 %y) {\n  %s = add i32 %x, %y\n  %r = mul nuw i32 %s, 8\n  ret i32 %r\n}\n";
    let (trace, monitor) =
        (trace_text(ir, &options("llc-22", &["-mtriple=x86_64"])).unwrap(), Monitor::default());
    let makes_shift = |step: &dagscope_trace::Step| {
        step.edits().iter().any(|edit| edit.after().is_some_and(|node| node.opcode() == "shl"))
    };
    let step = trace.recordings[0].steps().position(makes_shift).unwrap();
    let text = Checker::new(&trace, Rigour::Test, &monitor).unwrap().step_as_ir(0, step).unwrap();
    let code: Vec<&str> = text.lines().skip(2).filter(|line| !line.is_empty()).collect();
    let expected = "define i32 @src(i32 %t5) {|  %t7 = mul nuw i32 %t5, 8|  ret i32 %t7|}|define i32 @tgt(i32 %t5) {|  %t";
    assert!(code.join("|").starts_with(expected) && text.contains(" i32 %t5, 3\n"), "{text}");
}
