//! Line ends that were added without regard for words.

use super::{Line, prefix, reflow};

/// No terminal is narrower.
const MIN_WIDTH: usize = 40;

/// The lines, joined where a terminal may have broken them at its margin, and whether their
/// lengths suggest that it did. The better test is how well the result reads.
pub(super) fn undo_hard_wraps(lines: &[Line]) -> Option<(Vec<Line>, bool)> {
    let width_of = |line: &Line| line.text.chars().count();
    let goes_on = |next: &Line| {
        let text = next.text[prefix::margin(&next.text)..].trim_ascii_start();
        !next.is_blank() && reflow::first_record(text) != Some(0)
    };
    let records = || lines.iter().filter(|line| reflow::first_record(&line.text).is_some());
    let width = records().map(width_of).max()?;
    let is_broken = |pair: &[Line]| width_of(&pair[0]) == width && goes_on(&pair[1]);
    let breaks = lines.windows(2).filter(|pair| is_broken(pair)).count();
    if width < MIN_WIDTH || breaks == 0 {
        return None;
    }

    // What was put before each line after the wrapping.
    let margin = records().map(|line| prefix::margin(&line.text)).min()?;
    let mut joined: Vec<Line> = Vec::new();
    let mut was_full = false;
    for line in lines {
        match joined.last_mut().filter(|_| was_full && goes_on(line)) {
            Some(last) => {
                let start = line.text.floor_char_boundary(margin.min(prefix::margin(&line.text)));
                last.text.push_str(&line.text[start..]);
            }
            None => joined.push(line.clone()),
        }
        was_full = width_of(line) == width;
    }
    // A node that goes on after a short line was wrapped between words.
    let ends_early = |pair: &[Line]| {
        let text = &pair[0].text;
        let is_open = text.ends_with(',') || text.rfind('<') > text.rfind('>');
        let goes_on = is_open || (goes_on(&pair[1]) && reflow::has_node(&pair[1].text));
        goes_on && width_of(&pair[0]) + 1 < width && reflow::has_node(text)
    };
    let is_round = |width: usize| width.is_multiple_of(20);
    let is_likely = breaks > 1 || is_round(width) || is_round(width.saturating_sub(margin));
    (!lines.windows(2).any(ends_early)).then_some((joined, is_likely))
}

/// Some mail programs put a blank line after every line.
pub(super) fn undo_double_spacing(lines: Vec<Line>) -> Vec<Line> {
    let is_spaced = |pair: &[Line]| !reflow::has_node(&pair[0].text) || pair[1].is_blank();
    if !lines.iter().any(|line| reflow::has_node(&line.text)) || !lines.windows(2).all(is_spaced) {
        return lines;
    }
    let mut was_text = false;
    let is_kept = |line: &Line| {
        let follows_text = std::mem::replace(&mut was_text, !line.is_blank());
        !(follows_text && line.is_blank())
    };
    lines.into_iter().filter(is_kept).collect()
}
