//! What panels ask of the application. They never change it themselves: they queue an action, and
//! one function applies it.

use std::path::PathBuf;

use dagscope_core::{Input, Options};
use dagscope_trace::{Location, NodeId, StackFrame, Text, Value};
use egui::{Button, Response, Ui};

use super::command::Command;
use super::model::cursor::MatchMarks;
use super::model::export::ExportKind;
use super::model::pass_cursor::PassTarget;
use super::model::settings::Pane;
use super::ui::icons::Icon;
use super::ui::widgets;
use crate::position::PositionRequest;
use crate::samples::Sample;

#[derive(Clone, Debug)]
pub enum Action {
    Run(Command),
    Open(Input),
    OpenSample(Sample),
    /// Opens a file with the settings of the one that is open.
    OpenAlike(PathBuf),
    CompareWith(PathBuf),
    /// Compares with the same input under these options.
    CompareUnder(Box<Options>),
    /// An action whose steps and nodes are those of run B.
    InOtherRun(Box<Action>),
    /// Opens both runs on a row of the list of changes.
    OpenChange(usize),
    SetOptions(Box<Options>),
    /// Runs llc again with these flags added.
    AddFlags(Vec<String>),
    /// Follows this `RUN:` line, or none.
    ChooseRunLine(Option<usize>),
    /// Lowers the IR as this built-in target.
    LowerAs(&'static str),
    Export(ExportKind, PathBuf),
    StopExports,
    Copy(String),
    Seek(usize),
    /// Goes to `to` and marks the changes of every step from `from` on.
    MarkRange {
        from: usize,
        to: usize,
    },
    ShowDag(usize),
    GoTo {
        dag: usize,
        step: usize,
    },
    ShowFinding(usize),
    /// Shows a function's passes in the place of the graph.
    ShowPasses(Text, PassTarget),
    SeekPass(usize),
    /// Follows a line of the passes, or none.
    ChooseLine(Option<u32>),
    /// Looks for the pass or the combine with which this command begins to fail.
    Bisect(Vec<String>),
    /// Goes where the command line could have asked to.
    ShowPosition(Box<PositionRequest>),
    /// Selects a node where it is, or nothing.
    Select(Option<NodeId>),
    /// Selects a node and brings it into view, at another step if it does not exist at this one.
    Reveal(NodeId),
    /// Goes to a step and selects a node there.
    Visit {
        step: usize,
        node: NodeId,
    },
    /// Goes to where a pattern was tried, and marks what it matched; or takes the marks away.
    MarkMatch(Option<Box<MatchMarks>>),
    WalkToOperand(usize),
    /// Adds a node of the focus's fringe to the focus.
    Expand(NodeId),
    ClearFocus,
    /// Gives one input of the block the value that this text says.
    SetInput(Value, String),
    SetFilter(String),
    ShowPane(Option<Pane>),
    /// Opens a pane on one of its lines, counted from 1.
    ShowLine(Pane, u32),
    /// Shows a line in the text pane, or else in the editor.
    ShowLocation(Location),
    /// Shows a place in the program that is being compiled.
    ShowSource(Location),
    /// Shows a line of one of LLVM's .td files.
    ShowDefinition(Location),
    /// Shows the C++ of a frame of llc's stack.
    ShowFrame(StackFrame),
    Edit(PathBuf, u32),
}

/// Whether a command can run now, and whether the switch that it is, if any, is on.
#[derive(Clone, Copy, Debug)]
pub struct CommandState {
    pub enabled: bool,
    pub on: Option<bool>,
}

/// One frame's queue of actions, and the controls that run commands.
pub struct Actions {
    states: Vec<CommandState>,
    pub queue: Vec<Action>,
}

impl Actions {
    pub fn new(state_of: impl Fn(Command) -> CommandState) -> Self {
        Self { states: Command::all().map(state_of).collect(), queue: Vec::new() }
    }

    pub fn state(&self, command: Command) -> CommandState {
        self.states[command as usize]
    }

    pub fn push(&mut self, action: Action) {
        self.queue.push(action);
    }

    /// Lets `show` draw a panel on run A, or on run B.
    pub fn in_run(&mut self, is_other: bool, show: impl FnOnce(&mut Self)) {
        if !is_other {
            return show(self);
        }
        let mut own = Self::new(|command| self.state(command));
        show(&mut own);
        self.queue.extend(own.queue.into_iter().map(|action| match action {
            Action::Run(_)
            | Action::ShowPane(_)
            | Action::ShowLine(..)
            | Action::Copy(_)
            | Action::ShowLocation(_)
            | Action::ShowSource(_)
            | Action::ShowDefinition(_)
            | Action::ShowFrame(_)
            | Action::Edit(..) => action,
            action => Action::InOtherRun(Box::new(action)),
        }));
    }

    /// Queues the action if the control was clicked.
    pub fn on_click(&mut self, control: &Response, action: impl FnOnce() -> Action) {
        if control.clicked() {
            self.push(action());
        }
    }

    pub fn button(&mut self, ui: &mut Ui, command: Command, text: &str) {
        let state = self.state(command);
        let button = Button::new(text).selected(state.on == Some(true));
        let response = ui.add_enabled(state.enabled, button);
        self.finish(response, command);
    }

    pub fn icon(&mut self, ui: &mut Ui, command: Command, icon: Icon) {
        let button = |ui: &mut Ui| widgets::icon_button(ui, icon, command.label());
        let response = ui.add_enabled(self.state(command).enabled, button);
        self.finish(response, command);
    }

    pub fn menu_item(&mut self, ui: &mut Ui, command: Command) {
        let state = self.state(command);
        let button = Button::new((widgets::tick(ui, state.on == Some(true)), command.label()));
        let button = button.shortcut_text(format!("   {}", command.keys_text(ui.ctx())));
        let response = ui.add_enabled(state.enabled, button).accessible_name(command.label());
        self.on_click(&response, || Action::Run(command));
    }

    fn finish(&mut self, response: Response, command: Command) {
        let response = response.on_hover_ui(|ui| {
            ui.horizontal(|ui| {
                ui.label(command.label());
                widgets::key_cap(ui, &command.keys_text(ui.ctx()));
            });
        });
        self.on_click(&response, || Action::Run(command));
    }
}
