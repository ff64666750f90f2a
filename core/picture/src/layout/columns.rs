//! Gives the vertices of ordered rows their `x`.
//!
//! Once the rows are balanced, the waypoints of a long link and the ends of a rigid one are locked
//! into columns that move as one, so those links come out straight. The columns are then pushed
//! apart, and each snaps into line with a neighbour where there is room.

use super::balance::balance;
use super::grid::{Grid, Lists, Segment};

/// Waypoints that are balanced further apart than this do not share a column.
const MAX_DRIFT: f32 = 60.0;
const SNAPPING_ROUNDS: usize = 4;

/// Column `other` would like to be, or must at least be, `distance` away.
#[derive(Clone, Copy, Default)]
struct Bond {
    other: usize,
    distance: f32,
    pull: f32,
}

struct Columns {
    x: Vec<f32>,
    /// Each column comes after those to its left.
    sorted: Vec<usize>,
    left: Lists<Bond>,
    right: Lists<Bond>,
    springs: Lists<Bond>,
}

pub(super) fn assign(grid: &mut Grid) {
    let balanced = balance(grid);
    let (members, count) = lock(grid, &balanced);
    let mut columns = Columns::new(grid, &members, count);
    let mut sizes = vec![0.0; count];
    for (x, (column, shift)) in balanced.into_iter().zip(&members) {
        sizes[*column] += 1.0;
        columns.x[*column] += (x - shift - columns.x[*column]) / sizes[*column];
    }
    columns.separate();
    columns.x.iter_mut().for_each(|x| *x = (*x + 0.5).floor());
    (0..SNAPPING_ROUNDS).for_each(|round| columns.snap(round));

    for (vertex, (column, shift)) in grid.vertices.iter_mut().zip(members) {
        vertex.x = columns.x[column] + shift;
    }
    let left = grid.vertices.iter().map(|it| it.x - it.half_width).fold(f32::INFINITY, f32::min);
    grid.vertices.iter_mut().for_each(|vertex| vertex.x -= left);
}

/// Each vertex's column and its distance from that column's `x`, and the number of columns.
/// No two locked segments cross, so the columns can be sorted from left to right.
fn lock(grid: &Grid, x: &[f32]) -> (Vec<(usize, f32)>, usize) {
    let position = grid.positions();
    let is_inner = |it: &&Segment| !grid.is_block(it.upper.block) && !grid.is_block(it.lower.block);
    let is_short = |it: &&Segment| grid.is_block(it.upper.block) && grid.is_block(it.lower.block);
    let rigid = grid.segments.iter().filter(|it| it.rigid).filter(is_short);
    let mut locked: Vec<Vec<(usize, usize)>> = vec![Vec::new(); grid.rows.len()];
    let mut hangs_from: Vec<Option<&Segment>> = vec![None; grid.vertices.len()];
    // Straightening a link that has to go far sideways would push whole rows apart.
    let mut extents: Vec<(f32, f32)> = x.iter().map(|x| (*x, *x)).collect();
    for segment in rigid.chain(grid.segments.iter().filter(is_inner)) {
        let ((low, high), next) = (extents[segment.upper.block], x[segment.lower.block]);
        let extent = (low.min(next), high.max(next));
        if is_inner(&segment) && extent.1 - extent.0 > MAX_DRIFT {
            continue;
        }
        let (upper, lower) = (position[segment.upper.block], position[segment.lower.block]);
        let others = &mut locked[grid.row_of(segment.upper)];
        let at = others.partition_point(|other| other.0 < upper);
        if (at == 0 || others[at - 1].1 < lower)
            && others.get(at).is_none_or(|next| next.0 > upper && next.1 > lower)
        {
            others.insert(at, (upper, lower));
            extents[segment.lower.block] = extent;
            hangs_from[segment.lower.block] = Some(segment);
        }
    }
    let mut members = vec![(0, 0.0); grid.vertices.len()];
    let mut count = 0;
    for &vertex in grid.rows.iter().flatten() {
        members[vertex] = if let Some(segment) = hangs_from[vertex] {
            let (column, shift) = members[segment.upper.block];
            (column, shift + segment.upper.offset - segment.lower.offset)
        } else {
            count += 1;
            (count - 1, 0.0)
        };
    }
    (members, count)
}

impl Columns {
    fn new(grid: &Grid, members: &[(usize, f32)], count: usize) -> Self {
        let mut gaps = Vec::new();
        for pair in grid.rows.iter().flat_map(|row| row.windows(2)) {
            let (left, right) = (members[pair[0]], members[pair[1]]);
            gaps.push((left.0, right.0, grid.separation(pair[0], pair[1]) + left.1 - right.1));
        }
        let bond = |other, distance| Bond { other, distance, pull: 0.0 };
        let left = Lists::new(count, gaps.iter().map(|&(a, b, gap)| (b, bond(a, gap))));
        let right = Lists::new(count, gaps.iter().map(|&(a, b, gap)| (a, bond(b, gap))));

        let mut springs = Vec::new();
        for segment in &grid.segments {
            let (upper, lower) = (members[segment.upper.block], members[segment.lower.block]);
            let distance = upper.1 + segment.upper.offset - lower.1 - segment.lower.offset;
            if upper.0 != lower.0 {
                let pull = segment.pull;
                springs.push((lower.0, Bond { other: upper.0, distance, pull }));
                springs.push((upper.0, Bond { other: lower.0, distance: -distance, pull }));
            }
        }

        let mut waiting: Vec<usize> = (0..count).map(|column| left.of(column).len()).collect();
        let mut sorted: Vec<usize> = (0..count).filter(|column| waiting[*column] == 0).collect();
        let mut next = 0;
        while let Some(&column) = sorted.get(next) {
            next += 1;
            for bond in right.of(column) {
                waiting[bond.other] -= 1;
                if waiting[bond.other] == 0 {
                    sorted.push(bond.other);
                }
            }
        }
        let springs = Lists::new(count, springs.iter().copied());
        Self { x: vec![0.0; count], sorted, left, right, springs }
    }

    /// Columns are numbered from the top, so this goes down in even rounds and up in odd ones.
    fn in_turn(&self, round: usize) -> impl Iterator<Item = usize> + use<> {
        let count = self.x.len();
        (0..count).map(move |at| if round.is_multiple_of(2) { at } else { count - 1 - at })
    }

    /// Pushing overlaps to the right leaves none, nor does pushing them left, so nor does the mean.
    fn separate(&mut self) {
        let mut rightwards = self.x.clone();
        for &column in &self.sorted {
            rightwards[column] = self.leftmost(column, &rightwards).max(rightwards[column]);
        }
        for &column in self.sorted.iter().rev() {
            self.x[column] = self.rightmost(column, &self.x).min(self.x[column]);
        }
        self.x.iter_mut().zip(rightwards).for_each(|(x, other)| *x = (*x + other) / 2.0);
    }

    fn leftmost(&self, column: usize, x: &[f32]) -> f32 {
        let limits = self.left.of(column).iter().map(|bond| x[bond.other] + bond.distance);
        limits.fold(f32::NEG_INFINITY, f32::max)
    }

    fn rightmost(&self, column: usize, x: &[f32]) -> f32 {
        let limits = self.right.of(column).iter().map(|bond| x[bond.other] - bond.distance);
        limits.fold(f32::INFINITY, f32::min)
    }

    /// Moves each column, as far as there is room, to where one of its links is exactly vertical.
    fn snap(&mut self, round: usize) {
        let mut wishes: Vec<(f32, f32)> = Vec::new();
        for column in self.in_turn(round) {
            let springs = self.springs.of(column).iter();
            wishes.clear();
            wishes.extend(springs.map(|it| (self.x[it.other] + it.distance, it.pull)));
            if let Some(wanted) = nearest_median(&mut wishes, self.x[column]) {
                let (low, high) = (self.leftmost(column, &self.x), self.rightmost(column, &self.x));
                self.x[column] = wanted.min(high).max(low);
            }
        }
    }
}

/// The weighted median of some places; of two, the one nearer to `now`.
fn nearest_median(wishes: &mut [(f32, f32)], now: f32) -> Option<f32> {
    wishes.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    let mut excess = wishes.iter().map(|(_, weight)| weight).sum::<f32>() / 2.0;
    let at = wishes.iter().position(|(_, weight)| {
        excess -= weight;
        excess <= 0.001
    })?;
    let low = wishes[at].0;
    let high = wishes.get(at + 1).filter(|_| excess > -0.001).map_or(low, |wish| wish.0);
    Some(if now - low <= high - now { low } else { high })
}
