//! Random programs give on every target what they give under lli.

use std::ops::Range;

use dagscope_core::Input;

use crate::generator::{Program, RUNS};
use crate::machine::{Machine, TARGETS};
use crate::reference::{Results, by_lli};
use crate::tools::own;

/// What lli gave for the first seeds, a line each.
const STORED: &str = include_str!("random-results.txt");
const STORED_SEEDS: Range<u64> = 0..20;

const PROGRAMS_PER_LLI_RUN: u64 = 250;

/// What went wrong, for each target on which something did.
fn mismatches(seed: u64, expected: &Results) -> Vec<String> {
    let program = Program::new(seed, false);
    let input = Input::text(format!("{}.ll", program.entry), &program.text);
    let attempt = |target: &str| {
        let machine = Machine::new(&input, target)?;
        let expected = expected[usize::from(target == "ppc-spe")];
        for (arguments, expected) in program.arguments.iter().zip(expected) {
            let result = machine.run(&program.entry, arguments)?;
            if result != u64::from(expected) {
                return Err(format!("{arguments:?} gives {result}, not {expected}"));
            }
        }
        Ok(())
    };
    let failures = TARGETS.into_iter().filter_map(|target| {
        let outcome = std::panic::catch_unwind(|| attempt(target));
        let cause = outcome.unwrap_or_else(|_| Err("panicked".to_owned())).err()?;
        let diagnose = || Machine::checked(&input, target).err().filter(|found| *found != cause);
        let guilty = std::panic::catch_unwind(diagnose).ok().flatten().unwrap_or_default();
        let path = format!("{}/{}", env!("CARGO_TARGET_TMPDIR"), input.name());
        std::fs::write(&path, &program.text).unwrap();
        Some(format!(
            "{path} ({} lines) on {target}: {cause} {guilty}",
            program.text.lines().count()
        ))
    });
    failures.collect()
}

fn assert_none(failures: &[String]) {
    assert!(failures.is_empty(), "{} failures:\n{}", failures.len(), failures.join("\n"));
}

fn stored() -> Vec<Results> {
    let numbers: Vec<u32> = STORED.split_whitespace().map(|word| word.parse().unwrap()).collect();
    numbers.as_chunks::<RUNS>().0.as_chunks::<2>().0.to_vec()
}

#[test]
fn the_first_programs_give_their_stored_results() {
    let stored = stored();
    assert_eq!(stored.len(), STORED_SEEDS.count());
    let failures =
        STORED_SEEDS.zip(&stored).flat_map(|(seed, expected)| mismatches(seed, expected));
    assert_none(&failures.collect::<Vec<String>>());
}

/// After a change to the generator, this rewrites the file and fails once.
#[test]
#[ignore = "needs lli-22"]
fn the_stored_results_are_those_of_lli() {
    let results = by_lli(STORED_SEEDS);
    if results != stored() {
        let line = |results: &Results| {
            let numbers: Vec<String> = results.as_flattened().iter().map(u32::to_string).collect();
            numbers.join(" ") + "\n"
        };
        std::fs::write(own("random-results.txt"), results.iter().map(line).collect::<String>())
            .unwrap();
        panic!("random-results.txt was out of date, and is rewritten");
    }
}

/// The seeds that `DAGSCOPE_SEEDS=FIRST..END` chooses, or else the first `count`.
fn seeds(count: u64) -> Range<u64> {
    let Ok(seeds) = std::env::var("DAGSCOPE_SEEDS") else { return 0..count };
    let (first, end) = seeds.split_once("..").expect("DAGSCOPE_SEEDS is FIRST..END");
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
#[ignore = "needs a release build"]
fn the_miscompile_check_raises_no_false_alarm() {
    let alarms = seeds(120).zip(TARGETS.into_iter().cycle()).filter_map(|(seed, target)| {
        let input = Input::text("random.ll", &Program::new(seed, false).text);
        Machine::checked(&input, target).err().map(|alarm| format!("{seed} on {target}: {alarm}"))
    });
    assert_none(&alarms.collect::<Vec<String>>());
}

#[test]
#[ignore = "needs lli-22"]
fn many_programs_agree_with_lli() {
    let Range { start: first, end } = seeds(500);
    let mut failures = Vec::new();
    for start in (first..end).step_by(PROGRAMS_PER_LLI_RUN as usize) {
        let batch = start..end.min(start + PROGRAMS_PER_LLI_RUN);
        for (seed, expected) in batch.clone().zip(by_lli(batch)) {
            failures.extend(mismatches(seed, &expected));
        }
    }
    assert_none(&failures);
}
