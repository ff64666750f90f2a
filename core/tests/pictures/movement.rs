//! Measures how far the nodes that a step did not touch move on the screen.

use dagscope_picture::{Composer, Request, Scene};
use dagscope_trace::Trace;

/// What one step did to the nodes that it did not touch.
pub struct Movement {
    pub untouched: usize,
    pub moved: usize,
    /// By more than their own width.
    pub moved_far: usize,
}

impl Movement {
    pub fn between(before: &Scene, after: &Scene) -> Self {
        let mut movement = Self { untouched: 0, moved: 0, moved_far: 0 };
        for node in after.nodes().iter().filter(|node| node.mark.is_none()) {
            if let Some(old) = before.nodes().iter().find(|old| old.id == node.id) {
                let (from, to) = (old.rect.center(), node.rect.center());
                let distance = (to.x - from.x).hypot(to.y - from.y);
                movement.untouched += 1;
                movement.moved += usize::from(distance > 0.0);
                movement.moved_far += usize::from(distance > node.rect.w);
            }
        }
        movement
    }

    /// Whether under a tenth of them moved far.
    pub fn is_calm(&self) -> bool {
        10 * self.moved_far < self.untouched
    }
}

/// Steps through every DAG from its start, as a user would, and shows `look` each scene. Returns
/// the movement of each combine step that edits the DAG and leaves some node untouched.
pub fn combine_steps(trace: &Trace, mut look: impl FnMut(&Scene)) -> Vec<Movement> {
    let mut movements = Vec::new();
    for (dag, recording) in trace.recordings.iter().enumerate() {
        let mut composer = Composer::default();
        let mut before = composer.scene(trace, &Request::new(dag, 0..0)).unwrap();
        for (index, step) in recording.steps().enumerate() {
            let after = composer.scene(trace, &Request::new(dag, index..index + 1)).unwrap();
            look(&after);
            if recording.stage_of(index).kind() == dagscope_trace::StageKind::Combine
                && !step.edits().is_empty()
            {
                movements.push(Movement::between(&before, &after));
            }
            before = after;
        }
    }
    movements.retain(|movement| movement.untouched > 0);
    movements
}
