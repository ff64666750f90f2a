//! The one way to write a function's passes.

use dagscope_trace::{
    Code, CodeForm, CodeLine, FunctionPasses, LineRole, Origin, PassRun, StageKind, Text,
};
use rustc_hash::FxHashMap;

use crate::align::{Line, Relation, align};
use crate::names::{kind_of, name_of};
use crate::syntax::role;

/// The name of the run that holds the code as it was given.
pub const INPUT: &str = "input";

/// That of a run whose pass a log does not name.
pub const UNNAMED: &str = "unknown";

/// A line of the code after a pass.
#[derive(Clone, Copy, Debug)]
pub struct Seen<'a> {
    /// `None` if it is as it was when its identity was last seen.
    pub text: Option<&'a str>,
    /// What tells an instruction from all others, if the source knows.
    pub identity: Option<u32>,
    /// Where it comes from if it is new, if the source knows.
    pub origin: Option<Origin>,
}

impl<'a> Seen<'a> {
    pub fn text(text: &'a str) -> Self {
        Self { text: Some(text), identity: None, origin: None }
    }
}

#[derive(Clone, Debug, Default)]
pub struct PassRecorder {
    pub passes: FunctionPasses,
    form: Option<CodeForm>,
    /// The code now: each line, and its identity.
    code: Vec<(u32, Option<u32>)>,
    latest: FxHashMap<u32, u32>,
}

impl PassRecorder {
    pub fn new(function: Text) -> Self {
        Self { passes: FunctionPasses { function, ..FunctionPasses::default() }, ..Self::default() }
    }

    /// The line that an instruction last had.
    pub fn line_of(&self, identity: u32) -> Option<u32> {
        self.latest.get(&identity).copied()
    }

    pub fn form(&self) -> Option<CodeForm> {
        self.form
    }

    /// Whether the open pass has been given its code already.
    pub fn has_code(&self) -> bool {
        self.passes.runs.last().is_some_and(|run| run.code.is_some())
    }

    /// `name` is empty if it is not known. A pass over loops, which comes once for each, is listed
    /// again only if it changes something.
    pub fn begin(&mut self, name: Text, title: Text) {
        let name = if name.is_empty() { name_of(&title).into() } else { name };
        let kind = kind_of(&name, &title, self.form);
        let (code, changed, remarks) = Default::default();
        self.passes.runs.push(PassRun {
            name,
            title,
            kind,
            code,
            changed,
            is_unfinished: true,
            remarks,
        });
    }

    pub fn end(&mut self) {
        let Some((last, earlier)) = self.passes.runs.split_last_mut() else { return };
        last.is_unfinished = false;
        let is_repeat = last.kind == StageKind::Ir
            && earlier.iter().rev().take(4).any(|run| run.name == last.name);
        if last.code.is_none() && last.remarks.is_empty() && (is_repeat || crate::is_a_check(last))
        {
            self.passes.runs.pop();
        }
    }

    /// Gives the code after the open pass.
    pub fn set_code(&mut self, form: CodeForm, seen: &[Seen<'_>]) {
        if self.has_code()
            && let Some(run) = self.passes.runs.last()
        {
            self.begin(run.name.clone(), run.title.clone());
        }
        let Some(run) = self.passes.runs.len().checked_sub(1) else { return };
        let (known, is_same_form) = (&self.passes.lines, self.form.replace(form) == Some(form));
        let before = if is_same_form { std::mem::take(&mut self.code) } else { Vec::new() };
        let as_known = |line: u32, identity| Line {
            text: &known[line as usize].text,
            role: known[line as usize].role,
            identity,
        };
        let old = Vec::from_iter(before.iter().map(|(line, identity)| as_known(*line, *identity)));
        let new = Vec::from_iter(seen.iter().map(|it| {
            match (it.text, it.identity.and_then(|it| self.line_of(it))) {
                (None, Some(line)) => as_known(line, it.identity),
                (text, _) => {
                    let text = text.unwrap_or_default();
                    Line {
                        text,
                        role: if it.identity.is_some() {
                            LineRole::Instruction
                        } else {
                            role(text, form)
                        },
                        identity: it.identity,
                    }
                }
            }
        }));
        let relations =
            if is_same_form { align(&old, &new, form) } else { vec![Relation::New; new.len()] };

        let (mut written, mut changed) = (Vec::new(), old.len() != new.len() || !is_same_form);
        self.code.clear();
        for (at, (line, relation)) in new.iter().zip(relations).enumerate() {
            changed |= relation != Relation::Same(at) && relation != Relation::Renumbered(at);
            let origin = match relation {
                Relation::Same(old) => {
                    self.code.push((before[old].0, line.identity));
                    continue;
                }
                Relation::Renumbered(old) => Origin::Renumbered(before[old].0),
                Relation::Changed(old) => Origin::Changed(before[old].0),
                Relation::Replaces(old) => {
                    seen[at].origin.unwrap_or(Origin::Replaces(before[old].0))
                }
                Relation::New => seen[at].origin.unwrap_or(Origin::Made),
            };
            self.code.push(((known.len() + written.len()) as u32, line.identity));
            written.push(CodeLine {
                text: line.text.into(),
                role: line.role,
                run: run as u32,
                origin,
            });
        }
        let is_as_before = !changed && written.is_empty();
        self.passes.lines.extend(written);
        self.latest
            .extend(self.code.iter().filter_map(|(line, identity)| Some(((*identity)?, *line))));
        let stretches = self.code.chunk_by(|one, next| one.0 + 1 == next.0);
        let pieces = stretches.map(|lines| (lines[0].0, lines[0].0 + lines.len() as u32)).collect();
        let is_first = self.passes.code_before(run).is_none();
        let run = &mut self.passes.runs[run];
        (run.code, run.changed) =
            ((!is_as_before).then_some(Code { form, pieces }), changed && !is_first);
        if form == CodeForm::Ir && run.kind == StageKind::Machine {
            run.kind = StageKind::Ir;
        }
    }
}
