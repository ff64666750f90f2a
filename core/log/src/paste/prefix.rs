//! What stands before each line: quoting, diff markers, and the stamps of CI and containers.

use std::sync::LazyLock;

use dagscope_trace::scan::pattern;
use regex::Regex;
use rustc_hash::FxHashMap;

use super::Line;
use super::reflow::{self, TIMESTAMP};
use crate::machine;

/// Any number of the prefixes that are well known, each with at most one space after it.
static KNOWN: LazyLock<Regex> = LazyLock::new(|| {
    let clock = r"[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?";
    let stamp = format!(
        r"\[?(?:{TIMESTAMP}|{clock})\]?(?: (?:stdout|stderr) [FP])?|\[ *[0-9]+\.[0-9]+s?\]"
    );
    let container = r"#[0-9]+ [0-9]+\.[0-9]+|(?:[A-Za-z][A-Za-z0-9_.-]* +)?\||##\[[a-z]+\]";
    pattern(&format!(r"^(?:[ \t]*(?:>|{stamp}|{container}) ?)+"))
});

/// The length of the well-known prefixes of a line.
fn known_length(text: &str) -> usize {
    KNOWN.find(text).map_or(0, |prefix| prefix.end())
}

/// The length of those prefixes together with a diff's marker among them.
pub(super) fn margin(text: &str) -> usize {
    let rest = &text[known_length(text)..];
    let rest = marked(rest).map_or(rest, |(_, rest)| &rest[known_length(rest)..]);
    text.len() - rest.len()
}

pub(super) fn strip(lines: &[Line]) -> Vec<Line> {
    let mut lines = lines.to_vec();
    // Each tool that the text went through may have added one.
    for _ in 0..4 {
        lines.iter_mut().for_each(|line| cut(line, known_length(&line.text)));
        let (removes, adds) = (is_marker('-', &lines), is_marker('+', &lines));
        if removes && adds {
            // Such a diff holds two texts, the old and the new.
            lines = [side(&lines, Some('+')), side(&lines, Some('-'))].concat();
        } else if removes || adds {
            lines = side(&lines, None);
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

/// A line's diff marker and the rest of it.
fn marked(text: &str) -> Option<(char, &str)> {
    let text = text.strip_prefix(' ').unwrap_or(text);
    Some((text.chars().next()?, text.strip_prefix(['+', '-'])?))
}

/// Whether this marker is a diff's: it stands right before a node or an instruction, or else on
/// every line that holds a node. A wrapped offset also starts with a sign.
fn is_marker(marker: char, lines: &[Line]) -> bool {
    let rest = |line| marked(line).filter(|(found, _)| *found == marker).map(|(_, rest)| rest);
    let starts_record = |rest: &str| {
        let rest = rest[known_length(rest)..].trim_ascii_start();
        reflow::first_record(rest) == Some(0) || machine::defines_register(rest)
    };
    let with_nodes = || lines.iter().filter(|line| reflow::has_node(&line.text));
    lines.iter().filter_map(|line| rest(&line.text)).any(starts_record)
        || (with_nodes().nth(1).is_some() && with_nodes().all(|line| rest(&line.text).is_some()))
}

/// One side of a diff: the lines less those with the marker `left_out`.
fn side(lines: &[Line], left_out: Option<char>) -> Vec<Line> {
    let unmarked = |line: &Line| match marked(&line.text) {
        Some((marker, _)) if Some(marker) == left_out => None,
        Some((_, rest)) => Some(line.with(rest)),
        None if line.text.starts_with("@@") => Some(line.with("...")),
        None => Some(line.clone()),
    };
    let gap = lines.last().into_iter().flat_map(|last| [last.with(""), last.with("")]);
    lines.iter().filter_map(unmarked).chain(gap).collect()
}

/// A text with no spaces, and each number as `0`, and for each character the offset of its end.
fn outline(text: &str) -> impl Iterator<Item = (char, usize)> {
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
    let mut is_continued = false;
    for line in lines {
        // What follows a comma is the end of a wrapped node.
        let continues = std::mem::replace(&mut is_continued, line.text.ends_with(','));
        if let Some(start) = reflow::first_record(&line.text).filter(|_| !continues) {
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
