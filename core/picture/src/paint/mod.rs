//! Paints a scene as shapes: only what is in view, in as much detail as can be seen, and on its
//! way from where an earlier scene had it.

mod edge;
mod legend;
mod node;
mod outline;
mod pen;

use std::borrow::Cow;

use dagscope_trace::NodeId;
use rustc_hash::FxHashSet;

use super::scene::{EdgeStyle, SceneEdge};
use super::{Color, Point, Rect, Scene, SceneNode, Shape, Theme};
pub use legend::LegendEntry;
use pen::Detail;
pub(super) use pen::Pen;

/// How far a box's badges and outlines, or an edge's label, reach beyond it.
const OVERHANG: f32 = 60.0;
/// Far away, of the boxes that start within this many pixels of each other, one is enough.
const SPECK_PIXELS: f32 = 2.0;

/// How to paint a scene once.
#[derive(Clone, Copy, Debug)]
pub struct PaintOptions<'a> {
    pub theme: Theme,
    /// What lies wholly outside this is left out.
    pub visible: Option<Rect>,
    /// Pixels for each unit of the scene. The smaller, the less detail.
    pub zoom: f32,
    /// The scene before, and how far things have moved from there, from 0 to 1.
    pub glide: Option<(&'a Scene, f32)>,
    /// Nodes to ring in a colour, along with their edges.
    pub rings: &'a [(NodeId, Color)],
}

impl PaintOptions<'_> {
    /// The whole scene at rest, in full detail.
    pub fn new(theme: Theme) -> Self {
        Self { theme, visible: None, zoom: 1.0, glide: None, rings: &[] }
    }

    fn shows(&self, rect: Rect) -> bool {
        self.visible.is_none_or(|visible| visible.meets(rect.grown(OVERHANG)))
    }
}

/// A box, where it is at this point of a glide.
struct ShownNode<'a> {
    node: &'a SceneNode,
    rect: Rect,
    opacity: f32,
}

/// The same for an edge.
struct ShownEdge<'a> {
    edge: &'a SceneEdge,
    points: Cow<'a, [Point]>,
    opacity: f32,
    ring: Option<Color>,
    /// The boxes at its source and its target, unless it is on its way out.
    ends: Option<[Rect; 2]>,
}

impl Scene {
    /// Hands `sink` the shapes, back to front. The background is not among them.
    pub fn paint(&self, options: &PaintOptions<'_>, sink: &mut dyn FnMut(Shape<'_>)) {
        let options =
            &PaintOptions { glide: options.glide.filter(|(_, share)| *share < 1.0), ..*options };
        let pen = &mut Pen::new(options.theme, options.zoom, sink);
        let mut rings = vec![None; self.nodes.len()];
        let mut leaf_rings = Vec::new();
        for &(id, color) in options.rings {
            match self.boxes.get(&id) {
                Some(index) => rings[*index] = Some(color),
                None => leaf_rings.push((id, color)),
            }
        }
        let nodes = self.shown_nodes(options, pen.detail());
        let edges = self.shown_edges(options, pen.detail(), &rings);

        outline::paint_glue(pen, &nodes, &edges);
        outline::paint_finding(pen, &nodes, &edges);
        edges.iter().for_each(|shown| edge::paint(pen, shown));
        edges.iter().for_each(|shown| edge::paint_lit(pen, shown));
        nodes.iter().for_each(|shown| node::paint(pen, shown));
        edges.iter().for_each(|shown| edge::paint_verb(pen, shown));
        for (node, ring) in self.nodes.iter().zip(rings) {
            if let Some(color) = ring.filter(|_| options.shows(node.rect)) {
                node::paint_ring(pen, glide_node(node, options).rect, color);
            }
        }
        if pen.detail() >= Detail::Titles {
            for shown in &nodes {
                leaf_rings.iter().for_each(|ring| node::paint_leaf_rings(pen, shown, *ring));
                node::paint_badges(pen, shown);
            }
        }
    }

    fn shown_nodes<'a>(&'a self, options: &PaintOptions<'a>, detail: Detail) -> Vec<ShownNode<'a>> {
        let leaving = options.glide.into_iter().flat_map(|(before, share)| {
            let gone = before.nodes.iter().filter(|node| !self.boxes.contains_key(&node.id));
            gone.map(move |node| ShownNode { node, rect: node.rect, opacity: 1.0 - share })
        });
        let all = leaving.chain(self.nodes.iter().map(|node| glide_node(node, options)));
        let mut shown: Vec<ShownNode> = all.filter(|shown| options.shows(shown.rect)).collect();
        if detail == Detail::Specks {
            let mut taken = FxHashSet::default();
            let cell = |at: f32| (at * options.zoom / SPECK_PIXELS).floor() as i32;
            shown.retain(|it| it.is_notable() || taken.insert((cell(it.rect.x), cell(it.rect.y))));
            shown.sort_by_key(ShownNode::is_notable);
        }
        shown
    }

    fn shown_edges<'a>(
        &'a self,
        options: &PaintOptions<'a>,
        detail: Detail,
        rings: &[Option<Color>],
    ) -> Vec<ShownEdge<'a>> {
        let is_wanted = |edge: &SceneEdge| match edge.style {
            EdgeStyle::Cut => false,
            EdgeStyle::Cycle { .. } => true,
            _ => detail > Detail::Specks,
        };
        let mut shown = Vec::new();
        if let Some((before, share)) = options.glide {
            let visible =
                before.edges.iter().filter(|it| is_wanted(it) && options.shows(it.bounds));
            for edge in visible.filter(|edge| !self.edge_index.contains_key(&edge.key())) {
                let points = Cow::Borrowed(edge.points.as_slice());
                let opacity = 1.0 - share;
                shown.push(ShownEdge { edge, points, opacity, ring: None, ends: None });
            }
        }
        for edge in &self.edges {
            let ring = rings[edge.wire.target].or(rings[edge.wire.source]);
            if (ring.is_some() || is_wanted(edge)) && options.shows(edge.bounds) {
                shown.push(ShownEdge { ring, ..self.glide_edge(edge, options) });
            }
        }
        shown
    }

    /// An edge that only bends differently is morphed. Any other follows the boxes at its ends.
    fn glide_edge<'a>(&self, edge: &'a SceneEdge, options: &PaintOptions<'_>) -> ShownEdge<'a> {
        let mut points = Cow::Borrowed(edge.points.as_slice());
        let boxes = [edge.wire.source, edge.wire.target]
            .map(|index| glide_node(&self.nodes[index], options));
        let ends = Some(boxes.each_ref().map(|shown| shown.rect));
        let Some((before, share)) = options.glide else {
            return ShownEdge { edge, points, opacity: 1.0, ring: None, ends };
        };
        let old = before.edge_index.get(&edge.key()).map(|index| &before.edges[*index].points);
        if let Some(old) = old.filter(|old| old.len() == points.len()) {
            if *old != edge.points {
                points = old.iter().zip(&edge.points).map(|(a, b)| a.towards(*b, share)).collect();
            }
        } else {
            let [first, last] =
                boxes.map(|it| Point::new(it.rect.x - it.node.rect.x, it.rect.y - it.node.rect.y));
            for (at, point) in points.to_mut().iter_mut().enumerate() {
                let lag = first.towards(last, at as f32 / (edge.points.len() - 1) as f32);
                *point = point.moved(lag.x, lag.y);
            }
        }
        let opacity = if old.is_some() { 1.0 } else { share };
        ShownEdge { edge, points, opacity, ring: None, ends }
    }
}

impl ShownNode<'_> {
    fn is_notable(&self) -> bool {
        self.node.mark.is_some() || self.node.is_subject || self.node.blame.is_some()
    }
}

fn glide_node<'a>(node: &'a SceneNode, options: &PaintOptions<'_>) -> ShownNode<'a> {
    let Some((before, share)) = options.glide else {
        return ShownNode { node, rect: node.rect, opacity: 1.0 };
    };
    let Some(old) = before.boxes.get(&node.id).map(|index| before.nodes[*index].rect) else {
        return ShownNode { node, rect: node.rect, opacity: share };
    };
    let center = old.center().towards(node.rect.center(), share);
    ShownNode { node, rect: Rect::centered(center, node.rect.w, node.rect.h), opacity: 1.0 }
}
