//! What lies behind groups of boxes: the outline of glued nodes, and the ribbon of a finding.
//!
//! Each is the union of some grown boxes and widened edges, so it holds no other box however far
//! apart its own are. A rim is the same union, painted first and a little larger.

use dagscope_trace::EdgeKind;

use super::node::RADIUS;
use super::pen::{Detail, Pen};
use super::{ShownEdge, ShownNode};
use crate::scene::{Blame, EdgeStyle};
use crate::{Color, Palette, Rect};

const GLUE_MARGIN: f32 = 6.0;
const RIBBON_MARGIN: f32 = 5.0;
/// No row of boxes fits between two that are closer than this.
const MAX_BRIDGE: f32 = 80.0;

/// The rim and the inside.
pub(super) fn glue_colors(palette: &Palette) -> [Color; 2] {
    [0.5, 0.92].map(|share| palette.glue.mixed(palette.background, share))
}

pub(super) fn ribbon_color(palette: &Palette) -> Color {
    palette.finding.mixed(palette.background, 0.78)
}

pub(super) fn paint_glue(pen: &mut Pen, nodes: &[ShownNode], edges: &[ShownEdge]) {
    if pen.detail() == Detail::Specks {
        return;
    }
    let is_glue =
        |it: &&ShownEdge| it.edge.wire.kind == EdgeKind::Glue && it.edge.style != EdgeStyle::Ghost;
    for (color, rim) in glue_colors(pen.palette).into_iter().zip([1.0, 0.0]) {
        let margin =
            |has_ribbon: bool| GLUE_MARGIN + rim + if has_ribbon { RIBBON_MARGIN } else { 0.0 };
        for shown in nodes.iter().filter(|shown| shown.node.is_glued) {
            let margin = margin(shown.node.blame.is_some());
            pen.set_strength(shown.opacity, shown.node.is_dimmed);
            pen.fill(shown.rect.grown(margin), RADIUS + margin, color);
        }
        for shown in edges.iter().filter(is_glue) {
            let margin = margin(matches!(shown.edge.style, EdgeStyle::Cycle { .. }));
            pen.set_strength(shown.opacity, shown.edge.is_dimmed);
            pen.line(&shown.points, 2.0 * margin + 4.0, color);
            if let Some(bridge) = shown.ends.and_then(bridge) {
                pen.fill(bridge.grown(margin), 0.0, color);
            }
        }
    }
}

/// The space between two boxes that stand right above each other, reaching into both.
fn bridge([upper, lower]: [Rect; 2]) -> Option<Rect> {
    let (left, right) = (upper.x.max(lower.x), upper.right().min(lower.right()));
    let gap = lower.y - upper.bottom();
    let bridge = Rect::new(left, upper.bottom() - RADIUS, right - left, gap + 2.0 * RADIUS);
    (left < right && (0.0..MAX_BRIDGE).contains(&gap)).then_some(bridge)
}

pub(super) fn paint_finding(pen: &mut Pen, nodes: &[ShownNode], edges: &[ShownEdge]) {
    let color = ribbon_color(pen.palette);
    for shown in nodes.iter().filter(|shown| shown.node.blame.is_some()) {
        let margin =
            RIBBON_MARGIN + if shown.node.blame == Some(Blame::Culprit) { 3.0 } else { 0.0 };
        pen.set_strength(shown.opacity, false);
        pen.fill(shown.rect.grown(pen.at_least(margin, 3.0)), RADIUS + margin, color);
    }
    for shown in edges.iter().filter(|shown| matches!(shown.edge.style, EdgeStyle::Cycle { .. })) {
        pen.set_strength(shown.opacity, false);
        pen.line(&shown.points, 2.0 * RIBBON_MARGIN + 4.0, color);
    }
}
