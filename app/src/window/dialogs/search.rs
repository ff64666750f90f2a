//! The steps of every function that match a query, and how many there are of each kind.

use std::sync::Arc;

use dagscope_analysis::query::{self, Grouping};
use dagscope_core::{Error, Monitor};
use dagscope_trace::{Recording, Trace, demangled, demangled_label};
use egui::{Align, Layout, Rect, Ui, vec2};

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

struct Hit {
    dag: usize,
    step: usize,
}

#[derive(Default)]
struct SearchResult {
    hits: Vec<Hit>,
    counts: Vec<(String, usize)>,
}

#[derive(Default)]
pub struct SearchDialog {
    text: String,
    grouping: usize,
    found: Memo<(u64, String, usize), Arc<SearchResult>>,
    hits: List,
    counts: List,
}

impl SearchDialog {
    pub fn new(text: String) -> Self {
        Self { text, ..Self::default() }
    }

    pub fn show(&mut self, ui: &mut Ui, cursor: &Cursor, actions: &mut Actions) {
        let examples = "type:i64, rule:shl, opcode:add, fn:visitADD, stage:combine";
        let field = widgets::search_field(ui, &mut self.text, examples);
        field.on_hover_ui(step_list::syntax_help).request_focus();
        let trace = Arc::clone(cursor.trace());
        let text = self.text.clone();
        let (grouping, _, prefix) = GROUPINGS[self.grouping];
        let question = (cursor.key().trace, text.clone(), self.grouping);
        let work = move |monitor: &_| search(&trace, &text, grouping, monitor).map(Arc::new);
        let (found, status) = match self.found.ask(ui.ctx(), question, work) {
            Some(Ok(found)) => (Arc::clone(found), wording::counted(found.hits.len(), "step")),
            Some(Err(error)) => (Arc::default(), error.to_string()),
            None => (Arc::default(), "Searching…".to_owned()),
        };

        let width = ui.available_width();
        let height = (ui.ctx().content_rect().height() * 0.6).min(24.0 * ROW_HEIGHT);
        let column = Layout::top_down(Align::Min);
        ui.horizontal_top(|ui| {
            ui.allocate_ui_with_layout(vec2(width * 0.62, height), column, |ui| {
                ui.horizontal(|ui| ui.weak(status));
                self.show_hits(ui, cursor.trace(), &found.hits, actions);
            });
            ui.allocate_ui_with_layout(vec2(ui.available_width(), height), column, |ui| {
                self.show_counts(ui, &found.counts, prefix);
            });
        });
    }

    fn show_hits(&mut self, ui: &mut Ui, trace: &Trace, hits: &[Hit], actions: &mut Actions) {
        self.hits.show(ui, "hits", hits.len(), ROW_HEIGHT, |ui, index, place| {
            let Hit { dag, step } = hits[index];
            if hit_row(ui, index, place, &trace.recordings[dag], step) {
                actions.push(Action::GoTo { dag, step });
                actions.push(Action::SetFilter(self.text.clone()));
                ui.close();
            }
        });
    }

    /// A click on a row adds its name to the query, after `prefix`.
    fn show_counts(&mut self, ui: &mut Ui, counts: &[(String, usize)], prefix: Option<&str>) {
        ui.horizontal(|ui| {
            ui.spacing_mut().item_spacing.x = 2.0;
            ui.weak(" Count by ");
            for (index, (_, name, _)) in GROUPINGS.iter().enumerate() {
                ui.selectable_value(&mut self.grouping, index, *name);
            }
        });
        self.counts.show(ui, "counts", counts.len(), ROW_HEIGHT, |ui, index, place| {
            let (name, count) = &counts[index];
            if count_row(ui, index, place, name, *count, counts[0].1)
                && let Some(prefix) = prefix
            {
                for word in name.split_whitespace() {
                    self.text = format!("{} {prefix}{word}", self.text).trim().to_owned();
                }
            }
        });
    }
}

fn search(
    trace: &Trace,
    text: &str,
    grouping: Grouping,
    monitor: &Monitor,
) -> Result<SearchResult, Error> {
    let query = filter::parse(text)?;
    let recordings = trace.recordings.iter().take_while(|_| !monitor.is_cancelled());
    let found: Vec<_> = recordings.map(|recording| (&**recording, query.find(recording))).collect();
    let hits = found
        .iter()
        .enumerate()
        .flat_map(|(dag, (_, steps))| steps.iter().map(move |&step| Hit { dag, step }))
        .collect();
    let counts = query::count(
        found.iter().map(|(recording, steps)| (*recording, steps.as_slice())),
        grouping,
    );
    Ok(SearchResult { hits, counts })
}

fn hit_row(ui: &Ui, row: usize, place: Rect, recording: &Recording, index: usize) -> bool {
    let colors = Colors::of(ui);
    let Some(step) = recording.step(index) else { return false };
    let title = format!("{} {}", demangled(&recording.function), demangled_label(&recording.block));
    let response =
        list::row(ui, row, place, false, &format!("{title}, step {index}: {}", step.cause.name));
    let room = place.shrink2(vec2(INSET, 0.0));
    let (first, room) = room.split_left_right_at_x(room.left() + 170.0);
    let first = first.with_max_x(first.right() - 10.0);
    let first = widgets::paint_right(ui, first, &index.to_string(), theme::small(), colors.weak);
    widgets::paint_left(ui, first, &title, theme::body(), colors.weak);
    let stage = recording.stage_of(index);
    let room = widgets::paint_right(ui, room, stage.name(), theme::small(), colors.stage(stage));
    let room = widgets::paint_left(ui, room, &step.cause.name, theme::body(), colors.text);
    let subject = step_list::subject_name(recording, step);
    widgets::paint_left(ui, room, &subject, theme::small(), colors.weak);
    response.clicked()
}

fn count_row(ui: &Ui, row: usize, place: Rect, name: &str, count: usize, most: usize) -> bool {
    let colors = Colors::of(ui);
    let response = list::row(ui, row, place, false, &format!("{name}: {count}"));
    let bar = place.shrink2(vec2(4.0, 2.0));
    let bar = bar.with_max_x(bar.left() + bar.width() * count as f32 / most as f32);
    ui.painter().rect_filled(bar, 3, colors.accent.gamma_multiply(0.16));
    let room = place.shrink2(vec2(INSET, 0.0));
    let room = widgets::paint_right(ui, room, &wording::grouped(count), theme::code(), colors.text);
    widgets::paint_left(ui, room, name, theme::body(), colors.text);
    response.clicked()
}
