//! The matcher's table, as a tree of checks with a pattern at each leaf.
//!
//! LLVM's own form is a program that walks the DAG and backtracks. Here each check knows its place
//! in the DAG, so it can be judged by itself, and the tree is a list in the order of trying.

use std::ops::Range;

use dagscope_trace::{Location, Text};
use serde::{Deserialize, Serialize};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Table {
    pub(super) entries: Vec<Entry>,
    pub(super) checks: Vec<Check>,
    pub(super) patterns: Vec<Pattern>,
    /// What patterns match and make, their instructions and their files.
    pub(super) texts: Vec<Box<str>>,
    /// As the probe works it out from llc's own table.
    pub(super) checksum: u64,
}

/// If it holds, the next entry is tried. If not, the one at `end`.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(from = "[u32; 3]", into = "[u32; 3]")]
pub(super) struct Entry {
    /// An index into the checks, or with [`IS_PATTERN`] into the patterns.
    pub subject: u32,
    pub end: u32,
    /// Where it is in llc's table, as a log cites it. For a case of a switch, where its body is.
    pub offset: u32,
}

pub(super) const IS_PATTERN: u32 = 1 << 31;

impl From<[u32; 3]> for Entry {
    fn from([subject, end, offset]: [u32; 3]) -> Self {
        Self { subject, end, offset }
    }
}

impl From<Entry> for [u32; 3] {
    fn from(entry: Entry) -> Self {
        [entry.subject, entry.end, entry.offset]
    }
}

/// The operands to follow from the node that is being selected.
pub(super) type Place = Vec<u8>;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Check {
    /// `None` for a value that a complex pattern made, which is in no DAG.
    pub place: Option<Place>,
    pub test: Test,
    /// Whether it is a case of a switch. A log does not say when one of those fails.
    pub is_case: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Test {
    Exists,
    /// As C++ names it, such as `ISD::ADD`.
    Opcode(String),
    /// The value's type, or that of this result of its node. A hardware mode chooses among several.
    Type {
        result: Option<u32>,
        names: Vec<String>,
    },
    Integer(i64),
    Condition(String),
    ValueType(String),
    Same(Option<Place>),
    /// An `and` or an `or` with this constant, or one that does as much given the known bits.
    Mask {
        is_and: bool,
        bits: u64,
    },
    Splat {
        of_ones: bool,
    },
    /// A question to the target's C++.
    Ask {
        question: Question,
        name: String,
    },
    /// A node with a chain may become part of its user.
    Foldable,
    /// Such a node has no other user.
    OneUse,
    /// The chains of the nodes that become one can be joined without a cycle.
    ChainsJoin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Question {
    pub kind: QuestionKind,
    pub number: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum QuestionKind {
    /// `Predicates = […]`, which is about the subtarget or the function.
    Subtarget,
    Node,
    NodeWithOperands,
    ComplexPattern,
    /// Its number is 0 if the target found the fold unprofitable, and 1 if not.
    Fold,
}

/// Each field but the line is an index into the texts.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(from = "[u32; 6]", into = "[u32; 6]")]
pub(super) struct Pattern {
    pub source: u32,
    /// The names of all the instructions that it makes, in order, with spaces between.
    pub made: u32,
    /// The last of those that is the target's own, else the last; empty if it makes none.
    pub instruction: u32,
    pub file: u32,
    pub line: u32,
    pub complexity: u32,
}

impl From<[u32; 6]> for Pattern {
    fn from([source, made, instruction, file, line, complexity]: [u32; 6]) -> Self {
        Self { source, made, instruction, file, line, complexity }
    }
}

impl From<Pattern> for [u32; 6] {
    fn from(it: Pattern) -> Self {
        [it.source, it.made, it.instruction, it.file, it.line, it.complexity]
    }
}

pub(super) enum Subject<'a> {
    Check(&'a Check),
    Pattern(&'a Pattern),
}

impl Table {
    pub(super) fn subject(&self, entry: usize) -> Subject<'_> {
        match self.entries[entry].subject {
            index if index & IS_PATTERN == 0 => Subject::Check(&self.checks[index as usize]),
            index => Subject::Pattern(&self.patterns[(index & !IS_PATTERN) as usize]),
        }
    }

    pub(super) fn end(&self, entry: usize) -> usize {
        self.entries[entry].end as usize
    }

    pub(super) fn text(&self, index: u32) -> &str {
        &self.texts[index as usize]
    }

    /// The outermost entries, each with all that lies under it. Nearly always one for each opcode.
    pub(super) fn branches(&self) -> impl Iterator<Item = Range<usize>> {
        let starts = std::iter::successors(Some(0), |at| Some(self.entries.get(*at)?.end as usize));
        starts.filter_map(|at| Some(at..self.entries.get(at)?.end as usize))
    }

    pub(super) fn location(&self, pattern: &Pattern) -> Option<Location> {
        (pattern.line > 0)
            .then(|| Location::line(Text::from(self.text(pattern.file)), pattern.line))
    }

    /// Whether every index leads somewhere, and every entry forwards. A cache may be damaged.
    pub(super) fn is_sound(&self) -> bool {
        let has_subject = |entry: &Entry| match entry.subject {
            index if index & IS_PATTERN == 0 => (index as usize) < self.checks.len(),
            index => ((index & !IS_PATTERN) as usize) < self.patterns.len(),
        };
        let has_texts = |it: &Pattern| {
            [it.source, it.made, it.instruction, it.file]
                .iter()
                .all(|at| (*at as usize) < self.texts.len())
        };
        let mut entries = self.entries.iter().enumerate();
        entries.all(|(at, entry)| {
            has_subject(entry) && (at + 1..=self.entries.len()).contains(&(entry.end as usize))
        }) && self.patterns.iter().all(has_texts)
    }
}
