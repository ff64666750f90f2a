//! The transport buttons and the timeline: a band per stage, a tick per step, a mark per finding.
//!
//! Every stage is wide enough for its name, and the steps share the rest, so that a short stage
//! can be hit beside one of a million steps. The wheel zooms in.

mod passes;
mod scale;

use dagscope_trace::StageKind;
use egui::{Align2, Painter, Rect, Sense, Shape, Stroke, Ui, WidgetInfo, pos2, vec2};

pub use self::passes::of_passes;
use self::scale::{Band, Scale};
use crate::window::action::{Action, Actions};
use crate::window::command::Command;
use crate::window::model::cursor::{Cursor, DagKey};
use crate::window::model::pass_cursor::PassTarget;
use crate::window::model::passes::Passes;
use crate::window::ui::icons::Icon;
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::widgets;
use crate::wording;

pub const HEIGHT: f32 = 44.0;
const CAP_WIDTH: f32 = 34.0;
const BAND_GAP: f32 = 2.0;
/// Ticks closer than this run together.
const MIN_TICK_SPACING: f64 = 3.0;
/// The widest that zooming makes a step.
const MAX_STEP_WIDTH: f64 = 24.0;

#[derive(Default)]
pub struct Timeline {
    /// How many times wider than its place the timeline is, less one.
    stretch: f64,
    /// How much of it lies beyond the left edge, in points.
    scrolled: f64,
    shown: Option<(DagKey, usize)>,
}

impl Timeline {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cursor: &Cursor,
        matches: &[usize],
        is_gathering: bool,
        actions: &mut Actions,
    ) {
        ui.horizontal_centered(|ui| {
            transport(ui, actions);
            if cursor.step().is_none() {
                return;
            }
            counter(ui, cursor.step_index(), cursor.last_step());
            let function = &cursor.recording().function;
            if !Passes::exist(cursor.trace(), function) {
                return self.track(ui, cursor, matches, actions);
            }
            let before = end_cap(ui, "IR", "The IR passes", StageKind::Ir, is_gathering);
            actions.on_click(&before, || {
                Action::ShowPasses(function.clone(), PassTarget::BeforeSelection)
            });
            ui.allocate_ui(ui.available_size() - vec2(CAP_WIDTH + 2.0, 0.0), |ui| {
                self.track(ui, cursor, matches, actions)
            });
            let after = end_cap(ui, "MIR", "The machine passes", StageKind::Machine, is_gathering);
            actions.on_click(&after, || {
                Action::ShowPasses(function.clone(), PassTarget::AfterSelection)
            });
        });
    }

    fn track(&mut self, ui: &mut Ui, cursor: &Cursor, matches: &[usize], actions: &mut Actions) {
        let (area, response) =
            ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::slider(true, cursor.step_index() as f64, "Timeline"));
        let scale = self.scale(ui, area, response.hover_pos(), cursor);
        if let Some(pointer) = response.interact_pointer_pos() {
            let step = scale.step_at(area.x_range().clamp(pointer.x));
            let (shift, origin) =
                ui.input(|input| (input.modifiers.shift, input.pointer.press_origin()));
            if !shift && step != cursor.step_index() {
                actions.push(Action::Seek(step));
            } else if let Some(origin) = origin.filter(|_| shift) {
                let start = scale.step_at(origin.x);
                actions.push(Action::MarkRange { from: start.min(step), to: start.max(step) });
            }
        }

        let (colors, painter) = (Colors::of(ui), ui.painter_at(area));
        let lane = lane_in(area);
        for band in &scale.bands {
            paint_band(ui, &painter, &scale, band, lane, cursor.step_index());
        }
        if cursor.range_from.is_some() {
            let range = Rect::from_x_y_ranges(scale.extent(&cursor.marked_steps()), lane.y_range());
            let fill = colors.accent.gamma_multiply(0.2);
            painter.rect(range, 3, fill, (1.0, colors.accent), egui::StrokeKind::Inside);
        }
        paint_matches(&painter, &scale, matches, lane, colors);
        paint_needle(&painter, scale.x(cursor.step_index(), 0.5), lane, colors);
        paint_findings(&painter, &scale, cursor, lane, colors);

        if let Some(index) = response.hover_pos().map(|pointer| scale.step_at(pointer.x))
            && let Some(step) = cursor.recording().step(index)
        {
            painter.vline(scale.x(index, 0.5), lane.y_range(), (1.0, colors.weak));
            response.on_hover_text_at_pointer(format!("{index}  {}", step.cause.name));
        }
    }

    /// Applies the wheel, and keeps the cursor in view.
    fn scale(
        &mut self,
        ui: &Ui,
        area: Rect,
        pointer: Option<egui::Pos2>,
        cursor: &Cursor,
    ) -> Scale {
        let width = f64::from(area.width().max(1.0));
        let was = self.shown.replace((cursor.key(), cursor.step_index()));
        if was.is_none_or(|(key, _)| key.dag != cursor.dag_index()) {
            self.stretch = 0.0;
        }
        if let Some(pointer) = pointer {
            let (scroll, pinch) =
                ui.input(|input| (input.smooth_scroll_delta(), input.zoom_delta()));
            let most = (cursor.recording().step_count() as f64 * MAX_STEP_WIDTH / width).max(1.0);
            let zoom = ((1.0 + self.stretch) * f64::from(pinch * (scroll.y * 0.01).exp()))
                .clamp(1.0, most);
            let offset = f64::from(pointer.x - area.left());
            self.scrolled = (self.scrolled + offset) * zoom / (1.0 + self.stretch)
                - offset
                - f64::from(scroll.x);
            self.stretch = zoom - 1.0;
        }
        let stages = Vec::from_iter(
            cursor.recording().stages().iter().map(|span| (span.stage.clone(), span.steps.clone())),
        );
        let scale_at = |scrolled: f64| {
            let left = f64::from(area.left()) - scrolled.clamp(0.0, width * self.stretch);
            Scale::new(&stages, left, width * (1.0 + self.stretch))
        };
        let x = scale_at(self.scrolled).x(cursor.step_index(), 0.5);
        if was != self.shown && !area.x_range().contains(x) {
            self.scrolled += f64::from(x - area.center().x);
        }
        self.scrolled = self.scrolled.clamp(0.0, width * self.stretch);
        scale_at(self.scrolled)
    }
}

fn transport(ui: &mut Ui, actions: &mut Actions) {
    ui.spacing_mut().item_spacing.x = 2.0;
    let playing = actions.state(Command::Play).on == Some(true);
    actions.icon(ui, Command::PreviousStage, Icon::PreviousStage);
    actions.icon(ui, Command::PreviousStep, Icon::Previous);
    actions.icon(ui, Command::Play, if playing { Icon::Pause } else { Icon::Play });
    actions.icon(ui, Command::NextStep, Icon::Next);
    actions.icon(ui, Command::NextStage, Icon::NextStage);
}

fn counter(ui: &mut Ui, current: usize, last: usize) {
    let last = wording::grouped(last);
    let (place, _) =
        ui.allocate_exact_size(vec2(42.0 + 14.0 * last.len() as f32, HEIGHT), Sense::hover());
    let text = format!("{} / {last}", wording::grouped(current));
    ui.painter().text(
        place.center(),
        Align2::CENTER_CENTER,
        text,
        theme::code(),
        Colors::of(ui).text,
    );
}

fn lane_in(area: Rect) -> Rect {
    area.shrink2(vec2(0.0, 7.0)).translate(vec2(0.0, 1.0))
}

/// All the passes on one side of the DAG, folded into a button.
fn end_cap(
    ui: &mut Ui,
    text: &str,
    name: &str,
    kind: StageKind,
    is_gathering: bool,
) -> egui::Response {
    let (area, response) =
        ui.allocate_exact_size(vec2(CAP_WIDTH, ui.available_height()), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(egui::Role::Button, true, name));
    let (color, place) = (Colors::of(ui).pass(kind), lane_in(area));
    let fill = color.gamma_multiply(if response.hovered() { 0.26 } else { 0.0 });
    ui.painter().rect(place, 4, fill, (1.0, color.gamma_multiply(0.45)), egui::StrokeKind::Inside);
    ui.painter().text(
        place.center(),
        Align2::CENTER_CENTER,
        if is_gathering { "…" } else { text },
        theme::small(),
        color,
    );
    response.on_hover_text(format!("{name} ({})", Command::Passes.keys_text(ui.ctx())))
}

fn paint_needle(painter: &Painter, x: f32, lane: Rect, colors: &Colors) {
    painter.rect_filled(
        Rect::from_x_y_ranges(x - 1.0..=x + 1.0, lane.y_range().expand(3.0)),
        1,
        colors.strong,
    );
}

fn paint_pointer(painter: &Painter, x: f32, lane: Rect, color: egui::Color32) {
    let tip = pos2(x, lane.top() + 2.0);
    painter.add(Shape::convex_polygon(
        vec![tip + vec2(-5.0, -8.0), tip + vec2(5.0, -8.0), tip],
        color,
        Stroke::NONE,
    ));
}

fn paint_band(ui: &Ui, painter: &Painter, scale: &Scale, band: &Band, lane: Rect, current: usize) {
    let color = Colors::of(ui).stage(&band.stage);
    let span = scale.x(band.steps.start, 0.0)..=scale.x(band.steps.end - 1, 1.0) - BAND_GAP;
    let place = Rect::from_x_y_ranges(span, lane.y_range()).intersect(lane);
    if !place.is_positive() {
        return;
    }
    let is_current = band.steps.contains(&current);
    painter.rect_filled(place, 4, color.gamma_multiply(if is_current { 0.26 } else { 0.12 }));
    let label =
        Rect::from_min_max(place.min + vec2(6.0, 2.0), pos2(place.right(), place.top() + 17.0));
    widgets::paint_left(ui, label, band.stage.name(), theme::small(), color);

    let ticks = place.bottom() - 8.0..=place.bottom() - 3.0;
    if band.step_width < MIN_TICK_SPACING {
        let blur = Rect::from_x_y_ranges(place.x_range().shrink(3.0), ticks);
        painter.rect_filled(blur, 1, color.gamma_multiply(0.35));
    } else {
        for step in scale.step_at(place.left() + 0.5)..=scale.step_at(place.right()) {
            painter.vline(scale.x(step, 0.5), ticks.clone(), (1.0, color.gamma_multiply(0.7)));
        }
    }
}

/// A dot under each match, and no more than one for every few points.
fn paint_matches(painter: &Painter, scale: &Scale, matches: &[usize], lane: Rect, colors: &Colors) {
    let mut rest = &matches[matches.partition_point(|step| scale.x(*step, 0.5) < lane.left())..];
    while let Some(x) = rest.first().map(|step| scale.x(*step, 0.5)).filter(|x| *x <= lane.right())
    {
        painter.circle_filled(pos2(x, lane.bottom() + 3.0), 2.0, colors.changed);
        rest = &rest[rest.partition_point(|step| scale.x(*step, 0.5) < x + 2.0)..];
    }
}

/// A pointer above each finding's step, and a line over a loop's period.
fn paint_findings(painter: &Painter, scale: &Scale, cursor: &Cursor, lane: Rect, colors: &Colors) {
    // Errors come first, and are painted last so as to be on top.
    for finding in cursor.trace().findings.iter().rev() {
        let Some(step) = cursor.step_of(finding) else { continue };
        let color = colors.severity(finding.severity);
        if let Some(period) = finding.period.as_ref().filter(|period| !period.is_empty()) {
            painter.hline(scale.extent(period), lane.top() - 2.0, (2.0, color));
        }
        paint_pointer(painter, scale.x(step, 0.5), lane, color);
    }
}
