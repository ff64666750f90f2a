//! Where an instruction came from, and what became of it.

use dagscope_trace::{CodeForm, FunctionPasses, Origin};
use rustc_hash::FxHashSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkKind {
    /// It is in the first code that is known.
    Given,
    Made,
    Changed,
    Replaced,
    Printed,
    Removed,
}

/// One thing that a pass did to an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Link {
    pub run: usize,
    /// The instruction after that, or as it last was.
    pub line: u32,
    pub kind: LinkKind,
    pub is_inferred: bool,
}

impl LinkKind {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Given => "has",
            Self::Made => "makes",
            Self::Changed => "changes it to",
            Self::Replaced => "replaces it by",
            Self::Printed => "prints",
            Self::Removed => "removes",
        }
    }
}

/// In the order of the passes. The first link's line has the origin of it all.
pub fn lineage(passes: &FunctionPasses, line: u32) -> Vec<Link> {
    let mut lines = Vec::from_iter(std::iter::successors(Some(line), |line| {
        passes.line(*line).origin.earlier_line()
    }));
    lines.reverse();
    let (mut heirs, mut succeeded) = (FxHashSet::from_iter([line]), FxHashSet::default());
    for (later, own) in (0..).zip(&passes.lines).skip(line as usize + 1) {
        if let Some(earlier) = own.origin.earlier_line().filter(|earlier| heirs.contains(earlier)) {
            heirs.insert(later);
            succeeded.insert(earlier);
            lines.push(later);
        }
    }
    let mut links = Vec::from_iter(lines.iter().filter_map(|line| making(passes, *line)));
    let last = lines.iter().filter(|line| heirs.contains(line) && !succeeded.contains(line));
    links.extend(last.filter_map(|line| removal(passes, *line)));
    links.sort_by_key(|link| link.run);
    links
}

/// The line of the input that a line is, or was made for.
pub fn input_line(passes: &FunctionPasses, line: u32) -> Option<u32> {
    let first = std::iter::successors(Some(line), |line| passes.line(*line).origin.earlier_line())
        .last()?;
    if let Origin::Input(number) = passes.line(first).origin { Some(number) } else { None }
}

fn making(passes: &FunctionPasses, line: u32) -> Option<Link> {
    let (run, origin) = (passes.line(line).run as usize, passes.line(line).origin);
    let by_text = passes.is_inferred || passes.code_after(run)?.form == CodeForm::Ir;
    let (kind, is_inferred) = match origin {
        Origin::Renumbered(_) => return None,
        Origin::Changed(_) => (LinkKind::Changed, by_text),
        Origin::Replaces(_) => (LinkKind::Replaced, true),
        Origin::Printed(_) => (LinkKind::Printed, false),
        _ if passes.code_before(run).is_none() => (LinkKind::Given, false),
        Origin::Made | Origin::Emitted(..) | Origin::Input(_) => (LinkKind::Made, false),
    };
    Some(Link { run, line, kind, is_inferred })
}

/// Code of another form does not remove an instruction, but follows from it.
fn removal(passes: &FunctionPasses, line: u32) -> Option<Link> {
    let made = passes.line(line).run as usize;
    let mut later = passes
        .runs
        .iter()
        .enumerate()
        .skip(made + 1)
        .filter_map(|(run, it)| Some((run, it.code.as_ref()?)));
    let (run, code) = later.find(|(_, code)| !code.contains(line))?;
    (code.form == passes.code_after(made)?.form).then_some(Link {
        run,
        line,
        kind: LinkKind::Removed,
        is_inferred: false,
    })
}
