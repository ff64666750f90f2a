//! How the compile ended: the compiler's complaint, or a log that just stops.

use dagscope_trace::fatal::{CANNOT_SELECT, Complaint, Form};
use dagscope_trace::{DagStage, Diagnostic, Failure, FailureKind, Gap, Severity};

use super::Reader;
use crate::graph::DumpKind;
use crate::syntax::node::starts_node;
use crate::syntax::record::Record;

impl Reader {
    pub(super) fn take_complaint(&mut self, complaint: Complaint<'_>, text: &str, line: u32) {
        let Complaint { kind, words, form, is_unreachable } = complaint;
        let names_the_backend = ["<inline asm>", "<unknown>"].iter().any(|at| text.contains(at));
        // Beside a pasted dump, `error:` may as well be the word of a build tool.
        if (kind, form) == (FailureKind::Rejected, Form::Diagnostic)
            && !(self.shows_a_compile() || names_the_backend)
        {
            return;
        }
        if self.messages.is_empty() {
            self.messages.extend([text, "\n"]);
        }
        let node = CANNOT_SELECT.iter().find_map(|prefix| words.strip_prefix(prefix));
        if let Some(node) = node.map(str::trim_ascii_start).filter(|node| starts_node(node)) {
            self.header = None;
            self.begin_dump(DumpKind::Tree, line);
            self.continues_dump(Record::Node(node), line);
            self.cannot_select = Some(words.to_owned());
        } else if form == Form::Diagnostic {
            self.complain(kind, words);
        } else if is_unreachable && self.is_in_stage() && !self.last_remark.is_empty() {
            self.fail(kind, &format!("{words}\n{}", self.last_remark), Some(line));
        } else {
            self.fail(kind, words, Some(line));
        }
    }

    fn is_in_stage(&self) -> bool {
        self.is_log && self.replay.as_ref().is_some_and(|replay| replay.open_stage().is_some())
    }

    /// Takes an error after which the compiler goes on. Only the first counts.
    fn complain(&mut self, kind: FailureKind, message: &str) {
        if self.has_failed() {
            return;
        }
        match self.replay.as_mut().filter(|replay| replay.is_rewriting()) {
            Some(replay) => replay.complain(kind, message),
            None => {
                let mut failure = Failure::reported(kind, message, None);
                failure.function = self.is_selecting.then(|| self.function.clone());
                self.failure = Some(failure);
            }
        }
    }

    /// The first words count: a stack dump and the shell's verdict only follow from them.
    pub(super) fn fail(&mut self, kind: FailureKind, message: &str, line: Option<u32>) {
        let last = self.recordings.last().filter(|_| self.replay.is_none());
        match &mut self.replay {
            Some(replay) if replay.failure().is_none() => replay.fail(kind, message, line),
            None if last.is_none_or(|last| last.failure.is_none()) => {
                self.failure.get_or_insert_with(|| Failure::reported(kind, message, None));
            }
            _ => {}
        }
    }

    fn has_failed(&self) -> bool {
        self.failure.is_some() || self.has_failed_dag
    }

    /// What a log lacks of its compile. A paste never claimed to be whole.
    pub(super) fn gaps(&self) -> Vec<Diagnostic> {
        let mut gaps = Vec::new();
        if self.used_fast_isel {
            let message = "FastISel selected instructions, so only what it gave up on has a DAG";
            let help = "to send all code through the DAG, give llc -fast-isel=0";
            let note = Diagnostic::new(Severity::Note, message).with_help(help);
            gaps.push(note.with_gap(Gap::NotFollowed));
        }
        let Some(last) = self.recordings.last() else { return gaps };
        let place = match last.stages().last() {
            _ if self.has_failed() || !self.shows_a_compile() => return gaps,
            Some(span) if !span.complete => format!("during {} of {}", span.stage, last.title()),
            Some(span) if span.stage.in_dag() < Some(DagStage::Select) => {
                format!("after {} of {}", span.stage, last.title())
            }
            _ if self.is_selecting => format!("during the selection of {}", self.function),
            _ => return gaps,
        };
        let message = format!("the log ends {place}, with no word of a failure");
        gaps.push(Diagnostic::new(Severity::Warning, message).with_gap(Gap::CutShort));
        gaps
    }
}
