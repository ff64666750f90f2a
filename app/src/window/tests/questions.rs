use dagscope_core::render::Reach;

use super::*;

#[test]
fn the_selection_and_a_pin_follow_replacements_both_ways() {
    let mut window = Window::on_second_function();
    window.find("= mul");
    window.press(Key::P);
    window.chord(Modifiers::SHIFT, Key::ArrowRight);
    assert_eq!(window.selected_opcode(), Some("shl"));
    window.press(Key::End);
    assert_eq!(window.selected_opcode(), Some("SLLI"));
    assert_eq!(window.cursor().pins().collect::<Vec<_>>(), [window.cursor().selection()]);
    window.click("mul made");
    assert_eq!((window.selected_opcode(), window.stage()), (Some("mul"), Stage::Build));
}

#[test]
fn the_keyboard_walks_and_focuses() {
    let mut window = Window::on_second_function();
    window.find("= xor");
    window.press(Key::ArrowUp);
    assert_eq!(window.selected_opcode(), Some("mul"));
    window.chord(Modifiers::SHIFT, Key::ArrowUp);
    assert_eq!(window.selected_opcode(), Some("truncate"));
    window.press(Key::ArrowDown);
    window.press(Key::Num0);
    assert_eq!(window.selected_opcode(), Some("mul"));

    window.press(Key::O);
    let focus = window.cursor().request().view.focus.unwrap();
    assert_eq!(
        (focus.reach, focus.nodes.first().copied()),
        (Reach::Operands, window.cursor().selection())
    );
    window.click("Operands of");
    assert!(window.cursor().view.focus.is_none());
}

#[test]
fn the_filter_is_a_breakpoint() {
    let mut window = Window::on_second_function();
    window.press(Key::Home);
    window.press(Key::B);
    window.type_text("opcode:shl stage:combine");
    window.wait_for("Clear the filter");
    assert!(!window.shows("Step 1: "));
    window.press(Key::Enter);
    assert_eq!(window.stage(), Stage::Combine1);
    assert!(
        window.cursor().step_text().unwrap().after.iter().any(|(_, line)| line.contains("= shl"))
    );
}

#[test]
fn a_range_marks_the_changes_of_all_its_steps() {
    let mut window = Window::on_second_function();
    let start = window.step();
    window.press(Key::M);
    window.press(Key::ArrowRight);
    window.press(Key::ArrowRight);
    assert_eq!(window.cursor().request().steps, start..start + 3);
    window.press(Key::Escape);
    assert_eq!(window.cursor().request().steps, start + 2..start + 3);
}

#[test]
fn the_palette_and_the_search_reach_other_functions() {
    let mut window = Window::on(TWO_FUNCTIONS);
    window.chord(Modifiers::COMMAND, Key::P);
    window.type_text("go scale");
    window.press(Key::Enter);
    assert_eq!(window.cursor().dag_index(), 1);

    window.press(Key::PageUp);
    window.chord(Modifiers::COMMAND | Modifiers::SHIFT, Key::F);
    window.type_text("opcode:xor");
    window.until("the hits", |window| window.shows(", step ") && !window.shows("first , step"));
    window.click(", step ");
    assert_eq!(window.cursor().dag_index(), 1);
}

#[test]
fn why_not_names_the_patterns() {
    let mut window = Window::on_second_function();
    window.find("= xor");
    window.click("Why not?");
    window.wait_for("What each rule says of it");
}

#[test]
fn a_switch_cures_the_cycle_and_the_comparison_shows_where() {
    let mut window = Window::on(GLUE_CYCLE);
    let guilty = window.step();
    window.run(Command::Engine);
    window.click("through-glue");
    window.click("Apply");
    window.wait_for("No findings");

    window.run(Command::ComparePrevious);
    window.wait_for(&format!("Step {guilty}, combine-2"));
    assert!(window.shows("The run before"));
    window.click("Stop comparing");
    assert!(!window.shows("The run before"));
}
