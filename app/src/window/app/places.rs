//! Showing a place in a file: a rule, the program's source, or LLVM's.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use dagscope_analysis::query::SourceText;
use dagscope_core::{Error, Monitor};
use dagscope_llvm::LlvmSource;
use dagscope_trace::{Location, StackFrame, files};
use egui::Context;

use super::App;
use crate::window::action::Action;
use crate::window::model::settings::Pane;
use crate::window::model::worker::Worker;
use crate::window::panes::CodeFile;

impl App {
    /// A file whose text is known is shown as the run read it; any other goes to the editor.
    pub(super) fn show_location(&mut self, ctx: &Context, location: &Location) {
        let pane = self.inspected().and_then(|cursor| {
            let stored = cursor.trace().file(&location.file).map(|file| Pane::for_role(file.role));
            stored.or(cursor.text_of(&location.file).map(|_| Pane::Code))
        });
        match pane {
            Some(Pane::Code) => self
                .show_code(CodeFile { name: location.file.clone(), on_disk: None }, location.line),
            Some(pane) => self.apply(ctx, Action::ShowLine(pane, location.line)),
            None => self.apply(ctx, Action::Edit((*location.file).into(), location.line)),
        }
    }

    pub(super) fn show_source(&mut self, place: &Location) {
        let Some(session) = &mut self.session else { return };
        if session.show_source(place) {
            self.settings.pane = Some(Pane::Source);
        } else {
            self.notices.fail(&Error::new(format!("{} is not on this machine", place.file)));
        }
    }

    /// Without debug info this searches LLVM's source, so it is done off the UI thread.
    pub(super) fn look_up(&mut self, ctx: &Context, frame: StackFrame) {
        let (Some(session), Some(cursor)) = (&self.session, self.inspected()) else { return };
        let options = session.document.options().llc.clone();
        let stack = cursor.step().map(|step| Arc::clone(&step.cause.stack)).unwrap_or_default();
        let triple = cursor.trace().source.target.clone();
        let work = move |monitor: &Monitor| {
            let found =
                LlvmSource::find(&options, monitor)?.locate(&frame, &stack, &triple, monitor)?;
            let path = PathBuf::from(&*found.file);
            let text = files::read_text(&path)?.into();
            let name = frame.location.map_or(found.file, |location| location.file);
            Ok((CodeFile { name, on_disk: Some((path, text)) }, found.line))
        };
        self.lookup = Some(Worker::spawn(ctx, Monitor::default(), work));
    }

    pub(super) fn show_definition(&mut self, ctx: &Context, location: Location) {
        let (Some(session), Some(cursor)) = (&self.session, self.inspected()) else { return };
        let (options, triple) =
            (session.document.options().llc.clone(), cursor.trace().source.target.clone());
        let work = move |monitor: &Monitor| {
            let path =
                LlvmSource::find(&options, monitor)?.definitions_file(&location.file, &triple);
            let path = path.ok_or_else(|| {
                Error::new(format!(
                    "{} is not found; name LLVM's source under Engine",
                    location.file
                ))
            })?;
            let text = files::read_text(&path)?.into();
            Ok((CodeFile { name: location.file, on_disk: Some((path, text)) }, location.line))
        };
        self.lookup = Some(Worker::spawn(ctx, Monitor::default(), work));
    }

    pub(super) fn finish_lookup(&mut self) {
        let Some(result) = self.lookup.as_ref().and_then(Worker::poll) else { return };
        self.lookup = None;
        match result {
            Ok((file, line)) => self.show_code(file, line),
            Err(error) => self.notices.fail(&error),
        }
    }

    fn show_code(&mut self, file: CodeFile, line: u32) {
        self.settings.pane = Some(Pane::Code);
        if let Some(session) = &mut self.session {
            session.panes.show_code(file, line);
        }
    }

    /// The input, at the line that the selected node comes from.
    pub(super) fn edit_input(&mut self, ctx: &Context) {
        let node = self.cursor().and_then(|cursor| cursor.node(cursor.selection()?));
        let (file, line) = match self.trace().and_then(SourceText::stored) {
            Some(text) => {
                let line = node.and_then(|node| text.line_of_node(node));
                (text.path, line)
            }
            None => (
                self.path().map(Path::to_owned).unwrap_or_default(),
                node.and_then(|it| it.ir_line()),
            ),
        };
        self.apply(ctx, Action::Edit(file, line.unwrap_or(1)));
    }
}
