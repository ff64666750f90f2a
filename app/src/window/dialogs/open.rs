//! Which file to open, or to compare with.

use std::path::Path;

use dagscope_core::Input;
use egui::Ui;

use super::file_chooser::FileChooser;
use super::form::{Purpose, confirm};
use crate::window::action::{Action, Actions};

pub struct OpenDialog {
    pub purpose: Purpose,
    chooser: FileChooser,
}

impl OpenDialog {
    /// Starts in the folder of the file that is open, or else in the current one.
    pub fn new(purpose: Purpose, open_file: Option<&Path>) -> Self {
        let file = open_file.and_then(|file| file.canonicalize().ok());
        let mut chooser = FileChooser::default();
        chooser.enter(file.as_deref().and_then(Path::parent).unwrap_or(Path::new(".")), "");
        Self { purpose, chooser }
    }

    pub fn show(&mut self, ui: &mut Ui, actions: &mut Actions) {
        self.chooser.field(ui, "Path", 0.0);
        let mut chosen = self.chooser.entries(ui, &self.chooser.file_name(), 13.0);
        let typed = self.chooser.path();
        if confirm(ui, "Open", typed.exists()) {
            chosen = Some(typed);
        }
        let Some(path) = chosen else { return };
        if path.is_dir() {
            return self.chooser.enter(&path, "");
        }
        actions.push(match self.purpose {
            Purpose::Open => Action::Open(Input::File(path)),
            Purpose::Compare => Action::CompareWith(path),
        });
        ui.close();
    }
}
