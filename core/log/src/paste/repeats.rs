//! A thread quotes the same text again and again. Only its first appearance counts.

use std::hash::{BuildHasher, RandomState};

use dagscope_trace::fatal::CANNOT_SELECT;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Line;
use crate::machine;
use crate::syntax::record::{Record, classify};

#[derive(Debug, Default)]
pub(super) struct Repeats {
    hasher: RandomState,
    /// The depth of quoting at which each line was first seen.
    depths: FxHashMap<u64, usize>,
    /// The dumps that have no header to tell them apart.
    unnamed: FxHashSet<u64>,
    last_dump: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum LineKind {
    Header,
    Start,
    Node,
    /// A step or an instruction.
    Single,
    Blank,
    Prose,
}

impl Repeats {
    pub fn drop_from(&mut self, lines: Vec<Line>) -> Vec<Line> {
        let mut kept = Vec::with_capacity(lines.len());
        let mut lines = lines.into_iter().map(|line| (kind_of(&line.text), line)).peekable();
        while let Some((first, line)) = lines.next() {
            let mut passage = vec![line];
            if first == LineKind::Header {
                passage.extend(
                    lines.next_if(|(kind, _)| *kind == LineKind::Start).map(|(_, line)| line),
                );
            }
            while matches!(first, LineKind::Header | LineKind::Start | LineKind::Node)
                && let Some((_, line)) = lines.next_if(|(kind, _)| *kind == LineKind::Node)
            {
                passage.push(line);
            }
            if matches!(first, LineKind::Blank | LineKind::Prose)
                || !self.is_repeat(&passage, first)
            {
                kept.append(&mut passage);
            }
        }
        kept
    }

    /// A log repeats its own lines, so a line is a repeat only at another depth of quoting.
    fn is_repeat(&mut self, passage: &[Line], first: LineKind) -> bool {
        let words = |line: &Line| {
            self.hasher.hash_one(line.text.split_ascii_whitespace().collect::<Vec<_>>())
        };
        let hashes: Vec<u64> = passage.iter().map(words).collect();
        // Wrapping leaves some lines of a quotation without their marks.
        let depth = passage.iter().map(|line| line.depth).max().unwrap_or(0);
        let mut is_quote = true;
        for hash in &hashes {
            is_quote &= *self.depths.entry(*hash).or_insert(depth) != depth;
        }
        let whole = self.hasher.hash_one(&hashes);
        let is_copy = match first {
            LineKind::Header => std::mem::replace(&mut self.last_dump, whole) == whole,
            LineKind::Start => !self.unnamed.insert(whole),
            _ => false,
        };
        is_quote || is_copy
    }
}

fn kind_of(text: &str) -> LineKind {
    match classify(text) {
        Record::Blank => LineKind::Blank,
        Record::Header(_) => LineKind::Header,
        Record::DumpStart(_) => LineKind::Start,
        Record::Node(_) => LineKind::Node,
        Record::Other(text) if CANNOT_SELECT.iter().any(|words| text.starts_with(words)) => {
            LineKind::Start
        }
        Record::Other(text) if !machine::defines_register(text) => LineKind::Prose,
        _ => LineKind::Single,
    }
}
