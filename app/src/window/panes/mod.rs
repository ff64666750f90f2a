//! The text panes under the timeline, linked to the step and the selection.

mod content;
mod links;

use std::collections::BTreeMap;
use std::path::Path;

use dagscope_trace::{NodeId, Text};
use egui::{Button, Rect, Role, Sense, Ui, WidgetInfo, vec2};

use self::content::Content;
use self::links::Highlight;
use super::action::{Action, Actions};
use super::model::cursor::{Cursor, DagKey};
use super::model::settings::Pane;
use super::ui::icons::Icon;
use super::ui::list::List;
use super::ui::theme::{self, Colors};
use super::ui::{syntax, widgets};
use crate::wording;

pub const TABS_HEIGHT: f32 = 28.0;
const LINE_HEIGHT: f32 = 17.0;

const TABS: [(Pane, &str); 9] = [
    (Pane::Ir, "IR"),
    (Pane::Log, "Log"),
    (Pane::DagText, "DAG text"),
    (Pane::Schedule, "Schedule"),
    (Pane::MachineCode, "Machine code"),
    (Pane::MachineIr, "Machine IR"),
    (Pane::Assembly, "Assembly"),
    (Pane::CompilerOutput, "Compiler output"),
    (Pane::Source, "Source"),
];

/// All that a pane's text depends on.
#[derive(Clone, PartialEq)]
struct ContentKey {
    pane: Pane,
    trace: u64,
    dag: Option<usize>,
    step: Option<usize>,
    file: Text,
}

#[derive(Default)]
pub struct Panes {
    /// The stored file that [`Pane::Source`] shows.
    pub file: Text,
    /// A line that was asked for, counted from 1; it is lit until the cursor moves.
    asked: Option<u32>,
    content: Content,
    content_for: Option<ContentKey>,
    highlights: BTreeMap<usize, Highlight>,
    highlights_for: Option<(DagKey, usize, Option<NodeId>)>,
    list: List,
    /// How far the text is scrolled sideways, and how far it could be.
    left: f32,
    widest: f32,
}

impl Panes {
    /// The pane to show for the one that the user chose: itself, or the first that this trace has.
    pub fn available(&self, wanted: Pane, cursor: &Cursor) -> Option<Pane> {
        let mut panes = [wanted, Pane::DagText, Pane::MachineCode, Pane::CompilerOutput]
            .into_iter()
            .chain(TABS.map(|tab| tab.0));
        panes.find(|pane| content::exists(*pane, cursor, &self.file))
    }

    pub fn go_to_line(&mut self, line: u32) {
        self.asked = Some(line);
        self.highlights_for = None;
    }

    /// The tabs and, under them, the open pane.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        open: Option<Pane>,
        cursor: &Cursor,
        actions: &mut Actions,
    ) {
        ui.spacing_mut().item_spacing.y = 0.0;
        let margin = egui::Margin { left: 8, right: 8, top: 2, bottom: 3 };
        egui::Frame::new().inner_margin(margin).show(ui, |ui| self.tabs(ui, open, cursor, actions));
        if let Some(pane) = open {
            self.text(ui, pane, cursor, actions);
        }
    }

    fn tabs(&self, ui: &mut Ui, open: Option<Pane>, cursor: &Cursor, actions: &mut Actions) {
        let tabs = TABS.iter().filter(|(pane, _)| content::exists(*pane, cursor, &self.file));
        let mut clicked = None;
        let left = |ui: &mut Ui| {
            for &(pane, name) in tabs {
                let file = Path::new(&*self.file).file_name().and_then(|name| name.to_str());
                let name = file.filter(|_| pane == Pane::Source).unwrap_or(name);
                if ui.add(Button::selectable(open == Some(pane), name)).clicked() {
                    clicked = Some(pane);
                }
            }
        };
        ui.spacing_mut().item_spacing.x = 2.0;
        widgets::sides(ui, left, |ui| match open {
            Some(pane) => self.buttons(ui, pane, cursor, actions),
            None => {
                let nodes = wording::counted(cursor.dag().nodes().len(), "node");
                ui.weak(format!("{nodes}   ·   press ? for the keys "));
            }
        });
        if let Some(pane) = clicked {
            actions.push(Action::ShowPane(if open == Some(pane) { None } else { Some(pane) }));
        }
    }

    fn buttons(&self, ui: &mut Ui, pane: Pane, cursor: &Cursor, actions: &mut Actions) {
        if cursor.has_graph() {
            let close = widgets::icon_button(ui, Icon::Down, "Close the pane");
            actions.on_click(&close, || Action::ShowPane(None));
        }
        let copy =
            widgets::icon_button(ui, Icon::Copy, "Copy this text").on_hover_text("Copy this text");
        actions.on_click(&copy, || Action::Copy(self.content.text.to_string()));
        let file = match pane {
            Pane::Source => cursor.trace().file(&self.file),
            Pane::Ir => cursor.trace().files.first(),
            _ => None,
        };
        if let Some(file) = file
            && widgets::icon_button(ui, Icon::Edit, "Edit this file")
                .on_hover_text("Open in editor")
                .clicked()
        {
            let line = self.main_line().map_or(1, |line| line as u32 + 1);
            actions.push(Action::Edit((*file.name).into(), line));
        }
    }

    fn text(&mut self, ui: &mut Ui, pane: Pane, cursor: &Cursor, actions: &mut Actions) {
        self.refresh(pane, cursor);
        let area = ui.available_rect_before_wrap();
        if ui.rect_contains_pointer(area) {
            self.left -= ui.input(|input| input.smooth_scroll_delta().x);
        }
        self.left = self.left.clamp(0.0, (self.widest - area.width() + 100.0).max(0.0));
        self.list.follow(self.main_line());

        let Self { content, highlights, list, left, widest, .. } = self;
        let gutter = 22.0 + 7.0 * content.line_count().max(10).ilog10() as f32 + 7.0;
        list.show(ui, "text", content.line_count(), LINE_HEIGHT, |ui, index, place| {
            let response = ui.interact(place, ui.scope_id().with(index), Sense::CLICK);
            response.widget_info(|| {
                WidgetInfo::labeled(Role::Button, true, content.line(index).trim())
            });
            if response.clicked() {
                actions.queue.extend(links::follow(pane, content, index, cursor));
            }
            let highlight = highlights.get(&index).copied();
            paint_ground(ui, place, gutter, index, highlight, response.hovered());
            let galley =
                ui.painter().layout_job(syntax::highlight(content.line(index), Colors::of(ui)));
            *widest = widest.max(galley.size().x);
            let at = place.left_center() + vec2(gutter - *left, -galley.size().y / 2.0);
            let painter = ui.painter_at(place.with_min_x(place.left() + gutter - 2.0));
            painter.galley(at, galley, Colors::of(ui).text);
        });
    }

    /// The first of the lines that are lit most strongly.
    fn main_line(&self) -> Option<usize> {
        self.highlights
            .iter()
            .rev()
            .max_by_key(|(_, highlight)| **highlight)
            .map(|(line, _)| *line)
            .or(self.content.home)
    }

    fn refresh(&mut self, pane: Pane, cursor: &Cursor) {
        let is_file = matches!(pane, Pane::Ir | Pane::Log | Pane::Source);
        let key = ContentKey {
            pane,
            trace: cursor.key().trace,
            dag: (!is_file).then_some(cursor.dag_index()),
            step: (pane == Pane::DagText).then_some(cursor.step_index()),
            file: self.file.clone(),
        };
        let old = self.content_for.replace(key.clone());
        if old.as_ref() != Some(&key) {
            self.content = Content::of(pane, cursor, &self.file);
            self.highlights_for = None;
            if old.is_none_or(|old| old.pane != pane) {
                self.list = List::default();
                self.widest = 0.0;
            }
        }
        let place = Some((cursor.key(), cursor.step_index(), cursor.selection()));
        if std::mem::replace(&mut self.highlights_for, place) != place {
            let rule = cursor.step().and_then(|step| step.cause.location.as_ref());
            let rule = rule.filter(|rule| pane == Pane::Source && rule.file == self.file);
            self.highlights = match self.asked.take().or(rule.map(|rule| rule.line)) {
                Some(line) => {
                    BTreeMap::from([(line.saturating_sub(1) as usize, Highlight::Selected)])
                }
                None => links::highlights(pane, &self.content, cursor),
            };
        }
    }
}

/// A line's number, and the tint and sign of its highlight.
fn paint_ground(
    ui: &Ui,
    place: Rect,
    gutter: f32,
    index: usize,
    highlight: Option<Highlight>,
    hovered: bool,
) {
    let colors = Colors::of(ui);
    let (fill, sign, ink) = match highlight {
        Some(Highlight::Selected) => (colors.selected, "", colors.accent),
        Some(Highlight::Step) => (colors.accent.gamma_multiply(0.13), "›", colors.accent),
        Some(Highlight::Added) => (colors.added.gamma_multiply(0.12), "+", colors.added),
        Some(Highlight::Changed) => (colors.changed.gamma_multiply(0.12), "Δ", colors.changed),
        Some(Highlight::Ready) => (colors.pink.gamma_multiply(0.1), "·", colors.pink),
        None => (colors.control.gamma_multiply(if hovered { 0.5 } else { 0.0 }), "", colors.weak),
    };
    ui.painter().rect_filled(place, 0, fill);
    let margin = place.with_max_x(place.left() + gutter - 4.0);
    widgets::paint_right(ui, margin, sign, theme::code(), ink);
    let margin = margin.with_max_x(margin.right() - 10.0);
    widgets::paint_right(ui, margin, &(index + 1).to_string(), egui::FontId::monospace(10.5), ink);
}
