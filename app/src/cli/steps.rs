//! `dagscope steps`

use std::io::{self, Write};

use dagscope_analysis::query::{self, StepQuery};
use dagscope_core::{Error, LlcOptions};
use dagscope_llvm::{Choice, Patterns};
use dagscope_trace::{
    Attempt, Dag, Engine, Evidence, Location, Recording, Severity, Stage, Step, Trace,
};
use serde_json::{Value, json};

use super::arguments::InputArguments;
use super::counts::{self, CountBy};
use super::load::{chosen_dags, load};
use super::messages::{self, printable};
use super::outcome::{CommandError, Outcome, Status};
use super::progress;
use crate::position::{At, PositionRequest};
use crate::wording::node_label;

#[derive(Debug, clap::Args)]
pub struct Steps {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Take every DAG that --function and --block allow, not just one
    #[arg(long)]
    all: bool,
    /// Keep the steps that match, such as 'type:i64', 'rule:expand opcode:add' or 't41'
    #[arg(long = "where", value_name = "QUERY")]
    filter: Option<StepQuery>,
    /// Count the steps instead of listing them; FILE may then be a folder of tests
    #[arg(long, value_name = "BY", value_enum)]
    count: Option<CountBy>,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    position: PositionRequest,
}

impl Steps {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let options = self.input.options();
        if self.input.path().is_dir() {
            let by = self.count.ok_or_else(|| {
                Error::new("the steps of a folder can only be counted: add --count rule")
            })?;
            let chosen = |trace: &Trace| {
                self.chosen(trace, self.position.matching_dags(trace).unwrap_or_default())
            };
            return counts::of_folder(self.input.path(), &options, by, &chosen, self.json, out);
        }
        let trace = load(&self.input.input(), &options)?;
        let chosen = self.chosen(&trace, chosen_dags(&trace, &self.position, self.all)?);
        if let Some(by) = self.count {
            counts::of_trace(&trace, &chosen, by, self.json, out)?;
            return Ok(Status::Done);
        }
        let patterns = patterns_for(&trace, &chosen, &options.llc)?;
        let choice = |recording: &Recording, step: usize, before: &Dag| match &patterns {
            Some(patterns) => patterns.choice(&trace, recording, step, before),
            None => Choice::of(&trace, recording, step),
        };
        let print = if self.json { print_json } else { print_lines };
        print(&trace, &chosen, &choice, out)?;
        Ok(Status::Done)
    }

    /// Each of these DAGs with the steps that are asked for.
    fn chosen(&self, trace: &Trace, dags: Vec<usize>) -> Vec<(usize, Vec<usize>)> {
        let steps_of = |dag: usize| {
            let recording = &trace.recordings[dag];
            let mut steps = self.filter.clone().unwrap_or_default().find(recording);
            match self.position.at {
                None => {}
                Some(At::Stage(stage)) => steps.retain(|i| *recording.stage_of(*i) == stage),
                Some(at) => {
                    let wanted = PositionRequest::at(dag, at)
                        .resolve(trace)
                        .ok()
                        .map(|position| position.step);
                    steps.retain(|step| Some(*step) == wanted);
                }
            }
            (dag, steps)
        };
        dags.into_iter().map(steps_of).collect()
    }
}

/// What selected the node of a step, given the DAG before it.
type ChoiceOf<'a> = dyn Fn(&Recording, usize, &Dag) -> Option<Choice> + 'a;

/// Only if a pattern made one of the steps. A mere lack of source is not worth a word here.
fn patterns_for(
    trace: &Trace,
    chosen: &[(usize, Vec<usize>)],
    options: &LlcOptions,
) -> Result<Option<Patterns>, CommandError> {
    let has_pattern = |(dag, steps): &(usize, Vec<usize>)| {
        steps
            .iter()
            .any(|step| Choice::of(trace, &trace.recordings[*dag], *step) == Some(Choice::Table))
    };
    if trace.source.engine == Engine::Builtin || !chosen.iter().any(has_pattern) {
        return Ok(None);
    }
    let loaded = progress::run(|monitor| Ok(Patterns::load(trace, options, monitor)))?;
    let obstacles = loaded.as_ref().err().into_iter().flat_map(Error::diagnostics);
    obstacles
        .filter(|it| it.severity == Severity::Error)
        .for_each(|it| messages::note(&it.message));
    Ok(loaded.ok())
}

/// Calls `visit` on each of `steps`, which rise, with the DAG before and after it.
fn replay(
    recording: &Recording,
    steps: &[usize],
    mut visit: impl FnMut(usize, &Step, &Dag, &Dag) -> io::Result<()>,
) -> io::Result<()> {
    let (Some(&first), Some(&last)) = (steps.first(), steps.last()) else { return Ok(()) };
    let mut before = recording.dag_before(first);
    let mut after = before.clone();
    for (index, step) in recording.steps().enumerate().take(last + 1).skip(first) {
        after.apply(step);
        if steps.binary_search(&index).is_ok() {
            visit(index, step, &before, &after)?;
        }
        before.apply(step);
    }
    Ok(())
}

fn print_lines(
    trace: &Trace,
    chosen: &[(usize, Vec<usize>)],
    choice: &ChoiceOf<'_>,
    out: &mut dyn Write,
) -> io::Result<()> {
    for (dag, steps) in chosen {
        let recording = &trace.recordings[*dag];
        let prefix = if chosen.len() > 1 {
            format!("{} (--dag {dag}) ", recording.title())
        } else {
            String::new()
        };
        replay(recording, steps, |index, step, before, after| {
            let stage = recording.stage_of(index);
            let mut line = format!("{prefix}{index:>4}  {stage:<16} {}", step.cause.name);
            for part in [query::step_summary(step, before, after).as_str(), &step.cause.reason] {
                if !part.is_empty() {
                    line = format!("{line}  {part}");
                }
            }
            match choice(recording, index, before) {
                Some(Choice::Pattern(Attempt { pattern: Some(pattern), location, .. })) => {
                    let place = location.map(|at| format!(" at {at}")).unwrap_or_default();
                    line = format!("{line}  By {pattern}{place}.");
                }
                Some(Choice::TargetCode) => line = format!("{line}  By the target's C++."),
                _ => {}
            }
            if step.evidence > Evidence::Logged {
                line = format!("{line}  [{}]", step.evidence.name());
            }
            writeln!(out, "{}", printable(&line).replace('\n', " "))
        })?;
    }
    Ok(())
}

/// One JSON document, written a step at a time since there may be a million.
fn print_json(
    trace: &Trace,
    chosen: &[(usize, Vec<usize>)],
    choice: &ChoiceOf<'_>,
    out: &mut dyn Write,
) -> io::Result<()> {
    write!(out, "{{\"engine\":\"{}\",\"steps\":[", trace.source.engine.name())?;
    let mut separator = "";
    for (dag, steps) in chosen {
        let recording = &trace.recordings[*dag];
        replay(recording, steps, |index, step, before, after| {
            let mut json = step_json(*dag, index, recording.stage_of(index), step, before, after);
            if let Some(choice) = choice(recording, index, before) {
                json["selected_by"] = choice.kind().into();
                if let Choice::Pattern(winner) = &choice {
                    json["pattern"] = super::why_not::pattern_json(winner);
                }
            }
            write!(out, "{separator}\n{json}")?;
            separator = ",";
            Ok(())
        })?;
    }
    writeln!(out, "\n]}}")
}

fn step_json(
    dag: usize,
    index: usize,
    stage: &Stage,
    step: &Step,
    before: &Dag,
    after: &Dag,
) -> Value {
    let either = |id| if before.node(id).is_some() { before } else { after };
    let edits = step.edits().iter().filter_map(|edit| {
        let id = edit.node_id()?;
        let kind = match (edit.before(), edit.after()) {
            (None, _) => "add",
            (_, None) => "remove",
            _ => "change",
        };
        Some(json!({
            "kind": kind,
            "id": node_label(either(id), id),
            "before": before.line(id),
            "after": after.line(id),
            "evidence": edit.evidence().name(),
        }))
    });
    let replacements = step.replacements().iter().map(|replaced| {
        let old = either(replaced.old.node).operand_text(replaced.old);
        json!({ "old": old, "new": after.operand_text(replaced.new) })
    });
    let stack = step.cause.stack.iter().map(|frame| {
        json!({ "function": frame.function, "location": frame.location.as_ref().map(Location::to_string) })
    });
    let log_lines = step.detail.as_ref().and_then(|detail| detail.log_lines.as_ref());
    json!({
        "dag": dag,
        "step": index,
        "stage": stage.name(),
        "name": step.cause.name,
        "reason": step.cause.reason,
        "location": step.cause.location.as_ref().map(Location::to_string),
        "node": step.subject.and_then(|id| node_label(either(id), id)),
        "evidence": step.evidence.name(),
        "edits": edits.collect::<Value>(),
        "replacements": replacements.collect::<Value>(),
        "stack": stack.collect::<Value>(),
        "log_lines": log_lines.map(|lines| json!({ "first": lines.start, "last": lines.end.saturating_sub(1) })),
    })
}
