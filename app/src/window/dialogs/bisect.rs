//! Asks for the test by which to bisect.

use egui::Ui;

use super::form::{confirm, field, hint, text_input};
use crate::window::action::{Action, Actions};
use crate::window::ui::widgets;

pub fn show(ui: &mut Ui, test: &mut String, actions: &mut Actions) {
    widgets::prose(
        ui,
        "Finds the pass, and in it the combine, with which a test of yours begins to fail.",
    );
    let input = field(ui, "Test", |ui| text_input(ui, test, "./test.sh", 0.0));
    if test.is_empty() {
        input.request_focus();
    }
    hint(
        ui,
        "A program and its arguments; no shell runs it. It gets each assembly file, last or in place of {}, and exits with 0 for good, 125 to skip, and else up to 127 for bad.",
    );
    let words = shlex::split(test).filter(|words| !words.is_empty());
    if confirm(ui, "Bisect", words.is_some()) {
        actions.queue.extend(words.map(Action::Bisect));
        ui.close();
    }
}
