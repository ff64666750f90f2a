//! Steps that the user has given to the solver one by one.

use std::sync::Arc;

use dagscope_core::internal::prove_step;
use dagscope_core::{Error, Monitor, Options};
use dagscope_trace::{Finding, Judgement};

use super::cursor::{Cursor, DagKey};
use super::worker::Worker;

/// What the solver has made of a step; `None` for one that is no rewrite.
pub type Proof = Option<(Judgement, Option<Finding>)>;
type Place = (DagKey, usize);

#[derive(Default)]
pub struct Proofs {
    running: Option<(Place, Worker<Proof>)>,
    done: Vec<(Place, Result<Proof, Error>)>,
}

impl Proofs {
    /// Stops the proof that is under way, if there is one.
    pub fn start(&mut self, ctx: &egui::Context, cursor: &Cursor, options: &Options) {
        let (trace, options, place @ (key, step)) =
            (Arc::clone(cursor.trace()), options.clone(), place_of(cursor));
        self.done.retain(|(other, _)| other.0.trace == key.trace && *other != place);
        let work = move |monitor: &Monitor| prove_step(&trace, key.dag, step, &options, monitor);
        self.running = Some((place, Worker::spawn(ctx, Monitor::default(), work)));
    }

    pub fn poll(&mut self) {
        if let Some((place, worker)) = &self.running
            && let Some(result) = worker.poll()
        {
            self.done.push((*place, result));
            self.running = None;
        }
    }

    pub fn is_running(&self, cursor: &Cursor) -> bool {
        self.running.as_ref().is_some_and(|(place, _)| *place == place_of(cursor))
    }

    pub fn of(&self, cursor: &Cursor) -> Option<&Result<Proof, Error>> {
        self.done.iter().find(|(place, _)| *place == place_of(cursor)).map(|(_, result)| result)
    }

    /// What is known of the cursor's step, by the check of the whole trace or by a proof.
    pub fn judgement<'a>(&'a self, cursor: &'a Cursor) -> Option<&'a Judgement> {
        let by_itself = cursor.trace().checks.judgement(cursor.dag_index(), cursor.step_index());
        match self.of(cursor) {
            // A step that is wrong only with a later one passes when it is taken alone.
            Some(Ok(Some((judgement, _)))) if by_itself != Some(&Judgement::Wrong) => {
                Some(judgement)
            }
            _ => by_itself,
        }
    }
}

fn place_of(cursor: &Cursor) -> Place {
    (cursor.key(), cursor.step_index())
}
