//! Running a block on typed inputs, and proving a step.

use egui::Key;
use egui_kittest::kittest::Queryable;

use super::Window;
use crate::window::command::Command;

const SCALED: &str = "\
define i32 @f(i32 %x) {
  %low = and i32 %x, 255
  %m = mul i32 %low, 8
  ret i32 %m
}
";

/// On the step that turns the product into a shift.
fn on_the_shift() -> Window {
    let mut window = Window::on(SCALED);
    while !window.cursor().step().is_some_and(|step| step.cause.name.contains("mul"))
        || window.stage() == dagscope_trace::DagStage::Build
    {
        window.press(Key::ArrowRight);
    }
    window.settle();
    window
}

#[test]
fn typed_inputs_give_each_node_its_value() {
    let mut window = on_the_shift();
    window.find("shl");
    window.click("Value");
    window.run(Command::Values);
    window.wait_for("Inputs");
    window
        .harness
        .get_all_by_label_contains("%0")
        .find(|it| it.value().is_some_and(|text| text.is_empty()))
        .unwrap()
        .focus();
    window.harness.run_steps(2);
    window.type_text("0x103");
    window.wait_for("0x18 = 24");
    assert!(window.shows("21 sign bits of 32"));

    window.type_text("000000");
    window.wait_for("does not fit in i32");
}

#[test]
#[ignore = "needs z3"]
fn a_tested_step_can_be_proved() {
    let mut window = on_the_shift();
    window.wait_for("tested");
    window.click("Prove");
    window.wait_for("proved");
}
