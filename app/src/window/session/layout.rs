//! Where each panel goes.
//!
//! ```text
//! ┌ functions ┬─────────────────────┬ finding ┐
//! │ steps     │      the graph      │ step    │
//! │           │                     │ node    │
//! ├ timeline ─┴─────────────────────┴─────────┤
//! └ tabs, and the open text pane ─────────────┘
//! ```

use dagscope_core::Error;
use egui::{Align, CentralPanel, Frame, Margin, Panel, Rect, Ui, UiBuilder, vec2};

use super::{Session, inspected_other, side_by_side};
use crate::window::action::Actions;
use crate::window::canvas::overlays;
use crate::window::model::settings::{Pane, Settings};
use crate::window::panels::{diagnostics, inspector, timeline, welcome};
use crate::window::panes::TABS_HEIGHT;
use crate::window::ui::theme::Colors;
use crate::window::ui::widgets;

impl Session {
    pub fn show(&mut self, ui: &mut Ui, settings: &Settings, actions: &mut Actions) {
        let colors = Colors::of(ui);
        let ground = Frame::new().fill(colors.panel);
        let Some(cursor) = &self.navigation.cursor else {
            CentralPanel::default()
                .frame(ground)
                .show(ui, |ui| welcome::pending(ui, &self.document, actions));
            return;
        };
        let size = ui.available_size();
        let bar = Frame::new().fill(colors.bar).inner_margin(Margin::symmetric(8, 0));
        let other = inspected_other(&self.comparison).map(|(cursor, _)| cursor);
        let inspected = other.unwrap_or(cursor);
        let of_other = self
            .comparison
            .as_ref()
            .and_then(|(it, _)| it.document.as_ref())
            .filter(|_| other.is_some());
        self.patterns.options.clone_from(&of_other.unwrap_or(&self.document).options().llc);

        let (pass, finding_at_pass) = (self.passes.cursor.as_ref(), self.finding_at_pass());
        let side = |panel: Panel, share: f32, least: f32| {
            let most = (size.x * 0.4).max(least);
            panel
                .frame(ground)
                .default_size((size.x * share).clamp(least, 1.5 * least))
                .size_range(0.7 * least..=most)
        };
        let mut show_inspector = |ui: &mut Ui, actions: &mut Actions| {
            if !settings.show_inspector {
                return;
            }
            side(Panel::right(widgets::panel_id(ui, "inspector")), 0.18, 308.0).show(ui, |ui| {
                if let Some(at) = pass {
                    return inspector::of_pass(ui, at, cursor, finding_at_pass, actions);
                }
                side_by_side::run_tabs(ui, actions);
                actions.in_run(other.is_some(), |actions| {
                    inspector::show(
                        ui,
                        &mut self.node,
                        inspected,
                        &self.proofs,
                        &mut self.patterns,
                        actions,
                    )
                });
            });
        };
        // Where the text pane can spare the width, the inspector has the whole height.
        let is_wide = size.x >= 1700.0;
        if is_wide {
            show_inspector(ui, actions);
        }
        if cursor.has_graph() || pass.is_some() {
            let pane = settings.pane.and_then(|pane| self.panes.available(pane, inspected));
            let panel = match pane {
                Some(_) => Panel::bottom(widgets::panel_id(ui, "pane"))
                    .resizable(true)
                    .default_size(size.y * 0.25)
                    .size_range(90.0..=(size.y * 0.7).max(90.0)),
                None => Panel::bottom("tabs").resizable(false).exact_size(TABS_HEIGHT),
            };
            panel.frame(ground).show(ui, |ui| {
                actions.in_run(other.is_some(), |actions| {
                    self.panes.show(ui, pane, inspected, actions)
                });
            });
        }
        let matches = self.filter.matches().unwrap_or_default();
        let panel = Panel::bottom("timeline").resizable(false).exact_size(timeline::HEIGHT);
        panel.frame(bar).show(ui, |ui| match pass {
            Some(at) => timeline::of_passes(ui, at, cursor, actions),
            None => self.timeline.show(ui, cursor, matches, self.passes.is_gathering(), actions),
        });

        if settings.show_navigator {
            side(Panel::left(widgets::panel_id(ui, "navigator")), 0.13, 216.0).show(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 0.0;
                self.dags.show(ui, cursor, pass, ui.available_height() * 0.28, actions);
                match pass {
                    Some(at) => self.pass_panels.list.show(ui, at, cursor.trace(), actions),
                    None => self.steps.show(ui, cursor, &mut self.filter, actions),
                }
            });
        }
        if !is_wide {
            show_inspector(ui, actions);
        }
        if pass.is_some() {
            CentralPanel::default().frame(Frame::new().fill(colors.raised)).show(ui, |ui| {
                let screen = ui.available_rect_before_wrap();
                self.pass_diffs(ui, actions);
                self.stale_banner(ui, screen, actions);
            });
        } else if cursor.has_graph() {
            CentralPanel::no_frame().show(ui, |ui| self.graphs(ui, settings, actions));
        } else {
            CentralPanel::default()
                .frame(ground)
                .show(ui, |ui| self.text_only(ui, settings, actions));
        }
    }

    /// With no graph, what the run had to say takes its place.
    fn text_only(&mut self, ui: &mut Ui, settings: &Settings, actions: &mut Actions) {
        let Some(cursor) = &self.navigation.cursor else { return };
        Frame::new().inner_margin(widgets::INSET).show(ui, |ui| {
            widgets::note(ui, "There is no DAG to draw here.");
            let messages = self
                .document
                .error
                .as_ref()
                .map_or(&*cursor.trace().diagnostics, Error::diagnostics);
            if !messages.is_empty() {
                diagnostics::list(ui, messages, ui.available_height() / 2.0, actions);
            }
        });
        let pane = self.panes.available(settings.pane.unwrap_or(Pane::DagText), cursor);
        self.panes.show(ui, pane, cursor, actions);
    }

    fn graphs(&mut self, ui: &mut Ui, settings: &Settings, actions: &mut Actions) {
        let Some(cursor) = &self.navigation.cursor else { return };
        let mut lit = self.find.hits().to_vec();
        if let Some((comparison, canvas)) = &mut self.comparison {
            lit.extend(&comparison.differing[0]);
            let name = self.document.name();
            side_by_side::surround(
                ui,
                comparison,
                &cursor.recording().function,
                self.place_in_changes,
                &mut self.assembly_diff,
                actions,
            );
            side_by_side::graphs(ui, (&name, cursor), comparison, canvas, settings, actions);
        }
        let screen = ui.available_rect_before_wrap();
        self.canvas.show(ui, cursor, &lit, settings, actions);

        let right = &mut overlays::top_row(ui, screen, Align::Max);
        if self.find.is_open {
            self.find.show(right, cursor, actions);
        } else {
            overlays::zoom_buttons(right, actions);
        }
        let left = &mut overlays::top_row(ui, screen, Align::Min);
        // A comparison's banner has the name.
        if self.comparison.is_none() && !cursor.recording().function.is_empty() {
            overlays::title(left, &cursor.recording().readable_title());
        }
        overlays::view_chips(left, cursor, actions);
        self.stale_banner(ui, screen, actions);
    }

    fn pass_diffs(&mut self, ui: &mut Ui, actions: &mut Actions) {
        let Some((at, cursor)) = self.passes.cursor.as_ref().zip(self.navigation.cursor.as_ref())
        else {
            return;
        };
        if let Some((comparison, _)) = &self.comparison {
            side_by_side::surround(
                ui,
                comparison,
                &at.passes.function,
                self.place_in_changes,
                &mut self.assembly_diff,
                actions,
            );
            side_by_side::passes(
                ui,
                (&self.document.name(), cursor),
                comparison,
                &mut self.pass_panels.other_diff,
                actions,
            );
        }
        self.pass_panels.diff.show(ui, at, actions);
    }

    fn stale_banner(&self, ui: &mut Ui, screen: Rect, actions: &mut Actions) {
        if let Some(error) = &self.document.error {
            let width = (screen.width() - 32.0).min(640.0);
            let place = Rect::from_min_size(
                screen.center_top() + vec2(-width / 2.0, 46.0),
                vec2(width, screen.height()),
            );
            let builder =
                UiBuilder::new().id_salt("error").max_rect(place).sense(egui::Sense::CLICK);
            diagnostics::stale_banner(&mut ui.new_child(builder), error, actions);
        }
    }
}
