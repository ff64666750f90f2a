//! The functions and their blocks. A function with one DAG takes one row.

use std::collections::HashSet;

use dagscope_trace::{Recording, Severity, Trace, demangled, demangled_label};
use egui::{Frame, Margin, Ui, vec2};

use crate::window::action::{Action, Actions};
use crate::window::model::cursor::Cursor;
use crate::window::model::pass_cursor::{PassCursor, PassTarget};
use crate::window::ui::list::{self, List};
use crate::window::ui::theme::{self, Colors, ROW_HEIGHT};
use crate::window::ui::widgets::{self, INSET};
use crate::wording;

/// With more DAGs than this, the list gets a search field.
const SEARCHABLE: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum RowKind {
    Function,
    Block,
    OnlyBlock,
    /// A function with no graph. Its `dag` counts on through the trace's passes.
    OnlyPasses,
}

struct Row {
    kind: RowKind,
    dag: usize,
    severity: Option<Severity>,
}

#[derive(Default)]
pub struct DagList {
    list: List,
    search: String,
    rows: Vec<Row>,
    /// The trace and the search that `rows` are for.
    built_for: Option<(u64, String)>,
}

impl DagList {
    /// Takes as much height as its rows need, up to `max_height`.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cursor: &Cursor,
        pass: Option<&PassCursor>,
        max_height: f32,
        actions: &mut Actions,
    ) {
        let (trace, mut is_entered) = (cursor.trace(), false);
        Frame::new().inner_margin(Margin { left: 8, right: 8, top: 8, bottom: 4 }).show(ui, |ui| {
            if trace.recordings.len().max(trace.passes.len()) > SEARCHABLE {
                let field = widgets::search_field(ui, &mut self.search, "Find a function or block");
                is_entered =
                    field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter));
            } else {
                self.search.clear();
                Frame::new()
                    .inner_margin(Margin::symmetric(4, 2))
                    .show(ui, |ui| widgets::caption(ui, "Functions"));
            }
        });
        let key = (cursor.key().trace, self.search.to_lowercase());
        if self.built_for.as_ref() != Some(&key) {
            self.rows = rows(trace, &key.1);
            self.built_for = Some(key);
        }

        if is_entered && !self.search.is_empty() {
            let is_exact = |row: &&Row| {
                trace
                    .recordings
                    .get(row.dag)
                    .is_some_and(|it| demangled(&it.function).eq_ignore_ascii_case(&self.search))
            };
            actions.queue.extend(
                self.rows
                    .iter()
                    .find(is_exact)
                    .or(self.rows.first())
                    .map(|row| to_row(row, trace, pass)),
            );
        }
        let of_passes = pass
            .filter(|at| at.passes.function != cursor.recording().function || !cursor.has_graph());
        let of_passes = of_passes
            .and_then(|at| trace.passes.iter().position(|it| it.function == at.passes.function));
        let current = of_passes.map_or(cursor.dag_index(), |index| trace.recordings.len() + index);
        let first = self.rows.partition_point(|row| row.dag < current);
        let is_current = |row: &Row| row.dag == current && row.kind != RowKind::Function;
        self.list.follow(
            (first..self.rows.len().min(first + 2)).find(|index| is_current(&self.rows[*index])),
        );
        let height = (self.rows.len() as f32).min((max_height / ROW_HEIGHT).floor()) * ROW_HEIGHT;
        ui.allocate_ui(vec2(ui.available_width(), height), |ui| {
            self.list.show(ui, "functions", self.rows.len(), ROW_HEIGHT, |ui, index, place| {
                let row = &self.rows[index];
                let response = match trace.recordings.get(row.dag) {
                    Some(recording) => show_row(ui, index, place, row, recording, is_current(row)),
                    None => passes_row(
                        ui,
                        index,
                        place,
                        row,
                        &trace.passes[row.dag - trace.recordings.len()].function,
                        is_current(row),
                    ),
                };
                actions.on_click(&response, || to_row(row, trace, pass));
            });
        });
    }
}

fn to_row(row: &Row, trace: &Trace, pass: Option<&PassCursor>) -> Action {
    let Some(index) = row.dag.checked_sub(trace.recordings.len()) else {
        return Action::ShowDag(row.dag);
    };
    Action::ShowPasses(
        trace.passes[index].function.clone(),
        pass.map_or(PassTarget::AfterSelection, |at| PassTarget::Named(at.name())),
    )
}

fn passes_row(
    ui: &Ui,
    index: usize,
    place: egui::Rect,
    row: &Row,
    function: &str,
    current: bool,
) -> egui::Response {
    let name = if function.is_empty() { "(no name)".into() } else { demangled(function) };
    let (response, room) =
        (list::row(ui, index, place, current, &name), place.shrink2(vec2(INSET, 0.0)));
    let room = row.severity.map_or(room, |severity| list::severity_dot(ui, room, severity));
    widgets::paint_left(
        ui,
        room,
        &name,
        theme::bold(theme::BODY_SIZE),
        if current { Colors::of(ui).strong } else { Colors::of(ui).text },
    );
    response
}

fn show_row(
    ui: &Ui,
    index: usize,
    place: egui::Rect,
    row: &Row,
    recording: &Recording,
    current: bool,
) -> egui::Response {
    let colors = Colors::of(ui);
    let function = match &*recording.function {
        "" => format!("DAG {}", row.dag).into(),
        name => demangled(name),
    };
    let block = match (&*recording.block, recording.block_number) {
        ("", Some(number)) => format!("%bb.{number}"),
        (name, _) => demangled_label(name).into_owned(),
    };
    let name = if row.kind == RowKind::Function {
        function.to_string()
    } else {
        format!("{function} {block}")
    };
    let response = list::row(ui, index, place, current, name.trim_end());
    let mut room = place.shrink2(vec2(INSET, 0.0));
    if let Some(severity) = row.severity {
        room = list::severity_dot(ui, room, severity);
    } else if row.kind != RowKind::Function {
        let steps = wording::grouped(recording.step_count());
        room = widgets::paint_right(ui, room, &steps, theme::small(), colors.weak);
    }
    let ink = if current { colors.strong } else { colors.text };
    if row.kind == RowKind::Block {
        widgets::paint_left(ui, room.with_min_x(room.left() + INSET), &block, theme::body(), ink);
    } else {
        room = widgets::paint_left(ui, room, &function, theme::bold(theme::BODY_SIZE), ink);
    }
    if row.kind == RowKind::OnlyBlock {
        widgets::paint_left(ui, room, &block, theme::body(), colors.weak);
    }
    response.on_hover_ui(|ui| {
        widgets::prose(ui, &name);
        let steps = wording::counted(recording.step_count(), "step");
        widgets::note(ui, &format!("DAG {}, {steps}", row.dag));
    })
}

fn rows(trace: &Trace, search: &str) -> Vec<Row> {
    let mut severities = vec![None; trace.recordings.len()];
    // Errors come first, so going backwards leaves the worst.
    for finding in trace.findings.iter().rev() {
        if let Some(slot) = finding.dag.and_then(|dag| severities.get_mut(dag)) {
            *slot = Some(finding.severity);
        }
    }
    let has = |name: &str| {
        search.is_empty()
            || demangled_label(name).to_lowercase().contains(search)
            || name.to_lowercase().contains(search)
    };
    let mut rows = Vec::new();
    let mut start = 0;
    for function in
        trace.recordings.chunk_by(|a, b| a.function == b.function && !a.function.is_empty())
    {
        let whole = has(&function[0].function);
        let dags: Vec<usize> = (start..start + function.len())
            .filter(|dag| whole || has(&trace.recordings[*dag].block))
            .collect();
        start += function.len();
        let kind = if function.len() == 1 { RowKind::OnlyBlock } else { RowKind::Block };
        if let (RowKind::Block, Some(&dag)) = (kind, dags.first()) {
            rows.push(Row { kind: RowKind::Function, dag, severity: None });
        }
        rows.extend(dags.iter().map(|&dag| Row { kind, dag, severity: severities[dag] }));
    }
    let drawn: HashSet<&str> =
        trace.recordings.iter().map(|recording| &*recording.function).collect();
    for (dag, passes) in (start..)
        .zip(&trace.passes)
        .filter(|(_, it)| !drawn.contains(&*it.function) && has(&it.function))
    {
        let finding = trace
            .findings
            .iter()
            .find(|finding| finding.function.as_ref() == Some(&passes.function));
        rows.push(Row {
            kind: RowKind::OnlyPasses,
            dag,
            severity: finding.map(|finding| finding.severity),
        });
    }
    rows
}
