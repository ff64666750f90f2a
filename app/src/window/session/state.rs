//! Which commands can run on one open input, and which of its switches are on.

use dagscope_core::internal::engine_that_ran;
use dagscope_picture::Layout;
use dagscope_trace::{Engine, FileRole, Judgement, Unchecked};

use super::moves::path_ends;
use super::{Session, inspected_other};
use crate::window::action::CommandState;
use crate::window::command::Command;
use crate::window::model::cursor::Cursor;

impl Session {
    pub fn command_state(&self, command: Command) -> CommandState {
        let enabled = |enabled| CommandState { enabled, on: None };
        let cursor = match (command, self.cursor()) {
            (Command::Engine | Command::CompareEngine, Some(cursor))
                if self.is_recorded(cursor) =>
            {
                return enabled(false);
            }
            (Command::Reload | Command::Engine, _) => return enabled(self.document.can_reload()),
            (Command::Cancel, _) => return enabled(self.document.progress().is_some()),
            (Command::Edit, _) => return enabled(self.document.path().is_some()),
            (Command::Back | Command::Forward, _) => {
                return enabled(self.jumps.can_go(command == Command::Forward));
            }
            (Command::FindText, cursor) => return enabled(cursor.is_some()),
            (_, Some(_))
                if self.is_on_other(command)
                    && let Some((other, _)) = inspected_other(&self.comparison) =>
            {
                other
            }
            (Command::Close, _) => return enabled(true),
            (_, Some(cursor)) => cursor,
            (_, None) => return enabled(false),
        };
        if let Some(state) = self.pass_command_state(command) {
            return state;
        }
        let (step, selection) = (cursor.step_index(), cursor.selection());
        let has_dag = cursor.has_graph();
        let switch = |on| CommandState { enabled: has_dag, on: Some(on) };
        match command {
            Command::Play => CommandState {
                enabled: cursor.last_step() > 0,
                on: Some(self.next_step_at.is_some()),
            },
            Command::MarkRange => switch(cursor.range_from.is_some()),
            Command::Values => switch(self.inspected().is_some_and(|(cursor, _)| cursor.run.is_on)),
            Command::Prove => enabled(self.inspected().is_some_and(|(cursor, _)| {
                let is_open = matches!(
                    self.proofs.judgement(cursor),
                    Some(
                        Judgement::Tested
                            | Judgement::Unchecked(
                                Unchecked::Unreached
                                    | Unchecked::NoDefinedInput
                                    | Unchecked::AfterMiscompile
                                    | Unchecked::Budget
                            )
                    )
                );
                is_open && !self.proofs.is_running(cursor)
            })),
            Command::HighlightFinding => switch(cursor.highlight_finding),
            Command::SchedulerView => switch(cursor.view.merge_glue),
            Command::ChainOnly => switch(cursor.view.chain_only),
            Command::AllEdges => switch(cursor.view.all_edges),
            Command::ClassicLayout => switch(cursor.view.layout == Layout::Classic),
            Command::Pin => CommandState {
                enabled: selection.is_some(),
                on: Some(selection.is_some() && cursor.pins().any(|pin| pin == selection)),
            },
            Command::NextStep | Command::NextStage | Command::LastStep => {
                enabled(step < cursor.last_step())
            }
            Command::PreviousStep | Command::PreviousStage | Command::FirstStep => {
                enabled(step > 0)
            }
            Command::NextDag => enabled(cursor.dag_index() + 1 < cursor.trace().recordings.len()),
            Command::PreviousDag => enabled(cursor.dag_index() > 0),
            Command::NextFinding => enabled(!cursor.trace().findings.is_empty()),
            Command::NextMatch => enabled(self.filter.next_after(step).is_some()),
            Command::PreviousMatch => enabled(self.filter.last_before(step).is_some()),
            Command::ToSibling | Command::ToOrigin | Command::BreakOnNode => {
                enabled(selection.is_some())
            }
            Command::FocusAround | Command::FocusOperands | Command::FocusUsers => {
                enabled(selection.is_some())
            }
            Command::FocusPath => enabled(path_ends(cursor).is_some()),
            Command::ClearPins => enabled(cursor.pins().next().is_some()),
            Command::ComparePrevious => enabled(self.navigation.previous.is_some()),
            Command::Divergence => enabled(
                self.comparison()
                    .and_then(|other| other.change()?)
                    .is_some_and(|it| it.parting.is_some()),
            ),
            Command::CompareEngine => enabled(self.document.can_reload()),
            Command::InspectOther => CommandState {
                enabled: self.comparison.as_ref().is_some_and(|(other, _)| other.cursor.is_some()),
                on: Some(inspected_other(&self.comparison).is_some()),
            },
            Command::Reduce => enabled(
                !cursor.trace().findings.is_empty()
                    && cursor.trace().file_with_role(FileRole::Ir).is_some()
                    && !self.is_recorded(cursor)
                    && inspected_other(&self.comparison).is_none(),
            ),
            Command::Bisect => enabled(cursor.trace().source.engine == Engine::Llc),
            Command::StopComparing => enabled(self.comparison.is_some()),
            Command::Export
            | Command::Report
            | Command::SaveTrace
            | Command::KeepRun
            | Command::CompareFile => enabled(true),
            _ => enabled(has_dag),
        }
    }

    /// Whether the trace was read as it is, so that no engine has a say in it.
    fn is_recorded(&self, cursor: &Cursor) -> bool {
        engine_that_ran(self.document.input(), cursor.trace()).is_none()
    }
}
