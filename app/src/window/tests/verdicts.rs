//! The badge follows the verdict.

use super::{TWO_FUNCTIONS, Window};
use crate::window::Launch;

#[test]
fn a_clean_run_says_how_much_was_checked_and_by_what() {
    let window = Window::on(TWO_FUNCTIONS);
    assert!(window.shows("No findings (not LLVM's result)") && window.shows("% checked"));
}

#[test]
fn a_run_with_a_function_left_out_is_not_green() {
    let mut window =
        Window::on(include_str!("../../../tests/verdicts/cases/verdicts/function-left-out.ll"));
    assert!(!window.shows("No findings"));
    window.click("Incomplete");
    assert!(window.shows("@h is left out"));
}

#[test]
#[ignore = "needs llc-22"]
fn the_other_run_lines_are_marked_and_can_be_chosen() {
    let mut launch = Launch::default();
    launch.options.llc.path = Some("llc-22".into());
    let test = include_str!("../../../tests/verdicts/cases/verdicts/run-second-line-fails.ll");
    let mut window = Window::on_with(test, launch);
    assert!(window.shows("No findings"));
    window.click("RUN line 0 · 1 with faults");
    window.click("1  llc -mtriple=aarch64");
    window.wait_for("1 error");
    assert!(window.shows("RUN line 1") && !window.shows("with faults"));
}
