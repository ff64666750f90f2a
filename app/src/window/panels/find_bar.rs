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

enum Direction {
    Next,
    Previous,
}

#[derive(Default)]
pub struct FindBar {
    pub is_open: bool,
    wants_focus: bool,
    text: String,
    /// The hit that the user has asked for, while the search is still running.
    wanted: Option<Direction>,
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
        widgets::floating(ui).show(ui, |ui| self.controls(ui, cursor));
        let dag = Arc::clone(cursor.dag());
        let recording = Arc::clone(cursor.recording());
        let text = self.text.trim().to_owned();
        let question = (cursor.key(), cursor.step_index(), text.clone());
        if self.found.ask(ui.ctx(), question, move |_| Ok(find(&recording, &dag, &text))).is_some()
            && let Some(direction) = self.wanted.take()
        {
            self.go_to_hit(direction, cursor, actions);
        }
    }

    fn controls(&mut self, ui: &mut Ui, cursor: &Cursor) {
        ui.spacing_mut().item_spacing.x = 0.0;
        self.is_open &= !widgets::icon_button(ui, Icon::Close, "Close the search").clicked();
        if widgets::icon_button(ui, Icon::Down, "Next hit").clicked() {
            self.wanted = Some(Direction::Next);
        }
        if widgets::icon_button(ui, Icon::Up, "Previous hit").clicked() {
            self.wanted = Some(Direction::Previous);
        }
        let count = wording::grouped(self.hits().len());
        let tally = match (self.selected_hit(cursor), self.hits()) {
            (Some(at), _) => format!("{} of {count}", at + 1),
            (_, [only]) if cursor.node(*only).is_none() => "other step".to_owned(),
            _ => format!("{count} found"),
        };
        ui.add_sized([68.0, 22.0], egui::Label::new(egui::RichText::new(tally).weak()));
        let add_field =
            |ui: &mut Ui| widgets::search_field(ui, &mut self.text, "t42, opcode or regex");
        let field = ui.allocate_ui(egui::vec2(190.0, 22.0), add_field).inner;

        if field.lost_focus() {
            self.is_open &= !ui.input(|input| input.key_pressed(Key::Escape));
            if ui.input(|input| input.key_pressed(Key::Enter)) {
                let shift = ui.input(|input| input.modifiers.shift);
                self.wanted = Some(if shift { Direction::Previous } else { Direction::Next });
                self.wants_focus = true;
            }
        }
        if std::mem::take(&mut self.wants_focus) {
            field.request_focus();
        }
        if field.changed() {
            ui.ctx().request_repaint();
        }
    }

    fn selected_hit(&self, cursor: &Cursor) -> Option<usize> {
        self.hits().iter().position(|id| Some(*id) == cursor.selection())
    }

    fn go_to_hit(&mut self, direction: Direction, cursor: &Cursor, actions: &mut Actions) {
        let (hits, at) = (self.hits(), self.selected_hit(cursor));
        if hits.is_empty() {
            return;
        }
        let next = match direction {
            Direction::Next => at.map_or(0, |at| at + 1),
            Direction::Previous => at.unwrap_or(0) + hits.len() - 1,
        };
        actions.push(Action::Reveal(hits[next % hits.len()]));
        // With one hit the search is over, and the keys go back to stepping.
        self.is_open &= hits.len() > 1;
    }
}

/// A label that is not in `dag` is looked for at the other steps.
fn find(recording: &Recording, dag: &Dag, text: &str) -> Vec<NodeId> {
    if text.is_empty() {
        return Vec::new();
    }
    let is_label = text.strip_prefix('t').is_some_and(|number| number.parse::<u32>().is_ok());
    let elsewhere = || if is_label { first_labelled(recording, text) } else { None };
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
