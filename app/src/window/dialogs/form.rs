//! The parts that dialogs are made of.

use egui::{Ui, vec2};

use crate::window::ui::{theme, widgets};

const LABEL_WIDTH: f32 = 100.0;

/// Whether what is chosen replaces the run on show, or is put beside it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Open,
    Compare,
}

/// A labelled line of a form. The label names the inputs in it.
pub fn field<R>(ui: &mut Ui, label: &str, add_inputs: impl FnOnce(&mut Ui) -> R) -> R {
    let line = ui.horizontal(|ui| {
        let (place, _) = ui.allocate_exact_size(vec2(LABEL_WIDTH, 22.0), egui::Sense::hover());
        widgets::paint_left(ui, place, label, theme::body(), ui.visuals().text_color());
        ui.name_inputs(label, add_inputs)
    });
    line.inner
}

/// A remark under a field.
pub fn hint(ui: &mut Ui, text: &str) {
    ui.horizontal(|ui| {
        ui.add_space(LABEL_WIDTH + ui.spacing().item_spacing.x);
        ui.vertical(|ui| ui.label(egui::RichText::new(text).small().weak()));
    });
}

/// A text input that leaves `spare` points of the line free.
pub fn text_input(
    ui: &mut Ui,
    text: &mut String,
    hint: &'static str,
    spare: f32,
) -> egui::Response {
    let edit = egui::TextEdit::singleline(text)
        .hint_text(widgets::placeholder(ui, hint))
        .margin(vec2(6.0, 4.0));
    ui.add(edit.desired_width(ui.available_width() - spare))
}

/// The buttons at a dialog's foot. Returns whether `verb` was clicked or Enter pressed; closing
/// the dialog is then left to the caller.
pub fn confirm(ui: &mut Ui, verb: &str, enabled: bool) -> bool {
    let (mut confirmed, mut cancelled) = (false, false);
    ui.add_space(2.0);
    widgets::sides(
        ui,
        |_| {},
        |ui| {
            confirmed =
                ui.add_enabled(enabled, |ui: &mut Ui| widgets::primary_button(ui, verb)).clicked();
            cancelled = ui.button("Cancel").clicked();
        },
    );
    // Enter on a focused button is that button's.
    let is_free = ui.memory(|memory| memory.focused().is_none());
    confirmed |= enabled && is_free && ui.input(|input| input.key_pressed(egui::Key::Enter));
    if cancelled {
        ui.close();
    }
    confirmed
}

/// A typed path, with `~` for the home folder.
pub fn typed_path(text: &str) -> std::path::PathBuf {
    let in_home = text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| text.into())
}
