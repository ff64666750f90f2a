//! What the lines, colours and signs of a scene mean.

use dagscope_trace::{EdgeKind, Evidence};

use super::node::{self, BoxStyle};
use super::{Pen, edge, outline};
use crate::card::Content;
use crate::layout::geometry::Path;
use crate::scene::{Blame, EdgeStyle};
use crate::{Align, Mark, Point, Rect, Scene, SceneNode, Shape, Stroke, Theme};

const SAMPLE_RADIUS: f32 = 4.0;

/// One line of a legend: a sample and what it means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LegendEntry {
    Edge(EdgeKind),
    Stub,
    Glued,
    Mark(Mark),
    Uncertain(Evidence),
    Subject,
    Placeholder,
    Focus,
    Fringe,
    Finding,
    Cycle,
}

impl Scene {
    /// The three kinds of edge, and whatever else this scene uses.
    pub fn legend(&self) -> Vec<LegendEntry> {
        let edges = [EdgeKind::Data, EdgeKind::Chain, EdgeKind::Glue].map(LegendEntry::Edge);
        let others = [
            LegendEntry::Glued,
            LegendEntry::Stub,
            LegendEntry::Mark(Mark::Added),
            LegendEntry::Mark(Mark::Changed),
            LegendEntry::Mark(Mark::Removed),
            LegendEntry::Uncertain(Evidence::Inferred),
            LegendEntry::Uncertain(Evidence::Dump),
            LegendEntry::Subject,
            LegendEntry::Placeholder,
            LegendEntry::Focus,
            LegendEntry::Fringe,
            LegendEntry::Finding,
            LegendEntry::Cycle,
        ];
        let used = others.into_iter().filter(|it| self.nodes.iter().any(|node| it.is_on(node)));
        edges.into_iter().chain(used).collect()
    }
}

impl LegendEntry {
    fn is_on(self, node: &SceneNode) -> bool {
        let is_on_cycle = matches!(node.blame, Some(Blame::OnCycle(_)));
        match self {
            Self::Edge(_) => true,
            Self::Stub => {
                let mut cells = node.card.slots.iter().chain(&node.card.results);
                node.mark != Some(Mark::Removed) && cells.any(|cell| cell.content == Content::Stub)
            }
            Self::Glued => node.is_glued,
            Self::Mark(mark) => node.mark == Some(mark),
            Self::Uncertain(evidence) => node.evidence == evidence,
            Self::Subject => node.is_subject && node.blame.is_none(),
            Self::Placeholder => node.is_placeholder,
            Self::Focus => {
                node.is_focus && node.mark.is_none() && node.blame.is_none() && !node.is_subject
            }
            Self::Fringe => node.fringe,
            Self::Finding => node.blame.is_some() && !is_on_cycle,
            Self::Cycle => is_on_cycle,
        }
    }

    /// What the sample means, in a word or a few.
    pub fn label(self) -> &'static str {
        match self {
            Self::Edge(kind) => kind.name(),
            Self::Stub => "edge not drawn",
            Self::Glued => "glued together",
            Self::Mark(mark) => mark.name(),
            Self::Uncertain(Evidence::Dump) => "known only from a dump",
            Self::Uncertain(_) => "inferred",
            Self::Subject => "what the step is about",
            Self::Placeholder => "not in the dump",
            Self::Focus => "the focus",
            Self::Fringe => "fringe",
            Self::Finding => "in the finding",
            Self::Cycle => "the cycle",
        }
    }

    /// Paints the sample into an area of about 26 by 14.
    pub fn paint(self, area: Rect, theme: Theme, sink: &mut dyn FnMut(Shape<'_>)) {
        let pen = &mut Pen::new(theme, 1.0, sink);
        let palette = pen.palette;
        let center = area.center();
        let plain = BoxStyle::new(palette, None, false);
        let mut line = Path::new(Point::new(area.x, center.y));
        line.line_to(Point::new(area.right(), center.y));
        let (style, sign) = match self {
            Self::Edge(kind) => {
                return pen.curve(line.points(), edge::stroke(palette, kind, EdgeStyle::Plain));
            }
            Self::Cycle => {
                pen.line(line.points(), 12.0, outline::ribbon_color(palette));
                return pen.line(line.points(), 4.0, palette.finding);
            }
            Self::Stub => {
                return node::paint_stub(pen, center.moved(0.0, 6.0), -1.0, palette.data);
            }
            Self::Glued => {
                let [rim, inside] = outline::glue_colors(palette);
                return pen.rect(area, area.h / 2.0, inside, Some(Stroke::solid(1.0, rim)));
            }
            Self::Mark(mark) => (BoxStyle::new(palette, Some(mark), false), node::sign(mark)),
            Self::Uncertain(_) => (BoxStyle::new(palette, None, true), "?"),
            Self::Placeholder => (BoxStyle::new(palette, None, true), ""),
            Self::Focus => (plain.accented(palette.selection, 2.0), ""),
            Self::Fringe => (plain, ""),
            Self::Subject => (plain.accented(palette.text, 2.0), ""),
            Self::Finding => (plain.accented(palette.finding, 2.0), "!"),
        };
        pen.set_strength(1.0, self == Self::Fringe);
        let border = Stroke { width: style.border.width.min(1.5), ..style.border };
        pen.rect(area, SAMPLE_RADIUS, style.body, Some(border));
        if !sign.is_empty() {
            let color = if sign == "?" { palette.muted } else { border.color };
            pen.text(center, Align::Center, sign, node::BADGE_FONT, color);
        }
    }
}
