//! Running the DAG on show on inputs that the user types.

use std::sync::Arc;

use dagscope_analysis::check::{Checker, Rigour, Values};
use dagscope_trace::{Finding, Value};

use super::cursor::{Cursor, DagKey};
use super::memo::Memo;

type Typed = Vec<(Value, String)>;

/// The values of one step, and their texts for the graph.
pub struct StepValues {
    at: (DagKey, usize),
    pub values: Values,
    annotations: Arc<[(Value, String)]>,
}

/// A cursor's part of it.
#[derive(Clone, Default)]
pub struct BlockRun {
    pub is_on: bool,
    typed: Typed,
    /// The last that were worked out. They may be of an earlier step, or of what was typed before.
    last: Option<Arc<StepValues>>,
}

impl BlockRun {
    /// A counterexample is the best place to start from.
    pub fn toggle(&mut self, finding: Option<&Finding>) {
        self.is_on ^= true;
        if let Some(finding) =
            finding.filter(|it| self.is_on && self.typed.is_empty() && !it.inputs.is_empty())
        {
            self.typed.clone_from(&finding.inputs);
        }
    }

    pub fn typed(&self, value: Value) -> Option<&str> {
        self.typed.iter().find(|(own, _)| *own == value).map(|(_, text)| text.as_str())
    }

    pub fn set_input(&mut self, value: Value, text: String) {
        self.typed.retain(|(own, _)| *own != value);
        self.typed.push((value, text));
    }

    /// Ids mean something in one DAG only.
    pub fn forget_inputs(&mut self) {
        self.typed.clear();
    }
}

impl Cursor {
    /// The values at this step, if they are asked for and ready.
    pub fn values(&self) -> Option<&Values> {
        self.step_values().map(|it| &it.values)
    }

    pub fn annotations(&self) -> Option<Arc<[(Value, String)]>> {
        self.step_values().map(|it| Arc::clone(&it.annotations))
    }

    fn step_values(&self) -> Option<&StepValues> {
        self.run
            .last
            .as_deref()
            .filter(|it| self.run.is_on && it.at == (self.key(), self.step_index()))
    }
}

/// Keeps a cursor's values up to date, off the UI thread.
#[derive(Default)]
pub struct Runner(Memo<(DagKey, usize, Typed), Arc<StepValues>>);

impl Runner {
    pub fn update(&mut self, ctx: &egui::Context, cursor: &mut Cursor) {
        if !cursor.run.is_on || cursor.step().is_none() {
            return;
        }
        let (trace, typed) = (Arc::clone(cursor.trace()), cursor.run.typed.clone());
        let at @ (key, step) = (cursor.key(), cursor.step_index());
        let question = (key, step, typed.clone());
        let work = move |monitor: &_| {
            let values = Checker::new(&trace, Rigour::Test, monitor)?.values(key.dag, step, &typed);
            Ok(Arc::new(StepValues { at, annotations: values.annotations().into(), values }))
        };
        if let Some(answer) = self.0.ask(ctx, question, work) {
            cursor.run.last = answer.as_ref().ok().cloned();
        }
    }
}
