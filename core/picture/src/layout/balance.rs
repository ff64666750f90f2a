//! A first `x` for the vertices of ordered rows: each row in turn goes as near to its neighbours
//! as it can without overlap.

use super::grid::{Grid, Lists};

const MIN_SWEEPS: usize = 6;
const MAX_SWEEPS: usize = 60;
/// Small grids get as many sweeps as it takes to visit this many vertices.
const VISIT_BUDGET: usize = 12_000;
/// Keeps a vertex with no links from weighing nothing.
const INERTIA: f32 = 1e-4;

/// A vertex would like to be `distance` to the right of `other`.
#[derive(Clone, Copy, Default)]
struct Spring {
    other: u32,
    distance: f32,
    pull: f32,
}

/// Neighbours in a row that press against each other, and so move as one.
struct Run {
    weighted_x: f32,
    weight: f32,
    count: usize,
}

pub(super) fn balance(grid: &Grid) -> Vec<f32> {
    let mut springs = Vec::with_capacity(2 * grid.segments.len());
    for segment in &grid.segments {
        let (upper, lower, pull) = (segment.upper, segment.lower, segment.pull);
        let distance = upper.offset - lower.offset;
        springs.push((lower.block, Spring { other: upper.block as u32, distance, pull }));
        springs
            .push((upper.block, Spring { other: lower.block as u32, distance: -distance, pull }));
    }
    let springs = Lists::new(grid.vertices.len(), springs.iter().copied());

    // Where each vertex is when its row is packed and centred.
    let mut packed = vec![0.0; grid.vertices.len()];
    for row in &grid.rows {
        for pair in row.windows(2) {
            packed[pair[1]] = packed[pair[0]] + grid.separation(pair[0], pair[1]);
        }
        let middle = row.last().map_or(0.0, |last| packed[*last] / 2.0);
        row.iter().for_each(|vertex| packed[*vertex] -= middle);
    }

    let mut x = packed.clone();
    let mut runs: Vec<Run> = Vec::new();
    let sweeps = (VISIT_BUDGET / x.len().max(1)).clamp(MIN_SWEEPS, MAX_SWEEPS);
    for sweep in 0..sweeps {
        // Far neighbours count for less and less, so a vertex ends up joining one side.
        let softness = 20.0 + 400.0 * (1.0 - sweep as f32 / sweeps as f32);
        for step in 0..grid.rows.len() {
            let row = &grid.rows[if sweep % 2 == 0 { step } else { grid.rows.len() - 1 - step }];
            for &vertex in row {
                let (mut force, mut weight) = (0.0, INERTIA);
                for spring in springs.of(vertex) {
                    let stretch = x[spring.other as usize] + spring.distance - x[vertex];
                    let stiffness = spring.pull / (stretch.abs() + softness);
                    force += stiffness * stretch;
                    weight += stiffness;
                }
                let weighted_x = (x[vertex] - packed[vertex]) * weight + force;
                add_run(&mut runs, Run { weighted_x, weight, count: 1 });
            }
            let mut vertices = row.iter();
            for run in runs.drain(..) {
                let shift = run.weighted_x / run.weight;
                vertices.by_ref().take(run.count).for_each(|it| x[*it] = packed[*it] + shift);
            }
        }
    }
    x
}

/// Isotonic regression: a run that would pass the one to its left is pooled with it.
fn add_run(runs: &mut Vec<Run>, mut run: Run) {
    while let Some(left) = runs.pop_if(|it| it.weighted_x * run.weight > run.weighted_x * it.weight)
    {
        run.weighted_x += left.weighted_x;
        run.weight += left.weight;
        run.count += left.count;
    }
    runs.push(run);
}
