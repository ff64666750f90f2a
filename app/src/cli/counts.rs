//! `dagscope steps --count`

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use dagscope_analysis::query::{self, Grouping};
use dagscope_core::Options;
use dagscope_trace::Trace;
use serde_json::{Value, json};

use super::many::trace_all;
use super::messages::printable;
use super::outcome::{Outcome, Status};
use crate::wording::counted;

/// With more rows than this, each names only a few of its tests. JSON has them all.
const FEW_ROWS: usize = 3;
const TESTS_NAMED: usize = 3;

/// DAGs, each with some of its steps.
type Chosen = Vec<(usize, Vec<usize>)>;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum CountBy {
    Rule,
    Stage,
    Opcode,
    Function,
}

fn count(trace: &Trace, chosen: &Chosen, by: CountBy) -> Vec<(String, usize)> {
    let grouping = match by {
        CountBy::Rule => Grouping::Rule,
        CountBy::Stage => Grouping::Stage,
        CountBy::Opcode => Grouping::Opcode,
        CountBy::Function => Grouping::Function,
    };
    query::count(
        chosen.iter().map(|(dag, steps)| (&*trace.recordings[*dag], steps.as_slice())),
        grouping,
    )
}

pub fn of_trace(
    trace: &Trace,
    chosen: &Chosen,
    by: CountBy,
    as_json: bool,
    out: &mut dyn Write,
) -> io::Result<()> {
    let counts = count(trace, chosen, by);
    if as_json {
        let counts = counts.iter().map(|(name, steps)| json!({ "name": name, "steps": steps }));
        return writeln!(out, "{:#}", json!({ "counts": counts.collect::<Value>() }));
    }
    counts.iter().try_for_each(|(name, steps)| writeln!(out, "{steps:>8}  {}", printable(name)))
}

pub fn of_folder(
    root: &Path,
    options: &Options,
    by: CountBy,
    choose: &(dyn Fn(&Trace) -> Chosen + Sync),
    as_json: bool,
    out: &mut dyn Write,
) -> Outcome {
    let mut all: BTreeMap<String, BTreeMap<PathBuf, usize>> = BTreeMap::new();
    trace_all(
        root,
        options,
        |_, _, trace| Ok(count(trace, &choose(trace), by)),
        |test, counts| {
            counts.into_iter().for_each(|(name, steps)| {
                *all.entry(name).or_default().entry(test.clone()).or_default() += steps
            });
        },
    )?;
    let mut rows = Vec::from_iter(
        all.into_iter()
            .map(|(name, tests)| (tests.values().sum::<usize>(), name, Vec::from_iter(tests))),
    );
    rows.sort_by_key(|row| Reverse(row.0));
    rows.iter_mut().for_each(|(.., tests)| tests.sort_by_key(|(_, steps)| Reverse(*steps)));
    if as_json {
        let tests = |tests: &[(PathBuf, usize)]| {
            tests
                .iter()
                .map(|(file, steps)| json!({ "file": file.to_string_lossy(), "steps": steps }))
                .collect::<Value>()
        };
        let counts = rows
            .iter()
            .map(|(steps, name, own)| json!({ "name": name, "steps": steps, "tests": tests(own) }));
        writeln!(out, "{:#}", json!({ "counts": counts.collect::<Value>() }))?;
        return Ok(Status::Done);
    }
    for (steps, name, tests) in &rows {
        writeln!(out, "{steps:>8}  {}, in {}", printable(name), counted(tests.len(), "test"))?;
        for (file, steps) in
            tests.iter().take(if rows.len() > FEW_ROWS { TESTS_NAMED } else { usize::MAX })
        {
            writeln!(out, "{steps:>16}  {}", printable(&file.to_string_lossy()))?;
        }
    }
    Ok(Status::Done)
}
