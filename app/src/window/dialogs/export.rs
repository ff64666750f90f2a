//! What to write, and where. The file's extension decides the kind, as on the command line.

use std::path::{Path, PathBuf};

use egui::{Button, Ui, vec2};

use super::file_chooser::FileChooser;
use super::form::confirm;
use crate::window::action::{Action, Actions};
use crate::window::model::export::ExportKind;
use crate::window::ui::list;
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::widgets::{self, INSET};

pub struct ExportDialog {
    chooser: FileChooser,
    /// Whether the folder is listed.
    is_browsing: bool,
    /// The existing file that the user has been asked about replacing.
    asked_about: Option<PathBuf>,
    /// The file that is open, which an export must not replace.
    input: Option<PathBuf>,
    can_reduce: bool,
    /// Which of the two kinds of IR is meant.
    ir_kind: ExportKind,
}

impl ExportDialog {
    /// Suggests a file in the current folder, named after `stem`.
    pub fn new(kind: ExportKind, stem: &str, input: Option<&Path>, can_reduce: bool) -> Self {
        let stem =
            stem.replace(|character: char| !character.is_alphanumeric() && character != '_', "-");
        let mut chooser = FileChooser::default();
        let folder = std::env::current_dir().unwrap_or_default();
        chooser.set_path(&folder.join(format!("{stem}.{}", kind.extension())));
        let input = input.and_then(|input| input.canonicalize().ok());
        let ir_kind = if can_reduce { ExportKind::Reduced } else { ExportKind::StepAsIr };
        Self { chooser, is_browsing: false, asked_about: None, input, can_reduce, ir_kind }
    }

    pub fn show(&mut self, ui: &mut Ui, actions: &mut Actions) {
        ui.scope(|ui| self.kinds(ui));
        ui.horizontal(|ui| {
            self.chooser.field(ui, "File to write", 84.0);
            self.is_browsing ^= ui.add(Button::new("Browse…").selected(self.is_browsing)).clicked();
        });
        if self.is_browsing {
            let is_cramped = ui.ctx().content_rect().height() < 640.0;
            match self.chooser.entries(ui, "", if is_cramped { 3.0 } else { 8.0 }) {
                Some(path) if path.is_dir() => self.chooser.enter(&path, &self.chooser.file_name()),
                Some(path) => self.chooser.set_path(&path),
                None => {}
            }
        }

        let path = self.chooser.path();
        let is_input = self.input.is_some() && path.canonicalize().ok() == self.input;
        let is_asking = self.asked_about.as_ref() == Some(&path);
        let kind =
            ExportKind::of(&path, self.ir_kind).filter(|kind| !is_input && self.offers(*kind));
        let (warning, verb) = match kind {
            None if is_input => ("That is the file that is open.", "Write"),
            None => ("The name must end with one of the extensions above.", "Write"),
            Some(_) if is_asking => ("A file of that name exists. Replace it?", "Replace"),
            Some(ExportKind::Reduced) => ("", "Reduce"),
            Some(_) => ("", "Write"),
        };
        if !warning.is_empty() {
            ui.colored_label(Colors::of(ui).changed, warning);
        }
        if confirm(ui, verb, kind.is_some())
            && let Some(kind) = kind
        {
            if path.exists() && !is_asking {
                self.asked_about = Some(path);
            } else {
                actions.push(Action::Export(kind, path));
                ui.close();
            }
        }
    }

    fn offers(&self, kind: ExportKind) -> bool {
        kind != ExportKind::Reduced || self.can_reduce
    }

    fn kinds(&mut self, ui: &mut Ui) {
        let colors = Colors::of(ui);
        let chosen = ExportKind::of(&self.chooser.path(), self.ir_kind);
        ui.spacing_mut().item_spacing.y = 0.0;
        for (index, (kind, extension, name, purpose)) in ExportKind::ALL.into_iter().enumerate() {
            if !self.offers(kind) {
                continue;
            }
            let (_, place) = ui.allocate_space(vec2(ui.available_width(), 28.0));
            let place = place.expand2(vec2(4.0, 0.0));
            if list::row(ui, index, place, chosen == Some(kind), name).clicked() {
                self.chooser.set_path(&self.chooser.path().with_extension(extension));
                self.ir_kind = if extension == "ll" { kind } else { self.ir_kind };
            }
            let room = place.shrink2(vec2(INSET, 0.0));
            let ending = format!(".{extension}");
            let room = widgets::paint_right(ui, room, &ending, theme::code(), colors.weak);
            widgets::paint_left(ui, room, name, theme::body(), colors.strong);
            let room = room.with_min_x(room.left() + 112.0);
            widgets::paint_left(ui, room, purpose, theme::body(), colors.weak);
        }
    }
}
