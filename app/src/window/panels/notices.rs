//! One line over the foot of the window on what is being done, has just been done, or has failed.

use dagscope_core::{Error, Progress};
use egui::{Align2, Area, Context, Id, Margin, Order, Ui, vec2};

use crate::window::action::{Action, Actions};
use crate::window::model::document::PROGRESS_INTERVAL;
use crate::window::ui::icons::Icon;
use crate::window::ui::theme::Colors;
use crate::window::ui::widgets;

/// How long good news stays. A failure, or an offer, stays until it is dismissed.
const SUCCESS_SECONDS: f64 = 4.0;

/// Good news, and a button's name and action if something follows from it.
pub struct Success {
    pub text: String,
    pub offer: Option<(&'static str, Action)>,
}

impl From<String> for Success {
    fn from(text: String) -> Self {
        Self { text, offer: None }
    }
}

enum Notice {
    /// With the time at which it was first shown.
    Done(Success, f64),
    Failed(String),
}

#[derive(Default)]
pub struct Notices {
    current: Option<Notice>,
}

impl Notices {
    pub fn report(&mut self, ctx: &Context, result: Result<impl Into<Success>, Error>) {
        match result {
            Ok(success) => self.current = Some(Notice::Done(success.into(), ctx.time())),
            Err(error) => self.fail(&error),
        }
    }

    pub fn fail(&mut self, error: &Error) {
        let lines = error
            .diagnostics()
            .iter()
            .flat_map(|diagnostic| [Some(&diagnostic.message), diagnostic.help.as_ref()]);
        self.current =
            Some(Notice::Failed(lines.flatten().cloned().collect::<Vec<_>>().join("\n")));
    }

    /// `export` is the progress of an export under way. Only one that reports any can be stopped.
    pub fn show(&mut self, ctx: &Context, export: Option<Progress>, actions: &mut Actions) {
        if let Some(Notice::Done(Success { offer: None, .. }, since)) = self.current {
            match since + SUCCESS_SECONDS - ctx.time() {
                left if left > 0.0 => ctx.request_repaint_after_secs(left as f32),
                _ => self.current = None,
            }
        }
        let mut is_dismissed = false;
        let dismiss = |ui: &mut Ui| widgets::icon_button(ui, Icon::Close, "Dismiss").clicked();
        match (&self.current, export) {
            _ if ctx.input(|input| !input.raw.hovered_files.is_empty()) => {
                line(ctx, Icon::Plus, "Drop it to open it", |_| {});
            }
            (Some(Notice::Failed(text)), _) => {
                line(ctx, Icon::Warning, text, |ui| is_dismissed = dismiss(ui));
            }
            (Some(Notice::Done(Success { text, offer: None }, _)), _) => {
                line(ctx, Icon::Check, text, |_| {});
            }
            (_, Some(progress)) => {
                ctx.request_repaint_after(PROGRESS_INTERVAL);
                match progress.activity.as_str() {
                    "" => line(ctx, Icon::Dot, "Exporting…", |_| {}),
                    text => line(ctx, Icon::Dot, text, |ui| {
                        actions.on_click(&ui.button("Stop"), || Action::StopExports);
                    }),
                }
            }
            (Some(Notice::Done(Success { text, offer: Some((name, action)) }, _)), None) => {
                line(ctx, Icon::Check, text, |ui| {
                    actions.on_click(&widgets::primary_button(ui, name), || action.clone());
                    is_dismissed = dismiss(ui);
                });
            }
            (None, None) => {}
        }
        if is_dismissed {
            self.current = None;
        }
    }
}

fn line(ctx: &Context, icon: Icon, text: &str, add_buttons: impl FnOnce(&mut Ui)) {
    // An area keeps its size, so each text has its own. Progress keeps one, for its button's sake.
    let id = Id::unique("notice").with(if icon == Icon::Dot { "" } else { text });
    let area = Area::new(id).order(Order::Foreground).accessible_name("Notice");
    area.anchor(Align2::CENTER_BOTTOM, vec2(0.0, -120.0)).show(ctx, |ui| {
        let colors = Colors::of(ui);
        let frame = widgets::floating(ui)
            .inner_margin(Margin::symmetric(12, 7))
            .shadow(ui.visuals().popup_shadow);
        frame.show(ui, |ui| {
            ui.horizontal(|ui| {
                let color = if icon == Icon::Warning { colors.error } else { colors.added };
                widgets::icon(ui, icon, color);
                ui.scope(|ui| {
                    ui.set_max_width(600.0);
                    widgets::prose(ui, text);
                });
                add_buttons(ui);
            });
        });
    });
}
