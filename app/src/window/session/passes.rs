//! What a session does while a function's passes take the place of the graph.

use dagscope_core::Error;
use dagscope_passes::{Mark, Row};
use dagscope_trace::{LineRole, StageKind, Text};

use super::Session;
use crate::position::PositionRequest;
use crate::window::action::{Action, CommandState};
use crate::window::command::{Command, Menu};
use crate::window::model::pass_cursor::{PassCursor, PassTarget};
use crate::window::model::passes::{Passes, of_finding};
use crate::window::model::place::opening_step;
use crate::window::panels::pass_diff::PassDiff;
use crate::window::panels::pass_list::PassList;

#[derive(Default)]
pub struct PassPanels {
    pub list: PassList,
    pub diff: PassDiff,
    pub other_diff: PassDiff,
}

impl Session {
    pub(super) fn update_passes(&mut self, ctx: &egui::Context) -> Result<(), Error> {
        let is_whole = self.document.progress().is_none() && self.cursor().is_some();
        if let Some(position) = self.initial_position.take_if(|_| is_whole) {
            self.show_passes_at(&position)?;
        }
        let Some(cursor) = &self.navigation.cursor else { return Ok(()) };
        let options = &self.document.options().llc;
        self.passes.update(ctx, cursor, options)?;
        if self.panes.wants_selected_ir(cursor) && !self.passes.is_gathering() {
            let passes = self.passes.of(ctx, cursor.trace(), &cursor.recording().function, options);
            return passes.map_or(Ok(()), |passes| self.panes.take_selected_ir(cursor, passes));
        }
        Ok(())
    }

    /// Opens the passes if the position is among them, and else closes them.
    pub(super) fn show_passes_at(&mut self, position: &PositionRequest) -> Result<(), Error> {
        let Some(cursor) = self.cursor() else { return Ok(()) };
        let target = match &position.pass {
            Some(name) => PassTarget::Named(name.clone()),
            None if cursor.trace().recordings.is_empty() && !cursor.trace().passes.is_empty() => {
                PassTarget::AfterSelection
            }
            // A function opens on its finding, which may be in a pass.
            None if position.at.is_none()
                && cursor
                    .trace()
                    .findings
                    .first()
                    .is_some_and(|it| it.function.as_deref() == position.function.as_deref()) =>
            {
                return Ok(());
            }
            None => {
                self.passes.close();
                return Ok(());
            }
        };
        let function = position
            .function
            .as_deref()
            .map_or(self.function(), |name| name.trim_start_matches('@').into());
        if !cursor.trace().has_function(&function) {
            return Err(Error::new(format!("there is no function `{function}`")));
        }
        self.show_passes(function, target);
        Ok(())
    }

    /// The one in view.
    pub fn function(&self) -> Text {
        let of_graph = || {
            self.cursor()
                .filter(|cursor| cursor.has_graph())
                .map(|cursor| cursor.recording().function.clone())
        };
        let first = || Some(self.cursor()?.trace().passes.first()?.function.clone());
        self.passes
            .cursor
            .as_ref()
            .map(|at| at.passes.function.clone())
            .or_else(of_graph)
            .or_else(first)
            .unwrap_or_default()
    }

    /// The graph that the user comes back to is of the same function.
    fn show_passes(&mut self, function: Text, target: PassTarget) {
        if let Some(cursor) = self
            .navigation
            .cursor_to_move()
            .filter(|cursor| cursor.recording().function != function)
            && let Some(dag) = cursor
                .trace()
                .recordings
                .iter()
                .position(|recording| recording.function == function)
        {
            cursor.go_to(dag, opening_step(cursor.trace(), dag));
        }
        self.passes.show(function, target);
    }

    pub(super) fn finding_at_pass(&self) -> Option<usize> {
        let (at, findings) = (self.passes.cursor.as_ref()?, &self.cursor()?.trace().findings);
        let is_here = |index: &usize| {
            let finding = &findings[*index];
            *finding.function.as_deref().unwrap_or_default() == *at.passes.function
                && finding
                    .pass
                    .as_ref()
                    .and_then(|pass| pass.place)
                    .is_some_and(|place| place.run == at.run)
        };
        self.cursor()?.current_finding().into_iter().chain(0..findings.len()).find(is_here)
    }

    /// Gives back an action that is for the graph, and makes way for that.
    pub(super) fn apply_to_passes(&mut self, action: Action) -> Option<Action> {
        let trace = self.cursor().map(|cursor| cursor.trace().clone());
        match (action, &mut self.passes.cursor) {
            (Action::ShowPasses(function, target), _) => self.show_passes(function, target),
            (Action::SeekPass(run), Some(at)) => at.seek(run),
            (Action::ChooseLine(line), Some(at)) => at.choose(line),
            (Action::ShowFinding(index), _)
                if let Some((function, target)) = of_finding(trace.as_ref()?, index) =>
            {
                self.show_passes(function, target);
                return Some(Action::ShowFinding(index));
            }
            (Action::ShowDag(dag), Some(at))
                if let Some(other) = trace
                    .as_ref()?
                    .recordings
                    .get(dag)
                    .filter(|it| it.function != at.passes.function) =>
            {
                let target = PassTarget::Named(at.name());
                self.show_passes(other.function.clone(), target);
            }
            (action, _) => {
                if matches!(
                    action,
                    Action::GoTo { .. }
                        | Action::ShowDag(_)
                        | Action::ShowFinding(_)
                        | Action::Seek(_)
                        | Action::Reveal(_)
                        | Action::Visit { .. }
                ) {
                    self.passes.close();
                }
                return Some(action);
            }
        }
        None
    }

    /// What a command means while the passes are on show, if that is something else.
    pub(super) fn pass_action(&self, command: Command) -> Option<Option<Action>> {
        let (cursor, function) = (self.cursor()?, self.function());
        let Some(at) = &self.passes.cursor else {
            let target = if cursor.stage().kind() == StageKind::Build {
                PassTarget::BeforeSelection
            } else {
                PassTarget::AfterSelection
            };
            return (command == Command::Passes).then(|| {
                Passes::exist(cursor.trace(), &function)
                    .then_some(Action::ShowPasses(function, target))
            });
        };
        let to_graph = (cursor.has_graph() && cursor.recording().function == function)
            .then(|| Action::Seek(cursor.step_index()));
        let other_form = |run: &&usize| at.form_after(**run) != at.form_after(at.run);
        let neighbour = |is_next: bool| {
            let trace = cursor.trace();
            let mut names = Vec::from_iter(trace.recordings.iter().map(|it| &it.function));
            names.extend(
                trace.passes.iter().map(|it| &it.function).filter(|_| trace.recordings.is_empty()),
            );
            names.dedup();
            let own = names.iter().position(|name| **name == function)?;
            let other = names.get(if is_next { own + 1 } else { own.checked_sub(1)? })?;
            Some(Action::ShowPasses((*other).clone(), PassTarget::Named(at.name())))
        };
        Some(match command {
            Command::Passes => to_graph,
            Command::Clear if at.chosen.is_some() => Some(Action::ChooseLine(None)),
            Command::Clear => to_graph,
            Command::NextStep => at.next_stop().map(Action::SeekPass),
            Command::PreviousStep => at.previous_stop().map(Action::SeekPass),
            Command::FirstStep => {
                at.previous_stop().and(at.stops.first().copied()).map(Action::SeekPass)
            }
            Command::LastStep => at.next_stop().and(at.stops.last().copied()).map(Action::SeekPass),
            Command::NextStage => at
                .stops
                .iter()
                .filter(|run| **run > at.run)
                .find(other_form)
                .copied()
                .map(Action::SeekPass),
            Command::PreviousStage => at
                .stops
                .iter()
                .filter(|run| **run < at.run)
                .rfind(other_form)
                .copied()
                .map(Action::SeekPass),
            Command::NextDag => neighbour(true),
            Command::PreviousDag => neighbour(false),
            Command::ToOperand => next_line(at, false),
            Command::ToUser => next_line(at, true),
            Command::ToOrigin => at.links.first().map(|link| Action::SeekPass(link.run)),
            Command::NextFinding | Command::FindText | Command::SearchSteps | Command::Bisect => {
                return None;
            }
            Command::Export | Command::CopyImage => None,
            _ if matches!(command.menu(), Menu::Go | Menu::Node | Menu::View) => None,
            _ => return None,
        })
    }

    pub(super) fn pass_command_state(&self, command: Command) -> Option<CommandState> {
        let on = (command == Command::Passes).then_some(self.passes.cursor.is_some());
        if command == Command::CopyText {
            return self.passes.cursor.as_ref().map(|_| CommandState { enabled: true, on });
        }
        Some(CommandState { enabled: self.pass_action(command)?.is_some(), on })
    }
}

/// The next instruction that the pass has touched, or with none the next at all.
fn next_line(at: &PassCursor, is_down: bool) -> Option<Action> {
    let is_plain = at.rows.iter().all(|row| row.mark == Mark::Kept);
    let is_wanted = |row: &&Row| {
        at.passes.line(row.line).role == LineRole::Instruction
            && (is_plain || row.mark != Mark::Kept)
    };
    let row = match is_down {
        true => at.rows[at.row.map_or(0, |row| row + 1)..].iter().find(is_wanted),
        false => at.rows[..at.row.unwrap_or(at.rows.len())].iter().rfind(is_wanted),
    };
    Some(Action::ChooseLine(Some(row?.line)))
}
