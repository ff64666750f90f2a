//! Choosing a file: with the desktop's own dialog or, where there is none, with a plain list.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};
use std::time::{Duration, Instant};

use dagscope_core::{Input, Monitor};
use egui::{Ui, vec2};

use super::{Purpose, confirm, text_input, typed_path};
use crate::window::action::{Action, Actions};
use crate::window::model::worker::{Worker, finished};
use crate::window::ui::list::{self, List};
use crate::window::ui::theme::{self, Colors, ROW_HEIGHT};
use crate::window::ui::widgets::{self, INSET};

/// No person cancels a dialog this fast, so the desktop had none to show, as over `ssh -X`.
const NO_DIALOG: Duration = Duration::from_millis(600);

/// What came of the desktop's dialog.
pub enum Chosen {
    File(PathBuf),
    Cancelled,
    Unavailable,
}

/// Runs one of the desktop's dialogs off the UI thread.
pub fn ask_desktop(
    ctx: &egui::Context,
    ask: impl FnOnce() -> Option<PathBuf> + Send + 'static,
) -> Worker<Chosen> {
    Worker::spawn(ctx, Monitor::default(), |_| {
        let start = Instant::now();
        Ok(match ask() {
            Some(path) => Chosen::File(path),
            None if start.elapsed() < NO_DIALOG => Chosen::Unavailable,
            None => Chosen::Cancelled,
        })
    })
}

pub struct OpenDialog {
    pub purpose: Purpose,
    desktop: Option<Worker<Chosen>>,
    path: String,
    /// The folder part of `path`, and its entries; a folder's name ends with a separator.
    listing: Option<(String, Vec<String>)>,
    list: List,
}

impl OpenDialog {
    pub fn new(ctx: &egui::Context, purpose: Purpose, near: Option<&Path>) -> Self {
        let folder = near.and_then(|file| Some(file.canonicalize().ok()?.parent()?.to_owned()));
        let folder = folder.or_else(|| std::env::current_dir().ok()).unwrap_or_default();
        let path = folder.join("").display().to_string();
        let desktop = Some(ask_desktop(ctx, move || {
            rfd::FileDialog::new().set_directory(folder).pick_file()
        }));
        Self { purpose, desktop, path, listing: None, list: List::default() }
    }

    pub fn show(&mut self, ui: &mut Ui, actions: &mut Actions) {
        match finished(&mut self.desktop) {
            Some(Ok(Chosen::File(path))) => return self.open(ui, path, actions),
            Some(Ok(Chosen::Cancelled)) => return ui.close(),
            None if self.desktop.is_some() => {
                return widgets::note(ui, "Choose it in the desktop's dialog.");
            }
            _ => {}
        }
        let field = text_input(ui, &mut self.path, "", 0.0).accessible_name("Path");
        if self.listing.is_none() {
            field.request_focus();
        }
        let (folder, start) =
            self.path.split_at(self.path.rfind(MAIN_SEPARATOR).map_or(0, |at| at + 1));
        self.listing.take_if(|(listed, _)| listed != folder);
        let (_, entries) =
            self.listing.get_or_insert_with(|| (folder.to_owned(), entries(&typed_path(folder))));
        let shown: Vec<&String> = entries.iter().filter(|name| name.starts_with(start)).collect();

        let mut clicked = None;
        ui.allocate_ui(vec2(ui.available_width(), 13.0 * ROW_HEIGHT), |ui| {
            self.list.show(ui, "files", shown.len(), ROW_HEIGHT, |ui, index, place| {
                let (name, colors) = (shown[index], Colors::of(ui));
                if list::row(ui, index, place, false, name).clicked() {
                    clicked = Some(typed_path(folder).join(name));
                }
                let ink = if name.ends_with(MAIN_SEPARATOR) { colors.accent } else { colors.text };
                widgets::paint_left(ui, place.shrink2(vec2(INSET, 0.0)), name, theme::body(), ink);
            });
        });
        let typed = typed_path(&self.path);
        match clicked.or(confirm(ui, "Open", typed.is_file()).then_some(typed)) {
            Some(path) if path.is_dir() => {
                self.path = path.canonicalize().unwrap_or(path).join("").display().to_string()
            }
            Some(path) => self.open(ui, path, actions),
            None => {}
        }
    }

    fn open(&self, ui: &Ui, path: PathBuf, actions: &mut Actions) {
        actions.push(match self.purpose {
            Purpose::Open => Action::Open(Input::File(path)),
            Purpose::Compare => Action::CompareWith(path),
        });
        ui.close();
    }
}

/// The parent, the folders and then the files, without the hidden ones.
fn entries(folder: &Path) -> Vec<String> {
    let found = Path::new(".").join(folder).read_dir().into_iter().flatten().flatten();
    let mut found: Vec<(bool, String)> = found
        .filter_map(|entry| Some((!entry.path().is_dir(), entry.file_name().into_string().ok()?)))
        .collect();
    found.retain(|(_, name)| !name.starts_with('.'));
    found.push((false, "..".to_owned()));
    found.sort();
    found
        .into_iter()
        .map(|(is_file, name)| if is_file { name } else { format!("{name}{MAIN_SEPARATOR}") })
        .collect()
}
