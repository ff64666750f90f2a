//! How much of the corpus the check for miscompiles can judge, and that it accuses none of it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use dagscope_core::{Input, Monitor, Options, open};
use dagscope_corpus::modules;
use dagscope_trace::{DagStage, Trace};

use crate::kinds;

/// Prints the share of steps that were checked, and the commonest of the others.
fn percent_checked(runs: impl Iterator<Item = (PathBuf, Options)>) -> usize {
    let (mut inputs, mut checked, mut all) = (0, 0, 0);
    let mut left_out: BTreeMap<String, usize> = BTreeMap::new();
    for (path, options) in runs {
        let trace = open(&Input::File(path.clone()), &options, &Monitor::default()).unwrap();
        assert_eq!(kinds(&trace), [""; 0], "{}", path.display());
        inputs += 1;
        checked += trace.checks.checked;
        all += trace.checks.checked + trace.checks.unchecked;
        unchecked_steps(&trace).for_each(|name| *left_out.entry(name).or_default() += 1);
    }
    let mut left_out: Vec<(String, usize)> = left_out.into_iter().collect();
    left_out.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    left_out.truncate(8);
    println!("{inputs} modules: {checked} of {all} steps checked. Most left out: {left_out:?}");
    100 * checked / all
}

fn unchecked_steps(trace: &Trace) -> impl Iterator<Item = String> {
    trace.recordings.iter().enumerate().flat_map(move |(dag, recording)| {
        let steps = recording.steps().enumerate();
        let rewrites = steps.filter(|(index, step)| {
            *recording.stage_of(*index) != DagStage::Build && !step.edits().is_empty()
        });
        rewrites
            .filter(move |(index, _)| !trace.checks.has_passed(dag, *index))
            .map(|(_, step)| step.cause.name.to_string())
    })
}

#[test]
#[ignore = "slow unless optimised"]
fn most_steps_of_the_built_in_pipeline_are_checked() {
    let runs = modules().into_iter().filter_map(|(path, _)| {
        let target = match path.parent()?.file_name()?.to_str()? {
            "powerpc" => "ppc-spe",
            name @ ("aarch64" | "avr" | "riscv32" | "xcore") => name,
            _ => return None,
        };
        let mut options = Options::default();
        options.builtin.target = Some(target.to_owned());
        Some((path, options))
    });
    assert!(percent_checked(runs) >= 90);
}

#[test]
#[ignore = "needs llc-22"]
fn over_half_of_llcs_steps_are_checked() {
    let runs = modules().into_iter().map(|(path, flags)| {
        let mut options = Options::default();
        options.llc.path = Some("llc-22".into());
        options.llc.flags = flags.iter().map(|flag| (*flag).to_owned()).collect();
        (path, options)
    });
    assert!(percent_checked(runs) >= 55);
}
