//! What one pass did to a function, line by line.

use dagscope_trace::{Code, CodeForm, FunctionPasses, Origin};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::align::Hunk;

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
    let differing = reordered(&before, after.iter().map(as_before));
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

/// The stretches that differ, and one more at the end, which may be empty. No line comes twice, so the
/// longest rising run of old places is the best match. A general diff is quadratic in what a scheduler moves.
fn reordered(before: &[u32], after: impl ExactSizeIterator<Item = u32>) -> Vec<Hunk> {
    let places: FxHashMap<u32, usize> = before.iter().copied().zip(0..).collect();
    let mut end = (before.len(), after.len());
    let pairs =
        Vec::from_iter(after.enumerate().filter_map(|(at, line)| Some((*places.get(&line)?, at))));
    // For each length, the pair that ends the best run so long; for each pair, the one before it.
    let (mut ends, mut previous) = (Vec::<usize>::new(), Vec::with_capacity(pairs.len()));
    for (index, (old, _)) in pairs.iter().enumerate() {
        let length = ends.partition_point(|last| pairs[*last].0 < *old);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        ends.splice(length..ends.len().min(length + 1), [index]);
    }
    let mut hunks = Vec::new();
    for (old, new) in
        std::iter::successors(ends.last().copied(), |at| previous[*at]).map(|at| pairs[at])
    {
        if hunks.is_empty() || (old + 1, new + 1) != end {
            hunks.push(Hunk { before: old + 1..end.0, after: new + 1..end.1 });
        }
        end = (old, new);
    }
    hunks.push(Hunk { before: 0..end.0, after: 0..end.1 });
    hunks.reverse();
    hunks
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

#[cfg(test)]
mod tests {
    #[test]
    fn one_line_that_moves_far_is_all_that_differs() {
        let hunks = super::reordered(&[1, 2, 3, 4, 5], [2, 3, 9, 4, 5, 1].into_iter());
        let hunks = Vec::from_iter(hunks.into_iter().map(|hunk| (hunk.before, hunk.after)));
        assert_eq!(hunks, [(0..1, 0..0), (3..3, 2..3), (5..5, 5..6)]);
    }
}
