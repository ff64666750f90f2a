//! What a comparison adds to the window: how the runs differ, run B's graph, and the choice of run to inspect.

use egui::{Frame, Label, Margin, Panel, RichText, Ui};

use crate::window::action::{Action, Actions};
use crate::window::canvas::Canvas;
use crate::window::command::Command;
use crate::window::model::comparison::Comparison;
use crate::window::model::cursor::Cursor;
use crate::window::model::document::Document;
use crate::window::model::settings::Settings;
use crate::window::ui::icons::Icon;
use crate::window::ui::theme::Colors;
use crate::window::ui::widgets;

/// Takes the top and the right half of `ui`, and leaves the rest for the graph of `first`.
pub fn show(
    ui: &mut Ui,
    first: (&str, &Cursor),
    comparison: &Comparison,
    canvas: &mut Canvas,
    settings: &Settings,
    actions: &mut Actions,
) {
    let ground = Frame::new().fill(Colors::of(ui).panel).inner_margin(Margin::symmetric(10, 8));
    Panel::top("difference").resizable(false).frame(ground).show(ui, |ui| {
        widgets::sides(
            ui,
            |ui| ui.vertical(|ui| difference(ui, comparison)),
            |ui| {
                actions.icon(ui, Command::StopComparing, Icon::Close);
                actions.button(ui, Command::Divergence, "First divergence");
            },
        );
    });
    let Some(cursor) = &comparison.cursor else { return };
    let half = Panel::right("other run").resizable(false).exact_size(ui.available_width() / 2.0);
    half.frame(Frame::NONE).show(ui, |ui| {
        heading(ui, "B", &comparison.name, cursor, comparison.is_inspected);
        let mut quiet = settings.clone();
        quiet.show_legend = false;
        actions.in_run(true, |actions| {
            canvas.show(ui, cursor, &comparison.differing[1], &quiet, actions)
        });
    });
    heading(ui, "A", first.0, first.1, !comparison.is_inspected);
}

/// Over the inspector, once there are two runs.
pub fn run_tabs(ui: &mut Ui, actions: &mut Actions) {
    let state = actions.state(Command::InspectOther);
    if !state.enabled {
        return;
    }
    let frame = Frame::new().inner_margin(Margin::symmetric(8, 8));
    Panel::top("run tabs").resizable(false).frame(frame).show(ui, |ui| {
        ui.horizontal(|ui| {
            for (name, is_other) in [("Run A", false), ("Run B", true)] {
                let is_chosen = state.on == Some(is_other);
                if ui.selectable_label(is_chosen, name).clicked() && !is_chosen {
                    actions.push(Action::Run(Command::InspectOther));
                }
            }
        });
    });
}

fn difference(ui: &mut Ui, comparison: &Comparison) {
    match (&comparison.difference, comparison.document.as_ref().and_then(Document::progress)) {
        (None, Some((progress, _))) if !progress.activity.is_empty() => {
            widgets::note(ui, &format!("Run B: {}", progress.activity));
        }
        (None, _) => widgets::note(ui, "Comparing…"),
        (Some(Ok(None)), _) => widgets::prose(
            ui,
            "The runs agree. Save the file or change the engine to see what differs.",
        ),
        (Some(Ok(Some(message))), _) => widgets::prose(ui, message),
        (Some(Err(error)), _) => widgets::prose(ui, &error.to_string()),
    }
}

fn heading(ui: &mut Ui, letter: &str, name: &str, cursor: &Cursor, is_inspected: bool) {
    let colors = Colors::of(ui);
    let frame = Frame::new().fill(colors.bar).inner_margin(Margin::symmetric(10, 5));
    let panel = Panel::top(egui::Id::unique("heading").with(letter));
    panel.resizable(false).frame(frame).show(ui, |ui| {
        ui.horizontal(|ui| {
            widgets::badge(ui, letter, if is_inspected { colors.accent } else { colors.weak });
            ui.add(Label::new(format!("{} · {name}", cursor.trace().source)).truncate());
        });
        let step = cursor.step().map(|step| {
            let lead = if cursor.marks_step { "Step" } else { "As left by step" };
            format!("{lead} {}, {}: {}", cursor.step_index(), cursor.stage(), step.cause.name)
        });
        ui.add(Label::new(RichText::new(step.unwrap_or_default()).weak()).truncate());
    });
}
