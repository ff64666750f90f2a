//! Whether a step keeps what its block computes: its badge, its proof, and inputs to run it on.

use dagscope_analysis::check::Input;
use dagscope_trace::{DagStage, Judgement};
use egui::{TextEdit, Ui, vec2};

use super::step_view::section;
use crate::window::action::{Action, Actions};
use crate::window::command::Command;
use crate::window::model::cursor::Cursor;
use crate::window::model::proofs::Proofs;
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::widgets;

const NAME_WIDTH: f32 = 78.0;

pub fn badge(ui: &mut Ui, cursor: &Cursor, proofs: &Proofs) {
    let colors = Colors::of(ui);
    let (word, color, meaning) = match proofs.judgement(cursor) {
        Some(Judgement::Proved) => (
            "proved",
            colors.added,
            "A solver has shown that it keeps what the block computes.".to_owned(),
        ),
        Some(Judgement::Tested) => (
            "tested",
            colors.added,
            "On every input tried, it keeps what the block computes.".to_owned(),
        ),
        Some(Judgement::AddsPoison) => (
            "adds poison",
            colors.changed,
            "Its values are right, but some are poison now.".to_owned(),
        ),
        Some(Judgement::Wrong) => {
            ("wrong", colors.error, "It changes what the block computes.".to_owned())
        }
        Some(Judgement::Unchecked(reason)) => (
            "not checked",
            colors.weak,
            format!("Whether it keeps what the block computes was not judged: {reason}."),
        ),
        None => return,
    };
    widgets::badge(ui, word, color).on_hover_text(meaning);
}

pub fn show(ui: &mut Ui, cursor: &Cursor, proofs: &Proofs, actions: &mut Actions) {
    if cursor.stage().in_dag() > Some(DagStage::Select) && !cursor.run.is_on {
        return;
    }
    ui.horizontal(|ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        actions.button(ui, Command::Values, "Values");
        if proofs.is_running(cursor) {
            ui.spinner();
            ui.weak("Proving…");
        } else if actions.state(Command::Prove).enabled {
            actions.button(ui, Command::Prove, "Prove");
        }
    });
    proof(ui, cursor, proofs);
    if cursor.run.is_on {
        inputs(ui, cursor, actions);
    }
}

fn proof(ui: &mut Ui, cursor: &Cursor, proofs: &Proofs) {
    match proofs.of(cursor) {
        Some(Ok(Some((_, Some(finding))))) => {
            widgets::card(Colors::of(ui).severity(finding.severity)).show(ui, |ui| {
                widgets::prose(ui, &finding.message);
                finding.notes.iter().for_each(|note| widgets::note(ui, note));
            });
        }
        Some(Ok(Some((Judgement::Tested, _)))) => {
            widgets::note(ui, "The solver found neither a proof nor a counterexample.")
        }
        Some(Ok(Some((Judgement::Unchecked(reason), _)))) => {
            widgets::note(ui, &format!("It cannot be judged: {reason}."))
        }
        Some(Err(error)) => {
            for diagnostic in error.diagnostics() {
                let help =
                    diagnostic.help.as_ref().map(|help| format!(": {help}")).unwrap_or_default();
                widgets::note(ui, &format!("Not proved, as {}{help}.", diagnostic.message));
            }
        }
        _ => {}
    }
}

fn inputs(ui: &mut Ui, cursor: &Cursor, actions: &mut Actions) {
    section(ui, "Inputs");
    let Some(values) = cursor.values() else { return widgets::note(ui, "Running the block…") };
    if values.inputs.is_empty() {
        widgets::note(ui, "The block reads no register and no memory.");
    }
    widgets::folded_rows(ui, "inputs", values.inputs.len(), 8, |ui, index| {
        input(ui, cursor, &values.inputs[index], actions)
    });
    if !values.assumed.is_empty() {
        widgets::note(ui, &format!("Assumed: {}.", values.assumed.join("; ")));
    }
}

fn input(ui: &mut Ui, cursor: &Cursor, input: &Input, actions: &mut Actions) {
    let colors = Colors::of(ui);
    ui.horizontal(|ui| {
        let (place, _) = ui.allocate_exact_size(vec2(NAME_WIDTH, 22.0), egui::Sense::hover());
        widgets::paint_left(ui, place, &input.name, theme::code(), colors.text);
        let mut text = cursor.run.typed(input.value).unwrap_or_default().to_owned();
        let edit = TextEdit::singleline(&mut text)
            .id_salt(input.value)
            .font(theme::code())
            .margin(vec2(6.0, 3.0));
        let edit = edit.hint_text(widgets::placeholder(ui, &input.text).font(theme::code()));
        let edit = ui.add(edit.desired_width(ui.available_width())).accessible_name(&input.name);
        if edit
            .on_hover_text(
                "Such as -3, 0xff, 1.5 or nan. Lanes are listed with commas, and repeat.",
            )
            .changed()
        {
            actions.push(Action::SetInput(input.value, text));
        }
    });
    if let Some(mistake) = &input.mistake {
        ui.colored_label(colors.error, mistake.replace('`', ""));
    }
}
