//! The settings that have no command. They take effect as they are edited.

use egui::Ui;

use super::form::{field, hint, text_input, typed_path};
use crate::window::model::settings::Settings;
use crate::window::ui::theme;

pub fn show(ui: &mut Ui, settings: &mut Settings) {
    field(ui, "Theme", |ui| {
        for (dark, name) in [(None, "As the desktop"), (Some(false), "Light"), (Some(true), "Dark")]
        {
            if ui.selectable_value(&mut settings.dark, dark, name).clicked() {
                theme::choose(ui.ctx(), dark);
            }
        }
    });
    field(ui, "Motion", |ui| ui.checkbox(&mut settings.animate, "Glide between steps"));
    field(ui, "Editor", |ui| {
        text_input(ui, &mut settings.editor, "code --goto {file}:{line}", 0.0)
    });
    hint(
        ui,
        "A program and its arguments; no shell runs it. Left empty, a known editor on PATH is used.",
    );

    let mut llc = settings.llc.as_ref().map(|path| path.display().to_string()).unwrap_or_default();
    if field(ui, "Preferred llc", |ui| text_input(ui, &mut llc, "the newest on PATH", 0.0))
        .changed()
    {
        settings.llc = (!llc.is_empty()).then(|| typed_path(&llc));
    }
    hint(ui, "Used for files opened from now on, unless --llc or DAGSCOPE_LLC names another.");
}
