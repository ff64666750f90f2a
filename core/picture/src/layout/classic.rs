//! The classic layout: layout-rs chooses the layers, their order and every `x`.
//!
//! It knows no ports, so its waypoints are joined up by our own router.

use ::layout::backends::svg::SVGWriter;
use ::layout::core::base::Orientation;
use ::layout::core::geometry::Point;
use ::layout::core::style::StyleAttr;
use ::layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use ::layout::topo::layout::VisualGraph;

use super::grid::Grid;
use super::{Block, Link, Placement, route, settle};

/// Places blocks whose layers say only which links point upwards. The time this takes grows
/// steeply with their number.
pub(crate) fn place_classic(blocks: &[Block], links: &[Link]) -> Placement {
    if blocks.is_empty() {
        return Placement::default();
    }
    let mut graph = VisualGraph::new(Orientation::TopToBottom);
    graph.dag.set_validate(false);
    let handles: Vec<_> = blocks.iter().map(|block| graph.add_node(element(block))).collect();

    // Its test for cycles is exponential unless each edge arrives before those below it.
    let layer = |block: usize| blocks[block].layer;
    let mut downward: Vec<usize> = (0..links.len())
        .filter(|it| layer(links[*it].source.block) < layer(links[*it].target.block))
        .collect();
    downward.sort_by_key(|index| layer(links[*index].source.block));
    for link in downward.iter().map(|index| &links[*index]) {
        graph.add_edge(Arrow::simple(""), handles[link.source.block], handles[link.target.block]);
    }
    graph.do_it(false, false, false, &mut SVGWriter::new());

    let blocks: Vec<Block> = blocks
        .iter()
        .zip(&handles)
        .map(|(block, handle)| Block { layer: graph.dag.level(*handle) as i32, ..*block })
        .collect();
    // Each link has waypoints of its own here, so none shares a trunk.
    let links: Vec<Link> =
        links.iter().zip(0..).map(|(link, outlet)| Link { outlet, ..*link }).collect();
    let mut grid = Grid::new(&blocks, &links);
    let mut waypoints = vec![0..0; links.len()];
    for trunk in &grid.trunks {
        waypoints[trunk.outlet as usize] = trunk.waypoints.clone();
    }
    // It appends its waypoints to the nodes, edge by edge.
    let vertices = (0..blocks.len()).chain(downward.iter().flat_map(|it| waypoints[*it].clone()));
    for (vertex, handle) in vertices.zip(graph.iter_nodes()) {
        grid.vertices[vertex].x = graph.pos(handle).center().x.round() as f32;
    }
    settle::thread_detours(&mut grid);
    let mut placement = route::route(&grid, &route::bands(&grid, &blocks, None), &blocks, &links);
    placement.routes.iter_mut().for_each(|route| route.branch = 0);
    placement
}

fn element(block: &Block) -> Element {
    let size = Point::new(block.width.into(), block.height.into());
    Element::create(ShapeKind::new_box("box"), StyleAttr::simple(), Orientation::TopToBottom, size)
}
