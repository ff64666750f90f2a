use super::*;

#[test]
fn keys_move_by_step_stage_and_dag() {
    let mut window = Window::on_second_function();
    let built = window.step();
    assert_eq!((window.cursor().dag_index(), window.stage()), (1, DagStage::Build));
    window.press(Key::ArrowRight);
    assert_eq!((window.step(), window.stage()), (built + 1, DagStage::Combine1));
    window.chord(Modifiers::SHIFT, Key::ArrowLeft);
    assert_eq!(window.step(), built);
    window.press(Key::End);
    window.press(Key::ArrowRight);
    assert_eq!((window.step(), window.stage()), (window.cursor().last_step(), DagStage::Emit));
    assert_eq!(window.cursor().dag().as_ref(), window.cursor().recording().last_dag());
    window.press(Key::Home);
    window.press(Key::ArrowLeft);
    assert_eq!(window.step(), 0);
}

#[test]
fn the_lists_and_buttons_move_too() {
    let mut window = Window::on(TWO_FUNCTIONS);
    window.click("scale(long long, int)");
    window.click("Step 2: ");
    window.click("Next step");
    assert_eq!((window.cursor().dag_index(), window.step()), (1, 3));
    window.click("Fold build");
    assert!(!window.shows("Step 2: "));
    window.click("End of combine-1");
    assert_eq!(
        window.step() + 1,
        window.cursor().recording().stage(DagStage::Combine1).unwrap().steps.end
    );
}

#[test]
fn a_click_on_the_timeline_seeks() {
    let mut window = Window::on_second_function();
    let end = window.harness.get_by_label("Timeline").rect().right_center() - egui::vec2(2.0, 0.0);
    window.harness.hover_at(end);
    window.harness.drag_at(end);
    window.harness.drop_at(end);
    window.harness.run_steps(2);
    assert_eq!(window.step(), window.cursor().last_step());
}

#[test]
fn play_stops_at_the_finding() {
    let mut window = Window::on(GLUE_CYCLE);
    let guilty = window.step();
    window.act(Action::Seek(guilty - 3));
    window.press(Key::Space);
    window.harness.run_steps(20);
    assert_eq!(window.step(), guilty);
}

#[test]
fn a_click_on_a_node_selects_it() {
    let mut window = Window::on_second_function();
    window.find("= mul");
    let id = window.cursor().selection().unwrap();
    window.press(Key::Escape);
    window.settle();
    assert_eq!(window.selected_opcode(), None);

    let canvas = &window.harness.state().session.as_ref().unwrap().canvas;
    let center = canvas.scene_of(window.cursor()).unwrap().rect_of(id).unwrap().center();
    let on_screen = canvas.camera.transform() * egui::pos2(center.x, center.y);
    // A press and its release in one frame, since each of the harness's frames is a long press.
    let button = |pressed| Event::PointerButton {
        pos: on_screen,
        button: egui::PointerButton::Primary,
        pressed,
        modifiers: Modifiers::NONE,
    };
    window.harness.hover_at(on_screen);
    window.harness.step();
    window.harness.input_mut().events.extend([button(true), button(false)]);
    window.harness.run_steps(2);
    assert_eq!(window.selected_opcode(), Some("mul"));
}

#[test]
fn the_panes_are_linked_to_the_graph() {
    let mut window = Window::on_second_function();
    window.harness.get_by_label("IR").click_accesskit();
    window.click("%m = mul i32 %x, 8");
    assert_eq!(window.selected_opcode(), Some("mul"));
    window.press(Key::Escape);
    window.click("Block's instructions");
    window.click("SLLI");
    assert_eq!((window.selected_opcode(), window.stage()), (Some("SLLI"), DagStage::Select));
    window.click("Schedule");
    window.wait_for("SU(");
}
