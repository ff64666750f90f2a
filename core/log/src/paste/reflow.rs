//! Puts each node and each header on a line of its own again.
//!
//! Line ends within a paragraph are not trusted. A record starts wherever its words appear, and
//! a node ends where its grammar does.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use dagscope_trace::DagStage;
use dagscope_trace::fatal::{CANNOT_SELECT, complaint};
use dagscope_trace::scan::pattern;
use regex::Regex;

use super::Line;
use crate::syntax::record::{ACTIONS, VERBS, Verb};
use crate::syntax::{is_elision, node};

/// A date and time, which is also removed from the middle of a reflowed paragraph.
pub(super) const TIMESTAMP: &str = r"[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?(?:Z|[+-][0-9:]{4,5})?";
const LABEL: &str = r"(?-u:\b)(?:t[0-9]+|t\?|0x[0-9a-f]+|00[0-9A-F]{14}):";
/// With no `=` after them, only these are taken for types.
const TYPE: &str = r"(?:ch|glue|flag|[Uu]ntyped|(?:(?:nx)?v[0-9]+)?(?:i|f|bf|ppcf)[0-9]+)";
/// Text of this length before a node is a sentence; anything shorter is a mark in the margin.
const MIN_PROSE: usize = 24;
/// How far before a node its verb can start.
const MAX_VERB: usize = 64;

/// The start of a node up to its opcode. Mail archives eat a `=` at the end of a line.
fn definition() -> String {
    format!(r"{LABEL} (?:<multiple use>|[A-Za-z][A-Za-z0-9_,]* = ?|{TYPE}(?:,{TYPE})*(?: >+)* )")
}

static DEFINITION: LazyLock<Regex> = LazyLock::new(|| pattern(&definition()));
static RECORD: LazyLock<Regex> = LazyLock::new(|| {
    let titles: Vec<&str> = DagStage::all().filter_map(DagStage::dump_title).collect();
    let header = format!(
        r"(?:{}) selection DAG:(?: (?:%bb\.|BB#)[0-9]+)?(?: '.*?'(?: |$))?",
        titles.join("|")
    );
    pattern(&format!("{}|SelectionDAG has [0-9]+ nodes:|{header}", definition()))
});
/// The words before a node that no table lists.
static LEAD: LazyLock<Regex> = LazyLock::new(|| {
    let unit = r"(?:Height [0-9]+: |\*\*\* (?:Uns|S)cheduling \[[0-9]+\]: )?SU\([0-9]+\)";
    let action = r"(?: (?:integer|float|node|promote half) (?:result|operand)(?: [0-9]+)?|[A-Za-z]+(?: [Oo]p)? #[0-9]+)";
    pattern(&format!("(?:{unit}|(?:{}){action}):$", ACTIONS.join("|")))
});
static STAMP: LazyLock<Regex> = LazyLock::new(|| pattern(&format!(" {TIMESTAMP}")));

pub(super) fn has_node(text: &str) -> bool {
    DEFINITION.is_match(text)
}

/// Where the first record of a line starts, its verb included.
pub(super) fn first_record(text: &str) -> Option<usize> {
    let start = RECORD.find(text)?.start();
    Some(lead(&text[..start], true).unwrap_or(start))
}

/// How many characters of these lines are understood, to choose between two readings of a text.
pub(super) fn understood_length(lines: &[Line]) -> usize {
    let records = lines.iter().filter(|line| RECORD.is_match(&line.text));
    records.map(|line| line.text.bytes().filter(|byte| *byte != b' ').count()).sum()
}

pub(super) fn restore(lines: &[Line]) -> Vec<Line> {
    let mut restored = Vec::with_capacity(lines.len());
    let mut in_report = false;
    for paragraph in lines.chunk_by(|one, other| !one.is_blank() && !other.is_blank()) {
        Paragraph::new(paragraph).split(&mut in_report, &mut restored);
    }
    restored
}

/// Lines joined by single spaces.
struct Paragraph<'a> {
    lines: &'a [Line],
    text: String,
    spans: Vec<Range<usize>>,
}

impl<'a> Paragraph<'a> {
    fn new(lines: &'a [Line]) -> Self {
        let mut text = String::new();
        let mut spans = Vec::with_capacity(lines.len());
        for line in lines {
            let start = text.len();
            for word in STAMP.replace_all(&line.text, "").split_ascii_whitespace() {
                text.extend([word, " "]);
            }
            spans.push(start..text.len().saturating_sub(1).max(start));
        }
        Self { lines, text, spans }
    }

    /// `in_report` says whether the last node was part of a replacement, whose next lines start
    /// with words that prose uses too.
    fn split(&self, in_report: &mut bool, restored: &mut Vec<Line>) {
        let mut records: Vec<(usize, Range<usize>)> = Vec::new();
        for found in RECORD.find_iter(&self.text) {
            let after_last = records.last().map_or(0, |(_, last)| last.end);
            let before = &self.text[after_last..found.start()];
            let start = lead(before, *in_report).map_or(found.start(), |start| after_last + start);
            let words = self.text[start..found.start()].trim_ascii_end();
            let verb = VERBS.iter().find(|(known, _)| *known == words).map(|(_, verb)| verb);
            *in_report = matches!(verb, Some(Verb::Replacing(_) | Verb::With | Verb::And));
            records.push((start, found.range()));
        }

        let mut done = 0;
        for (index, (start, found)) in records.iter().enumerate() {
            let limit = records.get(index + 1).map_or(self.text.len(), |(next, _)| *next);
            if let Some((text, end)) = self.record(*start, found.clone(), limit) {
                self.emit_prose(done..*start, restored);
                restored.push(self.line_at(*start).with(text));
                done = end;
            }
        }
        self.emit_prose(done..usize::MAX, restored);
    }

    fn line_at(&self, offset: usize) -> &Line {
        &self.lines[self.spans.partition_point(|span| span.start <= offset).saturating_sub(1)]
    }

    /// The clean text of a record and where it ends.
    fn record(&self, start: usize, found: Range<usize>, limit: usize) -> Option<(String, usize)> {
        let head = self.text[found.clone()].trim_ascii_end();
        if !node::starts_node(head) || node::is_back_reference(head) {
            return Some((head.to_owned(), found.end));
        }
        let (text, end, is_cut) = self.node(start, &found, limit)?;
        // A bracket that is never closed must not swallow the lines that follow.
        let own_line = self.spans.partition_point(|span| span.end < found.end);
        let line_end = self.spans.get(own_line).map_or(limit, |span| span.end).min(limit);
        if is_cut
            && is_elision_at_end(&self.text[..line_end])
            && let Some((text, end, _)) = self.node(start, &found, line_end)
        {
            return Some((text, end));
        }
        Some((text, end))
    }

    /// The same for a node that may reach up to `limit`, and whether it is cut short.
    fn node(
        &self,
        start: usize,
        found: &Range<usize>,
        limit: usize,
    ) -> Option<(String, usize, bool)> {
        let head = self.text[found.clone()].trim_end_matches(['=', '>', ' ']);
        let body = without_quote_marks(self.text[found.end..limit].trim_ascii_end());
        let text = format!("{head} = {body}");
        let node = node::parse(&text)?;
        let rest = text.len() - node.length;
        let end = self.text[..limit].trim_ascii_end().len().saturating_sub(rest).max(found.end);
        let comma = if node.cut && text[node.length..].starts_with(',') { "," } else { "" };
        let text = format!("{}{}{comma}", &self.text[start..found.start], &text[..node.length]);
        Some((text, self.text.floor_char_boundary(end), node.cut))
    }

    /// Emits what lies between two records. Marks that share a line with a record are dropped.
    fn emit_prose(&self, range: Range<usize>, restored: &mut Vec<Line>) {
        let first = self.spans.partition_point(|span| span.end < range.start);
        for (line, span) in self.lines.iter().zip(&self.spans).skip(first) {
            if span.start >= range.end {
                break;
            }
            let part = span.start.max(range.start)..span.end.min(range.end);
            let text = self.text.get(part.clone()).unwrap_or_default().trim_ascii();
            let precedes = part.start == span.start && text.len() >= MIN_PROSE;
            if part == *span {
                restored.push(line.clone());
            } else if precedes
                || is_elision(text)
                || complaint(text).is_some()
                || text.starts_with("In function: ")
            {
                restored.push(line.with(text));
            }
        }
    }
}

fn is_elision_at_end(text: &str) -> bool {
    text.ends_with("...") || text.ends_with('…')
}

/// Where, in the text before a node, the words start that belong to it.
fn lead(before: &str, in_report: bool) -> Option<usize> {
    let before = before.trim_ascii_end();
    let window = before.floor_char_boundary(before.len().saturating_sub(MAX_VERB));
    let verbs =
        VERBS.iter().filter(|(_, verb)| in_report || !matches!(verb, Verb::With | Verb::And));
    let words = verbs.map(|(words, _)| *words).chain(CANNOT_SELECT);
    let known = words.filter_map(|words| before.strip_suffix(words)).map(str::len).min();
    known.or_else(|| Some(window + LEAD.find(&before[window..])?.start()))
}

/// Quoted lines that were joined keep their `>` among the words.
fn without_quote_marks(text: &str) -> Cow<'_, str> {
    if !text.contains(" >") && !text.starts_with('>') {
        return text.into();
    }
    let mut depth = 0_usize;
    let is_kept = |word: &&str| {
        let is_mark = word.bytes().all(|byte| byte == b'>');
        // Only LLVM 2 has a closing bracket stand alone.
        let closes = depth > 0 && *word == ">" && text.starts_with("ArgFlags");
        if closes || !is_mark {
            depth = (depth + word.matches('<').count()).saturating_sub(word.matches('>').count());
        }
        closes || !is_mark
    };
    text.split(' ').filter(is_kept).collect::<Vec<&str>>().join(" ").into()
}
