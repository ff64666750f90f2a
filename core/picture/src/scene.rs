//! A picture in which everything has its place.

use dagscope_trace::{Dag, Evidence, Label, NodeId, Value};
use rustc_hash::FxHashMap;

use super::caption::Caption;
use super::card::{Card, Cell, Content, PORT_HEIGHT};
use super::diagram::Wire;
use super::{Mark, Point, Rect, flatten};

/// The boxes and edges of one [`super::Request`]. One unit is a pixel at 100% zoom.
#[derive(Clone, Debug)]
pub struct Scene {
    pub(super) dag: Dag,
    pub(super) nodes: Vec<SceneNode>,
    /// Back to front.
    pub(super) edges: Vec<SceneEdge>,
    /// An index into `nodes` for each node that is drawn in a box.
    pub(super) boxes: FxHashMap<NodeId, usize>,
    pub(super) edge_index: FxHashMap<EdgeKey, usize>,
    pub(super) bounds: Rect,
    pub(super) caption: Caption,
}

/// A box.
#[derive(Clone, Debug)]
pub struct SceneNode {
    /// The node it shows; of nodes merged by glue, the topmost.
    pub id: NodeId,
    pub rect: Rect,
    /// What the steps did to it.
    pub mark: Option<Mark>,
    /// Whether it is on the faded fringe of a focus.
    pub fringe: bool,
    pub(super) label: Label,
    pub(super) card: Card,
    /// How `mark` is known.
    pub(super) evidence: Evidence,
    pub(super) blame: Option<Blame>,
    /// Whether the step was about it, yet left it as it was.
    pub(super) is_subject: bool,
    /// Whether the focus starts from it.
    pub(super) is_focus: bool,
    pub(super) is_dimmed: bool,
    pub(super) is_glued: bool,
    pub(super) is_placeholder: bool,
    /// Where along its bottom the DAG's root is.
    pub(super) root: Option<f32>,
}

/// A box's part in the finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Blame {
    Culprit,
    Involved,
    /// Its number on the way round the cycle, from 1.
    OnCycle(usize),
}

/// The same in every scene that has the edge: its user, the operand's number, and what that holds.
pub(super) type EdgeKey = (NodeId, usize, Value);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum EdgeStyle {
    /// Drawn only while one of its ends has a ring.
    Cut,
    Ghost,
    Dimmed,
    /// From the entry token, which says little.
    Quiet,
    Plain,
    /// On the finding's cycle, which is walked from user to operand unless `reversed`.
    Cycle {
        reversed: bool,
    },
}

#[derive(Clone, Debug)]
pub(super) struct SceneEdge {
    /// Its `source` and `target` index the scene's boxes.
    pub wire: Wire,
    pub style: EdgeStyle,
    pub is_dimmed: bool,
    /// A chain of curves from the result port to the operand slot.
    pub points: Vec<Point>,
    /// Up to this point, a longer edge of the same style covers it.
    pub branch: usize,
    pub bounds: Rect,
}

impl SceneEdge {
    pub fn key(&self) -> EdgeKey {
        (self.wire.user, self.wire.operand, self.wire.value)
    }

    pub fn end(&self) -> Point {
        self.points[self.points.len() - 1]
    }
}

/// What is under the pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hit {
    Node(NodeId),
    /// A box on the fringe of a focus.
    Fringe(NodeId),
    /// An operand slot, which may hold a leaf or stand for an edge that is not drawn.
    Operand {
        user: NodeId,
        operand: usize,
        value: Value,
    },
    Edge {
        user: NodeId,
        operand: usize,
        value: Value,
    },
}

impl Scene {
    /// All that is painted. It need not start at the origin.
    pub fn bounds(&self) -> Rect {
        self.bounds
    }

    /// The DAG that it shows all or part of.
    pub fn dag(&self) -> &Dag {
        &self.dag
    }

    /// The boxes, ghosts included.
    pub fn nodes(&self) -> &[SceneNode] {
        &self.nodes
    }

    /// The edges that are part of the DAG, by user and operand.
    pub(super) fn live_edges(&self) -> Vec<&SceneEdge> {
        let mut edges: Vec<_> =
            self.edges.iter().filter(|it| it.style != EdgeStyle::Ghost).collect();
        edges.sort_by_key(|edge| edge.key());
        edges
    }

    /// The box that shows a node or, for a leaf, the first slot that holds it.
    pub fn rect_of(&self, id: NodeId) -> Option<Rect> {
        let in_box = self.boxes.get(&id).map(|index| self.nodes[*index].rect);
        in_box.or_else(|| {
            self.nodes.iter().find_map(|node| Some(node.slot_rect(node.slots_of(id).next()?)))
        })
    }

    /// Where to look first: at the finding, or else at what the steps did.
    pub fn interest(&self) -> Option<Rect> {
        let around = |wanted: fn(&SceneNode) -> bool| {
            self.nodes.iter().filter(|node| wanted(node)).map(|node| node.rect).reduce(Rect::union)
        };
        around(|node| node.blame.is_some())
            .or_else(|| around(|node| node.mark.is_some() || node.is_subject))
    }

    /// The box at a point, or else the nearest edge within `tolerance`.
    pub fn hit(&self, point: Point, tolerance: f32) -> Option<Hit> {
        if let Some(node) = self.nodes.iter().find(|node| node.rect.contains(point)) {
            return Some(node.hit(point));
        }
        let mut line = Vec::new();
        let drawn = self.edges.iter().rev().filter(|edge| edge.style != EdgeStyle::Cut);
        let near = drawn.filter(|edge| edge.bounds.grown(tolerance).contains(point)).map(|edge| {
            line.clear();
            flatten(&edge.points[edge.branch..], 0.5, &mut line);
            let distances = line.windows(2).map(|ends| point.distance_to_line(ends[0], ends[1]));
            (distances.fold(f32::INFINITY, f32::min), edge)
        });
        let (_, edge) = near.filter(|it| it.0 <= tolerance).min_by(|a, b| a.0.total_cmp(&b.0))?;
        let Wire { user, operand, value, .. } = edge.wire;
        Some(Hit::Edge { user, operand, value })
    }
}

impl SceneNode {
    fn slot_rect(&self, slot: &Cell) -> Rect {
        Rect::new(self.rect.x + slot.left, self.rect.y, slot.width, PORT_HEIGHT)
    }

    /// The slots that hold a leaf.
    pub(super) fn slots_of(&self, leaf: NodeId) -> impl Iterator<Item = &Cell> {
        let slots = self.card.slots.iter();
        slots.filter(move |it| it.content == Content::Leaf && it.value.node == leaf)
    }

    fn hit(&self, point: Point) -> Hit {
        match self.card.slots.iter().find(|slot| self.slot_rect(slot).contains(point)) {
            _ if self.fringe => Hit::Fringe(self.id),
            Some(slot) => Hit::Operand { user: slot.owner, operand: slot.index, value: slot.value },
            None => Hit::Node(self.card.node_at(point.y - self.rect.y).unwrap_or(self.id)),
        }
    }
}
