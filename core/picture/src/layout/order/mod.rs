//! Orders each row so that few links cross, ports taken into account.
//!
//! Sweeps sort each row by where its neighbours are, adjacent vertices swap where that helps, and
//! then each long link is rerouted as a whole. The number of rounds is fixed, so the work grows in
//! step with the grid.

mod reroute;

use super::Port;
use super::grid::{Grid, Lists};

/// Small grids can afford more attempts, and are the ones that people study closely.
const ATTEMPT_BUDGET: usize = 2_400;
const MAX_ATTEMPTS: usize = 12;
const MAX_SWAP_PASSES: usize = 6;
/// Two vertices with more pairs of segments than this are not compared.
const MAX_PAIRS: usize = 4_096;
/// Rerouting a waypoint costs time in proportion to its row, so longer rows are left alone.
const MAX_REROUTED_ROW: usize = 200;
/// A place in a row is a vertex's position, followed by this many bits for the port.
const PORT_BITS: u32 = 16;

/// A segment, seen from one of its ends.
#[derive(Clone, Copy, Default)]
struct Tie {
    other: u32,
    other_port: u16,
    own_port: u16,
    links: u32,
}

const ABOVE: usize = 0;
const BELOW: usize = 1;

struct Rows {
    rows: Vec<Vec<usize>>,
    position: Vec<u32>,
    /// Towards the row above and the row below, each sorted by own port.
    ties: [Lists<Tie>; 2],
}

pub(super) fn untangle(grid: &mut Grid) {
    let mut rows = Rows::new(grid);
    let attempts = (ATTEMPT_BUDGET / grid.vertices.len().max(1)).clamp(1, MAX_ATTEMPTS);
    let rounds = attempts.min(2);
    let mut random = fastrand::Rng::with_seed(0);
    let mut best = BestOrder { crossings: u64::MAX, rows: Vec::new() };
    for attempt in 0..attempts {
        match attempt {
            0 | 1 => rows.order_by_walk(grid),
            _ => rows.rows.iter_mut().for_each(|row| random.shuffle(row)),
        }
        rows.renumber_all();
        rows.sweep_repeatedly((BELOW + attempt) % 2, 2 * rounds);
        for _ in 0..rounds {
            rows.reroute(grid);
            rows.swap_neighbours();
        }
        best.offer(&rows);
        if best.crossings == 0 {
            break;
        }
    }
    grid.rows = best.rows;
}

/// The order with the fewest crossings so far.
struct BestOrder {
    crossings: u64,
    rows: Vec<Vec<usize>>,
}

impl BestOrder {
    fn offer(&mut self, rows: &Rows) {
        let crossings = rows.crossings();
        if crossings < self.crossings {
            self.crossings = crossings;
            self.rows.clone_from(&rows.rows);
        }
    }
}

impl Rows {
    fn new(grid: &Grid) -> Self {
        let port = |port: Port| {
            let share = port.offset / grid.vertices[port.block].half_width.max(1.0);
            ((share + 1.0) * f32::from(u16::MAX / 2)) as u16
        };
        let ties = [ABOVE, BELOW].map(|side| {
            let entries = grid.segments.iter().map(|segment| {
                let ends = [segment.upper, segment.lower];
                let (own, other) = (ends[1 - side], ends[side]);
                let (other_port, own_port) = (port(other), port(own));
                let tie =
                    Tie { other: other.block as u32, other_port, own_port, links: segment.links };
                (own.block, tie)
            });
            let mut entries: Vec<(usize, Tie)> = entries.collect();
            entries.sort_by_key(|(_, tie)| tie.own_port);
            Lists::new(grid.vertices.len(), entries.iter().copied())
        });
        Self { rows: grid.rows.clone(), position: vec![0; grid.vertices.len()], ties }
    }

    fn renumber(&mut self, row: usize) {
        for (position, vertex) in self.rows[row].iter().enumerate() {
            self.position[*vertex] = position as u32;
        }
    }

    fn renumber_all(&mut self) {
        (0..self.rows.len()).for_each(|row| self.renumber(row));
    }

    fn move_to_gap(&mut self, row: usize, vertex: usize, gap: usize) {
        let from = self.position[vertex] as usize;
        if gap < from {
            self.rows[row][gap..=from].rotate_right(1);
        } else if gap > from + 1 {
            self.rows[row][from..gap].rotate_left(1);
        } else {
            return;
        }
        self.renumber(row);
    }

    fn sweep_repeatedly(&mut self, first_side: usize, sweeps: usize) {
        let mut best = BestOrder { crossings: u64::MAX, rows: Vec::new() };
        for sweep in 0..sweeps {
            self.sweep((first_side + sweep) % 2);
            self.swap_neighbours();
            best.offer(self);
        }
        self.rows = best.rows;
        self.renumber_all();
    }

    fn reroute(&mut self, grid: &Grid) {
        let mut rerouter = reroute::Rerouter::default();
        for trunk in grid.trunks.iter().filter(|trunk| !trunk.waypoints.is_empty()) {
            let first_row = grid.row_of(trunk.source) + 1;
            let rows = &self.rows[first_row..first_row + trunk.waypoints.len()];
            if rows.iter().all(|row| row.len() <= MAX_REROUTED_ROW) {
                rerouter.reroute(self, trunk.waypoints.clone(), first_row);
            }
        }
    }

    fn far_end(&self, tie: &Tie) -> i64 {
        i64::from(self.position[tie.other as usize]) << PORT_BITS | i64::from(tie.other_port)
    }

    /// Walks up from the bottom, leftmost port first, which draws any tree without a crossing.
    fn order_by_walk(&mut self, grid: &Grid) {
        let mut pending: Vec<usize> = grid.rows.iter().flatten().copied().collect();
        let mut seen = vec![false; pending.len()];
        self.rows.iter_mut().for_each(Vec::clear);
        while let Some(vertex) = pending.pop() {
            if !std::mem::replace(&mut seen[vertex], true) {
                self.rows[grid.vertices[vertex].row].push(vertex);
                pending
                    .extend(self.ties[ABOVE].of(vertex).iter().rev().map(|it| it.other as usize));
            }
        }
    }

    /// Sorts each row by the mean place of its neighbours on `side`. Vertices with none stay put.
    fn sweep(&mut self, side: usize) {
        let mut keyed: Vec<(i64, usize)> = Vec::new();
        let count = self.rows.len();
        for step in 0..count {
            let row = if side == ABOVE { step } else { count - 1 - step };
            keyed.clear();
            for &vertex in &self.rows[row] {
                match self.ties[side].of(vertex) {
                    [] => {}
                    [only] => keyed.push((self.far_end(only), vertex)),
                    ties => {
                        let sum: i64 = ties.iter().map(|tie| self.far_end(tie)).sum();
                        keyed.push((sum / ties.len() as i64, vertex));
                    }
                }
            }
            keyed.sort_by_key(|(mean, _)| *mean);
            let movable =
                self.rows[row].iter_mut().filter(|it| !self.ties[side].of(**it).is_empty());
            movable.zip(&keyed).for_each(|(place, (_, vertex))| *place = *vertex);
            self.renumber(row);
        }
    }

    /// How many fewer crossings there are if `left` and `right` swap.
    fn gain(&self, left: usize, right: usize) -> i64 {
        let mut gain = 0;
        for ties in &self.ties {
            let (lefts, rights) = (ties.of(left), ties.of(right));
            if lefts.len() * rights.len() > MAX_PAIRS {
                return -1;
            }
            for a in lefts {
                for b in rights {
                    let pairs = i64::from(a.links) * i64::from(b.links);
                    gain += (self.far_end(a) - self.far_end(b)).signum() * pairs;
                }
            }
        }
        gain
    }

    /// At first, swaps that gain nothing move a crossing along, to where another swap may undo it.
    fn swap_neighbours(&mut self) {
        let mut is_stale = vec![true; self.rows.len()];
        for pass in 0..MAX_SWAP_PASSES {
            let least_gain = i64::from(pass > 0);
            for row in 1..self.rows.len() - 1 {
                if !std::mem::take(&mut is_stale[row]) {
                    continue;
                }
                for at in 1..self.rows[row].len() {
                    let (left, right) = (self.rows[row][at - 1], self.rows[row][at]);
                    if self.gain(left, right) >= least_gain {
                        self.rows[row].swap(at - 1, at);
                        self.position.swap(left, right);
                        is_stale[row - 1..=row + 1].fill(true);
                    }
                }
            }
        }
    }

    fn crossings(&self) -> u64 {
        let (mut ends, mut spare) = (Vec::new(), Vec::new());
        let mut total = 0;
        for row in &self.rows {
            ends.clear();
            for &vertex in row {
                for port in self.ties[BELOW].of(vertex).chunk_by(|a, b| a.own_port == b.own_port) {
                    let start = ends.len();
                    ends.extend(port.iter().map(|tie| (self.far_end(tie), u64::from(tie.links))));
                    ends[start..].sort_unstable();
                }
            }
            total += sort_counting_inversions(&mut ends, &mut spare);
        }
        total
    }
}

/// Sorts weighted places, and sums the products of the weights of the pairs that were out of order.
fn sort_counting_inversions(ends: &mut [(i64, u64)], spare: &mut Vec<(i64, u64)>) -> u64 {
    let mut count = 0;
    if ends.len() <= 64 {
        for next in 1..ends.len() {
            let (end, mut at) = (ends[next], next);
            while at > 0 && ends[at - 1].0 > end.0 {
                count += ends[at - 1].1 * end.1;
                ends[at] = ends[at - 1];
                at -= 1;
            }
            ends[at] = end;
        }
        return count;
    }
    let (left, right) = ends.split_at_mut(ends.len() / 2);
    count += sort_counting_inversions(left, spare) + sort_counting_inversions(right, spare);
    let mut waiting: u64 = left.iter().map(|end| end.1).sum();
    let mut left = left.iter().peekable();
    spare.clear();
    for end in right.iter() {
        while let Some(earlier) = left.next_if(|it| it.0 <= end.0) {
            waiting -= earlier.1;
            spare.push(*earlier);
        }
        count += waiting * end.1;
        spare.push(*end);
    }
    spare.extend(left);
    ends.copy_from_slice(spare);
    count
}
