//! Finding the pass, and in it the combine, with which the user's own test begins to fail.

mod trial;

use dagscope_trace::{Error, Monitor, Text, Trace};

use self::trial::{Answer, Trials};
use crate::probe_run::run_watched;
use crate::{Job, LlcOptions, Probe};

/// So many neighbours of a compile that cannot be judged are tried in its place.
const MAX_SKIPS: usize = 24;

pub enum Bisection {
    Found(Box<Bisected>),
    /// Why there is no culprit, in a sentence.
    Inconclusive(&'static str),
}

#[derive(Default)]
pub struct Bisected {
    /// `None` if the culprit is a combine that runs even with every optional pass off.
    pub pass: Option<BisectedPass>,
    /// The combine, as a recording of the trace and a step.
    pub step: Option<(usize, usize)>,
    /// The flags of the last good compile and of the first bad one.
    pub good: Vec<String>,
    pub bad: Vec<String>,
    /// What the answer falls short of.
    pub notes: Vec<&'static str>,
    pub tests: usize,
}

#[derive(Clone, Debug)]
pub struct BisectedPass {
    pub name: String,
    pub function: Option<Text>,
    /// How many times it has run on that function before.
    pub instance: usize,
}

impl BisectedPass {
    pub fn is_selection(&self) -> bool {
        self.name.ends_with("isel") || self.name.ends_with("instruction-selection")
    }
}

const NOT_REPEATABLE: &str = "The test is not repeatable: it gave two answers for the same code.";

/// `test` is a program and its arguments. It must be the user's own, and never come from a file.
pub fn bisect(
    trace: &Trace,
    test: &[String],
    options: &LlcOptions,
    monitor: &Monitor,
) -> Result<Bisection, Error> {
    let job = &Job::repeating(trace, options, monitor)?;
    let mut trials = Trials { job, test, monitor, count: 0 };
    match [trials.judge(&[])?, trials.judge(&[])?] {
        [Answer::Bad, Answer::Bad] => {}
        [Answer::Good, Answer::Good] => {
            return Ok(Bisection::Inconclusive(
                "The test passes on the whole compile, so there is nothing to find.",
            ));
        }
        [Answer::Skip, Answer::Skip] => {
            return Ok(Bisection::Inconclusive(
                "llc fails on the whole compile, or the test skips it.",
            ));
        }
        _ => return Ok(Bisection::Inconclusive(NOT_REPEATABLE)),
    }
    let mut found = Bisected { bad: vec![limit(0)], ..Bisected::default() };
    let passes = trials.optional_passes()?;
    match search(&mut trials, passes.len(), &|count| vec![limit(count as i64)], &mut found)? {
        Search::Between(count) => {
            let (own, earlier) = (&passes[count - 1], &passes[..count - 1]);
            let instance = earlier
                .iter()
                .filter(|it| it.name == own.name && it.function == own.function)
                .count();
            found.pass = Some(BisectedPass { instance, ..own.clone() });
        }
        Search::BadFromTheStart => {}
        Search::NotRepeatable => return Ok(Bisection::Inconclusive(NOT_REPEATABLE)),
    }
    if found.pass.as_ref().is_none_or(BisectedPass::is_selection) {
        let with_pass = found.bad.clone();
        let flags = |count: usize| [&with_pass[..], &[combines(count)]].concat();
        let visits = trials.combiner_visits(&with_pass)?;
        match visits.map(|visits| search(&mut trials, visits, &flags, &mut found)).transpose()? {
            Some(Search::Between(_)) => found.step = step_of(trace, job, &found, monitor)?,
            Some(Search::NotRepeatable) => return Ok(Bisection::Inconclusive(NOT_REPEATABLE)),
            _ if found.pass.is_none() => {
                return Ok(Bisection::Inconclusive(
                    "The test fails with everything off that llc can leave out: the fault is in a pass that always runs, in the input, or in the test.",
                ));
            }
            Some(Search::BadFromTheStart) => found.notes.push("the test also fails with every combine off, so no combine is to blame"),
            None => found.notes.push("this llc has no `dagcombine` counter, so the combine is not known; LLVM 22 has one, as do builds with assertions"),
        }
    }
    found.tests = trials.count;
    Ok(Bisection::Found(Box::new(found)))
}

fn limit(passes: i64) -> String {
    format!("-opt-bisect-limit={passes}")
}

/// Lets the combiner work on its first `count` nodes. No range is empty, so one that is never reached stands in.
fn combines(count: usize) -> String {
    match count {
        0 => format!("-debug-counter=dagcombine={}", i32::MAX),
        1 => "-debug-counter=dagcombine=0".to_owned(),
        _ => format!("-debug-counter=dagcombine=0-{}", count - 1),
    }
}

enum Search {
    /// The compile is bad with so many, and good with fewer.
    Between(usize),
    BadFromTheStart,
    NotRepeatable,
}

/// `flags` leave all but the first few out, of `all`, with which the compile is bad.
fn search(
    trials: &mut Trials<'_>,
    all: usize,
    flags: &dyn Fn(usize) -> Vec<String>,
    found: &mut Bisected,
) -> Result<Search, Error> {
    let start = trials.judge(&flags(0))?;
    if start == Answer::Bad || all == 0 {
        return Ok(if trials.judge(&flags(0))? == start {
            Search::BadFromTheStart
        } else {
            Search::NotRepeatable
        });
    }
    let (mut good, mut bad) = (0_usize, all);
    'halving: while bad - good > 1 {
        let middle = good.midpoint(bad);
        // Compiles that fail come in stretches, so the distance doubles.
        let others = (0..MAX_SKIPS / 2)
            .flat_map(|power| [middle.saturating_sub(1 << power), middle + (1 << power)]);
        for count in
            [middle].into_iter().chain(others).filter(move |count| (good + 1..bad).contains(count))
        {
            match trials.judge(&flags(count))? {
                Answer::Good => good = count,
                Answer::Bad => bad = count,
                Answer::Skip => continue,
            }
            continue 'halving;
        }
        found.notes.push("the compiles between the good and the bad one could not be judged, so the culprit may come earlier");
        break;
    }
    match [trials.judge(&flags(good))?, trials.judge(&flags(bad))?] {
        [Answer::Good, Answer::Bad] => {}
        [Answer::Skip, Answer::Bad] if good == 0 && start == Answer::Skip => {
            return Ok(Search::BadFromTheStart);
        }
        _ => return Ok(Search::NotRepeatable),
    }
    (found.good, found.bad) = (flags(good), flags(bad));
    Ok(Search::Between(bad))
}

/// Up to the culprit the good compile takes the trace's own steps, so that is the first that it lacks.
fn step_of(
    trace: &Trace,
    job: &Job,
    found: &Bisected,
    monitor: &Monitor,
) -> Result<Option<(usize, usize)>, Error> {
    if found.pass.is_none() {
        return Ok(None);
    }
    monitor.report("Looking for the step", None);
    let probe = Probe::get(&job.llc, monitor).map_err(|obstacle| *obstacle)?;
    let good = Job { flags: [&job.flags[..], &found.good].concat(), ..job.clone() };
    let good = run_watched(&good, &probe, &mut |_| false, monitor)??;
    Ok(trace.recordings.iter().zip(&good.recordings).enumerate().find_map(|(dag, (own, other))| {
        let is_lacking = |step: &usize| {
            other.step(*step).map(|it| &it.edits) != own.step(*step).map(|it| &it.edits)
        };
        Some((dag, (0..own.step_count()).find(is_lacking)?))
    }))
}
