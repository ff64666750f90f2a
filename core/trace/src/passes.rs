//! One function through all of llc's passes.
//!
//! Every version of every line is kept once, in the order in which they came. The code after a pass
//! is a few stretches of those, so a pass costs what it changes.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Failure, StageKind, Text};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct FunctionPasses {
    pub function: Text,
    /// The first is the code as it was given, unless a log does not show that.
    pub runs: Vec<PassRun>,
    pub lines: Vec<CodeLine>,
    /// Whether machine instructions were told apart by their text alone, as in a log.
    pub is_inferred: bool,
    /// Where the trace's own failure is, if it is in one of these passes.
    pub stop: Option<PassPlace>,
    /// Whether the verifier was run only to explain a crash, and then what it says.
    pub is_verified: bool,
    pub objection: Option<(Failure, PassPlace)>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PassRun {
    /// llc's name for it, such as `machine-cp`.
    pub name: Text,
    pub title: Text,
    pub kind: StageKind,
    /// The code after it, if that differs from the code before in any way.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub code: Option<Code>,
    /// Whether it differs in more than the numbers of registers and blocks.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub changed: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_unfinished: bool,
    /// What it said of its work, in a debug log.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remarks: Vec<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Code {
    pub form: CodeForm,
    /// Stretches of the function's lines, each from its start to its end.
    pub pieces: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum CodeForm {
    Ir,
    Machine,
    Assembly,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "StoredLine", into = "StoredLine")]
pub struct CodeLine {
    pub text: Text,
    pub role: LineRole,
    /// The pass that wrote it, as an index into the runs.
    pub run: u32,
    pub origin: Origin,
}

type StoredLine = (Text, LineRole, u32, Origin);

impl From<StoredLine> for CodeLine {
    fn from((text, role, run, origin): StoredLine) -> Self {
        Self { text, role, run, origin }
    }
}

impl From<CodeLine> for StoredLine {
    fn from(line: CodeLine) -> Self {
        (line.text, line.role, line.run, line.origin)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LineRole {
    Instruction,
    /// The beginning of a block.
    Label,
    Other,
}

/// Where a line comes from. Each number but those of the last two is an earlier line's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// Its pass made it, from nothing that is known.
    Made,
    Renumbered(u32),
    /// It is the same instruction.
    Changed(u32),
    /// It is another, which seems to take that one's place.
    Replaces(u32),
    /// It is the assembly of that instruction.
    Printed(u32),
    /// It is this instruction of the function's DAG with this number, both from 0.
    Emitted(u32, u32),
    /// It is, or was made for, this line of the input.
    Input(u32),
}

/// A pass of a function, and perhaps a line of its code there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct PassPlace {
    pub run: usize,
    pub line: Option<u32>,
}

impl Origin {
    pub fn earlier_line(self) -> Option<u32> {
        match self {
            Self::Renumbered(line)
            | Self::Changed(line)
            | Self::Replaces(line)
            | Self::Printed(line) => Some(line),
            Self::Made | Self::Emitted(..) | Self::Input(_) => None,
        }
    }
}

impl Code {
    pub fn lines(&self) -> impl DoubleEndedIterator<Item = u32> + Clone {
        self.pieces.iter().flat_map(|(start, end)| *start..*end)
    }

    pub fn contains(&self, line: u32) -> bool {
        self.pieces.iter().any(|(start, end)| (*start..*end).contains(&line))
    }
}

impl FunctionPasses {
    pub fn line(&self, line: u32) -> &CodeLine {
        &self.lines[line as usize]
    }

    pub fn code_before(&self, run: usize) -> Option<&Code> {
        self.runs[..run.min(self.runs.len())].iter().rev().find_map(|run| run.code.as_ref())
    }

    pub fn code_after(&self, run: usize) -> Option<&Code> {
        self.code_before(run.saturating_add(1))
    }

    pub fn text_of(&self, code: &Code) -> String {
        code.lines().flat_map(|line| [&*self.line(line).text, "\n"]).collect()
    }

    /// The lines that a pass wrote.
    pub fn written_by(&self, run: usize) -> Range<u32> {
        let end = |run: usize| self.lines.partition_point(|line| (line.run as usize) < run) as u32;
        end(run)..end(run + 1)
    }

    /// The passes that are not are folded away.
    pub fn is_of_interest(&self, run: usize) -> bool {
        let own = &self.runs[run];
        let is_first = own.code.is_some() && self.code_before(run).is_none();
        own.changed
            || is_first
            || own.is_unfinished
            || !own.remarks.is_empty()
            || self.places().any(|place| place.run == run)
    }

    /// Those of its failures.
    pub fn places(&self) -> impl Iterator<Item = &PassPlace> {
        self.objection.iter().map(|(_, place)| place).chain(&self.stop)
    }

    /// The first pass that turns IR into machine code.
    pub fn selection(&self) -> Option<usize> {
        self.runs.iter().position(|run| matches!(run.kind, StageKind::Build | StageKind::Select))
    }

    /// Whether every number in it leads somewhere, and every origin backwards.
    pub(crate) fn is_sound(&self) -> bool {
        let has_line = |line: u32| (line as usize) < self.lines.len();
        let mut pieces = self.runs.iter().flat_map(|run| &run.code).flat_map(|code| &code.pieces);
        let size = |code: &Code| {
            code.pieces
                .iter()
                .map(|(start, end)| u64::from(end.saturating_sub(*start)))
                .sum::<u64>()
        };
        (0..).zip(&self.lines).all(|(at, line)| {
            (line.run as usize) < self.runs.len()
                && line.origin.earlier_line().is_none_or(|it| it < at)
        }) && self.lines.is_sorted_by_key(|line| line.run)
            && pieces.all(|(start, end)| start < end && has_line(end - 1))
            && self
                .runs
                .iter()
                .flat_map(|run| &run.code)
                .all(|code| size(code) <= self.lines.len() as u64)
            && self
                .places()
                .all(|place| place.run < self.runs.len() && place.line.is_none_or(has_line))
    }
}
