//! `dagscope why-not`

use std::io::Write;

use dagscope_analysis::query;
use dagscope_core::internal::{self, Question};
use dagscope_core::{Error, LlcOptions};
use dagscope_llvm::{Choice, Patterns};
use dagscope_trace::{
    Attempt, Dag, DagStage, Engine, FailureKind, FeatureChange, Location, NodeId, Recording, Trace,
};
use serde_json::{Value, json};

use super::arguments::InputArguments;
use super::load::load;
use super::messages::{self, printable};
use super::outcome::{CommandError, Outcome, Status};
use super::progress;
use crate::position::PositionRequest;
use crate::wording::{counted, node_label};

/// How many of LLVM's patterns are printed without `--all`.
const PATTERNS_SHOWN: usize = 8;

#[derive(Debug, clap::Args)]
pub struct WhyNot {
    /// The node, such as t41 [default: the one nearest to --instruction, else the one that cannot be selected]
    #[arg(long)]
    node: Option<String>,
    /// Keep to the patterns that make this instruction, such as SH2ADD
    #[arg(long, value_name = "NAME")]
    instruction: Option<String>,
    /// Print more than the nearest misses
    #[arg(long)]
    all: bool,
    /// Do not try llc with other features
    #[arg(long)]
    no_features: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: InputArguments,
    #[command(flatten)]
    position: PositionRequest,
}

impl WhyNot {
    pub(super) fn run(self, out: &mut dyn Write) -> Outcome {
        let options = self.input.options();
        let trace = load(&self.input.input(), &options)?;
        let patterns = match trace.source.engine {
            Engine::Builtin => None,
            _ => Some(progress::run(|monitor| Ok(Patterns::load(&trace, &options.llc, monitor)))?),
        };
        let question = self.question(&trace, patterns.as_ref())?;
        if let Some(Err(obstacle)) = &patterns {
            obstacle.diagnostics().iter().for_each(messages::diagnostic);
        }
        let patterns = patterns.and_then(Result::ok);
        let answer = progress::run(|monitor| {
            internal::why_not(&trace, patterns.as_ref(), &question, monitor)
        })?;
        let recording = &trace.recordings[question.dag];
        let step = answer.step.map_or(question.step, |selecting| selecting.saturating_sub(1));
        let dag = recording.dag_after(step);
        let node = if answer.step.is_some() { answer.node } else { question.node };
        let line = dag
            .line(node)
            .ok_or_else(|| Error::new(format!("the node does not exist after step {step}")))?;

        if self.json {
            let features = self.features(&trace, question.dag, &answer, &options.llc)?;
            writeln!(out, "{:#}", as_json(recording, node_label(&dag, node), &answer, features))?;
            return Ok(Status::Done);
        }
        let mut lines = vec![format!("after step {step}: {line}")];
        lines.extend(surroundings(recording, &dag, node));
        lines.dedup();
        if trace.source.engine != Engine::Builtin {
            lines.extend(outcome(recording, &question, &answer));
        }
        let shown = if self.all || patterns.is_none() { usize::MAX } else { PATTERNS_SHOWN };
        lines.extend(answer.misses.iter().take(shown).flat_map(attempt_lines));
        let more = answer.misses.len().saturating_sub(shown) + answer.unlisted;
        lines.extend((more > 0).then(|| {
            format!("and {}; see --all and --instruction", counted(more, "more pattern"))
        }));
        lines.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
        out.flush()?;

        match self.features(&trace, question.dag, &answer, &options.llc)?.as_deref() {
            Some([]) => writeln!(out, "no change of features was found that makes a difference")?,
            Some(changes) => changes
                .iter()
                .try_for_each(|it| writeln!(out, "{}", printable(&plain(&it.sentence()))))?,
            None => {}
        }
        Ok(Status::Done)
    }

    fn question(
        &self,
        trace: &Trace,
        patterns: Option<&Result<Patterns, Error>>,
    ) -> Result<Question, CommandError> {
        let position = self.position.resolve(trace)?;
        let failure = trace.recordings[position.dag]
            .failure
            .as_ref()
            .filter(|it| it.kind == FailureKind::CannotSelect);
        let (dag, node) = match (&self.node, &self.instruction, patterns) {
            (Some(label), ..) => (position.dag, position.node(trace, label)?),
            (None, ..) if let Some(node) = failure.and_then(|failure| failure.node) => {
                (position.dag, node)
            }
            (None, Some(instruction), Some(patterns)) => {
                let (patterns, dags) =
                    (patterns.as_ref().map_err(Error::clone)?, self.position.matching_dags(trace)?);
                progress::run(|monitor| {
                    internal::node_for(trace, patterns, &dags, instruction, monitor)
                })?
            }
            _ => {
                return Err(Error::new(
                    "name a node with --node, or for llc an instruction with --instruction",
                )
                .into());
            }
        };
        let step = if self.position.at.is_some() {
            position.step
        } else {
            last_unselected(&trace.recordings[dag], node)
        };
        Ok(Question { dag, node, step, instruction: self.instruction.clone() })
    }

    /// `None` if there was no search.
    fn features(
        &self,
        trace: &Trace,
        dag: usize,
        answer: &internal::WhyNot,
        options: &LlcOptions,
    ) -> Result<Option<Vec<FeatureChange>>, CommandError> {
        let failure =
            trace.recordings[dag].failure.as_ref().filter(|it| it.node == Some(answer.node));
        if let Some(failure) = failure.filter(|failure| !failure.remedies.is_empty()) {
            return Ok(Some(failure.remedies.clone()));
        } else if self.no_features || trace.source.engine != Engine::Llc || answer.step.is_none() {
            return Ok(None);
        }
        let found = progress::run(|monitor| {
            Ok(dagscope_llvm::search_features(trace, dag, answer.node, options, monitor))
        })?;
        Ok(found
            .inspect_err(|error| {
                messages::note(&format!(
                    "other features were not tried: {}",
                    error.diagnostics()[0].message
                ))
            })
            .ok())
    }
}

/// The step that made the node, its operands and its users, a line each.
fn surroundings(recording: &Recording, dag: &Dag, id: NodeId) -> Vec<String> {
    let mut lines = Vec::new();
    let history = query::history(recording, id);
    if let Some(made) = history.events.iter().find(|event| event.node == id)
        && let Some(step) = recording.step(made.step)
    {
        lines.push(format!("  made by step {} ({})", made.step, step.cause.name));
    }
    for operand in dag.node(id).into_iter().flat_map(|node| node.operands()) {
        if dag.node(operand.node).is_some_and(|node| !node.is_leaf()) {
            lines.extend(dag.line(operand.node).map(|line| format!("  uses    {line}")));
        }
    }
    for used in dag.users().of(id) {
        lines.extend(dag.line(used.user).map(|line| format!("  used by {line}")));
    }
    lines
}

/// The last step after which the node exists and is no instruction yet.
fn last_unselected(recording: &Recording, id: NodeId) -> usize {
    for (index, edit) in recording.edits_of(id) {
        let Some(new) = edit.after() else { return index.saturating_sub(1) };
        let changes_opcode = edit.before().is_some_and(|old| old.opcode() != new.opcode());
        if changes_opcode && *recording.stage_of(index) == DagStage::Select {
            return index.saturating_sub(1);
        }
    }
    recording.step_count().saturating_sub(1)
}

fn outcome(recording: &Recording, question: &Question, answer: &internal::WhyNot) -> Vec<String> {
    let mut lines = Vec::from_iter(crate::wording::taken_by(recording, question.node, answer));
    lines
        .extend(answer.lost_shape.as_ref().map(|lost| crate::wording::lost_shape(recording, lost)));
    match (&answer.choice, answer.step) {
        (_, None) => lines.push(answer.unselected(recording).to_owned()),
        (Choice::Pattern(winner), Some(step)) => {
            lines.push(format!("step {step} selects it as {}{}", winner.name, place(winner)));
            lines.extend(winner.pattern.iter().map(|pattern| format!("    {pattern}")));
        }
        (choice, Some(step)) => {
            lines.extend(
                answer
                    .instruction
                    .iter()
                    .map(|instruction| format!("step {step} selects it as {instruction}")),
            );
            lines.extend(choice.sentence().map(str::to_owned));
        }
    }
    lines.iter().map(|line| plain(line)).collect()
}

fn attempt_lines(attempt: &Attempt) -> Vec<String> {
    match (&*attempt.name, &attempt.pattern) {
        ("", _) => vec![attempt.outcome.to_string()],
        (name, None) => vec![format!("{name}{}: {}", place(attempt), attempt.outcome)],
        (name, Some(pattern)) => vec![
            format!("{name}{}: {}", place(attempt), plain(&attempt.outcome)),
            format!("    {pattern}"),
        ],
    }
}

fn place(attempt: &Attempt) -> String {
    attempt.location.as_ref().map(|location| format!(" ({location})")).unwrap_or_default()
}

/// Without the marks around code.
fn plain(text: &str) -> String {
    text.replace('`', "")
}

pub(super) fn pattern_json(it: &Attempt) -> Value {
    json!({ "instruction": it.name, "pattern": it.pattern, "location": it.location.as_ref().map(Location::to_string) })
}

fn as_json(
    recording: &Recording,
    label: Option<String>,
    answer: &internal::WhyNot,
    features: Option<Vec<FeatureChange>>,
) -> Value {
    let selected = match &answer.choice {
        Choice::Pattern(winner) => Some(pattern_json(winner)),
        _ => answer
            .instruction
            .clone()
            .map(|name| pattern_json(&Attempt { name, ..Attempt::default() })),
    };
    let candidates = answer.misses.iter().filter(|miss| !miss.name.is_empty()).map(|miss| {
        let mut candidate = pattern_json(miss);
        candidate["failed"] = plain(&miss.outcome).into();
        candidate
    });
    let lost = answer.lost_shape.as_ref().map(|lost| {
        let mut shape = pattern_json(&lost.pattern);
        shape["step"] = lost.step.into();
        shape["rule"] = json!(recording.step(lost.step).map(|step| &step.cause.name));
        shape
    });
    let changes = features
        .iter()
        .flatten()
        .map(|it| json!({ "feature": it.features, "instruction": it.instruction }));
    json!({
        "node": label,
        "function": recording.function,
        "step": answer.step,
        "selected": selected,
        "selected_by": answer.choice.kind(),
        "candidates": candidates.collect::<Value>(),
        "lost_shape": lost,
        "features": changes.collect::<Value>(),
        "features_tried": features.is_some(),
    })
}
