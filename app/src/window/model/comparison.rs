//! A second run, kept in step with the first.

use std::sync::Arc;

use dagscope_analysis::query::{self, Divergence, Side};
use dagscope_core::{Error, Input, Options};
use dagscope_trace::NodeId;

use super::cursor::{Cursor, DagKey};
use super::document::{Document, Loaded};
use super::memo::Memo;
use super::place::carry_over;

#[derive(Default)]
pub struct Comparison {
    /// What the other run is called.
    pub name: String,
    /// The other run's input, unless it is a kept copy of an earlier run.
    pub document: Option<Document>,
    pub cursor: Option<Cursor>,
    /// How the runs differ, if they do; `None` while that is being worked out.
    pub difference: Option<Result<Option<String>, Error>>,
    divergence: Memo<(u64, u64), Option<Divergence>>,
    /// The pair of traces whose divergence the cursors were last taken to.
    visited: Option<(u64, u64)>,
    /// Where the first run's cursor was when the other last followed it.
    followed_place: Option<(DagKey, usize, Option<NodeId>)>,
    /// The nodes that differ in the first run and in the other, while the cursors are on them.
    pub differing: [Vec<NodeId>; 2],
    /// Whether the inspector, the text pane and exports are about the other run.
    pub is_inspected: bool,
}

impl Comparison {
    pub fn with_kept(name: String, cursor: Cursor) -> Self {
        Self { name, cursor: Some(cursor), ..Self::default() }
    }

    pub fn with_input(ctx: &egui::Context, input: Input, options: Options) -> Self {
        let document = Document::open(ctx, input, options);
        Self { name: document.name(), document: Some(document), ..Self::default() }
    }

    /// Loads the other run, compares it and follows `first`. A new divergence takes both cursors
    /// to it; the result says whether that happened.
    pub fn update(
        &mut self,
        ctx: &egui::Context,
        first: &mut Cursor,
        first_is_whole: bool,
    ) -> bool {
        if let Some(Loaded::Whole(trace)) =
            self.document.as_mut().and_then(|document| document.poll(ctx))
        {
            self.cursor = Some(Cursor::new(Arc::new(trace), 0, 0));
            self.followed_place = None;
        }
        self.follow(first);
        self.difference =
            self.document.as_ref().and_then(|document| document.error.clone()).map(Err);
        let Some(other) =
            self.cursor.as_ref().filter(|_| first_is_whole && self.difference.is_none())
        else {
            return false;
        };
        let pair = (first.key().trace, other.key().trace);
        let (a, b) = (Arc::clone(first.trace()), Arc::clone(other.trace()));
        let answer = self.divergence.ask(ctx, pair, move |_| Ok(query::first_divergence(&a, &b)));
        self.difference = answer.map(|answer| match answer {
            Ok(found) => Ok(found.as_ref().map(|found| found.message.clone())),
            Err(error) => Err(error.clone()),
        });
        let is_new = self.has_divergence() && self.visited.replace(pair) != Some(pair);
        if is_new {
            self.go_to_divergence(first);
        }
        is_new
    }

    pub fn has_divergence(&self) -> bool {
        matches!(self.difference, Some(Ok(Some(_))))
    }

    pub fn go_to_divergence(&mut self, first: &mut Cursor) {
        let (Some(Some(divergence)), Some(other)) = (self.divergence.value(), &mut self.cursor)
        else {
            return;
        };
        let visit = |cursor: &mut Cursor, side: &Option<Side>| {
            let Some(side) = side else { return Vec::new() };
            cursor.go_to(side.dag, side.step);
            cursor.marks_step = side.acted;
            side.nodes.clone()
        };
        self.differing = [visit(first, &divergence.a), visit(other, &divergence.b)];
        self.followed_place = Some((first.key(), first.step_index(), first.selection()));
    }

    /// After the user has acted in the other run: selects the matching node of `first`, and leaves
    /// the other where it is until `first` moves.
    pub fn lead(&mut self, first: &mut Cursor) {
        let Some(other) = &self.cursor else { return };
        first.select(other.selection().and_then(|id| matching_node(other, id, first)));
        self.followed_place = Some((first.key(), first.step_index(), first.selection()));
        self.is_inspected = true;
    }

    fn follow(&mut self, first: &Cursor) {
        let Some(other) = &mut self.cursor else { return };
        other.view = first.view.clone();
        other.clear_focus();
        let now = (first.key(), first.step_index(), first.selection());
        let was = self.followed_place.replace(now);
        if was == Some(now) {
            return;
        }
        if was.is_none_or(|(key, step, _)| (key, step) != (now.0, now.1)) {
            self.differing = Default::default();
            if let Some(same) = carry_over(first, other.trace()) {
                other.go_to(same.dag_index(), same.step_index());
                other.marks_step = other.stage() == first.stage();
            }
        }
        other.select(first.selection().and_then(|id| matching_node(first, id, other)));
    }
}

fn matching_node(from: &Cursor, id: NodeId, to: &Cursor) -> Option<NodeId> {
    let pairs = query::matching_nodes(from.dag(), to.dag());
    pairs.into_iter().find(|(own, _)| *own == id).map(|(_, twin)| twin)
}
