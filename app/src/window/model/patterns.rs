//! The target's patterns, which are got when they are first needed.

use std::sync::Arc;

use dagscope_core::{Error, LlcOptions, Monitor, Progress};
use dagscope_llvm::{Choice, Patterns};
use dagscope_trace::Engine;

use super::cursor::{Cursor, DagKey};
use super::memo::Memo;

#[derive(Default)]
pub struct PatternSource {
    pub options: LlcOptions,
    patterns: Memo<u64, Arc<Patterns>>,
    choice: Memo<(DagKey, usize), Option<Choice>>,
}

pub enum Availability {
    Ready(Arc<Patterns>),
    Pending(Progress),
    Missing(Error),
    /// The built-in pipeline explains itself.
    Needless,
}

impl PatternSource {
    pub fn get(&mut self, ctx: &egui::Context, cursor: &Cursor) -> Availability {
        if cursor.trace().source.engine == Engine::Builtin {
            return Availability::Needless;
        }
        let (trace, options) = (Arc::clone(cursor.trace()), self.options.clone());
        let load = move |monitor: &Monitor| Patterns::load(&trace, &options, monitor).map(Arc::new);
        match self.patterns.ask(ctx, cursor.key().trace, load).cloned() {
            Some(Ok(patterns)) => Availability::Ready(patterns),
            Some(Err(error)) => Availability::Missing(error),
            None => Availability::Pending(self.patterns.progress(ctx)),
        }
    }

    pub fn cancel(&self) {
        self.patterns.cancel();
    }

    /// What selected the node of the cursor's step, with the pattern once that is known.
    pub fn choice(&mut self, ctx: &egui::Context, cursor: &Cursor) -> Option<Choice> {
        let step = cursor.step_index();
        let plain = Choice::of(cursor.trace(), cursor.recording(), step)?;
        let (Choice::Table, Availability::Ready(patterns)) = (&plain, self.get(ctx, cursor)) else {
            return Some(plain);
        };
        let (trace, recording) = (Arc::clone(cursor.trace()), Arc::clone(cursor.recording()));
        let replay = move |_: &Monitor| {
            Ok(patterns.choice(&trace, &recording, step, &recording.dag_before(step)))
        };
        self.choice.ask(ctx, (cursor.key(), step), replay)?.clone().ok()?
    }
}
