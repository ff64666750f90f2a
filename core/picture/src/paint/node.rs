//! The look of a box.

use dagscope_trace::{EdgeKind, Evidence, NodeId};

use super::ShownNode;
use super::pen::{Detail, Pen};
use crate::card::{Cell, Content, PORT_HEIGHT, PORT_TEXT_SIZE, Role};
use crate::scene::Blame;
use crate::{Align, Color, Font, Mark, Palette, Point, Rect, SceneNode, Stroke};

pub(super) const RADIUS: f32 = 6.0;
pub(super) const BADGE_FONT: (Font, f32) = (Font::MonoBold, 11.0);
const STUB_LENGTH: f32 = 9.0;

/// The colours of a box.
pub(super) struct BoxStyle {
    pub body: Color,
    ports: Color,
    pub border: Stroke,
    /// The colour that says most about it, for when only one can be seen.
    accent: Option<Color>,
}

pub(super) fn sign(mark: Mark) -> &'static str {
    match mark {
        Mark::Added => "+",
        Mark::Changed => "Δ",
        Mark::Removed => "−",
    }
}

impl BoxStyle {
    pub fn new(palette: &Palette, mark: Option<Mark>, is_uncertain: bool) -> Self {
        let accent = mark.map(|mark| palette.mark(mark));
        let (body, ports, border) = match accent {
            Some(color) if mark == Some(Mark::Removed) => {
                let border = Stroke::solid(1.2, color).dashed(2.0, 3.0);
                (palette.background, palette.background, border)
            }
            Some(color) => {
                let tint = |share| palette.surface.mixed(color, share);
                (tint(0.09), tint(0.17), Stroke::solid(2.0, color))
            }
            None => {
                let ports = palette.surface.mixed(palette.border, 0.13);
                (palette.surface, ports, Stroke::solid(1.0, palette.border))
            }
        };
        let border = if is_uncertain { border.dashed(6.0, 3.5) } else { border };
        Self { body, ports, border, accent }
    }

    fn of(palette: &Palette, node: &SceneNode) -> Self {
        let is_uncertain = node.is_placeholder || node.evidence >= Evidence::Inferred;
        let style = Self::new(palette, node.mark, is_uncertain);
        match node.blame {
            Some(_) => style.accented(palette.finding, 2.5),
            None if node.is_subject => style.accented(palette.text, 2.0),
            None if node.is_focus && node.mark.is_none() => style.accented(palette.selection, 2.0),
            None => style,
        }
    }

    pub fn accented(self, color: Color, width: f32) -> Self {
        Self { border: Stroke { width, color, ..self.border }, accent: Some(color), ..self }
    }
}

pub(super) fn paint(pen: &mut Pen, shown: &ShownNode) {
    let (node, rect) = (shown.node, shown.rect);
    let style = BoxStyle::of(pen.palette, node);
    pen.set_strength(shown.opacity, node.is_dimmed);
    match pen.detail() {
        Detail::Specks | Detail::Blocks => {
            let pixels = if style.accent.is_some() { 4.0 } else { 1.5 };
            let (w, h) = (pen.at_least(rect.w, pixels), pen.at_least(rect.h, pixels));
            let color = style.accent.unwrap_or(pen.palette.border);
            pen.fill(Rect::centered(rect.center(), w, h), 0.0, color);
        }
        Detail::Titles => {
            let fill = if style.accent.is_some() { style.ports } else { style.body };
            pen.rect(rect, RADIUS, fill, Some(style.border));
            paint_title(pen, shown);
        }
        Detail::Full => paint_card(pen, shown, &style),
    }
}

fn word_color(palette: &Palette, node: &SceneNode, role: Role) -> Color {
    match role {
        _ if node.mark == Some(Mark::Removed) => palette.removed,
        Role::Opcode => palette.text,
        Role::MachineOpcode | Role::Divergent => palette.machine,
        Role::Label | Role::Flags | Role::Detail => palette.muted,
    }
}

/// The opcode alone, as large as fits.
fn paint_title(pen: &mut Pen, shown: &ShownNode) {
    let words = &shown.node.card.words;
    let opcode = words.iter().find(|word| matches!(word.role, Role::Opcode | Role::MachineOpcode));
    if let Some(word) = opcode.or(words.first()) {
        let size = ((shown.rect.w - 8.0) / Font::MonoBold.width(&word.text, 1.0)).min(26.0).floor();
        let color = word_color(pen.palette, shown.node, word.role);
        pen.text(shown.rect.center(), Align::Center, &word.text, (Font::MonoBold, size), color);
    }
}

fn paint_card(pen: &mut Pen, shown: &ShownNode, style: &BoxStyle) {
    let (node, rect, card) = (shown.node, shown.rect, &shown.node.card);
    let rule = style.ports.mixed(pen.palette.border, 0.4);
    pen.fill(rect, RADIUS, style.body);
    let rows = [(&card.slots, rect.y, 1.0), (&card.results, rect.bottom() - PORT_HEIGHT, -1.0)];
    for (cells, top, inwards) in rows.into_iter().filter(|row| !row.0.is_empty()) {
        let row = Rect::new(rect.x, top, rect.w, PORT_HEIGHT);
        let inner_side = row.center().y + inwards * PORT_HEIGHT / 2.0;
        // Only the outer corners of the row are round.
        pen.fill(row, RADIUS, style.ports);
        let square = Rect { y: inner_side.min(row.center().y), h: PORT_HEIGHT / 2.0, ..row };
        pen.fill(square, 0.0, style.ports);
        pen.fill(Rect { y: inner_side - 0.5, h: 1.0, ..row }, 0.0, rule);
        for cell in cells {
            let area = Rect { x: rect.x + cell.left, w: cell.width, ..row };
            if cell.left > 0.0 {
                pen.fill(Rect { x: area.x - 0.5, w: 1.0, ..area }, 0.0, rule);
            }
            paint_cell(pen, node, cell, area, inwards > 0.0);
        }
    }
    for word in &card.words {
        let color = word_color(pen.palette, node, word.role);
        let at = word.center.moved(rect.x, rect.y);
        pen.text(at, Align::Center, &word.text, word.role.font(), color);
    }
    pen.rect(rect, RADIUS, Color::CLEAR, Some(style.border));
    if let Some(x) = node.root {
        let at = Point::new(rect.x + x, rect.bottom() + if node.is_glued { 17.0 } else { 11.0 });
        pen.text(at, Align::Center, "root", (Font::ProseBold, 10.0), pen.palette.muted);
    }
}

fn paint_cell(pen: &mut Pen, node: &SceneNode, cell: &Cell, area: Rect, is_slot: bool) {
    let palette = pen.palette;
    let is_ghost = node.mark == Some(Mark::Removed);
    let mut color = match (cell.content, cell.kind) {
        _ if is_ghost => palette.removed,
        (Content::Leaf, _) => palette.text,
        (Content::Stub, EdgeKind::Data) if is_slot => palette.text,
        (_, EdgeKind::Data) => palette.muted,
        (_, kind) => palette.edge(kind),
    };
    if cell.content == Content::Stub && !is_ghost {
        let (y, outwards) = if is_slot { (area.y, -1.0) } else { (area.bottom(), 1.0) };
        paint_stub(pen, Point::new(area.center().x, y), outwards, palette.edge(cell.kind));
    }
    let mut font = Font::Mono;
    if cell.is_annotated || cell.is_changed {
        let fill = if cell.is_annotated { palette.finding } else { palette.changed };
        pen.fill(area.grown(-1.5), RADIUS - 2.0, fill);
        color = palette.background;
        font = Font::MonoBold;
    }
    pen.text(area.center(), Align::Center, &cell.text, (font, PORT_TEXT_SIZE), color);
}

/// The end of an edge that is not drawn: a short stalk with a ring.
pub(super) fn paint_stub(pen: &mut Pen, port: Point, outwards: f32, color: Color) {
    let tip = port.moved(0.0, outwards * STUB_LENGTH);
    pen.fill(Rect::centered(port.towards(tip, 0.5), 1.2, STUB_LENGTH), 0.0, color);
    let background = pen.palette.background;
    pen.rect(Rect::centered(tip, 5.0, 5.0), 2.5, background, Some(Stroke::solid(1.2, color)));
}

/// Signs that say what the colours say. They sit on the sides, where there are no ports.
pub(super) fn paint_badges(pen: &mut Pen, shown: &ShownNode) {
    let (node, rect) = (shown.node, shown.rect);
    pen.set_strength(shown.opacity, node.is_dimmed);
    if let Some(mark) = node.mark {
        let (doubt, offset) =
            if node.evidence >= Evidence::Inferred { ("?", 6.0) } else { ("", 2.0) };
        let at = Point::new(rect.right() + offset, rect.center().y);
        pen.pill(at, &format!("{}{doubt}", sign(mark)), BADGE_FONT, pen.palette.mark(mark));
    }
    let text = match node.blame {
        Some(Blame::OnCycle(number)) => number.to_string(),
        Some(Blame::Culprit) => "!".to_owned(),
        Some(Blame::Involved) | None => return,
    };
    let at = Point::new(rect.x - 3.0, rect.center().y);
    pen.pill(at, &text, (Font::MonoBold, 13.0), pen.palette.finding);
}

pub(super) fn paint_ring(pen: &mut Pen, rect: Rect, color: Color) {
    pen.set_strength(1.0, false);
    let (gap, stroke) = (pen.at_least(3.5, 2.0), Stroke::solid(pen.at_least(2.5, 1.5), color));
    pen.rect(rect.grown(gap), RADIUS + gap, Color::CLEAR, Some(stroke));
}

pub(super) fn paint_leaf_rings(pen: &mut Pen, shown: &ShownNode, (leaf, color): (NodeId, Color)) {
    for slot in shown.node.slots_of(leaf) {
        let area = Rect::new(shown.rect.x + slot.left, shown.rect.y, slot.width, PORT_HEIGHT);
        paint_ring(pen, area.grown(-3.0), color);
    }
}
