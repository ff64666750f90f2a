//! Measures a drawing from its geometry JSON, knowing nothing of how it was made.

use std::collections::HashSet;

use dagscope_picture::{Format, Scene, Theme, export};
use serde::Deserialize;

type Point = [f64; 2];

#[derive(Deserialize)]
pub struct Drawing {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
    pub removed: Vec<Node>,
}

#[derive(Deserialize, Debug)]
pub struct Node {
    pub id: String,
    pub x: f64,
    pub y: f64,
    pub w: f64,
    pub h: f64,
}

#[derive(Deserialize, Debug)]
pub struct Edge {
    pub from: String,
    pub to: String,
    pub result: u32,
    pub points: Vec<Point>,
    #[serde(default)]
    pub cut: bool,
}

/// One straight piece of an edge, upper end first.
type Line = (Point, Point, usize);

impl Drawing {
    pub fn of(scene: &Scene) -> Self {
        serde_json::from_slice(&export(scene, Format::Json, Theme::Light).unwrap()).unwrap()
    }

    /// Boxes that overlap, edges that pass through a box, and edges that miss their own.
    pub fn faults(&self) -> Vec<String> {
        let mut boxes: Vec<&Node> = self.nodes.iter().chain(&self.removed).collect();
        boxes.sort_by(|a, b| a.y.total_cmp(&b.y));
        let tallest = boxes.iter().map(|node| node.h).fold(0.0, f64::max);
        let mut faults = Vec::new();
        for (index, a) in boxes.iter().enumerate() {
            let level = boxes[index + 1..].iter().take_while(|b| b.y < a.y + a.h);
            let over = level.filter(|b| b.x < a.x + a.w && a.x < b.x + b.w);
            faults.extend(over.map(|b| format!("{} overlaps {}", a.id, b.id)));
        }
        for (top, bottom, index) in self.lines() {
            let first = boxes.partition_point(|node| node.y + tallest < top[1]);
            let level = boxes[first..].iter().take_while(|node| node.y < bottom[1]);
            let Edge { from, to, .. } = &self.edges[index];
            let hit = level.filter(|node| node.is_entered_by(top, bottom));
            faults.extend(hit.map(|node| format!("{from} -> {to} passes through {}", node.id)));
        }
        let mut by_id: Vec<&Node> = self.nodes.iter().collect();
        by_id.sort_by_key(|node| &node.id);
        let touches = |id: &str, [x, y]: Point, side: f64| {
            let named = by_id[by_id.partition_point(|node| *node.id < *id)..].iter();
            named.take_while(|node| node.id == id).any(|node| {
                (node.x..=node.x + node.w).contains(&x) && (node.y + side * node.h - y).abs() < 0.2
            })
        };
        for Edge { from, to, points, cut, .. } in &self.edges {
            if !touches(from, points[0], 0.0) || !cut && !touches(to, points[points.len() - 1], 1.0)
            {
                faults.push(format!("{from} -> {to} misses its box"));
            }
        }
        faults
    }

    /// The pairs of edges that cross, but for those from the same result.
    pub fn crossings(&self) -> usize {
        let is_left = |a: Point, b: Point, c: Point| {
            (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0])
        };
        let lines = self.lines();
        let mut pairs = HashSet::new();
        for (index, &(a, b, first)) in lines.iter().enumerate() {
            for &(c, d, second) in lines[index + 1..].iter().take_while(|line| line.0[1] <= b[1]) {
                let value = |edge: usize| (&self.edges[edge].to, self.edges[edge].result);
                if is_left(a, b, c) != is_left(a, b, d)
                    && is_left(c, d, a) != is_left(c, d, b)
                    && value(first) != value(second)
                {
                    pairs.insert((first.min(second), first.max(second)));
                }
            }
        }
        pairs.len()
    }

    fn lines(&self) -> Vec<Line> {
        let mut lines = Vec::new();
        for (index, edge) in self.edges.iter().enumerate() {
            for ends in edge.points.windows(2) {
                let upper = usize::from(ends[1][1] < ends[0][1]);
                lines.push((ends[upper], ends[1 - upper], index));
            }
        }
        lines.sort_by(|a, b| a.0[1].total_cmp(&b.0[1]));
        lines
    }
}

impl Node {
    /// Clips the line to the inside of the box, and sees whether anything is left.
    fn is_entered_by(&self, from: Point, to: Point) -> bool {
        let (mut enter, mut leave) = (0.0_f64, 1.0_f64);
        for (axis, start, size) in [(0, self.x, self.w), (1, self.y, self.h)] {
            let share = |side: f64| (side - from[axis]) / (to[axis] - from[axis]);
            let (a, b) = (share(start + 0.25), share(start + size - 0.25));
            (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
        }
        enter < leave
    }
}
