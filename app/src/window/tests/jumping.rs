//! Getting somewhere quickly, and back.

use egui::{Event, Key, Modifiers, PointerButton};
use egui_kittest::kittest::Queryable;

use super::{TWO_FUNCTIONS, Window};

#[test]
fn back_and_forward_retrace_jumps_and_not_steps() {
    let mut window = Window::on(TWO_FUNCTIONS);
    let place = |window: &Window| (window.cursor().dag_index(), window.step());
    let first = place(&window);
    window.press(Key::PageDown);
    window.press(Key::ArrowRight);
    window.press(Key::ArrowRight);
    let stepped = place(&window);
    window.press(Key::End);
    let last = place(&window);

    window.chord(Modifiers::ALT, Key::ArrowLeft);
    assert_eq!(place(&window), stepped);
    window.press(Key::Backspace);
    assert_eq!(place(&window), first);
    window.chord(Modifiers::ALT, Key::ArrowRight);
    assert_eq!(place(&window), stepped);
    for pressed in [true, false] {
        let (pos, button) = (egui::pos2(600.0, 300.0), PointerButton::Extra2);
        window.harness.event(Event::PointerButton {
            pos,
            button,
            pressed,
            modifiers: Modifiers::NONE,
        });
    }
    window.harness.run_steps(3);
    assert_eq!(place(&window), last);
}

#[test]
fn enter_opens_the_function_that_was_typed() {
    let function = |number: usize| format!("define i32 @f{number}(i32 %a) {{\n  ret i32 %a\n}}\n");
    let mut window = Window::on(&String::from_iter((0..40).rev().map(function)));
    window.harness.get_by_label("Find a function or block").focus();
    window.harness.step();
    window.type_text("f3");
    window.press(Key::Enter);
    assert_eq!(&*window.cursor().recording().function, "f3");
}

#[test]
fn the_text_pane_is_searched() {
    let mut window = Window::on(TWO_FUNCTIONS);
    window.harness.get_by_label("IR").click_accesskit();
    window.harness.run_steps(2);
    window.chord(Modifiers::COMMAND, Key::G);
    window.type_text("RET I32");
    window.wait_for("1 of 2");
    window.press(Key::Enter);
    window.wait_for("2 of 2");
    window.wait_for("ret i32 %r");
}
