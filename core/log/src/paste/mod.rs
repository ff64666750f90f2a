//! Undoes what mail, web pages, terminals and CI do to a log.
//!
//! Each kind of damage has its own step, so that any mixture is repaired: [`markup`] decodes
//! characters, [`prefix`] strips what stands before each line, [`wrap`], [`reflow`] and [`machine`]
//! restore the line ends, and [`repeats`] drops what is only quoted again. Clean text comes out
//! as it went in.

mod ir;
mod machine;
mod markup;
mod prefix;
mod reflow;
mod repeats;
mod wrap;

pub use markup::in_plain_characters;

pub(super) use ir::embedded_ir;
use repeats::Repeats;

/// LLVM itself breaks the line of a node whose debug value has an expression.
const BROKEN_BY_LLVM: &str = "\"!DIExpression";

/// A line, and where in the input it starts.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Line {
    pub text: String,
    pub number: u32,
    /// How many times it is quoted.
    depth: usize,
}

impl Line {
    /// Other text from the same place.
    fn with(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), ..*self }
    }

    fn is_blank(&self) -> bool {
        self.text.trim_ascii().is_empty()
    }
}

#[derive(Debug, Default)]
pub(super) struct Repairer {
    repeats: Repeats,
    is_done: bool,
}

impl Repairer {
    /// The clean lines of a chunk that starts on line `first`. Once a chunk has shown the text to
    /// be a log as LLVM printed it, the answer is `None`: the rest can be read as it is.
    pub fn repair(&mut self, chunk: &str, first: u32) -> Option<Vec<Line>> {
        if self.is_done
            && memchr::memmem::find(chunk.as_bytes(), BROKEN_BY_LLVM.as_bytes()).is_none()
        {
            return None;
        }
        let decoded = markup::decode(chunk, first);
        let mut lines = restore(&decoded);
        if let Some((joined, is_likely)) = wrap::undo_hard_wraps(&decoded) {
            let unwrapped = restore(&joined);
            if reflow::understood_length(&unwrapped) + usize::from(is_likely)
                > reflow::understood_length(&lines)
            {
                lines = unwrapped;
            }
        }
        self.is_done |= is_pristine(chunk, first, &lines);
        Some(self.repeats.drop_from(lines))
    }
}

fn restore(decoded: &[Line]) -> Vec<Line> {
    let lines = wrap::undo_double_spacing(prefix::strip(decoded));
    machine::restore(reflow::restore(&lines))
}

/// Whether there are nodes, and each stands in the input just as it was restored.
fn is_pristine(chunk: &str, first: u32, lines: &[Line]) -> bool {
    let raw: Vec<&str> = chunk.lines().collect();
    let is_intact = |line: &&Line| {
        let raw = raw.get(line.number.saturating_sub(first) as usize).copied().unwrap_or_default();
        raw.split_ascii_whitespace().eq(line.text.split_ascii_whitespace())
    };
    let (intact, repaired): (Vec<&Line>, _) =
        lines.iter().filter(|line| reflow::has_node(&line.text)).partition(is_intact);
    let is_joined = |pair: &[Line]| {
        pair[1].number > pair[0].number.saturating_add(1) && reflow::has_node(&pair[0].text)
    };
    // Targets print a few nodes behind words of their own, and those words are dropped.
    intact.len() > 20 * repaired.len()
        && repaired.iter().all(|line| line.depth == 0)
        && !lines.windows(2).any(is_joined)
}
