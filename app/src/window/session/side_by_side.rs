//! What a comparison adds to the window: how the runs differ, run B's graph, and the choice of run to inspect.

use dagscope_analysis::query::AssemblyChange;
use dagscope_passes::Mark;
use egui::{Color32, Frame, Label, Margin, Panel, RichText, Ui};

use crate::window::action::{Action, Actions};
use crate::window::canvas::Canvas;
use crate::window::command::Command;
use crate::window::model::comparison::Comparison;
use crate::window::model::cursor::Cursor;
use crate::window::model::document::Document;
use crate::window::model::settings::Settings;
use crate::window::panels::pass_diff::PassDiff;
use crate::window::ui::icons::Icon;
use crate::window::ui::list::List;
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::{syntax, widgets};
use crate::wording;

const LINE_HEIGHT: f32 = 17.0;

/// How the function differs, above the two runs, and its assembly below them.
pub fn surround(
    ui: &mut Ui,
    comparison: &Comparison,
    function: &str,
    place: Option<(Option<usize>, usize)>,
    list: &mut List,
    actions: &mut Actions,
) {
    let ground = Frame::new().fill(Colors::of(ui).panel);
    Panel::top("difference")
        .resizable(false)
        .frame(ground.inner_margin(Margin::symmetric(10, 6)))
        .show(ui, |ui| {
            let buttons = |ui: &mut Ui| {
                ui.spacing_mut().item_spacing.x = 2.0;
                actions.icon(ui, Command::StopComparing, Icon::Close);
                if let Some((place, count)) = place {
                    actions.icon(ui, Command::NextChange, Icon::Down);
                    actions.icon(ui, Command::PreviousChange, Icon::Up);
                    actions.button(
                        ui,
                        Command::ChangeList,
                        &place.map_or(format!("{count} changed"), |place| {
                            format!("{} of {count}", place + 1)
                        }),
                    );
                }
                actions.button(ui, Command::Divergence, "Divergence");
            };
            widgets::sides(
                ui,
                |ui| widgets::short_title(ui, &dagscope_trace::demangled(function)),
                buttons,
            );
            egui::ScrollArea::vertical().max_height(54.0).show(ui, |ui| difference(ui, comparison));
        });
    let Some(assembly) = comparison.change().flatten().and_then(|change| change.assembly.as_ref())
    else {
        return;
    };
    let height = ui.available_height();
    let panel = Panel::bottom(widgets::panel_id(ui, "assembly diff"))
        .resizable(true)
        .default_size(height * 0.3)
        .size_range(60.0..=(height * 0.7).max(60.0));
    panel.frame(ground).show(ui, |ui| assembly_diff(ui, assembly, list));
}

fn assembly_diff(ui: &mut Ui, assembly: &AssemblyChange, list: &mut List) {
    let colors = Colors::of(ui);
    let [before, after] = assembly.instructions.map(wording::grouped);
    Frame::new().inner_margin(Margin::symmetric(10, 4)).show(ui, |ui| {
        widgets::caption(ui, &format!("Assembly, from A's {before} instructions to B's {after}"))
    });
    list.show(ui, "assembly diff", assembly.lines.len(), LINE_HEIGHT, |ui, index, place| {
        let (sign, ink, text) = match &assembly.lines[index] {
            Some((Mark::Removed, text)) => ("−", colors.error, &**text),
            Some((Mark::Added, text)) => ("+", colors.added, &**text),
            Some((_, text)) => ("", Color32::TRANSPARENT, &**text),
            None => ("", colors.weak, "…"),
        };
        let row = ui.interact(place, ui.scope_id().with(index), egui::Sense::hover());
        row.widget_info(|| {
            egui::WidgetInfo::labeled(egui::Role::Label, true, format!("{sign}{text}"))
        });
        ui.painter().rect_filled(place, 0, ink.gamma_multiply(0.1));
        widgets::paint_right(ui, place.with_max_x(place.left() + 18.0), sign, theme::code(), ink);
        let galley = ui.painter().layout_job(syntax::highlight(text, colors));
        ui.painter().galley(
            place.left_center() + egui::vec2(24.0, -galley.size().y / 2.0),
            galley,
            colors.text,
        );
    });
}

/// As [`graphs`], while a function's passes are on show.
pub fn passes(
    ui: &mut Ui,
    first: (&str, &Cursor),
    comparison: &Comparison,
    diff: &mut PassDiff,
    actions: &mut Actions,
) {
    let Some((at, cursor)) = comparison.pass.as_ref().zip(comparison.cursor.as_ref()) else {
        return;
    };
    let half = Panel::right("other run").resizable(false).exact_size(ui.available_width() / 2.0);
    half.frame(Frame::NONE).show(ui, |ui| {
        heading(ui, "B", &comparison.name, cursor, None);
        actions.in_run(true, |actions| diff.show(ui, at, actions));
    });
    heading(ui, "A", first.0, first.1, None);
}

/// Takes the right half of `ui`, and leaves the rest for the graph of `first`.
pub fn graphs(
    ui: &mut Ui,
    first: (&str, &Cursor),
    comparison: &Comparison,
    canvas: &mut Canvas,
    settings: &Settings,
    actions: &mut Actions,
) {
    let Some(cursor) = &comparison.cursor else { return };
    let half = Panel::right("other run").resizable(false).exact_size(ui.available_width() / 2.0);
    half.frame(Frame::NONE).show(ui, |ui| {
        heading(ui, "B", &comparison.name, cursor, Some(comparison.is_inspected));
        let mut quiet = settings.clone();
        quiet.show_legend = false;
        actions.in_run(true, |actions| {
            canvas.show(ui, cursor, &comparison.differing[1], &quiet, actions)
        });
    });
    heading(ui, "A", first.0, first.1, Some(!comparison.is_inspected));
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
    match (
        &comparison.error,
        comparison.change(),
        comparison.document.as_ref().and_then(Document::progress),
    ) {
        (Some(error), ..) => widgets::prose(ui, &error.to_string()),
        (_, None, Some((progress, _))) if !progress.activity.is_empty() => {
            widgets::note(ui, &format!("Run B: {}", progress.activity))
        }
        (_, None, _) => widgets::note(ui, "Comparing…"),
        (_, Some(None), _) => widgets::prose(ui, "The runs agree on this function."),
        (_, Some(Some(change)), _) => match (&change.parting, &change.failure) {
            (Some(parting), _) => widgets::prose(ui, &parting.divergence.message),
            (None, Some((side, words))) => {
                widgets::prose(ui, &format!("{} fails: {words}", ["A", "B"][*side]))
            }
            (None, None) => {
                widgets::prose(ui, "The assembly differs, but no step or pass that was seen does.")
            }
        },
    }
}

/// `is_inspected` is `None` over passes, which have no step to name.
fn heading(ui: &mut Ui, letter: &str, name: &str, cursor: &Cursor, is_inspected: Option<bool>) {
    let colors = Colors::of(ui);
    let frame = Frame::new().fill(colors.bar).inner_margin(Margin::symmetric(10, 5));
    let panel = Panel::top(egui::Id::unique("heading").with(letter));
    panel.resizable(false).frame(frame).show(ui, |ui| {
        ui.horizontal(|ui| {
            widgets::badge(
                ui,
                letter,
                if is_inspected == Some(true) { colors.accent } else { colors.weak },
            );
            ui.add(Label::new(format!("{} · {name}", cursor.trace().source)).truncate());
        });
        let step = cursor.step().map(|step| {
            let lead = if cursor.marks_step { "Step" } else { "As left by step" };
            format!("{lead} {}, {}: {}", cursor.step_index(), cursor.stage(), step.cause.name)
        });
        if is_inspected.is_some() {
            ui.add(Label::new(RichText::new(step.unwrap_or_default()).weak()).truncate());
        }
    });
}
