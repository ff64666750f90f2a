use dagscope_picture::Reach;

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
    assert_eq!((window.selected_opcode(), window.stage()), (Some("mul"), DagStage::Build));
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
    assert_eq!(window.stage(), DagStage::Combine1);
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
    window.wait_for("pattern xor");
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
    assert!(window.shows("As left by step"));
    assert!(window.shows("The run before"));
    window.click("Stop comparing");
    assert!(!window.shows("The run before"));
}

#[test]
fn run_b_can_be_inspected_and_run_a_selects_the_twin() {
    let mut window = Window::on(GLUE_CYCLE);
    window.run(Command::Engine);
    window.click("through-glue");
    window.click("Apply");
    window.wait_for("No findings");
    window.run(Command::CompareEngine);
    window.harness.run_steps(3);
    window.harness.get_by_label("operands").click_accesskit();
    window.harness.run_steps(3);
    window.harness.get_all_by_label("Compare").last().unwrap().click_accesskit();
    window.wait_for("combine-2: post-indexed");
    // Only B took a step there, so it is the one inspected.
    window.wait_for("Pseudo-cycle");
    window.click("Run A");
    assert!(!window.shows("Pseudo-cycle"));

    window.click("Run B");
    window.wait_for("Pseudo-cycle");
    let other = window.harness.state().inspected().unwrap();
    let culprit = other.trace().findings[0].nodes[0].clone();
    window.click(&format!("{} {}", culprit.label, culprit.opcode));
    window.wait_for("History");
    assert_eq!(window.harness.state().inspected().unwrap().selection(), Some(culprit.id));
    assert_eq!(window.selected_opcode(), Some("store"));
    assert_ne!(window.cursor().selection(), Some(culprit.id));

    window.press(Key::X);
    assert!(!window.shows("Pseudo-cycle"));
}

#[test]
fn another_file_is_compared_and_a_missing_one_is_a_message() {
    let mut window = Window::on(TWO_FUNCTIONS);
    window.act(Action::CompareWith(window.path("other.ll")));
    window.wait_for("cannot read");
    std::fs::write(window.path("other.ll"), TWO_FUNCTIONS.replace("= xor", "= or")).unwrap();
    window.until("the divergence", |window| window.cursor().dag_index() == 1);
    assert_eq!(window.stage(), DagStage::Build);
}

#[test]
fn the_path_to_a_pin_leaves_the_rest_out() {
    let mut window = Window::on_second_function();
    window.find("= add");
    window.press(Key::P);
    window.find("= xor");
    window.chord(Modifiers::SHIFT, Key::A);
    window.settle();
    assert!(window.shows("Path between"));
    let session = window.harness.state().session.as_ref().unwrap();
    let scene = session.canvas.scene_of(window.cursor()).unwrap();
    let is_drawn = |opcode| {
        let mut nodes = window.cursor().dag().nodes();
        nodes.any(|(id, node)| node.opcode() == opcode && scene.rect_of(id).is_some())
    };
    assert_eq!(["srl", "truncate", "EntryToken"].map(is_drawn), [true, true, false]);
}

#[test]
fn a_label_from_another_step_leads_there() {
    let mut window = Window::on_second_function();
    window.find("= mul");
    let label = window.cursor().node(window.cursor().selection().unwrap()).unwrap().label();
    window.press(Key::Escape);
    window.press(Key::End);
    window.press(Key::Slash);
    window.type_text(&label.to_string());
    window.wait_for("other step");
    window.press(Key::Enter);
    assert_eq!((window.selected_opcode(), window.stage()), (Some("mul"), DagStage::Build));
}

#[test]
fn the_code_of_the_guilty_combine_opens_in_the_pane() {
    let mut window = Window::on(GLUE_CYCLE);
    window.click("indexed.rs:");
    window.wait_for("Rewrite::new(\"post-indexed\"");
}

#[test]
#[ignore = "needs llc-22"]
fn a_feature_that_selects_a_node_otherwise_is_found_and_compiled_with() {
    let ir = "target triple = \"riscv64\"\ndefine i64 @f(i64 %a, i64 %b) {\n  %n = xor i64 %b, -1\n  \
        %r = and i64 %a, %n\n  ret i64 %r\n}\n";
    let mut window = Window::on_llc(ir);
    window.find("= and");
    window.click("Why not?");
    window.wait_for("With LLVM's source");
    window.click("Try other features");
    window.click("Run again with +zbb");
    window.until("the new run", |window| {
        window.cursor().recording().last_dag().nodes().any(|(_, node)| node.opcode() == "ANDN")
    });
}
