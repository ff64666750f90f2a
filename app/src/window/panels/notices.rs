//! One line over the foot of the window on what has just been done, or has failed.

use dagscope_core::Error;
use egui::{Align2, Area, Context, Id, Margin, Order, vec2};

use crate::window::ui::icons::Icon;
use crate::window::ui::theme::Colors;
use crate::window::ui::widgets;

/// How long good news stays. A failure stays until it is dismissed.
const SUCCESS_SECONDS: f64 = 4.0;

#[derive(Default)]
pub struct Notices {
    /// The text, and when it goes by itself.
    current: Option<(String, Option<f64>)>,
}

impl Notices {
    pub fn report(&mut self, ctx: &Context, result: Result<String, Error>) {
        match result {
            Ok(text) => self.current = Some((text, Some(ctx.time() + SUCCESS_SECONDS))),
            Err(error) => self.fail(&error),
        }
    }

    pub fn fail(&mut self, error: &Error) {
        let lines = error
            .diagnostics()
            .iter()
            .flat_map(|diagnostic| [Some(&diagnostic.message), diagnostic.help.as_ref()]);
        self.current = Some((lines.flatten().cloned().collect::<Vec<_>>().join("\n"), None));
    }

    pub fn show(&mut self, ctx: &Context, is_exporting: bool) {
        let is_dropping = ctx.input(|input| !input.raw.hovered_files.is_empty());
        self.current.take_if(|(_, until)| until.is_some_and(|until| until <= ctx.time()));
        let (text, icon) = match &self.current {
            _ if is_dropping => ("Drop it to open it", Icon::Plus),
            _ if is_exporting => ("Exporting…", Icon::Dot),
            Some((text, Some(until))) => {
                ctx.request_repaint_after_secs((until - ctx.time()) as f32);
                (text.as_str(), Icon::Check)
            }
            Some((text, None)) => (text.as_str(), Icon::Warning),
            None => return,
        };
        let area = Area::new(Id::unique("notice").with(text))
            .order(Order::Foreground)
            .accessible_name("Notice");
        let dismissed = area.anchor(Align2::CENTER_BOTTOM, vec2(0.0, -120.0)).show(ctx, |ui| {
            let colors = Colors::of(ui);
            let frame = widgets::floating(ui)
                .inner_margin(Margin::symmetric(12, 7))
                .shadow(ui.visuals().popup_shadow);
            let line = |ui: &mut egui::Ui| {
                ui.set_max_width(620.0);
                widgets::icon(
                    ui,
                    icon,
                    if icon == Icon::Warning { colors.error } else { colors.added },
                );
                widgets::prose(ui, text);
                icon == Icon::Warning && widgets::icon_button(ui, Icon::Close, "Dismiss").clicked()
            };
            frame.show(ui, |ui| ui.horizontal(line).inner).inner
        });
        self.current.take_if(|_| dismissed.inner);
    }
}
