//! The graph cut into rows, so that every segment joins a row to the next.
//!
//! A link gets a waypoint in each row that it passes. The first vertices are the blocks, in their
//! order. The first and last rows hold no block: they leave room for links that turn back.

use std::ops::Range;

use super::{Block, Link, Port};

const BOX_GAP: f32 = 28.0;
const BOX_TO_LINK_GAP: f32 = 16.0;
pub(super) const LINK_GAP: f32 = 10.0;
/// Between two waypoints, straightness matters this much more than between two boxes.
const TRUNK_PULL: f32 = 3.0;

/// A list for each index, all in one allocation.
pub(super) struct Lists<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Lists<T> {
    pub fn new(count: usize, entries: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut starts = vec![0; count + 1];
        entries.clone().for_each(|(index, _)| starts[index + 1] += 1);
        (0..count).for_each(|index| starts[index + 1] += starts[index]);
        let mut items = vec![T::default(); starts[count] as usize];
        let mut next = starts.clone();
        for (index, item) in entries {
            items[next[index] as usize] = item;
            next[index] += 1;
        }
        Self { starts, items }
    }

    pub fn of(&self, index: usize) -> &[T] {
        &self.items[self.starts[index] as usize..self.starts[index + 1] as usize]
    }
}

/// A box or a waypoint.
#[derive(Clone, Copy)]
pub(super) struct Vertex {
    pub row: usize,
    pub half_width: f32,
    /// Of its middle.
    pub x: f32,
}

/// A piece of a link between neighbouring rows. Its ports name vertices.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub upper: Port,
    pub lower: Port,
    /// How many links run along it, each counted by its weight.
    pub links: u32,
    pub pull: f32,
    pub rigid: bool,
    pub room: f32,
}

/// The waypoints that the downward links of one outlet share, from the row below it on.
pub(super) struct Trunk {
    pub source: Port,
    pub outlet: u32,
    pub waypoints: Range<usize>,
    /// The port that it leads to in the end.
    pub end: Port,
    pub links: Vec<usize>,
}

/// The waypoints of a link that points upwards, from above its target to below its source.
pub(super) struct Detour {
    pub link: usize,
    pub source: Port,
    pub waypoints: Range<usize>,
}

pub(super) struct Grid {
    /// The layer of row 0.
    pub first_layer: i32,
    pub block_count: usize,
    pub vertices: Vec<Vertex>,
    /// The vertices of each row, from left to right once they are ordered.
    pub rows: Vec<Vec<usize>>,
    pub segments: Vec<Segment>,
    pub trunks: Vec<Trunk>,
    pub detours: Vec<Detour>,
}

impl Grid {
    pub fn new(blocks: &[Block], links: &[Link]) -> Self {
        let layers = blocks.iter().map(|block| block.layer);
        let first_layer = layers.clone().min().unwrap_or(0) - 1;
        let row_count = (layers.max().unwrap_or(0) + 2 - first_layer) as usize;
        let mut grid = Self {
            first_layer,
            block_count: blocks.len(),
            vertices: Vec::new(),
            rows: vec![Vec::new(); row_count],
            segments: Vec::new(),
            trunks: Vec::new(),
            detours: Vec::new(),
        };
        for block in blocks {
            grid.add_vertex((block.layer - first_layer) as usize, block.width / 2.0);
        }
        let layer = |port: Port| blocks[port.block].layer;
        let (mut downward, upward): (Vec<usize>, Vec<usize>) =
            (0..links.len()).partition(|it| layer(links[*it].source) < layer(links[*it].target));
        let outlet = |index: &usize| (links[*index].source.block, links[*index].outlet);
        downward.sort_by_key(|index| (outlet(index), layer(links[*index].target)));
        for bundle in downward.chunk_by(|a, b| outlet(a) == outlet(b)) {
            grid.add_trunk(bundle, links);
        }
        for index in upward {
            grid.add_detour(index, &links[index]);
        }
        grid
    }

    pub fn is_block(&self, vertex: usize) -> bool {
        vertex < self.block_count
    }

    /// For each vertex, its place in its row.
    pub fn positions(&self) -> Vec<usize> {
        let mut positions = vec![0; self.vertices.len()];
        for row in &self.rows {
            row.iter().enumerate().for_each(|(at, vertex)| positions[*vertex] = at);
        }
        positions
    }

    pub fn row_of(&self, port: Port) -> usize {
        self.vertices[port.block].row
    }

    pub fn x_of(&self, port: Port) -> f32 {
        self.vertices[port.block].x + port.offset
    }

    /// The least distance between the middles of two neighbours in a row.
    pub fn separation(&self, left: usize, right: usize) -> f32 {
        let gap = match (self.is_block(left), self.is_block(right)) {
            (true, true) => BOX_GAP,
            (false, false) => LINK_GAP,
            _ => BOX_TO_LINK_GAP,
        };
        self.vertices[left].half_width + gap + self.vertices[right].half_width
    }

    /// How far a segment goes sideways.
    pub fn sway(&self, segment: &Segment) -> f32 {
        (self.x_of(segment.upper) - self.x_of(segment.lower)).abs()
    }

    fn add_vertex(&mut self, row: usize, half_width: f32) -> Port {
        let block = self.vertices.len();
        self.vertices.push(Vertex { row, half_width, x: 0.0 });
        self.rows[row].push(block);
        Port { block, offset: 0.0 }
    }

    fn join(&mut self, upper: Port, lower: Port, links: u32, link: &Link) {
        let is_inner = !self.is_block(upper.block) && !self.is_block(lower.block);
        let pull = if is_inner { TRUNK_PULL } else { link.pull };
        let Link { rigid, room, .. } = *link;
        self.segments.push(Segment { upper, lower, links, pull, rigid, room });
    }

    /// `bundle` is sorted by the row of the targets.
    fn add_trunk(&mut self, bundle: &[usize], links: &[Link]) {
        let longest = &links[bundle[bundle.len() - 1]];
        let first = self.vertices.len();
        let mut tip = longest.source;
        let mut load = bundle.iter().map(|index| links[*index].weight).sum();
        for link in bundle.iter().map(|index| &links[*index]) {
            while self.row_of(tip) + 1 < self.row_of(link.target) {
                let next = self.add_vertex(self.row_of(tip) + 1, link.room);
                self.join(tip, next, load, longest);
                tip = next;
            }
            self.join(tip, link.target, link.weight, link);
            load -= link.weight;
        }
        self.trunks.push(Trunk {
            source: longest.source,
            outlet: longest.outlet,
            waypoints: first..self.vertices.len(),
            end: longest.target,
            links: bundle.to_vec(),
        });
    }

    fn add_detour(&mut self, index: usize, link: &Link) {
        let link = &Link { rigid: false, ..*link };
        let mut tip = self.add_vertex(self.row_of(link.target) - 1, 0.0);
        let first = tip.block;
        self.join(tip, link.target, link.weight, link);
        while self.row_of(tip) <= self.row_of(link.source) {
            let next = self.add_vertex(self.row_of(tip) + 1, link.room);
            self.join(tip, next, link.weight, link);
            tip = next;
        }
        self.join(link.source, tip, link.weight, link);
        let waypoints = first..self.vertices.len();
        self.detours.push(Detour { link: index, source: link.source, waypoints });
    }
}
