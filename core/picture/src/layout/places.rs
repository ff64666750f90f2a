//! What one layout leaves for the next.

use rustc_hash::FxHashMap;

use super::grid::{Grid, Segment};
use super::{Block, Identity};

/// What a link costs for each row that it passes, against one for each unit that it goes sideways.
const ROW_STRAIN: f32 = 40.0;

const MAX_EMPTY_SEATS: usize = 4_096;

/// Where a box was.
#[derive(Clone, Copy, Debug)]
pub(super) struct Seat {
    pub layer: i32,
    pub x: f32,
    pub half_width: f32,
    /// Whether it was there in the last layout, and not only in an earlier one.
    is_taken: bool,
}

/// The places of boxes, waypoints and rows. A box that is gone keeps its seat, in case it returns.
#[derive(Clone, Debug)]
pub(crate) struct Places {
    seats: FxHashMap<u32, Seat>,
    /// By box, outlet and layer.
    waypoints: FxHashMap<(u32, u32, i32), f32>,
    first_layer: i32,
    tops: Vec<f32>,
    /// The length of the links for each box: a measure of how untidy the layout is.
    pub strain: f32,
}

impl Places {
    pub(super) fn new(
        grid: &Grid,
        tops: Vec<f32>,
        blocks: &[Block],
        earlier: Option<&Self>,
    ) -> Self {
        let mut seats = earlier.map(|earlier| earlier.seats.clone()).unwrap_or_default();
        if seats.len() > blocks.len() + MAX_EMPTY_SEATS {
            seats.retain(|_, seat| seat.is_taken);
        }
        seats.values_mut().for_each(|seat| seat.is_taken = false);
        seats.reserve(blocks.len().saturating_sub(seats.len()));
        for (block, vertex) in blocks.iter().zip(&grid.vertices) {
            let Identity { key, ghost, .. } = block.identity;
            if !ghost || !seats.contains_key(&key) {
                let (x, half_width) = (vertex.x, vertex.half_width);
                seats.insert(key, Seat { layer: block.layer, x, half_width, is_taken: !ghost });
            }
        }
        let mut waypoints = FxHashMap::default();
        waypoints.reserve(grid.vertices.len() - blocks.len());
        for trunk in &grid.trunks {
            let key = blocks[trunk.source.block].identity.key;
            for vertex in &grid.vertices[trunk.waypoints.clone()] {
                waypoints
                    .insert((key, trunk.outlet, grid.first_layer + vertex.row as i32), vertex.x);
            }
        }
        let is_ghost = |vertex: usize| blocks.get(vertex).is_some_and(|it| it.identity.ghost);
        let is_live = |it: &&Segment| !is_ghost(it.upper.block) && !is_ghost(it.lower.block);
        let live = grid.segments.iter().filter(is_live);
        let length: f32 = live.map(|segment| grid.sway(segment) + ROW_STRAIN).sum();
        let count = blocks.iter().filter(|block| !block.identity.ghost).count();
        let strain = length / count.max(1) as f32;
        Self { seats, waypoints, first_layer: grid.first_layer, tops, strain }
    }

    /// Whether enough of these boxes were here to build on.
    pub fn is_useful_for(&self, boxes: &[Identity]) -> bool {
        let known = boxes.iter().filter(|identity| self.home(**identity).is_some()).count();
        2 * known > boxes.len()
    }

    /// The place that a box is entitled to keep.
    pub(super) fn seat(&self, identity: Identity) -> Option<Seat> {
        self.seats.get(&identity.key).copied().filter(|seat| seat.is_taken && !identity.ghost)
    }

    /// The place that a box would like: where it once was, or else that of the box it replaces.
    pub(super) fn home(&self, identity: Identity) -> Option<Seat> {
        self.seats.get(&identity.key).or_else(|| self.seats.get(&identity.replaces?)).copied()
    }

    pub(super) fn waypoint(&self, source: Identity, outlet: u32, layer: i32) -> Option<f32> {
        let of = |key| self.waypoints.get(&(key, outlet, layer));
        of(source.key).or_else(|| of(source.replaces?)).copied()
    }

    pub(super) fn top_layer(&self) -> i32 {
        self.first_layer + 1
    }

    /// The `y` of a layer that lay between the first box and the last.
    pub(super) fn top_of(&self, layer: i32) -> Option<f32> {
        let row = usize::try_from(layer - self.first_layer).ok()?;
        (row > 0 && row + 1 < self.tops.len()).then(|| self.tops[row])
    }
}
