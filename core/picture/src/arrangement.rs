//! Takes a diagram through the layout: layers first, then which edges are too long to draw, then
//! the size of each box, and last the places.

use std::cmp::Reverse;

use dagscope_trace::{Dag, EdgeKind, Error, Evidence, Finding, NodeClass, NodeId, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::caption::Caption;
use super::card::{Card, CardMaker};
use super::diagram::{Diagram, Unit, Wire};
use super::scene::{Blame, EdgeStyle, SceneEdge};
use super::{Mark, Point, Rect, Scene, SceneNode, View};
use crate::layout::geometry::Path;
use crate::layout::{self, Block, Dependency, Identity, Link, Placement, Places, Port, Route};

/// With no more boxes than this, no edge is cut.
const SMALL_DIAGRAM: usize = 40;
/// An edge that spans more layers than this is cut.
const MAX_SPAN: i32 = 10;
/// The same for an edge from the entry token.
const MAX_ENTRY_SPAN: i32 = 5;
/// If the entry token has more users than this, only its edges to the next layer are drawn.
const MAX_ENTRY_USERS: usize = 12;
/// The most layers that the edges of one picture may span in all, and the same for layout-rs.
const MAX_TOTAL_SPAN: u64 = 10_000_000;
const MAX_CLASSIC_SPAN: u64 = 1_000;
/// Room for badges, outlines and stubs around the outermost boxes.
const MARGIN: f32 = 28.0;

/// A diagram that is ready to be laid out.
pub(super) struct Arranger<'a> {
    diagram: &'a Diagram<'a>,
    annotations: &'a [(Value, String)],
    all_edges: bool,
    identities: Vec<Identity>,
}

/// A diagram with its places.
pub(super) struct Arrangement {
    cards: Vec<Card>,
    /// For each wire, whether it has a route in `placement`.
    is_drawn: Vec<bool>,
    placement: Placement,
}

impl<'a> Arranger<'a> {
    pub fn new(diagram: &'a Diagram<'a>, annotations: &'a [(Value, String)], view: &View) -> Self {
        let identity = |unit: &Unit| Identity {
            key: unit.id().0,
            replaces: diagram.changes.replaced.get(&unit.id()).map(|id| id.0),
            ghost: unit.is_ghost(),
        };
        let identities = diagram.units.iter().map(identity).collect();
        let live = diagram.units.iter().filter(|unit| !unit.is_ghost()).count();
        let all_edges = view.all_edges || live <= SMALL_DIAGRAM;
        Self { diagram, annotations, all_edges, identities }
    }

    pub fn can_build_on(&self, earlier: &Places) -> bool {
        earlier.is_useful_for(&self.identities)
    }

    pub fn arrange(&self, earlier: Option<&Places>) -> Result<(Arrangement, Places), Error> {
        let (mut arrangement, blocks, links) = self.prepare(earlier, MAX_TOTAL_SPAN)?;
        let (placement, places) = layout::place(&blocks, &links, earlier);
        arrangement.placement = placement;
        Ok((arrangement, places))
    }

    pub fn arrange_classic(&self) -> Result<Arrangement, Error> {
        let (arrangement, blocks, links) = self.prepare(None, MAX_CLASSIC_SPAN)?;
        Ok(Arrangement { placement: layout::place_classic(&blocks, &links), ..arrangement })
    }

    /// All but the placement.
    fn prepare(
        &self,
        earlier: Option<&Places>,
        span_limit: u64,
    ) -> Result<(Arrangement, Vec<Block>, Vec<Link>), Error> {
        let wires = &self.diagram.wires;
        let dependencies: Vec<Dependency> = wires.iter().map(dependency).collect();
        let layers = layout::rank(&self.identities, &dependencies, earlier);
        let is_drawn = self.choose_drawn(&layers);
        let drawn = || wires.iter().zip(&is_drawn).filter(|it| *it.1).map(|it| it.0);
        let span = |wire: &Wire| u64::from(layers[wire.target].abs_diff(layers[wire.source]));
        if drawn().map(span).sum::<u64>() > span_limit {
            return Err(Error::new(
                "this DAG has too many long edges for that layout; use --layout stable without \
                 --all-edges, or show a part with --focus",
            ));
        }

        let cards = self.cards(&is_drawn);
        let blocks = self.identities.iter().zip(&layers).zip(&cards).map(|((id, layer), card)| {
            Block { identity: *id, layer: *layer, width: card.width, height: card.height }
        });
        let blocks = blocks.collect();
        let links = drawn().map(|wire| link(wire, &cards)).collect();
        Ok((Arrangement { cards, is_drawn, placement: Placement::default() }, blocks, links))
    }

    fn choose_drawn(&self, layers: &[i32]) -> Vec<bool> {
        let wires = &self.diagram.wires;
        let entry_users = wires.iter().filter(|wire| wire.is_from_entry && !wire.is_ghost).count();
        let entry_span = if entry_users > MAX_ENTRY_USERS { 1 } else { MAX_ENTRY_SPAN };
        let is_drawn = |wire: &Wire| {
            let span = layers[wire.target] - layers[wire.source];
            let limit = if wire.is_from_entry { entry_span } else { MAX_SPAN };
            if wire.is_ghost {
                return span > 0 && (span <= limit || self.all_edges);
            }
            span <= limit || self.all_edges || wire.cycle.is_some() || wire.kind == EdgeKind::Glue
        };
        wires.iter().map(is_drawn).collect()
    }

    fn cards(&self, is_drawn: &[bool]) -> Vec<Card> {
        let diagram = self.diagram;
        let mut maker = CardMaker {
            diagram,
            drawn: FxHashSet::with_capacity_and_hasher(is_drawn.len(), Default::default()),
            stubbed: diagram.used_elsewhere.clone(),
            annotations: self.annotations.iter().map(|(value, text)| (*value, &**text)).collect(),
        };
        for (wire, is_drawn) in diagram.wires.iter().zip(is_drawn) {
            let is_current = || {
                diagram.node(wire.user).is_some_and(|it| it.operands()[wire.operand] == wire.value)
            };
            if *is_drawn && (!wire.is_ghost || is_current()) {
                maker.drawn.insert((wire.user, wire.operand));
            } else if !wire.is_ghost {
                maker.stubbed.insert(wire.value);
            }
        }
        (0..diagram.units.len()).map(|index| maker.card(index)).collect()
    }
}

fn dependency(wire: &Wire) -> Dependency {
    let weight = match wire.kind {
        _ if wire.is_from_entry => 0,
        EdgeKind::Glue => 16,
        EdgeKind::Data | EdgeKind::Chain => 1,
    };
    Dependency { above: wire.source, below: wire.target, weight }
}

fn link(wire: &Wire, cards: &[Card]) -> Link {
    let (source, target) = (&cards[wire.source], &cards[wire.target]);
    let (outlet, x) = source.outlet(wire.value);
    let slot = target.slot(wire.user, wire.operand);
    Link {
        source: Port { block: wire.source, offset: x - source.width / 2.0 },
        outlet,
        target: Port {
            block: wire.target,
            offset: slot.map_or(0.0, |slot| slot.middle() - target.width / 2.0),
        },
        pull: match wire.kind {
            _ if wire.is_from_entry || wire.is_ghost => 0.25,
            _ if wire.cycle.is_some() => 2.0,
            EdgeKind::Glue => 3.0,
            EdgeKind::Data | EdgeKind::Chain => 1.0,
        },
        weight: match wire.cycle {
            Some(_) => 16,
            None if wire.is_ghost => 1,
            None => 4,
        },
        rigid: wire.kind == EdgeKind::Glue && !wire.is_ghost,
        room: match wire.kind {
            _ if wire.cycle.is_some() => 26.0,
            EdgeKind::Glue => 6.0,
            EdgeKind::Data | EdgeKind::Chain => 0.0,
        },
    }
}

impl Arrangement {
    /// The scene, but for its DAG.
    pub fn into_scene(
        self,
        diagram: &Diagram,
        finding: Option<&Finding>,
        caption: Caption,
    ) -> Scene {
        let placed = diagram.units.iter().zip(self.cards).zip(self.placement.rects);
        let mut nodes: Vec<SceneNode> =
            placed.map(|((unit, card), rect)| scene_node(diagram, unit, card, rect)).collect();
        blame(&mut nodes, diagram, finding);

        let mut routes = self.placement.routes.into_iter();
        let mut edges = Vec::with_capacity(diagram.wires.len());
        for (wire, is_drawn) in diagram.wires.iter().zip(self.is_drawn) {
            let route = if is_drawn { routes.next() } else { None };
            if wire.kind == EdgeKind::Glue && !wire.is_ghost {
                nodes[wire.source].is_glued = true;
                nodes[wire.target].is_glued = true;
            }
            if is_drawn || !wire.is_ghost {
                edges.push(scene_edge(wire, route, &nodes, !diagram.cycle.is_empty()));
            }
        }
        share_trunks(&mut edges);

        let rects = nodes.iter().map(|node| node.rect).chain(edges.iter().map(|edge| edge.bounds));
        Scene {
            dag: Dag::default(),
            bounds: rects.reduce(Rect::union).unwrap_or_default().grown(MARGIN),
            boxes: diagram.unit_of.clone(),
            edge_index: edges.iter().enumerate().map(|(at, edge)| (edge.key(), at)).collect(),
            nodes,
            edges,
            caption,
        }
    }
}

fn scene_node(diagram: &Diagram, unit: &Unit, card: Card, rect: Rect) -> SceneNode {
    let changes = unit.members.iter().filter_map(|member| member.change);
    let is_all =
        |mark: Mark| unit.members.iter().all(|it| it.change.map(|it| it.mark) == Some(mark));
    let mark =
        changes.clone().next().map(|it| if is_all(it.mark) { it.mark } else { Mark::Changed });
    let root = diagram.dag.root().filter(|root| unit.members.iter().any(|it| it.id == root.node));
    SceneNode {
        id: unit.id(),
        rect,
        mark,
        fringe: unit.is_fringe,
        label: unit.members[0].node.label(),
        evidence: changes.map(|change| change.evidence).max().unwrap_or(Evidence::Observed),
        blame: None,
        is_subject: unit.members.iter().any(|it| diagram.changes.subjects.contains(&it.id)),
        is_focus: unit.is_focus,
        is_dimmed: unit.is_fringe,
        is_glued: unit.members.len() > 1,
        is_placeholder: unit.members[0].node.class() == NodeClass::Placeholder,
        root: root.map(|root| card.outlet(root).1),
        card,
    }
}

fn blame(nodes: &mut [SceneNode], diagram: &Diagram, finding: Option<&Finding>) {
    let unit = |id: NodeId| diagram.unit_of.get(&id).copied();
    if diagram.cycle.is_empty() {
        for (at, named) in finding.iter().flat_map(|finding| &finding.nodes).enumerate() {
            if let Some(index) = unit(named.id) {
                let blame = if at == 0 { Blame::Culprit } else { Blame::Involved };
                nodes[index].blame.get_or_insert(blame);
            }
        }
        return;
    }
    let mut count = 0;
    let walk = diagram.cycle.iter().map(|it| if it.reversed { it.value.node } else { it.user });
    for index in walk.filter_map(unit) {
        nodes[index].blame.get_or_insert_with(|| {
            count += 1;
            Blame::OnCycle(count)
        });
    }
    nodes.iter_mut().for_each(|node| node.is_dimmed = node.blame.is_none());
}

fn scene_edge(wire: &Wire, route: Option<Route>, nodes: &[SceneNode], dim: bool) -> SceneEdge {
    let (source, target) = (&nodes[wire.source], &nodes[wire.target]);
    let is_dimmed = wire.cycle.is_none() && (dim || source.fringe || target.fringe);
    let style = match wire.cycle {
        _ if route.is_none() => EdgeStyle::Cut,
        Some(reversed) => EdgeStyle::Cycle { reversed },
        None if wire.is_ghost => EdgeStyle::Ghost,
        None if is_dimmed => EdgeStyle::Dimmed,
        None if wire.is_from_entry => EdgeStyle::Quiet,
        None => EdgeStyle::Plain,
    };
    let Route { points, branch } = route.unwrap_or_else(|| {
        let start = source.card.outlet(wire.value).1;
        let end = target.card.slot(wire.user, wire.operand).map_or(0.0, |slot| slot.middle());
        let mut path = Path::new(Point::new(source.rect.x + start, source.rect.bottom()));
        path.sway_to(Point::new(target.rect.x + end, target.rect.y));
        Route { points: path.finish(), branch: 0 }
    });
    let bounds = Rect::around(&points);
    SceneEdge { wire: *wire, style, is_dimmed, points, branch, bounds }
}

/// Sorts edges back to front. Of those with one value and style, the longest draws the trunk.
/// A ghost draws it only if no other edge does.
fn share_trunks(edges: &mut [SceneEdge]) {
    edges.sort_by_cached_key(|edge| (edge.style, Reverse(edge.end().y as i64)));
    let mut trunks: FxHashMap<Value, (EdgeStyle, f32)> = FxHashMap::default();
    for edge in edges.iter_mut().filter(|edge| edge.branch > 0 && edge.style != EdgeStyle::Ghost) {
        if trunks.get(&edge.wire.value).is_none_or(|(style, _)| *style != edge.style) {
            trunks.insert(edge.wire.value, (edge.style, edge.end().y));
            edge.branch = 0;
        }
    }
    for ghost in edges.iter_mut().filter(|edge| edge.style == EdgeStyle::Ghost) {
        if trunks.get(&ghost.wire.value).is_none_or(|(_, reach)| *reach < ghost.end().y) {
            trunks.insert(ghost.wire.value, (ghost.style, ghost.end().y));
            ghost.branch = 0;
        }
    }
}
