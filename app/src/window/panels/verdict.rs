//! The verdict in the top bar, how much of the compile it rests on, and the other `RUN:` lines'.

use dagscope_core::internal::LineOutcome;
use dagscope_trace::{Engine, Trace, Verdict};
use egui::{Color32, Grid, Label, Popup, RichText, ScrollArea, Ui};

use crate::window::action::{Action, Actions};
use crate::window::command::Command;
use crate::window::model::document::Document;
use crate::window::model::run_lines::{RunLines, shown_line};
use crate::window::ui::icons::Icon;
use crate::window::ui::theme::Colors;
use crate::window::ui::widgets;
use crate::wording::{counted, grouped, tally};

const REASONS_LISTED: usize = 8;

pub fn show(ui: &mut Ui, document: &Document, trace: &Trace, actions: &mut Actions) {
    let colors = Colors::of(ui);
    let is_final = document.progress().is_none() && document.error.is_none();
    if let Some(worst) = trace.findings.first().map(|finding| finding.severity) {
        let text = tally(trace.findings.iter().map(|finding| finding.severity));
        let chip = widgets::chip(ui, Some(Icon::Warning), &text, colors.severity(worst));
        actions.on_click(&chip.on_hover_text("Go to the next finding"), || {
            Action::Run(Command::NextFinding)
        });
    }
    if !is_final {
        return;
    }
    match trace.verdict() {
        Verdict::Clean if trace.findings.is_empty() => {
            widgets::icon(ui, Icon::Check, colors.added);
            let text = match trace.source.engine {
                Engine::Builtin => "No findings (not LLVM's result)",
                Engine::Llc | Engine::Log => "No findings",
            };
            ui.add(Label::new(text).selectable(false))
                .on_hover_text("The whole compile was followed, and nothing was found.");
        }
        Verdict::Incomplete => {
            let chip = widgets::chip(ui, Some(Icon::Warning), "Incomplete", colors.changed);
            let add_missing = |ui: &mut Ui| {
                ui.set_max_width(420.0);
                ui.label("No error was found, but part of the compile was not seen:");
                for what in trace.missing().iter().take(REASONS_LISTED) {
                    widgets::note(ui, what);
                }
            };
            Popup::from_toggle_button_response(&chip).gap(4.0).show(add_missing);
            chip.on_hover_ui(add_missing);
        }
        Verdict::Clean | Verdict::Faults => {}
    }
    checked_share(ui, trace);
}

fn checked_share(ui: &mut Ui, trace: &Trace) {
    let (checked, all) = (trace.checks.checked, trace.checks.checked + trace.checks.unchecked);
    if all == 0 {
        return;
    }
    let share = RichText::new(format!("{}% checked", 100 * checked / all)).weak();
    ui.add(Label::new(share).selectable(false)).on_hover_ui(|ui| {
        let rewrites = counted(all, "rewrite");
        ui.label(format!("The meaning of {} of {rewrites} was checked.", grouped(checked)));
        if trace.checks.proved > 0 {
            ui.label(format!("A solver proved {} of them.", grouped(trace.checks.proved)));
        }
        Grid::new("reasons").show(ui, |ui| {
            for (reason, count) in trace.checks.reasons().into_iter().take(REASONS_LISTED) {
                ui.weak(grouped(count));
                ui.weak(reason.to_string());
                ui.end_row();
            }
        });
    });
}

/// A chip for the line on show, in the colour of the worst of the others, that lists them all.
pub fn run_line_chooser(ui: &mut Ui, document: &Document, actions: &mut Actions) {
    let RunLines { lines, outcomes, .. } = &document.run_lines;
    let shown = shown_line(document.options());
    let is_honoured = outcomes.iter().flatten().all(|line| line.verdict != Verdict::Incomplete);
    if lines.is_empty() || lines.len() == 1 && shown.is_some() && is_honoured {
        return;
    }
    let colors = Colors::of(ui);
    let others = || outcomes.iter().flatten().filter(|line| Some(line.index) != shown);
    let count = |verdict: Verdict| others().filter(|line| line.verdict == verdict).count();
    let (news, color) = match (count(Verdict::Faults), count(Verdict::Incomplete)) {
        (0, 0) => (String::new(), colors.text),
        (0, incomplete) => (format!(" · {incomplete} incomplete"), colors.changed),
        (faults, _) => (format!(" · {faults} with faults"), colors.error),
    };
    let name = shown.map_or("No RUN line".to_owned(), |index| format!("RUN line {index}"));
    let chip = widgets::chip(ui, Some(Icon::Down), &format!("{name}{news}"), color);
    Popup::from_toggle_button_response(&chip).gap(4.0).show(|ui| {
        ui.set_width(560.0);
        ScrollArea::vertical().max_height(360.0).show(ui, |ui| {
            for (index, (line, outcome)) in lines.iter().zip(outcomes).enumerate() {
                let text = format!("{index}  {line}");
                if row(ui, &text, mark(outcome.as_ref(), colors), shown == Some(index)) {
                    actions.push(Action::ChooseRunLine(Some(index)));
                }
            }
            let as_it_is = "None: compile the file as it is";
            if row(ui, as_it_is, (String::new(), colors.weak), shown.is_none()) {
                actions.push(Action::ChooseRunLine(None));
            }
        });
    });
}

fn row(ui: &mut Ui, text: &str, (mark, color): (String, Color32), is_chosen: bool) -> bool {
    let button = egui::Button::selectable(is_chosen, text)
        .right_text(RichText::new(mark).color(color))
        .truncate()
        .min_size(egui::vec2(ui.available_width(), 0.0));
    ui.add(button).on_hover_text(text).clicked()
}

fn mark(outcome: Option<&LineOutcome>, colors: &Colors) -> (String, Color32) {
    let Some(outcome) = outcome else { return ("waiting".to_owned(), colors.weak) };
    match (outcome.verdict, outcome.findings.first()) {
        (Verdict::Incomplete, _) => ("incomplete".to_owned(), colors.changed),
        (_, Some(finding)) => (finding.kind.name().to_owned(), colors.severity(finding.severity)),
        (_, None) => ("clean".to_owned(), colors.added),
    }
}
