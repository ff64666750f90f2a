//! The text panes under the timeline, linked to the step and the selection.

mod content;
mod debug_info;
mod files;
mod find;
mod links;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use dagscope_core::Error;
use dagscope_trace::{FileRole, FunctionPasses, Location, NodeId, SourceFile, Text};
use egui::{Button, Rect, Role, Sense, Ui, WidgetInfo, vec2};

use self::content::Content;
pub use self::debug_info::{is_for_a_debugger, without_debug_info};
pub use self::files::CodeFile;
use self::files::Files;
use self::find::TextFind;
use self::links::Highlight;
use super::action::{Action, Actions};
use super::command::Command;
use super::model::cursor::{Cursor, DagKey};
use super::model::passes::Passes;
use super::model::settings::Pane;
use super::ui::icons::Icon;
use super::ui::list::List;
use super::ui::theme::{self, Colors};
use super::ui::{syntax, widgets};
use crate::wording;

pub const TABS_HEIGHT: f32 = 28.0;
const LINE_HEIGHT: f32 = 17.0;

const TABS: [(Pane, &str); 10] = [
    (Pane::Source, "Source"),
    (Pane::Ir, "IR"),
    (Pane::Log, "Log"),
    (Pane::DagText, "DAG text"),
    (Pane::Schedule, "Schedule"),
    (Pane::MachineCode, "Block's instructions"),
    (Pane::MachineIr, "Function's MIR"),
    (Pane::Assembly, "Assembly"),
    (Pane::CompilerOutput, "Compiler output"),
    (Pane::Code, "Code"),
];

/// All that a pane's text depends on.
#[derive(Clone, PartialEq)]
struct ContentKey {
    pane: Pane,
    trace: u64,
    dag: Option<usize>,
    step: Option<usize>,
    file: (Text, u64),
    shows_debug_info: bool,
}

#[derive(Default)]
pub struct Panes {
    files: Files,
    /// Where the cursor was when the source last followed it.
    followed: Option<(DagKey, usize, Option<NodeId>)>,
    shows_debug_info: bool,
    /// Whether the IR is shown as selection saw it, and for which trace `files` has that.
    shows_selected_ir: bool,
    selected_ir_for: Option<(u64, Text)>,
    /// A line that was asked for, counted from 1; it is lit until the cursor moves.
    asked: Option<u32>,
    content: Content,
    content_for: Option<ContentKey>,
    highlights: BTreeMap<usize, Highlight>,
    highlights_for: Option<(DagKey, usize, Option<NodeId>)>,
    pub find: TextFind,
    /// Whether the pointer is over an open pane.
    pub is_pointed_at: bool,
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
        panes.find(|pane| content::exists(*pane, cursor, &self.files))
    }

    pub fn wants_selected_ir(&self, cursor: &Cursor) -> bool {
        self.shows_selected_ir
            && self.selected_ir_for
                != Some((cursor.key().trace, cursor.recording().function.clone()))
    }

    pub fn take_selected_ir(
        &mut self,
        cursor: &Cursor,
        passes: Result<Arc<FunctionPasses>, Error>,
    ) -> Result<(), Error> {
        self.show_selected_ir(passes.is_ok());
        self.files.selected_ir = Some(passes?);
        self.selected_ir_for = Some((cursor.key().trace, cursor.recording().function.clone()));
        Ok(())
    }

    fn show_selected_ir(&mut self, is_on: bool) {
        (self.shows_selected_ir, self.selected_ir_for, self.files.selected_ir, self.content_for) =
            (is_on, None, None, None);
    }

    pub fn go_to_line(&mut self, line: u32) {
        if self.shows_selected_ir {
            self.show_selected_ir(false);
        }
        self.asked = Some(line);
        self.highlights_for = None;
    }

    pub fn show_code(&mut self, file: CodeFile, line: u32) {
        self.files.code = file;
        self.content_for = None;
        self.go_to_line(line);
    }

    /// Whether the file of this place in the program was found.
    pub fn show_source(&mut self, cursor: &Cursor, place: &Location) -> bool {
        let is_found = self.files.source.turn_to(cursor, place);
        if let Some(line) = self.files.source.shown.as_ref().and_then(|it| it.line_of(place)) {
            self.go_to_line(line);
        }
        is_found
    }

    /// To be called before anything is asked of the panes in a frame.
    pub fn follow(&mut self, cursor: &Cursor) {
        let place = Some((cursor.key(), cursor.step_index(), cursor.selection()));
        let before = std::mem::replace(&mut self.followed, place);
        if before != place {
            self.files.source.follow(cursor);
        }
        if before.is_some_and(|(key, ..)| key.trace != cursor.key().trace) {
            self.files.code.read_again();
        }
    }

    /// The file that a pane shows, if it is one that can be edited.
    fn path_of(&self, pane: Pane, cursor: &Cursor) -> Option<PathBuf> {
        let (trace, code) = (cursor.trace(), &self.files.code);
        let stored = |file: &SourceFile| PathBuf::from(&*file.name);
        match pane {
            Pane::Source => self.files.source.shown.as_ref().map(|source| source.path.clone()),
            Pane::Code if let Some((path, _)) = &code.on_disk => Some(path.clone()),
            Pane::Code => trace.file(&code.name).map(stored),
            Pane::Ir if trace.file_with_role(FileRole::Source).is_none() => {
                trace.files.first().map(stored)
            }
            _ => None,
        }
    }

    /// The tabs and, under them, the open pane.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        open: Option<Pane>,
        cursor: &Cursor,
        actions: &mut Actions,
    ) {
        self.is_pointed_at = open.is_some() && ui.rect_contains_pointer(ui.max_rect());
        ui.spacing_mut().item_spacing.y = 0.0;
        let margin = egui::Margin { left: 8, right: 8, top: 2, bottom: 3 };
        egui::Frame::new().inner_margin(margin).show(ui, |ui| self.tabs(ui, open, cursor, actions));
        if let Some(pane) = open {
            self.text(ui, pane, cursor, actions);
        }
    }

    fn tabs(&mut self, ui: &mut Ui, open: Option<Pane>, cursor: &Cursor, actions: &mut Actions) {
        let tabs: Vec<_> =
            TABS.iter().filter(|(pane, _)| content::exists(*pane, cursor, &self.files)).collect();
        let code =
            Path::new(&*self.files.code.name).file_name().unwrap_or_default().display().to_string();
        let mut clicked = None;
        let left = |ui: &mut Ui| {
            for &(pane, name) in tabs {
                let name = if pane == Pane::Code { &code } else { name };
                if ui.add(Button::selectable(open == Some(pane), name)).clicked() {
                    clicked = Some(pane);
                }
            }
        };
        ui.spacing_mut().item_spacing.x = 2.0;
        widgets::sides(ui, left, |ui| match open {
            Some(pane) => self.buttons(ui, pane, cursor, actions),
            None if actions.state(Command::Passes).on == Some(true) => {
                drop(ui.weak("press ? for the keys "))
            }
            None => {
                let nodes = wording::counted(cursor.dag().nodes().len(), "node");
                ui.weak(format!("{nodes}   ·   press ? for the keys "));
            }
        });
        if let Some(pane) = clicked {
            actions.push(Action::ShowPane(if open == Some(pane) { None } else { Some(pane) }));
        }
    }

    fn buttons(&mut self, ui: &mut Ui, pane: Pane, cursor: &Cursor, actions: &mut Actions) {
        if cursor.has_graph() || !cursor.trace().passes.is_empty() {
            let close = widgets::icon_button(ui, Icon::Close, "Close the pane");
            actions.on_click(&close, || Action::ShowPane(None));
        }
        let copy =
            widgets::icon_button(ui, Icon::Copy, "Copy this text").on_hover_text("Copy this text");
        actions.on_click(&copy, || Action::Copy(self.content.text.to_string()));
        self.find.show(ui, &self.content, actions);
        if let Some(path) = self.path_of(pane, cursor) {
            let edit = widgets::icon_button(ui, Icon::Edit, "Edit this file");
            if edit.on_hover_text("Open in editor").clicked() {
                let line = self.main_line().map_or(1, |line| line as u32 + 1);
                actions.push(Action::Edit(path.clone(), line));
            }
            if pane == Pane::Source {
                let name = path.file_name().unwrap_or_default().display().to_string();
                ui.weak(name).on_hover_text(path.display().to_string());
            }
        }
        if pane == Pane::Ir
            && cursor.has_graph()
            && Passes::exist(cursor.trace(), &cursor.recording().function)
        {
            let button = ui.add(Button::selectable(self.shows_selected_ir, "As selection saw it"));
            if button.on_hover_text("The function after llc's IR passes.").clicked() {
                self.show_selected_ir(!self.shows_selected_ir);
                ui.ctx().request_repaint();
            }
        }
        if self.content.has_debug_info {
            let button = ui.toggle_value(&mut self.shows_debug_info, "Debug info");
            button.on_hover_text(
                "Shows the DBG_* instructions and the locations, which are folded away.",
            );
        }
    }

    fn text(&mut self, ui: &mut Ui, pane: Pane, cursor: &Cursor, actions: &mut Actions) {
        self.refresh(pane, cursor);
        let area = ui.available_rect_before_wrap();
        if ui.rect_contains_pointer(area) {
            self.left -= ui.input(|input| input.smooth_scroll_delta().x);
        }
        self.left = self.left.clamp(0.0, (self.widest - area.width() + 100.0).max(0.0));
        self.list.follow(self.find.current().or(self.main_line()));

        let Self { content, files, highlights, find, list, left, widest, .. } = self;
        let is_like_c =
            matches!(pane, Pane::Source) || pane == Pane::Code && files.code.on_disk.is_some();
        let colored = if is_like_c { syntax::highlight_c } else { syntax::highlight };
        let gutter = 22.0 + 7.0 * content.line_count().max(10).ilog10() as f32 + 7.0;
        list.show(ui, "text", content.line_count(), LINE_HEIGHT, |ui, index, place| {
            let response = ui.interact(place, ui.scope_id().with(index), Sense::CLICK);
            response.widget_info(|| {
                WidgetInfo::labeled(Role::Button, true, content.line(index).trim())
            });
            if response.clicked() {
                actions.queue.extend(links::follow(pane, content, files, index, cursor));
            }
            let highlight = highlights.get(&index).copied();
            paint_ground(ui, place, gutter, index, highlight, response.hovered());
            let galley = ui.painter().layout_job(colored(content.line(index), Colors::of(ui)));
            *widest = widest.max(galley.size().x);
            let at = place.left_center() + vec2(gutter - *left, -galley.size().y / 2.0);
            let painter = ui.painter_at(place.with_min_x(place.left() + gutter - 2.0));
            find.paint(&painter, &galley, at, index, Colors::of(ui));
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
        let is_file = matches!(pane, Pane::Ir | Pane::Log | Pane::Code | Pane::Source);
        let key = ContentKey {
            pane,
            trace: cursor.key().trace,
            dag: (!is_file).then_some(cursor.dag_index()),
            step: (pane == Pane::DagText).then_some(cursor.step_index()),
            file: (
                self.files.code.name.clone(),
                if pane == Pane::Source { self.files.source.turn } else { 0 },
            ),
            shows_debug_info: self.shows_debug_info,
        };
        let old = self.content_for.replace(key.clone());
        if old.as_ref() != Some(&key) {
            self.content = Content::of(pane, cursor, &self.files, self.shows_debug_info);
            self.highlights_for = None;
            if old.is_none_or(|old| old.pane != pane) {
                self.list = List::default();
                self.widest = 0.0;
            }
        }
        let place = Some((cursor.key(), cursor.step_index(), cursor.selection()));
        if std::mem::replace(&mut self.highlights_for, place) != place {
            let rule = cursor.step().and_then(|step| step.cause.location.as_ref());
            let rule = rule.filter(|rule| pane == Pane::Code && rule.file == self.files.code.name);
            self.highlights = match self.asked.take().or(rule.map(|rule| rule.line)) {
                Some(line) => {
                    BTreeMap::from([(line.saturating_sub(1) as usize, Highlight::Selected)])
                }
                None => links::highlights(pane, &self.content, &self.files, cursor),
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
        Some(Highlight::HasNodes) if !hovered => (egui::Color32::TRANSPARENT, "·", colors.text),
        Some(Highlight::HasNodes) | None => {
            (colors.control.gamma_multiply(if hovered { 0.5 } else { 0.0 }), "", colors.weak)
        }
    };
    ui.painter().rect_filled(place, 0, fill);
    let margin = place.with_max_x(place.left() + gutter - 4.0);
    widgets::paint_right(ui, margin, sign, theme::code(), ink);
    let margin = margin.with_max_x(margin.right() - 10.0);
    widgets::paint_right(ui, margin, &(index + 1).to_string(), egui::FontId::monospace(10.5), ink);
}
