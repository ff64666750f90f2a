//! The application: its state, and one frame from input to picture.

mod apply;
mod changes;
mod places;

use std::path::PathBuf;

use dagscope_core::Options;
use dagscope_trace::Trace;
use egui::{CentralPanel, Context, Frame, Margin, Panel, Ui, ViewportCommand};

use super::action::Actions;
use super::dialogs::Dialog;
use super::model::changes::Changes;
use super::model::cursor::Cursor;
use super::model::settings::{self, Settings};
use super::model::worker::Worker;
use super::panels::notices::{Notices, Success};
use super::panels::{change_list, top_bar, welcome};
use super::panes::CodeFile;
use super::session::Session;
use super::ui::list::List;
use super::ui::theme::{self, Colors};
use super::{Launch, keys};

pub struct App {
    pub session: Option<Session>,
    pub settings: Settings,
    /// The command line's options, which every file starts from.
    options: Options,
    /// Where samples are unpacked.
    data_folder: PathBuf,
    /// The functions that two runs compile differently, and their page while that is on show.
    pub changes: Option<Changes>,
    change_list: Option<List>,
    dialog: Option<Dialog>,
    /// Exports under way. Each ends with a line for the user.
    exports: Vec<Worker<Success>>,
    /// The search for a frame's file and line.
    lookup: Option<Worker<(CodeFile, u32)>>,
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
            change_list: launch.sides.as_ref().map(|_| List::default()),
            changes: launch.sides.map(|sides| Changes::of_sides(ctx, sides)),
            dialog: None,
            exports: Vec::new(),
            lookup: None,
            notices: Notices::default(),
            title: String::new(),
        };
        if let Some(input) = launch.input {
            app.open(ctx, input, app.options.clone(), launch.initial_view);
        }
        app
    }

    pub fn cursor(&self) -> Option<&Cursor> {
        self.session.as_ref()?.cursor()
    }

    fn trace(&self) -> Option<&Trace> {
        Some(self.cursor()?.trace())
    }

    /// The cursor of the run that the inspector shows.
    pub fn inspected(&self) -> Option<&Cursor> {
        Some(self.session.as_ref()?.inspected()?.0)
    }

    /// Whether the picture is of the cursor, in the trace of the `loads`th run or a later one.
    pub fn shows_run(&self, loads: usize) -> bool {
        let (Some(session), Some(cursor)) = (&self.session, self.cursor()) else { return false };
        let is_loaded = session.document.loads >= loads && session.document.progress().is_none();
        is_loaded
            && !session.passes.is_gathering()
            && session.comparison().is_none_or(|it| it.is_settled())
            && (!cursor.has_graph()
                || session.passes.cursor.is_some()
                || session.canvas.scene_of(cursor).is_some())
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let ctx = &ui.ctx().clone();
        if self.dialog.is_none() {
            keys::take_actions(ctx).into_iter().for_each(|action| self.apply(ctx, action));
        }
        self.collect_results(ctx);

        let mut actions = Actions::new(|command| self.command_state(ctx, command));
        let bar = Frame::new().fill(Colors::of(ui).bar).inner_margin(Margin::symmetric(6, 0));
        let document = self
            .session
            .as_ref()
            .filter(|_| self.change_list.is_none())
            .map(|session| &session.document);
        let panel = Panel::top("top bar").resizable(false).exact_size(top_bar::HEIGHT).frame(bar);
        panel
            .show(ui, |ui| top_bar::show(ui, document, self.trace(), &self.settings, &mut actions));
        if let Some((list, changes)) = self.change_list.as_mut().zip(self.changes.as_mut()) {
            CentralPanel::default()
                .show(ui, |ui| change_list::show(ui, list, changes, &mut actions));
        } else if let Some(session) = &mut self.session {
            session.place_in_changes = self.changes.as_ref().map(|changes| changes.position());
            session.show(ui, &self.settings, &mut actions);
        } else {
            CentralPanel::default().show(ui, |ui| welcome::show(ui, &self.settings, &mut actions));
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
        self.update_changes(ctx);
        self.finish_lookup();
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
        if let Some(at) = self.session.as_ref().and_then(|session| session.passes.cursor.as_ref()) {
            parts.extend([
                dagscope_trace::demangled(&at.passes.function).into_owned(),
                at.name().name,
            ]);
        } else if let Some(cursor) = self.cursor().filter(|cursor| cursor.step().is_some()) {
            parts.push(cursor.recording().readable_title());
            let (step, last) = (cursor.step_index(), cursor.last_step());
            parts.push(format!("{}, step {step} of {last}", cursor.stage()));
        }
        if self.change_list.is_some() {
            parts = vec!["Changed functions".to_owned()];
        }
        parts.push("dagscope".to_owned());
        let title = parts.join(" · ").replace(char::is_control, " ");
        if title != self.title {
            ctx.send_viewport_cmd(ViewportCommand::Title(title.clone()));
            self.title = title;
        }
    }
}

impl eframe::App for App {
    fn ui(&mut self, ui: &mut Ui, _: &mut eframe::Frame) {
        self.show(ui);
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
