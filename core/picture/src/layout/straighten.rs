//! Pulls the needless bends out of long links. No waypoint passes a neighbour, so no crossing
//! comes or goes, and a link that cannot lose a bend is left exactly as it is.

use super::grid::Grid;

/// The rows must be sorted by `x`.
pub(super) fn straighten(grid: &mut Grid) {
    let positions = grid.positions();
    let (mut rooms, mut taut) = (Vec::new(), Vec::new());
    for index in 0..grid.trunks.len() {
        let trunk = &grid.trunks[index];
        let (start, end) = (grid.x_of(trunk.source), grid.x_of(trunk.end));
        let waypoints = trunk.waypoints.clone();
        let before = bends(start, grid.vertices[waypoints.clone()].iter().map(|it| it.x), end);
        if before < 2 {
            continue;
        }
        rooms.clear();
        rooms.extend(waypoints.clone().map(|vertex| room(grid, vertex, positions[vertex])));
        pull_taut(start, &rooms, end, &mut taut);
        if bends(start, taut.iter().copied(), end) < before {
            grid.vertices[waypoints].iter_mut().zip(&taut).for_each(|(vertex, x)| vertex.x = *x);
        }
    }
}

/// Where a waypoint is, and how far it may go each way.
#[derive(Clone, Copy)]
struct Room {
    low: f32,
    x: f32,
    high: f32,
}

fn room(grid: &Grid, vertex: usize, position: usize) -> Room {
    let (row, x) = (&grid.rows[grid.vertices[vertex].row], grid.vertices[vertex].x);
    let limit =
        |other: &usize, sign: f32| grid.vertices[*other].x + sign * grid.separation(vertex, *other);
    Room {
        low: row[..position].last().map_or(f32::NEG_INFINITY, |left| limit(left, 1.0).min(x)),
        x,
        high: row.get(position + 1).map_or(f32::INFINITY, |right| limit(right, -1.0).max(x)),
    }
}

fn bends(start: f32, waypoints: impl Iterator<Item = f32>, end: f32) -> usize {
    let mut last = start;
    waypoints.chain([end]).filter(|x| std::mem::replace(&mut last, *x) != *x).count()
}

/// Goes straight on from both ends as far as there is room, and covers the rest in the fewest runs.
fn pull_taut(start: f32, rooms: &[Room], end: f32, taut: &mut Vec<f32>) {
    let admits = |room: &Room, x: f32| (room.low..=room.high).contains(&x);
    let head = rooms.iter().take_while(|room| admits(room, start)).count();
    let tail = rooms[head..].iter().rev().take_while(|room| admits(room, end)).count();
    taut.clear();
    taut.resize(head, start);
    let mut rest = &rooms[head..rooms.len() - tail];
    while !rest.is_empty() {
        let (mut low, mut high) = (f32::NEG_INFINITY, f32::INFINITY);
        let mut length = 0;
        while let Some(room) = rest.get(length).filter(|room| room.low <= high && low <= room.high)
        {
            low = low.max(room.low);
            high = high.min(room.high);
            length += 1;
        }
        taut.resize(taut.len() + length, rest[length / 2].x.clamp(low, high));
        rest = &rest[length..];
    }
    taut.resize(rooms.len(), end);
}
