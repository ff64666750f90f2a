//! Gives the rows their `y`, and draws the links: straight down within a row, curved between rows.

use super::geometry::{Path, Point, Rect};
use super::grid::{Detour, Grid, Trunk};
use super::{Block, Link, Placement, Places, Port, Route};

const MIN_ROW_GAP: f32 = 36.0;
const MAX_ROW_GAP: f32 = 150.0;
/// A remembered gap may shrink to this before the rows below have to move.
const SQUEEZED_ROW_GAP: f32 = 22.0;
/// A link is straight for this long at each port, which leaves room for its arrowhead.
const STEM: f32 = 5.0;
const MAX_TURN_DEPTH: f32 = 24.0;

/// The heights between which the boxes of a row lie. Links bend only outside them.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Band {
    pub top: f32,
    pub bottom: f32,
}

pub(super) fn bands(grid: &Grid, blocks: &[Block], earlier: Option<&Places>) -> Vec<Band> {
    let count = grid.rows.len();
    let mut heights = vec![0.0_f32; count];
    for (block, vertex) in blocks.iter().zip(&grid.vertices) {
        heights[vertex.row] = heights[vertex.row].max(block.height);
    }
    // Links that go far sideways need height, or they would run together.
    let mut gaps = vec![MIN_ROW_GAP; count];
    let mut squeezed = vec![SQUEEZED_ROW_GAP; count];
    for segment in &grid.segments {
        let row = grid.row_of(segment.upper);
        squeezed[row] = squeezed[row].max(SQUEEZED_ROW_GAP + segment.room);
        let wanted = (20.0 + 2.2 * grid.sway(segment).sqrt()).round();
        gaps[row] = gaps[row].max(wanted.clamp(MIN_ROW_GAP + segment.room, MAX_ROW_GAP));
    }

    let remembered = |row: usize| earlier?.top_of(grid.first_layer + row as i32);
    let (anchor, top) =
        (1..count).find_map(|row| Some((row, remembered(row)?))).unwrap_or((1, 0.0));
    let mut tops = vec![top; count];
    for row in (0..anchor).rev() {
        tops[row] = tops[row + 1] - gaps[row] - heights[row];
    }
    for row in anchor + 1..count {
        let above = tops[row - 1] + heights[row - 1];
        tops[row] = match remembered(row) {
            Some(top) => top.max(above + squeezed[row - 1]),
            None => above + gaps[row - 1],
        };
    }
    tops.into_iter().zip(heights).map(|(top, height)| Band { top, bottom: top + height }).collect()
}

pub(super) fn route(grid: &Grid, bands: &[Band], blocks: &[Block], links: &[Link]) -> Placement {
    let rects = blocks.iter().zip(&grid.vertices).map(|(block, vertex)| {
        Rect::new(vertex.x - vertex.half_width, bands[vertex.row].top, block.width, block.height)
    });
    let router = Router { grid, bands, rects: rects.collect() };
    let mut routes = vec![Route::default(); links.len()];
    for trunk in &grid.trunks {
        router.route_trunk(trunk, links, &mut routes);
    }
    for detour in &grid.detours {
        routes[detour.link] = router.route_detour(detour, links[detour.link].target);
    }
    Placement { rects: router.rects, routes }
}

struct Router<'a> {
    grid: &'a Grid,
    bands: &'a [Band],
    rects: Vec<Rect>,
}

impl Router<'_> {
    fn start_at(&self, source: Port) -> Path {
        Path::new(Point::new(self.grid.x_of(source), self.rects[source.block].bottom()))
    }

    /// The heights between which a link bends on its way down to `row`.
    fn bend_above(&self, row: usize, room: f32) -> (f32, f32) {
        let (top, bottom) = (self.bands[row - 1].bottom, self.bands[row].top);
        let stem = (room / 3.0).min((bottom - top) / 5.0).floor();
        (top + STEM + stem, bottom - stem)
    }

    fn route_trunk(&self, trunk: &Trunk, links: &[Link], routes: &mut [Route]) {
        let room = trunk.links.iter().map(|index| links[*index].room).fold(0.0, f32::max);
        let mut shared = self.start_at(trunk.source);
        let mut waypoints = self.grid.vertices[trunk.waypoints.clone()].iter().peekable();
        for &index in &trunk.links {
            let target = links[index].target;
            let row = self.grid.row_of(target);
            while let Some(waypoint) = waypoints.next_if(|waypoint| waypoint.row < row) {
                if shared.end().x != waypoint.x {
                    let (top, bottom) = self.bend_above(waypoint.row, room);
                    shared.vertical_to(top);
                    shared.sway_to(Point::new(waypoint.x, bottom));
                }
            }
            let mut path = shared.clone();
            let (top, bottom) = self.bend_above(row, room);
            path.vertical_to(top);
            let branch = path.points().len() - 1;
            path.sway_to(Point::new(self.grid.x_of(target), bottom));
            path.vertical_to(self.bands[row].top);
            routes[index] = Route { points: path.finish(), branch };
        }
    }

    /// Turns below the source, climbs beside the boxes, and turns again above the target.
    fn route_detour(&self, detour: &Detour, target: Port) -> Route {
        let climb = &self.grid.vertices[detour.waypoints.start + 1..detour.waypoints.end - 1];
        let depth = |row: usize| {
            ((self.bands[row].top - self.bands[row - 1].bottom) / 2.0).min(MAX_TURN_DEPTH)
        };
        let (highest, lowest) = (climb[0], climb[climb.len() - 1]);
        let mut path = self.start_at(detour.source);
        path.vertical_to(self.bands[lowest.row].bottom + STEM);
        path.turn_to(lowest.x, depth(lowest.row + 1));
        for waypoint in climb.iter().rev() {
            if path.end().x != waypoint.x {
                path.vertical_to(self.bands[waypoint.row + 1].top);
                path.sway_to(Point::new(waypoint.x, self.bands[waypoint.row].bottom));
            }
        }
        path.vertical_to(self.bands[highest.row].top - STEM);
        path.turn_to(self.grid.x_of(target), -depth(highest.row));
        path.vertical_to(self.bands[highest.row].top);
        Route { points: path.finish(), branch: 0 }
    }
}
