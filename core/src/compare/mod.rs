//! What a patch changed: the functions that two runs compile differently, and where each parts.
//!
//! llc first runs on both sides without the probe, and only a compile whose assembly differs is traced.

mod pairs;
mod parting;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use dagscope_analysis::query::{self, AssemblyChange};
use dagscope_llvm::PassesOf;
use dagscope_trace::{Diagnostic, Engine, Error, Failure, Monitor, Settings, Text, Trace};

pub use self::pairs::{Pair, Sides, baseline_name, compiles_under};
pub use self::parting::{Parting, PartingSide};
use crate::open::engine_that_ran;
use crate::{Input, Options, open, parallel};

/// How many compiles may be done while an earlier one, such as one that hangs, is not.
const PAIRS_AHEAD: usize = 64;

/// One function that differs, or one compile that fails on one side.
#[derive(Clone, Debug, Default)]
pub struct Change {
    /// `None` if a failure names no function.
    pub function: Option<Text>,
    pub assembly: Option<AssemblyChange>,
    pub parting: Option<Parting>,
    /// The side that fails, from 0, and how.
    pub failure: Option<(usize, String)>,
}

impl Change {
    /// The others only part on their way to the same code.
    pub fn matters(&self) -> bool {
        self.assembly.is_some()
            || self.failure.is_some()
            || self.parting.as_ref().is_some_and(|it| it.divergence.lasts)
    }

    /// What it is grouped by.
    pub fn culprit(&self) -> Text {
        match (&self.failure, self.parting.as_ref().and_then(|parting| parting.culprit.clone())) {
            (Some((side, _)), _) => format!("a failure of {}", ["A", "B"][*side]).into(),
            (None, culprit) => culprit.unwrap_or_else(|| "no step that was seen".into()),
        }
    }
}

/// Each culprit with how many changes begin at it, the commonest first.
pub fn groups(culprits: impl Iterator<Item = Text>) -> Vec<(Text, usize)> {
    let mut counts: BTreeMap<Text, usize> = BTreeMap::new();
    culprits.for_each(|culprit| *counts.entry(culprit).or_default() += 1);
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts
}

pub struct Compared {
    pub pair: Arc<Pair>,
    /// Those that matter come first.
    pub changes: Vec<Change>,
    /// What was not seen of either run.
    pub missing: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    pub is_traced: bool,
    /// Why A could not be opened, if neither side could.
    unopened: Option<Error>,
}

impl Sides {
    /// Gives each result to `deliver` in order, on all cores. Two files are always traced.
    /// It is an error if nothing could be opened, as with a mistyped name: such runs do not agree.
    pub fn compare(
        &self,
        monitor: &Monitor,
        mut deliver: impl FnMut(Compared) -> bool,
    ) -> Result<(), Error> {
        let pairs = self.pairs()?;
        let (count, mut done, mut error) = (pairs.len(), 0, None);
        let (mut unopened, mut unopened_count) = (None, 0);
        // Each run would report its own progress over ours.
        let quiet = if count == 1 { monitor.clone() } else { monitor.without_progress() };
        let work = |pair: Pair| self.compare_pair(pair, &quiet);
        parallel::in_order(pairs, parallel::cores().min(count), PAIRS_AHEAD, work, |result| {
            done += 1;
            if let Ok(Compared { unopened: Some(why), .. }) = &result {
                unopened.get_or_insert_with(|| why.clone());
                unopened_count += 1;
            }
            monitor.report(
                format!("Compared {done} of {count} compiles"),
                Some(done as f32 / count as f32),
            );
            !monitor.is_cancelled()
                && result.map(&mut deliver).map_err(|found| error = Some(found)).unwrap_or(false)
        });
        error.or(unopened.filter(|_| unopened_count == count)).map_or(Ok(()), Err)
    }

    fn compare_pair(&self, mut pair: Pair, monitor: &Monitor) -> Result<Compared, Error> {
        let run = |pair: &Pair, side: usize, passes: Option<&PassesOf>| {
            let mut options = Options {
                skip_miscompile_check: true,
                skip_explanations: true,
                ..pair.options[side].clone()
            };
            options.llc.is_untraced = passes.is_none() && pair.inputs[side] != Input::Stdin;
            options.llc.passes = passes.cloned().unwrap_or(PassesOf::All);
            open(&pair.inputs[side], &options, monitor)
        };
        let first = run(&pair, 0, None);
        if let Ok(saved) = &first
            && pair.run_line.is_none()
            && pair.options[1].llc.run_line.is_none()
        {
            pair.run_line = line_like(saved, &pair);
            pair.options[1].llc.run_line = pair.run_line;
        }
        let (mut traces, mut is_traced) = ([first, run(&pair, 1, None)], false);
        let function = self.function.as_deref().map(|name| name.trim_start_matches('@'));
        let differing = traces[0]
            .as_ref()
            .ok()
            .zip(traces[1].as_ref().ok())
            .and_then(|(a, b)| query::changed_assembly(a, b));
        let names = differing.iter().flatten().map(|it| it.function.to_string());
        let names =
            Vec::from_iter(names.filter(|name| function.is_none_or(|wanted| wanted == name)));
        if self.are_files() || !names.is_empty() {
            let passes =
                if names.is_empty() { PassesOf::Needed } else { PassesOf::Functions(names) };
            for (side, trace) in traces.iter_mut().enumerate() {
                let is_untraced =
                    |trace: &Trace| engine_that_ran(&pair.inputs[side], trace) == Some(Engine::Llc);
                if pair.inputs[side] != Input::Stdin && trace.as_ref().is_ok_and(is_untraced) {
                    *trace = run(&pair, side, Some(&passes));
                }
            }
            is_traced = true;
        }
        let (mut changes, mut missing, mut diagnostics) = (Vec::new(), Vec::new(), Vec::new());
        let mut unopened = None;
        match &traces {
            [Ok(a), Ok(b)] => {
                changes = changes_between(a, b, function);
                // Against a saved trace, a run without steps would seem to part everywhere.
                changes.retain(|change| is_traced || change.failure.is_some());
                for (name, trace) in [("A", a), ("B", b)] {
                    let gaps = trace.missing().into_iter().filter(|_| {
                        is_traced || trace.diagnostics.iter().any(|it| it.gap.is_some())
                    });
                    missing.extend(gaps.map(|what| format!("from {name}: {what}")));
                    diagnostics
                        .extend(trace.diagnostics.iter().filter(|it| it.gap.is_none()).cloned());
                }
                missing.extend(
                    failure_of(a)
                        .zip(failure_of(b))
                        .map(|(own, _)| format!("from both: {}", headline(&own.message))),
                );
                if let Some(name) = function.filter(|name| {
                    self.are_files()
                        && changes.is_empty()
                        && !a.has_function(name)
                        && !b.has_function(name)
                }) {
                    return Err(Error::new(format!("there is no function `{name}`")));
                }
            }
            // Among many compiles, one that cannot be opened is only a row.
            [Err(error), _] | [_, Err(error)]
                if self.are_files()
                    && (pair.run_line.is_none()
                        || traces.iter().all(Result::is_err) && pair.run_line == Some(0)) =>
            {
                return Err(error.clone());
            }
            [Err(error), Err(_)] => {
                missing.push(format!("from both: {}", headline(&error.to_string())));
                unopened = Some(error.clone());
            }
            [Err(error), Ok(_)] | [Ok(_), Err(error)] => {
                let failure = Some((usize::from(traces[0].is_ok()), headline(&error.to_string())));
                changes.push(Change { failure, ..Change::default() });
            }
        }
        Ok(Compared { pair: Arc::new(pair), changes, missing, diagnostics, is_traced, unopened })
    }
}

/// The `RUN:` line of B's file that has the flags of A's saved trace.
fn line_like(saved: &Trace, pair: &Pair) -> Option<usize> {
    let (Some(Settings::Llc { flags, .. }), Input::File(path)) =
        (&saved.source.settings, &pair.inputs[1])
    else {
        return None;
    };
    let text = Some(path)
        .filter(|path| path.is_file())
        .and_then(|path| dagscope_trace::files::read_text(path).ok())?;
    let value =
        |flags: &[String], name: &str| dagscope_llvm::value_of(flags, name).map(str::to_owned);
    let likeness = |line: &[String]| {
        let names = ["mtriple", "march", "mcpu", "mattr", "O", "target-abi"];
        (
            names.iter().filter(|name| value(line, name) == value(flags, name)).count(),
            Reverse(line.len().abs_diff(flags.len())),
        )
    };
    let lines = dagscope_llvm::run_lines(&text).into_iter().enumerate().rev();
    lines.max_by_key(|(_, line)| likeness(&line.flags)).map(|(index, _)| index)
}

fn failure_of(trace: &Trace) -> Option<&Failure> {
    trace
        .recordings
        .iter()
        .find_map(|recording| recording.failure.as_ref())
        .or(trace.failure.as_ref())
}

fn headline(text: &str) -> String {
    text.lines().next().unwrap_or_default().to_owned()
}

/// What differs between two traces, or in one function of theirs. What matters comes first.
pub fn changes_between(a: &Trace, b: &Trace, only: Option<&str>) -> Vec<Change> {
    let is_wanted = |name: &str| only.is_none_or(|only| only == name);
    let parting = |name: &str| {
        query::function_divergence(a, b, name).map(|found| Parting::new(found, [a, b]))
    };
    let assembly = query::changed_assembly(a, b);
    let has_assembly = assembly.is_some();
    let differing = assembly.into_iter().flatten().filter(|it| is_wanted(&it.function));
    let mut changes = Vec::from_iter(differing.map(|it| Change {
        function: Some(it.function.clone()),
        parting: parting(&it.function),
        assembly: Some(it),
        failure: None,
    }));
    let failing = match [a, b].map(failure_of) {
        [Some(failure), None] => Some((0, a, failure)),
        [None, Some(failure)] => Some((1, b, failure)),
        _ => None,
    };
    if let Some((side, trace, failure)) = failing {
        let in_a_dag = trace
            .recordings
            .iter()
            .find(|recording| recording.failure.is_some())
            .map(|recording| recording.function.clone());
        let function = in_a_dag.or(failure.function.clone());
        let own = function
            .as_deref()
            .filter(|name| a.has_function(name) && b.has_function(name))
            .and_then(parting);
        let parting = own.or_else(|| query::ending(a, b).map(|found| Parting::new(found, [a, b])));
        changes.push(Change {
            function,
            parting,
            failure: Some((side, headline(&failure.message))),
            assembly: None,
        });
    }
    let listed = std::collections::HashSet::<Text>::from_iter(
        changes.iter().filter_map(|change| change.function.clone()),
    );
    // A run that failed has not come to the later functions.
    let is_lone = a.recordings.len() == 1
        && b.recordings.len() == 1
        && a.recordings[0].function != b.recordings[0].function;
    let is_reached = |name: &str| {
        !is_lone && (failing.is_none() || a.has_function(name) && b.has_function(name))
    };
    for name in query::functions_of(a, b)
        .into_iter()
        .filter(|name| is_wanted(name) && !listed.contains(*name) && is_reached(name))
    {
        let Some(mut parting) = parting(name) else { continue };
        if has_assembly && std::mem::take(&mut parting.divergence.lasts) {
            parting.divergence.message += " They come to the same assembly.";
        }
        changes.push(Change {
            function: Some(name.into()),
            parting: Some(parting),
            ..Change::default()
        });
    }
    // Two lone DAGs are compared whatever their names, and two versions differ in flags at last.
    if changes.is_empty() && only.is_none() && !has_assembly {
        changes.extend(query::first_divergence(a, b).map(|found| Change {
            parting: Some(Parting::new(found, [a, b])),
            ..Change::default()
        }));
    }
    changes.sort_by_key(|change| !change.matters());
    changes
}
