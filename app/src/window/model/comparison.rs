//! A second run, kept in step with the first.

use std::sync::Arc;

use dagscope_analysis::query::{self, Side};
use dagscope_core::internal::{Change, changes_between};
use dagscope_core::{Error, Input, LlcOptions, Monitor, Options};
use dagscope_llvm::gather_passes;
use dagscope_trace::{Engine, FunctionPasses, NodeId, PassPlace, Text, Trace};

use super::changes::ChangeRow;
use super::cursor::{Cursor, DagKey};
use super::document::{Document, Loaded};
use super::memo::Memo;
use super::pass_cursor::{PassCursor, PassTarget};
use super::passes::Passes;
use super::place::carry_over;

/// How one function differs, if it does, and run B's passes of it.
type Verdict = (Option<Change>, Option<Arc<FunctionPasses>>);

#[derive(Default)]
pub struct Comparison {
    /// What the other run is called.
    pub name: String,
    /// The other run's input, unless it is a kept copy of an earlier run.
    pub document: Option<Document>,
    pub cursor: Option<Cursor>,
    /// Its passes, while those of the first run are on show.
    pub pass: Option<PassCursor>,
    rows: Memo<(u64, u64), Vec<ChangeRow>>,
    verdict: Memo<((u64, u64), Text), Verdict>,
    /// Whether `verdict` is of the function in view.
    is_current: bool,
    pub error: Option<Error>,
    /// The pair of traces whose rows were last handed on.
    listed: Option<(u64, u64)>,
    /// The function whose divergence the cursors are to go to, once that is known.
    wanted: Option<Text>,
    /// Where the first run's cursor was when the other last followed it.
    followed_place: Option<(DagKey, usize, Option<NodeId>)>,
    followed_pass: Option<(Text, usize)>,
    /// The nodes that differ in the first run and in the other, while the cursors are on them.
    pub differing: [Vec<NodeId>; 2],
    /// Whether the inspector, the text pane, pins, focus and exports are about the other run.
    pub is_inspected: bool,
}

/// Run A, as a comparison needs it.
pub struct FirstRun<'a> {
    pub cursor: &'a mut Cursor,
    pub passes: &'a mut Passes,
    /// The one in view.
    pub function: Text,
    pub options: &'a LlcOptions,
    pub is_whole: bool,
}

impl Comparison {
    pub fn with_kept(name: String, cursor: Cursor) -> Self {
        Self { name, cursor: Some(cursor), ..Self::default() }
    }

    pub fn with_input(ctx: &egui::Context, input: Input, options: Options) -> Self {
        let document = Document::open(ctx, input, options);
        Self { name: document.name(), document: Some(document), ..Self::default() }
    }

    /// Both cursors will go to where this function parts.
    pub fn open_on(&mut self, function: Text) {
        self.wanted = Some(function);
    }

    /// How the function in view differs, if it does; `None` while that is being worked out.
    pub fn change(&self) -> Option<Option<&Change>> {
        self.verdict.value().filter(|_| self.is_current).map(|(change, _)| change.as_ref())
    }

    pub fn is_settled(&self) -> bool {
        self.error.is_some() || self.wanted.is_none() && self.change().is_some()
    }

    /// Loads the other run, compares it and follows `first`. Returns the functions that differ,
    /// once for each new pair of traces, and whether the first run's cursor was moved.
    pub fn update(
        &mut self,
        ctx: &egui::Context,
        mut first: FirstRun<'_>,
    ) -> (Option<Vec<ChangeRow>>, bool) {
        if let Some(Loaded::Whole(trace)) =
            self.document.as_mut().and_then(|document| document.poll(ctx))
        {
            (self.cursor, self.followed_place) = (Some(Cursor::new(Arc::new(trace), 0, 0)), None);
        }
        self.follow(first.cursor);
        self.error = self.document.as_ref().and_then(|document| document.error.clone());
        self.is_current = false;
        let Some(other) = self.cursor.as_ref().filter(|_| first.is_whole && self.error.is_none())
        else {
            return (None, false);
        };
        let pair = (first.cursor.key().trace, other.key().trace);
        let traces = [first.cursor.trace(), other.trace()].map(Arc::clone);
        let [a, b] = traces.clone();
        let list = move |_: &Monitor| {
            Ok(Vec::from_iter(
                changes_between(&a, &b, None).iter().map(|change| ChangeRow::new(None, change)),
            ))
        };
        let Some(Ok(rows)) = self.rows.ask(ctx, pair, list) else { return (None, false) };
        let news = (self.listed.replace(pair) != Some(pair)).then(|| rows.clone());
        if news.is_some() && self.wanted.is_none() {
            // After a reload, the user stays in their function if that still differs.
            let own = rows
                .iter()
                .find(|row| row.matters && row.function.as_ref() == Some(&first.function));
            self.wanted = own
                .or(rows.first())
                .map(|row| row.function.clone().unwrap_or(first.function.clone()));
        }

        let function = self.wanted.clone().unwrap_or(first.function.clone());
        let options = [
            first.options.clone(),
            self.document.as_ref().map_or(first.options, |it| &it.options().llc).clone(),
        ];
        let name = function.clone();
        match self.verdict.ask(ctx, (pair, function), move |monitor| {
            Ok(verdict(&traces, &name, &options, monitor))
        }) {
            Some(Ok(_)) => self.is_current = true,
            Some(Err(error)) => self.error = Some(error.clone()),
            None => {}
        }
        let arrived = self.wanted.take_if(|_| self.is_current);
        if let Some(function) = &arrived {
            self.go_to_divergence(&mut first, function);
        }
        self.follow_pass(first.passes);
        (news, arrived.is_some())
    }

    fn go_to_divergence(&mut self, first: &mut FirstRun<'_>, function: &Text) {
        let divergence = self
            .change()
            .flatten()
            .and_then(|change| change.parting.as_ref())
            .map(|it| it.divergence.clone());
        let Some(other) = &mut self.cursor else { return };
        let visit = |cursor: &mut Cursor, side: Option<&Side>| {
            let own = cursor
                .trace()
                .recordings
                .iter()
                .position(|recording| recording.function == *function);
            let Some((dag, step)) =
                side.map(|side| (side.dag, side.step)).or(own.map(|dag| (dag, usize::MAX)))
            else {
                return Vec::new();
            };
            cursor.go_to(dag, step);
            cursor.marks_step = side.is_some_and(|side| side.acted);
            side.map(|side| side.nodes.clone()).unwrap_or_default()
        };
        let sides = divergence.as_ref().map_or([None, None], |it| [it.a.as_ref(), it.b.as_ref()]);
        self.differing = [visit(first.cursor, sides[0]), visit(other, sides[1])];
        self.is_inspected = other.marks_step && !first.cursor.marks_step;
        self.followed_place =
            Some((first.cursor.key(), first.cursor.step_index(), first.cursor.selection()));
        match divergence.and_then(|it| it.pass) {
            Some(pass) => {
                first.passes.show(pass.function.clone(), PassTarget::Place(pass.places[0]));
                self.followed_pass = Some((pass.function, pass.places[0].run));
                self.show_pass(pass.places[1]);
            }
            None if first.cursor.has_graph() => first.passes.close(),
            None => first.passes.show(function.clone(), PassTarget::AfterSelection),
        }
    }

    fn show_pass(&mut self, place: PassPlace) {
        self.pass = self.pass_cursor(&PassTarget::Place(place));
    }

    fn pass_cursor(&self, target: &PassTarget) -> Option<PassCursor> {
        let passes = self.verdict.value().filter(|_| self.is_current)?.1.clone()?;
        Some(PassCursor::new(self.cursor.as_ref()?.trace(), passes, target))
    }

    fn follow_pass(&mut self, first: &Passes) {
        let Some(at) = first.cursor.as_ref().filter(|_| self.is_current && !first.is_gathering())
        else {
            return;
        };
        let now = Some((at.passes.function.clone(), at.run));
        if std::mem::replace(&mut self.followed_pass, now.clone()) != now {
            self.pass = self.pass_cursor(&PassTarget::Named(at.name()));
        }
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
        // Each run has a focus of its own.
        other.view =
            dagscope_picture::View { focus: other.view.focus.take(), ..first.view.clone() };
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

/// With the function's passes, where llc can still give them.
fn verdict(
    traces: &[Arc<Trace>; 2],
    function: &str,
    options: &[LlcOptions; 2],
    monitor: &Monitor,
) -> Verdict {
    let [a, b] = [0, 1].map(|side| {
        let mut trace = Trace::clone(&traces[side]);
        if trace.source.engine == Engine::Llc && trace.passes_of(function).is_none() {
            trace.passes.extend(
                gather_passes(&trace, Some(function), &options[side], monitor).unwrap_or_default(),
            );
        }
        trace
    });
    // Two lone DAGs are compared whatever their names.
    let only = Some(function)
        .filter(|_| a.recordings.len() > 1 || b.recordings.len() > 1 || !a.passes.is_empty());
    let change = changes_between(&a, &b, only)
        .into_iter()
        .find(|it| only.is_none() || it.function.as_deref().is_none_or(|own| own == function));
    (change, b.passes_of(function).cloned())
}

fn matching_node(from: &Cursor, id: NodeId, to: &Cursor) -> Option<NodeId> {
    let pairs = query::matching_nodes(from.dag(), to.dag());
    pairs.into_iter().find(|(own, _)| *own == id).map(|(_, twin)| twin)
}
