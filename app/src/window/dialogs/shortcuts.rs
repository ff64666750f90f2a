//! The list of keys.

use egui::{ScrollArea, Ui, vec2};

use crate::window::command::{Command, Menu};
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::widgets;

/// What is no command of its own.
const OTHER: [(&str, &str); 8] = [
    ("Walk to that operand", "0 to 9"),
    ("Pan", "Drag"),
    ("Zoom the graph or timeline", "Wheel"),
    ("Jump to an edge's far end", "Click"),
    ("Focus on a node", "Double-click"),
    ("Mark a range of steps", "Shift+click"),
    ("Mark a range on the timeline", "Shift+drag"),
    ("Scale the whole window", "Ctrl+Plus, Minus"),
];

pub fn show(ui: &mut Ui) {
    let columns: [&[Menu]; 3] =
        [&[Menu::Go, Menu::Compare, Menu::Help], &[Menu::Node, Menu::File], &[Menu::View]];
    ScrollArea::vertical().show(ui, |ui| {
        ui.spacing_mut().item_spacing = vec2(28.0, 0.0);
        ui.columns(columns.len(), |uis| {
            for (ui, menus) in uis.iter_mut().zip(columns) {
                for (menu, name) in Menu::ALL.iter().filter(|(menu, _)| menus.contains(menu)) {
                    let commands = Command::all().filter(|command| command.menu() == *menu);
                    let lines: Vec<_> = commands
                        .map(|command| (command.label(), command.keys_text(ui.ctx())))
                        .collect();
                    group(ui, name, lines.iter().map(|(label, keys)| (*label, keys.as_str())));
                }
            }
            group(&mut uis[2], "Also", OTHER.into_iter());
        });
    });
}

fn group<'a>(ui: &mut Ui, name: &str, lines: impl Iterator<Item = (&'a str, &'a str)>) {
    let colors = Colors::of(ui);
    widgets::caption(ui, name);
    ui.add_space(3.0);
    for (label, keys) in lines.filter(|(_, keys)| !keys.is_empty()) {
        let (place, response) =
            ui.allocate_exact_size(vec2(ui.available_width(), 19.0), egui::Sense::hover());
        response.widget_info(|| {
            egui::WidgetInfo::labeled(egui::Role::Label, true, format!("{label}: {keys}"))
        });
        let room =
            widgets::paint_right(ui, place, keys, theme::bold(theme::SMALL_SIZE), colors.accent);
        widgets::paint_left(ui, room, label.trim_end_matches('…'), theme::body(), colors.text);
    }
    ui.add_space(12.0);
}
