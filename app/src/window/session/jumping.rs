//! Back and Forward.

use dagscope_trace::PassPlace;

use super::Session;
use crate::window::action::Action;
use crate::window::command::Command;
use crate::window::model::jumps::Place;
use crate::window::model::pass_cursor::PassTarget;

impl Session {
    /// Applies an action, and remembers where that left from if it is a jump.
    pub fn apply(&mut self, ctx: &egui::Context, action: Action) {
        let is_a_step = matches!(
            action,
            Action::Run(Command::NextStep | Command::PreviousStep | Command::Play)
                | Action::Select(_)
                | Action::ChooseLine(_)
        );
        // A drag along the timeline is one jump, which begins with the press.
        let is_dragging =
            ctx.input(|input| input.pointer.primary_down() && !input.pointer.primary_pressed());
        match action {
            Action::Run(command @ (Command::Back | Command::Forward)) => {
                self.retrace(ctx, command == Command::Forward)
            }
            action if is_a_step || is_dragging => self.act(ctx, action),
            action => {
                let (from, was_gathering) = (self.place(), self.passes.is_gathering());
                self.act(ctx, action);
                if let Some(from) = from.filter(|from| {
                    Some(from) != self.place().as_ref()
                        || self.passes.is_gathering() && !was_gathering
                }) {
                    self.jumps.leave_once(from, ctx.cumulative_frame_nr());
                }
            }
        }
    }

    pub(super) fn jumps_from_here(&mut self) {
        self.place().into_iter().for_each(|place| self.jumps.leave(place));
    }

    fn place(&self) -> Option<Place> {
        let pass = self
            .passes
            .cursor
            .as_ref()
            .map(|at| (at.passes.function.clone(), PassPlace { run: at.run, line: at.chosen }));
        self.cursor().map(|cursor| Place {
            dag: cursor.dag_index(),
            step: cursor.step_index(),
            selection: cursor.selection(),
            pass,
        })
    }

    fn retrace(&mut self, ctx: &egui::Context, is_forward: bool) {
        let Some(Place { dag, step, selection, pass }) =
            self.place().and_then(|here| self.jumps.go(is_forward, here))
        else {
            return;
        };
        self.act(ctx, Action::GoTo { dag, step });
        self.act(ctx, selection.map_or(Action::Select(None), Action::Reveal));
        if let Some((function, place)) = pass {
            self.act(ctx, Action::ShowPasses(function, PassTarget::Place(place)));
        }
    }
}
