//! The one place where actions are applied. Those on the open input go on to its session.

use std::path::{Path, PathBuf};

use dagscope_core::{Error, Input, Monitor, Options};
use dagscope_llvm::Bisection;
use dagscope_picture::Format;
use egui::{ColorImage, Context, ViewportCommand};

use super::App;
use crate::bisect;
use crate::window::action::{Action, CommandState};
use crate::window::command::Command;
use crate::window::dialogs::Dialog;
use crate::window::dialogs::engine::EngineDialog;
use crate::window::dialogs::export::ExportDialog;
use crate::window::dialogs::form::Purpose;
use crate::window::dialogs::open::OpenDialog;
use crate::window::dialogs::palette::Palette;
use crate::window::dialogs::search::SearchDialog;
use crate::window::model::cursor::Cursor;
use crate::window::model::editor;
use crate::window::model::export::{ExportKind, ExportSource};
use crate::window::model::navigation::InitialView;
use crate::window::model::settings::Pane;
use crate::window::model::worker::Worker;
use crate::window::panels::notices::{Notices, Success};
use crate::window::session::Session;
use crate::window::ui::theme;

impl App {
    pub(super) fn command_state(&self, ctx: &Context, command: Command) -> CommandState {
        if let Some(state) = self.change_command_state(command) {
            return state;
        }
        let on = match command {
            Command::Navigator => Some(self.settings.show_navigator),
            Command::Inspector => Some(self.settings.show_inspector),
            Command::TextPane => Some(self.settings.pane.is_some()),
            Command::Legend => Some(self.settings.show_legend),
            Command::Minimap => Some(self.settings.show_minimap),
            Command::DarkTheme => Some(ctx.theme() == egui::Theme::Dark),
            Command::Open
            | Command::Paste
            | Command::Preferences
            | Command::Quit
            | Command::Palette
            | Command::Shortcuts => None,
            _ => {
                let closed = CommandState { enabled: false, on: None };
                return self
                    .session
                    .as_ref()
                    .map_or(closed, |session| session.command_state(command));
            }
        };
        CommandState { enabled: true, on }
    }

    pub fn apply(&mut self, ctx: &Context, action: Action) {
        match action {
            Action::Run(command) if !self.command_state(ctx, command).enabled => {}
            Action::Run(command) if self.change_command_state(command).is_some() => {
                self.run_on_changes(ctx, command)
            }
            Action::Run(command) => self.run(ctx, command),
            Action::OpenChange(row) => self.open_change(ctx, row),
            Action::Open(input) => {
                self.open(ctx, input, self.options.clone(), InitialView::default())
            }
            Action::OpenSample(sample) => match sample.unpack(&self.data_folder) {
                // A sample shows its fault with the settings that it carries.
                Ok(path) => {
                    self.open(ctx, Input::File(path), Options::default(), InitialView::default())
                }
                Err(error) => self.notices.fail(&error),
            },
            Action::OpenAlike(path) => {
                let options = self
                    .session
                    .as_ref()
                    .map_or(&self.options, |session| session.document.options());
                self.open(ctx, Input::File(path), options.clone(), InitialView::default());
            }
            Action::Export(kind, path) => self.export(ctx, move |source, monitor| {
                let text = source.write(kind, &path, monitor)?;
                let offer =
                    (kind == ExportKind::Reduced).then_some(("Open it", Action::OpenAlike(path)));
                Ok(Success { text, offer })
            }),
            Action::Bisect(test) => self.export(ctx, move |source, monitor| {
                let found = match dagscope_llvm::bisect(
                    &source.trace,
                    &test,
                    &source.options.llc,
                    monitor,
                )? {
                    Bisection::Found(found) => found,
                    Bisection::Inconclusive(reason) => return Err(Error::new(reason)),
                };
                let notes = found
                    .notes
                    .iter()
                    .map(|note| format!(" {}.", crate::wording::capitalized(note)));
                let text = bisect::sentence(&source.trace, &found) + &notes.collect::<String>();
                Ok(Success {
                    text,
                    offer: Some((
                        "Go there",
                        Action::ShowPosition(Box::new(bisect::position(&found))),
                    )),
                })
            }),
            Action::StopExports => self.stop_exports(),
            Action::Copy(text) => {
                ctx.copy_text(text);
                self.notices.report(ctx, Ok("Copied the text".to_owned()));
            }
            Action::ShowPane(pane) => self.settings.pane = pane,
            Action::ShowLine(pane, line) => {
                self.settings.pane = Some(pane);
                if let Some(session) = &mut self.session {
                    session.panes.go_to_line(line);
                }
            }
            Action::ShowLocation(location) => self.show_location(ctx, &location),
            Action::ShowSource(place) => self.show_source(&place),
            Action::ShowDefinition(location) => self.show_definition(ctx, location),
            Action::ShowFrame(frame) => self.look_up(ctx, frame),
            Action::Edit(file, line) => {
                let opened = editor::open(&self.settings.editor, &file, line);
                self.notices.report(ctx, opened.map(|()| format!("Opening {}", file.display())));
            }
            action => self.forward(ctx, action),
        }
    }

    fn forward(&mut self, ctx: &Context, action: Action) {
        if let Some(session) = &mut self.session {
            session.apply(ctx, action);
        }
    }

    fn run(&mut self, ctx: &Context, command: Command) {
        if let Some(dialog) = self.dialog_for(ctx, command) {
            self.dialog = Some(dialog);
            return;
        }
        match command {
            Command::Paste => ctx.send_viewport_cmd(ViewportCommand::RequestPaste),
            Command::Close => self.session = None,
            Command::Quit => ctx.send_viewport_cmd(ViewportCommand::Close),
            Command::Edit => self.edit_input(ctx),
            Command::CopyText => {
                let of_pass = self
                    .session
                    .as_ref()
                    .and_then(|session| Some(session.passes.cursor.as_ref()?.text()));
                self.apply(
                    ctx,
                    Action::Copy(
                        of_pass.or(self.inspected().map(Cursor::dump)).unwrap_or_default(),
                    ),
                );
            }
            Command::CopyImage => {
                let clipboard = ctx.clone();
                self.export(ctx, move |source, _| {
                    let image = dagscope_picture::rasterize(&*source.scene()?, source.theme)?;
                    let size = [image.width as usize, image.height as usize];
                    clipboard.copy_image(ColorImage::from_rgba_unmultiplied(size, &image.rgba));
                    Ok("Copied the image".to_owned().into())
                });
            }
            Command::Navigator => self.settings.show_navigator ^= true,
            Command::Inspector => self.settings.show_inspector ^= true,
            Command::Legend => self.settings.show_legend ^= true,
            Command::Minimap => self.settings.show_minimap ^= true,
            Command::TextPane => self.settings.pane = self.settings.pane.xor(Some(Pane::Ir)),
            Command::DarkTheme => {
                self.settings.dark = Some(ctx.theme() != egui::Theme::Dark);
                theme::choose(ctx, self.settings.dark);
                ctx.request_repaint();
            }
            _ => {
                if command == Command::FindText {
                    self.settings.pane.get_or_insert(Pane::DagText);
                }
                self.settings.show_navigator |=
                    matches!(command, Command::FilterSteps | Command::BreakOnNode);
                self.forward(ctx, Action::Run(command));
            }
        }
    }

    fn dialog_for(&self, ctx: &Context, command: Command) -> Option<Dialog> {
        let export = |kind, detail: String| {
            let name = PathBuf::from(self.session.as_ref()?.document.name());
            let stem = format!("{}{detail}", name.file_stem()?.display());
            let can_reduce = self.command_state(ctx, Command::Reduce).enabled;
            Some(Dialog::Export(ExportDialog::new(kind, &stem, self.path(), can_reduce)))
        };
        let engine = |purpose| {
            let document = &self.session.as_ref()?.document;
            let dialog =
                EngineDialog::new(purpose, document.options(), self.trace(), document.is_source());
            Some(Dialog::Engine(Box::new(dialog)))
        };
        Some(match command {
            Command::Palette => Dialog::Palette(Palette::default()),
            Command::Shortcuts => Dialog::Shortcuts,
            Command::Bisect => Dialog::Bisect(String::new()),
            Command::Preferences => Dialog::Preferences,
            Command::Open => Dialog::Open(OpenDialog::new(Purpose::Open, self.path())),
            Command::CompareFile => Dialog::Open(OpenDialog::new(Purpose::Compare, self.path())),
            Command::Export => export(
                ExportKind::Picture(Format::Svg),
                format!("-step-{}", self.inspected()?.step_index()),
            )?,
            Command::Report => export(ExportKind::Report, "-report".to_owned())?,
            Command::Reduce => export(ExportKind::Reduced, "-reduced".to_owned())?,
            Command::SaveTrace => export(ExportKind::Trace, String::new())?,
            Command::SearchSteps => {
                let query = self.session.as_ref()?.filter.text.clone();
                Dialog::Search(Box::new(SearchDialog::new(query)))
            }
            Command::Engine => engine(Purpose::Open)?,
            Command::CompareEngine => engine(Purpose::Compare)?,
            _ => return None,
        })
    }

    pub(super) fn path(&self) -> Option<&Path> {
        self.session.as_ref()?.document.path()
    }

    pub(super) fn open(
        &mut self,
        ctx: &Context,
        input: Input,
        mut options: Options,
        initial_view: InitialView,
    ) {
        if let Input::File(path) = &input {
            self.settings.remember(path);
        }
        options.llc.preferred.clone_from(&self.settings.llc);
        (self.notices, self.changes, self.change_list) = (Notices::default(), None, None);
        self.session = Some(Session::open(ctx, input, options, initial_view));
    }

    fn export(
        &mut self,
        ctx: &Context,
        work: impl FnOnce(&ExportSource, &Monitor) -> Result<Success, Error> + Send + 'static,
    ) {
        if let Some(source) = self.session.as_ref().and_then(|session| session.export_source(ctx)) {
            let export = move |monitor: &Monitor| work(&source, monitor);
            self.exports.push(Worker::spawn(ctx, Monitor::default(), export));
        }
    }

    /// A reduction writes what it has. The other exports are short, and finish.
    pub(super) fn stop_exports(&self) {
        self.exports.iter().for_each(|export| export.monitor().cancel());
    }
}
