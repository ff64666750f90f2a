//! What opens over the window. At most one dialog is open, and Esc closes it.

mod bisect;
pub mod engine;
pub mod export;
mod file_chooser;
pub mod form;
pub mod open;
pub mod palette;
mod preferences;
pub mod search;
mod shortcuts;

use egui::{Align2, Color32, Frame, Id, Modal, Ui, vec2};

use self::form::Purpose;
use super::action::Actions;
use super::model::cursor::Cursor;
use super::model::settings::Settings;
use super::ui::icons::Icon;
use super::ui::widgets;

pub enum Dialog {
    Palette(palette::Palette),
    Shortcuts,
    Preferences,
    /// With the command as it is typed.
    Bisect(String),
    Open(open::OpenDialog),
    Export(export::ExportDialog),
    Engine(Box<engine::EngineDialog>),
    Search(Box<search::SearchDialog>),
}

impl Dialog {
    /// Returns whether it stays open. A dialog closes itself with [`Ui::close`].
    pub fn show(
        &mut self,
        ctx: &egui::Context,
        cursor: Option<&Cursor>,
        settings: &mut Settings,
        actions: &mut Actions,
    ) -> bool {
        let (title, width) = match self {
            Self::Palette(_) => ("Command palette", 520.0),
            Self::Shortcuts => ("Keyboard shortcuts", 960.0),
            Self::Bisect(_) => ("Bisect with a test", 520.0),
            Self::Preferences => ("Preferences", 520.0),
            Self::Open(dialog) if dialog.purpose == Purpose::Compare => {
                ("Compare with a file", 560.0)
            }
            Self::Open(_) => ("Open a file", 560.0),
            Self::Export(_) => ("Export", 520.0),
            Self::Engine(dialog) if dialog.purpose == Purpose::Compare => {
                ("Engine and target of run B", 600.0)
            }
            Self::Engine(_) => ("Engine and target", 600.0),
            Self::Search(_) => ("Search and count all steps", 860.0_f32),
        };
        let id = Id::unique(title);
        let screen = ctx.content_rect();
        let area = Modal::default_area(id)
            .anchor(Align2::CENTER_TOP, vec2(0.0, screen.height() * 0.07))
            .accessible_name(title);
        let frame = Frame::window(&ctx.global_style()).inner_margin(16);
        let modal =
            Modal::new(id).area(area).frame(frame).backdrop_color(Color32::from_black_alpha(70));
        let response = modal.show(ctx, |ui| {
            ui.set_width(width.min(screen.width() - 64.0));
            ui.set_max_height(screen.height() * 0.86 - 32.0);
            ui.spacing_mut().item_spacing = vec2(8.0, 8.0);
            if !matches!(self, Self::Palette(_)) {
                heading(ui, title);
            }
            match (self, cursor) {
                (Self::Palette(palette), _) => palette.show(ui, cursor, actions),
                (Self::Bisect(test), _) => bisect::show(ui, test, actions),
                (Self::Shortcuts, _) => shortcuts::show(ui),
                (Self::Preferences, _) => preferences::show(ui, settings),
                (Self::Open(dialog), _) => dialog.show(ui, actions),
                (Self::Export(dialog), _) => dialog.show(ui, actions),
                (Self::Engine(dialog), _) => dialog.show(ui, actions),
                (Self::Search(dialog), Some(cursor)) => dialog.show(ui, cursor, actions),
                (Self::Search(_), None) => ui.close(),
            }
        });
        !response.should_close()
    }
}

fn heading(ui: &mut Ui, title: &str) {
    let mut closed = false;
    widgets::sides(
        ui,
        |ui| widgets::short_title(ui, title),
        |ui| closed = widgets::icon_button(ui, Icon::Close, "Close the dialog").clicked(),
    );
    if closed {
        ui.close();
    }
}
