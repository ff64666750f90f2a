use std::fs;

use super::*;

impl Window {
    fn wait_for_constant(&mut self, value: u32) {
        let text = format!("Constant:i32<{value}>");
        self.until(&text, |window| window.cursor().dag().to_text().contains(&text));
        self.settle();
    }
}

fn times(factor: u32) -> String {
    TWO_FUNCTIONS.replace("%x, 8", &format!("%x, {factor}"))
}

#[test]
fn a_save_keeps_function_stage_selection_and_camera() {
    let mut window = Window::on_second_function();
    window.find("= mul");
    window.chord(Modifiers::SHIFT, Key::ArrowRight);
    window.press(Key::Minus);
    window.settle();
    let pose =
        |window: &Window| window.harness.state().session.as_ref().unwrap().canvas.camera.pose();
    let before = pose(&window);

    let edited = format!("define void @new() {{\n  ret void\n}}\n{}", times(1 << 19));
    fs::write(window.path("input.ll"), edited).unwrap();
    window.wait_for_constant(19);
    assert_eq!((window.cursor().dag_index(), window.stage()), (2, DagStage::Combine1));
    assert_eq!((window.selected_opcode(), pose(&window)), (Some("shl"), before));
}

#[test]
fn saves_by_rename_by_recreation_and_in_a_storm_are_noticed() {
    let mut window = Window::on_second_function();
    let (path, temporary) = (window.path("input.ll"), window.path("input.ll~"));
    fs::write(&temporary, times(11)).unwrap();
    fs::rename(&temporary, &path).unwrap();
    window.wait_for_constant(11);

    fs::remove_file(&path).unwrap();
    window.wait_for("cannot read");
    fs::write(&path, times(13)).unwrap();
    window.wait_for_constant(13);

    (100..=200).for_each(|factor| fs::write(&path, times(factor)).unwrap());
    window.wait_for_constant(200);
    assert!(!window.shows("last good run"));
}

#[test]
fn a_syntax_error_is_shown_at_its_line_over_the_last_good_trace() {
    let mut window = Window::on_second_function();
    let good = window.cursor().dag().clone();
    fs::write(window.path("input.ll"), TWO_FUNCTIONS.replace("= xor", "= xorr")).unwrap();
    window.wait_for("input.ll:9");
    assert!(window.shows("last good run"));
    assert_eq!(window.cursor().dag(), &good);

    fs::write(window.path("input.ll"), times(11)).unwrap();
    window.wait_for_constant(11);
    assert!(!window.shows("last good run"));
}

#[test]
fn a_saved_target_file_reloads() {
    let mut window = Window::on_second_function();
    let target = window.path("mine.target");
    let text = dagscope_builtin::BuiltinTarget::named("riscv32").unwrap().starting_point();
    fs::write(&target, &text).unwrap();
    fs::write(window.path("input.ll"), format!("; dagscope: --target mine.target\n{}", times(11)))
        .unwrap();
    window.wait_for_constant(11);

    fs::write(&target, format!("{text}\nno such line\n")).unwrap();
    window.wait_for("mine.target:");
    fs::write(&target, &text).unwrap();
    window.until("the error to go", |window| !window.shows("last good run"));
}
