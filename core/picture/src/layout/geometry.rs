//! Points, rectangles and chains of cubic Bézier curves. `y` grows downwards.

/// No curve is cut into more lines than this.
const MAX_PIECES: f32 = 32.0;

/// A place in a scene.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub x: f32,
    pub y: f32,
}

impl Point {
    pub const fn new(x: f32, y: f32) -> Self {
        Self { x, y }
    }

    pub(crate) fn moved(self, dx: f32, dy: f32) -> Self {
        Self::new(self.x + dx, self.y + dy)
    }

    pub(crate) fn towards(self, other: Self, share: f32) -> Self {
        self.moved((other.x - self.x) * share, (other.y - self.y) * share)
    }

    pub(crate) fn distance(self, other: Self) -> f32 {
        let (dx, dy) = (other.x - self.x, other.y - self.y);
        (dx * dx + dy * dy).sqrt()
    }

    pub(crate) fn distance_to_line(self, from: Self, to: Self) -> f32 {
        let (dx, dy) = (to.x - from.x, to.y - from.y);
        let along = (self.x - from.x) * dx + (self.y - from.y) * dy;
        let share = along / (dx * dx + dy * dy).max(f32::EPSILON);
        self.distance(from.towards(to, share.clamp(0.0, 1.0)))
    }
}

/// An upright rectangle, by its top left corner and its size.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rect {
    pub x: f32,
    pub y: f32,
    pub w: f32,
    pub h: f32,
}

impl Rect {
    pub const fn new(x: f32, y: f32, w: f32, h: f32) -> Self {
        Self { x, y, w, h }
    }

    pub fn center(self) -> Point {
        Point::new(self.x + self.w / 2.0, self.y + self.h / 2.0)
    }

    pub fn right(self) -> f32 {
        self.x + self.w
    }

    pub fn bottom(self) -> f32 {
        self.y + self.h
    }

    pub(crate) fn centered(center: Point, w: f32, h: f32) -> Self {
        Self::new(center.x - w / 2.0, center.y - h / 2.0, w, h)
    }

    pub(crate) fn around(points: &[Point]) -> Self {
        let dots = points.iter().map(|point| Self::new(point.x, point.y, 0.0, 0.0));
        dots.reduce(Self::union).unwrap_or_default()
    }

    pub(crate) fn grown(self, margin: f32) -> Self {
        Self::new(self.x - margin, self.y - margin, self.w + 2.0 * margin, self.h + 2.0 * margin)
    }

    pub(crate) fn union(self, other: Self) -> Self {
        let (x, y) = (self.x.min(other.x), self.y.min(other.y));
        Self::new(x, y, self.right().max(other.right()) - x, self.bottom().max(other.bottom()) - y)
    }

    pub(crate) fn meets(self, other: Self) -> bool {
        self.x <= other.right()
            && other.x <= self.right()
            && self.y <= other.bottom()
            && other.y <= self.bottom()
    }

    pub(crate) fn contains(self, point: Point) -> bool {
        self.meets(Self::new(point.x, point.y, 0.0, 0.0))
    }
}

/// Appends a polyline that strays at most about `tolerance` from a chain of cubic Bézier curves:
/// a start, then two control points and an end for each curve.
pub fn flatten(chain: &[Point], tolerance: f32, polyline: &mut Vec<Point>) {
    polyline.extend(chain.first());
    for curve in curves(chain) {
        let [start, first, second, end] = curve;
        let bulge = first.distance_to_line(start, end).max(second.distance_to_line(start, end));
        let pieces = (2.0 * (bulge / tolerance).sqrt()).ceil().clamp(1.0, MAX_PIECES) as u32;
        polyline.extend((1..pieces).map(|piece| point_on(curve, piece as f32 / pieces as f32)));
        polyline.push(end);
    }
}

pub(crate) fn curves(chain: &[Point]) -> impl Iterator<Item = [Point; 4]> {
    chain.windows(4).step_by(3).map(|curve| [curve[0], curve[1], curve[2], curve[3]])
}

pub(crate) fn point_on([a, b, c, d]: [Point; 4], share: f32) -> Point {
    let middle = b.towards(c, share);
    let (first, second) = (a.towards(b, share), c.towards(d, share));
    first.towards(middle, share).towards(middle.towards(second, share), share)
}

/// A chain of curves under construction.
#[derive(Clone, Debug)]
pub(crate) struct Path {
    points: Vec<Point>,
}

impl Path {
    pub fn new(start: Point) -> Self {
        let mut points = Vec::with_capacity(10);
        points.push(start);
        Self { points }
    }

    pub fn points(&self) -> &[Point] {
        &self.points
    }

    pub fn finish(self) -> Vec<Point> {
        self.points
    }

    pub fn end(&self) -> Point {
        self.points[self.points.len() - 1]
    }

    fn curve_to(&mut self, first: Point, second: Point, end: Point) {
        self.points.extend([first, second, end]);
    }

    pub fn line_to(&mut self, end: Point) {
        let start = self.end();
        if start != end {
            self.curve_to(start.towards(end, 0.25), start.towards(end, 0.75), end);
        }
    }

    pub fn vertical_to(&mut self, y: f32) {
        self.line_to(Point::new(self.end().x, y));
    }

    /// An S that leaves and arrives vertically.
    pub fn sway_to(&mut self, end: Point) {
        let start = self.end();
        let reach = (end.y - start.y) * 0.55;
        self.curve_to(start.moved(0.0, reach), end.moved(0.0, -reach), end);
    }

    /// A U that goes `depth` down, or up if that is negative, and comes back at `x`.
    pub fn turn_to(&mut self, x: f32, depth: f32) {
        let start = self.end();
        let radius = depth.abs().min((x - start.x).abs() / 2.0).copysign(x - start.x);
        let y = start.y + depth;
        self.corner_to(Point::new(start.x, y), Point::new(start.x + radius, y));
        self.line_to(Point::new(x - radius, y));
        self.corner_to(Point::new(x, y), Point::new(x, start.y));
    }

    /// A quarter ellipse that rounds off `corner`.
    pub fn corner_to(&mut self, corner: Point, end: Point) {
        const ROUNDNESS: f32 = 0.552;
        self.curve_to(self.end().towards(corner, ROUNDNESS), end.towards(corner, ROUNDNESS), end);
    }
}
