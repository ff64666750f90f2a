//! Why a node was selected as it was, and not otherwise, as far as the trace's source can tell.

use dagscope_analysis::query;
use dagscope_llvm::{Choice, LlcOptions, LostShape, Patterns, instruction_of, search_features};
use dagscope_trace::{
    Attempt, DagStage, Diagnostic, Engine, Error, FailureKind, Monitor, NodeClass, NodeId,
    Recording, Severity, Text, Trace,
};

/// How many of the nearest misses a failure keeps.
const MISSES_KEPT: usize = 6;

/// A node, and perhaps the instruction that it was hoped to become.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Question {
    /// An index into the recordings.
    pub dag: usize,
    /// The node, in any of its forms.
    pub node: NodeId,
    /// The built-in pipeline tries its rules on the node as it is after this step.
    pub step: usize,
    /// Its name, or a part of that.
    pub instruction: Option<String>,
}

/// The answer to a [`Question`].
#[derive(Clone, Debug, PartialEq)]
pub struct WhyNot {
    /// The node that came to selection: the one asked about, or what took its place.
    pub node: NodeId,
    /// The step at which another node took its place, or selected it as a part of itself.
    pub taken_at: Option<usize>,
    /// The step that selected it.
    pub step: Option<usize>,
    /// What did.
    pub choice: Choice,
    /// What it became.
    pub instruction: Option<Text>,
    /// The nearest miss first. Without the table, a log has the lines of its match trace here.
    pub misses: Vec<Attempt>,
    /// How many more there are.
    pub unlisted: usize,
    /// The step that took away the shape that the instruction wants.
    pub lost_shape: Option<LostShape>,
}

/// Without `patterns`, an llc's trace tells only what became of the node.
pub fn why_not(
    trace: &Trace,
    patterns: Option<&Patterns>,
    question: &Question,
    monitor: &Monitor,
) -> Result<WhyNot, Error> {
    let (recording, wanted) = (&*trace.recordings[question.dag], question.instruction.as_deref());
    let mut answer = WhyNot {
        node: question.node,
        taken_at: None,
        step: None,
        choice: Choice::Unknown,
        instruction: None,
        misses: Vec::new(),
        unlisted: 0,
        lost_shape: None,
    };
    if trace.source.engine == Engine::Builtin {
        answer.misses =
            dagscope_builtin::why_not(trace, question.dag, question.step, question.node, monitor)?;
        let has = |text: &str, wanted: &str| {
            text.to_ascii_lowercase().contains(&wanted.to_ascii_lowercase())
        };
        answer.misses.retain(|miss| wanted.is_none_or(|wanted| has(&miss.name, wanted)));
        return Ok(answer);
    }
    if let Some((patterns, wanted)) = patterns.zip(wanted) {
        refuse_unknown(patterns, wanted)?;
        let lineage = Vec::from_iter(
            query::history(recording, question.node).events.iter().map(|event| event.node),
        );
        answer.lost_shape =
            patterns.lost_shape(trace, recording, wanted, &|id| lineage.contains(&id), monitor);
    }
    let Some((index, step)) = way_to_selection(trace, recording, &mut answer)
        .and_then(|it| Some((it, recording.step(it)?)))
    else {
        return Ok(answer);
    };
    answer.step = Some(index);
    answer.choice = Choice::of(trace, recording, index).unwrap_or(Choice::Unknown);
    answer.instruction = instruction_of(recording, step).map(Text::from);
    if let Some(selection) =
        patterns.and_then(|patterns| patterns.selection(trace, recording, index, wanted))
    {
        (answer.choice, answer.unlisted) = (selection.choice, selection.unlisted);
        answer.misses = selection.misses.into_iter().map(|(_, miss)| miss).collect();
    } else {
        let failure = recording.failure.iter().filter(|failure| failure.node == Some(answer.node));
        let recorded = step.detail.iter().flat_map(|detail| &detail.attempts);
        answer.misses =
            failure.flat_map(|failure| &failure.attempts).chain(recorded).cloned().collect();
    }
    Ok(answer)
}

/// The node in these DAGs to ask about, for one who asks why there is no such instruction: the one
/// that lost the shape for it, unless another is just one check away from it.
pub fn node_for(
    trace: &Trace,
    patterns: &Patterns,
    dags: &[usize],
    instruction: &str,
    monitor: &Monitor,
) -> Result<(usize, NodeId), Error> {
    refuse_unknown(patterns, instruction)?;
    let recordings = || dags.iter().map(|dag| (*dag, &*trace.recordings[*dag]));
    let nearest = recordings().filter_map(|(dag, recording)| {
        let (distance, step) = patterns.nearest_step(trace, recording, instruction, monitor)?;
        Some((distance, dag, recording.step(step)?.subject?))
    });
    let nearest = nearest.min();
    let lost = || {
        recordings().find_map(|(dag, it)| {
            Some((dag, patterns.lost_shape(trace, it, instruction, &|_| true, monitor)?.node))
        })
    };
    let is_near = nearest.is_some_and(|(distance, ..)| distance < Patterns::ANOTHER_SHAPE);
    let found = if is_near { None } else { lost() }.or(nearest.map(|(_, dag, node)| (dag, node)));
    found.ok_or_else(|| {
        Error::new(format!(
            "no node here ever has the shape that a pattern for {instruction} wants"
        ))
    })
}

fn refuse_unknown(patterns: &Patterns, instruction: &str) -> Result<(), Error> {
    if patterns.can_make(instruction) {
        return Ok(());
    }
    let help = "use the name of its `def`; some instructions are made only by the target's C++";
    Err(Diagnostic::error(format!("no pattern makes an instruction called {instruction}"))
        .with_help(help)
        .into())
}

/// Follows the answer's node to the step that selects it, or what has taken its place.
fn way_to_selection(trace: &Trace, recording: &Recording, answer: &mut WhyNot) -> Option<usize> {
    let start = recording.edits_of(answer.node).next()?.0;
    for (index, step) in recording.steps_in(start..recording.step_count()) {
        let selects = || Choice::of(trace, recording, index).is_some();
        let edit = step.edit_of(answer.node);
        let is_made_by_it = edit.is_some_and(|it| {
            it.before().is_none()
                && it.after().is_some_and(|node| node.class() == NodeClass::Machine)
        });
        let replacement =
            step.replacements().iter().find(|replaced| replaced.old.node == answer.node);
        if (step.subject == Some(answer.node) || is_made_by_it) && selects() {
            answer.node = step.subject?;
            return Some(index);
        } else if edit.is_some_and(|edit| edit.after().is_none())
            || replacement.is_some() && step.subject == Some(answer.node)
        {
            answer.taken_at.get_or_insert(index);
            if selects() {
                answer.node = step.subject?;
                return Some(index);
            }
            answer.node = replacement.map(|replaced| replaced.new.node).or(step.product())?;
        }
    }
    None
}

impl WhyNot {
    /// What to say if no step selected it.
    pub fn unselected(&self, recording: &Recording) -> &'static str {
        match recording.stage(DagStage::Select) {
            _ if recording.last_dag().node(self.node).is_none() => {
                "It was removed before selection."
            }
            Some(span) if span.complete => {
                "No step selects it: it needs no instruction, or the source does not show that step."
            }
            _ => "The trace ends before it is selected.",
        }
    }
}

pub(crate) fn has_unexplained_selection(trace: &Trace) -> bool {
    failed_selection(trace).is_some()
}

fn failed_selection(trace: &Trace) -> Option<(usize, NodeId)> {
    trace.recordings.iter().enumerate().filter(|_| trace.source.engine != Engine::Builtin).find_map(
        |(dag, recording)| {
            let failure =
                recording.failure.as_ref().filter(|it| it.kind == FailureKind::CannotSelect)?;
            Some((dag, failure.node?))
        },
    )
}

/// Gives a `cannot-select` its nearest misses, and if `may_compile` the features that would help.
pub(crate) fn explain_failed_selection(
    trace: &mut Trace,
    options: &LlcOptions,
    may_compile: bool,
    monitor: &Monitor,
) {
    let Some((dag, node)) = failed_selection(trace) else { return };
    let remedies = may_compile.then(|| search_features(trace, dag, node, options, monitor));
    let misses = Patterns::load(trace, options, monitor).and_then(|patterns| {
        why_not(
            trace,
            Some(&patterns),
            &Question { dag, node, step: 0, instruction: None },
            monitor,
        )
    });
    // A lack of source is only a note, which Why not? has.
    let obstacles = remedies.iter().filter_map(|it| it.as_ref().err()).chain(misses.as_ref().err());
    let obstacles =
        obstacles.flat_map(Error::diagnostics).filter(|it| it.severity == Severity::Error);
    trace
        .diagnostics
        .extend(obstacles.map(|it| Diagnostic { severity: Severity::Note, ..it.clone() }));
    let Some(failure) = &mut std::sync::Arc::make_mut(&mut trace.recordings[dag]).failure else {
        return;
    };
    if let Some(Ok(remedies)) = remedies {
        failure.remedies = remedies;
    }
    if let Ok(answer) = misses {
        failure.attempts = answer.misses.into_iter().take(MISSES_KEPT).collect();
    }
}
