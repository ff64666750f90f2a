//! The timeline from further away: a tick for each pass that changes the function.

use std::ops::Range;

use dagscope_trace::{CodeForm, Pass, Stage, StageKind};
use egui::{Sense, Ui, WidgetInfo};

use super::{Scale, counter, lane_in, paint_band, paint_needle, paint_pointer, transport};
use crate::window::action::{Action, Actions};
use crate::window::model::cursor::Cursor;
use crate::window::model::pass_cursor::PassCursor;
use crate::window::ui::theme::Colors;

pub fn of_passes(ui: &mut Ui, at: &PassCursor, cursor: &Cursor, actions: &mut Actions) {
    let part = |run: &usize| match (at.passes.runs[*run].kind, at.form_after(*run)) {
        (StageKind::Build | StageKind::Combine | StageKind::Legalize | StageKind::Select, _) => {
            (StageKind::Select, "selection")
        }
        (StageKind::Emit, _) => (StageKind::Emit, "assembly"),
        (_, Some(CodeForm::Ir)) => (StageKind::Ir, "IR passes"),
        _ => (StageKind::Machine, "machine passes"),
    };
    let mut stages: Vec<(Stage, Range<usize>)> = Vec::new();
    let is_selecting = |run: &usize| {
        at.passes.selection().is_some_and(|first| first <= *run)
            && at
                .stops
                .iter()
                .any(|later| later >= run && at.passes.runs[*later].kind == StageKind::Select)
    };
    let parts =
        Vec::from_iter(at.stops.iter().map(|run| {
            if is_selecting(run) { (StageKind::Select, "selection") } else { part(run) }
        }));
    for alike in parts.chunk_by(PartialEq::eq) {
        let start = stages.last().map_or(0, |last| last.1.end);
        stages.push((
            Stage::Pass(std::sync::Arc::new(Pass { kind: alike[0].0, name: alike[0].1.into() })),
            start..start + alike.len(),
        ));
    }
    let current = at.stops.partition_point(|run| *run <= at.run).saturating_sub(1);
    ui.horizontal_centered(|ui| {
        transport(ui, actions);
        counter(ui, current, at.stops.len().saturating_sub(1));
        let (area, response) =
            ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::slider(true, current as f64, "Timeline of the passes"));
        let (colors, painter, lane) = (Colors::of(ui), ui.painter_at(area), lane_in(area));
        let scale = Scale::new(&stages, area.left().into(), area.width().max(1.0).into());
        let run_at = |pointer: egui::Pos2| {
            at.stops.get(scale.step_at(area.x_range().clamp(pointer.x))).copied()
        };
        actions.queue.extend(
            response
                .interact_pointer_pos()
                .and_then(run_at)
                .filter(|run| *run != at.run)
                .map(Action::SeekPass),
        );
        scale.bands.iter().for_each(|band| paint_band(ui, &painter, &scale, band, lane, current));
        paint_needle(&painter, scale.x(current, 0.5), lane, colors);
        for finding in cursor
            .trace()
            .findings
            .iter()
            .rev()
            .filter(|it| *it.function.as_deref().unwrap_or_default() == *at.passes.function)
        {
            let stop = finding
                .pass
                .as_ref()
                .and_then(|pass| at.stops.binary_search(&pass.place?.run).ok());
            stop.into_iter().for_each(|stop| {
                paint_pointer(&painter, scale.x(stop, 0.5), lane, colors.severity(finding.severity))
            });
        }
        if let Some(run) = response.hover_pos().and_then(run_at) {
            response.on_hover_text_at_pointer(&*at.passes.runs[run].name);
        }
    });
}
