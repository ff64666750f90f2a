//! The window: a view of a trace and a cursor, blind to what made the trace.
//!
//! `model` holds the state and the work off the UI thread. `panels`, `panes`, `canvas` and
//! `dialogs` draw it and queue an `action` for whatever the user does, which `app` and `session`
//! apply. Nothing repaints unless something has changed.

mod action;
mod app;
mod canvas;
mod command;
mod dialogs;
mod keys;
mod model;
mod panels;
mod panes;
mod session;
#[cfg(test)]
mod tests;
mod ui;

use dagscope_core::{Error, Input, Options};
use egui::ViewportBuilder;

pub use self::app::App;
pub use self::model::navigation::InitialView;
use self::model::settings::{self, Settings};
use crate::wording::COMMANDS_WITHOUT_A_WINDOW;

/// Names the settings' folder and ties the window to its desktop entry.
const APP_ID: &str = "dagscope";

/// What the command line hands to the window.
#[derive(Default)]
pub struct Launch {
    pub input: Option<Input>,
    pub options: Options,
    /// What to compare, in place of an input.
    pub sides: Option<dagscope_core::internal::Sides>,
    pub initial_view: InitialView,
    /// `None` leaves the theme to the settings.
    pub dark: Option<bool>,
}

/// Shows the window until it is closed.
pub fn run(launch: Launch) -> Result<(), Error> {
    if lacks_display() {
        return Err(no_window("there is no display (neither DISPLAY nor WAYLAND_DISPLAY is set)"));
    }
    let viewport = ViewportBuilder::default()
        .with_app_id(APP_ID)
        .with_icon(ui::logo::icon())
        .with_inner_size([1440.0, 900.0])
        .with_min_inner_size([800.0, 480.0]);
    let options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    let data_folder = eframe::storage_dir(APP_ID).unwrap_or_else(|| ".dagscope".into());
    let create: eframe::AppCreator<'_> = Box::new(|creation| {
        let stored = creation.storage.and_then(|storage| storage.get_string(settings::STORAGE_KEY));
        let settings = Settings::from_json(&stored.unwrap_or_default());
        Ok(Box::new(App::new(&creation.egui_ctx, settings, launch, data_folder)))
    });
    eframe::run_native(APP_ID, options, create).map_err(|error| match error {
        // winit's own message is a path into its source.
        eframe::Error::WinitEventLoop(_) => no_window("the display does not answer"),
        error => no_window(&error.to_string()),
    })
}

fn lacks_display() -> bool {
    let is_unset = |name| std::env::var_os(name).is_none_or(|value| value.is_empty());
    cfg!(all(unix, not(target_os = "macos")))
        && ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().all(is_unset)
}

fn no_window(reason: &str) -> Error {
    Error::new(format!("cannot open a window: {reason}\n{COMMANDS_WITHOUT_A_WINDOW}"))
}
