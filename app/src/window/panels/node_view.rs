//! The selected node: its operands, its users and its whole history.

use std::sync::Arc;

use dagscope_core::lower;
use dagscope_core::query::{self, History};
use dagscope_core::trace::{Attempt, Engine, FileRole, NodeId};
use egui::{Color32, Ui};

use super::step_view::{attempts, section};
use crate::window::action::{Action, Actions};
use crate::window::command::Command;
use crate::window::model::cursor::{Cursor, DagKey};
use crate::window::model::memo::Memo;
use crate::window::model::settings::Pane;
use crate::window::ui::icons::Icon;
use crate::window::ui::theme::Colors;
use crate::window::ui::{syntax, widgets};

#[derive(Default)]
pub struct NodeView {
    /// With the text of each of its lines of IR.
    history: Memo<(DagKey, NodeId), (History, Vec<String>)>,
    /// The node and step for which the user has asked why nothing else applies.
    asked: Option<(DagKey, usize, NodeId)>,
    why_not: Memo<(DagKey, usize, NodeId), Vec<Attempt>>,
}

impl NodeView {
    pub fn heading(ui: &mut Ui, cursor: &Cursor, actions: &mut Actions) {
        let node = cursor.selection().and_then(|id| cursor.node(id));
        let name = node.map_or("Not in this step".to_owned(), |node| {
            format!("{} {}", node.label(), node.opcode())
        });
        let buttons = |ui: &mut Ui| {
            ui.spacing_mut().item_spacing.x = 4.0;
            actions.on_click(&widgets::icon_button(ui, Icon::Close, "Deselect"), || {
                Action::Select(None)
            });
            actions.button(ui, Command::Pin, "Pin");
            actions.button(ui, Command::FocusAround, "Focus");
        };
        widgets::sides(ui, |ui| widgets::short_title(ui, &name), buttons);
    }

    pub fn show(&mut self, ui: &mut Ui, cursor: &Cursor, actions: &mut Actions) {
        match cursor.selection() {
            Some(id) => connections(ui, cursor, id, actions),
            None => widgets::note(ui, "Nothing stands for the selected node at this step."),
        }
        let Some(origin) = cursor.selection_origin() else { return };
        let (trace, recording) = (Arc::clone(cursor.trace()), Arc::clone(cursor.recording()));
        let work = move |_: &_| {
            let history = query::history(&recording, origin);
            let ir = trace.file_with_role(FileRole::Ir).map_or("", |file| &file.text);
            let lines = ir
                .lines()
                .zip(1..)
                .filter(|(_, number)| history.ir_lines.binary_search(number).is_ok());
            let lines = lines.map(|(line, _)| line.trim().to_owned()).collect();
            Ok((history, lines))
        };
        match self.history.ask(ui.ctx(), (cursor.key(), origin), work) {
            Some(Ok((found, ir))) => history(ui, cursor, found, ir, actions),
            Some(Err(error)) => widgets::note(ui, &error.to_string()),
            None => widgets::note(ui, "Tracing its history…"),
        }
        if let Some(id) = cursor.selection().filter(|id| cursor.dag().node(*id).is_some())
            && cursor.trace().source.engine == Engine::Builtin
        {
            self.why_not(ui, cursor, id, actions);
        }
    }

    /// Answering lowers the function again, so it waits to be asked.
    fn why_not(&mut self, ui: &mut Ui, cursor: &Cursor, id: NodeId, actions: &mut Actions) {
        let question = (cursor.key(), cursor.step_index(), id);
        if self.asked != Some(question) {
            let button = ui.button("Why not?").on_hover_text(
                "Tries each combine and pattern on this node, and names the check that fails.",
            );
            if button.clicked() {
                self.asked = Some(question);
                ui.ctx().request_repaint();
            }
            return;
        }
        let trace = Arc::clone(cursor.trace());
        let work =
            move |monitor: &_| lower::why_not(&trace, question.0.dag, question.1, id, monitor);
        match self.why_not.ask(ui.ctx(), question, work) {
            Some(Ok(tried)) if tried.is_empty() => {
                widgets::note(ui, "No rule is about this opcode.")
            }
            Some(Ok(tried)) => attempts(ui, "What each rule says of it", tried, actions),
            Some(Err(error)) => widgets::note(ui, &error.to_string()),
            None => widgets::note(ui, "Trying the rules…"),
        }
    }
}

fn connections(ui: &mut Ui, cursor: &Cursor, id: NodeId, actions: &mut Actions) {
    let colors = Colors::of(ui);
    let (Some(dag), Some(node)) = (cursor.dag_with(id), cursor.node(id)) else { return };
    ui.add(egui::Label::new(syntax::highlight(&dag.line(id).unwrap_or_default(), colors)).wrap());
    if cursor.dag().node(id).is_none() {
        widgets::badge(ui, "removed by this step", colors.error);
    } else if dag.root().is_some_and(|root| root.node == id) {
        widgets::badge(ui, "root", colors.accent);
    }
    let mut entry = |ui: &mut Ui, mark: &str, text: &str, other: NodeId| {
        let entry = widgets::code_entry(ui, (mark, colors.weak), text, Color32::TRANSPARENT);
        actions.on_click(&entry, || Action::Reveal(other));
    };
    if !node.operands().is_empty() {
        section(ui, "Operands");
        widgets::few_of(ui, "operands", node.operands().len(), 6, |ui, index| {
            let value = node.operands()[index];
            let mut text = dag.operand_text(value);
            if let Some(operand) = dag.node(value.node).filter(|operand| !operand.is_leaf()) {
                text =
                    format!("{text} {} = {}", dag.type_of(value).unwrap_or("?"), operand.opcode());
            }
            entry(ui, &index.to_string(), &text, value.node);
        });
    }
    let uses = cursor.users().of(id);
    if !uses.is_empty() {
        section(ui, "Users");
        widgets::few_of(ui, "users", uses.len(), 6, |ui, index| {
            let used = uses[index];
            let Some(user) = cursor.node(used.user) else { return };
            let ty = dag.type_of(used.value).unwrap_or("?");
            entry(
                ui,
                "",
                &format!("{} {} ; {ty}, operand {}", user.label(), user.opcode(), used.operand),
                used.user,
            );
        });
    }
}

fn history(ui: &mut Ui, cursor: &Cursor, history: &History, ir: &[String], actions: &mut Actions) {
    let (colors, recording) = (Colors::of(ui), cursor.recording());
    section(ui, "History");
    widgets::few_of(ui, "ir", ir.len(), 2, |ui, index| {
        let entry =
            widgets::code_entry(ui, ("IR", colors.accent), &ir[index], Color32::TRANSPARENT);
        actions.on_click(&entry, || Action::ShowLine(Pane::Ir, history.ir_lines[index]));
    });
    widgets::few_of(ui, "events", history.events.len(), 12, |ui, index| {
        let event = &history.events[index];
        let entry = widgets::text_entry(
            ui,
            &event.step.to_string(),
            &event.text,
            event.step == cursor.step_index(),
        );
        let entry = entry.on_hover_ui(|ui| {
            ui.label(
                recording
                    .step(event.step)
                    .map(|step| format!("{}: {}", step.stage, step.cause.name))
                    .unwrap_or_default(),
            );
        });
        actions.on_click(&entry, || Action::Visit { step: event.step, node: event.node });
    });
    widgets::few_of(ui, "instructions", history.instructions.len(), 4, |ui, index| {
        let Some(instruction) = recording.instructions.get(history.instructions[index]) else {
            return;
        };
        let entry =
            widgets::code_entry(ui, ("MI", colors.accent), &instruction.text, Color32::TRANSPARENT);
        actions.on_click(&entry, || {
            Action::ShowLine(Pane::MachineCode, history.instructions[index] as u32 + 1)
        });
    });

    let failed = recording
        .failure
        .as_ref()
        .filter(|failure| failure.node.is_some() && failure.node == cursor.selection());
    let steps = history.events.iter().rev().filter_map(|event| recording.step(event.step));
    let mut tried =
        steps.filter(|step| step.subject.is_some() && step.subject == cursor.selection());
    let tried =
        tried.find_map(|step| step.detail.as_deref().filter(|detail| !detail.attempts.is_empty()));
    let rejected = failed.map(|failure| &failure.attempts).or(tried.map(|detail| &detail.attempts));
    attempts(ui, "Tried on it", rejected.map_or(&[], Vec::as_slice), actions);
}
