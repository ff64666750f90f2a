//! Every command, DAG and sample, by typing part of its name.

use dagscope_trace::demangled;
use egui::{Key, Modifiers, Ui, vec2};

use crate::samples::Sample;
use crate::window::action::{Action, Actions};
use crate::window::command::Command;
use crate::window::model::cursor::Cursor;
use crate::window::ui::list::{self, List};
use crate::window::ui::theme::{self, Colors};
use crate::window::ui::widgets::{self, INSET};

const ROW_HEIGHT: f32 = 26.0;
const ROWS: usize = 12;

struct Choice {
    label: String,
    hint: String,
    action: Action,
    /// A command that cannot run now is listed last, so that it can be discovered.
    enabled: bool,
}

#[derive(Default)]
pub struct Palette {
    text: String,
    /// What matches the text; `None` when that has changed.
    choices: Option<Vec<Choice>>,
    current: usize,
    list: List,
}

impl Palette {
    pub fn show(&mut self, ui: &mut Ui, cursor: Option<&Cursor>, actions: &mut Actions) {
        let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
            .map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        let hint = "Type a command, a function or a step number";
        let field = widgets::search_field(ui, &mut self.text, hint);
        field.request_focus();
        if field.changed() {
            self.choices = None;
            self.current = 0;
        }
        let choices =
            self.choices.get_or_insert_with(|| choices(ui.ctx(), &self.text, cursor, actions));
        if choices.is_empty() {
            widgets::note(ui, "Nothing matches.");
            return;
        }
        self.current =
            (self.current + choices.len() + usize::from(down) - usize::from(up)) % choices.len();
        self.list.follow(Some(self.current));

        let mut chosen = enter.then_some(self.current);
        let height = choices.len().min(ROWS) as f32 * ROW_HEIGHT;
        ui.allocate_ui(vec2(ui.available_width(), height), |ui| {
            self.list.show(ui, "choices", choices.len(), ROW_HEIGHT, |ui, index, place| {
                if choice_row(ui, index, place, &choices[index], index == self.current) {
                    chosen = Some(index);
                }
            });
        });
        if let Some(index) = chosen.filter(|index| choices[*index].enabled) {
            actions.push(choices[index].action.clone());
            ui.close();
        }
    }
}

/// Returns whether it was clicked.
fn choice_row(ui: &Ui, row: usize, place: egui::Rect, choice: &Choice, is_current: bool) -> bool {
    let colors = Colors::of(ui);
    let response = list::row(ui, row, place, is_current, &choice.label);
    let room = place.shrink2(vec2(INSET, 0.0));
    let room = widgets::paint_right(ui, room, &choice.hint, theme::small(), colors.weak);
    let ink = if choice.enabled { colors.text } else { colors.weak };
    widgets::paint_left(ui, room, &choice.label, theme::body(), ink);
    response.clicked()
}

fn choices(
    ctx: &egui::Context,
    text: &str,
    cursor: Option<&Cursor>,
    actions: &Actions,
) -> Vec<Choice> {
    let mut all = Vec::new();
    let mut offer = |label: String, hint: &str, action| {
        let enabled = !matches!(action, Action::Run(command) if !actions.state(command).enabled);
        all.push(Choice { label, hint: hint.to_owned(), action, enabled });
    };
    if let Ok(step) = text.trim().parse()
        && cursor.is_some_and(|cursor| step <= cursor.last_step())
    {
        offer(format!("Go to step {step}"), "step", Action::Seek(step));
    }
    for command in Command::all().filter(|command| *command != Command::Palette) {
        offer(command.label().to_owned(), &command.keys_text(ctx), Action::Run(command));
    }
    if let Some(cursor) = cursor {
        for span in cursor.recording().stages() {
            let last = span.steps.end.saturating_sub(1);
            offer(format!("Go to the end of {}", span.stage), "stage", Action::Seek(last));
        }
        for (dag, recording) in cursor.trace().recordings.iter().enumerate() {
            let label = format!(
                "Go to {} {}",
                demangled(&recording.function),
                dagscope_trace::demangled_label(&recording.block)
            );
            offer(label, "DAG", Action::ShowDag(dag));
        }
    }
    for sample in Sample::all() {
        offer(format!("Open {}", sample.name), "sample", Action::OpenSample(sample));
    }

    let text = text.to_lowercase();
    all.retain(|choice| {
        let label = choice.label.to_lowercase();
        text.split_whitespace().all(|word| label.contains(word))
    });
    all.sort_by_key(|choice| !choice.enabled);
    all
}
