//! Which file the two panes show that can show several.

use std::path::PathBuf;

use dagscope_analysis::query::SourceText;
use dagscope_trace::{Location, Text, files};

use crate::window::model::cursor::Cursor;

/// Rules, or the compiler's own code.
#[derive(Clone, Default)]
pub struct CodeFile {
    /// What the steps' locations call it.
    pub name: Text,
    /// Where it is and what it holds, unless the trace has it.
    pub on_disk: Option<(PathBuf, Text)>,
}

impl CodeFile {
    /// A rebuilt llc has the lines of the file as it is now.
    pub fn read_again(&mut self) {
        if let Some((path, text)) = &mut self.on_disk
            && let Ok(new) = files::read_text(path)
        {
            *text = new.into();
        }
    }

    pub fn text(&self, cursor: &Cursor) -> Option<Text> {
        self.on_disk.as_ref().map(|(_, text)| text.clone()).or_else(|| cursor.text_of(&self.name))
    }
}

/// The program's source. It follows the selected node, or else the step, from file to file.
#[derive(Default)]
pub struct SourceChoice {
    pub shown: Option<SourceText>,
    /// Counts the changes of `shown`.
    pub turn: u64,
    /// The trace and the file that were last looked for.
    sought: Option<(u64, Text)>,
}

impl SourceChoice {
    pub fn follow(&mut self, cursor: &Cursor) {
        let subject = cursor.step().and_then(|step| step.subject);
        let mut nodes =
            cursor.selection().into_iter().chain(subject).filter_map(|id| cursor.node(id));
        let place = nodes.find_map(|node| node.location()?.own());
        let is_new_trace =
            self.sought.as_ref().is_none_or(|(trace, _)| *trace != cursor.key().trace);
        if place.is_some() || is_new_trace {
            let any = || cursor.dag().nodes().find_map(|(_, node)| node.location()?.own());
            self.turn_to(cursor, &place.or_else(any).unwrap_or(Location::line("", 0)));
        }
    }

    /// Shows the file of this place if that can be found, and says whether it could.
    pub fn turn_to(&mut self, cursor: &Cursor, place: &Location) -> bool {
        let (trace, file) = (cursor.key().trace, &place.file);
        let before = self.sought.replace((trace, file.clone()));
        let is_same_trace = before.as_ref().is_some_and(|(known, _)| *known == trace);
        let has_it = |shown: &Option<SourceText>| shown.as_ref().is_some_and(|it| it.has(file));
        if before != self.sought && !(is_same_trace && has_it(&self.shown)) {
            let mut stored = SourceText::stored(cursor.trace());
            let own = stored.take_if(|stored| stored.has(file));
            let found = own.or_else(|| SourceText::on_disk(cursor.trace(), file));
            self.shown = found.or(self.shown.take().filter(|_| is_same_trace)).or(stored);
            self.turn += 1;
        }
        has_it(&self.shown)
    }
}

#[derive(Default)]
pub struct Files {
    /// The passes whose last IR the IR pane shows in place of the input.
    pub selected_ir: Option<std::sync::Arc<dagscope_trace::FunctionPasses>>,
    pub code: CodeFile,
    pub source: SourceChoice,
}
