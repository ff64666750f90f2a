//! The page that lists the functions which two runs compile differently.

use dagscope_core::internal::Sides;
use egui::{Frame, Margin, Rect, Role, Sense, Ui, WidgetInfo, vec2};

use super::progress;
use crate::window::action::{Action, Actions};
use crate::window::command::Command;
use crate::window::model::changes::{ChangeRow, Changes, Column};
use crate::window::ui::icons::Icon;
use crate::window::ui::list::{self, List};
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::widgets::{self, INSET};
use crate::wording;

const ROW_HEIGHT: f32 = 26.0;
const MAX_WIDTH: f32 = 1240.0;
const GROUPS_SHOWN: usize = 6;
/// Each column's name, and where it starts as a share of the width.
const COLUMNS: [(Column, &str, f32); 4] = [
    (Column::Test, "Test", 0.0),
    (Column::Function, "Function", 0.28),
    (Column::Growth, "Instructions", 0.6),
    (Column::Culprit, "Begins at", 0.71),
];

pub fn show(ui: &mut Ui, list: &mut List, changes: &mut Changes, actions: &mut Actions) {
    let side = ((ui.available_width() - MAX_WIDTH) / 2.0).max(24.0);
    let page = ui.available_rect_before_wrap().shrink2(vec2(side, 16.0));
    let ui = &mut ui.new_child(egui::UiBuilder::new().max_rect(page));
    Frame::new()
        .inner_margin(Margin::symmetric(INSET as i8, 4))
        .show(ui, |ui| summary(ui, changes, actions));
    if changes.rows.is_empty() {
        return;
    }
    headings(ui, changes);
    list.follow(changes.place());
    list.show(ui, "changes", changes.order.len(), ROW_HEIGHT, |ui, index, place| {
        let (number, row) = (changes.order[index], &changes.rows[changes.order[index]]);
        let response = list::row(
            ui,
            index,
            place,
            changes.chosen == Some(number),
            &format!("{} from {}", function(row), row.culprit),
        );
        paint_row(ui, place.shrink2(vec2(INSET, 0.0)), row);
        actions.on_click(&response.on_hover_ui(|ui| widgets::prose(ui, &row.message)), || {
            Action::OpenChange(number)
        });
    });
}

fn summary(ui: &mut Ui, changes: &mut Changes, actions: &mut Actions) {
    let (colors, count) = (Colors::of(ui), changes.groups.iter().map(|(_, count)| count).sum());
    let title = match (count, changes.progress()) {
        (0, Some(_)) => "Comparing…".to_owned(),
        (0, None) if changes.error.is_some() => "The runs cannot be compared".to_owned(),
        (0, None) => "No function's code differs".to_owned(),
        _ => format!("{} changed", wording::counted(count, "function")),
    };
    widgets::sides(
        ui,
        |ui| widgets::short_title(ui, &title),
        |ui| match changes.progress() {
            Some(progress) => {
                actions.button(ui, Command::Cancel, "Stop");
                progress::bar(ui, &progress, 90.0);
                ui.weak(progress.activity);
            }
            None if changes.sides.is_some() => actions.button(ui, Command::Reload, "Compare again"),
            None => actions.button(ui, Command::ChangeList, "Back to the runs"),
        },
    );
    if let Some(Sides { paths, options, .. }) = &changes.sides {
        let [a, b] = [0, 1].map(|side| {
            let llc = options[side]
                .llc
                .path
                .iter()
                .map(|llc| llc.display().to_string())
                .chain(options[side].llc.flags.iter().cloned())
                .chain(
                    options[side]
                        .builtin
                        .switches
                        .iter()
                        .map(|(name, value)| format!("{name}={value}")),
                );
            Vec::from_iter([paths[side].display().to_string()].into_iter().chain(llc)).join("  ")
        });
        widgets::note(ui, &format!("A is `{a}`, and B is `{b}`."));
    }
    if let Some(error) = &changes.error {
        widgets::prose(ui, &error.to_string());
    }
    ui.horizontal_wrapped(|ui| {
        for (culprit, own) in changes.groups.clone().into_iter().take(GROUPS_SHOWN) {
            let is_chosen = changes.group.as_ref() == Some(&culprit);
            let text = format!(
                "{own} of {count} {} at {culprit}",
                if own == 1 { "begins" } else { "begin" }
            );
            if widgets::chip(
                ui,
                is_chosen.then_some(Icon::Close),
                &text,
                if is_chosen { colors.accent } else { colors.text },
            )
            .clicked()
            {
                changes.group = (!is_chosen).then_some(culprit);
                changes.arrange();
            }
        }
    });
    let name = format!("{} not seen", wording::counted(changes.missing.len(), "thing"));
    egui::ScrollArea::vertical().max_height(120.0).show(ui, |ui| {
        widgets::folded_rows(ui, &name, changes.missing.len(), 0, |ui, index| {
            widgets::note(ui, &changes.missing[index])
        });
    });
}

fn cell(row: Rect, column: usize) -> Rect {
    let end = COLUMNS.get(column + 1).map_or(1.0, |next| next.2);
    Rect::from_x_y_ranges(
        row.left() + row.width() * COLUMNS[column].2..=row.left() + row.width() * end - 10.0,
        row.y_range(),
    )
}

fn headings(ui: &mut Ui, changes: &mut Changes) {
    let (colors, (place, _)) = (
        Colors::of(ui),
        ui.allocate_exact_size(vec2(ui.available_width(), ROW_HEIGHT), Sense::hover()),
    );
    let place = place.shrink2(vec2(INSET, 0.0));
    ui.painter().hline(place.x_range(), place.bottom(), (1.0, colors.border));
    for (index, (column, name, _)) in COLUMNS.into_iter().enumerate() {
        let response = ui.interact(cell(place, index), ui.scope_id().with(name), Sense::click());
        response.widget_info(|| WidgetInfo::labeled(Role::Button, true, format!("Sort by {name}")));
        let is_sorted = changes.sorting.0 == column;
        let ink = if is_sorted || response.hovered() { colors.strong } else { colors.weak };
        let rest =
            widgets::paint_left(ui, response.rect, name, theme::bold(theme::SMALL_SIZE), ink);
        if is_sorted {
            (if changes.sorting.1 { Icon::Up } else { Icon::Down }).paint(
                ui.painter(),
                rest.left_center() + vec2(5.0, 0.0),
                ink,
            );
        }
        if response.clicked() {
            changes.sorting = (column, is_sorted && !changes.sorting.1);
            changes.arrange();
        }
    }
}

fn function(row: &ChangeRow) -> String {
    row.function
        .as_deref()
        .filter(|name| !name.is_empty())
        .map_or("(the whole run)".into(), dagscope_trace::demangled)
        .into_owned()
}

fn paint_row(ui: &Ui, place: Rect, row: &ChangeRow) {
    let colors = Colors::of(ui);
    let ink = if row.matters { colors.text } else { colors.weak };
    let test = row.pair.as_ref().map_or("this run".into(), |pair| {
        pair.file.file_name().unwrap_or_default().to_string_lossy()
    });
    let line = row
        .pair
        .as_ref()
        .and_then(|pair| pair.run_line)
        .map(|line| format!("RUN {line}"))
        .unwrap_or_default();
    let room = widgets::paint_right(
        ui,
        cell(place, 0).with_max_x(cell(place, 0).right() - 12.0),
        &line,
        theme::small(),
        colors.weak,
    );
    widgets::paint_left(ui, room, &test, theme::body(), ink);
    widgets::paint_left(
        ui,
        cell(place, 1),
        &function(row),
        theme::code(),
        if row.matters { colors.strong } else { ink },
    );
    let (growth, color) = match row.growth {
        Some(growth) => (
            wording::growth(growth),
            [colors.added, ink, colors.error][(growth.signum() + 1) as usize],
        ),
        None if row.matters => (String::new(), ink),
        None => ("same code".to_owned(), ink),
    };
    widgets::paint_left(ui, cell(place, 2), &growth, theme::code(), color);
    widgets::paint_left(ui, cell(place, 3), &row.culprit, theme::body(), ink);
}
