//! What to write, and where. The file's extension decides the kind, as on the command line.

use std::path::{Path, PathBuf};

use egui::{Ui, vec2};

use super::open::{Chosen, ask_desktop};
use super::{confirm, text_input, typed_path};
use crate::window::action::{Action, Actions};
use crate::window::model::export::ExportKind;
use crate::window::model::worker::{Worker, finished};
use crate::window::ui::list;
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::widgets::{self, INSET};

pub struct ExportDialog {
    path: String,
    /// The file that is open, which an export must not replace.
    input: Option<PathBuf>,
    desktop: Option<Worker<Chosen>>,
    can_browse: bool,
    can_reduce: bool,
}

impl ExportDialog {
    /// Suggests a file in the current folder, named after `stem`.
    pub fn new(kind: ExportKind, stem: &str, input: Option<&Path>, can_reduce: bool) -> Self {
        let stem =
            stem.replace(|character: char| !character.is_alphanumeric() && character != '_', "-");
        let path = std::env::current_dir()
            .unwrap_or_default()
            .join(format!("{stem}.{}", kind.extension()));
        let input = input.and_then(|input| input.canonicalize().ok());
        Self {
            path: path.display().to_string(),
            input,
            desktop: None,
            can_browse: true,
            can_reduce,
        }
    }

    pub fn show(&mut self, ui: &mut Ui, actions: &mut Actions) {
        match finished(&mut self.desktop) {
            Some(Ok(Chosen::File(path))) => self.path = path.display().to_string(),
            Some(Ok(Chosen::Unavailable) | Err(_)) => self.can_browse = false,
            _ => {}
        }
        ui.scope(|ui| self.kinds(ui));
        ui.horizontal(|ui| {
            text_input(ui, &mut self.path, "", 84.0).accessible_name("File to write");
            let browse = ui.add_enabled(
                self.can_browse && self.desktop.is_none(),
                egui::Button::new("Browse…"),
            );
            if browse.on_disabled_hover_text("This desktop offers no file dialog.").clicked() {
                let path = typed_path(&self.path);
                self.desktop = Some(ask_desktop(ui.ctx(), move || {
                    let dialog = rfd::FileDialog::new().set_directory(path.parent()?);
                    dialog.set_file_name(path.file_name()?.to_string_lossy()).save_file()
                }));
            }
        });

        let path = typed_path(&self.path);
        let is_input = self.input.is_some() && path.canonicalize().ok() == self.input;
        let kind = ExportKind::of(&path).filter(|kind| !is_input && self.offers(*kind));
        let warning = match kind {
            None if is_input => "That is the file that is open.",
            None => "The name must end with one of the extensions above.",
            Some(_) if path.exists() => "A file of that name will be replaced.",
            Some(_) => "",
        };
        if !warning.is_empty() {
            ui.colored_label(Colors::of(ui).changed, warning);
        }
        let verb = match kind {
            _ if path.exists() => "Replace",
            Some(ExportKind::Reduced) => "Reduce",
            _ => "Write",
        };
        if confirm(ui, verb, kind.is_some()) {
            actions.queue.extend(kind.map(|kind| Action::Export(kind, path)));
        }
    }

    fn offers(&self, kind: ExportKind) -> bool {
        kind != ExportKind::Reduced || self.can_reduce
    }

    fn kinds(&mut self, ui: &mut Ui) {
        let (colors, chosen) = (Colors::of(ui), ExportKind::of(Path::new(&self.path)));
        ui.spacing_mut().item_spacing.y = 0.0;
        for (index, (kind, extension, name, purpose)) in ExportKind::ALL.into_iter().enumerate() {
            if !self.offers(kind) {
                continue;
            }
            let (_, place) = ui.allocate_space(vec2(ui.available_width(), 28.0));
            let place = place.expand2(vec2(4.0, 0.0));
            if list::row(ui, index, place, chosen == Some(kind), name).clicked() {
                self.path = Path::new(&self.path).with_extension(extension).display().to_string();
            }
            let room = widgets::paint_right(
                ui,
                place.shrink2(vec2(INSET, 0.0)),
                &format!(".{extension}"),
                theme::code(),
                colors.weak,
            );
            widgets::paint_left(ui, room, name, theme::body(), colors.strong);
            widgets::paint_left(
                ui,
                room.with_min_x(room.left() + 112.0),
                purpose,
                theme::body(),
                colors.weak,
            );
        }
    }
}
