//! Small controls that give every panel one look. Each has an accessible name.

use dagscope_picture::code_spans;
use egui::text::{LayoutJob, TextWrapping};
use egui::{
    Align, Align2, Button, Color32, CursorIcon, FontId, Frame, Label, Layout, Margin, Rect,
    Response, RichText, Role, Sense, TextEdit, Ui, WidgetInfo, pos2, vec2,
};

use super::icons::Icon;
use super::syntax;
use super::theme::{self, Colors, RADIUS, ROW_HEIGHT};
use crate::wording::grouped;

/// The space between a panel's edge and its text.
pub const INSET: f32 = 12.0;

pub fn icon_button(ui: &mut Ui, icon: Icon, name: &str) -> Response {
    let (rect, response) = ui.allocate_exact_size(vec2(24.0, ROW_HEIGHT), Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, ui.is_enabled(), name));
    let colors = Colors::of(ui);
    let lit = response.hovered() || response.has_focus();
    if lit {
        ui.painter().rect_filled(rect, RADIUS, colors.hover);
    }
    icon.paint(ui.painter(), rect.center(), if lit { colors.strong } else { colors.text });
    response
}

pub fn icon(ui: &mut Ui, icon: Icon, color: Color32) {
    let (rect, _) = ui.allocate_exact_size(vec2(14.0, 16.0), Sense::hover());
    icon.paint(ui.painter(), rect.center(), color);
}

/// A short word on a tinted ground.
pub fn badge(ui: &mut Ui, text: &str, color: Color32) -> Response {
    pill(ui, None, text, color, Sense::hover())
}

/// A badge that can be clicked.
pub fn chip(ui: &mut Ui, icon: Option<Icon>, text: &str, color: Color32) -> Response {
    pill(ui, icon, text, color, Sense::click()).on_hover_cursor(CursorIcon::PointingHand)
}

fn pill(ui: &mut Ui, icon: Option<Icon>, text: &str, color: Color32, sense: Sense) -> Response {
    let clickable = sense.senses_click();
    let (font, height, pad) =
        if clickable { (theme::body(), ROW_HEIGHT, 8.0) } else { (theme::small(), 18.0, 6.0) };
    let indent = if icon.is_some() { 17.0 } else { 0.0 };
    let job = LayoutJob::simple_singleline(text.to_owned(), font, color);
    let galley = ui
        .painter()
        .layout_job(one_line(job, ui.max_rect().width().min(460.0) - 2.0 * pad - indent));
    let size = vec2(galley.size().x + indent + 2.0 * pad, height);
    let (rect, response) = ui.allocate_exact_size(size, sense);
    let role = if clickable { Role::Button } else { Role::Label };
    response.widget_info(|| WidgetInfo::labeled(role, true, text));
    let lit = clickable && (response.hovered() || response.has_focus());
    ui.painter().rect_filled(rect, RADIUS, color.gamma_multiply(if lit { 0.24 } else { 0.13 }));
    if let Some(icon) = icon {
        icon.paint(ui.painter(), rect.left_center() + vec2(pad + 6.0, 0.0), color);
    }
    let at = rect.left_center() + vec2(pad + indent, -galley.size().y / 2.0);
    ui.painter().galley(at, galley, color);
    response
}

pub fn key_cap(ui: &mut Ui, keys: &str) {
    if !keys.is_empty() {
        badge(ui, keys, Colors::of(ui).weak);
    }
}

/// The mark before a menu's item. It takes its room when off too, so that the items line up.
pub fn tick(ui: &Ui, on: bool) -> RichText {
    RichText::new("✓").color(if on { Colors::of(ui).accent } else { Color32::TRANSPARENT })
}

pub fn primary_button(ui: &mut Ui, text: &str) -> Response {
    let button = Button::new(RichText::new(text).color(Color32::WHITE)).wrap();
    ui.add(button.fill(Colors::of(ui).primary).min_size(vec2(72.0, 0.0)))
}

/// The small title above a list or a group of facts.
pub fn caption(ui: &mut Ui, text: &str) {
    let text = RichText::new(text).font(theme::bold(theme::SMALL_SIZE)).color(Colors::of(ui).weak);
    ui.add(Label::new(text).selectable(false));
}

pub fn title(ui: &mut Ui, text: &str) {
    ui.add(title_label(ui, text).wrap());
}

/// A title that is cut short to stay on one line.
pub fn short_title(ui: &mut Ui, text: &str) {
    ui.add(title_label(ui, text).truncate());
}

fn title_label(ui: &Ui, text: &str) -> Label {
    Label::new(RichText::new(text).font(theme::bold(14.0)).color(Colors::of(ui).strong))
}

/// Prose that matters less.
pub fn note(ui: &mut Ui, text: &str) {
    marked_up(ui, text, Colors::of(ui).weak, Colors::of(ui).text);
}

/// Prose in which `backticks` mark code.
pub fn prose(ui: &mut Ui, text: &str) {
    marked_up(ui, text, Colors::of(ui).text, Colors::of(ui).strong);
}

fn marked_up(ui: &mut Ui, text: &str, plain: Color32, code: Color32) {
    let mut job = LayoutJob::default();
    for (index, part) in code_spans(text).into_iter().enumerate() {
        let (font, color) =
            if index % 2 == 0 { (theme::body(), plain) } else { (theme::code(), code) };
        let mut format = egui::TextFormat::simple(font, color);
        format.line_height = Some(17.5);
        job.append(part, 0.0, format);
    }
    ui.add(Label::new(job).wrap());
}

pub fn link(ui: &mut Ui, text: &str) -> Response {
    let label = Label::new(RichText::new(text).color(Colors::of(ui).accent));
    let response = ui.add(label.truncate().selectable(false).sense(Sense::click()));
    response.widget_info(|| WidgetInfo::labeled(Role::Link, true, text));
    response.on_hover_cursor(CursorIcon::PointingHand)
}

/// What an empty input shows, faint enough not to be taken for its text.
pub fn placeholder(ui: &Ui, text: &str) -> RichText {
    RichText::new(text).color(Colors::of(ui).weak.gamma_multiply(0.75))
}

pub fn search_field(ui: &mut Ui, text: &mut String, name: &'static str) -> Response {
    let margin = Margin { left: 24, right: 6, top: 4, bottom: 4 };
    let edit =
        TextEdit::singleline(text).hint_text(placeholder(ui, name)).margin(margin).id_salt(name);
    let response = ui.add(edit.desired_width(ui.available_width())).accessible_name(name);
    let center = response.rect.left_center() + vec2(13.0, 0.0);
    Icon::Search.paint(ui.painter(), center, Colors::of(ui).weak);
    response
}

/// A line whose `left` takes the room that `right`, which is added from the right, leaves.
pub fn sides<R>(ui: &mut Ui, left: impl FnOnce(&mut Ui) -> R, right: impl FnOnce(&mut Ui)) {
    let size = vec2(ui.available_width(), ROW_HEIGHT);
    ui.allocate_ui_with_layout(size, Layout::right_to_left(Align::Center), |ui| {
        right(ui);
        ui.with_layout(Layout::left_to_right(Align::Center), left);
    });
}

/// A panel remembers its size. What suits a laptop's window is too little for a large one, so each
/// has its own.
pub fn panel_id(ui: &Ui, name: &str) -> egui::Id {
    egui::Id::unique(name).with(ui.ctx().content_rect().width() >= 1900.0)
}

/// A box with a tint of `color`.
pub fn card(color: Color32) -> Frame {
    let frame =
        Frame::new().fill(color.gamma_multiply(0.07)).stroke((1.0, color.gamma_multiply(0.35)));
    frame.corner_radius(7).inner_margin(10)
}

/// The frame of what floats over the graph.
pub fn floating(ui: &Ui) -> Frame {
    let colors = Colors::of(ui);
    Frame::new().fill(colors.raised).stroke((1.0, colors.border)).corner_radius(7).inner_margin(3)
}

/// A wrapped line that can be clicked, after a short `mark` such as `+` or an operand's number.
fn entry(ui: &mut Ui, mark: (&str, Color32), mut job: LayoutJob, ground: Color32) -> Response {
    let colors = Colors::of(ui);
    let sign = ui.painter().layout_no_wrap(mark.0.to_owned(), theme::code(), mark.1);
    let indent = sign.size().x + if mark.0.is_empty() { 6.0 } else { 12.0 };
    job.wrap.max_width = ui.available_width() - indent - 4.0;
    job.wrap.max_rows = 6;
    let galley = ui.painter().layout_job(job);
    let size = vec2(ui.available_width(), galley.size().y + 6.0);
    let (rect, response) = ui.allocate_exact_size(size, Sense::click());
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, galley.text()));
    let lit = response.hovered() || response.has_focus();
    ui.painter().rect_filled(rect, 3, if lit { colors.control } else { ground });
    ui.painter().galley(rect.min + vec2(6.0, 3.0), sign, mark.1);
    ui.painter().galley(rect.min + vec2(indent, 3.0), galley, colors.text);
    response
}

/// An [`entry`] of code.
pub fn code_entry(ui: &mut Ui, mark: (&str, Color32), code: &str, ground: Color32) -> Response {
    entry(ui, mark, syntax::highlight(code, Colors::of(ui)), ground)
}

/// An [`entry`] of prose: a name, and more about it.
pub fn text_entry(ui: &mut Ui, mark: &str, [name, text]: [&str; 2], current: bool) -> Response {
    let colors = Colors::of(ui);
    let mut job = LayoutJob::simple_singleline(name.to_owned(), theme::body(), colors.strong);
    job.append(&format!("  {text}"), 0.0, egui::TextFormat::simple(theme::body(), colors.weak));
    let ground = if current { colors.selected } else { Color32::TRANSPARENT };
    entry(ui, (mark, colors.accent), job, ground)
}

/// Adds the first few of `count` rows, and a link that unfolds more. With none shown, it is `name`.
pub fn folded_rows(
    ui: &mut Ui,
    name: &str,
    count: usize,
    few: usize,
    mut add_row: impl FnMut(&mut Ui, usize),
) {
    /// Rows are built whether in view or not, so they unfold by the page.
    const PAGE: usize = 100;
    let id = ui.scope_id().with((name, count));
    let shown =
        ui.data(|data| data.get_temp(id)).unwrap_or(if count > few + 1 { few } else { count });
    if shown > 0 {
        ui.scope(|ui| {
            ui.spacing_mut().item_spacing.y = 1.0;
            (0..shown.min(count)).for_each(|index| add_row(ui, index));
        });
    }
    let more = if shown == 0 {
        name.to_owned()
    } else {
        format!("{} more", grouped(count.saturating_sub(shown)))
    };
    if shown < count && link(ui, &more).clicked() {
        ui.data_mut(|data| data.insert_temp(id, shown + PAGE));
    }
}

/// Paints one line in `place`, cut short if it must be, and returns what room is left.
pub fn paint_left(ui: &Ui, place: Rect, text: &str, font: FontId, color: Color32) -> Rect {
    if place.width() < 20.0 {
        return place;
    }
    let job = LayoutJob::simple_singleline(text.to_owned(), font, color);
    let galley = ui.painter().layout_job(one_line(job, place.width()));
    let size = galley.size();
    ui.painter().galley(pos2(place.left(), place.center().y - size.y / 2.0), galley, color);
    place.with_min_x(place.left() + size.x + 6.0)
}

/// Paints a short text at the right of `place`, and returns what room is left.
pub fn paint_right(ui: &Ui, place: Rect, text: &str, font: FontId, color: Color32) -> Rect {
    let taken = ui.painter().text(place.right_center(), Align2::RIGHT_CENTER, text, font, color);
    place.with_max_x(taken.left() - 6.0)
}

fn one_line(mut job: LayoutJob, width: f32) -> LayoutJob {
    job.wrap = TextWrapping::truncate_at_width(width);
    job
}
