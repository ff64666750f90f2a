//! Moves all the waypoints of a trunk at once to where it crosses least, the rest being fixed.
//!
//! Sweeps and swaps see two rows at a time, so they never take a long link round an obstacle.
//! This is a shortest path through the gaps between vertices, found row by row.

use std::ops::Range;

use super::{ABOVE, BELOW, Rows, Tie};

/// What a crossing costs. Moving a waypoint costs 1, so among equal courses it stays where it is.
const CROSSING: i64 = 64;

/// Space to work in. Gap `g` of a row lies just before its vertex `g`.
#[derive(Default)]
pub(super) struct Rerouter {
    /// For each waypoint in turn and each gap, the least cost of the trunk down to there.
    best: Vec<i64>,
    /// For each entry of `best`, the gap above from which that course comes.
    came_from: Vec<usize>,
    counts: Vec<i64>,
    /// The segments below a row, but for the trunk's own: both positions, and the cost.
    segments: Vec<(usize, usize, i64)>,
    /// The cost of crossing all that leaves each vertex of that row downwards.
    loads: Vec<i64>,
}

impl Rerouter {
    /// The waypoints lie in successive rows, from `first_row` on.
    pub fn reroute(&mut self, rows: &mut Rows, waypoints: Range<usize>, first_row: usize) {
        self.best.clear();
        self.came_from.clear();
        for (waypoint, row) in waypoints.clone().zip(first_row..) {
            let start = self.best.len();
            let end = start + rows.rows[row].len() + 1;
            self.came_from.resize(end, 0);
            if waypoint == waypoints.start {
                self.best.resize(end, 0);
                self.add_crossings(rows, row, waypoint, ABOVE, &rows.ties[ABOVE].of(waypoint)[0]);
            } else {
                self.best.resize(end, i64::MAX);
                self.descend(rows, row, waypoint);
            }
            let ties = rows.ties[BELOW].of(waypoint).iter();
            for branch in ties.filter(|tie| !waypoints.contains(&(tie.other as usize))) {
                self.add_crossings(rows, row, waypoint, BELOW, branch);
            }
            self.best[start + rows.position[waypoint] as usize] -= 1;
        }

        let mut end = self.best.len();
        let mut chosen = None;
        for (waypoint, row) in waypoints.clone().zip(first_row..first_row + waypoints.len()).rev() {
            let start = end - (rows.rows[row].len() + 1);
            let cheapest = || (0..end - start).min_by_key(|gap| self.best[start + gap]);
            let gap = chosen.or_else(cheapest).unwrap_or(0);
            rows.move_to_gap(row, waypoint, gap);
            end = start;
            chosen = Some(self.came_from[start + gap]);
        }
    }

    /// Adds to the last row of `best` what a tie with a fixed far end crosses from each gap.
    fn add_crossings(&mut self, rows: &Rows, row: usize, waypoint: usize, side: usize, tie: &Tie) {
        let place = rows.far_end(tie);
        self.counts.clear();
        self.counts.push(0);
        let mut count = 0;
        for &vertex in &rows.rows[row] {
            for other in rows.ties[side].of(vertex).iter().filter(|_| vertex != waypoint) {
                count += (rows.far_end(other) - place).signum() * i64::from(other.links);
            }
            self.counts.push(count);
        }
        // The counts are short by what is crossed from gap 0, which is the same for every course.
        let start = self.best.len() - self.counts.len();
        for (best, count) in self.best[start..].iter_mut().zip(&self.counts) {
            *best += count * CROSSING * i64::from(tie.links);
        }
    }

    /// Works out the last row of `best` from the one before it.
    fn descend(&mut self, rows: &Rows, row: usize, waypoint: usize) {
        let price = CROSSING * i64::from(rows.ties[ABOVE].of(waypoint)[0].links);
        // From the current gap above, how much more is crossed to each gap than to the one before.
        let steps = &mut self.counts;
        steps.clear();
        steps.resize(rows.rows[row].len() + 1, 0);
        self.segments.clear();
        self.loads.clear();
        for (upper, &vertex) in rows.rows[row - 1].iter().enumerate() {
            let mut load = 0;
            for tie in rows.ties[BELOW].of(vertex).iter().filter(|_| vertex != waypoint - 1) {
                let lower = rows.position[tie.other as usize];
                let cost = price * i64::from(tie.links);
                self.segments.push((upper, lower as usize, cost));
                steps[lower as usize + 1] += cost;
                load += cost;
            }
            self.loads.push(load);
        }

        let start = self.best.len() - steps.len();
        let (earlier, best) = self.best.split_at_mut(start);
        let above = &earlier[start - self.loads.len() - 1..];
        let mut segments = self.segments.iter().peekable();
        for (gap, &so_far) in above.iter().enumerate() {
            // It is no use starting from a gap that is reached as cheaply by stepping sideways.
            if gap > 0 && so_far >= above[gap - 1] + self.loads[gap - 1]
                || self.loads.get(gap).is_some_and(|load| so_far >= above[gap + 1] + load.max(&1))
            {
                continue;
            }
            while let Some((_, lower, cost)) = segments.next_if(|segment| segment.0 < gap) {
                steps[0] += cost;
                steps[lower + 1] -= 2 * cost;
            }
            let mut cost = so_far;
            for ((best, from), step) in
                best.iter_mut().zip(&mut self.came_from[start..]).zip(&*steps)
            {
                cost += step;
                *from = if cost < *best { gap } else { *from };
                *best = cost.min(*best);
            }
        }
    }
}
