//! The look of an edge.

use dagscope_trace::EdgeKind;

use super::ShownEdge;
use super::pen::{Detail, Pen};
use crate::layout::geometry::{curves, point_on};
use crate::scene::EdgeStyle;
use crate::{Font, Palette, Point, Stroke};

pub(super) fn stroke(palette: &Palette, kind: EdgeKind, style: EdgeStyle) -> Stroke {
    let color = palette.edge(kind);
    let plain = match kind {
        EdgeKind::Data => Stroke::solid(1.25, color),
        EdgeKind::Chain => Stroke::solid(1.4, color).dashed(5.0, 3.5),
        EdgeKind::Glue => Stroke::solid(3.0, color),
    };
    match style {
        EdgeStyle::Plain | EdgeStyle::Dimmed | EdgeStyle::Cut => plain,
        EdgeStyle::Quiet => {
            Stroke { width: 1.1, color: color.mixed(palette.background, 0.4), ..plain }
        }
        EdgeStyle::Ghost => {
            Stroke::solid(1.2, palette.removed.mixed(palette.background, 0.15)).dashed(2.0, 3.0)
        }
        EdgeStyle::Cycle { .. } => Stroke::solid(4.0, palette.finding),
    }
}

/// As in LLVM's pictures, the arrow points from the user to its operand.
pub(super) fn paint(pen: &mut Pen, shown: &ShownEdge) {
    let (edge, points) = (shown.edge, &*shown.points);
    let mut stroke = stroke(pen.palette, edge.wire.kind, edge.style);
    pen.set_strength(shown.opacity, edge.is_dimmed);
    match edge.style {
        EdgeStyle::Cut => {}
        EdgeStyle::Cycle { reversed } => {
            stroke.width = pen.at_least(stroke.width, 2.0);
            let (tip, step) =
                if reversed { (points[points.len() - 1], -1.0) } else { (points[0], 1.0) };
            pen.curve(points, stroke);
            pen.arrowhead(tip.moved(0.0, step), tip.moved(0.0, -4.0 * step), 16.0, stroke.color);
        }
        _ => {
            // While gliding, the edges of one trunk may go different ways.
            let is_moving = matches!(shown.points, std::borrow::Cow::Owned(_));
            pen.curve(&points[if is_moving { 0 } else { edge.branch }..], stroke);
            if edge.branch == 0 && edge.style != EdgeStyle::Ghost && pen.detail() == Detail::Full {
                let tip = points[0].moved(0.0, 1.0 - stroke.width);
                pen.arrowhead(tip.moved(0.0, 1.0), tip, 4.5 + 2.0 * stroke.width, stroke.color);
            }
        }
    }
}

/// An edge of a ringed node, over the others.
pub(super) fn paint_lit(pen: &mut Pen, shown: &ShownEdge) {
    let edge = shown.edge;
    let Some(color) = shown.ring else { return };
    if !matches!(edge.style, EdgeStyle::Cycle { .. } | EdgeStyle::Ghost) {
        let plain = stroke(pen.palette, edge.wire.kind, EdgeStyle::Plain);
        let strength = if edge.style == EdgeStyle::Cut { 0.55 } else { 1.0 };
        pen.set_strength(shown.opacity * strength, false);
        let halo = color.mixed(pen.palette.background, 0.6);
        pen.line(&shown.points, pen.at_least(plain.width + 4.0, 2.5), halo);
        pen.curve(&shown.points, plain);
    }
}

/// Says what an edge of a cycle means, in the words of the finding's message.
pub(super) fn paint_verb(pen: &mut Pen, shown: &ShownEdge) {
    if !matches!(shown.edge.style, EdgeStyle::Cycle { .. }) || pen.detail() < Detail::Full {
        return;
    }
    let (verb, color) = match shown.edge.wire.kind {
        EdgeKind::Data => ("uses", pen.palette.finding),
        EdgeKind::Chain => ("chained after", pen.palette.chain),
        EdgeKind::Glue => ("glued to", pen.palette.glue),
    };
    pen.set_strength(shown.opacity, false);
    pen.pill(halfway(&shown.points), verb, (Font::ProseBold, 10.5), color);
}

/// The middle of the longest curve of a chain.
fn halfway(points: &[Point]) -> Point {
    let length = |curve: &[Point; 4]| curve[0].distance(curve[3]);
    let longest = curves(points).max_by(|a, b| length(a).total_cmp(&length(b)));
    longest.map_or(points[0], |curve| point_on(curve, 0.5))
}
