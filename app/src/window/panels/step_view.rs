//! One step: its name and reason, what it changed, and the code behind it.

use dagscope_analysis::query::StepText;
use dagscope_llvm::Choice;
use dagscope_trace::{Evidence, StackFrame, StageKind, Step};
use egui::{CursorIcon, RichText, Sense, Ui};

use super::diagnostics::{code_link, location_link};
use super::{step_check, why_not};
use crate::window::action::{Action, Actions};
use crate::window::model::cursor::Cursor;
use crate::window::model::patterns::{Availability, PatternSource};
use crate::window::model::proofs::Proofs;
use crate::window::model::settings::Pane;
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::widgets;
use crate::wording;

pub fn show(
    ui: &mut Ui,
    cursor: &Cursor,
    proofs: &Proofs,
    patterns: &mut PatternSource,
    actions: &mut Actions,
) {
    let Some(step) = cursor.step() else { return };
    badges(ui, cursor, step, proofs);
    widgets::title(ui, &step.cause.name);
    if !step.cause.reason.is_empty() {
        widgets::prose(ui, &step.cause.reason);
    }
    if let Some(location) = &step.cause.location {
        code_link(ui, cursor, location, actions);
    }
    choice(ui, cursor, step, patterns, actions);
    let detail = step.detail.as_deref();
    if let Some(lines) = detail.and_then(|detail| detail.log_lines.as_ref()) {
        let [first, last] =
            [lines.start, lines.end.saturating_sub(1)].map(|line| wording::grouped(line as usize));
        let text = match lines.len() {
            0 | 1 => format!("Line {first} of the log"),
            _ => format!("Lines {first} to {last} of the log"),
        };
        actions.on_click(&widgets::link(ui, &text), || Action::ShowPane(Some(Pane::Log)));
    }
    step_check::show(ui, cursor, proofs, actions);
    if let Some(text) = cursor.step_text() {
        changes(ui, cursor, step, text, actions);
    }
    if let Some(detail) = detail {
        if let Some(picked) = detail.picked {
            let ready: Vec<String> =
                detail.ready.iter().take(40).map(|unit| format!("SU({unit})")).collect();
            let from = if ready.is_empty() {
                String::new()
            } else {
                format!(" from the ready list `{}`", ready.join(" "))
            };
            widgets::prose(ui, &format!("Picked `SU({picked})`{from}."));
            actions.on_click(&widgets::link(ui, "Show the schedule"), || {
                Action::ShowPane(Some(Pane::Schedule))
            });
        }
        let emitted =
            cursor.recording().instructions.get(detail.emitted.clone()).unwrap_or_default();
        if !emitted.is_empty() {
            section(ui, "Emitted");
            widgets::folded_rows(ui, "emitted", emitted.len(), 6, |ui, index| {
                let colors = Colors::of(ui);
                let entry =
                    widgets::code_entry(ui, ("", colors.weak), &emitted[index].text, colors.bar);
                actions.on_click(&entry, || Action::ShowPane(Some(Pane::MachineCode)));
            });
        }
        why_not::attempts(ui, cursor, ("Tried on the way", 4), &detail.attempts, None, actions);
    }
    stack(ui, &step.cause.stack, actions);
}

pub fn section(ui: &mut Ui, name: &str) {
    ui.add_space(4.0);
    widgets::caption(ui, name);
}

fn badges(ui: &mut Ui, cursor: &Cursor, step: &Step, proofs: &Proofs) {
    let colors = Colors::of(ui);
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing = egui::vec2(4.0, 2.0);
        widgets::caption(ui, &format!("Step {} ", wording::grouped(cursor.step_index())));
        widgets::badge(ui, cursor.stage().name(), colors.stage(cursor.stage()));
        if let Some((word, meaning)) = evidence(step.evidence) {
            let color =
                if step.evidence == Evidence::Logged { colors.weak } else { colors.changed };
            widgets::badge(ui, word, color).on_hover_text(meaning);
        }
        step_check::badge(ui, cursor, proofs);
    });
}

/// A word and a sentence for evidence that is weaker than seeing it happen.
fn evidence(evidence: Evidence) -> Option<(&'static str, &'static str)> {
    match evidence {
        Evidence::Logged => Some(("logged", "A line of the log states this.")),
        Evidence::Inferred => Some((
            "inferred",
            "The compiler does not state this; it follows from what it says elsewhere.",
        )),
        Evidence::Dump => {
            Some(("from the dump", "Only a dump shows this, so its cause and moment are unknown."))
        }
        Evidence::Observed => None,
    }
}

fn changes(ui: &mut Ui, cursor: &Cursor, step: &Step, text: &StepText, actions: &mut Actions) {
    if step.edits().is_empty()
        && !matches!(cursor.stage().kind(), StageKind::Schedule | StageKind::Emit)
    {
        widgets::note(ui, "It leaves the DAG as it was.");
    }
    // Where all edits are known in one way, the step's badge has said so.
    let is_mixed = step.edits().iter().any(|edit| edit.evidence() != step.evidence);
    let colors = Colors::of(ui);
    for (name, lines, sign, color) in
        [("Before", &text.before, "−", colors.error), ("After", &text.after, "+", colors.added)]
    {
        if lines.is_empty() {
            continue;
        }
        section(ui, name);
        // The node's panel takes room, and After must stay in view.
        let few = if cursor.has_selection() && name == "Before" { 2 } else { 6 };
        widgets::folded_rows(ui, name, lines.len(), few, |ui, index| {
            let (id, line) = &lines[index];
            let edit = step.edits().iter().find(|edit| edit.node_id() == Some(*id));
            let is_change =
                edit.is_some_and(|edit| edit.before().is_some() && edit.after().is_some());
            let (sign, color) = if is_change { ("Δ", colors.changed) } else { (sign, color) };
            let weak = edit
                .map(|edit| edit.evidence())
                .filter(|known| is_mixed && *known > Evidence::Logged)
                .and_then(evidence);
            let line = weak.map_or_else(|| line.clone(), |(word, _)| format!("{line} ; {word}"));
            let entry = widgets::code_entry(ui, (sign, color), &line, color.gamma_multiply(0.08));
            actions.on_click(&entry, || Action::Reveal(*id));
        });
    }
}

/// What selected the step's node.
fn choice(
    ui: &mut Ui,
    cursor: &Cursor,
    step: &Step,
    patterns: &mut PatternSource,
    actions: &mut Actions,
) {
    match patterns.choice(ui.ctx(), cursor) {
        Some(Choice::Pattern(winner)) => {
            section(ui, "Pattern");
            let place = step.subject.map(|node| (cursor.step_index().saturating_sub(1), node));
            why_not::pattern(ui, cursor, &winner, place, actions);
        }
        Some(Choice::Table)
            if let Availability::Pending(progress) = patterns.get(ui.ctx(), cursor) =>
        {
            widgets::note(ui, &format!("{}…", progress.activity))
        }
        Some(choice) if let Some(sentence) = choice.sentence() => widgets::note(ui, sentence),
        _ => {}
    }
}

fn stack(ui: &mut Ui, frames: &[StackFrame], actions: &mut Actions) {
    if frames.is_empty() {
        return;
    }
    section(ui, "Stack");
    widgets::folded_rows(ui, "stack", frames.len(), 6, |ui, index| {
        let frame = &frames[index];
        let name = RichText::new(short_name(frame)).font(theme::code());
        let label = egui::Label::new(name).truncate().show_tooltip_when_elided(false);
        if frame.is_unnamed {
            ui.add(label).on_hover_text("This build has no symbol for it.");
        } else {
            let label = ui.add(label.selectable(false).sense(Sense::click()));
            let label =
                label.on_hover_cursor(CursorIcon::PointingHand).on_hover_text(&*frame.function);
            actions.on_click(&label, || Action::ShowFrame(frame.clone()));
        }
        if let Some(location) = &frame.location {
            actions.on_click(&location_link(ui, location), || Action::ShowFrame(frame.clone()));
        }
        ui.add_space(2.0);
    });
}

/// A C++ function without its parameters and LLVM's namespaces.
fn short_name(frame: &StackFrame) -> String {
    match frame.name_parts().join("::") {
        _ if frame.is_unnamed => frame.function.to_string(),
        name if name.is_empty() => "a lambda".to_owned(),
        name if frame.function.contains("operator()") => format!("a lambda in {name}"),
        name => name,
    }
}
