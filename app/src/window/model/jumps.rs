//! The places that the user has jumped from, for Back and Forward.

use dagscope_trace::{NodeId, PassPlace, Text};

const MAX_KEPT: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Place {
    pub dag: usize,
    pub step: usize,
    pub selection: Option<NodeId>,
    /// The function and the pass, if those were on show.
    pub pass: Option<(Text, PassPlace)>,
}

#[derive(Default)]
pub struct Jumps {
    behind: Vec<Place>,
    ahead: Vec<Place>,
    /// The frame of the last jump.
    frame: Option<u64>,
}

impl Jumps {
    /// One click can be several actions, such as going to a step and selecting a node there.
    pub fn leave_once(&mut self, place: Place, frame: u64) {
        if self.frame.replace(frame) != Some(frame) {
            self.leave(place);
        }
    }

    pub fn leave(&mut self, place: Place) {
        self.ahead.clear();
        if self.behind.last() != Some(&place) {
            self.behind.push(place);
        }
        self.behind.drain(..self.behind.len().saturating_sub(MAX_KEPT));
    }

    pub fn can_go(&self, is_forward: bool) -> bool {
        !(if is_forward { &self.ahead } else { &self.behind }).is_empty()
    }

    pub fn go(&mut self, is_forward: bool, here: Place) -> Option<Place> {
        let (from, to) = if is_forward {
            (&mut self.ahead, &mut self.behind)
        } else {
            (&mut self.behind, &mut self.ahead)
        };
        from.pop().inspect(|_| to.push(here))
    }
}
