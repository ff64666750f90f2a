//! The graph: its scene, the camera on it, and what the pointer does there.

pub mod camera;
mod minimap;
pub mod overlays;
pub mod paint;
mod scene_cache;

use std::sync::Arc;

use dagscope_picture::{Hit, Scene, View};
use dagscope_trace::{Evidence, NodeId};
use egui::{
    Color32, CursorIcon, MouseWheelSource, Rect, Response, Role, Sense, Ui, Vec2, WidgetInfo,
};

use self::camera::Camera;
use self::minimap::Minimap;
use self::paint::ShapePainter;
use self::scene_cache::{BuiltScene, SceneCache};
use super::action::{Action, Actions};
use super::command::{Command, Menu};
use super::model::cursor::Cursor;
use super::model::settings::Settings;
use super::ui::theme::Colors;
use super::ui::{syntax, widgets};

/// On a narrower canvas, the legend and the minimap would hide the graph.
const ROOMY_WIDTH: f32 = 480.0;
const GLIDE_SECONDS: f32 = 0.26;
/// How near the pointer must be to an edge, in points on screen.
const HIT_DISTANCE: f32 = 4.0;
/// The zoom for one point of a mouse wheel's scrolling, as a power of e.
const WHEEL_ZOOM: f32 = 0.004;

/// Where the camera is to go once the scene has caught up with the cursor.
#[derive(Clone, Copy, Debug)]
pub enum CameraTarget {
    Graph,
    /// As when the DAG is first shown.
    Initial,
    /// The finding, or else what the step touched.
    Interest,
    Node(NodeId),
}

#[derive(Default)]
pub struct Canvas {
    scenes: SceneCache,
    pub camera: Camera,
    minimap: Minimap,
    /// The scene that is giving way to the present one, and how far that has come.
    glide: Option<(Arc<Scene>, f32)>,
    /// The selected node's box in the last frame.
    anchor: Option<Rect>,
    pub camera_target: Option<CameraTarget>,
}

impl Canvas {
    /// The scene on screen, if it is the cursor's.
    pub fn scene_of(&self, cursor: &Cursor) -> Option<&Arc<Scene>> {
        self.scenes.scene_of(cursor)
    }

    /// Fills `ui`. The nodes in `lit` get a ring, as the selection and the pins do.
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cursor: &Cursor,
        lit: &[NodeId],
        settings: &Settings,
        actions: &mut Actions,
    ) {
        let (screen, response) =
            ui.allocate_exact_size(ui.available_size(), Sense::CLICK | Sense::DRAG);
        let name = || format!("Graph of {}", cursor.recording().readable_title());
        response.widget_info(|| WidgetInfo::labeled(Role::Canvas, true, name()));
        let theme = paint::scene_theme(ui.ctx());
        let painter = ui.painter_at(screen);
        painter.rect_filled(screen, 0, paint::color(theme.palette().background));

        self.catch_up(ui, screen, cursor, settings);
        let scene = match self.scenes.shown.as_ref().map(|shown| &shown.scene) {
            Some(Ok(scene)) => Arc::clone(scene),
            Some(Err(error)) => return overlays::layout_error(ui, screen, error, actions),
            None => return overlays::first_layout(ui, screen),
        };
        self.pan_and_zoom(ui, &response);
        let hovered = self.handle_pointer(&response, &scene, cursor, actions);

        let colors = Colors::of(ui);
        let selection = paint::color(theme.palette().selection);
        let pins =
            cursor.pins().enumerate().filter_map(|(index, id)| Some((id?, colors.pin(index))));
        let rings = lit
            .iter()
            .map(|id| (*id, colors.changed))
            .chain(hovered.map(|id| (id, selection.gamma_multiply(0.5))))
            .chain(cursor.selection().map(|id| (id, selection)))
            .chain(pins);
        let marked = cursor.match_marks().map(|marks| &marks.pattern);
        let matched = marked.iter().flat_map(|it| &it.matched).map(|id| (*id, colors.added));
        let rings =
            rings.chain(matched).chain(marked.and_then(|it| Some((it.stopped_at?, colors.error))));
        self.paint(&painter, &scene, rings);

        if self.scenes.is_busy() {
            overlays::busy(ui, screen);
        }
        let is_roomy = screen.width() >= ROOMY_WIDTH;
        let legend = if settings.show_legend && is_roomy {
            overlays::legend(ui, screen, &scene)
        } else {
            Rect::NOTHING
        };
        if settings.show_minimap && is_roomy {
            self.minimap.show(ui, &scene, &mut self.camera, legend);
        }
    }

    fn paint(
        &self,
        painter: &egui::Painter,
        scene: &Scene,
        rings: impl Iterator<Item = (NodeId, Color32)>,
    ) {
        let rings: Vec<_> = rings.map(|(id, color)| (id, paint::scene_color(color))).collect();
        let mut frame = dagscope_picture::PaintOptions::new(paint::scene_theme(painter.ctx()));
        frame.visible = Some(paint::scene_rect(self.camera.visible()));
        frame.zoom = self.camera.pose().zoom;
        frame.glide =
            self.glide.as_ref().map(|(from, progress)| (&**from, camera::ease(*progress)));
        frame.rings = &rings;
        let mut shapes = ShapePainter::new(painter, self.camera.transform());
        scene.paint(&frame, &mut |shape| shapes.add(shape));
        shapes.finish();
    }

    /// Takes in a new scene, aims the camera and moves the animations on.
    fn catch_up(&mut self, ui: &Ui, screen: Rect, cursor: &Cursor, settings: &Settings) {
        let resized = std::mem::replace(&mut self.camera.screen, screen).size() != screen.size();
        if let Some(old) = self.scenes.update(ui.ctx(), cursor) {
            self.change_scene(old, cursor);
        }
        if let Some(scene) = self.scenes.scene_of(cursor) {
            let (graph, interest) =
                (paint::rect(scene.bounds()), interest(scene, cursor, &self.camera));
            let box_of = |id| scene.rect_of(id).map(paint::rect);
            match self.camera_target.take() {
                Some(CameraTarget::Graph) => self.camera.fit(graph),
                Some(CameraTarget::Initial) => self.camera.show_legibly(graph, interest),
                Some(CameraTarget::Interest) => {
                    self.camera.fit(scene.interest().map(paint::rect).or(interest).unwrap_or(graph))
                }
                Some(CameraTarget::Node(id)) => {
                    if let Some(area) = box_of(id) {
                        self.camera.approach(graph, area);
                    }
                }
                None if resized && !self.camera.is_manual => {
                    let selected = cursor
                        .selection()
                        .filter(|_| cursor.finding_here().is_none())
                        .and_then(box_of);
                    self.camera.show_legibly(graph, selected.or(interest));
                    self.camera.land();
                }
                None => {}
            }
            self.anchor = cursor.selection().and_then(box_of);
        }

        let share =
            if settings.animate { ui.input(|input| input.stable_dt) / GLIDE_SECONDS } else { 1.0 };
        self.glide = self
            .glide
            .take()
            .map(|(from, done)| (from, done + share))
            .filter(|(_, done)| *done < 1.0);
        if self.camera.advance(share) || self.glide.is_some() {
            ui.ctx().request_repaint();
        }
    }

    fn change_scene(&mut self, old: Option<BuiltScene>, cursor: &Cursor) {
        let Some(BuiltScene { key, scene: Ok(scene) }) = &self.scenes.shown else { return };
        let (graph, interest) =
            (paint::rect(scene.bounds()), interest(scene, cursor, &self.camera));
        let old = old.filter(|old| old.key.is_same_dag(key));
        let Some(BuiltScene { key: old_key, scene: Ok(old_scene) }) = old else {
            self.glide = None;
            self.camera.is_manual = false;
            self.camera.show_legibly(graph, interest);
            return self.camera.land();
        };
        self.glide = Some((old_scene, 0.0));
        let selected = cursor.selection().and_then(|id| scene.rect_of(id)).map(paint::rect);
        if !is_same_arrangement(&old_key.request.view, &key.request.view) {
            self.camera.is_manual = false;
            self.camera.show_legibly(graph, selected.or(interest));
        } else if old_key.trace != key.trace {
            // A reload keeps the camera, unless that would leave it looking at nothing.
            self.camera.keep_up(graph, None);
        } else if let (Some(from), Some(to)) =
            (self.anchor.filter(|area| self.camera.shows(*area)), selected)
        {
            self.camera.shift(to.center() - from.center());
        } else {
            self.camera.keep_up(graph, interest);
        }
    }

    /// A drag pans; a wheel or a pinch zooms; two fingers on a trackpad pan.
    fn pan_and_zoom(&mut self, ui: &Ui, response: &Response) {
        let mut pan = response.drag_delta();
        if let Some(pointer) = response.hover_pos() {
            let (mut factor, scroll, source) = ui.input(|input| {
                (input.zoom_delta(), input.smooth_scroll_delta(), input.scroll_source())
            });
            if matches!(source, Some(MouseWheelSource::Trackpad | MouseWheelSource::Momentum)) {
                pan += scroll;
            } else {
                factor *= (scroll.y * WHEEL_ZOOM).exp();
                pan.x += scroll.x;
            }
            if factor != 1.0 {
                self.camera.zoom_at(pointer, factor);
            }
        }
        if pan != Vec2::ZERO {
            let pose = self.camera.pose();
            self.camera.place(pose.center - pan / pose.zoom, pose.zoom);
        }
        if response.dragged() {
            ui.ctx().set_cursor_icon(CursorIcon::Grabbing);
        }
    }

    /// Answers clicks, and returns the node under the pointer.
    fn handle_pointer(
        &self,
        response: &Response,
        scene: &Scene,
        cursor: &Cursor,
        actions: &mut Actions,
    ) -> Option<NodeId> {
        response.context_menu(|ui| {
            Command::all()
                .filter(|command| command.menu() == Menu::Node)
                .for_each(|command| actions.menu_item(ui, command));
        });
        let pointer = self.camera.transform().inverse()
            * response.hover_pos().filter(|_| !response.dragged())?;
        let hit = scene.hit(
            dagscope_picture::Point::new(pointer.x, pointer.y),
            HIT_DISTANCE / self.camera.pose().zoom,
        );
        let (node, click) = match hit {
            Some(Hit::Node(id)) => (Some(id), Action::Select(Some(id))),
            Some(Hit::Fringe(id)) => (Some(id), Action::Expand(id)),
            Some(Hit::Operand { value, .. }) => (Some(value.node), Action::Reveal(value.node)),
            Some(Hit::Edge { user, value, .. }) => {
                let distance = |id| {
                    scene.rect_of(id).map_or(0.0, |area| paint::rect(area).distance_to_pos(pointer))
                };
                let far_end = if distance(user) > distance(value.node) { user } else { value.node };
                (Some(far_end), Action::Reveal(far_end))
            }
            None => (None, Action::Select(None)),
        };
        actions.on_click(response, || click);
        if response.secondary_clicked() && node.is_some() {
            actions.push(Action::Select(node));
        }
        if response.double_clicked() {
            let command = if node.is_some() { Command::FocusAround } else { Command::Fit };
            actions.push(Action::Run(command));
        }
        if let Some(line) = node.and_then(|id| cursor.dag_with(id)?.line(id)) {
            let response = response.clone().on_hover_cursor(CursorIcon::PointingHand);
            response.on_hover_ui_at_pointer(|ui| {
                ui.label(syntax::highlight(&line, Colors::of(ui)));
                if let Some(constants) =
                    node.and_then(|id| crate::wording::constants_in_hex(cursor.dag_with(id)?, id))
                {
                    widgets::note(ui, &constants);
                }
                if matches!(hit, Some(Hit::Fringe(_))) {
                    widgets::note(ui, "Click to show its neighbours too.");
                }
            });
        }
        node
    }
}

/// Whether nodes are about where they were, so that the camera can stay.
fn is_same_arrangement(a: &View, b: &View) -> bool {
    let reach = |view: &View| view.focus.as_ref().map(|focus| focus.reach);
    a.layout == b.layout
        && a.chain_only == b.chain_only
        && a.merge_glue == b.merge_glue
        && reach(a) == reach(b)
}

/// The finding or the step's edits; failing those, the step's subject. Edits that lie too far apart
/// to be read give way to what the step made, or to the root.
fn interest(scene: &Scene, cursor: &Cursor, camera: &Camera) -> Option<Rect> {
    let box_of = |id: Option<NodeId>| scene.rect_of(id?).map(paint::rect);
    let (step, root) = (cursor.step(), cursor.dag().root().map(|root| root.node));
    // A whole dump has no subject, and is read from its root.
    let is_dump = step.is_some_and(|step| step.evidence == Evidence::Dump);
    let subject = || box_of(step?.subject);
    match scene.interest().map(paint::rect) {
        Some(area) if cursor.finding_here().is_some() || camera.can_read(area) => Some(area),
        Some(area) => box_of(step.and_then(|step| step.product()).filter(|_| !is_dump))
            .or_else(subject)
            .or(box_of(root))
            .or(Some(area)),
        None => subject().or(box_of(root.filter(|_| is_dump))),
    }
}
