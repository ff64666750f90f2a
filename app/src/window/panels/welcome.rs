//! The window with no trace: ways to open something, a run's progress, or why it gave nothing.

use std::path::Path;

use dagscope_core::Input;
use egui::{Rect, Response, RichText, Role, ScrollArea, Sense, Ui, UiBuilder, WidgetInfo, vec2};

use super::{diagnostics, progress};
use crate::samples::Sample;
use crate::window::action::{Action, Actions};
use crate::window::command::Command;
use crate::window::model::document::Document;
use crate::window::model::settings::Settings;
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::{logo, widgets};

const RECENT_SHOWN: usize = 4;

pub fn show(ui: &mut Ui, settings: &Settings, actions: &mut Actions) {
    let top = (ui.available_height() - 640.0).max(60.0) * 0.4;
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        column(ui, 880.0, top, |ui| {
            heading(ui);
            ui.add_space(14.0);
            ui.horizontal_wrapped(|ui| open_buttons(ui, actions));
            let recent: Vec<_> = settings.recent.iter().take(RECENT_SHOWN).collect();
            tiles(ui, "Recent", &recent, |ui, path| {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                let folder = path.parent().unwrap_or(Path::new("")).to_string_lossy();
                actions.on_click(&tile(ui, &name, &folder, 1), || {
                    Action::Open(Input::File((*path).clone()))
                });
            });
            tiles(ui, "Samples", &Sample::all().collect::<Vec<_>>(), |ui, sample| {
                actions.on_click(&tile(ui, sample.name, &sample.summary(), 2), || {
                    Action::OpenSample(*sample)
                });
            });
            ui.add_space(24.0);
        });
    });
}

fn open_buttons(ui: &mut Ui, actions: &mut Actions) {
    ui.spacing_mut().interact_size.y = 28.0;
    ui.spacing_mut().button_padding.x = 14.0;
    actions.on_click(&widgets::primary_button(ui, "Open a file…"), || Action::Run(Command::Open));
    actions.button(ui, Command::Paste, "Paste a dump");
    ui.add_space(6.0);
    ui.weak("or drop IR, bitcode, a debug log or a .dagtrace here");
}

/// A document that has no trace yet.
pub fn pending(ui: &mut Ui, document: &Document, actions: &mut Actions) {
    let height = ui.available_height();
    column(ui, 620.0, height * 0.22, |ui| match (document.progress(), &document.error) {
        (Some((progress, elapsed)), _) if elapsed > progress::DELAY => {
            widgets::title(ui, &format!("Opening {}", document.name()));
            let activity =
                if progress.activity.is_empty() { "Reading" } else { &progress.activity };
            widgets::note(ui, &format!("{activity} · {} s", elapsed.as_secs()));
            progress::bar(ui, &progress, ui.available_width());
            actions.button(ui, Command::Cancel, "Stop");
        }
        (_, Some(error)) => {
            widgets::title(ui, &format!("Cannot open {}", document.name()));
            widgets::card(Colors::of(ui).error)
                .show(ui, |ui| diagnostics::error(ui, error, height * 0.5, actions));
            ui.horizontal(|ui| {
                actions.button(ui, Command::Engine, Command::Engine.label());
                actions.button(ui, Command::Close, "Back to the start");
                if document.path().is_some() {
                    ui.weak("The file is read again when it is saved.");
                }
            });
        }
        _ => {}
    });
}

fn column(ui: &mut Ui, width: f32, top: f32, add_contents: impl FnOnce(&mut Ui)) {
    let area = ui.available_rect_before_wrap();
    let margin = ((area.width() - width) / 2.0).max(16.0);
    let place = area.shrink2(vec2(margin, 0.0)).with_min_y(area.top() + top);
    ui.scope_builder(UiBuilder::new().max_rect(place), |ui| {
        ui.spacing_mut().item_spacing = vec2(8.0, 8.0);
        add_contents(ui);
    });
}

fn heading(ui: &mut Ui) {
    ui.horizontal(|ui| {
        logo::show(ui, 60.0);
        ui.add_space(6.0);
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            ui.label(
                RichText::new("dagscope").font(theme::bold(28.0)).color(Colors::of(ui).strong),
            );
            ui.label(
                RichText::new("A time-travel debugger for LLVM's SelectionDAG").size(14.0).weak(),
            );
        });
    });
}

fn tiles<T>(ui: &mut Ui, name: &str, items: &[T], mut add_tile: impl FnMut(&mut Ui, &T)) {
    if items.is_empty() {
        return;
    }
    ui.add_space(14.0);
    widgets::caption(ui, name);
    let across = (ui.available_width() / 280.0).clamp(1.0, 3.0) as usize;
    for row in items.chunks(across) {
        ui.columns(across, |columns| {
            columns.iter_mut().zip(row).for_each(|(ui, item)| add_tile(ui, item))
        });
    }
}

fn tile(ui: &mut Ui, name: &str, text: &str, rows: usize) -> Response {
    let colors = Colors::of(ui);
    let (place, response) = ui
        .allocate_exact_size(vec2(ui.available_width(), 39.0 + 14.0 * rows as f32), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name));
    let border =
        if response.hovered() || response.has_focus() { colors.accent } else { colors.border };
    ui.painter().rect(place, 7, colors.raised, (1.0, border), egui::StrokeKind::Inside);
    let inner = place.shrink2(vec2(12.0, 9.0));
    let first_line = Rect::from_min_size(inner.min, vec2(inner.width(), 17.0));
    widgets::paint_left(ui, first_line, name, theme::bold(theme::BODY_SIZE), colors.strong);
    let mut job =
        egui::text::LayoutJob::simple(text.to_owned(), theme::small(), colors.weak, inner.width());
    job.wrap.max_rows = rows;
    ui.painter().galley(inner.min + vec2(0.0, 20.0), ui.painter().layout_job(job), colors.weak);
    response.on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_text(text)
}
