//! How far a run has come.

use std::time::Duration;

use dagscope_core::Progress;
use egui::{ProgressBar, Ui};

use crate::window::ui::theme::Colors;

/// A run shorter than this shows no progress, which would only flicker.
pub const DELAY: Duration = Duration::from_millis(150);

pub fn bar(ui: &mut Ui, progress: &Progress, width: f32) {
    if let Some(fraction) = progress.fraction {
        let bar = ProgressBar::new(fraction)
            .desired_width(width)
            .desired_height(5.0)
            .fill(Colors::of(ui).accent);
        ui.scope(|ui| {
            ui.visuals_mut().extreme_bg_color = Colors::of(ui).control;
            ui.add(bar).accessible_name("Progress");
        });
    }
}
