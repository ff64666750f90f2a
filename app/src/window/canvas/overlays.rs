//! What floats over the graph: the legend, the state of the view, and the zoom buttons.

use dagscope_core::Error;
use dagscope_picture::{Reach, Scene};
use dagscope_trace::FindingKind;
use egui::emath::TSTransform;
use egui::{Align, Align2, Layout, Rect, Ui, UiBuilder, pos2, vec2};

use super::paint::{self, ShapePainter};
use crate::window::action::{Action, Actions};
use crate::window::command::Command;
use crate::window::model::cursor::Cursor;
use crate::window::ui::icons::Icon;
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::widgets;

const GAP: f32 = 8.0;
const SWATCH: egui::Vec2 = vec2(26.0, 14.0);

/// A line of controls along the top of `screen`, from the left or the right.
pub fn top_row(ui: &mut Ui, screen: Rect, from: Align) -> Ui {
    let layout = match from {
        Align::Max => Layout::right_to_left(Align::Min),
        _ => Layout::left_to_right(Align::Min),
    };
    let mut strip =
        ui.new_child(UiBuilder::new().id_salt(from).max_rect(screen.shrink(GAP)).layout(layout));
    strip.shrink_clip_rect(screen);
    strip
}

pub fn zoom_buttons(ui: &mut Ui, actions: &mut Actions) {
    widgets::floating(ui).show(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        actions.icon(ui, Command::Fit, Icon::Fit);
        actions.icon(ui, Command::ZoomIn, Icon::Plus);
        actions.icon(ui, Command::ZoomOut, Icon::Minus);
        actions.icon(ui, Command::FindNode, Icon::Search);
    });
}

/// A chip for each way in which the picture is not the plain DAG; a click undoes it.
pub fn view_chips(ui: &mut Ui, cursor: &Cursor, actions: &mut Actions) {
    let colors = Colors::of(ui);
    let view = &cursor.view;
    let mut chips: Vec<(String, Action)> = Vec::new();
    if let Some(focus) = &view.focus {
        let labels: Vec<String> = focus
            .nodes
            .iter()
            .filter_map(|id| Some(cursor.node(*id)?.label().to_string()))
            .collect();
        let what = match focus.reach {
            _ if labels.is_empty() => "Focus: its node is not in this step",
            Reach::Operands => "Operands of",
            Reach::Users => "Users of",
            Reach::Path => "Path between",
            Reach::Around => "Around",
        };
        chips.push((format!("{what} {}", labels.join(" and ")), Action::ClearFocus));
    }
    if cursor.range_from.is_some() {
        let steps = cursor.marked_steps();
        let text = format!("Changes of steps {} to {}", steps.start, cursor.step_index());
        chips.push((text, Action::Run(Command::MarkRange)));
    }
    let is_glue_cycle = cursor
        .finding_here()
        .is_some_and(|index| cursor.trace().findings[index].kind == FindingKind::GlueCycle);
    let switches =
        [Command::SchedulerView, Command::ChainOnly, Command::AllEdges, Command::ClassicLayout];
    for command in switches {
        let has_tabs = is_glue_cycle && command == Command::SchedulerView;
        if !has_tabs && actions.state(command).on == Some(true) {
            chips.push((command.label().to_owned(), Action::Run(command)));
        }
    }
    if chips.is_empty() && !is_glue_cycle && !cursor.recording().partial {
        return;
    }
    widgets::floating(ui).show(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 3.0;
        if is_glue_cycle {
            scheduler_tabs(ui, view.merge_glue, actions);
        }
        if cursor.recording().partial {
            widgets::chip(ui, Some(Icon::Warning), "Partial DAG", colors.changed).on_hover_text(
                "The input shows only part of this DAG. Nodes it uses but never defines are \
                 placeholders.",
            );
        }
        for (text, action) in chips {
            let chip = widgets::chip(ui, Some(Icon::Close), &text, colors.accent);
            actions.on_click(&chip, || action);
        }
    });
}

fn scheduler_tabs(ui: &mut Ui, is_merged: bool, actions: &mut Actions) {
    let meaning = "The scheduler sees glued nodes as one unit, which makes the cycle real.";
    for (text, merges) in [("DAG", false), (Command::SchedulerView.label(), true)] {
        let tab = ui.selectable_label(is_merged == merges, text).on_hover_text(meaning);
        if tab.clicked() && is_merged != merges {
            actions.push(Action::Run(Command::SchedulerView));
        }
    }
}

/// The entries in rows along the bottom left. Returns the place they take.
pub fn legend(ui: &Ui, screen: Rect, scene: &Scene) -> Rect {
    let (colors, theme) = (Colors::of(ui), paint::scene_theme(ui.ctx()));
    let mut at = vec2(0.0, 0.0);
    let mut extent = Rect::NOTHING;
    let mut placed = Vec::new();
    for entry in scene.legend() {
        let label =
            ui.painter().layout_no_wrap(entry.label().to_owned(), theme::small(), colors.weak);
        let size = vec2(SWATCH.x + 5.0 + label.size().x, SWATCH.y);
        if at.x > 0.0 && at.x + size.x > screen.width() - 4.0 * GAP {
            at = vec2(0.0, at.y + SWATCH.y + 5.0);
        }
        extent |= Rect::from_min_size(at.to_pos2(), size);
        placed.push((entry, at, label));
        at.x += size.x + 12.0;
    }
    let origin =
        pos2(screen.left() + 2.0 * GAP + 1.0, screen.bottom() - 2.0 * GAP + 2.0 - extent.height());
    let painter = ui.painter_at(screen);
    let frame = widgets::floating(ui).inner_margin(egui::Margin::symmetric(8, 5));
    let extent = extent.translate(origin.to_vec2());
    painter.add(frame.paint(extent));
    let mut shapes = ShapePainter::new(&painter, TSTransform::IDENTITY);
    for (entry, offset, label) in placed {
        let swatch = Rect::from_min_size(origin + offset, SWATCH);
        entry.paint(paint::scene_rect(swatch), theme, &mut |shape| shapes.add(shape));
        let at = swatch.right_center() + vec2(5.0, -label.size().y / 2.0);
        painter.galley(at, label, colors.weak);
    }
    shapes.finish();
    frame.outer_rect(extent)
}

/// Stands in for a picture that is not there yet.
pub fn first_layout(ui: &Ui, screen: Rect) {
    let (text, color) = ("Laying out the graph…", Colors::of(ui).weak);
    ui.painter_at(screen).text(screen.center(), Align2::CENTER_CENTER, text, theme::body(), color);
}

/// Says that the picture lags behind the cursor.
pub fn busy(ui: &Ui, screen: Rect) {
    let at = screen.right_top() + vec2(-GAP - 2.0, 50.0);
    ui.painter().text(at, Align2::RIGHT_TOP, "Laying out…", theme::small(), Colors::of(ui).weak);
}

/// Why there is no picture, with the way out.
pub fn layout_error(ui: &mut Ui, screen: Rect, error: &Error, actions: &mut Actions) {
    let place = Rect::from_center_size(screen.center(), vec2(screen.width().min(420.0), 120.0));
    let mut ui =
        ui.new_child(UiBuilder::new().max_rect(place).layout(Layout::top_down(Align::Center)));
    for diagnostic in error.diagnostics() {
        widgets::prose(&mut ui, &diagnostic.message);
    }
    if actions.state(Command::ClassicLayout).on == Some(true) {
        actions
            .on_click(&ui.button("Use the stable layout"), || Action::Run(Command::ClassicLayout));
    }
}

/// The function and the block, which the list may have scrolled away from.
pub fn title(ui: &mut Ui, text: &str) {
    ui.scope(|ui| {
        ui.set_max_width((ui.available_width() * 0.45).max(80.0));
        widgets::floating(ui).inner_margin(egui::Margin::symmetric(8, 5)).show(ui, |ui| {
            ui.add(
                egui::Label::new(egui::RichText::new(text).strong()).truncate().selectable(false),
            );
        });
    });
}
