//! The view of a function's passes. They are gathered when they are first asked for.

use std::sync::Arc;

use dagscope_core::{Error, LlcOptions};
use dagscope_llvm::gather_passes;
use dagscope_trace::{Engine, FileRole, FunctionPasses, Text, Trace};

use super::cursor::Cursor;
use super::memo::Memo;
use super::pass_cursor::{PassCursor, PassTarget};

/// Each trace of one run has the very same text of IR, and no other run's has.
#[derive(Clone, Default)]
struct Run(Text);

impl PartialEq for Run {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

#[derive(Default)]
pub struct Passes {
    /// Set while the passes take the place of the graph.
    pub cursor: Option<PassCursor>,
    wanted: Option<(Text, PassTarget)>,
    gathering: Memo<(Run, Text), Vec<Arc<FunctionPasses>>>,
    gathered: (Run, Vec<Arc<FunctionPasses>>),
    /// The trace that `cursor` is of.
    trace: Option<u64>,
    /// Whether the user has had a say in what is shown.
    is_chosen: bool,
}

impl Passes {
    /// Whether the trace has this function's passes, or llc can give them.
    pub fn exist(trace: &Trace, function: &str) -> bool {
        trace.passes_of(function).is_some()
            || trace.source.engine == Engine::Llc && !function.is_empty()
    }

    pub fn show(&mut self, function: Text, target: PassTarget) {
        self.is_chosen = true;
        match self
            .cursor
            .as_mut()
            .filter(|cursor| cursor.passes.function == function && self.wanted.is_none())
        {
            Some(cursor) => cursor.go_to(&target),
            None => self.wanted = Some((function, target)),
        }
    }

    pub fn close(&mut self) {
        (self.cursor, self.wanted, self.is_chosen) = (None, None, true);
    }

    pub fn is_gathering(&self) -> bool {
        self.wanted.is_some()
    }

    /// `None` while they are being gathered.
    pub fn of(
        &mut self,
        ctx: &egui::Context,
        trace: &Arc<Trace>,
        function: &Text,
        options: &LlcOptions,
    ) -> Option<Result<Arc<FunctionPasses>, Error>> {
        let run =
            Run(trace.file_with_role(FileRole::Ir).map(|ir| ir.text.clone()).unwrap_or_default());
        if self.gathered.0 != run {
            self.gathered = (run.clone(), Vec::new());
        }
        if let Some(known) =
            trace.passes.iter().chain(&self.gathered.1).find(|passes| passes.function == *function)
        {
            return Some(Ok(Arc::clone(known)));
        }
        let (trace, name, options) = (Arc::clone(trace), function.clone(), options.clone());
        let answer = self.gathering.ask(ctx, (run, function.clone()), move |monitor| {
            gather_passes(&trace, Some(&name), &options, monitor)
        })?;
        Some(
            answer
                .clone()
                .map(|mut all| all.swap_remove(0))
                .inspect(|passes| self.gathered.1.push(Arc::clone(passes))),
        )
    }

    /// Follows a newer trace, and opens what was asked for once it is there.
    pub fn update(
        &mut self,
        ctx: &egui::Context,
        cursor: &Cursor,
        options: &LlcOptions,
    ) -> Result<(), Error> {
        let trace = cursor.trace();
        if self.trace.replace(cursor.key().trace) != Some(cursor.key().trace) {
            let kept = self
                .cursor
                .take_if(|old| !self.is_chosen || !trace.has_function(&old.passes.function));
            let own = self
                .cursor
                .as_ref()
                .map(|old| (old.passes.function.clone(), PassTarget::Named(old.name())));
            let is_free = !self.is_chosen || kept.is_some() || !cursor.has_graph();
            self.wanted =
                self.wanted.take().or(own).or_else(|| opening(cursor).filter(|_| is_free));
        }
        let Some((function, target)) = self.wanted.clone() else { return Ok(()) };
        let Some(passes) = self.of(ctx, trace, &function, options) else { return Ok(()) };
        (self.wanted, self.cursor) = (None, None);
        self.cursor = Some(PassCursor::new(trace, passes?, &target));
        Ok(())
    }
}

/// A trace opens on its passes if its first finding is there, if llc is stuck there, or if it has nothing else.
fn opening(cursor: &Cursor) -> Option<(Text, PassTarget)> {
    let trace = cursor.trace();
    let stop = || {
        trace
            .passes
            .iter()
            .find_map(|passes| Some((passes.function.clone(), PassTarget::Place(passes.stop?))))
    };
    let found = match trace.findings.first() {
        Some(_) => of_finding(trace, 0),
        None => stop(),
    };
    let first = trace.passes.first().filter(|_| !cursor.has_graph());
    let first_change = |passes: &FunctionPasses| {
        let run =
            passes.runs.iter().position(|run| run.changed || !run.remarks.is_empty()).unwrap_or(0);
        (passes.function.clone(), PassTarget::Place(dagscope_trace::PassPlace { run, line: None }))
    };
    found.or_else(|| first.map(|passes| first_change(passes)))
}

/// Where a finding is, unless a graph shows it.
pub fn of_finding(trace: &Trace, index: usize) -> Option<(Text, PassTarget)> {
    let finding = trace.findings.get(index).filter(|finding| finding.dag.is_none())?;
    Some((
        finding.function.clone().unwrap_or_default(),
        PassTarget::Place(finding.pass.as_ref()?.place?),
    ))
}
