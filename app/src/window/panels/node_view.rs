//! The selected node: its whole history, its operands and users, and why no rule applies to it.

use std::sync::Arc;

use dagscope_analysis::query::{self, History};
use dagscope_trace::{DebugLocation, Engine, FileRole, NodeId};
use egui::{Color32, Ui};

use super::diagnostics::location_link;
use super::node_value::NodeValue;
use super::step_view::section;
use super::why_not::WhyNotView;
use crate::window::action::{Action, Actions};
use crate::window::command::Command;
use crate::window::model::cursor::{Cursor, DagKey};
use crate::window::model::memo::Memo;
use crate::window::model::pass_cursor::PassTarget;
use crate::window::model::patterns::PatternSource;
use crate::window::model::settings::Pane;
use crate::window::ui::icons::Icon;
use crate::window::ui::theme::Colors;
use crate::window::ui::{syntax, widgets};
use crate::wording;

#[derive(Clone, Copy, Default, PartialEq)]
enum Tab {
    #[default]
    History,
    Edges,
    Value,
    WhyNot,
}

const TABS: [(Tab, &str, &str); 4] = [
    (Tab::History, "History", "From its IR to its instruction."),
    (Tab::Edges, "Edges", "Its operands and its users."),
    (Tab::Value, "Value", "Its known bits, and its lanes."),
    (Tab::WhyNot, "Why not?", "What was tried on it, and the check that failed."),
];

/// A node in a loop has a million events, so only those around the present step are listed.
const EVENTS_SHOWN: usize = 30;

#[derive(Default)]
pub struct NodeView {
    tab: Tab,
    shows_chain: bool,
    value: NodeValue,
    /// With the text of each of its lines of IR.
    history: Memo<(DagKey, NodeId), (History, Vec<String>)>,
    why_not: WhyNotView,
}

impl NodeView {
    pub fn heading(&mut self, ui: &mut Ui, cursor: &Cursor, actions: &mut Actions) {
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
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            for (tab, name, meaning) in TABS {
                ui.selectable_value(&mut self.tab, tab, name).on_hover_text(meaning);
            }
        });
    }

    pub fn show(
        &mut self,
        ui: &mut Ui,
        cursor: &Cursor,
        patterns: &mut PatternSource,
        actions: &mut Actions,
    ) {
        match cursor.selection() {
            Some(id) => line(ui, cursor, id),
            None => widgets::note(ui, "Nothing stands for the selected node at this step."),
        }
        match (self.tab, cursor.selection()) {
            (Tab::History, selection) => {
                if let Some(location) = selection.and_then(|id| cursor.node(id)?.location()) {
                    self.source(ui, location, actions);
                }
                self.history(ui, cursor, actions);
            }
            (Tab::Edges, Some(id)) => connections(ui, cursor, id, actions),
            (Tab::Value, Some(id)) => self.value.show(ui, cursor, id, actions),
            (Tab::WhyNot, Some(id)) => self.why_not.show(ui, cursor, id, patterns, actions),
            (_, None) => {}
        }
    }

    /// The place in the user's own file, and on demand all that it was inlined through.
    fn source(&mut self, ui: &mut Ui, location: &DebugLocation, actions: &mut Actions) {
        let Some(own) = location.own() else { return };
        let chain = location.chain();
        ui.horizontal(|ui| {
            actions.on_click(&location_link(ui, &own), || Action::ShowSource(own.clone()));
            if chain.len() > 1 {
                let calls = wording::counted(chain.len() - 1, "call");
                ui.toggle_value(&mut self.shows_chain, format!("inlined through {calls}"));
            }
        });
        if self.shows_chain && chain.len() > 1 {
            ui.indent("chain", |ui| {
                for place in chain {
                    actions.on_click(&location_link(ui, &place), || Action::ShowSource(place));
                }
            });
        }
    }

    fn history(&mut self, ui: &mut Ui, cursor: &Cursor, actions: &mut Actions) {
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
            Some(Ok((found, ir))) => events(ui, cursor, found, ir, actions),
            Some(Err(error)) => widgets::note(ui, &error.to_string()),
            None => widgets::note(ui, "Tracing its history…"),
        }
    }
}

fn line(ui: &mut Ui, cursor: &Cursor, id: NodeId) {
    let colors = Colors::of(ui);
    let Some(dag) = cursor.dag_with(id) else { return };
    let mut text = syntax::highlight(&dag.line(id).unwrap_or_default(), colors);
    // A token factor may have thousands of operands.
    text.wrap.max_rows = 4;
    ui.add(egui::Label::new(text).wrap());
    if let Some(constants) = wording::constants_in_hex(dag, id) {
        widgets::note(ui, &constants);
    }
    if cursor.dag().node(id).is_none() {
        widgets::badge(ui, "removed by this step", colors.error);
    } else if dag.root().is_some_and(|root| root.node == id) {
        widgets::badge(ui, "root", colors.accent);
    }
}

fn connections(ui: &mut Ui, cursor: &Cursor, id: NodeId, actions: &mut Actions) {
    let colors = Colors::of(ui);
    let (Some(dag), Some(node)) = (cursor.dag_with(id), cursor.node(id)) else { return };
    let mut entry = |ui: &mut Ui, mark: &str, text: &str, other: NodeId| {
        let entry = widgets::code_entry(ui, (mark, colors.weak), text, Color32::TRANSPARENT);
        actions.on_click(&entry, || Action::Reveal(other));
    };
    if !node.operands().is_empty() {
        section(ui, "Operands");
        widgets::folded_rows(ui, "operands", node.operands().len(), 6, |ui, index| {
            let value = node.operands()[index];
            let mut text = dag.operand_text(value);
            if let Some(operand) = dag.node(value.node).filter(|operand| !operand.is_leaf()) {
                let ty = dag.type_name(value).unwrap_or("?");
                text = format!("{text} {ty} = {}", operand.opcode());
            }
            entry(ui, &index.to_string(), &text, value.node);
        });
    }
    let uses = cursor.users().of(id);
    if !uses.is_empty() {
        section(ui, "Users");
        widgets::folded_rows(ui, "users", uses.len(), 6, |ui, index| {
            let used = uses[index];
            let Some(user) = cursor.node(used.user) else { return };
            let ty = dag.type_name(used.value).unwrap_or("?");
            let text =
                format!("{} {} ; {ty}, operand {}", user.label(), user.opcode(), used.operand);
            entry(ui, "", &text, used.user);
        });
    }
}

fn events(ui: &mut Ui, cursor: &Cursor, history: &History, ir: &[String], actions: &mut Actions) {
    let (colors, recording) = (Colors::of(ui), cursor.recording());
    widgets::folded_rows(ui, "ir", ir.len(), 2, |ui, index| {
        let entry =
            widgets::code_entry(ui, ("IR", colors.accent), &ir[index], Color32::TRANSPARENT);
        actions.on_click(&entry, || Action::ShowLine(Pane::Ir, history.ir_lines[index]));
    });
    let past = history.events.partition_point(|event| event.step < cursor.step_index());
    let (earlier, events) = history.events.split_at(past.saturating_sub(EVENTS_SHOWN / 2));
    if let Some(first) = earlier.first() {
        let [count, step] = [earlier.len(), first.step].map(wording::grouped);
        let link = widgets::link(ui, &format!("{count} earlier, from step {step}"));
        actions.on_click(&link, || Action::Visit { step: first.step, node: first.node });
    }
    widgets::folded_rows(ui, "events", events.len(), EVENTS_SHOWN, |ui, index| {
        let event = &events[index];
        let is_current = event.step == cursor.step_index();
        let rule = recording.step(event.step).map_or("", |step| &step.cause.name);
        let entry =
            widgets::text_entry(ui, &event.step.to_string(), [rule, &event.text], is_current);
        let entry = entry.on_hover_text(recording.stage_of(event.step).name());
        actions.on_click(&entry, || Action::Visit { step: event.step, node: event.node });
    });
    widgets::folded_rows(ui, "instructions", history.instructions.len(), 4, |ui, index| {
        let Some(instruction) = recording.instructions.get(history.instructions[index]) else {
            return;
        };
        let entry =
            widgets::code_entry(ui, ("MI", colors.accent), &instruction.text, Color32::TRANSPARENT);
        actions.on_click(&entry, || {
            Action::ShowLine(Pane::MachineCode, history.instructions[index] as u32 + 1)
        });
        if cursor.trace().source.engine == Engine::Llc {
            let target = PassTarget::Instruction {
                dag: cursor.dag_index(),
                index: history.instructions[index],
            };
            actions.on_click(&widgets::link(ui, "Follow it to the assembly"), || {
                Action::ShowPasses(recording.function.clone(), target)
            });
        }
    });
}
