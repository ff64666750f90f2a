//! The application: one frame from input to picture, and the one place where actions are applied.

use std::path::{Path, PathBuf};

use dagscope_core::{Error, Input, Monitor, Options};
use dagscope_picture::{Format, Layout};
use dagscope_trace::Location;
use egui::{CentralPanel, ColorImage, Context, Frame, Margin, Panel, Ui, ViewportCommand};

use super::action::{Action, Actions, CommandState};
use super::command::Command;
use super::dialogs::engine::EngineDialog;
use super::dialogs::export::ExportDialog;
use super::dialogs::open::OpenDialog;
use super::dialogs::palette::Palette;
use super::dialogs::search::SearchDialog;
use super::dialogs::{Dialog, Purpose};
use super::keys;
use super::model::cursor::Cursor;
use super::model::editor;
use super::model::export::{ExportKind, Snapshot};
use super::model::navigation::Opening;
use super::model::settings::{self, Pane, Settings};
use super::model::worker::Worker;
use super::panels::notices::{Notices, Success};
use super::panels::{top_bar, welcome};
use super::session::Session;
use super::ui::theme::{self, Colors};
use crate::launch::Launch;

pub struct App {
    pub session: Option<Session>,
    pub settings: Settings,
    /// The command line's options, which every file starts from.
    options: Options,
    /// Where samples are unpacked.
    data_folder: PathBuf,
    dialog: Option<Dialog>,
    /// Exports under way. Each ends with a line for the user.
    exports: Vec<Worker<Success>>,
    notices: Notices,
    title: String,
}

impl App {
    pub fn new(ctx: &Context, settings: Settings, launch: Launch, data_folder: PathBuf) -> Self {
        theme::install(ctx);
        theme::choose(ctx, launch.dark.or(settings.dark));
        let mut app = Self {
            session: None,
            settings,
            options: launch.options,
            data_folder,
            dialog: None,
            exports: Vec::new(),
            notices: Notices::default(),
            title: String::new(),
        };
        if let Some(input) = launch.input {
            let mut opening =
                Opening { position: launch.position, focus: launch.focus, ..Opening::default() };
            opening.view.all_edges = launch.all_edges;
            opening.view.layout =
                if launch.classic_layout { Layout::Classic } else { Layout::Stable };
            app.open(ctx, input, app.options.clone(), opening);
        }
        app
    }

    pub fn cursor(&self) -> Option<&Cursor> {
        self.session.as_ref()?.cursor()
    }

    /// The cursor of the run that the inspector shows.
    pub fn inspected(&self) -> Option<&Cursor> {
        Some(self.session.as_ref()?.inspected()?.0)
    }

    /// Whether the picture is of the cursor, in the trace of the `loads`th run or a later one.
    #[cfg(test)]
    pub fn shows_run(&self, loads: usize) -> bool {
        self.session.as_ref().is_some_and(|session| {
            let is_loaded =
                session.document.loads >= loads && session.document.progress().is_none();
            is_loaded
                && session.cursor().is_some_and(|cursor| {
                    !cursor.has_graph() || session.canvas.scene_of(cursor).is_some()
                })
        })
    }

    pub fn frame(&mut self, ui: &mut Ui) {
        let ctx = &ui.ctx().clone();
        if self.dialog.is_none() {
            keys::take_actions(ctx).into_iter().for_each(|action| self.apply(ctx, action));
        }
        self.collect_results(ctx);

        let mut actions = Actions::new(|command| self.command_state(ctx, command));
        let colors = Colors::of(ui);
        let bar = Frame::new().fill(colors.bar).inner_margin(Margin::symmetric(6, 0));
        Panel::top("top bar").resizable(false).exact_size(top_bar::HEIGHT).frame(bar).show(
            ui,
            |ui| {
                let document = self.session.as_ref().map(|session| &session.document);
                top_bar::show(
                    ui,
                    document,
                    self.cursor().map(|cursor| &**cursor.trace()),
                    &self.settings,
                    &mut actions,
                );
            },
        );
        match &mut self.session {
            Some(session) => session.show(ui, &self.settings, &mut actions),
            None => drop(
                CentralPanel::default()
                    .show(ui, |ui| welcome::show(ui, &self.settings, &mut actions)),
            ),
        }
        let cursor = self.session.as_ref().and_then(Session::cursor);
        self.dialog.take_if(|dialog| !dialog.show(ctx, cursor, &mut self.settings, &mut actions));
        let export = self.exports.first().map(|export| export.monitor().progress());
        self.notices.show(ctx, export, &mut actions);

        for action in actions.queue {
            self.apply(ctx, action);
            ctx.request_repaint();
        }
        self.retitle(ctx);
    }

    fn collect_results(&mut self, ctx: &Context) {
        if let Some(Err(error)) = self.session.as_mut().map(|session| session.update(ctx)) {
            self.notices.fail(&error);
        }
        self.exports.retain(|export| match export.poll() {
            Some(result) => {
                self.notices.report(ctx, result);
                false
            }
            None => true,
        });
    }

    /// The title carries the position, for window lists and for tests.
    fn retitle(&mut self, ctx: &Context) {
        let mut parts =
            Vec::from_iter(self.session.as_ref().map(|session| session.document.name()));
        if let Some(cursor) = self.cursor().filter(|cursor| cursor.step().is_some()) {
            parts.push(cursor.recording().title());
            parts.push(format!(
                "{}, step {} of {}",
                cursor.stage(),
                cursor.step_index(),
                cursor.last_step()
            ));
        }
        parts.push("dagscope".to_owned());
        let title = parts.join(" · ").replace(char::is_control, " ");
        if title != self.title {
            ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }

    fn command_state(&self, ctx: &Context, command: Command) -> CommandState {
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
            Action::Run(command) => self.run(ctx, command),
            Action::Open(input) => self.open(ctx, input, self.options.clone(), Opening::default()),
            Action::OpenSample(sample) => match sample.unpack(&self.data_folder) {
                // A sample shows its fault with the settings that it carries.
                Ok(path) => {
                    self.open(ctx, Input::File(path), Options::default(), Opening::default())
                }
                Err(error) => self.notices.fail(&error),
            },
            Action::OpenAlike(path) => {
                let options = self
                    .session
                    .as_ref()
                    .map_or(&self.options, |session| session.document.options());
                self.open(ctx, Input::File(path), options.clone(), Opening::default());
            }
            Action::Export(kind, path) => self.export(ctx, move |snapshot, monitor| {
                let text = snapshot.write(kind, &path, monitor)?;
                let offer =
                    (kind == ExportKind::Reduced).then_some(("Open it", Action::OpenAlike(path)));
                Ok(Success { text, offer })
            }),
            Action::StopExports => self.stop_exports(),
            Action::Copy(text) => {
                ctx.copy_text(text);
                self.notices.report(ctx, Ok("Copied the text".to_owned()));
            }
            Action::ShowPane(pane) => self.settings.pane = pane,
            Action::ShowLine(pane, line) => {
                self.settings.pane = Some(pane);
                self.session.iter_mut().for_each(|session| session.panes.go_to_line(line));
            }
            Action::ShowLocation(location) => self.show_location(ctx, &location),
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
            Command::Edit => {
                let line =
                    self.cursor().and_then(|cursor| cursor.node(cursor.selection()?)?.ir_line());
                self.apply(
                    ctx,
                    Action::Edit(
                        self.path().map(Path::to_owned).unwrap_or_default(),
                        line.unwrap_or(1),
                    ),
                );
            }
            Command::CopyText => self
                .apply(ctx, Action::Copy(self.inspected().map(Cursor::dump).unwrap_or_default())),
            Command::CopyImage => {
                let clipboard = ctx.clone();
                self.export(ctx, move |snapshot, _| {
                    let image = dagscope_picture::rasterize(&*snapshot.scene()?, snapshot.theme)?;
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
        Some(match command {
            Command::Palette => Dialog::Palette(Palette::default()),
            Command::Shortcuts => Dialog::Shortcuts,
            Command::Preferences => Dialog::Preferences,
            Command::Open => Dialog::Open(OpenDialog::new(ctx, Purpose::Open, self.path())),
            Command::CompareFile => {
                Dialog::Open(OpenDialog::new(ctx, Purpose::Compare, self.path()))
            }
            Command::Export => export(
                ExportKind::Picture(Format::Svg),
                format!("-step-{}", self.inspected()?.step_index()),
            )?,
            Command::Report => export(ExportKind::Report, "-report".to_owned())?,
            Command::Reduce => export(ExportKind::Reduced, "-reduced".to_owned())?,
            Command::SaveTrace => export(ExportKind::Trace, String::new())?,
            Command::SearchSteps => Dialog::Search(Box::new(SearchDialog::new(
                self.session.as_ref()?.filter.text.clone(),
            ))),
            Command::Engine | Command::CompareEngine => {
                let purpose =
                    if command == Command::Engine { Purpose::Open } else { Purpose::Compare };
                let trace = self.cursor().map(|cursor| &**cursor.trace());
                Dialog::Engine(Box::new(EngineDialog::new(
                    purpose,
                    self.session.as_ref()?.document.options(),
                    trace,
                )))
            }
            _ => return None,
        })
    }

    fn path(&self) -> Option<&Path> {
        self.session.as_ref()?.document.path()
    }

    fn open(&mut self, ctx: &Context, input: Input, mut options: Options, opening: Opening) {
        if let Input::File(path) = &input {
            self.settings.remember(path);
        }
        options.llc.preferred.clone_from(&self.settings.llc);
        self.notices = Notices::default();
        self.session = Some(Session::open(ctx, input, options, opening));
    }

    fn export(
        &mut self,
        ctx: &Context,
        work: impl FnOnce(&Snapshot, &Monitor) -> Result<Success, Error> + Send + 'static,
    ) {
        let snapshot = self.session.as_ref().and_then(|session| session.snapshot(ctx));
        self.exports.extend(snapshot.map(|snapshot| {
            Worker::spawn(ctx, Monitor::default(), move |monitor| work(&snapshot, monitor))
        }));
    }

    /// A reduction writes what it has. The other exports are short, and finish.
    fn stop_exports(&self) {
        self.exports.iter().for_each(|export| export.monitor().cancel());
    }

    /// A file whose text is known is shown as the run read it; any other goes to the editor.
    fn show_location(&mut self, ctx: &Context, location: &Location) {
        let pane = self.inspected().and_then(|cursor| {
            let stored = cursor.trace().file(&location.file).map(|file| Pane::for_role(file.role));
            stored.or(cursor.text_of(&location.file).map(|_| Pane::Source))
        });
        let action = match pane {
            Some(pane) => Action::ShowLine(pane, location.line),
            None => Action::Edit((*location.file).into(), location.line),
        };
        if let (Action::ShowLine(Pane::Source, _), Some(session)) = (&action, &mut self.session) {
            session.panes.file = location.file.clone();
        }
        self.apply(ctx, action);
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.frame(ui);
    }

    fn save(&mut self, storage: &mut dyn eframe::Storage) {
        if let Some(json) = self.settings.to_json() {
            storage.set_string(settings::STORAGE_KEY, json);
        }
    }

    fn on_exit(&mut self, _: Option<&eframe::glow::Context>) {
        self.session = None;
        self.stop_exports();
        for export in &self.exports {
            export.wait(std::time::Duration::MAX);
        }
    }
}
