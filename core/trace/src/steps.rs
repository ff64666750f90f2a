//! The list of a recording's steps.

use std::sync::Arc;

use super::Step;

const CHUNK: usize = 64;

/// Steps in shared chunks, so that a copy of a recording that is still growing costs little.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Steps {
    full: Vec<Arc<[Step]>>,
    rest: Vec<Step>,
}

impl Steps {
    pub fn len(&self) -> usize {
        self.full.len() * CHUNK + self.rest.len()
    }

    pub fn get(&self, index: usize) -> Option<&Step> {
        (index < self.len()).then(|| &self[index])
    }

    pub fn push(&mut self, step: Step) {
        self.rest.push(step);
        if self.rest.len() == CHUNK {
            self.full.push(self.rest.drain(..).collect());
        }
    }

    pub fn shrink_to_fit(&mut self) {
        self.rest.shrink_to_fit();
    }
}

impl std::ops::Index<usize> for Steps {
    type Output = Step;

    fn index(&self, index: usize) -> &Step {
        match self.full.get(index / CHUNK) {
            Some(chunk) => &chunk[index % CHUNK],
            None => &self.rest[index - self.full.len() * CHUNK],
        }
    }
}
