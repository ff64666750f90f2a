//! Puts each box on a layer, below what it depends on. Of a cycle, one dependency points upwards.

use super::grid::Lists;
use super::{Identity, Places};

/// How often every box is offered a better layer.
const TIGHTENING_PASSES: usize = 8;
/// The most boxes that change layer together.
const MAX_GROUP: usize = 24;

/// One box belongs below another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Dependency {
    pub above: usize,
    pub below: usize,
    /// The cost of each layer between them.
    pub weight: i32,
}

/// The layer of each box. A ghost's dependencies hold only where they cost the others nothing.
pub(crate) fn rank(
    boxes: &[Identity],
    dependencies: &[Dependency],
    earlier: Option<&Places>,
) -> Vec<i32> {
    if earlier.is_none() {
        let whole = TopologicalOrder::new(boxes.len(), dependencies);
        if whole.is_acyclic {
            return whole.compact_layers();
        }
    }
    let (firm, loose): (Vec<Dependency>, Vec<Dependency>) =
        dependencies.iter().partition(|it| !boxes[it.above].ghost && !boxes[it.below].ghost);
    let order = TopologicalOrder::new(boxes.len(), &firm);
    let mut layers = match earlier {
        Some(earlier) => order.layers_near(boxes, earlier),
        None => order.compact_layers(),
    };
    let is_homeless = |index: usize| {
        boxes[index].ghost && earlier.and_then(|earlier| earlier.home(boxes[index])).is_none()
    };
    for dependency in loose.iter().rev().filter(|it| is_homeless(it.above)) {
        layers[dependency.above] = layers[dependency.below] - 1;
    }
    for dependency in loose.iter().filter(|it| is_homeless(it.below) && !boxes[it.above].ghost) {
        layers[dependency.below] = layers[dependency.below].max(layers[dependency.above] + 1);
    }
    layers
}

/// Everything is done both ways, so a layer is often multiplied by a direction's sign.
#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Up = -1,
    Down = 1,
}

impl Direction {
    fn sign(self) -> i32 {
        self as i32
    }

    fn opposite(self) -> Self {
        if self == Self::Up { Self::Down } else { Self::Up }
    }
}

/// The dependencies that are left once cycles are broken.
struct TopologicalOrder {
    /// Each box comes after those above it.
    sorted: Vec<usize>,
    above: Lists<(usize, i32)>,
    below: Lists<(usize, i32)>,
    is_acyclic: bool,
}

impl TopologicalOrder {
    fn new(count: usize, dependencies: &[Dependency]) -> Self {
        let sorted = postorder(count, dependencies);
        let mut position = vec![0; count];
        for (at, index) in sorted.iter().enumerate() {
            position[*index] = at;
        }
        let kept = dependencies.iter().filter(|it| position[it.above] < position[it.below]);
        Self {
            sorted,
            above: Lists::new(count, kept.clone().map(|it| (it.below, (it.above, it.weight)))),
            below: Lists::new(count, kept.clone().map(|it| (it.above, (it.below, it.weight)))),
            is_acyclic: kept.count() == dependencies.len(),
        }
    }

    fn neighbours(&self, index: usize, direction: Direction) -> &[(usize, i32)] {
        if direction == Direction::Up { self.above.of(index) } else { self.below.of(index) }
    }

    fn walk(&self, direction: Direction) -> impl Iterator<Item = usize> {
        let last = self.sorted.len().saturating_sub(1);
        (0..self.sorted.len())
            .map(move |at| self.sorted[if direction == Direction::Down { at } else { last - at }])
    }

    /// The layer just past those of a box's neighbours that lie against `direction`.
    fn first_free(
        &self,
        index: usize,
        direction: Direction,
        layers: &[Option<i32>],
    ) -> Option<i32> {
        let behind = self.neighbours(index, direction.opposite()).iter();
        let furthest = behind.filter_map(|(other, _)| Some(layers[*other]? * direction.sign()));
        Some((furthest.max()? + 1) * direction.sign())
    }

    /// Layers from 0 with no gaps, which keep the weighted length of the dependencies low.
    fn compact_layers(&self) -> Vec<i32> {
        let mut lowest = vec![None; self.sorted.len()];
        for index in self.walk(Direction::Up) {
            lowest[index] = self.first_free(index, Direction::Up, &lowest).or(Some(0));
        }
        let mut layers: Vec<i32> = lowest.into_iter().flatten().collect();
        self.tighten(&mut layers);

        let top = layers.iter().copied().min().unwrap_or(0);
        for (index, layer) in layers.iter_mut().enumerate() {
            if self.above.of(index).is_empty() && self.below.of(index).is_empty() {
                *layer = top;
            }
        }
        let mut used = layers.clone();
        used.sort_unstable();
        used.dedup();
        layers.iter().map(|layer| used.partition_point(|it| it < layer) as i32).collect()
    }

    fn tighten(&self, layers: &mut [i32]) {
        let total = |list: &[(usize, i32)]| list.iter().map(|(_, weight)| weight).sum::<i32>();
        let downward_pull: Vec<i32> = (0..layers.len())
            .map(|index| total(self.below.of(index)) - total(self.above.of(index)))
            .collect();
        let mut group = Vec::new();
        for _ in 0..TIGHTENING_PASSES {
            let mut moved = false;
            for direction in [Direction::Up, Direction::Down] {
                let pull = |index: &usize| downward_pull[*index] * direction.sign();
                for index in self.walk(direction.opposite()).filter(|index| pull(index) > 0) {
                    let room = self.gather(index, direction, layers, &mut group);
                    if let Some(room) = room.filter(|_| group.iter().map(pull).sum::<i32>() > 0) {
                        group.iter().for_each(|member| layers[*member] += room * direction.sign());
                        moved = true;
                    }
                }
            }
            if !moved {
                break;
            }
        }
    }

    /// Fills `group` with a box and all that it would push along, and says how far they can go.
    fn gather(
        &self,
        index: usize,
        direction: Direction,
        layers: &[i32],
        group: &mut Vec<usize>,
    ) -> Option<i32> {
        let slack = |from: usize, to: usize| (layers[to] - layers[from]).abs() - 1;
        group.clear();
        group.push(index);
        let mut next = 0;
        while let Some(&member) = group.get(next) {
            next += 1;
            for &(other, _) in self.neighbours(member, direction) {
                if slack(member, other) == 0 && !group.contains(&other) {
                    group.push(other);
                    if group.len() > MAX_GROUP {
                        return None;
                    }
                }
            }
        }
        let outward = group.iter().flat_map(|&member| {
            let others = self.neighbours(member, direction).iter();
            others.filter(|(other, _)| !group.contains(other)).map(move |it| slack(member, it.0))
        });
        outward.min()
    }

    /// Keeps the remembered layers, and makes room upwards or downwards, whichever moves less.
    fn layers_near(&self, boxes: &[Identity], earlier: &Places) -> Vec<i32> {
        let kept: Vec<Option<i32>> =
            boxes.iter().map(|it| Some(earlier.seat(*it)?.layer)).collect();
        let moved = |layers: &[Option<i32>]| {
            kept.iter().zip(layers).filter(|(old, new)| old.is_some() && old != new).count()
        };
        let [down, up] = [Direction::Down, Direction::Up].map(|direction| {
            let mut layers = kept.clone();
            for index in self.walk(direction) {
                let free = self.first_free(index, direction, &layers);
                let options = [kept[index], free].into_iter().flatten();
                layers[index] = options.max_by_key(|layer| layer * direction.sign());
            }
            layers
        });
        let pushed = if moved(&up) < moved(&down) { up } else { down };

        // The old boxes now leave room for the new ones, which go as low as they are wanted.
        let mut highest: Vec<Option<i32>> =
            kept.iter().zip(pushed).map(|(old, new)| old.and(new)).collect();
        for index in self.walk(Direction::Down).filter(|index| kept[*index].is_none()) {
            highest[index] = self.first_free(index, Direction::Down, &highest);
        }
        let mut layers = highest.clone();
        for index in self.walk(Direction::Up).filter(|index| kept[*index].is_none()) {
            let lowest = self.first_free(index, Direction::Up, &layers);
            let home = earlier.home(boxes[index]).map(|seat| seat.layer);
            let wanted = home.or(lowest).or(highest[index]).unwrap_or(earlier.top_layer());
            let wanted = wanted.max(highest[index].unwrap_or(i32::MIN));
            layers[index] = Some(wanted.min(lowest.unwrap_or(i32::MAX)));
        }
        layers.into_iter().flatten().collect()
    }
}

/// A depth-first walk upwards, from the boxes that nothing depends on first.
fn postorder(count: usize, dependencies: &[Dependency]) -> Vec<usize> {
    let above = Lists::new(count, dependencies.iter().map(|it| (it.below, it.above)));
    let mut is_used = vec![false; count];
    dependencies.iter().for_each(|it| is_used[it.above] = true);
    let mut seen = vec![false; count];
    let mut sorted = Vec::with_capacity(count);
    let mut path = Vec::new();
    for start in (0..count).filter(|index| !is_used[*index]).chain(0..count) {
        if !std::mem::replace(&mut seen[start], true) {
            path.push((start, above.of(start).iter()));
        }
        while let Some((index, rest)) = path.last_mut() {
            if let Some(&next) = rest.find(|next| !seen[**next]) {
                seen[next] = true;
                path.push((next, above.of(next).iter()));
            } else {
                sorted.push(*index);
                path.pop();
            }
        }
    }
    sorted
}
