//! Gives a grid its `x` from an earlier layout: old boxes keep their seats, new ones take the
//! nearest free place, and links go round them. A box moves only when its row has no room nearby.

use std::ops::Range;

use super::grid::{Grid, LINK_GAP, Lists, Vertex};
use super::{Block, Places};

/// Tighter than in a fresh layout, so that a box can grow without moving its neighbours.
const MIN_BOX_GAP: f32 = 14.0;
const ROOMY_BOX_GAP: f32 = 24.0;
/// How far from where it belongs a new box goes before it rather pushes others aside.
const NEW_BOX_REACH: f32 = 260.0;
const GHOST_REACH: f32 = 900.0;
const LINK_CLEARANCE: f32 = 12.0;

pub(super) fn settle(grid: &mut Grid, blocks: &[Block], earlier: &Places) {
    let mut rows: Vec<Vec<usize>> = vec![Vec::new(); grid.rows.len()];
    let mut is_placed = vec![false; blocks.len()];
    let mut newcomers = Vec::new();
    for (index, block) in blocks.iter().enumerate() {
        let vertex = &mut grid.vertices[index];
        if let Some(home) = earlier.home(block.identity) {
            vertex.x = home.x;
            is_placed[index] = true;
        }
        let seat = earlier.seat(block.identity).filter(|seat| seat.layer == block.layer);
        match seat {
            Some(seat) if vertex.half_width <= seat.half_width => rows[vertex.row].push(index),
            _ => newcomers.push((block.identity.ghost, seat.is_none(), !is_placed[index], index)),
        }
    }
    for row in &mut rows {
        sort_by_x(&grid.vertices, row);
    }

    let neighbours = neighbours(grid);
    newcomers.sort_unstable();
    for (is_ghost, _, is_homeless, index) in newcomers {
        if is_homeless {
            let placed = neighbours.of(index).iter().filter(|(other, _)| is_placed[*other]);
            let wishes = placed.map(|(other, distance)| grid.vertices[*other].x + distance);
            let count = wishes.clone().count().max(1);
            grid.vertices[index].x = (wishes.sum::<f32>() / count as f32).round();
            is_placed[index] = true;
        }
        let reach = if is_ghost { GHOST_REACH } else { NEW_BOX_REACH };
        let row = &mut rows[grid.vertices[index].row];
        insert(&mut grid.vertices, row, index, reach);
    }
    thread_links(grid, &rows, blocks, earlier);
    for (row, boxes) in grid.rows.iter_mut().zip(&rows) {
        sort_by_x(&grid.vertices, row);
        let block_count = grid.block_count;
        for lane in row.split(|vertex| *vertex < block_count).filter(|lane| lane.len() > 1) {
            let (low, high) = lane_at(&grid.vertices, boxes, grid.vertices[lane[0]].x, 0.0);
            fan_out(&mut grid.vertices, lane, low, high);
        }
    }
}

fn sort_by_x(vertices: &[Vertex], row: &mut [usize]) {
    row.sort_by(|a, b| vertices[*a].x.total_cmp(&vertices[*b].x));
}

/// For each box, the boxes it is linked to, and how far from each it should be.
fn neighbours(grid: &Grid) -> Lists<(usize, f32)> {
    let mut source_of = vec![None; grid.vertices.len()];
    for trunk in &grid.trunks {
        source_of[trunk.waypoints.clone()].fill(Some(trunk.source));
    }
    let mut entries = Vec::new();
    for segment in grid.segments.iter().filter(|it| grid.is_block(it.lower.block)) {
        let source = source_of[segment.upper.block].unwrap_or(segment.upper);
        let distance = source.offset - segment.lower.offset;
        if grid.is_block(source.block) {
            entries.push((segment.lower.block, (source.block, distance)));
            entries.push((source.block, (segment.lower.block, -distance)));
        }
    }
    Lists::new(grid.block_count, entries.iter().copied())
}

/// The free stretch of a row before its box number `at`.
fn gap_before(vertices: &[Vertex], row: &[usize], at: usize) -> (f32, f32) {
    let left = at.checked_sub(1).map(|before| vertices[row[before]]);
    let right = row.get(at).map(|index| vertices[*index]);
    (
        left.map_or(f32::NEG_INFINITY, |it| it.x + it.half_width),
        right.map_or(f32::INFINITY, |it| it.x - it.half_width),
    )
}

/// Adds a box to a row of boxes, as near to its `x` as it can.
fn insert(vertices: &mut [Vertex], row: &mut Vec<usize>, index: usize, reach: f32) {
    let Vertex { x: wanted, half_width, .. } = vertices[index];
    let first = row.partition_point(|other| vertices[*other].x < wanted - reach);
    let last = row.partition_point(|other| vertices[*other].x < wanted + reach);
    let places = (first..=last).filter_map(|at| {
        let (low, high) = gap_before(vertices, row, at);
        let (low, high) = (low + half_width, high - half_width);
        let gap = ((high - low) / 2.0).floor().min(ROOMY_BOX_GAP);
        let fits = (low + MIN_BOX_GAP..=high - MIN_BOX_GAP).contains(&wanted);
        let x = if fits { wanted } else { wanted.max(low + gap).min(high - gap) };
        (gap >= MIN_BOX_GAP && (x - wanted).abs() <= reach).then_some((at, x))
    });
    let free = places.min_by(|a, b| (a.1 - wanted).abs().total_cmp(&(b.1 - wanted).abs()));
    let (at, x) = free.unwrap_or_else(|| {
        let at = row.partition_point(|other| vertices[*other].x < wanted);
        let (low, high) = gap_before(vertices, row, at);
        (at, if (high - low).is_finite() { low.midpoint(high).round() } else { wanted })
    });
    vertices[index].x = x;
    row.insert(at, index);
    push_aside(vertices, row[at..].iter(), 1.0);
    push_aside(vertices, row[..=at].iter().rev(), -1.0);
}

fn push_aside<'a>(
    vertices: &mut [Vertex],
    row: impl Iterator<Item = &'a usize> + Clone,
    sign: f32,
) {
    for (near, far) in row.clone().zip(row.skip(1)) {
        let least = vertices[*near].half_width + MIN_BOX_GAP + vertices[*far].half_width;
        if (vertices[*far].x - vertices[*near].x) * sign >= least {
            break;
        }
        vertices[*far].x = vertices[*near].x + least * sign;
    }
}

/// The stretch between two boxes in which a link near `x` may run.
fn lane_at(vertices: &[Vertex], boxes: &[usize], x: f32, room: f32) -> (f32, f32) {
    let at = boxes.partition_point(|other| vertices[*other].x < x);
    let (low, high) = gap_before(vertices, boxes, at);
    let clearance = ((high - low) / 3.0).floor().min(LINK_CLEARANCE + room);
    (low + clearance, high - clearance)
}

fn thread_links(grid: &mut Grid, rows: &[Vec<usize>], blocks: &[Block], earlier: &Places) {
    for trunk in &grid.trunks {
        let source = blocks[trunk.source.block].identity;
        let ends = (grid.x_of(trunk.source), grid.x_of(trunk.end));
        let remembered =
            |row: usize| earlier.waypoint(source, trunk.outlet, grid.first_layer + row as i32);
        thread(&mut grid.vertices, rows, trunk.waypoints.clone(), ends, remembered);
    }
    thread_detours(grid);
}

/// Leads each link that points upwards past the boxes, which have their `x`.
pub(super) fn thread_detours(grid: &mut Grid) {
    if grid.detours.is_empty() {
        return;
    }
    let mut rows = grid.rows.clone();
    for row in &mut rows {
        row.retain(|vertex| grid.is_block(*vertex));
        sort_by_x(&grid.vertices, row);
    }
    for detour in &grid.detours {
        let source = grid.vertices[detour.source.block];
        let beside = source.x + source.half_width + LINK_CLEARANCE;
        thread(&mut grid.vertices, &rows, detour.waypoints.clone(), (beside, beside), |_| None);
    }
}

/// Keeps the waypoints that are still free, and takes the others straight on for as long as it can.
fn thread(
    vertices: &mut [Vertex],
    rows: &[Vec<usize>],
    waypoints: Range<usize>,
    (start, end): (f32, f32),
    remembered: impl Fn(usize) -> Option<f32>,
) {
    let mut x = start;
    for index in waypoints.clone() {
        let free_near = |x: f32, vertex: usize| {
            let (low, high) =
                lane_at(vertices, &rows[vertices[vertex].row], x, vertices[vertex].half_width);
            x.max(low).min(high)
        };
        x = if let Some(old) = remembered(vertices[index].row) {
            free_near(old, index)
        } else {
            let ahead = index..waypoints.end.min(index + 8);
            let run = |x: f32| ahead.clone().take_while(|it| free_near(x, *it) == x).count();
            let aside = ahead.clone().fold(x, free_near);
            let options = [free_near(x, index), aside, end, x];
            options.into_iter().max_by_key(|x| run(*x)).unwrap_or(x)
        };
        vertices[index].x = x;
    }
}

/// Spreads the sorted waypoints of one lane, so that no two links run on top of each other.
fn fan_out(vertices: &mut [Vertex], lane: &[usize], low: f32, high: f32) {
    let gap = ((high - low) / (lane.len() - 1) as f32).min(LINK_GAP - 2.0);
    let mut least = low;
    for &index in lane {
        vertices[index].x = vertices[index].x.max(least);
        least = vertices[index].x + gap;
    }
    let mut most = high;
    for &index in lane.iter().rev() {
        vertices[index].x = vertices[index].x.min(most);
        most = vertices[index].x - gap;
    }
}
