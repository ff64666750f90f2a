//! A function's passes, and the way from its assembly back to the DAG.

use dagscope_trace::DagStage;
use egui::{Key, Modifiers};
use egui_kittest::kittest::Queryable;

use super::Window;
use crate::window::command::Command;

#[test]
#[ignore = "needs llc-22"]
fn a_line_of_assembly_leads_to_its_node_and_back_returns() {
    let mut window = Window::on_llc(
        "target triple = \"x86_64\"\ndefine i32 @f(i32 %a, i32 %b) {\n  %r = mul i32 %a, %b\n  ret i32 %r\n}\n",
    );
    window.harness.get_by_label("Assembly").click_accesskit();
    window.chord(Modifiers::COMMAND, Key::G);
    window.type_text("imul");
    window.click("imull");
    window.wait_for("History of the instruction");
    assert!(window.shows("virtregrewriter") && window.shows("%r = mul i32 %a, %b"));
    window.click("IMUL32rr and its steps (inferred)");
    assert_eq!((window.selected_opcode(), window.stage()), (Some("IMUL32rr"), DagStage::Select));
    assert!(!window.shows("History of the instruction"));
    window.run(Command::Back);
    window.wait_for("History of the instruction");
}

#[test]
#[ignore = "needs llc-22"]
fn the_passes_are_a_key_away_and_those_that_change_nothing_are_folded() {
    let mut window =
        Window::on_llc("target triple = \"riscv64\"\ndefine i64 @f(i64 %a) {\n  ret i64 %a\n}\n");
    assert!(!window.shows("virtregrewriter"));
    window.press(Key::G);
    window.wait_for("virtregrewriter");
    assert!(!window.shows("machine-cse"));
    window.press(Key::G);
    assert!(!window.shows("virtregrewriter"));
}
