//! Messages about the input, each at its line and with its way out.

use dagscope_core::Error;
use dagscope_trace::{Diagnostic, Location, StackFrame};
use egui::text::LayoutJob;
use egui::{Color32, Frame, Label, Popup, Response, RichText, ScrollArea, Stroke, TextFormat, Ui};

use crate::window::action::{Action, Actions};
use crate::window::command::Command;
use crate::window::model::cursor::Cursor;
use crate::window::ui::icons::Icon;
use crate::window::ui::theme::{self, Colors, RADIUS};
use crate::window::ui::widgets;

/// How much of a long line is shown on either side of the place.
const CONTEXT_CHARS: usize = 120;

/// `file:line`, without the folder if the name says enough.
pub fn location_link(ui: &mut Ui, location: &Location) -> Response {
    let parts: Vec<&str> = location.file.rsplit(['/', '\\']).take(2).collect();
    let name = match parts[..] {
        ["mod.rs", folder] => format!("{folder}/mod.rs"),
        _ => parts[0].to_owned(),
    };
    widgets::link(ui, &format!("{name}:{}", location.line)).on_hover_text(location.to_string())
}

/// Leads to the rule or the code behind a step.
pub fn code_link(ui: &mut Ui, cursor: &Cursor, location: &Location, actions: &mut Actions) {
    actions.on_click(&location_link(ui, location), || {
        if cursor.text_of(&location.file).is_some() {
            return Action::ShowLocation(location.clone());
        }
        let mut stack = cursor.step().into_iter().flat_map(|step| step.cause.stack.iter());
        let frame = stack.find(|frame| frame.location.as_ref() == Some(location)).cloned();
        Action::ShowFrame(
            frame.unwrap_or(StackFrame { location: Some(location.clone()), ..Default::default() }),
        )
    });
}

pub fn list(ui: &mut Ui, diagnostics: &[Diagnostic], max_height: f32, actions: &mut Actions) {
    ScrollArea::vertical().max_height(max_height).auto_shrink([false, true]).show(ui, |ui| {
        widgets::folded_rows(ui, "diagnostics", diagnostics.len(), 20, |ui, index| {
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
    if error.lacks_target() {
        let button = widgets::primary_button(ui, "Lower it as a built-in target…");
        Popup::menu(&button).show(|ui| actions.queue.extend(target_menu(ui).map(Action::LowerAs)));
    }
}

/// A menu item for each built-in target. Returns the name of the one that was clicked.
pub fn target_menu(ui: &mut Ui) -> Option<&'static str> {
    // A long description would otherwise squeeze its name to one letter a line.
    ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Extend);
    let mut clicked = None;
    for target in dagscope_builtin::builtin_targets() {
        if ui.add(egui::Button::new(target.name()).shortcut_text(target.description())).clicked() {
            clicked = Some(target.name());
        }
    }
    clicked
}

/// Why a run gave no trace, as a card over the last good trace.
pub fn stale_banner(ui: &mut Ui, found: &Error, actions: &mut Actions) {
    let colors = Colors::of(ui);
    let frame = widgets::floating(ui)
        .stroke((1.0, colors.error))
        .inner_margin(10)
        .shadow(ui.visuals().popup_shadow);
    frame.show(ui, |ui| {
        error(ui, found, 170.0, actions);
        let note = |ui: &mut Ui| ui.weak("The graph is from the last good run.");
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
                place(ui, location, diagnostic.excerpt.as_deref(), color, actions);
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

/// A message that only explains why there is less to see.
pub fn hint(ui: &mut Ui, diagnostic: &Diagnostic) {
    let sentences = [&diagnostic.message].into_iter().chain(&diagnostic.help);
    widgets::note(
        ui,
        &Vec::from_iter(sentences.map(|it| format!("{}.", crate::wording::capitalized(it))))
            .join(" "),
    );
}

fn place(ui: &mut Ui, at: &Location, line: Option<&str>, color: Color32, actions: &mut Actions) {
    let colors = Colors::of(ui);
    if let Some(line) = line {
        Frame::new().fill(colors.bar).corner_radius(RADIUS).inner_margin(6).show(ui, |ui| {
            ui.take_available_width();
            ui.add(Label::new(underlined(ui, line, at, color)).wrap());
        });
    }
    let label = Label::new(RichText::new(at.to_string()).color(colors.accent));
    let link = ui.add(label.wrap().selectable(false).sense(egui::Sense::click()));
    let link = link.on_hover_cursor(egui::CursorIcon::PointingHand).on_hover_text("Open in editor");
    actions.on_click(&link, || Action::Edit((*at.file).into(), at.line));
}

/// The line, with the characters that are meant underlined.
fn underlined(ui: &Ui, line: &str, location: &Location, color: Color32) -> LayoutJob {
    let colors = Colors::of(ui);
    let start = location.column.saturating_sub(1) as usize;
    let length = if location.column == 0 { 0 } else { location.length.max(1) as usize };
    let part = |from: usize, count: usize| line.chars().skip(from).take(count).collect::<String>();
    let plain = TextFormat::simple(theme::code(), colors.text);
    let meant = TextFormat { color, underline: Stroke::new(1.5, color), ..plain.clone() };

    let number = format!("{}  ", location.line);
    let before = part(start.saturating_sub(CONTEXT_CHARS), start.min(CONTEXT_CHARS));
    // A missing token is marked in the space after the line.
    let token = format!("{:1$}", part(start, length.min(CONTEXT_CHARS)), length.min(1));

    let mut job = LayoutJob::default();
    job.append(&number, 0.0, TextFormat { color: colors.weak, ..plain.clone() });
    job.append(before.trim_start(), 0.0, plain.clone());
    job.append(&token, 0.0, meant);
    job.append(&part(start + length, CONTEXT_CHARS), 0.0, plain);
    job
}
