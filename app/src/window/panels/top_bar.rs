//! The menus, and what is open: the file, the source of its trace, its findings and its progress.

use dagscope_core::Input;
use dagscope_trace::Trace;
use egui::{Align, Label, Layout, MenuBar, Popup, PopupCloseBehavior, RichText, Ui};

use super::{diagnostics, progress, verdict};
use crate::samples::Sample;
use crate::window::action::{Action, Actions};
use crate::window::command::{Command, Menu};
use crate::window::model::document::Document;
use crate::window::model::settings::Settings;
use crate::window::ui::icons::Icon;
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::widgets;
use crate::wording;

pub const HEIGHT: f32 = 34.0;

pub fn show(
    ui: &mut Ui,
    document: Option<&Document>,
    trace: Option<&Trace>,
    settings: &Settings,
    actions: &mut Actions,
) {
    ui.horizontal_centered(|ui| {
        MenuBar::new().ui(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            ui.spacing_mut().button_padding.x = 8.0;
            for (menu, name) in Menu::ALL {
                ui.menu_button(name, |ui| menu_items(ui, menu, settings, actions));
            }
            ui.spacing_mut().item_spacing.x = 6.0;
            let Some(document) = document else { return };
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                actions.icon(ui, Command::Inspector, Icon::RightPanel);
                actions.icon(ui, Command::Navigator, Icon::LeftPanel);
                status(ui, document, actions);
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| {
                    ui.shrink_clip_rect(ui.max_rect().expand2(egui::vec2(0.0, 4.0)));
                    ui.add_space(18.0);
                    open_input(ui, document, trace, actions);
                });
            });
        });
    });
}

fn menu_items(ui: &mut Ui, menu: Menu, settings: &Settings, actions: &mut Actions) {
    ui.spacing_mut().item_spacing.y = 1.0;
    for (index, command) in Command::all().filter(|command| command.menu() == menu).enumerate() {
        if index > 0 && command.starts_group() {
            ui.separator();
        }
        actions.menu_item(ui, command);
        if command == Command::Open {
            file_submenus(ui, settings, actions);
        }
    }
}

fn file_submenus(ui: &mut Ui, settings: &Settings, actions: &mut Actions) {
    ui.add_enabled_ui(!settings.recent.is_empty(), |ui| {
        ui.menu_button((widgets::tick(ui, false), "Open recent"), |ui| {
            for path in &settings.recent {
                let item = ui.button(path.display().to_string());
                actions.on_click(&item, || Action::Open(Input::File(path.clone())));
            }
        });
    });
    ui.menu_button((widgets::tick(ui, false), "Open a sample"), |ui| {
        for sample in Sample::all() {
            let item = ui.button(sample.name).on_hover_text(sample.summary());
            actions.on_click(&item, || Action::OpenSample(sample));
        }
    });
}

fn open_input(ui: &mut Ui, document: &Document, trace: Option<&Trace>, actions: &mut Actions) {
    let colors = Colors::of(ui);
    let name =
        RichText::new(document.name()).font(theme::bold(theme::BODY_SIZE)).color(colors.strong);
    ui.scope(|ui| {
        ui.set_max_width((ui.available_width() * 0.4).max(80.0));
        let label =
            ui.add(Label::new(name).truncate().selectable(false).show_tooltip_when_elided(false));
        label.on_hover_text(
            document.path().map_or(document.name(), |path| path.display().to_string()),
        );
    });
    let Some(trace) = trace else { return };
    let badge = widgets::chip(ui, Some(Icon::Sliders), &trace.source.to_string(), colors.text)
        .on_hover_ui(|ui| {
            ui.label("What made this trace.");
            if actions.state(Command::Engine).enabled {
                ui.label("Click to choose the engine and the target.");
            }
            if trace.source.settings.is_some() {
                ui.monospace(trace.source.command().join(" "));
            }
        });
    actions.on_click(&badge, || Action::Run(Command::Engine));

    verdict::run_line_chooser(ui, document, actions);
    verdict::show(ui, document, trace, actions);
    if let Some(worst) = trace.diagnostics.iter().map(|diagnostic| diagnostic.severity).min() {
        let text = wording::counted(trace.diagnostics.len(), "message");
        let chip = widgets::chip(ui, Some(Icon::Down), &text, colors.severity(worst));
        Popup::from_toggle_button_response(&chip)
            .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
            .gap(4.0)
            .show(|ui| {
                ui.set_width(520.0);
                diagnostics::list(ui, &trace.diagnostics, 400.0, actions);
            });
    }
}

/// Adds itself from the right.
fn status(ui: &mut Ui, document: &Document, actions: &mut Actions) {
    let colors = Colors::of(ui);
    if let Some((progress, _)) =
        document.progress().filter(|(_, elapsed)| *elapsed > progress::DELAY)
    {
        actions.button(ui, Command::Cancel, "Stop");
        progress::bar(ui, &progress, 70.0);
        ui.scope(|ui| {
            ui.set_max_width((ui.available_width() * 0.4).max(180.0));
            ui.add(Label::new(RichText::new(progress.activity).weak()).truncate());
        });
    } else if let Some(reason) = &document.watch_error {
        widgets::badge(ui, "saves are not noticed", colors.changed)
            .on_hover_text(format!("{reason}. Press F5 to reload."));
    } else if document.cancelled {
        widgets::badge(ui, "stopped early", colors.changed)
            .on_hover_text("The trace ends where the run was stopped.");
    } else if document.loads > 1 && document.error.is_none() {
        let time = wording::grouped(document.load_time.as_millis() as usize);
        let text = format!("run {} · {time} ms", document.loads);
        ui.weak(text).on_hover_text(
            "The input is reloaded whenever it, its target, its rules or llc are saved.",
        );
    }
}
