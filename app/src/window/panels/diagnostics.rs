//! Messages about the input, each at its line and with its way out.

use dagscope_core::{Error, Input};
use dagscope_trace::{Diagnostic, Location};
use egui::text::LayoutJob;
use egui::{Frame, Label, Popup, RichText, ScrollArea, Stroke, TextFormat, Ui};

use crate::window::action::{Action, Actions};
use crate::window::command::Command;
use crate::window::ui::icons::Icon;
use crate::window::ui::theme::{self, Colors, RADIUS};
use crate::window::ui::widgets;

/// How much of a long line is shown on either side of the place.
const CONTEXT_CHARS: usize = 120;

/// `file:line`, without the folder if the name says enough.
pub fn location_link(ui: &mut Ui, location: &Location, actions: &mut Actions) {
    let parts: Vec<&str> = location.file.rsplit(['/', '\\']).take(2).collect();
    let name = match parts[..] {
        ["mod.rs", folder] => format!("{folder}/mod.rs"),
        _ => parts[0].to_owned(),
    };
    let link =
        widgets::link(ui, &format!("{name}:{}", location.line)).on_hover_text(location.to_string());
    actions.on_click(&link, || Action::ShowLocation(location.clone()));
}

pub fn list(ui: &mut Ui, diagnostics: &[Diagnostic], max_height: f32, actions: &mut Actions) {
    ScrollArea::vertical().max_height(max_height).auto_shrink([false, true]).show(ui, |ui| {
        widgets::few_of(ui, "diagnostics", diagnostics.len(), 20, |ui, index| {
            ui.spacing_mut().item_spacing.y = 5.0;
            if index > 0 {
                ui.separator();
            }
            show(ui, &diagnostics[index], actions);
        });
    });
}

/// Why a run gave no trace.
pub fn error(ui: &mut Ui, error: &Error, max_height: f32, actions: &mut Actions) {
    list(ui, error.diagnostics(), max_height, actions);
    if let Some(ir) = error.embedded_ir() {
        let button = widgets::primary_button(ui, "Open the IR in this text");
        actions.on_click(&button, || Action::Open(Input::text("embedded.ll", ir)));
    }
    if error.lacks_target() {
        let button = widgets::primary_button(ui, "Lower it as a built-in target…");
        Popup::menu(&button).show(|ui| {
            for target in dagscope_builtin::builtin_targets() {
                let item = egui::Button::new(target.name()).shortcut_text(target.description());
                actions.on_click(&ui.add(item), || Action::LowerAs(target.name()));
            }
        });
    }
}

/// The same, as a card over the last good trace.
pub fn stale_banner(ui: &mut Ui, found: &Error, actions: &mut Actions) {
    let colors = Colors::of(ui);
    let frame = widgets::floating(ui)
        .stroke((1.0, colors.error))
        .inner_margin(10)
        .shadow(ui.visuals().popup_shadow);
    frame.show(ui, |ui| {
        error(ui, found, 170.0, actions);
        let note = |ui: &mut Ui| drop(ui.weak("The graph is from the last good run."));
        widgets::sides(ui, note, |ui| actions.button(ui, Command::Engine, "Engine…"));
    });
}

pub fn show(ui: &mut Ui, diagnostic: &Diagnostic, actions: &mut Actions) {
    let color = Colors::of(ui).severity(diagnostic.severity);
    ui.horizontal_top(|ui| {
        widgets::icon(ui, Icon::Warning, color);
        ui.vertical(|ui| {
            widgets::prose(ui, &diagnostic.message);
            if let Some(location) = &diagnostic.location {
                if let Some(excerpt) = &diagnostic.excerpt {
                    Frame::new()
                        .fill(Colors::of(ui).bar)
                        .corner_radius(RADIUS)
                        .inner_margin(6)
                        .show(ui, |ui| {
                            ui.take_available_width();
                            ui.add(Label::new(marked(ui, excerpt, location, color)).wrap());
                        });
                }
                let place = RichText::new(location.to_string()).color(Colors::of(ui).accent);
                let link =
                    ui.add(Label::new(place).wrap().selectable(false).sense(egui::Sense::click()));
                let link = link
                    .on_hover_cursor(egui::CursorIcon::PointingHand)
                    .on_hover_text("Open in editor");
                actions.on_click(&link, || Action::Edit((*location.file).into(), location.line));
            }
            if let Some(help) = &diagnostic.help {
                widgets::note(ui, help);
            }
            if !diagnostic.suggested_arguments.is_empty() {
                let text = format!("Run again with {}", diagnostic.suggested_arguments.join(" "));
                let button = widgets::primary_button(ui, &text);
                actions
                    .on_click(&button, || Action::AddFlags(diagnostic.suggested_arguments.clone()));
            }
        });
    });
}

/// The line, with the characters that are meant underlined.
fn marked(ui: &Ui, line: &str, location: &Location, color: egui::Color32) -> LayoutJob {
    let colors = Colors::of(ui);
    let start = location.column.saturating_sub(1) as usize;
    let length = if location.column == 0 { 0 } else { location.length.max(1) as usize };
    let part = |from: usize, count: usize| line.chars().skip(from).take(count).collect::<String>();
    let plain = TextFormat::simple(theme::code(), colors.text);
    let meant = TextFormat { color, underline: Stroke::new(1.5, color), ..plain.clone() };

    let mut job = LayoutJob::default();
    job.append(
        &format!("{}  ", location.line),
        0.0,
        TextFormat { color: colors.weak, ..plain.clone() },
    );
    job.append(
        part(start.saturating_sub(CONTEXT_CHARS), start.min(CONTEXT_CHARS)).trim_start(),
        0.0,
        plain.clone(),
    );
    // A missing token is marked in the space after the line.
    job.append(
        &format!("{:1$}", part(start, length.min(CONTEXT_CHARS)), length.min(1)),
        0.0,
        meant,
    );
    job.append(&part(start + length, CONTEXT_CHARS), 0.0, plain);
    job
}
