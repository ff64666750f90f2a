//! Turns drawing calls into shapes, dimmed, faded and thickened as the moment requires.

use crate::layout::geometry::Path;
use crate::{Align, Color, Font, Palette, Point, Rect, Shape, Stroke, Theme};

/// How far a dimmed colour goes towards the background.
const DIMMING: f32 = 0.52;
/// No line is thinner on the screen than this.
const HAIRLINE_PIXELS: f32 = 0.6;

/// How much can be made out at some zoom.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Detail {
    /// Boxes are a few pixels wide.
    Specks,
    /// Boxes and edges, with no text.
    Blocks,
    /// An opcode that fills its box can be read.
    Titles,
    Full,
}

pub(crate) struct Pen<'a> {
    pub palette: &'static Palette,
    zoom: f32,
    opacity: f32,
    is_dimmed: bool,
    sink: &'a mut dyn FnMut(Shape<'_>),
}

impl<'a> Pen<'a> {
    pub fn new(theme: Theme, zoom: f32, sink: &'a mut dyn FnMut(Shape<'_>)) -> Self {
        let palette = theme.palette();
        Self { palette, zoom: zoom.max(1e-9), opacity: 1.0, is_dimmed: false, sink }
    }

    pub(super) fn detail(&self) -> Detail {
        match self.zoom {
            ..0.06 => Detail::Specks,
            ..0.22 => Detail::Blocks,
            ..0.5 => Detail::Titles,
            _ => Detail::Full,
        }
    }

    /// `length`, or as much more as it takes to cover so many pixels.
    pub fn at_least(&self, length: f32, pixels: f32) -> f32 {
        length.max(pixels / self.zoom)
    }

    /// Applies to all that is drawn from now on.
    pub fn set_strength(&mut self, opacity: f32, is_dimmed: bool) {
        self.opacity = opacity;
        self.is_dimmed = is_dimmed;
    }

    fn shown_color(&self, mut color: Color) -> Color {
        if self.is_dimmed {
            color = color.mixed(self.palette.background, DIMMING);
        }
        if self.opacity < 1.0 { color.faded(self.opacity) } else { color }
    }

    fn shown_stroke(&self, stroke: Stroke) -> Stroke {
        Stroke {
            width: self.at_least(stroke.width, HAIRLINE_PIXELS),
            color: self.shown_color(stroke.color),
            dash: stroke.dash.filter(|_| self.detail() >= Detail::Titles),
        }
    }

    pub fn fill(&mut self, rect: Rect, radius: f32, color: Color) {
        self.rect(rect, radius, color, None);
    }

    pub fn rect(&mut self, rect: Rect, radius: f32, fill: Color, border: Option<Stroke>) {
        let fill = self.shown_color(fill);
        let border = border.map(|stroke| self.shown_stroke(stroke));
        let solid = border.filter(|stroke| stroke.dash.is_none());
        if fill.a > 0 || solid.is_some() {
            (self.sink)(Shape::Rect { rect, radius, fill, border: solid });
        }
        if let Some(stroke) = border.filter(|stroke| stroke.dash.is_some()) {
            (self.sink)(Shape::Curve { points: outline(rect, radius).points(), stroke });
        }
    }

    pub fn curve(&mut self, points: &[Point], stroke: Stroke) {
        let stroke = self.shown_stroke(stroke);
        (self.sink)(Shape::Curve { points, stroke });
    }

    pub fn line(&mut self, points: &[Point], width: f32, color: Color) {
        self.curve(points, Stroke::solid(width, color));
    }

    /// An arrowhead whose tip is at `tip`, coming from the direction of `from`.
    pub fn arrowhead(&mut self, from: Point, tip: Point, length: f32, color: Color) {
        let base = tip.towards(from, length / tip.distance(from).max(f32::EPSILON));
        let (dx, dy) = ((base.y - tip.y) * 0.5, (tip.x - base.x) * 0.5);
        let points = [tip, base.moved(dx, dy), base.moved(-dx, -dy)];
        let fill = self.shown_color(color);
        (self.sink)(Shape::Triangle { points, fill });
    }

    pub fn text(&mut self, at: Point, align: Align, text: &str, font: (Font, f32), color: Color) {
        let color = self.shown_color(color);
        (self.sink)(Shape::Text { at, align, text, font: font.0, size: font.1, color });
    }

    /// A word on a coloured pill.
    pub fn pill(&mut self, center: Point, text: &str, font: (Font, f32), color: Color) {
        let height = font.1 + 5.0;
        let width =
            if text.chars().count() > 1 { font.0.width(text, font.1) + 10.0 } else { height };
        let rim = Stroke::solid(1.5, self.palette.background);
        self.rect(Rect::centered(center, width, height), height / 2.0, color, Some(rim));
        self.text(center, Align::Center, text, font, self.palette.background);
    }
}

fn outline(rect: Rect, radius: f32) -> Path {
    let (left, top, right, bottom) = (rect.x, rect.y, rect.right(), rect.bottom());
    let corners = [(left, top), (right, top), (right, bottom), (left, bottom)];
    let corner = |index: usize| Point::new(corners[index % 4].0, corners[index % 4].1);
    let near = |from: Point, to: Point| from.towards(to, radius / from.distance(to));
    let mut path = Path::new(near(corner(0), corner(1)));
    for index in 1..=4 {
        path.line_to(near(corner(index), corner(index - 1)));
        path.corner_to(corner(index), near(corner(index), corner(index + 1)));
    }
    path
}
