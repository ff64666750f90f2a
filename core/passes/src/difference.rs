//! What one pass did to a function, line by line.

use dagscope_trace::{Code, CodeForm, FunctionPasses, Origin};
use rustc_hash::FxHashSet;

use crate::align::{Hunk, hunks};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Kept,
    Removed,
    Added,
    /// It reads as before, and stands elsewhere.
    Moved,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub line: u32,
    pub mark: Mark,
}

/// All the code after the pass, with what it removed in its place. A pass that writes the function
/// in another form has only the new one.
pub fn difference(passes: &FunctionPasses, run: usize) -> Vec<Row> {
    let Some(code) = passes.code_after(run) else { return Vec::new() };
    let (after, rows_of) =
        (Vec::from_iter(code.lines()), |mark: Mark| move |line: &u32| Row { line: *line, mark });
    let Some(before) = passes.code_before(run).filter(|before| before.form == code.form) else {
        return after.iter().map(rows_of(Mark::Kept)).collect();
    };
    let before = Vec::from_iter(before.lines());
    let as_before = |line: &u32| match passes.line(*line) {
        own if own.run as usize == run
            && let Origin::Renumbered(old) = own.origin =>
        {
            old
        }
        _ => *line,
    };
    let mut differing = hunks(before.iter().copied(), after.iter().map(as_before));
    differing.push(Hunk { before: before.len()..before.len(), after: after.len()..after.len() });
    let left = FxHashSet::from_iter(
        differing.iter().flat_map(|hunk| &before[hunk.before.clone()]).copied(),
    );
    let arrived = FxHashSet::from_iter(
        differing.iter().flat_map(|hunk| &after[hunk.after.clone()]).map(as_before),
    );

    let (mut rows, mut next) = (Vec::with_capacity(after.len()), 0);
    for hunk in differing {
        rows.extend(after[next..hunk.after.start].iter().map(rows_of(Mark::Kept)));
        let mut removed =
            before[hunk.before].iter().filter(|line| !arrived.contains(line)).peekable();
        for line in &after[hunk.after.clone()] {
            let mark = if left.contains(&as_before(line)) { Mark::Moved } else { Mark::Added };
            // A line that was changed stands right under its old form.
            let old = passes.line(*line).origin.earlier_line().filter(|_| mark == Mark::Added);
            let until = old.and_then(|old| removed.clone().take(16).position(|it| *it == old));
            rows.extend(
                removed.by_ref().take(until.map_or(0, |at| at + 1)).map(rows_of(Mark::Removed)),
            );
            rows.push(Row { line: *line, mark });
        }
        rows.extend(removed.map(rows_of(Mark::Removed)));
        next = hunk.after.end;
    }
    rows
}

impl Mark {
    pub fn sign(self) -> char {
        match self {
            Self::Kept => ' ',
            Self::Removed => '-',
            Self::Added => '+',
            Self::Moved => '~',
        }
    }
}

/// Such as `+3 -1 ~2`, or what form the function takes. `rows` are the pass's.
pub fn tally(passes: &FunctionPasses, run: usize, rows: &[Row]) -> String {
    let form = |code: Option<&Code>| code.map(|code| code.form);
    match form(passes.code_after(run)).filter(|after| Some(*after) != form(passes.code_before(run)))
    {
        Some(CodeForm::Ir) => "IR".to_owned(),
        Some(CodeForm::Machine) => "machine IR".to_owned(),
        Some(CodeForm::Assembly) => "assembly".to_owned(),
        None => {
            let counts = [Mark::Added, Mark::Removed, Mark::Moved]
                .map(|mark| (mark, rows.iter().filter(|row| row.mark == mark).count()));
            Vec::from_iter(
                counts
                    .iter()
                    .filter(|it| it.1 > 0)
                    .map(|(mark, count)| format!("{}{count}", mark.sign())),
            )
            .join(" ")
        }
    }
}

/// The changes and the instruction at fault, with a few lines around each. If there is none, all the code.
pub fn difference_text(passes: &FunctionPasses, run: usize) -> String {
    const CONTEXT: usize = 3;
    let rows = difference(passes, run);
    let matters = |row: &Row| {
        row.mark != Mark::Kept
            || passes.places().any(|place| place.run == run && place.line == Some(row.line))
    };
    let shows_all = !rows.iter().any(matters);
    let (mut text, mut is_gap) = (String::new(), false);
    for (at, row) in rows.iter().enumerate() {
        let is_shown = shows_all
            || rows[at.saturating_sub(CONTEXT)..rows.len().min(at + CONTEXT + 1)]
                .iter()
                .any(matters);
        if is_shown {
            text.push(row.mark.sign());
            text.extend([&*passes.line(row.line).text, "\n"]);
        } else if !is_gap {
            text.push_str(" …\n");
        }
        is_gap = !is_shown;
    }
    text
}
