//! Applies the actions and commands that concern one open input.

use std::sync::Arc;

use dagscope_core::Input;
use dagscope_picture::{Layout, Reach};
use dagscope_trace::Trace;

use super::moves::{self, path_ends};
use super::{Session, inspected_mut, inspected_other};
use crate::window::action::Action;
use crate::window::canvas::{CameraTarget, Canvas};
use crate::window::command::{Command, Menu};
use crate::window::model::comparison::Comparison;
use crate::window::model::cursor::Cursor;
use crate::window::model::pass_cursor::PassTarget;

const ZOOM_STEP: f32 = 1.3;

impl Session {
    pub(super) fn act(&mut self, ctx: &egui::Context, action: Action) {
        let Some(action) = self.apply_to_passes(action) else { return };
        match action {
            Action::Run(command) if let Some(meant) = self.pass_action(command) => {
                meant.into_iter().for_each(|action| self.act(ctx, action))
            }
            Action::Run(command) => self.run(ctx, command),
            Action::ShowPosition(position) => {
                if let Some(found) =
                    self.cursor().and_then(|cursor| position.resolve(cursor.trace()).ok())
                {
                    self.move_cursor(Action::GoTo { dag: found.dag, step: found.step });
                }
                let _ = self.show_passes_at(&position);
            }
            Action::SetOptions(options) => self.document.set_options(ctx, *options),
            Action::AddFlags(flags) => self.document.add_llc_flags(ctx, flags),
            Action::ChooseRunLine(index) => self.document.choose_run_line(ctx, index),
            Action::LowerAs(target) => {
                let mut options = self.document.options().clone();
                options.builtin.target = Some(target.to_owned());
                self.document.set_options(ctx, options);
            }
            Action::CompareWith(path) => {
                let options = self.document.options().clone();
                self.compare(Comparison::with_input(ctx, Input::File(path), options));
            }
            Action::CompareUnder(options) => {
                self.compare(Comparison::with_input(ctx, self.document.input().clone(), *options));
            }
            Action::InOtherRun(action) => self.apply_to_other(ctx, *action),
            Action::SetFilter(text) => self.filter.text = text,
            Action::WalkToOperand(index) => {
                let cursor = self.navigation.cursor.as_ref();
                if let Some(id) = cursor.and_then(|cursor| self.walk.operand(cursor, Some(index))) {
                    self.move_cursor(Action::Reveal(id));
                }
            }
            action => self.move_cursor(action),
        }
    }

    fn move_cursor(&mut self, action: Action) {
        let Some(cursor) = self.navigation.cursor_to_move() else { return };
        if let Some((other, _)) = &mut self.comparison {
            other.is_inspected &= matches!(action, Action::Seek(_) | Action::ShowDag(_));
        }
        let step = cursor.step_index();
        self.canvas.camera_target = moves::apply(cursor, action).or(self.canvas.camera_target);
        if cursor.step_index() != step {
            self.next_step_at = None;
        }
    }

    fn apply_to_other(&mut self, ctx: &egui::Context, action: Action) {
        let (Some(first), Some((other, canvas))) =
            (self.navigation.cursor_to_move(), &mut self.comparison)
        else {
            return;
        };
        match (action, &mut other.document, &mut other.cursor) {
            (Action::ChooseLine(line), ..) => other.pass.iter_mut().for_each(|at| at.choose(line)),
            (Action::ShowPasses(function, _), ..) => {
                self.passes.show(function, PassTarget::AfterSelection)
            }
            (Action::AddFlags(flags), Some(document), _) => document.add_llc_flags(ctx, flags),
            (action, _, Some(cursor)) => {
                canvas.camera_target = moves::apply(cursor, action);
                other.lead(first);
                self.canvas.camera_target = first.selection().map(CameraTarget::Node);
            }
            _ => {}
        }
    }

    fn run(&mut self, ctx: &egui::Context, command: Command) {
        match command {
            Command::Reload => self.document.reload(ctx),
            Command::Cancel => self.document.cancel(),
            Command::FilterSteps => self.steps.wants_focus = true,
            Command::FindNode
                if self.panes.is_pointed_at && ctx.input(|it| it.modifiers.command) =>
            {
                self.panes.find.open()
            }
            Command::FindNode => self.find.open(),
            Command::Fit => {
                self.canvases().for_each(|canvas| canvas.camera_target = Some(CameraTarget::Graph))
            }
            Command::ZoomToStep => self
                .canvases()
                .for_each(|canvas| canvas.camera_target = Some(CameraTarget::Interest)),
            Command::ZoomIn => self.canvases().for_each(|canvas| canvas.camera.zoom_by(ZOOM_STEP)),
            Command::ZoomOut => {
                self.canvases().for_each(|canvas| canvas.camera.zoom_by(ZOOM_STEP.recip()))
            }
            Command::Tidy => self.canvases().for_each(|canvas| *canvas = Canvas::default()),
            Command::InspectOther => {
                if let Some((other, _)) = &mut self.comparison {
                    other.is_inspected ^= true;
                }
            }
            Command::Values => {
                if let Some(cursor) = inspected_mut(&mut self.comparison, &mut self.navigation) {
                    let (trace, here) = (Arc::clone(cursor.trace()), cursor.finding_here());
                    cursor.run.toggle(here.map(|index| &trace.findings[index]));
                }
            }
            Command::Prove => {
                if let Some(cursor) = inspected_mut(&mut self.comparison, &mut self.navigation) {
                    self.proofs.start(ctx, cursor, self.document.options());
                }
            }
            Command::Divergence => self.open_divergence(Some(self.function())),
            Command::FindText => self.panes.find.open(),
            Command::StopComparing => self.comparison = None,
            Command::KeepRun => {
                let trace = self.cursor().map(|cursor| Arc::clone(cursor.trace()));
                self.compare_with_kept("The kept run", trace);
            }
            Command::ComparePrevious => {
                self.compare_with_kept("The run before", self.navigation.previous.clone())
            }
            _ => match self.action_for(command) {
                Some(action) if self.is_on_other(command) => self.apply_to_other(ctx, action),
                Some(action) => self.act(ctx, action),
                None => self.change_cursor(ctx, command),
            },
        }
    }

    /// Whether a command is about the nodes of run B.
    pub(super) fn is_on_other(&self, command: Command) -> bool {
        command.menu() == Menu::Node
            && command != Command::BreakOnNode
            && inspected_other(&self.comparison).is_some()
    }

    /// The commands that stand for an action.
    fn action_for(&mut self, command: Command) -> Option<Action> {
        let other = inspected_other(&self.comparison).filter(|_| self.is_on_other(command));
        let cursor = other.map(|(cursor, _)| cursor).or(self.navigation.cursor.as_ref())?;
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
                let (findings, index) = (&cursor.trace().findings, cursor.current_finding()?);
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
        let cursor = match self.is_on_other(command) {
            true => inspected_mut(&mut self.comparison, &mut self.navigation),
            false => self.navigation.cursor_to_move(),
        };
        let Some(cursor) = cursor else { return };
        let selected = Vec::from_iter(cursor.selection());
        match command {
            Command::Play if self.next_step_at.is_some() => self.next_step_at = None,
            Command::Play if cursor.step_index() == cursor.last_step() => {
                cursor.seek(0);
                self.next_step_at = Some(ctx.time() + super::PLAY_SECONDS);
            }
            Command::Play => self.next_step_at = Some(ctx.time()),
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
            _ => {}
        }
    }

    fn canvases(&mut self) -> impl Iterator<Item = &mut Canvas> {
        self.comparison.iter_mut().map(|(_, canvas)| canvas).chain([&mut self.canvas])
    }

    fn compare_with_kept(&mut self, name: &str, trace: Option<Arc<Trace>>) {
        if let Some(trace) = trace {
            self.compare(Comparison::with_kept(name.to_owned(), Cursor::new(trace, 0, 0)));
        }
    }
}
