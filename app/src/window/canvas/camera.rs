//! Which part of the scene is on screen, and gliding from one part to another.

use egui::emath::TSTransform;
use egui::{Pos2, Rect, Vec2, lerp};

const MIN_ZOOM: f32 = 0.002;
const MAX_ZOOM: f32 = 4.0;
/// A small graph is not blown up beyond this to fill the screen.
const MAX_FIT_ZOOM: f32 = 1.4;
/// Below this, text is hard to read, so a graph that needs less is shown in part.
const LEGIBLE_ZOOM: f32 = 0.62;
/// Below this even the opcodes are gone, so the camera never goes there by itself.
const OVERVIEW_ZOOM: f32 = 0.3;
/// The zoom for one part of a graph that is too large to show whole.
const CLOSE_ZOOM: f32 = 1.0;
/// Edges swing out beside the boxes of interest by about this much.
const SURROUNDINGS: Vec2 = Vec2::new(70.0, 10.0);
/// Room kept free around what is shown, in points on screen.
const MARGIN: Vec2 = Vec2::new(24.0, 40.0);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pose {
    pub center: Pos2,
    pub zoom: f32,
}

#[derive(Clone, Debug)]
pub struct Camera {
    /// Where it is, or is heading.
    goal: Pose,
    /// Where it set out from, and how much of the way it has come.
    flight: Option<(Pose, f32)>,
    /// The canvas, on screen.
    pub screen: Rect,
    /// Whether the user has aimed it, after which its zoom is left alone.
    pub is_manual: bool,
}

impl Default for Camera {
    fn default() -> Self {
        let goal = Pose { center: Pos2::ZERO, zoom: 1.0 };
        Self { goal, flight: None, screen: Rect::ZERO, is_manual: false }
    }
}

impl Camera {
    pub fn pose(&self) -> Pose {
        let Some((from, progress)) = self.flight else { return self.goal };
        let eased = ease(progress);
        let zoom = lerp(from.zoom.ln()..=self.goal.zoom.ln(), eased).exp();
        Pose { center: from.center.lerp(self.goal.center, eased), zoom }
    }

    /// From the scene to the screen.
    pub fn transform(&self) -> TSTransform {
        let Pose { center, zoom } = self.pose();
        TSTransform::new(self.screen.center().to_vec2() - center.to_vec2() * zoom, zoom)
    }

    /// The part of the scene that is on screen.
    pub fn visible(&self) -> Rect {
        self.transform().inverse() * self.screen
    }

    /// Moves on by `share` of a flight. Returns whether there is more to come.
    pub fn advance(&mut self, share: f32) -> bool {
        self.flight =
            self.flight.map(|(from, done)| (from, done + share)).filter(|(_, done)| *done < 1.0);
        self.flight.is_some()
    }

    pub fn land(&mut self) {
        self.flight = None;
    }

    /// Goes to `center` at once, with no glide, since the user is dragging.
    pub fn place(&mut self, center: Pos2, zoom: f32) {
        self.goal = Pose { center, zoom };
        self.flight = None;
        self.is_manual = true;
    }

    /// Zooms, keeping what is under `pointer` there.
    pub fn zoom_at(&mut self, pointer: Pos2, factor: f32) {
        let fixed = self.transform().inverse() * pointer;
        let zoom = (self.pose().zoom * factor).clamp(MIN_ZOOM, MAX_ZOOM);
        self.place(fixed - (pointer - self.screen.center()) / zoom, zoom);
    }

    pub fn zoom_by(&mut self, factor: f32) {
        self.fly(self.goal.center, self.goal.zoom * factor);
        self.is_manual = true;
    }

    /// Moves with something that moved by `distance` in the scene.
    pub fn shift(&mut self, distance: Vec2) {
        self.fly(self.goal.center + distance, self.goal.zoom);
    }

    pub fn fit(&mut self, area: Rect) {
        self.fly(area.center(), self.zoom_to_fit(area));
    }

    /// Shows the whole graph if it can be read so, and else what is of interest in it.
    pub fn show_legibly(&mut self, graph: Rect, interest: Option<Rect>) {
        if self.zoom_to_fit(graph) >= LEGIBLE_ZOOM {
            return self.fit(graph);
        }
        // A DAG is read from its root, which is at the bottom.
        let interest = interest.filter(|area| self.zoom_to_fit(*area) >= OVERVIEW_ZOOM);
        let interest = interest.unwrap_or(Rect::from_pos(graph.center_bottom()));
        let zoom = self.zoom_to_fit(interest.expand2(SURROUNDINGS)).min(CLOSE_ZOOM);
        self.fly(self.held_within(graph, interest.center(), zoom), zoom);
    }

    /// After a step: moves no more than it must.
    pub fn keep_up(&mut self, graph: Rect, interest: Option<Rect>) {
        let fitting = self.zoom_to_fit(graph);
        let shows_graph = self.free_area().expand2(MARGIN / self.goal.zoom).contains_rect(graph);
        if !self.is_manual && fitting >= LEGIBLE_ZOOM {
            if !shows_graph || fitting > 1.3 * self.goal.zoom {
                self.fit(graph);
            }
        } else if let Some(interest) = interest {
            let wanted = self.zoom_to_fit(interest);
            let is_ill_sized =
                wanted < self.goal.zoom || self.goal.zoom < LEGIBLE_ZOOM.min(wanted / 1.5);
            if !self.is_manual && is_ill_sized && wanted >= OVERVIEW_ZOOM {
                self.show_legibly(graph, Some(interest));
            } else {
                self.reveal(graph, interest);
            }
        }
        if !self.free_area().intersects(graph) {
            self.show_legibly(graph, interest);
        }
    }

    /// Brings `area` into view, close enough to read.
    pub fn approach(&mut self, graph: Rect, area: Rect) {
        if self.goal.zoom < LEGIBLE_ZOOM {
            self.fly(self.held_within(graph, area.center(), CLOSE_ZOOM), CLOSE_ZOOM);
        } else {
            self.reveal(graph, area);
        }
    }

    /// Whether `area` fits on screen with its opcodes still easy to read.
    pub fn can_read(&self, area: Rect) -> bool {
        self.zoom_to_fit(area) >= 0.8 * LEGIBLE_ZOOM
    }

    pub fn shows(&self, area: Rect) -> bool {
        self.free_area().intersects(area)
    }

    /// Pans until `area` is in view: a little if it nearly is, else to its middle.
    fn reveal(&mut self, graph: Rect, area: Rect) {
        let free = self.free_area();
        let axis = |axis: usize| {
            let (low, high) = (area.min[axis] - free.min[axis], area.max[axis] - free.max[axis]);
            // An area larger than the screen is in view once it covers the screen.
            0.0_f32.clamp(low.min(high), low.max(high))
        };
        if !free.intersects(area) {
            self.fly(self.held_within(graph, area.center(), self.goal.zoom), self.goal.zoom);
        } else if Vec2::new(axis(0), axis(1)) != Vec2::ZERO {
            self.shift(Vec2::new(axis(0), axis(1)));
        }
    }

    /// The centre nearest `center` that wastes no screen beyond the graph's edges.
    fn held_within(&self, graph: Rect, center: Pos2, zoom: f32) -> Pos2 {
        let slack = ((graph.size() - self.room() / zoom) / 2.0).max(Vec2::ZERO);
        center.clamp(graph.center() - slack, graph.center() + slack)
    }

    fn room(&self) -> Vec2 {
        (self.screen.size() - 2.0 * MARGIN).max(Vec2::splat(1.0))
    }

    fn free_area(&self) -> Rect {
        Rect::from_center_size(self.goal.center, self.room() / self.goal.zoom)
    }

    fn zoom_to_fit(&self, area: Rect) -> f32 {
        (self.room() / area.size().max(Vec2::splat(1.0))).min_elem().min(MAX_FIT_ZOOM)
    }

    fn fly(&mut self, center: Pos2, zoom: f32) {
        self.flight = Some((self.pose(), 0.0));
        self.goal = Pose { center, zoom: zoom.clamp(MIN_ZOOM, MAX_ZOOM) };
    }
}

/// Quick at first, so that a key press is answered at once.
pub fn ease(progress: f32) -> f32 {
    egui::emath::easing::cubic_out(progress)
}

#[cfg(test)]
mod tests {
    use egui::{pos2, vec2};

    use super::*;

    fn camera() -> Camera {
        Camera {
            screen: Rect::from_min_size(pos2(200.0, 30.0), vec2(800.0, 600.0)),
            ..Camera::default()
        }
    }

    #[test]
    fn zooming_keeps_what_is_under_the_pointer() {
        let (mut camera, pointer) = (camera(), pos2(310.0, 500.0));
        let under = camera.transform().inverse() * pointer;
        camera.zoom_at(pointer, 1.7);
        assert!((camera.transform() * under).distance(pointer) < 0.01);
    }

    #[test]
    fn a_large_graph_opens_legibly_on_what_matters() {
        let mut camera = camera();
        let interest = Rect::from_min_size(pos2(100.0, 9000.0), vec2(300.0, 200.0));
        camera
            .show_legibly(Rect::from_min_size(Pos2::ZERO, vec2(2000.0, 20_000.0)), Some(interest));
        camera.land();
        assert!(camera.pose().zoom >= LEGIBLE_ZOOM && camera.visible().contains_rect(interest));
    }

    #[test]
    fn a_step_in_view_leaves_the_users_camera_alone() {
        let mut camera = camera();
        camera.place(pos2(50.0, 50.0), 2.0);
        let before = camera.pose();
        let interest = Rect::from_min_size(pos2(40.0, 40.0), vec2(30.0, 30.0));
        camera.keep_up(Rect::from_min_size(Pos2::ZERO, vec2(500.0, 500.0)), Some(interest));
        camera.land();
        assert_eq!(camera.pose(), before);
    }
}
