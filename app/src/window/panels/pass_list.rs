//! A function's passes in order. Those that change nothing are folded away.

use std::ops::Range;

use dagscope_trace::Trace;
use egui::{Frame, Margin, Rect, Ui, vec2};

use crate::window::action::{Action, Actions};
use crate::window::model::pass_cursor::PassCursor;
use crate::window::ui::list::{self, List};
use crate::window::ui::theme::{self, Colors, ROW_HEIGHT};
use crate::window::ui::widgets::{self, INSET};
use crate::wording;

#[derive(Default)]
pub struct PassList {
    list: List,
    shows_all: bool,
}

impl PassList {
    pub fn show(&mut self, ui: &mut Ui, at: &PassCursor, trace: &Trace, actions: &mut Actions) {
        let all: Range<usize> = 0..at.passes.runs.len();
        let idle = all.len() - at.stops.len();
        Frame::new().inner_margin(Margin { left: 12, right: 8, top: 8, bottom: 4 }).show(
            ui,
            |ui| {
                let toggle = |ui: &mut Ui| {
                    if idle > 0 {
                        let hint = format!(
                            "Also lists those that change nothing: {}.",
                            wording::grouped(idle)
                        );
                        ui.toggle_value(&mut self.shows_all, "All").on_hover_text(hint);
                    }
                };
                widgets::sides(ui, |ui| widgets::caption(ui, "Passes"), toggle);
            },
        );
        let runs = Vec::from_iter(
            all.filter(|run| self.shows_all || *run == at.run || at.stops.contains(run)),
        );
        self.list.follow(runs.iter().position(|run| *run == at.run));
        self.list.show(ui, "passes", runs.len(), ROW_HEIGHT, |ui, index, place| {
            row(ui, (index, place), at, runs[index], trace, actions)
        });
    }
}

fn row(
    ui: &Ui,
    (index, place): (usize, Rect),
    at: &PassCursor,
    number: usize,
    trace: &Trace,
    actions: &mut Actions,
) {
    let (colors, run, is_current) = (Colors::of(ui), &at.passes.runs[number], number == at.run);
    let response = list::row(ui, index, place, is_current, &format!("Pass {}", run.name));
    actions.on_click(&response, || Action::SeekPass(number));
    let mut room = place.shrink2(vec2(INSET, 0.0));
    let stripe = Rect::from_min_size(room.min + vec2(0.0, 4.0), vec2(3.0, ROW_HEIGHT - 8.0));
    ui.painter().rect_filled(stripe, 1, colors.pass(run.kind));
    room.min.x += 10.0;
    let own = trace
        .findings
        .iter()
        .filter(|finding| *finding.function.as_deref().unwrap_or_default() == *at.passes.function);
    let finding = own.into_iter().find(|finding| {
        finding.pass.as_ref().and_then(|pass| pass.place).is_some_and(|place| place.run == number)
    });
    room = match finding {
        Some(finding) => list::severity_dot(ui, room, finding.severity),
        None if run.changed && at.tally(number).starts_with(['+', '-', '~']) => {
            widgets::paint_right(ui, room, at.tally(number), theme::small(), colors.weak)
        }
        None => room,
    };
    let ink = match () {
        () if is_current => colors.strong,
        () if at.stops.contains(&number) => colors.text,
        () => colors.weak,
    };
    widgets::paint_left(ui, room, &run.name, theme::body(), ink);
    response.on_hover_text(format!("{}: {}", run.name, run.title));
}
