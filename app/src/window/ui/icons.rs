//! Icons, drawn as shapes on a grid of 16 so that they are sharp at any scale.

use egui::{Color32, Painter, Pos2, Shape, Stroke, vec2};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Icon {
    PreviousStage,
    Previous,
    Play,
    Pause,
    Next,
    NextStage,
    Up,
    Down,
    Right,
    Plus,
    Minus,
    Fit,
    Search,
    Close,
    Check,
    Warning,
    Dot,
    Copy,
    Edit,
    LeftPanel,
    RightPanel,
    Sliders,
}

impl Icon {
    pub fn paint(self, painter: &Painter, center: Pos2, color: Color32) {
        let at = |&(x, y): &(f32, f32)| center + vec2(x, y);
        let stroke = Stroke::new(1.4, color);
        let line = |points: &[(f32, f32)]| {
            painter.line(points.iter().map(at).collect(), stroke);
        };
        let outline = |points: &[(f32, f32)]| {
            painter.add(Shape::closed_line(points.iter().map(at).collect(), (1.2, color)));
        };
        let solid = |points: &[(f32, f32)]| {
            let points = points.iter().map(at).collect();
            painter.add(Shape::convex_polygon(points, color, Stroke::NONE));
        };
        let corners = |x0, y0, x1, y1| [(x0, y0), (x1, y0), (x1, y1), (x0, y1)];
        // Icons that come in mirrored pairs.
        let side = match self {
            Self::PreviousStage | Self::Previous | Self::Up | Self::LeftPanel => -1.0,
            _ => 1.0,
        };
        match self {
            Self::Previous | Self::Next => {
                line(&[(-2.0 * side, -4.5), (2.5 * side, 0.0), (-2.0 * side, 4.5)]);
            }
            Self::PreviousStage | Self::NextStage => {
                line(&[(-4.0 * side, -4.5), (0.5 * side, 0.0), (-4.0 * side, 4.5)]);
                line(&[(4.0 * side, -5.0), (4.0 * side, 5.0)]);
            }
            Self::Up | Self::Down => {
                line(&[(-3.5, -1.75 * side), (0.0, 1.75 * side), (3.5, -1.75 * side)]);
            }
            Self::Right => line(&[(-1.75, -3.5), (1.75, 0.0), (-1.75, 3.5)]),
            Self::Play => solid(&[(-3.5, -5.5), (5.5, 0.0), (-3.5, 5.5)]),
            Self::Pause => {
                solid(&corners(-4.0, -5.0, -1.0, 5.0));
                solid(&corners(1.0, -5.0, 4.0, 5.0));
            }
            Self::Minus => line(&[(-4.5, 0.0), (4.5, 0.0)]),
            Self::Plus => {
                Self::Minus.paint(painter, center, color);
                line(&[(0.0, -4.5), (0.0, 4.5)]);
            }
            Self::Fit => {
                for (x, y) in corners(-1.0, -1.0, 1.0, 1.0) {
                    line(&[(5.5 * x, 2.0 * y), (5.5 * x, 5.5 * y), (2.0 * x, 5.5 * y)]);
                }
            }
            Self::Search => {
                painter.circle_stroke(at(&(-1.0, -1.0)), 3.6, stroke);
                line(&[(2.0, 2.0), (5.5, 5.5)]);
            }
            Self::Close => {
                line(&[(-3.5, -3.5), (3.5, 3.5)]);
                line(&[(-3.5, 3.5), (3.5, -3.5)]);
            }
            Self::Check => line(&[(-4.5, 0.0), (-1.5, 3.2), (4.5, -3.5)]),
            Self::Warning => {
                outline(&[(0.0, -5.5), (6.0, 5.0), (-6.0, 5.0)]);
                line(&[(0.0, -1.5), (0.0, 1.5)]);
                line(&[(0.0, 2.3), (0.0, 3.6)]);
            }
            Self::Dot => {
                painter.circle_filled(center, 3.5, color);
            }
            Self::Copy => {
                outline(&corners(-2.5, -2.5, 5.5, 5.5));
                line(&[(-5.0, 3.0), (-5.0, -5.0), (3.0, -5.0)]);
            }
            Self::Edit => {
                outline(&[(-5.0, 5.0), (-4.3, 1.8), (2.5, -5.0), (5.0, -2.5), (-1.8, 4.3)])
            }
            Self::LeftPanel | Self::RightPanel => {
                outline(&corners(-6.5, -5.5, 6.5, 5.5));
                line(&[(2.0 * side, -5.5), (2.0 * side, 5.5)]);
            }
            Self::Sliders => {
                for (x, y) in [(-2.0, -3.0), (2.0, 3.0)] {
                    line(&[(-5.5, y), (5.5, y)]);
                    painter.circle_filled(at(&(x, y)), 2.2, color);
                }
            }
        }
    }
}
