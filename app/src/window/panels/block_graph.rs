//! A function's blocks in the order of its text: a jump ahead runs down the right, and one back up the left.

use dagscope_passes::Block;
use egui::{Color32, Rect, Role, Sense, Shape, Stroke, StrokeKind, Ui, WidgetInfo, pos2, vec2};

use crate::window::ui::list::List;
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::widgets;

pub const WIDTH: f32 = 190.0;
const PITCH: f32 = 42.0;
const BOX_HEIGHT: f32 = 24.0;
/// The room for jumps on either side of the boxes.
const MARGIN: f32 = 34.0;

/// Returns the block that was clicked.
pub fn show(
    ui: &mut Ui,
    list: &mut List,
    blocks: &[Block],
    current: Option<usize>,
) -> Option<usize> {
    let (colors, area) = (Colors::of(ui), ui.available_rect_before_wrap());
    let (mut clicked, mut in_view) = (None, Vec::new());
    list.follow(current);
    list.show(ui, "blocks", blocks.len(), PITCH, |ui, index, place| {
        let (block, card) = (
            &blocks[index],
            Rect::from_center_size(place.center(), vec2(place.width() - 2.0 * MARGIN, BOX_HEIGHT)),
        );
        let response = ui.interact(card, ui.scope_id().with(index), Sense::CLICK);
        response.widget_info(|| {
            WidgetInfo::labeled(Role::Button, true, format!("Block {}", block.name))
        });
        let fill = match () {
            () if current == Some(index) => colors.selected,
            () if response.hovered() => colors.hover,
            () => colors.raised,
        };
        ui.painter().rect(
            card,
            theme::RADIUS,
            fill,
            (1.0, if block.is_changed { colors.changed } else { colors.weak.gamma_multiply(0.6) }),
            StrokeKind::Inside,
        );
        widgets::paint_left(
            ui,
            card.shrink2(vec2(8.0, 0.0)),
            &block.name,
            theme::code(),
            colors.text,
        );
        clicked = clicked.or(response.on_hover_text(&block.name).clicked().then_some(index));
        in_view.push((index, card));
    });
    let (&(first, top), &(last, _)) = in_view.first().zip(in_view.last())?;
    let card = |index: usize| {
        top.translate(vec2(
            0.0,
            (index as f32 - first as f32).clamp(-2.0, (last - first) as f32 + 2.0) * PITCH,
        ))
    };
    let jumps = blocks
        .iter()
        .enumerate()
        .flat_map(|(from, block)| block.successors.iter().map(move |to| (from, *to)));
    // One that only passes by would say nothing.
    for (from, to) in
        jumps.filter(|(from, to)| [from, to].iter().any(|end| (first..=last).contains(end)))
    {
        let color = if current == Some(from) || current == Some(to) {
            colors.accent
        } else {
            colors.weak.gamma_multiply(0.7)
        };
        jump(&ui.painter_at(area), [card(from), card(to)], to as isize - from as isize, color);
    }
    clicked
}

fn jump(painter: &egui::Painter, [from, to]: [Rect; 2], distance: isize, color: Color32) {
    let reach = (10.0 + 4.0 * distance.abs() as f32).min(MARGIN - 6.0);
    let points = match distance {
        1 => vec![from.center_bottom(), to.center_top()],
        _ => {
            let (edge, lane) = if distance > 0 {
                (from.right(), from.right() + reach)
            } else {
                (from.left(), from.left() - reach)
            };
            let (start, end) = (from.center().y + 5.0, to.center().y - 5.0);
            vec![pos2(edge, start), pos2(lane, start), pos2(lane, end), pos2(edge, end)]
        }
    };
    let (tip, along) = (
        points[points.len() - 1],
        (points[points.len() - 1] - points[points.len() - 2]).normalized(),
    );
    painter.add(Shape::line(points, Stroke::new(1.2, color)));
    painter.add(Shape::convex_polygon(
        vec![tip, tip - 6.0 * along + 3.0 * along.rot90(), tip - 6.0 * along - 3.0 * along.rot90()],
        color,
        Stroke::NONE,
    ));
}
