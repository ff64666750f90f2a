//! The functions whose assembly differs between two runs.

use std::cell::LazyCell;

use dagscope_passes::assembly::{self, Listing, comparable};
use dagscope_passes::{Hunk, Mark, hunks};
use dagscope_trace::{FileRole, OutputKind, Text, Trace};
use rustc_hash::{FxHashMap, FxHashSet};

/// How many lines are kept around a change.
const CONTEXT: usize = 2;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AssemblyChange {
    pub function: Text,
    /// In each run.
    pub instructions: [usize; 2],
    /// The changes and their surroundings. `None` stands for lines that are left out.
    pub lines: Vec<Option<(Mark, String)>>,
}

impl AssemblyChange {
    pub fn growth(&self) -> isize {
        self.instructions[1].cast_signed() - self.instructions[0].cast_signed()
    }
}

/// Those that either run has a DAG or passes of, in order.
pub fn functions_of<'a>(a: &'a Trace, b: &'a Trace) -> Vec<&'a str> {
    let names = [a, b].into_iter().flat_map(|trace| {
        trace
            .recordings
            .iter()
            .map(|it| &*it.function)
            .chain(trace.passes.iter().map(|it| &*it.function))
    });
    let mut seen = FxHashSet::default();
    names.filter(|name| seen.insert(*name)).collect()
}

/// `None` unless both runs have their assembly.
pub fn changed_assembly(a: &Trace, b: &Trace) -> Option<Vec<AssemblyChange>> {
    if a.output(OutputKind::Assembly)? == b.output(OutputKind::Assembly)? {
        return Some(Vec::new());
    }
    let (own, others) = (listings(a)?, listings(b)?);
    let mut places: FxHashMap<&str, &Listing<'_>> =
        others.iter().map(|(name, listing)| (*name, listing)).collect();
    let absent = Listing::default();
    let mut pairs = Vec::from_iter(
        own.iter()
            .map(|(name, listing)| (*name, [listing, places.remove(name).unwrap_or(&absent)])),
    );
    pairs.extend(
        others
            .iter()
            .filter(|(name, _)| places.contains_key(name))
            .map(|(name, listing)| (*name, [&absent, listing])),
    );
    Some(pairs.into_iter().filter_map(|(name, both)| change(name, both)).collect())
}

fn listings(trace: &Trace) -> Option<Vec<(&str, Listing<'_>)>> {
    let defined = LazyCell::new(|| {
        let ir = trace.file_with_role(FileRole::Ir).map_or("", |ir| &ir.text);
        let definitions = ir.lines().filter_map(|line| {
            line.trim_start().strip_prefix("define ")?.split_once('@')?.1.split('(').next()
        });
        FxHashSet::from_iter(definitions.map(|name| name.trim_matches(['"', ' '])))
    });
    Some(assembly::listings(trace.output(OutputKind::Assembly)?, &|name| defined.contains(name)))
}

fn change(function: &str, [a, b]: [&Listing<'_>; 2]) -> Option<AssemblyChange> {
    if a.lines == b.lines {
        return None;
    }
    let differing = hunks(
        a.lines.iter().map(|line| comparable(line)),
        b.lines.iter().map(|line| comparable(line)),
    );
    let marked = |mark: Mark, lines: &[&str]| {
        Vec::from_iter(lines.iter().map(|line| Some((mark, line.trim_end().to_owned()))))
    };
    let (mut lines, mut next) = (Vec::new(), 0);
    for Hunk { before, after } in &differing {
        let (kept, tail) =
            (&b.lines[next..after.start], if lines.is_empty() { 0 } else { CONTEXT });
        if kept.len() > tail + CONTEXT {
            lines.extend(
                marked(Mark::Kept, &kept[..tail]).into_iter().chain((tail > 0).then_some(None)),
            );
            lines.extend(marked(Mark::Kept, &kept[kept.len() - CONTEXT..]));
        } else {
            lines.extend(marked(Mark::Kept, kept));
        }
        lines.extend(marked(Mark::Removed, &a.lines[before.clone()]));
        lines.extend(marked(Mark::Added, &b.lines[after.clone()]));
        next = after.end;
    }
    lines.extend(marked(Mark::Kept, &b.lines[next..b.lines.len().min(next + CONTEXT)]));
    (!differing.is_empty()).then(|| AssemblyChange {
        function: function.into(),
        instructions: [a.instructions, b.instructions],
        lines,
    })
}
