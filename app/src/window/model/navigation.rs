//! A cursor that outlives its trace: it opens where it was asked to, and stays put through reloads.

use std::sync::Arc;

use dagscope_core::Error;
use dagscope_picture::{Reach, View};
use dagscope_trace::{Gap, Trace};

use super::cursor::Cursor;
use super::document::Loaded;
use super::place::{carry_over, opening_step};
use crate::position::{PositionRequest, failed_dag};

/// What the command line asked to see first.
#[derive(Clone, Default)]
pub struct Opening {
    pub position: PositionRequest,
    /// Labels of the nodes to focus on.
    pub focus: Vec<String>,
    pub view: View,
}

pub struct Navigation {
    pub cursor: Option<Cursor>,
    /// Holds until a whole trace has been opened on it, or the user moves.
    opening: Option<Opening>,
    /// Where the user last was by their own choice. A run that fails early may lack that place,
    /// and the next one have it again.
    home: Option<Cursor>,
    /// The last whole trace, and the one before it.
    whole: Option<Arc<Trace>>,
    pub previous: Option<Arc<Trace>>,
}

impl Navigation {
    pub fn new(opening: Opening) -> Self {
        Self { cursor: None, opening: Some(opening), home: None, whole: None, previous: None }
    }

    /// The cursor, for the user to move. Later traces open where it is left.
    pub fn steer(&mut self) -> Option<&mut Cursor> {
        let cursor = self.cursor.as_mut()?;
        (self.opening, self.home) = (None, None);
        Some(cursor)
    }

    /// The error that has taken the user's function out of a newer trace. That trace would lose
    /// their place over a typing mistake, so it is better not adopted.
    pub fn obstacle(&self, trace: &Trace) -> Option<Error> {
        let cursor =
            self.cursor.as_ref().filter(|cursor| self.opening.is_none() && cursor.has_graph())?;
        let is_kept = trace
            .recordings
            .iter()
            .any(|recording| recording.function == cursor.recording().function);
        let is_old =
            |message: &str| cursor.trace().diagnostics.iter().any(|old| old.message == message);
        let mut errors =
            (trace.diagnostics.iter()).filter(|diagnostic| diagnostic.gap == Some(Gap::LeftOut));
        errors.find(|error| !is_kept && !is_old(&error.message)).cloned().map(Error::from)
    }

    /// Moves to a newer trace. The error says what of the opening could not be found in it.
    pub fn adopt(&mut self, loaded: Loaded) -> Result<(), Error> {
        let (trace, is_whole) = match loaded {
            Loaded::Partial(trace) if trace.recordings.is_empty() => return Ok(()),
            Loaded::Partial(trace) => (Arc::new(trace), false),
            Loaded::Whole(trace) => (Arc::new(trace), true),
        };
        if is_whole {
            self.previous = self.whole.replace(Arc::clone(&trace));
        }
        if let Some(opening) = &self.opening {
            let opened = open_on(self.cursor.insert(first_view(&trace)), opening);
            self.opening.take_if(|_| is_whole);
            return if is_whole { opened } else { Ok(()) };
        }
        self.home =
            self.home.take().or_else(|| self.cursor.clone()).filter(|home| home.step().is_some());
        match self.home.as_ref().and_then(|home| carry_over(home, &trace)) {
            Some(cursor) => self.cursor = Some(cursor),
            None if is_whole => self.cursor = Some(first_view(&trace)),
            // The old trace stays until the new one reaches the user's function.
            None => {}
        }
        Ok(())
    }
}

/// On the first finding, or else on the first DAG as it was built.
fn first_view(trace: &Arc<Trace>) -> Cursor {
    let dag = trace.findings.iter().find_map(|finding| finding.dag);
    let dag =
        dag.or_else(|| failed_dag(trace, &Vec::from_iter(0..trace.recordings.len()))).unwrap_or(0);
    Cursor::new(Arc::clone(trace), dag, opening_step(trace, dag))
}

fn open_on(cursor: &mut Cursor, opening: &Opening) -> Result<(), Error> {
    cursor.view = opening.view.clone();
    if opening.position != PositionRequest::default() {
        let position = opening.position.resolve(cursor.trace())?;
        let step = if opening.position.at.is_some() {
            position.step
        } else {
            opening_step(cursor.trace(), position.dag)
        };
        cursor.go_to(position.dag, step);
    }
    let find = |label: &String| {
        cursor
            .dag()
            .find(label)
            .ok_or_else(|| Error::new(format!("there is no node {label} at this step")))
    };
    let nodes: Vec<_> = opening.focus.iter().map(find).collect::<Result<_, _>>()?;
    if !nodes.is_empty() {
        cursor.set_focus(nodes, Reach::Around);
    }
    Ok(())
}
