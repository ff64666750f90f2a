//! The filter on the step list. Its matches are also the breakpoints.

use std::sync::Arc;

use dagscope_analysis::query::StepQuery;
use dagscope_core::Error;

use super::cursor::{Cursor, DagKey};
use super::memo::Memo;

/// The syntax of a query, by example.
pub const SYNTAX: [(&str, &str); 7] = [
    ("t41", "touches that node"),
    ("opcode:add", "is about such a node, or makes one"),
    ("type:i64", "makes a value of that type"),
    ("rule:shl", "has that in its name"),
    ("fn:visitADD", "has that function on its stack"),
    ("stage:combine", "is in such a stage"),
    ("-word", "does not match the word"),
];

#[derive(Default)]
pub struct Filter {
    pub text: String,
    found: Memo<(DagKey, String), Vec<usize>>,
    pub error: Option<String>,
}

impl Filter {
    pub fn update(&mut self, ctx: &egui::Context, cursor: &Cursor) {
        if self.text.trim().is_empty() {
            self.found = Memo::default();
            self.error = None;
            return;
        }
        let (recording, text) = (Arc::clone(cursor.recording()), self.text.clone());
        let answer = self
            .found
            .ask(ctx, (cursor.key(), text.clone()), move |_| Ok(parse(&text)?.find(&recording)));
        self.error = match answer {
            Some(Err(error)) => error.diagnostics().first().map(|first| first.message.clone()),
            Some(Ok(_)) | None => None,
        };
    }

    /// The steps that match, rising; `None` while nothing is filtered.
    pub fn matches(&self) -> Option<&[usize]> {
        self.found.value().map(Vec::as_slice)
    }

    pub fn next_after(&self, step: usize) -> Option<usize> {
        let matches = self.matches()?;
        matches.get(matches.partition_point(|found| *found <= step)).copied()
    }

    pub fn last_before(&self, step: usize) -> Option<usize> {
        let matches = self.matches()?;
        matches[..matches.partition_point(|found| *found < step)].last().copied()
    }
}

pub fn parse(text: &str) -> Result<StepQuery, Error> {
    text.parse().map_err(Error::new)
}
