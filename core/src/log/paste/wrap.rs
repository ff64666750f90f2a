//! Line ends that were added without regard for words.

use super::{Line, prefix, reflow};

/// No terminal is narrower.
const MIN_WIDTH: usize = 40;

/// The lines, joined where a terminal may have broken them at its margin. Whether it did shows
/// in how well the result reads.
pub(super) fn undo_hard_wraps(lines: &[Line]) -> Option<Vec<Line>> {
    let width_of = |line: &Line| line.text.chars().count();
    let goes_on = |next: &Line| {
        let text = next.text[prefix::known_length(&next.text)..].trim_ascii_start();
        !next.is_blank() && reflow::first_record(text) != Some(0)
    };
    let width = lines.iter().filter(|line| reflow::has_node(&line.text)).map(width_of).max()?;
    let is_broken = |pair: &[Line]| width_of(&pair[0]) == width && goes_on(&pair[1]);
    if width < MIN_WIDTH || !lines.windows(2).any(is_broken) {
        return None;
    }

    let mut joined: Vec<Line> = Vec::new();
    let mut was_full = false;
    for line in lines {
        match joined.last_mut().filter(|_| was_full && goes_on(line)) {
            Some(last) => {
                let repeated = repeated_prefix(&last.text, &line.text);
                last.text.push_str(&line.text[repeated..]);
            }
            None => joined.push(line.clone()),
        }
        was_full = width_of(line) == width;
    }
    Some(joined)
}

/// The length of the prefix of `first`, if `next` has it too.
fn repeated_prefix(first: &str, next: &str) -> usize {
    let length = prefix::known_length(first);
    let outline = |text| prefix::outline(text).map(|(character, _)| character);
    next.get(..length)
        .filter(|start| outline(start).eq(outline(&first[..length])))
        .map_or(0, str::len)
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
