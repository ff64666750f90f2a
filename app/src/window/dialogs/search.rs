//! The steps of every function that match a query, and how many there are of each kind.

use std::sync::Arc;

use dagscope_analysis::query::{self, Grouping};
use dagscope_core::{Error, Monitor};
use dagscope_trace::Trace;
use egui::{Ui, vec2};

use crate::window::action::{Action, Actions};
use crate::window::model::cursor::Cursor;
use crate::window::model::filter;
use crate::window::model::memo::Memo;
use crate::window::panels::step_list;
use crate::window::ui::list::{self, List};
use crate::window::ui::theme::{self, Colors, ROW_HEIGHT};
use crate::window::ui::widgets::{self, INSET};
use crate::wording;

/// Each way of counting, with the prefix of the query's word for it, if it has one.
const GROUPINGS: [(Grouping, &str, Option<&str>); 4] = [
    (Grouping::Rule, "Rule", Some("rule:")),
    (Grouping::Stage, "Stage", Some("stage:")),
    (Grouping::Opcode, "Opcode", Some("opcode:")),
    (Grouping::Function, "Function", None),
];

struct Found {
    /// Each hit's DAG and step.
    hits: Vec<(usize, usize)>,
    counts: Vec<(String, usize)>,
}

#[derive(Default)]
pub struct SearchDialog {
    text: String,
    grouping: usize,
    found: Memo<(u64, String, usize), Found>,
    hits: List,
    counts: List,
}

impl SearchDialog {
    pub fn new(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn show(&mut self, ui: &mut Ui, cursor: &Cursor, actions: &mut Actions) {
        let field = widgets::search_field(
            ui,
            &mut self.text,
            "type:i64, rule:shl, opcode:add, fn:visitADD, stage:combine",
        );
        field.on_hover_ui(step_list::syntax_help).request_focus();
        let (trace, text, grouping) =
            (Arc::clone(cursor.trace()), self.text.clone(), self.grouping);
        let question = (cursor.key().trace, text.clone(), grouping);
        let answer = self.found.ask(ui.ctx(), question, move |monitor| {
            search(&trace, &text, GROUPINGS[grouping].0, monitor)
        });
        let (found, status) = match answer {
            Some(Ok(found)) => (Some(found), wording::counted(found.hits.len(), "step")),
            Some(Err(error)) => (None, error.to_string()),
            None => (None, "Searching…".to_owned()),
        };

        let (width, height) =
            (ui.available_width(), (ui.ctx().content_rect().height() * 0.6).min(24.0 * ROW_HEIGHT));
        ui.horizontal_top(|ui| {
            ui.allocate_ui_with_layout(
                vec2(width * 0.62, height),
                egui::Layout::top_down(egui::Align::Min),
                |ui| {
                    ui.horizontal(|ui| ui.weak(status));
                    let hits = found.map_or(&[][..], |found| &found.hits);
                    self.hits.show(ui, "hits", hits.len(), ROW_HEIGHT, |ui, index, place| {
                        let (dag, step) = hits[index];
                        if hit_row(ui, index, place, cursor.trace(), dag, step) {
                            actions.queue.extend([
                                Action::GoTo { dag, step },
                                Action::SetFilter(self.text.clone()),
                            ]);
                            ui.close();
                        }
                    });
                },
            );
            ui.allocate_ui_with_layout(
                vec2(ui.available_width(), height),
                egui::Layout::top_down(egui::Align::Min),
                |ui| {
                    ui.horizontal(|ui| {
                        ui.spacing_mut().item_spacing.x = 2.0;
                        ui.weak(" Count by ");
                        for (index, (_, name, _)) in GROUPINGS.iter().enumerate() {
                            ui.selectable_value(&mut self.grouping, index, *name);
                        }
                    });
                    let counts = found.map_or(&[][..], |found| &found.counts);
                    self.counts.show(ui, "counts", counts.len(), ROW_HEIGHT, |ui, index, place| {
                        let (name, count) = &counts[index];
                        if count_row(ui, index, place, name, *count, counts[0].1)
                            && let Some(prefix) = GROUPINGS[grouping].2
                        {
                            let words =
                                name.split_whitespace().map(|word| format!(" {prefix}{word}"));
                            self.text =
                                (self.text.clone() + &words.collect::<String>()).trim().to_owned();
                        }
                    });
                },
            );
        });
    }
}

fn search(
    trace: &Trace,
    text: &str,
    grouping: Grouping,
    monitor: &Monitor,
) -> Result<Found, Error> {
    let query = filter::parse(text)?;
    let recordings = trace.recordings.iter().take_while(|_| !monitor.is_cancelled());
    let found: Vec<_> = recordings.map(|recording| (&**recording, query.find(recording))).collect();
    let hits = found
        .iter()
        .enumerate()
        .flat_map(|(dag, (_, steps))| steps.iter().map(move |step| (dag, *step)))
        .collect();
    let counts = query::count(
        found.iter().map(|(recording, steps)| (*recording, steps.as_slice())),
        grouping,
    );
    Ok(Found { hits, counts })
}

fn hit_row(
    ui: &Ui,
    row: usize,
    place: egui::Rect,
    trace: &Trace,
    dag: usize,
    index: usize,
) -> bool {
    let (colors, recording) = (Colors::of(ui), &trace.recordings[dag]);
    let Some(step) = recording.step(index) else { return false };
    let title = format!("{} {}", dagscope_trace::demangled(&recording.function), recording.block);
    let response =
        list::row(ui, row, place, false, &format!("{title}, step {index}: {}", step.cause.name));
    let room = place.shrink2(vec2(INSET, 0.0));
    let (first, room) = room.split_left_right_at_x(room.left() + 170.0);
    let first = widgets::paint_right(
        ui,
        first.with_max_x(first.right() - 10.0),
        &index.to_string(),
        theme::small(),
        colors.weak,
    );
    widgets::paint_left(ui, first, &title, theme::body(), colors.weak);
    let stage = recording.stage_of(index);
    let room = widgets::paint_right(ui, room, stage.name(), theme::small(), colors.stage(stage));
    let room = widgets::paint_left(ui, room, &step.cause.name, theme::body(), colors.text);
    widgets::paint_left(
        ui,
        room,
        &step_list::subject(recording, step),
        theme::small(),
        colors.weak,
    );
    response.clicked()
}

fn count_row(
    ui: &Ui,
    row: usize,
    place: egui::Rect,
    name: &str,
    count: usize,
    most: usize,
) -> bool {
    let colors = Colors::of(ui);
    let response = list::row(ui, row, place, false, &format!("{name}: {count}"));
    let bar = place.shrink2(vec2(4.0, 2.0));
    let bar = bar.with_max_x(bar.left() + bar.width() * count as f32 / most as f32);
    ui.painter().rect_filled(bar, 3, colors.accent.gamma_multiply(0.16));
    let room = widgets::paint_right(
        ui,
        place.shrink2(vec2(INSET, 0.0)),
        &wording::grouped(count),
        theme::code(),
        colors.text,
    );
    widgets::paint_left(ui, room, name, theme::body(), colors.text);
    response.clicked()
}
