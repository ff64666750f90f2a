//! A scene's shapes as egui's. Text is laid out at its size on screen, so it is sharp at any zoom.

use dagscope_picture::{Align, Shape};
use egui::emath::TSTransform;
use egui::epaint::RectShape;
use egui::{Align2, Color32, FontId, Painter, Pos2, Rect, Stroke, StrokeKind, pos2, vec2};

use crate::window::ui::theme;

/// How far a drawn curve may stray from the true one, in points on screen.
const TOLERANCE: f32 = 0.15;
/// Dashes shorter than this on screen only shimmer, and cost many triangles.
const MIN_DASH: f32 = 2.0;
/// Font sizes come in steps, so that zooming does not fill the glyph atlas.
const FONT_STEP: f32 = 0.25;

pub fn color(color: dagscope_picture::Color) -> Color32 {
    Color32::from_rgba_unmultiplied(color.r, color.g, color.b, color.a)
}

pub fn scene_color(color: Color32) -> dagscope_picture::Color {
    let [r, g, b, a] = color.to_srgba_unmultiplied();
    dagscope_picture::Color { r, g, b, a }
}

pub fn rect(rect: dagscope_picture::Rect) -> Rect {
    Rect::from_min_size(pos2(rect.x, rect.y), vec2(rect.w, rect.h))
}

pub fn scene_rect(rect: Rect) -> dagscope_picture::Rect {
    dagscope_picture::Rect::new(rect.left(), rect.top(), rect.width(), rect.height())
}

pub fn scene_theme(ctx: &egui::Context) -> dagscope_picture::Theme {
    match ctx.theme() {
        egui::Theme::Dark => dagscope_picture::Theme::Dark,
        egui::Theme::Light => dagscope_picture::Theme::Light,
    }
}

/// Paints shapes through a transform.
pub struct ShapePainter<'a> {
    painter: &'a Painter,
    transform: TSTransform,
    shapes: Vec<egui::Shape>,
    flat: Vec<dagscope_picture::Point>,
}

impl<'a> ShapePainter<'a> {
    pub fn new(painter: &'a Painter, transform: TSTransform) -> Self {
        Self { painter, transform, shapes: Vec::new(), flat: Vec::new() }
    }

    pub fn finish(self) {
        self.painter.extend(self.shapes);
    }

    pub fn add(&mut self, shape: Shape<'_>) {
        let zoom = self.transform.scaling;
        match shape {
            Shape::Rect { rect: area, radius, fill, border } => {
                let border = border.map_or(Stroke::NONE, |border| self.stroke(border));
                let area = self.transform * rect(area);
                let shape =
                    RectShape::new(area, radius * zoom, color(fill), border, StrokeKind::Middle);
                self.shapes.push(shape.into());
            }
            Shape::Curve { points, stroke } => self.curve(points, stroke),
            Shape::Triangle { points, fill } => {
                let mut points: Vec<Pos2> = points.iter().map(|point| self.point(*point)).collect();
                // egui smooths the edges of a polygon only if it runs clockwise.
                if (points[1] - points[0]).rot90().dot(points[2] - points[0]) > 0.0 {
                    points.reverse();
                }
                self.shapes.push(egui::Shape::convex_polygon(points, color(fill), Stroke::NONE));
            }
            Shape::Text { at, align, text, font, size, color: ink } => {
                let size = ((size * zoom / FONT_STEP).floor() * FONT_STEP).max(1.0);
                let font = FontId::new(size, theme::family(font));
                let galley =
                    self.painter.layout_no_wrap(text.to_owned(), font, Color32::PLACEHOLDER);
                let anchor =
                    if align == Align::Left { Align2::LEFT_CENTER } else { Align2::CENTER_CENTER };
                let place = anchor.anchor_size(self.point(at), galley.size());
                self.shapes.push(egui::Shape::galley(place.min, galley, color(ink)));
            }
        }
    }

    fn curve(&mut self, points: &[dagscope_picture::Point], stroke: dagscope_picture::Stroke) {
        let zoom = self.transform.scaling;
        self.flat.clear();
        dagscope_picture::flatten(points, TOLERANCE / zoom, &mut self.flat);
        let mut line: Vec<Pos2> = self.flat.iter().map(|point| self.point(*point)).collect();
        line.dedup();
        let pen = self.stroke(stroke);
        match stroke.dash.map(|[on, off]| [on * zoom, off * zoom]).filter(|[on, _]| *on >= MIN_DASH)
        {
            Some([on, off]) => {
                // An edge can be a thousand screens long; only what is in view is cut into dashes.
                let clip = self.painter.clip_rect();
                for run in runs_within(&line, clip) {
                    egui::Shape::dashed_line_many(&run, pen, on, off, &mut self.shapes);
                }
            }
            None => self.shapes.push(egui::Shape::line(line, pen)),
        }
    }

    fn point(&self, point: dagscope_picture::Point) -> Pos2 {
        self.transform * pos2(point.x, point.y)
    }

    fn stroke(&self, stroke: dagscope_picture::Stroke) -> Stroke {
        Stroke::new(stroke.width * self.transform.scaling, color(stroke.color))
    }
}

/// The stretches of `line` that come near `clip`.
fn runs_within(line: &[Pos2], clip: Rect) -> Vec<Vec<Pos2>> {
    // Generous, so that the dashes of an edge near the screen do not crawl as it pans.
    let near = clip.expand2(clip.size());
    let mut runs: Vec<Vec<Pos2>> = Vec::new();
    for pair in line.windows(2).filter(|pair| near.intersects(Rect::from_two_pos(pair[0], pair[1])))
    {
        let (from, to) = (pulled_in(pair[0], pair[1], near), pulled_in(pair[1], pair[0], near));
        match runs.last_mut().filter(|run| run.last() == Some(&from)) {
            Some(run) => run.push(to),
            None => runs.push(vec![from, to]),
        }
    }
    runs
}

/// `end`, moved along the line to `other` until it is within the height of `area`.
fn pulled_in(end: Pos2, other: Pos2, area: Rect) -> Pos2 {
    let excess = area.y_range().clamp(end.y) - end.y;
    if excess == 0.0 { end } else { end.lerp(other, excess / (other.y - end.y)) }
}
