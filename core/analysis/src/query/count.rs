//! Counting steps, to explain a slow compile.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use dagscope_trace::{Node, Recording};

use super::with_subjects;

/// What steps are counted by.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grouping {
    /// The name of the step's cause.
    Rule,
    Stage,
    /// The opcode of the node it was about.
    Opcode,
    /// The function being compiled.
    Function,
}

/// Counts the given steps of each recording, the commonest group first. The indices must rise, as
/// those from [`super::StepQuery::find`] do.
pub fn count<'a>(
    steps: impl IntoIterator<Item = (&'a Recording, &'a [usize])>,
    grouping: Grouping,
) -> Vec<(String, usize)> {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    for (recording, wanted) in steps {
        let chosen =
            with_subjects(recording).filter(|(index, ..)| wanted.binary_search(index).is_ok());
        for (index, step, subject) in chosen {
            let group = match grouping {
                Grouping::Rule => &step.cause.name,
                Grouping::Stage => recording.stage_of(index).name(),
                Grouping::Opcode => subject.map_or("(no node)", Node::opcode),
                Grouping::Function => &recording.function,
            };
            *counts.entry(group).or_default() += 1;
        }
    }
    let mut counts: Vec<(String, usize)> =
        counts.into_iter().map(|(group, count)| (group.to_owned(), count)).collect();
    counts.sort_by_key(|(_, count)| Reverse(*count));
    counts
}
