//! The few primitives that every picture is made of.

use super::{Color, Font, Point, Rect};

/// Something to paint, in the coordinates of its scene. Later shapes cover earlier ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape<'a> {
    /// A rectangle with round corners.
    Rect {
        rect: Rect,
        radius: f32,
        /// Its inside, which may be transparent.
        fill: Color,
        /// A line centred on its outline, never dashed.
        border: Option<Stroke>,
    },
    /// An open line.
    Curve {
        /// A chain of cubic Bézier curves; see [`super::flatten`].
        points: &'a [Point],
        stroke: Stroke,
    },
    Triangle {
        points: [Point; 3],
        fill: Color,
    },
    /// One line of text.
    Text {
        /// Its left end or its centre, halfway up the line.
        at: Point,
        align: Align,
        /// The text, free of control characters.
        text: &'a str,
        font: Font,
        /// The font's size, as the height of an em.
        size: f32,
        color: Color,
    },
}

/// Which part of a text its position names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Center,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stroke {
    pub width: f32,
    pub color: Color,
    /// The lengths of a dash and of the gap after it.
    pub dash: Option<[f32; 2]>,
}

impl Stroke {
    pub(super) fn solid(width: f32, color: Color) -> Self {
        Self { width, color, dash: None }
    }

    pub(super) fn dashed(self, on: f32, off: f32) -> Self {
        Self { dash: Some([on, off]), ..self }
    }
}
