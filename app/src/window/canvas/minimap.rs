//! The whole graph in a corner, while part of it is off screen. A click or a drag moves there.

use std::sync::{Arc, Weak};

use dagscope_picture::{Mark, Scene, Theme};
use egui::emath::RectTransform;
use egui::{Mesh, Rect, Role, Sense, StrokeKind, Ui, Vec2, WidgetInfo, vec2};

use super::camera::Camera;
use super::paint;
use crate::window::ui::widgets;

const MAX_SIZE: Vec2 = vec2(130.0, 130.0);
/// A very deep graph is stretched to this, so that it can be clicked.
const MIN_SIDE: f32 = 44.0;
const PADDING: f32 = 7.0;

/// The boxes as one mesh, and what it was made for.
struct Drawing {
    scene: Weak<Scene>,
    place: Rect,
    theme: Theme,
    mesh: Arc<Mesh>,
}

#[derive(Default)]
pub struct Minimap {
    drawing: Option<Drawing>,
}

impl Minimap {
    /// Draws itself at the bottom right, above the `legend` if that reaches so far.
    pub fn show(&mut self, ui: &Ui, scene: &Arc<Scene>, camera: &mut Camera, legend: Rect) {
        let graph = paint::rect(scene.bounds());
        let id = ui.scope_id().with("minimap");
        if !graph.is_positive()
            || (camera.visible().contains_rect(graph) && !ui.ctx().is_being_dragged(id))
        {
            return;
        }
        let room = MAX_SIZE.max(Vec2::splat(camera.screen.height() / 6.0));
        let size = (graph.size() * (room / graph.size()).min_elem()).max(Vec2::splat(MIN_SIDE));
        let mut corner = camera.screen.right_bottom() - Vec2::splat(8.0 + PADDING);
        if legend.right() + 2.0 * PADDING > corner.x - size.x {
            corner.y = legend.top() - 2.0 * PADDING;
        }
        let place = Rect::from_min_max(corner - size, corner);
        let outer = place.expand(PADDING);
        let to_map = RectTransform::from_to(graph, place);

        let response = ui.interact(outer, id, Sense::CLICK | Sense::DRAG);
        response.widget_info(|| WidgetInfo::labeled(Role::Image, true, "Overview of the graph"));
        if let Some(pointer) = response.interact_pointer_pos() {
            camera.place(to_map.inverse() * place.clamp(pointer), camera.pose().zoom);
            ui.ctx().request_repaint();
        }

        let theme = paint::scene_theme(ui.ctx());
        let is_stale = |drawing: &mut Drawing| {
            drawing.scene.as_ptr() != Arc::as_ptr(scene)
                || drawing.place != place
                || drawing.theme != theme
        };
        self.drawing.take_if(is_stale);
        let drawing = self.drawing.get_or_insert_with(|| Drawing {
            scene: Arc::downgrade(scene),
            place,
            theme,
            mesh: Arc::new(boxes(scene, &to_map, theme)),
        });
        ui.painter().add(widgets::floating(ui).inner_margin(0).paint(outer));
        ui.painter().add(egui::Shape::mesh(Arc::clone(&drawing.mesh)));

        let seen = to_map.transform_rect(camera.visible()).expand(1.0).intersect(outer.shrink(2.0));
        let accent = paint::color(theme.palette().selection);
        if seen.is_positive() {
            let fill = accent.gamma_multiply(0.12);
            ui.painter().rect(seen, 2, fill, (1.0, accent), StrokeKind::Inside);
        }
    }
}

fn boxes(scene: &Scene, to_map: &RectTransform, theme: Theme) -> Mesh {
    let palette = theme.palette();
    let mut mesh = Mesh::default();
    let (marked, plain): (Vec<_>, Vec<_>) =
        scene.nodes().iter().partition(|node| node.mark.is_some());
    for node in plain.into_iter().chain(marked) {
        let (color, least) = match node.mark {
            None => (paint::color(palette.muted).gamma_multiply(0.55), 1.0),
            Some(Mark::Added) => (paint::color(palette.added), 3.0),
            Some(Mark::Changed) => (paint::color(palette.changed), 3.0),
            Some(Mark::Removed) => (paint::color(palette.removed).gamma_multiply(0.5), 2.0),
        };
        let area = to_map.transform_rect(paint::rect(node.rect));
        mesh.add_colored_rect(
            Rect::from_center_size(area.center(), area.size().max(Vec2::splat(least))),
            color,
        );
    }
    mesh
}
