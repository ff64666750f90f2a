//! Finding nodes in the graph by label, or by a regular expression over their text.

use std::sync::Arc;

use dagscope_trace::{Dag, NodeId, Recording};
use egui::{Key, Ui};
use regex::RegexBuilder;

use crate::position::first_labelled;
use crate::window::action::{Action, Actions};
use crate::window::model::cursor::{Cursor, DagKey};
use crate::window::model::memo::Memo;
use crate::window::ui::icons::Icon;
use crate::window::ui::widgets;
use crate::wording;

#[derive(Default)]
pub struct FindBar {
    pub is_open: bool,
    wants_focus: bool,
    text: String,
    /// Whether the user has asked for the next hit or the last, which may not be known yet.
    goes_back: Option<bool>,
    found: Memo<(DagKey, usize, String), Vec<NodeId>>,
}

impl FindBar {
    pub fn open(&mut self) {
        *self = Self { is_open: true, wants_focus: true, ..Self::default() };
    }

    pub fn hits(&self) -> &[NodeId] {
        self.found.value().filter(|_| self.is_open).map_or(&[], Vec::as_slice)
    }

    /// Adds itself from the right.
    pub fn show(&mut self, ui: &mut Ui, cursor: &Cursor, actions: &mut Actions) {
        widgets::floating(ui).show(ui, |ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            self.is_open &= !widgets::icon_button(ui, Icon::Close, "Close the search").clicked();
            let mut forward = widgets::icon_button(ui, Icon::Down, "Next hit").clicked();
            let mut back = widgets::icon_button(ui, Icon::Up, "Previous hit").clicked();
            let at = self.hits().iter().position(|id| Some(*id) == cursor.selection());
            let count = wording::grouped(self.hits().len());
            let tally = match (at, self.hits()) {
                (Some(at), _) => format!("{} of {count}", at + 1),
                (_, [only]) if cursor.node(*only).is_none() => "other step".to_owned(),
                _ => format!("{count} found"),
            };
            ui.add_sized([68.0, 22.0], egui::Label::new(egui::RichText::new(tally).weak()));
            let field = ui
                .allocate_ui(egui::vec2(190.0, 22.0), |ui| {
                    widgets::search_field(ui, &mut self.text, "t42, opcode or regex")
                })
                .inner;

            let (enter, shift, escape) = ui.input(|input| {
                (
                    input.key_pressed(Key::Enter),
                    input.modifiers.shift,
                    input.key_pressed(Key::Escape),
                )
            });
            if field.lost_focus() {
                self.is_open &= !escape;
                self.wants_focus |= enter;
                (forward, back) = (forward || enter && !shift, back || enter && shift);
            }
            if std::mem::take(&mut self.wants_focus) {
                field.request_focus();
            }
            if field.changed() {
                ui.ctx().request_repaint();
            }
            let (dag, text) = (cursor.shared_dag(), self.text.trim().to_owned());
            let recording = Arc::clone(cursor.recording());
            let question = (cursor.key(), cursor.step_index(), text.clone());
            let answer =
                self.found.ask(ui.ctx(), question, move |_| Ok(find(&recording, &dag, &text)));
            self.goes_back = (forward || back).then_some(back).or(self.goes_back);
            let asked = self.goes_back.take_if(|_| answer.is_some());

            let hits = self.hits();
            if let Some(back) = asked.filter(|_| !hits.is_empty()) {
                let next =
                    if back { at.unwrap_or(0) + hits.len() - 1 } else { at.map_or(0, |at| at + 1) };
                actions.push(Action::Reveal(hits[next % hits.len()]));
                // With one hit the search is over, and the keys go back to stepping.
                self.is_open &= hits.len() > 1;
            }
        });
    }
}

/// A label that is not in `dag` is looked for at the other steps.
fn find(recording: &Recording, dag: &Dag, text: &str) -> Vec<NodeId> {
    if text.is_empty() {
        return Vec::new();
    }
    let is_label = text.strip_prefix('t').is_some_and(|number| number.parse::<u32>().is_ok());
    let elsewhere = || is_label.then(|| first_labelled(recording, text))?;
    if let Some(id) = dag.find(text).or_else(elsewhere) {
        return vec![id];
    }
    // What is no regular expression, such as `load<(load`, is looked for as it is.
    let build = |pattern: &str| RegexBuilder::new(pattern).case_insensitive(true).build();
    let Ok(pattern) = build(text).or_else(|_| build(&regex::escape(text))) else {
        return Vec::new();
    };
    dag.listed_nodes()
        .into_iter()
        .filter(|id| dag.line(*id).is_some_and(|line| pattern.is_match(&line)))
        .collect()
}
