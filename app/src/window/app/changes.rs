//! The list of changed functions, and opening both runs on one of its rows.

use egui::Context;

use super::App;
use crate::window::action::CommandState;
use crate::window::command::{Command, Menu};
use crate::window::model::changes::Changes;
use crate::window::model::comparison::Comparison;
use crate::window::model::navigation::InitialView;
use crate::window::session::Session;
use crate::window::ui::list::List;

impl App {
    /// A list that the command line asked for stays. Any other is that of the two runs that are open.
    pub(super) fn update_changes(&mut self, ctx: &Context) {
        self.changes.iter_mut().for_each(|changes| changes.poll(ctx));
        // A list of one row has nothing to choose from.
        let is_lone =
            |it: &Changes| it.rows.len() == 1 && it.progress().is_none() && it.chosen.is_none();
        if self.session.is_none() && self.changes.as_ref().is_some_and(is_lone) {
            self.open_change(ctx, 0);
        }
        let news = self.session.as_mut().and_then(|session| session.new_rows.take());
        if self.changes.as_ref().is_none_or(|changes| changes.sides.is_none()) {
            let is_comparing =
                self.session.as_ref().is_some_and(|session| session.comparison().is_some());
            self.changes =
                news.map(Changes::of_rows).or(self.changes.take()).filter(|_| is_comparing);
            self.change_list.take_if(|_| self.changes.is_none());
            if let Some((changes, session)) = self.changes.as_mut().zip(self.session.as_ref()) {
                changes.chosen =
                    changes.rows.iter().position(|row| row.function == Some(session.function()));
            }
        }
    }

    /// `None` for a command that has nothing to do with the list.
    pub(super) fn change_command_state(&self, command: Command) -> Option<CommandState> {
        let (changes, is_listing) = (self.changes.as_ref(), self.change_list.is_some());
        let enabled = match command {
            Command::ChangeList => {
                return Some(CommandState {
                    enabled: changes.is_some() && self.session.is_some(),
                    on: Some(is_listing),
                });
            }
            Command::NextChange | Command::PreviousChange => {
                changes.and_then(|it| it.neighbour(command == Command::NextChange)).is_some()
            }
            _ if !is_listing => return None,
            Command::Cancel => changes.is_some_and(|changes| changes.progress().is_some()),
            Command::Reload => changes.is_some_and(|changes| changes.sides.is_some()),
            Command::Close => true,
            _ if matches!(command.menu(), Menu::Go | Menu::Node | Menu::Compare) => false,
            _ => return None,
        };
        Some(CommandState { enabled, on: None })
    }

    pub(super) fn run_on_changes(&mut self, ctx: &Context, command: Command) {
        let Some(changes) = &mut self.changes else { return };
        match command {
            Command::ChangeList => {
                self.change_list = self.change_list.is_none().then(List::default)
            }
            Command::Cancel => changes.cancel(),
            Command::Reload if let Some(sides) = changes.sides.clone() => {
                *changes = Changes::of_sides(ctx, sides)
            }
            Command::Close => (self.changes, self.change_list, self.session) = (None, None, None),
            _ if let Some(row) = changes.neighbour(command == Command::NextChange) => {
                self.open_change(ctx, row)
            }
            _ => {}
        }
    }

    pub(super) fn open_change(&mut self, ctx: &Context, index: usize) {
        let Some((changes, row)) = self
            .changes
            .as_mut()
            .and_then(|changes| changes.rows.get(index).cloned().map(|row| (changes, row)))
        else {
            return;
        };
        let was = changes.chosen.replace(index).and_then(|old| changes.rows.get(old)?.pair.clone());
        self.change_list = None;
        let is_open = was == row.pair
            && self.session.as_ref().is_some_and(|session| session.comparison().is_some());
        if let Some(pair) = row.pair.filter(|_| !is_open) {
            let ([a, b], [own, other]) = (pair.inputs.clone(), pair.options.clone());
            self.session
                .insert(Session::open(ctx, a, own, InitialView::default()))
                .compare(Comparison::with_input(ctx, b, other));
        }
        if let Some(session) = &mut self.session {
            session.open_divergence(row.function);
        }
    }
}
