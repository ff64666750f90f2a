//! How a node was selected, the patterns that missed it, and the features that would change that.

use std::sync::Arc;

use dagscope_core::internal::{self, Question, WhyNot};
use dagscope_core::{Monitor, Progress};
use dagscope_llvm::Choice;
use dagscope_trace::{Attempt, Engine, FeatureChange, NodeId};
use egui::{Color32, RichText, Ui};

use super::diagnostics::location_link;
use super::step_view::section;
use super::{diagnostics, progress};
use crate::window::action::{Action, Actions};
use crate::window::model::cursor::{Cursor, DagKey, MatchMarks};
use crate::window::model::memo::Memo;
use crate::window::model::patterns::{Availability, PatternSource};
use crate::window::ui::icons::Icon;
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::widgets;
use crate::wording;

/// How many of the built-in pipeline's rules, and of LLVM's patterns, are listed before the rest is folded.
const RULES_SHOWN: usize = 30;
const PATTERNS_SHOWN: usize = 6;

#[derive(Default)]
pub struct WhyNotView {
    instruction: String,
    answer: Memo<(DagKey, Question, bool), WhyNot>,
    features: FeatureSearch,
}

#[derive(Default)]
struct FeatureSearch {
    /// The node that the user has asked to try other features on.
    searched: Option<(DagKey, NodeId)>,
    found: Memo<(DagKey, NodeId), Vec<FeatureChange>>,
}

impl WhyNotView {
    pub fn show(
        &mut self,
        ui: &mut Ui,
        cursor: &Cursor,
        id: NodeId,
        source: &mut PatternSource,
        actions: &mut Actions,
    ) {
        let availability = source.get(ui.ctx(), cursor);
        let (patterns, step) = match &availability {
            Availability::Ready(patterns) => (Some(Arc::clone(patterns)), 0),
            // A node that this step removed is asked about as it was before.
            Availability::Needless => {
                (None, cursor.step_index().saturating_sub(cursor.dag().node(id).is_none().into()))
            }
            _ => (None, 0),
        };
        let has_patterns = patterns.is_some();
        let instruction = Some(self.instruction.trim().to_owned())
            .filter(|name| has_patterns && !name.is_empty());
        if has_patterns {
            widgets::search_field(ui, &mut self.instruction, "Why not this instruction?");
        }
        let question = Question { dag: cursor.dag_index(), node: id, step, instruction };
        let (trace, key) =
            (Arc::clone(cursor.trace()), (cursor.key(), question.clone(), has_patterns));
        let work = move |monitor: &Monitor| {
            internal::why_not(&trace, patterns.as_deref(), &question, monitor)
        };
        let answer = match self.answer.ask(ui.ctx(), key, work) {
            Some(Ok(answer)) => answer,
            Some(Err(error)) => {
                return widgets::note(ui, &wording::capitalized(&error.diagnostics()[0].message));
            }
            None => return widgets::note(ui, "Trying the patterns…"),
        };
        if let Availability::Needless = availability {
            return attempts(
                ui,
                cursor,
                ("Tried on it", RULES_SHOWN),
                &answer.misses,
                None,
                actions,
            );
        }
        outcome(ui, cursor, id, answer, actions);
        let selecting = answer.step.map(|step| (step.saturating_sub(1), answer.node));
        if let (Some((_, node)), Engine::Llc) = (selecting, cursor.trace().source.engine) {
            self.features.show(ui, cursor, node, source, actions);
        }
        attempts(
            ui,
            cursor,
            ("Nearest misses", PATTERNS_SHOWN),
            &answer.misses,
            selecting,
            actions,
        );
        match availability {
            Availability::Pending(progress) if under_way(ui, &progress) => source.cancel(),
            Availability::Missing(error) => {
                ui.add_space(4.0);
                error.diagnostics().iter().for_each(|it| diagnostics::hint(ui, it));
            }
            _ => {}
        }
    }
}

impl FeatureSearch {
    fn show(
        &mut self,
        ui: &mut Ui,
        cursor: &Cursor,
        node: NodeId,
        source: &PatternSource,
        actions: &mut Actions,
    ) {
        let failure = cursor
            .recording()
            .failure
            .as_ref()
            .filter(|it| it.node == Some(node) && !it.remedies.is_empty());
        if let Some(failure) = failure {
            return feature_changes(ui, cursor, &failure.remedies, actions);
        }
        let key = (cursor.key(), node);
        if self.searched != Some(key) {
            let link = widgets::link(ui, "Try other features");
            if link.on_hover_text("Compiles this function again, with features changed.").clicked()
            {
                self.searched = Some(key);
            }
            return;
        }
        let (trace, options) = (Arc::clone(cursor.trace()), source.options.clone());
        let search = move |monitor: &Monitor| {
            dagscope_llvm::search_features(&trace, key.0.dag, node, &options, monitor)
        };
        match self.found.ask(ui.ctx(), key, search) {
            Some(Ok(found)) if found.is_empty() => {
                widgets::note(ui, "No feature was found that makes a difference.")
            }
            Some(Ok(found)) => feature_changes(ui, cursor, found, actions),
            Some(Err(error)) => error.diagnostics().iter().for_each(|it| diagnostics::hint(ui, it)),
            None => {
                let progress = self.found.progress(ui.ctx());
                if under_way(ui, &progress) {
                    *self = Self::default();
                }
            }
        }
    }
}

/// Returns whether the user has asked to stop.
fn under_way(ui: &mut Ui, work: &Progress) -> bool {
    let mut is_stopped = false;
    widgets::note(ui, &format!("{}…", work.activity));
    let bar = |ui: &mut Ui| match work.fraction {
        Some(_) => progress::bar(ui, work, ui.available_width()),
        None => drop(ui.spinner()),
    };
    widgets::sides(ui, bar, |ui| {
        is_stopped = widgets::icon_button(ui, Icon::Close, "Stop").clicked()
    });
    is_stopped
}

fn outcome(ui: &mut Ui, cursor: &Cursor, asked: NodeId, answer: &WhyNot, actions: &mut Actions) {
    let recording = cursor.recording();
    if let Some(lost) = &answer.lost_shape {
        widgets::card(Colors::of(ui).changed).show(ui, |ui| {
            widgets::prose(ui, &wording::lost_shape(recording, lost));
            actions.on_click(&widgets::link(ui, &format!("Go to step {}", lost.step)), || {
                Action::Seek(lost.step)
            });
            pattern(
                ui,
                cursor,
                &lost.pattern,
                Some((lost.step.saturating_sub(1), lost.node)),
                actions,
            );
        });
    } else if let Some((words, step)) =
        wording::taken_by(recording, asked, answer).zip(answer.taken_at)
    {
        actions.on_click(&widgets::text_entry(ui, "", [&words, ""], false), || Action::Seek(step));
    }
    match (&answer.choice, answer.step) {
        (_, None) => widgets::note(ui, answer.unselected(recording)),
        (Choice::Pattern(winner), Some(step)) => {
            section(ui, "Selected");
            pattern(ui, cursor, winner, Some((step.saturating_sub(1), answer.node)), actions);
        }
        (choice, Some(_)) => {
            let instruction = answer.instruction.iter().map(|name| format!("It becomes `{name}`."));
            widgets::prose(
                ui,
                &Vec::from_iter(instruction.chain(choice.sentence().map(str::to_owned))).join(" "),
            );
        }
    }
}

/// Each with the button that compiles with it.
pub fn feature_changes(
    ui: &mut Ui,
    cursor: &Cursor,
    changes: &[FeatureChange],
    actions: &mut Actions,
) {
    widgets::folded_rows(ui, "features", changes.len(), 3, |ui, index| {
        let change = &changes[index];
        widgets::prose(ui, &format!("It {}.", change.sentence()));
        let link = widgets::link(ui, &format!("Run again with {}", change.features));
        actions.on_click(&link, || {
            Action::AddFlags(vec![dagscope_llvm::flag_with(cursor.trace(), &change.features)])
        });
        ui.add_space(4.0);
    });
}

/// Rejected rules and patterns, or the lines of a match trace. A pattern is marked on the graph at
/// `place`, which is a step and the node that it was tried on.
pub fn attempts(
    ui: &mut Ui,
    cursor: &Cursor,
    (name, few): (&str, usize),
    attempts: &[Attempt],
    place: Option<(usize, NodeId)>,
    actions: &mut Actions,
) {
    if attempts.is_empty() {
        return;
    }
    let is_match_trace = attempts.iter().all(|attempt| attempt.name.is_empty());
    section(ui, if is_match_trace { "Match trace" } else { name });
    widgets::folded_rows(ui, name, attempts.len(), few, |ui, index| match &attempts[index] {
        line if line.name.is_empty() => {
            ui.add(
                egui::Label::new(RichText::new(&*line.outcome).font(theme::code()).weak()).wrap(),
            );
        }
        attempt => pattern(ui, cursor, attempt, place, actions),
    });
}

pub fn pattern(
    ui: &mut Ui,
    cursor: &Cursor,
    attempt: &Attempt,
    place: Option<(usize, NodeId)>,
    actions: &mut Actions,
) {
    let colors = Colors::of(ui);
    match (&attempt.location, &attempt.pattern) {
        (Some(location), None) => {
            let link = widgets::link(ui, &attempt.name).on_hover_text(location.to_string());
            actions.on_click(&link, || Action::ShowLocation(location.clone()));
        }
        (location, _) => {
            ui.horizontal_wrapped(|ui| {
                ui.label(
                    RichText::new(&*attempt.name).font(theme::bold(12.5)).color(colors.strong),
                );
                if let Some(location) = location {
                    ui.style_mut().override_font_id = Some(theme::small());
                    let width = ui
                        .painter()
                        .layout_no_wrap(location.to_string(), theme::small(), colors.text)
                        .size()
                        .x;
                    if width > ui.available_size_before_wrap().x {
                        ui.end_row();
                    }
                    actions.on_click(&location_link(ui, location), || {
                        Action::ShowDefinition(location.clone())
                    });
                }
            });
        }
    }
    if !attempt.outcome.is_empty() {
        widgets::prose(ui, &attempt.outcome);
    }
    if let Some(text) = &attempt.pattern {
        let marks = place.map(|(step, node)| MatchMarks { step, node, pattern: attempt.clone() });
        let is_chosen = marks.is_some() && cursor.match_marks() == marks.as_ref();
        let ground = if is_chosen { colors.selected } else { colors.bar };
        let entry = widgets::code_entry(ui, ("", Color32::TRANSPARENT), text, ground);
        if let Some(marks) = marks {
            let entry = entry
                .on_hover_cursor(egui::CursorIcon::PointingHand)
                .on_hover_text("Mark it on the graph");
            actions.on_click(&entry, || Action::MarkMatch((!is_chosen).then(|| Box::new(marks))));
        }
    }
    ui.add_space(5.0);
}
