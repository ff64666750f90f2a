//! The actions and commands that concern one open input.

use std::sync::Arc;

use dagscope_core::Input;
use dagscope_core::render::{Layout, Reach};
use dagscope_core::trace::{Engine, NodeId};

use super::Session;
use crate::window::action::{Action, CommandState};
use crate::window::canvas::{Aim, Canvas};
use crate::window::command::Command;
use crate::window::model::comparison::Comparison;
use crate::window::model::cursor::Cursor;
use crate::window::model::export::ExportKind;
use crate::window::model::place::opening_step;

const ZOOM_STEP: f32 = 1.3;

impl Session {
    pub fn command_state(&self, command: Command) -> CommandState {
        let enabled = |enabled| CommandState { enabled, on: None };
        let cursor = match (command, self.cursor()) {
            (Command::Engine, Some(cursor)) if self.is_recorded(cursor) => return enabled(false),
            (Command::Reload | Command::Engine, _) => return enabled(self.document.can_reload()),
            (Command::Cancel, _) => return enabled(self.document.progress().is_some()),
            (Command::Edit, _) => return enabled(self.document.path().is_some()),
            (Command::Close, _) => return enabled(true),
            (_, Some(cursor)) => cursor,
            (_, None) => return enabled(false),
        };
        let (step, selection) = (cursor.step_index(), cursor.selection());
        let has_dag = cursor.has_graph();
        let switch = |on| CommandState { enabled: has_dag, on: Some(on) };
        match command {
            Command::Play => switch(self.next_step_at.is_some()),
            Command::MarkRange => switch(cursor.range_from.is_some()),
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
            Command::Divergence => {
                enabled(self.comparison.as_ref().is_some_and(|(other, _)| other.has_divergence()))
            }
            Command::StopComparing => enabled(self.comparison.is_some()),
            Command::Export | Command::Report | Command::SaveTrace | Command::TextPane => {
                enabled(true)
            }
            _ => enabled(has_dag),
        }
    }

    /// Whether the trace was read as it is, so that no engine has a say in it.
    fn is_recorded(&self, cursor: &Cursor) -> bool {
        cursor.trace().source.engine == Engine::Log
            || self.document.path().and_then(ExportKind::of) == Some(ExportKind::Trace)
    }

    pub fn apply(&mut self, ctx: &egui::Context, action: Action) {
        match action {
            Action::Run(command) => self.run(ctx, command),
            Action::SetOptions(options) => self.document.set_options(ctx, *options),
            Action::AddFlags(flags) => {
                let mut options = self.document.options().clone();
                options.llc.flags.extend(flags);
                self.document.set_options(ctx, options);
            }
            Action::CompareWith(path) => {
                self.compare(Comparison::with_input(
                    ctx,
                    Input::File(path),
                    self.document.options().clone(),
                ));
            }
            Action::SetFilter(text) => self.filter.text = text,
            action => self.move_cursor(action),
        }
    }

    fn move_cursor(&mut self, action: Action) {
        let Some(cursor) = self.navigation.steer() else { return };
        let step = cursor.step_index();
        match action {
            Action::Seek(step) => cursor.seek(step),
            Action::GoTo { dag, step } => cursor.go_to(dag, step),
            Action::ShowDag(dag) => cursor.go_to(dag, opening_step(cursor.trace(), dag)),
            Action::ShowFinding(index) => {
                cursor.select(None);
                cursor.show_finding(index);
                self.canvas.aim = Some(Aim::Frame);
            }
            Action::MarkRange { from, to } => {
                cursor.range_from = Some(from);
                cursor.seek(to);
            }
            Action::Select(id) => cursor.select(id),
            Action::Reveal(id) => self.canvas.aim = Some(reveal(cursor, id)),
            Action::RevealTwin(id) => {
                let twin =
                    self.comparison.as_ref().and_then(|(other, _)| other.twin_in(cursor, id));
                self.canvas.aim = twin.map(|id| reveal(cursor, id));
            }
            Action::Visit { step, node } => {
                cursor.seek(step);
                self.canvas.aim = Some(reveal(cursor, node));
            }
            Action::WalkToOperand(index) => {
                self.canvas.aim =
                    self.walk.operand(cursor, Some(index)).map(|id| reveal(cursor, id));
            }
            Action::Expand(id) => {
                cursor.view.focus.iter_mut().for_each(|focus| focus.expanded.push(id))
            }
            Action::ClearFocus => cursor.clear_focus(),
            _ => {}
        }
        if cursor.step_index() != step {
            self.next_step_at = None;
        }
    }

    fn run(&mut self, ctx: &egui::Context, command: Command) {
        match command {
            Command::Reload => self.document.reload(ctx),
            Command::Cancel => self.document.cancel(),
            Command::FilterSteps => self.steps.wants_focus = true,
            Command::FindNode => self.find.open(),
            Command::Fit => self.canvas.aim = Some(Aim::Graph),
            Command::ZoomToStep => self.canvas.aim = Some(Aim::Interest),
            Command::ZoomIn => self.canvas.camera.zoom_by(ZOOM_STEP),
            Command::ZoomOut => self.canvas.camera.zoom_by(ZOOM_STEP.recip()),
            Command::Tidy => self.canvas = Canvas::default(),
            Command::StopComparing => self.comparison = None,
            Command::KeepRun | Command::ComparePrevious => {
                let Some(cursor) = self.cursor() else { return };
                let previous = self
                    .navigation
                    .previous
                    .as_ref()
                    .filter(|_| command == Command::ComparePrevious);
                let name = if previous.is_some() { "The run before" } else { "The kept run" };
                let kept = Cursor::new(Arc::clone(previous.unwrap_or(cursor.trace())), 0, 0);
                self.compare(Comparison::with_kept(name.to_owned(), kept));
            }
            _ => match self.action_for(command) {
                Some(action) => self.apply(ctx, action),
                None => self.change_cursor(ctx, command),
            },
        }
    }

    /// The commands that stand for an action.
    fn action_for(&mut self, command: Command) -> Option<Action> {
        let cursor = self.navigation.cursor.as_ref()?;
        let step = cursor.step_index();
        Some(match command {
            Command::NextStep => Action::Seek(step + 1),
            Command::PreviousStep => Action::Seek(step.checked_sub(1)?),
            Command::NextStage => Action::Seek(cursor.stage_ends().find(|end| *end > step)?),
            Command::PreviousStage => {
                Action::Seek(cursor.stage_ends().rfind(|end| *end < step).unwrap_or(0))
            }
            Command::FirstStep => Action::Seek(0),
            Command::LastStep => Action::Seek(cursor.last_step()),
            Command::NextDag => Action::ShowDag(cursor.dag_index() + 1),
            Command::PreviousDag => Action::ShowDag(cursor.dag_index().checked_sub(1)?),
            Command::NextMatch => Action::Seek(self.filter.next_after(step)?),
            Command::PreviousMatch => Action::Seek(self.filter.last_before(step)?),
            Command::NextFinding => {
                let (findings, index) = (&cursor.trace().findings, cursor.finding_in_hand()?);
                let is_seen = cursor.is_at(&findings[index]) || findings[index].dag.is_none();
                Action::ShowFinding((index + usize::from(is_seen)) % findings.len())
            }
            Command::ToOperand => Action::Reveal(self.walk.operand(cursor, None)?),
            Command::ToUser => Action::Reveal(self.walk.user(cursor)?),
            Command::ToSibling => Action::Reveal(self.walk.sibling(cursor)?),
            Command::ToOrigin => {
                let node = cursor.selection()?;
                Action::Visit { step: cursor.recording().edits_of(node).next()?.0, node }
            }
            Command::BreakOnNode => {
                Action::SetFilter(format!("node:{}", cursor.node(cursor.selection()?)?.label()))
            }
            _ => return None,
        })
    }

    fn change_cursor(&mut self, ctx: &egui::Context, command: Command) {
        let Some(cursor) = self.navigation.steer() else { return };
        let selected = Vec::from_iter(cursor.selection());
        match command {
            Command::Play => {
                let starts = self.next_step_at.is_none();
                let rewinds = starts && cursor.step_index() == cursor.last_step();
                if rewinds {
                    cursor.seek(0);
                }
                self.next_step_at =
                    starts.then(|| ctx.time() + if rewinds { super::PLAY_SECONDS } else { 0.0 });
            }
            Command::MarkRange => {
                cursor.range_from = cursor.range_from.xor(Some(cursor.step_index()))
            }
            Command::FocusAround => cursor.set_focus(selected, Reach::Around),
            Command::FocusOperands => cursor.set_focus(selected, Reach::Operands),
            Command::FocusUsers => cursor.set_focus(selected, Reach::Users),
            Command::FocusPath => {
                cursor.set_focus(path_ends(cursor).unwrap_or_default(), Reach::Path)
            }
            Command::Pin => selected.into_iter().for_each(|id| cursor.toggle_pin(id)),
            Command::ClearPins => cursor.clear_pins(),
            Command::Clear if self.find.is_open => self.find.is_open = false,
            Command::Clear if cursor.view.focus.is_some() => cursor.clear_focus(),
            Command::Clear if cursor.has_selection() => cursor.select(None),
            Command::Clear => cursor.range_from = None,
            Command::HighlightFinding => cursor.highlight_finding ^= true,
            Command::SchedulerView => cursor.view.merge_glue ^= true,
            Command::ChainOnly => cursor.view.chain_only ^= true,
            Command::AllEdges => cursor.view.all_edges ^= true,
            Command::ClassicLayout if cursor.view.layout == Layout::Classic => {
                cursor.view.layout = Layout::Stable
            }
            Command::ClassicLayout => cursor.view.layout = Layout::Classic,
            Command::Divergence => {
                self.comparison.iter_mut().for_each(|(other, _)| other.go_to_divergence(cursor))
            }
            _ => {}
        }
    }

    fn compare(&mut self, comparison: Comparison) {
        self.comparison = Some((comparison, Canvas::default()));
    }
}

/// Selects a node, first going to the step that made it if it does not exist at this one.
fn reveal(cursor: &mut Cursor, id: NodeId) -> Aim {
    if cursor.node(id).is_none() {
        let made = cursor.recording().edits_of(id).next().map(|(step, _)| step);
        cursor.seek(made.unwrap_or(cursor.step_index()));
    }
    cursor.select(Some(id));
    Aim::Node(id)
}

/// The selection and the last pin on another node.
fn path_ends(cursor: &Cursor) -> Option<Vec<NodeId>> {
    let selected = cursor.selection()?;
    Some(vec![selected, cursor.pins().flatten().filter(|pin| *pin != selected).last()?])
}
