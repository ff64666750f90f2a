//! The few primitives that every picture is made of.

use super::{Color, Font, Point, Rect};

/// Something to paint, in the coordinates of its scene. Later shapes cover earlier ones.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape<'a> {
    /// A rectangle with round corners.
    Rect {
        /// Its extent.
        rect: Rect,
        /// The radius of its corners.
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
        /// How to draw it.
        stroke: Stroke,
    },
    /// A filled triangle.
    Triangle {
        /// Its corners.
        points: [Point; 3],
        /// Its inside.
        fill: Color,
    },
    /// One line of text.
    Text {
        /// Its left end or its centre, halfway up the line.
        at: Point,
        /// Which of the two.
        align: Align,
        /// The text, free of control characters.
        text: &'a str,
        /// Its font.
        font: Font,
        /// The font's size, as the height of an em.
        size: f32,
        /// Its colour.
        color: Color,
    },
}

/// Which part of a text its position names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    /// Its left end.
    Left,
    /// Its centre.
    Center,
}

/// How a line is drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stroke {
    /// Its width.
    pub width: f32,
    /// Its colour.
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
