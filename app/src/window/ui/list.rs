//! A list that builds only the rows in view.
//!
//! egui's scroll area counts points in an `f32`, which cannot tell neighbouring pixels apart a
//! million rows down. This one counts rows in an `f64`.

use dagscope_trace::Severity;
use egui::{Rect, Response, Role, Sense, Ui, UiBuilder, WidgetInfo, pos2, vec2};

use super::icons::Icon;
use super::theme::{Colors, RADIUS};

const BAR_WIDTH: f32 = 9.0;
const MIN_THUMB: f32 = 24.0;

/// The scroll position of one list.
#[derive(Default)]
pub struct List {
    top: f64,
    followed: Option<usize>,
    pending: Option<usize>,
    height: f32,
}

impl List {
    /// Brings `row` into view whenever it changes, or the list's height does.
    pub fn follow(&mut self, row: Option<usize>) {
        if row != self.followed {
            self.followed = row;
            self.pending = row;
        }
    }

    /// Fills the rest of `ui`, and calls `add_row` with the index and place of each row in view.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        name: &str,
        count: usize,
        row_height: f32,
        mut add_row: impl FnMut(&mut Ui, usize, Rect),
    ) {
        let (area, _) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
        let mut ui = ui.new_child(UiBuilder::new().id_salt(name).max_rect(area));
        ui.shrink_clip_rect(area);
        ui.ctx().allow_widget_id_changes_in(area);
        let in_view = f64::from(area.height() / row_height);

        if std::mem::replace(&mut self.height, area.height()) != area.height() {
            self.pending = self.followed;
        }
        // A row at the very edge is moved too, so that its neighbours can be seen.
        if let Some(row) = self.pending.take().map(|row| row as f64)
            && (row < self.top || row + 1.5 > self.top + in_view)
        {
            self.top = (row + 0.5 - in_view / 2.0).round();
        }
        if ui.rect_contains_pointer(area) {
            self.top -= f64::from(ui.input(|input| input.smooth_scroll_delta().y) / row_height);
        }
        let last_top = (count as f64 - in_view).ceil().max(0.0);
        self.top = self.top.clamp(0.0, last_top);

        let first = self.top as usize;
        let end = count.min((self.top + in_view).ceil() as usize);
        for index in first..end {
            let y = area.top() + ((index as f64 - self.top) as f32 * row_height).round();
            let place = Rect::from_min_size(pos2(area.left(), y), vec2(area.width(), row_height));
            add_row(&mut ui, index, place);
        }
        if last_top > 0.0 {
            self.scroll_bar(&ui, name, area, (in_view / count as f64) as f32, last_top);
        }
    }

    fn scroll_bar(&mut self, ui: &Ui, name: &str, area: Rect, share: f32, last_top: f64) {
        let track = area.with_min_x(area.right() - BAR_WIDTH);
        let length = (track.height() * share).max(MIN_THUMB);
        let travel = (track.height() - length).max(1.0);
        let top = track.top() + travel * (self.top / last_top) as f32;
        let thumb = Rect::from_x_y_ranges(track.x_range(), top..=top + length);

        let response = ui.interact(track, ui.scope_id().with("bar"), Sense::DRAG);
        response
            .widget_info(|| WidgetInfo::labeled(Role::ScrollBar, true, format!("Scroll {name}")));
        if let Some(pointer) = response.interact_pointer_pos() {
            let pressed = ui.input(|input| input.pointer.any_pressed());
            let jumps = pressed && !thumb.contains(pointer);
            let moved = if jumps { pointer.y - thumb.center().y } else { response.drag_delta().y };
            self.top += f64::from(moved / travel) * last_top;
            ui.ctx().request_repaint();
        }
        let opacity = if response.hovered() || response.dragged() { 0.8 } else { 0.35 };
        let color = Colors::of(ui).weak.gamma_multiply(opacity);
        ui.painter().rect_filled(thumb.shrink2(vec2(2.5, 1.0)), 2, color);
    }
}

/// The ground of a row that can be clicked. The caller paints what is on it.
pub fn row(ui: &Ui, index: usize, place: Rect, selected: bool, name: &str) -> Response {
    let response = ui.interact(place, ui.scope_id().with(index), Sense::CLICK);
    response.widget_info(|| WidgetInfo::selected(Role::Button, true, selected, name));
    let colors = Colors::of(ui);
    if selected || response.hovered() {
        let fill = if selected { colors.selected } else { colors.control.gamma_multiply(0.7) };
        ui.painter().rect_filled(place.shrink2(vec2(4.0, 0.0)), RADIUS - 1, fill);
    }
    response
}

/// Marks a row that has a finding, at the right of `room`, and returns what room is left.
pub fn severity_dot(ui: &Ui, room: Rect, severity: Severity) -> Rect {
    let color = Colors::of(ui).severity(severity);
    Icon::Dot.paint(ui.painter(), room.right_center() - vec2(4.0, 0.0), color);
    room.with_max_x(room.right() - 14.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_far_down_a_long_list_are_few_and_evenly_spaced() {
        let (mut list, mut rows) = (List::default(), Vec::new());
        list.follow(Some(4_999_000));
        let mut harness = egui_kittest::Harness::new_ui(|ui| {
            rows.clear();
            list.show(ui, "rows", 5_000_000, 22.0, |_, index, place| {
                rows.push((index, place.top()))
            });
        });
        harness.run();
        drop(harness);
        assert!(rows.len() < 40 && rows.iter().any(|(index, _)| *index == 4_999_000));
        assert!(rows.windows(2).all(|pair| pair[1].1 - pair[0].1 == 22.0));
    }
}
