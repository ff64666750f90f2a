//! The right panel: the finding and the step, and under them the selected node.

use egui::{Frame, Margin, Panel, RichText, ScrollArea, Ui};

use super::node_view::NodeView;
use super::{diagnostics, findings, pass_view, step_view};
use crate::window::action::Actions;
use crate::window::model::cursor::Cursor;
use crate::window::model::pass_cursor::PassCursor;
use crate::window::model::patterns::PatternSource;
use crate::window::model::proofs::Proofs;
use crate::window::ui::theme::Colors;
use crate::window::ui::widgets::{self, INSET};

pub fn show(
    ui: &mut Ui,
    node: &mut NodeView,
    cursor: &Cursor,
    proofs: &Proofs,
    patterns: &mut PatternSource,
    actions: &mut Actions,
) {
    if cursor.has_selection() {
        let height = ui.available_height();
        let panel = Panel::bottom(widgets::panel_id(ui, "node")).resizable(true).frame(Frame::NONE);
        panel
            .default_size((height / 2.0).min(460.0))
            .size_range(100.0..=(height - 80.0).max(100.0))
            .show(ui, |ui| {
                let margin = Margin { left: INSET as i8, right: 6, top: 8, bottom: 4 };
                Frame::new().inner_margin(margin).show(ui, |ui| node.heading(ui, cursor, actions));
                scrolled(ui, "node", 0, |ui| node.show(ui, cursor, patterns, actions));
            });
    }
    scrolled(ui, "step", 10, |ui| findings_and_step(ui, cursor, proofs, patterns, actions));
}

/// In place of all that, while a function's passes are on show.
pub fn of_pass(
    ui: &mut Ui,
    at: &PassCursor,
    cursor: &Cursor,
    finding: Option<usize>,
    actions: &mut Actions,
) {
    scrolled(ui, "pass", 10, |ui| {
        if let Some(index) = finding {
            findings::card(ui, cursor, &cursor.trace().findings[index], actions);
            ui.add_space(2.0);
        }
        findings::others(ui, cursor, finding, actions);
        pass_view::show(ui, at, cursor, actions);
    });
}

fn findings_and_step(
    ui: &mut Ui,
    cursor: &Cursor,
    proofs: &Proofs,
    patterns: &mut PatternSource,
    actions: &mut Actions,
) {
    // Flags are suggested when much of the input was not traced, which must not be missed.
    let mut messages = cursor.trace().diagnostics.iter();
    if cursor.has_graph()
        && let Some(message) = messages.find(|message| !message.suggested_arguments.is_empty())
    {
        widgets::card(Colors::of(ui).severity(message.severity))
            .show(ui, |ui| diagnostics::show(ui, message, actions));
    }
    let here = cursor.finding_on_show();
    if let Some(index) = here {
        findings::card(ui, cursor, &cursor.trace().findings[index], actions);
        ui.add_space(2.0);
    }
    findings::others(ui, cursor, here, actions);
    step_view::show(ui, cursor, proofs, patterns, actions);
    if cursor.has_graph() && !cursor.has_selection() {
        ui.add_space(10.0);
        let hint = "Click a node for its history, and for why no other pattern matches it.";
        ui.label(RichText::new(hint).small().weak());
    }
}

fn scrolled(ui: &mut Ui, name: &str, top: i8, add_contents: impl FnOnce(&mut Ui)) {
    let margin = Margin { top, ..Margin::same(INSET as i8) };
    let area = ScrollArea::vertical().id_salt(name).auto_shrink(false).content_margin(margin);
    area.show(ui, |ui| {
        ui.spacing_mut().interact_size.y = 18.0;
        add_contents(ui);
    });
}
