//! Which of the subtarget's features would select a node, or select it otherwise.
//!
//! The node's function is compiled again and again, with groups of features changed. Only a group
//! that makes a difference is looked into.

mod changes;
mod trial;

use dagscope_trace::{Error, FeatureChange, Monitor, NodeId, Settings, Text, Trace};

pub(crate) use self::changes::SubtargetFeature;
use self::changes::{Change, changes};
pub use self::trial::instruction_of;
use self::trial::{Outcome, Trials};
use crate::{Job, LlcOptions, flags};

/// Larger groups are fewer, but in them one feature more often hides what another does.
const GROUP_SIZE: usize = 24;

/// The least changes of features that make a difference to `node`, which is one of `dag`'s.
pub fn search_features(
    trace: &Trace,
    dag: usize,
    node: NodeId,
    options: &LlcOptions,
    monitor: &Monitor,
) -> Result<Vec<FeatureChange>, Error> {
    monitor.report("Trying other features", Some(0.0));
    let (trials, features) =
        Trials::new(Job::repeating(trace, options, monitor)?, trace, dag, node, monitor)?;
    let all = changes(&features);
    let found = search(&all, &|group| trials.run(&spelled(group)), monitor);
    if monitor.is_cancelled() {
        return Err(Error::new("the search for features was stopped"));
    }
    Ok(found
        .into_iter()
        .map(|(group, instruction)| FeatureChange { features: spelled(&group), instruction })
        .collect())
}

/// The flag that gives llc these features on top of those that the trace was made with.
pub fn flag_with(trace: &Trace, features: &str) -> String {
    let own = match &trace.source.settings {
        Some(Settings::Llc { flags, .. }) => &flags[..],
        _ => &[],
    };
    let values =
        (0..own.len()).filter(|at| flags::split(&own[*at]).is_some_and(|it| it.0 == "mattr"));
    let values =
        values.filter_map(|at| flags::split(&own[at])?.1.or(own.get(at + 1).map(String::as_str)));
    let mut all: Vec<&str> = Vec::new();
    for feature in
        values.chain([features]).flat_map(|list| list.split(',')).filter(|it| !it.is_empty())
    {
        all.retain(|earlier| *earlier != feature);
        all.push(feature);
    }
    format!("-mattr={}", all.join(","))
}

type Group<'a> = Vec<&'a Change>;
type Trial<'a> = dyn Fn(&[&Change]) -> Outcome + Sync + 'a;

fn spelled(group: &[&Change]) -> String {
    Vec::from_iter(group.iter().map(|change| change.flag.as_str())).join(",")
}

/// `all` has each change before any that brings it along.
fn search<'a>(all: &'a [Change], trial: &Trial<'_>, monitor: &Monitor) -> Vec<(Group<'a>, Text)> {
    let (on, off): (Group<'a>, Group<'a>) = all.iter().partition(|change| change.is_addition());
    let mut pending: Vec<Group<'a>> =
        on.chunks(GROUP_SIZE).chain(off.chunks(GROUP_SIZE)).rev().map(<[_]>::to_vec).collect();
    let (mut found, mut harmless, mut telling) =
        (Vec::<(Group<'a>, Text)>::new(), Vec::new(), Vec::new());
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    while !pending.is_empty() && !monitor.is_cancelled() {
        let left: usize = pending.iter().map(Vec::len).sum();
        monitor.report("Trying other features", Some(1.0 - left as f32 / all.len() as f32));
        let wave = pending.split_off(pending.len().saturating_sub(threads));
        let outcomes: Vec<Outcome> = std::thread::scope(|scope| {
            let running = Vec::from_iter(wave.iter().map(|group| scope.spawn(|| trial(group))));
            running.into_iter().map(|thread| thread.join().unwrap_or(Outcome::Broken)).collect()
        });
        for (group, outcome) in wave.into_iter().zip(outcomes) {
            match outcome {
                Outcome::Same => harmless.push(group),
                Outcome::Other(instruction) if group.len() == 1 => found.push((group, instruction)),
                Outcome::Broken if group.len() == 1 => {}
                outcome => {
                    let (first, second) = group.split_at(group.len() / 2);
                    pending.extend([second.to_vec(), first.to_vec()]);
                    telling.extend((outcome != Outcome::Broken).then_some(group));
                }
            }
        }
        let is_needless = |change: &Change| found.iter().any(|(least, _)| change.brings(least[0]));
        pending.iter_mut().for_each(|group| group.retain(|change| !is_needless(change)));
        pending.retain(|group| !group.is_empty());
    }

    let singles = Vec::from_iter(found.iter().map(|(group, _)| group[0]));
    let is_least =
        |change: &Change| singles.iter().all(|other| *other == change || !change.brings(other));
    found.retain(|(group, _)| is_least(group[0]));
    found.sort_by_key(|(group, _)| all.iter().position(|change| change == group[0]));
    if !found.iter().any(|(group, _)| group[0].is_addition()) && !monitor.is_cancelled() {
        let additions = |groups: Vec<Group<'a>>| {
            Vec::from_iter(groups.into_iter().filter(|group| group[0].is_addition()))
        };
        let joint = additions(telling).pop().or_else(|| accumulated(additions(harmless), trial));
        found.splice(0..0, joint.and_then(|group| least_of(&group, trial)));
    }
    found
}

/// Groups that do nothing alone, put together until they do something.
fn accumulated<'a>(mut groups: Vec<Group<'a>>, trial: &Trial<'_>) -> Option<Group<'a>> {
    groups.sort_by_key(|group| group[0].reach());
    let everything = groups.concat();
    match trial(&everything) {
        Outcome::Other(_) => return Some(everything),
        Outcome::Same => return None,
        Outcome::Broken => {}
    }
    let mut together = Group::new();
    for group in groups {
        let more = [together.clone(), group].concat();
        match trial(&more) {
            Outcome::Other(_) => return Some(more),
            Outcome::Same => together = more,
            Outcome::Broken => {}
        }
    }
    None
}

/// Cuts down a group that makes a difference: the shortest start of it that does ends in a change
/// that is needed, and the same goes for what is before that.
fn least_of<'a>(group: &[&'a Change], trial: &Trial<'_>) -> Option<(Group<'a>, Text)> {
    let (mut needed, mut rest) = (Group::new(), group);
    loop {
        if let Outcome::Other(instruction) = trial(&needed) {
            needed.reverse();
            return Some((needed, instruction));
        }
        let is_too_few = |count: &usize| {
            !matches!(trial(&[&rest[..*count], &needed].concat()), Outcome::Other(_))
        };
        let last = Vec::from_iter(1..=rest.len()).partition_point(is_too_few);
        needed.push(rest.get(last)?);
        rest = &rest[..last];
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    /// What is found among 200 features, of which `f150` implies `f7`, and how many trials it takes.
    fn searched(outcome: impl Fn(&dyn Fn(&str) -> bool) -> Outcome + Sync) -> (Vec<String>, usize) {
        let feature = |number: usize| SubtargetFeature {
            name: format!("f{number}"),
            is_on: number == 199,
            implies: Vec::from_iter((number == 150).then(|| "f7".to_owned())),
        };
        let (all, count) = (changes(&Vec::from_iter((0..200).map(feature))), AtomicUsize::new(0));
        let trial = |group: &[&Change]| {
            count.fetch_add(1, Ordering::Relaxed);
            outcome(&|flag| {
                group.iter().any(|it| it.flag == flag || (flag, &*it.flag) == ("+f7", "+f150"))
            })
        };
        let found = search(&all, &trial, &Monitor::default());
        (found.iter().map(|(group, _)| spelled(group)).collect(), count.into_inner())
    }

    fn when(differs: bool) -> Outcome {
        if differs { Outcome::Other("OTHER".into()) } else { Outcome::Same }
    }

    #[test]
    fn each_least_feature_is_found_in_few_trials_though_another_breaks_the_compile() {
        let (found, trials) = searched(|has| {
            if has("+f8") {
                Outcome::Broken
            } else {
                when(has("+f7") || has("+f90") || has("-f199"))
            }
        });
        assert_eq!(found, ["+f7", "+f90", "-f199"]);
        assert!(trials < 50, "{trials}");
    }

    #[test]
    fn features_that_are_needed_together_are_found_together() {
        assert_eq!(searched(|has| when(has("+f10") && has("+f120"))).0, ["+f10,+f120"]);
        assert_eq!(searched(|has| when(has("+f10") && has("+f11"))).0, ["+f10,+f11"]);
        assert_eq!(searched(|_| Outcome::Same).0, [""; 0]);
    }
}
