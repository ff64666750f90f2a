//! The stages of one DAG and their steps, with the filter.

use std::ops::Range;

use dagscope_trace::{Evidence, Recording, Stage, StageSpan, Step};
use egui::{Frame, Margin, Rect, Sense, Ui, WidgetInfo, vec2};

use crate::window::action::{Action, Actions};
use crate::window::command::Command;
use crate::window::model::cursor::{Cursor, DagKey};
use crate::window::model::filter::{Filter, SYNTAX};
use crate::window::ui::icons::Icon;
use crate::window::ui::list::{self, List};
use crate::window::ui::theme::{self, Colors, ROW_HEIGHT};
use crate::window::ui::widgets::{self, INSET};
use crate::wording;

/// So many steps in a row with one name, or more, fold into one row.
const LEAST_RUN: usize = 4;

#[derive(Clone, PartialEq)]
enum Row {
    /// By its place among the stages, with how many of its steps are listed.
    Stage(usize, usize),
    Step(usize),
    /// Steps with one name.
    Run(Range<usize>),
}

/// Rows that follow one another. A million steps that are not folded cost one of these.
struct Stretch {
    first_row: usize,
    /// Its first row. Any others are the steps after that one, or the next matches.
    row: Row,
    /// Its steps or, under a filter, their places among the matches.
    items: Range<usize>,
}

#[derive(Default)]
pub struct StepList {
    list: List,
    folded: Vec<Stage>,
    /// The runs of like steps, and the DAG that they are of.
    runs: (Option<DagKey>, Vec<Range<usize>>),
    /// The first steps of those that the user has unfolded.
    unfolded: Vec<usize>,
    pub wants_focus: bool,
}

impl StepList {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cursor: &Cursor,
        filter: &mut Filter,
        actions: &mut Actions,
    ) {
        Frame::new().inner_margin(Margin { left: 8, right: 8, top: 8, bottom: 6 }).show(ui, |ui| {
            self.filter_field(ui, filter, actions);
        });
        if self.runs.0 != Some(cursor.key()) {
            self.unfolded.retain(|_| self.runs.0.is_some_and(|old| old.dag == cursor.dag_index()));
            self.runs = (Some(cursor.key()), like_steps(cursor));
        }
        let (matches, recording) = (filter.matches(), cursor.recording());
        let (stretches, count) = self.stretches(recording, matches);
        let item = matches.map_or(Some(cursor.step_index()), |found| {
            found.binary_search(&cursor.step_index()).ok()
        });
        self.list.follow(item.and_then(|item| {
            let own = stretches.iter().rfind(|stretch| stretch.items.contains(&item))?;
            Some(
                own.first_row
                    + if matches!(own.row, Row::Step(_)) { item - own.items.start } else { 0 },
            )
        }));

        let Self { list, folded, unfolded, .. } = self;
        list.show(ui, "steps", count, ROW_HEIGHT, |ui, row, place| {
            let stretch =
                &stretches[stretches.partition_point(|stretch| stretch.first_row <= row) - 1];
            match &stretch.row {
                Row::Step(first) => {
                    let item = first + row - stretch.first_row;
                    step_row(
                        ui,
                        row,
                        place,
                        cursor,
                        matches.map_or(item, |found| found[item]),
                        actions,
                    );
                }
                Row::Stage(at, listed) => {
                    let span = &recording.stages()[*at];
                    let section = Section {
                        span,
                        row,
                        listed: *listed,
                        is_open: !folded.contains(&span.stage),
                    };
                    if stage_row(ui, place, &section, cursor, actions) {
                        toggle(folded, span.stage.clone());
                    }
                }
                Row::Run(steps) => {
                    if run_row(ui, (row, place), cursor, steps, unfolded.contains(&steps.start)) {
                        toggle(unfolded, steps.start);
                    }
                }
            }
        });
    }

    fn filter_field(&mut self, ui: &mut Ui, filter: &mut Filter, actions: &mut Actions) {
        let field = widgets::search_field(ui, &mut filter.text, "Filter steps, set a breakpoint");
        if std::mem::take(&mut self.wants_focus) {
            field.request_focus();
        }
        if field.changed() {
            ui.ctx().request_repaint();
        }
        if field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter)) {
            actions.push(Action::Run(Command::NextMatch));
        }
        field.on_hover_ui(syntax_help);
        if let Some(error) = &filter.error {
            ui.add_space(4.0);
            ui.colored_label(Colors::of(ui).error, error);
        } else if let Some(found) = filter.matches() {
            ui.add_space(4.0);
            let buttons = |ui: &mut Ui| {
                let clear = widgets::icon_button(ui, Icon::Close, "Clear the filter");
                actions.on_click(&clear, || Action::SetFilter(String::new()));
                actions.icon(ui, Command::NextMatch, Icon::Down);
                actions.icon(ui, Command::PreviousMatch, Icon::Up);
            };
            let count = format!(" {}", wording::counted(found.len(), "step"));
            widgets::sides(ui, |ui| ui.weak(count), buttons);
        } else if !filter.text.trim().is_empty() {
            ui.add_space(4.0);
            widgets::sides(ui, |ui| ui.weak(" Searching…"), |_| {});
        }
    }

    /// Also returns how many rows there are.
    fn stretches(&self, recording: &Recording, matches: Option<&[usize]>) -> (Vec<Stretch>, usize) {
        let place = |step: usize| {
            matches.map_or(step, |found| found.partition_point(|other| *other < step))
        };
        let (mut stretches, mut count) = (Vec::new(), 0);
        let mut push = |row: Row, items: Range<usize>| {
            let rows = if matches!(row, Row::Step(_)) { items.len() } else { 1 };
            stretches.extend((rows > 0).then_some(Stretch { first_row: count, row, items }));
            count += rows;
        };
        for (at, span) in recording.stages().iter().enumerate() {
            let items = place(span.steps.start)..place(span.steps.end);
            if matches.is_some() && items.is_empty() {
                continue;
            }
            push(Row::Stage(at, items.len()), items.clone());
            if self.folded.contains(&span.stage) {
                continue;
            }
            let mut next = items.start;
            for run in
                self.runs.1.iter().filter(|run| matches.is_none() && items.contains(&run.start))
            {
                push(Row::Step(next), next..run.start);
                push(Row::Run(run.clone()), run.clone());
                next = if self.unfolded.contains(&run.start) { run.start } else { run.end };
            }
            push(Row::Step(next), next..items.end);
        }
        (stretches, count)
    }
}

/// One stage's heading.
struct Section<'a> {
    span: &'a StageSpan,
    row: usize,
    listed: usize,
    is_open: bool,
}

fn toggle<T: PartialEq>(set: &mut Vec<T>, item: T) {
    match set.iter().position(|known| *known == item) {
        Some(at) => drop(set.remove(at)),
        None => set.push(item),
    }
}

/// A step with a finding keeps its own row.
fn like_steps(cursor: &Cursor) -> Vec<Range<usize>> {
    let (recording, mut runs) = (cursor.recording(), Vec::<Range<usize>>::new());
    let found = Vec::from_iter(
        cursor.trace().findings.iter().filter_map(|finding| cursor.step_of(finding)),
    );
    for span in recording.stages() {
        let mut start = span.steps.start;
        for end in span.steps.start + 1..=span.steps.end {
            let name = |index: usize| recording.step(index).map(|step| &step.cause.name);
            if end == span.steps.end
                || name(end) != name(start)
                || found.contains(&end)
                || found.contains(&start)
            {
                runs.extend(Some(start..end).filter(|run| run.len() >= LEAST_RUN));
                start = end;
            }
        }
    }
    runs
}

/// Returns whether it is to be folded or unfolded.
fn run_row(
    ui: &Ui,
    (row, place): (usize, Rect),
    cursor: &Cursor,
    steps: &Range<usize>,
    is_open: bool,
) -> bool {
    let (colors, Some(step)) = (Colors::of(ui), cursor.recording().step(steps.start)) else {
        return false;
    };
    let holds_cursor = !is_open && steps.contains(&cursor.step_index());
    let response = list::row(
        ui,
        row,
        place,
        holds_cursor,
        &format!("Steps {} to {}: {}", steps.start, steps.end - 1, step.cause.name),
    );
    let room = place.shrink2(vec2(INSET, 0.0));
    let gutter = gutter(room, cursor);
    (if is_open { Icon::Down } else { Icon::Right }).paint(
        ui.painter(),
        gutter.right_center() - vec2(4.0, 0.0),
        colors.weak,
    );
    let count = match holds_cursor {
        true => format!(
            "{} of {}",
            wording::grouped(cursor.step_index() - steps.start + 1),
            wording::grouped(steps.len())
        ),
        false => format!("×{}", wording::grouped(steps.len())),
    };
    let room = widgets::paint_right(
        ui,
        room.with_min_x(gutter.right() + 7.0),
        &count,
        theme::small(),
        colors.weak,
    );
    widgets::paint_left(
        ui,
        room,
        &step.cause.name,
        theme::body(),
        if holds_cursor { colors.strong } else { colors.text },
    );
    response.clicked()
}

/// The room for a step's number.
fn gutter(room: Rect, cursor: &Cursor) -> Rect {
    room.with_max_x(room.left() + 6.0 + 6.5 * (cursor.last_step().max(10).ilog10() as f32 + 1.0))
}

pub fn syntax_help(ui: &mut Ui) {
    widgets::prose(ui, "A step is listed if it matches every word. Play stops at the next match.");
    egui::Grid::new("syntax").min_row_height(14.0).show(ui, |ui| {
        for (example, meaning) in SYNTAX {
            ui.monospace(example);
            ui.weak(meaning);
            ui.end_row();
        }
    });
}

/// Returns whether the stage is to be folded or unfolded.
fn stage_row(
    ui: &Ui,
    place: Rect,
    section: &Section<'_>,
    cursor: &Cursor,
    actions: &mut Actions,
) -> bool {
    let (colors, span) = (Colors::of(ui), section.span);
    let holds_cursor = !section.is_open && span.steps.contains(&cursor.step_index());
    let response =
        list::row(ui, section.row, place, holds_cursor, &format!("End of {}", span.stage));
    actions.on_click(&response, || Action::Seek(span.steps.end.saturating_sub(1)));

    let room = place.shrink2(vec2(INSET, 0.0));
    let count = if span.steps.is_empty() {
        if span.complete { "no steps" } else { "unfinished" }.to_owned()
    } else {
        wording::grouped(section.listed)
    };
    let room = widgets::paint_right(ui, room, &count, theme::small(), colors.weak);
    let color =
        colors.stage(&span.stage).gamma_multiply(if span.steps.is_empty() { 0.65 } else { 1.0 });
    let label = room.with_min_x(room.left() + 14.0);
    widgets::paint_left(ui, label, span.stage.name(), theme::bold(12.0), color);
    if span.steps.is_empty() {
        return false;
    }
    let handle = place.with_max_x(room.left() + 13.0);
    let fold = ui.interact(handle, response.id.with("fold"), Sense::CLICK);
    let verb = if section.is_open { "Fold" } else { "Unfold" };
    fold.widget_info(|| {
        WidgetInfo::labeled(egui::Role::Button, true, format!("{verb} {}", span.stage))
    });
    let icon = if section.is_open { Icon::Down } else { Icon::Right };
    let ink = if fold.hovered() { colors.strong } else { colors.weak };
    icon.paint(ui.painter(), room.left_center() + vec2(4.0, 0.0), ink);
    fold.clicked()
}

fn step_row(
    ui: &Ui,
    row: usize,
    place: Rect,
    cursor: &Cursor,
    index: usize,
    actions: &mut Actions,
) {
    let (colors, recording) = (Colors::of(ui), cursor.recording());
    let Some(step) = recording.step(index) else { return };
    let current = index == cursor.step_index();
    if !current && cursor.marked_steps().contains(&index) {
        let tint = colors.selected.gamma_multiply(0.4);
        ui.painter().rect_filled(place.shrink2(vec2(4.0, 0.0)), 0, tint);
    }
    let response =
        list::row(ui, row, place, current, &format!("Step {index}: {}", step.cause.name));
    actions.on_click(&response, || {
        let other = cursor.range_from.unwrap_or(cursor.step_index());
        if ui.input(|input| input.modifiers.shift) {
            Action::MarkRange { from: other.min(index), to: other.max(index) }
        } else {
            Action::Seek(index)
        }
    });

    let mut room = place.shrink2(vec2(INSET, 0.0));
    let gutter = gutter(room, cursor);
    let font = egui::FontId::monospace(10.5);
    widgets::paint_right(ui, gutter, &index.to_string(), font, colors.weak);
    room.min.x = gutter.right() + 7.0;
    if let Some(finding) =
        cursor.trace().findings.iter().find(|finding| cursor.step_of(finding) == Some(index))
    {
        room = list::severity_dot(ui, room, finding.severity);
    }
    if step.evidence >= Evidence::Inferred && *step.cause.name != *step.evidence.name() {
        room = widgets::paint_right(ui, room, step.evidence.name(), theme::small(), colors.changed);
    }
    let subject = subject_name(recording, step);
    let ink = if current { colors.strong } else { colors.text };
    room = widgets::paint_left(ui, room, &step.cause.name, theme::body(), ink);
    widgets::paint_left(ui, room, &subject, theme::small(), colors.weak);
    response.on_hover_ui(|ui| {
        ui.strong(format!("{} {subject}", step.cause.name));
        if !step.cause.reason.is_empty() {
            widgets::prose(ui, &step.cause.reason);
        }
    });
}

/// The node that a step is about, such as `t22 store`, as far as it is known without seeking.
pub fn subject_name(recording: &Recording, step: &Step) -> String {
    let node = step.subject.and_then(|id| {
        let edit = step.edits().iter().find(|edit| edit.node_id() == Some(id));
        edit.and_then(|edit| edit.before().or(edit.after()))
            .or_else(|| recording.last_dag().node(id))
    });
    node.map(|node| format!("{} {}", node.label(), node.opcode())).unwrap_or_default()
}
