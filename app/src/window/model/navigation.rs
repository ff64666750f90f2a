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
pub struct InitialView {
    pub position: PositionRequest,
    /// Labels of the nodes to focus on.
    pub focus: Vec<String>,
    pub view: View,
}

#[derive(Default)]
pub struct Navigation {
    pub cursor: Option<Cursor>,
    /// Holds until a whole trace has been opened on it, or the user moves.
    initial_view: Option<InitialView>,
    /// Where the user last was by their own choice. A run that fails early may lack that place,
    /// and the next one have it again.
    chosen_place: Option<Cursor>,
    /// The last whole trace, and the one before it.
    whole: Option<Arc<Trace>>,
    pub previous: Option<Arc<Trace>>,
}

impl Navigation {
    pub fn new(initial_view: InitialView) -> Self {
        Self { initial_view: Some(initial_view), ..Self::default() }
    }

    /// The cursor, for the user to move. Later traces open where it is left.
    pub fn cursor_to_move(&mut self) -> Option<&mut Cursor> {
        let cursor = self.cursor.as_mut()?;
        self.initial_view = None;
        self.chosen_place = None;
        Some(cursor)
    }

    /// The error that has taken the user's function out of a newer trace. That trace would lose
    /// their place over a typing mistake, so it is better not adopted.
    pub fn error_that_drops_function(&self, trace: &Trace) -> Option<Error> {
        let cursor = self.cursor.as_ref()?;
        let function = &cursor.recording().function;
        let is_kept = trace.recordings.iter().any(|recording| recording.function == *function);
        if is_kept || self.initial_view.is_some() || !cursor.has_graph() {
            return None;
        }
        let mut errors = trace.diagnostics.iter().filter(|error| error.gap == Some(Gap::LeftOut));
        errors.find(|error| error.function.as_ref() == Some(function)).cloned().map(Error::from)
    }

    /// Moves to a newer trace. The error says what of the initial view could not be found in it.
    pub fn adopt(&mut self, loaded: Loaded) -> Result<(), Error> {
        let (trace, is_whole) = match loaded {
            Loaded::Partial(trace) if trace.recordings.is_empty() && trace.passes.is_empty() => {
                return Ok(());
            }
            Loaded::Partial(trace) => (Arc::new(trace), false),
            Loaded::Whole(trace) => (Arc::new(trace), true),
        };
        if is_whole {
            self.previous = self.whole.replace(Arc::clone(&trace));
        }
        if let Some(initial_view) = &self.initial_view {
            let opened = open_on(self.cursor.insert(first_view(&trace)), initial_view);
            // What a partial trace lacks may still come.
            if !is_whole {
                return Ok(());
            }
            self.initial_view = None;
            return opened;
        }
        self.chosen_place = self
            .chosen_place
            .take()
            .or_else(|| self.cursor.clone())
            .filter(|chosen_place| chosen_place.step().is_some());
        match self.chosen_place.as_ref().and_then(|chosen_place| carry_over(chosen_place, &trace)) {
            Some(cursor) => self.cursor = Some(cursor),
            None if is_whole || self.cursor.as_ref().is_some_and(|old| !old.has_graph()) => {
                self.cursor = Some(first_view(&trace))
            }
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

fn open_on(cursor: &mut Cursor, initial_view: &InitialView) -> Result<(), Error> {
    cursor.view = initial_view.view.clone();
    // The passes are opened by the session.
    let is_for_passes = initial_view.position.pass.is_some()
        || cursor.trace().recordings.is_empty() && !cursor.trace().passes.is_empty();
    if initial_view.position != PositionRequest::default() && !is_for_passes {
        let position = initial_view.position.resolve(cursor.trace())?;
        let step = if initial_view.position.at.is_some() {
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
    let nodes: Vec<_> = initial_view.focus.iter().map(find).collect::<Result<_, _>>()?;
    if !nodes.is_empty() {
        cursor.set_focus(nodes, Reach::Around);
    }
    Ok(())
}
