//! What stands before each line: quoting, diff markers, and the stamps of CI and containers.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;

use super::{Line, reflow};
use crate::log::syntax::pattern;

/// A date and time, which is also removed from the middle of a reflowed paragraph.
pub(super) const TIMESTAMP: &str = r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?(?:Z|[+-][0-9:]{4,5})?";

/// Any number of the prefixes that are well known, each with at most one space after it.
static KNOWN: LazyLock<Regex> = LazyLock::new(|| {
    let clock = r"[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?";
    let stamp = format!(
        r"\[?(?:{TIMESTAMP}|{clock})\]?(?: (?:stdout|stderr) [FP])?|\[ *[0-9]+\.[0-9]+s?\]"
    );
    let container = r"#[0-9]+ [0-9]+\.[0-9]+|(?:[A-Za-z][A-Za-z0-9_.-]* +)?\||##\[[a-z]+\]";
    pattern(&format!(r"^(?:[ \t]*(?:>|{stamp}|{container}) ?)+"))
});

/// A diff's marker before a node.
static DIFF: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^ ?[+-][ \t>]*(?:(?:t[0-9]+|0x[0-9a-f]+): |[0-9]+B[ \t]|%[0-9]+:|SelectionDAG has )")
});

/// The length of the well-known prefixes of a line.
pub(super) fn known_length(text: &str) -> usize {
    KNOWN.find(text).map_or(0, |prefix| prefix.end())
}

pub(super) fn strip(lines: &[Line]) -> Vec<Line> {
    let mut lines = lines.to_vec();
    // Each tool that the text went through may have added one.
    for _ in 0..4 {
        lines.iter_mut().for_each(|line| cut(line, known_length(&line.text)));
        if lines.iter().any(|line| DIFF.is_match(&line.text)) {
            lines = both_sides(lines);
        } else if let Some(outline) = common_outline(&lines) {
            lines.iter_mut().for_each(|line| cut(line, matched_length(&line.text, &outline)));
        } else {
            break;
        }
    }
    lines
}

fn cut(line: &mut Line, length: usize) {
    line.depth += line.text.drain(..length).filter(|character| *character == '>').count();
}

/// A diff that both removes and adds holds two texts, the old and then the new.
fn both_sides(lines: Vec<Line>) -> Vec<Line> {
    let has = |marker: char| {
        lines
            .iter()
            .any(|line| DIFF.is_match(&line.text) && line.text.trim_start().starts_with(marker))
    };
    let indent = lines
        .iter()
        .find(|line| DIFF.is_match(&line.text))
        .map_or(0, |line| usize::from(line.text.starts_with(' ')));
    let side = |left_out: char| {
        let side = lines.iter().filter_map(move |line| {
            let text = line.text.strip_prefix(&" "[..indent]).unwrap_or(&line.text);
            match text.chars().next() {
                Some(marker) if marker == left_out => None,
                Some('+' | '-') => Some(line.with(&text[1..])),
                _ if text.starts_with("@@") => Some(line.with("...")),
                _ => Some(line.clone()),
            }
        });
        side.chain(lines.last().into_iter().flat_map(|last| [last.with(""), last.with("")]))
    };
    match (has('-'), has('+')) {
        (true, true) => side('+').chain(side('-')).collect(),
        _ => side('\n').collect(),
    }
}

/// A text with no spaces, and each number as `0`, and for each character the offset of its end.
pub(super) fn outline(text: &str) -> impl Iterator<Item = (char, usize)> {
    let mut characters = text.char_indices().filter(|(_, c)| !c.is_whitespace()).peekable();
    std::iter::from_fn(move || {
        let (start, character) = characters.next()?;
        let mut end = start + character.len_utf8();
        if !character.is_ascii_digit() {
            return Some((character, end));
        }
        while characters.next_if(|(at, next)| *at == end && next.is_ascii_digit()).is_some() {
            end += 1;
        }
        Some(('0', end))
    })
}

/// Any other prefix is learned: it is what most lines have before their first node.
fn common_outline(lines: &[Line]) -> Option<String> {
    let mut counts: FxHashMap<String, usize> = FxHashMap::default();
    let mut total = 0;
    for line in lines {
        if let Some(start) = reflow::first_record(&line.text) {
            *counts.entry(outline(&line.text[..start]).map(|(c, _)| c).collect()).or_default() += 1;
            total += 1;
        }
    }
    let (common, count) = counts.into_iter().max_by(|a, b| (a.1, &a.0).cmp(&(b.1, &b.0)))?;
    (!common.is_empty() && count > 1 && 2 * count > total).then_some(common)
}

/// How much of `text` has this outline; 0 unless all of the outline is there.
fn matched_length(text: &str, wanted: &str) -> usize {
    let mut found = outline(text);
    let end = wanted
        .chars()
        .try_fold(0, |_, c| found.next().filter(|(other, _)| *other == c).map(|(_, end)| end));
    end.unwrap_or(0)
}
