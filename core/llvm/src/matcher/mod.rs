//! Which of a target's patterns selected a node, and why each of the others did not.
//!
//! The table comes from LLVM's source, and what happened in it from the probe or from a log. No
//! answer is given that the two do not bear out together.

mod facts;
mod generate;
mod lost_shape;
mod misses;
mod operation;
mod read;
mod replay;
mod spelling;
mod table;
#[cfg(test)]
mod tests;
mod words;

use std::path::Path;

use dagscope_trace::{
    Attempt, Dag, DagStage, Diagnostic, Error, FailureKind, Monitor, Node, NodeClass, NodeId,
    Recording, Step, Trace,
};

use self::facts::Site;
use self::generate::{Definitions, KNOWN_VERSIONS};
pub use self::lost_shape::LostShape;
use self::misses::{Misses, subtarget_answers};
pub use self::read::read_table;
use self::replay::{Replay, Witness, branches_for, replay};
use self::table::{Pattern, Subject, Table};
use crate::find::locate;
use crate::{Llc, LlcOptions, LlvmSource};

/// `SelectCodeCommon` deals with these before it looks at the table.
const BEFORE_THE_TABLE: [&str; 13] = [
    "Assert",
    "undef",
    "poison",
    "freeze",
    "inlineasm",
    "read_register",
    "write_register",
    "fake_use",
    "arith_fence",
    "membarrier",
    "stackmap",
    "patchpoint",
    "convergencectrl",
];
/// How many of a trace's selections are replayed to see whether a table is the right one.
const SELECTIONS_TRIED: usize = 40;
const MAX_MISSES: usize = 200;

/// What selected a node.
#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    Pattern(Attempt),
    /// A pattern did, and it is not known which.
    Table,
    /// The target's C++, before the table was tried.
    TargetCode,
    /// The C++ that all targets share.
    CommonCode,
    /// Nothing could.
    Failed,
    /// The source of the trace does not tell.
    Unknown,
}

impl Choice {
    /// As far as it is known without the table. `None` if this step selects no node.
    pub fn of(trace: &Trace, recording: &Recording, step: usize) -> Option<Self> {
        let own = recording.step(step).filter(|_| *recording.stage_of(step) == DagStage::Select)?;
        let subject = own.subject?;
        let failure = recording.failure.as_ref().filter(|_| step + 1 == recording.step_count());
        if let Some(failure) = failure.filter(|failure| failure.step.is_none()) {
            return (failure.kind == FailureKind::CannotSelect).then_some(Self::Failed);
        }
        let before =
            own.edit_of(subject)?.before().filter(|node| node.class() != NodeClass::Machine)?;
        let starts = |start: &&str| {
            before.opcode().get(..start.len()).is_some_and(|it| it.eq_ignore_ascii_case(start))
        };
        Some(match own.detail.as_deref().and_then(Witness::of) {
            Some(_) if BEFORE_THE_TABLE.iter().any(starts) => Self::CommonCode,
            Some(_) => Self::Table,
            None if trace.source.facts.matcher_checksum.is_some() => Self::TargetCode,
            None => Self::Unknown,
        })
    }

    /// Its name in JSON.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Pattern(_) | Self::Table => "pattern",
            Self::TargetCode | Self::CommonCode => "c++",
            Self::Failed => "nothing",
            Self::Unknown => "unknown",
        }
    }

    /// `None` where there is nothing to say but what a pattern's own name and text do.
    pub fn sentence(&self) -> Option<&'static str> {
        Some(match self {
            Self::Table => "One of the target's patterns selected it; which one is not known.",
            Self::TargetCode => {
                "The target's C++ selected it, before the table of patterns was tried."
            }
            Self::CommonCode => "LLVM's own C++ selects such a node, with no pattern.",
            Self::Failed => "No pattern matches it.",
            Self::Pattern(_) | Self::Unknown => return None,
        })
    }
}

/// All that is known of the selection of one node.
#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    pub choice: Choice,
    /// The nearest first, each with its distance.
    pub misses: Vec<(u32, Attempt)>,
    /// How many more there are.
    pub unlisted: usize,
}

/// The patterns of one trace's target.
#[derive(Debug)]
pub struct Patterns {
    table: Table,
}

impl Patterns {
    /// From this distance on, a miss may be for another shape.
    pub const ANOTHER_SHAPE: u32 = misses::WRONG_CONSTANT;

    /// The error says what is missing, or why the source cannot be this trace's.
    pub fn load(trace: &Trace, options: &LlcOptions, monitor: &Monitor) -> Result<Self, Error> {
        let source = LlvmSource::find(options, monitor)?;
        let Some(root) = source.root() else {
            let message = "with LLVM's source, this names the pattern that won and the check that stopped each of the others";
            let help = "use an llc in its build tree, or name the source with --llvm-source, or under Engine in the window";
            return Err(Diagnostic {
                severity: dagscope_trace::Severity::Note,
                ..Diagnostic::error(message).with_help(help)
            }
            .into());
        };
        let made_by = trace.source.facts.llvm_version;
        let major = source.major_version().or(made_by).ok_or_else(|| {
            Error::new(format!("{} does not say which LLVM it is", root.display()))
        })?;
        if let Some(own) = made_by.filter(|own| *own != major) {
            return Err(stranger(root, trace, &format!("it is LLVM {major}, and not {own}")));
        } else if !KNOWN_VERSIONS.contains(&major) {
            let (first, last) = KNOWN_VERSIONS.into_inner();
            return Err(Error::new(format!(
                "the matcher's table of LLVM {major} cannot be read; those of {first} to {last} can"
            )));
        }
        let triple = &trace.source.target;
        let definitions = source
            .target_folder(&target_hint(trace))
            .and_then(|folder| Definitions::of(root, &folder, triple));
        let definitions = definitions.ok_or_else(|| {
            Error::new(format!("{} has no patterns for this target", root.display()))
        })?;
        let own = Llc::find(options, monitor)
            .ok()
            .filter(|llc| llc.version.major == major)
            .and_then(|llc| llc.tblgen());
        let tblgen = own
            .or_else(|| locate(Path::new(&format!("llvm-tblgen-{major}"))))
            .ok_or_else(|| {
                Diagnostic::error(format!(
                    "the llvm-tblgen of LLVM {major} is neither beside llc nor on PATH"
                ))
                .with_help(format!(
                    "build it (ninja llvm-tblgen), or on Debian or Ubuntu: apt install llvm-{major}"
                ))
            })?;
        let patterns = Self { table: definitions.table(&tblgen, major, monitor)? };
        if !patterns.belong_to(trace) {
            return Err(stranger(
                root,
                trace,
                "its patterns differ from those that llc was built with",
            ));
        }
        Ok(patterns)
    }

    /// A log has no checksum, and an edit that keeps a pattern's size keeps the checksum.
    fn belong_to(&self, trace: &Trace) -> bool {
        if trace
            .source
            .facts
            .matcher_checksum
            .is_some_and(|sum| sum != 0 && sum != self.table.checksum)
        {
            return false;
        }
        let steps = trace.recordings.iter().flat_map(|recording| {
            let selecting =
                recording.stage(DagStage::Select).map_or(0..0, |span| span.steps.clone());
            selecting
                .filter(|step| Choice::of(trace, recording, *step) == Some(Choice::Table))
                .map(move |step| (recording, step))
        });
        let outcomes = steps.take(SELECTIONS_TRIED).map(|(recording, step)| {
            self.choice(trace, recording, step, &recording.dag_before(step))
        });
        let (unknown, known): (Vec<_>, Vec<_>) =
            outcomes.partition(|choice| *choice == Some(Choice::Table));
        unknown.len() <= 2 + known.len()
    }

    /// As [`Choice::of`], with the pattern. `before` is the DAG before the step.
    pub fn choice(
        &self,
        trace: &Trace,
        recording: &Recording,
        step: usize,
        before: &Dag,
    ) -> Option<Choice> {
        let (choice, own) = (Choice::of(trace, recording, step)?, recording.step(step)?);
        let site = Site::new(before, own.subject?, &trace.source.facts);
        let winner =
            self.replayed(&choice, own, &site).and_then(|replay| self.winner(&replay, &site));
        Some(winner.map_or(choice, Choice::Pattern))
    }

    /// With `instruction`, only the misses that would make it.
    pub fn selection(
        &self,
        trace: &Trace,
        recording: &Recording,
        step: usize,
        instruction: Option<&str>,
    ) -> Option<Selection> {
        self.selection_in(
            trace,
            recording,
            (step, &recording.dag_before(step)),
            &self.making(instruction),
        )
    }

    fn selection_in(
        &self,
        trace: &Trace,
        recording: &Recording,
        (step, before): (usize, &Dag),
        is_wanted: &dyn Fn(&Pattern) -> bool,
    ) -> Option<Selection> {
        let (mut choice, own) = (Choice::of(trace, recording, step)?, recording.step(step)?);
        let site = Site::new(before, own.subject?, &trace.source.facts);
        let replay = self.replayed(&choice, own, &site);
        let siblings = trace.recordings.iter().filter(|other| other.function == recording.function);
        let misses = Misses::new(
            &self.table,
            &site,
            replay.as_ref(),
            subtarget_answers(siblings.map(|it| &**it)),
        );
        let untried = match choice {
            Choice::TargetCode | Choice::CommonCode => {
                "C++ selected the node before the table was tried"
            }
            _ => "no check is known to have failed",
        };
        let (nearest, all) = misses.nearest(is_wanted, untried, MAX_MISSES);
        if let Some(winner) = replay.as_ref().and_then(|replay| self.winner(replay, &site)) {
            choice = Choice::Pattern(winner);
        }
        Some(Selection { choice, unlisted: all - nearest.len(), misses: nearest })
    }

    /// The step of this DAG at which a pattern for `instruction` won, or else came nearest.
    pub fn nearest_step(
        &self,
        trace: &Trace,
        recording: &Recording,
        instruction: &str,
        monitor: &Monitor,
    ) -> Option<(u32, usize)> {
        let is_wanted = self.making(Some(instruction));
        let mut shapes = lost_shape::shapes(&self.table, &is_wanted);
        shapes.dedup_by(|one, other| one.has_the_root_of(other));
        let steps = recording.stage(DagStage::Select)?.steps.clone();
        let (mut dag, mut nearest) = (recording.dag_before(steps.start), None::<(u32, usize)>);
        for (index, step) in recording.steps_in(steps).take_while(|_| !monitor.is_cancelled()) {
            if step
                .subject
                .is_some_and(|id| shapes.iter().any(|shape| shape.may_begin_at(&dag, id)))
                && let Some(selection) =
                    self.selection_in(trace, recording, (index, &dag), &is_wanted)
            {
                let has_won = matches!(&selection.choice, Choice::Pattern(it) if it.name.eq_ignore_ascii_case(instruction));
                let distance = if has_won {
                    Some(0)
                } else {
                    selection.misses.first().map(|(distance, _)| *distance)
                };
                nearest =
                    nearest.into_iter().chain(distance.map(|distance| (distance, index))).min();
            }
            dag.apply(step);
        }
        nearest
    }

    /// The step before selection that took away the last shape which a pattern for `instruction`
    /// wants, among the nodes that `is_meant`.
    pub fn lost_shape(
        &self,
        trace: &Trace,
        recording: &Recording,
        instruction: &str,
        is_meant: &dyn Fn(NodeId) -> bool,
        monitor: &Monitor,
    ) -> Option<LostShape> {
        let shapes = lost_shape::shapes(&self.table, &self.making(Some(instruction)));
        lost_shape::find(&self.table, &shapes, (recording, &trace.source.facts), is_meant, monitor)
    }

    pub fn can_make(&self, instruction: &str) -> bool {
        self.table.patterns.iter().any(self.making(Some(instruction)))
    }

    /// The patterns that make an instruction of this name; if there are none, of a name that has it.
    fn making(&self, instruction: Option<&str>) -> impl Fn(&Pattern) -> bool {
        let wanted = instruction.map(str::to_ascii_lowercase);
        let is_exact = |names: &str, wanted: &str| {
            names.split(' ').any(|name| name.eq_ignore_ascii_case(wanted))
        };
        let any_is_exact = wanted.as_ref().is_some_and(|it| {
            self.table.patterns.iter().any(|pattern| is_exact(self.table.text(pattern.made), it))
        });
        move |pattern| match (&wanted, self.table.text(pattern.made)) {
            (None, _) => true,
            (Some(wanted), names) if any_is_exact => is_exact(names, wanted),
            (Some(wanted), names) => names.to_ascii_lowercase().contains(wanted),
        }
    }

    fn replayed(&self, choice: &Choice, step: &Step, site: &Site<'_>) -> Option<Replay> {
        let witness = step.detail.as_deref().and_then(Witness::of);
        let is_outcome = |pattern: Option<&Pattern>| match pattern {
            Some(pattern) => {
                *choice == Choice::Table && has_made(step, site.dag, self.table.text(pattern.made))
            }
            None => *choice == Choice::Failed,
        };
        let has_patterns = !branches_for(&self.table, site).is_empty();
        replay(&self.table, site, &witness.filter(|_| has_patterns)?, is_outcome)
    }

    fn winner(&self, replay: &Replay, site: &Site<'_>) -> Option<Attempt> {
        match self.table.subject(replay.winner?) {
            Subject::Pattern(pattern) => Some(Attempt {
                matched: replay.covered(&self.table, site),
                ..words::pattern_attempt(&self.table, pattern, site)
            }),
            Subject::Check(_) => None,
        }
    }
}

/// Whether the step has made the last of these instructions, or has found its twin in the DAG. With
/// none, whether it has made none.
fn has_made(step: &Step, before: &Dag, instructions: &str) -> bool {
    let is_new = |edit: &&dagscope_trace::Edit| {
        edit.before().map(Node::opcode) != edit.after().map(Node::opcode)
    };
    let mut made = step
        .edits()
        .iter()
        .filter(is_new)
        .filter_map(|edit| edit.after())
        .filter(|node| node.class() == NodeClass::Machine);
    let twins = step.replacements().iter().filter_map(|replaced| before.node(replaced.new.node));
    match instructions.rsplit(' ').next().filter(|last| !last.is_empty()) {
        Some(last) => made.chain(twins).any(|node| node.opcode() == last),
        None => made.next().is_none(),
    }
}

/// The triple, or for a log that has none the namespace of the target's nodes.
fn target_hint(trace: &Trace) -> String {
    let edits =
        trace.recordings.iter().flat_map(|recording| recording.steps()).flat_map(Step::edits);
    let namespace = || {
        edits
            .filter_map(|edit| edit.after()?.opcode().split_once("ISD::"))
            .map(|it| it.0)
            .find(|it| !it.is_empty())
    };
    match &*trace.source.target {
        "" => namespace().unwrap_or_default().to_ascii_lowercase(),
        triple => triple.to_owned(),
    }
}

fn stranger(root: &Path, trace: &Trace, why: &str) -> Error {
    Diagnostic::error(format!(
        "{} is not the source of {}: {why}",
        root.display(),
        trace.source.title
    ))
    .with_help("name the source that it was built from; after an edit, build llc again")
    .into()
}
