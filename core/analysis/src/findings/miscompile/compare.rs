//! Whether a later state of a DAG does only what an earlier one allowed.

use std::cell::Cell;

use super::State;
use super::run::{Outcome, Write};
use super::test_case::TestCase;
use super::value::PartialValue;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Comparison {
    Same,
    Unsure,
    /// The earlier state is undefined on every set of inputs.
    Untested,
    /// The first set of inputs that shows it.
    Differs {
        case: u64,
    },
}

/// What certainly differs on one set of inputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Difference {
    /// By its index among the outputs.
    Output(usize),
    Branch,
    /// What each side wrote last to one byte, if it did.
    Memory(Option<Write>, Option<Write>),
}

/// Something differs, but not for certain.
#[derive(Clone, Copy, Debug)]
pub(super) struct Doubt;

pub(super) fn compare<'a>(
    before: &State,
    after: &State,
    cases: impl Iterator<Item = TestCase<'a>>,
    spent: &Cell<usize>,
) -> Comparison {
    let takers = |state: &State| {
        let described = |output: &super::tape::Output| {
            (output.node, state.tape.operations[output.value].ty.bits())
        };
        state.tape.outputs.iter().map(described).collect::<Vec<_>>()
    };
    if takers(before) != takers(after) {
        return Comparison::Unsure;
    }
    let (mut was_tested, mut differs) = (false, None);
    for case in cases {
        let expected = before.outcome(&case, spent);
        if expected.invalid {
            continue;
        }
        match differences(before, after, &case, spent) {
            Ok(found) if found.is_empty() => was_tested |= is_defined(expected),
            Ok(_) => differs = differs.or(Some(Comparison::Differs { case: case.number })),
            Err(Doubt) => return Comparison::Unsure,
        }
    }
    differs.unwrap_or(if was_tested { Comparison::Same } else { Comparison::Untested })
}

/// Poison agrees with everything, so a run that ends in it tests nothing.
fn is_defined(outcome: &Outcome) -> bool {
    let written = outcome.writes.iter().map(|write| &write.byte);
    !outcome.outputs.iter().chain(written).chain([&outcome.branch]).any(|value| value.poison)
}

/// One doubtful difference may explain all the others, so it cancels them.
pub(super) fn differences(
    before: &State,
    after: &State,
    case: &TestCase<'_>,
    spent: &Cell<usize>,
) -> Result<Vec<Difference>, Doubt> {
    let (old, new) = (before.outcome(case, spent), after.outcome(case, spent));
    let mut found = Vec::new();
    for (index, (old, new)) in old.outputs.iter().zip(&new.outputs).enumerate() {
        if differs(*old, *new)? {
            found.push(Difference::Output(index));
        }
    }
    if differs(old.branch, new.branch)? {
        found.push(Difference::Branch);
    }
    let is_same = |(old, new): (&Write, &Write)| {
        (old.address, old.epoch, old.byte) == (new.address, new.epoch, new.byte)
    };
    if old.writes.len() == new.writes.len() && old.writes.iter().zip(&new.writes).all(is_same) {
        return Ok(found);
    }
    for write in old.writes.iter().chain(&new.writes) {
        let (was, is) = (last_write(old, write), last_write(new, write));
        if write.on_stack && was.is_none() {
            // A temporary of the compiler's own.
            continue;
        }
        if write.byte.doubt != 0 && was.is_some() != is.is_some() {
            // It may be the other side's write to some other address, in disguise.
            return Err(Doubt);
        }
        let content = |written: Option<Write>| {
            written.map_or_else(|| PartialValue::exact(case.byte(write.address).into()), |w| w.byte)
        };
        if differs(content(was), content(is))? {
            let may_be_dead = write.on_stack && (is.is_none() || before.tape.ends_a_lifetime);
            if may_be_dead || before.tape.has_opaque_store || after.tape.has_opaque_store {
                return Err(Doubt);
            }
            found.push(Difference::Memory(was, is));
        }
    }
    Ok(found)
}

/// The last write to the byte that `like` writes, up to its time.
fn last_write(outcome: &Outcome, like: &Write) -> Option<Write> {
    let end = outcome
        .writes
        .partition_point(|write| (write.address, write.epoch) <= (like.address, like.epoch));
    outcome.writes[..end].last().filter(|write| write.address == like.address).copied()
}

fn differs(old: PartialValue, new: PartialValue) -> Result<bool, Doubt> {
    let changed = if old.poison { 0 } else { (old.bits ^ new.bits) & !old.open };
    match changed & !old.doubt & !new.doubt {
        0 if changed != 0 => Err(Doubt),
        certain => Ok(certain != 0),
    }
}
