//! Testing and proving problems, with a memory of those that have been seen.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use dagscope_semantics::program::{Example, Outcome, Problem};
use rustc_hash::FxHashMap;

/// The most results that are kept; some 50 MB.
const MAX_CACHED: usize = 1 << 20;

/// An SMT solver.
pub trait Solver: Sync {
    /// What it prints for a script of SMT-LIB; `None` if it fails or runs out of time.
    fn solve(&self, script: &str, limit: Duration) -> Option<String>;
    /// How long it may take over one step.
    fn time_limit(&self) -> Duration;
}

/// What a solver has made of a problem.
#[derive(Clone, Debug)]
pub(super) enum Proof {
    Proved,
    /// Its inputs, as our own evaluator finds them.
    Refuted(Example),
    Unknown,
}

/// Results by the structure of their problems. They serve every DAG of a trace.
#[derive(Default)]
pub(super) struct Decider<'a> {
    pub solver: Option<&'a dyn Solver>,
    tests: Mutex<FxHashMap<(u128, usize), Outcome>>,
    proofs: Mutex<FxHashMap<u128, Proof>>,
}

impl<'a> Decider<'a> {
    pub fn new(solver: Option<&'a dyn Solver>) -> Self {
        Self { solver, ..Self::default() }
    }

    /// Where fast-math allows another rounding, only inputs that need none can show a difference.
    pub fn test(&self, problem: &Problem, runs: usize) -> Outcome {
        cached(&self.tests, (problem.fingerprint(), runs), || match problem.test(runs).outcome {
            Outcome::Differs if problem.is_inexact() => {
                problem.test_without_rounding(runs / 4).outcome
            }
            outcome => outcome,
        })
    }

    pub fn prove(&self, problem: &Problem, deadline: Instant) -> Proof {
        let (Some(solver), Some(limit)) =
            (self.solver, deadline.checked_duration_since(Instant::now()))
        else {
            return Proof::Unknown;
        };
        cached(&self.proofs, problem.fingerprint(), || {
            let answer = solver.solve(&problem.script(), limit).unwrap_or_default();
            match answer.lines().next().map(str::trim) {
                Some("unsat") => Proof::Proved,
                Some("sat") => match problem.replay(&answer) {
                    example if example.outcome > Outcome::Agrees => Proof::Refuted(example),
                    _ => Proof::Unknown,
                },
                _ => Proof::Unknown,
            }
        })
    }
}

/// The lock is not held while `compute` runs, so two threads may both do the work.
fn cached<K: std::hash::Hash + Eq, V: Clone>(
    cache: &Mutex<FxHashMap<K, V>>,
    key: K,
    compute: impl FnOnce() -> V,
) -> V {
    let lock = || cache.lock().unwrap_or_else(PoisonError::into_inner);
    let known = lock().get(&key).cloned();
    known.unwrap_or_else(|| {
        let (value, mut cache) = (compute(), lock());
        if cache.len() == MAX_CACHED {
            cache.clear();
        }
        cache.insert(key, value.clone());
        value
    })
}
