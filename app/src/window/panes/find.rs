//! Searching the text of the open pane.

use dagscope_trace::Text;
use egui::text::CCursor;
use egui::{Galley, Key, Painter, Pos2, Rect, Ui};

use super::content::Content;
use crate::window::action::Actions;
use crate::window::command::Command;
use crate::window::ui::icons::Icon;
use crate::window::ui::theme::Colors;
use crate::window::ui::widgets;
use crate::wording::grouped;

#[derive(Default)]
pub struct TextFind {
    is_open: bool,
    wants_focus: bool,
    typed: String,
    /// The lines that hold it, whatever its case, and the text and the words that they are for.
    lines: Vec<usize>,
    found_in: (Text, String),
    at: usize,
}

impl TextFind {
    pub fn open(&mut self) {
        (self.is_open, self.wants_focus) = (true, true);
    }

    /// The line of the match that the user is at.
    pub fn current(&self) -> Option<usize> {
        self.lines.get(self.at).copied().filter(|_| self.is_open)
    }

    /// Adds itself from the right.
    pub fn show(&mut self, ui: &mut Ui, content: &Content, actions: &mut Actions) {
        if !self.is_open {
            return actions.icon(ui, Command::FindText, Icon::Search);
        }
        let wanted = self.typed.to_ascii_lowercase();
        if !Text::ptr_eq(&self.found_in.0, &content.text) || self.found_in.1 != wanted {
            let has_it = |line: &usize| {
                !wanted.is_empty() && content.line(*line).to_ascii_lowercase().contains(&wanted)
            };
            self.lines = (0..content.line_count()).filter(has_it).collect();
            // The search begins at the function in view.
            self.at = Some(self.lines.partition_point(|line| *line < content.home.unwrap_or(0)))
                .filter(|at| *at < self.lines.len())
                .unwrap_or(0);
            self.found_in = (content.text.clone(), wanted);
        }
        let mut steps = [(Icon::Down, "Next match", 1), (Icon::Up, "Previous match", -1)]
            .map(|(icon, name, by)| {
                isize::from(widgets::icon_button(ui, icon, name).clicked()) * by
            })
            .iter()
            .sum::<isize>();
        match self.lines.len() {
            _ if self.typed.is_empty() => {}
            0 => drop(ui.weak("none")),
            count => drop(ui.weak(format!("{} of {}", grouped(self.at + 1), grouped(count)))),
        }
        let field = ui
            .allocate_ui(egui::vec2(170.0, 22.0), |ui| {
                widgets::search_field(ui, &mut self.typed, "Find in this text")
            })
            .inner;
        let (enter, shift, escape) = ui.input(|input| {
            (input.key_pressed(Key::Enter), input.modifiers.shift, input.key_pressed(Key::Escape))
        });
        if field.lost_focus() && enter {
            (steps, self.wants_focus) = (if shift { -1 } else { 1 }, true);
        }
        self.is_open = !(field.lost_focus() && escape);
        if std::mem::take(&mut self.wants_focus) {
            field.request_focus();
        }
        if field.changed() {
            ui.ctx().request_repaint();
        }
        self.at = (self.at.cast_signed() + steps)
            .rem_euclid(self.lines.len().max(1).cast_signed())
            .cast_unsigned();
    }

    /// Tints the matches in a line that is about to be painted at `corner`.
    pub fn paint(
        &self,
        painter: &Painter,
        galley: &Galley,
        corner: Pos2,
        line: usize,
        colors: &Colors,
    ) {
        if !self.is_open || self.lines.binary_search(&line).is_err() {
            return;
        }
        let (text, strength) = (
            galley.text().to_ascii_lowercase(),
            if self.current() == Some(line) { 0.55 } else { 0.22 },
        );
        for (start, found) in text.match_indices(&self.found_in.1) {
            let [left, right] = [start, start + found.len()].map(|end| {
                corner.x + galley.pos_from_cursor(CCursor::new(text[..end].chars().count())).left()
            });
            painter.rect_filled(
                Rect::from_x_y_ranges(left..=right, corner.y..=corner.y + galley.size().y),
                2,
                colors.changed.gamma_multiply(strength),
            );
        }
    }
}
