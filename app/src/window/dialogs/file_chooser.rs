//! Choosing a file, to read or to write: a path that can be typed, and a list of its folder.
//!
//! It is drawn in the window, so it needs nothing of the desktop and works over `ssh -X`.

use std::path::{MAIN_SEPARATOR, Path, PathBuf};

use egui::text_edit::TextEditState;
use egui::{Ui, vec2};

use super::form::{text_input, typed_path};
use crate::window::ui::list::{self, List};
use crate::window::ui::theme::{self, Colors, ROW_HEIGHT};
use crate::window::ui::widgets::{self, INSET};

#[derive(Default)]
pub struct FileChooser {
    text: String,
    /// Whether the text field is to take the keyboard, with its cursor at the end.
    wants_focus: bool,
    /// The folder part of `text`, and its entries; a folder's name ends with a separator.
    listing: Option<(String, Vec<String>)>,
    list: List,
}

impl FileChooser {
    pub fn path(&self) -> PathBuf {
        typed_path(&self.text)
    }

    /// The path's folder and what follows it, as they are typed.
    fn parts(&self) -> (&str, &str) {
        self.text.split_at(self.text.rfind(MAIN_SEPARATOR).map_or(0, |at| at + 1))
    }

    pub fn file_name(&self) -> String {
        self.parts().1.to_owned()
    }

    pub fn set_path(&mut self, path: &Path) {
        self.text = path.display().to_string();
    }

    /// Lists `folder`, with `file_name` typed after it.
    pub fn enter(&mut self, folder: &Path, file_name: &str) {
        self.set_path(&folder.canonicalize().unwrap_or(folder.to_owned()).join(file_name));
        self.wants_focus = true;
    }

    /// The text field, which leaves `spare` points of the line free.
    pub fn field(&mut self, ui: &mut Ui, name: &str, spare: f32) {
        let field = text_input(ui, &mut self.text, "", spare).accessible_name(name);
        if std::mem::take(&mut self.wants_focus) {
            TextEditState::default().store(ui.ctx(), field.id);
            field.request_focus();
        }
    }

    /// The folder's entries that begin with `prefix`. Returns the one that was clicked.
    pub fn entries(&mut self, ui: &mut Ui, prefix: &str, rows: f32) -> Option<PathBuf> {
        let folder = self.parts().0.to_owned();
        if self.listing.take_if(|(listed, _)| *listed != folder).is_some() {
            self.list = List::default();
        }
        let path = typed_path(&folder);
        let (_, entries) = self.listing.get_or_insert_with(|| (folder, read_folder(&path)));
        let is_hidden = |name: &str| prefix.is_empty() && name.starts_with('.') && !is_parent(name);
        let shown: Vec<&String> =
            entries.iter().filter(|name| name.starts_with(prefix) && !is_hidden(name)).collect();

        let mut clicked = None;
        ui.allocate_ui(vec2(ui.available_width(), rows * ROW_HEIGHT), |ui| {
            self.list.show(ui, "files", shown.len(), ROW_HEIGHT, |ui, index, place| {
                let (name, colors) = (shown[index], Colors::of(ui));
                if list::row(ui, index, place, false, name).clicked() {
                    clicked = Some(path.join(name));
                }
                let ink = if name.ends_with(MAIN_SEPARATOR) { colors.accent } else { colors.text };
                widgets::paint_left(ui, place.shrink2(vec2(INSET, 0.0)), name, theme::body(), ink);
            });
        });
        clicked
    }
}

fn is_parent(name: &str) -> bool {
    Path::new(name) == Path::new("..")
}

/// The parent, the folders and then the files.
fn read_folder(folder: &Path) -> Vec<String> {
    let mut names = vec![format!("..{MAIN_SEPARATOR}")];
    for entry in Path::new(".").join(folder).read_dir().into_iter().flatten().flatten() {
        let Ok(mut name) = entry.file_name().into_string() else { continue };
        if entry.path().is_dir() {
            name.push(MAIN_SEPARATOR);
        }
        names.push(name);
    }
    names[1..].sort_by_cached_key(|name| (!name.ends_with(MAIN_SEPARATOR), name.clone()));
    names
}
